// Every fault and refusal, each from a small text. The text's first line is line 8.
#include <stdlib.h>

#include "test/sim/xe/kernel.h"

#define LOAD "(W) load.ugm.d32x8t.a64 (1) r20:1 [r1:1] {$1}\n"
#define SLM_STORE "(W) store.slm.d32x1t.a32 (1) [r21:1] r3:1 {A@1,$2}\n"
#define SLM_LOAD "(W) load.slm.d32x1t.a32 (1) r22:1 [r21:1] {A@1,$3}\n"
#define SLM_ADDRESS "(W) mov (1) r21:ud 0:ud; "
#define SPILL "(W) store.ugm.d32x8t.a32 (1) ss[a0.2][r92:1] r3:1 {ExBSO,$2}; "
#define FILL "(W) load.ugm.d32x8t.a32 (1) r22:1 ss[a0.2][r92:1] {ExBSO,$3}; "
#define ODD_THREAD "(W) cmp (8) (eq)f0.0 null:d r3.0:d 1:w; "
#define DPAS "dpas.8x2 (8) r40:f r40:f r20:hf r30:hf "

// These run in two threads. The note is at the line of the earlier instruction, if there is one.
static const struct {
    const char *text, *message;
    uint32_t line, earlier_line;
} faults[] = {
    // Distances.
    {"mov (8) r20:d 1:w\nmov (8) r21:d r20:d",
     "r20 is read while an earlier instruction may still write it; it needs {I@1}", 9, 8},
    {"mov (8) r20:d 1:w; mov (8) r22:d 1:w\nmov (8) r21:d r20:d {I@3}", "needs {I@2}", 9, 8},
    {"mov (8) r20:f 1.0:f\nmov (8) r21:d r20:d {I@1}", "needs {F@1}", 9, 8},
    {"mov (8) r20:f 1.0:f\nmov (8) r21:d r20:d {@1}", "needs {F@1}", 9, 8},
    {"mov (8) r20:f 1.0:f\nmov (8) r20:d 0:w",
     "written while an earlier instruction may still write", 9, 8},
    {"mov (8) r20:f r2:f\nmov (8) r2:d 0:w", "written while an earlier instruction may still read",
     9, 8},
    {"mov (8) acc0:f r2:f\nmov (8) acc0:d 0:w", "acc0 is written", 9, 8},
    {"(W) mov (1) cr0.0:ud 0x80:uw {A@1}\nmov (8) r20:d 0:w {I@1}", "each need {A@1}", 9, 8},
    {"(W) mov (1) cr0.0:ud 0x80:uw {A@2}", "each need {A@1}", 8, 0},
    {"mov (1) r1.0:ud r1.0:ud\n" LOAD, "r1 is read", 9, 8},
    {"mov (8) r20:d 1:w; mov (1) a0.0:uw 640:uw\nmov (8) r21:d r[a0.0]<1;1,0>:d", "r20 is read", 9,
     8},
    // Tokens.
    {LOAD "mov (8) r21:d r20:d", "needs {$1.dst}", 9, 8},
    {LOAD "mov (8) r21:d r20:d {$1.src}", "needs {$1.dst}", 9, 8},
    {LOAD "sync.allwr ($0,$2); sync.allrd null; mov (8) r20:d 0:w", "needs {$1.dst}", 9, 8},
    {LOAD "mov (8) r1:d 0:w", "needs {$1.src}", 9, 8},
    {LOAD "(W) load.ugm.d32x8t.a64 (1) r20:1 [r1:1] {$2}", "needs {$1.dst}", 9, 8},
    {"math.inv (8) r20:f r2:f {$4}\nmov (8) r21:f r20:f {A@1}", "needs {$4.dst}", 9, 8},
    {DPAS "{Atomic}\ndpas.8x1 (8) r50:f null:f r20:hf r30:hf {$5}\nmov (8) r60:f r41:f",
     "needs {$5.dst}", 10, 8},
    {DPAS "{Atomic}\n" DPAS "{$5}", "both are in one {Atomic} chain", 9, 8},
    // SLM and barriers.
    {SLM_ADDRESS SLM_STORE, "SLM race: this writes byte 0, which thread 0 wrote", 8, 8},
    {SLM_ADDRESS ODD_THREAD SLM_LOAD "(W&f0.0) store.slm.d32t.a32 (1) [r21:1] r3:1 {$2}",
     "which thread 0 read", 9, 8},
    {"(W) shl (1) r21:ud r3:ud 2:w; " SLM_STORE "sync.allwr null\n" SIGNAL,
     "store to SLM is pending", 12, 8},
    {"(W) shl (1) r21:ud r3:ud 2:w; " SLM_STORE SLM_FENCE SIGNAL, "store to SLM is pending", 12, 8},
    {SLM_ADDRESS SLM_LOAD SIGNAL, "load from SLM is pending", 11, 8},
    {SLM_ADDRESS SIGNAL SLM_LOAD, "between a barrier's signal and its wait", 11, 10},
    {"(W) mov (1) r21:ud 256:ud; " SLM_STORE, "outside the kernel's 256 bytes of SLM", 8, 0},
    {"sync.bar null", "deadlock", 8, 0},
    {ODD_THREAD "(f0.0) goto (8) out out\n" BARRIER "out: join (8) next; next:", "deadlock", 14,
     17},
    {"(W) mov (8) r20:ud 0:ud; (W) send.gtwy (1) null r20 null:0 0x0 0x02000004 {A@1,$1}",
     "not 0x02020000", 8, 0},
    // Never-written values.
    {"add (8) r21:d r50:d 1:w\n(W) store.ugm.d32x8t.a64 (1) [r1:1] r21:1 {A@1,$1}",
     "never-written value reaches a store", 9, 8},
    {"mov (4) r21:d 1:w\n(W) store.ugm.d32x8t.a64 (1) [r1:1] r21:1 {A@1,$1}", "reaches a store", 9,
     0},
    {SLM_ADDRESS SLM_LOAD "(W) store.ugm.d32t.a64 (1) [r1:1] r22:1 {$3}", "reaches a store", 9, 8},
    {DPAS "{$1}\n(W) store.ugm.d32t.a64 (1) [r1:1] r40:1 {$1}", "reaches a store", 9, 8},
    {"(W) mov (1) r21:ud r0.3:ud\n" SLM_LOAD, "reaches an address", 9, 8},
    {"cmp (8) (eq)f0.0 null:d r50:d 0:w\n(W&f0.0) jmpi next; next:", "reaches a branch", 9, 8},
    {"cmp (8) (ne)f0.0 null:w r2:w r2:w\n(W&f0.0.any16h) jmpi next; next:", "reaches a branch", 9,
     0},
    {"(f1.0) sel (8) r21:d r2:d r2:d\n" SLM_LOAD, "reaches an address", 9, 8},
    {SLM_ADDRESS
     "(W) mov (1) r22:ud 1:ud; (W) atomic_icas.slm.d32.a32 (1) null:0 [r21:1] r21:2 {A@1,$1}",
     "reaches an atomic", 8, 0},
    // Buffers.
    {"(W) add (1) r1.0:ud r1.0:ud 996:uw; sync.nop null {I@1}; " LOAD,
     "lane 0 reads 32 bytes at 0x7000013e4, outside every buffer", 8, 0},
    {"(W) add (1) r1.0:ud r1.0:ud 2:uw; sync.nop null {I@1}; " LOAD, "not aligned to 4 bytes", 8,
     0},
    {"(W) load.ugm.d32x64t.a32 (1) r20:8 bti[255][r5:1] {$1}", "outside the thread payload", 8, 0},
    {"mov (1) a0.0:uw 4096:uw; mov (1) r20:d r[a0.0]:d", "beyond the kernel's registers", 8, 0},
    // Scratch.
    {"//.spill size 28\n" SCRATCH SPILL,
     "writes 32 bytes at 0x0, outside the thread's 28 bytes of scratch", 9, 0},
    {"\n" SCRATCH FILL "\n(W) store.ugm.d32t.a64 (1) [r1:1] r22:1 {$3}",
     "never-written value reaches a store", 10, 9},
    {"//.spill size 32\n" SCRATCH SPILL FILL "\n(W) store.ugm.d32x2t.a64 (1) [r1:1] r22:1 {$3}",
     "never-written value reaches a store", 10, 9},
    {"//.spill size 32\n" SCRATCH "(W) mov (1) a0.2:ud 0:ud; " FILL, "that of scratch", 9, 0},
    {"//.spill size 32\n" SCRATCH "(W) load.ugm.d32t.a32 (1) r22:1 ss[a0.2][r92:1] {$3}",
     "it takes {ExBSO}", 9, 0},
    {"//.spill size 0\nkernel0_a: " SCRATCH SPILL END "kernel1_b:\n//.spill size 32",
     "0 bytes of scratch", 9, 0},
    // Pairs and control flow.
    {ODD_THREAD "(W&f0.0) jmpi next; nop; next:", "disagree on this jmpi", 8, 0},
    {ODD_THREAD "(f0.0) goto (8) out out\ndpasw.8x2 (8) r40:f null:f r20:hf r30:hf {$1}\nout: join "
                "(8) next; next:",
     "partner of this dpasw is elsewhere", 9, 10},
    {"goto (4) out out; out: join (8) next; next:", "does not cover all the active lanes", 8, 0},
    {"cmp (8) (eq)f0.0 null:w r2:w 0:w; (f0.0) goto (8) out out\n" END "out: join (8) next; next:",
     "lanes 0x1 wait to rejoin", 10, 8},
    {"top: jmpi top", "step limit of 10000", 8, 0},
    {"jmpi last\n" END "illegal; last: illegal", "'illegal' is executed", 11, 0},
    {"(W) mov (1) cr0.0:ud 1:uw {A@1}", "modes 0x1", 8, 0},
};

