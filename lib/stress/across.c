// Random operations across lanes.
#include "stress/generator.h"

// A lane that is sure to be active.
static const char *active_lane(Generator *generator) {
    if (has_full_mask(generator) && one_in(generator, 2))
        return TEXT(generator, "%%lane ^ %u", below(generator, generator->wave));
    if (has_full_mask(generator))
        return kg_stress_below(generator, (Spread)below(generator, IN_LANE + 1), generator->wave);
    if (generator->place.unmasked)
        return TEXT(generator, "%s %% (%%lane + 1)", kg_stress_below(generator, IN_LANE, 64));
    return generator->place.has_lane ? "to_scalar(%lane)" : "%lane";
}

bool kg_stress_shuffle(Generator *generator) {
    KgType type = any_type(generator);
    uint32_t count = kg_stress_count(generator, type);
    const char *value = kg_stress_temporary(generator, type, count);
    kg_stress_line(generator, "%s = shuffle<%s>(%s, %s)", value, kg_type_name(type), value,
                   active_lane(generator));
    add_register(generator, value, type, count, false);
    return true;
}

bool kg_stress_exchange(Generator *generator) {
    if (!has_full_mask(generator))
        return false;
    KgType type = one_in(generator, 3) ? KG_E8M0 : any_type(generator);
    uint32_t groups = 1U << below(generator, 4),
             count = groups << (groups < 8 ? below(generator, 2) : 0);
    const char *value = kg_stress_temporary(generator, type, count);
    kg_stress_line(generator, "%s = exchange<%s>(%s, width=%u)", value, kg_type_name(type), value,
                   generator->wave / groups);
    add_register(generator, value, type, count, false);
    return true;
}

bool kg_stress_reduce(Generator *generator) {
    static const char *const operations[] = {"add", "min", "max"};
    KgType type = any_type(generator);
    if (!(kg_types[type].family & KG_NUMBERS))
        return false;
    bool across = !one_in(generator, 3);
    uint32_t count = across ? 1 + below(generator, 2) : kg_stress_count(generator, type);
    const char *value = kg_stress_temporary(generator, type, count),
               *result = fresh(generator, "%v");
    kg_stress_line(generator, "%s = reduce<%s>(%s, op=%s, over=%s)", result, kg_type_name(type),
                   value, ONE_OF(generator, operations), across ? "wave" : "elements");
    add_register(generator, result, type, across ? count : 1, false);
    return true;
}

bool kg_stress_seed(Generator *generator) {
    const char *state = fresh(generator, "%v");
    const char *seed = kg_stress_expression(generator, (Wanted){KG_U32, 1, IN_LAUNCH});
    kg_stress_line(generator, "%s = seed_prng(%s%s)", state, seed,
                   one_in(generator, 4) ? "" : ", add_tid=true");
    add_register(generator, state, KG_U32, 1, false);
    return true;
}
