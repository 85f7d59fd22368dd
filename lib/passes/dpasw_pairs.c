// Which conversions take the pair form. Two neighbouring tiles can be kept whole, one in each wave,
// if they are always loaded side by side and always multiplied side by side by one B. Each `dpasw`
// then computes half the rows of both results, so the accumulator trades slots, and every matrix
// instruction on it must agree with that. What fails here still takes the single form.
#include "analysis/bindings.h"
#include "analysis/effects.h"
#include "passes/dpasw.h"

enum { MAX_APART = 64 }; // operations between two partners

typedef struct Matcher {
    Plan *plan;
    KgRoutes routes;
    KgEffects first, second, between;
} Matcher;

// From one part to another of the same register; 0 if that is not a constant.
static int32_t distance(const Plan *plan, KgExpr from, KgExpr to) {
    KgKernel *kernel = plan->kernel;
    uint64_t bits;
    if (kg_symbol(kernel, from) != kg_symbol(kernel, to))
        return 0;
    KgExpr gap = kg_binary(kernel, KG_SUBTRACT, begin_of(kernel, to), begin_of(kernel, from));
    return kg_is_constant(kernel, kg_normal_form(plan->symbolic, gap), &bits)
               ? (int32_t)kg_sign_extend(bits, 32)
               : 0;
}

static bool loads_match(const KgKernel *kernel, const KgNode *first, const KgNode *second) {
    return first->access.memory == second->access.memory &&
           first->access.mask == second->access.mask &&
           first->access.cache == second->access.cache &&
           kg_type_of(kernel, first->access.offset) == kg_type_of(kernel, second->access.offset);
}

// C must trade slots as the result does: it is the result, or the same everywhere.
static bool instructions_match(const Plan *plan, const KgNode *first, const KgNode *second) {
    bool in_place = first->matrix.c == first->result && second->matrix.c == second->result;
    bool from_constant = first->matrix.c == second->matrix.c &&
                         !kg_has(plan->kernel, first->matrix.c, KG_HAS_REGISTER);
    if (first->matrix.b != second->matrix.b || !(in_place || from_constant))
        return false;
    int64_t apart = distance(plan, first->result, second->result);
    return apart >= first->matrix.repeat || -apart >= first->matrix.repeat;
}

static bool is_free(const Plan *plan, const KgNode *node) {
    const Site *site = site_of(plan, node);
    return site->converts && !site->partner && !plan->tangles[node->id];
}

static bool are_partners(const Plan *plan, const KgNode *first, const KgNode *second) {
    KgKernel *kernel = plan->kernel;
    if (second->kind != first->kind || !is_free(plan, second))
        return false;
    int64_t count = site_of(plan, first)->length;
    int64_t apart = distance(plan, tile_of(first), tile_of(second));
    if (count != site_of(plan, second)->length || (apart != count && apart != -count))
        return false;
    return first->kind == KG_OP_SEND_LOAD ? loads_match(kernel, first, second)
                                          : instructions_match(plan, first, second);
}

static bool conflicts(const KgEffects *between, const KgEffects *partner, bool only_writes) {
    KG_FOR_EACH (const KgEffect, effect, &between->list)
        KG_FOR_EACH (const KgEffect, other, &partner->list)
            if ((effect->writes || !only_writes) && kg_effects_conflict(effect, other))
                return true;
    return false;
}

// The second load of a pair moves up to the first, whose tile may be read on the way.
static bool is_clear_between(Matcher *matcher, KgNode *const *first, KgNode *const *second) {
    bool loads = (*first)->kind == KG_OP_SEND_LOAD;
    kg_find_effects(&matcher->first, *first, false);
    kg_find_effects(&matcher->second, *second, false);
    for (KgNode *const *between = first + 1; between < second; between++) {
        if (!loads && (*between)->kind == KG_OP_SEND_LOAD &&
            site_of(matcher->plan, *between)->second)
            continue;
        kg_find_effects(&matcher->between, *between, false);
        if (conflicts(&matcher->between, &matcher->first, loads) ||
            conflicts(&matcher->between, &matcher->second, false))
            return false;
    }
    return true;
}

static void link_partner(const Plan *plan, KgNode *node, KgNode *partner, bool second) {
    Site *site = site_of(plan, node);
    site->partner = partner;
    site->second = second;
    site->tile_distance = distance(plan, tile_of(node), tile_of(partner));
    site->result_distance = distance(plan, node->result, partner->result);
}

static void find_partner(Matcher *matcher, KgNode *const *first, KgNode *const *end) {
    const Plan *plan = matcher->plan;
    for (KgNode *const *second = first + 1; second < end && second - first <= MAX_APART; second++) {
        if (kg_node_region(*second, 0) || kg_node_is(*second, KG_SYNCHRONISES | KG_MAY_STOP))
            return;
        if (!are_partners(plan, *first, *second))
            continue;
        if (is_clear_between(matcher, first, second)) {
            link_partner(plan, *first, *second, false);
            link_partner(plan, *second, *first, true);
        }
        return;
    }
}

