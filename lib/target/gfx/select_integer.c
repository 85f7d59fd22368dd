// Selection of integer arithmetic, on whichever unit has its sources, and of its fused forms.
#include "support/bits.h"
#include "target/gfx/selector.h"

typedef struct Forms {
    Opcode scalar[2], vector[2]; // unsigned, then signed
    bool reversed;               // the vector form takes the count first
} Forms;

// clang-format off
static const Forms forms[] = {
    [KG_M_ADD]           = {{S_ADD_U32,    S_ADD_U32},    {V_ADD_U32,     V_ADD_U32},     false},
    [KG_M_SUBTRACT]      = {{S_SUB_U32,    S_SUB_U32},    {V_SUB_U32,     V_SUB_U32},     false},
    [KG_M_MULTIPLY]      = {{S_MUL_I32,    S_MUL_I32},    {V_MUL_LO_U32,  V_MUL_LO_U32},  false},
    [KG_M_MULTIPLY_HIGH] = {{S_MUL_HI_U32, S_MUL_HI_I32}, {V_MUL_HI_U32,  V_MUL_HI_I32},  false},
    [KG_M_MIN]           = {{S_MIN_U32,    S_MIN_I32},    {V_MIN_U32,     V_MIN_I32},     false},
    [KG_M_MAX]           = {{S_MAX_U32,    S_MAX_I32},    {V_MAX_U32,     V_MAX_I32},     false},
    [KG_M_AND]           = {{S_AND_B32,    S_AND_B32},    {V_AND_B32,     V_AND_B32},     false},
    [KG_M_OR]            = {{S_OR_B32,     S_OR_B32},     {V_OR_B32,      V_OR_B32},      false},
    [KG_M_XOR]           = {{S_XOR_B32,    S_XOR_B32},    {V_XOR_B32,     V_XOR_B32},     false},
    [KG_M_SHIFT_LEFT]    = {{S_LSHL_B32,   S_LSHL_B32},   {V_LSHLREV_B32, V_LSHLREV_B32}, true},
    [KG_M_SHIFT_RIGHT]   = {{S_LSHR_B32,   S_ASHR_I32},   {V_LSHRREV_B32, V_ASHRREV_I32}, true},
    [KG_M_SHIFT_LEFT_WIDE]  = {{S_LSHL_B64, S_LSHL_B64},  {V_LSHLREV_B64, V_LSHLREV_B64}, true},
    [KG_M_SHIFT_RIGHT_WIDE] = {{S_LSHR_B64, S_ASHR_I64},  {V_LSHRREV_B64, V_ASHRREV_I64}, true},
};

// outer(inner(a, b), c) is fused(a, b, c).
static const struct Fusion {
    KgOpcode outer, inner;
    Opcode fused;
} fusions[] = {
    {KG_M_ADD,        KG_M_MULTIPLY,   V_MAD_U32_U24},
    {KG_M_ADD,        KG_M_SHIFT_LEFT, V_LSHL_ADD_U32},
    {KG_M_ADD,        KG_M_ADD,        V_ADD3_U32},
    {KG_M_ADD,        KG_M_XOR,        V_XAD_U32},
    {KG_M_SHIFT_LEFT, KG_M_ADD,        V_ADD_LSHL_U32},
    {KG_M_OR,         KG_M_SHIFT_LEFT, V_LSHL_OR_B32},
    {KG_M_OR,         KG_M_AND,        V_AND_OR_B32},
    {KG_M_OR,         KG_M_OR,         V_OR3_B32},
};
// clang-format on

// The largest count of the scalar shift-and-add, and of the 64-bit vector one.
enum { MAX_FUSED_SHIFT = 4 };

// How many places apart the halves of a product are looked for.
enum { HALVES_REACH = 4 };

static Operand binary(Selector *selector, KgOpcode opcode, bool is_signed, Operand a, Operand b) {
    const Forms *form = &forms[opcode];
    if (!has_vector(selector, a) && !has_vector(selector, b))
        return EMIT(selector, form->scalar[is_signed], a, b);
    return form->reversed ? EMIT(selector, form->vector[is_signed], b, a)
                          : EMIT(selector, form->vector[is_signed], a, b);
}

