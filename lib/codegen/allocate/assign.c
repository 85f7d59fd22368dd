// Gives the bundles of each file their registers: the widest first, each as low as it fits, so that
// narrow ones fill the gaps. Then those that would overwrite an operand which is still being read
// move to other registers, if there are any among those already paid for.
#include "codegen/allocate/occupancy.h"
#include "codegen/allocate/plan.h"

// A time for which one unit of a bundle is taken without a break.
typedef struct Run {
    uint32_t lane, start, end, quiet;
} Run;

typedef struct Piece {
    uint32_t root;
    uint32_t first_run, run_count;
    uint32_t base; // the unit of lane 0
} Piece;

typedef struct Packing {
    Plan *plan;
    uint32_t file;
    KG_VECTOR(Piece) pieces; // in the order of their starts, but what is fixed comes first
    KG_VECTOR(Run) runs;
    bool lingers;
    uint32_t top; // of the units in use
    Occupancy taken, lingering;
} Packing;

enum { NOWHERE = -1 };

static const Bundle *bundle_of(const Packing *packing, const Piece *piece) {
    return &packing->plan->bundles[piece->root];
}

static void add_piece(Packing *packing, uint32_t root) {
    const Plan *plan = packing->plan;
    const Bundle *bundle = &plan->bundles[root];
    uint32_t first_run = packing->runs.count, width = bundle->width;
    if (root == packing->file)
        width = (uint32_t)kg_min(width, plan->model->files[root].limit);
    for (uint32_t lane = 0; lane < width; lane++) {
        for (Range *range = ranges_first(&bundle->lanes[lane]); range;) {
            Run run = {lane, range->start, range->start, 0};
            for (; range && range->start == run.end; range = ranges_first(&range->right)) {
                run.end = range->end;
                run.quiet = (uint32_t)kg_max(kg_max(run.quiet, range->quiet), run.end);
            }
            KG_PUSH(plan->arena, &packing->runs, run);
        }
    }
    KG_PUSH(plan->arena, &packing->pieces,
            (Piece){root, first_run, packing->runs.count - first_run, 0});
}

// Runs can only meet where one of them starts, so no other time needs a number.
static void renumber_times(Packing *packing) {
    const Plan *plan = packing->plan;
    uint32_t *times = KG_NEW_ARRAY(plan->arena, uint32_t, plan->steps.count + 1);
    KG_FOR_EACH (const Run, run, &packing->runs)
        times[run->start + 1] = 1;
    for (uint32_t time = 0; time < plan->steps.count; time++)
        times[time + 1] += times[time];
    KG_FOR_EACH (Run, run, &packing->runs) {
        *run = (Run){run->lane, times[run->start], times[run->end], times[run->quiet]};
        packing->lingers |= run->quiet > run->end;
    }
    packing->taken = (Occupancy){.arena = plan->arena, .duration = times[plan->steps.count]};
    packing->lingering = packing->taken;
}

// Of `bases`, whose bit i stands for unit `first + i`, those at which the piece meets nothing.
static uint64_t free_bases(const Packing *packing, const Occupancy *occupancy, const Piece *piece,
                           uint32_t first, uint64_t bases, bool until_quiet) {
    const Run *run = packing->runs.items + piece->first_run;
    for (const Run *end = run + piece->run_count; bases && run < end; run++)
        bases &= ~kg_occupancy_taken(occupancy, first + run->lane, run->start,
                                     until_quiet ? run->quiet : run->end);
    return bases;
}

// The lowest base at which the piece ends by `limit`; if `calm`, with no lingering read either way.
static int32_t find_base(const Packing *packing, const Piece *piece, uint32_t limit, bool calm) {
    const Bundle *bundle = bundle_of(packing, piece);
    uint32_t lowest = packing->plan->model->files[packing->file].first;
    uint32_t residue = (bundle->residue + (uint32_t)bundle->low) & (bundle->modulus - 1);
    uint64_t stride = UINT64_MAX / kg_low_mask(bundle->modulus);
    for (uint32_t first = lowest / 64 * 64; first + bundle->width <= limit; first += 64) {
        uint32_t skipped = (residue - first) & (bundle->modulus - 1);
        uint64_t bases = skipped < 64 ? stride << skipped : 0;
        bases &= kg_low_mask(limit - bundle->width - first + 1);
        bases &= ~kg_low_mask(lowest > first ? lowest - first : 0);
        bases = free_bases(packing, &packing->taken, piece, first, bases, calm);
        if (calm)
            bases = free_bases(packing, &packing->lingering, piece, first, bases, false);
        if (bases)
            return (int32_t)(first + kg_trailing_zeros(bases));
    }
    return NOWHERE;
}

