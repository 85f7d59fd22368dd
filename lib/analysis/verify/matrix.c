// Element counts and layouts of matrix operations.
#include "analysis/verify/verifier.h"

static bool verify_shape(Verifier *verifier, const KgNode *node) {
    const KgIds *shape = &node->matrix.shape;
    bool wmma = node->matrix.layout == KG_LAYOUT_WMMA;
    uint32_t wave = kg_layout_wave(node->matrix.layout);
    uint32_t size = shape->count == 3 ? shape->items[0] : 0;
    if (kg_wave_size(verifier->kernel) != wave)
        return kg_refuse(verifier, node, "the %s layout needs wave=%u", wmma ? "wmma" : "mfma",
                         wave);
    if ((size != 16 && (size != 32 || wmma)) || shape->items[1] != size ||
        size * shape->items[2] % wave)
        return kg_refuse(verifier, node, "%s",
                         wmma
                             ? "the wmma layout takes shape=[16, 16, K] with K even"
                             : "the mfma layout takes shape=[16, 16, K] with K a multiple of 4, or "
                               "[32, 32, K] with K even");
    return node->matrix.layout != KG_LAYOUT_MFMA_SPLIT ||
           size * shape->items[2] % (2 * wave) == 0 ||
           kg_refuse(verifier, node, "the mfma_split layout needs K to be a multiple of %u",
                     2 * wave / size);
}

static bool sums_in_f32(KgType type) {
    return kg_accumulator_type(type) == KG_F32;
}

static bool verify_scaling(Verifier *verifier, const KgNode *node, uint32_t inputs) {
    const KgScaling *scaling = &node->matrix.scaling;
    if ((scaling->a || scaling->b || kg_b_type(node) != node->type) &&
        !(sums_in_f32(node->type) && sums_in_f32(kg_b_type(node))))
        return kg_refuse(verifier, node, "only floats of up to 32 bits can be mixed or scaled");
    if (scaling->block && inputs % scaling->block)
        return kg_refuse(verifier, node,
                         "'scale_block' must divide the %u elements that a lane has of each input",
                         inputs);
    uint32_t count = scaling->block ? inputs / scaling->block : 1;
    return kg_verify_count(verifier, node, "scale_a", scaling->a, count, true) &&
           kg_verify_count(verifier, node, "scale_b", scaling->b, count, true);
}

static bool verify_multiply(Verifier *verifier, const KgNode *node) {
    if (!verify_shape(verifier, node))
        return false;
    const uint32_t *shape = node->matrix.shape.items;
    uint32_t wave = kg_layout_wave(node->matrix.layout), inputs = shape[0] * shape[2] / wave;
    return kg_verify_count(verifier, node, "A", node->matrix.a, inputs, true) &&
           kg_verify_count(verifier, node, "B", node->matrix.b, inputs, true) &&
           kg_verify_count(verifier, node, "C", node->matrix.c, shape[0] * shape[1] / wave, true) &&
           verify_scaling(verifier, node, inputs);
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
    if (bytes > 2 || kg_is_storage(node->type))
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
