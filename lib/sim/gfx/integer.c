// Integer and bit operations, for scalar and vector instructions alike. Sources are extended by
// their types and the result is exact, so carries, overflow and saturation all fall out of it.
#include "sim/gfx/machine.h"
#include "sim/gfx/numbers.h"

typedef KgSigned128 Exact;

static Exact extend(uint64_t bits, Type type) {
    unsigned width = type ? type_width(type) : 64;
    return is_signed(type) ? (Exact)kg_sign_extend(bits, width)
                           : (Exact)(bits & kg_low_mask(width));
}

static Exact saturate(Exact value, Type type) {
    Exact high = kg_low_mask(type_width(type) - is_signed(type));
    Exact low = is_signed(type) ? -high - 1 : 0;
    return value < low ? low : value > high ? high : value;
}

static Exact least(Exact a, Exact b) {
    return a < b ? a : b;
}

static Exact greatest(Exact a, Exact b) {
    return a > b ? a : b;
}

static Exact extract(Exact value, unsigned offset, unsigned width, Type type) {
    uint64_t field = (uint64_t)(value >> offset) & kg_low_mask(width);
    return is_signed(type) && width && width < 64 ? (Exact)kg_sign_extend(field, width) : field;
}

static uint32_t permute(uint64_t bytes, uint32_t selectors) {
    uint32_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        unsigned selector = selectors >> shift & 0xff;
        uint64_t byte = selector < 8    ? bytes >> 8 * selector
                        : selector < 12 ? -(bytes >> (16 * (selector - 8) + 15) & 1)
                        : selector > 12 ? 0xff
                                        : 0;
        result |= (uint32_t)(byte & 0xff) << shift;
    }
    return result;
}

static uint64_t reverse(uint64_t bits, unsigned width) {
    uint64_t result = 0;
    for (unsigned i = 0; i < width; i++)
        result = result << 1 | (bits >> i & 1);
    return result;
}

static Exact dot(const Opcode *opcode, Exact a, Exact b) {
    Exact sum = 0;
    for (unsigned offset = 0; offset < 32; offset += opcode->detail)
        sum += extract(a, offset, opcode->detail, opcode->result) *
               extract(b, offset, opcode->detail, opcode->result);
    return sum;
}

static uint64_t pack(uint64_t low, uint64_t high) {
    return (low & 0xffff) | (high & 0xffff) << 16;
}

