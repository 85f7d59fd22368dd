#include "test/analysis/generate.h"

#include "support/text.h"

enum { MAX_DIMENSIONS = 32 };

typedef struct Generator {
    KgArena *arena;
    KgRandom *random;
    const char *names[MAX_DIMENSIONS]; // the u32 names that an expression may use
    uint32_t name_count;
    bool store, wide;
    KgText coordinates;
} Generator;

static uint32_t below(Generator *generator, uint32_t limit) {
    return kg_random_below(generator->random, limit);
}

#define ONE_OF(generator, ...)                                                                     \
    ((const char *const[]){                                                                        \
        __VA_ARGS__}[below((generator), sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))])

static const char *small(Generator *generator) {
    return ONE_OF(generator, "1", "2", "2", "3", "4", "4", "6", "8", "8", "12", "16", "24", "32",
                  "64");
}

static const char *extent(Generator *generator) {
    if (generator->wide && !below(generator, 3))
        return ONE_OF(generator, "$w", "u64($a)", "u64(4294967297)", "u64($b) * 4");
    return below(generator, 3)
               ? small(generator)
               : ONE_OF(generator, "$a", "$b", "$b", "$c", "%n", "%m", "$b / 8", "$i", "$a + 1");
}

static const char *name(Generator *generator) {
    if (below(generator, 5))
        return generator->names[below(generator, generator->name_count)];
    return ONE_OF(generator, "$a", "$b", "$c", "%n", "%m");
}

// Each call draws one thing, so that the order of evaluation cannot matter.
static const char *fill(Generator *generator, const char *pattern, unsigned depth);

// The kind of u32 that indices are made of.
static const char *index_expr(Generator *generator, unsigned depth) {
    if (!depth || !below(generator, 6))
        return name(generator);
    return fill(generator,
                ONE_OF(generator, "(E + E)", "(E * C + E)", "(E * C + E)", "(E + C)", "(E - C)",
                       "(E - E)", "(E * E)", "(E * N + E)", "(E / C)", "(E % C)", "(E / N)",
                       "(E % N)", "(E >> 1)", "(E >> 3)", "(E << 2)", "(E & 7)", "(E & 28)",
                       "(E & ~7)", "(E ^ (E << 3))", "((E << 4) | (E & 15))", "shl_add(E, 3, E)",
                       "add_shl(E, E, 1)", "fma(E, C, E)", "min(E, E)", "max(E, C)",
                       "(mul_hi(E, 0xaaaaaaab) >> 2)", "mul_hi(E, 0x55555556)", "(E < E ? E : E)",
                       "u32(u64(E) * C / C)", "u32(i16(E))", "u32(i32(E) / C)"),
                depth - 1);
}

static const char *fill(Generator *generator, const char *pattern, unsigned depth) {
    KgText text = {.arena = generator->arena};
    for (; *pattern; pattern++) {
        if (*pattern == 'E' || *pattern == 'N')
            kg_text_put(&text, index_expr(generator, *pattern == 'E' ? depth : 0));
        else if (*pattern == 'C')
            kg_text_put(&text, small(generator));
        else
            kg_text_character(&text, *pattern);
    }
    return kg_text_string(&text);
}

static const char *integer_type(Generator *generator) {
    return ONE_OF(generator, "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64");
}

static const char *any_leaf(Generator *generator, const char *type) {
    const char *value =
        below(generator, 2)
            ? index_expr(generator, 1)
            : ONE_OF(generator, "$i", "$w", "i64(0)", "i64(1)", "i64(-1)", "i64(3)", "i64(-6)",
                     "i64(8)", "i64(63)", "i64(128)", "i64(-256)", "i64(0x80000000)",
                     "i64(0x7fffffff)", "i64(0x8000000000000000)", "i64(0x7fffffffffffffff)",
                     "(i32(%wi) - 20)", "(%wi < 7)");
    return kg_format(generator->arena, "%s(%s)", type, value);
}

