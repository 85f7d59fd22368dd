// Vector arithmetic: its operands, and the modifiers that pick fields of them. The sources stay in
// their written order throughout.
#include "sim/gfx/syntax.h"

static Type written_type(const Opcode *opcode, unsigned index) {
    return opcode->sources[opcode->flags & REVERSED && index < 2 ? 1 - index : index];
}

static unsigned source_count(const Opcode *opcode) {
    unsigned count = 0;
    while (count < 3 && opcode->sources[count])
        count++;
    return count;
}

static Operand take_value(Syntax *syntax, unsigned allowed, Type type) {
    unsigned halves = syntax->instruction->opcode->format == VOP3P ? 2 : 1;
    return kg_gfx_sim_take_operand(syntax, allowed, type, registers_for(type_width(type) * halves));
}

// On gfx12, v_cmpx writes exec alone.
static bool hides_result(const Syntax *syntax) {
    return syntax->instruction->opcode->flags & WRITES_EXEC && is_on(syntax->session, GFX12);
}

// The short encodings always use VCC, so their text may leave it out.
static Operand take_mask(Syntax *syntax) {
    const Opcode *opcode = syntax->instruction->opcode;
    unsigned full = !hides_result(syntax) + !!(opcode->flags & CARRY_OUT) + source_count(opcode);
    Operand mask = syntax->operand_count < full && opcode->format != VOP3
                       ? implicit_mask(syntax, VCC)
                       : take_registers(syntax, ALLOW_SGPR, syntax->session->chip->lanes / 32);
    mask.width = 1;
    return mask;
}

static void take_results(Syntax *syntax) {
    const Opcode *opcode = syntax->instruction->opcode;
    Operand *results = syntax->instruction->results;
    unsigned allowed = opcode->flags & TO_AGPR   ? ALLOW_AGPR
                       : opcode->flags & TO_SGPR ? ALLOW_SGPR
                                                 : ALLOW_VGPR;
    results[0] = hides_result(syntax)     ? implicit_operand(NULL_REGISTER, 1)
                 : opcode->result == MASK ? take_mask(syntax)
                                          : take_value(syntax, allowed, opcode->result);
    if (opcode->flags & CARRY_OUT)
        results[1] = take_mask(syntax);
    if (opcode->flags & WRITES_EXEC)
        results[2] = implicit_mask(syntax, EXEC);
    if (opcode->flags & KEEPS_HALF || is_on(syntax->session, GFX12))
        results[0].rest = REST_KEPT;
    if (opcode->flags & HIGH_HALF)
        results[0].shift[0] = 16;
}

static unsigned allowed_source(const Opcode *opcode, unsigned index) {
    if (opcode->flags & FROM_AGPR)
        return ALLOW_AGPR;
    if (opcode->flags & (LITERAL_1 | LITERAL_2) && index)
        return opcode->flags & LITERAL_1 << (index - 1) ? ALLOW_CONSTANT : ALLOW_VGPR;
    if (opcode->operation == SWAP)
        return ALLOW_VGPR;
    if (opcode->flags & TO_SGPR)
        return ALLOW_SGPR | ALLOW_CONSTANT | ALLOW_MODIFIERS;
    bool plain = opcode->format == VOP3P || opcode->flags & (LITERAL_1 | LITERAL_2);
    return ALLOW_VGPR | ALLOW_SGPR | ALLOW_CONSTANT | (plain ? 0 : ALLOW_MODIFIERS);
}

static void take_source(Syntax *syntax, unsigned index, Type type) {
    const Opcode *opcode = syntax->instruction->opcode;
    Operand *source = &syntax->instruction->sources[index];
    unsigned allowed = allowed_source(opcode, index);
    *source = type == MASK ? take_mask(syntax) : take_value(syntax, allowed, type);
    if (allowed == ALLOW_CONSTANT)
        source->kind = LITERAL;
    bool real = is_float(type) || opcode->flags & SIGN_MODIFIERS;
    if (((source->negate[0] || source->absolute) && !real) ||
        (source->absolute && opcode->flags & CARRY_OUT))
        ILLEGAL(syntax->session, source->location, "this operand cannot take neg or abs");
    if (source->sign_extend && (syntax->suffix != SUFFIX_SDWA || is_float(type)))
        ILLEGAL(syntax->session, source->location, "sext needs an integer operand of SDWA");
    if (opcode->operation == CONVERT && opcode->detail)
        source->shift[0] = opcode->detail;
}

