// A libFuzzer harness: any bytes are read as Xe assembly and, if they pass, run for a while.
#include <stdlib.h>

#include "sim/simulator.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void simulate(KgContext *context, const char *text, size_t size) {
    uint8_t memory[1024] = {0};
    KgBuffer buffer = {"out", memory, sizeof memory, 0x700001000}, *buffers[] = {&buffer};
    uint64_t block[12];
    for (size_t i = 0; i < KG_COUNT_OF(block); i++)
        block[i] = buffer.address;
    KgDispatch dispatch = {.kernel = "fuzz",
                           .grid = {1, 1, 1},
                           .workgroup = {21, 1, 1},
                           .wave = 8U << size % 3,
                           .lds_size = 256,
                           .block = (uint8_t *)block,
                           .block_size = sizeof block,
                           .buffers = {buffers, 1, 1}};
    KgText output = {.arena = context->arena};
    KgSimulation simulation = {.chip = size % 2 && size % 3 ? "xe-hpc" : "xe-hpg",
                               .assembly = kg_source_add(context, "fuzz.asm", text, size),
                               .dispatch = &dispatch,
                               .step_limit = 200,
                               .trace = size % 8 ? NULL : &output,
                               .statistics = &output};
    if ((kg_simulate_xe(context, &simulation) == KG_OK) != (context->error_count == 0))
        abort();
    kg_render_diagnostics(context, &output, "fuzz", false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    KgContext *context = kg_context_create();
    char *text = calloc(size + 1, 1); // of its exact size, so that a read past the NUL shows
    if (context && text)
        simulate(context, memcpy(text, data, size), size);
    free(text);
    if (context)
        kg_context_destroy(context);
    return 0;
}
