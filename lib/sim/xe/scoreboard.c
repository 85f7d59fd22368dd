// The software scoreboard. An instruction stays in flight for as long as hardware is allowed to
// take: until a distance or the depth of its pipe covers it, or until its token is awaited. Two
// instructions in flight must not touch one byte if either writes it, unless their pipe keeps them
// in order. Lane masks play no part, so a verdict holds for any data that takes the same path.
#include "sim/xe/machine.h"

enum { NO_OVERLAP = UINT16_MAX };

// A result is ready this many instructions later in its pipe.
static const uint8_t pipe_depths[IN_ORDER_PIPES] = {11, 11, 15, MAX_PIPE_DEPTH};

void kg_xe_sim_drain_pipes(Scoreboard *scoreboard) {
    for (int pipe = 0; pipe < IN_ORDER_PIPES; pipe++)
        scoreboard->pipes[pipe].finished = scoreboard->pipes[pipe].issued;
}

void kg_xe_sim_reset_scoreboard(Scoreboard *scoreboard) {
    kg_xe_sim_drain_pipes(scoreboard);
    scoreboard->unordered.count = 0;
    scoreboard->control_writer = NULL;
    scoreboard->emptied_pipes = false;
    scoreboard->slm_committed = scoreboard->slm_accesses;
}

static void await_distance(Scoreboard *scoreboard, uint32_t pipes, uint32_t distance) {
    for (int i = 0; i < IN_ORDER_PIPES; i++) {
        InOrderPipe *pipe = &scoreboard->pipes[i];
        if (pipes >> i & 1 && pipe->issued - pipe->finished >= distance)
            pipe->finished = pipe->issued - distance + 1;
    }
}

static void await_tokens(Scoreboard *scoreboard, uint32_t reads, uint32_t writes) {
    for (uint32_t i = scoreboard->unordered.count; i--;) {
        InFlight *earlier = &scoreboard->unordered.items[i];
        uint32_t token = earlier->token < 0 ? 0 : 1U << earlier->token;
        if (writes & token) {
            scoreboard->slm_committed = kg_max(scoreboard->slm_committed, earlier->fences);
            *earlier = KG_POP(&scoreboard->unordered);
        } else if (reads & token || writes & earlier->overwriters) {
            earlier->usage.reads.count = 0;
            earlier->usage.reads.filter = 0;
        }
    }
}

static uint64_t mask_from(const Span *span, uint32_t start, uint32_t shift) {
    return span->size >> shift > 64 ? UINT64_MAX : span->mask >> ((start - span->start) >> shift);
}

// The first byte of both, at or past `lowest`.
static uint32_t overlap(const Machine *machine, const Footprint *first, const Footprint *second,
                        uint32_t lowest) {
    if (!(first->filter & second->filter))
        return NO_OVERLAP;
    uint32_t shift = machine->program->chip->grain_log2;
    for (const Span *a = first->spans; a < first->spans + first->count; a++) {
        for (const Span *b = second->spans; b < second->spans + second->count; b++) {
            uint32_t start = (uint32_t)kg_max(a->start, b->start);
            uint32_t end = (uint32_t)kg_min(a->start + a->size, b->start + b->size);
            if (start >= end || start < lowest)
                continue;
            uint64_t common = mask_from(a, start, shift) & mask_from(b, start, shift) &
                              kg_low_mask((end - start) >> shift);
            if (common)
                return start + (kg_trailing_zeros(common) << shift);
        }
    }
    return NO_OVERLAP;
}

