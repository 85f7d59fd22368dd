// Which `dpas` can become `dpasw`. A tile can be kept as two halves, one in each wave of a pair, if
// only loads that are the same in both waves write it and only `dpas` read it. Then it does not
// matter which load reaches which instruction, so loops and prefetching need no special care.
#include "analysis/bindings.h"
#include "analysis/wave_pairs.h"
#include "ir/evaluate.h"
#include "passes/dpasw.h"

enum { ADDED_NESTING = 4 }; // what the rewrite may put around an offset or a bound

typedef struct Finder {
    Plan *plan;
    KgBindings bindings;
    KgWalk walk;
    KgWavePairs *pairs;
    KgMap stored; // a tangle and a memory that something in it stores to
} Finder;

Site *kg_dpasw_leader(const Plan *plan, const KgNode *node) {
    Site *site = site_of(plan, node);
    while (site->link) {
        Site *next = &plan->sites[site->link - 1];
        site->link = next->link ? next->link : site->link;
        site = &plan->sites[site->link - 1];
    }
    return site;
}

void kg_dpasw_unite(const Plan *plan, const KgNode *first, const KgNode *second) {
    Site *leader = kg_dpasw_leader(plan, first), *other = kg_dpasw_leader(plan, second);
    if (leader == other)
        return;
    other->link = leader->node->id + 1;
    leader->obstacle = leader->obstacle ? leader->obstacle : other->obstacle;
    leader->has_load |= other->has_load;
    leader->has_dpas |= other->has_dpas;
    leader->unpaired |= other->unpaired;
}

static bool is_matrix(const KgNode *node) {
    return node->kind == KG_OP_DPAS || node->kind == KG_OP_DPASW;
}

static bool names_tile(const KgKernel *kernel, const KgNode *node) {
    return node->kind == KG_OP_DPAS && kg_has(kernel, node->matrix.a, KG_HAS_ELEMENTS);
}

static void note_node(void *data, KgNode *node) {
    Finder *finder = data;
    Plan *plan = finder->plan;
    if (kg_node_is(node, KG_STORES))
        kg_map_put(plan->run->arena, &finder->stored,
                   kg_map_pair(plan->tangles[node->id],
                               kg_memory_root(plan->kernel, kg_stored_memory(node))),
                   1);
    if (!is_matrix(node))
        return;
    *site_of(plan, node) = (Site){.node = node, .has_dpas = node->kind == KG_OP_DPAS};
    register_of(plan, node->result)->accumulates = true;
    if (names_tile(plan->kernel, node))
        register_of(plan, node->matrix.a)->holds_a = true;
}

static void add_use(Finder *finder, KgNode *node, KgExpr name, Role role) {
    Register *target = register_of(finder->plan, name);
    Use use = {.node = node, .role = role};
    if (!(role == ROLE_SLOTS ? target->accumulates : target->holds_a))
        return;
    kg_part_range(&finder->bindings, name, &use.begin, &use.end);
    KG_PUSH(finder->plan->run->arena, &target->uses, use);
    if (role == ROLE_TILE && node->kind == KG_OP_SEND_LOAD)
        *site_of(finder->plan, node) = (Site){.node = node, .has_load = true};
    if (role == ROLE_TILE)
        site_of(finder->plan, node)->length = use.end - use.begin;
}

static void add_reads(void *data, KgNode *node, const KgField *field, KgExpr *value) {
    (void)field;
    Finder *finder = data;
    const KgKernel *kernel = finder->plan->kernel;
    if (names_tile(kernel, node) && value == &node->matrix.a) {
        add_use(finder, node, *value, ROLE_TILE);
    } else if (is_matrix(node) && value == &node->matrix.c && kg_is_name(kernel, *value)) {
        add_use(finder, node, *value, ROLE_SLOTS);
    } else if (kg_has(kernel, *value, KG_HAS_REGISTER)) {
        const KgIds *order = kg_walk_afresh(&finder->walk, *value);
        KG_FOR_EACH (const KgExpr, expr, order)
            if (kg_is_name(kernel, *expr))
                add_use(finder, node, *expr, ROLE_OTHER);
    }
}

static void find_uses(Finder *finder, const KgRegion *region);

static void find_bound_uses(Finder *finder, const KgNode *node) {
    KgKernel *kernel = finder->plan->kernel;
    KgExpr dimension = node->group.dimension;
    bool unrolls = node->kind == KG_OP_UNROLL;
    KgExpr outer = unrolls ? kg_bind(&finder->bindings, dimension, dimension)
                           : kg_bind_coordinate(&finder->bindings, node);
    uint64_t copies = 0;
    if (unrolls && kg_has_moving_parts(kernel, &node->group.body))
        kg_known_size(kernel, kg_dimension_size(kernel, dimension, kg_wave_size(kernel)), &copies);
    else
        find_uses(finder, &node->group.body);
    for (uint64_t copy = 0; copy < copies; copy++) {
        kg_bind(&finder->bindings, dimension, kg_constant(kernel, KG_U32, copy));
        find_uses(finder, &node->group.body);
    }
    kg_bind(&finder->bindings, dimension, outer);
}

static void find_uses(Finder *finder, const KgRegion *region) {
    KG_FOR_EACH (KgNode *const, item, region) {
        KgNode *node = *item;
        kg_visit_values(node, add_reads, finder);
        if (node->result && node->kind != KG_OP_ALLOCATE)
            add_use(finder, node, node->result,
                    is_matrix(node)                 ? ROLE_SLOTS
                    : node->kind == KG_OP_SEND_LOAD ? ROLE_TILE
                                                    : ROLE_OTHER);
        const KgRegion *inner;
        if (node->kind == KG_OP_UNROLL || node->kind == KG_OP_SET_COORDINATE)
            find_bound_uses(finder, node);
        else
            for (unsigned index = 0; (inner = kg_node_region(node, index)); index++)
                find_uses(finder, inner);
    }
}

