// Random matrix operations. Their inputs are small integers, so that every order of a sum gives
// the same result.
#include "stress/generator.h"

enum { ROW_BYTES = 32, DWORD = 4 };

static const KgType input_types[] = {KG_F16, KG_BF16, KG_I8, KG_U8, KG_F16, KG_F32};

static const char *small_start(Generator *generator, KgType type) {
    static const char *const starts[] = {"0", "0", "3", "i32(%noise >> 29) - 3"};
    return TEXT(generator, "%s(%s)", kg_type_name(type), ONE_OF(generator, starts));
}

// Opens nothing, an `unroll` or a `for_loop`, of two rounds. Returns what closes it.
static const char *open_rounds(Generator *generator, const char **round) {
    *round = "0";
    if (one_in(generator, 3))
        return NULL;
    bool unrolled = one_in(generator, 2);
    *round = fresh(generator, "%k");
    kg_stress_coordinate(generator, "%s = %s(size=2)", *round, unrolled ? "unroll" : "for_loop");
    if (unrolled)
        kg_stress_line(generator, "unroll(%s) {", *round);
    else
        kg_stress_line(generator, "for_loop(%s < 2) init { %s = assign<u32>(0) } body {", *round,
                       *round);
    KG_PUSH(generator->arena, &generator->variables,
            (Variable){*round, KG_U32, 1, IN_WORKGROUP, .size = 2});
    generator->place.depth++;
    return unrolled ? "}"
                    : TEXT(generator, "} increment { %s = assign<u32>(%s + 1) }", *round, *round);
}

static void close_rounds(Generator *generator, const char *closer) {
    if (!closer)
        return;
    generator->place.depth--;
    generator->variables.count--;
    kg_stress_line(generator, "%s", closer);
}

static const char *load_operand(Generator *generator, KgType type, uint32_t count) {
    const char *name = fresh(generator, "%v");
    kg_stress_load(generator, name, type, count, "");
    return name;
}

typedef struct Product {
    KgType a, b;
    uint32_t size, share; // M and N, and the elements of an input in each lane
    const char *layout;
} Product;

static KgType any_narrow(Generator *generator) {
    return (KgType)(KG_F8E4M3 + below(generator, KG_E8M0 - KG_F8E4M3));
}

// Half are as deep as an instruction of some chip, and the others have to be made to fit.
static Product plan_product(Generator *generator) {
    bool wmma = generator->wave == 32, narrow = one_in(generator, 2);
    Product plan = {.size = wmma || one_in(generator, 2) ? 16 : 32,
                    .layout = wmma ? "wmma" : "mfma"};
    plan.a = plan.b = narrow ? any_narrow(generator) : ONE_OF(generator, input_types);
    if (kg_is_float(plan.a) && one_in(generator, narrow ? 2 : 8))
        plan.b = any_narrow(generator);
    plan.share =
        narrow ? 8U << 2 * below(generator, 2) : kg_type_packing(plan.a) << below(generator, 3);
    if (one_in(generator, 4))
        plan.share = 1 + below(generator, 12);
    if (!wmma && plan.share % 2 == 0 && (plan.share == 32) != one_in(generator, 6))
        plan.layout = "mfma_split";
    return plan;
}

// Buffers hold scales near 1, and so must what lies beyond them.
static const char *scale_keys(Generator *generator, const Product *plan) {
    KgText keys = {.arena = generator->arena};
    if (plan->a != plan->b)
        kg_text_format(&keys, ", b_type=%s", kg_type_name(plan->b));
    if (!kg_is_float(plan->a) || !one_in(generator, plan->share == 32 ? 1 : 4))
        return kg_text_string(&keys);
    uint32_t count = plan->share % 2 == 0 && one_in(generator, 5) ? 2 : 1;
    for (const char *side = "ab"; *side; side++) {
        const char *scale = one_in(generator, 5) ? "0.5" : fresh(generator, "%v");
        if (*scale == '%')
            kg_stress_load(generator, scale, KG_E8M0, count, ", fill=1.0");
        if (!one_in(generator, 5))
            kg_text_format(&keys, ", scale_%c=%s", *side, scale);
    }
    if (count > 1)
        kg_text_format(&keys, ", scale_block=%u", plan->share / count);
    return kg_text_string(&keys);
}

static bool multiply(Generator *generator) {
    Product plan = plan_product(generator);
    KgType sum = kg_accumulator_type(plan.a);
    uint32_t count = plan.size * plan.size / generator->wave;
    const char *result = fresh(generator, "%acc"), *start = small_start(generator, sum), *round;
    kg_stress_line(generator, "%s = assign<%s>(%s, count=%u%s)", result, kg_type_name(sum), start,
                   count, one_in(generator, 2) ? ", reg=agpr" : "");
    const char *closer = open_rounds(generator, &round);
    const char *a = load_operand(generator, plan.a, plan.share);
    const char *b = one_in(generator, 8) ? "2" : load_operand(generator, plan.b, plan.share);
    const char *keys = scale_keys(generator, &plan);
    kg_stress_line(generator, "%s = multiply<%s>(%s, %s, %s, shape=[%u, %u, %u], layout=%s%s)",
                   result, kg_type_name(plan.a), a, b, one_in(generator, 8) ? start : result,
                   plan.size, plan.size, plan.share * generator->wave / plan.size, plan.layout,
                   keys);
    close_rounds(generator, closer);
    add_register(generator, result, sum, count, false);
    return true;
}

