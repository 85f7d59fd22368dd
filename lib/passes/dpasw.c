// Lets two waves share the A operand of `dpas`, so that each loads half of it.
//
// With t the wave's index modulo 2, the single form loads half a tile at a + t * half. The pair
// form replaces the loads of two tiles by one at a + t * (b - a), and permutes the accumulator.
// Needs a target with `dpasw` and an even number of waves; dpasw_tiles.c and dpasw_pairs.c decide
// the rest before anything changes here. Keeps the logical elements of every accumulator.
#include "passes/dpasw.h"

#include "analysis/access.h"
#include "analysis/tangles.h"

typedef struct Injector {
    Plan plan;
    KgExpr odd; // t, once something needs it
    KgRegion instructions;
    bool *overridden; // by symbol id: some `unroll` or `set_coordinate` gives it
} Injector;

static void survey(void *data, KgNode *node) {
    Injector *injector = data;
    if (node->kind == KG_OP_DPAS)
        KG_PUSH(injector->plan.run->arena, &injector->instructions, node);
    else if (node->kind == KG_OP_UNROLL || node->kind == KG_OP_SET_COORDINATE)
        injector->overridden[kg_symbol_id(injector->plan.kernel, node->group.dimension)] = true;
}

static KgExpr find_wavefront(const Injector *injector, KgLocation location) {
    KgKernel *kernel = injector->plan.kernel;
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates)
        if ((*node)->kind == KG_DIM_WAVEFRONT &&
            !injector->overridden[kg_symbol_id(kernel, (*node)->result)])
            return (*node)->result;
    KgNode *node = kg_node_create(kernel, KG_DIM_WAVEFRONT, location);
    node->result = kg_symbol_create(kernel, (KgSymbol){.name = kg_fresh_name(kernel, 0, "wave"),
                                                       .kind = KG_DIMENSION,
                                                       .type = KG_U32,
                                                       .node = node});
    KG_PUSH(kernel->arena, &kernel->coordinates, node);
    return node->result;
}

// offset + t * step, in the offset's type.
static KgExpr step_odd_wave(const Injector *injector, KgExpr offset, int64_t step) {
    KgKernel *kernel = injector->plan.kernel;
    KgType type = kg_type_of(kernel, offset);
    uint64_t start, size = step < 0 ? -(uint64_t)step : (uint64_t)step;
    KgExpr term = kg_binary(kernel, KG_MULTIPLY, kg_convert(kernel, type, injector->odd),
                            kg_constant(kernel, type, size));
    if (step > 0 && kg_is_constant(kernel, offset, &start) && !start)
        return term;
    return step ? kg_binary(kernel, step < 0 ? KG_SUBTRACT : KG_ADD, offset, term) : offset;
}

// The block is in bounds, but its second half may start beyond what the offset's type holds.
static KgExpr half_offset(const Injector *injector, const KgNode *load, uint32_t half) {
    KgKernel *kernel = injector->plan.kernel;
    KgSymbolic *symbolic = injector->plan.symbolic;
    KgExpr offset = load->access.offset;
    KgType type = kg_type_of(kernel, offset);
    if (kg_type_bits(type) < 64 &&
        kg_facts(symbolic, offset).high + half > kg_type_facts(type).high)
        type = kg_analyse_access(symbolic, load)->wide ? KG_U64 : KG_U32;
    return step_odd_wave(injector, kg_convert(kernel, type, offset), half);
}

static KgExpr pair_offset(const Injector *injector, KgExpr even, KgExpr odd) {
    KgKernel *kernel = injector->plan.kernel;
    KgExpr gap = kg_normal_form(injector->plan.symbolic, kg_binary(kernel, KG_SUBTRACT, odd, even));
    uint64_t bits;
    if (kg_is_constant(kernel, gap, &bits))
        return step_odd_wave(injector, even,
                             kg_sign_extend(bits, kg_type_bits(kg_type_of(kernel, gap))));
    KgExpr is_even = kg_binary(kernel, KG_EQUAL, injector->odd, kg_constant(kernel, KG_U32, 0));
    return kg_make(kernel, KG_SELECT, is_even, even, odd);
}

