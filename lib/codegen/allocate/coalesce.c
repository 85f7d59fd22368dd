// Joins nodes into bundles: first as the bonds demand, then across copies, those in inner loops
// first. Two bundles merge, at the distance that makes the copy vanish, unless some unit would have
// to hold two different things at once. All that is fixed in a file is one bundle.
#include "codegen/allocate/plan.h"

enum {
    FIXED_MODULUS = 1 << 16,
    HEAVY_WEIGHT = 64, // from which a conflict is worth remembering
    BRIEF = 16,        // steps for which a value may hold a tuple's place without harm
};

// The guest's root would lie at `position` in the host.
typedef struct Merge {
    uint32_t host, guest;
    int32_t position;
} Merge;

static bool is_file(uint32_t root) {
    return root < KG_MAX_REGISTER_FILES;
}

static Range *clone_ranges(KgArena *arena, const Range *ranges) {
    Range *first = NULL;
    for (Range **link = &first; ranges; ranges = ranges->right, link = &(*link)->right)
        *link = kg_copy(arena, ranges, sizeof *ranges);
    return first;
}

static void create_bundles(Plan *plan) {
    plan->bundles = KG_NEW_ARRAY(plan->arena, Bundle, plan->nodes.count);
    for (uint32_t id = 0; id < plan->nodes.count; id++) {
        Node *node = &plan->nodes.items[id];
        Bundle *bundle = &plan->bundles[id];
        *bundle = (Bundle){.lanes = &node->ranges,
                           .parent = id,
                           .width = node->span,
                           .weight = node->span,
                           .modulus = is_file(id) ? FIXED_MODULUS : node->alignment,
                           .span = node->span};
        for (const Range *range = node->ranges; range; range = range->right)
            bundle->weight += node->size;
        if (node->span <= 1)
            continue;
        bundle->lanes = KG_NEW_ARRAY(plan->arena, Range *, node->span);
        for (uint32_t lane = 0; lane < node->size; lane++)
            bundle->lanes[lane] = lane ? clone_ranges(plan->arena, node->ranges) : node->ranges;
    }
}

static Merge propose(const Plan *plan, Bond bond) {
    int32_t node_position, anchor_position;
    uint32_t guest = find_bundle(plan, bond.node, &node_position);
    uint32_t host = find_bundle(plan, bond.anchor, &anchor_position);
    int32_t position = anchor_position + (int32_t)bond.offset - node_position;
    if (is_file(guest) ||
        (!is_file(host) && plan->bundles[guest].weight > plan->bundles[host].weight))
        return (Merge){guest, host, -position};
    return (Merge){host, guest, position};
}

// The positions that the merged bundle would cover.
static uint32_t merged_width(const Plan *plan, Merge merge, int32_t *low) {
    const Bundle *host = &plan->bundles[merge.host], *guest = &plan->bundles[merge.guest];
    int32_t guest_low = merge.position + guest->low;
    *low = guest_low < host->low ? guest_low : host->low;
    return (uint32_t)kg_max((uint32_t)(host->low - *low) + host->width,
                            (uint32_t)(guest_low - *low) + guest->width);
}

static void perform(Plan *plan, Merge merge) {
    Bundle *host = &plan->bundles[merge.host], *guest = &plan->bundles[merge.guest];
    int32_t low;
    uint32_t width = merged_width(plan, merge, &low);
    if (width > host->width) {
        Range **lanes = KG_NEW_ARRAY(plan->arena, Range *, width);
        memcpy(lanes + (host->low - low), host->lanes, host->width * sizeof *lanes);
        host->lanes = lanes;
        host->low = low;
        host->width = width;
    }
    Range **lanes = host->lanes + (merge.position + guest->low - low);
    for (uint32_t lane = 0; lane < guest->width; lane++) {
        for (Range *range; (range = ranges_first(&guest->lanes[lane]));) {
            guest->lanes[lane] = range->right;
            kg_ranges_insert(&lanes[lane], range);
        }
    }
    if (guest->modulus > host->modulus) {
        host->modulus = guest->modulus;
        host->residue = (guest->residue - (uint32_t)merge.position) & (guest->modulus - 1);
    }
    host->weight += guest->weight;
    host->span = (uint32_t)kg_max(host->span, guest->span);
    guest->parent = merge.host;
    guest->offset = merge.position;
}

// A unit that is not handed out may only go on holding the value that was fixed there.
static bool may_occupy(const Plan *plan, uint32_t file, int32_t unit, const Range *range) {
    const KgRegisterFile *registers = &plan->model->files[file];
    const Node *content = &plan->nodes.items[range->content];
    return (unit >= (int32_t)registers->first && unit < (int32_t)registers->limit) ||
           (content->fixed && (uint32_t)(unit - content->physical) < content->size);
}