// `distance` is 0 for an instruction under a token.
static bool report_hazard(const Machine *machine, const InFlight *earlier, uint64_t distance,
                          uint32_t offset, bool now_writes, bool earlier_wrote) {
    KgText text = {.arena = machine->arena};
    kg_xe_sim_put_register_name(machine->program->chip, offset, &text);
    const char *name = kg_text_string(&text), *remedy = NULL;
    if (distance)
        remedy = kg_format(machine->arena, "it needs {%c@%u}", "IFLM"[earlier->instruction->pipe],
                           (unsigned)kg_min(distance, 7));
    else if (earlier->token < 0)
        remedy = "both are in one {Atomic} chain";
    else
        remedy = kg_format(machine->arena, "it needs {$%d.%s}", earlier->token,
                           earlier_wrote ? "dst" : "src");
    kg_xe_sim_fault(machine, "%s is %s while an earlier instruction may still %s it; %s", name,
                    now_writes ? "written" : "read", earlier_wrote ? "write" : "read", remedy);
    kg_note(machine->context, earlier->instruction->location, "%s is %s here", name,
            earlier_wrote ? "written" : "read");
    return false;
}

// Less than a grain is written by reading it, and writing it back.
static bool writes_partly(const Machine *machine, const Instruction *instruction) {
    return !(type_size(instruction->destination.type) >> machine->program->chip->grain_log2);
}

static bool check_against(const Machine *machine, const Usage *usage, const InFlight *earlier,
                          uint64_t distance) {
    const Usage *before = &earlier->usage;
    if (!((usage->reads.filter | usage->writes.filter) & before->writes.filter) &&
        !(usage->writes.filter & before->reads.filter))
        return true;
    Pipe pipe = earlier->instruction->pipe;
    bool same_pipe = pipe == machine->instruction->pipe;
    uint32_t offset = overlap(machine, &usage->reads, &before->writes, FILE_CONTROL);
    if (offset != NO_OVERLAP)
        return report_hazard(machine, earlier, distance, offset, false, true);
    // Every pipe reads in order, but only those with distances also write in order.
    bool in_order = same_pipe && distance && !writes_partly(machine, earlier->instruction) &&
                    !writes_partly(machine, machine->instruction);
    offset = in_order ? NO_OVERLAP : overlap(machine, &usage->writes, &before->writes, 0);
    if (offset != NO_OVERLAP)
        return report_hazard(machine, earlier, distance, offset, true, true);
    // An instruction under a token takes what it needs of the special registers when it starts.
    offset = same_pipe && pipe != PIPE_SHARED_MATH
                 ? NO_OVERLAP
                 : overlap(machine, &usage->writes, &before->reads, distance ? 0 : FILE_GENERAL);
    return offset == NO_OVERLAP || report_hazard(machine, earlier, distance, offset, true, false);
}

static bool check_hazards(const Machine *machine, const Usage *usage) {
    const Scoreboard *scoreboard = &machine->thread->scoreboard;
    for (const InOrderPipe *pipe = scoreboard->pipes; pipe < scoreboard->pipes + IN_ORDER_PIPES;
         pipe++)
        for (uint64_t number = pipe->issued; number > pipe->finished; number--)
            if (!check_against(machine, usage, &pipe->recent[number % MAX_PIPE_DEPTH],
                               pipe->issued - number + 1))
                return false;
    KG_FOR_EACH (const InFlight, earlier, &scoreboard->unordered) {
        if (!check_against(machine, usage, earlier, 0))
            return false;
    }
    return true;
}

// Both of Intel's scoreboard passes (SWSB_G4IR.cpp, SWSBSetter.cpp) give {A@1} to a write of cr0
// and to whatever follows it, whatever is in flight.
static bool check_control_write(const Machine *machine) {
    Scoreboard *scoreboard = &machine->thread->scoreboard;
    const Instruction *earlier = scoreboard->control_writer;
    bool writes = machine->instruction->destination.file == FILE_CONTROL;
    if ((writes || earlier) && !scoreboard->emptied_pipes) {
        kg_xe_sim_fault(machine, "a write of cr0 and the instruction after it each need {A@1}");
        if (earlier)
            kg_note(machine->context, earlier->location, "cr0 is written here");
        return false;
    }
    scoreboard->control_writer = writes ? machine->instruction : NULL;
    scoreboard->emptied_pipes = false;
    return true;
}

