// Runs a launch, one workgroup after another. The two threads of a fused pair run in step, as they
// do in hardware: the one at the earlier instruction goes first, and at the same instruction they
// go together. A pair runs until it ends, waits at the barrier or has had its turn, so that a
// thread may spin until another one stores.
#include <inttypes.h>

#include "sim/xe/machine.h"

enum { STEPS_A_TURN = 4096 };

static void define(Thread *thread, uint32_t offset, uint32_t bits, uint32_t undefined) {
    write_register(thread, offset, 4, bits, undefined, 0);
}

// Of r0, only the fields that a kernel may rely on count as written.
static void start_thread(const Machine *machine, Thread *thread) {
    const Payload *payload = machine->payload;
    uint32_t size = registers_end(machine->program);
    memset(thread->undefined, UINT8_MAX, size);
    memset(thread->origins, 0, size / 4 * sizeof *thread->origins);
    thread->scratch.count = thread->undefined_scratch.count = 0;
    thread->next = machine->program->entry;
    thread->ended = false;
    thread->active = lane_mask(
        (uint32_t)kg_min(payload->lanes, payload->work_items - thread->index * payload->lanes));
    kg_xe_sim_reset_scoreboard(&thread->scoreboard);

    define(thread, FILE_CONTROL, 0, 0);
    define(thread, FILE_STATE + 8, thread->active, 0);
    define(thread, FILE_GENERAL, INDIRECT_DATA_ADDRESS, 0x3f);
    define(thread, FILE_GENERAL + 4, machine->group[0], 0);
    define(thread, FILE_GENERAL + 8, payload->thread_count << 24 | thread->index, 0x00ffff00);
    define(thread, FILE_GENERAL + 20, SCRATCH_STATE, 0x3ff);
    define(thread, FILE_GENERAL + 24, machine->group[1], 0);
    define(thread, FILE_GENERAL + 28, machine->group[2], 0);
    uint32_t r1 = FILE_GENERAL + machine->program->chip->register_size;
    memcpy(thread->bytes + r1, payload->bytes, payload->inline_size);
    memset(thread->undefined + r1, 0, payload->inline_size);
}

static bool current_descriptor(const Machine *machine, const Operand *operand, uint32_t *value) {
    *value = operand->value;
    if (!is_register(operand))
        return true;
    *value = load_bits(machine->thread->bytes + operand->value, 4);
    return !load_bits(machine->thread->undefined + operand->value, 4) ||
           kg_xe_sim_fault_undefined(machine, "a descriptor", origin_at(machine, operand->value));
}

static bool current_message(const Machine *machine, Message *message) {
    const Instruction *send = machine->instruction;
    uint32_t descriptor = 0, extended = 0;
    bool known = true;
    if (!current_descriptor(machine, &send->descriptor, &descriptor) ||
        !current_descriptor(machine, &send->extended_descriptor, &extended))
        return false;
    const char *problem = kg_xe_sim_decode_message(machine->arena, machine->program, send,
                                                   descriptor, extended, message, &known);
    return !problem || kg_xe_sim_fault(machine, "%s", problem);
}

static bool execute(Machine *machine, const Message *message, const Thread *partner) {
    const Instruction *instruction = machine->instruction;
    switch (opcode_info(instruction)->form) {
    case FORM_ALU:
        return kg_xe_sim_run_arithmetic(machine);
    case FORM_DPAS:
        kg_xe_sim_run_dpas(machine, partner);
        return true;
    case FORM_SEND:
        return kg_xe_sim_run_send(machine, message);
    case FORM_BRANCH:
        return kg_xe_sim_run_branch(machine);
    default:
        break;
    }
    if (instruction->opcode == OP_ILLEGAL)
        return kg_xe_sim_fault(machine, "'illegal' is executed, as it is when an assertion fails");
    if (instruction->opcode != OP_SYNC_BARRIER)
        return true;
    if (!machine->thread->signal)
        return kg_xe_sim_fault(machine, "deadlock: this waits at a barrier that was not signalled");
    machine->thread->signal = NULL;
    return true;
}