static KgValue with_constant(Selector *selector, KgOpcode opcode, KgValue value, uint32_t bits) {
    return binary(selector, opcode, false, single(value), single(number(selector, bits))).low;
}

static uint32_t maximum_of(const Selector *selector, const KgInstruction *input, unsigned index) {
    return kg_value(selector->machine, kg_operands(input)[index])->maximum;
}

static bool has_narrow_factors(const Selector *selector, const KgInstruction *multiply) {
    return (maximum_of(selector, multiply, 0) | maximum_of(selector, multiply, 1)) >> 24 == 0;
}

// Whether a three-source instruction needs no move for these, or only one before the loop.
static bool fit_together(const Selector *selector, const KgValue *sources) {
    const KgMachine *machine = selector->machine;
    bool needs_move = !chip_has(machine, KG_GFX_12) && !loop_depth(selector);
    unsigned room = bus_width(machine, &kg_gfx_opcodes[V_ADD3_U32]);
    KgValue last = 0;
    for (unsigned i = 0; i < 3; i++) {
        bool literal = is_literal(machine, sources[i]);
        if ((!literal && !is_in(machine, sources[i], SCALAR)) || sources[i] == last)
            continue;
        if (!room-- || (literal && needs_move))
            return false;
        last = sources[i];
    }
    return true;
}

static KgValue fuse_vectors(Selector *selector, const KgInstruction *input) {
    unsigned sides = input->opcode == KG_M_SHIFT_LEFT ? 1 : 2;
    for (const struct Fusion *row = fusions; row < fusions + KG_COUNT_OF(fusions); row++) {
        for (unsigned side = 0; row->outer == input->opcode && side < sides; side++) {
            const KgInstruction *inner =
                kg_gfx_foldable(selector, kg_operands(input)[side], row->inner);
            if (!inner || (row->inner == KG_M_MULTIPLY && !has_narrow_factors(selector, inner)))
                continue;
            KgValue sources[] = {source(selector, inner, 0), source(selector, inner, 1),
                                 source(selector, input, !side)};
            if (fit_together(selector, sources))
                return kg_gfx_emit_values(selector, row->fused, sources);
        }
    }
    return 0;
}

// The count of a shift by a constant that an addition can fold in, or 0.
static uint32_t small_count(const Selector *selector, const KgInstruction *shift) {
    uint32_t count;
    return shift &&
                   kg_value_is_constant(selector->machine,
                                        kg_operands(shift)[shift->operand_count - 1], &count) &&
                   count <= MAX_FUSED_SHIFT
               ? count
               : 0;
}

static KgValue fuse_scalars(Selector *selector, const KgInstruction *input) {
    for (unsigned side = 0; input->opcode == KG_M_ADD && side < 2; side++) {
        const KgInstruction *shift =
            kg_gfx_foldable(selector, kg_operands(input)[side], KG_M_SHIFT_LEFT);
        uint32_t count = small_count(selector, shift);
        if (count)
            return OP(selector, S_LSHL1_ADD_U32 + count - 1, source(selector, shift, 0),
                      source(selector, input, !side));
    }
    return 0;
}

KgValue kg_gfx_bit_field(Selector *selector, KgValue value, unsigned offset, unsigned width,
                         bool is_signed) {
    if (offset + width == 32)
        return binary(selector, KG_M_SHIFT_RIGHT, is_signed, single(value),
                      single(number(selector, offset)))
            .low;
    if (!offset && !is_signed)
        return with_constant(selector, KG_M_AND, value, kg_low_mask(width));
    if (is_vector(selector, value))
        return OP(selector, is_signed ? V_BFE_I32 : V_BFE_U32, value, number(selector, offset),
                  number(selector, width));
    return OP(selector, is_signed ? S_BFE_I32 : S_BFE_U32, value,
              number(selector, offset | width << 16));
}

// (x >> offset) & low ones
static KgValue fuse_bit_field(Selector *selector, const KgInstruction *input) {
    const KgInstruction *shift = kg_gfx_foldable(selector, kg_operands(input)[0], KG_M_SHIFT_RIGHT);
    uint32_t mask, offset;
    if (!shift || !kg_value_is_constant(selector->machine, kg_operands(input)[1], &mask) ||
        !kg_value_is_constant(selector->machine, kg_operands(shift)[1], &offset) ||
        !kg_is_power_of_two((uint32_t)(mask + 1)) || !mask ||
        offset % 32 + kg_bit_length(mask) > 32)
        return 0;
    return kg_gfx_bit_field(selector, source(selector, shift, 0), offset % 32, kg_bit_length(mask),
                            false);
}

