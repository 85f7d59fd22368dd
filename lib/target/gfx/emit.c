// Adding selected instructions: brings their sources within the limits of the encodings, and keeps
// the moves that this takes out of loops.
#include "support/bits.h"
#include "target/gfx/selector.h"

// Over how many places a derived value is kept for another use, rather than made again.
enum { REACH = 96 };

KgInstruction *kg_gfx_append(Selector *selector, KgInstruction model, const KgValue *operands) {
    model.location = selector->location;
    KgInstruction *instruction = kg_instruction_create(selector->machine, &model);
    for (uint32_t i = 0; i < model.operand_count; i++)
        kg_operands(instruction)[i] = operands[i];
    KG_PUSH(selector->arena, &selector->levels.items[selector->level].code, instruction);
    return instruction;
}

KgValue kg_gfx_make_result(Selector *selector, KgInstruction *instruction, unsigned index,
                           File file, unsigned size) {
    KgValue value = kg_gfx_value(selector->machine, instruction, file, size);
    KG_EXTEND(selector->arena, &selector->births, value + 1);
    selector->births.items[value] = selector->level < loop_depth(selector)
                                        ? selector->levels.items[selector->level + 1].start - 1
                                        : selector->place;
    instruction->values[index] = value;
    return value;
}

static KgValue copy(Selector *selector, KgValue value, File file) {
    KgInstruction model = {.opcode = KG_M_COPY, .result_count = 1, .operand_count = 1};
    bool is_bool = kg_value(selector->machine, value)->is_bool;
    KgValue result = kg_gfx_make_result(selector, kg_gfx_append(selector, model, &value), 0, file,
                                        is_bool ? mask_size(selector->machine) : 1);
    kg_value(selector->machine, result)->is_bool = is_bool;
    return result;
}

uint32_t kg_gfx_level_of(const Selector *selector, KgValue value) {
    if (is_constant(selector->machine, value))
        return 0;
    uint32_t level = loop_depth(selector);
    while (level && selector->levels.items[level].start > selector->births.items[value])
        level--;
    return level;
}

static bool can_reuse(const Selector *selector, const Derived *known) {
    if (!selector->open_regions.items[known->region])
        return false;
    if (selector->machine->frugal)
        return known->last_use == selector->place;
    // Once a loop uses it, it is live all through that loop anyway.
    uint32_t level = kg_gfx_level_of(selector, known->value);
    if (level < loop_depth(selector) && known->last_use >= selector->levels.items[level + 1].start)
        return true;
    return known->opcode == DESCRIPTOR || selector->place - known->last_use <= REACH;
}

static KgValue emit_hoisted(Selector *selector, Derived *wanted) {
    uint32_t resume = selector->level, level = selector->machine->frugal ? resume : 0;
    const KgValue *sources = wanted->sources;
    for (size_t i = 0; i < KG_COUNT_OF(wanted->sources); i++)
        level = kg_max(level, kg_gfx_level_of(selector, sources[i]));
    wanted->region = selector->levels.items[level].region;
    selector->level = level;
    KgValue value = wanted->opcode == V_MOV_B32 ? copy(selector, sources[0], VECTOR)
                    : wanted->opcode == S_MOV_B32
                        ? copy(selector, sources[0], SCALAR)
                        : kg_gfx_emit_values(selector, wanted->opcode, sources);
    selector->level = resume;
    return value;
}

KgValue kg_gfx_derive(Selector *selector, Opcode opcode, const KgValue *sources) {
    Derived wanted = {opcode, {sources[0], sources[1], sources[2]}, .last_use = selector->place};
    uint64_t key = kg_hash_mix(kg_hash_mix(0, kg_map_pair(opcode, sources[0])),
                               kg_map_pair(sources[1], sources[2]));
    uint32_t found = kg_map_get(&selector->derived_numbers, key);
    if (found) {
        Derived *known = &selector->derived.items[found - 1];
        if (known->opcode == opcode &&
            memcmp(known->sources, sources, sizeof known->sources) == 0 &&
            can_reuse(selector, known) &&
            kg_gfx_level_of(selector, known->value) <= selector->level) {
            known->last_use = selector->place;
            return known->value;
        }
    }
    wanted.value = emit_hoisted(selector, &wanted);
    KG_PUSH(selector->arena, &selector->derived, wanted);
    kg_map_put(selector->arena, &selector->derived_numbers, key, selector->derived.count);
    return wanted.value;
}