static const Instruction *next_instruction(const Machine *machine, const Thread *thread) {
    return &machine->program->instructions.items[thread->next];
}

static void attend(Machine *machine, Thread *thread) {
    machine->thread = thread;
    machine->instruction = next_instruction(machine, thread);
}

static bool step(Machine *machine, Thread *thread, const Thread *partner) {
    attend(machine, thread);
    const Instruction *instruction = machine->instruction;
    if (machine->steps++ >= machine->simulation->step_limit)
        return kg_xe_sim_fault(machine, "the step limit of %" PRIu64 " instructions is reached",
                               machine->simulation->step_limit);
    machine->statistics.executed[instruction->opcode]++;
    thread->next++;

    Message varying_message;
    Usage varying_usage;
    const Message *message = instruction->varies ? &varying_message : &instruction->message;
    const Usage *usage = instruction->varies ? &varying_usage : &instruction->usage;
    if (instruction->varies &&
        ((instruction->opcode == OP_SEND && !current_message(machine, &varying_message)) ||
         !kg_xe_sim_current_usage(machine, message, &varying_usage)))
        return false;
    if (!kg_xe_sim_issue(machine, usage, message) || !execute(machine, message, partner))
        return false;
    kg_xe_sim_rejoin(thread);
    if (machine->simulation->trace)
        kg_xe_sim_trace(machine, usage);
    return thread->ended || thread->next < machine->program->instructions.count ||
           kg_xe_sim_fault(machine, "the thread runs past the last instruction");
}

static bool can_run(const Machine *machine, const Thread *thread) {
    if (!thread || thread->ended)
        return false;
    return !thread->signal || thread->signal_round != machine->barrier_round ||
           next_instruction(machine, thread)->opcode != OP_SYNC_BARRIER;
}

static void note_whereabouts(const Machine *machine, const Thread *thread) {
    // An ended thread has just passed its last instruction.
    kg_note(machine->context, (next_instruction(machine, thread) - thread->ended)->location,
            "thread %u %s here", thread->index, thread->ended ? "ended" : "is");
}

static bool step_alone(Machine *machine, Thread *thread, const Thread *partner) {
    if (next_instruction(machine, thread)->opcode != OP_DPASW)
        return step(machine, thread, NULL);
    attend(machine, thread);
    if (!partner)
        return kg_xe_sim_fault(machine, "this dpasw has no partner: the number of threads is odd");
    kg_xe_sim_fault(machine, "the partner of this dpasw is elsewhere");
    note_whereabouts(machine, partner);
    return false;
}

static bool step_together(Machine *machine, Thread *even, Thread *odd) {
    if (!step(machine, even, odd) || !step(machine, odd, even))
        return false;
    if (machine->instruction->opcode != OP_JMPI || even->next == odd->next)
        return true;
    return kg_xe_sim_fault(machine,
                           "the threads of a fused pair disagree on this jmpi; only goto, if and "
                           "while can part them");
}

// `odd` is NULL for a thread without a partner.
static bool run_pair(Machine *machine, Thread *even, Thread *odd) {
    uint64_t end = machine->steps + STEPS_A_TURN;
    for (bool fine = true; fine;) {
        if (machine->steps >= end)
            return true;
        bool even_runs = can_run(machine, even), odd_runs = can_run(machine, odd);
        if (even_runs && odd_runs && even->next == odd->next)
            fine = step_together(machine, even, odd);
        else if (even_runs && (!odd_runs || even->next < odd->next))
            fine = step_alone(machine, even, odd);
        else if (odd_runs)
            fine = step_alone(machine, odd, even);
        else
            return true;
    }
    return false;
}

// No thread can run, so any that has not ended waits for one that has.
static bool check_all_ended(Machine *machine) {
    Thread *waiting = NULL, *ended = NULL;
    for (uint32_t i = machine->payload->thread_count; i--;)
        *(machine->threads[i].ended ? &ended : &waiting) = &machine->threads[i];
    if (!waiting)
        return true;
    attend(machine, waiting);
    kg_xe_sim_fault(machine, "deadlock: not every thread reaches this barrier");
    if (ended)
        note_whereabouts(machine, ended);
    return false;
}

