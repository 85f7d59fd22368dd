// Programs that must run without a fault: regions, masks, control flow, memory and matrices.
#include "test/sim/xe/kernel.h"

// r11 holds the local ids as dwords, and r10 starts as 0.
#define START "mov (8) r11:d r2:uw; (W) mov (8) r10:d 0:w; sync.nop null {A@1}\n"
#define ADDRESSES "mad (8) r20.0<2>:ud r1.0:ud r11:ud 8:uw; mov (8) r20.1<2>:ud r1.1:ud\n"

static const struct {
    const char *text;
    uint32_t result[8];
    uint32_t items;
} rows[] = {
    {"mov (8) r10:d r11.1<4;4,0>:d", {1, 1, 1, 1, 5, 5, 5, 5}, 0},
    {"mov (4) r10.1<2>:d r11.0<0;2,2>:d", {0, 0, 0, 2, 0, 0, 0, 2}, 0},
    {"mov (8) r10<2>:w 0:w; mov (8) r12:w 0xF1234567:v; mov (8) r10:d r12:w {I@1}",
     {7, 6, 5, 4, 3, 2, 1, ~0U},
     0},
    {"mov (4) r12:f 0x00C04030:vf; mov (4) r10:d r12:f {F@1}", {1, 2, (uint32_t)-2}, 0},
    {"mad (8) a0.0:uw 380:uw r2:uw -4:w; mov (8) r10:d r[a0.0]<1,0>:d",
     {7, 6, 5, 4, 3, 2, 1, 0},
     0},
    // A gather from two distant registers does not read one between them that is being loaded.
    {"mov (8) r12:d 5:w; mov (8) r30:d 6:w; mov (8) a0.0:uw 384:uw; mov (1) a0.1:uw 960:uw; "
     "(W) load.ugm.d32x8t.a64 (1) r20:1 [r1:1] {A@1,$1}; mov (8) r10:d r[a0.0]<1,0>:d",
     {5, 6, 5, 5, 5, 5, 5, 5},
     0},
    {"mov (1) a0.1:uw 320:uw; mov (2) r[a0.1,8]<1>:d r[a0.1,48]<1;1,0>:d", {0, 0, 4, 5}, 0},

    // Masks and flags.
    {"mov (8) r10:d 1:w", {1, 1, 1}, 3},
    {"(W) and (1) r10.0:ud ce0.0:ud sr0.2:ud; (W) fbl (1) r10.1:ud ce0.0:ud", {31, 0}, 5},
    {"cmp (4|M4) (gt)f1.1 null:d r11.4<1;1,0>:d 5:w; (~f1.1) mov (4|M4) r10:d 1:w", {1, 1}, 0},
    {"(W) mov (1) f0.0:uw 0x1F:uw; (f0.0.all4h) mov (8) r10:d 1:w", {1, 1, 1, 1}, 0},
    {"(W) mov (1) f0.0:uw 0x04:uw; (~f0.0.any2h) mov (8) r10:d 1:w", {1, 1, 0, 0, 1, 1, 1, 1}, 0},
    {"(W) mov (2) f0.0:ud r11.5<1;1,0>:ud; (f0.0.anyv) mov (8) r10:d 1:w", {1, 1, 1}, 0},

    // Control flow.
    {"cmp (8) (lt)f0.0 null:d r11:d 3:w\n"
     "(f0.0) if (8) other end; mov (8) r10:d 1:w; else (8) end end\n"
     "other: mov (8) r10:d 2:w; end: endif (8) next; next:",
     {1, 1, 1, 2, 2, 2, 2, 2},
     0},
    {"mov (8) r12:d 0:w\n"
     "top: add (8) r12:d r12:d 1:w {I@1}\n"
     "cmp (8) (eq)f0.0 null:d r12:d 6:w {I@1}; (f0.0) break (8) bottom bottom\n"
     "cmp (8) (lt)f1.0 null:d r12:d r11:d\n"
     "cmp (8) (eq)f0.0 null:d r12:d 2:w; (f0.0) cont (8) bottom bottom\n"
     "add (8) r10:d r10:d r12:d; bottom: (f1.0) while (8) top",
     {1, 1, 1, 4, 8, 13, 13, 13},
     0},
    {"top: add (8) r10:d r10:d 2:w; cmp (8) (lt)f0.0 null:d r10:d r11:d {I@1}\n"
     "(f0.0) goto.b (8) out top; out: join (8) next; next:",
     {2, 2, 2, 4, 4, 6, 6, 8},
     0},
    {"goto (8) out out; (W) mov (8) r10:d 1:w; out: join (8) next; next:", {0}, 0},

    // Memory. A spill keeps what some lanes never wrote.
    {"//.spill size 64\n" SCRATCH "add (4) r12:d r11:d 9:w\n"
     "(W) store.ugm.d32x8t.a32 (1) ss[a0.2][r92:1] r12:1 {ExBSO,A@1,$1}\n"
     "(W) load.ugm.d32x8t.a32 (1) r13:1 ss[a0.2][r92:1] {ExBSO,$2}; mov (4) r10:d r13:d {$2.dst}",
     {9, 10, 11, 12},
     0},
    {"mov (8) r20:d 0:w; mov (8) r21:d 2:w; shl (8) r12:d r11:d 16:w; add (8) r13:d r12:d "
     "0x10000:d {I@1}\n"
     "store.slm.d16u32.a32 (8) [r21:1] r20:1 {A@1,$1}\n"
     "atomic_icas.slm.d32.a32 (8) r10:1 [r20:1] r12:2 {$2}",
     {0, 0x10000, 0x20000, 0x30000, 0x40000, 0x50000, 0x60000, 0x70000},
     0},
    {ADDRESSES "add (8) r12:d r11:d 0x3BFC:uw; mov (8) r13:d 0x3C00:uw\n"
               "store.ugm.d32.a64 (8) [r20:2] r12:1 {A@1,$1}\n"
               "atomic_fmin.ugm.d16u32.a64 (8) null:0 [r20:2] r13:1 {$2}\n"
               "load.ugm.d32.a64 (8) r10:1 [r20:2] {$3}",
     {0x3bfc, 0x3bfd, 0x3bfe, 0x3bff, 0x3c00, 0x3c00, 0x3c00, 0x3c00},
     0},
    {ADDRESSES "mov (8) r12<2>:d r11:d; add (8) r12.1<2>:d r11:d 16:w\n"
               "store.ugm.d64.a64 (8) [r20:2] r12:2 {A@1,$1}\n"
               "load.ugm.d32x2.a64.ca.ca (8) r9:2 [r20:2] {$2}",
     {16, 17, 18, 19, 20, 21, 22, 23},
     0},
    {"add (8) r12:d r11:d 0x1F0:w; store.slm.d8u32.a32 (8) [r11:1] r12:1 {A@1,$1}\n"
     "load.slm.d16u32.a32 (4) r10:1 [r11:1] {$2}",
     {0xf1f0, 0xf2f1, 0xf3f2, 0xf4f3},
     0},
    {"(W) store.slm.d32x1t.a32 (1) [r10:1] r10:1 {$1}; mov (8) r12:d 0:w\n"
     "atomic_iadd.slm.d32.a32 (8) r10:1 [r12:1] r11:1 {A@1,$1}",
     {0, 0, 1, 3, 6, 10, 15, 21},
     0},
    {"(W) mov (1) a0.0:ud 0x6218C500:ud; (W) mov (1) a0.2:ud 0xFF000000:ud\n"
     "(W) send.ugm (1) r10 r4 null a0.2 a0.0 {A@1,$1}",
     {0x1000, 7},
     0},
    {"shl (8) r12:d r11:d 2:w; store.slm.d32.a32 (8) [r12:1] r11:1 {A@1,$1}\n" BARRIER
     "xor (8) r13:d r12:d 32:w; load.slm.d32.a32 (8) r10:1 [r13:1] {A@1,$2}",
     {8, 9, 10, 11, 12, 13, 14, 15},
     16},

    // Undefined bits that are dropped in time.
    {"cmp (8) (ge)f0.0 null:d r11:d 0:w; (f0.0) sel (8) r10:d r11:d r50:d",
     {0, 1, 2, 3, 4, 5, 6, 7},
     0},
    {"mov (8) r12<2>:uw 3:uw; shl (8) r12:d r12:d 8:w {I@1}; and (8) r10:d r12:d 0xFFFF:uw {I@1}",
     {768, 768, 768, 768, 768, 768, 768, 768},
     0},
    {"cmp (4) (eq)f0.0 null:uw r0.0:uw r0.0:uw; (f0.0) xor (4) r10:d r50:d r50:d", {0}, 0},
    {"mov (1) r12:ud 24:uw; bfe (1) r10:ud 8:uw r12:ud r0.2:ud {I@1}", {1}, 0},

    // Waits that are enough.
    {"mov (1) r12:d 5:w; mov (1) r13:f 0.0:f; mov (1) r14:d 0:w; mov (1) r10:d r12:d {I@2}",
     {5},
     0},
    {"mov (1) r12:d 5:w; jmpi next; next: mov (1) r10:d r12:d {I@2}", {5}, 0},
    {"mov (4) r12:d 5:w; mov (4) r12.4<1>:f 0.0:f; mov (1) r10:d r12:d {@1}", {5}, 0},
    {"(W) load.ugm.d32t.a32 (1) r12:1 bti[255][r4:1] {$1}\n"
     "(W) load.ugm.d32t.a32 (1) r13:1 bti[255][r4:1] {$1}; mov (1) r10:d r12:d",
     {0x1000},
     0},
};