// In its patterns, T is an operand of the type and X one of any type.
static const char *any_expr(Generator *generator, const char *type, unsigned depth) {
    if (!depth || !below(generator, 8))
        return any_leaf(generator, type);
    const char *pattern =
        ONE_OF(generator, "T + T", "T - T", "T * T", "T / T", "T % T", "T & T", "T | T", "T ^ T",
               "T << X", "T >> X", "-T", "~T", "X", "min(T, T)", "max(T, T)", "abs(T)",
               "fma(T, T, T)", "mul_hi(T, T)", "lshr(T, X)", "add_shl(T, T, X)", "shl_add(T, X, T)",
               "bit_extract(T, X, X)", "bit_select(T, T, T)", "T < T", "T <= T", "T == T",
               "T > T ? T : T", "T >= T && T != T", "!(T < T) || bool(T)");
    KgText text = {.arena = generator->arena};
    kg_text_format(&text, "%s(", type);
    for (; *pattern; pattern++) {
        if (*pattern == 'T' || *pattern == 'X')
            kg_text_put(&text, any_expr(generator, *pattern == 'T' ? type : integer_type(generator),
                                        depth - 1));
        else
            kg_text_character(&text, *pattern);
    }
    kg_text_character(&text, ')');
    return kg_text_string(&text);
}

static void add_name(Generator *generator, const char *text) {
    generator->names[generator->name_count++] = text;
}

static const char *comparison(Generator *generator) {
    return fill(generator,
                ONE_OF(generator, "E < E", "E <= N", "N * C + N < N", "N >= E", "N > C",
                       "N * C + C <= N && N < N", "!(E >= N || N < C)", "%g * 8 + N % 8 < $b",
                       "%k * C + N < %n"),
                2);
}

// Opens the frame, and makes the names that it gives available.
static void open_frame(Generator *generator, KgText *text) {
    kg_text_put(text, "kernel @random($P: ptr<f16> align(32), $a: u32, $b: u32 multiple_of(8), $c: "
                      "u32 multiple_of(6),"
                      " $i: i32 multiple_of(2), $w: u64 multiple_of(4)) {\n");
    kg_text_format(text, "launch(workgroup=[48], grid=[%s], wave=16)\n",
                   ONE_OF(generator, "$b / 8", "($a + 7) / 8", "$c", "5"));
    kg_text_put(text, "arguments {\n%n = $b\n%m = %n * 2\n}\ncoordinates {\n"
                      "%g = workgroup(0, stride=8)\n%wi = workitem(0, stride=4)\n%u = "
                      "unroll(size=3, stride=$a)\n");
    kg_text_format(text, "%%k = for_loop(size=%s, stride=16)\n", extent(generator));
    kg_text_format(text, "%%s = %s", ONE_OF(generator, "subdim(0, ", "adhoc("));
    kg_text_format(text, "size=%s, stride=2)\n", extent(generator));
    kg_text_format(text, "%s}\ncontrol {\n", kg_text_string(&generator->coordinates));
    generator->name_count = 0;
    add_name(generator, "%g");
    add_name(generator, "%wi");
    kg_text_format(text, "%%r = assign<u32>(%s)\n", index_expr(generator, 2));
    kg_text_format(
        text, "for_loop(%s) init {\n",
        ONE_OF(generator, "%k < $b / 8", "%k < ($a + 3) / 4", "%k * 4 < $c", "%k < 9", "%k <= %g"));
    kg_text_format(text, "%%k = assign<u32>(%s)\n} body {\nunroll(%%u) {\n",
                   ONE_OF(generator, "0", "0", "2", "%g * 4"));
    add_name(generator, "%k");
    add_name(generator, "%u");
    add_name(generator, below(generator, 2) ? "%r" : "%u");
    const char *given = ONE_OF(generator, "%s", "%s", "%s", "%k", "%g");
    kg_text_format(text, "set_coordinate(%%s, %s) {\n", index_expr(generator, 2));
    add_name(generator, "%s");
    kg_text_format(text, "conditional(%s) {\n",
                   below(generator, 2) ? comparison(generator) : "true");
    if (below(generator, 2))
        kg_text_put(text, "block {\n");
    else
        kg_text_format(text, "set_coordinate(%s, %s) {\n", given, index_expr(generator, 1));
}

static const char *close_frame(Generator *generator, KgText *text) {
    kg_text_format(text, "}\n}\n}\n}\n} increment {\n%%k = assign<u32>(%%k + %s)\n}\n}\n}\n",
                   ONE_OF(generator, "1", "1", "4", "6"));
    return kg_text_string(text);
}

