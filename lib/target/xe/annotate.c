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

enum { PIPES = XE_ALL_PIPES, MAX_DISTANCE = 7 };

// The slots of a0, the registers of macros and the flags come before those of the registers.
enum { INDEX_SLOT, MACRO_SLOT, FIRST_FLAG_SLOT, FIRST_DWORD_SLOT = FIRST_FLAG_SLOT + XE_MAX_FLAGS };

// An instruction this far back in its pipe has finished.
static const uint8_t expiries[PIPES] = {11, 11, 15, 19};

// For a dword, the last instruction of each pipe to write it and to read it, numbered from 1.
typedef struct Slot {
    uint32_t writers[PIPES], readers[PIPES];
    bool in_bytes; // how it was last written
} Slot;

typedef struct Annotator {
    const KgMachine *machine;
    unsigned pipes;
    XeCode code;
    Slot *slots;
    uint32_t issued[PIPES], finished[PIPES];
    bool after_control; // the last instruction wrote cr0
} Annotator;

typedef struct Waits {
    uint8_t pipe, distance;
    uint16_t results, sources;
} Waits;

// The slots from `first` to `last`, in steps, and what an instruction does with them.
typedef struct Touch {
    unsigned first, last, step;
    bool writes, in_bytes;
    bool in_order; // within a pipe, the hardware sees to it
} Touch;

typedef struct Touches {
    Touch items[6];
    unsigned count;
} Touches;

static Touch dwords_of(const XeOperand *operand, unsigned lanes, bool writes) {
    unsigned step = operand->stride * kg_xe_types[operand->type].bytes / 4;
    bool has_gaps = operand->kind == XE_REGION && step && kg_xe_types[operand->type].bytes <= 4;
    return (Touch){.first = FIRST_DWORD_SLOT + operand->bits / 4,
                   .last = FIRST_DWORD_SLOT + (operand->bits + xe_span(operand, lanes) - 1) / 4,
                   .step = has_gaps ? step : 1,
                   .writes = writes};
}

static Touch one_slot(unsigned slot, bool writes) {
    return (Touch){slot, slot, 1, .writes = writes, .in_order = slot != INDEX_SLOT};
}

static void find_touches(const Annotator *annotator, const XeInstruction *instruction,
                         Touches *touches) {
    bool tracks_flags = xe_has(annotator->machine, XE_REORDERS_FLAGS);
    Touch *next = touches->items;
    for (unsigned i = 0; i < KG_COUNT_OF(instruction->operands); i++) {
        const XeOperand *operand = &instruction->operands[i];
        if (xe_in_registers(operand)) {
            *next = dwords_of(operand, instruction->lanes, !i);
            next++->in_bytes = !i && kg_xe_types[operand->type].bytes == 1 &&
                               xe_has(annotator->machine, XE_MERGES_BYTES);
        } else if (operand->kind == XE_INDEX || operand->kind == XE_INDEXED) {
            *next++ = one_slot(INDEX_SLOT, !i);
        } else if (operand->kind == XE_FLAG && tracks_flags) {
            *next++ = one_slot(FIRST_FLAG_SLOT + operand->bits, !i);
        }
    }
    if (instruction->condition && instruction->opcode != XE_SEL && tracks_flags)
        *next++ = one_slot(FIRST_FLAG_SLOT + instruction->flag, true);
    if (xe_is_macro(instruction))
        *next++ = one_slot(MACRO_SLOT, true);
    touches->count = (unsigned)(next - touches->items);
}

// XE_ALL_PIPES for one that is in none.
static XePipe pipe_of(const XeInstruction *instruction) {
    XeType type = instruction->operands[0].type;
    if (xe_form(instruction) == XE_FORM_MATH && !instruction->unit)
        return XE_MATH_PIPE;
    if (xe_form(instruction) != XE_FORM_ALU)
        return XE_ALL_PIPES;
    return type == XE_DF                ? XE_LONG_PIPE
           : kg_xe_types[type].is_float ? XE_FLOAT_PIPE
                                        : XE_INTEGER_PIPE;
}

static bool has_same_history(const Slot *a, const Slot *b) {
    return memcmp(a->writers, b->writers, sizeof a->writers) == 0 &&
           memcmp(a->readers, b->readers, sizeof a->readers) == 0 && a->in_bytes == b->in_bytes;
}

// Raises `needed` to the last instruction of each pipe that this one must wait for. Within a pipe,
// only a read after a write has to, and a write of bytes counts as both.
static void find_hazards(const Annotator *annotator, XePipe own, const Touches *touches,
                         uint32_t *needed) {
    for (const Touch *touch = touches->items; touch < touches->items + touches->count; touch++) {
        const Slot *before = NULL;
        for (unsigned at = touch->first; at <= touch->last; at += touch->step) {
            const Slot *slot = &annotator->slots[at];
            // The dwords of a register mostly have one history.
            if (before && has_same_history(slot, before))
                continue;
            before = slot;
            bool reads = (!touch->writes || touch->in_bytes || slot->in_bytes) && !touch->in_order;
            for (unsigned pipe = 0; pipe < annotator->pipes; pipe++) {
                if (reads || pipe != own)
                    needed[pipe] = (uint32_t)kg_max(needed[pipe], slot->writers[pipe]);
                if (touch->writes && pipe != own)
                    needed[pipe] = (uint32_t)kg_max(needed[pipe], slot->readers[pipe]);
            }
        }
    }
}

static void record(Annotator *annotator, XePipe pipe, const Touches *touches) {
    uint32_t number = ++annotator->issued[pipe];
    for (const Touch *touch = touches->items; touch < touches->items + touches->count; touch++) {
        for (unsigned at = touch->first; at <= touch->last; at += touch->step) {
            Slot *slot = &annotator->slots[at];
            (touch->writes ? slot->writers : slot->readers)[pipe] = number;
            if (touch->writes)
                slot->in_bytes = touch->in_bytes;
        }
    }
}