static void match_region(Matcher *matcher, const KgRegion *region) {
    const Plan *plan = matcher->plan;
    static const KgKind kinds[] = {KG_OP_SEND_LOAD, KG_OP_DPAS};
    for (size_t i = 0; i < KG_COUNT_OF(kinds); i++)
        KG_FOR_EACH (KgNode *const, node, region)
            if ((*node)->kind == kinds[i] && is_free(plan, *node))
                find_partner(matcher, node, region->items + region->count);
    KG_FOR_EACH (KgNode *const, node, region) {
        const KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(*node, index)); index++) {
            kg_symbolic_enter(plan->symbolic, *node, inner);
            match_region(matcher, inner);
            kg_symbolic_leave(plan->symbolic);
        }
    }
}

// So far a group is the operations on some tiles, and all must find their partners on one side.
static void unite_partners(const Plan *plan) {
    for (Site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
        Site *leader = site->node ? kg_dpasw_leader(plan, site->node) : site;
        leader->unpaired |= !site->partner || site->tile_distance != leader->tile_distance;
    }
    for (Site *site = plan->sites; site < plan->sites + plan->site_count; site++)
        if (site->partner)
            kg_dpasw_unite(plan, site->node, site->partner);
}

// The lower tile's late rows trade slots with the upper tile's early rows.
static uint32_t new_slot(const Plan *plan, const Use *use, uint32_t slot) {
    const Site *site = site_of(plan, use->node);
    uint32_t half = use->node->matrix.repeat / 2;
    bool lower = site->tile_distance > 0, late = slot - use->begin >= half;
    if (!site->partner || lower != late)
        return slot;
    return slot + (uint32_t)site->result_distance + (lower ? -half : half);
}

static void group_slots(const Plan *plan, const Register *accumulator, uint32_t count) {
    const Use **claims = KG_NEW_ARRAY(plan->run->arena, const Use *, count);
    // To the verifier, an instruction on a permuted register touches all of it.
    bool tangled = false;
    KG_FOR_EACH (const Use, use, &accumulator->uses)
        tangled |= plan->tangles[use->node->id] != 0;
    KG_FOR_EACH (const Use, use, &accumulator->uses) {
        for (uint32_t slot = use->begin; slot < use->end; slot++) {
            const Use *claim = claims[slot] ? claims[slot] : use;
            uint32_t claimed = new_slot(plan, claim, slot), wanted = new_slot(plan, use, slot);
            claims[slot] = claim;
            if (claimed == slot && wanted == slot)
                continue;
            kg_dpasw_unite(plan, claim->node, use->node);
            kg_dpasw_leader(plan, use->node)->unpaired |= tangled || claimed != wanted;
        }
    }
}

// On top of any permutation that the register has already.
static void permute(const Plan *plan, Register *accumulator, KgExpr name) {
    KgKernel *kernel = plan->kernel;
    uint32_t count = kg_symbol(kernel, name)->count, *moved = NULL; // the new slot plus one
    KG_FOR_EACH (const Use, use, &accumulator->uses) {
        for (uint32_t slot = use->begin; site_of(plan, use->node)->pairs && slot < use->end;
             slot++) {
            moved = moved ? moved : KG_NEW_ARRAY(plan->run->arena, uint32_t, count);
            moved[slot] = new_slot(plan, use, slot) + 1;
        }
    }
    KgIds before = kg_register_permutation(kernel, name);
    for (uint32_t element = 0; moved && element < count; element++) {
        uint32_t slot = before.count ? before.items[element] : element;
        KG_PUSH(kernel->arena, &accumulator->permute, moved[slot] ? moved[slot] - 1 : slot);
    }
}

void kg_dpasw_find_pairs(Plan *plan) {
    KgKernel *kernel = plan->kernel;
    Matcher matcher = {.plan = plan, .routes = kg_find_routes(kernel, plan->run->arena)};
    matcher.first = matcher.second = matcher.between =
        (KgEffects){.bindings = kg_symbolic_bindings(plan->symbolic), .routes = &matcher.routes};
    match_region(&matcher, &kernel->control);
    unite_partners(plan);
    for (uint32_t id = 0; id < plan->register_count; id++)
        if (plan->registers[id].accumulates)
            group_slots(plan, &plan->registers[id],
                        kg_symbol(kernel, kernel->symbols.items[id])->count);
    for (Site *site = plan->sites; site < plan->sites + plan->site_count; site++)
        site->pairs = site->partner && !kg_dpasw_leader(plan, site->node)->unpaired;
    for (uint32_t id = 0; id < plan->register_count; id++)
        if (plan->registers[id].accumulates)
            permute(plan, &plan->registers[id], kernel->symbols.items[id]);
}