// Each of these but the first breaks one condition of inject-dpasw.
typedef enum Flaw {
    FLAWLESS,
    WAVES_DIFFER,
    MASKS_DIFFER,
    OVERWRITTEN,
    READ_ELSEWHERE,
    FLAW_COUNT
} Flaw;

typedef struct Systolic {
    KgType type;
    bool paired; // written as dpasw already
    uint32_t repeat, parts;
    uint32_t share; // elements of one part of A in each lane
    Flaw flaw;
    const char *source, *a, *c;
} Systolic;

static const char *part_of(Generator *generator, const char *name, uint32_t part, uint32_t length) {
    return TEXT(generator, "%s[%u:%u]", name, part * length, (part + 1) * length);
}

static void load_rows(Generator *generator, const Systolic *plan, const char *round) {
    uint32_t block = plan->share * generator->wave;
    const char *own = plan->flaw == WAVES_DIFFER || plan->paired ? " + (%wave & 1) * 4" : "";
    const char *mask = plan->flaw == MASKS_DIFFER ? ", mask=%wave != 1"
                       : one_in(generator, 6)     ? ", mask=%gx != 1"
                                                  : "";
    for (uint32_t part = 0; part < plan->parts; part++)
        kg_stress_line(generator, "%s = send_load<%s>(%s, %s * %u + %u%s%s)",
                       part_of(generator, plan->a, part, plan->share), kg_type_name(plan->type),
                       plan->source, round, plan->parts * block, part * block, own, mask);
    if (plan->flaw == OVERWRITTEN)
        kg_stress_line(generator, "%s[%u] = assign<%s>(2)", plan->a, below(generator, plan->share),
                       kg_type_name(plan->type));
    if (plan->flaw == READ_ELSEWHERE)
        kg_stress_line(generator, "%%sum = assign<u32>(%%sum + u32(%s[%u]))", plan->a,
                       below(generator, plan->share * plan->parts));
}

static void multiply_rows(Generator *generator, const Systolic *plan) {
    const char *b = load_operand(generator, plan->type, ROW_BYTES / kg_type_bytes(plan->type));
    for (uint32_t part = 0; part < plan->parts; part++) {
        const char *c = part_of(generator, plan->c, part, plan->repeat);
        kg_stress_line(generator, "%s = %s<%s>(%s, %s, %s, repeat=%u)", c,
                       plan->paired ? "dpasw" : "dpas", kg_type_name(plan->type), c, b,
                       part_of(generator, plan->a, part, plan->share), plan->repeat);
    }
}

static Systolic plan_systolic(Generator *generator) {
    static const uint32_t repeats[] = {8, 8, 8, 4, 4, 2, 6, 1, 3, 7};
    Systolic plan = {.type = input_types[below(generator, KG_COUNT_OF(input_types) - 1)]};
    plan.repeat = ONE_OF(generator, repeats);
    plan.parts = 1 + below(generator, 2);
    plan.flaw = one_in(generator, 2) ? FLAWLESS : (Flaw)below(generator, FLAW_COUNT);
    plan.paired = one_in(generator, 3) && plan.repeat % 2 == 0 && wave_count(generator) % 2 == 0 &&
                  generator->place.together &&
                  (!generator->chip || kg_chip_has(generator->chip, KG_FEATURE_DPASW));
    uint32_t dwords = (plan.repeat >> plan.paired) * ROW_BYTES / DWORD;
    plan.share = (dwords + generator->wave - 1) / generator->wave * kg_type_packing(plan.type);
    return plan;
}

static bool systolic(Generator *generator) {
    Systolic plan = plan_systolic(generator);
    KgType sum = kg_accumulator_type(plan.type);
    uint32_t count = plan.repeat * plan.parts, elements = plan.share * plan.parts;
    plan.source =
        kg_stress_block_source(generator, plan.type, 2 * elements * generator->wave + DWORD);
    if (!plan.source)
        return false;
    plan.a = fresh(generator, "%a");
    plan.c = fresh(generator, "%acc");
    kg_stress_line(generator, "%s = allocate<%s>(count=%u)", plan.a, kg_type_name(plan.type),
                   elements);
    kg_stress_line(generator, "%s = allocate<%s>(count=%u%s)", plan.c, kg_type_name(sum), count,
                   one_in(generator, 6) ? kg_stress_permutation(generator, count) : "");
    kg_stress_line(generator, "%s = assign<%s>(%s)", plan.c, kg_type_name(sum),
                   small_start(generator, sum));
    const char *round, *closer = open_rounds(generator, &round);
    load_rows(generator, &plan, round);
    multiply_rows(generator, &plan);
    if (one_in(generator, 4))
        multiply_rows(generator, &plan);
    close_rounds(generator, closer);
    add_register(generator, plan.c, sum, count, false);
    return true;
}

bool kg_stress_matrix(Generator *generator) {
    const KgChip *chip = generator->chip;
    if (!has_full_mask(generator) || generator->place.repeats > 4 ||
        (chip && chip->matrix_wave != generator->wave))
        return false;
    return (generator->wave >= 32 ? multiply : systolic)(generator);
}
