// Random atomics. Their order is open, so either each work-item has an element to itself, or the
// updates commute and nobody looks at the old values.
#include "stress/generator.h"

static const char *const operations[] = {"min", "max", "add", "exchange", "compare_exchange",
                                         "and", "or",  "xor"};
enum { FIRST_ORDERED = 3, COMPARING = 4, FIRST_BITWISE = 5 };

static bool is_atomic(KgType type) {
    return kg_is_float(type) ? !kg_is_storage(type) : kg_type_bits(type) >= 32;
}

static const char *scope(Generator *generator) {
    return one_in(generator, 5) ? ", scope=device" : "";
}

static void update_own(Generator *generator, const Access *access, const char *memory) {
    KgType type = access->type;
    uint32_t count = access->shape.count;
    uint32_t op = below(generator, kg_is_float(type) ? FIRST_BITWISE : KG_COUNT_OF(operations));
    const char *value = kg_stress_expression(generator, (Wanted){type, count, IN_LANE});
    const char *result = one_in(generator, 4) ? NULL : fresh(generator, "%v");
    const char *compare =
        op == COMPARING ? TEXT(generator, ", compare=%s(%%noise %% 3)", kg_type_name(type)) : "";
    kg_stress_line(generator, "%s%satomic<%s>(%s, %s, op=%s%s%s%s)", result ? result : "",
                   result ? " = " : "", kg_type_name(type), value, memory, operations[op], compare,
                   access->shape.elements, scope(generator));
    if (result)
        add_register(generator, result, type, count, false);
}

// Sums of small integers are exact in any order, in 32 bits and more.
static void update_together(Generator *generator, KgType type, const char *memory, uint32_t size) {
    uint32_t op =
        below(generator, kg_is_float(type) ? 2 + (kg_type_bits(type) > 16) : 2 * FIRST_ORDERED);
    op += op < FIRST_ORDERED ? 0 : FIRST_BITWISE - FIRST_ORDERED;
    const char *place = kg_stress_below(generator, one_in(generator, 4) ? IN_WAVE : IN_LANE, size);
    const char *value =
        kg_is_float(type) && op == 2
            ? TEXT(generator, "%s(%s)", kg_type_name(type), kg_stress_below(generator, IN_LANE, 4))
            : kg_stress_expression(generator, (Wanted){type, 1, IN_LANE});
    kg_stress_line(generator, "set_coordinate(%s, %s) { atomic<%s>(%s, %s, op=%s%s) }", memory,
                   place, kg_type_name(type), value, memory, operations[op], scope(generator));
}

static void update_global(Generator *generator, KgType type) {
    if (one_in(generator, 2)) {
        Access access = kg_stress_plan_global(
            generator, type, (Shape){.count = 1 + below(generator, 2), .store = true});
        const char *memory = kg_stress_memory(generator, access.user);
        kg_stress_connect(generator, memory, access.region.index, true);
        update_own(generator, &access, memory);
        return;
    }
    Pointer *output = kg_stress_pointer(generator, type, true);
    uint32_t size = 1 + below(generator, 9), offset = output->used;
    output->used += size;
    const char *user = kg_stress_user(generator, output, kg_stress_size(generator, size), offset);
    update_together(generator, type, kg_stress_memory(generator, user), size + 1);
}

static void update_shared(Generator *generator, KgType type) {
    const char *lds = kg_stress_start_shared(generator, type, generator->items);
    Access access = kg_stress_plan_shared(generator, type, (Shape){.count = 1, .store = true}, 0);
    kg_stress_write_store(generator, TEXT(generator, "%s(%%noise >> 30)", kg_type_name(type)),
                          &access, lds, true);
    if (one_in(generator, 2)) {
        update_own(generator, &access, lds);
    } else {
        kg_stress_line(generator, "barrier");
        update_together(generator, type, lds, 1 + below(generator, generator->items));
    }
    kg_stress_line(generator, "barrier");
    const char *result = fresh(generator, "%v");
    const char *view = TEXT(generator, "lds_view<%s>(%s)", kg_type_name(type), lds);
    kg_stress_write_load(generator, result, &access, kg_stress_memory(generator, view), true, "");
    add_register(generator, result, type, 1, false);
}

bool kg_stress_atomic(Generator *generator) {
    KgType type = any_type(generator);
    if (!is_atomic(type))
        return false;
    bool shared = one_in(generator, 2) && kg_stress_claim_shared(generator, type, generator->items);
    (shared ? update_shared : update_global)(generator, type);
    return true;
}
