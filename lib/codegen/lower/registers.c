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
    *count = symbol->type == KG_BOOL ? symbol->count : kg_dwords_of(symbol->type, symbol->count);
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

// The one or two dwords of a register that hold these bits.
static void read_window(const Lowering *lowering, uint32_t first, uint32_t offset, uint32_t length,
                        KgValue window[2]) {
    window[0] = value_of(lowering, first + offset / 32);
    window[1] = offset % 32 + length > 32 ? value_of(lowering, first + offset / 32 + 1) : 0;
}

KgScalar kg_lower_read(Lowering *lowering, KgExpr name, uint32_t element, bool slots) {
    const KgSymbol *symbol = kg_symbol(lowering->kernel, name);
    uint32_t count, first = kg_lower_variables(lowering, name, &count),
                    bits = kg_type_bits(symbol->type);
    uint32_t begin = 0; // elements are read from the first on, so a part's start is found once
    if (name != symbol->expr && !element)
        kg_map_put(lowering->arena, &lowering->part_starts, name,
                   first_element(lowering, name, &count));
    if (name != symbol->expr)
        begin = kg_map_get(&lowering->part_starts, name);
    bool several = kg_has(lowering->kernel, name, KG_HAS_ELEMENTS);
    uint32_t slot = slot_of(lowering, name, begin + (several ? element : 0), slots);
    if (bits < 64 && !is_packed(symbol))
        return (KgScalar){.low = value_of(lowering, first + slot)};
    KgValue window[2];
    read_window(lowering, first, slot * bits, bits, window);
    return kg_lower_element_at(lowering, symbol->type, window, slot * bits % 32);
}

// Whether the name's elements lie in its variables as they would in memory.
static bool is_dense(const Lowering *lowering, KgExpr name, bool slots) {
    const KgSymbol *symbol = kg_symbol(lowering->kernel, name);
    return (is_packed(symbol) || kg_type_bits(symbol->type) >= 32) &&
           (slots || !kg_register_permutation(lowering->kernel, name).count);
}

static bool names_dwords(const Lowering *lowering, KgExpr expr, bool slots) {
    return kg_is_name(lowering->kernel, expr) && kg_has(lowering->kernel, expr, KG_HAS_ELEMENTS) &&
           is_dense(lowering, expr, slots);
}

// Whether it is a `?:` that takes all its narrow elements from one side, where they lie packed.
static bool selects_dwords(const Lowering *lowering, KgExpr expr) {
    const KgKernel *kernel = lowering->kernel;
    KgTerm term = kg_term(kernel, expr);
    if (term.op != KG_SELECT || !(term.flags & KG_HAS_ELEMENTS) || kg_type_packing(term.type) == 1)
        return false;
    for (int i = 0; i < 3; i++)
        if (kg_has(kernel, term.operands[i], KG_HAS_ELEMENTS) &&
            !names_dwords(lowering, term.operands[i], false))
            return false;
    return true;
}

bool kg_lower_keeps_dwords(const Lowering *lowering, KgExpr expr) {
    return names_dwords(lowering, expr, false) || selects_dwords(lowering, expr);
}

static KgValue *pack(Lowering *lowering, KgType type, const KgScalar *elements, uint32_t count) {
    KgValue *dwords = kg_lower_new_dwords(lowering, type, count);
    for (uint32_t i = 0; i < count; i++)
        kg_lower_put_element(lowering, type, dwords, i, elements[i]);
    return dwords;
}

static KgValue *operand_dwords(Lowering *lowering, KgExpr expr, uint32_t count, bool slots) {
    KgType type = kg_type_of(lowering->kernel, expr);
    if (!names_dwords(lowering, expr, slots))
        return pack(lowering, type, kg_lower_elements(lowering, expr, count, slots), count);
    KgValue *dwords = kg_lower_new_dwords(lowering, type, count), window[2];
    uint32_t bits = kg_type_bits(type), unused, first = kg_lower_variables(lowering, expr, &unused),
             offset = first_element(lowering, expr, &unused) * bits;
    for (uint32_t done = 0; done < count * bits; done += 32) {
        uint32_t length = (uint32_t)kg_min(count * bits - done, 32);
        read_window(lowering, first, offset + done, length, window);
        kg_lower_copy_bits(lowering, dwords, done, window, offset % 32, length);
    }
    return dwords;
}

