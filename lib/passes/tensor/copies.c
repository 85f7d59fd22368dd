// Finds copies. Both indices must be spelt by the same digits, which take all their values
// together. As another wave will write each element, barriers must part the store from all reads.
#include "passes/tensor/copies.h"

#include "analysis/access.h"
#include "passes/dead_coordinates.h"
#include "passes/tensor/crossings.h"
#include "passes/tensor/survey.h"
#include "passes/tensor/together.h"

enum { MAX_NEIGHBOURS = 64 }; // the operations that may stand between a store and a barrier

typedef struct Finder {
    Together together;
    KgKernel *kernel;
    const char *what;
    CopyRewrite *rewrite;
    Speller speller;
    KgMap stored, crossed, mentions, stores; // the last counts them, by memory
    uint64_t lds_bytes;
    bool changed;
} Finder;

static bool uses_lds(const KgKernel *kernel, const KgNode *node) {
    return is_shared(kernel, node) && kg_node_is(node, KG_LOADS) && !kg_is_transfer(node);
}

static bool holds(const KgKernel *kernel, const KgRegion *region, uint32_t place, NodeTest *test) {
    KgRegion one = span_of(region, place, place + 1);
    return kg_tensor_contains(kernel, &one, test);
}

// Nothing comes before the kernel's start.
static bool has_barrier(const KgKernel *kernel, const KgRegion *region, uint32_t place,
                        bool after) {
    for (uint32_t steps = 0; steps < MAX_NEIGHBOURS; steps++) {
        if (after ? ++place == region->count : place-- == 0)
            return !after && region == &kernel->control;
        if (is_plain_barrier(region->items[place]))
            return true;
        if (holds(kernel, region, place, uses_lds))
            return false;
    }
    return false;
}

// As if there were no swizzle.
static Places find_target(const Finder *finder, Copy *copy) {
    KgKernel *kernel = finder->kernel;
    const Speller *speller = &finder->speller;
    KgStep step = kg_step(speller->routes, copy->store->access.memory, true);
    const KgExpr *axes = step.inputs->items;
    Places places = {0};
    copy->edge = step.edge;
    uint32_t columns = step.inputs->count == 2 ? kg_tensor_size(kernel, axes[1]) : 0;
    if (step.edge->kind == KG_EDGE_MAP && columns)
        copy->swizzle =
            kg_tensor_read_swizzle(kernel, step.edge->edge.index, axes[0], axes[1], columns);
    if (copy->swizzle.chunks) {
        copy->pitch = columns;
        kg_tensor_find_places(speller, copy->store, axes[0], columns, &places);
        uint32_t slowest = places.count;
        kg_tensor_find_places(speller, copy->store, axes[1], 1, &places);
        if ((uint64_t)places.items[slowest].weight * places.items[slowest].size != columns)
            places.count = 0;
    } else if (step.edge->kind == KG_EDGE_JOIN) {
        KG_FOR_EACH (const KgExpr, axis, step.inputs)
            kg_tensor_find_places(speller, copy->store, *axis, kg_tensor_stride(kernel, *axis),
                                  &places);
    } else if (step.edge->kind != KG_EDGE_TILE) {
        kg_tensor_find_places(speller, copy->store, copy->store->access.memory, 1, &places);
    }
    return places;
}

static bool are_independent(const KgKernel *kernel, const Place *a, const Place *b) {
    if (a->source == b->source)
        return a->below % ((uint64_t)b->below * b->size) == 0 ||
               b->below % ((uint64_t)a->below * a->size) == 0;
    const KgNode *first = kg_declaration(kernel, a->source),
                 *second = kg_declaration(kernel, b->source);
    if (!kg_node_is(first, KG_HARDWARE) || !kg_node_is(second, KG_HARDWARE))
        return true;
    if (first->kind == second->kind)
        return first->dimension.axis != second->dimension.axis;
    return first->kind != KG_DIM_WORKITEM && second->kind != KG_DIM_WORKITEM;
}

// Whether the workgroup gives the places all combinations of their values.
static bool is_covered(const Finder *finder, const Copy *copy, const Places *places) {
    const KgKernel *kernel = finder->kernel;
    bool whole_waves =
        kg_wave_size(kernel) && kg_workgroup_size(kernel) % kg_wave_size(kernel) == 0;
    KG_FOR_EACH (const Place, place, places) {
        if (!place->source || !place->size || !place->weight)
            return false;
        KgKind kind = kind_of(kernel, place->source);
        if (!lists(&copy->store->access.elements, place->source) && kind != KG_DIM_WORKITEM &&
            !(whole_waves && (kind == KG_DIM_LANE || kind == KG_DIM_WAVEFRONT)))
            return false;
        for (const Place *other = places->items; other < place; other++)
            if (!are_independent(kernel, place, other))
                return false;
    }
    return places->count;
}