// The pipe that a message's distance can name beside its token.
static XePipe pipe_for_message(const Annotator *annotator, XePipe pipe) {
    return xe_has(annotator->machine, XE_NAMES_PIPES) && pipe <= XE_FLOAT_PIPE ? pipe
                                                                               : XE_ALL_PIPES;
}

// Finds those of a chain, or of one instruction, and takes it as issued.
static Waits find_waits(Annotator *annotator, const XeInstruction *first) {
    Waits waits = {.results = first->results, .sources = first->sources};
    uint32_t needed[PIPES] = {0};
    XePipe own = pipe_of(first);
    const XeInstruction *member = first;
    Touches touches;
    do {
        find_touches(annotator, member, &touches);
        find_hazards(annotator, own, &touches, needed);
    } while (member++->options & XE_ATOMIC);
    for (unsigned pipe = 0; pipe < PIPES; pipe++) {
        uint32_t distance = annotator->issued[pipe] + 1 - needed[pipe];
        if (needed[pipe] <= annotator->finished[pipe] || distance >= expiries[pipe])
            continue;
        waits.pipe = waits.distance ? XE_ALL_PIPES : pipe;
        waits.distance = (uint8_t)kg_min(distance, waits.distance ? waits.distance : MAX_DISTANCE);
    }
    // The pipes must be empty on both sides of a write to cr0, and before one to a0.
    bool writes_control = first->operands[0].kind == XE_CONTROL;
    if (writes_control || annotator->after_control || first->operands[0].kind == XE_INDEX) {
        waits.pipe = XE_ALL_PIPES;
        waits.distance = 1;
    }
    annotator->after_control = writes_control;
    if (xe_form(first) == XE_FORM_MESSAGE)
        waits.pipe = pipe_for_message(annotator, waits.pipe);
    for (unsigned pipe = 0; pipe < PIPES && waits.distance; pipe++)
        if ((waits.pipe == pipe || waits.pipe == XE_ALL_PIPES) &&
            annotator->issued[pipe] >= waits.distance)
            annotator->finished[pipe] = (uint32_t)kg_max(
                annotator->finished[pipe], annotator->issued[pipe] + 1 - waits.distance);
    if (own != XE_ALL_PIPES)
        record(annotator, own, &touches);
    return waits;
}

// Whether a distance in that pipe can stand beside a token, as `*written`. Where it names no pipe,
// the hardware takes one from the operands' types.
static bool joins_token(const Annotator *annotator, const XeInstruction *instruction, XePipe pipe,
                        XePipe *written) {
    XeForm form = xe_form(instruction);
    bool computes = form == XE_FORM_ALU || form == XE_FORM_MATH;
    *written = form == XE_FORM_MESSAGE ? pipe : XE_ALL_PIPES;
    if (form == XE_FORM_MESSAGE || xe_has(annotator->machine, XE_NAMES_PIPES))
        return form == XE_FORM_MESSAGE || computes;
    *written = XE_OWN_PIPE;
    for (unsigned i = 0; i <= kg_xe_opcodes[instruction->opcode].sources; i++)
        if (kg_xe_types[instruction->operands[i].type].is_float != (pipe == XE_FLOAT_PIPE))
            return false;
    return pipe != XE_ALL_PIPES && computes;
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

static void take_waits(const Annotator *annotator, XeInstruction *instruction, Waits *waits) {
    XePipe written = XE_ALL_PIPES;
    bool joins = waits->distance && joins_token(annotator, instruction, waits->pipe, &written);
    if (instruction->opcode == XE_NOTHING)
        return;
    if (instruction->token_use || instruction->options & XE_END_OF_THREAD) {
        if (joins)
            take_distance(instruction, waits, written);
    } else if (joins && waits->results) {
        take_distance(instruction, waits, written);
        take_token(instruction, &waits->results, XE_AWAITS_RESULT);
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
    XePipe written = XE_OWN_PIPE;
    if (previous->distance &&
        (!waits->results || !joins_token(annotator, previous, previous->pipe, &written)))
        return;
    previous->pipe = written;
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
        KG_PUSH(annotator->machine->arena, &annotator->code, sync);
    }
}

static void annotate(Annotator *annotator, const XeInstruction *original, bool in_chain) {
    XeInstruction instruction = *original;
    Waits waits = {.results = original->results};
    if (xe_form(original) != XE_FORM_MARK && !in_chain)
        waits = find_waits(annotator, original);
    instruction.results = instruction.sources = 0;
    take_waits(annotator, &instruction, &waits);
    pass_back(annotator, &waits);
    emit_syncs(annotator, &waits, instruction.location);
    if (instruction.opcode != XE_NOTHING)
        KG_PUSH(annotator->machine->arena, &annotator->code, instruction);
}

bool kg_xe_annotate(KgMachine *machine) {
    XeCode *code = &xe_kernel(machine)->code;
    unsigned dwords = xe_kernel(machine)->registers * xe_register_dwords(machine);
    Annotator annotator = {.machine = machine,
                           .pipes = xe_has(machine, XE_HAS_MATH_PIPE) ? PIPES : XE_LONG_PIPE,
                           .slots = KG_NEW_ARRAY(machine->arena, Slot, FIRST_DWORD_SLOT + dwords)};
    KG_RESERVE(machine->arena, &annotator.code, code->count + code->count / 8);
    for (uint32_t i = 0; i < code->count; i++)
        annotate(&annotator, &code->items[i], i && code->items[i - 1].options & XE_ATOMIC);
    kg_release(machine->arena, code->items, code->capacity * sizeof *code->items);
    *code = annotator.code;
    return true;
}