static void expect_at(const char *diagnostics, uint32_t line, const char *severity) {
    const char *found = strstr(diagnostics, severity);
    ck_assert_msg(found, "no%s in: %s", severity, diagnostics);
    while (found > diagnostics && found[-1] != '\n')
        found--;
    ck_assert_msg(strtoul(strchr(found, ':') + 1, NULL, 10) == line, "not line %u: %s", line,
                  diagnostics);
}

START_TEST(fault_names_its_lines_and_thread) {
    KgStatus status = run_kernel(&(Kernel){.text = faults[_i].text, .items = 16});
    const char *diagnostics = test_diagnostics();
    ck_assert_contains(diagnostics, faults[_i].message);
    ck_assert_contains(diagnostics, " of workgroup (0, 0, 0): ");
    ck_assert_int_eq(status, KG_FAULTED);
    expect_at(diagnostics, faults[_i].line, " error: ");
    if (faults[_i].earlier_line)
        expect_at(diagnostics, faults[_i].earlier_line, " note: ");
}
END_TEST

typedef struct Refusal {
    const char *text, *message;
} Refusal;

// What iga64 encodes, and hardware does not run as written.
static const Refusal illegal[] = {
    {"mov (8) r20:d 70000:w", "70000 does not fit :w"},
    {"mov (8) r20:d 40000:w", "does not fit :w"},
    {"mov (8) r20:d -1:uw", "does not fit :uw"},
    {"mov (8) r20:f 1e40:f", "does not fit :f"},
    {"mov (8) r20:f -0x3F800000:f", "would alter it silently"},
    {"and (8) r20:d -r2:d 1:w", "would take '-' for '~'"},
    {"mov (8) r20:d 0:w {$16.dst}", "only 16 tokens"},
    {"mov (4) r20:q r2:q", "no 64-bit types"},
    {"add (4) r20:df r2:df 1.0:df", "no 64-bit types"},
    {"mul (8) r20:d r2:d r3:d", "dword by a dword"},
    {"mad (8) r20:d r1:d r2:d r3:d", "dword by a dword"},
    {"mul (8) r20:d r2:w r3:d", "must be its first factor"},
    {"mov (8) r20:ub r2:d", "narrower than its sources"},
    {"add (8) r20:w r2:d r3:d", "narrower than its sources"},
    {"add (8) r20:w r2:w r3:b", "only the first source can be bytes"},
    {"mov (8) r20:hf r2:w", "each result takes a dword"},
    {"add (8) r20:f r2:f r3:d", "cannot be mixed"},
    {"and (8) r20:f r2:f r3:f", "'and' does not take :f"},
    {"mov (8) r20:hf r2:bf", ":bf goes with :f"},
    {"mov (8) r20:f r2:uw", "offset and stride"},
    {"add (4) r20:f r2.4<1;1,0>:f r3:f", "offset and stride"},
    {"mov (8) r200:d 0:w", "beyond the kernel's 128 registers"},
    {"mov (16) r127:d 0:w", "beyond the kernel's 128 registers"},
    {"mov (32) r20:f 0.0:f", "more than two registers"},
    {"mov (8) r20:d r2.4<8;8,1>:d", "crosses from one register"},
    {"mov (4) r20:d r2<8;8,1>:d", "wider than the instruction"},
    {"mov (8) r20:d 0x76543210:v", "packed vector"},
    {"mov (16|M8) r20:w 0:w", "multiple of the number of lanes"},
    {"(f0.1) mov (16|M16) r20:w 0:w", "upper half of a flag"},
    {"addc (16) r20:ud r2:ud r4:ud {AccWrEn}", "too few channels"},
    {"addc (8) r20:ud r2:ud r4:ud", "need {AccWrEn}"},
    {"sel (8) r20:d r2:d r3:d", "either a predicate or a condition"},
    {"math.inv (8) r20:f r2:f", "must set a token"},
    {"mov (8) r20:d 0:w {$1}", "sets no token"},
    {DPAS, "must set a token"},
    {DPAS "{Atomic}", "followed by another"},
    {DPAS "{Atomic}; " DPAS "{@1,$1}", "belong before it"},
    {"dpas.8x8 (16) r40:f r40:f r20:hf r30:hf {$1}", "has 8 lanes, depth 8"},
    {"dpas.4x8 (8) r40:f r40:f r20:hf r30:hf {$1}", "has 8 lanes, depth 8"},
    {"dpas.8x8 (8) r40:f r40:f r20:hf r30:bf {$1}", ":hf by :hf"},
    {"dpas.8x8 (8) r40:f r40:f r20:hf r33:hf {$1}", "overlaps the destination"},
    {"load.ugm.d32.a64 (16) r20:2 [r2:4]", "must set a token"},
    {"send.ugm (16) r20 r2 null:0 0x0 0x08100580 {$1}", "needs 4+0 registers and returns 2"},
    {"load.ugm.d32.a64 (32) r20:4 [r2:8] {$1}", "more lanes than"},
    {"load.ugm.d32x8t.a64 (8) r20:1 [r2:1] {$1}", "has one lane"},
    {"load.ugm.d32x64t.a64 (1) r124:8 [r2:1] {$1}", "beyond the kernel's 128 registers"},
    {"send.gtwy (8) null r5 null:0 0x0 0x02000010 {EOT}", "last 16 registers"},
    {"load_block2d.ugm.d16v.a64 (1) r20:8 [r2:1] {$1}", "no 2D block messages"},
    {"atomic_icas.slm.d64.a32 (8) null:0 [r2:1] r20:4 {$1}", "no such 64-bit atomic in SLM"},
    {"atomic_fadd.slm.d32.a32 (8) null:0 [r2:1] r20:1 {$1}", "no such atomic sum"},
    {"atomic_fadd.ugm.d64.a64 (8) null:0 [r2:2] r20:2 {$1}", "no such atomic sum"},
    {"atomic_fadd.ugm.d16u32.a64 (8) null:0 [r2:2] r20:1 {$1}", "no such atomic sum"},
    {"atomic_iadd.ugm.d8u32.a64 (8) null:0 [r2:2] r20:1 {$1}", "no atomic on a byte"},
    {"goto (8) next next; next: nop", "must be at a join"},
};

