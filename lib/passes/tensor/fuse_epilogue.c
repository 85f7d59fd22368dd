// fuse-epilogue: runs neighbouring element-wise operations slice by slice.
//
// A load, the arithmetic on it and the store of the result need registers for a whole tile each.
// In one `unroll` over their leading element dimensions, they need them for one slice, and a
// register that nothing else names shrinks to that. The accesses must list the same `elements`, and
// none may touch a buffer that another of them stores to.
#include "passes/tensor/fuse_epilogue.h"

#include "passes/edit.h"
#include "passes/tensor/survey.h"

enum { SLICE = 16 };

typedef struct Fuser {
    const KgPassRun *run;
    KgKernel *kernel;
    bool in_place, changed;
    KgWalk walk;
    KgMap mentions; // in the whole kernel, once something asks
} Fuser;

// Operations on registers of `count` elements.
typedef struct Run {
    Fuser *fuser;
    uint32_t count;
    uint32_t group; // elements that a store must keep together, to cover whole bytes
    const KgIds *elements;
    KgMap buffers; // 1 if loaded, 2 if stored to
    KgMap defined; // 1 if a register starts with a write that always happens, else 2
    KgIds named;   // registers and dimensions
    bool fits, conditional, stores;
    KgMap shrinks;
    KgExpr slice;
    uint32_t length;
} Run;

static void check_name(void *data, const KgNode *node, KgExpr name) {
    Run *run = data;
    const KgKernel *kernel = run->fuser->kernel;
    const KgSymbol *symbol = kg_symbol(kernel, name);
    if (is_access(node) && lists(&node->access.elements, name))
        return;
    run->fits &= name == symbol->expr && (symbol->count == 1 || symbol->count == run->count);
    if (kg_map_get(&run->defined, name))
        return;
    KG_PUSH(run->fuser->run->arena, &run->named, name);
    kg_map_put(run->fuser->run->arena, &run->defined, name, 2);
}

// Atomics and transfers both read and write, and a transposing read mixes its elements.
static bool only_moves(const KgNode *node) {
    return kg_node_is(node, KG_ROUTED) &&
           kg_node_is(node, KG_LOADS) != kg_node_is(node, KG_STORES) && !kg_needs_whole_wave(node);
}

static bool admits_access(Run *run, const KgNode *node) {
    const KgIds *elements = &node->access.elements;
    if (!only_moves(node) || node->access.scope || !elements->count ||
        kg_has(run->fuser->kernel, node->access.fill, KG_HAS_DIMENSION) ||
        kg_access_count(run->fuser->kernel, node) != run->count || node->packed)
        return false;
    if (run->elements &&
        (run->elements->count != elements->count ||
         memcmp(run->elements->items, elements->items, elements->count * sizeof(KgExpr)) != 0))
        return false;
    uint64_t buffer = kg_tensor_buffer(run->fuser->kernel, node);
    uint32_t before = kg_map_get(&run->buffers, buffer), now = node->result ? 1 : 2;
    kg_map_put(run->fuser->run->arena, &run->buffers, buffer, before | now);
    run->elements = elements;
    run->stores |= !node->result;
    run->group = (uint32_t)kg_max(run->group, node->result ? 1 : kg_byte_group(node->type));
    return run->fuser->in_place || !before || (before | now) == 1;
}

static bool admits(Run *run, const KgNode *node);

static bool admits_conditional(Run *run, const KgNode *node) {
    bool outer = run->conditional, admitted = node->flow.mode == KG_MODE_BRANCH;
    run->conditional = true;
    const KgRegion *inner;
    for (unsigned index = 0; (inner = kg_node_region(node, index)); index++)
        for (uint32_t i = 0; admitted && i < inner->count; i++)
            admitted = admits(run, inner->items[i]);
    run->conditional = outer;
    return admitted;
}

// An operation that is refused may leave names behind, which only makes the run more careful.
static bool admits(Run *run, const KgNode *node) {
    KgKernel *kernel = run->fuser->kernel;
    KgExpr value = node->kind == KG_OP_ASSIGN ? node->assign.value
                   : is_access(node)          ? node->access.value
                                              : 0;
    if (node->order || kg_has(kernel, value, KG_HAS_DIMENSION) ||
        (node->result && kg_symbol(kernel, node->result)->count != run->count))
        return false;
    bool fresh = node->result && !kg_map_get(&run->defined, node->result) && !run->conditional;
    const KgIds *order = kg_walk_afresh(&run->fuser->walk, value);
    run->fits = true;
    fresh = fresh && !lists(order, node->result);
    kg_tensor_visit_names(&run->fuser->walk, node, check_name, run);
    if (fresh)
        kg_map_put(run->fuser->run->arena, &run->defined, node->result, 1);
    if (!run->fits || node->kind == KG_OP_ASSIGN)
        return run->fits;
    if (node->kind == KG_OP_CONDITIONAL)
        return !kg_has(kernel, node->flow.condition, KG_HAS_DIMENSION) &&
               admits_conditional(run, node);
    return is_access(node) && admits_access(run, node);
}

// Registers that the run defines, and that nothing outside it names.
static bool find_temporaries(Run *run, const KgRegion *operations) {
    Fuser *fuser = run->fuser;
    KgMap own = {0};
    if (!fuser->mentions.count)
        kg_tensor_count_names(&fuser->walk, &fuser->kernel->control, &fuser->mentions);
    kg_tensor_count_names(&fuser->walk, operations, &own);
    KG_FOR_EACH (const KgExpr, name, &run->named)
        if (kg_map_get(&run->defined, *name) == 1 &&
            kg_map_get(&own, *name) == kg_map_get(&fuser->mentions, *name))
            kg_map_put(fuser->run->arena, &run->shrinks, *name, 1);
    return run->shrinks.count;
}

