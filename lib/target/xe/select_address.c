// Selection for the addresses of accesses.
#include "target/xe/selector.h"

// Adds up to three dwords with one shared instruction, whose result is in `file`.
static KgValue sum(Selector *selector, const KgValue *terms, unsigned count, XeFile file,
                   bool one_lane) {
    static const XeOpcode opcodes[] = {XE_MOV, XE_MOV, XE_ADD, XE_ADD3};
    Source sources[3] = {as(XE_D, literal(selector, 0))};
    KgValue operands[3];
    uint32_t constant = 0, bits = 0;
    unsigned used = 0;
    for (unsigned i = 0; i < count; i++) {
        if (kg_value_is_constant(selector->machine, terms[i], &bits))
            constant += bits;
        else
            sources[used++] = as(XE_D, terms[i]);
    }
    if (constant)
        sources[used++] = as(XE_D, literal(selector, constant));
    KgValue first = sources[0].value;
    if (used <= 1 && (file == XE_SCALARS || (!is_literal(selector, first) &&
                                             kg_value(selector->machine, first)->file == file)))
        return first;
    Model model = kg_xe_prepare(selector, opcodes[used], XE_D, sources, operands);
    model.flags = one_lane ? XE_ONE_LANE : 0;
    return kg_xe_share(selector, model, operands, file, 1);
}

// Brings a lane offset, a uniform one and a constant down to the two that an A64 address adds for
// nothing. The first is then a constant only if the second is 0.
static void pair_offsets(Selector *selector, KgValue *terms) {
    KgValue zero = literal(selector, 0);
    if (is_literal(selector, terms[0])) {
        KgValue constant = terms[0];
        terms[0] = terms[1];
        terms[1] = constant;
    }
    if (is_literal(selector, terms[0])) {
        terms[0] = sum(selector, terms, 3, XE_SCALARS, true);
        terms[1] = zero;
    } else if (terms[2] != zero && !kg_is_uniform(selector->machine, terms[0]) &&
               kg_xe_would_hoist(selector, terms[0], 1) &&
               !kg_xe_would_hoist(selector, terms[1], 1)) {
        terms[0] = sum(selector, (KgValue[]){terms[0], terms[2]}, 2, XE_VECTORS, false);
    } else {
        terms[1] = sum(selector, terms + 1, 2, XE_SCALARS, true);
    }
    if (kg_value(selector->machine, terms[1])->maximum > UINT16_MAX)
        terms[1] = kg_xe_in_register(selector, terms[1]);
}

static KgValue add_offsets(Selector *selector, const KgValue *operands, bool is_block) {
    Model model = {.opcode = XE_ADDRESS, .flags = is_block ? XE_ONE_LANE : 0, .operand_count = 4};
    return kg_xe_share(selector, model, operands, XE_VECTORS, is_block ? 1 : 2);
}

// If the lane offset can join the base before the loop, one addition is left inside it.
static KgValue add_to_qword(Selector *selector, KgValue base, const KgValue *terms, bool is_block) {
    const KgMachine *machine = selector->machine;
    KgValue zero = literal(selector, 0);
    if (!is_block && terms[0] == zero && kg_value(machine, base)->file == XE_VECTORS)
        return base;
    if (is_block || kg_is_uniform(machine, terms[0]) || !kg_xe_would_hoist(selector, terms[0], 2) ||
        !kg_xe_is_invariant(selector, base) || kg_xe_is_invariant(selector, terms[1]))
        return add_offsets(selector, (KgValue[]){base, zero, terms[0], terms[1]}, is_block);
    base = add_offsets(selector, (KgValue[]){base, zero, terms[0], zero}, false);
    return add_offsets(selector, (KgValue[]){base, zero, terms[1], zero}, false);
}

KgValue kg_xe_address(Selector *selector, uint32_t extra, bool is_block) {
    KgValue terms[] = {operand(selector, KG_ACCESS_LANE_OFFSET),
                       operand(selector, KG_ACCESS_UNIFORM_OFFSET),
                       literal(selector, selector->current->immediate + extra)};
    if (selector->current->flags & KG_ACCESS_SHARED)
        return sum(selector, terms, 3, XE_VECTORS, is_block);
    pair_offsets(selector, terms);
    KgValue low = operand(selector, KG_ACCESS_BASE_LOW),
            high = operand(selector, KG_ACCESS_BASE_HIGH);
    if (xe_has(selector->machine, XE_HAS_QWORDS))
        return add_to_qword(selector, kg_xe_whole(selector, low, high), terms, is_block);
    low = kg_xe_in_register(selector, low);
    high = kg_xe_in_register(selector, high);
    return add_offsets(selector, (KgValue[]){low, high, terms[0], terms[1]}, is_block);
}
