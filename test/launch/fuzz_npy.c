// A libFuzzer harness: any bytes are read as a .npy file of each type. What reads must survive
// being written and read again.
#include <stdlib.h>

#include "launch/array.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_round_trip(KgArena *arena, const KgArray *array) {
    KgText file = {.arena = arena};
    KgArray *again;
    kg_write_npy(&file, array);
    if (kg_read_npy(arena, file.bytes, file.size, array->type, &again) ||
        again->rank != array->rank || again->buffer.size != array->buffer.size ||
        memcmp(again->shape, array->shape, array->rank * sizeof *array->shape) != 0 ||
        memcmp(again->buffer.bytes, array->buffer.bytes, array->buffer.size) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    KgContext *context = kg_context_create();
    if (!context)
        return 0;
    for (KgType type = KG_BOOL; type < KG_POINTER; type++) {
        KgArray *array;
        if (!kg_read_npy(context->arena, (const char *)data, size, type, &array))
            check_round_trip(context->arena, array);
    }
    kg_context_destroy(context);
    return 0;
}
