// Selection of a tensor load, whose descriptor is two groups of scalars. The fields are those of
// AMD's CDNA5 ISA, section 10.11, as its emulator reads them, for two dimensions.
#include "support/bits.h"
#include "target/gfx/selector.h"

enum {
    SHAPE_WORDS = 8,
    ONE_TENSOR = 1,
    ELEMENT_SHIFT = 16,
    PADS = 1 << 20,
    INTERVAL_SHIFT = 22, // the bytes between paddings, as 8 << field
    PADDING_SHIFT = 25,  // the dwords of one, less 1
    SHORTEST_INTERVAL = 8,
    LONGEST_INTERVAL = 1024,
    LONGEST_PADDING = 512,
};

#define IMAGE_TYPE 0x80000000U // above the address

static uint32_t constant_at(const KgMachine *machine, const KgValue *operands, unsigned index) {
    return kg_value(machine, operands[index])->maximum;
}

bool kg_gfx_takes_tensor(const KgMachine *machine, const KgInstruction *model,
                         const KgValue *operands) {
    uint32_t rows = constant_at(machine, operands, KG_TENSOR_TILE_ROWS);
    uint32_t columns = constant_at(machine, operands, KG_TENSOR_TILE_COLUMNS);
    uint32_t padding = constant_at(machine, operands, KG_TENSOR_ROW_PADDING);
    uint32_t interval = columns * model->bytes;
    if (!kg_chip_has(machine->chip, KG_FEATURE_TDM) || (rows | columns) > UINT16_MAX ||
        !kg_is_power_of_two(model->bytes) || model->bytes > 8)
        return false;
    return !padding ||
           (padding % 4 == 0 && padding <= LONGEST_PADDING && kg_is_power_of_two(interval) &&
            interval >= SHORTEST_INTERVAL && interval <= LONGEST_INTERVAL);
}

static uint32_t control_word(const KgMachine *machine, const KgInstruction *input) {
    uint32_t interval =
        constant_at(machine, kg_operands(input), KG_TENSOR_TILE_COLUMNS) * input->bytes;
    uint32_t padding = constant_at(machine, kg_operands(input), KG_TENSOR_ROW_PADDING);
    uint32_t word = kg_trailing_zeros(input->bytes) << ELEMENT_SHIFT;
    if (!padding)
        return word;
    return word | PADS | kg_trailing_zeros(interval / SHORTEST_INTERVAL) << INTERVAL_SHIFT |
           (padding / 4 - 1) << PADDING_SHIFT;
}

// A bound straddles two words. Cut down to the tile's size, it fits the upper half of the first.
static KgValue bound_word(Selector *selector, const KgInstruction *input, unsigned bound,
                          uint32_t tile) {
    uint32_t most = constant_at(selector->machine, kg_operands(input), bound);
    KgValue value = source(selector, input, bound);
    if (is_constant(selector->machine, value))
        return number(selector, kg_min(most, tile) << 16);
    if (most > UINT16_MAX)
        value = DERIVE(selector, S_MIN_U32, value, number(selector, tile));
    return DERIVE(selector, S_LSHL_B32, value, number(selector, 16));
}

// The second group, which is made before the loops that do not change it.
static KgValue shape_of(Selector *selector, const KgInstruction *input) {
    const KgMachine *machine = selector->machine;
    uint32_t rows = constant_at(machine, kg_operands(input), KG_TENSOR_TILE_ROWS);
    uint32_t columns = constant_at(machine, kg_operands(input), KG_TENSOR_TILE_COLUMNS);
    KgValue words[SHAPE_WORDS] = {number(selector, control_word(machine, input))};
    words[1] = bound_word(selector, input, KG_TENSOR_COLUMNS, columns);
    words[2] = bound_word(selector, input, KG_TENSOR_ROWS, rows);
    words[3] = number(selector, columns << 16);
    words[4] = number(selector, rows);
    words[5] = source(selector, input, KG_TENSOR_PITCH);
    words[6] = words[7] = number(selector, 0);

    uint32_t resume = selector->level, level = machine->frugal ? resume : 0;
    for (unsigned i = 0; i < SHAPE_WORDS; i++)
        level = kg_max(level, kg_gfx_level_of(selector, words[i]));
    selector->level = level;
    KgInstruction model = {.opcode = TENSOR_SHAPE, .result_count = 1, .operand_count = SHAPE_WORDS};
    KgValue shape =
        kg_gfx_make_result(selector, kg_gfx_append(selector, model, words), 0, SCALAR, SHAPE_WORDS);
    selector->level = resume;
    return shape;
}

void kg_gfx_select_tensor(Selector *selector, const KgInstruction *input) {
    KgValue high = DERIVE(selector, S_OR_B32, source(selector, input, KG_TENSOR_BASE_HIGH),
                          number(selector, IMAGE_TYPE));
    KgValue operands[] = {
        number(selector, ONE_TENSOR), source(selector, input, KG_TENSOR_LDS_ADDRESS),
        source(selector, input, KG_TENSOR_BASE_LOW), high, shape_of(selector, input)};
    for (size_t i = 0; i < KG_COUNT_OF(operands); i++)
        operands[i] = kg_gfx_to_tuple(selector, operands[i], SCALAR);
    KgInstruction model = {
        .opcode = TENSOR_TO_LDS, .flags = input->flags, .operand_count = KG_COUNT_OF(operands)};
    kg_gfx_append(selector, model, operands);
    selector->open_read_count = 0;
}
