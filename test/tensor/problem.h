// Random tensor-level problems, with right answers from plain loops.
#ifndef KG_TEST_TENSOR_PROBLEM_H
#define KG_TEST_TENSOR_PROBLEM_H

#include <math.h>

#include "launch/arguments.h"
#include "support/random.h"

// Each tensor of block scales adds up to three axes to the problem's own six.
enum { MAX_AXES = 12 };

// The problem's axes are numbered, and a tensor lists those that it has.
typedef struct Operand {
    const char *name;
    KgType type;
    uint32_t rank, axes[MAX_AXES];
    uint32_t strides[MAX_AXES], offset;
    uint32_t multiple; // of every stride but a unit one, and of the offset
    bool aligned;
} Operand;

typedef enum ScaleKind { UNSCALED, SINGLE_E8M0, SINGLE_F32, PLAIN, SHUFFLED } ScaleKind;

typedef struct Scale {
    ScaleKind kind;
    int exponent; // of a single scale; those of blocks are within 1 of it
    bool doubles; // the kernel computes the scales from what it loads, and from NaNs beyond that
    uint32_t rows, blocks, groups; // of a pre-shuffled tile
    // The operand's axes that are cut, and the tensor's that stand for them and for a tile.
    uint32_t row_axis, tile_axes[3];
    Operand tensor;
} Scale;

typedef enum Rounding { NEAREST, BY_SCALAR, BY_TENSOR } Rounding;

typedef struct Problem {
    uint32_t axis_count, extents[MAX_AXES], multiples[MAX_AXES];
    // The batch axes come first, then A's free axes, B's, and the summed ones. Without a sum, the
    // problem is element-wise, and all tensors have all axes.
    uint32_t batch, rows, columns, summed;
    Operand a, b, c, bias, d, noise;
    Scale scales[2];
    uint32_t scale_block, scale_axis_count; // their axes follow the others
    Rounding rounding;
    uint32_t random_bits;
    KgType sum_type;
    const char *index_type;
    bool shifts_a, adds_c, c_is_optional, in_place, adds_bias, rectifies;
    int beta;
} Problem;

Problem random_problem(KgRandom *random);

static inline double single_scale(const Scale *scale) {
    return ldexp(scale->kind == SINGLE_F32 ? -1.5 : 1, scale->exponent);
}

static inline bool has_blocks(const Scale *scale) {
    return scale->kind >= PLAIN;
}

// The kernel, with a sample that gives all its scalars.
const char *problem_text(KgArena *arena, const Problem *problem);

// Gives the kernel's pointers buffers of small whole numbers and of scales, whose sums are exact in
// any order.
void fill_inputs(KgRandom *random, const Problem *problem, KgArguments *arguments);

// Writes the right answer into the buffer of $D.
void solve(const Problem *problem, KgArguments *arguments);

#endif
