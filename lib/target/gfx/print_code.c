// A kernel's instructions as assembly. A comment gives the line of the IR wherever that changes.
#include "target/gfx/passes.h"

enum { COMMENT_COLUMN = 64, INDENT = 8 };

static void print_hexadecimal(KgText *out, uint32_t bits) {
    kg_text_put(out, "0x");
    for (unsigned digit = (kg_bit_length(bits | 1) + 3) / 4; digit--;)
        kg_text_character(out, "0123456789abcdef"[bits >> 4 * digit & 15]);
}

static void print_constant(KgText *out, uint32_t bits, char letter) {
    const char *spelling = letter == 'o' || letter == 'z' ? "off" : kg_gfx_inline_float(bits);
    if (spelling)
        kg_text_put(out, spelling);
    else if (is_inline_integer(bits))
        kg_text_signed(out, (int32_t)bits);
    else
        print_hexadecimal(out, letter == 'k' ? bits & UINT16_MAX : bits);
}

static void print_special(KgText *out, const KgValueInfo *info) {
    if (info->physical == M0) {
        kg_text_put(out, "m0");
    } else if (info->physical >= TTMP0 && info->physical < M0) {
        kg_text_format(out, "ttmp%u", (unsigned)info->physical - TTMP0);
    } else {
        kg_text_put(out, info->physical < VCC    ? "flat_scratch"
                         : info->physical < EXEC ? "vcc"
                                                 : "exec");
        kg_text_put(out, info->size == 2 ? "" : info->physical % 2 ? "_hi" : "_lo");
    }
}

