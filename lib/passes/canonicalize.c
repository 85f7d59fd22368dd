// canonicalize: propagate-constants, fast-arithmetic and dce. Each can leave work for the others,
// so they take turns until none has any.
#include "passes/edit.h"

static bool take_turns(const KgPassRun *run) {
    static const KgPass *const passes[] = {&kg_propagate_constants_pass, &kg_fast_arithmetic_pass,
                                           &kg_dce_pass};
    bool changed = false;
    for (size_t i = 0; i < KG_COUNT_OF(passes); i++)
        if (run->kernel->launch || !passes[i]->needs_launch)
            changed |= passes[i]->run(run);
    return changed;
}

static bool canonicalize(const KgPassRun *run) {
    return kg_run_until_settled(run, take_turns);
}

const KgPass kg_canonicalize_pass = {
    "canonicalize", "repeat propagate-constants, fast-arithmetic and dce", .run = canonicalize};
