// The instructions that copy and exchange registers. M0, which keeps nothing for long, is the spare
// scalar; accumulation registers need a spare vector.
#include "codegen/allocate/allocate.h"
#include "target/gfx/expander.h"

KgValue kg_gfx_register(Expander *expander, File file, unsigned physical, unsigned size) {
    uint64_t key = kg_map_pair(file << 8 | size, physical);
    KgValue value = kg_map_get(&expander->registers, key);
    if (!value) {
        value = kg_gfx_value(expander->machine, expander->origin, file, size);
        kg_value(expander->machine, value)->physical = physical;
        kg_map_put(expander->arena, &expander->registers, key, value);
    }
    return value;
}

KgValue kg_gfx_part(Expander *expander, KgValue value, unsigned index) {
    KgValueInfo info = *kg_value(expander->machine, value);
    return info.definition ? kg_gfx_register(expander, info.file, info.physical + index, 1) : value;
}

static bool completes_pair(const KgMachine *machine, KgValue low, KgValue high) {
    const KgValueInfo *a = kg_value(machine, low), *b = kg_value(machine, high);
    if (!a->definition || !b->definition)
        return kg_value_is(machine, low, 0) && kg_value_is(machine, high, 0);
    return a->file == b->file && a->physical % 2 == 0 && b->physical == a->physical + 1;
}

static KgValue whole_pair(Expander *expander, KgValue value) {
    KgValueInfo info = *kg_value(expander->machine, value);
    return info.definition ? kg_gfx_register(expander, info.file, info.physical & ~1U, 2) : value;
}

// Makes a 64-bit move of the last instruction, if that moved the other half.
static bool widen_last(Expander *expander, Opcode opcode, KgValue to, KgValue from) {
    const KgMachine *machine = expander->machine;
    KgInstruction *last = expander->out.count ? KG_LAST(&expander->out) : NULL;
    if (!last || last->opcode != opcode ||
        (opcode == V_MOV_B32 && !chip_has(machine, KG_GFX_PAIR_MOVES)))
        return false;
    const KgValue *other = last->values;
    if (!(completes_pair(machine, other[0], to) && completes_pair(machine, other[1], from)) &&
        !(completes_pair(machine, to, other[0]) && completes_pair(machine, from, other[1])))
        return false;
    last->opcode = opcode == S_MOV_B32 ? S_MOV_B64 : V_MOV_B64;
    last->values[0] = whole_pair(expander, to);
    last->values[1] = whole_pair(expander, from);
    return true;
}

static Opcode move_opcode(const KgMachine *machine, KgValue to, KgValue from) {
    // By the file of the result, then of the source; a constant counts as a scalar.
    static const Opcode opcodes[][3] = {
        [SCALAR] = {S_MOV_B32, V_READFIRSTLANE_B32, NONE},
        [VECTOR] = {V_MOV_B32, V_MOV_B32, V_ACCVGPR_READ_B32},
        [ACCUMULATOR] = {V_ACCVGPR_WRITE_B32, V_ACCVGPR_WRITE_B32, V_ACCVGPR_MOV_B32}};
    const KgValueInfo *source = kg_value(machine, from);
    if (is_in(machine, to, SCALAR) && is_literal(machine, from) &&
        is_short_integer(source->maximum))
        return S_MOVK_I32;
    return opcodes[kg_value(machine, to)->file][source->definition ? source->file : SCALAR];
}

static KgValue spare(Expander *expander, File file) {
    if (file == SCALAR)
        return kg_gfx_register(expander, SCALAR, M0, 1);
    if (!expander->spare_vector)
        expander->spare_vector =
            kg_gfx_register(expander, VECTOR, expander->machine->used[VECTOR]++, 1);
    return expander->spare_vector;
}

static void move_dword(Expander *expander, KgValue to, KgValue from) {
    const KgMachine *machine = expander->machine;
    Opcode opcode = move_opcode(machine, to, from);
    if (overlap(machine, to, from))
        return;
    if (opcode == V_ACCVGPR_WRITE_B32 && is_literal(machine, from)) {
        PUT(expander, V_MOV_B32, spare(expander, VECTOR), from);
        from = spare(expander, VECTOR);
    }
    if ((opcode != S_MOV_B32 && opcode != V_MOV_B32) || !widen_last(expander, opcode, to, from))
        PUT(expander, opcode, to, from);
}

void kg_gfx_move(Expander *expander, KgValue to, KgValue from) {
    KgMachine *machine = expander->machine;
    KgValueInfo target = *kg_value(machine, to), source = *kg_value(machine, from);
    if (!source.definition && source.is_bool && target.file == SCALAR)
        PUT(expander, S_MOV_MASK, to, from);
    else if (target.file == KG_SCRATCH_FILE ||
             (source.definition && source.file == KG_SCRATCH_FILE))
        for (unsigned i = 0; i < target.size; i++)
            kg_gfx_move_through_scratch(expander, kg_gfx_part(expander, to, i),
                                        kg_gfx_part(expander, from, i));
    else
        for (unsigned i = 0; i < target.size; i++)
            move_dword(expander, kg_gfx_part(expander, to, i), kg_gfx_part(expander, from, i));
}

void kg_gfx_swap(Expander *expander, KgValue first, KgValue second) {
    const KgMachine *machine = expander->machine;
    File file = kg_value(machine, first)->file;
    for (unsigned i = 0; i < kg_value(machine, first)->size; i++) {
        KgValue a = kg_gfx_part(expander, first, i), b = kg_gfx_part(expander, second, i);
        if (file == VECTOR) {
            PUT(expander, V_SWAP_B32, a, b, b, a);
        } else {
            move_dword(expander, spare(expander, file), a);
            move_dword(expander, a, b);
            move_dword(expander, b, spare(expander, file));
        }
    }
}
