// dce: removes the operations, dimensions and edges that cannot affect a result.
//
// Stores, scoped accesses, assertions and whatever synchronises are needed. So is each region
// around a needed operation, and each write of a register that one reads. A backward walk then
// drops those writes that are overwritten, or that the kernel outlives, before any read. A label or
// an `after=` survives on a `nop`.
#include "analysis/effects.h"
#include "passes/dead_coordinates.h"
#include "passes/edit.h"

typedef struct Operation {
    const KgNode *parent;
    const KgNode *earlier_write; // of the same register
    bool needed;
} Operation;

typedef struct Register {
    const KgNode *last_write;
    bool read;
    uint32_t unread_in; // the region that overwrites it, or ends, before its next read; or 0
} Register;

typedef struct Sweeper {
    const KgPassRun *run;
    KgKernel *kernel;
    KgEffects effects;
    Operation *operations; // by node id
    Register *registers;   // by symbol id
    KG_VECTOR(const KgNode *) pending;
    KG_VECTOR(bool) open; // by region, numbered as the backward walk enters them
    uint32_t loop;        // the innermost of those that repeat
    bool changed;
} Sweeper;

static Register *register_of(const Sweeper *sweeper, KgExpr name_or_part) {
    return &sweeper->registers[kg_symbol_id(sweeper->kernel, name_or_part)];
}

static bool has_side_effects(const KgNode *node) {
    return kg_node_is(node, KG_STORES | KG_SYNCHRONISES | KG_MAY_STOP) ||
           (kg_node_is(node, KG_LOADS) && node->access.scope != KG_SCOPE_NONE);
}

static void need(Sweeper *sweeper, const KgNode *node) {
    if (!node || sweeper->operations[node->id].needed)
        return;
    sweeper->operations[node->id].needed = true;
    KG_PUSH(sweeper->run->arena, &sweeper->pending, node);
}

static void index_region(Sweeper *sweeper, const KgRegion *region, const KgNode *parent) {
    KG_FOR_EACH (KgNode *const, item, region) {
        const KgNode *node = *item;
        sweeper->operations[node->id].parent = parent;
        if (node->result) {
            Register *written = register_of(sweeper, node->result);
            sweeper->operations[node->id].earlier_write = written->last_write;
            written->last_write = node;
        }
        if (has_side_effects(node))
            need(sweeper, node);
        const KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(node, index)); index++)
            index_region(sweeper, inner, node);
    }
}

static void need_writes(Sweeper *sweeper, Register *read) {
    if (read->read)
        return;
    read->read = true;
    for (const KgNode *write = read->last_write; write;
         write = sweeper->operations[write->id].earlier_write)
        need(sweeper, write);
}

static void mark_needed(Sweeper *sweeper) {
    while (sweeper->pending.count) {
        const KgNode *node = KG_POP(&sweeper->pending);
        need(sweeper, sweeper->operations[node->id].parent);
        kg_find_effects(&sweeper->effects, node, false);
        KG_FOR_EACH (const KgEffect, effect, &sweeper->effects.list)
            if (!effect->memory && !effect->writes)
                need_writes(sweeper, register_of(sweeper, effect->symbol));
    }
}

// A later write in this region or one around it covers at least the lanes that are active here,
// but a loop between the two may come back to read first.
static bool is_overwritten(const Sweeper *sweeper, const KgNode *node) {
    if (!node->result || node->kind == KG_OP_ALLOCATE || has_side_effects(node))
        return false;
    uint32_t region = register_of(sweeper, node->result)->unread_in;
    return sweeper->open.items[region] && region >= sweeper->loop;
}

static void drop_overwritten(Sweeper *sweeper, const KgRegion *region, uint32_t number);

static void drop_overwritten_inside(Sweeper *sweeper, const KgNode *node) {
    uint32_t outer_loop = sweeper->loop;
    unsigned index = 0;
    while (kg_node_region(node, index))
        index++;
    while (index--) {
        uint32_t number = sweeper->open.count;
        KG_PUSH(sweeper->run->arena, &sweeper->open, true);
        if (kg_node_is(node, KG_LOOPS) || node->kind == KG_OP_UNROLL)
            sweeper->loop = number;
        drop_overwritten(sweeper, kg_node_region(node, index), number);
        sweeper->open.items[number] = false;
    }
    sweeper->loop = outer_loop;
}

