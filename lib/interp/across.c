// Operations whose result depends on other lanes, or on which lane it is for.
#include "interp/memory.h"
#include "ir/evaluate.h"

enum { SOURCE, RESULT };

uint64_t kg_interp_combine(KgCombiner op, KgType type, uint64_t first, uint64_t second) {
    static const uint8_t operators[] = {
        [KG_COMBINE_ADD] = KG_ADD, [KG_COMBINE_MIN] = KG_MIN, [KG_COMBINE_MAX] = KG_MAX,
        [KG_COMBINE_AND] = KG_AND, [KG_COMBINE_OR] = KG_OR,   [KG_COMBINE_XOR] = KG_XOR};
    if (op >= KG_COMBINE_EXCHANGE)
        return second;
    return kg_apply(operators[op], type, type, (uint64_t[3]){first, second});
}

static uint64_t *read_value(Machine *machine, uint32_t *count) {
    *count = kg_element_count(machine->kernel, machine->node->across.value);
    return kg_interp_stage_value(machine, machine->node->across.value, *count);
}

static void carry(Machine *machine, uint64_t *result, size_t to, const uint64_t *source,
                  size_t from) {
    result[to] = source[from];
    if (machine->tags)
        kg_interp_carry_tag(machine, to, from);
}

void kg_interp_shuffle(Machine *machine) {
    uint32_t count;
    size_t width = machine->width;
    const uint64_t *source = read_value(machine, &count);
    uint64_t *result = stage(machine, RESULT, count);
    Lanes named = kg_interp_read(machine, machine->node->across.lane, 0);
    FOR_EACH_LANE (lane, machine->lanes) {
        uint64_t from = lane_value(named, lane);
        if (from >= width || !(machine->lanes >> from & 1))
            FAULT(machine, lane, "it reads lane %" PRIu64 ", which is not %s", from,
                  from < width ? "active" : "in the wave");
        for (uint32_t element = 0; element < count; element++)
            carry(machine, result, element * width + lane, source, element * width + from);
    }
    kg_interp_write(machine, result, count);
}

void kg_interp_exchange(Machine *machine) {
    uint32_t count, wave = machine->width, width = machine->node->across.width,
                    groups = wave / width;
    const uint64_t *source = read_value(machine, &count);
    uint64_t *result = stage(machine, RESULT, count);
    for (uint32_t element = 0; element < count; element++)
        for (uint32_t lane = 0; lane < wave; lane++)
            carry(machine, result, element * wave + lane, source,
                  (element - element % groups + lane / width) * wave + element % groups * width +
                      lane % width);
    kg_interp_write(machine, result, count);
}

const uint64_t *kg_interp_transpose(Machine *machine, const uint64_t *staged, uint32_t count) {
    KgTransposition turn = kg_transposition(machine->node);
    uint32_t wave = machine->width;
    uint64_t *result = stage(machine, RESULT, count);
    for (uint32_t element = 0; element < count; element++) {
        uint32_t row = element % turn.rows;
        for (uint32_t lane = 0; lane < wave; lane++) {
            uint32_t column = lane % turn.columns, place = row * turn.columns + column;
            uint32_t from =
                (element - row + place % turn.rows) * wave + lane - column + place / turn.rows;
            carry(machine, result, element * wave + lane, staged, from);
        }
    }
    return result;
}

// A tree of neighbours, in which a half without an active lane adds nothing.
static void reduce_wave(const Machine *machine, uint64_t *values) {
    const KgNode *node = machine->node;
    uint64_t present = machine->lanes;
    for (uint32_t step = 1; step < machine->width; step *= 2) {
        for (uint32_t lane = 0; lane < machine->width; lane += 2 * step) {
            if (!(present >> (lane + step) & 1))
                continue;
            values[lane] = present >> lane & 1
                               ? kg_interp_combine(node->across.op, node->type, values[lane],
                                                   values[lane + step])
                               : values[lane + step];
            present |= (uint64_t)1 << lane;
        }
    }
    for (uint32_t lane = 1; lane < machine->width; lane++)
        values[lane] = values[0];
}

void kg_interp_reduce(Machine *machine) {
    const KgNode *node = machine->node;
    uint32_t count;
    uint64_t *values = read_value(machine, &count);
    for (uint32_t element = 0; element < count; element++) {
        uint64_t *next = values + (size_t)element * machine->width;
        if (node->across.over == KG_OVER_WAVE)
            reduce_wave(machine, next);
        else if (element)
            FOR_EACH_LANE (lane, machine->lanes)
                values[lane] =
                    kg_interp_combine(node->across.op, node->type, values[lane], next[lane]);
    }
    kg_interp_write(machine, values, kg_result_count(machine->kernel, node));
}

void kg_interp_seed(Machine *machine) {
    const uint64_t *position = machine->wave->workgroup->position;
    uint64_t *values = kg_interp_read_staged(machine, SOURCE, machine->node->seed.value, 1);
    uint64_t workgroup =
        position[0] + KG_SEED_STRIDE * (position[1] + KG_SEED_STRIDE * position[2]);
    uint64_t first =
        workgroup * kg_workgroup_size(machine->kernel) + machine->wave->index * machine->width;
    for (uint32_t lane = 0; machine->node->seed.add_tid && lane < machine->width; lane++)
        values[lane] = (uint32_t)(values[lane] + first + lane);
    kg_interp_write(machine, values, 1);
}
