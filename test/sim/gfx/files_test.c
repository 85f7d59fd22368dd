// Reading whole files, the entry state, and the reports.
#include "test/sim/gfx/suite.h"

#define BODY "v_add_u32 v1, 1, v0\nglobal_store_dword v60, v1, s[62:63]"
#define ADD_SETTING(text) ".end_amdhsa_kernel", text "\n.end_amdhsa_kernel"

static const char *replace(const char *text, const char *old, const char *new) {
    ck_assert_contains(text, old);
    KgText out = {.arena = test_context->arena};
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        kg_text_format(&out, "%.*s%s", (int)(found - text), text, new);
    kg_text_put(&out, text);
    return kg_text_string(&out);
}

static KgSimulation edited(const char *body, const char *old, const char *new, uint32_t workitems) {
    return prepare_simulation(replace(wrap(test_context->arena, test_chip, body), old, new),
                              workitems);
}

static const uint32_t *run(const KgSimulation *simulation) {
    KgStatus status = kg_simulate_gfx(test_context, simulation);
    ck_assert_msg(status == KG_OK, "%s", test_diagnostics());
    return words_of(simulation->dispatch, 1);
}

static const struct {
    const char *old, *new;
} spellings[] = {
    {"\n", "\r\n"},
    {"\n", " ; größe // \"\n\n"},
    {", v0\n", ",\tv0 // note\n# note\n/* a\nb */"},
    {".amdgcn_target", "\xef\xbb\xbf.amdgcn_target"},
    {".end_amdgpu_metadata\n", ".end_amdgpu_metadata"},
    {"gfx942\"", "gfx942:sramecc+:xnack-\""},
    {"test:\n", ".text\nother:\nno_such_instruction\n\"test\": .L0: "},
    {"kernel test", "kernel \"test\""},
    {"s_endpgm\n.rodata", "s_endpgm\n.size test, 8\nother: s_setpc_b64 s[30:31]\n.rodata"},
    {"  - .name: test", "  - .name: other\n  - .name: 'test'"},
    {"s_waitcnt lgkmcnt(0)", "s_waitcnt 0xc07f\n.p2align 6"},
};

START_TEST(reads_alike) {
    KgSimulation simulation = edited(BODY, spellings[_i].old, spellings[_i].new, 70);
    const uint32_t *out = run(&simulation);
    ck_assert_uint_eq(out[69], 70);
    ck_assert_uint_eq(out[70], 0);
}
END_TEST

static const struct {
    const char *old, *new;
    KgStatus status;
    const char *message;
} mistakes[] = {
    {"v_add_u32", "v_frob_u32", KG_FAILED,
     "6:1: error: the gfx942 simulator does not know the instruction 'v_frob_u32'"},
    {"1, v0", "1, v0 mul:2", KG_FAILED, "6:21: error: unknown operand or modifier 'mul'"},
    {"1, v0", "1, v0 offen", KG_FAILED, "does not take 'offen'"},
    {"1, v0", "1", KG_FAILED, "too few operands"},
    {"1, v0", "1, v0, v0", KG_FAILED, "too many operands"},
    {"s_endpgm", "s_branch .Lnowhere", KG_FAILED, "no label '.Lnowhere'"},
    {"s_endpgm", ".long 0xbf810000", KG_FAILED, "'.long' among instructions"},
    {"s_endpgm", "s_nop 0", KG_FAULTED, "runs off the end"},
    {".rodata", ".macro m", KG_FAILED, "does not expand"},
    {"gfx942", "gfx90a", KG_FAILED, "is not for"},
    {"kernel test", "kernel other", KG_FAILED, "no .amdhsa_kernel named 'test'"},
    {"segment_ptr 1", "segment_ptr 0", KG_FAULTED, "in s1 reaches an address"},
    {ADD_SETTING(".amdhsa_wavefront_size32 1"), KG_FAILED, "has no field"},
    {ADD_SETTING(".amdhsa_float_round_mode_32 1"), KG_FAILED, "no value above 0"},
    {"fixed_size 1024", "fixed_size 999999", KG_FAULTED, "has 65536 bytes of LDS"},
    {"fixed_size: 1024", "fixed_size: 512", KG_FAULTED,
     "26:32: error: .group_segment_fixed_size must be 1024"},
    {"test.kd", "other.kd", KG_FAULTED, "symbol is 'test.kd'"},
    {"wavefront_size: 64", "wavefront_size: 32", KG_FAULTED, "must be 64"},
    {"segment_size: 20", "segment_size: 24", KG_FAULTED, "must be 20"},
    {"vgpr_count: 96", "vgpr_count: 60", KG_FAULTED, "less than the 61"},
    {"offset: 16", "offset: 20", KG_FAULTED, "beyond the 20 bytes"},
    {"offset: 8, .size: 8", "offset: 8, .size: 4", KG_FAILED, "'out', as 8 bytes at offset 8"},
    {"kind: by_value", "kind: hidden_none", KG_FAILED, "lacks the launch's argument 'n'"},
    {"workgroup_size: 128", "workgroup_size: 64", KG_FAILED, "70 work-items"},
    {"    .args", "    .reqd_workgroup_size: [35, 2, 1]\n    .args", KG_FAILED, "70 x 1 x 1"},
    {"[1, 2]", "[1, 2", KG_FAILED, "cannot read the metadata"},
};

