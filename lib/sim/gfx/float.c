// Floating-point operations. Every type is computed in double, which is wide enough that rounding
// the result again to a narrower type is as if it had been rounded once.
#include "sim/gfx/machine.h"
#include "sim/gfx/numbers.h"

#include <math.h>

typedef struct FloatFormat {
    unsigned fraction_bits;
    int bias;
    uint64_t sign, infinity, quiet;
    int division_range, division_scale; // for v_div_scale and v_div_fmas
} FloatFormat;

static const FloatFormat formats[] = {
    [F16] = {10, 15, 0x8000, 0x7c00, 0x200, 0, 0},
    [BF16] = {7, 127, 0x8000, 0x7f80, 0x40, 0, 0},
    [F32] = {23, 127, 0x80000000, 0x7f800000, 0x400000, 96, 64},
    [F64] = {52, 1023, 0x8000000000000000, 0x7ff0000000000000, 0x8000000000000, 768, 128},
};

enum { KEEP_DENORMAL_INPUTS = 1, KEEP_DENORMAL_RESULTS = 2 };

typedef struct Number {
    double value;
    uint64_t bits;
    Type type;
} Number;

static uint64_t flush(uint64_t bits, Type type) {
    return bits & formats[type].infinity ? bits : bits & formats[type].sign;
}

static Number decode(uint64_t bits, Type type, bool keep_denormals) {
    bits &= kg_low_mask(type_width(type));
    if (is_float(type) && !keep_denormals)
        bits = flush(bits, type);
    double value = is_float(type)    ? kg_gfx_sim_float_value(bits, type)
                   : is_signed(type) ? (double)kg_sign_extend(bits, type_width(type))
                                     : (double)bits;
    return (Number){value, bits, type};
}

static uint64_t encode(double value, Type type) {
    if (is_float(type))
        return kg_gfx_sim_float_bits(value, type);
    double high = (double)kg_low_mask(type_width(type) - is_signed(type));
    double clamped = isnan(value) ? 0 : fmin(fmax(value, is_signed(type) ? -high - 1 : 0), high);
    return (uint64_t)(int64_t)clamped & kg_low_mask(type_width(type));
}

// Hosts differ in which NaN they return, so it is chosen here: the first source that is one.
static uint64_t choose_nan(const Number *sources, Type type) {
    const FloatFormat *to = &formats[type];
    for (const Number *source = sources; source < sources + 3; source++) {
        if (!isnan(source->value))
            continue;
        const FloatFormat *from = &formats[source->type];
        uint64_t payload = source->bits << (64 - from->fraction_bits) >> (64 - to->fraction_bits);
        return (source->bits & from->sign ? to->sign : 0) | to->infinity | to->quiet | payload;
    }
    return to->sign | to->infinity | to->quiet;
}

static int exponent_field(Number number) {
    const FloatFormat *format = &formats[number.type];
    return (int)((number.bits & format->infinity) >> format->fraction_bits);
}

static bool is_signalling(Number number) {
    return isnan(number.value) && !(number.bits & formats[number.type].quiet);
}

// A NaN loses to a number, unless it signals in IEEE mode; -0 is below +0.
static Number extreme(Number a, Number b, bool greatest, bool ieee) {
    if (ieee && (is_signalling(a) || is_signalling(b)))
        return decode((is_signalling(a) ? a : b).bits | formats[a.type].quiet, a.type, true);
    if (isnan(a.value) || isnan(b.value))
        return isnan(a.value) ? b : a;
    bool below = a.value < b.value || (a.value == b.value && signbit(a.value));
    return below == greatest ? b : a;
}

static double order(const Opcode *opcode, const Number *in, bool ieee) {
    bool any_nan = isnan(in[0].value) || isnan(in[1].value) || isnan(in[2].value);
    if (any_nan && opcode->flags & KEEPS_NAN)
        return NAN;
    if (opcode->operation == BOUND) {
        bool greatest = opcode->variant == MAXIMUM;
        return extreme(extreme(in[0], in[1], greatest, ieee), in[2], !greatest, ieee).value;
    }
    if (opcode->operation == MEDIAN && !any_nan) {
        Number upper = extreme(extreme(in[0], in[1], true, ieee), in[2], false, ieee);
        return extreme(extreme(in[0], in[1], false, ieee), upper, true, ieee).value;
    }
    bool greatest = opcode->operation == MAXIMUM;
    Number result = extreme(in[0], in[1], greatest, ieee);
    return (opcode->sources[2] ? extreme(result, in[2], greatest, ieee) : result).value;
}

