// Runs small assembly texts for the suites of the Xe simulator.
#ifndef KG_TEST_SIM_XE_KERNEL_H
#define KG_TEST_SIM_XE_KERNEL_H

#include "sim/simulator.h"
#include "test/harness.h"

enum { KERNEL_DWORDS = 256 };

// A field that is left 0 gets the value in its comment.
typedef struct Kernel {
    const char *text;
    bool bare;      // no prologue and no epilogue
    bool hpc;       // and not Xe-HPG
    uint32_t lanes; // 8, or 16 on Xe-HPC
    uint32_t items; // the lanes of one thread
    const char *metadata;
    uint32_t index;
    KgText *trace, *statistics;
    uint32_t memory[KERNEL_DWORDS]; // the one buffer
} Kernel;

// The prologue leaves the buffer's address in r1, the lanes' local ids in r2 and the thread's index
// in r3.0, with nothing in flight. The epilogue stores r10, if the text names it, at 32 bytes times
// that index. There are 256 bytes of SLM.
KgStatus run_kernel(Kernel *kernel);

#define SLM_FENCE "(W) send.slm (1) r90 r0 null:0 0x0 0x0210011F {$14}\n"
#define SIGNAL                                                                                     \
    "(W) mov (1) r91.2:ud 0:ud\n"                                                                  \
    "(W) mov (2) r91.10<1>:ub r0.11:ub\n"                                                          \
    "(W) send.gtwy (1) null r91 null:0 0x0 0x02000004 {A@1,$15}\n"
#define BARRIER SLM_FENCE "sync.nop null {$14.dst}\n" SIGNAL "sync.bar null {$15.src}\n"
// Leaves the scratch surface in a0.2, and 0 in r92.0.
#define SCRATCH                                                                                    \
    "(W) and (1) r93:ud r0.5:ud 0xFFFFFC00:ud; (W) mov (1) r92:ud 0:ud; "                          \
    "(W) shr (1) a0.2:ud r93:ud 4:ud {I@2}; sync.nop null {I@1}; "
#define END                                                                                        \
    "(W) mov (8) r127:ud r0:ud\n"                                                                  \
    "(W) send.gtwy (8) null r127 null:0 0x0 0x02000010 {EOT,A@1}\n"

void register_arithmetic_tests(TCase *tests);
void register_execution_tests(TCase *tests);
void register_fault_tests(TCase *tests);
void register_hpc_tests(TCase *tests);

#endif
