// fast-arithmetic, and each of its steps as a pass of its own. They work at either level, on every
// expression of both graphs, and keep every result exactly.
#include "passes/arithmetic/algebra.h"
#include "passes/edit.h"

#define STEP_PASS(identifier, steps, name, summary)                                                \
    static bool identifier##_round(const KgPassRun *run) {                                         \
        return kg_rewrite_kernel(run, (steps));                                                    \
    }                                                                                              \
    static bool identifier(const KgPassRun *run) {                                                 \
        return kg_run_until_settled(run, identifier##_round);                                      \
    }                                                                                              \
    const KgPass kg_##identifier##_pass = {(name), (summary), .run = (identifier)}

STEP_PASS(fast_arithmetic, KG_ALL_STEPS, "fast-arithmetic", "apply the next eight together");
STEP_PASS(convert_propagation, KG_STEP_CONVERSIONS, "convert-propagation",
          "push 64-to-32-bit conversions toward the leaves");
STEP_PASS(expand_division, KG_STEP_DIVISION, "expand-division",
          "divide by multiplying, if the divisor is known");
STEP_PASS(simplify, KG_STEP_SIMPLIFY, "simplify", "fold constants, identities and known ranges");
STEP_PASS(expand_exp, KG_STEP_EXPONENTIALS, "expand-exp", "write exp as exp2");
STEP_PASS(multiply_to_shift, KG_STEP_MULTIPLICATION, "multiply-to-shift",
          "multiply by a power of two with a shift");
STEP_PASS(reassociate, KG_STEP_REASSOCIATE, "reassociate",
          "group integer constants and launch-time values");
STEP_PASS(combine_shifts, KG_STEP_COMBINE_SHIFTS, "combine-shifts",
          "make two shifts one shift or a mask");
STEP_PASS(fuse, KG_STEP_FUSE, "fuse", "form integer fma, shl_add and add_shl");