static const Refusal unreadable[] = {
    {"mvo (8) r20:d 0:w", "unknown instruction 'mvo'"},
    {"math.tanh (8) r20:f r2:f {$1}", "unknown instruction 'math.tanh'"},
    {"macl (8) r20:d r2:d r3:d", "xe-hpg has no 'macl'"},
    {"//.thread_config numGRF=200", "128 or 256 registers"},
    {"//.spill size 99999999", "up to 2097152"},
    {"send.ugm (1) r20 r2 null:0 0x0 0x02800402 {$1}", "does not know the operation"},
    {"send.smpl (8) r20 r2 null:0 0x0 0x0 {$1}", "unknown message target 'smpl'"},
    {"mov (8) r20:d 0:w {Breakpoint}", "no option 'Breakpoint'"},
    {"mov (8) r20:d 0:w {M@1}", "unknown pipe 'M'"},
    {"mov (8) r20:d 0:w {I@8}", "up to 7"},
    {"mov (8) r20:d 0:w {I@1,$1.dst}", "only as {@n,$m.dst}"},
    {"math.inv (8) r20:f r2:f {F@1,$1}", "only as {@n,$m}"},
    {"mov (8) r256:d 0:w", "unknown register 'r256'"},
    {"mov (8) r20.8:d 0:w", "past the end of its register"},
    {"mov (8) r20<3>:d 0:w", "power of two"},
    {"mov (8) r20:f 1:f", "needs a point"},
    {"mov (8) r20:d 0:w r3:d", "expected the end"},
    {"jmpi nowhere", "unknown label 'nowhere'"},
    {"twice: twice:", "defined twice"},
    {"/* open", "does not end"},
};

