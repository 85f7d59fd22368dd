// Who runs when. A wave runs until it waits, and a workgroup until it ends, so one workgroup's
// memory serves the whole grid. Only when waves poll memory in a loop does their workgroup step
// aside, and more are started beside it: all must make progress.
#include "interp/machine.h"

enum { POLLS_PER_TURN = 4, MAX_WAVES = 1 << 28, MAX_LDS_BYTES = 1 << 24 };

typedef struct Scheduler {
    Machine machine;
    uint64_t next[3]; // the position of the next workgroup
    uint32_t next_wave_id;
    KG_VECTOR(Workgroup *) live, spare_workgroups;
    KG_VECTOR(WaveState *) spare_states;
} Scheduler;

static WaveState *create_state(const Machine *machine) {
    KgArena *arena = machine->arena;
    uint32_t symbols = machine->kernel->symbols.count;
    WaveState *state = KG_NEW(arena, WaveState);
    *state = (WaveState){.frames = KG_NEW_ARRAY(arena, Frame, machine->survey.depth),
                         .givers = KG_NEW_ARRAY(arena, const Frame *, symbols),
                         .registers = KG_NEW_ARRAY(arena, uint64_t *, symbols),
                         .written = KG_NEW_ARRAY(arena, uint64_t, machine->slot_count),
                         .deallocated = KG_NEW_ARRAY(arena, bool, symbols)};
    state->frames[0].region = &machine->kernel->control;
    return state;
}

static void start_wave(Scheduler *scheduler, Wave *wave) {
    const Machine *machine = &scheduler->machine;
    WaveState *state =
        scheduler->spare_states.count ? KG_POP(&scheduler->spare_states) : create_state(machine);
    memset(state->written, 0, machine->slot_count * sizeof *state->written);
    memset(state->deallocated, 0, machine->kernel->symbols.count * sizeof *state->deallocated);
    state->frames[0].next = 0;
    wave->state = state;
    wave->depth = 1;
}

static Workgroup *create_workgroup(Machine *machine) {
    Workgroup *workgroup = KG_NEW(machine->arena, Workgroup);
    workgroup->waves = KG_NEW_ARRAY(machine->arena, Wave, machine->wave_count);
    workgroup->storages =
        kg_copy(machine->arena, machine->storages.items, machine->storages.count * sizeof(Storage));
    for (uint32_t i = 0; i < machine->storages.count; i++) {
        Storage *storage = &workgroup->storages[i];
        if (!storage->local || !storage->stored)
            continue;
        storage->bytes = kg_allocate(machine->arena, storage->size, 1);
        kg_interp_create_cells(machine, storage);
    }
    return workgroup;
}

static bool grid_is_started(const Scheduler *scheduler) {
    const uint32_t *grid = scheduler->machine.launch->grid;
    return !grid[0] || !grid[1] || scheduler->next[2] == grid[2];
}

static void start_workgroup(Scheduler *scheduler) {
    Machine *machine = &scheduler->machine;
    Workgroup *workgroup = scheduler->spare_workgroups.count ? KG_POP(&scheduler->spare_workgroups)
                                                             : create_workgroup(machine);
    for (int axis = 0; axis < 3; axis++)
        workgroup->position[axis] =
            in_turn(machine, scheduler->next[axis], machine->launch->grid[axis]);
    workgroup->steps = 0;
    for (uint32_t i = 0; i < machine->wave_count; i++) {
        uint32_t remaining = kg_workgroup_size(machine->kernel) - i * machine->width;
        workgroup->waves[i] =
            (Wave){.workgroup = workgroup,
                   .index = i,
                   .id = ++scheduler->next_wave_id,
                   .mask = kg_low_mask((unsigned)kg_min(remaining, machine->width))};
    }
    KG_PUSH(machine->arena, &scheduler->live, workgroup);
    for (int axis = 0; ++scheduler->next[axis] == machine->launch->grid[axis] && axis < 2; axis++)
        scheduler->next[axis] = 0;
}

static _Noreturn void fault_alone(Machine *machine, Wave *waiting, const Wave *absent) {
    turn_to(machine, waiting, waiting->waits_at);
    kg_interp_report(machine, first_lane(machine), "%swave %" PRIu64 "%s never reaches it: that %s",
                     waiting->status == AT_DPASW ? "its partner, " : "", absent->index,
                     waiting->status == AT_DPASW ? "," : "",
                     absent->status == FINISHED ? "wave has ended" : "wave waits elsewhere");
    if (absent->status != FINISHED)
        kg_note(machine->kernel->context, absent->waits_at->location,
                "wave %" PRIu64 " waits here%s", absent->index,
                absent->waits_at == waiting->waits_at ? ", in another copy of an 'unroll'" : "");
    kg_interp_stop(machine);
}

