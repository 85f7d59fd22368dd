// Builds the edges of a copy that is shared out anew.
#include "passes/tensor/copies.h"

KgExpr kg_tensor_retile(const Builder *builder, KgExpr user, const KgIds *dimensions,
                        const KgExpr axes[2], const KgIds parts[2], const char *suffix) {
    KgExpr twin = kg_tensor_twin(builder, user, suffix);
    if (!dimensions->count) {
        kg_tensor_edge(builder, KG_EDGE_TILE, twin, parts[COLUMNS].items, parts[COLUMNS].count);
        return twin;
    }
    KgIds twins = {0};
    KG_FOR_EACH (const KgExpr, dimension, dimensions) {
        bool tiled = *dimension == axes[ROWS] || *dimension == axes[COLUMNS];
        KG_PUSH(builder->kernel->arena, &twins,
                tiled ? kg_tensor_twin(builder, *dimension, suffix) : *dimension);
    }
    kg_tensor_edge(builder, KG_EDGE_SPLIT, twin, twins.items, twins.count);
    for (uint32_t i = 0; i < twins.count; i++)
        for (unsigned axis = ROWS; axis <= COLUMNS; axis++)
            if (dimensions->items[i] == axes[axis])
                kg_tensor_edge(builder, KG_EDGE_TILE, twins.items[i], parts[axis].items,
                               parts[axis].count);
    return twin;
}

static KgExpr spell(const Copy *copy, KgKind kind, DigitModel model, const Share *share,
                    bool store) {
    KgExpr whole = kg_tensor_dimension(&copy->builder, kind, model);
    kg_tensor_compose(&copy->builder, whole, (Digit[]){share->round, share->owner, share->run}, 3,
                      store);
    return whole;
}

// The column whose element belongs where the work-item writes.
static KgExpr unswizzle(const Copy *copy, const Share shares[2]) {
    KgExpr ends[] = {
        spell(copy, KG_DIM_LINEAR, (DigitModel){"y", 0, copy->sizes[ROWS]}, &shares[ROWS], false),
        spell(copy, KG_DIM_LINEAR, (DigitModel){"x", 0, copy->sizes[COLUMNS]}, &shares[COLUMNS],
              false)};
    KgExpr column = kg_tensor_dimension(&copy->builder, KG_DIM_LINEAR,
                                        (DigitModel){"swizzled", 0, copy->sizes[COLUMNS]});
    KgNode *edge = kg_tensor_edge(&copy->builder, KG_EDGE_SPLIT, column, ends, 2);
    edge->kind = KG_EDGE_MAP;
    edge->edge.index = kg_tensor_swizzle(copy->builder.kernel, copy->swizzle, ends[0], ends[1]);
    return column;
}

static KgExpr make_source(const Copy *copy, const Share shares[2]) {
    KgKernel *kernel = copy->builder.kernel;
    KgIds parts[2] = {{0}};
    for (unsigned axis = ROWS; axis <= COLUMNS; axis++) {
        const Share *share = &shares[axis];
        KgExpr column = axis == COLUMNS && copy->swizzle.chunks ? unswizzle(copy, shares) : 0;
        KgIds digits =
            column
                ? (KgIds){&column, 1, 1}
                : kg_tensor_elements(kernel, (Digit[]){share->round, share->owner, share->run}, 3);
        KG_FOR_EACH (const KgExpr, number, &copy->numbers[axis])
            KG_PUSH(kernel->arena, &parts[axis], *number);
        KG_FOR_EACH (const KgExpr, digit, &digits)
            KG_PUSH(kernel->arena, &parts[axis], *digit);
    }
    return kg_tensor_retile(&copy->builder, copy->load->access.memory, &copy->dimensions,
                            copy->axes, parts, "copy");
}

static void reroute_target(const Copy *copy, const Share shares[2]) {
    KgKernel *kernel = copy->builder.kernel;
    KgExpr subdims[2];
    unsigned first = copy->axes[ROWS] ? ROWS : COLUMNS;
    for (unsigned axis = first; axis <= COLUMNS; axis++) {
        subdims[axis] = spell(copy, KG_DIM_SUBDIM,
                              (DigitModel){axis == ROWS ? "line" : "slot", axis, copy->sizes[axis]},
                              &shares[axis], true);
        kg_declaration(kernel, subdims[axis])->dimension.stride =
            number(kernel, axis == ROWS ? copy->pitch : 1);
    }
    kg_tensor_remove_edge(kernel, copy->edge);
    kg_tensor_edge(&copy->builder, KG_EDGE_JOIN, copy->store->access.memory, subdims + first,
                   2 - first);
}

void kg_tensor_fuse_copy(const Copy *copy, KgKind kind, const Share shares[2]) {
    KgNode *node = copy->store;
    KgExpr source = make_source(copy, shares);
    reroute_target(copy, shares);
    node->kind = kind;
    node->access.value = 0;
    node->access.destination = node->access.memory;
    node->access.memory = source;
    node->access.cache = copy->load->access.cache;
    node->access.elements = kg_tensor_elements(
        copy->builder.kernel,
        (Digit[]){shares[ROWS].round, shares[COLUMNS].round, shares[ROWS].run, shares[COLUMNS].run},
        4);
}
