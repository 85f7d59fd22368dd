// Operations across the lanes of a wave. The machine has no mask, so every lane takes part: one
// that is not active only offers something harmless.
#include <math.h>

#include "codegen/back_end.h"
#include "codegen/lower/lowering.h"

void kg_lower_shuffle(Lowering *lowering, const KgNode *node) {
    uint32_t count = kg_result_count(lowering->kernel, node);
    KgValue lane = kg_lower_value(lowering, node->across.lane).low;
    KgValue *dwords = kg_lower_dwords(lowering, node->across.value, count, false);
    for (uint32_t i = 0; i < kg_dwords_of(node->type, count); i++)
        dwords[i] = kg_emit_binary(&lowering->emitter, KG_M_SHUFFLE, dwords[i], lane);
    kg_lower_write_dwords(lowering, node->result, dwords, false);
}

// Lanes are partners if their indices differ in the one bit `distance`.
static KgValue from_partner(Lowering *lowering, KgValue dword, uint32_t distance) {
    KgInstruction model = {.opcode = KG_M_SHUFFLE_XOR, .immediate = distance};
    return kg_emit_value(&lowering->emitter, model, dword, 0, 0);
}

static KgValue is_upper(Lowering *lowering, uint32_t distance) {
    KgEmitter *emitter = &lowering->emitter;
    KgValue bit =
        kg_emit_with(emitter, KG_M_AND, kg_lower_entry(lowering, KG_M_LANE_ID, 0), distance);
    return kg_emit_compare(emitter, KG_NOT_EQUAL, KG_U32, bit, kg_dword(lowering->machine, 0));
}

static bool has_full_waves(const KgMachine *machine) {
    return kg_machine_workgroup_size(machine) % machine->wave == 0;
}

// The upper partner's first dword for the lower one's second, if the chip has an instruction.
static bool swap_lanes(Lowering *lowering, KgValue pair[2], uint32_t distance) {
    KgInstruction model = {
        .opcode = KG_M_SWAP_LANES, .immediate = distance, .result_count = 2, .operand_count = 2};
    if (!kg_takes(lowering->machine, &model, pair))
        return false;
    kg_emit(&lowering->emitter, &model, pair, pair);
    return true;
}

static void trade_dwords(Lowering *lowering, KgValue *even, KgValue *odd, uint32_t distance) {
    KgEmitter *emitter = &lowering->emitter;
    KgValue pair[] = {*even, *odd};
    if (!swap_lanes(lowering, pair, distance)) {
        kg_lower_emulated(lowering, "%s cannot swap lanes that are %u apart",
                          lowering->machine->chip->name, distance);
        KgValue upper = is_upper(lowering, distance);
        KgValue got = from_partner(lowering, kg_emit_select(emitter, upper, *even, *odd), distance);
        pair[0] = kg_emit_select(emitter, upper, got, *even);
        pair[1] = kg_emit_select(emitter, upper, *odd, got);
    }
    *even = pair[0];
    *odd = pair[1];
}

// The odd fields travel in a dword of their own. Putting them back folds away for whoever reads
// single elements, as a scaled product does.
static void trade_fields(Lowering *lowering, KgValue *dword, uint32_t width, uint32_t distance) {
    KgValue odd = kg_emit_with(&lowering->emitter, KG_M_SHIFT_RIGHT, *dword, width);
    trade_dwords(lowering, dword, &odd, distance);
    for (uint32_t offset = 0; offset < 32; offset += 2 * width)
        kg_lower_copy_bits(lowering, dword, offset + width, &odd, offset, width);
}

// Each step transposes one bit of the element's index with one of the lane's: the upper partner's
// even units go for the lower one's odd units.
static void transpose(Lowering *lowering, KgValue *dwords, uint32_t count, uint32_t bits,
                      uint32_t width) {
    for (uint32_t distance = lowering->machine->wave / 2; distance >= width; distance /= 2) {
        uint32_t unit = distance / width * bits;
        for (uint32_t i = 0; i < count; i++) {
            if (unit < 32)
                trade_fields(lowering, &dwords[i], unit, distance);
            else if (!(i & unit / 32))
                trade_dwords(lowering, &dwords[i], &dwords[i + unit / 32], distance);
        }
    }
}

static KgValue *repack(Lowering *lowering, KgType to, KgType from, KgValue *dwords,
                       uint32_t count) {
    if (to == from)
        return dwords;
    KgValue *repacked = kg_lower_new_dwords(lowering, to, count);
    for (uint32_t i = 0; i < count; i++)
        kg_lower_put_element(lowering, to, repacked, i,
                             kg_lower_element_at(lowering, from, dwords, i * kg_memory_bits(from)));
    return repacked;
}

