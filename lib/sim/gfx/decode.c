// Gives a statement its meaning: finds the opcode, and takes the operands that its format has.
// Vector arithmetic, with its many encodings, is in decode_vector.c.
#include "sim/gfx/syntax.h"

static Operand take_registers(Syntax *syntax, unsigned allowed, unsigned count) {
    return kg_gfx_sim_take_operand(syntax, allowed, U32, count);
}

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
    results[0] = opcode->result == MASK ? implicit_operand(SCC)
                                        : take_scalar(syntax, ALLOW_SGPR, opcode->result);
    unsigned count = 0;
    for (; count < 2 && opcode->sources[count]; count++)
        sources[count] = take_scalar_source(syntax, opcode->sources[count]);
    if (sources[0].kind == LITERAL && sources[1].kind == LITERAL &&
        sources[0].bits != sources[1].bits)
        ILLEGAL(syntax->session, sources[1].location, "an instruction has room for one literal");
    if (opcode->flags & ACCUMULATES)
        sources[count++] = results[0];
    if (opcode->flags & READS_FLAG)
        sources[count] = implicit_operand(SCC);
    if (opcode->flags & WRITES_EXEC)
        sources[count] = results[2] = implicit_operand(EXEC);
    if (opcode->flags & (SCC_NONZERO | SCC_OVERFLOW | SCC_CHOICE))
        results[1] = implicit_operand(SCC);
}

static void decode_wait(Syntax *syntax) {
    int64_t vmcnt = 63, lgkmcnt = 15;
    if (!syntax->present) {
        int64_t fields = kg_gfx_sim_take_immediate(syntax, 0, UINT16_MAX);
        vmcnt = (fields & 15) | fields >> 14 << 4;
        lgkmcnt = fields >> 8 & 15;
    }
    vmcnt = kg_gfx_sim_take_modifier(syntax, MODIFIER_VMCNT, vmcnt);
    lgkmcnt = kg_gfx_sim_take_modifier(syntax, MODIFIER_LGKMCNT, lgkmcnt);
    kg_gfx_sim_take_modifier(syntax, MODIFIER_EXPCNT, 0);
    // A field of all ones is how the instruction says not to wait.
    syntax->instruction->vmcnt = vmcnt == 63 ? NO_WAIT : (uint8_t)vmcnt;
    syntax->instruction->lgkmcnt = lgkmcnt == 15 ? NO_WAIT : (uint8_t)lgkmcnt;
}

static void decode_control(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    if (opcode->operation == WAIT)
        decode_wait(syntax);
    else if (opcode->detail)
        instruction->sources[0] = implicit_operand(opcode->detail);
    else if (opcode->sources[0]) // s_nop has 16 bits, of which the hardware reads four
        instruction->immediate = (uint32_t)kg_gfx_sim_take_immediate(
            syntax, 0, opcode->operation == NOP ? 15 : UINT16_MAX);
}

static int32_t take_offset(Syntax *syntax, int32_t low, int32_t high) {
    int32_t offset = (int32_t)kg_gfx_sim_take_modifier(syntax, MODIFIER_OFFSET, 0);
    if (offset < low || offset > high)
        ILLEGAL(syntax->session, syntax->modifiers[MODIFIER_OFFSET].location,
                "offset %d would be altered: this field holds %d to %d", offset, low, high);
    return offset;
}

static unsigned data_registers(const Opcode *opcode) {
    return registers_for(opcode->detail * 8U);
}

static void take_data(Syntax *syntax, unsigned allowed) {
    Instruction *instruction = syntax->instruction;
    Operand data = take_registers(syntax, allowed, data_registers(instruction->opcode));
    if (instruction->opcode->operation == STORE)
        instruction->sources[DATA] = data;
    else
        instruction->results[0] = data;
}

static void decode_scalar_memory(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    if (!instruction->opcode->detail)
        return;
    bool buffered = instruction->opcode->flags & BUFFERED;
    take_data(syntax, ALLOW_SGPR);
    if (instruction->results[0].first >= M0)
        ILLEGAL(syntax->session, instruction->results[0].location,
                "a scalar load cannot write m0 or exec");
    instruction->sources[BASE] = take_registers(syntax, ALLOW_SGPR, buffered ? 4 : 2);
    int32_t high = (1 << 20) - 1, low = buffered ? 0 : -high - 1;
    if (syntax->operand_count > 2 && syntax->operands[2].notation) {
        instruction->offsets[0] = (int32_t)kg_gfx_sim_take_immediate(syntax, low, high);
    } else if (syntax->operand_count > 2) {
        instruction->sources[SCALAR_OFFSET] = take_registers(syntax, ALLOW_SGPR, 1);
        instruction->offsets[0] = take_offset(syntax, low, high);
    }
    kg_gfx_sim_take_modifier(syntax, MODIFIER_GLC, 0);
}

// Memory is coherent here, so these change nothing.
static void take_cache_policy(Syntax *syntax) {
    for (ModifierName name = MODIFIER_SC0; name <= MODIFIER_NT; name++)
        kg_gfx_sim_take_modifier(syntax, name, 0);
}

static void decode_buffer(Syntax *syntax) {
    Operand *sources = syntax->instruction->sources;
    take_cache_policy(syntax);
    if (!syntax->instruction->opcode->detail)
        return;
    take_data(syntax, ALLOW_ANY_VECTOR);
    bool offen = kg_gfx_sim_take_modifier(syntax, MODIFIER_OFFEN, 0);
    sources[ADDRESS] = take_registers(syntax, offen ? ALLOW_VGPR : ALLOW_OFF, 1);
    sources[BASE] = take_registers(syntax, ALLOW_SGPR, 4);
    sources[SCALAR_OFFSET] = take_registers(syntax, ALLOW_SGPR | ALLOW_INLINE, 1);
    syntax->instruction->offsets[0] = take_offset(syntax, 0, 4095);
}

