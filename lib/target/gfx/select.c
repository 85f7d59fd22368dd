// Instruction selection: one walk that replaces each shared instruction with the chip's own.
//
// Integer work goes to the scalar unit if its sources are there, and all else to the vector unit,
// so a uniform value may well live in a vector register. Every bool is a mask in scalar
// registers, right in the lanes that were launched. An instruction that its only user folds in is
// selected all the same, and dropped with the other dead values at the end.
//
// It keeps the markers, each condition now the two operands of a Test. Nothing is left in SCC, VCC
// or EXEC between one instruction and the next.
#include "target/gfx/selector.h"

// Folding trades one live value for two, so it does not reach far.
enum { FOLDING_REACH = 48 };

const KgInstruction *kg_gfx_foldable(const Selector *selector, KgValue input, unsigned opcode) {
    const KgInstruction *definition = kg_defined_by(selector->machine, input, opcode);
    if (!definition || !selector->machine->level || selector->uses[input] != 1)
        return NULL;
    uint32_t birth = selector->births.items[input];
    return birth > KG_LAST(&selector->levels).start && selector->place - birth <= FOLDING_REACH
               ? definition
               : NULL;
}

static bool ends_in_vector(const Selector *selector, const KgInstruction *input) {
    if (input->opcode >= KG_M_FLOAT_ADD && input->opcode <= KG_M_CONVERT)
        return kg_is_float(input->type);
    if (input->opcode == KG_M_STOCHASTIC || input->opcode == KG_M_RANDOM ||
        input->opcode == KG_M_ATOMIC)
        return true;
    if (input->opcode == KG_M_LOAD)
        return !(input->flags & KG_ACCESS_READ_ONLY);
    for (uint32_t i = 0; i < input->operand_count; i++)
        if (selector->prefers_vector[kg_operands(input)[i]])
            return input->opcode != KG_M_FIRST_LANE;
    return false;
}

static void prefer_vector(Selector *selector, KgValue input, bool vector) {
    const KgValueInfo *info = kg_value(selector->machine, input);
    selector->prefers_vector[input] |= !info->is_bool && (vector || info->spread == KG_PER_LANE);
}

// Weighs the bases, and foresees which uniform values the vector unit will make, so that they flow
// through markers where they are. A wrong guess costs a copy.
static void survey(Selector *selector, const uint32_t *partners) {
    const KgCode *code = &selector->machine->code;
    for (uint32_t place = 0; place < code->count; place++) {
        const KgInstruction *input = code->items[place];
        if (input->opcode == KG_M_LOAD || input->opcode == KG_M_STORE)
            kg_gfx_weigh_access(selector, input);
        selector->copies_to_lds |=
            input->opcode == KG_M_LOAD_TO_LDS || input->opcode == KG_M_TENSOR_LOAD;
        if (!kg_is_marker(input)) {
            bool vector = ends_in_vector(selector, input);
            for (uint32_t i = 0; i < input->result_count; i++)
                prefer_vector(selector, input->values[i], vector);
            continue;
        }
        const KgInstruction *merge = merge_of(selector->machine, partners, place);
        for (uint32_t i = 0; i < flow_count(input); i++)
            prefer_vector(selector, merge->values[i], selector->prefers_vector[flowing(input)[i]]);
    }
}

static void enter_region(Selector *selector) {
    KG_LAST(&selector->levels).region = selector->open_regions.count;
    KG_PUSH(selector->arena, &selector->open_regions, true);
}

static void follow_nesting(Selector *selector, unsigned marker, KgIds *outer_regions) {
    uint32_t region = KG_LAST(&selector->levels).region;
    if (marker == KG_M_IF) {
        KG_PUSH(selector->arena, outer_regions, region);
        enter_region(selector);
    } else if (marker == KG_M_ELSE) {
        selector->open_regions.items[region] = false;
        enter_region(selector);
    } else if (marker == KG_M_END_IF) {
        selector->open_regions.items[region] = false;
        KG_LAST(&selector->levels).region = KG_POP(outer_regions);
    } else if (marker == KG_M_LOOP) {
        KG_PUSH(selector->arena, &selector->levels,
                (Level){.start = selector->place, .region = region});
    } else {
        Level body = KG_POP(&selector->levels);
        KG_FOR_EACH (KgInstruction *, instruction, &body.code)
            KG_PUSH(selector->arena, &KG_LAST(&selector->levels).code, *instruction);
    }
    selector->level = loop_depth(selector);
    selector->open_read_count = 0;
}

static File flow_file(const Selector *selector, KgValue input) {
    return selector->prefers_vector[input] ? VECTOR : SCALAR;
}

// `merge` is the marker whose results the values flow to.
static void select_marker(Selector *selector, const KgInstruction *input,
                          const KgInstruction *merge, KgIds *outer_regions) {
    KgInstruction model = {.opcode = input->opcode,
                           .result_count = input->result_count,
                           .condition_count = input->condition_count ? 2 : 0};
    uint32_t count = flow_count(input);
    model.operand_count = model.condition_count + count;
    KgValue *operands = KG_NEW_ARRAY(selector->arena, KgValue, model.operand_count);
    for (uint32_t i = 0; i < count; i++) {
        KgValue value = source(selector, input, input->condition_count + i);
        if (!is_constant(selector->machine, value))
            value = kg_gfx_to_file(selector, value, flow_file(selector, merge->values[i]));
        operands[model.condition_count + i] = value;
    }
    // A loop's marker is the first of its own level, so that hoisted code comes before it.
    if (input->opcode == KG_M_LOOP)
        follow_nesting(selector, KG_M_LOOP, outer_regions);
    KgInstruction *marker =
        input->condition_count
            ? kg_gfx_append_test(selector, model, kg_gfx_test(selector, kg_operands(input)[0]),
                                 operands)
            : kg_gfx_append(selector, model, operands);
    if (input->opcode != KG_M_LOOP)
        follow_nesting(selector, input->opcode, outer_regions);
    for (uint32_t i = 0; i < input->result_count; i++) {
        bool is_bool = kg_value(selector->machine, input->values[i])->is_bool;
        KgValue result =
            kg_gfx_make_result(selector, marker, i, flow_file(selector, input->values[i]),
                               is_bool ? mask_size(selector->machine) : 1);
        kg_value(selector->machine, result)->is_bool = is_bool;
        selector->selected[input->values[i]] = result;
    }
}

