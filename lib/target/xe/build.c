// Makes selected instructions, with their constants where the encoding has room for them.
#include "target/xe/selector.h"

static KgInstruction *create(Selector *selector, Model model, const KgValue *operands) {
    KgMachine *machine = selector->machine;
    KgInstruction *instruction =
        kg_instruction_create(machine, &(KgInstruction){.opcode = model.opcode,
                                                        .type = model.type,
                                                        .variant = model.variant,
                                                        .flags = model.flags,
                                                        .bytes = model.bytes,
                                                        .immediate = model.immediate,
                                                        .location = selector->current->location,
                                                        .result_count = model.result_count,
                                                        .operand_count = model.operand_count});
    for (uint32_t i = 0; i < model.operand_count; i++)
        kg_operands(instruction)[i] = operands[i];
    for (uint32_t i = 0; i < model.result_count; i++) {
        KgValue value = instruction->values[i] = kg_value_create(machine, instruction);
        KgValueInfo *info = kg_value(machine, value);
        info->file = selector->uniform ? XE_SCALARS : XE_VECTORS;
        info->spread = selector->uniform ? KG_SAME_IN_WAVE : KG_PER_LANE;
        info->size = model.gives_qwords ? 2 : 1;
        KG_EXTEND(selector->arena, &selector->facts, value + 1);
        selector->facts.items[value].place = selector->place;
    }
    return instruction;
}

KgInstruction *kg_xe_append(Selector *selector, Model model, const KgValue *operands) {
    KgInstruction *instruction = create(selector, model, operands);
    KG_PUSH(selector->machine->arena, &selector->code, instruction);
    return instruction;
}

KgValue kg_xe_append_bool(Selector *selector, Model model, const KgValue *operands) {
    model.result_count = 1;
    KgValue value = kg_xe_append(selector, model, operands)->values[0];
    kg_value(selector->machine, value)->is_bool = true;
    kg_value(selector->machine, value)->file = XE_SCALARS;
    return value;
}

static bool is_invariant(const Selector *selector, const OpenLoop *loop, const KgValue *values,
                         uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!is_literal(selector, values[i]) &&
            selector->facts.items[values[i]].place >= loop->place)
            return false;
    return true;
}

bool kg_xe_is_invariant(const Selector *selector, KgValue value) {
    return selector->loops.count && is_invariant(selector, &KG_LAST(&selector->loops), &value, 1);
}

bool kg_xe_would_hoist(const Selector *selector, KgValue value, unsigned vectors) {
    return kg_xe_is_invariant(selector, value) &&
           KG_LAST(&selector->loops).spare[XE_VECTORS] >= vectors;
}

static uint64_t sharing_key(const Model *model, const KgValue *operands, XeFile file,
                            uint32_t scope) {
    uint64_t key = kg_hash_mix(kg_map_pair(scope, model->immediate), model->opcode * 2U + file);
    for (uint32_t i = 0; i < model->operand_count; i++)
        key = kg_hash_mix(key, operands[i]);
    return kg_hash_mix(key, model->flags);
}

// An equal instruction's result, if it was made for a place from `earliest` on.
static KgValue find_equal(const Selector *selector, uint64_t key, const Model *model,
                          const KgValue *operands, uint32_t earliest) {
    KgValue value = kg_map_get(&selector->shared, key);
    if (!value || selector->facts.items[value].place < earliest)
        return 0;
    const KgInstruction *other = kg_value(selector->machine, value)->definition;
    bool equal = other->opcode == model->opcode && other->immediate == model->immediate &&
                 other->flags == model->flags &&
                 !memcmp(kg_operands(other), operands, model->operand_count * sizeof *operands);
    return equal ? value : 0;
}

