// Gives a statement its meaning: finds the opcode, and takes the operands that its format has.
// Scalar arithmetic is here; the other formats have files of their own.
#include "sim/gfx/syntax.h"

static Operand take_scalar(Syntax *syntax, unsigned allowed, Type type) {
    return kg_gfx_sim_take_operand(syntax, allowed, type, registers_for(type_width(type)));
}

static Operand take_scalar_source(Syntax *syntax, Type type) {
    if (syntax->instruction->opcode->format != SOPK)
        return take_scalar(syntax, ALLOW_SGPR | ALLOW_CONSTANT, type);
    if (type_width(type) != 16)
        return take_scalar(syntax, ALLOW_SGPR, type);
    int64_t value = type == I16 ? kg_gfx_sim_take_immediate(syntax, INT16_MIN, INT16_MAX)
                                : kg_gfx_sim_take_immediate(syntax, 0, UINT16_MAX);
    return (Operand){.kind = INLINE, .bits = (uint16_t)value, .width = 16};
}

static void decode_scalar(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    Operand *results = instruction->results, *sources = instruction->sources;
    results[0] = opcode->result == MASK ? implicit_operand(SCC, 1)
                                        : take_scalar(syntax, ALLOW_SGPR, opcode->result);
    unsigned count = 0;
    const Operand *literal = NULL;
    for (; count < 3 && opcode->sources[count]; count++) {
        Operand *source = &sources[count];
        *source = take_scalar_source(syntax, opcode->sources[count]);
        if (source->kind != LITERAL)
            continue;
        if (literal && literal->bits != source->bits)
            ILLEGAL(syntax->session, source->location, "an instruction has room for one literal");
        literal = source;
    }
    if (opcode->operation == CONVERT)
        sources[0].shift[0] = opcode->detail;
    if (opcode->flags & ACCUMULATES)
        sources[count++] = results[0];
    if (opcode->flags & READS_FLAG)
        sources[count] = implicit_operand(SCC, 1);
    if (opcode->flags & WRITES_EXEC)
        sources[count] = results[2] = implicit_operand(EXEC, results[0].width);
    if (opcode->flags & (SCC_NONZERO | SCC_OVERFLOW | SCC_CHOICE))
        results[1] = implicit_operand(SCC, 1);
}

static void decode_operands(Syntax *syntax) {
    Format format = syntax->instruction->opcode->format;
    if (is_scalar_alu(format))
        decode_scalar(syntax);
    else if (is_vector_alu(format))
        kg_gfx_sim_decode_vector(syntax);
    else if (format == MFMA)
        kg_gfx_sim_decode_matrix(syntax);
    else
        kg_gfx_sim_decode_memory(syntax);
}

static Suffix strip_suffix(Word *mnemonic) {
    static const char *const suffixes[] = {[SUFFIX_E32] = "_e32",
                                           [SUFFIX_E64] = "_e64",
                                           [SUFFIX_SDWA] = "_sdwa",
                                           [SUFFIX_E64_DPP] = "_e64_dpp",
                                           [SUFFIX_DPP] = "_dpp"};
    for (Suffix suffix = SUFFIX_E32; suffix <= SUFFIX_DPP && mnemonic->text[0] == 'v'; suffix++) {
        uint32_t length = (uint32_t)strlen(suffixes[suffix]);
        if (mnemonic->length > length &&
            !memcmp(mnemonic->text + mnemonic->length - length, suffixes[suffix], length)) {
            mnemonic->length -= length;
            return suffix;
        }
    }
    return NO_SUFFIX;
}

static const Opcode *find_spelling(Session *session, const KgMap *opcodes, const char *prefix,
                                   Word stem, const char *suffix) {
    const char *name = kg_format(session->arena, "%s%.*s%s", prefix, WORD_TEXT(stem), suffix);
    return kg_gfx_sim_find_opcode(opcodes, name, strlen(name));
}

static const char dual_prefix[] = "v_dual_";

