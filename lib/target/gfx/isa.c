#include "target/gfx/isa.h"

#include "ir/node.h"

const OpcodeRow kg_gfx_opcodes[OPCODE_COUNT] = {
#define OPCODE(name, mnemonic, unit, results, operands, traits, swapped)                           \
    [name] = {mnemonic, results, operands, unit, 0, swapped, traits},
#define ACCESS(name, mnemonic, unit, results, operands, traits, dwords)                            \
    [name] = {mnemonic, results, operands, unit, dwords, NONE, traits},
#include "target/gfx/opcodes.def"
#undef ACCESS
#undef OPCODE
};

unsigned kg_gfx_width(const KgMachine *machine, const KgInstruction *instruction, char letter) {
    switch (letter) {
    case 'd':
    case 'e':
        return row_of(instruction)->dwords;
    case 'a':
        return factor_dwords(machine, matrix_row(machine, instruction), instruction->type);
    case 'b':
        return factor_dwords(machine, matrix_row(machine, instruction), instruction->variant);
    case 'r':
        return matrix_row(machine, instruction)->m * matrix_row(machine, instruction)->n /
               machine->wave;
    case 't':
        return kg_type_bytes(instruction->type) / 4;
    case 'u':
        return kg_type_bytes(instruction->type) /
               (instruction->variant == KG_COMBINE_COMPARE_EXCHANGE ? 2 : 4);
    case 'h':
        return row_of(instruction)->results[0] == 'V' ? 2 : 1;
    case 'q':
        return 4;
    case 'Q':
        return 8;
    case 'M':
    case 'K':
    case 'i':
        return mask_size(machine);
    default:
        return letter < 'a' ? 2 : 1;
    }
}

// Selection leaves no constant in a tuple, so a constant is a whole operand.
unsigned kg_gfx_slots(const KgMachine *machine, const KgInstruction *instruction, Slot *slots) {
    const char *sides[] = {row_of(instruction)->results, row_of(instruction)->operands};
    unsigned count = 0, next = 0;
    for (size_t side = 0; side < KG_COUNT_OF(sides); side++) {
        for (const char *letter = sides[side]; *letter; letter++) {
            const KgValueInfo *first = kg_value(machine, instruction->values[next]);
            unsigned values = first->definition && first->size == 1
                                  ? kg_gfx_width(machine, instruction, *letter)
                                  : 1;
            slots[count++] = (Slot){*letter, next, values};
            next += values;
        }
    }
    return count;
}

const char *kg_gfx_inline_float(uint32_t bits) {
    static const char *const spellings[] = {"-0.5", "-1.0", "-2.0", "-4.0"};
    uint32_t exponent = (bits >> 23 & 0xff) - 126;
    if (bits << 9 || exponent >= KG_COUNT_OF(spellings))
        return NULL;
    return spellings[exponent] + (bits >> 31 ? 0 : 1);
}

Counter kg_gfx_counter(const KgMachine *machine, const KgInstruction *access) {
    Unit unit = row_of(access)->unit;
    if (unit != VMEM)
        return unit == LDS ? LDS_COUNTER : SCALAR_COUNTER;
    if (!chip_has(machine, KG_GFX_12) || access->result_count || access->opcode == INVALIDATE)
        return LOAD_COUNTER;
    if (has_trait(access, COPIES))
        return access->opcode == TENSOR_TO_LDS ? TENSOR_COUNTER : ASYNC_COUNTER;
    return STORE_COUNTER;
}

// There, the top bit of a 16-bit operand's number picks a half, and only a carry that goes in too
// can come out in VCC unnamed.
static bool is_long_on_gfx12(const KgMachine *machine, const KgInstruction *instruction) {
    bool has_halves = has_trait(instruction, HALF) || instruction->opcode == V_CVT_F16_F32;
    for (uint32_t i = 0; has_halves && i < value_count(instruction); i++)
        if (is_in(machine, instruction->values[i], VECTOR) &&
            kg_value(machine, instruction->values[i])->physical >= VECTOR_COUNT / 2)
            return true;
    return instruction->opcode == V_ADD_CO_U32 || instruction->opcode == V_SUB_CO_U32;
}

bool kg_gfx_is_short(const KgMachine *machine, const KgInstruction *instruction) {
    if (!has_trait(instruction, SHORT) || instruction->flags ||
        (chip_has(machine, KG_GFX_12) && is_long_on_gfx12(machine, instruction)))
        return false;
    if (instruction->operand_count > 1 && !is_in(machine, kg_operands(instruction)[1], VECTOR))
        return false;
    for (uint32_t i = 0; i < value_count(instruction); i++) {
        bool is_source = i - instruction->result_count < 2;
        KgValue value = instruction->values[i];
        if (!is_source && is_in(machine, value, SCALAR) && !is_vcc(machine, value))
            return false;
    }
    return true;
}

KgValue kg_gfx_value(KgMachine *machine, KgInstruction *definition, File file, unsigned size) {
    KgValue value = kg_value_create(machine, definition);
    kg_value(machine, value)->file = file;
    kg_value(machine, value)->size = size;
    return value;
}

KgInstruction *kg_gfx_copy(KgMachine *machine, KgValue from, File file, unsigned size,
                           KgLocation location) {
    KgInstruction model = {
        .opcode = KG_M_COPY, .location = location, .result_count = 1, .operand_count = 1};
    KgInstruction *copy = kg_instruction_create(machine, &model);
    copy->values[0] = kg_gfx_value(machine, copy, file, size);
    copy->values[1] = from;
    kg_value(machine, copy->values[0])->is_bool = kg_value(machine, from)->is_bool;
    return copy;
}
