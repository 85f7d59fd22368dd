// A kernel's instructions as assembly. A comment gives the line of the IR wherever that changes.
#include "target/gfx/passes.h"

enum { COMMENT_COLUMN = 64, INDENT = 8 };

static void print_hexadecimal(KgText *out, uint32_t bits) {
    kg_text_put(out, "0x");
    for (unsigned digit = (kg_bit_length(bits | 1) + 3) / 4; digit--;)
        kg_text_character(out, "0123456789abcdef"[bits >> 4 * digit & 15]);
}

static void print_constant(KgText *out, uint32_t bits, char letter) {
    const char *spelling = letter == 'o' ? "off" : kg_gfx_inline_float(bits);
    if (spelling)
        kg_text_put(out, spelling);
    else if (is_inline_integer(bits))
        kg_text_signed(out, (int32_t)bits);
    else
        print_hexadecimal(out, letter == 'k' ? bits & UINT16_MAX : bits);
}

static void print_register(KgText *out, const KgValueInfo *info) {
    if (info->file == SCALAR && info->physical >= VCC) {
        const char *half = info->physical == VCC ? "vcc_lo" : "vcc_hi";
        kg_text_put(out, info->physical == M0     ? "m0"
                         : info->physical == EXEC ? "exec"
                         : info->size == 2        ? "vcc"
                                                  : half);
        return;
    }
    kg_text_character(out, "sva"[info->file]);
    if (info->size == 1) {
        kg_text_unsigned(out, info->physical);
        return;
    }
    kg_text_character(out, '[');
    kg_text_unsigned(out, info->physical);
    kg_text_character(out, ':');
    kg_text_unsigned(out, info->physical + info->size - 1);
    kg_text_character(out, ']');
}

static void print_operand(KgText *out, const KgValueInfo *info, char letter, unsigned modifiers) {
    if (modifiers & NEGATE)
        kg_text_character(out, '-');
    if (modifiers & ABSOLUTE)
        kg_text_character(out, '|');
    if (info->definition)
        print_register(out, info);
    else
        print_constant(out, operand_bits(info), letter);
    if (modifiers & ABSOLUTE)
        kg_text_character(out, '|');
}

static void print_operands(KgText *out, const KgMachine *machine, const KgInstruction *instruction,
                           uint32_t count) {
    const OpcodeRow *row = row_of(instruction);
    for (uint32_t i = 0; i < count; i++) {
        bool is_result = i < instruction->result_count;
        uint32_t source = i - instruction->result_count;
        const char *letter = is_result ? row->results + i : row->operands + source;
        if (*letter == 'h' || *letter == 'i')
            continue;
        kg_text_put(out, i ? ", " : " ");
        print_operand(out, kg_value(machine, instruction->values[i]), *letter,
                      row->unit == VALU && !is_result ? instruction->flags >> source : 0);
    }
}

static void print_field(KgText *out, const char *key, uint32_t value) {
    if (value) {
        kg_text_put(out, key);
        kg_text_unsigned(out, value);
    }
}

static void print_access(KgText *out, const KgMachine *machine, const KgInstruction *access) {
    print_operands(out, machine, access, value_count(access));
    if (has_trait(access, BUFFER) && !is_constant(machine, access->values[1]))
        kg_text_put(out, " offen");
    if (has_trait(access, TWO_OFFSETS)) {
        print_field(out, " offset0:", access->immediate & MAX_PAIR_OFFSET);
        print_field(out, " offset1:", access->immediate >> 8);
    } else {
        print_field(out, " offset:", access->immediate);
    }
    if (row_of(access)->unit != VMEM)
        return;
    if (access->flags & KG_ACCESS_SCOPED)
        kg_text_put(out, access->flags & KG_ACCESS_DEVICE_SCOPE ? " sc1" : " sc0");
    else if (access->flags & KG_ACCESS_STREAMING)
        kg_text_put(out, " nt");
}

// Without a register, the offset takes the register's place.
static void print_scalar_load(KgText *out, const KgMachine *machine, const KgInstruction *load) {
    if (!is_constant(machine, load->values[2])) {
        print_access(out, machine, load);
        return;
    }
    print_operands(out, machine, load, 2);
    kg_text_put(out, ", ");
    print_hexadecimal(out, load->immediate + kg_value(machine, load->values[2])->maximum);
}

static void print_label(KgText *out, const KgMachine *machine, uint32_t label) {
    kg_text_put(out, ".L");
    kg_text_unsigned(out, machine->index);
    kg_text_character(out, '_');
    kg_text_unsigned(out, label);
}

static void print_control(KgText *out, const KgMachine *machine, const KgInstruction *instruction) {
    static const char *const counters[COUNTER_COUNT] = {" vmcnt(", " lgkmcnt("};
    if (has_trait(instruction, BRANCH)) {
        kg_text_character(out, ' ');
        print_label(out, machine, instruction->immediate);
    } else if (instruction->opcode == S_NOP || instruction->opcode == S_TRAP) {
        kg_text_character(out, ' ');
        kg_text_unsigned(out, instruction->immediate);
    }
    for (Counter counter = 0; instruction->opcode == S_WAITCNT && counter < COUNTER_COUNT;
         counter++) {
        if (wait_count(instruction, counter) == NO_WAIT)
            continue;
        kg_text_put(out, counters[counter]);
        kg_text_unsigned(out, wait_count(instruction, counter));
        kg_text_character(out, ')');
    }
}

static void print_instruction(KgText *out, const KgMachine *machine,
                              const KgInstruction *instruction) {
    const OpcodeRow *row = row_of(instruction);
    kg_text_character(out, '\t');
    kg_text_put(out, row->unit == MATRIX
                         ? machine->chip->matrix_instructions[instruction->immediate].mnemonic
                         : row->mnemonic);
    if (row->traits & SHORT)
        kg_text_put(out, kg_gfx_is_short(machine, instruction) ? "_e32" : "_e64");
    if (row->unit == CONTROL)
        print_control(out, machine, instruction);
    else if (row->unit == SMEM)
        print_scalar_load(out, machine, instruction);
    else if (row->unit == VMEM || row->unit == LDS)
        print_access(out, machine, instruction);
    else
        print_operands(out, machine, instruction, value_count(instruction));
}

void kg_gfx_print_code(KgText *out, const KgMachine *machine) {
    KgText line = {.arena = machine->arena};
    KgLocation location = 0;
    uint32_t shown = 0;
    KG_FOR_EACH (KgInstruction *const, each, &machine->code) {
        const KgInstruction *instruction = *each;
        if (instruction->opcode == LABEL) {
            print_label(out, machine, instruction->immediate);
            kg_text_put(out, ":\n");
            continue;
        }
        line.size = 0;
        print_instruction(&line, machine, instruction);
        kg_text_append(out, line.bytes, line.size);
        uint32_t number = instruction->location == location
                              ? shown
                              : kg_line_of(machine->context, instruction->location);
        location = instruction->location;
        if (number && number != shown) {
            size_t column = line.size - 1 + INDENT;
            kg_text_spaces(out, column < COMMENT_COLUMN ? COMMENT_COLUMN - column : 1);
            print_field(out, "; line ", number);
            shown = number;
        }
        kg_text_character(out, '\n');
    }
}
