// Results at the edges that compiled kernels seldom reach, worked out from AMD's pseudocode.
#include "test/sim/gfx/suite.h"

#define BUFFER(size)                                                                               \
    "s_mov_b64 s[8:9], s[60:61]\ns_mov_b32 s10, " #size "\ns_mov_b32 s11, 0x20000\n"
#define SCALAR(code) code "\nv_mov_b32 v1, s4"
#define FLAG(code) code "\ns_cselect_b32 s4, 1, 0\nv_mov_b32 v1, s4"
#define MASK(code) code "\ns_nop 1\nv_cndmask_b32 v1, 0, 1, vcc"

// The code gets a in v1 and s4, b in v2 and s5, and c in v3; lane 37 of v1 is its result.
static const struct {
    const char *code;
    uint32_t a, b, c, result;
} cases[] = {
    {FLAG("s_add_i32 s4, s4, s5"), 0x7fffffff, 1, 0, 1},
    {FLAG("s_add_i32 s4, s4, s5"), 0xffffffff, 1, 0, 0},
    {FLAG("s_add_u32 s4, s4, s5"), 0xffffffff, 1, 0, 1},
    {FLAG("s_cmp_eq_u32 0, 0\ns_subb_u32 s4, s4, s5"), 5, 5, 0, 1},
    {FLAG("s_lshl2_add_u32 s4, s4, s5"), 0x40000000, 0, 0, 1},
    {FLAG("s_min_i32 s4, s4, s5"), 0xffffffff, 0, 0, 1},
    {FLAG("s_cmpk_lt_i32 s4, 0xffff"), 0xfffffffe, 0, 0, 1},
    {FLAG("s_cmpk_eq_u32 s4, 0xffff"), 0xffff, 0, 0, 1},
    {FLAG("s_bitcmp1_b64 s[4:5], 33"), 0, 2, 0, 1},
    {SCALAR("s_bfe_i32 s4, s4, 0x40008"), 0x0a00, 0, 0, 0xfffffffa},
    {SCALAR("s_bfe_i32 s4, s4, 8"), 0xffffffff, 0, 0, 0},
    {SCALAR("s_bfe_u64 s[4:5], s[4:5], 0x8001c"), 0xa0000000, 0xb, 0, 0xba},
    {SCALAR("s_bfm_b32 s4, s4, s5"), 3, 4, 0, 0x70},
    {SCALAR("s_flbit_i32 s4, s4"), 0xffff0000, 0, 0, 16},
    {SCALAR("s_ff0_i32_b32 s4, s4"), 0xffffffff, 0, 0, 0xffffffff},
    {SCALAR("s_bitset0_b32 s4, s5"), 0xff, 33, 0, 0xfd},
    {SCALAR("s_absdiff_i32 s4, s4, s5"), 0x80000000, 1, 0, 0x7fffffff},
    {SCALAR("s_mulk_i32 s4, -3"), 5, 0, 0, 0xfffffff1},
    {SCALAR("s_cmp_eq_u32 0, 1\ns_cmov_b32 s4, s5"), 1, 2, 0, 1},
    {SCALAR("s_cmp_eq_u32 0, 0\ns_cmovk_i32 s4, -2"), 1, 2, 0, 0xfffffffe},
    {SCALAR("s_pack_lh_b32_b16 s4, s4, s5"), 0x11112222, 0x33334444, 0, 0x33332222},
    {SCALAR("s_andn2_saveexec_b64 s[6:7], s[4:5]\ns_mov_b32 s4, exec_lo\ns_mov_b64 exec, s[6:7]"),
     5, 0, 0, 0},

    {"v_mul_u32_u24 v1, v1, v2", 0xff000002, 0x01000003, 0, 6},
    {"v_mul_hi_i32_i24 v1, v1, v2", 0x800000, 0x7fffff, 0, 0xffffc000},
    {"v_sub_u32 v1, v1, v2 clamp", 1, 2, 0, 0},
    {"v_add_i32 v1, v1, v2 clamp", 0x7fffffff, 2, 0, 0x7fffffff},
    {"v_add_u16 v1, v1, v2", 0x1234ffff, 2, 0, 1},
    {"v_mad_u16 v1, v2, v2, v3", 0x12345678, 3, 1, 0x1234000a},
    {"v_mad_i16 v1, v2, v2, v3 op_sel:[1,0,0,1]", 0x12345678, 0xffff0003, 1, 0xfffe5678},
    {"v_bfe_i32 v1, v1, v2, v3", 0x80000000, 28, 8, 0xfffffff8},
    {"v_bfe_u32 v1, v1, v2, v3", 0xffffffff, 0, 32, 0},
    {"v_perm_b32 v1, v1, v2, v3", 0x80112233, 0x44556677, 0x0b0c0401, 0xff003366},
    {"v_alignbyte_b32 v1, v1, v2, v3", 0x11223344, 0x55667788, 5, 0x44556677},
    {"v_ffbh_i32 v1, v1", 0xffffffff, 0, 0, 0xffffffff},
    {"v_med3_i32 v1, v1, v2, v3", 5, 0xffffffff, 9, 5},
    {"v_cvt_pk_i16_i32 v1, v1, v2", 0x12345, 0xfff00000, 0, 0x80007fff},
    {"v_dot4_i32_i8 v1, v1, v2, v3\ns_nop 2", 0x01ff0203, 0x04050607, 100, 132},
    {"v_mbcnt_lo_u32_b32 v1, -1, 0\nv_mbcnt_hi_u32_b32 v1, -1, v1", 0, 0, 0, 37},
    {"v_writelane_b32 v1, s5, 37", 1, 2, 0, 2},
    {"v_swap_b32 v2, v1", 1, 2, 0, 2},
    {"v_pk_mov_b32 v[0:1], v[2:3], v[2:3] op_sel:[1,0]", 0, 2, 3, 2},
    {"v_pk_sub_i16 v1, v1, v2 op_sel:[1,0] op_sel_hi:[0,1] clamp", 0x80000005, 0x00020001, 0,
     0x00038000},
    {"v_add_u32_sdwa v1, sext(v2), v3 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_2", 1,
     0xfe0000, 1, 0xffffff00},
    {"v_mov_b32_sdwa v1, v2 dst_sel:BYTE_2", 0x11223344, 0x5566, 0, 0x11663344},
    {"s_nop 1\nv_mov_b32_dpp v1, v0 row_ror:7", 0, 0, 0, 46},
    {"s_nop 1\nv_mov_b32_dpp v1, v0 row_shr:6", 9, 0, 0, 9},
    {"s_nop 1\nv_mov_b32_dpp v1, v0 row_shr:6 bound_ctrl:1", 9, 0, 0, 0},
    {"s_nop 1\nv_subrev_u32_dpp v1, v0, v2 wave_shl:1", 0, 100, 0, 62},
    {MASK("v_subrev_co_u32 v1, vcc, v1, v2"), 2, 1, 0, 1},

    {"v_min_f32 v1, v1, v2", 0, 0x80000000, 0, 0x80000000},
    {"v_max_f32 v1, v1, v2", 0x80000000, 0, 0, 0},
    {"v_min_f32 v1, v1, v2", 0x7fc00000, 0x40000000, 0, 0x40000000},
    {"v_max_f32 v1, v1, v2", 0x40000000, 0x7f800001, 0, 0x7fc00001},
    {"v_med3_f32 v1, v1, v2, v3", 0x7fc00000, 0x40000000, 0x3f800000, 0x3f800000},
    {"v_mul_f32 v1, v1, v2", 0x00800000, 0x3f000000, 0, 0x00400000},
    {"v_add_f32 v1, -v1, |v2| clamp", 0xbf800000, 0xbf800000, 0, 0x3f800000},
    {"v_rcp_f32 v1, v1", 0x00400000, 0, 0, 0x7f800000},
    {"v_rcp_f32 v1, v1", 0x7f000000, 0, 0, 0},
    {"v_sqrt_f32 v1, v1", 0x80000001, 0, 0, 0x80000000},
    {"v_exp_f32 v1, v1", 0xc2fe0000, 0, 0, 0},
    {"v_exp_f32 v1, 0.5", 0, 0, 0, 0x3fb504f3},
    {"v_log_f32 v1, v1", 1, 0, 0, 0xff800000},
    {"v_exp_f16 v1, v1", 0xcd00, 0, 0, 0x0010},
    {"v_cos_f32 v1, 0.5", 0, 0, 0, 0xbf800000},
    {"v_fract_f32 v1, v1", 0x80800000, 0, 0, 0x3f7fffff},
    {"v_frexp_exp_i32_f32 v1, v1", 1, 0, 0, (uint32_t)-148},
    {"v_frexp_mant_f32 v1, v1", 0xc0400000, 0, 0, 0xbf400000},
    {"v_ldexp_f32 v1, v1, v2", 0x3f800000, 0x80000000, 0, 0},
    {"v_rndne_f32 v1, v1", 0x40200000, 0, 0, 0x40000000},
    {"v_cvt_i32_f32 v1, v1", 0x7fc00000, 0, 0, 0},
    {"v_cvt_i32_f32 v1, v1", 0x4f000000, 0, 0, 0x7fffffff},
    {"v_cvt_u32_f32 v1, -1.0", 0, 0, 0, 0},
    {"v_cvt_pkrtz_f16_f32 v1, v1, v2", 0x3f803fff, 0x7f000000, 0, 0x7bff3c01},
    {"v_fmamk_f32 v1, v1, 0x40400000, v2", 0x40000000, 0x3f800000, 0, 0x40e00000},
    {"v_fma_mixhi_f16 v1, v2, 2.0, v3 op_sel:[1,0,0] op_sel_hi:[1,0,0]", 0x1234, 0x3c000000,
     0x3f800000, 0x42001234},
    {"v_pk_add_f16 v1, v1, 1.0 neg_hi:[1,0]", 0x40004000, 0, 0, 0xc0004200},
    {"v_pack_b32_f16 v1, -v1, v2 op_sel:[0,1,0]", 0x3c00, 0x40000000, 0, 0x4000bc00},
    {"v_cndmask_b32 v1, -v1, v2, s[4:5]", 0, 0, 0, 0x80000000},
    {MASK("v_cmp_class_f32 vcc, v1, v2"), 0x80000001, 1 << 4, 0, 1},
    {MASK("v_cmp_lg_f32 vcc, v1, v2"), 0x7fc00000, 0, 0, 0},

    {"global_load_sbyte v1, v2, s[60:61] offset:-4 nt", 0, 0x94, 0, 0xffffff90},
    {BUFFER(16) "buffer_load_dword v1, v1, s[8:11], s5 offen offset:4", 4, 4, 0, 0x0f0e0d0c},
    {BUFFER(15) "buffer_load_dword v1, v1, s[8:11], s5 offen offset:4", 4, 4, 0, 0},
    {BUFFER(16) "buffer_load_ushort v1, v1, s[8:11], 0 offen offset:6", 0xfffffffc, 0, 0, 0x0302},
    {BUFFER(8) "buffer_load_dwordx4 v[0:3], off, s[8:11], 0", 0, 0, 0, 0x07060504},
    {BUFFER(7) "buffer_load_dwordx4 v[0:3], off, s[8:11], 0", 9, 0, 0, 0},
    {SCALAR(BUFFER(8) "s_buffer_load_dword s4, s[8:11], 8\ns_waitcnt lgkmcnt(0)"), 9, 0, 0, 0},
    {"ds_write2st64_b32 v3, v1, v2 offset1:2\nds_read_u8 v1, v3 offset:513", 0, 0xabcd, 0, 0xab},
    {"ds_write_b16_d16_hi v3, v2\nds_read_i16 v1, v3", 0, 0x80001234, 0, 0xffff8000},
    {"ds_write_b32 v60, v0\nds_read2_b32 v[0:1], v3 offset0:1 offset1:9", 0, 0, 0, 9},
};

START_TEST(computes) {
    const char *body = kg_format(test_context->arena,
                                 "s_mov_b32 s4, %u\ns_mov_b32 s5, %u\n"
                                 "v_mov_b32 v1, s4\nv_mov_b32 v2, s5\nv_mov_b32 v3, %u\n"
                                 "%s\ns_waitcnt 0\n"
                                 "global_store_dword v60, v1, s[62:63]",
                                 cases[_i].a, cases[_i].b, cases[_i].c, cases[_i].code);
    KgSimulation simulation = prepare_simulation(wrap(test_context->arena, test_chip, body), 64);
    KgStatus status = kg_simulate_gfx(test_context, &simulation);
    ck_assert_msg(status == KG_OK, "%s", test_diagnostics());
    uint32_t found = words_of(simulation.dispatch, 1)[37];
    ck_assert_msg(found == cases[_i].result, "%s gave 0x%08x", cases[_i].code, found);
}
END_TEST

void register_values(TCase *tests) {
    tcase_add_loop_test(tests, computes, 0, KG_COUNT_OF(cases));
}