static void expect_refusal(Refusal refusal, KgStatus wanted) {
    KgStatus status = run_kernel(&(Kernel){.text = refusal.text});
    const char *diagnostics = test_diagnostics();
    ck_assert_contains(diagnostics, refusal.message);
    ck_assert_int_eq(status, wanted);
    expect_at(diagnostics, 8, " error: ");
}

START_TEST(illegal_instruction_is_a_fault) {
    expect_refusal(illegal[_i], KG_FAULTED);
}
END_TEST

START_TEST(unreadable_text_is_an_error) {
    expect_refusal(unreadable[_i], KG_FAILED);
}
END_TEST

START_TEST(dpasw_needs_an_even_number_of_threads) {
    Kernel kernel = {.text = "dpasw.8x2 (8) r40:f null:f r20:hf r30:hf {$1}", .items = 24};
    ck_assert_int_eq(run_kernel(&kernel), KG_FAULTED);
    ck_assert_contains(test_diagnostics(),
                       "thread 2 of workgroup (0, 0, 0): this dpasw has no partner");
}
END_TEST

START_TEST(thread_must_end) {
    ck_assert_int_eq(run_kernel(&(Kernel){.text = "nop", .bare = true}), KG_FAULTED);
    ck_assert_contains(test_diagnostics(), "runs past the last instruction");
}
END_TEST