START_TEST(program_gives_its_lanes) {
    Kernel kernel = {.text = kg_format(test_context->arena, START "%s", rows[_i].text),
                     .items = rows[_i].items};
    ck_assert_msg(run_kernel(&kernel) == KG_OK, "%s", test_diagnostics());
    for (int lane = 0; lane < 8; lane++)
        ck_assert_msg(kernel.memory[lane] == rows[_i].result[lane], "lane %d is 0x%x after: %s",
                      lane, kernel.memory[lane], rows[_i].text);
}
END_TEST

START_TEST(result_is_ready_after_eleven_instructions) {
    KgText text = {.arena = test_context->arena};
    kg_text_put(&text, "mov (8) r12:d 5:w\n");
    for (int i = 0; i < _i; i++)
        kg_text_put(&text, "mov (8) r13:d 0:w\n");
    kg_text_put(&text, "mov (8) r10:d r12:d");
    ck_assert_int_eq(run_kernel(&(Kernel){.text = kg_text_string(&text)}),
                     _i < 10 ? KG_FAULTED : KG_OK);
}
END_TEST

// In thread t, every element of row r of A is 1 + r + 8 t, and column n of B is n throughout.
static const char *matrix_product(const char *name, int rows_of_a, const char *type, int shown) {
    KgText text = {.arena = test_context->arena};
    kg_text_put(&text, "and (8) r11:d r2:uw 7:w; mov (8) r11:f r11:d {I@1}; sync.nop null {F@1}\n");
    for (int i = 0; i < 8; i++) {
        kg_text_format(&text, "mad (8) r12:d %d:w r3.0:d 8:w {F@1}; mov (8) r12:f r12:d {I@1}\n",
                       i + 1);
        for (int half = 0; half < 2; half++)
            kg_text_format(&text, "mov (8) r%d.%d<2>:%s r11:f; mov (8) r%d.%d<2>:%s r12:f {F@2}\n",
                           20 + i, half, type, 30 + i, half, type);
    }
    kg_text_format(&text,
                   "%s.8x%d (8) r40:f null:f r20:%s r30:%s {@1,$1}\n"
                   "mov (8) r10:d r%d:f {$1.dst}",
                   name, rows_of_a, type, type, 40 + shown);
    return kg_text_string(&text);
}

