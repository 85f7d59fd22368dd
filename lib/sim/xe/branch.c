// Control flow. Each lane has an instruction pointer of its own: a branch parks some lanes at an
// instruction, and they wake when the thread gets there. When no lane is left to go on, the thread
// follows the branch's first label, JIP.
#include "sim/xe/machine.h"

void kg_xe_sim_rejoin(Thread *thread) {
    FOR_EACH_LANE (lane, thread->parked) {
        if (thread->resume_at[lane] == thread->next) {
            thread->parked &= ~(1U << lane);
            thread->active |= 1U << lane;
        }
    }
}

static void park(const Machine *machine, uint32_t lanes, uint32_t place) {
    Thread *thread = machine->thread;
    thread->active &= ~lanes;
    thread->parked |= lanes;
    FOR_EACH_LANE (lane, lanes) {
        thread->resume_at[lane] = place;
        thread->parked_by[lane] = machine->instruction->location;
    }
}

static void branch_back(const Machine *machine, uint32_t taken, uint32_t top) {
    Thread *thread = machine->thread;
    if (taken) {
        park(machine, thread->active & ~taken, thread->next);
        thread->next = top;
    }
}

// The second label of a break names the loop's while, but its lanes wait after that.
static uint32_t after_loop(const Program *program, uint32_t place) {
    bool at_while = place < program->instructions.count &&
                    program->instructions.items[place].opcode == OP_WHILE;
    return place + at_while;
}

static void move_lanes(const Machine *machine, uint32_t taken) {
    const Instruction *branch = machine->instruction;
    Thread *thread = machine->thread;
    uint32_t near = branch->targets[0], far = branch->targets[1];
    if (branch->opcode == OP_WHILE) {
        branch_back(machine, taken, near);
        return;
    }
    if (branch->opcode == OP_GOTO_BACK)
        branch_back(machine, taken, far);
    else if (branch->opcode == OP_IF)
        park(machine, thread->active & ~taken, near);
    else if (branch->opcode == OP_ELSE)
        park(machine, thread->active, near);
    else if (branch->opcode == OP_BREAK)
        park(machine, taken, after_loop(machine->program, far));
    else if (branch->opcode == OP_GOTO || branch->opcode == OP_CONT)
        park(machine, taken, far);
    kg_xe_sim_rejoin(thread);
    if (!thread->active)
        thread->next = near;
}

bool kg_xe_sim_run_branch(const Machine *machine) {
    const Instruction *branch = machine->instruction;
    Thread *thread = machine->thread;
    Mask predicate = kg_xe_sim_predicate(machine);
    uint32_t deciding = branch->opcode == OP_JMPI ? 1 : thread->active >> branch->first_lane;
    if (predicate.undefined & deciding)
        return kg_xe_sim_fault_undefined(machine, "a branch", predicate.origin);
    uint32_t following = thread->next;
    if (branch->opcode == OP_JMPI)
        thread->next = predicate.bits & 1 ? branch->targets[0] : following;
    else if (thread->active & ~(lane_mask(branch->lanes) << branch->first_lane))
        return kg_xe_sim_fault(machine, "this branch does not cover all the active lanes, 0x%X",
                               thread->active);
    else
        move_lanes(machine, predicate.bits << branch->first_lane & thread->active);
    // Intel's compiler counts on a jump to outlast whatever the in-order pipes hold.
    if (thread->next != following)
        kg_xe_sim_drain_pipes(&thread->scoreboard);
    return true;
}
