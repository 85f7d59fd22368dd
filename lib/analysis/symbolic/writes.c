// What a register or a `for_loop` dimension can hold anywhere: any of the values assigned to it,
// moved by any number of its own steps. Reading what was never written is a fault.
#include "analysis/symbolic/state.h"

static void note_write(KgSymbolic *symbolic, KgExpr name, KgExpr value) {
    const KgSymbol *symbol = kg_symbol(symbolic->kernel, name);
    uint32_t id = kg_symbol_id(symbolic->kernel, name);
    if (!has_facts(symbol->type) ||
        (symbol->kind == KG_DIMENSION && symbol->node->kind != KG_DIM_FOR_LOOP))
        return;
    KG_PUSH(symbolic->arena, &symbolic->writes, (Write){symbol->expr, value});
    KG_EXTEND(symbolic->arena, &symbolic->summaries, (size_t)id + 1);
    symbolic->summaries.items[id].writes++;
}

static void note_node(void *data, KgNode *node) {
    if (kg_node_is(node, KG_ROUTED))
        KG_FOR_EACH (const KgExpr, dimension, &node->access.elements)
            note_write(data, *dimension, 0);
    if (node->kind == KG_OP_SET_COORDINATE || node->kind == KG_OP_UNROLL)
        note_write(data, node->group.dimension, node->group.value);
    else if (node->result && node->kind != KG_OP_ALLOCATE)
        note_write(data, node->result, node->kind == KG_OP_ASSIGN ? node->assign.value : 0);
}

void kg_note_writes(KgSymbolic *symbolic) {
    kg_visit_nodes(&symbolic->kernel->control, note_node, symbolic);
}

// The `step` of `name = name + step` or `name - step`, or 0.
static KgExpr step_of(const KgKernel *kernel, const Write *write) {
    KgTerm term = kg_term(kernel, write->value);
    if (!write->value || (term.op != KG_ADD && term.op != KG_SUBTRACT))
        return 0;
    if (term.operands[0] == write->name)
        return term.operands[1];
    return term.op == KG_ADD && term.operands[1] == write->name ? term.operands[0] : 0;
}

// The writes to one name that a round has met.
typedef struct Tally {
    Stored values;
    bool has_values;
    uint64_t steps; // a common divisor
    uint32_t writes;
} Tally;

static void add_write(KgSymbolic *symbolic, Tally *tally, const Write *write, KgType type) {
    KgExpr step = step_of(symbolic->kernel, write);
    tally->writes++;
    if (step) {
        tally->steps = kg_gcd(tally->steps, kg_facts_multiple(kg_range_of(symbolic, step)));
        return;
    }
    KgFacts facts = write->value ? kg_range_of(symbolic, write->value) : kg_type_facts(type);
    if (tally->has_values)
        facts = kg_facts_either(facts, stored_facts(tally->values, type));
    tally->values = store_facts(facts);
    tally->has_values = true;
}

static KgFacts tally_facts(const Tally *tally, KgType type) {
    if (!tally->has_values)
        return kg_type_facts(type);
    KgFacts any_steps =
        kg_facts_multiply(kg_range_facts(0, UINT64_MAX), kg_exact_facts(tally->steps));
    return kg_facts_wrap(kg_facts_add(stored_facts(tally->values, type), any_steps), type);
}

// A name is unknown until its last write has been met. Returns whether a name with several writes
// came out with any facts, which the values between those writes have missed.
static bool summarise_once(KgSymbolic *symbolic, Tally *tallies) {
    bool missed = false;
    memset(tallies, 0, symbolic->summaries.count * sizeof *tallies);
    KG_FOR_EACH (const Write, write, &symbolic->writes) {
        uint32_t id = kg_symbol_id(symbolic->kernel, write->name);
        KgType type = kg_type_of(symbolic->kernel, write->name);
        Summary *summary = &symbolic->summaries.items[id];
        add_write(symbolic, &tallies[id], write, type);
        if (tallies[id].writes < summary->writes)
            continue;
        KgFacts facts = tally_facts(&tallies[id], type);
        summary->facts = store_facts(facts);
        summary->known = true;
        missed |=
            summary->writes > 1 && (facts.modulus != 1 || facts.high < kg_type_facts(type).high);
    }
    symbolic->epoch++;
    return missed;
}

static void summarise(KgSymbolic *symbolic) {
    size_t count = symbolic->summaries.count;
    Tally *tallies = KG_NEW_ARRAY(symbolic->arena, Tally, count);
    symbolic->summarised = symbolic->summarising = true;
    symbolic->epoch++;
    if (summarise_once(symbolic, tallies))
        summarise_once(symbolic, tallies);
    symbolic->summarising = false;
    kg_release(symbolic->arena, tallies, count * sizeof *tallies);
}

KgFacts kg_written_facts(KgSymbolic *symbolic, KgExpr name) {
    uint32_t id = kg_symbol_id(symbolic->kernel, name);
    KgType type = kg_type_of(symbolic->kernel, name);
    if (id >= symbolic->summaries.count)
        return kg_type_facts(type);
    if (!symbolic->summarised)
        summarise(symbolic);
    const Summary *summary = &symbolic->summaries.items[id];
    return summary->known ? stored_facts(summary->facts, type) : kg_type_facts(type);
}
