// The matrix operations of Xe, which name the instruction's own operands.
#include "codegen/lower/lowering.h"

static void append(Lowering *lowering, KgExpr operand, uint32_t count) {
    const KgValue *dwords = kg_lower_dwords(lowering, operand, count, true);
    for (uint32_t i = 0; i < kg_dwords_of(kg_type_of(lowering->kernel, operand), count); i++)
        KG_PUSH(lowering->arena, &lowering->dwords, dwords[i]);
}

void kg_lower_dpas(Lowering *lowering, const KgNode *node) {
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
    KgInstruction model = {.opcode = shared ? KG_M_DPASW : KG_M_DPAS,
                           .type = node->type,
                           .bytes = (uint16_t)((rows * 8 + machine->wave - 1) / machine->wave),
                           .result_count = node->matrix.repeat};
    lowering->dwords.count = 0;
    append(lowering, node->matrix.a, model.bytes * packing);
    append(lowering, node->matrix.b, 8 * packing);
    append(lowering, node->matrix.c, model.result_count);
    model.operand_count = lowering->dwords.count;
    KgValue *sums = KG_NEW_ARRAY(lowering->arena, KgValue, model.result_count);
    kg_emit(&lowering->emitter, &model, lowering->dwords.items, sums);
    kg_lower_write_dwords(lowering, node->result, sums, true);
}
