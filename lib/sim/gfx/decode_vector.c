// Vector arithmetic: its operands, the modifiers that pick fields of them, and the limits of the
// encodings. The sources stay in their written order throughout.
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

// The short encodings always use VCC, so their text may leave it out.
static Operand take_mask(Syntax *syntax) {
    const Opcode *opcode = syntax->instruction->opcode;
    unsigned full = 1 + !!(opcode->flags & CARRY_OUT) + source_count(opcode);
    Operand mask = syntax->operand_count < full && opcode->format != VOP3
                       ? implicit_operand(VCC)
                       : kg_gfx_sim_take_operand(syntax, ALLOW_SGPR, U64, 2);
    mask.width = 1;
    return mask;
}

static void take_results(Syntax *syntax) {
    const Opcode *opcode = syntax->instruction->opcode;
    Operand *results = syntax->instruction->results;
    if (opcode->result == MASK)
        results[0] = take_mask(syntax);
    else
        results[0] =
            take_value(syntax, opcode->flags & TO_AGPR ? ALLOW_AGPR : ALLOW_VGPR, opcode->result);
    if (opcode->flags & CARRY_OUT)
        results[1] = take_mask(syntax);
    if (opcode->flags & WRITES_EXEC)
        results[2] = implicit_operand(EXEC);
    if (opcode->flags & KEEPS_HALF)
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
    if (opcode->operation == CONVERT)
        source->shift[0] = opcode->detail;
}

// A list with an item for each source, and perhaps one for the destination.
static unsigned take_list(Syntax *syntax, ModifierName name, unsigned items, unsigned absent) {
    if (has_modifier(syntax, name) && syntax->modifiers[name].value >> items)
        ILLEGAL(syntax->session, syntax->modifiers[name].location, "this list is too long");
    return (unsigned)kg_gfx_sim_take_modifier(syntax, name, absent);
}

