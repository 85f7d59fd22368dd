#include "interp/machine.h"

KgStatus kg_interpret(KgKernel *kernel, KgArguments *arguments, KgRunOptions options) {
    KgArena *arena = kg_arena_create(kernel->context);
    const KgLaunch *launch = kg_launch_create(arena, kernel, arguments, options.wave);
    KgStatus status = KG_FAILED;
    if (!options.step_limit)
        options.step_limit = KG_DEFAULT_STEP_LIMIT;
    if (launch && kg_launch_place_buffers(launch))
        status = (kernel->launch ? kg_interp_run_grid : kg_interp_run_tensors)(launch, options);
    kg_arena_destroy(arena);
    return status;
}