KgValue *kg_lower_dwords(Lowering *lowering, KgExpr expr, uint32_t count, bool slots) {
    if (!selects_dwords(lowering, expr))
        return operand_dwords(lowering, expr, count, slots);
    KgTerm term = kg_term(lowering->kernel, expr);
    KgValue truth = kg_lower_value(lowering, term.operands[0]).low;
    KgValue *chosen = operand_dwords(lowering, term.operands[1], count, false);
    const KgValue *other = operand_dwords(lowering, term.operands[2], count, false);
    for (uint32_t i = 0; i < kg_dwords_of(term.type, count); i++)
        chosen[i] = kg_emit_select(&lowering->emitter, truth, chosen[i], other[i]);
    return chosen;
}

static void write_slots(Lowering *lowering, KgExpr name, uint32_t slot, uint32_t count,
                        const KgValue *dwords) {
    const KgSymbol *symbol = kg_symbol(lowering->kernel, name);
    uint32_t bits = kg_type_bits(symbol->type), begin = slot * bits, end = begin + count * bits,
             first = kg_lower_variables(lowering, name, &count);
    for (uint32_t offset = begin, next; offset < end; offset = next) {
        uint32_t variable = first + offset / 32, limit = (offset / 32 + 1) * 32;
        next = (uint32_t)kg_min(limit, end);
        bool fills = offset % 32 == 0 && (next == limit || next == symbol->count * bits);
        KgScalar dword = {.low = fills ? 0 : lowering->variables.items[variable].value};
        kg_lower_copy_bits(lowering, &dword.low, offset % 32, dwords, offset - begin,
                           next - offset);
        if (symbol->register_class == KG_SGPR)
            dword = kg_lower_first_lane(lowering, dword);
        kg_lower_set(lowering, variable, dword.low);
    }
}

void kg_lower_write(Lowering *lowering, KgExpr name_or_part, const KgScalar *elements, bool slots) {
    const KgSymbol *symbol = kg_symbol(lowering->kernel, name_or_part);
    uint32_t count, first = kg_lower_variables(lowering, name_or_part, &count),
                    begin = first_element(lowering, name_or_part, &count);
    if (is_packed(symbol) && is_dense(lowering, name_or_part, slots)) {
        write_slots(lowering, name_or_part, begin, count,
                    pack(lowering, symbol->type, elements, count));
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        KgScalar element = symbol->register_class == KG_SGPR
                               ? kg_lower_first_lane(lowering, elements[i])
                               : elements[i];
        uint32_t slot = slot_of(lowering, name_or_part, begin + i, slots);
        if (is_packed(symbol)) {
            write_slots(lowering, name_or_part, slot, 1, &element.low);
        } else if (kg_type_bits(symbol->type) == 64) {
            kg_lower_set(lowering, first + 2 * slot, element.low);
            kg_lower_set(lowering, first + 2 * slot + 1, element.high);
        } else {
            kg_lower_set(lowering, first + slot, element.low);
        }
    }
}

void kg_lower_write_dwords(Lowering *lowering, KgExpr name_or_part, const KgValue *dwords,
                           bool slots) {
    uint32_t count, begin = first_element(lowering, name_or_part, &count);
    if (is_dense(lowering, name_or_part, slots)) {
        write_slots(lowering, name_or_part, begin, count, dwords);
        return;
    }
    KgType type = kg_type_of(lowering->kernel, name_or_part);
    lowering->elements.count = 0;
    for (uint32_t i = 0; i < count; i++)
        KG_PUSH(lowering->arena, &lowering->elements,
                kg_lower_element_at(lowering, type, dwords, i * kg_memory_bits(type)));
    kg_lower_write(lowering, name_or_part, lowering->elements.items, slots);
}