START_TEST(refuses) {
    KgSimulation simulation = edited(BODY, mistakes[_i].old, mistakes[_i].new, 70);
    ck_assert_int_eq(kg_simulate_gfx(test_context, &simulation), mistakes[_i].status);
    ck_assert_contains(test_diagnostics(), mistakes[_i].message);
}
END_TEST

START_TEST(starts_with_the_enabled_registers) {
    KgSimulation simulation = edited("v_mov_b32 v1, s3\nv_lshl_or_b32 v1, s2, 8, v1\n"
                                     "s_mov_b64 exec, 0x80000000\nv_mov_b32 v2, 0\n"
                                     "global_store_dwordx2 v2, v[0:1], s[62:63]",
                                     ADD_SETTING(".amdhsa_user_sgpr_kernarg_preload_length 1\n"
                                                 ".amdhsa_user_sgpr_kernarg_preload_offset 4\n"
                                                 ".amdhsa_system_sgpr_workgroup_id_x 0\n"
                                                 ".amdhsa_system_sgpr_workgroup_id_z 1\n"
                                                 ".amdhsa_system_vgpr_workitem_id 2"),
                                     5);
    simulation.dispatch->workgroup[1] = simulation.dispatch->workgroup[2] = 3;
    simulation.dispatch->grid[2] = 4;
    const uint32_t *out = run(&simulation);
    ck_assert_uint_eq(out[0], 1 | 0 << 10 | 2 << 20);
    ck_assert_uint_eq(out[1], 7 << 8 | 3);
}
END_TEST

START_TEST(has_the_ids_of_gfx12_in_trap_registers) {
    test_chip = "gfx1201";
    KgSimulation simulation =
        edited("s_bfe_u32 s4, ttmp8, 0x50019\nv_lshl_or_b32 v1, ttmp9, 4, s4\n"
               "v_lshl_or_b32 v1, ttmp7, 8, v1\nglobal_store_b32 v60, v1, s[62:63]",
               ADD_SETTING(".amdhsa_system_sgpr_workgroup_id_z 1"), 70);
    memcpy(simulation.dispatch->grid, (uint32_t[]){2, 3, 4}, sizeof simulation.dispatch->grid);
    ck_assert_uint_eq(run(&simulation)[69], 3 << 24 | 2 << 8 | 1 << 4 | 2);
}
END_TEST

START_TEST(finds_the_scratch_of_gfx90a) {
    test_chip = "gfx90a";
    const char *body = kg_format(
        test_context->arena,
        "s_add_u32 flat_scratch_lo, s2, %s\ns_addc_u32 flat_scratch_hi, s3, 0\ns_mov_b32 s8, 4\n"
        "scratch_store_dword off, v0, s8\nv_mov_b32 v2, 0\nscratch_load_dword v1, v2, off "
        "offset:4\n"
        "s_waitcnt 0\nglobal_store_dword v60, v1, s[62:63]",
        _i ? "0" : "s5");
    KgSimulation simulation =
        edited(body,
               ADD_SETTING(".amdhsa_user_sgpr_flat_scratch_init 1\n"
                           ".amdhsa_system_sgpr_private_segment_wavefront_offset 1\n"
                           ".amdhsa_private_segment_fixed_size 8"),
               70);
    simulation.assembly =
        test_source(replace(simulation.assembly->text, "fixed_size: 0", "fixed_size: 8"));
    ck_assert_int_eq(kg_simulate_gfx(test_context, &simulation), _i ? KG_FAULTED : KG_OK);
    if (_i)
        ck_assert_contains(test_diagnostics(), "of this wave's scratch");
    else
        ck_assert_uint_eq(words_of(simulation.dispatch, 1)[69], 69);
}
END_TEST

