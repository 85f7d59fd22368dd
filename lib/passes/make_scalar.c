// make-scalar: in each scalar context, wraps the per-lane leaves in `to_scalar`, so that the rest
// of the expression can run on the scalar unit.
//
// The contexts are a write to a scalar register, a `branch` or `for_loop` condition, and a send's
// offset. Each takes the first active lane's value already, or faults if the lanes disagree, so no
// proof of uniformity is needed, and every result is kept. Nothing else is touched.
#include "passes/lanes.h"
#include "passes/pass.h"

typedef struct Scalariser {
    const KgPassRun *run;
    KgLanes lanes;
    KgWalk walk;
    KgIds wrapped; // by expression
    bool changed;
} Scalariser;

static bool is_scalar_context(const KgKernel *kernel, KgNode *node, const KgField *field,
                              const KgExpr *value) {
    if (node->kind == KG_OP_SEND_LOAD || node->kind == KG_OP_SEND_STORE ||
        node->kind == KG_OP_SEND_LOAD_2D)
        return field->flags & KG_FIELD_SCALAR && value != &node->access.mask;
    bool has_condition = node->kind == KG_OP_CONDITIONAL || node->kind == KG_OP_FOR_LOOP;
    return (node->result || has_condition) && kg_readers(kernel, node, field) & KG_READ_BY_WAVE;
}

static KgExpr wrap_leaves(Scalariser *scalariser, KgExpr root) {
    KgKernel *kernel = scalariser->run->kernel;
    KG_EXTEND(scalariser->run->arena, &scalariser->wrapped, (size_t)root + 1);
    KgExpr *wrapped = scalariser->wrapped.items;
    const KgIds *order = kg_walk_afresh(&scalariser->walk, root);
    KG_FOR_EACH (const KgExpr, expr, order) {
        KgTerm term = kg_term(kernel, *expr);
        for (unsigned i = 0; term.op != KG_TO_SCALAR && i < kg_operators[term.op].arity; i++)
            term.operands[i] = wrapped[term.operands[i]];
        bool varies = kg_is_name(kernel, *expr) && kg_name_varies(&scalariser->lanes, *expr);
        wrapped[*expr] = varies ? kg_unary(kernel, KG_TO_SCALAR, *expr)
                                : kg_remake(kernel, *expr, term.operands);
    }
    return wrapped[root];
}

static void scalarise_value(void *data, KgNode *node, const KgField *field, KgExpr *value) {
    Scalariser *scalariser = data;
    const KgPassRun *run = scalariser->run;
    if (!is_scalar_context(run->kernel, node, field, value))
        return;
    KgExpr scalar = wrap_leaves(scalariser, *value);
    if (kg_term(run->kernel, scalar).depth > KG_MAX_NESTING) {
        kg_remark_missed(run->watch, node->location, "the %s would nest more than %d deep",
                         field->key, KG_MAX_NESTING);
    } else if (scalar != *value) {
        kg_remark(run->watch, node->location, "the %s of '%s' now reads the first active lane",
                  field->key, kg_node_name(node));
        kg_count(run->watch, "expressions made scalar", 1);
        *value = scalar;
        scalariser->changed = true;
    }
}

static void scalarise_region(Scalariser *scalariser, const KgRegion *region) {
    KG_FOR_EACH (KgNode *const, node, region) {
        kg_visit_values(*node, scalarise_value, scalariser);
        kg_lanes_enter(&scalariser->lanes, *node);
        const KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(*node, index)); index++)
            scalarise_region(scalariser, inner);
        kg_lanes_leave(&scalariser->lanes, *node);
    }
}

static bool make_scalar(const KgPassRun *run) {
    Scalariser scalariser = {.run = run,
                             .lanes = {.kernel = run->kernel, .arena = run->arena},
                             .walk = {.kernel = run->kernel, .arena = run->arena}};
    scalarise_region(&scalariser, &run->kernel->control);
    return scalariser.changed;
}

const KgPass kg_make_scalar_pass = {"make-scalar", "wrap per-lane values in scalar contexts",
                                    make_scalar, .needs_launch = true};