#define ENTRY "kernels: [{name: test, execution_env: {simd_size: 8}, "

static const Refusal bad_metadata[] = {
    {"kernels: [", "error: "},
    {"kernels: [{name: other}]", "not among the 'kernels'"},
    {"kernels: [{name: test, execution_env: {simd_size: 7}}]", "8, 16 or 32 lanes, not 7"},
    {ENTRY "payload_arguments: [{arg_type: printf_buffer}]}]", "does not know this kind"},
    {ENTRY "payload_arguments: [{arg_type: arg_byvalue, size: 4}]}]", "must be a scalar"},
    {ENTRY "payload_arguments: [{arg_type: local_size, offset: 9999}]}]", "in the range"},
    {ENTRY "binding_table_indices: [{arg_index: 1}]}]", "no argument for this"},
    {ENTRY "per_thread_memory_buffers: [{type: global}]}]", "one scratch, and no other"},
};

START_TEST(bad_metadata_is_an_error) {
    Kernel kernel = {.text = END, .bare = true, .metadata = bad_metadata[_i].text};
    ck_assert_int_eq(run_kernel(&kernel), KG_FAILED);
    ck_assert_contains(test_diagnostics(), bad_metadata[_i].message);
}
END_TEST

void register_fault_tests(TCase *tests) {
    tcase_add_loop_test(tests, fault_names_its_lines_and_thread, 0, KG_COUNT_OF(faults));
    tcase_add_loop_test(tests, illegal_instruction_is_a_fault, 0, KG_COUNT_OF(illegal));
    tcase_add_loop_test(tests, unreadable_text_is_an_error, 0, KG_COUNT_OF(unreadable));
    tcase_add_loop_test(tests, bad_metadata_is_an_error, 0, KG_COUNT_OF(bad_metadata));
    tcase_add_test(tests, dpasw_needs_an_even_number_of_threads);
    tcase_add_test(tests, thread_must_end);
}