static KgExpr slice_name(void *data, KgExpr expr) {
    const Run *run = data;
    KgKernel *kernel = run->fuser->kernel;
    if (kg_term(kernel, expr).op != KG_SYMBOL || kg_map_get(&run->shrinks, expr) ||
        kg_symbol(kernel, expr)->count != run->count)
        return expr;
    return kg_tensor_slice(kernel, expr, run->slice, run->length);
}

typedef struct Slicer {
    Run *run;
    KgRewriter rewriter;
    uint32_t leading; // dimensions that the `unroll` gives
} Slicer;

static void slice_value(void *data, KgNode *node, const KgField *field, KgExpr *value) {
    (void)node;
    (void)field;
    *value = kg_rewrite(&((Slicer *)data)->rewriter, *value);
}

static void slice_node(void *data, KgNode *node) {
    Slicer *slicer = data;
    kg_visit_values(node, slice_value, slicer);
    if (node->result)
        node->result = slice_name(slicer->run, node->result);
    if (node->kind == KG_OP_ASSIGN)
        node->assign.count = 0;
    if (!is_access(node))
        return;
    KgIds *elements = &node->access.elements;
    elements->count -= slicer->leading;
    memmove(elements->items, elements->items + slicer->leading, elements->count * sizeof(KgExpr));
}

static bool fuse(Run *run, const KgRegion *operations, KgRegion *replacement) {
    KgKernel *kernel = run->fuser->kernel;
    Builder builder = {kernel, operations->items[0]->location, 0};
    Slicer slicer = {
        run,
        {.kernel = kernel, .arena = run->fuser->run->arena, .rule = slice_name, .data = run},
        0};
    run->length = run->count;
    run->slice = number(kernel, 0);
    for (; run->length > SLICE && slicer.leading + 1 < run->elements->count; slicer.leading++) {
        KgExpr dimension = run->elements->items[slicer.leading];
        uint32_t size = kg_tensor_size(kernel, dimension);
        if (size == run->length || run->length / size % run->group)
            break;
        run->length /= size;
        run->slice = kg_tensor_scale_add(kernel, run->slice, size, dimension);
    }
    if (run->length == run->count || !find_temporaries(run, operations))
        return false;
    for (uint32_t i = 0; i < slicer.leading; i++)
        replacement = kg_tensor_unroll(&builder, replacement, run->elements->items[i]);
    kg_visit_nodes(operations, slice_node, &slicer);
    KG_FOR_EACH (const KgExpr, name, &run->named)
        if (kg_map_get(&run->shrinks, *name))
            kg_symbol(kernel, *name)->count = run->length;
    KG_FOR_EACH (KgNode *const, node, operations)
        KG_PUSH(kernel->arena, replacement, *node);
    kg_remark(run->fuser->run->watch, builder.location,
              "%u operations now run on slices of %u elements", operations->count, run->length);
    kg_count(run->fuser->run->watch, "runs fused", 1);
    return true;
}

// Returns the end of the run that starts here, of which `run` then tells.
static uint32_t find_run(Fuser *fuser, const KgRegion *region, uint32_t first, Run *run) {
    const KgNode *node = region->items[first];
    uint32_t end = first;
    *run = (Run){.fuser = fuser,
                 .group = 1,
                 .count = node->result ? kg_symbol(fuser->kernel, node->result)->count : 0};
    while (run->count > SLICE && end < region->count) {
        Run before = *run;
        if (!admits(run, region->items[end])) {
            run->elements = before.elements;
            run->stores = before.stores;
            break;
        }
        end++;
    }
    return end;
}

static void fuse_region(Fuser *fuser, KgRegion *region) {
    KgEditor editor = {.kernel = fuser->kernel, .region = region};
    for (uint32_t first = 0, end; first < region->count; first = end) {
        Run run;
        end = find_run(fuser, region, first, &run);
        KgRegion operations = span_of(region, first, end), replacement = {0}, *inner;
        if (run.stores && fuse(&run, &operations, &replacement)) {
            for (uint32_t i = first; i < end; i++, replacement.count = 0)
                kg_editor_replace(&editor, &replacement);
            continue;
        }
        end += end == first;
        for (uint32_t i = first; i < end; i++) {
            for (unsigned index = 0; (inner = kg_node_region(region->items[i], index)); index++)
                fuse_region(fuser, inner);
            kg_editor_keep(&editor);
        }
    }
    fuser->changed |= kg_editor_finish(&editor);
}

bool kg_fuse_epilogues(const KgPassRun *run, bool in_place) {
    Fuser fuser = {.run = run,
                   .kernel = run->kernel,
                   .in_place = in_place,
                   .walk = {.kernel = run->kernel, .arena = run->arena}};
    fuse_region(&fuser, &run->kernel->control);
    return fuser.changed;
}

static bool fuse_epilogue(const KgPassRun *run) {
    return kg_fuse_epilogues(run, false);
}

const KgPass kg_fuse_epilogue_pass = {
    "fuse-epilogue", "run element-wise loads, arithmetic and stores slice by slice", fuse_epilogue,
    .needs_launch = true};
