#include "check/order.h"

#include "run/muffle.h"

static void find_atomic(void *found, KgNode *node) {
    *(bool *)found |= node->kind == KG_OP_ATOMIC;
}

// A narrow sum rounds at every step. That two orders come close says little of a third.
static bool orders_agree(KgArena *arena, KgCommandArgument *forwards, KgCommandArgument *backwards,
                         KgTolerance tolerance) {
    bool narrow = forwards->pointee == KG_F16 || forwards->pointee == KG_BF16;
    KgDifference difference;
    return kg_arguments_agree(&(KgArguments){forwards, 1, arena},
                              &(KgArguments){backwards, 1, arena},
                              narrow ? (KgTolerance){0} : tolerance, &difference);
}

void kg_mark_unordered(KgKernel *kernel, const KgArguments *inputs, KgArguments *expected,
                       KgRunOptions options, KgTolerance tolerance) {
    bool has_atomics = false;
    kg_visit_nodes(&kernel->control, find_atomic, &has_atomics);
    if (!has_atomics)
        return;
    KgArena *arena = kg_arena_create(kernel->context);
    KgArguments *other = kg_arguments_copy(arena, inputs);
    KgMuffle muffle = kg_muffle(kernel->context);
    options.backwards = true;
    if (kg_interpret(kernel, other, options) == KG_OK)
        for (uint32_t i = 0; i < expected->count; i++)
            expected->items[i].unordered =
                !orders_agree(arena, &expected->items[i], &other->items[i], tolerance);
    kg_unmuffle(muffle);
    kg_arena_destroy(arena);
}