// Takes the like of a place of the load out of those of the store. Returns its weight there, or 0.
static uint32_t take_weight(Places *target, const Place *place) {
    KG_FOR_EACH (Place, other, target) {
        if (other->source != place->source || other->below != place->below ||
            other->size != place->size)
            continue;
        uint32_t weight = other->weight;
        *other = KG_POP(target);
        return weight;
    }
    return 0;
}

// The last places of the axis must lie in LDS as they do along it, and the others be uniform.
static bool match_axis(const Finder *finder, Copy *copy, KgExpr axis, Places *target) {
    KgKernel *kernel = finder->kernel;
    Places places = {0};
    KgMap uniform = {0};
    uint64_t stride = 0, size = 1;
    kg_tensor_find_places(&finder->speller, copy->load, axis, 1, &places);
    for (uint32_t weight; places.count && (weight = take_weight(target, &KG_LAST(&places)));) {
        stride = stride ? stride : weight;
        if (weight != stride * size)
            return false;
        size *= KG_POP(&places).size;
    }
    KgIds numbers = {0};
    KG_FOR_EACH (const Place, place, &places) {
        if (!kg_tensor_is_uniform(&finder->together, copy->load, place->dimension, &uniform))
            return false;
        KG_PUSH(finder->speller.arena, &numbers, place->dimension);
    }
    if (!stride)
        return true;
    unsigned which = stride == 1 ? COLUMNS : ROWS;
    if (size == 1 || size > INT32_MAX || copy->axes[which] ||
        kg_node_is(kg_declaration(kernel, axis), KG_HARDWARE) ||
        (which == COLUMNS && copy->dimensions.count && kg_tensor_stride(kernel, axis) != 1) ||
        (which == ROWS && copy->pitch && copy->pitch != stride))
        return false;
    copy->axes[which] = axis;
    copy->numbers[which] = numbers;
    copy->sizes[which] = (uint32_t)size;
    copy->pitch = which == ROWS ? (uint32_t)stride : copy->pitch;
    return true;
}

static bool is_rectangle(const Finder *finder, Copy *copy) {
    KgExpr user = copy->load->access.memory;
    if (kg_map_get(&finder->speller.given, user) ||
        kg_map_get(&finder->speller.given, copy->store->access.memory))
        return false;
    KgStep step = kg_step(finder->speller.routes, user, false);
    if (step.edge->kind == KG_EDGE_SPLIT)
        copy->dimensions = *step.inputs;
    KgIds dimensions = copy->dimensions.count ? copy->dimensions : (KgIds){&user, 1, 1};
    Places target = find_target(finder, copy);
    if (!is_covered(finder, copy, &target))
        return false;
    KG_FOR_EACH (const KgExpr, axis, &dimensions)
        if (!match_axis(finder, copy, *axis, &target))
            return false;
    if (!copy->pitch)
        copy->pitch = copy->sizes[COLUMNS];
    if (copy->swizzle.chunks && (!copy->axes[ROWS] || copy->pitch != copy->sizes[COLUMNS]))
        return false;
    return !target.count && copy->axes[COLUMNS] && copy->pitch >= copy->sizes[COLUMNS];
}

static void measure_runs(const Finder *finder, Copy *copy) {
    const KgAccess *access = kg_analyse_access(finder->together.symbolic, copy->load);
    copy->alignment = UINT32_MAX;
    KG_FOR_EACH (const KgRun, run, &access->runs) {
        copy->run = (uint32_t)kg_gcd(copy->run, run->count);
        copy->alignment = (uint32_t)kg_min(copy->alignment, run->alignment);
        copy->may_be_ragged |= run->conditions.count;
    }
}