static uint64_t look_up(unsigned table, uint64_t a, uint64_t b, uint64_t c) {
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

static uint64_t move_bits(const Instruction *instruction, Exact first, uint64_t b, uint64_t c) {
    const Opcode *opcode = instruction->opcode;
    uint64_t a = (uint64_t)first;
    unsigned width = type_width(opcode->sources[0]), count = b & (width - 1);
    switch (opcode->operation) {
    case SELECT:
        return c == opcode->detail ? a : b;
    case NOT:
        return ~a;
    case AND:
        return a & b;
    case OR:
        return a | b | c;
    case XOR:
        return a ^ b ^ c;
    case NAND:
        return ~(a & b);
    case NOR:
        return ~(a | b);
    case XNOR:
        return ~(a ^ b);
    case AND_NOT:
        return a & ~b;
    case OR_NOT:
        return a | ~b;
    case AND_OR:
        return (a & b) | c;
    case SHIFT_LEFT:
    case SHIFT_OR:
        return a << count | c;
    case SHIFT_RIGHT:
        return (uint64_t)(first >> count);
    case EXTRACT:
        return (uint64_t)extract(first, count, c & 31, opcode->result);
    case EXTRACT_PACKED:
        return (uint64_t)extract(first, count, b >> 16 & 127, opcode->result);
    case INSERT:
        return (a & b) | (~a & c);
    case ALIGN:
        return (a << 32 | b) >> (c * opcode->detail & 31);
    case PERMUTE:
        return permute(a << 32 | b, (uint32_t)c);
    case REVERSE:
        return reverse(a, width);
    case PACK:
        return pack(a >> 16 * (opcode->detail & 1), b >> 8 * (opcode->detail & 2));
    case SET_BIT:
        count = a & (type_width(opcode->result) - 1);
        return (b & ~((uint64_t)1 << count)) | (uint64_t)opcode->detail << count;
    case TEST_BIT:
        return (a >> count & 1) == opcode->detail;
    case BIT_TABLE:
        return look_up(instruction->immediate, a, b, c);
    default:
        return a;
    }
}

static Exact count_bits(const Opcode *opcode, Exact a, Exact b, uint64_t lane) {
    unsigned width = type_width(opcode->sources[0]);
    uint64_t sought = (opcode->detail ? (uint64_t)a : ~(uint64_t)a) & kg_low_mask(width);
    uint64_t significant = (uint64_t)(a < 0 ? ~a : a);
    switch (opcode->operation) {
    case COUNT_BITS:
        return __builtin_popcountll(sought) + b;
    case COUNT_BELOW:
        return __builtin_popcountll((uint64_t)a & kg_low_mask((unsigned)lane) >> opcode->detail) +
               b;
    case FIND_LOW:
        return sought ? (Exact)kg_trailing_zeros(sought) : -1;
    default:
        return significant ? (Exact)(width - kg_bit_length(significant)) : -1;
    }
}

static Exact calculate(const Opcode *opcode, Exact a, Exact b, Exact c, uint64_t lane) {
    unsigned last_bit = type_width(opcode->result) - 1;
    Type half = is_signed(opcode->sources[0]) ? I16 : U16;
    switch (opcode->operation) {
    case ADD:
        return a + b + c;
    case SUBTRACT:
        return a - b - c;
    case MULTIPLY: // a product of two 64-bit numbers may wrap
        return (Exact)((KgUnsigned128)a * (KgUnsigned128)b) + c;
    case SHIFT_ADD: // the 64-bit form takes a count above 4 for 0
        return (a << (last_bit == 31 ? b & 31 : (b & 7) > 4 ? 0 : b & 7)) + c;
    case SCALE_ADD:
        return (a << opcode->detail) + b;
    case ADD_SHIFT:
        return (a + b) << (c & 31);
    case XOR_ADD:
        return (a ^ b) + c;
    case MULTIPLY_HIGH:
        return a * b >> 32;
    case MINIMUM:
        return least(least(a, b), opcode->sources[2] ? c : a);
    case MAXIMUM:
        return greatest(greatest(a, b), opcode->sources[2] ? c : a);
    case MEDIAN:
        return greatest(least(a, b), least(greatest(a, b), c));
    case BOUND:
        return opcode->variant == MINIMUM ? greatest(least(a, b), c) : least(greatest(a, b), c);
    case ADD_BOUND:
        return (opcode->variant == MINIMUM ? least : greatest)(saturate(a + b, opcode->result), c);
    case RANDOM:
        return kg_gfx_sim_next_random((uint32_t)a);
    case COMPARE:
        return (opcode->detail & (a < b ? LESS : a > b ? GREATER : EQUAL)) != 0;
    case ABSOLUTE:
        a = extend((uint64_t)(a - b), I32);
        return greatest(a, -a);
    case DISTANCE:
        return greatest(a - b, b - a) + c;
    case FIELD_MASK:
        return (uint64_t)(kg_low_mask(a & last_bit) << (b & last_bit));
    case PACK_SATURATED:
        return pack((uint64_t)saturate(a, half), (uint64_t)saturate(b, half));
    case DOT:
        return dot(opcode, a, b) + c;
    default:
        return count_bits(opcode, a, b, lane);
    }
}

Computed kg_gfx_sim_compute_integer(const Instruction *instruction, const uint64_t *sources) {
    const Opcode *opcode = instruction->opcode;
    Type type = opcode->result;
    Exact a = extend(sources[0], opcode->sources[0]);
    Exact b = extend(sources[1], opcode->sources[1]);
    Exact c = extend(sources[2], opcode->sources[2]);
    if (opcode->flags & ACCUMULATES && opcode->sources[1])
        c = extend(sources[2], type);
    else if (opcode->flags & ACCUMULATES)
        b = extend(sources[1], type);
    Exact exact = opcode->operation < ADD ? move_bits(instruction, a, (uint64_t)b, (uint64_t)c)
                                          : calculate(opcode, a, b, c, sources[3]);
    Computed computed = {.bits = (uint64_t)(instruction->clamp ? saturate(exact, type) : exact) &
                                 kg_low_mask(type_width(type))};
    if (opcode->flags & CARRY_OUT)
        computed.flag = exact >> type_width(type) & 1;
    else if (opcode->flags & SCC_OVERFLOW)
        computed.flag = saturate(exact, type) != exact;
    else if (opcode->flags & SCC_CHOICE)
        computed.flag = (a < b) == (opcode->operation == MINIMUM);
    else
        computed.flag = computed.bits != 0;
    return computed;
}
