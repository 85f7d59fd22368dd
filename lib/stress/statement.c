// Random assignments and control flow. A register is visible only in the region that defines it and
// in those inside, where the mask can only shrink, so no lane reads what it never wrote.
#include "stress/generator.h"

enum { MAX_DEPTH = 4, MAX_REPEATS = 16, MAX_ROUNDS = 4 };

static uint32_t live_dwords(const Generator *generator) {
    uint32_t dwords = 0;
    KG_FOR_EACH (const Variable, variable, &generator->variables)
        if (variable->is_register)
            dwords += variable->count * (kg_type_bits(variable->type) == 64 ? 2 : 1);
    return dwords;
}

static void retire(Generator *generator, uint32_t position) {
    Variable variable = generator->variables.items[position];
    generator->variables.items[position] = KG_POP(&generator->variables);
    if (!variable.is_register)
        return;
    if (variable.count % kg_byte_group(variable.type) == 0 &&
        (variable.count > 3 || one_in(generator, 2)))
        kg_stress_store(generator, variable.name, variable.type, variable.count);
    else
        for (uint32_t i = 0; i < variable.count; i++)
            kg_stress_line(generator, "%%sum = assign<u32>(%%sum * 31 + %s)",
                           kg_stress_digest(generator, variable.type,
                                            variable.count > 1
                                                ? TEXT(generator, "%s[%u]", variable.name, i)
                                                : variable.name));
    if (one_in(generator, 8))
        kg_stress_line(generator, "deallocate(%s)", variable.name);
}

void kg_stress_retire_all(Generator *generator) {
    while (generator->variables.count > generator->place.first_variable)
        retire(generator, generator->variables.count - 1);
}

static void make_room(Generator *generator) {
    uint32_t first = generator->place.first_variable;
    while (generator->variables.count > first &&
           live_dwords(generator) > generator->dword_budget * 2 / 3)
        retire(generator, first + below(generator, generator->variables.count - first));
}

// A scalar register takes the first active lane's value, if there is sure to be one.
static Spread readable_by(const Generator *generator, bool scalar) {
    return scalar && !generator->place.has_lane ? IN_WAVE : IN_LANE;
}

static bool define(Generator *generator) {
    static const char *const classes[] = {", reg=sgpr", ", reg=agpr", "", "", "", ""};
    KgType type = any_type(generator);
    uint32_t class = below(generator, KG_COUNT_OF(classes)),
             count = kg_stress_count(generator, type);
    bool scalar = class == 0, uniform = one_in(generator, 6);
    count = scalar ? (uint32_t)kg_min(count, 2) : count;
    Wanted wanted = {type, count, uniform ? IN_WAVE : readable_by(generator, scalar)};
    const char *name = fresh(generator, scalar ? "%s" : "%v");
    kg_stress_line(generator, "%s = assign<%s>(%s%s%s)", name, kg_type_name(type),
                   kg_stress_expression(generator, wanted),
                   count > 1 ? TEXT(generator, ", count=%u", count) : "", classes[class]);
    add_register(generator, name, type, count, scalar);
    if (uniform && !scalar) {
        KG_LAST(&generator->variables).spread = IN_WAVE;
        KG_LAST(&generator->variables).writable = false;
    }
    return true;
}

static bool overwrite(Generator *generator) {
    Variable target = {0};
    uint32_t seen = 0;
    KG_FOR_EACH (const Variable, variable, &generator->variables)
        if (variable->writable && one_in(generator, ++seen))
            target = *variable;
    if (!seen)
        return false;
    uint32_t count = one_in(generator, 2) ? target.count : 1 + below(generator, target.count);
    const char *part = kg_stress_part(generator, &target, count);
    Wanted wanted = {target.type, count, readable_by(generator, !target.per_lane)};
    if (target.per_lane && one_in(generator, 5))
        kg_stress_load(generator, part, target.type, count, "");
    else
        kg_stress_line(generator, "%s = assign<%s>(%s)", part, kg_type_name(target.type),
                       kg_stress_expression(generator, wanted));
    return true;
}

const char *kg_stress_permutation(Generator *generator, uint32_t count) {
    uint32_t *slots = KG_NEW_ARRAY(generator->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = below(generator, i + 1);
        slots[i] = slots[other];
        slots[other] = i;
    }
    KgText text = {.arena = generator->arena};
    for (uint32_t i = 0; i < count; i++)
        kg_text_format(&text, "%s%u", i ? ", " : ", permute=[", slots[i]);
    kg_text_character(&text, ']');
    return kg_text_string(&text);
}

static bool allocate(Generator *generator) {
    KgType type = any_type(generator);
    uint32_t count = kg_stress_count(generator, type);
    const char *name = fresh(generator, "%v"), *each = fresh(generator, "%u");
    kg_stress_line(generator, "%s = allocate<%s>(count=%u%s)", name, kg_type_name(type), count,
                   one_in(generator, 2) ? kg_stress_permutation(generator, count) : "");
    kg_stress_coordinate(generator, "%s = unroll(size=%u)", each, count);
    KG_PUSH(generator->arena, &generator->variables,
            (Variable){each, KG_U32, 1, IN_WORKGROUP, .size = count, .unrolled = true});
    kg_stress_line(generator, "unroll(%s) { %s[%s] = assign<%s>(%s) }", each, name, each,
                   kg_type_name(type), kg_stress_expression(generator, (Wanted){type, 1, IN_LANE}));
    generator->variables.count--;
    add_register(generator, name, type, count, false);
    return true;
}

