// The facts of expressions, from those of their leaves.
#include "analysis/symbolic/state.h"

enum { NARROWEST_WAVE = 8, WIDEST_WAVE = 64 };

KgSymbolic *kg_symbolic_create(KgKernel *kernel, KgArena *arena, uint32_t wave) {
    KgSymbolic *symbolic = KG_NEW(arena, KgSymbolic);
    *symbolic = (KgSymbolic){.kernel = kernel,
                             .arena = arena,
                             .wave = wave ? wave : kg_wave_size(kernel),
                             .bindings = {.kernel = kernel, .arena = arena},
                             .walk = {.kernel = kernel, .arena = arena},
                             .epoch = LASTING + 1};
    KG_EXTEND(arena, &symbolic->frames, 1);
    kg_note_writes(symbolic);
    return symbolic;
}

struct KgBindings *kg_symbolic_bindings(KgSymbolic *symbolic) {
    return &symbolic->bindings;
}

bool kg_size_is_promise(const KgKernel *kernel, KgExpr dimension) {
    const KgNode *node = kg_declaration(kernel, dimension);
    return node->kind != KG_DIM_SUBDIM && node->kind != KG_DIM_FOR_LOOP &&
           !kg_node_is(node, KG_MEMORY);
}

bool kg_is_below_size(KgSymbolic *symbolic, KgExpr dimension) {
    const Local *local = local_of(symbolic, dimension);
    if (local)
        return local->below_size;
    // Only a map can name a dimension that is not given, and no summary looks at a map.
    if (symbolic->summarising)
        return kg_size_is_promise(symbolic->kernel, dimension);
    return kg_node_is(kg_declaration(symbolic->kernel, dimension), KG_HARDWARE);
}

KgFacts kg_below_size(KgSymbolic *symbolic, KgExpr dimension, KgFacts facts) {
    uint32_t wave = symbolic->wave;
    if (!wave)
        wave = kg_declaration(symbolic->kernel, dimension)->kind == KG_DIM_LANE ? WIDEST_WAVE
                                                                                : NARROWEST_WAVE;
    KgExpr size = kg_dimension_size(symbolic->kernel, dimension, wave);
    return size ? kg_facts_within(facts, 0, kg_range_of(symbolic, size).high - 1) : facts;
}

static KgFacts name_facts(KgSymbolic *symbolic, KgExpr name) {
    const KgSymbol *symbol = kg_symbol(symbolic->kernel, name);
    const Local *local = local_of(symbolic, name);
    KgFacts all = kg_type_facts(symbol->type);
    if (local)
        return stored_facts(local->facts, symbol->type);
    if (symbol->kind == KG_ARGUMENT)
        return kg_range_of(symbolic, symbol->node->argument.value);
    if (symbol->kind == KG_PARAMETER) {
        all.modulus = kg_max(symbol->node->parameter.multiple_of, 1);
        return kg_facts_within(all, all.low, all.high);
    }
    if (symbol->kind == KG_REGISTER || symbol->node->kind == KG_DIM_FOR_LOOP)
        return kg_written_facts(symbolic, symbol->expr);
    return kg_is_below_size(symbolic, name) ? kg_below_size(symbolic, name, all) : all;
}

static bool is_known(const KgSymbolic *symbolic, KgExpr expr) {
    uint32_t epoch = expr < symbolic->memos.count ? symbolic->memos.items[expr].epoch : 0;
    return epoch == LASTING || epoch == symbolic->epoch;
}

static KgFacts recall(const KgSymbolic *symbolic, KgExpr expr) {
    return stored_facts(symbolic->memos.items[expr].facts, kg_type_of(symbolic->kernel, expr));
}

// Something that the expression's facts depend on and that has none yet, or 0.
static KgExpr missing_input(const KgSymbolic *symbolic, KgExpr expr) {
    const KgKernel *kernel = symbolic->kernel;
    KgTerm term = kg_term(kernel, expr);
    unsigned inputs = kg_operators[term.op].arity;
    if (term.op == KG_SYMBOL && kg_symbol(kernel, expr)->kind == KG_ARGUMENT) {
        term.operands[0] = kg_declaration(kernel, expr)->argument.value;
        inputs = 1;
    }
    for (unsigned i = 0; i < inputs; i++)
        if (has_facts(kg_type_of(kernel, term.operands[i])) &&
            !is_known(symbolic, term.operands[i]))
            return term.operands[i];
    return 0;
}

static KgFacts compute(KgSymbolic *symbolic, KgExpr expr) {
    const KgKernel *kernel = symbolic->kernel;
    KgTerm term = kg_term(kernel, expr);
    uint64_t bits;
    if (kg_is_constant(kernel, expr, &bits))
        return kg_exact_facts(kg_integer_value(term.type, bits));
    if (kg_is_name(kernel, expr))
        return name_facts(symbolic, expr);
    KgFacts operands[3] = {0};
    for (unsigned i = 0; i < kg_operators[term.op].arity; i++) {
        if (!has_facts(kg_type_of(kernel, term.operands[i])))
            return kg_type_facts(term.type);
        operands[i] = recall(symbolic, term.operands[i]);
    }
    return kg_facts_apply(term.op, term.type, kg_type_of(kernel, term.operands[0]), operands);
}

__attribute__((noinline)) static void learn(KgSymbolic *symbolic, KgExpr expr) {
    uint32_t base = symbolic->pending.count; // a leaf may call back for a size or a summary
    KG_PUSH(symbolic->arena, &symbolic->pending, expr);
    while (symbolic->pending.count > base) {
        KgExpr next = KG_LAST(&symbolic->pending), input = missing_input(symbolic, next);
        if (input) {
            KG_PUSH(symbolic->arena, &symbolic->pending, input);
            continue;
        }
        Stored facts = store_facts(compute(symbolic, next));
        bool lasting = !kg_has(symbolic->kernel, next, KG_HAS_RUN_TIME);
        KG_EXTEND(symbolic->arena, &symbolic->memos, (size_t)next + 1);
        symbolic->memos.items[next] = (Memo){facts, lasting ? LASTING : symbolic->epoch};
        symbolic->pending.count--;
    }
}

KgFacts kg_range_of(KgSymbolic *symbolic, KgExpr expr) {
    if (!is_known(symbolic, expr))
        learn(symbolic, expr);
    return recall(symbolic, expr);
}

KgFacts kg_facts(KgSymbolic *symbolic, KgExpr expr) {
    KgTerm term = kg_term(symbolic->kernel, expr);
    if (!has_facts(term.type))
        return kg_type_facts(KG_U64);
    KgFacts facts = kg_range_of(symbolic, expr);
    if (!facts.modulus || term.op < KG_LESS || term.op > KG_GREATER_EQUAL)
        return facts;
    symbolic->divisions.count = 0;
    for (int outcome = 0; outcome < 2; outcome++) {
        Sum margin = kg_comparison_margin(symbolic, expr, outcome);
        if (kg_prove(symbolic, &margin))
            return kg_exact_facts(outcome);
    }
    return facts;
}
