// The IR's operators, on every type, in the shared opcodes.
#ifndef KG_CODEGEN_EXPAND_EXPAND_H
#define KG_CODEGEN_EXPAND_EXPAND_H

#include "codegen/emit.h"

// As kg_apply, but for `to_scalar` and the magic-number functions.
KgScalar kg_expand(KgEmitter *emitter, KgOperator op, KgType result_type, KgType type,
                   const KgScalar operands[3]);

static inline KgScalar kg_expand_binary(KgEmitter *emitter, KgOperator op, KgType type, KgScalar a,
                                        KgScalar b) {
    return kg_expand(emitter, op, type, type, (KgScalar[3]){a, b});
}

KgScalar kg_expand_constant(KgEmitter *emitter, KgType type, uint64_t bits);
KgScalar kg_expand_select(KgEmitter *emitter, KgValue truth, KgScalar chosen, KgScalar other);
KgScalar kg_expand_convert(KgEmitter *emitter, KgType to, KgType from, KgScalar value);

// The rest serves this folder's own files.

static inline KgScalar kg_expand_with(KgEmitter *emitter, KgOperator op, KgType type, KgScalar a,
                                      uint64_t bits) {
    return kg_expand_binary(emitter, op, type, a, kg_expand_constant(emitter, type, bits));
}

// One instruction on `count` scalars, each of one dword or two.
KgScalar kg_emit_scalars(KgEmitter *emitter, KgInstruction model, bool wide_result,
                         const KgScalar *operands, unsigned count);

KgScalar kg_expand_wide(KgEmitter *emitter, KgOperator op, KgType type, KgScalar a, KgScalar b);
KgScalar kg_expand_quotient(KgEmitter *emitter, KgOperator op, KgType type, KgScalar a, KgScalar b);
KgScalar kg_expand_float(KgEmitter *emitter, KgOperator op, KgType type,
                         const KgScalar operands[3]);

// Between f32 and the storage types; bf16 and f16 too where there are `random` bits to round by.
KgValue kg_expand_widening(KgEmitter *emitter, KgType from, KgValue code);
KgValue kg_expand_narrowing(KgEmitter *emitter, KgType to, KgValue value, KgValue random);

// Moves an f32 that is not `exact` one step, if need be, to the odd neighbour of the true value.
// Rounding that to 16 bits or fewer then gives what rounding the true value would.
KgValue kg_round_to_odd(KgEmitter *emitter, KgValue rounded, KgValue inexact, KgValue too_small);

#endif
