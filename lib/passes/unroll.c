// unroll: replaces each `unroll` region by one copy of its body for each value of its dimension.
//
// The value is written into the copy's expressions and the bounds of its parts. A copy that holds a
// load or store stays in a `set_coordinate`, because the coordinate graph may need the dimension
// too. The copies run in turn and use the same registers, as the trips did.
#include "analysis/bindings.h"
#include "ir/evaluate.h"
#include "passes/edit.h"

enum { OPTION_MAX_SIZE };

typedef struct Unroller {
    const KgPassRun *run;
    KgKernel *kernel;
    KgBindings bindings; // constants for the dimensions being unrolled
    KgRewriter values, bounds;
    bool changed;
} Unroller;

static KgExpr fill_dimension(void *data, KgExpr expr) {
    const Unroller *unroller = data;
    const KgKernel *kernel = unroller->kernel;
    if (kg_term(kernel, expr).op != KG_SYMBOL || kg_symbol(kernel, expr)->kind != KG_DIMENSION)
        return expr;
    KgExpr value = kg_binding(&unroller->bindings, expr);
    return value ? value : expr;
}

static KgExpr fill_bound(Unroller *unroller, KgExpr bound) {
    if (!kg_has(unroller->kernel, bound, KG_HAS_DIMENSION))
        return bound;
    kg_rewriter_forget(&unroller->bounds);
    KgExpr filled = kg_rewrite(&unroller->bounds, bound);
    uint64_t bits;
    return filled != bound && kg_evaluate(unroller->kernel, filled, NULL, NULL, &bits)
               ? kg_constant(unroller->kernel, KG_U32, bits)
               : filled;
}

static KgExpr fill_leaf(void *data, KgExpr expr) {
    Unroller *unroller = data;
    KgTerm term = kg_term(unroller->kernel, expr);
    if (term.op != KG_PART)
        return fill_dimension(unroller, expr);
    KgExpr begin = fill_bound(unroller, term.operands[1]);
    return kg_part(unroller->kernel, term.operands[0], begin,
                   fill_bound(unroller, term.operands[2]));
}

static void fill_value(void *data, KgNode *node, const KgField *field, KgExpr *value) {
    (void)node;
    (void)field;
    Unroller *unroller = data;
    if (kg_has(unroller->kernel, *value, KG_HAS_DIMENSION | KG_HAS_MOVING_PART))
        *value = kg_rewrite(&unroller->values, *value);
}

static KgExpr rebind(Unroller *unroller, KgExpr dimension, KgExpr value) {
    kg_rewriter_forget(&unroller->values);
    return kg_bind(&unroller->bindings, dimension, value);
}

static bool unroll_region(Unroller *unroller, KgRegion *region);

// These two return whether they met an operation that follows the coordinate graph.
static bool unroll_inside(Unroller *unroller, KgNode *node) {
    bool gives = node->kind == KG_OP_UNROLL || node->kind == KG_OP_SET_COORDINATE;
    KgExpr outer = gives ? rebind(unroller, node->group.dimension, 0) : 0;
    bool routed = kg_node_is(node, KG_ROUTED);
    KgRegion *inner;
    for (unsigned index = 0; (inner = kg_node_region(node, index)); index++)
        routed |= unroll_region(unroller, inner);
    if (gives)
        rebind(unroller, node->group.dimension, outer);
    return routed;
}

static bool expand(Unroller *unroller, KgNode *node, uint32_t size, KgRegion *copies) {
    KgKernel *kernel = unroller->kernel;
    KgArena *arena = unroller->run->arena;
    // The first copy is the original, so that each register still ends with the same `scope`.
    KgRegion *bodies = KG_NEW_ARRAY(arena, KgRegion, size);
    for (uint32_t i = 0; i < size; i++)
        bodies[i] = (i ? kg_node_clone(kernel, node) : node)->group.body;
    bool routed = false;
    for (uint32_t i = 0; i < size; i++) {
        KgExpr value = kg_constant(kernel, KG_U32, i);
        KgExpr outer = rebind(unroller, node->group.dimension, value);
        routed = unroll_region(unroller, &bodies[i]);
        rebind(unroller, node->group.dimension, outer);
        if (!routed) {
            kg_splice_region(kernel, arena, copies, &bodies[i], node->location);
            continue;
        }
        KgNode *copy = kg_node_create(kernel, KG_OP_SET_COORDINATE, node->location);
        copy->group.dimension = node->group.dimension;
        copy->group.value = value;
        copy->group.body = bodies[i];
        KG_PUSH(arena, copies, copy);
    }
    return routed;
}

// The number of copies to make of the node's body, or 0 to leave it.
static uint32_t copies_wanted(Unroller *unroller, const KgNode *node) {
    const KgPassRun *run = unroller->run;
    KgKernel *kernel = run->kernel;
    uint64_t size;
    if (node->kind != KG_OP_UNROLL ||
        !kg_known_size(
            kernel, kg_dimension_size(kernel, node->group.dimension, kg_wave_size(kernel)), &size))
        return 0;
    const char *name = kg_symbol_name(kernel, node->group.dimension);
    if (size > run->options[OPTION_MAX_SIZE]) {
        kg_remark_missed(run->watch, node->location, "'%s' has %u values, and max-size is %u", name,
                         (unsigned)size, run->options[OPTION_MAX_SIZE]);
        return 0;
    }
    kg_remark(run->watch, node->location, "made a copy for each of the %u values of '%s'",
              (unsigned)size, name);
    kg_count(run->watch, "regions unrolled", 1);
    return (uint32_t)size;
}

static bool unroll_region(Unroller *unroller, KgRegion *region) {
    KgEditor editor = {.kernel = unroller->kernel, .region = region};
    bool routed = false;
    KG_FOR_EACH (KgNode *const, item, region) {
        KgNode *node = *item;
        kg_visit_values(node, fill_value, unroller);
        if (kg_has(unroller->kernel, node->result, KG_HAS_MOVING_PART))
            node->result = fill_leaf(unroller, node->result);
        uint32_t size = copies_wanted(unroller, node);
        KgRegion copies = {0};
        routed |= size ? expand(unroller, node, size, &copies) : unroll_inside(unroller, node);
        if (size)
            kg_editor_replace(&editor, &copies);
        else
            kg_editor_keep(&editor);
    }
    unroller->changed |= kg_editor_finish(&editor);
    return routed;
}

static bool unroll(const KgPassRun *run) {
    KgKernel *kernel = run->kernel;
    Unroller unroller = {
        .run = run,
        .kernel = kernel,
        .bindings = {.kernel = kernel, .arena = run->arena},
        .values = {.kernel = kernel, .arena = run->arena, .rule = fill_leaf, .data = &unroller},
        .bounds = {
            .kernel = kernel, .arena = run->arena, .rule = fill_dimension, .data = &unroller}};
    unroll_region(&unroller, &kernel->control);
    return unroller.changed;
}

const KgPass kg_unroll_pass = {
    "unroll", "write out each copy of an `unroll` region", unroll, .needs_launch = true,
    .options = {[OPTION_MAX_SIZE] = {"max-size", "leave a region with more copies than this",
                                     KG_MAX_UNROLL_SIZE, KG_MAX_UNROLL_SIZE}}};