static KgExpr plus(const Plan *plan, KgExpr expr, uint32_t addend) {
    KgExpr sum = kg_binary(plan->kernel, KG_ADD, expr, kg_constant(plan->kernel, KG_U32, addend));
    return kg_normal_form(plan->symbolic, sum);
}

// Where an operation's tile now starts: at half the place in a register that shrinks, and otherwise
// where it was, or right behind the half that is left of its lower partner.
static KgExpr move_tile(const Plan *plan, const KgNode *node, uint32_t length) {
    KgKernel *kernel = plan->kernel;
    const Site *site = site_of(plan, node);
    KgExpr whole = kg_symbol(kernel, tile_of(node))->expr, begin = begin_of(kernel, tile_of(node));
    if (register_of(plan, whole)->shrunk_count)
        begin = plus(plan, kg_binary(kernel, KG_DIVIDE, begin, kg_constant(kernel, KG_U32, 2)), 0);
    else
        begin =
            plus(plan, begin,
                 site->pairs && site->tile_distance < 0 ? (uint32_t)(site->tile_distance / 2) : 0);
    uint64_t first;
    if (kg_is_constant(kernel, begin, &first))
        return kg_constant_part(kernel, whole, (uint32_t)first, length);
    return kg_part(kernel, whole, begin, plus(plan, begin, length));
}

static void rewrite_load(const Injector *injector, KgNode *load) {
    const Plan *plan = &injector->plan;
    const Site *site = site_of(plan, load);
    uint32_t length = site->length;
    const KgNode *lower = load;
    if (site->pairs) {
        const KgNode *upper = site->tile_distance > 0 ? site->partner : load;
        lower = site->tile_distance > 0 ? load : site->partner;
        load->access.offset = pair_offset(injector, lower->access.offset, upper->access.offset);
    } else {
        length /= 2;
        load->access.offset = half_offset(injector, load, length * kg_wave_size(plan->kernel));
    }
    load->result = move_tile(plan, lower, length);
    load->access.count = load->access.count ? (uint16_t)length : 0;
}

static void rewrite_allocation(const Plan *plan, KgNode *node) {
    const Register *target = register_of(plan, node->result);
    if (target->shrunk_count)
        node->allocate.count = (uint16_t)target->shrunk_count;
    if (!target->permute.count)
        return;
    node->allocate.permute = (KgIds){0};
    KG_FOR_EACH (const uint32_t, slot, &target->permute)
        KG_PUSH(plan->kernel->arena, &node->allocate.permute, *slot);
}

// Returns whether the operation stays.
static bool rewrite_node(const Injector *injector, KgNode *node) {
    const Plan *plan = &injector->plan;
    const Site *site = site_of(plan, node);
    if (node->kind == KG_OP_ALLOCATE) {
        rewrite_allocation(plan, node);
    } else if (site->converts && node->kind == KG_OP_DPAS) {
        node->matrix.a = move_tile(plan, node, site->length / 2);
        node->kind = KG_OP_DPASW;
    } else if (site->pairs && site->second) {
        return false;
    } else if (site->converts) {
        rewrite_load(injector, node);
    }
    return true;
}

static void rewrite_region(const Injector *injector, KgRegion *region) {
    const Plan *plan = &injector->plan;
    KgRegion rebuilt = {.items = region->items, .capacity = region->capacity}; // never gets ahead
    KG_FOR_EACH (KgNode *const, item, region) {
        KgNode *node = *item;
        KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(node, index)); index++) {
            kg_symbolic_enter(plan->symbolic, node, inner);
            rewrite_region(injector, inner);
            kg_symbolic_leave(plan->symbolic);
        }
        if (rewrite_node(injector, node))
            KG_PUSH(plan->kernel->arena, &rebuilt, node);
        else
            kg_region_replace(plan->kernel, &rebuilt, node, NULL, 0);
    }
    *region = rebuilt;
}

