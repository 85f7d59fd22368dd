// What the parts that lower one contraction share.
#ifndef KG_PASSES_TENSOR_LOWER_CONTRACTION_H
#define KG_PASSES_TENSOR_LOWER_CONTRACTION_H

#include "passes/tensor/lower/lowering.h"

typedef struct Contraction {
    Lowering *lowering;
    KgKernel *kernel;
    Builder builder;
    const Value *value;
    const Layout *result;
    const KgMatrixInstruction *instruction; // NULL for multiply-adds
    KgType inputs[2];                       // what the product takes the operands in
    KgExpr sums;
    Axis *summed;
    uint32_t tiled, depth; // the summed axis that is cut into tiles, and their size
    KgExpr extent;         // of that axis
} Contraction;

// products.c. Adds the product of one tile of each operand to the sums.
void kg_tensor_multiply(Contraction *contraction, KgRegion *region);

// operands.c. The operand has the result's axes, as the result has them, and the summed ones.
Layout kg_tensor_operand_layout(const Contraction *contraction, unsigned side);

// Whether an index of the layout depends on the digit.
bool kg_tensor_holds_digit(Lowering *lowering, const Layout *layout, const Digit *digit);

// The operand as the product takes it. That includes its block scales, unless the instruction does.
KgExpr kg_tensor_emit_operand(const Contraction *contraction, unsigned side, Layout *layout,
                              KgRegion *region);

// The scales of an operand with this layout, whose summed axis counts blocks of NATIVE_BLOCK.
KgExpr kg_tensor_emit_scales(const Contraction *contraction, unsigned side, const Layout *layout,
                             KgRegion *region);

static inline bool has_place(const Contraction *contraction, unsigned side, uint32_t place) {
    return kg_tensor_axis_at(contraction->value, side, place) < MAX_RANK;
}

// The operand that brings the rows or the columns.
static inline unsigned side_of(const Contraction *contraction, unsigned role) {
    return has_place(contraction, 1, contraction->result->matrix->axes[role]);
}

static inline KgType stored_type(const Contraction *contraction, unsigned side) {
    return contraction->value->sides[side]->node->type;
}

static inline KgRegion *unroll_elements(const Builder *builder, const Layout *layout,
                                        KgRegion *region) {
    KG_FOR_EACH (const Digit, digit, &layout->elements)
        region = kg_tensor_unroll(builder, region, digit->load);
    return region;
}

static inline KgExpr own_element(KgKernel *kernel, const Layout *layout, KgExpr whole) {
    return kg_tensor_slice(
        kernel, whole, kg_tensor_spell(kernel, layout->elements.items, layout->elements.count), 1);
}

#endif
