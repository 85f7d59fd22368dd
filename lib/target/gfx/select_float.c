// Selection of floating-point arithmetic. The kernel runs in IEEE mode with subnormals on. The
// steps of division, the square roots and exp2 are those that LLVM 22 takes for the same accuracy.
#include "support/bits.h"
#include "target/gfx/selector.h"

#define SIGN_BIT 0x80000000U

// Bits of the mask of v_cmp_class.
enum { NEGATIVE_ZERO = 1 << 5, POSITIVE_ZERO = 1 << 6, POSITIVE_INFINITY = 1 << 9 };

// By the width of the floats: f32, f64.
typedef struct Family {
    Opcode multiply, fma, min, max, reciprocal, scale, scaled_fma, fix_up, less, classify;
} Family;

static const Family families[] = {
    {V_MUL_F32, V_FMA_F32, V_MIN_F32, V_MAX_F32, V_RCP_F32, V_DIV_SCALE_F32, V_DIV_FMAS_F32,
     V_DIV_FIXUP_F32, V_CMP_LT_F32, V_CMP_CLASS_F32},
    {V_MUL_F64, V_FMA_F64, V_MIN_F64, V_MAX_F64, V_RCP_F64, V_DIV_SCALE_F64, V_DIV_FMAS_F64,
     V_DIV_FIXUP_F64, V_CMP_LT_F64, V_CMP_CLASS_F64},
};

// By the type of the result, then of the source.
static const Opcode conversions[KG_TYPE_COUNT][KG_TYPE_COUNT] = {
    [KG_I32] = {[KG_F32] = V_CVT_I32_F32, [KG_F64] = V_CVT_I32_F64},
    [KG_U32] = {[KG_F32] = V_CVT_U32_F32, [KG_F64] = V_CVT_U32_F64},
    [KG_F16] = {[KG_F32] = V_CVT_F16_F32},
    [KG_F32] = {[KG_I32] = V_CVT_F32_I32,
                [KG_U32] = V_CVT_F32_U32,
                [KG_F16] = V_CVT_F32_F16,
                [KG_F64] = V_CVT_F32_F64},
    [KG_F64] = {[KG_I32] = V_CVT_F64_I32, [KG_U32] = V_CVT_F64_U32, [KG_F32] = V_CVT_F64_F32},
};

static const Family *family_of(Operand operand) {
    return &families[operand.high != 0];
}

static Operand negated(Operand operand) {
    operand.modifiers ^= NEGATE;
    return operand;
}

// A constant as wide as `like`.
static Operand real(const Selector *selector, Operand like, double value) {
    uint64_t bits = kg_f64_bits(value);
    return like.high ? (Operand){number(selector, bits), number(selector, bits >> 32), 0}
                     : single(number(selector, kg_f32_bits((float)value)));
}

static Operand integer(const Selector *selector, int32_t value) {
    return single(number(selector, value));
}

// Takes one change of the sign bit off an input, if it is one.
static bool strip(const KgMachine *machine, KgValue *input, KgOpcode opcode, uint32_t bits) {
    const KgInstruction *definition = kg_defined_by(machine, *input, opcode);
    if (!definition || !kg_value_is(machine, kg_operands(definition)[1], bits) ||
        is_constant(machine, kg_operands(definition)[0]))
        return false;
    *input = kg_operands(definition)[0];
    return true;
}

static Operand plain_source(const Selector *selector, const KgInstruction *input, KgType type,
                            unsigned index) {
    return type == KG_F64 || type == KG_I64 || type == KG_U64
               ? wide_source(selector, input, 2 * index)
               : single(source(selector, input, index));
}

// The `index`th source of this type, with a negation or an absolute value as modifiers.
Operand kg_gfx_typed_source(const Selector *selector, const KgInstruction *input, KgType type,
                            unsigned index) {
    Operand operand = plain_source(selector, input, type, index);
    if (type != KG_F32 && type != KG_F64)
        return operand;
    KgValue top = kg_operands(input)[type == KG_F64 ? 2 * index + 1 : index];
    uint8_t modifiers = strip(selector->machine, &top, KG_M_XOR, SIGN_BIT) ? NEGATE : 0;
    modifiers |= strip(selector->machine, &top, KG_M_AND, ~SIGN_BIT) ? ABSOLUTE : 0;
    if (is_constant(selector->machine, selected(selector, top)))
        return operand;
    *(type == KG_F64 ? &operand.high : &operand.low) = selected(selector, top);
    operand.modifiers = modifiers;
    return operand;
}

static Operand fma_of(Selector *selector, Operand a, Operand b, Operand c) {
    return EMIT(selector, family_of(a)->fma, a, b, c);
}