KgValue kg_xe_share(Selector *selector, Model model, const KgValue *operands, XeFile file,
                    unsigned size) {
    OpenLoop *loop = selector->loops.count ? &KG_LAST(&selector->loops) : NULL;
    if (loop && !is_invariant(selector, loop, operands, model.operand_count))
        loop = NULL;
    uint64_t key = loop ? sharing_key(&model, operands, file, 2 * loop->place + 1) : 0;
    KgValue value = loop ? find_equal(selector, key, &model, operands, loop->place - 1) : 0;
    if (value)
        return value;
    if (!loop || loop->spare[file] < size) {
        uint32_t reach = selector->machine->frugal ? 0 : SHARING_REACH;
        loop = NULL;
        key = sharing_key(&model, operands, file, 2 * selector->block_place);
        value = find_equal(selector, key, &model, operands,
                           (uint32_t)kg_max(selector->place, reach) - reach);
        if (value)
            return value;
    }
    model.result_count = 1;
    KgInstruction *instruction = create(selector, model, operands);
    value = instruction->values[0];
    KgValueInfo *info = kg_value(selector->machine, value);
    info->file = file;
    info->size = (uint8_t)size;
    selector->facts.items[value].uses = 2; // so that nothing absorbs it
    kg_map_put(selector->arena, &selector->shared, key, value);
    if (loop) {
        loop->spare[file] -= size;
        selector->facts.items[value].place = loop->place - 1;
        KG_PUSH(selector->arena, &loop->hoisted, instruction);
    } else {
        KG_PUSH(selector->machine->arena, &selector->code, instruction);
    }
    return value;
}

KgValue kg_xe_in_file(Selector *selector, KgValue value, XeFile file) {
    if (!is_literal(selector, value) && kg_value(selector->machine, value)->file == file)
        return value;
    Model model = {
        .opcode = XE_MOV, .operand_count = 1, .flags = file == XE_SCALARS ? XE_ONE_LANE : 0};
    return kg_xe_share(selector, model, &value, file, 1);
}

KgValue kg_xe_in_register(Selector *selector, KgValue value) {
    return is_literal(selector, value) ? kg_xe_in_file(selector, value, XE_SCALARS) : value;
}

// Three-source instructions have room for one integer of 16 bits.
static bool narrow_literal(Selector *selector, Source *source) {
    uint32_t bits = kg_value(selector->machine, source->value)->maximum;
    XeType type = source->view & XE_VIEW_TYPE;
    bool fits_signed = type == XE_D && bits + 0x8000 <= 0xffff;
    if (kg_xe_types[type].is_float ||
        (kg_xe_types[type].bytes == 4 && bits > 0xffff && !fits_signed))
        return false;
    if (kg_xe_types[type].bytes == 4)
        source->view = fits_signed ? XE_W : XE_UW;
    return true;
}

static void fold_negation(Selector *selector, Source *source) {
    const XeTypeInfo *type = &kg_xe_types[source->view & XE_VIEW_TYPE];
    uint32_t bits = kg_value(selector->machine, source->value)->maximum;
    source->value = literal(selector, type->is_float ? bits ^ 1U << (8 * type->bytes - 1) : -bits);
    source->view &= (uint8_t)~XE_VIEW_NEGATED;
}

static bool takes_literal(Selector *selector, XeOpcode opcode, Source *sources, unsigned index) {
    const XeOpcodeInfo *info = &kg_xe_opcodes[opcode];
    unsigned view = sources[index].view;
    if (view >= XE_VIEW_BYTE || kg_xe_types[view].bytes == 1)
        return false;
    if (info->sources == 3)
        return (index == 2 || (index == 0 && !is_literal(selector, sources[2].value))) &&
               narrow_literal(selector, &sources[index]);
    return opcode == XE_MOV || index == 1;
}

static void swap_sources(Source *sources) {
    Source first = sources[0];
    sources[0] = sources[1];
    sources[1] = first;
}