START_TEST(dpas_takes_any_number_of_rows) {
    Kernel kernel = {.text = matrix_product("dpas", _i, _i % 2 ? "hf" : "bf", _i - 1)};
    ck_assert_msg(run_kernel(&kernel) == KG_OK, "%s", test_diagnostics());
    for (int n = 0; n < 8; n++)
        ck_assert_int_eq(kernel.memory[n], 16 * _i * n);
}
END_TEST

START_TEST(dpasw_takes_later_rows_from_the_odd_thread) {
    for (int row = 0, half = (_i + 1) / 2; row < _i; row++) {
        Kernel kernel = {.text = matrix_product("dpasw", _i, "hf", row), .items = 16};
        ck_assert_msg(run_kernel(&kernel) == KG_OK, "%s", test_diagnostics());
        for (int n = 0; n < 16; n++)
            ck_assert_int_eq(kernel.memory[n],
                             16 * (row < half ? 1 + row : 9 + row - half) * (n % 8));
    }
}
END_TEST

START_TEST(local_ids_follow_the_arguments) {
    uint32_t lanes = 8U << _i;
    Kernel kernel = {.text = "(W) mov (8) r10:d r2:uw", .lanes = lanes, .items = 2 * lanes + 3};
    ck_assert_int_eq(run_kernel(&kernel), KG_OK);
    ck_assert_int_eq(kernel.memory[8 + 7], lanes + 7);
    ck_assert_int_eq(kernel.memory[16 + 2], 2 * lanes + 2);
}
END_TEST

