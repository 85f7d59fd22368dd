// The meaning of the expression operators, on one element.
#ifndef KG_IR_EVALUATE_H
#define KG_IR_EVALUATE_H

#include "ir/expr.h"

// `operand_type` is that of the operator's values, and `result_type` matters to conversions only.
uint64_t kg_apply(KgOperator op, KgType result_type, KgType operand_type,
                  const uint64_t operands[3]);

// kg_apply for the top operation of an expression.
uint64_t kg_apply_term(const KgKernel *kernel, KgTerm term, const uint64_t operands[3]);

// Gives the value of a name or part, or returns false. It must not call kg_evaluate.
typedef bool KgLeafValue(void *data, KgExpr leaf, uint64_t *bits);

// Returns false if some name has no value. With a NULL `leaf`, none has.
bool kg_evaluate(KgKernel *kernel, KgExpr expr, KgLeafValue *leaf, void *data, uint64_t *bits);

// Whether the expression is an integer of literals alone and not negative; if so, its value.
// Absent expressions are not.
bool kg_known_size(KgKernel *kernel, KgExpr expr, uint64_t *value);

// log2(e), rounded to the type: the factor in the meaning of `exp`.
uint64_t kg_log2_e(KgType type);

#endif