static Operand choose(Selector *selector, Operand mask, Operand if_true, Operand if_false) {
    KgValue low = OP(selector, V_CNDMASK_B32, if_false.low, if_true.low, mask.low);
    if (!if_true.high)
        return single(low);
    return (Operand){low, OP(selector, V_CNDMASK_B32, if_false.high, if_true.high, mask.low), 0};
}

// Newton's steps on operands scaled away from the ends of the range; the last undoes the scaling.
static Operand divide(Selector *selector, Operand a, Operand b) {
    const Family *family = family_of(a);
    a = kg_gfx_to_registers(selector, a, VECTOR);
    b = kg_gfx_to_registers(selector, b, VECTOR);
    Operand minus_divisor = negated(EMIT(selector, family->scale, b, b, a));
    Operand inverse = EMIT(selector, family->reciprocal, negated(minus_divisor));
    Operand dividend = EMIT(selector, family->scale, a, b, a);
    Operand was_scaled = single(selector->second_result);
    for (unsigned step = 0; step < (a.high ? 2 : 1); step++) {
        Operand error = fma_of(selector, minus_divisor, inverse, real(selector, a, 1));
        inverse = fma_of(selector, error, inverse, inverse);
    }
    Operand quotient = EMIT(selector, family->multiply, dividend, inverse);
    Operand remainder = fma_of(selector, minus_divisor, quotient, dividend);
    if (!a.high) {
        quotient = fma_of(selector, remainder, inverse, quotient);
        remainder = fma_of(selector, minus_divisor, quotient, dividend);
    }
    quotient = EMIT(selector, family->scaled_fma, remainder, inverse, quotient, was_scaled);
    return EMIT(selector, family->fix_up, quotient, b, a);
}

// The hardware's root is within 1 ulp, so the right one is it or a neighbour.
static Operand root_of_f32(Selector *selector, Operand x) {
    Operand root = EMIT(selector, V_SQRT_F32, x), zero = integer(selector, 0);
    Operand below = EMIT(selector, V_ADD_U32, root, integer(selector, -1));
    Operand above = EMIT(selector, V_ADD_U32, root, integer(selector, 1));
    Operand too_large =
        EMIT(selector, V_CMP_LE_F32, fma_of(selector, negated(below), root, x), zero);
    Operand too_small =
        EMIT(selector, V_CMP_GT_F32, fma_of(selector, negated(above), root, x), zero);
    return choose(selector, too_small, above, choose(selector, too_large, below, root));
}

// One step of Goldschmidt's iteration, then two of Newton's.
static Operand root_of_f64(Selector *selector, Operand x) {
    Operand seed = EMIT(selector, V_RSQ_F64, x), half = real(selector, x, 0.5);
    Operand root = EMIT(selector, V_MUL_F64, x, seed);
    Operand half_inverse = EMIT(selector, V_MUL_F64, seed, half);
    Operand error = fma_of(selector, negated(half_inverse), root, half);
    root = fma_of(selector, root, error, root);
    half_inverse = fma_of(selector, half_inverse, error, half_inverse);
    for (unsigned step = 0; step < 2; step++)
        root = fma_of(selector, fma_of(selector, negated(root), root, x), half_inverse, root);
    return root;
}

// x * 2^exponent in the lanes of the mask.
static Operand scale_where(Selector *selector, Operand mask, Operand x, int32_t exponent) {
    Operand count = choose(selector, mask, integer(selector, exponent), integer(selector, 0));
    return EMIT(selector, x.high ? V_LDEXP_F64 : V_LDEXP_F32, x, count);
}

// A tiny argument is scaled up first, so that no remainder is subnormal.
static Operand square_root(Selector *selector, Operand x) {
    const Family *family = family_of(x);
    int32_t exponent = x.high ? 256 : 32;
    Operand tiny = EMIT(selector, family->less, x, real(selector, x, x.high ? 0x1p-767 : 0x1p-96));
    x = scale_where(selector, tiny, x, exponent);
    Operand is_own_root =
        EMIT(selector, family->classify, x,
             integer(selector, NEGATIVE_ZERO | POSITIVE_ZERO | POSITIVE_INFINITY));
    Operand root = x.high ? root_of_f64(selector, x) : root_of_f32(selector, x);
    return choose(selector, is_own_root, x, scale_where(selector, tiny, root, -exponent / 2));
}

// v_exp_f32 flushes a subnormal result, so such a one is computed 2^64 times too large.
static Operand power_of_two(Selector *selector, Operand x) {
    Operand tiny = EMIT(selector, V_CMP_LT_F32, x, real(selector, x, -126));
    Operand shift = choose(selector, tiny, real(selector, x, 64), integer(selector, 0));
    Operand power = EMIT(selector, V_EXP_F32, EMIT(selector, V_ADD_F32, x, shift));
    return scale_where(selector, tiny, power, -64);
}

