// Scheduling. A matrix instruction keeps its unit busy long after it issues, so accesses that stand
// between them cost nothing and their latency is hidden. Each access, with the arithmetic that
// only makes its address, rises past matrix instructions until enough of them stand between it and
// its first user. It stops where the registers that it holds would cost a wave of occupancy. It
// passes no marker, no barrier, and no access that it might depend on.
#include "codegen/back_end.h"
#include "codegen/optimise.h"

// In matrix instructions: about the latency of each kind of access, and how far a store rises.
enum { SHARED_LEAD = 4, GLOBAL_LEAD = 32, STORE_LEAD = 2 };
enum { WINDOW = 128 }; // instructions that one may pass, which keeps the pass linear

typedef struct Schedule {
    KgMachine *machine;
    KgInstruction **code;
    uint32_t *pressure; // by place: per-lane dwords that are live after it
    uint32_t *lead;     // by original place: the matrix instructions that it would like to pass
    uint32_t budget;
} Schedule;

static bool is_matrix(const KgInstruction *instruction) {
    return instruction->opcode >= KG_M_MFMA && instruction->opcode <= KG_M_DPASW;
}

static bool is_load(const KgInstruction *instruction) {
    return instruction->opcode == KG_M_LOAD || instruction->opcode == KG_M_BLOCK_LOAD ||
           instruction->opcode == KG_M_LOAD_TRANSPOSED || instruction->opcode == KG_M_LOAD_2D;
}

static bool is_copy_to_lds(const KgInstruction *instruction) {
    return instruction->opcode == KG_M_LOAD_TO_LDS || instruction->opcode == KG_M_TENSOR_LOAD;
}

static bool is_store(const KgInstruction *instruction) {
    return instruction->opcode == KG_M_STORE || instruction->opcode == KG_M_BLOCK_STORE;
}

static bool is_access(const KgInstruction *instruction) {
    return is_load(instruction) || is_store(instruction) || is_copy_to_lds(instruction) ||
           instruction->opcode == KG_M_ATOMIC;
}

// Of an access, as KgAccessFlag.
static unsigned memories_of(const KgInstruction *access) {
    if (is_copy_to_lds(access))
        return KG_ACCESS_GLOBAL | KG_ACCESS_SHARED;
    return access->flags & KG_ACCESS_SHARED ? KG_ACCESS_SHARED : KG_ACCESS_GLOBAL;
}

static bool is_pure(const KgMachine *machine, const KgInstruction *instruction) {
    return kg_opcode_info(machine, instruction->opcode).traits & KG_M_PURE;
}

static bool takes_register(const KgMachine *machine, KgValue value) {
    return !kg_is_uniform(machine, value) && !kg_value(machine, value)->is_bool;
}

// Adds to `changes`, by place, for the values that only the second arm of an `if` passes on, and
// that so take no register in the rest of the first.
static void spare_first_arms(const KgMachine *machine, const uint32_t *ends, int32_t *changes,
                             KgArena *arena) {
    const uint32_t *partners = kg_match_markers(machine, arena);
    uint32_t *seen = KG_NEW_ARRAY(arena, uint32_t, machine->values.count); // where last named
    KgIds starts = {0};
    for (uint32_t place = 0; place < machine->code.count; place++) {
        const KgInstruction *instruction = machine->code.items[place];
        uint32_t start = instruction->opcode == KG_M_END_IF && starts.count ? KG_POP(&starts) : 0;
        if (instruction->opcode == KG_M_IF)
            KG_PUSH(arena, &starts, place);
        for (uint32_t i = 0; i < instruction->result_count + instruction->operand_count; i++) {
            KgValue value = instruction->values[i];
            if (start && ends[value] == place && seen[value] < partners[place] &&
                takes_register(machine, value)) {
                changes[kg_max(seen[value], start)]--;
                changes[partners[place]]++;
            }
            seen[value] = place;
        }
    }
}

// Returns the peak.
static uint32_t measure_pressure(Schedule *schedule, KgArena *arena) {
    const KgMachine *machine = schedule->machine;
    const uint32_t *ends = kg_find_live_ends(machine, arena);
    int32_t *changes = KG_NEW_ARRAY(arena, int32_t, machine->code.count + 1);
    uint32_t live = 0, peak = 0;
    spare_first_arms(machine, ends, changes, arena);
    for (uint32_t place = 0; place < machine->code.count; place++) {
        const KgInstruction *instruction = schedule->code[place];
        for (uint32_t i = 0; i < instruction->result_count; i++) {
            live += takes_register(machine, instruction->values[i]);
            changes[ends[instruction->values[i]]] -=
                takes_register(machine, instruction->values[i]);
        }
        schedule->pressure[place] = live += (uint32_t)changes[place];
        peak = (uint32_t)kg_max(peak, live);
    }
    return peak;
}

