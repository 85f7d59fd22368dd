// What is known of one integer: a range and a congruence. The arithmetic here is exact, and
// wrapping is a step of its own.
#ifndef KG_ANALYSIS_FACTS_H
#define KG_ANALYSIS_FACTS_H

#include "ir/expr.h"

// The exact value lies in [low, high], and equals `residue` modulo `modulus`. A modulus of 0 means
// that the value is `low`, whose low 64 bits are then in `residue`. Arenas do not align memory well
// enough to hold one of these.
typedef struct KgFacts {
    KgSigned128 low, high;
    uint64_t modulus, residue;
} KgFacts;

static inline KgFacts kg_exact_facts(KgSigned128 value) {
    return (KgFacts){value, value, 0, (uint64_t)value};
}

static inline KgFacts kg_range_facts(KgSigned128 low, KgSigned128 high) {
    return low == high ? kg_exact_facts(low) : (KgFacts){low, high, 1, 0};
}

// All values of an integer type or of bool.
static inline KgFacts kg_type_facts(KgType type) {
    KgSigned128 low = kg_is_signed(type) ? -(KgSigned128)(kg_type_mask(type) / 2) - 1 : 0;
    return (KgFacts){low, low + (type == KG_BOOL ? 1 : kg_type_mask(type)), 1, 0};
}

static inline bool kg_facts_fit(KgFacts facts, KgType type) {
    KgFacts all = kg_type_facts(type);
    return facts.low >= all.low && facts.high <= all.high;
}

uint64_t kg_gcd(uint64_t a, uint64_t b);

// The remainder that is not negative. `modulus` is not 0.
uint64_t kg_modulo(KgSigned128 value, uint64_t modulus);

// The largest number that the value is known to be a multiple of; 0 if the value is 0.
uint64_t kg_facts_multiple(KgFacts facts);

// The value modulo a divisor of `facts.modulus`.
static inline uint64_t kg_facts_residue(KgFacts facts, uint64_t divisor) {
    return kg_modulo(facts.modulus ? (KgSigned128)facts.residue : facts.low, divisor);
}

// Bounds far beyond 64 bits only say that they are that far.
KgFacts kg_facts_add(KgFacts a, KgFacts b);
KgFacts kg_facts_total(const KgFacts *terms, unsigned count); // of up to 256
KgFacts kg_facts_multiply(KgFacts a, KgFacts b);

// Of a value that is one or the other.
KgFacts kg_facts_either(KgFacts a, KgFacts b);

// Of the same value, once it is also known to lie in [low, high]. If it cannot, nothing changes.
KgFacts kg_facts_within(KgFacts facts, KgSigned128 low, KgSigned128 high);

// Of the value's low bits, read as an integer type.
KgFacts kg_facts_wrap(KgFacts facts, KgType type);

// Of an operator's result. Its operands and its result are integers or bools.
KgFacts kg_facts_apply(KgOperator op, KgType result_type, KgType operand_type,
                       const KgFacts operands[3]);

#endif
