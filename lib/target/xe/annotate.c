// The scoreboard's distances, and the encoding of all waits. A distance names an earlier
// instruction of an in-order pipe by counting back, in the order of the text: a jump that is taken
// outlasts the pipes, as Intel's compiler assumes too. Branches are not counted, which errs on the
// safe side.
//
// An instruction has room for a distance or a token, and for both only in a few combinations. The
// rest goes on the instruction before it if that has room, or else on a `sync`.
//
// Needs: tokens. Drops what takes no room in the code, but for labels.
#include "target/xe/xe.h"

enum {
    PIPES = 2,
    MAX_DISTANCE = 7,
    EXPIRY = 11, // an instruction this far back in its pipe has finished
    INDEX_SLOT = XE_REGISTERS * XE_REGISTER_DWORDS, // a0, after the registers
    SLOTS,
};

// For a dword, the last instruction of each pipe to write it and to read it, numbered from 1.
typedef struct Slot {
    uint32_t writers[PIPES], readers[PIPES];
} Slot;

typedef struct Annotator {
    KgArena *arena;
    XeCode code;
    Slot *slots;
    uint32_t issued[PIPES], finished[PIPES];
    bool after_control; // the last instruction wrote cr0
} Annotator;

typedef struct Waits {
    uint8_t pipe, distance;
    uint16_t results, sources;
} Waits;

// The slots from `first` to `last`, in steps.
typedef struct SlotRange {
    unsigned first, last, step;
} SlotRange;

static SlotRange slots_of(const XeOperand *operand, unsigned lanes) {
    if (xe_in_registers(operand)) {
        unsigned step = operand->stride * kg_xe_types[operand->type].bytes / 4;
        return (SlotRange){operand->bits / 4, (operand->bits + xe_span(operand, lanes) - 1) / 4,
                           operand->kind == XE_REGION && step ? step : 1};
    }
    if (operand->kind == XE_INDEX || operand->kind == XE_INDEXED)
        return (SlotRange){INDEX_SLOT, INDEX_SLOT, 1};
    return (SlotRange){1, 0, 1};
}

static XePipe pipe_of(const XeInstruction *instruction) {
    if (xe_form(instruction) != XE_FORM_ALU)
        return XE_ALL_PIPES;
    return kg_xe_types[instruction->operands[0].type].is_float ? XE_FLOAT_PIPE : XE_INTEGER_PIPE;
}

// Raises `needed` to the last instruction of each pipe that this one must wait for. Within a pipe,
// only a read after a write has to.
static void find_hazards(const Annotator *annotator, const XeInstruction *instruction,
                         uint32_t *needed) {
    XePipe own = pipe_of(instruction);
    for (unsigned i = 0; i < KG_COUNT_OF(instruction->operands); i++) {
        SlotRange range = slots_of(&instruction->operands[i], instruction->lanes);
        for (unsigned at = range.first; at <= range.last; at += range.step) {
            const Slot *slot = &annotator->slots[at];
            for (unsigned pipe = 0; pipe < PIPES; pipe++) {
                if (i || pipe != own)
                    needed[pipe] = (uint32_t)kg_max(needed[pipe], slot->writers[pipe]);
                if (!i && pipe != own)
                    needed[pipe] = (uint32_t)kg_max(needed[pipe], slot->readers[pipe]);
            }
        }
    }
}

static void record(Annotator *annotator, const XeInstruction *instruction) {
    XePipe pipe = pipe_of(instruction);
    if (pipe == XE_ALL_PIPES)
        return;
    uint32_t number = ++annotator->issued[pipe];
    for (unsigned i = 0; i < KG_COUNT_OF(instruction->operands); i++) {
        SlotRange range = slots_of(&instruction->operands[i], instruction->lanes);
        for (unsigned at = range.first; at <= range.last; at += range.step)
            (i ? annotator->slots[at].readers : annotator->slots[at].writers)[pipe] = number;
    }
}

static Waits find_waits(Annotator *annotator, const XeInstruction *first) {
    Waits waits = {.results = first->results, .sources = first->sources};
    uint32_t needed[PIPES] = {0};
    const XeInstruction *member = first;
    do
        find_hazards(annotator, member, needed);
    while (member++->options & XE_ATOMIC);
    for (unsigned pipe = 0; pipe < PIPES; pipe++) {
        uint32_t distance = annotator->issued[pipe] + 1 - needed[pipe];
        if (needed[pipe] <= annotator->finished[pipe] || distance >= EXPIRY)
            continue;
        waits.pipe = waits.distance ? XE_ALL_PIPES : pipe;
        waits.distance = (uint8_t)kg_min(distance, waits.distance ? waits.distance : MAX_DISTANCE);
    }
    // The pipes must be empty on both sides of a write to cr0.
    bool writes_control = first->operands[0].kind == XE_CONTROL;
    if (writes_control || annotator->after_control) {
        waits.pipe = XE_ALL_PIPES;
        waits.distance = 1;
    }
    annotator->after_control = writes_control;
    if (xe_form(first) == XE_FORM_MESSAGE)
        waits.pipe = XE_ALL_PIPES; // the only kind that goes with its token
    for (unsigned pipe = 0; pipe < PIPES && waits.distance; pipe++)
        if ((waits.pipe == pipe || waits.pipe == XE_ALL_PIPES) &&
            annotator->issued[pipe] >= waits.distance)
            annotator->finished[pipe] = (uint32_t)kg_max(
                annotator->finished[pipe], annotator->issued[pipe] + 1 - waits.distance);
    return waits;
}