// Goes backwards, counting the matrix instructions still to come.
static void choose_leads(Schedule *schedule, KgArena *arena) {
    const KgMachine *machine = schedule->machine;
    uint32_t *used_at =
        KG_NEW_ARRAY(arena, uint32_t, machine->values.count);                // that count, plus one
    uint32_t *wanted = KG_NEW_ARRAY(arena, uint32_t, machine->values.count); // by its first user
    uint32_t awaited = 0; // the count that the shared loads below would like to rise to
    for (uint32_t place = machine->code.count, to_come = 1; place--;) {
        const KgInstruction *instruction = schedule->code[place];
        uint32_t first_use = 0, lead = 0;
        to_come += is_matrix(instruction);
        for (uint32_t i = 0; i < instruction->result_count; i++) {
            first_use = (uint32_t)kg_max(first_use, used_at[instruction->values[i]]);
            lead = (uint32_t)kg_max(lead, wanted[instruction->values[i]]);
        }
        if (is_load(instruction))
            lead = instruction->flags & KG_ACCESS_SHARED ? SHARED_LEAD : GLOBAL_LEAD;
        if (is_load(instruction) || is_pure(machine, instruction))
            schedule->lead[place] = lead - (uint32_t)kg_min(lead, to_come - first_use);
        else if (is_store(instruction) && instruction->flags & KG_ACCESS_SHARED)
            schedule->lead[place] = STORE_LEAD;
        else if (is_copy_to_lds(instruction))
            schedule->lead[place] = GLOBAL_LEAD;
        // Shared loads keep their order, so one must make way for those behind it.
        if (is_load(instruction) && instruction->flags & KG_ACCESS_SHARED) {
            awaited = (uint32_t)kg_max(awaited, to_come + schedule->lead[place]);
            schedule->lead[place] = awaited - to_come;
        }
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            used_at[kg_operands(instruction)[i]] = to_come;
            wanted[kg_operands(instruction)[i]] = schedule->lead[place];
        }
    }
}

static bool may_pass(const KgMachine *machine, const KgInstruction *mover,
                     const KgInstruction *above) {
    for (uint32_t i = 0; i < mover->operand_count; i++)
        if (kg_value(machine, kg_operands(mover)[i])->definition == above)
            return false;
    if (kg_is_marker(above))
        return false;
    if (is_pure(machine, mover) || is_pure(machine, above) || is_matrix(above))
        return true;
    if (!is_access(above) || (mover->flags | above->flags) & KG_ACCESS_SCOPED)
        return false;
    // Accesses to one memory keep their order even if both load, as they complete in that order.
    unsigned common = memories_of(mover) & memories_of(above);
    return !common || (common == KG_ACCESS_SHARED && is_copy_to_lds(above) &&
                       above->flags & KG_ACCESS_UNTIL_BARRIER);
}

static bool raise_instruction(Schedule *schedule, uint32_t from) {
    const KgMachine *machine = schedule->machine;
    KgInstruction *mover = schedule->code[from];
    uint32_t held = 0, to = from, lead = schedule->lead[from];
    if (!is_pure(machine, mover) && mover->flags & KG_ACCESS_SCOPED)
        return false;
    for (uint32_t i = 0; i < mover->result_count; i++)
        held += takes_register(machine, mover->values[i]);
    for (uint32_t place = from; lead && place > 1 && from - place < WINDOW; place--) {
        uint32_t busiest =
            (uint32_t)kg_max(schedule->pressure[place - 1], schedule->pressure[place - 2]);
        if (!may_pass(machine, mover, schedule->code[place - 1]) ||
            (held && busiest + held > schedule->budget))
            break;
        if (is_matrix(schedule->code[place - 1])) {
            to = place - 1;
            lead--;
        }
    }
    for (uint32_t place = from; to < from && place >= to; place--) {
        schedule->code[place] = place > to ? schedule->code[place - 1] : mover;
        schedule->pressure[place] = schedule->pressure[place - 1] + held;
    }
    return to < from;
}

bool kg_schedule_accesses(KgMachine *machine) {
    bool has_matrix = false;
    KG_FOR_EACH (KgInstruction *const, instruction, &machine->code)
        has_matrix |= is_matrix(*instruction);
    if (!has_matrix)
        return true;
    KgArena *arena = kg_arena_create(machine->context);
    Schedule schedule = {.machine = machine,
                         .code = machine->code.items,
                         .pressure = KG_NEW_ARRAY(arena, uint32_t, machine->code.count),
                         .lead = KG_NEW_ARRAY(arena, uint32_t, machine->code.count)};
    schedule.budget = machine->back_end->lane_budget(machine, measure_pressure(&schedule, arena));
    choose_leads(&schedule, arena);
    uint64_t raised = 0;
    for (uint32_t place = 0; place < machine->code.count; place++)
        raised += schedule.lead[place] && raise_instruction(&schedule, place);
    kg_count(machine->watch, "instructions raised past matrix ones", raised);
    kg_arena_destroy(arena);
    return true;
}