static void note_slm_message(Scoreboard *scoreboard, const Message *message, InFlight *entry) {
    if (message->action == ACTION_FENCE) {
        // Only its answer shows that a fence is done.
        entry->fences = message->result_length ? scoreboard->slm_accesses : 0;
    } else if (message->action == ACTION_LOAD || message->operation == LSC_ATOMIC_LOAD) {
        entry->load = ++scoreboard->slm_accesses;
    } else {
        scoreboard->last_slm_store = ++scoreboard->slm_accesses;
        scoreboard->last_slm_storer = entry->instruction;
    }
}

static void put_in_flight(const Machine *machine, const Usage *usage, const Message *message) {
    const Instruction *instruction = machine->instruction;
    Scoreboard *scoreboard = &machine->thread->scoreboard;
    if (runs_in_order(instruction)) {
        InOrderPipe *pipe = &scoreboard->pipes[instruction->pipe];
        InFlight *entry = &pipe->recent[++pipe->issued % MAX_PIPE_DEPTH];
        entry->instruction = instruction;
        entry->usage = *usage;
        await_distance(scoreboard, 1U << instruction->pipe, pipe_depths[instruction->pipe]);
        return;
    }
    KG_PUSH(machine->arena, &scoreboard->unordered, (InFlight){instruction, *usage, .token = -1});
    if (instruction->pipe == PIPE_SLM)
        note_slm_message(scoreboard, message, &KG_LAST(&scoreboard->unordered));
    if (instruction->token < 0)
        return;
    KG_FOR_EACH (InFlight, entry, &scoreboard->unordered) {
        if (entry->token < 0) // a token also covers the {Atomic} chain that it ends
            entry->token = instruction->token;
        else if (entry->instruction->pipe == instruction->pipe &&
                 overlap(machine, &usage->writes, &entry->usage.reads, 0) != NO_OVERLAP)
            entry->overwriters |= 1U << instruction->token;
    }
}

bool kg_xe_sim_issue(const Machine *machine, const Usage *usage, const Message *message) {
    const Instruction *instruction = machine->instruction;
    Scoreboard *scoreboard = &machine->thread->scoreboard;
    if (instruction->distance)
        await_distance(scoreboard, instruction->distance_pipes, instruction->distance);
    scoreboard->emptied_pipes |=
        instruction->distance == 1 && instruction->distance_pipes == ALL_PIPES;
    // Setting a busy token waits until it is free.
    uint32_t writes =
        instruction->await_writes | (instruction->token < 0 ? 0 : 1U << instruction->token);
    if (instruction->await_reads | writes)
        await_tokens(scoreboard, instruction->await_reads, writes);
    if (instruction->pipe == PIPE_NONE)
        return true;
    if (!check_control_write(machine) || !check_hazards(machine, usage))
        return false;
    put_in_flight(machine, usage, message);
    return true;
}

bool kg_xe_sim_check_slm_settled(const Machine *machine) {
    const Scoreboard *scoreboard = &machine->thread->scoreboard;
    if (scoreboard->last_slm_store > scoreboard->slm_committed) {
        kg_xe_sim_fault(machine, "the barrier is signalled while a store to SLM is pending; it "
                                 "needs an SLM fence, and a wait for the fence's result");
        kg_note(machine->context, scoreboard->last_slm_storer->location, "the store is here");
        return false;
    }
    KG_FOR_EACH (const InFlight, earlier, &scoreboard->unordered) {
        if (earlier->load <= scoreboard->slm_committed)
            continue;
        kg_xe_sim_fault(machine,
                        "the barrier is signalled while a load from SLM is pending; it needs "
                        "{$%d.dst}, or a fence",
                        earlier->token);
        kg_note(machine->context, earlier->instruction->location, "the load is here");
        return false;
    }
    return true;
}