Model kg_xe_prepare(Selector *selector, XeOpcode opcode, unsigned view, Source *sources,
                    KgValue *operands) {
    const XeOpcodeInfo *info = &kg_xe_opcodes[opcode];
    Model model = {.opcode = opcode,
                   .flags = selector->uniform ? XE_ONE_LANE : 0,
                   .gives_qwords = xe_view_bytes(view) == 8 && opcode != XE_COMPARE,
                   .immediate = view,
                   .result_count = 1,
                   .operand_count = info->sources};
    if (info->traits & KG_M_COMMUTES && is_literal(selector, sources[0].value))
        swap_sources(sources);
    for (unsigned i = info->sources; i-- > 0;) {
        if (is_literal(selector, sources[i].value)) {
            if (sources[i].view & XE_VIEW_NEGATED)
                fold_negation(selector, &sources[i]);
            if (!takes_literal(selector, opcode, sources, i))
                sources[i].value = kg_xe_in_register(selector, sources[i].value);
        }
        operands[i] = sources[i].value;
        model.immediate |= (uint32_t)sources[i].view << 8 * (i + 1);
        if (kg_xe_types[sources[i].view & XE_VIEW_TYPE].is_float)
            xe_kernel(selector->machine)->uses_floats = true;
    }
    return model;
}

KgValue kg_xe_compute(Selector *selector, XeOpcode opcode, unsigned variant, unsigned view,
                      Source *sources) {
    KgValue operands[3];
    Model model = kg_xe_prepare(selector, opcode, view, sources, operands);
    model.variant = (uint8_t)variant;
    if (opcode == XE_COMPARE)
        return kg_xe_append_bool(selector, model, operands);
    return kg_xe_append(selector, model, operands)->values[0];
}

KgValue kg_xe_compare(Selector *selector, XeOpcode opcode, XeCondition condition, XeType type,
                      KgValue a, KgValue b) {
    static const uint8_t mirrored[] = {[XE_LT] = XE_GT, [XE_LE] = XE_GE, [XE_GT] = XE_LT,
                                       [XE_GE] = XE_LE, [XE_EQ] = XE_EQ, [XE_NE] = XE_NE};
    Source sources[] = {as(type, a), as(type, b)};
    if (is_literal(selector, a)) {
        swap_sources(sources);
        condition = mirrored[condition];
    }
    return kg_xe_compute(selector, opcode, condition, type, sources);
}

KgValue kg_xe_choose(Selector *selector, KgValue condition, KgValue a, KgValue b) {
    bool inverted = is_literal(selector, a);
    KgValue operands[] = {inverted ? kg_xe_in_register(selector, b) : a, inverted ? a : b,
                          condition};
    Model model = {.opcode = XE_CHOOSE,
                   .variant = inverted,
                   .flags = selector->uniform ? XE_ONE_LANE : 0,
                   .result_count = 1,
                   .operand_count = 3};
    return kg_xe_append(selector, model, operands)->values[0];
}

KgValue kg_xe_add3(Selector *selector, Source a, Source b, Source c) {
    Source sources[] = {a, b, c};
    if (is_literal(selector, b.value))
        swap_sources(sources);
    return kg_xe_compute(selector, XE_ADD3, 0, XE_D, sources);
}

const KgInstruction *kg_xe_absorbable(const Selector *selector, KgValue value) {
    if (is_literal(selector, value))
        return NULL;
    const ValueFacts *facts = &selector->facts.items[value];
    uint32_t reach = selector->machine->frugal ? 2 : SHARING_REACH;
    bool near = facts->place > selector->block_place && facts->place + reach >= selector->place;
    return near && facts->uses == 1 ? kg_value(selector->machine, value)->definition : NULL;
}

void kg_xe_replace(Selector *selector, unsigned result, KgValue value) {
    KgValue old = selector->current->values[result];
    selector->facts.items[old].replacement = value;
    if (is_literal(selector, value))
        return;
    const KgValueInfo *known = kg_value(selector->machine, old);
    KgValueInfo *info = kg_value(selector->machine, value);
    ValueFacts *facts = &selector->facts.items[value];
    // What is known where one value matters need not hold where another does.
    if (!facts->uses) {
        info->maximum = known->maximum;
        info->spread = known->spread;
        info->loop_depth = known->loop_depth;
    }
    facts->uses += selector->facts.items[old].uses;
}
