// Appends shared opcodes to a machine. On the way in, each is folded and, if an equal one is still
// in reach, replaced by it; what is known of its results (spread, maximum, loop depth) is filled
// in.
#ifndef KG_CODEGEN_EMIT_H
#define KG_CODEGEN_EMIT_H

#include "codegen/machine.h"
#include "ir/expr.h"

// Start one as {.machine = machine, .arena = scratch}.
typedef struct KgEmitter {
    KgMachine *machine;
    KgArena *arena;
    KgLocation location;
    KgMap numbers;             // from an instruction's hash to its place plus one
    KG_VECTOR(bool) forgotten; // by place: its arm has ended
    uint32_t floor;            // instructions before this place are not used again
    KgIds arms;                // the places where the open arms start
    KgIds branches;            // the conditions of the open ifs
    KgIds loops;               // the first values of the open loops
} KgEmitter;

// A value of the IR: one dword or bool, or two dwords. An integer under 32 bits is extended by its
// signedness, and the bits above a narrower float are arbitrary.
typedef struct KgScalar {
    KgValue low, high;
} KgScalar;

// `model` gives the opcode, the attributes and both counts. The results of a LOOP are per-lane
// until the caller says otherwise.
void kg_emit(KgEmitter *emitter, const KgInstruction *model, const KgValue *operands,
             KgValue *results);

// For one result. Operands end at the first 0.
KgValue kg_emit_value(KgEmitter *emitter, KgInstruction model, KgValue first, KgValue second,
                      KgValue third);

// The same for an optional instruction: 0 if the back end does not take it.
KgValue kg_emit_optional(KgEmitter *emitter, KgInstruction model, KgValue first, KgValue second);

// Says why the present operation becomes a sequence, where another chip has an instruction.
#define kg_emit_emulated(emitter, format, ...)                                                     \
    kg_remark_missed((emitter)->machine->watch, (emitter)->location, "emulated: " format,          \
                     __VA_ARGS__)

// Tries to stand simpler values in for a pure instruction's results. It may also put `model` and
// `operands` into their usual form, and return false.
bool kg_fold(KgEmitter *emitter, KgInstruction *model, KgValue *operands, KgValue *results);

// How widely the results are the same, given what is now known of the operands. Not for markers.
KgSpread kg_result_spread(const KgMachine *machine, const KgInstruction *instruction);

// The largest that the one result of a pure instruction can be.
uint32_t kg_result_maximum(const KgMachine *machine, const KgInstruction *model,
                           const KgValue *operands);

static inline KgValue kg_emit_typed(KgEmitter *emitter, KgOpcode opcode, KgType type, KgValue a,
                                    KgValue b) {
    return kg_emit_value(emitter, (KgInstruction){.opcode = opcode, .type = type}, a, b, 0);
}

static inline KgValue kg_emit_binary(KgEmitter *emitter, KgOpcode opcode, KgValue a, KgValue b) {
    return kg_emit_typed(emitter, opcode, KG_NO_TYPE, a, b);
}

static inline KgValue kg_emit_with(KgEmitter *emitter, KgOpcode opcode, KgValue a, uint32_t bits) {
    KgType type = opcode == KG_M_SHIFT_RIGHT || opcode == KG_M_MULTIPLY_HIGH ? KG_U32 : KG_NO_TYPE;
    return kg_emit_typed(emitter, opcode, type, a, kg_dword(emitter->machine, bits));
}

static inline KgValue kg_emit_compare(KgEmitter *emitter, KgOperator op, KgType type, KgValue a,
                                      KgValue b) {
    return kg_emit_value(
        emitter, (KgInstruction){.opcode = KG_M_COMPARE, .type = type, .variant = op}, a, b, 0);
}

static inline KgValue kg_emit_not(KgEmitter *emitter, KgValue truth) {
    return kg_emit_binary(emitter, KG_M_XOR, truth, kg_truth(emitter->machine, true));
}

// Of dwords or of bools.
static inline KgValue kg_emit_select(KgEmitter *emitter, KgValue truth, KgValue chosen,
                                     KgValue other) {
    return kg_emit_value(emitter, (KgInstruction){.opcode = KG_M_SELECT}, truth, chosen, other);
}

// A value of a type under 32 bits, from byte `offset` of a dword.
static inline KgValue kg_emit_extract(KgEmitter *emitter, KgType type, KgValue dword,
                                      uint32_t offset) {
    KgInstruction model = {.opcode = KG_M_EXTRACT,
                           .type = kg_is_signed(type) ? KG_I32 : KG_U32,
                           .bytes = kg_type_bytes(type),
                           .immediate = offset};
    return kg_emit_value(emitter, model, dword, 0, 0);
}

// A value whose low `bytes` are this one's, without the work that only extends them.
static inline KgValue kg_low_bytes(const KgMachine *machine, KgValue value, unsigned bytes) {
    const KgInstruction *extract = kg_defined_by(machine, value, KG_M_EXTRACT);
    return extract && !extract->immediate && extract->bytes >= bytes ? kg_operands(extract)[0]
                                                                     : value;
}

#endif