const char *test_generate_expressions(KgArena *arena, KgRandom *random) {
    Generator generator = {.arena = arena, .random = random, .coordinates.arena = arena};
    KgText text = {.arena = arena};
    open_frame(&generator, &text);
    for (unsigned i = 0; i < 6; i++) {
        const char *type = integer_type(&generator);
        kg_text_format(&text, "%%any%u = assign<%s>(%s)\n", i, type,
                       any_expr(&generator, type, 1 + i / 2));
        kg_text_format(&text, "%%index%u = assign<u32>(%s)\n", i, index_expr(&generator, 3));
        kg_text_format(&text, "%%test%u = assign<bool>(%s)\n", i, comparison(&generator));
    }
    return close_frame(&generator, &text);
}

static const char *declare(Generator *generator) {
    const char *dimension = kg_format(generator->arena, "%%d%u", generator->name_count);
    kg_text_format(&generator->coordinates, "%s = subdim(0, size=%s", dimension, extent(generator));
    kg_text_format(&generator->coordinates, ", stride=%s)\n",
                   below(generator, 3) ? extent(generator) : "1");
    add_name(generator, dimension);
    return dimension;
}

// Some of the first `count` names, the newest and the last element dimension more often than not.
static const char *pick_inputs(Generator *generator, uint32_t count, Generator *picked) {
    KgText list = {.arena = generator->arena};
    picked->name_count = 0;
    for (uint32_t step = 0, start = below(generator, 3) ? 0 : below(generator, count); step < count;
         step++) {
        uint32_t i = (start + step) % count;
        if (i + 1 < count && below(generator, i + 2 == count ? 2 : 4))
            continue;
        kg_text_format(&list, "%s%s", picked->name_count ? ", " : "", generator->names[i]);
        add_name(picked, generator->names[i]);
    }
    return kg_text_string(&list);
}

static void add_edge(Generator *generator, const char *kind, const char *unknown, const char *known,
                     const char *keys) {
    bool store = generator->store;
    kg_text_format(&generator->coordinates, "%s %s -> %s%s\n", kind, store ? known : unknown,
                   store ? unknown : known, keys);
}

// Solves `whole`, or else some new dimensions, from the ones so far.
static void grow_graph(Generator *generator, const char *whole) {
    Generator picked = *generator;
    uint32_t count = generator->name_count, choice = below(generator, whole ? 7 : 10);
    const char *inputs = pick_inputs(generator, count, &picked);
    bool store = generator->store;
    whole = whole ? whole : declare(generator);
    if (choice < 3) {
        add_edge(generator, store ? "flatten" : "tile", whole, inputs, "");
    } else if (choice < 6) {
        add_edge(generator, store ? "join" : "split", whole, inputs, "");
    } else if (choice < 7) {
        const char *index =
            fill(&picked, ONE_OF(generator, "E", "E", "i32(E) - C", "i64(E) - i64(N)"), 2);
        add_edge(generator, "map", whole, inputs,
                 kg_format(generator->arena, " (index=%s)", index));
    } else {
        for (uint32_t more = 1 + below(generator, 2); more--;)
            whole = kg_format(generator->arena, "%s, %s", whole, declare(generator));
        add_edge(generator, store ? "tile" : "flatten", whole, generator->names[count - 1], "");
    }
}

const char *test_generate_access(KgArena *arena, KgRandom *random) {
    Generator generator = {.arena = arena,
                           .random = random,
                           .coordinates.arena = arena,
                           .names = {"%g", "%k", "%s", "%u", "%wi", "%row", "%e"},
                           .name_count = 7};
    generator.store = below(&generator, 2);
    generator.wide = !below(&generator, 4);
    kg_text_format(&generator.coordinates, "%%row = vgpr(size=2, stride=%s)\n", extent(&generator));
    kg_text_format(&generator.coordinates, "%%e = vgpr(size=%s, stride=1)\n",
                   ONE_OF(&generator, "2", "3", "4", "8"));
    for (uint32_t edges = below(&generator, 5); edges--;)
        grow_graph(&generator, NULL);
    kg_text_format(&generator.coordinates, "%%p = user($P, offset=%s",
                   ONE_OF(&generator, "0", "0", "1", "4", "$c"));
    if (below(&generator, 2))
        kg_text_format(&generator.coordinates, ", size=%s",
                       below(&generator, 2) ? extent(&generator) : "$b * $a");
    kg_text_put(&generator.coordinates, ")\n");
    grow_graph(&generator, "%p");
    KgText text = {.arena = arena};
    open_frame(&generator, &text);
    kg_text_format(&text, "%s%%p, elements=[%%row, %%e])\n",
                   generator.store ? "store_tiled<f16>(1.0, " : "%v = load_tiled<f16>(");
    return close_frame(&generator, &text);
}