// A permuted register that has no `allocate` gets one when its definitions are repaired.
static void rewrite_symbols(const Plan *plan) {
    for (uint32_t id = 0; id < plan->register_count; id++) {
        const Register *target = &plan->registers[id];
        KgSymbol *symbol = kg_symbol(plan->kernel, plan->kernel->symbols.items[id]);
        if (target->shrunk_count)
            symbol->count = target->shrunk_count;
        if (target->permute.count) {
            if (!symbol->node)
                symbol->node = kg_node_create(plan->kernel, KG_OP_ALLOCATE, 0);
            symbol->node->allocate.permute = target->permute;
        }
    }
}

static const char *kernel_obstacle(const KgPassRun *run) {
    uint32_t wave = kg_wave_size(run->kernel);
    if (!run->chip)
        return "no target is named; give one with -mcpu";
    if (!kg_chip_has(run->chip, KG_FEATURE_DPASW))
        return kg_format(run->arena, "%s has no such instruction", run->chip->name);
    if (wave != run->chip->matrix_wave)
        return kg_format(run->arena, "on %s it needs wave=%u", run->chip->name,
                         run->chip->matrix_wave);
    if (kg_workgroup_size(run->kernel) % (2 * wave))
        return "the workgroup is not an even number of whole waves";
    return NULL;
}

static void make_plan(Plan *plan) {
    KgKernel *kernel = plan->kernel;
    KgArena *arena = plan->run->arena;
    plan->symbolic = kg_symbolic_create(kernel, arena, 0);
    plan->tangles = kg_find_tangles(kernel, arena);
    plan->site_count = kernel->node_count;
    plan->sites = KG_NEW_ARRAY(arena, Site, plan->site_count);
    plan->register_count = kernel->symbols.count;
    plan->registers = KG_NEW_ARRAY(arena, Register, plan->register_count);
    kg_dpasw_find_tiles(plan);
    kg_dpasw_find_pairs(plan);
}

// Returns how many instructions convert.
static uint32_t explain(const Injector *injector, const char *obstacle) {
    const Plan *plan = &injector->plan;
    uint32_t converted = 0;
    KG_FOR_EACH (KgNode *const, node, &injector->instructions) {
        const Site *site = obstacle ? NULL : site_of(plan, *node);
        if (site && site->converts) {
            converted++;
            kg_remark(plan->run->watch, (*node)->location, "'dpas' becomes 'dpasw', in the %s form",
                      site->pairs ? "pair" : "single");
        } else {
            kg_remark_missed(plan->run->watch, (*node)->location,
                             "'dpas' does not become 'dpasw': %s",
                             site ? site->obstacle : obstacle);
        }
    }
    return converted;
}

static bool inject_dpasw(const KgPassRun *run) {
    KgKernel *kernel = run->kernel;
    Injector injector = {.plan = {.run = run, .kernel = kernel},
                         .overridden = KG_NEW_ARRAY(run->arena, bool, kernel->symbols.count)};
    kg_visit_nodes(&kernel->control, survey, &injector);
    if (!injector.instructions.count) {
        kg_remark_missed(run->watch, kernel->location, "the kernel has no 'dpas'");
        return false;
    }
    const char *obstacle = kernel_obstacle(run);
    if (!obstacle)
        make_plan(&injector.plan);
    uint32_t converted = explain(&injector, obstacle);
    if (!converted)
        return false;
    KgExpr wavefront = find_wavefront(&injector, injector.instructions.items[0]->location);
    injector.odd = kg_binary(kernel, KG_AND, wavefront, kg_constant(kernel, KG_U32, 1));
    rewrite_symbols(&injector.plan);
    rewrite_region(&injector, &kernel->control);
    kg_count(run->watch, "instructions converted", converted);
    return true;
}

const KgPass kg_inject_dpasw_pass = {
    .name = "inject-dpasw",
    .summary = "let two waves share the A operand of dpas, so that each loads half",
    .run = inject_dpasw,
    .needs_launch = true,
};
