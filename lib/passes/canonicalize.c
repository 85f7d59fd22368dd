// canonicalize: propagate-constants, fast-arithmetic and dce. Each can leave work for the others,
// so they take turns until none has any.
#include "passes/edit.h"

static bool canonicalize(const KgPassRun *run) {
    static const KgPass *const passes[] = {&kg_propagate_constants_pass, &kg_fast_arithmetic_pass,
                                           &kg_dce_pass};
    enum { COUNT = KG_COUNT_OF(passes) };
    bool changed = false;
    // A pass has nothing to do to its own result, so it need not look at that again.
    for (unsigned turn = 0, content = 0; content < COUNT && turn < COUNT * KG_MAX_ROUNDS; turn++) {
        const KgPass *pass = passes[turn % COUNT];
        bool worked = (run->kernel->launch || !pass->needs_launch) && pass->run(run);
        content = worked ? 1 : content + 1;
        changed |= worked;
    }
    return changed;
}

const KgPass kg_canonicalize_pass = {
    "canonicalize", "repeat propagate-constants, fast-arithmetic and dce", .run = canonicalize};