// Beside a token, a distance names no pipe, and the hardware takes one from the operands' types.
static bool implies_pipe(const XeInstruction *instruction, XePipe pipe) {
    XeForm form = xe_form(instruction);
    for (unsigned i = 0; i <= kg_xe_opcodes[instruction->opcode].sources; i++)
        if (kg_xe_types[instruction->operands[i].type].is_float != (pipe == XE_FLOAT_PIPE))
            return false;
    return pipe != XE_ALL_PIPES && (form == XE_FORM_ALU || form == XE_FORM_MATH);
}

static void take_distance(XeInstruction *instruction, Waits *waits, XePipe pipe) {
    instruction->pipe = pipe;
    instruction->distance = waits->distance;
    waits->distance = 0;
}

static void take_token(XeInstruction *instruction, uint16_t *tokens, XeTokenUse use) {
    instruction->token = (uint8_t)kg_trailing_zeros(*tokens);
    instruction->token_use = use;
    *tokens &= *tokens - 1;
}

// Gives an instruction without annotation one of the waits, preferring what no list could share.
static void take_one(XeInstruction *instruction, Waits *waits) {
    if (waits->distance)
        take_distance(instruction, waits, waits->pipe);
    else if (waits->sources && (kg_is_power_of_two(waits->sources) || !waits->results))
        take_token(instruction, &waits->sources, XE_AWAITS_SOURCES);
    else if (waits->results)
        take_token(instruction, &waits->results, XE_AWAITS_RESULT);
}

static void take_waits(XeInstruction *instruction, Waits *waits) {
    bool implied = waits->distance && implies_pipe(instruction, waits->pipe);
    if (instruction->opcode == XE_NOTHING)
        return;
    if (instruction->token_use) {
        if (implied || xe_form(instruction) == XE_FORM_MESSAGE)
            take_distance(instruction, waits, implied ? XE_OWN_PIPE : XE_ALL_PIPES);
    } else if (implied && waits->results) {
        take_distance(instruction, waits, XE_OWN_PIPE);
        take_token(instruction, &waits->results, XE_AWAITS_RESULT);
    } else if (instruction->options & XE_END_OF_THREAD) {
        take_distance(instruction, waits, XE_ALL_PIPES);
    } else if (instruction->options & XE_ATOMIC && waits->distance) {
        return; // a `sync` carries a distance beside any number of tokens
    } else {
        take_one(instruction, waits);
    }
}

// A lone token may as well be awaited one instruction earlier, by one that is sure to run.
static void pass_back(Annotator *annotator, Waits *waits) {
    if (!annotator->code.count || waits->distance ||
        !kg_is_power_of_two(kg_map_pair(waits->results, waits->sources)))
        return;
    XeInstruction *previous = &KG_LAST(&annotator->code);
    if (xe_form(previous) != XE_FORM_ALU || previous->token_use || previous->first_lane ||
        previous->options & XE_PREDICATED)
        return;
    if (previous->distance && (!waits->results || !implies_pipe(previous, previous->pipe)))
        return;
    previous->pipe = XE_OWN_PIPE;
    take_one(previous, waits);
}

static void emit_syncs(Annotator *annotator, Waits *waits, KgLocation location) {
    while (waits->distance || waits->results || waits->sources) {
        XeInstruction sync = {.opcode = XE_SYNC_NOP, .location = location};
        bool several = waits->distance
                           ? waits->results || waits->sources
                           : !kg_is_power_of_two(kg_map_pair(waits->results, waits->sources));
        if (several && waits->results) {
            sync.opcode = XE_SYNC_RESULTS;
            sync.results = waits->results;
            waits->results = 0;
        } else if (several) {
            sync.opcode = XE_SYNC_SOURCES;
            sync.sources = waits->sources;
            waits->sources = 0;
        }
        take_one(&sync, waits);
        KG_PUSH(annotator->arena, &annotator->code, sync);
    }
}

static void annotate(Annotator *annotator, const XeInstruction *original, bool in_chain) {
    XeInstruction instruction = *original;
    Waits waits = {.results = original->results};
    if (xe_form(original) != XE_FORM_MARK && !in_chain)
        waits = find_waits(annotator, original);
    instruction.results = instruction.sources = 0;
    take_waits(&instruction, &waits);
    pass_back(annotator, &waits);
    emit_syncs(annotator, &waits, instruction.location);
    record(annotator, original);
    if (instruction.opcode != XE_NOTHING)
        KG_PUSH(annotator->arena, &annotator->code, instruction);
}

bool kg_xe_annotate(KgMachine *machine) {
    XeCode *code = &xe_kernel(machine)->code;
    Annotator annotator = {.arena = machine->arena,
                           .slots = KG_NEW_ARRAY(machine->arena, Slot, SLOTS)};
    KG_RESERVE(machine->arena, &annotator.code, code->count + code->count / 8);
    for (uint32_t i = 0; i < code->count; i++)
        annotate(&annotator, &code->items[i], i && code->items[i - 1].options & XE_ATOMIC);
    kg_release(machine->arena, code->items, code->capacity * sizeof *code->items);
    *code = annotator.code;
    return true;
}