KgValue kg_gfx_to_file(Selector *selector, KgValue value, File file) {
    if (is_in(selector->machine, value, file))
        return value;
    const KgInstruction *moved = kg_defined_by(selector->machine, value, KG_M_COPY);
    if (moved && is_in(selector->machine, moved->values[1], file) &&
        selector->place - selector->births.items[value] <= REACH)
        return moved->values[1];
    return DERIVE(selector, file == VECTOR ? V_MOV_B32 : S_MOV_B32, value);
}

KgValue kg_gfx_to_tuple(Selector *selector, KgValue value, File file) {
    return is_constant(selector->machine, value) ? copy(selector, value, file)
                                                 : kg_gfx_to_file(selector, value, file);
}

Operand kg_gfx_to_registers(Selector *selector, Operand operand, File file) {
    if (!operand.high) {
        operand.low = kg_gfx_to_file(selector, operand.low, file);
    } else if (file == SCALAR && is_constant(selector->machine, operand.low) &&
               is_constant(selector->machine, operand.high)) {
        operand.low = DERIVE(selector, PAIR, operand.low, operand.high);
        operand.high = 0;
    } else {
        operand.low = kg_gfx_to_tuple(selector, operand.low, file);
        operand.high = kg_gfx_to_tuple(selector, operand.high, file);
    }
    return operand;
}

// Makes one constant of a source that an inline constant can stand for, and says whether it can.
static bool make_inline(Selector *selector, const OpcodeRow *row, Operand *operand) {
    uint32_t low, high;
    if (!kg_value_is_constant(selector->machine, operand->low, &low))
        return false;
    if (row->traits & HALF)
        operand->low = number(selector, low & UINT16_MAX);
    if (!operand->high)
        return !is_literal(selector->machine, operand->low);
    if (!kg_value_is_constant(selector->machine, operand->high, &high))
        return false;
    double wide = kg_f64_value(kg_map_pair(high, low));
    if (row->traits & FLOAT && !low && !(high << 12) && wide >= -4 && wide <= 4 &&
        kg_gfx_inline_float(kg_f32_bits((float)wide)))
        operand->low = number(selector, kg_f32_bits((float)wide));
    else if (!is_inline_integer(low) || high != 0 - (low >> 31))
        return false;
    operand->high = 0;
    return true;
}

// A scalar instruction has room for one 32-bit literal.
static void fit_scalar_sources(Selector *selector, const OpcodeRow *row, Operand *sources) {
    KgValue literal = 0;
    for (const char *letter = row->operands; *letter; letter++, sources++) {
        bool takes_constant = *letter == 'c' || *letter == 'C' || *letter == 'K';
        if (takes_constant && make_inline(selector, row, sources))
            continue;
        if (*letter == 'c' && is_constant(selector->machine, sources->low) &&
            (!literal || literal == sources->low || row->unit == PSEUDO))
            literal = sources->low;
        else
            *sources = kg_gfx_to_registers(selector, *sources, SCALAR);
    }
}

static bool takes_literal(const Selector *selector, const OpcodeRow *row, const Operand *sources,
                          unsigned index) {
    if (sources[index].high || sources[index].modifiers)
        return false;
    if (chip_has(selector->machine, KG_GFX_12))
        return true;
    if (index || !(row->traits & SHORT) || strchr(row->results, 'M') || strchr(row->operands, 'M'))
        return false;
    return !row->operands[1] || (is_vector(selector, sources[1].low) && !sources[1].modifiers);
}

// What a vector instruction reads over the constant bus.
typedef struct Bus {
    unsigned room;
    bool has_literal;
    KgValue last, fitted; // not of a tuple, which allocation may copy for each use
} Bus;