// The bit of v_cmp_class's mask: two NaNs, then from -infinity up to +infinity.
static unsigned class_of(Number number) {
    if (isnan(number.value))
        return !is_signalling(number);
    unsigned size = isinf(number.value) ? 3 : exponent_field(number) ? 2 : number.value != 0;
    return signbit(number.value) ? 5 - size : 6 + size;
}

static uint64_t truncate_to_f16(double value) {
    uint16_t bits = kg_f16_bits(value);
    return fabs((double)kg_f16_value(bits)) > fabs(value) ? bits - 1U : bits;
}

// Scales the operands of a division away from the ends of the range. The flag says that the
// quotient is scaled too. The conditions are those that AMD's emulator has from hardware.
static double divide_scale(const Number *in, bool *flag) {
    const FloatFormat *format = &formats[in[0].type];
    int denominator = exponent_field(in[1]), numerator = exponent_field(in[2]);
    bool huge = numerator - denominator >= format->division_range;
    bool tiny = numerator - denominator <= -format->division_range;
    bool is_denominator = in[0].bits == in[1].bits;
    int direction;
    *flag = huge || tiny;
    if (huge)
        direction = is_denominator;
    else if (denominator >= 2 * format->bias - 1)
        direction = -(is_denominator || !tiny);
    else if (tiny)
        direction = !is_denominator;
    else
        direction = !denominator || numerator <= (int)format->fraction_bits + 1;
    if (in[1].value == 0 || in[2].value == 0)
        return NAN;
    return ldexp(in[0].value, direction * format->division_scale);
}

static double fused(const Number *in) {
    return in[0].type == F64 ? fma(in[0].value, in[1].value, in[2].value)
                             : kg_narrow_fma(in[0].value, in[1].value, in[2].value);
}

static double divide_fused(const Number *in, bool scaled) {
    const FloatFormat *format = &formats[in[0].type];
    double sum = fused(in);
    if (!scaled)
        return sum;
    int scale =
        exponent_field(in[2]) > format->bias ? format->division_scale : -format->division_scale;
    double result = ldexp(sum, scale);
    // A denormal f64 is rounded a second time, which matters if the first rounding made a tie.
    if (fabs(sum - ldexp(result, -scale)) == ldexp(1, -1075 - scale) && scale < 0) {
        double error = fma(in[0].value, in[1].value, in[2].value - sum);
        if (error != 0)
            result = ldexp(nextafter(sum, copysign(INFINITY, error)), scale);
    }
    return result;
}

static double divide_fixup(const Number *in) {
    const FloatFormat *format = &formats[in[0].type];
    double quotient = in[0].value, denominator = in[1].value, numerator = in[2].value;
    if (!isfinite(denominator) || !isfinite(numerator) || denominator == 0 || numerator == 0)
        return numerator / denominator;
    int smallest = -format->bias - (int)format->fraction_bits;
    if (in[0].type != F16 && exponent_field(in[2]) - exponent_field(in[1]) < smallest)
        quotient = 0;
    return copysign(isfinite(quotient) ? quotient : INFINITY,
                    !signbit(denominator) == !signbit(numerator) ? 1 : -1);
}

// The angle is in turns. Quarter turns are exact.
static double sine(double turns, unsigned quarters) {
    static const double turn = 0x1.921fb54442d18p+2;
    if (!isfinite(turns))
        return NAN;
    int quadrant;
    double rest = remquo(turns, 0.25, &quadrant);
    quarters += (unsigned)quadrant;
    double value = quarters & 1 ? cos(turn * rest) : sin(turn * rest);
    return turns == 0 ? value : (quarters & 2 ? -value : value) + 0.0;
}

