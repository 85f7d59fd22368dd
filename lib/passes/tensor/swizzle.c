#include "passes/tensor/swizzle.h"

KgExpr kg_tensor_swizzle(KgKernel *kernel, Swizzle swizzle, KgExpr row, KgExpr column) {
    if (!swizzle.chunks)
        return column;
    KgExpr slow = swizzle.period > 1 ? with(kernel, KG_DIVIDE, row, swizzle.period) : row;
    KgExpr flips = with(kernel, KG_REMAINDER, slow, swizzle.chunks);
    KgExpr chunk = kg_binary(kernel, KG_XOR, with(kernel, KG_DIVIDE, column, swizzle.unit), flips);
    return kg_tensor_scale_add(kernel, chunk, swizzle.unit,
                               with(kernel, KG_REMAINDER, column, swizzle.unit));
}

// The operand at `position` if the expression is this operation, else the expression itself.
static KgExpr inside(const KgKernel *kernel, KgExpr expr, KgOperator op, unsigned position) {
    return kg_term(kernel, expr).op == op ? kg_term(kernel, expr).operands[position] : expr;
}

// 1 if the expression does not divide by a constant.
static uint32_t divisor_of(const KgKernel *kernel, KgExpr expr, KgOperator op) {
    uint64_t bits;
    return kg_is_constant(kernel, inside(kernel, expr, op, 1), &bits) && bits ? (uint32_t)bits : 1;
}

// It picks out the constants where they would stand, and then builds the whole again.
Swizzle kg_tensor_read_swizzle(KgKernel *kernel, KgExpr index, KgExpr row, KgExpr column,
                               uint32_t columns) {
    KgExpr within = inside(kernel, index, KG_ADD, 1);
    KgExpr chunk = inside(kernel, inside(kernel, within, KG_ADD, 0), KG_MULTIPLY, 0);
    KgExpr flips = inside(kernel, chunk, KG_XOR, 1);
    Swizzle swizzle = {divisor_of(kernel, inside(kernel, chunk, KG_XOR, 0), KG_DIVIDE),
                       divisor_of(kernel, flips, KG_REMAINDER),
                       divisor_of(kernel, inside(kernel, flips, KG_REMAINDER, 0), KG_DIVIDE)};
    bool same = kg_is_power_of_two(swizzle.chunks) &&
                columns % ((uint64_t)swizzle.unit * swizzle.chunks) == 0 &&
                index == kg_tensor_scale_add(kernel, row, columns,
                                             kg_tensor_swizzle(kernel, swizzle, row, column));
    return same ? swizzle : (Swizzle){0};
}