// Two chains in a block of their own, so that nothing before them is left unordered.
static bool fork_and_join(Generator *generator) {
    KgType type = any_type(generator);
    const char *name = kg_type_name(type), *left = fresh(generator, "v"),
               *right = fresh(generator, "v");
    kg_stress_line(generator, "block {");
    generator->place.depth++;
    kg_stress_line(generator, "#%s: %%%s = assign<%s>(%s)", left, left, name,
                   kg_stress_expression(generator, (Wanted){type, 1, IN_LANE}));
    kg_stress_load(generator, TEXT(generator, "#%s: %%%s", right, right), type, 1, ", after=[]");
    add_register(generator, TEXT(generator, "%%%s", left), type, 1, false);
    add_register(generator, TEXT(generator, "%%%s", right), type, 1, false);
    kg_stress_line(generator, "%%%s = assign<%s>(%s, after=[#%s, #%s])", left, name,
                   kg_stress_expression(generator, (Wanted){type, 1, IN_LANE}), left, right);
    generator->place.depth--;
    kg_stress_line(generator, "}");
    return true;
}

static bool without_result(Generator *generator) {
    static const char *const operations[] = {"nop", "wait_zero", "barrier"};
    if (one_in(generator, 2))
        kg_stress_line(generator, "assert(%s < 3, name=\"in \\\"range\\\"\")",
                       kg_stress_below(generator, IN_LANE, 3));
    else
        kg_stress_line(generator, "%s",
                       operations[below(generator, 2 + generator->place.together)]);
    return true;
}

// `given` is a dimension that the region may use, or NULL.
static void fill_region(Generator *generator, Place inside, const Variable *given) {
    Place outside = generator->place;
    uint32_t variables = generator->variables.count, shared = generator->shared.count;
    if (given)
        KG_PUSH(generator->arena, &generator->variables, *given);
    generator->place = inside;
    generator->place.depth++;
    generator->place.first_variable = generator->variables.count;
    kg_stress_statements(generator, 1 + below(generator, 3));
    if (one_in(generator, 2))
        overwrite(generator);
    kg_stress_retire_all(generator);
    generator->place = outside;
    generator->variables.count = variables;
    generator->shared.count = shared;
}

static bool conditional(Generator *generator) {
    static const char *const modes[] = {"branch", "exec", "exec", "branch_and_exec"};
    uint32_t mode = below(generator, KG_COUNT_OF(modes));
    bool branch = mode == 0, skips = mode == KG_COUNT_OF(modes) - 1;
    Spread spread = branch || one_in(generator, 6) ? (Spread)below(generator, IN_LANE) : IN_LANE;
    const char *condition = one_in(generator, 2)
                                ? kg_stress_expression(generator, (Wanted){KG_BOOL, 1, spread})
                                : TEXT(generator, "%s < 2", kg_stress_below(generator, spread, 4));
    Place inside = generator->place;
    inside.together &= branch ? spread <= IN_WORKGROUP : !skips;
    inside.unmasked &= branch;
    inside.has_lane &= branch || skips;
    kg_stress_line(generator, "conditional(%s, mode=%s) {", condition, modes[mode]);
    fill_region(generator, inside, NULL);
    if (one_in(generator, 2)) {
        kg_stress_line(generator, "} else {");
        fill_region(generator, inside, NULL);
    }
    kg_stress_line(generator, "}");
    return true;
}

static bool for_loop(Generator *generator) {
    Spread spread = (Spread)below(generator, IN_LANE);
    const char *name = fresh(generator, "%k"),
               *limit = kg_stress_below(generator, spread, MAX_ROUNDS + 1);
    bool sized = !one_in(generator, 4), down = one_in(generator, 5);
    kg_stress_coordinate(generator, sized ? "%s = for_loop(size=%d)" : "%s = for_loop", name,
                         MAX_ROUNDS + down);
    if (one_in(generator, 2))
        limit = TEXT(generator, "%u", 1 + below(generator, MAX_ROUNDS));
    if (spread == IN_WAVE) { // the body may change what it is made of
        kg_stress_line(generator, "%s.end = assign<u32>(%s, reg=sgpr)", name, limit);
        limit = TEXT(generator, "%s.end", name);
    }
    Place inside = generator->place;
    inside.together &= spread <= IN_WORKGROUP;
    inside.repeats *= MAX_ROUNDS;
    kg_stress_line(generator, "for_loop(%s %s %s) init { %s = assign<u32>(%s) } body {", name,
                   down ? "!=" : "<", down ? "0" : limit, name, down ? limit : "0");
    fill_region(generator, inside,
                &(Variable){name, KG_U32, 1, (Spread)kg_max(spread, IN_WORKGROUP),
                            .size = sized ? MAX_ROUNDS + down : 0});
    kg_stress_line(generator, "} increment { %s = assign<u32>(%s %s) }", name, name,
                   down                   ? "- 1"
                   : one_in(generator, 5) ? "+ 2"
                                          : "+ 1");
    return true;
}

