// Element counts, types and paths of memory operations.
#include "analysis/verify/verifier.h"

enum { MAX_TDM_ELEMENTS = 1 << 15, MAX_TRANSPOSED_ROWS = 64 };

static bool verify_elements(Verifier *verifier, const KgNode *node, uint64_t count) {
    const KgIds *elements = &node->access.elements;
    uint32_t limit = node->kind == KG_OP_TDM_TO_LDS ? MAX_TDM_ELEMENTS : KG_MAX_REGISTER_COUNT;
    if (!count || count > limit || elements->count > KG_MAX_NESTING)
        return kg_refuse(verifier, node,
                         "the 'elements' need constant sizes whose product is from 1 to %u", limit);
    for (uint32_t i = 0; i < elements->count; i++)
        for (uint32_t j = 0; j < i; j++)
            if (elements->items[i] == elements->items[j])
                return kg_refuse(verifier, node, "'elements' lists '%s' twice",
                                 name_of(verifier, elements->items[i]));
    if (node->packed && count % kg_type_packing(node->type))
        return kg_refuse(verifier, node, "%u elements do not make whole packs of %s",
                         (unsigned)count, kg_types[node->type].packed_name);
    if (kg_node_is(node, KG_STORES) && count % kg_byte_group(node->type))
        return kg_refuse(verifier, node,
                         "a store covers whole bytes, so it needs a multiple of %u elements of %s",
                         kg_byte_group(node->type), kg_type_name(node->type));
    return kg_verify_count(verifier, node, "value", node->access.value, count, true);
}

static bool verify_atomic(Verifier *verifier, const KgNode *node, uint64_t count) {
    KgCombiner op = node->access.atomic.op;
    KgFamily family = kg_types[node->type].family;
    if (family != KG_FLOATS && !(family & KG_INTEGERS && kg_type_bits(node->type) >= 32))
        return kg_refuse(verifier, node, "'atomic' takes f16, bf16, or a number of 32 or 64 bits");
    if (family == KG_FLOATS && op >= KG_COMBINE_AND && op <= KG_COMBINE_XOR)
        return kg_refuse(verifier, node, "a bitwise 'atomic' takes integers, not %s",
                         kg_type_name(node->type));
    if ((op == KG_COMBINE_COMPARE_EXCHANGE) != !!node->access.atomic.compare)
        return kg_refuse(verifier, node, "'compare=' and 'op=compare_exchange' go together");
    return kg_verify_count(verifier, node, "compare", node->access.atomic.compare, count, true);
}

static bool verify_transposition(Verifier *verifier, const KgNode *node, uint64_t count) {
    KgTransposition turn = kg_transposition(node);
    if (!node->access.turn.transposed)
        return (!node->access.turn.rows && !node->access.turn.columns) ||
               kg_refuse(verifier, node, "'rows' and 'columns' need transposed=true");
    if (turn.rows > MAX_TRANSPOSED_ROWS)
        return kg_refuse(verifier, node, "'rows' is at most %d", MAX_TRANSPOSED_ROWS);
    if (kg_wave_size(verifier->kernel) % turn.columns)
        return kg_refuse(verifier, node,
                         "the %u 'columns' are lanes, and must divide the wave size", turn.columns);
    return count % turn.rows == 0 ||
           kg_refuse(verifier, node, "%u elements do not make whole columns of %u 'rows'",
                     (unsigned)count, turn.rows);
}

static bool verify_side(void *verifier, const KgNode *side) {
    return kg_verify_route(verifier, side);
}

static bool verify_routed(Verifier *verifier, const KgNode *node) {
    uint64_t count = kg_access_count(verifier->kernel, node);
    return verify_elements(verifier, node, count) &&
           (node->kind != KG_OP_ATOMIC || verify_atomic(verifier, node, count)) &&
           (node->kind != KG_OP_LOAD_LDS_TILE || verify_transposition(verifier, node, count)) &&
           kg_visit_sides(node, verify_side, verifier);
}

static bool verify_surface(Verifier *verifier, const KgNode *node) {
    const KgIds *block = &node->access.surface.block;
    KgArrangement arrangement = node->access.surface.arrangement;
    uint32_t bytes = kg_type_bytes(node->type), packing = kg_type_packing(node->type);
    if (!bytes || bytes > 4)
        return kg_refuse(verifier, node, "'send_load_2d' takes elements of 1, 2 or 4 bytes");
    if (block->count != 2 || block->items[0] * block->items[1] % kg_wave_size(verifier->kernel))
        return kg_refuse(verifier, node,
                         "'block' is [rows, columns], and must fill every lane alike");
    bool vnni = arrangement == KG_ARRANGE_VNNI;
    return arrangement == KG_ARRANGE_PLAIN || block->items[!vnni] % packing == 0 ||
           kg_refuse(verifier, node, "this arrangement needs a multiple of %u %s", packing,
                     vnni ? "rows" : "columns");
}

static bool verify_send(Verifier *verifier, const KgNode *node) {
    if (node->kind == KG_OP_SEND_LOAD_2D && !verify_surface(verifier, node))
        return false;
    uint32_t count =
        kg_element_count(verifier->kernel, node->result ? node->result : node->access.value);
    return (node->type != KG_BOOL && count * kg_type_bits(node->type) % 32 == 0) ||
           kg_refuse(verifier, node,
                     "'%s' moves whole GRFs: each lane's numbers must fill whole dwords",
                     kg_node_name(node));
}

static bool verify_type(Verifier *verifier, const KgNode *node, KgExpr memory) {
    KgType held = kg_declaration(verifier->kernel, memory)->type;
    return held == node->type ||
           kg_refuse(verifier, node, "'%s' holds %s, not %s", name_of(verifier, memory),
                     kg_type_name(held), kg_type_name(node->type));
}

bool kg_verify_access(Verifier *verifier, const KgNode *node) {
    if (!verify_type(verifier, node, node->access.memory) ||
        (kg_is_transfer(node) && !verify_type(verifier, node, node->access.destination)))
        return false;
    return !verifier->kernel->launch ||
           (kg_node_is(node, KG_ROUTED) ? verify_routed : verify_send)(verifier, node);
}
