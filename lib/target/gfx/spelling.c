// Mnemonics: those that gfx12 changed, and those that follow from an instruction's attributes.
#include "ir/node.h"
#include "target/gfx/isa.h"

// clang-format off
#define SIZES(NAME, head, small)                                        \
    [NAME##_B8]  = (head small "8"), [NAME##_B16]  = (head small "16"), \
    [NAME##_B32] = (head "b32"),     [NAME##_B64]  = (head "b64"),      \
    [NAME##_B96] = (head "b96"),     [NAME##_B128] = (head "b128")

static const char *const gfx12_mnemonics[OPCODE_COUNT] = {
    [S_ADD_U32]       = "s_add_co_u32",      [S_ADDC_U32]    = "s_add_co_ci_u32",
    [S_SUB_U32]       = "s_sub_co_u32",      [S_SUBB_U32]    = "s_sub_co_ci_u32",
    [S_ANDN2_MASK]    = "s_and_not1",        [S_ORN2_MASK]   = "s_or_not1",
    [S_FLBIT_I32_B32] = "s_clz_i32_u32",     [S_FF1_MASK]    = "s_ctz_i32",
    [V_ADD_U32]       = "v_add_nc_u32",      [V_ADDC_CO_U32] = "v_add_co_ci_u32",
    [V_SUB_U32]       = "v_sub_nc_u32",      [V_SUBB_CO_U32] = "v_sub_co_ci_u32",
    [V_SUBREV_U32]    = "v_subrev_nc_u32",   [V_FFBH_U32]    = "v_clz_i32_u32",
    [V_MAD_U64_U32]   = "v_mad_co_u64_u32",  [V_MAD_I64_I32] = "v_mad_co_i64_i32",
    [V_MIN_F32]       = "v_min_num_f32",     [V_MAX_F32]     = "v_max_num_f32",
    [V_MIN_F64]       = "v_min_num_f64",     [V_MAX_F64]     = "v_max_num_f64",
    [V_CVT_F32_FP8]   = "v_cvt_f32_fp8_e64", [V_CVT_F32_BF8] = "v_cvt_f32_bf8_e64",

    SIZES(BUFFER_LOAD, "buffer_load_", "u"), SIZES(BUFFER_STORE, "buffer_store_", "b"),
    SIZES(GLOBAL_LOAD, "global_load_", "u"), SIZES(GLOBAL_STORE, "global_store_", "b"),
    SIZES(LANE_LOAD,   "global_load_", "u"), SIZES(LANE_STORE,   "global_store_", "b"),
    SIZES(DS_READ,     "ds_load_",     "u"), SIZES(DS_WRITE,     "ds_store_",     "b"),
    [DS_READ2_B32] = "ds_load_2addr_b32", [DS_READ2ST64_B32] = "ds_load_2addr_stride64_b32",
    [DS_READ2_B64] = "ds_load_2addr_b64", [DS_READ2ST64_B64] = "ds_load_2addr_stride64_b64",
    [SCRATCH_LOAD] = "scratch_load_b32",  [SCRATCH_STORE]    = "scratch_store_b32",
    [S_LOAD_B32]   = "s_load_b32",        [S_LOAD_B64]       = "s_load_b64",
    [S_LOAD_B128]  = "s_load_b128",       [S_LOAD_B256]      = "s_load_b256",
    [S_LOAD_B512]  = "s_load_b512",
};

// In global memory, in LDS, and in LDS on gfx12.
static const char *const combiners[][3] = {
    [KG_COMBINE_ADD]              = {"add",     "add",    "add"},
    [KG_COMBINE_MIN]              = {"min",     "min",    "min"},
    [KG_COMBINE_MAX]              = {"max",     "max",    "max"},
    [KG_COMBINE_AND]              = {"and",     "and",    "and"},
    [KG_COMBINE_OR]               = {"or",      "or",     "or"},
    [KG_COMBINE_XOR]              = {"xor",     "xor",    "xor"},
    [KG_COMBINE_EXCHANGE]         = {"swap",    "wrxchg", "storexchg"},
    [KG_COMBINE_COMPARE_EXCHANGE] = {"cmpswap", "cmpst",  "cmpstore"},
};
// clang-format on

// What follows `global_atomic` or `ds`.
static void print_atomic(KgText *out, const KgMachine *machine, const KgInstruction *atomic) {
    bool gfx12 = chip_has(machine, KG_GFX_12), shared = row_of(atomic)->unit == LDS;
    bool orders = atomic->variant == KG_COMBINE_MIN || atomic->variant == KG_COMBINE_MAX;
    const char *name = combiners[atomic->variant][shared ? 1 + gfx12 : 0];
    unsigned bits = kg_type_bits(atomic->type);
    const char *sort = atomic->variant > KG_COMBINE_MAX       ? "b"
                       : kg_is_float(atomic->type)            ? "f"
                       : orders && kg_is_signed(atomic->type) ? "i"
                                                              : "u";
    if (gfx12 || shared || *sort == 'f')
        kg_text_format(out, "_%s%s%s_%s%u", name, orders && *sort == 'f' ? "_num" : "",
                       shared && atomic->result_count ? "_rtn" : "", sort, bits);
    else
        kg_text_format(out, "_%s%s%s",
                       !orders        ? ""
                       : *sort == 'i' ? "s"
                                      : "u",
                       name, bits == 64 ? "_x2" : "");
}

static const char *stem_of(const KgMachine *machine, const KgInstruction *instruction) {
    const KgGfxCaches *caches = &gfx_of(machine)->caches;
    switch (instruction->opcode) {
    case V_MATRIX:
        return matrix_row(machine, instruction)->mnemonic;
    case V_MATRIX_SCALED:
        return "v_mfma_scale";
    case WRITE_BACK:
        return caches->write_back;
    case INVALIDATE:
        return instruction->flags & KG_ACCESS_DEVICE_SCOPE ? caches->invalidate_for_device
                                                           : caches->invalidate_for_workgroup;
    default:
        return chip_has(machine, KG_GFX_12) && gfx12_mnemonics[instruction->opcode]
                   ? gfx12_mnemonics[instruction->opcode]
                   : row_of(instruction)->mnemonic;
    }
}

void kg_gfx_print_mnemonic(KgText *out, const KgMachine *machine,
                           const KgInstruction *instruction) {
    Opcode opcode = instruction->opcode;
    kg_text_put(out, stem_of(machine, instruction));
    if (has_trait(instruction, SHORT))
        kg_text_put(out, kg_gfx_is_short(machine, instruction) ? "_e32" : "_e64");
    else if (has_trait(instruction, OF_MASKS))
        kg_text_put(out, machine->wave == 64 ? "_b64" : "_b32");
    else if (has_trait(instruction, ATOMIC))
        print_atomic(out, machine, instruction);
    else if (opcode == V_MATRIX_SCALED)
        kg_text_put(out, matrix_row(machine, instruction)->mnemonic + strlen("v_mfma"));
    else if (opcode == GLOBAL_TO_LDS || opcode == LANE_TO_LDS)
        kg_text_format(out, "_b%u", 8U * instruction->bytes);
    else if (opcode == BUFFER_TO_LDS && instruction->bytes > 4)
        kg_text_format(out, "x%u", instruction->bytes / 4U);
}
