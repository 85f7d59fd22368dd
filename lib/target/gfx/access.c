#include "target/gfx/access.h"

#include "ir/node.h"

KgValue kg_gfx_add_offsets(Selector *selector, KgValue a, KgValue b) {
    if (!a || !b)
        return a ? a : b;
    bool vector = is_vector(selector, a) || is_vector(selector, b);
    return DERIVE(selector, vector ? V_ADD_U32 : S_ADD_U32, a, b);
}

KgValue kg_gfx_spill_immediate(Selector *selector, Access *access, KgValue offset, uint32_t kept) {
    uint32_t excess = access->immediate & ~kept;
    access->immediate &= kept;
    return kg_gfx_add_offsets(selector, offset, excess ? number(selector, excess) : 0);
}

KgValue kg_gfx_vector_offset(Selector *selector, Access *access, uint32_t kept) {
    KgValue offset = kg_gfx_add_offsets(selector, access->lane, access->uniform);
    offset = kg_gfx_spill_immediate(selector, access, offset, kept);
    return kg_gfx_to_file(selector, offset ? offset : number(selector, 0), VECTOR);
}

// LDS has no exchange that does not fetch.
static unsigned member_of(const Selector *selector, const KgInstruction *input) {
    if (input->opcode != KG_M_ATOMIC)
        return (input->opcode == KG_M_STORE ? STORE : LOAD) +
               (input->bytes < 4 ? input->bytes - 1 : input->bytes / 4 + 1);
    bool fetches = input->variant == KG_COMBINE_EXCHANGE && input->flags & KG_ACCESS_SHARED;
    for (uint32_t i = 0; i < input->result_count; i++)
        fetches |= selector->uses[input->values[i]] != 0;
    return fetches ? FETCH_AND_UPDATE : UPDATE;
}

Access kg_gfx_describe_access(Selector *selector, const KgInstruction *input) {
    KgValue predicate = source(selector, input, KG_ACCESS_PREDICATE);
    Access access = {.input = input,
                     .mask = kg_value_is(selector->machine, predicate, true) ? 0 : predicate,
                     .base = wide_source(selector, input, KG_ACCESS_BASE_LOW),
                     .immediate = input->immediate,
                     .member = member_of(selector, input)};
    for (unsigned i = KG_ACCESS_UNIFORM_OFFSET; i <= KG_ACCESS_LANE_OFFSET; i++) {
        KgValue offset = source(selector, input, i);
        KgValue *sum = is_vector(selector, offset) ? &access.lane : &access.uniform;
        uint32_t bits;
        if (kg_value_is_constant(selector->machine, offset, &bits))
            access.immediate += bits;
        else
            *sum = kg_gfx_add_offsets(selector, *sum, offset);
    }
    return access;
}

void kg_gfx_add_vectors(Selector *selector, Access *access, uint32_t first, uint32_t count) {
    for (uint32_t i = first; i < first + count; i++) {
        KgValue value = source(selector, access->input, i);
        add_operand(access, single(count > 1 ? kg_gfx_to_tuple(selector, value, VECTOR)
                                             : kg_gfx_to_file(selector, value, VECTOR)));
    }
}

void kg_gfx_add_data(Selector *selector, Access *access) {
    if (access->input->opcode != KG_M_LOAD_TO_LDS)
        kg_gfx_add_vectors(selector, access, KG_ACCESS_DATA,
                           access->input->operand_count - KG_ACCESS_DATA);
}

KgInstruction *kg_gfx_finish_access(Selector *selector, Access *access, Opcode opcode) {
    const KgInstruction *input = access->input;
    KgInstruction model = *input;
    model.opcode = opcode;
    model.condition_count = access->mask != 0;
    model.immediate = access->immediate;
    if (input->opcode == KG_M_ATOMIC) {
        model.flags &= ~KG_ACCESS_ZERO_FILL;
        model.result_count = access->member == UPDATE ? 0 : kg_type_bytes(input->type) / 4;
    }
    if (access->mask) {
        add_operand(access, single(kg_gfx_to_file(selector, access->mask, SCALAR)));
        for (uint32_t i = 0; model.flags & KG_ACCESS_ZERO_FILL && i < model.result_count; i++)
            add_operand(access, single(kg_gfx_to_tuple(selector, number(selector, 0), VECTOR)));
    }
    model.operand_count = access->operand_count;
    KgInstruction *instruction = kg_gfx_append(selector, model, access->operands);
    for (uint32_t i = 0; i < model.result_count; i++) {
        KgValue result = kg_gfx_make_result(selector, instruction, i, VECTOR, 1);
        if (i < input->result_count)
            selector->selected[input->values[i]] = result;
    }
    return instruction;
}