static void put_on_bus(Selector *selector, Bus *bus, Operand *operand, bool takes_literal) {
    bus->room--;
    bus->last = operand->high ? 0 : operand->low;
    if (takes_literal && !bus->has_literal)
        bus->has_literal = true;
    else
        *operand = kg_gfx_to_registers(selector, *operand, SCALAR);
    bus->fitted = operand->low;
}

static void fit_vector_sources(Selector *selector, const OpcodeRow *row, Operand *sources) {
    Bus bus = {.room = bus_width(selector->machine, row) - (strchr(row->operands, 'M') != NULL)};
    for (unsigned i = 0; row->operands[i]; i++) {
        char letter = row->operands[i];
        Operand *operand = &sources[i];
        if (letter != 'x' && letter != 'X') {
            bool vector = letter == 'v' || letter == 'V' || letter == 'h';
            *operand = kg_gfx_to_registers(selector, *operand, vector ? VECTOR : SCALAR);
        } else if (make_inline(selector, row, operand)) {
            continue;
        } else if (operand->low == bus.last && !operand->high) {
            operand->low = bus.fitted;
        } else if (!bus.room || has_vector(selector, *operand)) {
            *operand = kg_gfx_to_registers(selector, *operand, VECTOR);
        } else {
            put_on_bus(selector, &bus, operand,
                       is_constant(selector->machine, operand->low) &&
                           takes_literal(selector, row, sources, i));
        }
    }
}

// How many values the result with this letter is.
static unsigned values_in(const OpcodeRow *row, char letter) {
    return letter == 'd' ? row->dwords : letter == 'V' || letter == 'S' ? 2 : 1;
}

static Operand make_results(Selector *selector, KgInstruction *instruction) {
    unsigned next = 0;
    for (const char *letter = row_of(instruction)->results; *letter; letter++) {
        File file = *letter == 'v' || *letter == 'V' || *letter == 'd' ? VECTOR : SCALAR;
        unsigned count = values_in(row_of(instruction), *letter);
        unsigned size = count > 1 ? 1 : kg_gfx_width(selector->machine, instruction, *letter);
        while (count--)
            kg_gfx_make_result(selector, instruction, next++, file, size);
        if (*letter == 'M') {
            selector->second_result = instruction->values[next - 1];
            kg_value(selector->machine, selector->second_result)->is_bool = true;
        }
    }
    bool is_wide = next > 1 && !kg_value(selector->machine, instruction->values[1])->is_bool;
    return (Operand){instruction->values[0], is_wide ? instruction->values[1] : 0, 0};
}

Operand kg_gfx_emit(Selector *selector, Opcode opcode, const Operand *given) {
    Operand sources[4] = {given[0], given[1], given[2], given[3]};
    // The short encodings want a vector second.
    if (kg_gfx_opcodes[opcode].swapped && has_vector(selector, given[0]) &&
        !has_vector(selector, given[1])) {
        opcode = kg_gfx_opcodes[opcode].swapped;
        sources[0] = given[1];
        sources[1] = given[0];
    }
    const OpcodeRow *row = &kg_gfx_opcodes[opcode];
    if (row->unit == VALU || row->unit == LDS)
        fit_vector_sources(selector, row, sources);
    else
        fit_scalar_sources(selector, row, sources);

    KgInstruction model = {.opcode = opcode};
    KgValue operands[2 * KG_COUNT_OF(sources)];
    for (const char *letter = row->results; *letter; letter++)
        model.result_count += values_in(row, *letter);
    for (unsigned i = 0; row->operands[i]; i++) {
        model.flags |= sources[i].modifiers << i;
        operands[model.operand_count++] = sources[i].low;
        if (sources[i].high)
            operands[model.operand_count++] = sources[i].high;
    }
    return make_results(selector, kg_gfx_append(selector, model, operands));
}

Operand kg_gfx_emit_with(Selector *selector, Opcode opcode, uint32_t immediate, Operand first,
                         Operand second) {
    Operand result = EMIT(selector, opcode, first, second);
    kg_value(selector->machine, result.low)->definition->immediate = immediate;
    return result;
}

KgValue kg_gfx_emit_values(Selector *selector, Opcode opcode, const KgValue *sources) {
    return EMIT(selector, opcode, single(sources[0]), single(sources[1]), single(sources[2])).low;
}