static bool is_dual(const Session *session, Word mnemonic) {
    return is_on(session, GFX12) && mnemonic.length > strlen(dual_prefix) &&
           !memcmp(mnemonic.text, dual_prefix, strlen(dual_prefix));
}

// Half of a dual instruction is the single one of that name.
static const Opcode *find_opcode(Session *session, const KgMap *opcodes, Word stem) {
    const Opcode *opcode = kg_gfx_sim_find_opcode(opcodes, stem.text, stem.length);
    if (opcode || !is_dual(session, stem))
        return opcode;
    stem.text += strlen(dual_prefix);
    stem.length -= (uint32_t)strlen(dual_prefix);
    opcode = find_spelling(session, opcodes, "v_", stem, "");
    bool plain = opcode && opcode->format <= VOP3 && opcode->operation <= FUSED &&
                 type_width(opcode->result) >= 32 && !(opcode->flags & CARRY_OUT);
    return plain ? opcode : NULL;
}

// The modifier `lds` makes another instruction of a load.
static void take_lds_modifier(Syntax *syntax, const KgMap *opcodes) {
    const Opcode *opcode = find_spelling(syntax->session, opcodes, "", syntax->mnemonic, " lds");
    if (opcode) {
        syntax->instruction->opcode = opcode;
        kg_gfx_sim_take_modifier(syntax, MODIFIER_LDS, 0);
    }
}

static Instruction decode_single(Cursor *cursor, const KgMap *opcodes, Word mnemonic,
                                 Word *target) {
    Session *session = cursor->session;
    Instruction instruction = {.location = mnemonic.location,
                               .length = (uint32_t)(cursor->end - mnemonic.text)};
    Syntax syntax = {.session = session, .instruction = &instruction, .mnemonic = mnemonic};
    syntax.suffix = strip_suffix(&syntax.mnemonic);
    instruction.opcode = find_opcode(session, opcodes, syntax.mnemonic);
    if (!instruction.opcode)
        REFUSE(session, mnemonic.location, "the %s simulator does not know the instruction '%.*s'",
               session->chip->name, WORD_TEXT(mnemonic));
    if (instruction.opcode->format == SOPP) {
        kg_gfx_sim_decode_control(cursor, &syntax, target);
    } else {
        kg_gfx_sim_parse_operands(cursor, &syntax);
        if (has_modifier(&syntax, MODIFIER_LDS))
            take_lds_modifier(&syntax, opcodes);
        decode_operands(&syntax);
    }
    kg_gfx_sim_refuse_leftovers(&syntax);
    if (instruction.opcode->flags & REVERSED) {
        Operand *pair = &instruction.sources[instruction.opcode->format == DS ? DATA : 0];
        Operand first = pair[0];
        pair[0] = pair[1];
        pair[1] = first;
    }
    kg_gfx_sim_classify(session->chip, &instruction);
    return instruction;
}

Instruction kg_gfx_sim_decode(Cursor *cursor, const KgMap *opcodes, Word mnemonic, Word *target) {
    Session *session = cursor->session;
    if (!is_dual(session, mnemonic))
        return decode_single(cursor, opcodes, mnemonic, target);
    Cursor left = *cursor;
    for (left.end = left.at; left.end < cursor->end && strncmp(left.end, "::", 2) != 0;)
        left.end++;
    cursor->at = left.end + (left.end < cursor->end ? 2 : 0);
    Word other = kg_gfx_sim_word(cursor);
    if (!is_dual(session, other))
        REFUSE(session, other.location, "expected '::' and the other half of a dual instruction");
    Instruction first = decode_single(&left, opcodes, mnemonic, target);
    Instruction second = decode_single(cursor, opcodes, other, target);
    first.is_dual = second.is_dual = true;
    first.length = (uint32_t)(cursor->end - mnemonic.text);
    first.partner = kg_copy(session->arena, &second, sizeof second);
    kg_gfx_sim_check_dual(session, &first);
    return first;
}