void kg_lower_exchange(Lowering *lowering, const KgNode *node) {
    uint32_t count = kg_result_count(lowering->kernel, node);
    KgType carrier = kg_is_power_of_two(kg_memory_bits(node->type)) ? node->type : KG_U8;
    KgValue *dwords = kg_lower_dwords(lowering, node->across.value, count, false);
    dwords = repack(lowering, carrier, node->type, dwords, count);
    transpose(lowering, dwords, kg_dwords_of(carrier, count), kg_memory_bits(carrier),
              node->across.width);
    kg_lower_write_dwords(lowering, node->result,
                          repack(lowering, node->type, carrier, dwords, count), false);
}

// What changes no operand: -0.0 in a sum, and a NaN, which loses, in a float's `min` and `max`.
static KgScalar identity(Lowering *lowering, KgCombiner combiner, KgType type) {
    uint64_t highest = kg_type_mask(type) >> kg_is_signed(type);
    return kg_expand_constant(&lowering->emitter, type,
                              kg_is_float(type)
                                  ? kg_float_bits(type, combiner == KG_COMBINE_ADD ? -0.0 : NAN)
                              : combiner == KG_COMBINE_ADD ? 0
                              : combiner == KG_COMBINE_MIN ? highest
                                                           : ~highest);
}

static KgValue partner_exists(Lowering *lowering, uint32_t distance) {
    KgEmitter *emitter = &lowering->emitter;
    KgMachine *machine = lowering->machine;
    return kg_emit_compare(emitter, KG_LESS, KG_U32,
                           kg_emit_with(emitter, KG_M_XOR, kg_lower_flat_index(lowering), distance),
                           kg_dword(machine, kg_machine_workgroup_size(machine)));
}

static KgScalar combine_partners(Lowering *lowering, const KgNode *node, KgScalar value,
                                 uint32_t distance) {
    KgEmitter *emitter = &lowering->emitter;
    KgValue lows[] = {value.low, value.low}, highs[] = {value.high, value.high};
    bool full = has_full_waves(lowering->machine);
    if (full && swap_lanes(lowering, lows, distance) &&
        (!value.high || swap_lanes(lowering, highs, distance)))
        return kg_lower_combine(lowering, node->across.op, node->type,
                                (KgScalar){lows[0], highs[0]}, (KgScalar){lows[1], highs[1]});
    KgScalar other = {from_partner(lowering, value.low, distance),
                      value.high ? from_partner(lowering, value.high, distance) : 0};
    if (!full)
        other = kg_expand_select(emitter, partner_exists(lowering, distance), other,
                                 identity(lowering, node->across.op, node->type));
    return kg_lower_combine(lowering, node->across.op, node->type, value, other);
}

// In a partial wave only the first lane is sure to meet all the others.
static KgScalar reduce_wave(Lowering *lowering, const KgNode *node, KgScalar value) {
    KgEmitter *emitter = &lowering->emitter;
    KgMachine *machine = lowering->machine;
    uint32_t lanes = (uint32_t)kg_min(machine->wave, kg_machine_workgroup_size(machine));
    value = kg_expand_select(emitter, lowering->mask, value,
                             identity(lowering, node->across.op, node->type));
    for (uint32_t distance = 1; distance < lanes; distance *= 2)
        value = combine_partners(lowering, node, value, distance);
    return kg_lower_lane_zero(lowering, value);
}

void kg_lower_reduce(Lowering *lowering, const KgNode *node) {
    uint32_t count = kg_element_count(lowering->kernel, node->across.value);
    if (!kg_lower_can_compute(lowering, node->type))
        return;
    KgScalar *elements = kg_lower_own_elements(lowering, node->across.value, count);
    for (uint32_t i = 0; i < count && kg_lower_has_room(lowering); i++) {
        if (node->across.over == KG_OVER_WAVE)
            elements[i] = reduce_wave(lowering, node, elements[i]);
        else if (i)
            elements[0] =
                kg_lower_combine(lowering, node->across.op, node->type, elements[0], elements[i]);
    }
    kg_lower_write(lowering, node->result, elements, false);
}

static KgValue index_in_grid(Lowering *lowering) {
    KgEmitter *emitter = &lowering->emitter;
    KgValue index = kg_dword(lowering->machine, 0);
    for (uint32_t axis = lowering->kernel->launch->launch.grid.count; axis--;)
        index = kg_emit_binary(emitter, KG_M_ADD,
                               kg_emit_with(emitter, KG_M_MULTIPLY, index, KG_SEED_STRIDE),
                               kg_lower_entry(lowering, KG_M_WORKGROUP_ID, axis));
    index =
        kg_emit_with(emitter, KG_M_MULTIPLY, index, kg_machine_workgroup_size(lowering->machine));
    return kg_emit_binary(emitter, KG_M_ADD, index, kg_lower_flat_index(lowering));
}

void kg_lower_seed(Lowering *lowering, const KgNode *node) {
    KgScalar state = kg_lower_value(lowering, node->seed.value);
    if (node->seed.add_tid)
        state.low =
            kg_emit_binary(&lowering->emitter, KG_M_ADD, state.low, index_in_grid(lowering));
    kg_lower_write(lowering, node->result, &state, false);
}
