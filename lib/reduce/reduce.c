// Delta debugging. Each kind of cut is tried at all its places at once, then at halves of them, and
// so on down to single places, from the end of the file so that uses go before definitions. A
// candidate counts only if its text reads back, verifies and is smaller; so cuts may be careless.
#include "reduce/reduce.h"

#include "analysis/verify.h"
#include "grammar/parse.h"
#include "ir/print.h"
#include "passes/dead_coordinates.h"
#include "reduce/cut.h"

enum { LINE_WEIGHT = 60 }; // in bytes

typedef struct Step {
    const char *name;
    void (*cut)(KgCut *cut); // NULL removes the kernel
    unsigned variants;
    bool sweeps; // also removes the coordinates that are left unused
} Step;

// First what makes a run cheaper, then what removes most.
static const Step steps[] = {
    {"removing kernels", NULL, 1, false},
    {"removing samples", kg_cut_samples, 1, false},
    {"shrinking the launch", kg_cut_launch, 3, false},
    {"shrinking samples", kg_cut_sample_values, 3, false},
    {"removing operations", kg_cut_operations, 1, false},
    {"removing order", kg_cut_order, 1, false},
    {"opening regions", kg_cut_regions, 2, false},
    {"replacing operations", kg_cut_results, 3, true},
    {"removing unused coordinates", kg_cut_nothing, 1, true},
    {"inlining arguments", kg_cut_arguments, 1, false},
    {"straightening paths", kg_cut_paths, 2, true},
    {"removing dimensions", kg_cut_dimensions, 1, true},
    {"merging dimensions", kg_cut_pass_throughs, 2, false},
    {"removing factors", kg_cut_factors, 1, true},
    {"removing coordinates", kg_cut_coordinates, 1, false},
    {"simplifying expressions", kg_cut_expressions, KG_EXPRESSION_CUTS, false},
    {"inlining registers", kg_cut_assignments, 1, false},
    {"removing keys", kg_cut_keys, 2, false},
    {"removing parameters", kg_cut_parameters, 2, false},
};

typedef struct Reducer {
    KgContext *context;
    KgOracle *oracle;
    void *data;
    KgText best, candidate;
    KgMap asked; // the hashes of candidates
    bool stopped, improved;
    // What to cut next.
    const Step *step;
    KgCut cut;
} Reducer;

static KgModule *read_valid(KgContext *context, KgText *text) {
    const char *bytes = kg_text_string(text);
    KgModule *module = kg_parse(context, kg_source_add(context, "", bytes, text->size));
    return module && kg_verify_module(module) ? module : NULL;
}

static void cut_module(const Step *step, KgCut *cut, KgModule *module) {
    uint32_t kept = 0;
    KG_FOR_EACH (KgKernel *const, kernel, &module->kernels) {
        cut->kernel = *kernel;
        if (step->cut)
            step->cut(cut);
        if (step->cut || !kg_cut_here(cut))
            module->kernels.items[kept++] = *kernel;
    }
    module->kernels.count = kept;
}

// Leaves the candidate empty if it is not valid.
static void make_candidate(KgContext *scratch, void *data) {
    Reducer *reducer = data;
    KgModule *module = read_valid(scratch, &reducer->best);
    if (!module)
        return;
    reducer->cut.arena = scratch->arena;
    cut_module(reducer->step, &reducer->cut, module);
    KgText text = {.arena = scratch->arena};
    if (reducer->cut.begin == reducer->cut.end)
        return;
    kg_print_module(&text, module);
    module = read_valid(scratch, &text);
    if (!module)
        return;
    KG_FOR_EACH (KgKernel *const, kernel, &module->kernels)
        if (reducer->step->sweeps)
            kg_remove_dead_coordinates(&(KgPassRun){.kernel = *kernel, .arena = scratch->arena});
    text = (KgText){.arena = scratch->arena};
    kg_print_module(&text, module);
    if (read_valid(scratch, &text))
        kg_text_put(&reducer->candidate, kg_text_string(&text));
}

// Cuts at the places from `begin` up to `end`, and returns how many places there are. A context of
// its own takes the names, messages and memory of each attempt away with it.
static uint32_t cut_places(Reducer *reducer, uint32_t begin, uint32_t end) {
    reducer->cut = (KgCut){.variant = reducer->cut.variant, .begin = begin, .end = end};
    reducer->candidate.size = 0;
    KgContext *scratch = kg_context_create();
    bool finished = scratch && kg_context_protect(scratch, make_candidate, reducer);
    if (scratch)
        kg_context_destroy(scratch);
    if (!finished)
        kg_context_exhausted(reducer->context);
    return reducer->cut.places;
}

static size_t weigh(const KgText *text) {
    size_t weight = text->size;
    for (size_t i = 0; i < text->size; i++)
        weight += text->bytes[i] == '\n' ? LINE_WEIGHT : 0;
    return weight;
}

// Of two texts of one weight, that with the smaller numbers sorts first.
static bool is_smaller(KgText *text, KgText *other) {
    size_t weight = weigh(text), limit = weigh(other);
    return weight < limit ||
           (weight == limit && strcmp(kg_text_string(text), kg_text_string(other)) < 0);
}

static bool try_places(Reducer *reducer, uint32_t begin, uint32_t end) {
    cut_places(reducer, begin, end);
    KgText *candidate = &reducer->candidate;
    if (!candidate->size || !is_smaller(candidate, &reducer->best))
        return false;
    uint64_t hash = kg_hash_bytes(candidate->bytes, candidate->size);
    if (kg_map_get(&reducer->asked, hash))
        return false;
    kg_map_put(reducer->context->arena, &reducer->asked, hash, 1);
    KgAnswer answer =
        reducer->oracle(reducer->data, kg_text_string(candidate), reducer->step->name);
    reducer->stopped = answer == KG_ANSWER_STOP;
    if (answer != KG_ANSWER_YES)
        return false;
    KgText spare = reducer->best;
    reducer->best = *candidate;
    *candidate = spare;
    return reducer->improved = true;
}

static void run_step(Reducer *reducer) {
    for (uint32_t size = UINT32_MAX; size && !reducer->stopped; size /= 2) {
        uint32_t end = cut_places(reducer, 0, 0);
        size = (uint32_t)kg_min(size, end);
        while (end && !reducer->stopped) {
            uint32_t begin = end - (uint32_t)kg_min(size, end);
            // A cut that halves a number is worth repeating at once.
            while (try_places(reducer, begin, end) && cut_places(reducer, 0, 0) >= end)
                continue;
            end = begin;
        }
    }
}

const char *kg_reduce(KgContext *context, const char *text, KgOracle *oracle, void *data) {
    Reducer reducer = {context, oracle, data, .best = {.arena = context->arena},
                       .candidate = {.arena = context->arena}};
    kg_text_put(&reducer.best, text);
    do {
        reducer.improved = false;
        for (reducer.step = steps; reducer.step < steps + KG_COUNT_OF(steps); reducer.step++)
            for (reducer.cut.variant = 0; reducer.cut.variant < reducer.step->variants;
                 reducer.cut.variant++)
                run_step(&reducer);
    } while (reducer.improved && !reducer.stopped);
    return kg_text_string(&reducer.best);
}