static void drop_overwritten(Sweeper *sweeper, const KgRegion *region, uint32_t number) {
    for (uint32_t i = region->count; i--;) {
        const KgNode *node = region->items[i];
        bool *needed = &sweeper->operations[node->id].needed;
        *needed = *needed && !is_overwritten(sweeper, node);
        if (!*needed)
            continue;
        drop_overwritten_inside(sweeper, node);
        if (node->result && kg_term(sweeper->kernel, node->result).op == KG_SYMBOL &&
            node->kind != KG_OP_ALLOCATE)
            register_of(sweeper, node->result)->unread_in = number;
        kg_find_effects(&sweeper->effects, node, false);
        KG_FOR_EACH (const KgEffect, effect, &sweeper->effects.list)
            if (!effect->memory && !effect->writes)
                register_of(sweeper, effect->symbol)->unread_in = 0;
    }
}

static void drop_overwritten_in_kernel(Sweeper *sweeper) {
    enum { WHOLE_KERNEL = 1 };
    KG_PUSH(sweeper->run->arena, &sweeper->open, false);
    KG_PUSH(sweeper->run->arena, &sweeper->open, true);
    for (uint32_t id = 0; id < sweeper->kernel->symbols.count; id++)
        sweeper->registers[id].unread_in = WHOLE_KERNEL;
    drop_overwritten(sweeper, &sweeper->kernel->control, WHOLE_KERNEL);
}

// Returns whether the `deallocate` still names anything.
static bool trim_names(Sweeper *sweeper, KgIds *names) {
    uint32_t kept = 0;
    KG_FOR_EACH (const KgExpr, name, names)
        if (register_of(sweeper, *name)->read || kg_has(sweeper->kernel, *name, KG_HAS_ARGUMENT))
            names->items[kept++] = *name;
    sweeper->changed |= kept < names->count;
    names->count = kept;
    return kept;
}

static bool stays(Sweeper *sweeper, KgNode *node) {
    if (node->kind == KG_OP_DEALLOCATE)
        return trim_names(sweeper, &node->names);
    return node->kind == KG_OP_NOP ? node->order != NULL : sweeper->operations[node->id].needed;
}

static void sweep_region(Sweeper *sweeper, KgRegion *region) {
    KgEditor editor = {.kernel = sweeper->kernel, .region = region};
    KG_FOR_EACH (KgNode *const, node, region) {
        if (!stays(sweeper, *node)) {
            kg_remark(sweeper->run->watch, (*node)->location,
                      "removed this '%s', which affects no result", kg_node_name(*node));
            kg_count(sweeper->run->watch, "operations removed", 1);
            kg_editor_replace(&editor, &(KgRegion){0});
            continue;
        }
        KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(*node, index)); index++)
            sweep_region(sweeper, inner);
        kg_editor_keep(&editor);
    }
    sweeper->changed |= kg_editor_finish(&editor);
}

static bool remove_operations(const KgPassRun *run) {
    KgKernel *kernel = run->kernel;
    KgBindings bindings = {.kernel = kernel, .arena = run->arena};
    KgRoutes routes = kg_find_routes(kernel, run->arena);
    Sweeper sweeper = {.run = run,
                       .kernel = kernel,
                       .effects = {.bindings = &bindings, .routes = &routes},
                       .operations = KG_NEW_ARRAY(run->arena, Operation, kernel->node_count),
                       .registers = KG_NEW_ARRAY(run->arena, Register, kernel->symbols.count)};
    index_region(&sweeper, &kernel->control, NULL);
    mark_needed(&sweeper);
    // An earlier write may be what gives a tensor its rank.
    if (kernel->launch)
        drop_overwritten_in_kernel(&sweeper);
    sweep_region(&sweeper, &kernel->control);
    return sweeper.changed;
}

static bool remove_dead_code(const KgPassRun *run) {
    bool changed = kg_run_until_settled(run, remove_operations);
    return kg_remove_dead_coordinates(run) || changed;
}

const KgPass kg_dce_pass = {"dce", "remove dead operations, dimensions and edges",
                            .run = remove_dead_code};
