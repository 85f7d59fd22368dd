// Random tensor-level problems, with right answers from plain loops.
#ifndef KG_TEST_TENSOR_PROBLEM_H
#define KG_TEST_TENSOR_PROBLEM_H

#include "launch/arguments.h"
#include "support/random.h"

enum { MAX_AXES = 6 };

// The problem's axes are numbered, and a tensor lists those that it has.
typedef struct Operand {
    const char *name;
    KgType type;
    uint32_t rank, axes[MAX_AXES];
    uint32_t strides[MAX_AXES], offset;
    uint32_t multiple; // of every stride but a unit one, and of the offset
    bool aligned;
} Operand;

typedef struct Problem {
    uint32_t axis_count, extents[MAX_AXES], multiples[MAX_AXES];
    // The batch axes come first, then A's free axes, B's, and the summed ones. Without a sum, the
    // problem is element-wise, and all tensors have all axes.
    uint32_t batch, rows, columns, summed;
    Operand a, b, c, bias, d;
    KgType sum_type;
    const char *index_type;
    bool shifts_a, adds_c, c_is_optional, in_place, adds_bias, rectifies;
    int beta;
} Problem;

Problem random_problem(KgRandom *random);

// The kernel, with a sample that gives all its scalars.
const char *problem_text(KgArena *arena, const Problem *problem);

// Gives the kernel's pointers buffers of small whole numbers, whose sums are exact in any order.
void fill_inputs(KgRandom *random, const Problem *problem, KgArguments *arguments);

// Writes the right answer into the buffer of $D.
void solve(const Problem *problem, KgArguments *arguments);

#endif