static void take_sources(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    unsigned count = source_count(opcode);
    unsigned halves =
        opcode->format == MIX ? kg_gfx_sim_take_list(syntax, MODIFIER_OP_SEL_HI, count, 0) : 0;
    instruction->places_result = halves & 1;
    for (unsigned i = 0; i < count; i++) {
        take_source(syntax, i, halves >> i & 1 ? opcode->variant : written_type(opcode, i));
        instruction->sources[i].widen = halves >> i & 1;
    }
    if (opcode->flags & ACCUMULATES)
        instruction->sources[count] = instruction->results[0];
    if (opcode->flags & READS_FLAG) {
        instruction->sources[count] = implicit_mask(syntax, VCC);
        instruction->sources[count].width = 1;
    }
    if (opcode->operation == SWAP) {
        instruction->results[1] = instruction->sources[0];
        instruction->sources[1] = instruction->results[0];
    }
}

static void select_halves(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    unsigned count = source_count(instruction->opcode);
    Operand *result = &instruction->results[0];
    bool selects_result = instruction->opcode->format != MIX && result->width == 16;
    unsigned high = kg_gfx_sim_take_list(syntax, MODIFIER_OP_SEL, count + selects_result, 0);
    for (unsigned i = 0; i < count; i++)
        if (high >> i & 1 && instruction->sources[i].width == 16)
            instruction->sources[i].shift[0] = 16;
    if (high >> count) {
        result->shift[0] = 16;
        result->rest = REST_KEPT;
        instruction->places_result = true;
    } else if (selects_result && result->rest != REST_KEPT) {
        result->rest = REST_UNKNOWN; // the guide says kept, and LLVM relies on nothing
    }
}

static void select_packed_halves(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    unsigned count = source_count(opcode);
    for (unsigned half = 0; half < 2; half++) {
        unsigned high = kg_gfx_sim_take_list(syntax, MODIFIER_OP_SEL + half, count, half ? 7 : 0);
        instruction->places_result = high & 1;
        unsigned negated = is_float(opcode->result)
                               ? kg_gfx_sim_take_list(syntax, MODIFIER_NEG_LO + half, count, 0)
                               : 0;
        for (unsigned i = 0; i < count; i++) {
            Operand *source = &instruction->sources[i];
            source->shift[half] = high >> i & 1 ? source->width : 0;
            source->negate[half] = negated >> i & 1;
            bool used = !half || opcode->operation != MOVE;
            if (used && source->shift[half] == 32 && source->kind != REGISTERS && source->bits)
                ILLEGAL(syntax->session, source->location,
                        "a constant fills the low half only; select that with op_sel_hi");
            if (source->shift[half] == 32 && is_scalar(source) && is_on(syntax->session, GFX1250))
                ILLEGAL(
                    syntax->session, source->location,
                    "gfx1250 reads only the low half of a scalar here; select that with op_sel_hi");
        }
    }
}

static void select_field(Syntax *syntax, ModifierName name, Operand *operand) {
    unsigned select = (unsigned)kg_gfx_sim_take_modifier(syntax, name, SELECT_DWORD);
    if (select == SELECT_DWORD)
        return;
    bool word = select >= SELECT_WORD_0;
    operand->width = word ? 16 : 8;
    operand->shift[0] += (uint8_t)(word ? (select - SELECT_WORD_0) * 16 : select * 8);
}

static void select_subwords(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    Operand *result = &instruction->results[0];
    for (unsigned i = 0; i < 2 && instruction->opcode->sources[i]; i++)
        select_field(syntax, MODIFIER_SRC0_SEL + i, &instruction->sources[i]);
    if (!is_vector(result))
        return;
    bool whole = !has_modifier(syntax, MODIFIER_DST_SEL) ||
                 syntax->modifiers[MODIFIER_DST_SEL].value == SELECT_DWORD;
    select_field(syntax, MODIFIER_DST_SEL, result);
    int64_t rest = kg_gfx_sim_take_modifier(syntax, MODIFIER_DST_UNUSED, REST_KEPT);
    result->rest = whole ? REST_ZERO : (uint8_t)rest;
    instruction->places_result = !whole;
}