// Stops the group of `node`, because of `culprit`.
static void obstruct(const Plan *plan, const KgNode *node, const KgNode *culprit, const char *why) {
    Site *leader = kg_dpasw_leader(plan, node);
    if (leader->obstacle || !why)
        return;
    uint32_t line = kg_line_of(plan->kernel->context, culprit->location);
    leader->obstacle = line ? kg_format(plan->run->arena, "the '%s' on line %u %s",
                                        kg_node_name(culprit), line, why)
                            : kg_format(plan->run->arena, "a '%s' %s", kg_node_name(culprit), why);
}

static void group_tiles(const Plan *plan, const Register *target, uint32_t count) {
    const Use **claims = KG_NEW_ARRAY(plan->run->arena, const Use *, count);
    KG_FOR_EACH (const Use, use, &target->uses) {
        for (uint32_t element = use->begin; use->role == ROLE_TILE && element < use->end;
             element++) {
            const Use *claim = claims[element] ? claims[element] : use;
            claims[element] = claim;
            kg_dpasw_unite(plan, claim->node, use->node);
            if (claim->begin != use->begin || claim->end != use->end)
                obstruct(plan, use->node,
                         claim->node->kind == KG_OP_SEND_LOAD ? claim->node : use->node,
                         "overlaps A without covering it exactly");
        }
    }
    KG_FOR_EACH (const Use, use, &target->uses)
        for (uint32_t element = use->begin; use->role == ROLE_OTHER && element < use->end;
             element++)
            if (claims[element])
                obstruct(plan, claims[element]->node, use->node, "also reads or writes A");
}

static bool is_deep(const KgKernel *kernel, KgExpr expr) {
    return kg_term(kernel, expr).depth > KG_MAX_NESTING - ADDED_NESTING;
}

static const char *load_obstacle(Finder *finder, const KgNode *load) {
    const Plan *plan = finder->plan;
    uint32_t tangle = plan->tangles[load->id];
    if (!kg_pair_agrees(finder->pairs, load->access.offset))
        return "may have different addresses in the two waves";
    if (!kg_pair_agrees(finder->pairs, load->access.mask))
        return "may have different masks in the two waves";
    // The verifier tells two blocks apart only by constant offsets.
    if (tangle &&
        kg_map_get(&finder->stored,
                   kg_map_pair(tangle, kg_memory_root(plan->kernel, load->access.memory))))
        return "may be unordered with a store to its memory";
    return is_deep(plan->kernel, load->access.offset) ? "has an offset that is nested too deep"
                                                      : NULL;
}

static const char *own_obstacle(Finder *finder, const KgNode *node) {
    const KgKernel *kernel = finder->plan->kernel;
    if (node->kind == KG_OP_DPAS && !names_tile(kernel, node))
        return "has a single value for A";
    if (node->kind == KG_OP_DPAS && node->matrix.repeat % 2)
        return "has an odd 'repeat'";
    if (node->kind == KG_OP_SEND_LOAD && node->access.scope)
        return "is scoped, so the two waves may see different values";
    if (!kg_pair_runs_together(finder->pairs, node))
        return "may not be reached by the two waves together";
    if (kg_register_permutation(kernel, tile_of(node)).count)
        return "has A in a permuted register";
    if (is_deep(kernel, tile_of(node)))
        return "has bounds that are nested too deep";
    return node->kind == KG_OP_SEND_LOAD ? load_obstacle(finder, node) : NULL;
}

static void decide(Finder *finder) {
    Plan *plan = finder->plan;
    for (Site *site = plan->sites; site < plan->sites + plan->site_count; site++)
        if (site->node && site->node->kind != KG_OP_DPASW)
            obstruct(plan, site->node, site->node, own_obstacle(finder, site->node));
    for (Site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
        Site *leader = site->node ? kg_dpasw_leader(plan, site->node) : site;
        if (leader->has_dpas && !leader->has_load && !leader->obstacle)
            leader->obstacle = "no 'send_load' fills A";
        site->obstacle = leader->obstacle;
        site->converts = leader->has_dpas && !leader->obstacle;
    }
}

static uint32_t shrunk_count(const Plan *plan, const Register *target) {
    uint32_t count = 0;
    KG_FOR_EACH (const Use, use, &target->uses) {
        if (use->role != ROLE_TILE || !site_of(plan, use->node)->converts)
            return 0;
        count = (uint32_t)kg_max(count, use->end / 2);
    }
    return count;
}

void kg_dpasw_find_tiles(Plan *plan) {
    KgKernel *kernel = plan->kernel;
    KgArena *arena = plan->run->arena;
    Finder finder = {.plan = plan,
                     .bindings = {.kernel = kernel, .arena = arena},
                     .walk = {.kernel = kernel, .arena = arena},
                     .pairs = kg_analyse_wave_pairs(kernel, arena)};
    kg_visit_nodes(&kernel->control, note_node, &finder);
    find_uses(&finder, &kernel->control);
    for (uint32_t id = 0; id < plan->register_count; id++)
        if (plan->registers[id].holds_a)
            group_tiles(plan, &plan->registers[id],
                        kg_symbol(kernel, kernel->symbols.items[id])->count);
    decide(&finder);
    for (uint32_t id = 0; id < plan->register_count; id++)
        plan->registers[id].shrunk_count = shrunk_count(plan, &plan->registers[id]);
}
