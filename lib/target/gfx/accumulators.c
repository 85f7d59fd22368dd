// Accumulation registers. A wave can have as many of them again as it has vector registers, but
// only MFMA computes in them, and every other use takes a copy. So they are used only when the
// accumulators would crowd the vectors; then they hold every result of an MFMA, and what that
// flows to through markers.
//
// It needs selected code.
#include "support/bits.h"
#include "target/gfx/passes.h"

enum {
    CROWD = 160, // accumulators that flow through one marker
    SWEEPS = 2,  // one finds what goes around a loop, the next what follows from that
};

// Returns the most that flow through one marker.
static uint32_t find_accumulators(const KgMachine *machine, const uint32_t *partners, bool *found) {
    uint32_t most = 0;
    for (uint32_t place = 0; place < machine->code.count; place++) {
        const KgInstruction *instruction = machine->code.items[place];
        for (uint32_t i = 0; row_of(instruction)->unit == MATRIX && i < instruction->result_count;
             i++)
            found[instruction->values[i]] = true;
        const KgInstruction *merge = merge_of(machine, partners, place);
        uint32_t count = 0;
        for (uint32_t i = 0; merge && i < flow_count(instruction); i++) {
            found[merge->values[i]] |= found[flowing(instruction)[i]];
            count += found[flowing(instruction)[i]];
        }
        most = kg_max(most, count);
    }
    return most;
}

static bool wants_accumulator(const KgInstruction *instruction, const KgInstruction *merge,
                              const bool *found, uint32_t index) {
    if (merge)
        return index >= instruction->condition_count &&
               found[merge->values[index - instruction->condition_count]];
    return row_of(instruction)->unit == MATRIX &&
           index - instruction->bytes < addend_count(instruction);
}

static void copy_operands(KgMachine *machine, KgArena *arena, const uint32_t *partners,
                          const bool *found) {
    KgCode out = {0};
    for (uint32_t place = 0; place < machine->code.count; place++) {
        KgInstruction *instruction = machine->code.items[place];
        const KgInstruction *merge = merge_of(machine, partners, place);
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            KgValue *operand = &kg_operands(instruction)[i];
            bool wanted = wants_accumulator(instruction, merge, found, i);
            if (is_constant(machine, *operand) || wanted == found[*operand])
                continue;
            const KgInstruction *moved = kg_defined_by(machine, *operand, KG_M_COPY);
            KgValue from = wanted && moved && is_constant(machine, moved->values[1])
                               ? moved->values[1]
                               : *operand;
            KG_PUSH(arena, &out,
                    kg_gfx_copy(machine, from, wanted ? ACCUMULATOR : VECTOR, 1,
                                instruction->location));
            *operand = KG_LAST(&out)->values[0];
        }
        KG_PUSH(arena, &out, instruction);
    }
    replace_code(machine, &out);
}

static bool multiplies(const KgMachine *machine) {
    KG_FOR_EACH (KgInstruction *const, instruction, &machine->code)
        if (row_of(*instruction)->unit == MATRIX)
            return true;
    return false;
}

bool kg_gfx_place_accumulators(KgMachine *machine) {
    if (!kg_chip_has(machine->chip, KG_FEATURE_MFMA) ||
        register_share(machine) < 2 * VECTOR_COUNT || !multiplies(machine))
        return true;
    KgArena *arena = kg_arena_create(machine->context);
    const uint32_t *partners = kg_match_markers(machine, arena);
    bool *found = KG_NEW_ARRAY(arena, bool, machine->values.count);
    uint32_t most = 0;
    for (unsigned sweep = 0; sweep < SWEEPS; sweep++)
        most = find_accumulators(machine, partners, found);
    if (most >= CROWD || machine->frugal || machine->uses_scratch) {
        for (KgValue value = 0; value < machine->values.count; value++)
            if (found[value])
                kg_value(machine, value)->file = ACCUMULATOR;
        copy_operands(machine, arena, partners, found);
        kg_remove_dead_values(machine);
        target_of(machine)->has_accumulators = true;
    }
    kg_arena_destroy(arena);
    return true;
}
