#include "test/sim/xe/kernel.h"

static const char prologue[] = "(W) and (1) r4.0:ud r0.0:ud 0xFFFFFFC0:ud\n"
                               "(W) and (1) r3.0:ud r0.4:uw 0xFF:uw\n"
                               "(W) mad (1) r5.0:ud r4.0:ud r3.0:ud %u:uw {I@1}\n"
                               "(W) add (1) r5.0:ud r5.0:ud 32:uw {I@1}\n"
                               "(W) load.ugm.d32x8t.a32 (1) r1:1 bti[255][r4:1] {A@1,$0}\n"
                               "(W) load.ugm.d32x8t.a32 (1) r2:1 bti[255][r5:1] {$1}\n"
                               "sync.allwr null\n";

static const char store_result[] = "sync.allwr null {A@1}\n"
                                   "(W) mad (1) r126.0:ud r1.0:ud r3.0:ud 32:uw\n"
                                   "(W) mov (1) r126.1:ud r1.1:ud\n"
                                   "(W) store.ugm.d32x8t.a64 (1) [r126:1] r10:1 {A@1,$0}\n";

static const char *whole_text(const Kernel *kernel, uint32_t lanes) {
    if (kernel->bare)
        return kernel->text;
    KgText text = {.arena = test_context->arena};
    kg_text_format(&text, prologue, lanes == 32 || kernel->hpc ? 192U : 96U);
    kg_text_format(&text, "%s\n%s" END, kernel->text,
                   strstr(kernel->text, "r10") ? store_result : "");
    return kg_text_string(&text);
}

KgStatus run_kernel(Kernel *kernel) {
    uint32_t lanes = kernel->lanes ? kernel->lanes : kernel->hpc ? 16 : 8;
    KgBuffer buffer = {"out", (uint8_t *)kernel->memory, sizeof kernel->memory, 0x700001000};
    KgBuffer *buffers[] = {&buffer};
    KgSlot slots[] = {{"out", 0, 8, &buffer}};
    KgDispatch dispatch = {.kernel = "test",
                           .kernel_index = kernel->index,
                           .grid = {1, 1, 1},
                           .workgroup = {kernel->items ? kernel->items : lanes, 1, 1},
                           .wave = lanes,
                           .lds_size = 256,
                           .block = (uint8_t *)&buffer.address,
                           .block_size = 8,
                           .slots = {slots, 1, 1},
                           .buffers = {buffers, 1, 1}};
    KgSimulation simulation = {.chip = kernel->hpc ? "xe-hpc" : "xe-hpg",
                               .assembly = test_source(whole_text(kernel, lanes)),
                               .metadata = kernel->metadata ? test_source(kernel->metadata) : NULL,
                               .dispatch = &dispatch,
                               .step_limit = 10000,
                               .trace = kernel->trace,
                               .statistics = kernel->statistics};
    return kg_simulate_xe(test_context, &simulation);
}

void test_register(TCase *tests) {
    register_arithmetic_tests(tests);
    register_execution_tests(tests);
    register_fault_tests(tests);
    register_hpc_tests(tests);
}
