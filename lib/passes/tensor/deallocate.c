// deallocate: ends each register's lifetime after its last use.
//
// If a register's first mention writes all of it in all lanes, and every other mention lies
// further down in the same region, it ends there, even inside a loop. Any other ends after the last
// top-level operation that mentions it. Registers that a `scope` or a `deallocate` ends already are
// left alone, and so are kernels with labels. The back end finds lifetimes by itself; this shows
// them in the text, where the interpreter checks them.
#include "ir/repair.h"
#include "passes/tensor/survey.h"

// An operation, by its region and its place there.
typedef struct Place {
    KgRegion *region;
    uint32_t index;
} Place;

typedef struct Lifetime {
    uint32_t depth; // of `own`
    Place own, top; // the last mention, in the first one's region and at the top level
    bool met, escapes, ended;
} Lifetime;

typedef struct Deallocator {
    KgKernel *kernel;
    KgArena *arena;
    KgWalk walk;
    KG_VECTOR(Place) path; // to the operation in hand
    Lifetime *lifetimes;   // by symbol id
    bool masked;
    KgMap ends; // by node id: the place plus one among `added`
    KgRegion added;
} Deallocator;

static void note_mention(void *data, const KgNode *node, KgExpr name) {
    Deallocator *deallocator = data;
    Lifetime *life = &deallocator->lifetimes[kg_symbol_id(deallocator->kernel, name)];
    const Place *path = deallocator->path.items;
    if (!life->met)
        *life = (Lifetime){.depth = deallocator->path.count - 1,
                           .own = KG_LAST(&deallocator->path),
                           .met = true,
                           .escapes = deallocator->masked || node->result != name ||
                                      name != kg_symbol(deallocator->kernel, name)->expr};
    life->escapes |=
        life->depth >= deallocator->path.count || path[life->depth].region != life->own.region;
    life->ended |= node->kind == KG_OP_DEALLOCATE;
    life->top = path[0];
    if (!life->escapes)
        life->own = path[life->depth];
}

static void find_lifetimes(Deallocator *deallocator, KgRegion *region) {
    for (uint32_t i = 0; i < region->count; i++) {
        const KgNode *node = region->items[i];
        bool outer = deallocator->masked;
        KG_PUSH(deallocator->arena, &deallocator->path, (Place){region, i});
        deallocator->masked |= masks_lanes(node);
        KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(node, index)); index++)
            find_lifetimes(deallocator, inner);
        deallocator->masked = outer;
        kg_tensor_visit_names(&deallocator->walk, node, note_mention, deallocator);
        deallocator->path.count--;
    }
}

static void end_after(Deallocator *deallocator, const KgNode *last, KgExpr name) {
    KgKernel *kernel = deallocator->kernel;
    uint32_t place = kg_map_get(&deallocator->ends, last->id);
    KgNode *node =
        place && place <= deallocator->added.count ? deallocator->added.items[place - 1] : NULL;
    if (!node) {
        node = kg_tensor_append(&(Builder){kernel, last->location, 0}, &deallocator->added,
                                KG_OP_DEALLOCATE);
        kg_map_put(deallocator->arena, &deallocator->ends, last->id, deallocator->added.count);
    }
    KG_PUSH(kernel->arena, &node->names, name);
}

static void insert_ends(Deallocator *deallocator, KgRegion *region) {
    KgRegion rebuilt = {0}, *inner;
    KG_FOR_EACH (KgNode *const, node, region) {
        for (unsigned index = 0; (inner = kg_node_region(*node, index)); index++)
            insert_ends(deallocator, inner);
        uint32_t end = kg_map_get(&deallocator->ends, (*node)->id);
        KG_PUSH(deallocator->kernel->arena, &rebuilt, *node);
        if (end)
            KG_PUSH(deallocator->kernel->arena, &rebuilt, deallocator->added.items[end - 1]);
    }
    *region = rebuilt;
}

static bool has_label(const KgKernel *kernel, const KgNode *node) {
    (void)kernel;
    return node->order;
}

static bool deallocate(const KgPassRun *run) {
    KgKernel *kernel = run->kernel;
    if (kg_tensor_contains(kernel, &kernel->control, has_label)) {
        kg_remark_missed(run->watch, kernel->location,
                         "with labels, the last use in the text need not be the last to run");
        return false;
    }
    KgOwners owners = kg_register_owners(kernel, run->arena);
    Deallocator deallocator = {.kernel = kernel,
                               .arena = run->arena,
                               .walk = {.kernel = kernel, .arena = run->arena},
                               .lifetimes =
                                   KG_NEW_ARRAY(run->arena, Lifetime, kernel->symbols.count)};
    find_lifetimes(&deallocator, &kernel->control);
    for (uint32_t id = 0; id < kernel->symbols.count; id++) {
        const Lifetime *life = &deallocator.lifetimes[id];
        KgExpr name = kernel->symbols.items[id];
        if (!life->met || life->ended || owners.items[id] || !kg_has(kernel, name, KG_HAS_REGISTER))
            continue;
        Place last = life->escapes ? life->top : life->own;
        end_after(&deallocator, last.region->items[last.index], name);
        kg_count(run->watch, "lifetimes ended", 1);
    }
    if (deallocator.added.count)
        insert_ends(&deallocator, &kernel->control);
    return deallocator.added.count;
}

const KgPass kg_deallocate_pass = {"deallocate", "end each register's lifetime after its last use",
                                   deallocate, .needs_launch = true};
