#include "ir/evaluate.h"

#include <math.h>

#include "ir/kernel.h"
#include "ir/narrow_float.h"

uint64_t kg_log2_e(KgType type) {
    return kg_float_bits(type, M_LOG2E);
}

static uint64_t float_to_integer(KgType type, double value) {
    unsigned magnitude_bits = kg_type_bits(type) - kg_is_signed(type);
    double limit = ldexp(1, (int)magnitude_bits);
    if (value >= limit)
        return kg_low_mask(magnitude_bits);
    if (value > 0)
        return (uint64_t)value;
    if (!kg_is_signed(type) || isnan(value))
        return 0;
    return (uint64_t)(int64_t)fmax(value, -limit);
}

static uint64_t integer_to_float(KgType type, KgSigned128 value) {
    uint64_t magnitude = (uint64_t)(value < 0 ? -value : value);
    // Rounding to odd on the way into a double keeps the second rounding right.
    if (type != KG_F64 && magnitude >> 53)
        magnitude = (magnitude | (magnitude & 0x7ff ? 0x800 : 0)) & ~(uint64_t)0x7ff;
    return kg_float_bits(type, value < 0 ? -(double)magnitude : (double)magnitude);
}

static uint64_t convert(KgType to, KgType from, uint64_t bits) {
    if (kg_is_float(from)) {
        double value = kg_float_value(from, bits);
        if (to == KG_BOOL)
            return value != 0;
        return kg_is_float(to) ? kg_float_bits(to, value) : float_to_integer(to, value);
    }
    if (to == KG_BOOL)
        return bits != 0;
    KgSigned128 value = kg_integer_value(from, bits);
    return kg_is_float(to) ? integer_to_float(to, value) : (uint64_t)value;
}

static bool compare(KgOperator op, bool less, bool equal, bool greater) {
    switch (op) {
    case KG_LESS:
        return less;
    case KG_LESS_EQUAL:
        return less || equal;
    case KG_GREATER:
        return greater;
    case KG_GREATER_EQUAL:
        return greater || equal;
    default:
        return equal == (op == KG_EQUAL);
    }
}

static double float_extreme(KgOperator op, double a, double b) {
    if (isnan(a) || isnan(b))
        return isnan(a) ? b : a;
    bool a_is_lower = a == b ? signbit(a) != 0 : a < b;
    return a_is_lower == (op == KG_MIN) ? a : b;
}

// A double holds over twice the digits of the narrower types, so rounding twice changes nothing.
static double float_arithmetic(KgOperator op, KgType type, double a, double b, double c) {
    switch (op) {
    case KG_MULTIPLY:
        return a * b;
    case KG_DIVIDE:
        return a / b;
    case KG_ADD:
        return a + b;
    case KG_SUBTRACT:
        return a - b;
    case KG_SQRT:
        return sqrt(a);
    case KG_FMA:
        return type == KG_F64 ? fma(a, b, c) : kg_narrow_fma(a, b, c);
    case KG_EXP:
        a = kg_float_value(type, kg_float_bits(type, a * kg_float_value(type, kg_log2_e(type))));
        // fall through
    case KG_EXP2:
        return type == KG_F64 ? exp2(a) : (float)exp2(a);
    default:
        return float_extreme(op, a, b);
    }
}

static uint64_t apply_float(KgOperator op, KgType type, const uint64_t operands[3]) {
    uint64_t sign = kg_type_mask(type) / 2 + 1;
    if (op == KG_NEGATE || op == KG_ABS)
        return op == KG_NEGATE ? operands[0] ^ sign : operands[0] & ~sign;
    unsigned arity = kg_operators[op].arity;
    double a = kg_float_value(type, operands[0]);
    double b = arity > 1 ? kg_float_value(type, operands[1]) : 0;
    double c = arity > 2 ? kg_float_value(type, operands[2]) : 0;
    if (kg_is_comparison(op))
        return compare(op, (a < b), (a == b), (a > b));
    return kg_float_bits(type, float_arithmetic(op, type, a, b, c));
}

// Granlund and Montgomery's constants for dividing any value of the type by `divisor`.
static uint64_t magic(KgOperator op, KgType type, KgSigned128 divisor) {
    unsigned width = kg_type_bits(type);
    uint64_t magnitude = (uint64_t)(divisor < 0 ? -divisor : divisor);
    if (!magnitude)
        return 0;
    unsigned log = kg_bit_length(magnitude - 1), shift = log ? log - 1 : 0;
    if (op == KG_MAGIC_SHIFT)
        return shift;
    KgUnsigned128 scale =
        kg_is_signed(type) ? (KgUnsigned128)1 << shift : ((KgUnsigned128)1 << log) - magnitude;
    return (uint64_t)((scale << width) / magnitude) + 1;
}

static uint64_t apply_bitwise(KgOperator op, KgType type, uint64_t a, uint64_t b, uint64_t c) {
    unsigned modulo = kg_type_bits(type) - 1;
    switch (op) {
    case KG_COMPLEMENT:
    case KG_NOT:
        return ~a;
    case KG_AND:
    case KG_LOGICAL_AND:
        return a & b;
    case KG_OR:
    case KG_LOGICAL_OR:
        return a | b;
    case KG_XOR:
        return a ^ b;
    case KG_SHIFT_LEFT:
        return a << (b & modulo);
    case KG_SHIFT_RIGHT:
        return (uint64_t)(kg_integer_value(type, a) >> (b & modulo));
    case KG_LSHR:
        return a >> (b & modulo);
    case KG_ADD_SHL:
        return (a + b) << (c & modulo);
    case KG_SHL_ADD:
        return (a << (b & modulo)) + c;
    case KG_BIT_SELECT:
        return (a & b) | (~a & c);
    case KG_RANDOM:
        return a << 1 ^ (a >> 31 ? 0xc5 : 0);
    default: // bit_extract
        a = (uint64_t)(kg_integer_value(type, a) >> (b & modulo)) & kg_low_mask(c & modulo);
        return kg_is_signed(type) && c & modulo ? (uint64_t)kg_sign_extend(a, c & modulo) : a;
    }
}

