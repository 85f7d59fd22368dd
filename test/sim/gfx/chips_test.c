// What differs between the chips, and the instructions that gfx942's tests do not reach: each fault
// beside the nearest code that is right.
#include "test/sim/gfx/suite.h"

#define LOAD(r) "global_load_dword " r ", v60, s[60:61]\n"
#define STORE(r) "global_store_dword v60, " r ", s[62:63]\n"
#define BARRIER "s_barrier_signal -1\ns_barrier_wait -1\n"
#define OTHER_WAVE "v_xor_b32 v1, 256, v60\n"
#define WAVE_BASE "v_readfirstlane_b32 s4, v60\ns_nop 1\ns_mov_b32 m0, s4\ns_nop 0\n"
#define DIRECT WAVE_BASE "global_load_lds_dword v60, s[60:61]\n"
#define ASYNC "global_load_async_to_lds_b32 v60, v60, s[60:61]\n"
#define FIRST_WAVE_ONLY "v_readfirstlane_b32 s4, v0\ns_cmp_eq_u32 s4, 0\ns_cbranch_scc0 .Lend\n"
#define TENSOR(first, last)                                                                        \
    FIRST_WAVE_ONLY "s_mov_b64 s[4:5], " first "\ns_mov_b32 s6, s60\ns_or_b32 s7, s61, " last "\n" \
                    "s_mov_b64 s[8:9], 0x1000000020000\ns_mov_b64 s[10:11], 0x20000000000000\n"    \
                    "s_mov_b64 s[12:13], 0\ns_mov_b64 s[14:15], 0\n"                               \
                    "tensor_load_to_lds s[4:7], s[8:15]\n"
#define BUFFER(size, flags)                                                                        \
    "s_mov_b64 s[8:9], s[60:61]\ns_mov_b32 s10, " size "\ns_mov_b32 s11, " flags "\n"
#define ZERO_LDS "v_mov_b32 v1, 0\nds_write_b32 v60, v1\ns_waitcnt 0\ns_barrier\n"
#define EXCHANGE(between)                                                                          \
    OTHER_WAVE STORE("v0") between "global_load_b32 v2, v1, s[62:63]\ns_wait_loadcnt 0\n"          \
                                   "global_store_b32 v60, v2, s[62:63] offset:512"
// The first wave hands a word to the others through a flag.
#define HAND_OVER(mark)                                                                            \
    ZERO_LDS FIRST_WAVE_ONLY "ds_write_b32 v1, v1 offset:4\nv_mov_b32 v2, 1\n"                     \
                             "ds_write_b32 v1, v2" mark "\ns_endpgm\n"                             \
                             ".Lend: ds_read_b32 v2, v1" mark                                      \
                             "\ns_waitcnt 0\nds_read_b32 v2, v1 offset:4"