static void decode_lane_move(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    bool writes = instruction->opcode->operation == WRITE_LANE;
    instruction->results[0] = take_value(syntax, writes ? ALLOW_VGPR : ALLOW_SGPR, U32);
    unsigned constants = is_on(syntax->session, GFX12) ? ALLOW_CONSTANT : ALLOW_INLINE;
    instruction->sources[0] = take_value(syntax, writes ? ALLOW_SGPR | constants : ALLOW_VGPR, U32);
    if (instruction->opcode->sources[1])
        instruction->sources[1] = take_value(syntax, ALLOW_SGPR | ALLOW_INLINE, U32);
}

// The flags say whether to read inactive lanes, and otherwise whether they give 0.
static void decode_permutation(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    Operand *results = instruction->results, *sources = instruction->sources;
    unsigned count = source_count(instruction->opcode);
    results[0] = take_registers(syntax, ALLOW_VGPR, 1);
    for (unsigned i = 0; i < count; i++)
        sources[i] =
            take_registers(syntax, i && count == 3 ? ALLOW_SGPR | ALLOW_CONSTANT : ALLOW_VGPR, 1);
    if (instruction->opcode->operation == PERMUTE_ROWS) {
        instruction->immediate = kg_gfx_sim_take_list(syntax, MODIFIER_OP_SEL, 2, 0);
        return;
    }
    results[1] = sources[0];
    sources[1] = results[0];
    instruction->immediate =
        (kg_gfx_sim_take_modifier(syntax, MODIFIER_FI, 0) ? READS_INACTIVE : 0) |
        (kg_gfx_sim_take_modifier(syntax, MODIFIER_BOUND_CTRL, 0) ? FILLS_ZERO : 0);
}

static bool names_a_half(const Instruction *instruction) {
    return instruction->results[0].half || instruction->sources[0].half ||
           instruction->sources[1].half;
}

static void find_extension(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    for (ModifierName name = MODIFIER_DST_SEL; name <= MODIFIER_SRC1_SEL; name++)
        if (!syntax->suffix && has_modifier(syntax, name))
            syntax->suffix = SUFFIX_SDWA;
    if (!syntax->suffix || syntax->suffix >= SUFFIX_E64_DPP)
        instruction->lane_map = kg_gfx_sim_decode_lane_map(syntax);
    if (instruction->lane_map && !syntax->suffix)
        syntax->suffix = is_on(syntax->session, GFX12) ? SUFFIX_E64_DPP : SUFFIX_DPP;
}

static void decode_arithmetic(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    find_extension(syntax);
    take_results(syntax);
    take_sources(syntax);
    if (is_float(opcode->result) || opcode->flags & SATURATES)
        instruction->clamp = kg_gfx_sim_take_modifier(syntax, MODIFIER_CLAMP, 0);
    if (opcode->operation == BIT_TABLE)
        instruction->immediate = (uint32_t)kg_gfx_sim_take_modifier(syntax, MODIFIER_BITOP3, 0);
    kg_gfx_sim_check_encoding(syntax);
    if (opcode->format == VOP3P)
        select_packed_halves(syntax);
    else if (opcode->format == MIX || opcode->flags & OP_SEL || names_a_half(instruction))
        select_halves(syntax);
    else if (syntax->suffix == SUFFIX_SDWA)
        select_subwords(syntax);
}

void kg_gfx_sim_decode_vector(Syntax *syntax) {
    if (syntax->instruction->opcode->format == LANE)
        decode_lane_move(syntax);
    else if (syntax->instruction->opcode->format == PERMLANE)
        decode_permutation(syntax);
    else if (syntax->instruction->opcode->operation == RECODE)
        kg_gfx_sim_decode_recoding(syntax);
    else if (syntax->instruction->opcode->result)
        decode_arithmetic(syntax);
    kg_gfx_sim_check_constant_bus(syntax);
}