static bool lanes_conflict(const Plan *plan, Merge merge) {
    const Bundle *host = &plan->bundles[merge.host], *guest = &plan->bundles[merge.guest];
    for (uint32_t lane = 0; lane < guest->width; lane++) {
        int32_t position = merge.position + guest->low + (int32_t)lane;
        uint32_t host_lane = (uint32_t)(position - host->low);
        for (Range *range = ranges_first(&guest->lanes[lane]); range;
             range = ranges_first(&range->right)) {
            if (is_file(merge.host) && !may_occupy(plan, merge.host, position, range))
                return true;
            if (host_lane < host->width && kg_ranges_conflict(&host->lanes[host_lane], range))
                return true;
        }
    }
    return false;
}

static bool shapes_agree(const Plan *plan, Merge merge) {
    const Bundle *host = &plan->bundles[merge.host], *guest = &plan->bundles[merge.guest];
    uint32_t modulus = (uint32_t)kg_min(host->modulus, guest->modulus);
    if ((host->residue + (uint32_t)merge.position - guest->residue) & (modulus - 1))
        return false;
    // Tuples that overlap like tiles on a roof would otherwise creep across the whole file.
    int32_t low;
    return is_file(merge.host) ||
           merged_width(plan, merge, &low) <= 2 * kg_max(host->span, guest->span);
}

static void try_merge(Plan *plan, KgMap *conflicts, Bond wish) {
    Merge merge = propose(plan, wish);
    if (merge.host == merge.guest || !shapes_agree(plan, merge))
        return;
    bool heavy = plan->bundles[merge.guest].weight >= HEAVY_WEIGHT;
    uint64_t key =
        kg_hash_mix(kg_hash_mix(0, kg_map_pair(merge.host, merge.guest)), (uint32_t)merge.position);
    if (heavy && kg_map_get(conflicts, key))
        return;
    if (!lanes_conflict(plan, merge))
        perform(plan, merge);
    else if (heavy)
        kg_map_put(plan->arena, conflicts, key, 1);
}

// From the first start to the last end of what a step copies into or out of a tuple.
static Range life_of(const Plan *plan, const Step *step, uint32_t index) {
    uint32_t node = step->kind == STEP_GATHER ? step->operands[index] : step->first_result + index;
    const Range *first = plan->nodes.items[node].ranges, *last = first;
    while (last->right)
        last = last->right;
    return (Range){.start = first->start, .end = last->end};
}

// Whether a tuple's values are born and die together. If not, those that are live pin down a place
// for all of it.
static bool is_even(const Plan *plan, const Step *step) {
    Range earliest = life_of(plan, step, 0), latest = earliest;
    for (uint32_t i = 1; i < step->result_count; i++) {
        Range life = life_of(plan, step, i);
        earliest.start = (uint32_t)kg_min(earliest.start, life.start);
        earliest.end = (uint32_t)kg_min(earliest.end, life.end);
        latest.start = (uint32_t)kg_max(latest.start, life.start);
        latest.end = (uint32_t)kg_max(latest.end, life.end);
    }
    return kg_max(latest.start - earliest.start, latest.end - earliest.end) <=
           BRIEF + step->result_count;
}

// Lists those of a step's copies that the file's level of splitting lets vanish.
static void list_wishes(const Plan *plan, const Step *step, Bonds *wishes) {
    Splitting splitting = plan->splitting[plan->nodes.items[step->first_result].file];
    if (splitting == SPLIT_EVERYTHING && step->kind == STEP_MOVE)
        return;
    uint32_t brief = splitting == SPLIT_UNEVEN_TUPLES ? BRIEF : 1;
    bool all = step->kind == STEP_MOVE || splitting == SPLIT_NOTHING ||
               (splitting == SPLIT_UNEVEN_TUPLES && is_even(plan, step));
    for (uint32_t i = 0; i < step->result_count; i++) {
        Range life = all ? (Range){0} : life_of(plan, step, i);
        if (life.end - life.start <= brief)
            KG_PUSH(plan->arena, wishes, (Bond){step->first_result + i, step->operands[i], 0});
    }
}

void kg_allocator_coalesce(Plan *plan) {
    KG_VECTOR(Bonds) by_depth = {0};
    KG_FOR_EACH (const Step, step, &plan->steps) {
        KG_EXTEND(plan->arena, &by_depth, step->loop_depth + 1U);
        if (step->kind >= STEP_GATHER && step->kind <= STEP_MOVE)
            list_wishes(plan, step, &by_depth.items[step->loop_depth]);
    }
    create_bundles(plan);
    KG_FOR_EACH (const Bond, bond, &plan->bonds) {
        Merge merge = propose(plan, *bond);
        if (merge.host != merge.guest)
            perform(plan, merge);
    }
    KgMap conflicts = {0};
    for (uint32_t depth = by_depth.count; depth--;)
        KG_FOR_EACH (const Bond, wish, &by_depth.items[depth])
            try_merge(plan, &conflicts, *wish);
}
