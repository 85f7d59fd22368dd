#include "passes/tensor/loops.h"

#include "ir/evaluate.h"
#include "passes/edit.h"

KgNode *kg_tensor_loop(const Builder *builder, KgRegion *region, Count count) {
    KgKernel *kernel = builder->kernel;
    KgNode *loop = kg_tensor_append(builder, region, KG_OP_FOR_LOOP);
    loop->flow.condition = kg_binary(kernel, KG_LESS, count.counter, count.bound);
    kg_tensor_assign(builder, &loop->flow.init, count.counter, count.start);
    kg_tensor_assign(builder, &loop->flow.increment, count.counter, plus(kernel, count.counter, 1));
    return loop;
}

// What a region assigns to the counter, if that is all that it does.
static KgExpr only_assignment(const KgRegion *region, KgExpr counter) {
    const KgNode *node = region->count == 1 ? region->items[0] : NULL;
    return node && node->kind == KG_OP_ASSIGN && node->result == counter ? node->assign.value : 0;
}

static bool is_counter(const KgKernel *kernel, KgExpr expr) {
    return kg_term(kernel, expr).op == KG_SYMBOL && kg_has(kernel, expr, KG_HAS_DIMENSION) &&
           kind_of(kernel, expr) == KG_DIM_FOR_LOOP;
}

static void find_write(void *data, KgNode *node) {
    KgExpr *unwritten = data;
    if (node->result == *unwritten)
        *unwritten = 0;
}

bool kg_tensor_is_counted(const KgKernel *kernel, const KgNode *node, Count *count) {
    if (node->kind != KG_OP_FOR_LOOP)
        return false;
    KgTerm test = kg_term(kernel, node->flow.condition);
    KgExpr counter = test.operands[0];
    if (test.op != KG_LESS || !is_counter(kernel, counter) ||
        kg_has(kernel, test.operands[1], KG_HAS_RUN_TIME))
        return false;
    *count = (Count){counter, only_assignment(&node->flow.init, counter), test.operands[1]};
    KgTerm step = kg_term(kernel, only_assignment(&node->flow.increment, counter));
    if (!count->start ||
        (kg_has(kernel, count->start, KG_HAS_RUN_TIME) && !is_counter(kernel, count->start)) ||
        step.op != KG_ADD || step.operands[0] != counter || !is_number(kernel, step.operands[1], 1))
        return false;
    kg_visit_nodes(&node->flow.body, find_write, &counter);
    return counter != 0;
}

typedef struct Search {
    KgKernel *kernel;
    LoopRewrite *rewrite;
    void *data;
    bool changed;
} Search;

// Returns whether the region holds a loop.
static bool search_region(Search *search, KgRegion *region, bool under_binding) {
    KgEditor editor = {.kernel = search->kernel, .region = region};
    bool any_loop = false;
    for (uint32_t i = 0; i < region->count; i++) {
        KgNode *node = region->items[i];
        bool binds = node->kind == KG_OP_UNROLL || node->kind == KG_OP_SET_COORDINATE,
             nests = false;
        KgRegion *inner, replacement = {0};
        for (unsigned index = 0; (inner = kg_node_region(node, index)); index++)
            nests |= search_region(search, inner, under_binding || binds);
        any_loop |= nests || kg_node_is(node, KG_LOOPS);
        Loop loop = {.node = node,
                     .next = i + 1 < region->count ? region->items[i + 1] : NULL,
                     .under_binding = under_binding};
        if (!nests && kg_tensor_is_counted(search->kernel, node, &loop.count) &&
            !kg_has(search->kernel, loop.count.start, KG_HAS_RUN_TIME))
            search->rewrite(search->data, &loop, &replacement);
        if (replacement.count)
            kg_editor_replace(&editor, &replacement);
        else
            kg_editor_keep(&editor);
    }
    search->changed |= kg_editor_finish(&editor);
    return any_loop;
}

bool kg_tensor_rewrite_loops(KgKernel *kernel, LoopRewrite *rewrite, void *data) {
    Search search = {kernel, rewrite, data, false};
    search_region(&search, &kernel->control, false);
    return search.changed;
}

void kg_tensor_append_copies(KgKernel *kernel, KgRegion *region, const KgRegion *operations) {
    KG_FOR_EACH (KgNode *const, node, operations)
        KG_PUSH(kernel->arena, region, kg_node_clone(kernel, *node));
}

KgExpr kg_tensor_tile_count(KgKernel *kernel, KgSymbolic *symbolic, KgExpr extent, uint32_t tile) {
    uint64_t known;
    if (kg_known_size(kernel, extent, &known)) {
        known = known / tile + (known % tile != 0);
        return kg_constant(kernel, known > UINT32_MAX ? KG_U64 : KG_U32, known);
    }
    KgExpr size = as_unsigned(kernel, extent);
    if (kg_facts_multiple(kg_facts(symbolic, extent)) % tile == 0)
        return tile == 1 ? size : with(kernel, KG_DIVIDE, size, tile);
    // Rounding up must not wrap.
    KgExpr rounded = with(kernel, KG_ADD, kg_convert(kernel, KG_U64, extent), tile - 1);
    return kg_convert(kernel, kg_type_of(kernel, size), with(kernel, KG_DIVIDE, rounded, tile));
}