START_TEST(label_picks_the_kernel) {
    const char *text = "\xef\xbb\xbfkernel0_a:\r\nillegal\r\n/* a\n b */ kernel1_b: // c\r\n" END;
    ck_assert_int_eq(run_kernel(&(Kernel){.text = text, .bare = true, .index = 1}), KG_OK);
    ck_assert_int_eq(run_kernel(&(Kernel){.text = text, .bare = true, .index = 0}), KG_FAULTED);
    ck_assert_int_eq(run_kernel(&(Kernel){.text = text, .bare = true, .index = 2}), KG_FAILED);
    ck_assert_contains(test_diagnostics(), "no label starts with 'kernel2_'");
}
END_TEST

START_TEST(trace_and_statistics_show_the_run) {
    KgText trace = {.arena = test_context->arena}, statistics = trace;
    Kernel kernel = {.text = "shl   (8) r11:d r2:uw 5:w // 8 lanes in 2 banks\n"
                             "mov (2) r12:uw 0xAB:uw\n"
                             "store.slm.d32.a32 (8) [r11:1] r11:1 {A@1,$1}",
                     .trace = &trace,
                     .statistics = &statistics};
    ck_assert_int_eq(run_kernel(&kernel), KG_OK);
    ck_assert_contains(kg_text_string(&trace), "thread 0 line 8: shl (8) r11:d r2:uw 5:w\n"
                                               "    r11 = 00000000 00000020 00000040");
    ck_assert_contains(kg_text_string(&trace), "r12 = 00ab00ab ????????");
    ck_assert_contains(kg_text_string(&statistics), " 12 instructions\n");
    ck_assert_contains(kg_text_string(&statistics), " 1 SLM stores\n");
    ck_assert_contains(kg_text_string(&statistics), " 3 SLM bank conflicts");
}
END_TEST

START_TEST(thread_may_spin_until_a_later_one_stores) {
    Kernel kernel = {.text = "(W) cmp (1) (lt)f0.0 null:d r3.0:d 2:w; (W&f0.0) jmpi spin\n"
                             "(W) store.ugm.d32t.a64 (1) [r1:1] r3:1 {$1}\n"
                             "spin: (W) load.ugm.d32t.a64 (1) r20:1 [r1:1] {$1}\n"
                             "(W) cmp (1) (eq)f0.0 null:d r20.0:d 0:w {$1.dst}; (W&f0.0) jmpi spin",
                     .items = 24};
    ck_assert_msg(run_kernel(&kernel) == KG_OK, "%s", test_diagnostics());
    ck_assert_uint_eq(kernel.memory[0], 2);
}
END_TEST

