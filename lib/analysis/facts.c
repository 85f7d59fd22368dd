#include "analysis/facts.h"

#include "ir/evaluate.h"

// A bound past FAR becomes BEYOND, which no sum of a few hundred nearer bounds brings back.
#define FAR ((KgSigned128)1 << 100)
#define BEYOND ((KgSigned128)1 << 112)

static KgSigned128 least(KgSigned128 a, KgSigned128 b) {
    return a < b ? a : b;
}

static KgSigned128 greatest(KgSigned128 a, KgSigned128 b) {
    return a > b ? a : b;
}

static KgUnsigned128 magnitude(KgSigned128 value) {
    return (KgUnsigned128)(value < 0 ? -value : value);
}

uint64_t kg_gcd(uint64_t a, uint64_t b) {
    if (!a || !b)
        return a | b;
    if (kg_is_power_of_two(a) || kg_is_power_of_two(b))
        return (a | b) & -(a | b);
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

uint64_t kg_modulo(KgSigned128 value, uint64_t modulus) {
    if (!(modulus & (modulus - 1)))
        return (uint64_t)value & (modulus - 1);
    KgSigned128 rest = value % modulus;
    return (uint64_t)(rest < 0 ? rest + modulus : rest);
}

// The number itself if it fits a modulus, and otherwise a divisor of it that does.
static uint64_t as_modulus(KgUnsigned128 number) {
    if (number <= UINT64_MAX)
        return (uint64_t)number;
    return (uint64_t)1 << kg_min(kg_trailing_zeros((uint64_t)number), 63);
}

static KgSigned128 representative(KgFacts facts) {
    return facts.modulus ? (KgSigned128)facts.residue : facts.low;
}

uint64_t kg_facts_multiple(KgFacts facts) {
    return kg_gcd(facts.modulus, as_modulus(magnitude(representative(facts))));
}

// The values in [low, high] that equal `sample` modulo `modulus`.
static KgFacts make_facts(KgSigned128 low, KgSigned128 high, uint64_t modulus, KgSigned128 sample) {
    low = low < -FAR ? -BEYOND : least(low, FAR - 1);
    high = high > FAR ? BEYOND : greatest(high, 1 - FAR);
    if (modulus <= 1)
        return kg_range_facts(low, high);
    uint64_t residue = kg_modulo(sample, modulus);
    KgSigned128 first = low + kg_modulo(residue - low, modulus);
    KgSigned128 last = high - kg_modulo(high - residue, modulus);
    if (first > last)
        return kg_range_facts(low, high);
    return first == last ? kg_exact_facts(first) : (KgFacts){first, last, modulus, residue};
}

KgFacts kg_facts_total(const KgFacts *terms, unsigned count) {
    KgSigned128 low = 0, high = 0, sample = 0;
    uint64_t modulus = 0;
    for (const KgFacts *term = terms; term < terms + count; term++) {
        low += term->low;
        high += term->high;
        sample += representative(*term);
        modulus = kg_gcd(modulus, term->modulus);
    }
    return make_facts(low, high, modulus, sample);
}

KgFacts kg_facts_add(KgFacts a, KgFacts b) {
    return kg_facts_total((KgFacts[]){a, b}, 2);
}

static KgSigned128 saturated_product(KgSigned128 a, KgSigned128 b) {
    KgUnsigned128 x = magnitude(a), y = magnitude(b);
    if ((x | y) >> 50 && y && x > (KgUnsigned128)FAR / y)
        return (a < 0) == (b < 0) ? BEYOND : -BEYOND;
    return a * b;
}

KgFacts kg_facts_multiply(KgFacts a, KgFacts b) {
    KgSigned128 corners[] = {saturated_product(a.low, b.low), saturated_product(a.low, b.high),
                             saturated_product(a.high, b.low), saturated_product(a.high, b.high)};
    KgSigned128 low = least(least(corners[0], corners[1]), least(corners[2], corners[3]));
    KgSigned128 high = greatest(greatest(corners[0], corners[1]), greatest(corners[2], corners[3]));
    // (i * m + r) * (j * n + s) differs from r * s by multiples of m * n, m * s and n * r.
    uint64_t modulus = kg_gcd(as_modulus((KgUnsigned128)a.modulus * kg_facts_multiple(b)),
                              as_modulus((KgUnsigned128)b.modulus * kg_facts_multiple(a)));
    if (modulus <= 1)
        return make_facts(low, high, 1, 0);
    KgUnsigned128 sample = (KgUnsigned128)kg_modulo(representative(a), modulus) *
                           kg_modulo(representative(b), modulus);
    return make_facts(low, high, modulus, sample ? (KgSigned128)(sample % modulus) : 0);
}

KgFacts kg_facts_either(KgFacts a, KgFacts b) {
    uint64_t apart = as_modulus(magnitude(representative(a) - representative(b)));
    return make_facts(least(a.low, b.low), greatest(a.high, b.high),
                      kg_gcd(kg_gcd(a.modulus, b.modulus), apart), representative(a));
}

KgFacts kg_facts_within(KgFacts facts, KgSigned128 low, KgSigned128 high) {
    low = greatest(low, facts.low);
    high = least(high, facts.high);
    return low > high ? facts : make_facts(low, high, facts.modulus, representative(facts));
}

// The part of a modulus that survives wrapping to `width` bits.
static uint64_t binary_modulus(uint64_t modulus, unsigned width) {
    return (uint64_t)1 << kg_min(kg_trailing_zeros(modulus), kg_min(width, 63));
}

KgFacts kg_facts_wrap(KgFacts facts, KgType type) {
    KgFacts all = kg_type_facts(type);
    if (facts.low >= all.low && facts.high <= all.high)
        return facts;
    KgSigned128 shift =
        kg_integer_value(type, (uint64_t)facts.low & kg_type_mask(type)) - facts.low;
    if (facts.high - facts.low < FAR / 2 && facts.high + shift <= all.high)
        return kg_facts_add(facts, kg_exact_facts(shift));
    return make_facts(all.low, all.high, binary_modulus(facts.modulus, kg_type_bits(type)),
                      representative(facts));
}

static KgFacts negate(KgFacts facts) {
    return make_facts(-facts.high, -facts.low, facts.modulus, -representative(facts));
}

static KgSigned128 largest_magnitude(KgFacts facts) {
    return greatest(-facts.low, facts.high);
}

// Division by a positive constant that rounds down.
static KgFacts floor_divide(KgFacts a, KgSigned128 divisor) {
    uint64_t d = (uint64_t)divisor;
    KgSigned128 sample = representative(a);
    return make_facts((a.low - kg_modulo(a.low, d)) / divisor,
                      (a.high - kg_modulo(a.high, d)) / divisor, a.modulus % d ? 1 : a.modulus / d,
                      (sample - kg_modulo(sample, d)) / divisor);
}

static KgFacts divide(KgFacts a, KgFacts b) {
    if (b.low > 0 && !b.modulus && (a.low >= 0 || kg_facts_multiple(a) % (uint64_t)b.low == 0))
        return floor_divide(a, b.low);
    if (b.low < 0)
        return kg_range_facts(-largest_magnitude(a), largest_magnitude(a));
    KgSigned128 smallest = greatest(b.low, 1);
    KgSigned128 low = a.low < 0 ? a.low / smallest : b.low ? a.low / b.high : 0;
    return kg_range_facts(low, a.high > 0 ? a.high / smallest : b.low ? a.high / b.high : 0);
}

static KgFacts take_remainder(KgFacts a, KgFacts b) {
    if (!b.modulus && b.low > 0 && a.low >= 0 && a.low / b.low == a.high / b.low)
        return kg_facts_add(a, kg_exact_facts(-(a.low / b.low * b.low)));
    bool may_be_zero = b.low <= 0 && b.high >= 0;
    KgSigned128 limit = may_be_zero ? FAR : largest_magnitude(b) - 1;
    return make_facts(greatest(least(a.low, 0), -limit), least(greatest(a.high, 0), limit),
                      kg_gcd(a.modulus, kg_facts_multiple(b)), representative(a));
}

// The number of bits that a shift really moves by.
static KgFacts shift_count(KgFacts count, KgType type) {
    unsigned width = kg_type_bits(type);
    if (!count.modulus)
        return kg_exact_facts(kg_modulo(count.low, width));
    return count.low >= 0 && count.high < width ? count : kg_range_facts(0, width - 1);
}

static KgFacts shift_left(KgFacts a, KgFacts count, KgType type) {
    count = shift_count(count, type);
    KgSigned128 smallest = (KgSigned128)1 << count.low;
    return kg_facts_multiply(
        a, make_facts(smallest, (KgSigned128)1 << count.high, (uint64_t)smallest, 0));
}

static KgFacts shift_right(KgFacts a, KgFacts count, KgType type) {
    count = shift_count(count, type);
    if (!count.modulus)
        return floor_divide(a, (KgSigned128)1 << count.low);
    return kg_range_facts(least(a.low >> count.low, a.low >> count.high),
                          greatest(a.high >> count.low, a.high >> count.high));
}

// Bits that are 0 or 1 in every value: the low ones of a congruence, the high ones of a range.
typedef struct Bits {
    uint64_t zeros, ones;
} Bits;

static Bits known_bits(KgFacts facts) {
    uint64_t low = kg_low_mask(kg_trailing_zeros(facts.modulus)), high = 0;
    if ((facts.low < 0) == (facts.high < 0))
        high = ~kg_low_mask(kg_bit_length((uint64_t)facts.low ^ (uint64_t)facts.high));
    uint64_t ones = (facts.residue & low) | ((uint64_t)facts.low & high);
    return (Bits){(low | high) & ~ones, ones};
}

static KgFacts bitwise(KgOperator op, KgType type, KgFacts a, KgFacts b) {
    Bits x = known_bits(a), y = known_bits(b), bits;
    if (op == KG_AND || op == KG_LOGICAL_AND)
        bits = (Bits){x.zeros | y.zeros, x.ones & y.ones};
    else if (op == KG_XOR)
        bits = (Bits){(x.zeros & y.zeros) | (x.ones & y.ones),
                      (x.zeros & y.ones) | (x.ones & y.zeros)};
    else
        bits = (Bits){x.zeros & y.zeros, x.ones | y.ones};
    uint64_t mask = kg_type_mask(type), unknown = ~(bits.zeros | bits.ones) & mask;
    uint64_t sign = kg_is_signed(type) ? unknown & (mask / 2 + 1) : 0, ones = bits.ones & mask;
    KgFacts result =
        make_facts(kg_integer_value(type, ones | sign),
                   kg_integer_value(type, (ones | unknown) ^ sign), unknown & -unknown, ones);
    if (op == KG_AND && a.low >= 0)
        result = kg_facts_within(result, 0, a.high);
    return op == KG_AND && b.low >= 0 ? kg_facts_within(result, 0, b.high) : result;
}

static KgFacts truth(bool always, bool never) {
    return kg_range_facts(always, !never);
}

static KgFacts compare(KgOperator op, KgFacts a, KgFacts b) {
    KgFacts gap = kg_facts_add(a, negate(b));
    bool differ = gap.low > 0 || gap.high < 0 || (gap.modulus && gap.residue);
    bool same = !gap.low && !gap.high;
    switch (op) {
    case KG_LESS:
        return truth(gap.high < 0, gap.low >= 0);
    case KG_LESS_EQUAL:
        return truth(gap.high <= 0, gap.low > 0);
    case KG_GREATER:
        return truth(gap.low > 0, gap.high <= 0);
    case KG_GREATER_EQUAL:
        return truth(gap.low >= 0, gap.high < 0);
    default:
        return op == KG_EQUAL ? truth(same, differ) : truth(differ, same);
    }
}

static KgFacts extreme(KgOperator op, KgFacts a, KgFacts b) {
    if (a.high <= b.low || b.high <= a.low)
        return (a.high <= b.low) == (op == KG_MIN) ? a : b;
    KgFacts either = kg_facts_either(a, b);
    return op == KG_MIN ? kg_facts_within(either, either.low, least(a.high, b.high))
                        : kg_facts_within(either, greatest(a.low, b.low), either.high);
}

static KgFacts high_product(KgFacts a, KgFacts b, KgType type) {
    unsigned width = kg_type_bits(type);
    if (a.low >= 0 && b.low >= 0)
        return kg_range_facts((KgSigned128)(magnitude(a.low) * magnitude(b.low) >> width),
                              (KgSigned128)(magnitude(a.high) * magnitude(b.high) >> width));
    KgSigned128 limit = largest_magnitude(a) * largest_magnitude(b);
    return kg_range_facts(-limit >> width, limit >> width);
}

static KgFacts field(KgFacts width, KgType type) {
    KgSigned128 values = (KgSigned128)1 << shift_count(width, type).high;
    KgSigned128 low = kg_is_signed(type) ? -(values / 2) : 0;
    return kg_range_facts(low, low + values - 1);
}

// The result before it wraps.
static KgFacts apply_exactly(KgOperator op, KgType type, KgFacts a, KgFacts b, KgFacts c) {
    switch (op) {
    case KG_NEGATE:
        return negate(a);
    case KG_COMPLEMENT:
    case KG_NOT:
        return kg_facts_add(negate(a), kg_exact_facts(type == KG_BOOL ? 1 : -1));
    case KG_ADD:
        return kg_facts_add(a, b);
    case KG_SUBTRACT:
        return kg_facts_add(a, negate(b));
    case KG_MULTIPLY:
        return kg_facts_multiply(a, b);
    case KG_FMA:
        return kg_facts_add(kg_facts_multiply(a, b), c);
    case KG_DIVIDE:
        return divide(a, b);
    case KG_REMAINDER:
        return take_remainder(a, b);
    case KG_SHIFT_LEFT:
        return shift_left(a, b, type);
    case KG_ADD_SHL:
        return shift_left(kg_facts_add(a, b), c, type);
    case KG_SHL_ADD:
        return kg_facts_add(shift_left(a, b, type), c);
    case KG_SHIFT_RIGHT:
        return shift_right(a, b, type);
    case KG_LSHR:
        return shift_right(kg_facts_wrap(a, kg_type_with(KG_UNSIGNED, kg_type_bits(type))), b,
                           type);
    case KG_AND:
    case KG_XOR:
    case KG_OR:
    case KG_LOGICAL_AND:
    case KG_LOGICAL_OR:
        return bitwise(op, type, a, b);
    case KG_SELECT:
        return a.modulus ? kg_facts_either(b, c) : a.low ? b : c;
    case KG_MIN:
    case KG_MAX:
        return extreme(op, a, b);
    case KG_ABS:
        return extreme(KG_MAX, extreme(KG_MAX, a, negate(a)), kg_exact_facts(0));
    case KG_MUL_HI:
        return high_product(a, b, type);
    case KG_BIT_EXTRACT:
        return field(c, type);
    case KG_MAGIC_SHIFT:
        return kg_range_facts(0, kg_type_bits(type) - 1);
    case KG_CONVERT:
        return type == KG_BOOL ? compare(KG_NOT_EQUAL, a, kg_exact_facts(0)) : a;
    case KG_BITCAST:
    case KG_TO_SCALAR:
        return a;
    default:
        return kg_is_comparison(op) ? compare(op, a, b) : kg_type_facts(type);
    }
}

KgFacts kg_facts_apply(KgOperator op, KgType result_type, KgType operand_type,
                       const KgFacts operands[3]) {
    uint64_t bits[3] = {0};
    bool constant = op != KG_SELECT;
    for (unsigned i = 0; i < kg_operators[op].arity; i++) {
        constant &= !operands[i].modulus;
        bits[i] = operands[i].residue & kg_type_mask(operand_type);
    }
    if (constant)
        return kg_exact_facts(
            kg_integer_value(result_type, kg_apply(op, result_type, operand_type, bits)));
    return kg_facts_wrap(apply_exactly(op, result_type, operands[0], operands[1], operands[2]),
                         result_type);
}
