// Who runs when. Workgroups run one after another, and the waves of each in turn from barrier to
// barrier. Only a wave that does nothing but poll memory steps aside, and then its workgroup does,
// so that what it waits for can happen.
#include "sim/gfx/machine.h"

enum { POLLS_PER_TURN = 4, MAX_LIVE_BYTES = 1 << 28 };

typedef struct Scheduler {
    Machine *machine;
    uint32_t next[3]; // the position of the next workgroup
    uint64_t started;
    KG_VECTOR(Workgroup *) live, spare;
} Scheduler;

void kg_gfx_sim_note_read(Machine *machine, uint64_t address) {
    Wave *wave = machine->wave;
    uint64_t *polled = &wave->polled[wave->next % POLLED_ADDRESSES];
    wave->idle_reads = *polled == address ? wave->idle_reads + 1 : 0;
    *polled = address;
}

// Returns whether the waves meet at a barrier, rather than all end. Hardware would stop waiting
// for a wave that has ended, but no source language allows that.
static bool meet(Machine *machine) {
    Wave *waves = machine->workgroup->waves, *waiting = NULL, *ended = NULL;
    for (Wave *wave = waves + machine->wave_count; wave-- != waves;)
        *(wave->stopped_at->opcode->operation == END ? &ended : &waiting) = wave;
    if (waiting && ended) {
        machine->wave = waiting;
        machine->instruction = waiting->stopped_at;
        kg_gfx_sim_fault(machine, note_at(ended->stopped_at, "it ends here"),
                         "deadlock: wave %u never reaches this barrier", ended->index);
    }
    kg_shared_barrier(&machine->workgroup->lds);
    for (Wave *wave = waves; wave < waves + machine->wave_count; wave++) {
        memcpy(wave->completed_at_barrier, wave->completed, sizeof wave->completed);
        wave->stopped_at = NULL;
    }
    return waiting != NULL;
}

// Returns whether one stopped only to let others run.
static bool run_waves(Machine *machine) {
    bool polled = false;
    for (uint32_t i = 0; i < machine->wave_count; i++) {
        Wave *wave = machine->wave = &machine->workgroup->waves[i];
        if (wave->stopped_at)
            continue;
        kg_gfx_sim_run_wave(machine);
        kg_gfx_sim_share_stores(machine,
                                !wave->stopped_at || wave->stopped_at->opcode->operation == END);
        polled |= !wave->stopped_at;
    }
    return polled;
}

// Returns whether the workgroup has ended. Waves may poll with barriers in their loop.
static bool take_turn(Machine *machine) {
    for (unsigned polls = 0; polls < POLLS_PER_TURN;) {
        if (run_waves(machine))
            polls++;
        else if (!meet(machine))
            return true;
    }
    return false;
}

static bool has_unstarted(const Scheduler *scheduler) {
    const uint32_t *grid = scheduler->machine->dispatch->grid;
    return grid[0] && grid[1] && scheduler->next[2] < grid[2];
}

static void start_workgroup(Scheduler *scheduler) {
    Machine *machine = scheduler->machine;
    Workgroup *workgroup =
        scheduler->spare.count ? KG_POP(&scheduler->spare) : kg_gfx_sim_create_workgroup(machine);
    memcpy(workgroup->position, scheduler->next, sizeof scheduler->next);
    workgroup->id = ++scheduler->started;
    machine->workgroup = workgroup;
    kg_gfx_sim_start_workgroup(machine);
    KG_PUSH(machine->session->arena, &scheduler->live, workgroup);
    for (int axis = 0; ++scheduler->next[axis] == machine->dispatch->grid[axis] && axis < 2; axis++)
        scheduler->next[axis] = 0;
}

// As many as fit in a bounded memory, by a generous estimate of what each needs.
static uint64_t most_live(const Machine *machine) {
    const Program *program = machine->program;
    uint64_t wave = 2 * sizeof(Wave) + (program->vgprs + program->agprs) * sizeof(VectorRegister) +
                    2 * (uint64_t)setting(program, PRIVATE_SIZE) * machine->lanes;
    return 2 + MAX_LIVE_BYTES /
                   (machine->wave_count * wave + 64 * (uint64_t)setting(program, LDS_SIZE));
}

// A round in which no workgroup ends doubles those that are live.
void kg_gfx_sim_run_grid(Machine *machine) {
    Scheduler scheduler = {.machine = machine};
    for (uint32_t wanted = 1; scheduler.live.count || has_unstarted(&scheduler);) {
        while (scheduler.live.count < wanted && has_unstarted(&scheduler))
            start_workgroup(&scheduler);
        uint32_t kept = 0;
        KG_FOR_EACH (Workgroup *, workgroup, &scheduler.live) {
            machine->workgroup = *workgroup;
            if (take_turn(machine))
                KG_PUSH(machine->session->arena, &scheduler.spare, *workgroup);
            else
                scheduler.live.items[kept++] = *workgroup;
        }
        if (kept == scheduler.live.count)
            wanted = (uint32_t)kg_min(2 * (uint64_t)wanted, most_live(machine));
        scheduler.live.count = kept;
    }
}