// Thread 0 stores to SLM and raises a flag there, which thread 1 reads before it loads.
START_TEST(fence_and_atomic_hand_over_slm) {
    Kernel kernel = {.text = kg_format(test_context->arena,
                                       "(W) mov (1) r20:ud 0:ud; (W) mov (1) r21:ud 4:ud\n"
                                       "(W) cmp (1) (eq)f0.0 null:d r3.0:d 0:w\n"
                                       "(W&f0.0) store.slm.d32t.a32 (1) [r20:1] r3:1 {A@1,$1}\n%s"
                                       "(W) atomic_store.slm.d32.a32 (1) r22:1 [r21:1] r3:1 {$2}\n"
                                       "(W&~f0.0) load.slm.d32t.a32 (1) r23:1 [r20:1] {$3}",
                                       _i ? SLM_FENCE : ""),
                     .hpc = true,
                     .items = 32};
    ck_assert_int_eq(run_kernel(&kernel), _i ? KG_OK : KG_FAULTED);
    ck_assert_contains(test_diagnostics(), _i ? "" : "SLM race");
}
END_TEST

START_TEST(atomic_load_only_reads) {
    Kernel kernel = {.text =
                         "(W) mov (1) r20:ud 0:ud; (W) atomic_store.slm.d32.a32 (1) null:0 [r20:1] "
                         "r20:1 {A@1,$1}\n" BARRIER "(W) load.slm.d32t.a32 (1) r21:1 [r20:1] {$1}\n"
                         "(W) atomic_load.slm.d32.a32 (1) r22:1 [r20:1] null:0 {$2}\n"
                         "sync.allwr null\n" SIGNAL "sync.bar null",
                     .items = 16};
    ck_assert_msg(run_kernel(&kernel) == KG_OK, "%s", test_diagnostics());
}
END_TEST

// Thread 0 stores the low half of a dword, while thread 1 tries to change one half or the other.
START_TEST(compare_exchange_races_only_where_it_would_change) {
    Kernel kernel = {
        .text = kg_format(test_context->arena,
                          "(W) mov (1) r20:ud 0:ud; (W) mov (1) r21:ud %u:ud\n"
                          "(W) atomic_store.slm.d32.a32 (1) null:0 [r20:1] r20:1 {A@1,$1}\n" BARRIER
                          "(W) cmp (1) (eq)f0.0 null:d r3.0:d 0:w\n"
                          "(W&f0.0) store.slm.d16u32.a32 (1) [r20:1] r20:1 {$1}\n"
                          "(W&~f0.0) atomic_icas.slm.d32.a32 (1) null:0 [r20:1] r20:2 {$2}",
                          1U << 16 * _i),
        .items = 16};
    ck_assert_int_eq(run_kernel(&kernel), _i ? KG_OK : KG_FAULTED);
    ck_assert_contains(test_diagnostics(), _i ? "" : "SLM race");
}
END_TEST

void register_execution_tests(TCase *tests) {
    tcase_add_loop_test(tests, program_gives_its_lanes, 0, KG_COUNT_OF(rows));
    tcase_add_loop_test(tests, result_is_ready_after_eleven_instructions, 9, 11);
    tcase_add_loop_test(tests, dpas_takes_any_number_of_rows, 1, 9);
    tcase_add_loop_test(tests, dpasw_takes_later_rows_from_the_odd_thread, 1, 9);
    tcase_add_loop_test(tests, local_ids_follow_the_arguments, 0, 3);
    tcase_add_test(tests, thread_may_spin_until_a_later_one_stores);
    tcase_add_loop_test(tests, fence_and_atomic_hand_over_slm, 0, 2);
    tcase_add_test(tests, atomic_load_only_reads);
    tcase_add_loop_test(tests, compare_exchange_races_only_where_it_would_change, 0, 2);
    tcase_add_test(tests, label_picks_the_kernel);
    tcase_add_test(tests, trace_and_statistics_show_the_run);
}
