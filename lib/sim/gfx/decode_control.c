// Branches, waits, barriers and hints. Several have a syntax of their own.
#include "sim/gfx/syntax.h"

// A field of all ones is how an instruction says not to wait. Scalar accesses complete in any
// order, so only 0 says which are done.
static void set_wait(Instruction *instruction, Queue queue, int64_t count, int64_t all_ones) {
    bool tells = count != all_ones && (queue != SCALAR_QUEUE || !count);
    instruction->waits[queue] = tells ? (uint8_t)count : NO_WAIT;
}

// LDS and scalar memory share lgkmcnt, and a bound on their sum bounds each.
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
    set_wait(syntax->instruction, LOAD_QUEUE, vmcnt, 63);
    set_wait(syntax->instruction, LDS_QUEUE, lgkmcnt, 15);
    set_wait(syntax->instruction, SCALAR_QUEUE, lgkmcnt, 15);
}

static void decode_split_wait(Syntax *syntax) {
    const Opcode *opcode = syntax->instruction->opcode;
    int64_t most = opcode->detail == SCALAR_QUEUE ? 31 : 63;
    int64_t count = kg_gfx_sim_take_immediate(syntax, 0, opcode->variant ? most << 8 | most : most);
    if (opcode->variant) {
        set_wait(syntax->instruction, opcode->variant, count & most, most);
        count >>= 8;
    }
    set_wait(syntax->instruction, opcode->detail, count, most);
}

static bool at_field(Cursor cursor) {
    Word word = kg_gfx_sim_word(&cursor);
    return word.length && kg_gfx_sim_accept(&cursor, '(');
}

// The fields only tune the timing.
static void skip_delays(Cursor *cursor) {
    do {
        Word field = kg_gfx_sim_word(cursor);
        if (!word_is(field, "instid0") && !word_is(field, "instskip") && !word_is(field, "instid1"))
            REFUSE(cursor->session, field.location, "s_delay_alu has no such field");
        kg_gfx_sim_expect(cursor, '(');
        kg_gfx_sim_word(cursor);
        kg_gfx_sim_expect(cursor, ')');
    } while (kg_gfx_sim_accept(cursor, '|'));
}

static uint32_t dependency_field(Session *session, Word name) {
    static const struct {
        const char *name;
        uint32_t mask;
    } fields[] = {{"depctr_sa_sdst", SALU_WRITES_FIELD}, {"depctr_va_vcc", VALU_VCC_FIELD},
                  {"depctr_va_sdst", VALU_WRITES_FIELD}, {"depctr_vm_vsrc", 7 << 2},
                  {"depctr_hold_cnt", 1 << 7},           {"depctr_va_ssrc", 1 << 8},
                  {"depctr_va_vdst", 15 << 12}};
    for (size_t i = 0; i < KG_COUNT_OF(fields); i++)
        if (word_is(name, fields[i].name))
            return fields[i].mask;
    REFUSE(session, name.location, "s_wait_alu has no such field");
}

static uint32_t parse_dependencies(Cursor *cursor) {
    uint32_t bits = UINT16_MAX;
    while (at_field(*cursor)) {
        Word name = kg_gfx_sim_word(cursor);
        uint32_t mask = dependency_field(cursor->session, name), unit = mask & -mask;
        kg_gfx_sim_expect(cursor, '(');
        int64_t value = kg_gfx_sim_integer(cursor);
        if (value < 0 || value > mask / unit)
            ILLEGAL(cursor->session, name.location, "this field holds 0 to %u", mask / unit);
        kg_gfx_sim_expect(cursor, ')');
        kg_gfx_sim_accept(cursor, '&');
        bits = (bits & ~mask) | (uint32_t)value * unit;
    }
    return bits;
}

static bool accept_text(Cursor *cursor, const char *text) {
    Cursor after = *cursor;
    for (; *text; text++)
        if (*text != ' ' && !kg_gfx_sim_accept(&after, *text))
            return false;
    *cursor = after;
    return true;
}

// The two that LLVM makes, the mode of replay and rounding to nearest, change nothing here.
static void expect_setting(Cursor *cursor) {
    KgLocation location = kg_gfx_sim_here(cursor);
    if (!accept_text(cursor, "hwreg(HW_REG_WAVE_MODE, 25, 1), 1") &&
        !accept_text(cursor, "hwreg(HW_REG_WAVE_MODE, 2, 2), 0"))
        REFUSE(cursor->session, location, "the simulator does not model this setting");
}

static void expect_message(Cursor *cursor) {
    if (!accept_text(cursor, "sendmsg(MSG_DEALLOC_VGPRS)"))
        REFUSE(cursor->session, kg_gfx_sim_here(cursor),
               "the simulator does not model this message");
}

// Returns whether the operands were of a form that only this instruction has.
static bool parse_special(Cursor *cursor, Syntax *syntax) {
    Operation operation = syntax->instruction->opcode->operation;
    if (operation == SETTING)
        expect_setting(cursor);
    else if (operation == MESSAGE)
        expect_message(cursor);
    else if (operation == DELAY && at_field(*cursor))
        skip_delays(cursor);
    else if (operation == WAIT_ALU && at_field(*cursor))
        syntax->instruction->immediate = parse_dependencies(cursor);
    else
        return false;
    return true;
}

static void take_workgroup_barrier(Syntax *syntax) {
    if (kg_gfx_sim_take_immediate(syntax, INT16_MIN, INT16_MAX) != -1)
        REFUSE(syntax->session, syntax->operands[0].operand.location,
               "the simulator has only the workgroup's barrier, -1");
}

void kg_gfx_sim_decode_control(Cursor *cursor, Syntax *syntax, Word *target) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    Operation operation = opcode->operation;
    memset(instruction->waits, NO_WAIT, sizeof instruction->waits);
    if (is_branch(opcode))
        *target = kg_gfx_sim_symbol(cursor);
    bool special = parse_special(cursor, syntax);
    kg_gfx_sim_parse_operands(cursor, syntax);
    if (special)
        return;
    if (operation == WAIT)
        decode_wait(syntax);
    else if (operation == WAIT_FOR)
        decode_split_wait(syntax);
    else if (operation == SIGNAL_BARRIER || operation == AWAIT_BARRIER)
        take_workgroup_barrier(syntax);
    else if (opcode->detail)
        instruction->sources[0] = opcode->detail == SCC ? implicit_operand(SCC, 1)
                                                        : implicit_mask(syntax, opcode->detail);
    else if (operation == NOP) // it has 16 bits, of which the hardware reads few
        instruction->immediate = (uint32_t)kg_gfx_sim_take_immediate(
            syntax, 0, is_on(syntax->session, GFX12) ? 127 : 15);
    else if (opcode->sources[0] || operation == DELAY || operation == WAIT_ALU)
        instruction->immediate = (uint32_t)kg_gfx_sim_take_immediate(syntax, 0, UINT16_MAX);
}
