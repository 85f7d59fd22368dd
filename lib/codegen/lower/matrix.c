// Matrix operations.
#include "codegen/lower/lowering.h"

static KgIds lower_operand(Lowering *lowering, KgExpr operand, uint32_t count, bool slots) {
    KgIds dwords = {0};
    const KgScalar *elements = kg_lower_elements(lowering, operand, count, slots);
    kg_lower_pack(lowering, kg_type_of(lowering->kernel, operand), elements, count, &dwords);
    return dwords;
}

static void append(Lowering *lowering, const KgIds *dwords, uint32_t first, uint32_t count) {
    for (uint32_t i = first; i < first + count; i++)
        KG_PUSH(lowering->arena, &lowering->dwords, dwords->items[i]);
}

// The results replace `sums`.
static void accumulate(Lowering *lowering, KgInstruction model, KgIds *sums) {
    append(lowering, sums, 0, sums->count);
    model.operand_count = lowering->dwords.count;
    model.result_count = sums->count;
    kg_emit(&lowering->emitter, &model, lowering->dwords.items, sums->items);
}

static void write_sums(Lowering *lowering, const KgNode *node, const KgIds *sums, bool slots) {
    lowering->elements.count = 0;
    kg_lower_unpack(lowering, kg_result_type(node), sums->items,
                    kg_result_count(lowering->kernel, node), &lowering->elements);
    kg_lower_write(lowering, node->result, lowering->elements.items, slots);
}

// A and B order k alike, so a deeper product is several of the instruction's depth.
static void lower_multiply(Lowering *lowering, const KgNode *node) {
    const KgChip *chip = lowering->machine->chip;
    const uint32_t *shape = node->matrix.shape.items;
    const KgMatrixInstruction *row = NULL;
    for (uint32_t depth = shape[2]; depth && !row; depth--)
        if (shape[2] % depth == 0)
            row = kg_find_matrix_instruction(chip, kg_type_name(node->type), shape[0], shape[1],
                                             depth);
    if (!row) {
        kg_lower_refuse(lowering, "%s has no matrix instruction for %s with shape=[%u, %u, %u]",
                        chip->name, kg_type_name(node->type), shape[0], shape[1], shape[2]);
        return;
    }
    KgIds a = lower_operand(lowering, node->matrix.a, shape[0] * shape[2] / 64, false);
    KgIds b = lower_operand(lowering, node->matrix.b, shape[0] * shape[2] / 64, false);
    KgIds sums =
        lower_operand(lowering, node->matrix.c, kg_result_count(lowering->kernel, node), false);
    KgInstruction model = {.opcode = KG_M_MFMA,
                           .type = node->type,
                           .bytes = (uint16_t)(a.count / (shape[2] / row->k)),
                           .immediate = (uint32_t)(row - chip->matrix_instructions)};
    for (uint32_t first = 0; first < a.count; first += model.bytes) {
        lowering->dwords.count = 0;
        append(lowering, &a, first, model.bytes);
        append(lowering, &b, first, model.bytes);
        accumulate(lowering, model, &sums);
    }
    write_sums(lowering, node, &sums, false);
}

static void lower_dpas(Lowering *lowering, const KgNode *node) {
    const KgMachine *machine = lowering->machine;
    bool shared = node->kind == KG_OP_DPASW;
    if (!kg_chip_has(machine->chip, shared ? KG_FEATURE_DPASW : KG_FEATURE_DPAS)) {
        kg_lower_refuse(lowering, "%s has no '%s'", machine->chip->name, kg_node_name(node));
        return;
    }
    if (machine->wave != machine->chip->matrix_wave) {
        kg_lower_refuse(lowering, "on %s, '%s' needs wave=%u", machine->chip->name,
                        kg_node_name(node), machine->chip->matrix_wave);
        return;
    }
    uint32_t packing = kg_type_packing(node->type), rows = node->matrix.repeat >> shared;
    KgIds a = lower_operand(lowering, node->matrix.a,
                            (rows * 8 + machine->wave - 1) / machine->wave * packing, true);
    KgIds b = lower_operand(lowering, node->matrix.b, 8 * packing, true);
    KgIds sums = lower_operand(lowering, node->matrix.c, node->matrix.repeat, true);
    lowering->dwords.count = 0;
    append(lowering, &a, 0, a.count);
    append(lowering, &b, 0, b.count);
    accumulate(lowering,
               (KgInstruction){.opcode = shared ? KG_M_DPASW : KG_M_DPAS,
                               .type = node->type,
                               .bytes = (uint16_t)a.count},
               &sums);
    write_sums(lowering, node, &sums, true);
}

void kg_lower_matrix(Lowering *lowering, const KgNode *node) {
    (node->kind == KG_OP_MULTIPLY ? lower_multiply : lower_dpas)(lowering, node);
}