// Both units give -1 for zero.
static KgValue select_leading_zeros(Selector *selector, KgValue value) {
    KgValue count = OP(selector, is_vector(selector, value) ? V_FFBH_U32 : S_FLBIT_I32_B32, value);
    return with_constant(selector, KG_M_MIN, count, 32);
}

static KgValue insert_in_scalar(Selector *selector, const KgInstruction *input) {
    KgValue base = source(selector, input, 0), field = source(selector, input, 1);
    uint32_t shift = 8 * input->immediate, mask = kg_low_mask(8 * input->bytes);
    if (input->bytes == 2 && shift == 0)
        return OP(selector, S_PACK_LH_B32_B16, field, base);
    if (input->bytes == 2 && shift == 16)
        return OP(selector, S_PACK_LL_B32_B16, base, field);
    if (maximum_of(selector, input, 1) > mask)
        field = with_constant(selector, KG_M_AND, field, mask);
    if (shift)
        field = with_constant(selector, KG_M_SHIFT_LEFT, field, shift);
    if (maximum_of(selector, input, 0) >> shift)
        base = with_constant(selector, KG_M_AND, base, ~(mask << shift));
    return OP(selector, S_OR_B32, base, field);
}

static KgValue select_insert(Selector *selector, const KgInstruction *input) {
    KgValue base = source(selector, input, 0), field = source(selector, input, 1);
    if (!is_vector(selector, base) && !is_vector(selector, field))
        return insert_in_scalar(selector, input);
    KgValue pair = kg_gfx_fuse_roundings(selector, input);
    if (pair)
        return pair;
    uint32_t shift = 8 * input->immediate, mask = kg_low_mask(8 * input->bytes);
    bool field_fits = maximum_of(selector, input, 1) <= mask || shift + 8 * input->bytes == 32;
    if (field_fits && maximum_of(selector, input, 0) >> shift == 0)
        return OP(selector, V_LSHL_OR_B32, field, number(selector, shift), base);
    // Each byte of the pattern picks one of the second source's, 0 to 3, or the first's, 4 to 7.
    uint32_t pattern = (0x03020100 & ~(mask << shift)) | (0x0504 & mask) << shift;
    return OP(selector, V_PERM_B32, field, base, number(selector, pattern));
}

static bool same_two(const KgValue *a, const KgValue *b) {
    return a[0] == b[0] && a[1] == b[1];
}

// The whole product of which `high` is a half, plus 64 bits.
static Operand multiply_add(Selector *selector, const KgInstruction *high, Operand addend) {
    return EMIT(selector, high->type == KG_I32 ? V_MAD_I64_I32 : V_MAD_U64_U32,
                single(source(selector, high, 0)), single(source(selector, high, 1)), addend);
}

// A product whose other half is wanted just after it gets both from one instruction.
static KgValue fuse_halves(Selector *selector, const KgInstruction *input) {
    const KgCode *code = &selector->machine->code;
    bool is_low = input->opcode == KG_M_MULTIPLY;
    uint32_t end = kg_min(selector->place + HALVES_REACH, code->count);
    for (uint32_t place = selector->place; place < end && !kg_is_marker(code->items[place]);
         place++) {
        const KgInstruction *other = code->items[place];
        if (other->opcode != (is_low ? KG_M_MULTIPLY_HIGH : KG_M_MULTIPLY) ||
            !same_two(kg_operands(input), kg_operands(other)))
            continue;
        Operand product =
            multiply_add(selector, is_low ? other : input, single(number(selector, 0)));
        selector->selected[other->values[0]] = is_low ? product.high : product.low;
        return is_low ? product.low : product.high;
    }
    return 0;
}

static KgValue fuse_product(Selector *selector, const KgInstruction *input) {
    if (selector->selected[input->values[0]])
        return selector->selected[input->values[0]];
    KgValue half = fuse_halves(selector, input);
    if (half || input->opcode != KG_M_MULTIPLY || !has_narrow_factors(selector, input))
        return half;
    return OP(selector, V_MUL_U32_U24, source(selector, input, 0), source(selector, input, 1));
}