// 128 work-items run. A message of NULL says that the code is right.
static const struct {
    const char *chip, *body;
    KgStatus status;
    const char *message;
} cases[] = {
    {"gfx90a", "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[0:1], 0", KG_FAILED, "does not know"},
    {"gfx90a", "v_mov_b64 v[2:3], 0", KG_FAILED, "the gfx90a simulator does not know"},
    {"gfx90a", "global_load_dword v1, v60, s[60:61] sc1", KG_FAILED,
     "gfx90a has no modifier 'sc1'"},
    {"gfx90a", "global_load_dword v1, v60, s[60:61] glc slc", KG_OK, NULL},
    {"gfx90a", "scratch_load_dword v1, v60, off", KG_FAULTED,
     "in flat_scratch_lo reaches an address"},
    {"gfx942", "global_load_dword v1, v60, s[60:61] glc", KG_FAILED, "does not take 'glc'"},
    {"gfx942", "buffer_load_dwordx4 v60, s[8:11], 0 offen lds", KG_FAULTED, "must be 4 registers"},
    {"gfx942", "v_prng_b32 v1, v0", KG_FAILED, "does not know"},
    {"gfx942", "s_mov_b32 s4, null", KG_FAILED, "unknown operand"},
    {"gfx950", "v_mfma_f32_16x16x128_f8f6f4 v[4:7], v[8:15], v[8:15], 0 cbsz:4", KG_FAULTED,
     "must be 4 registers"},
    {"gfx1201", "s_barrier", KG_FAILED, "does not know"},
    {"gfx1201", "s_wait_xcnt 0", KG_FAILED, "does not know"},
    {"gfx1201", "v_mov_b32 v1, a0", KG_FAULTED, "no such register"},
    {"gfx1201", "v_mov_b32 v1, v0 wave_shr:1", KG_FAILED, "has no modifier"},
    {"gfx1201", "v_cmp_eq_u32 s[4:5], 0, v0", KG_FAULTED, "must be 1 register"},
    {"gfx1201", "buffer_load_b32 v1, off, s[8:11], 0", KG_FAULTED, "cannot take a constant"},
    {"gfx1201", "global_load_b32 v1, v60, s[60:61] th:TH_STORE_NT", KG_FAULTED, "another kind"},
    {"gfx1201", "v_add3_u32 v1, s0, 100, 100\nv_lshlrev_b64 v[1:2], 1, s[0:1]", KG_OK, NULL},
    {"gfx1201", "v_add3_u32 v1, s0, s1, 100", KG_FAULTED, "this makes three"},
    {"gfx1201", "v_add3_u32 v1, v0, 101, 100", KG_FAULTED, "room for one literal"},
    {"gfx1201", "v_lshlrev_b64 v[1:2], s0, s[0:1]", KG_FAULTED, "this makes two"},
    {"gfx1201", "v_dual_mov_b32 v2, v0 :: v_dual_mov_b32 v4, v0", KG_FAULTED, "cannot write"},
    {"gfx1201", "v_dual_add_f32 v2, v0, v1 :: v_dual_mul_f32 v3, v4, v2", KG_FAULTED, "bank"},
    {"gfx1201", "v_dual_mov_b32 v2, v0", KG_FAILED, "expected '::'"},
    {"gfx1201", "s_mov_b64 s[4:5], 0x123456789", KG_FAULTED, "a literal has 32 bits"},
    {"gfx1250", "v_mul_u64_e64 v[2:3], 0x123456789, v[2:3]", KG_FAULTED, "literal of 64 bits"},
    {"gfx1250", "v_mov_b64 v[1:2], 0", KG_FAULTED, "multiple of 2"},
    {"gfx1250", "v_pk_add_f32 v[2:3], s[0:1], v[2:3]", KG_FAULTED, "only the low half"},
    {"gfx1250", "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 2), 1", KG_FAILED, "does not model"},

    {"gfx1201", LOAD("v1") STORE("v0") "s_wait_loadcnt 1\n" STORE("v1"), KG_FAULTED,
     "it needs s_wait_loadcnt 0"},
    {"gfx1201", LOAD("v1") LOAD("v2") "s_wait_loadcnt_dscnt 0x13f\n" STORE("v1"), KG_OK, NULL},
    {"gfx1201", "ds_load_b32 v1, v60\ns_wait_kmcnt 0\nv_mov_b32 v1, 0", KG_FAULTED,
     "s_wait_dscnt 0"},
    {"gfx1201", "v_mov_b32 v1, s60\ns_mov_b32 s61, 0\ns_mov_b32 s4, s61", KG_FAULTED,
     "depctr_sa_sdst(0)"},
    {"gfx1201", "v_mov_b32 v1, s60\ns_mov_b32 s61, 0\ns_wait_alu 0xfffe\ns_mov_b32 s4, s61", KG_OK,
     NULL},
    {"gfx1201", "s_mov_b32 s61, 0\nv_mov_b32 v1, s61", KG_OK, NULL},
    {"gfx1250", STORE("v0") "s_wait_loadcnt 0\nv_mov_b32 v0, 0", KG_FAULTED, "s_wait_xcnt 0"},
    {"gfx1250", STORE("v0") LOAD("v1") "s_wait_xcnt 1\nv_mov_b32 v0, 0", KG_OK, NULL},
    {"gfx1250", STORE("v0") "s_wait_storecnt 0\nv_mov_b32 v0, 0", KG_OK, NULL},
    {"gfx1250", LOAD("v1") "global_atomic_add_u32 v60, v0, s[62:63]", KG_FAULTED,
     "an atomic is issued"},

    {"gfx1201", "ds_store_b32 v60, v0\n" BARRIER, KG_FAULTED, "LDS access pending"},
    {"gfx1201", "s_barrier_wait -1", KG_FAULTED, "has not signalled"},
    {"gfx1201", "s_barrier_signal -1\n" BARRIER, KG_FAULTED, "signals a barrier twice"},
    {"gfx1201",
     OTHER_WAVE "ds_store_b32 v60, v0\ns_wait_dscnt 0\ns_barrier_signal -1\nds_load_b32 v2, v1",
     KG_FAULTED, "LDS race"},
    {"gfx1201", "s_mov_b32 exec_lo, 1\nv_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[8:11], 0",
     KG_FAULTED, "all lanes active"},
    {"gfx950", "s_mov_b32 exec_lo, 1\nds_read_b64_tr_b8 v[2:3], v60", KG_FAULTED,
     "all lanes active"},
    {"gfx950",
     "s_mov_b32 exec_hi, 0\nv_mov_b32 v1, 0\ns_nop 1\nv_permlane32_swap_b32 v0, v1\n" STORE("v1"),
     KG_FAULTED, "never-written"},

    {"gfx942", DIRECT "ds_read_b32 v1, v60", KG_FAULTED,
     "before the load into it is complete; it needs s_waitcnt vmcnt(0)"},
    {"gfx942", DIRECT OTHER_WAVE "s_barrier\ns_waitcnt 0\nds_read_b32 v2, v1", KG_FAULTED,
     "wave 1 must wait for it before a barrier"},
    {"gfx942", DIRECT OTHER_WAVE "s_barrier\ns_waitcnt 0\ns_barrier\nds_read_b32 v2, v1", KG_OK,
     NULL},
    {"gfx942", OTHER_WAVE "ds_read_b32 v2, v1\n" DIRECT, KG_FAULTED, "LDS race"},
    {"gfx1250", ASYNC "s_wait_loadcnt 0\nds_load_b32 v1, v60", KG_FAULTED, "s_wait_asynccnt 0"},
    {"gfx1250", ASYNC "s_wait_asynccnt 0\nds_load_b32 v1, v60", KG_OK, NULL},
    {"gfx1250", TENSOR("1", "0x80000000") "ds_load_b32 v1, v60\n.Lend:", KG_FAULTED,
     "s_wait_tensorcnt 0"},
    {"gfx1250", TENSOR("1", "0") ".Lend:", KG_FAULTED, "must be 2"},
    {"gfx1250", TENSOR("0x3c000000001", "0x80000000") ".Lend:", KG_FAULTED, "goes beyond the 1024"},

    {"gfx942", ZERO_LDS "ds_add_u32 v1, v0", KG_OK, NULL},
    {"gfx942", ZERO_LDS "ds_add_u32 v1, v0\nds_read_b32 v2, v1", KG_FAULTED, "LDS race"},
    {"gfx942", "ds_add_u32 v60, v0", KG_FAULTED, "reaches an atomic"},
    {"gfx942", "global_atomic_add v60, v1, s[62:63]", KG_FAULTED, "in v1 reaches an atomic"},
    {"gfx942", "global_atomic_add v60, v0, s[62:63] offset:2", KG_FAULTED, "not a multiple of 4"},
    {"gfx942", "ds_write_b16 v60, v0\nv_or_b32 v1, 0x100, v0\nds_cmpst_b32 v60, v0, v1", KG_OK,
     NULL},
    {"gfx942", HAND_OVER(""), KG_FAULTED, "LDS race"},
    {"gfx942", HAND_OVER(" ; scoped"), KG_OK, NULL},
    {"gfx1201", "v_mov_b32 v1, 0\nglobal_atomic_add_u32 v1, v0, s[62:63]", KG_FAULTED,
     "too narrow"},
    {"gfx1201", EXCHANGE("s_wait_storecnt 0\n" BARRIER "global_inv scope:SCOPE_SE\n"), KG_OK, NULL},
    {"gfx1201", EXCHANGE("s_wait_storecnt 0\n" BARRIER), KG_FAULTED, "a stale value in v2"},
    {"gfx1250", EXCHANGE("s_wait_storecnt 0\n" BARRIER), KG_OK, NULL},
    {"gfx1250", EXCHANGE(BARRIER), KG_FAULTED, "a stale value in v2"},

    {"gfx1201", BUFFER("64", "0x4000") "buffer_load_b32 v1, off, s[8:11], null", KG_FAULTED,
     "range check"},
    {"gfx1250", BUFFER("1", "0x20000") "buffer_load_b32 v1, off, s[8:11], null", KG_FAULTED,
     "not a raw buffer"},
    {"gfx1250", BUFFER("1", "0") "buffer_store_b64 v[0:1], off, s[8:11], null offset:124",
     KG_FAULTED, "crosses the end"},
};