static void decode_flat(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    bool store = instruction->opcode->operation == STORE;
    bool scratch = instruction->opcode->format == SCRATCH;
    bool based = syntax->operand_count > 2 && syntax->operands[2].operand.kind != ABSENT;
    if (!store)
        take_data(syntax, ALLOW_ANY_VECTOR);
    instruction->sources[ADDRESS] =
        take_registers(syntax, ALLOW_VGPR | (scratch ? ALLOW_OFF : 0), based || scratch ? 1 : 2);
    if (store)
        take_data(syntax, ALLOW_ANY_VECTOR);
    instruction->sources[BASE] = take_registers(syntax, ALLOW_SGPR | ALLOW_OFF, scratch ? 1 : 2);
    instruction->offsets[0] = take_offset(syntax, -4096, 4095);
    take_cache_policy(syntax);
}

static unsigned same_file(const Operand *operand) {
    return operand->first >= FIRST_AGPR ? ALLOW_AGPR : ALLOW_VGPR;
}

static void decode_lds(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    Operand *sources = instruction->sources;
    bool pair = opcode->flags & PAIR;
    unsigned count = data_registers(opcode);
    if (opcode->operation != STORE)
        instruction->results[0] = take_registers(syntax, ALLOW_ANY_VECTOR, count << pair);
    sources[ADDRESS] = take_registers(syntax, ALLOW_VGPR, 1);
    if (opcode->operation != LOAD)
        sources[DATA] = take_registers(
            syntax,
            opcode->operation == STORE ? ALLOW_ANY_VECTOR : same_file(&instruction->results[0]),
            count);
    if (opcode->operation == STORE && pair)
        sources[SECOND_DATA] = take_registers(syntax, same_file(&sources[DATA]), count);
    if (!pair) {
        instruction->offsets[0] = take_offset(syntax, 0, UINT16_MAX);
        return;
    }
    int32_t unit = opcode->detail * (opcode->flags & STRIDE_64 ? 64 : 1);
    for (unsigned i = 0; i < 2; i++)
        instruction->offsets[i] =
            unit * (int32_t)kg_gfx_sim_take_modifier(syntax, MODIFIER_OFFSET0 + i, 0);
}

static void decode_matrix(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    Operand *d = &instruction->results[0], *c = &instruction->sources[2];
    unsigned count =
        registers_for(opcode->detail * opcode->detail / LANES * type_width(opcode->result));
    *d = take_registers(syntax, ALLOW_ANY_VECTOR, count);
    for (unsigned i = 0; i < 2; i++)
        instruction->sources[i] =
            take_registers(syntax, ALLOW_ANY_VECTOR, opcode->sources[i] == F32 ? 1 : 2);
    *c = kg_gfx_sim_take_operand(syntax, same_file(d) | ALLOW_INLINE, opcode->result, count);
    if (count > 4 && overlap(c, d) && c->first != d->first)
        ILLEGAL(syntax->session, c->location, "C must be the destination, or lie apart from it");
}

static void decode_operands(Syntax *syntax) {
    Format format = syntax->instruction->opcode->format;
    if (is_scalar_alu(format))
        decode_scalar(syntax);
    else if (is_vector_alu(format))
        kg_gfx_sim_decode_vector(syntax);
    else if (format == SOPP)
        decode_control(syntax);
    else if (format == SMEM)
        decode_scalar_memory(syntax);
    else if (format == MFMA)
        decode_matrix(syntax);
    else if (format == MUBUF)
        decode_buffer(syntax);
    else if (format == DS)
        decode_lds(syntax);
    else
        decode_flat(syntax);
}

static Suffix strip_suffix(Word *mnemonic) {
    static const char *const suffixes[] = {[SUFFIX_E32] = "_e32",
                                           [SUFFIX_E64] = "_e64",
                                           [SUFFIX_SDWA] = "_sdwa",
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

Instruction kg_gfx_sim_decode(Cursor *cursor, const KgMap *opcodes, Word mnemonic, Word *target) {
    Session *session = cursor->session;
    Word stem = mnemonic;
    Instruction instruction = {.location = mnemonic.location,
                               .length = (uint32_t)(cursor->end - mnemonic.text)};
    Syntax syntax = {
        .session = session, .instruction = &instruction, .suffix = strip_suffix(&stem)};
    instruction.opcode = kg_gfx_sim_find_opcode(opcodes, stem.text, stem.length);
    if (!instruction.opcode)
        REFUSE(session, mnemonic.location, "the %s simulator does not know the instruction '%.*s'",
               session->chip->name, WORD_TEXT(mnemonic));
    if (is_branch(instruction.opcode))
        *target = kg_gfx_sim_symbol(cursor);
    kg_gfx_sim_parse_operands(cursor, &syntax);
    decode_operands(&syntax);
    kg_gfx_sim_refuse_leftovers(&syntax);
    if (instruction.opcode->flags & REVERSED) {
        Operand first = instruction.sources[0];
        instruction.sources[0] = instruction.sources[1];
        instruction.sources[1] = first;
    }
    kg_gfx_sim_classify(session->chip, &instruction);
    return instruction;
}