// The input whose bits this one has, from some lane.
static KgValue before_crossing(const KgMachine *machine, KgValue input) {
    const KgInstruction *maker = kg_value(machine, input)->definition;
    if (!maker || maker->opcode < KG_M_SHUFFLE || maker->opcode > KG_M_SWAP_LANES)
        return input;
    const KgValue *operands = kg_operands(maker);
    return maker->opcode != KG_M_SWAP_LANES || operands[0] == operands[1] ? operands[0] : input;
}

static bool may_signal(const Selector *selector, const KgInstruction *input, unsigned index) {
    const KgValue *halves = kg_operands(input) + (input->type == KG_F64 ? 2 * index : index);
    KgValue crossed = before_crossing(selector->machine, halves[0]);
    if (input->type == KG_F32)
        halves = &crossed;
    const KgValueInfo *top = kg_value(selector->machine, halves[input->type == KG_F64]);
    uint32_t exponent = input->type == KG_F64 ? 0x7ff00000 : 0x7f800000;
    const KgInstruction *maker = top->definition;
    if (!maker)
        return (top->maximum & exponent) == exponent;
    return maker->opcode < KG_M_FLOAT_ADD || maker->opcode > KG_M_CONVERT ||
           maker->type != input->type || maker->values[0] != halves[0] ||
           maker->values[maker->result_count - 1] != halves[input->type == KG_F64];
}

// In IEEE mode a signalling NaN would win, so it is made quiet first.
static Operand quiet_source(Selector *selector, const KgInstruction *input, unsigned index) {
    Operand x = kg_gfx_typed_source(selector, input, input->type, index);
    return may_signal(selector, input, index) ? EMIT(selector, family_of(x)->max, x, x) : x;
}

static Operand select_extreme(Selector *selector, const KgInstruction *input) {
    Operand a = quiet_source(selector, input, 0), b = quiet_source(selector, input, 1);
    return EMIT(selector, input->opcode == KG_M_FLOAT_MIN ? family_of(a)->min : family_of(a)->max,
                a, b);
}

static Operand select_arithmetic(Selector *selector, const KgInstruction *input) {
    static const Opcode opcodes[][4] = {{V_ADD_F16, V_SUB_F16, V_MUL_F16, V_FMA_F16},
                                        {V_ADD_F32, V_SUB_F32, V_MUL_F32, V_FMA_F32},
                                        {V_ADD_F64, V_ADD_F64, V_MUL_F64, V_FMA_F64}};
    Operand sources[4] = {0};
    for (unsigned i = 0; i < (input->opcode == KG_M_FLOAT_FMA ? 3 : 2); i++)
        sources[i] = kg_gfx_typed_source(selector, input, input->type, i);
    if (input->type == KG_F64 && input->opcode == KG_M_FLOAT_SUBTRACT) {
        uint32_t high;
        if (kg_value_is_constant(selector->machine, sources[1].high, &high))
            sources[1].high = number(selector, high ^ SIGN_BIT);
        else
            sources[1] = negated(sources[1]);
    }
    unsigned width = input->type == KG_F16 ? 0 : input->type == KG_F32 ? 1 : 2;
    return kg_gfx_emit(selector, opcodes[width][input->opcode - KG_M_FLOAT_ADD], sources);
}

// A uniform integer goes back to the scalar unit, and takes what is computed from it along.
static Operand convert(Selector *selector, const KgInstruction *input, Operand x) {
    Operand result = EMIT(selector, conversions[input->type][input->variant], x);
    return kg_is_integer(input->type) && kg_is_uniform(selector->machine, input->values[0])
               ? kg_gfx_to_registers(selector, result, SCALAR)
               : result;
}

Operand kg_gfx_select_float(Selector *selector, const KgInstruction *input) {
    KgType from = input->opcode == KG_M_CONVERT ? input->variant : input->type;
    Operand first = kg_gfx_typed_source(selector, input, from, 0);
    switch (input->opcode) {
    case KG_M_FLOAT_DIVIDE: // v_div_scale has no room for modifiers
        return divide(selector, plain_source(selector, input, from, 0),
                      plain_source(selector, input, from, 1));
    case KG_M_FLOAT_SQRT:
        return square_root(selector, first);
    case KG_M_FLOAT_MIN:
    case KG_M_FLOAT_MAX:
        return select_extreme(selector, input);
    case KG_M_FLOAT_EXP2:
        return power_of_two(selector, first);
    case KG_M_FLOAT_RECIPROCAL:
        return EMIT(selector, V_RCP_F32, first);
    case KG_M_CONVERT:
        return convert(selector, input, first);
    default:
        return select_arithmetic(selector, input);
    }
}
