// Selection of the conversions to and from narrow floats, and of random numbers for rounding them.
// The kernel runs with FP16_OVFL off, so what is too large becomes infinite or a NaN, as in the IR.
#include "support/bits.h"
#include "target/gfx/selector.h"

typedef struct Way {
    Opcode opcode;
    KgGfxFeature needs;
} Way;

// clang-format off
static const struct Ways {
    Way widen, round, stochastic;
} ways[KG_TYPE_COUNT] = {
#define FP8(widen, round, stochastic, needs) {{widen, needs}, {round, needs}, {stochastic, needs}}
    [KG_F8E4M3]     = FP8(V_CVT_F32_FP8, V_CVT_FP8_F32, V_CVT_SR_FP8, KG_GFX_OCP_FP8),
    [KG_F8E5M2]     = FP8(V_CVT_F32_BF8, V_CVT_BF8_F32, V_CVT_SR_BF8, KG_GFX_OCP_FP8),
    [KG_F8E4M3FNUZ] = FP8(V_CVT_F32_FP8, V_CVT_FP8_F32, V_CVT_SR_FP8, KG_GFX_FNUZ_FP8),
    [KG_F8E5M2FNUZ] = FP8(V_CVT_F32_BF8, V_CVT_BF8_F32, V_CVT_SR_BF8, KG_GFX_FNUZ_FP8),
    [KG_F4E2M1]     = {.widen      = {V_CVT_F32_FP4,  KG_GFX_SCALED_CONVERSIONS},
                       .round      = {V_CVT_FP4_F32,  KG_GFX_SCALED_CONVERSIONS}},
    [KG_BF16]       = {.round      = {V_CVT_BF16_F32, KG_GFX_TO_BF16},
                       .stochastic = {V_CVT_SR_BF16,  KG_GFX_SCALED_CONVERSIONS}},
    [KG_F16]        = {.stochastic = {V_CVT_SR_F16,   KG_GFX_SCALED_CONVERSIONS}},
};
// clang-format on

// A lane takes its scale from another, which must have been launched.
static bool widens_eight(const KgMachine *machine) {
    return chip_has(machine, KG_GFX_FROM_EIGHT_FP4) &&
           kg_machine_workgroup_size(machine) % machine->wave == 0;
}

Opcode kg_gfx_narrow_opcode(const KgMachine *machine, const KgInstruction *input) {
    Way way = {0};
    if (input->opcode == KG_M_RANDOM)
        way = (Way){V_PRNG_B32, KG_GFX_PRNG};
    else if (input->opcode == KG_M_STOCHASTIC)
        way = ways[input->type].stochastic;
    else if (input->opcode == KG_M_CONVERT && input->variant == KG_F4E2M1 && widens_eight(machine))
        way = (Way){V_CVT_F32_FP4S, KG_GFX_FROM_EIGHT_FP4};
    else if (input->opcode == KG_M_CONVERT && input->type == KG_F32)
        way = ways[input->variant].widen;
    else if (input->opcode == KG_M_CONVERT && input->variant == KG_F32)
        way = ways[input->type].round;
    return chip_has(machine, way.needs) ? way.opcode : NONE;
}

static Operand unit_scale(const Selector *selector) {
    return single(number(selector, kg_f32_bits(1)));
}

// One instruction gives the elements of a byte, or of the whole dword, and serves them all.
static KgValue widen_fp4(Selector *selector, Opcode opcode, KgValue packed, uint32_t nibble) {
    enum { UNIT_SCALES = 0x7f7f7f7f };
    uint32_t count = opcode == V_CVT_F32_FP4S ? 8 : 2;
    KgValue scale = count == 8 ? number(selector, UNIT_SCALES) : unit_scale(selector).low;
    // The last source is not read, but tells the bytes apart.
    KgValue first = DERIVE(selector, opcode, packed, scale, number(selector, nibble / count));
    KgInstruction *convert = kg_value(selector->machine, first)->definition;
    convert->immediate = nibble / count;
    return convert->values[nibble % count];
}

// No source says what becomes of a NaN, so it is made 0 first.
static KgValue round_to_fp4(Selector *selector, KgValue value) {
    KgValue is_number = OP(selector, V_CMP_EQ_F32, value, value);
    Operand safe = single(OP(selector, V_CNDMASK_B32, number(selector, 0), value, is_number));
    return EMIT(selector, V_CVT_FP4_F32, safe, safe, unit_scale(selector)).low;
}

KgValue kg_gfx_select_narrow(Selector *selector, const KgInstruction *input) {
    Opcode opcode = kg_gfx_narrow_opcode(selector->machine, input);
    KgValue value = source(selector, input, 0);
    if (opcode == V_CVT_F32_FP4 || opcode == V_CVT_F32_FP4S)
        return widen_fp4(selector, opcode, value, input->immediate);
    if (opcode == V_CVT_FP4_F32)
        return round_to_fp4(selector, value);
    if (kg_gfx_opcodes[opcode].traits & PICKS_BYTE)
        return kg_gfx_emit_with(selector, opcode, input->immediate, single(value), single(0)).low;
    // Those that round two at once get the same one twice.
    return OP(selector, opcode, value, source(selector, input, input->operand_count - 1));
}

// Both inputs in one instruction's low bits, if they are roundings to one type that fills `bytes`.
static KgValue round_pair(Selector *selector, KgValue low_input, KgValue high_input,
                          unsigned bytes) {
    const KgInstruction *low = kg_gfx_foldable(selector, low_input, KG_M_CONVERT);
    const KgInstruction *high = kg_gfx_foldable(selector, high_input, KG_M_CONVERT);
    if (!low || !high || low->type != high->type || kg_type_bytes(low->type) != bytes ||
        !kg_gfx_narrow_opcode(selector->machine, low))
        return 0;
    return OP(selector, kg_gfx_narrow_opcode(selector->machine, low), source(selector, low, 0),
              source(selector, high, 0));
}

KgValue kg_gfx_fuse_roundings(Selector *selector, const KgInstruction *insert) {
    enum { LOW_HALVES = 0x05040100 };
    const KgValue *operands = kg_operands(insert);
    if (insert->immediate == insert->bytes)
        return round_pair(selector, operands[0], operands[1], insert->bytes);
    const KgInstruction *third = kg_gfx_foldable(selector, operands[0], KG_M_INSERT);
    if (insert->immediate != 3 || !third || third->immediate != 2 || third->bytes != 1)
        return 0;
    KgValue upper = round_pair(selector, kg_operands(third)[1], operands[1], 1);
    return upper ? OP(selector, V_PERM_B32, upper, source(selector, third, 0),
                      number(selector, LOW_HALVES))
                 : 0;
}
