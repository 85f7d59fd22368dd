// Element counts and layouts of memory and matrix operations.
#include "analysis/verify/verifier.h"

static bool verify_elements(Verifier *verifier, const KgNode *node, uint64_t count) {
    const KgIds *elements = &node->access.elements;
    if (!count || count > KG_MAX_REGISTER_COUNT || elements->count > KG_MAX_NESTING)
        return kg_refuse(verifier, node,
                         "the 'elements' need constant sizes whose product is from 1 to %d",
                         KG_MAX_REGISTER_COUNT);
    for (uint32_t i = 0; i < elements->count; i++)
        for (uint32_t j = 0; j < i; j++)
            if (elements->items[i] == elements->items[j])
                return kg_refuse(verifier, node, "'elements' lists '%s' twice",
                                 name_of(verifier, elements->items[i]));
    if (node->packed && count % kg_type_packing(node->type))
        return kg_refuse(verifier, node, "%u elements do not make whole packs of %s",
                         (unsigned)count, kg_types[node->type].packed_name);
    return !node->access.value ||
           kg_verify_count(verifier, node, "value", node->access.value, count, true);
}

bool kg_verify_access(Verifier *verifier, const KgNode *node) {
    KgKernel *kernel = verifier->kernel;
    KgType held = kg_declaration(kernel, node->access.memory)->type;
    if (held != node->type)
        return kg_refuse(verifier, node, "'%s' holds %s, not %s",
                         name_of(verifier, node->access.memory), kg_type_name(held),
                         kg_type_name(node->type));
    if (!kernel->launch)
        return true;
    if (kg_node_is(node, KG_ROUTED))
        return verify_elements(verifier, node, kg_access_count(kernel, node)) &&
               kg_verify_route(verifier, node);
    uint32_t bytes = kg_element_count(kernel, node->result ? node->result : node->access.value) *
                     kg_type_bytes(node->type);
    if (node->type == KG_BOOL || bytes % 4)
        return kg_refuse(verifier, node,
                         "'%s' moves whole GRFs: each lane's numbers must fill whole dwords",
                         kg_node_name(node));
    return true;
}

static bool verify_multiply(Verifier *verifier, const KgNode *node) {
    const KgIds *shape = &node->matrix.shape;
    if (kg_wave_size(verifier->kernel) != 64)
        return kg_refuse(verifier, node, "the mfma layout needs wave=64");
    uint32_t size = shape->count == 3 ? shape->items[0] : 0;
    if ((size != 16 && size != 32) || shape->items[1] != size || size * shape->items[2] % 64)
        return kg_refuse(verifier, node,
                         "the mfma layout takes shape=[16, 16, K] with K a multiple of 4, or [32, "
                         "32, K] with K even");
    uint32_t inputs = size * shape->items[2] / 64;
    return kg_verify_count(verifier, node, "A", node->matrix.a, inputs, true) &&
           kg_verify_count(verifier, node, "B", node->matrix.b, inputs, true) &&
           kg_verify_count(verifier, node, "C", node->matrix.c, size * size / 64, true);
}

// dpas names slots, which only a register has.
static bool verify_slots(Verifier *verifier, const KgNode *node, const char *what, KgExpr operand,
                         uint32_t count) {
    if (kg_has(verifier->kernel, operand, KG_HAS_ELEMENTS) &&
        !kg_is_name(verifier->kernel, operand))
        return kg_refuse(verifier, node,
                         "the %s of '%s' must be a register, a part of one, or a single value",
                         what, kg_node_name(node));
    return kg_verify_count(verifier, node, what, operand, count, true);
}

static bool verify_dpas(Verifier *verifier, const KgNode *node) {
    uint32_t wave = kg_wave_size(verifier->kernel), repeat = node->matrix.repeat,
             bytes = kg_type_bytes(node->type);
    bool shared = node->kind == KG_OP_DPASW;
    if (wave != 8 && wave != 16)
        return kg_refuse(verifier, node, "'%s' needs wave=8 or wave=16", kg_node_name(node));
    if (bytes > 2)
        return kg_refuse(verifier, node, "'%s' takes f16, bf16, i8 or u8", kg_node_name(node));
    if (!repeat || repeat > 8 || (shared && repeat % 2))
        return kg_refuse(verifier, node, "'repeat' is %s", shared ? "2, 4, 6 or 8" : "from 1 to 8");
    if (shared && kg_workgroup_size(verifier->kernel) % (2 * wave))
        return kg_refuse(verifier, node,
                         "'dpasw' needs an even number of whole waves in the workgroup");
    uint32_t dwords = ((repeat >> shared) * 8 + wave - 1) / wave;
    return verify_slots(verifier, node, "C", node->matrix.c, repeat) &&
           verify_slots(verifier, node, "B", node->matrix.b, 32 / bytes) &&
           verify_slots(verifier, node, "A", node->matrix.a, dwords * 4 / bytes);
}

bool kg_verify_matrix(Verifier *verifier, const KgNode *node) {
    return (node->kind == KG_OP_MULTIPLY ? verify_multiply : verify_dpas)(verifier, node);
}