static bool have_same_elements(const KgNode *load, const KgNode *store) {
    const KgIds *a = &load->access.elements, *b = &store->access.elements;
    return a->count == b->count &&
           (!a->count || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

static const char *find_obstacle(const Finder *finder, const KgRegion *region, uint32_t place,
                                 Copy *copy) {
    KgKernel *kernel = finder->kernel;
    const KgNode *load = copy->load, *store = copy->store;
    if (!kg_tensor_loads_constant(kernel, &finder->stored, load) || load->packed || store->packed ||
        store->access.scope || (load->access.fill && !is_number(kernel, load->access.fill, 0)))
        return "only a plain load of a buffer that is never stored to, filled with zeros, can be";
    if (kg_map_get(&finder->mentions, load->result) != 2)
        return "its register has another use";
    if (kg_map_get(&finder->stores, kg_tensor_buffer(kernel, store)) != 1)
        return "something else stores to its LDS";
    if (kg_map_get(&finder->crossed, store->access.memory))
        return "the path of another access crosses its LDS";
    if (!has_barrier(kernel, region, place, false) || !has_barrier(kernel, region, place, true))
        return "no plain barriers part its store from the reads";
    if (!have_same_elements(load, store) || !is_rectangle(finder, copy))
        return "the workgroup cannot be shown to copy one rectangle, with rows of neighbours";
    // Without one, prefetch would hide the latency of the load but not of a transfer.
    if (finder->together.loops && 2 * finder->lds_bytes > finder->together.run->chip->lds_size)
        return "LDS has no room for a second buffer";
    measure_runs(finder, copy);
    return NULL;
}

static bool offer(Finder *finder, KgRegion *region, KgNode *load, uint32_t place) {
    const KgPassRun *run = finder->together.run;
    KgKernel *kernel = finder->kernel;
    Copy copy = {.builder = {kernel, load->location, kg_symbol(kernel, load->result)->name},
                 .load = load,
                 .store = region->items[place],
                 .sizes = {1, 1}};
    const char *obstacle = find_obstacle(finder, region, place, &copy);
    if (!obstacle)
        obstacle = finder->rewrite(run, &copy);
    const char *name = kg_symbol_name(kernel, load->access.memory);
    if (obstacle) {
        kg_remark_missed(run->watch, load->location, "the tile of '%s' is not %s: %s", name,
                         finder->what, obstacle);
        return false;
    }
    kg_remark(run->watch, load->location, "the tile of '%s' is now %s", name, finder->what);
    kg_count(run->watch, "copies fused", 1);
    return true;
}

static bool stores_to_lds(const KgKernel *kernel, const KgNode *node) {
    return (node->kind == KG_OP_STORE_LDS_TILE || node->kind == KG_OP_STORE_VGPR) &&
           is_shared(kernel, node);
}

// A load with a use of LDS between it and its store runs ahead already, and is left so. Nor can it
// move past the end of a kernel argument, which its address may need.
static bool keeps_load_above(const KgKernel *kernel, const KgNode *node) {
    if (node->kind != KG_OP_DEALLOCATE)
        return uses_lds(kernel, node);
    KG_FOR_EACH (const KgExpr, name, &node->names)
        if (kg_symbol(kernel, *name)->kind != KG_REGISTER)
            return true;
    return false;
}

static void visit_region(void *data, const KgNode *owner, KgRegion *region) {
    (void)owner;
    Finder *finder = data;
    const KgKernel *kernel = finder->kernel;
    KgMap loads = {0}; // by register: the place, plus one
    uint32_t kept = 0, fence = 0;
    KgIds fused = {0};
    for (uint32_t place = 0; place < region->count; place++) {
        const KgNode *node = region->items[place];
        if ((node->kind == KG_OP_LOAD_TILED || node->kind == KG_OP_LOAD_VGPR) &&
            is_global(kernel, node))
            kg_map_put(finder->speller.arena, &loads, node->result, place + 1);
        uint32_t load = stores_to_lds(kernel, node) ? kg_map_get(&loads, node->access.value) : 0;
        if (load > fence && offer(finder, region, region->items[load - 1], place))
            KG_PUSH(finder->speller.arena, &fused, load - 1);
        fence = holds(kernel, region, place, keeps_load_above) ? place : fence;
    }
    KG_FOR_EACH (const uint32_t, place, &fused)
        region->items[*place] = NULL;
    KG_FOR_EACH (KgNode *const, node, region)
        if (*node)
            region->items[kept++] = *node;
    region->count = kept;
    finder->changed |= fused.count;
}

static void count_store(void *data, KgNode *node) {
    Finder *finder = data;
    if (!kg_node_is(node, KG_STORES))
        return;
    KgExpr root = kg_memory_root(finder->kernel, kg_stored_memory(node));
    kg_map_put(finder->speller.arena, &finder->stores, root, kg_map_get(&finder->stores, root) + 1);
}

bool kg_tensor_rewrite_copies(const KgPassRun *run, const char *what, CopyRewrite *rewrite) {
    KgKernel *kernel = run->kernel;
    if (!kg_tensor_contains(kernel, &kernel->control, stores_to_lds))
        return false;
    Finder finder = {.together = {run, kg_find_routes(kernel, run->arena), visit_region, &finder,
                                  kg_symbolic_create(kernel, run->arena,
                                                     kg_chip_wave(run->chip, kg_wave_size(kernel),
                                                                  kg_workgroup_size(kernel)))},
                     .kernel = kernel,
                     .what = what,
                     .rewrite = rewrite,
                     .speller = kg_tensor_speller(run, &finder.together.routes),
                     .stored = kg_tensor_stored_buffers(kernel, run->arena),
                     .lds_bytes = kg_tensor_lds_bytes(kernel)};
    kg_tensor_count_names(&(KgWalk){.kernel = kernel, .arena = run->arena}, &kernel->control,
                          &finder.mentions);
    finder.crossed = kg_tensor_crossed_memories(kernel, &finder.together.routes, run->arena);
    kg_visit_nodes(&kernel->control, count_store, &finder);
    kg_tensor_visit_together(&finder.together);
    if (finder.changed)
        kg_remove_dead_coordinates(run);
    return finder.changed;
}