static uint64_t apply_integer(KgOperator op, KgType type, const uint64_t operands[3]) {
    unsigned arity = kg_operators[op].arity;
    uint64_t a = operands[0], b = arity > 1 ? operands[1] : 0, c = arity > 2 ? operands[2] : 0;
    KgSigned128 x = kg_integer_value(type, a), y = kg_integer_value(type, b);
    switch (op) {
    case KG_NEGATE:
        return -a;
    case KG_ADD:
        return a + b;
    case KG_SUBTRACT:
        return a - b;
    case KG_MULTIPLY:
    case KG_FMA:
        return a * b + c;
    case KG_DIVIDE:
        return y ? (uint64_t)(x / y) : 0;
    case KG_REMAINDER:
        return y ? (uint64_t)(x % y) : a;
    case KG_MUL_HI:
        return (uint64_t)((KgUnsigned128)x * (KgUnsigned128)y >> kg_type_bits(type));
    case KG_MIN:
        return x < y ? a : b;
    case KG_MAX:
        return x > y ? a : b;
    case KG_ABS:
        return x < 0 ? -a : a;
    case KG_MAGIC_MULTIPLE:
    case KG_MAGIC_SHIFT:
        return magic(op, type, x);
    default:
        return kg_is_comparison(op) ? compare(op, (x < y), (x == y), (x > y))
                                    : apply_bitwise(op, type, a, b, c);
    }
}

uint64_t kg_apply(KgOperator op, KgType result_type, KgType operand_type,
                  const uint64_t operands[3]) {
    switch (op) {
    case KG_SELECT:
        return operands[0] ? operands[1] : operands[2];
    case KG_BITCAST:
    case KG_TO_SCALAR:
        return operands[0];
    case KG_CONVERT:
        return convert(result_type, operand_type, operands[0]) & kg_type_mask(result_type);
    case KG_STOCHASTIC:
        return kg_round_stochastically(result_type, kg_f32_value((uint32_t)operands[0]),
                                       (uint32_t)operands[1]);
    default:
        if (kg_is_float(operand_type))
            return apply_float(op, operand_type, operands);
        return apply_integer(op, operand_type, operands) & kg_type_mask(operand_type);
    }
}

uint64_t kg_apply_term(const KgKernel *kernel, KgTerm term, const uint64_t operands[3]) {
    return kg_apply(term.op, term.type, kg_type_of(kernel, term.operands[0]), operands);
}

// The bounds of parts are evaluated over and over, and are so small that a walk costs more than
// they do. `budget` counts the terms left, and so bounds the recursion too.
static bool evaluate_small(const KgKernel *kernel, KgExpr expr, KgLeafValue *leaf, void *data,
                           uint64_t *bits, int *budget) {
    KgTerm term = kg_term(kernel, expr);
    uint64_t operands[3] = {0};
    if (--*budget < 0)
        return false;
    if (term.op <= KG_PART)
        return kg_is_constant(kernel, expr, bits) || (leaf && leaf(data, expr, bits));
    for (unsigned i = 0; i < kg_operators[term.op].arity; i++)
        if (!evaluate_small(kernel, term.operands[i], leaf, data, &operands[i], budget))
            return false;
    *bits = kg_apply_term(kernel, term, operands);
    return true;
}

bool kg_evaluate(KgKernel *kernel, KgExpr expr, KgLeafValue *leaf, void *data, uint64_t *bits) {
    if (kg_is_constant(kernel, expr, bits))
        return true;
    if (!leaf && kg_has(kernel, expr, KG_HAS_NAME))
        return false;
    int budget = 16;
    bool known = expr && evaluate_small(kernel, expr, leaf, data, bits, &budget);
    if (known || (expr && budget >= 0))
        return known;
    KG_EXTEND(kernel->arena, &kernel->evaluated, (size_t)expr + 1);
    uint64_t *values = kernel->evaluated.items;
    const KgIds *order = kg_walk_afresh(&kernel->evaluation, expr);
    KG_FOR_EACH (const KgExpr, next, order) {
        KgTerm term = kg_term(kernel, *next);
        uint64_t operands[3] = {0};
        for (unsigned i = 0; i < kg_operators[term.op].arity; i++)
            operands[i] = values[term.operands[i]];
        if (kg_operators[term.op].arity)
            values[*next] = kg_apply_term(kernel, term, operands);
        else if (!kg_is_constant(kernel, *next, &values[*next]) &&
                 !(leaf && leaf(data, *next, &values[*next])))
            return false;
    }
    *bits = values[expr];
    return true;
}

bool kg_known_size(KgKernel *kernel, KgExpr expr, uint64_t *value) {
    KgType type = kg_type_of(kernel, expr);
    return kg_is_integer(type) && kg_evaluate(kernel, expr, NULL, NULL, value) &&
           kg_integer_value(type, *value) >= 0;
}