static void select_trap(Selector *selector, const KgInstruction *input) {
    KgValue operands[2];
    kg_gfx_append_test(selector, (KgInstruction){.opcode = TRAP_IF, .operand_count = 2},
                       kg_gfx_test(selector, kg_operands(input)[0]), operands);
}

static bool select_instruction(Selector *selector, const KgInstruction *input) {
    unsigned opcode = input->opcode;
    bool makes_bool = input->result_count && kg_value(selector->machine, input->values[0])->is_bool;
    if (opcode == KG_M_COPY)
        define(selector, input, single(source(selector, input, 0)));
    else if (opcode <= KG_M_LANE_ID)
        define(selector, input, single(kg_gfx_select_given(selector, input)));
    else if (makes_bool || opcode == KG_M_SELECT || opcode == KG_M_FIRST_LANE)
        define(selector, input, single(kg_gfx_select_condition(selector, input)));
    else if (opcode <= KG_M_INSERT)
        define(selector, input, single(kg_gfx_select_integer(selector, input)));
    else if (opcode <= KG_M_SHIFT_RIGHT_WIDE)
        define(selector, input, kg_gfx_select_wide(selector, input));
    else if (kg_gfx_narrow_opcode(selector->machine, input))
        define(selector, input, single(kg_gfx_select_narrow(selector, input)));
    else if (opcode <= KG_M_CONVERT)
        define(selector, input, kg_gfx_select_float(selector, input));
    else if (opcode >= KG_M_SHUFFLE && opcode <= KG_M_SWAP_LANES)
        define(selector, input, kg_gfx_select_lanes(selector, input));
    else if (opcode == KG_M_LOAD || opcode == KG_M_STORE ||
             (opcode >= KG_M_ATOMIC && opcode <= KG_M_LOAD_TRANSPOSED))
        kg_gfx_select_access(selector, input);
    else if (opcode == KG_M_TENSOR_LOAD)
        kg_gfx_select_tensor(selector, input);
    else if (opcode == KG_M_BARRIER || opcode == KG_M_WAIT_ALL)
        kg_gfx_select_barrier(selector, input);
    else if (opcode == KG_M_TRAP)
        select_trap(selector, input);
    else if (opcode == KG_M_MFMA)
        kg_gfx_select_matrix(selector, input);
    else
        return false;
    return true;
}

static void select_postponed(Selector *selector, const KgInstruction *input) {
    if (input && !selector->selected[input->values[0]])
        select_instruction(selector, input);
}

// Unpacking waits for its first use, or the next marker: the wait for the load can then come
// later too, and meanwhile one register holds several values. Returns whether `input` waits.
static bool postpone(Selector *selector, KgInstruction *input) {
    for (uint32_t i = 0; selector->postponed.count && i < input->operand_count; i++)
        select_postponed(selector,
                         kg_defined_by(selector->machine, kg_operands(input)[i], KG_M_EXTRACT));
    while (kg_is_marker(input) && selector->postponed.count)
        select_postponed(selector, KG_POP(&selector->postponed));
    if (input->opcode == KG_M_EXTRACT)
        KG_PUSH(selector->arena, &selector->postponed, input);
    return input->opcode == KG_M_EXTRACT;
}

static bool select_all(Selector *selector, const uint32_t *partners) {
    KgMachine *machine = selector->machine;
    KgIds outer_regions = {0};
    for (uint32_t place = 0; place < machine->code.count; place++) {
        KgInstruction *input = machine->code.items[place];
        selector->place = place + 1;
        selector->location = input->location;
        if (postpone(selector, input))
            continue;
        if (kg_is_marker(input)) {
            select_marker(selector, input, merge_of(machine, partners, place), &outer_regions);
        } else if (!select_instruction(selector, input)) {
            kg_error(machine->context, input->location, "%s has no instruction for '%s'",
                     machine->chip->name, kg_opcode_info(machine, input->opcode).name);
            return false;
        }
        for (uint32_t i = 0; i < input->result_count; i++)
            selector->births.items[input->values[i]] = selector->place;
    }
    return true;
}

bool kg_gfx_select(KgMachine *machine) {
    KgArena *arena = kg_arena_create(machine->context);
    Selector selector = {.machine = machine,
                         .arena = arena,
                         .location = machine->location,
                         .selected = KG_NEW_ARRAY(arena, KgValue, machine->values.count),
                         .uses = kg_count_uses(machine, arena),
                         .prefers_vector = KG_NEW_ARRAY(arena, bool, machine->values.count)};
    const uint32_t *partners = kg_match_markers(machine, arena);
    machine->target = KG_NEW(machine->arena, Target);
    KG_EXTEND(arena, &selector.births, machine->values.count);
    KG_EXTEND(arena, &selector.levels, 1);
    enter_region(&selector);
    survey(&selector, partners);
    kg_gfx_select_entry(&selector);
    bool done = select_all(&selector, partners);
    if (done)
        replace_code(machine, &selector.levels.items[0].code);
    kg_arena_destroy(arena);
    if (done)
        kg_remove_dead_values(machine);
    return done;
}
