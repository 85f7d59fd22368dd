// Float instructions. The work is done in doubles, exactly or rounded to odd, so that one more
// rounding gives the destination's value in any of cr0's modes. A :df result is rounded by the
// host instead.
#include <fenv.h>
#include <math.h>

#include "sim/xe/compute.h"

typedef enum Rounding { TO_NEAREST, UPWARD, DOWNWARD, TOWARD_ZERO } Rounding;

static Rounding rounding(uint32_t modes) {
    return (Rounding)(modes >> MODE_ROUNDING_SHIFT & 3);
}

static uint64_t flush(Type type, uint32_t modes, uint64_t bits) {
    if (type == TYPE_HF)
        return modes & MODE_KEEP_SUBNORMAL_HALVES || bits & 0x7c00 ? bits : bits & 0x8000;
    if (type == TYPE_DF)
        return modes & MODE_KEEP_SUBNORMAL_DOUBLES || bits >> 52 & 0x7ff ? bits : bits >> 63 << 63;
    if (type == TYPE_BF || modes & MODE_KEEP_SUBNORMAL_FLOATS || bits & 0x7f800000)
        return bits;
    return bits & 0x80000000;
}

static double decode(Type type, uint64_t bits) {
    if (type == TYPE_DF)
        return kg_f64_value(bits);
    if (type == TYPE_HF)
        return kg_f16_value((uint16_t)bits);
    return type == TYPE_BF ? kg_bf16_value((uint16_t)bits) : kg_f32_value((uint32_t)bits);
}

static uint64_t encode(Type type, Rounding mode, double value) {
    if (type == TYPE_DF)
        return kg_f64_bits(value);
    if (type == TYPE_BF)
        return kg_bf16_bits(value);
    uint32_t bits = type == TYPE_HF ? kg_f16_bits(value) : kg_f32_bits((float)value);
    if (mode == TO_NEAREST)
        return bits;
    double nearest = fabs(decode(type, bits));
    bool away = mode == (value < 0 ? DOWNWARD : UPWARD);
    return away ? bits + (nearest < fabs(value)) : bits - (nearest > fabs(value));
}

// Rounds a value that is exact, or rounded to odd, to the destination's type.
static uint64_t float_result(const LaneInput *input, double value) {
    Type type = input->instruction->destination.type;
    Rounding mode = has_trait(input->instruction, IS_MATH) ? TO_NEAREST : rounding(input->modes);
    if (input->instruction->saturate)
        value = value > 0 ? fmin(value, 1) : 0;
    return flush(type, input->modes, encode(type, mode, value));
}

static uint64_t integer_result(Type type, double value) {
    Integer least = integer_minimum(type), most = integer_maximum(type);
    if (isnan(value))
        return 0;
    Integer whole = (Integer)fmax(-0x1p64, fmin(0x1p64, value));
    return (uint64_t)(whole < least ? least : whole > most ? most : whole) & type_mask(type);
}

static double source_value(const LaneInput *input, uint32_t index) {
    const Operand *source = &input->instruction->sources[index];
    double value =
        source->extension
            ? input->extended[index]
            : decode(source->type, flush(source->type, input->modes, input->bits[index]));
    if (source->absolute)
        value = fabs(value);
    return source->negated ? -value : value;
}

static double wide_multiply_add(Rounding mode, double a, double b, double c) {
    static const int host_modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    if (mode == TO_NEAREST)
        return fma(a, b, c);
    // Volatile, so that the sum stays between the two changes of mode.
    volatile double factor = a;
    fesetround(host_modes[mode]);
    volatile double sum = fma(factor, b, c);
    fesetround(FE_TONEAREST);
    return sum;
}

static double multiply_add(const LaneInput *input, double a, double b, double c) {
    if (input->instruction->destination.type == TYPE_DF)
        return wide_multiply_add(rounding(input->modes), a, b, c);
    // Terms that cancel give -0 when rounding downward, and +0 otherwise.
    return rounding(input->modes) == DOWNWARD ? -kg_narrow_fma(-a, b, -c) : kg_narrow_fma(a, b, c);
}

// Adding this zero changes no product, not even the other zero.
static double neutral_zero(uint32_t modes) {
    return rounding(modes) == DOWNWARD ? 0.0 : -0.0;
}

uint64_t kg_xe_sim_integer_to_float(const LaneInput *input, Integer value) {
    double high = (double)(int64_t)(value >> 32), low = (uint32_t)value;
    return float_result(input, multiply_add(input, high, 0x1p32, low));
}

