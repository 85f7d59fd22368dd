// Conversions between packed floating-point formats: their operands, and the modifiers that pick a
// byte or a word of one that is less than a register.
#include "sim/gfx/syntax.h"

static Operand take_elements(Syntax *syntax, Type type, unsigned count) {
    unsigned bits = count * type_width(type), allowed = ALLOW_VGPR;
    if (bits <= 32)
        allowed |= ALLOW_SGPR | ALLOW_CONSTANT | (count == 1 && type < FP8 ? ALLOW_MODIFIERS : 0);
    return kg_gfx_sim_take_operand(syntax, allowed, count == 1 && type < FP8 ? type : U32,
                                   registers_for(bits));
}

// Returns how many there are.
static unsigned take_sources(Syntax *syntax) {
    const Opcode *opcode = syntax->instruction->opcode;
    Operand *sources = syntax->instruction->sources;
    unsigned parts = opcode->flags & INTERLEAVED ? 2 : 1, count = 0;
    while (count < parts)
        sources[count++] = take_elements(syntax, opcode->sources[0], opcode->detail / parts);
    if (opcode->flags & STOCHASTIC)
        sources[count++] = take_elements(syntax, U32, 1);
    if (opcode->flags & SCALED)
        sources[count++] = take_elements(syntax, opcode->variant ? U32 : F32, 1);
    return count;
}

static unsigned take_subword(Syntax *syntax, unsigned bits) {
    int64_t first = bits == 8 ? 0 : SELECT_WORD_0;
    int64_t select = kg_gfx_sim_take_modifier(syntax, MODIFIER_SRC0_SEL, SELECT_DWORD);
    if (select != SELECT_DWORD && (select < first || select >= first + 32 / bits))
        ILLEGAL(syntax->session, syntax->modifiers[MODIFIER_SRC0_SEL].location,
                "this instruction reads %u bits", bits);
    return select == SELECT_DWORD ? 0 : (unsigned)(select - first);
}

// op_sel has a bit for each source and then one for the destination. For a byte, gfx9 uses the
// first two for the source or the third and fourth for the destination, and gfx12 has byte_sel.
static void select_fields(Syntax *syntax, unsigned source_count) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    unsigned from = opcode->detail * type_width(opcode->sources[0]);
    unsigned to = opcode->detail * type_width(opcode->result);
    bool byte_sel = is_on(syntax->session, GFX12) && (from == 8 || to == 8);
    unsigned byte = byte_sel ? (unsigned)kg_gfx_sim_take_modifier(syntax, MODIFIER_BYTE_SEL, 0) : 0;
    unsigned list = kg_gfx_sim_take_list(syntax, MODIFIER_OP_SEL, 4, 0);
    if (from < 32) {
        unsigned part = syntax->suffix == SUFFIX_SDWA ? take_subword(syntax, from)
                        : from == 8 && byte_sel       ? byte
                                                      : list % (32 / from);
        instruction->sources[0].shift[0] |= (uint8_t)(part * from);
    }
    if (to < 32) {
        unsigned part = to == 16 ? list >> source_count & 1 : byte_sel ? byte : list >> 2;
        instruction->results[0].shift[0] |= (uint8_t)(part * to);
        instruction->places_result = part || (opcode->result == FP4 && opcode->flags & STOCHASTIC);
    }
}

void kg_gfx_sim_decode_recoding(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    unsigned bits = opcode->detail * type_width(opcode->result);
    if (!syntax->suffix && has_modifier(syntax, MODIFIER_SRC0_SEL))
        syntax->suffix = SUFFIX_SDWA;
    instruction->results[0] =
        kg_gfx_sim_take_operand(syntax, ALLOW_VGPR, bits == 16 ? U16 : U32, registers_for(bits));
    unsigned count = take_sources(syntax);
    kg_gfx_sim_check_encoding(syntax);
    select_fields(syntax, count);
    if (opcode->variant)
        kg_gfx_sim_take_modifier(syntax, MODIFIER_SCALE_SEL, 0);
}