static void take_sources(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    unsigned count = source_count(opcode);
    unsigned halves = opcode->format == MIX ? take_list(syntax, MODIFIER_OP_SEL_HI, count, 0) : 0;
    instruction->places_result = halves & 1;
    for (unsigned i = 0; i < count; i++) {
        take_source(syntax, i, halves >> i & 1 ? F16 : written_type(opcode, i));
        instruction->sources[i].widen = halves >> i & 1;
    }
    if (opcode->flags & ACCUMULATES)
        instruction->sources[count] = instruction->results[0];
    if (opcode->flags & READS_FLAG) {
        instruction->sources[count] = implicit_operand(VCC);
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
    unsigned high = take_list(syntax, MODIFIER_OP_SEL, count + selects_result, 0);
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
        unsigned high = take_list(syntax, MODIFIER_OP_SEL + half, count, half ? 7 : 0);
        instruction->places_result = high & 1;
        unsigned negated =
            is_float(opcode->result) ? take_list(syntax, MODIFIER_NEG_LO + half, count, 0) : 0;
        for (unsigned i = 0; i < count; i++) {
            Operand *source = &instruction->sources[i];
            source->shift[half] = high >> i & 1 ? source->width : 0;
            source->negate[half] = negated >> i & 1;
            bool used = !half || opcode->operation != MOVE;
            if (used && source->shift[half] == 32 && source->kind == INLINE && source->bits)
                ILLEGAL(syntax->session, source->location,
                        "a constant fills the low half only; select that with op_sel_hi");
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

static bool is_short_format(Format format) {
    return format == VOP1 || format == VOP2 || format == VOPC;
}

static bool is_vcc_or_no_mask(const Operand *operand) {
    return operand->width != 1 || operand->first == VCC;
}

static bool masks_are_vcc(const Instruction *instruction) {
    return is_vcc_or_no_mask(&instruction->results[0]) &&
           is_vcc_or_no_mask(&instruction->results[1]) &&
           is_vcc_or_no_mask(&instruction->sources[2]);
}

static bool fits_32_bits(const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    for (unsigned i = 0; i < 3; i++) {
        const Operand *source = &instruction->sources[i];
        // The assembler folds the modifiers of a constant into it.
        if (source->kind == REGISTERS && (source->negate[0] || source->absolute))
            return false;
    }
    return is_short_format(opcode->format) && !instruction->clamp && masks_are_vcc(instruction) &&
           (!opcode->sources[1] || opcode->flags & LITERAL_1 ||
            is_vector(&instruction->sources[1]));
}

// SDWA and DPP extend the 32-bit encodings.
static bool fits_extension(const Instruction *instruction, Suffix suffix) {
    const Opcode *opcode = instruction->opcode;
    for (unsigned i = 0; i < 2 && opcode->sources[i]; i++)
        if (type_width(opcode->sources[i]) == 64 ||
            (suffix == SUFFIX_DPP && !is_vector(&instruction->sources[i])))
            return false;
    if (!is_short_format(opcode->format) || type_width(opcode->result) == 64)
        return false;
    if (suffix == SUFFIX_DPP)
        return instruction->lane_map && opcode->format != VOPC && !instruction->clamp &&
               masks_are_vcc(instruction);
    return !(opcode->flags & ACCUMULATES) && (opcode->format == VOPC || masks_are_vcc(instruction));
}

static bool has_one_encoding(const Opcode *opcode) {
    return opcode->operation == SWAP || (opcode->format == VOP1 && opcode->flags & FROM_AGPR);
}

static void check_encoding(Syntax *syntax) {
    const Instruction *instruction = syntax->instruction;
    Suffix suffix = syntax->suffix;
    if ((suffix == SUFFIX_E32 && !fits_32_bits(instruction)) ||
        (suffix >= SUFFIX_E64 && has_one_encoding(instruction->opcode)) ||
        (suffix >= SUFFIX_SDWA && !fits_extension(instruction, suffix)))
        ILLEGAL(syntax->session, instruction->location, "these operands do not fit this encoding");
    for (unsigned i = 0; i < 3; i++)
        if (instruction->sources[i].kind == LITERAL &&
            (suffix > SUFFIX_E32 || !fits_32_bits(instruction)))
            ILLEGAL(syntax->session, instruction->sources[i].location,
                    "only the 32-bit encoding has room for a literal, and this is not one");
}

static void check_constant_bus(Syntax *syntax) {
    const Instruction *instruction = syntax->instruction;
    const Operand *first = NULL;
    for (const Operand *source = instruction->sources; source < instruction->sources + SOURCE_COUNT;
         source++) {
        if ((source->kind != LITERAL && !is_scalar(source)) ||
            (instruction->opcode->operation == WRITE_LANE && source->first == M0 &&
             source != instruction->sources))
            continue;
        if (first && (first->first != source->first || first->count != source->count ||
                      first->bits != source->bits))
            ILLEGAL(syntax->session, source->location ? source->location : first->location,
                    "the constant bus carries one scalar register or literal, and this makes two");
        first = source;
    }
}

static void check_shift_count(Syntax *syntax) {
    const Instruction *instruction = syntax->instruction;
    if (instruction->opcode->operation == SHIFT_ADD && instruction->opcode->result == U64 &&
        instruction->sources[1].bits > 4)
        ILLEGAL(syntax->session, instruction->sources[1].location,
                "the hardware shifts by at most 4 here");
}

static void decode_lane_move(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    bool writes = instruction->opcode->operation == WRITE_LANE;
    instruction->results[0] = take_value(syntax, writes ? ALLOW_VGPR : ALLOW_SGPR, U32);
    instruction->sources[0] =
        take_value(syntax, writes ? ALLOW_SGPR | ALLOW_INLINE : ALLOW_VGPR, U32);
    if (instruction->opcode->sources[1])
        instruction->sources[1] = take_value(syntax, ALLOW_SGPR | ALLOW_INLINE, U32);
}

static void decode_arithmetic(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    for (ModifierName name = MODIFIER_DST_SEL; name <= MODIFIER_SRC1_SEL; name++)
        if (!syntax->suffix && has_modifier(syntax, name))
            syntax->suffix = SUFFIX_SDWA;
    if (!syntax->suffix || syntax->suffix == SUFFIX_DPP)
        instruction->lane_map = kg_gfx_sim_decode_lane_map(syntax);
    if (instruction->lane_map)
        syntax->suffix = SUFFIX_DPP;
    take_results(syntax);
    take_sources(syntax);
    if (is_float(opcode->result) || opcode->flags & SATURATES)
        instruction->clamp = kg_gfx_sim_take_modifier(syntax, MODIFIER_CLAMP, 0);
    check_encoding(syntax);
    if (opcode->format == VOP3P)
        select_packed_halves(syntax);
    else if (opcode->format == MIX || opcode->flags & OP_SEL)
        select_halves(syntax);
    else if (syntax->suffix == SUFFIX_SDWA)
        select_subwords(syntax);
    check_shift_count(syntax);
}

void kg_gfx_sim_decode_vector(Syntax *syntax) {
    if (syntax->instruction->opcode->format == LANE)
        decode_lane_move(syntax);
    else if (syntax->instruction->opcode->result)
        decode_arithmetic(syntax);
    check_constant_bus(syntax);
}
