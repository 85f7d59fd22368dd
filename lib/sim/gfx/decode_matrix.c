// The operands of MFMA and WMMA, and the modifiers that give their types and pick their scales.
#include "sim/gfx/syntax.h"

static void take_factor_types(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    ModifierName format = is_on(syntax->session, GFX9) ? MODIFIER_CBSZ : MODIFIER_A_FORMAT;
    unsigned signs =
        opcode->sources[0] == U8 ? kg_gfx_sim_take_list(syntax, MODIFIER_NEG_LO, 2, 0) : 0;
    bool has_bytes = false;
    for (unsigned i = 0; i < 2; i++) {
        Type type = signs >> i & 1 ? I8 : opcode->sources[i];
        if (opcode->flags & PICKS_FORMATS) {
            type = FP8 + (Type)kg_gfx_sim_take_modifier(syntax, format + i, 0);
            has_bytes |= type_width(type) == 8;
        }
        instruction->factors[i] = type;
    }
    instruction->passes = (uint8_t)(opcode->passes << has_bytes);
}

// An MFMA takes one byte from each lane, and a WMMA all four from the lanes of one row; shift[0]
// has the bit or the lane where they start.
static void take_scales(Syntax *syntax) {
    bool mfma = is_on(syntax->session, GFX9);
    unsigned low = mfma ? kg_gfx_sim_take_list(syntax, MODIFIER_OP_SEL, 2, 0) : 0;
    unsigned high = mfma ? kg_gfx_sim_take_list(syntax, MODIFIER_OP_SEL_HI, 2, 0) : 0;
    for (unsigned i = 0; i < 2; i++) {
        Operand *scale = &syntax->instruction->sources[FIRST_SCALE + i];
        *scale = take_registers(syntax, mfma ? ALLOW_VGPR : ALLOW_VGPR | ALLOW_SGPR, 1);
        scale->shift[0] = (uint8_t)(8 * (low >> i & 1) + 16 * (high >> i & 1) +
                                    16 * kg_gfx_sim_take_modifier(syntax, MODIFIER_A_SCALE + i, 0));
    }
}

void kg_gfx_sim_decode_matrix(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    Operand *d = &instruction->results[0], *c = &instruction->sources[2];
    unsigned size = opcode->detail, lanes = syntax->session->chip->lanes;
    unsigned count = registers_for(size * size / lanes * type_width(opcode->result));
    take_factor_types(syntax);
    *d = take_registers(syntax, ALLOW_ANY_VECTOR, count);
    for (unsigned i = 0; i < 2; i++)
        instruction->sources[i] = take_registers(
            syntax, ALLOW_ANY_VECTOR,
            registers_for(size * opcode->depth / lanes * type_width(instruction->factors[i])));
    *c = kg_gfx_sim_take_operand(syntax, same_file(d) | ALLOW_INLINE, opcode->result, count);
    if (count > 4 && overlap(c, d) && c->first != d->first)
        ILLEGAL(syntax->session, c->location, "C must be the destination, or lie apart from it");
    if (opcode->flags & SCALED)
        take_scales(syntax);
    if (opcode->sources[0] == U8)
        instruction->clamp = kg_gfx_sim_take_modifier(syntax, MODIFIER_CLAMP, 0);
    kg_gfx_sim_take_modifier(syntax, MODIFIER_A_REUSE, 0);
    kg_gfx_sim_take_modifier(syntax, MODIFIER_B_REUSE, 0);
}