START_TEST(judges) {
    test_chip = cases[_i].chip;
    KgStatus status = run_body(cases[_i].body, 128);
    ck_assert_msg(status == cases[_i].status, "status %d for %s\n%s", status, cases[_i].body,
                  test_diagnostics());
    if (cases[_i].message)
        ck_assert_contains(test_diagnostics(), cases[_i].message);
}
END_TEST

// The code gets a in v1 and s4, and b in v2 and s5; lane 21 of v1 is its result.
static const struct {
    const char *chip, *code;
    uint32_t a, b, result;
} values[] = {
    {"gfx90a", "v_mad_f32 v1, v1, v1, v2", 0x3f800001, 0xbf800002, 0},
    {"gfx90a",
     "global_atomic_add_f32 v60, v1, s[62:63]\n"
     "global_load_dword v1, v60, s[62:63]\ns_waitcnt 0",
     1, 0, 0},
    {"gfx942",
     BUFFER("1024", "0x20000") "buffer_atomic_cmpswap v[2:3], v60, s[8:11], 0 offen sc0\ns_waitcnt "
                               "0\nv_mov_b32 v1, v2",
     0, 0, 0x57565554},
    {"gfx942",
     "global_atomic_pk_add_f16 v60, v1, s[62:63]\nglobal_atomic_pk_add_f16 v60, v1, s[62:63]\n"
     "global_load_dword v1, v60, s[62:63]\ns_waitcnt 0",
     0x3c00c000, 0, 0x4000c400},
    {"gfx942", "v_cvt_pk_fp8_f32 v1, v1, -v2", 0x43780000, 0, 0x43780080},
    {"gfx950", "v_cvt_pk_fp8_f32 v1, v1, -v2", 0x43780000, 0, 0x43788078},
    {"gfx950", "v_cvt_sr_f16_f32 v1, v1, v2", 0x32800000, 0xc0000000, 0x32800001},
    {"gfx950", "v_cvt_sr_fp8_f32 v1, v1, v2", 0x3a000000, 0xffffffff, 0x3a000000},
    {"gfx950", "v_cvt_pk_bf16_f32 v1, v1, v2", 0x3f808000, 0x3f818000, 0x3f823f80},
    {"gfx950", "v_bitop3_b32 v1, v1, v2, 0 bitop3:0x10", 0xff00, 0x0ff0, 0xf000},
    {"gfx1201", "v_add_f16 v1, 1.0, v2", 0x12340000, 0x3c00, 0x12344000},
    {"gfx1201", "v_add_f16 v1.h, 1.0, v2.h", 0x1234, 0x3c000000, 0x40001234},
    {"gfx1201", "global_load_d16_hi_u8 v1, v60, s[60:61]\ns_wait_loadcnt 0", 0x1234, 0, 0x541234},
    {"gfx1201", "v_dual_mov_b32 v2, v1 :: v_dual_mov_b32 v1, v2", 1, 2, 2},
    {"gfx1201", "v_pk_add_f16 v1, 0x40003c00, v1", 0x3c003c00, 0, 0x42004000},
    {"gfx1201", "v_max_num_f32 v1, v1, v2", 0x7f800001, 0x3f800000, 0x3f800000},
    {"gfx1201", "v_maximum_f32 v1, v1, v2", 0x7fc00000, 0x3f800000, 0x7fc00000},
    {"gfx1201", "v_minmax_i32 v1, v1, v2, 3", 9, 2, 3},
    {"gfx1201", "s_cvt_hi_f32_f16 s6, s4\nv_mov_b32 v1, s6", 0x40003c00, 0, 0x40000000},
    {"gfx1201", "s_cmp_nlt_f32 s4, s5\ns_cselect_b32 s6, 1, 0\nv_mov_b32 v1, s6", 0x7fc00000, 0, 1},
    {"gfx1201", "s_load_i8 s6, s[60:61], 0x85\ns_wait_kmcnt 0\nv_mov_b32 v1, s6", 0, 0, 0xffffff85},
    {"gfx1250",
     "s_add_nc_u64 s[6:7], s[60:61], 16\nglobal_load_b32 v1, v1, s[6:7] "
     "scale_offset\ns_wait_loadcnt 0",
     0xfffffffe, 0, 0x0b0a0908},
    {"gfx1250",
     BUFFER("1", "0") "buffer_load_b32 v1, v1, s[8:11], null offen offset:8\ns_wait_loadcnt 0",
     0xfffffffc, 0, 0},
    {"gfx1250", "v_pk_mul_bf16 v1, v1, 2.0 op_sel_hi:[1,0]", 0x3f80c000, 0, 0x4000c080},
};

START_TEST(computes) {
    test_chip = values[_i].chip;
    const char *body = kg_format(
        test_context->arena,
        "s_mov_b32 s4, %u\ns_mov_b32 s5, %u\nv_mov_b32 v1, s4\nv_mov_b32 v2, s5\nv_mov_b32 v3, 0\n"
        "%s\ns_nop 0\n" STORE("v1"),
        values[_i].a, values[_i].b, values[_i].code);
    KgSimulation simulation = prepare_simulation(wrap(test_context->arena, test_chip, body), 64);
    KgStatus status = kg_simulate_gfx(test_context, &simulation);
    ck_assert_msg(status == KG_OK, "%s", test_diagnostics());
    uint32_t found = words_of(simulation.dispatch, 1)[21];
    ck_assert_msg(found == values[_i].result, "%s gave 0x%08x", values[_i].code, found);
}
END_TEST

void register_chips(TCase *tests) {
    tcase_add_loop_test(tests, judges, 0, KG_COUNT_OF(cases));
    tcase_add_loop_test(tests, computes, 0, KG_COUNT_OF(values));
}
