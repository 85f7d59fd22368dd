// Registers as variables. Elements under 32 bits share a dword, as they do in memory, so that a
// tile goes from a load to a store or around a loop without being taken apart.
#include "analysis/bindings.h"
#include "codegen/lower/lowering.h"

static bool is_packed(const KgSymbol *symbol) {
    return symbol->count > 1 && kg_type_packing(symbol->type) > 1;
}

uint32_t kg_lower_variables(Lowering *lowering, KgExpr name, uint32_t *count) {
    const KgSymbol *symbol = kg_symbol(lowering->kernel, name);
    uint32_t *first = &lowering->first_variable[kg_symbol_id(lowering->kernel, name)];
    *count = symbol->type == KG_BOOL ? symbol->count
                                     : (symbol->count * kg_type_bytes(symbol->type) + 3) / 4;
    if (*first)
        return *first;
    *first = lowering->variables.count;
    for (uint32_t i = 0; i < *count; i++)
        KG_PUSH(lowering->arena, &lowering->variables,
                (Variable){.scalar = symbol->register_class == KG_SGPR,
                           .is_bool = symbol->type == KG_BOOL});
    return *first;
}

void kg_lower_set(Lowering *lowering, uint32_t variable, KgValue value) {
    KgValue *current = &lowering->variables.items[variable].value;
    if (lowering->open_arms)
        KG_PUSH(lowering->arena, &lowering->journal, (Change){variable, *current});
    *current = value;
}

void kg_lower_forget(Lowering *lowering, KgExpr name) {
    uint32_t count, first = kg_lower_variables(lowering, name, &count);
    for (uint32_t i = 0; i < count; i++)
        kg_lower_set(lowering, first + i, 0);
}

uint32_t kg_lower_open_arm(Lowering *lowering) {
    lowering->open_arms++;
    return lowering->journal.count;
}

Changes kg_lower_close_arm(Lowering *lowering, uint32_t start, bool keep_scalars) {
    Changes changes = {0};
    uint32_t mark = ++lowering->marks, kept = start;
    for (uint32_t i = start; i < lowering->journal.count; i++) {
        Change before = lowering->journal.items[i];
        Variable *variable = &lowering->variables.items[before.variable];
        if (variable->mark == mark)
            continue;
        variable->mark = mark;
        if (keep_scalars && variable->scalar) {
            lowering->journal.items[kept++] = before;
            continue;
        }
        KG_PUSH(lowering->arena, &changes, (Change){before.variable, variable->value});
        variable->value = before.value;
    }
    lowering->journal.count = --lowering->open_arms ? kept : 0;
    return changes;
}

KgValue kg_lower_or_anything(const Lowering *lowering, uint32_t variable, KgValue value) {
    if (value)
        return value;
    return lowering->variables.items[variable].is_bool ? kg_truth(lowering->machine, false)
                                                       : kg_dword(lowering->machine, 0);
}

KgValue kg_lower_choose(Lowering *lowering, KgValue truth, KgValue chosen, KgValue other) {
    return !chosen  ? other
           : !other ? chosen
                    : kg_emit_select(&lowering->emitter, truth, chosen, other);
}

static KgValue value_of(const Lowering *lowering, uint32_t variable) {
    return kg_lower_or_anything(lowering, variable, lowering->variables.items[variable].value);
}

static uint32_t first_element(const Lowering *lowering, KgExpr name_or_part, uint32_t *count) {
    uint32_t begin, end;
    kg_part_range(kg_symbolic_bindings(lowering->symbolic), name_or_part, &begin, &end);
    *count = end - begin;
    return begin;
}

static uint32_t slot_of(const Lowering *lowering, KgExpr name, uint32_t element, bool slots) {
    KgIds permutation = kg_register_permutation(lowering->kernel, name);
    return permutation.count && !slots ? permutation.items[element] : element;
}