static KgValue fuse(Selector *selector, const KgInstruction *input) {
    if (input->opcode == KG_M_AND)
        return fuse_bit_field(selector, input);
    if (!has_vector(selector, wide_source(selector, input, 0)))
        return fuse_scalars(selector, input);
    if (input->opcode == KG_M_MULTIPLY || input->opcode == KG_M_MULTIPLY_HIGH)
        return fuse_product(selector, input);
    return fuse_vectors(selector, input);
}

KgValue kg_gfx_select_integer(Selector *selector, const KgInstruction *input) {
    KgValue a = source(selector, input, 0);
    bool is_signed = input->type == KG_I32;
    if (input->opcode == KG_M_LEADING_ZEROS)
        return select_leading_zeros(selector, a);
    if (input->opcode == KG_M_EXTRACT)
        return kg_gfx_bit_field(selector, a, 8 * input->immediate, 8 * input->bytes, is_signed);
    if (input->opcode == KG_M_INSERT)
        return select_insert(selector, input);
    KgValue fused = fuse(selector, input);
    return fused ? fused
                 : binary(selector, input->opcode, is_signed, single(a),
                          single(source(selector, input, 1)))
                       .low;
}

// A sum whose operand `side` is both halves of one product, or a small shift. Else `low` is 0.
static Operand fuse_wide_sum(Selector *selector, const KgInstruction *input, unsigned side) {
    const KgValue *halves = kg_operands(input) + 2 * side;
    Operand other = wide_source(selector, input, 2 * !side);
    const KgInstruction *low = kg_gfx_foldable(selector, halves[0], KG_M_MULTIPLY);
    const KgInstruction *high = kg_gfx_foldable(selector, halves[1], KG_M_MULTIPLY_HIGH);
    if (low && high && same_two(kg_operands(low), kg_operands(high)))
        return multiply_add(selector, high, other);
    const KgInstruction *shift = kg_gfx_foldable(selector, halves[0], KG_M_SHIFT_LEFT_WIDE);
    uint32_t count = small_count(selector, shift);
    if (count && same_two(shift->values, halves) && chip_has(selector->machine, KG_GFX_PAIR_MOVES))
        return EMIT(selector, V_LSHL_ADD_U64, wide_source(selector, shift, 0),
                    single(number(selector, count)), other);
    return (Operand){0};
}

static Operand with_carry(Selector *selector, Opcode first, Opcode second, Operand a, Operand b) {
    KgValue low = OP(selector, first, a.low, b.low);
    return (Operand){low, OP(selector, second, a.high, b.high, selector->second_result), 0};
}

Operand kg_gfx_add_wide(Selector *selector, Operand a, Operand b) {
    return chip_has(selector->machine, KG_GFX_PAIR_MOVES)
               ? EMIT(selector, V_LSHL_ADD_U64, a, single(number(selector, 0)), b)
               : with_carry(selector, V_ADD_CO_U32, V_ADDC_CO_U32, a, b);
}

static Operand add_vectors(Selector *selector, const KgInstruction *input, Operand a, Operand b) {
    for (unsigned side = 0; side < 2; side++) {
        Operand fused = fuse_wide_sum(selector, input, side);
        if (fused.low)
            return fused;
    }
    return kg_gfx_add_wide(selector, a, b);
}

Operand kg_gfx_select_wide(Selector *selector, const KgInstruction *input) {
    Operand a = wide_source(selector, input, 0);
    if (input->opcode >= KG_M_SHIFT_LEFT_WIDE)
        return binary(selector, input->opcode, input->type == KG_I64, a,
                      single(source(selector, input, 2)));
    Operand b = wide_source(selector, input, 2);
    bool adds = input->opcode == KG_M_ADD_WIDE;
    if (has_vector(selector, a) || has_vector(selector, b))
        return adds ? add_vectors(selector, input, a, b)
                    : with_carry(selector, V_SUB_CO_U32, V_SUBB_CO_U32, a, b);
    a.low = beside(selector, a.low, b.low);
    a.high = beside(selector, a.high, b.high);
    return EMIT(selector, adds ? ADD_PAIR : SUB_PAIR, single(a.low), single(b.low), single(a.high),
                single(b.high));
}
