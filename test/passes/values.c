#include "test/passes/values.h"

#include <inttypes.h>

#include "ir/evaluate.h"
#include "ir/print.h"

const char *kernel_text(const char *statements) {
    KgText head = {.arena = test_context->arena}, dimensions = head, loads = head;
    for (KgType type = KG_BOOL; type < KG_POINTER; type++) {
        const char *t = kg_type_name(type);
        kg_text_format(&head, "%s$X.%s: ptr<%s>, $p.%s: %s", head.size ? ", " : "", t, t, t, t);
        if (kg_is_integer(type))
            kg_text_format(&head, ", $m.%s: %s multiple_of(%d)", t, t, MULTIPLE);
        kg_text_format(&dimensions, "%%X.%s = user($X.%s)\npass_through %%X.%s -> %%wi\n", t, t, t);
        for (const char *name = "xy"; *name; name++)
            kg_text_format(&loads, "%%%c.%s = load_vgpr<%s>(%%X.%s)\n", *name, t, t, t);
    }
    return kg_format(test_context->arena,
                     "kernel @k(%s) {\nlaunch(workgroup=[%d], grid=[1])\ncoordinates {\n"
                     "%%wi = workitem(0)\n%%u = adhoc(size=%d)\n%s}\n"
                     "control {\n%sset_coordinate(%%u, %%y.u32) {\n%s}\n}\n}\n",
                     kg_text_string(&head), WORKGROUP_SIZE, LOOP_SIZE, kg_text_string(&dimensions),
                     kg_text_string(&loads), statements);
}

static uint64_t *value_named(Values *values, KgName name) {
    KG_EXTEND(test_context->arena, &values->bits, (size_t)name + 1);
    return &values->bits.items[name];
}

static uint64_t *value_of(Values *values, KgExpr symbol) {
    return value_named(values, kg_symbol(values->kernel, symbol)->name);
}

static bool leaf_value(void *values, KgExpr leaf, uint64_t *bits) {
    *bits = *value_of(values, leaf);
    return true;
}

static void evaluate_statement(void *data, KgNode *node) {
    Values *values = data;
    if (node->kind != KG_OP_ASSIGN && node->kind != KG_DECLARE_ARGUMENT)
        return;
    uint64_t bits = 0;
    kg_evaluate(values->kernel,
                node->kind == KG_OP_ASSIGN ? node->assign.value : node->argument.value, leaf_value,
                values, &bits);
    *value_of(values, node->result) = bits;
}

static void evaluate_kernel(Values *values) {
    kg_visit_nodes(&values->kernel->arguments, evaluate_statement, values);
    kg_visit_nodes(&values->kernel->control, evaluate_statement, values);
}

Pair transform(const char *statements, const char *pipeline) {
    const char *text = kernel_text(statements), *result = optimise(text, pipeline);
    return (Pair){pipeline, result, .before.kernel = parse_module(text)->kernels.items[0],
                  .after.kernel = parse_module(result)->kernels.items[0]};
}

void set_input(Pair *pair, const char *name, uint64_t bits) {
    KgName id = kg_intern_string(test_context, name);
    *value_named(&pair->before, id) = *value_named(&pair->after, id) = bits;
}

uint64_t result_of(Pair *pair, const char *name) {
    return *value_named(&pair->after, kg_intern_string(test_context, name));
}

static void report_difference(Pair *pair, const KgNode *node) {
    KgKernel *kernel = pair->before.kernel;
    KgText inputs = {.arena = test_context->arena};
    KgWalk walk = {.kernel = kernel, .arena = test_context->arena};
    const KgIds *order = kg_walk(&walk, node->assign.value);
    KG_FOR_EACH (const KgExpr, leaf, order)
        if (kg_is_name(kernel, *leaf))
            kg_text_format(&inputs, " %s=%#" PRIx64, kg_symbol_name(kernel, *leaf),
                           *value_of(&pair->before, *leaf));
    const char *line =
        strstr(pair->result,
               kg_format(test_context->arena, "%s = ", kg_symbol_name(kernel, node->result)));
    ck_abort_msg("%s turns %s into %.*s, which differs at%s", pair->pipeline,
                 kg_expr_text(kernel, node->assign.value), (int)strcspn(line, "\n"), line,
                 kg_text_string(&inputs));
}

void compare(Pair *pair) {
    evaluate_kernel(&pair->before);
    evaluate_kernel(&pair->after);
    const KgRegion *statements = &KG_LAST(&pair->before.kernel->control)->group.body;
    KG_FOR_EACH (KgNode *const, node, statements) {
        KgName name = kg_symbol(pair->before.kernel, (*node)->result)->name;
        if (*value_named(&pair->before, name) != *value_named(&pair->after, name))
            report_difference(pair, *node);
    }
}

uint64_t edge_value(KgRandom *random, KgType type) {
    static const double floats[] = {0, -0.0, 1, -1, 2, 0.5, 3, 1e8, -1e8, 5e9, 80, 0x1p-14, 0x1p15};
    uint64_t any = kg_random_next(random), power = (uint64_t)1 << any % kg_type_bits(type);
    if (kg_is_float(type) && kg_random_below(random, 4))
        return kg_float_bits(type, floats[any % KG_COUNT_OF(floats)]);
    const uint64_t choices[] = {any,   any % 3,   -(any % 4), any % 70, power,
                                power, power - 1, power + 1,  -power,   any >> any % 64};
    return choices[kg_random_below(random, KG_COUNT_OF(choices))] & kg_type_mask(type);
}