static void put(Packing *packing, Piece *piece, uint32_t base) {
    piece->base = base;
    for (uint32_t i = 0; i < piece->run_count; i++) {
        const Run *run = &packing->runs.items[piece->first_run + i];
        kg_occupancy_take(&packing->taken, base + run->lane, run->start, run->end);
        packing->top = (uint32_t)kg_max(packing->top, base + run->lane + 1);
    }
}

static bool pack(Packing *packing) {
    Plan *plan = packing->plan;
    KG_VECTOR(KgIds) by_width = {0};
    put(packing, &packing->pieces.items[0], 0);
    for (uint32_t i = 1; i < packing->pieces.count; i++) {
        uint32_t width = bundle_of(packing, &packing->pieces.items[i])->width;
        KG_EXTEND(plan->arena, &by_width, (size_t)width + 1);
        KG_PUSH(plan->arena, &by_width.items[width], i);
    }
    for (uint32_t width = by_width.count; width--;) {
        KG_FOR_EACH (const uint32_t, index, &by_width.items[width]) {
            Piece *piece = &packing->pieces.items[*index];
            int32_t base =
                find_base(packing, piece, plan->model->files[packing->file].limit, false);
            if (base == NOWHERE) {
                plan->full_file = packing->file;
                plan->full_step = plan->nodes.items[piece->root].step;
                return false;
            }
            put(packing, piece, (uint32_t)base);
        }
    }
    return true;
}

static void move_aside(Packing *packing, Piece *piece, uint32_t limit) {
    for (uint32_t i = 0; i < piece->run_count; i++) {
        const Run *run = &packing->runs.items[piece->first_run + i];
        kg_occupancy_give_back(&packing->taken, piece->base + run->lane, run->start, run->end);
    }
    int32_t base = find_base(packing, piece, limit, true);
    put(packing, piece, base == NOWHERE ? piece->base : (uint32_t)base);
}

static void avoid_lingering_reads(Packing *packing) {
    const KgRegisterFile *registers = &packing->plan->model->files[packing->file];
    uint32_t limit = (uint32_t)kg_min(kg_round_up(packing->top, kg_max(registers->granule, 1)),
                                      registers->limit);
    KG_FOR_EACH (Piece, piece, &packing->pieces) {
        if (piece->root != packing->file &&
            !free_bases(packing, &packing->lingering, piece, piece->base, 1, false))
            move_aside(packing, piece, limit);
        for (uint32_t i = 0; i < piece->run_count; i++) {
            const Run *run = &packing->runs.items[piece->first_run + i];
            if (run->quiet > run->end)
                kg_occupancy_take(&packing->lingering, piece->base + run->lane, run->end,
                                  run->quiet);
        }
    }
}

bool kg_allocator_assign(Plan *plan) {
    Packing packings[KG_MAX_REGISTER_FILES];
    bool *listed = KG_NEW_ARRAY(plan->arena, bool, plan->nodes.count);
    int32_t position;
    for (uint32_t file = 0; file < KG_MAX_REGISTER_FILES; file++)
        packings[file] = (Packing){.plan = plan, .file = file};
    for (uint32_t id = 0; id < plan->nodes.count; id++) {
        uint32_t root = find_bundle(plan, id, &position);
        if (!listed[root] && (plan->nodes.items[id].size || id < KG_MAX_REGISTER_FILES))
            add_piece(&packings[plan->nodes.items[id].file], root);
        listed[root] = true;
    }
    for (uint32_t file = 0; file < KG_MAX_REGISTER_FILES; file++) {
        Packing *packing = &packings[file];
        if (packing->pieces.count == 1 && !packing->runs.count)
            continue;
        renumber_times(packing);
        if (!pack(packing))
            return false;
        if (packing->lingers)
            avoid_lingering_reads(packing);
        KG_FOR_EACH (const Piece, piece, &packing->pieces)
            plan->nodes.items[piece->root].physical =
                (uint16_t)((int32_t)piece->base - bundle_of(packing, piece)->low);
    }
    for (uint32_t id = 0; id < plan->nodes.count; id++) {
        uint32_t root = find_bundle(plan, id, &position);
        plan->nodes.items[id].physical = (uint16_t)(plan->nodes.items[root].physical + position);
    }
    return true;
}