static bool do_while(Generator *generator) {
    const char *name = fresh(generator, "%round");
    Place inside = generator->place;
    inside.together = inside.unmasked = false;
    inside.repeats *= MAX_ROUNDS;
    kg_stress_line(generator, "%s = assign<u32>(%s)", name,
                   kg_stress_below(generator, IN_LANE, MAX_ROUNDS));
    const char *also = one_in(generator, 3)
                           ? kg_stress_expression(generator, (Wanted){KG_BOOL, 1, IN_LANE})
                           : NULL;
    kg_stress_line(generator, "do_while(%s < %d%s%s) {", name, MAX_ROUNDS, also ? " && " : "",
                   also ? also : "");
    fill_region(generator, inside, &(Variable){name, KG_U32, 1, IN_LANE, .per_lane = true});
    kg_stress_line(generator, "  %s = assign<u32>(%s + 1)", name, name);
    kg_stress_line(generator, "}");
    return true;
}

static bool unroll(Generator *generator) {
    Variable given = {fresh(generator, "%u"), KG_U32, 1, IN_WORKGROUP, .unrolled = true};
    given.size = 1 + below(generator, MAX_ROUNDS);
    Place inside = generator->place;
    inside.repeats *= given.size;
    kg_stress_coordinate(generator, "%s = unroll(size=%u)", given.name, given.size);
    kg_stress_line(generator, "unroll(%s) {", given.name);
    fill_region(generator, inside, &given);
    kg_stress_line(generator, "}");
    return true;
}

// A value that is the same in a wave may still be a per-lane one to the language.
static bool set_coordinate(Generator *generator) {
    Spread spread = (Spread)(IN_WORKGROUP + below(generator, 3));
    Variable given = {fresh(generator, "%c"), KG_U32, 1, spread, .per_lane = spread >= IN_WAVE};
    given.size = 2 + below(generator, 3);
    kg_stress_coordinate(generator, "%s = adhoc(size=%u)", given.name, given.size);
    kg_stress_line(generator, "set_coordinate(%s, %s) {", given.name,
                   kg_stress_below(generator, spread, given.size));
    fill_region(generator, generator->place, &given);
    kg_stress_line(generator, "}");
    return true;
}

static bool group(Generator *generator) {
    kg_stress_line(generator, one_in(generator, 2) ? "scope {" : "block {");
    fill_region(generator, generator->place, NULL);
    kg_stress_line(generator, "}");
    return true;
}

typedef enum Nesting { FLAT, NESTS, REPEATS } Nesting;

static const struct {
    bool (*write)(Generator *generator);
    uint32_t weight;
    Nesting nesting;
} forms[] = {
    {define, 16, FLAT},
    {overwrite, 8, FLAT},
    {allocate, 2, FLAT},
    {fork_and_join, 1, FLAT},
    {without_result, 2, FLAT},
    {kg_stress_load_input, 8, FLAT},
    {kg_stress_load_scalar, 2, FLAT},
    {kg_stress_store_and_reload, 4, FLAT},
    {kg_stress_share, 3, FLAT},
    {kg_stress_transfer, 4, FLAT},
    {kg_stress_load_shared, 4, FLAT},
    {kg_stress_send, 4, FLAT},
    {kg_stress_send_2d, 2, FLAT},
    {kg_stress_atomic, 4, FLAT},
    {kg_stress_shuffle, 2, FLAT},
    {kg_stress_exchange, 1, FLAT},
    {kg_stress_reduce, 2, FLAT},
    {kg_stress_seed, 1, FLAT},
    {kg_stress_matrix, 5, FLAT},
    {conditional, 7, NESTS},
    {set_coordinate, 2, NESTS},
    {group, 1, NESTS},
    {for_loop, 3, REPEATS},
    {do_while, 2, REPEATS},
    {unroll, 2, REPEATS},
};

static bool try_statement(Generator *generator) {
    size_t form = 0;
    uint32_t total = 0;
    for (size_t i = 0; i < KG_COUNT_OF(forms); i++) {
        total += forms[i].weight;
        form = below(generator, total) < forms[i].weight ? i : form;
    }
    if (forms[form].nesting >= NESTS && generator->place.depth >= MAX_DEPTH)
        return false;
    if (forms[form].nesting == REPEATS && generator->place.repeats * MAX_ROUNDS > MAX_REPEATS)
        return false;
    return forms[form].write(generator);
}

void kg_stress_statements(Generator *generator, uint32_t count) {
    for (; count && generator->statements_left; count--) {
        generator->statements_left--;
        make_room(generator);
        while (!try_statement(generator))
            continue;
    }
}
