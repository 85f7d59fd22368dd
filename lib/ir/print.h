// The IR as text. What is printed reads back as the same kernel, and then prints the same again.
#ifndef KG_IR_PRINT_H
#define KG_IR_PRINT_H

#include "ir/kernel.h"

void kg_print_module(KgText *out, const KgModule *module);
void kg_print_kernel(KgText *out, const KgKernel *kernel);

// `context` is the type that a bare literal would take there, or KG_NO_TYPE.
void kg_print_expr(KgText *out, const KgKernel *kernel, KgExpr expr, KgType context);

// One operand or key, as its statement has it. Not for regions.
void kg_print_field(KgText *out, const KgKernel *kernel, const KgNode *node, const KgField *field);

// For messages; lives as long as the kernel.
const char *kg_expr_text(const KgKernel *kernel, KgExpr expr);

#endif