START_TEST(knows_the_shift_bug_of_gfx90a) {
    test_chip = "gfx90a";
    KgSimulation simulation = edited("v_lshlrev_b64 v[2:3], v63, 1", "next_free_vgpr 96",
                                     _i ? "next_free_vgpr 64" : "next_free_vgpr 65", 64);
    ck_assert_int_eq(kg_simulate_gfx(test_context, &simulation), _i ? KG_FAULTED : KG_OK);
}
END_TEST

// 16-byte reads that are 128 bytes apart meet in one of 32 banks, or in two of 64.
START_TEST(counts_conflicts_by_chip) {
    test_chip = _i ? "gfx950" : "gfx90a";
    KgSimulation simulation = prepare_simulation(
        wrap(test_context->arena, test_chip, "v_lshlrev_b32 v1, 7, v0\nds_read_b128 v[4:7], v1"),
        4);
    KgText out = {.arena = test_context->arena};
    simulation.statistics = &out;
    run(&simulation);
    ck_assert_contains(kg_text_string(&out),
                       _i ? " 1 LDS bank conflicts" : " 3 LDS bank conflicts");
}
END_TEST

START_TEST(forgets_between_workgroups) {
    KgSimulation simulation =
        prepare_simulation(wrap(test_context->arena, test_chip,
                                "s_cmp_eq_u32 s2, 0\ns_cbranch_scc0 .Lread\nds_write_b32 v60, v0\n"
                                ".Lread: ds_read_b32 v1, v60\ns_waitcnt 0\nds_write_b32 v60, v1"),
                           64);
    simulation.dispatch->grid[0] = 2;
    ck_assert_int_eq(kg_simulate_gfx(test_context, &simulation), KG_FAULTED);
    ck_assert_contains(test_diagnostics(), "workgroup (1, 0, 0): a never-written value");
}
END_TEST

START_TEST(flushes_denormals_by_default) {
    KgSimulation simulation = edited("v_mul_f32 v1, 1.0, v0\nglobal_store_dword v60, v1, s[62:63]",
                                     ".amdhsa_float_denorm_mode_32 3", "", 64);
    words_of(simulation.dispatch, 1)[9] = 1;
    ck_assert_uint_eq(run(&simulation)[9], 0);
}
END_TEST

START_TEST(traces_and_counts) {
    KgSimulation simulation =
        prepare_simulation(wrap(test_context->arena, test_chip,
                                "v_lshlrev_b32 v1, 7, v0 ; one bank\nds_write_b32 v1, v0\n"
                                "ds_read_b32 v2, v60 offset:2"),
                           3);
    KgText out = {.arena = test_context->arena};
    simulation.trace = simulation.statistics = &out;
    run(&simulation);
    const char *text = kg_text_string(&out);
    ck_assert_contains(text, "workgroup (0, 0, 0) wave 0 line 6: v_lshlrev_b32 v1, 7, v0\n"
                             "    v1 = 00000000 00000080 00000100 ????????*61\n");
    ck_assert_contains(text, " 7 instructions\n");
    ck_assert_contains(text, " 2 LDS\n");
    ck_assert_contains(text, " 2 LDS bank conflicts");
    ck_assert_contains(text, " 1 misaligned LDS");
}
END_TEST

void register_files(TCase *tests) {
    tcase_add_loop_test(tests, reads_alike, 0, KG_COUNT_OF(spellings));
    tcase_add_loop_test(tests, refuses, 0, KG_COUNT_OF(mistakes));
    tcase_add_test(tests, starts_with_the_enabled_registers);
    tcase_add_test(tests, has_the_ids_of_gfx12_in_trap_registers);
    tcase_add_loop_test(tests, finds_the_scratch_of_gfx90a, 0, 2);
    tcase_add_loop_test(tests, knows_the_shift_bug_of_gfx90a, 0, 2);
    tcase_add_loop_test(tests, counts_conflicts_by_chip, 0, 2);
    tcase_add_test(tests, forgets_between_workgroups);
    tcase_add_test(tests, flushes_denormals_by_default);
    tcase_add_test(tests, traces_and_counts);
}
