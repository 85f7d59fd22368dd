#include "ir/repair.h"

typedef struct Search {
    KgKernel *kernel;
    KgArena *arena;
    KgWalk walk;
    bool *met; // by symbol id
    const KgNode *scope;
    KgOwners owners;
    const KgOwners *before; // NULL when only finding owners
    KgRegion allocations;
} Search;

static bool meets_first(Search *search, KgExpr name) {
    bool *met = &search->met[kg_symbol_id(search->kernel, name)];
    if (*met || kg_symbol(search->kernel, name)->kind != KG_REGISTER)
        return false;
    return *met = true;
}

static void allocate_at_top(Search *search, KgExpr name, KgLocation location) {
    KgSymbol *symbol = kg_symbol(search->kernel, name);
    KgNode *node = kg_node_create(search->kernel, KG_OP_ALLOCATE, location);
    node->type = symbol->type;
    node->result = symbol->expr;
    node->allocate.count = symbol->count > 1 ? (uint16_t)symbol->count : 0;
    node->allocate.register_class = symbol->register_class;
    node->allocate.permute = kg_register_permutation(search->kernel, name);
    if (!symbol->node || symbol->node->kind != KG_DIM_MACRO_TILE)
        symbol->node = node;
    KG_PUSH(search->kernel->arena, &search->allocations, node);
}

static void repair_reads(Search *search, const KgNode *node, bool late) {
    KG_FOR_EACH_FIELD (field, node) {
        if (late != !!(field->flags & KG_FIELD_LATE))
            continue;
        KgIds exprs = kg_field_exprs(node, field);
        KG_FOR_EACH (const KgExpr, root, &exprs) {
            const KgIds *order = kg_walk(&search->walk, *root);
            KG_FOR_EACH (const KgExpr, expr, order)
                if (kg_is_name(search->kernel, *expr) && meets_first(search, *expr))
                    allocate_at_top(search, *expr, node->location);
        }
    }
}

// Returns whether the node now says all that there is to say about its register.
static bool complete_definition(KgKernel *kernel, KgNode *node) {
    KgSymbol *symbol = kg_symbol(kernel, node->result);
    if (node->kind == KG_OP_ALLOCATE) {
        if (!symbol->node || symbol->node->kind != KG_DIM_MACRO_TILE)
            symbol->node = node;
        return true;
    }
    if (node->result != symbol->expr || kg_register_permutation(kernel, node->result).count)
        return false;
    if (node->kind == KG_OP_ASSIGN) {
        node->assign.register_class = symbol->register_class;
        if (kg_result_count(kernel, node) != symbol->count)
            node->assign.count = (uint16_t)symbol->count;
    }
    if (node->kind == KG_OP_SEND_LOAD)
        node->access.count = (uint16_t)symbol->count;
    return kg_result_count(kernel, node) == symbol->count &&
           (kg_result_class(node) == KG_SGPR) == (symbol->register_class == KG_SGPR);
}

static void define(Search *search, KgNode *node) {
    uint32_t id = kg_symbol_id(search->kernel, node->result);
    if (!search->before) {
        search->owners.items[id] = search->scope;
        return;
    }
    bool moved =
        search->scope && id < search->before->count && search->before->items[id] != search->scope;
    if (moved || !complete_definition(search->kernel, node))
        allocate_at_top(search, node->result, node->location);
}

static void search_region(Search *search, const KgRegion *region) {
    KG_FOR_EACH (KgNode *const, item, region) {
        KgNode *node = *item;
        if (search->before)
            repair_reads(search, node, false);
        if (node->result && meets_first(search, node->result))
            define(search, node);
        const KgNode *outer = search->scope;
        if (node->kind == KG_OP_SCOPE)
            search->scope = node;
        const KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(node, index)); index++)
            search_region(search, inner);
        search->scope = outer;
        if (search->before && kg_node_is(node, KG_LOOPS))
            repair_reads(search, node, true);
    }
}

static Search start_search(KgKernel *kernel, KgArena *arena) {
    return (Search){.kernel = kernel,
                    .arena = arena,
                    .walk = {.kernel = kernel, .arena = arena},
                    .met = KG_NEW_ARRAY(arena, bool, kernel->symbols.count)};
}

KgOwners kg_register_owners(KgKernel *kernel, KgArena *arena) {
    Search search = start_search(kernel, arena);
    KG_EXTEND(arena, &search.owners, kernel->symbols.count);
    search_region(&search, &kernel->control);
    return search.owners;
}

// An operation that starts a chain of its own must still follow the new allocations.
static void order_chains_after(KgKernel *kernel, KgNode *last) {
    KgMap labels = {0};
    bool has_chains = false;
    KG_FOR_EACH (KgNode *, node, &kernel->control) {
        const KgOrder *order = (*node)->order;
        has_chains |= order && order->has_after && !order->after.count;
        if (order)
            kg_map_put(kernel->arena, &labels, order->label, 1);
    }
    if (!has_chains)
        return;
    KgName label = kg_intern_string(kernel->context, "#allocated");
    for (uint32_t number = 1; kg_map_get(&labels, label); number++)
        label =
            kg_intern_string(kernel->context, kg_format(kernel->arena, "#allocated.%u", number));
    last->order = KG_NEW(kernel->arena, KgOrder);
    last->order->label = label;
    KG_FOR_EACH (KgNode *, node, &kernel->control)
        if ((*node)->order && (*node)->order->has_after && !(*node)->order->after.count)
            KG_PUSH(kernel->arena, &(*node)->order->after, label);
}

void kg_repair_definitions(KgKernel *kernel, const KgOwners *before) {
    Search search = start_search(kernel, kg_arena_create(kernel->context));
    search.before = before;
    search_region(&search, &kernel->control);
    if (search.allocations.count) {
        order_chains_after(kernel, KG_LAST(&search.allocations));
        KG_FOR_EACH (KgNode *, node, &kernel->control)
            KG_PUSH(kernel->arena, &search.allocations, *node);
        kernel->control = search.allocations;
    }
    kg_arena_destroy(search.arena);
}