static double transform(Operation operation, Number number) {
    double x = number.value;
    int exponent = 0;
    switch (operation) {
    case TRUNCATE:
        return trunc(x);
    case FLOOR:
        return floor(x);
    case CEILING:
        return ceil(x);
    case ROUND:
        return nearbyint(x);
    case FRACTION:
        return isfinite(x)
                   ? fmin(x - floor(x), 1 - ldexp(0.5, -(int)formats[number.type].fraction_bits))
                   : NAN;
    case MANTISSA:
        return frexp(x, &exponent);
    case EXPONENT:
        frexp(isfinite(x) ? x : 0, &exponent);
        return exponent;
    case RECIPROCAL:
        return 1 / x;
    case ROOT:
        return sqrt(x);
    case RECIPROCAL_ROOT:
        return 1 / sqrt(x);
    case EXP2:
        return exp2(x);
    case LOG2:
        return log2(x);
    case SINE:
    case COSINE:
        return sine(x, operation == COSINE);
    default:
        return x;
    }
}

static double calculate(const Program *program, const Opcode *opcode, const Number *in,
                        bool *flag) {
    double a = in[0].value, b = in[1].value;
    switch (opcode->operation) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case MULTIPLY:
        return a * b;
    case FUSED: // the mixed forms round to f32 before f16
        return opcode->format == MIX ? (float)fused(in) : fused(in);
    case UNFUSED:
        return decode(encode(a * b, F32), F32, false).value + in[2].value;
    case MINIMUM:
    case MAXIMUM:
    case MEDIAN:
    case BOUND:
        return order(opcode, in, setting(program, IEEE_MODE));
    case COMPARE:
        return (opcode->detail & (a < b    ? LESS
                                  : a > b  ? GREATER
                                  : a == b ? EQUAL
                                           : UNORDERED)) != 0;
    case CLASSIFY:
        return (double)(in[1].bits >> class_of(in[0]) & 1);
    case SCALE:
        return ldexp(a, (int)b);
    case PACK:
        return (double)(in[0].bits | in[1].bits << 16);
    case PACK_TRUNCATED:
        return (double)(truncate_to_f16(a) | truncate_to_f16(b) << 16);
    case DIVIDE_SCALE:
        return divide_scale(in, flag);
    case DIVIDE_FUSED:
        return divide_fused(in, *flag);
    case DIVIDE_FIXUP:
        return divide_fixup(in);
    default:
        return transform(opcode->operation, in[0]);
    }
}

// The f32 transcendentals and v_mad_f32 flush denormals whatever the mode.
static unsigned denormal_mode(const Program *program, const Opcode *opcode, Type type) {
    if (opcode->operation == UNFUSED ||
        (type == F32 && opcode->flags & TRANSCENDENTAL && opcode->operation < SINE))
        return 0;
    unsigned mode = setting(program, type == F32 ? DENORMALS_32 : DENORMALS_16_64);
    bool keeps = opcode->operation == CLASSIFY || opcode->operation == DIVIDE_FUSED;
    return keeps ? mode | KEEP_DENORMAL_INPUTS : mode;
}

static double clamp(const Program *program, double value) {
    if (isnan(value))
        return setting(program, DX10_CLAMP) ? 0 : value;
    return value <= 0 ? 0 : value > 1 ? 1 : value;
}

Computed kg_gfx_sim_compute_float(const Program *program, const Instruction *instruction,
                                  const uint64_t *sources) {
    const Opcode *opcode = instruction->opcode;
    Number in[3] = {0};
    for (unsigned i = 0; i < 3 && instruction->sources[i].kind; i++) {
        Type type = instruction->sources[i].widen ? opcode->variant
                    : opcode->sources[i]          ? opcode->sources[i]
                                                  : opcode->result;
        in[i] =
            decode(sources[i], type, denormal_mode(program, opcode, type) & KEEP_DENORMAL_INPUTS);
    }
    Computed computed = {.flag = sources[3]};
    double value = calculate(program, opcode, in, &computed.flag);
    if (instruction->clamp)
        value = clamp(program, value);
    Type type = opcode->result;
    computed.bits = isnan(value) && is_float(type) ? choose_nan(in, type) : encode(value, type);
    if (is_float(type) && !(denormal_mode(program, opcode, type) & KEEP_DENORMAL_RESULTS))
        computed.bits = flush(computed.bits, type);
    return computed;
}
