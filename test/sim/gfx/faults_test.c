// Each fault, beside the nearest code that is right.
#include "test/sim/gfx/suite.h"

#define LOAD(r) "global_load_dword " r ", v60, s[60:61]\n"
#define STORE(r) "global_store_dword v60, " r ", s[62:63]\n"
#define BUFFER(flags) "s_mov_b64 s[8:9], s[62:63]\ns_mov_b32 s10, 2048\ns_mov_b32 s11, " flags "\n"
#define WAIT "s_waitcnt vmcnt(0) lgkmcnt(0)\n"
#define OTHER_WAVE "v_xor_b32 v1, 256, v60\n"

// Two waves run. Lines count from the start of the body; a note_line of 0 is not checked.
static const struct {
    const char *body;
    unsigned line, note_line;
    const char *message;
} faults[] = {
    {LOAD("v1") "v_mov_b32 v2, v1", 2, 1,
     "wave 0 of workgroup (0, 0, 0): v1 is read before its load"},
    {LOAD("v1") LOAD("v2") LOAD("v3") "s_waitcnt vmcnt(2)\nv_mov_b32 v2, 0", 5, 2,
     "v2 is overwritten before its load is complete; it needs s_waitcnt vmcnt(1)"},
    {LOAD("v1") "s_waitcnt lgkmcnt(0)\n" STORE("v1"), 3, 1, "vmcnt(0)"},
    {"s_load_dword s4, s[0:1], 0\ns_load_dword s5, s[0:1], 4\ns_waitcnt lgkmcnt(1)\ns_mov_b32 s6, "
     "s4",
     4, 1, "lgkmcnt(0)"},
    {"s_load_dword s4, s[0:1], 0\nds_read_b32 v1, v60\ns_waitcnt lgkmcnt(1)\nv_mov_b32 v2, v1", 4,
     2, "lgkmcnt(0)"},
    {"v_cmp_eq_u32 vcc, 0, v0\ns_branch .Lon\n.Lon: v_cndmask_b32 v1, 0, v0, vcc", 3, 1,
     "needs 2 wait states, and has 1"},
    {"s_store_dword s60, s[62:63], 0", 2, 1, "s_dcache_wb"},

    {"ds_write_b32 v60, v0\ns_barrier", 2, 1, "a barrier is passed with an LDS access pending"},
    {"ds_read_b32 v1, v60\ns_barrier", 2, 1, "a barrier is passed with an LDS access pending"},
    {OTHER_WAVE "ds_write_b32 v60, v0\nds_read_b32 v2, v1", 2, 3,
     "wave 1 of workgroup (0, 0, 0): LDS race: this writes byte 256, which wave 0 reads"},
    {"v_mov_b32 v1, 0\nds_write_b8 v1, v0", 2, 2, "writes byte 0, which wave 0 writes"},
    {"v_mov_b32 v1, 0\nds_read_b32 v2, v1\nds_write_b32 v60, v0", 2, 3,
     "reads byte 0, which wave 0 writes"},
    {"ds_read_b32 v1, v60 offset:516", 1, 0, "LDS byte 1024 goes beyond the 1024"},
    {"ds_read2_b64 v[0:3], v60 offset1:1", 1, 0, "LDS address 4 is not a multiple of 8"},

    {STORE("v1"), 1, 0, "a never-written value in v1 reaches a store"},
    {"v_add_f32 v2, v1, v0\nv_mov_b32 v3, v2\n" STORE("v3"), 3, 1, "in v3 reaches a store"},
    {"ds_read_b32 v1, v60\n" WAIT STORE("v1"), 3, 1, "reaches a store"},
    {"ds_write_b32 v60, v1", 1, 0, "reaches a store"},
    {"global_load_dword v2, v60, s[4:5]", 1, 0, "in s4 reaches an address"},
    {"ds_read_b32 v2, v1", 1, 0, "in v1 reaches an address"},
    {"s_cmp_eq_u32 s9, 7\ns_cbranch_scc1 .Lend\n.Lend:", 2, 1, "in scc reaches a branch"},
    {"v_cmpx_eq_u32 vcc, 7, v1", 1, 1, "the choice of active lanes"},
    {"s_load_dword s4, s[0:1], 20\n" WAIT "v_mov_b32 v1, s4\n" STORE("v1"), 4, 1,
     "reaches a store"},
    {"s_mov_b32 exec_lo, -2\nv_mov_b32 v1, 0\ns_mov_b32 exec_lo, -1\n" STORE("v1"), 4, 0,
     "reaches a store"},
    {"s_mov_b64 vcc, 1\nv_cndmask_b32 v2, v0, v1, vcc\n" STORE("v2"), 3, 2, "reaches a store"},
    {"v_fma_f16 v1, 1.0, 1.0, 1.0\n" STORE("v1"), 2, 1, "reaches a store"},
    {"v_mov_b32 v1, 0\nglobal_load_short_d16_hi v1, v60, s[60:61]\n" WAIT STORE("v1"), 4, 2,
     "reaches a store"},
    {"v_mfma_f32_16x16x4_f32 v[4:7], v0, v1, 0\ns_nop 9\n" STORE("v4"), 3, 1, "reaches a store"},

    {"global_store_dword v60, v0, s[62:63] offset:516", 1, 1, "byte 1024 of 'out', which has 1024"},
    {"s_load_dword s4, s[0:1], 32", 1, 0, "outside the buffers"},
    {"s_load_dword s4, s[0:1], 2", 1, 0, "would lose the low bits"},
    {BUFFER("0x20000") "buffer_store_dword v0, v60, s[8:11], 0 offen offset:1024", 4, 4,
     "outside the buffers"},
    {BUFFER("0") "buffer_load_dword v1, off, s[8:11], 0", 4, 0, "invalid data format"},
    {"scratch_store_dword off, v0, off", 1, 0, "scratch byte 3 is beyond the 0"},

    {"v_mov_b32 v64, 0", 1, 0, "v64 is beyond the registers that the kernel declares"},
    {"v_accvgpr_write_b32 a32, 0", 1, 0, "a32 is beyond"},
    {"s_endpgm\ns_mov_b64 s[64:65], 0", 2, 0, "s65 is beyond"},
    {"buffer_load_dword v1, off, s[8:11], 0 offset:4100", 1, 0, "offset 4100 would be altered"},
    {"s_nop 16", 1, 0, "16 would be altered"},
    {"s_movk_i32 s4, 40000", 1, 0, "40000 would be altered"},
    {"s_mov_b64 s[4:5], -17", 1, 0, "a literal has 32 bits"},
    {"v_cmp_lt_i64 vcc, 0x80000000, v[0:1]", 1, 0, "a literal has 32 bits"},
    {"v_cmp_lt_f64 vcc, 0.1, v[0:1]", 1, 0, "drop the low 32 bits"},
    {"v_add_u16 v1, 1.0, v0", 1, 0, "would not get this value"},
    {"v_add_f16 v1, 1e5, v0", 1, 0, "out of range for f16"},
    {"v_pk_add_f32 v[0:1], v[0:1], 1.0", 1, 0, "fills the low half only"},
    {"v_lshl_add_u64 v[0:1], v[0:1], 5, 0", 1, 0, "at most 4"},
    {"v_add3_u32 v1, s0, s1, v0", 1, 0, "constant bus"},
    {"v_cndmask_b32 v1, s0, v0, vcc", 1, 0, "constant bus"},
    {"v_mul_lo_u32 v1, 100, v0", 1, 0, "room for a literal"},
    {"s_add_u32 s4, 100, 101", 1, 0, "room for one literal"},
    {"v_mov_b64 v[1:2], 0", 1, 0, "multiple of 2"},
    {"s_load_dwordx4 s[6:9], s[0:1], 0", 1, 0, "multiple of 4"},
    {"v_add_u32 v1, a0, v0", 1, 0, "cannot take an AGPR"},
    {"v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[0:1], a[4:19]", 1, 0, "lie apart"},

    {"v_readfirstlane_b32 s4, v0\ns_cmp_eq_u32 s4, 0\ns_cbranch_scc1 .Lend\ns_barrier\n.Lend:", 4,
     6, "wave 1 of workgroup (0, 0, 0): deadlock: wave 0 never reaches this barrier"},
    {".Lspin: s_branch .Lspin", 1, 0, "the step limit of 1000"},
    {"s_trap 2", 1, 0, "an assertion failed"},
};

