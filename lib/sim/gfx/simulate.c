// One run of the simulator, and the steps of one wave.
#include "sim/gfx/machine.h"

#include <inttypes.h>

static _Noreturn void finish(Session *session, KgStatus status, Note note) {
    if (note.text)
        kg_note(session->context, note.location, "%s", note.text);
    session->status = status;
    longjmp(session->exit, 1);
}

void kg_gfx_sim_stop(Session *session, KgStatus status, KgLocation location, Note note,
                     const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kg_report_list(session->context, KG_ERROR, location, format, arguments);
    va_end(arguments);
    finish(session, status, note);
}

void kg_gfx_sim_fault(Machine *machine, Note note, const char *format, ...) {
    Session *session = machine->session;
    KgText message = {.arena = session->arena};
    va_list arguments;
    va_start(arguments, format);
    kg_text_format_list(&message, format, arguments);
    va_end(arguments);
    kg_error(session->context, machine->instruction->location,
             "wave %u of workgroup (%u, %u, %u): %s", machine->wave->index,
             machine->workgroup->position[0], machine->workgroup->position[1],
             machine->workgroup->position[2], kg_text_string(&message));
    finish(session, KG_FAULTED, note);
}

static bool is_taken(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    if (instruction->opcode->operation == BRANCH)
        return true;
    Value value = kg_gfx_sim_read_scalar(machine, &instruction->sources[0]);
    bool nonzero = (value.bits & ~value.unknown) != 0;
    if (!nonzero)
        kg_gfx_sim_require_known(machine, &instruction->sources[0], "a branch");
    return nonzero == (instruction->opcode->operation == BRANCH_IF_NONZERO);
}

// A wave stops where it signals. Until it waits, it is ordered with the others as it was before.
static void reach_barrier(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Operation operation = instruction->opcode->operation;
    Wave *wave = machine->wave;
    if (operation == AWAIT_BARRIER && !wave->signal)
        kg_gfx_sim_fault(machine, (Note){0},
                         "deadlock: the wave waits at a barrier that it has not signalled");
    if (operation == SIGNAL_BARRIER && wave->signal)
        kg_gfx_sim_fault(machine, note_at(wave->signal, "the first signal is here"),
                         "the wave signals a barrier twice; it needs s_barrier_wait -1");
    wave->signal = operation == SIGNAL_BARRIER ? instruction : NULL;
    if (operation != AWAIT_BARRIER)
        wave->stopped_at = instruction;
}

static void execute_control(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Operation operation = instruction->opcode->operation;
    Wave *wave = machine->wave;
    if (is_branch(instruction->opcode) && is_taken(machine))
        wave->next = instruction->immediate;
    else if (operation == WAIT || operation == WAIT_FOR)
        kg_gfx_sim_wait(machine);
    else if (operation == TRAP)
        kg_gfx_sim_fault(machine, (Note){0}, "trap %u%s", instruction->immediate,
                         instruction->immediate == 2 ? ": an assertion failed" : "");
    else if (operation == END && wave->cached_store)
        kg_gfx_sim_fault(machine, note_at(wave->cached_store, "the store is here"),
                         "the wave ends with a scalar store in the cache; it needs s_dcache_wb");
    else if (operation == END)
        wave->stopped_at = instruction;
    else if (operation >= BARRIER && operation <= AWAIT_BARRIER)
        reach_barrier(machine);
}

static void execute_memory(Machine *machine) {
    Format format = machine->instruction->opcode->format;
    if (format == SMEM)
        kg_gfx_sim_execute_scalar_memory(machine);
    else if (format == DS)
        kg_gfx_sim_execute_lds(machine);
    else if (format == TENSOR)
        kg_gfx_sim_execute_tensor(machine);
    else
        kg_gfx_sim_execute_vector_memory(machine);
    if (machine->program->synchronises)
        kg_gfx_sim_order_memory(machine);
    kg_gfx_sim_enqueue(machine);
}

static void execute(Machine *machine) {
    Format format = machine->instruction->opcode->format;
    kg_gfx_sim_check_counters(machine);
    kg_gfx_sim_check_hazards(machine);
    if (is_on(machine->session, WITH_SCALAR_HAZARDS))
        kg_gfx_sim_check_scalar_hazards(machine);
    if (is_scalar_alu(format))
        kg_gfx_sim_execute_scalar(machine);
    else if (is_vector_alu(format))
        kg_gfx_sim_execute_vector(machine);
    else if (format == MFMA)
        kg_gfx_sim_execute_matrix(machine);
    else if (format == SOPP)
        execute_control(machine);
    else
        execute_memory(machine);
}

void kg_gfx_sim_run_wave(Machine *machine) {
    const KgSimulation *simulation = machine->session->simulation;
    Wave *wave = machine->wave;
    wave->idle_reads %= IDLE_READ_LIMIT;
    while (!wave->stopped_at && wave->idle_reads < IDLE_READ_LIMIT) {
        machine->executions[wave->next]++;
        machine->instruction = &machine->program->instructions.items[wave->next++];
        if (++machine->workgroup->steps > simulation->step_limit)
            kg_gfx_sim_fault(machine, (Note){0}, "the step limit of %" PRIu64 " is reached",
                             simulation->step_limit);
        execute(machine);
        if (simulation->trace)
            kg_gfx_sim_trace(machine, simulation->trace);
        if (wave->next == machine->program->instructions.count &&
            machine->instruction->opcode->operation != END)
            kg_gfx_sim_fault(machine, (Note){0}, "the wave runs off the end of the kernel");
    }
}

static void check_dispatch(Session *session) {
    const KgDispatch *dispatch = session->simulation->dispatch;
    uint64_t limit = MAX_WORKGROUP_SIZE, size = 1;
    for (unsigned axis = 0; axis < 3; axis++)
        size *= kg_min(dispatch->workgroup[axis], limit + 1);
    if (!size || size > limit)
        REFUSE(session, 0, "a workgroup on %s has 1 to %" PRIu64 " work-items", session->chip->name,
               limit);
    if (dispatch->wave != session->chip->lanes)
        REFUSE(session, 0, "a wave on %s has %u lanes, not %u", session->chip->name,
               session->chip->lanes, dispatch->wave);
}

static void run(Session *session) {
    const KgSimulation *simulation = session->simulation;
    session->chip = kg_gfx_sim_find_chip(simulation->chip);
    if (!session->chip)
        REFUSE(session, 0, "there is no simulator for %s", simulation->chip);
    check_dispatch(session);
    Machine machine = {
        .session = session, .program = kg_gfx_sim_read(session), .dispatch = simulation->dispatch};
    kg_gfx_sim_create_machine(&machine);
    kg_gfx_sim_run_grid(&machine);
    if (simulation->statistics)
        kg_gfx_sim_write_statistics(&machine, simulation->statistics);
}

KgStatus kg_simulate_gfx(KgContext *context, const KgSimulation *simulation) {
    KgArena *arena = kg_arena_create(context);
    Session *session = KG_NEW(arena, Session); // a local would be indeterminate after longjmp
    *session = (Session){.context = context, .arena = arena, .simulation = simulation};
    if (!setjmp(session->exit))
        run(session);
    KgStatus status = session->status;
    kg_arena_destroy(session->arena);
    return status;
}
