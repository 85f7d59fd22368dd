#include "passes/edit.h"

void kg_editor_keep(KgEditor *editor) {
    KgNode *node = editor->region->items[editor->next++];
    if (editor->edited)
        KG_PUSH(editor->kernel->arena, &editor->rebuilt, node);
}

void kg_editor_replace(KgEditor *editor, const KgRegion *replacement) {
    KgKernel *kernel = editor->kernel;
    for (uint32_t i = 0; !editor->edited && i < editor->next; i++)
        KG_PUSH(kernel->arena, &editor->rebuilt, editor->region->items[i]);
    editor->edited = true;
    kg_region_replace(kernel, &editor->rebuilt, editor->region->items[editor->next++],
                      replacement->items, replacement->count);
}

bool kg_editor_finish(KgEditor *editor) {
    if (editor->edited)
        *editor->region = editor->rebuilt;
    return editor->edited;
}

void kg_splice_region(KgKernel *kernel, KgArena *arena, KgRegion *list, const KgRegion *region,
                      KgLocation location) {
    KG_FOR_EACH (KgNode *const, node, region) {
        if (!(*node)->order)
            continue;
        KgNode *block = kg_node_create(kernel, KG_OP_BLOCK, location);
        block->group.body = *region;
        KG_PUSH(arena, list, block);
        return;
    }
    KG_FOR_EACH (KgNode *const, node, region)
        KG_PUSH(arena, list, *node);
}

static KgName label_of(KgKernel *kernel, KgArena *arena, KgNode *node, const KgMap *taken,
                       uint32_t *number) {
    if (!node->order)
        node->order = KG_NEW(kernel->arena, KgOrder);
    while (!node->order->label) {
        KgName label = kg_intern_string(kernel->context, kg_format(arena, "#end.%u", ++*number));
        node->order->label = kg_map_get(taken, label) ? 0 : label;
    }
    return node->order->label;
}

static bool starts_chain(const KgNode *node) {
    return node->order && node->order->has_after;
}

// Makes `follower` wait for the last operation of every chain.
static void order_after_all(KgKernel *kernel, KgArena *arena, const KgRegion *region,
                            KgNode *follower) {
    KgMap taken = {0};
    bool has_chains = false;
    KG_FOR_EACH (KgNode *const, node, region) {
        has_chains |= starts_chain(*node);
        if ((*node)->order)
            kg_map_put(arena, &taken, (*node)->order->label, 1);
    }
    if (!has_chains)
        return;
    follower->order = KG_NEW(kernel->arena, KgOrder);
    follower->order->has_after = true;
    for (uint32_t i = 0, number = 0; i < region->count; i++)
        if (i + 1 == region->count || starts_chain(region->items[i + 1]))
            KG_PUSH(kernel->arena, &follower->order->after,
                    label_of(kernel, arena, region->items[i], &taken, &number));
}

void kg_append_operations(KgKernel *kernel, KgArena *arena, KgRegion *region,
                          const KgRegion *operations) {
    for (uint32_t i = 0; i < operations->count; i++) {
        KgNode *copy = kg_node_clone(kernel, operations->items[i]);
        if (i == 0)
            order_after_all(kernel, arena, region, copy);
        KG_PUSH(kernel->arena, region, copy);
    }
}

bool kg_run_until_settled(const KgPassRun *run, bool (*round)(const KgPassRun *run)) {
    unsigned changes = 0;
    for (bool changed = true; changed && changes < KG_MAX_ROUNDS; changes += changed) {
        KgPassRun this_round = *run;
        this_round.arena = kg_arena_create(run->kernel->context);
        changed = round(&this_round);
        kg_arena_destroy(this_round.arena);
    }
    return changes;
}