static unsigned body_line(unsigned diagnostic) {
    return kg_line_of(test_context, test_context->diagnostics.items[diagnostic].location) -
           (FIRST_BODY_LINE - 1);
}

START_TEST(is_a_fault) {
    ck_assert_msg(run_body(faults[_i].body, 128) == KG_FAULTED, "no fault in %s", faults[_i].body);
    ck_assert_uint_eq(body_line(0), faults[_i].line);
    if (faults[_i].note_line) {
        ck_assert_uint_eq(test_context->diagnostics.count, 2);
        ck_assert_uint_eq(body_line(1), faults[_i].note_line);
    }
    ck_assert_contains(test_diagnostics(), faults[_i].message);
}
END_TEST

static const char *const harmless[] = {
    LOAD("v1") LOAD("v2") "s_waitcnt vmcnt(1)\n" STORE("v1"),
    LOAD("v1") "s_nop 0\n" STORE("v0") "s_waitcnt vmcnt(1)\n" STORE("v1"),
    LOAD("v1") LOAD("v1") WAIT STORE("v1"),
    "v_mov_b32 v1, 0\n" STORE("v1") "v_mov_b32 v1, 1",
    "s_store_dword s60, s[62:63], 0\ns_dcache_wb",
    OTHER_WAVE "ds_write_b32 v60, v0\n" WAIT "s_barrier\nds_read_b32 v2, v1\n" WAIT STORE("v2"),
    "ds_write_b32 v60, v0\nds_read_b32 v1, v60\n" WAIT STORE("v1"),
    "s_mov_b64 vcc, 0\nv_cndmask_b32 v2, v0, v1, vcc\n" STORE("v2"),
    "v_fma_f16 v1, 1.0, 1.0, 1.0\nglobal_store_short v60, v1, s[62:63]",
    "v_fma_f16 v1, 1.0, 1.0, 1.0\nv_and_b32 v1, 0xffff, v1\n" STORE("v1"),
    "v_mad_u64_u32 v[2:3], vcc, v0, v0, v[0:1]\n" STORE("v2"),
    "s_andn2_b64 s[4:5], s[4:5], exec\ns_or_b64 exec, exec, s[4:5]",
    "s_mov_b64 exec, 0\nglobal_store_dword v[2:3], v1, off",
    BUFFER("0x20000") "buffer_store_dword v1, v60, s[8:11], 0 offen offset:2048",
};

START_TEST(is_no_fault) {
    KgStatus status = run_body(harmless[_i], 128);
    ck_assert_msg(status == KG_OK, "%s", test_diagnostics());
}
END_TEST

void register_faults(TCase *tests) {
    tcase_add_loop_test(tests, is_a_fault, 0, KG_COUNT_OF(faults));
    tcase_add_loop_test(tests, is_no_fault, 0, KG_COUNT_OF(harmless));
}