static bool run_workgroup(Machine *machine) {
    uint32_t count = machine->payload->thread_count,
             stride = chip_has(machine->program->chip, HAS_FUSED_PAIRS) ? 2 : 1;
    kg_shared_start_workgroup(&machine->slm);
    for (uint32_t i = 0; i < count; i++)
        start_thread(machine, &machine->threads[i]);
    machine->steps = 0;
    uint64_t before = 0;
    do {
        before = machine->steps;
        for (uint32_t i = 0; i < count; i += stride) {
            Thread *odd = stride == 2 && i + 1 < count ? &machine->threads[i + 1] : NULL;
            if (!run_pair(machine, &machine->threads[i], odd))
                return false;
        }
    } while (machine->steps != before);
    return check_all_ended(machine);
}

static bool run_grid(Machine *machine) {
    const uint32_t *grid = machine->simulation->dispatch->grid;
    uint32_t *group = machine->group;
    if (!grid[0] || !grid[1])
        return true;
    for (group[2] = 0; group[2] < grid[2]; group[2]++)
        for (group[1] = 0; group[1] < grid[1]; group[1]++)
            for (group[0] = 0; group[0] < grid[0]; group[0]++)
                if (!run_workgroup(machine))
                    return false;
    return true;
}

static void create_threads(Machine *machine) {
    uint32_t size = registers_end(machine->program);
    machine->threads = KG_NEW_ARRAY(machine->arena, Thread, machine->payload->thread_count);
    for (uint32_t i = 0; i < machine->payload->thread_count; i++) {
        Thread *thread = &machine->threads[i];
        thread->index = i;
        thread->bytes = KG_NEW_ARRAY(machine->arena, uint8_t, size);
        thread->undefined = KG_NEW_ARRAY(machine->arena, uint8_t, size);
        thread->origins = KG_NEW_ARRAY(machine->arena, KgLocation, size / 4);
    }
}

static KgStatus simulate(KgContext *context, KgArena *arena, const KgSimulation *simulation) {
    Program program = {.chip = kg_xe_sim_find_chip(simulation->chip)};
    Payload payload;
    if (!program.chip) {
        kg_error(context, 0, "there is no simulator for '%s'", simulation->chip);
        return KG_FAILED;
    }
    if (!kg_xe_sim_prepare_payload(context, arena, program.chip, simulation, &payload))
        return KG_FAILED;
    program.register_count = payload.register_count;
    program.scratch_size = payload.scratch_size;
    KgStatus status = kg_xe_sim_read(context, arena, simulation->assembly,
                                     simulation->dispatch->kernel_index, &program);
    if (status == KG_OK)
        status = kg_xe_sim_check(context, arena, &program);
    if (status != KG_OK)
        return status;
    uint32_t thread_limit = program.chip->thread_limit * USUAL_REGISTERS / program.register_count;
    if (payload.thread_count > thread_limit) {
        kg_error(context, 0, "a workgroup of %s has at most %u threads of %u registers, not %u",
                 program.chip->name, thread_limit, program.register_count, payload.thread_count);
        return KG_FAILED;
    }
    KG_FOR_EACH (Instruction, instruction, &program.instructions) {
        kg_xe_sim_prepare_usage(&program, instruction);
    }

    Machine machine = {context,  arena,    simulation,
                       &program, &payload, .slm = kg_shared_create(arena, payload.slm_size)};
    create_threads(&machine);
    bool fine = run_grid(&machine);
    if (simulation->statistics)
        kg_xe_sim_print_statistics(&machine.statistics, simulation->statistics);
    return fine ? KG_OK : KG_FAULTED;
}

KgStatus kg_simulate_xe(KgContext *context, const KgSimulation *simulation) {
    KgArena *arena = kg_arena_create(context);
    KgStatus status = simulate(context, arena, simulation);
    kg_arena_destroy(arena);
    return status;
}