// (lt) and (ge) make sel a minimum and a maximum, which pass over a NaN and put -0 below 0.
static bool selects_first(Condition condition, double a, double b) {
    if (condition != CONDITION_LESS && condition != CONDITION_GREATER_EQUAL)
        return holds(condition, a, b);
    if (a == 0 && b == 0)
        return holds(condition, copysign(1, a), copysign(1, b));
    return isnan(b) || holds(condition, a, b);
}

// A float's 24 bits, with the wider exponent of an mme.
static double round_significand(double value) {
    int exponent = 0;
    double fraction = frexp(value, &exponent);
    return ldexp((float)fraction, exponent);
}

// No host type has the wider exponent of a :df mme, so numbers that could need it finish early.
static bool is_extreme(double value) {
    return fabs(value) < 0x1p-400 || fabs(value) > 0x1p400;
}

// Whether the root all but lies between two doubles. Intel's sequence rounds those few rightly only
// thanks to the hardware's own first guess, which is not published.
static bool is_nearly_a_tie(double square, double root) {
    return fabs(fma(-root, nextafter(root, 0), square)) < square * 0x1p-96 ||
           fabs(fma(-root, nextafter(root, INFINITY), square)) < square * 0x1p-96;
}

// invm and rsqtm give a first guess for madm to refine or, with their flag set, the final result.
static double start_macro(Opcode opcode, double a, double b, LaneOutput *output) {
    double result = opcode == OP_INVM ? a / b : sqrt(a);
    output->flag = !isfinite(result) || is_extreme(a) ||
                   (opcode == OP_INVM ? is_extreme(b) : is_nearly_a_tie(a, result));
    if (output->flag)
        return result;
    return opcode == OP_INVM ? 1 / b : 1 / result;
}

static double math_function(Opcode opcode, double a) {
    switch (opcode) {
    case OP_RNDD:
        return floor(a);
    case OP_RNDE:
        return nearbyint(a);
    case OP_RNDU:
        return ceil(a);
    case OP_RNDZ:
        return trunc(a);
    case OP_INV:
        return 1 / a;
    case OP_LOG:
        return log2(a);
    case OP_EXP:
        return exp2(a);
    case OP_SQT:
        return sqrt(a);
    case OP_RSQT:
        return 1 / sqrt(a);
    case OP_SIN:
        return sin(a);
    default:
        return cos(a);
    }
}

static double evaluate(const LaneInput *input, const double sources[3], LaneOutput *output) {
    const Instruction *instruction = input->instruction;
    double a = sources[0], b = sources[1], c = sources[2];
    switch (instruction->opcode) {
    case OP_MOV:
        output->chosen = 0;
        return a;
    case OP_SEL:
        output->chosen = instruction->condition ? !selects_first(instruction->condition, a, b)
                                                : !input->predicate;
        return sources[output->chosen];
    case OP_CSEL:
        output->chosen = !holds(instruction->condition, c, 0);
        return sources[output->chosen];
    case OP_ADD:
        return multiply_add(input, a, 1, b);
    case OP_MUL:
        return instruction->destination.type == TYPE_DF
                   ? multiply_add(input, a, b, neutral_zero(input->modes))
                   : a * b;
    case OP_MAC:
        return multiply_add(input, a, b,
                            decode(instruction->destination.type, input->bits[ACCUMULATOR]));
    case OP_MAD:
    case OP_MADM:
        return multiply_add(input, b, c, a);
    case OP_FRC:
        return multiply_add(input, floor(a), -1, a);
    case OP_INVM:
    case OP_RSQTM:
        return start_macro(instruction->opcode, a, b, output);
    default:
        return math_function(instruction->opcode, a);
    }
}

LaneOutput kg_xe_sim_compute_float(const LaneInput *input) {
    const Instruction *instruction = input->instruction;
    Type type = instruction->destination.type;
    LaneOutput output = {.chosen = -1};
    double sources[3] = {0};
    for (uint32_t i = 0; i < opcode_info(instruction)->source_count; i++)
        sources[i] = source_value(input, i);
    if (instruction->opcode == OP_CMP)
        return compare(instruction->condition, sources[0], sources[1]);

    double value = evaluate(input, sources, &output);
    bool compares = instruction->opcode == OP_SEL && instruction->condition;
    if (output.chosen >= 0 && !compares &&
        copies_bits(instruction, &instruction->sources[output.chosen]))
        output.bits = input->bits[output.chosen];
    else
        output.bits = is_float(type) ? float_result(input, value) : integer_result(type, value);
    output.accumulator = output.bits;
    if (instruction->destination.extension)
        output.extended = type == TYPE_DF ? value : round_significand(value);
    if (instruction->condition && instruction->condition != CONDITION_EARLY_OUT)
        output.flag = holds(instruction->condition,
                            is_float(type) ? decode(type, output.bits)
                                           : (double)integer_value(type, output.bits),
                            0);
    return output;
}
