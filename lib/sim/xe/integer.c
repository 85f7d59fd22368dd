// Integer instructions. Sources are widened by their own types, the work is done exactly, and
// the destination keeps the low bits or saturates.
#include "sim/xe/compute.h"

static Integer source_value(const LaneInput *input, uint32_t index) {
    const Operand *source = &input->instruction->sources[index];
    Integer value = integer_value(source->type, input->bits[index]);
    if (source->absolute && value < 0)
        value = -value;
    if (source->negated)
        value = has_trait(input->instruction, IS_LOGIC) ? ~value : -value;
    return value;
}

// No instruction compares qwords, and the host converts a narrower integer much faster.
static double compared(Integer value) {
    return (double)(int64_t)value;
}

static uint32_t apply_truth_table(uint32_t table, const Integer sources[3]) {
    uint32_t result = 0;
    for (uint32_t row = 0; row < 8; row++) {
        uint32_t matches = table >> row & 1 ? UINT32_MAX : 0;
        for (uint32_t i = 0; i < 3; i++)
            matches &= (uint32_t)(row >> i & 1 ? sources[i] : ~sources[i]);
        result |= matches;
    }
    return result;
}

static uint32_t rotate_left(uint32_t bits, uint32_t count, uint32_t width) {
    uint64_t shifted = (bits & kg_low_mask(width)) << count % width;
    return (uint32_t)(shifted | shifted >> width) & lane_mask(width);
}

static uint32_t reverse_bits(uint32_t bits) {
    uint32_t reversed = 0;
    for (uint32_t i = 0; i < 32; i++)
        reversed |= (bits >> i & 1) << (31 - i);
    return reversed;
}

static Integer extract_field(uint32_t width, uint32_t offset, Integer value, bool is_signed) {
    uint64_t field = (uint64_t)(value >> offset) & kg_low_mask(width);
    return is_signed && width ? kg_sign_extend(field, width) : (int64_t)field;
}

static Integer dot_product(const Instruction *instruction, const Integer sources[3]) {
    Integer sum = sources[0];
    for (uint32_t shift = 0; shift < 32; shift += 8) {
        Integer product = 1;
        for (uint32_t i = 1; i < 3; i++)
            product *= extract_field(8, shift, sources[i], instruction->sources[i].type == TYPE_D);
        sum += product;
    }
    return sum;
}

static Integer bit_operation(const Instruction *instruction, const Integer sources[3]) {
    uint32_t a = (uint32_t)sources[0], count = (uint32_t)sources[1] & shift_mask(instruction);
    uint32_t width = 8 * type_size(instruction->sources[0].type);
    switch (instruction->opcode) {
    case OP_SHL:
        return (Integer)((KgUnsigned128)sources[0] << count);
    case OP_SHR: { // zeros enter at the top of the execution type
        bool on_words = width < 32 && type_size(instruction->sources[1].type) < 4;
        return ((uint64_t)sources[0] & kg_low_mask(on_words ? 16 : width > 32 ? 64 : 32)) >> count;
    }
    case OP_ASR:
        return sources[0] >> count;
    case OP_ROL:
        return rotate_left(a, count, width);
    case OP_ROR:
        return rotate_left(a, 32 - count, width);
    case OP_BFE:
        return extract_field(a & 31, count, sources[2], instruction->destination.type == TYPE_D);
    case OP_BFI1:
        return lane_mask(a & 31) << count;
    case OP_BFI2:
        return ((uint32_t)sources[1] << kg_trailing_zeros(a) % 32 & a) |
               ((uint32_t)sources[2] & ~a);
    case OP_BFREV:
        return reverse_bits(a);
    case OP_CBIT:
        return __builtin_popcount(a & lane_mask(width));
    case OP_FBL:
        return a ? kg_trailing_zeros(a) : UINT32_MAX;
    case OP_FBH:
        a = sources[0] < 0 ? ~a : a;
        return a ? 32 - kg_bit_length(a) : UINT32_MAX;
    default: // lzd
        return 32 - kg_bit_length(a);
    }
}

// mul has left the product with the second source's low word; this adds that with its high word.
static uint64_t complete_product(uint64_t accumulator, const Integer sources[3]) {
    return accumulator + ((uint64_t)(sources[0] * (sources[1] >> 16)) << 16);
}

static Integer evaluate(const LaneInput *input, const Integer sources[3], LaneOutput *output) {
    const Instruction *instruction = input->instruction;
    Integer a = sources[0], b = sources[1], c = sources[2];
    uint64_t accumulator = (uint64_t)input->accumulator_high << 32 | input->bits[ACCUMULATOR];
    switch (instruction->opcode) {
    case OP_MOV:
        return a;
    case OP_SEL:
        output->chosen = instruction->condition
                             ? !holds(instruction->condition, compared(a), compared(b))
                             : !input->predicate;
        return sources[output->chosen];
    case OP_CSEL:
        output->chosen = !holds(instruction->condition, compared(c), 0);
        return sources[output->chosen];
    case OP_ADD:
    case OP_ADD3:
        return a + b + c;
    case OP_ADDC:
        return (int64_t)(uint32_t)a + (uint32_t)b;
    case OP_SUBB:
        return (int64_t)(uint32_t)a - (uint32_t)b;
    case OP_MUL:
        return a * b;
    case OP_MAC:
        return (int64_t)(accumulator + (uint64_t)(a * b));
    case OP_MACH:
    case OP_MACL:
        return (int64_t)complete_product(accumulator, sources);
    case OP_MAD:
        return a + b * c;
    case OP_DP4A:
        return dot_product(instruction, sources);
    case OP_AVG:
        return (a + b + 1) >> 1;
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_NOT:
        return ~a;
    case OP_BFN:
        return apply_truth_table(instruction->truth_table, sources);
    default:
        return bit_operation(instruction, sources);
    }
}

LaneOutput kg_xe_sim_compute_integer(const LaneInput *input) {
    const Instruction *instruction = input->instruction;
    Type type = instruction->destination.type;
    LaneOutput output = {.chosen = -1};
    Integer sources[3] = {0};
    for (uint32_t i = 0; i < opcode_info(instruction)->source_count; i++)
        sources[i] = source_value(input, i);
    if (instruction->opcode == OP_CMP)
        return compare(instruction->condition, compared(sources[0]), compared(sources[1]));

    Integer value = evaluate(input, sources, &output);
    if (is_float(type)) {
        output.accumulator = output.bits = kg_xe_sim_integer_to_float(input, value);
        output.flag = holds(instruction->condition, (double)value, 0);
        return output;
    }
    Integer least = integer_minimum(type), most = integer_maximum(type);
    output.accumulator = has_trait(instruction, CARRIES) ? value >> 32 != 0 : (uint64_t)value;
    // Without {AccWrEn}, mach gives the low half of the product.
    if (instruction->opcode == OP_MACH && instruction->writes_accumulator)
        value = integer_value(type, (uint32_t)(value >> 32));
    bool overflows = value < least || value > most;
    if (overflows && instruction->saturate) {
        value = value < least ? least : most;
        output.accumulator = has_trait(instruction, CARRIES) ? output.accumulator : (uint64_t)value;
    }
    output.bits = (uint64_t)value & type_mask(type);
    if (instruction->condition)
        output.flag =
            instruction->condition == CONDITION_OVERFLOW
                ? overflows
                : holds(instruction->condition, (double)integer_value(type, output.bits), 0);
    return output;
}