KgScalar kg_lower_read(Lowering *lowering, KgExpr name, uint32_t element, bool slots) {
    const KgSymbol *symbol = kg_symbol(lowering->kernel, name);
    uint32_t count, first = kg_lower_variables(lowering, name, &count),
                    bytes = kg_type_bytes(symbol->type);
    uint32_t begin = 0; // elements are read from the first on, so a part's start is found once
    if (name != symbol->expr && !element)
        kg_map_put(lowering->arena, &lowering->part_starts, name,
                   first_element(lowering, name, &count));
    if (name != symbol->expr)
        begin = kg_map_get(&lowering->part_starts, name);
    bool several = kg_has(lowering->kernel, name, KG_HAS_ELEMENTS);
    uint32_t slot = slot_of(lowering, name, begin + (several ? element : 0), slots);
    if (bytes == 8)
        return (KgScalar){value_of(lowering, first + 2 * slot),
                          value_of(lowering, first + 2 * slot + 1)};
    if (!is_packed(symbol))
        return (KgScalar){.low = value_of(lowering, first + slot)};
    KgValue dword = value_of(lowering, first + slot * bytes / 4);
    return (KgScalar){
        .low = kg_emit_extract(&lowering->emitter, symbol->type, dword, slot * bytes % 4)};
}

// `dword` is 0 if nothing in it need be kept.
static KgValue insert(Lowering *lowering, KgValue dword, KgValue element, uint32_t offset,
                      uint32_t bytes) {
    if (!dword && !offset)
        return kg_low_bytes(lowering->machine, element, bytes);
    KgInstruction model = {.opcode = KG_M_INSERT, .bytes = bytes, .immediate = offset};
    return kg_emit_value(&lowering->emitter, model, dword ? dword : kg_dword(lowering->machine, 0),
                         element, 0);
}

void kg_lower_write(Lowering *lowering, KgExpr name_or_part, const KgScalar *elements, bool slots) {
    const KgSymbol *symbol = kg_symbol(lowering->kernel, name_or_part);
    uint32_t count, first = kg_lower_variables(lowering, name_or_part, &count),
                    bytes = kg_type_bytes(symbol->type);
    uint32_t begin = first_element(lowering, name_or_part, &count);
    bool in_order = slots || !kg_register_permutation(lowering->kernel, name_or_part).count;
    for (uint32_t i = 0; i < count; i++) {
        KgScalar element = symbol->register_class == KG_SGPR
                               ? kg_lower_first_lane(lowering, elements[i])
                               : elements[i];
        uint32_t slot = slot_of(lowering, name_or_part, begin + i, slots);
        if (bytes == 8) {
            kg_lower_set(lowering, first + 2 * slot, element.low);
            kg_lower_set(lowering, first + 2 * slot + 1, element.high);
        } else if (is_packed(symbol)) {
            uint32_t variable = first + slot * bytes / 4, offset = slot * bytes % 4;
            bool fills =
                in_order && !offset && kg_min(slot + 4 / bytes, symbol->count) <= begin + count;
            KgValue kept = fills ? 0 : lowering->variables.items[variable].value;
            kg_lower_set(lowering, variable, insert(lowering, kept, element.low, offset, bytes));
        } else {
            kg_lower_set(lowering, first + slot, element.low);
        }
    }
}

void kg_lower_pack(Lowering *lowering, KgType type, const KgScalar *elements, uint32_t count,
                   KgIds *dwords) {
    uint32_t bytes = kg_type_bytes(type);
    for (uint32_t i = 0; i < count; i++) {
        KgScalar element = type == KG_BOOL
                               ? kg_expand_convert(&lowering->emitter, KG_U8, type, elements[i])
                               : elements[i];
        uint32_t offset = i * bytes % 4;
        KgValue dword =
            bytes < 4 ? insert(lowering, offset ? KG_POP(dwords) : 0, element.low, offset, bytes)
                      : element.low;
        KG_PUSH(lowering->arena, dwords, dword);
        if (element.high)
            KG_PUSH(lowering->arena, dwords, element.high);
    }
}

void kg_lower_unpack(Lowering *lowering, KgType type, const KgValue *dwords, uint32_t count,
                     Scalars *elements) {
    uint32_t bytes = kg_type_bytes(type);
    for (uint32_t i = 0; i < count; i++) {
        KgScalar element = {dwords[i * bytes / 4], bytes == 8 ? dwords[2 * i + 1] : 0};
        if (bytes < 4)
            element.low = kg_emit_extract(&lowering->emitter, type, element.low, i * bytes % 4);
        if (type == KG_BOOL)
            element = kg_expand_convert(&lowering->emitter, type, KG_U8, element);
        KG_PUSH(lowering->arena, elements, element);
    }
}
