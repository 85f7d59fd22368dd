// Each expression rewrite against direct evaluation, on seeded random expressions at edge values.
#include <stdlib.h>

#include "ir/print.h"
#include "test/passes/values.h"

enum { EXPRESSIONS = 60, TRIALS = 24 };

static const KgType types[] = {KG_I8,  KG_U8,  KG_I16, KG_U16, KG_I32, KG_U32, KG_I32, KG_U32,
                               KG_I64, KG_U64, KG_I64, KG_U64, KG_F32, KG_F16, KG_BOOL};

static void draw_inputs(Pair *pair, KgRandom *random) {
    KgKernel *kernel = pair->before.kernel;
    KG_FOR_EACH (const KgExpr, expr, &kernel->symbols) {
        const KgSymbol *symbol = kg_symbol(kernel, *expr);
        uint64_t bits = symbol->type == KG_POINTER ? 0 : edge_value(random, symbol->type);
        if (symbol->kind == KG_PARAMETER && symbol->node->parameter.multiple_of)
            bits = (uint64_t)(kg_integer_value(symbol->type, bits) / MULTIPLE * MULTIPLE) &
                   kg_type_mask(symbol->type);
        set_input(pair, kg_symbol_name(kernel, *expr), bits);
    }
    set_input(pair, "%wi", edge_value(random, KG_U32) % WORKGROUP_SIZE);
    uint64_t u = kg_min(edge_value(random, KG_U8), LOOP_SIZE - 1);
    set_input(pair, "%u", u);
}

typedef struct Generator {
    KgKernel *kernel;
    KgRandom random;
    KgExpr recent[KG_TYPE_COUNT];
} Generator;

static uint32_t below(Generator *generator, uint32_t limit) {
    return kg_random_below(&generator->random, limit);
}

static KgExpr symbol_named(const KgKernel *kernel, const char *text) {
    KgName name = kg_intern_string(test_context, text);
    KG_FOR_EACH (const KgExpr, symbol, &kernel->symbols)
        if (kg_symbol(kernel, *symbol)->name == name)
            return *symbol;
    return 0;
}

static KgExpr generate_constant(Generator *generator, KgType type) {
    return kg_constant(generator->kernel, type, edge_value(&generator->random, type));
}

static KgExpr generate_leaf(Generator *generator, KgType type) {
    static const char *const stems[] = {"%x", "%y", "$p", "$m"};
    KgKernel *kernel = generator->kernel;
    uint32_t choice = below(generator, 9);
    if (choice < 3)
        return kg_convert(kernel, type, symbol_named(kernel, choice ? "%wi" : "%u"));
    if (choice == 3)
        return generate_constant(generator, type);
    if (choice == 4 && generator->recent[type])
        return generator->recent[type];
    const char *stem = stems[below(generator, kg_is_integer(type) ? 4 : 3)];
    return symbol_named(kernel, kg_format(kernel->arena, "%s.%s", stem, kg_type_name(type)));
}

static KgOperator pick_operator(Generator *generator) {
    static const KgOperator common[] = {KG_ADD,    KG_ADD,       KG_SUBTRACT,   KG_MULTIPLY,
                                        KG_DIVIDE, KG_REMAINDER, KG_SHIFT_LEFT, KG_SHIFT_RIGHT,
                                        KG_AND,    KG_CONVERT,   KG_MULTIPLY};
    if (below(generator, 3))
        return common[below(generator, KG_COUNT_OF(common))];
    KgOperator op = KG_NEGATE + below(generator, KG_OPERATOR_COUNT - KG_NEGATE);
    return op == KG_TO_SCALAR || op == KG_STOCHASTIC ? KG_NEGATE : op;
}

static KgExpr generate(Generator *generator, KgType type, unsigned depth);

static KgExpr generate_operation(Generator *generator, KgOperator op, KgType type, unsigned depth) {
    const KgOperatorInfo *info = &kg_operators[op];
    KgType other = types[below(generator, KG_COUNT_OF(types))];
    if (op == KG_CONVERT || op == KG_BITCAST)
        return (op == KG_CONVERT ? kg_convert : kg_bitcast)(generator->kernel, type,
                                                            generate(generator, other, depth));
    KgExpr operands[3] = {0};
    for (unsigned i = 0; i < info->arity; i++) {
        KgType wanted = info->roles[i] == KG_ROLE_CONDITION ? KG_BOOL : info->result ? other : type;
        operands[i] = i && below(generator, 2) ? generate_constant(generator, wanted)
                                               : generate(generator, wanted, depth);
    }
    return kg_make(generator->kernel, op, operands[0], operands[1], operands[2]);
}

static KgExpr generate(Generator *generator, KgType type, unsigned depth) {
    while (depth && below(generator, 8)) {
        KgOperator op = pick_operator(generator);
        if (!(kg_operators[op].takes & kg_types[type].family) && kg_operators[op].result != type)
            continue;
        KgExpr expr = generate_operation(generator, op, type, depth - 1);
        if (kg_type_of(generator->kernel, expr) == type && !kg_type_error(generator->kernel, expr))
            return generator->recent[type] = expr;
    }
    return generate_leaf(generator, type);
}

static const char *generate_statements(Generator *generator) {
    KgText text = {.arena = test_context->arena};
    for (unsigned i = 0; i < EXPRESSIONS; i++) {
        KgType type = types[below(generator, KG_COUNT_OF(types))];
        memset(generator->recent, 0, sizeof generator->recent);
        KgExpr expr = generate(generator, type, 2 + i % 3);
        kg_text_format(&text, "%%r%u = assign<%s>(%s)\n", i, kg_type_name(type),
                       kg_expr_text(generator->kernel, expr));
    }
    return kg_text_string(&text);
}

static const char *const pipelines[] = {"convert-propagation",
                                        "expand-division",
                                        "simplify",
                                        "expand-exp",
                                        "multiply-to-shift",
                                        "reassociate",
                                        "combine-shifts",
                                        "fuse",
                                        "fast-arithmetic",
                                        "clean-arguments",
                                        "clean-arguments<arithmetic=0>",
                                        "propagate-constants"};

// KG_SEEDS in the environment asks for a longer search.
START_TEST(random_expressions_keep_their_values) {
    const char *seeds = getenv("KG_SEEDS");
    Generator generator = {.kernel = parse_module(kernel_text(""))->kernels.items[0],
                           .random = {(uint64_t)_i}};
    unsigned changed = 0;
    for (unsigned long round = seeds ? strtoul(seeds, NULL, 10) : 25; round--;) {
        Pair pair = transform(generate_statements(&generator), pipelines[_i]);
        changed += pair.after.kernel->terms.count != pair.before.kernel->terms.count;
        for (unsigned trial = 0; trial < TRIALS; trial++) {
            draw_inputs(&pair, &generator.random);
            compare(&pair);
        }
    }
    ck_assert_uint_gt(changed, 0);
}
END_TEST

void add_expression_tests(TCase *tests) {
    tcase_add_loop_test(tests, random_expressions_keep_their_values, 0, KG_COUNT_OF(pipelines));
}