static void print_register(KgText *out, const KgValueInfo *info) {
    if (info->file == SCALAR && info->physical >= SCALAR_COUNT) {
        print_special(out, info);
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
        if (*letter == 'h' || *letter == 'i' || *letter == 'm')
            continue;
        kg_text_put(out, i ? ", " : " ");
        if (*letter == 'n' && chip_has(machine, KG_GFX_12) &&
            is_constant(machine, instruction->values[i]))
            kg_text_put(out, "null");
        else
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

static const char *cache_policy(const KgMachine *machine, const KgInstruction *access) {
    const KgGfxCaches *caches = &gfx_of(machine)->caches;
    bool stores = !access->result_count && !has_trait(access, COPIES);
    if (has_trait(access, ATOMIC))
        return caches->atomic[stores];
    if (access->flags & KG_ACCESS_SCOPED)
        return access->flags & KG_ACCESS_DEVICE_SCOPE ? caches->device_scope[stores]
                                                      : caches->workgroup_scope[stores];
    return access->flags & KG_ACCESS_STREAMING ? caches->streaming[stores] : NULL;
}

static void print_access(KgText *out, const KgMachine *machine, const KgInstruction *access) {
    print_operands(out, machine, access, value_count(access));
    if (has_trait(access, BUFFER) &&
        !is_constant(machine, access->values[!has_trait(access, COPIES)]))
        kg_text_put(out, " offen");
    if (has_trait(access, TWO_OFFSETS)) {
        print_field(out, " offset0:", access->immediate & MAX_PAIR_OFFSET);
        print_field(out, " offset1:", access->immediate >> 8);
    } else {
        print_field(out, " offset:", access->immediate);
    }
    if (row_of(access)->unit == VMEM && value_count(access) && cache_policy(machine, access))
        kg_text_put(out, cache_policy(machine, access));
    if (access->opcode == BUFFER_TO_LDS)
        kg_text_put(out, " lds");
}

// From the highest bit of a lane's index on: `p` keeps it and `i` inverts it.
static void print_swizzle(KgText *out, uint32_t flipped) {
    kg_text_put(out, " offset:swizzle(BITMASK_PERM,\"");
    for (unsigned bit = 5; bit--;)
        kg_text_character(out, flipped >> bit & 1 ? 'i' : 'p');
    kg_text_put(out, "\")");
}

static void print_dpp(KgText *out, const KgMachine *machine, uint32_t flipped) {
    if (flipped < 4)
        kg_text_format(out, " quad_perm:[%u,%u,%u,%u]", flipped, flipped ^ 1, flipped ^ 2,
                       flipped ^ 3);
    else if (chip_has(machine, KG_GFX_12))
        print_field(out, " row_xmask:", flipped);
    else
        kg_text_put(out, flipped == 7   ? " row_half_mirror"
                         : flipped == 8 ? " row_ror:8"
                                        : " row_mirror");
    kg_text_put(out, " row_mask:0xf bank_mask:0xf bound_ctrl:1");
}

static void print_byte_choice(KgText *out, const KgMachine *machine, const KgInstruction *convert) {
    uint32_t byte = convert->immediate;
    if (convert->opcode == V_CVT_F32_FP4)
        kg_text_format(out, " op_sel:[%u,%u,0]", byte % 2, byte / 2);
    else if (chip_has(machine, KG_GFX_12))
        print_field(out, " byte_sel:", byte);
    else
        kg_text_format(out, " src0_sel:BYTE_%u", byte);
}

static void print_matrix_fields(KgText *out, const KgMachine *machine,
                                const KgInstruction *multiply) {
    static const uint8_t formats[KG_TYPE_COUNT] = {
        [KG_F8E4M3] = 0, [KG_F8E5M2] = 1, [KG_F6E2M3] = 2, [KG_F6E3M2] = 3, [KG_F4E2M1] = 4};
    unsigned a_byte = multiply->flags & 3U, b_byte = multiply->flags >> 2 & 3U;
    if (multiply->opcode == V_MATRIX_SCALED)
        kg_text_format(out, " op_sel:[%u,%u,0] op_sel_hi:[%u,%u,0]", a_byte % 2, b_byte % 2,
                       a_byte / 2, b_byte / 2);
    if (takes_any_narrow(matrix_row(machine, multiply))) {
        print_field(out, " cbsz:", formats[multiply->type]);
        print_field(out, " blgp:", formats[multiply->variant]);
    }
    // On integers, this field says which factors are signed.
    if (chip_has(machine, KG_GFX_12) && kg_is_integer(multiply->type))
        kg_text_format(out, " neg_lo:[%d,%d,0]", kg_is_signed(multiply->type),
                       kg_is_signed(multiply->variant));
}

static void print_arithmetic(KgText *out, const KgMachine *machine,
                             const KgInstruction *instruction) {
    print_operands(out, machine, instruction, value_count(instruction));
    if (row_of(instruction)->unit == MATRIX)
        print_matrix_fields(out, machine, instruction);
    else if (has_trait(instruction, PICKS_BYTE))
        print_byte_choice(out, machine, instruction);
    else if (instruction->opcode == V_MOV_DPP)
        print_dpp(out, machine, instruction->immediate);
    else if (instruction->opcode == DS_SWIZZLE_B32)
        print_swizzle(out, instruction->immediate);
}

// Without a register, the offset takes the register's place.
static void print_scalar_load(KgText *out, const KgMachine *machine, const KgInstruction *load) {
    if (!is_constant(machine, load->values[2])) {
        print_access(out, machine, load);
        return;
    }
    print_operands(out, machine, load, 2);
    kg_text_put(out, ", ");
    print_hexadecimal(out, load->immediate);
}

static void print_label(KgText *out, const KgMachine *machine, uint32_t label) {
    kg_text_put(out, ".L");
    kg_text_unsigned(out, machine->index);
    kg_text_character(out, '_');
    kg_text_unsigned(out, label);
}

static void print_count(KgText *out, const char *counter, uint32_t count) {
    if (count != NO_WAIT) {
        kg_text_put(out, counter);
        kg_text_unsigned(out, count);
        kg_text_character(out, ')');
    }
}

static void print_wait(KgText *out, const KgInstruction *wait) {
    uint32_t bits = wait->immediate;
    if (wait->opcode == S_WAITCNT) {
        print_count(out, " vmcnt(", bits >> 8);
        print_count(out, " lgkmcnt(", bits & NO_WAIT);
    } else if (wait->opcode == S_WAIT_ALU) {
        print_count(out, " depctr_sa_sdst(", bits & SALU_WRITES ? 0 : NO_WAIT);
        print_count(out, " depctr_va_sdst(", bits & VALU_WRITES ? 0 : NO_WAIT);
        print_count(out, " depctr_va_vcc(", bits & VALU_WRITES_OF_VCC ? 0 : NO_WAIT);
    } else {
        kg_text_character(out, ' ');
        print_hexadecimal(out, bits);
    }
}

static void print_control(KgText *out, const KgMachine *machine, const KgInstruction *instruction) {
    if (has_trait(instruction, BRANCH)) {
        kg_text_character(out, ' ');
        print_label(out, machine, instruction->immediate);
    } else if (has_trait(instruction, WAITS)) {
        print_wait(out, instruction);
    } else if (instruction->opcode == S_NOP || instruction->opcode == S_TRAP) {
        kg_text_character(out, ' ');
        kg_text_unsigned(out, instruction->immediate);
    }
}

static void print_instruction(KgText *out, const KgMachine *machine,
                              const KgInstruction *instruction) {
    Unit unit = row_of(instruction)->unit;
    kg_text_character(out, '\t');
    kg_gfx_print_mnemonic(out, machine, instruction);
    if (unit == CONTROL)
        print_control(out, machine, instruction);
    else if (unit == SMEM)
        print_scalar_load(out, machine, instruction);
    else if (is_access(instruction) && !has_trait(instruction, CROSSES_LANES))
        print_access(out, machine, instruction);
    else
        print_arithmetic(out, machine, instruction);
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
        // Nothing else tells the simulator that this one is no race.
        if (row_of(instruction)->unit == LDS && instruction->flags & KG_ACCESS_SCOPED)
            kg_text_put(out, " ; scoped");
        kg_text_character(out, '\n');
    }
}