// For when no wave can run. Returns false if all have ended; else they must be at one barrier.
static bool pass_barrier(Machine *machine, Workgroup *workgroup) {
    Wave *waves = workgroup->waves, *waiting = NULL;
    for (uint32_t i = 0; i < machine->wave_count; i++) {
        if (waves[i].status == AT_DPASW)
            fault_alone(machine, &waves[i], &waves[i ^ 1]);
        if (waves[i].status == AT_BARRIER && !waiting)
            waiting = &waves[i];
    }
    if (!waiting)
        return false;
    for (uint32_t i = 0; i < machine->wave_count; i++)
        if (!kg_interp_at_same_place(waiting, &waves[i]))
            fault_alone(machine, waiting, &waves[i]);
    kg_interp_pass_barrier(machine, workgroup, waiting->waits_at);
    for (uint32_t i = 0; i < machine->wave_count; i++)
        waves[i].status = RUNNING;
    return true;
}

// Returns whether the wave stopped only to let others run.
static bool run_wave(Scheduler *scheduler, Wave *wave) {
    if (wave->status != RUNNING)
        return false;
    if (!wave->state)
        start_wave(scheduler, wave);
    kg_interp_run_wave(&scheduler->machine, wave);
    if (wave->status == FINISHED)
        KG_PUSH(scheduler->machine.arena, &scheduler->spare_states, wave->state);
    return wave->status == RUNNING;
}

// Returns whether the workgroup has ended.
static bool take_turn(Scheduler *scheduler, Workgroup *workgroup) {
    Machine *machine = &scheduler->machine;
    for (uint32_t polls = 0; polls < POLLS_PER_TURN;) {
        bool polled = false, running = false;
        for (uint32_t i = 0; i < machine->wave_count; i++)
            polled |=
                run_wave(scheduler, &workgroup->waves[in_turn(machine, i, machine->wave_count)]);
        for (uint32_t i = 0; i < machine->wave_count; i++)
            running |= workgroup->waves[i].status == RUNNING;
        if (!running && !pass_barrier(machine, workgroup))
            return true;
        polls += polled;
    }
    return false;
}

// Doubling the live workgroups after a round in which none ended reaches any grid in few rounds.
static void run_workgroups(Scheduler *scheduler) {
    uint32_t wanted = 1;
    while (scheduler->live.count || !grid_is_started(scheduler)) {
        while (scheduler->live.count < wanted && !grid_is_started(scheduler))
            start_workgroup(scheduler);
        uint32_t kept = 0;
        KG_FOR_EACH (Workgroup *, workgroup, &scheduler->live)
            if (take_turn(scheduler, *workgroup))
                KG_PUSH(scheduler->machine.arena, &scheduler->spare_workgroups, *workgroup);
            else
                scheduler->live.items[kept++] = *workgroup;
        wanted = kept == scheduler->live.count ? 2 * kept : kept + 1;
        scheduler->live.count = kept;
    }
}

static bool check_limits(const Machine *machine) {
    const uint32_t *grid = machine->launch->grid;
    const KgKernel *kernel = machine->kernel;
    if ((KgUnsigned128)grid[0] * grid[1] * grid[2] * machine->wave_count > MAX_WAVES) {
        kg_error(kernel->context, kernel->launch->location,
                 "the launch is refused: the interpreter runs at most %d waves", MAX_WAVES);
        return false;
    }
    KG_FOR_EACH (const Storage, storage, &machine->storages) {
        if (!storage->local || !storage->stored || storage->size <= MAX_LDS_BYTES)
            continue;
        kg_error(kernel->context, kg_declaration(kernel, storage->name)->location,
                 "the launch is refused: the interpreter gives an 'lds' at most %d bytes",
                 MAX_LDS_BYTES);
        return false;
    }
    return true;
}

KgStatus kg_interp_run_grid(const KgLaunch *launch, KgRunOptions options) {
    Scheduler *scheduler = KG_NEW(launch->arena, Scheduler);
    Machine *machine = &scheduler->machine;
    machine->kernel = launch->kernel;
    machine->launch = launch;
    machine->arena = launch->arena;
    machine->options = options;
    machine->width = launch->wave;
    machine->wave_count = (kg_workgroup_size(launch->kernel) + launch->wave - 1) / launch->wave;
    machine->survey = kg_interp_survey(launch->kernel, launch->arena);
    kg_interp_prepare_registers(machine);
    kg_interp_prepare_paths(machine);
    kg_interp_prepare_memories(machine);
    kg_interp_prepare_races(machine);
    kg_interp_prepare_tags(machine);
    if (!check_limits(machine))
        return KG_FAILED;
    if (setjmp(machine->on_fault))
        return KG_FAULTED;
    run_workgroups(scheduler);
    if (machine->options.statistics)
        kg_interp_print_counts(machine->options.statistics, machine->counts);
    return KG_OK;
}
