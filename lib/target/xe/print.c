// Finished instructions in the syntax of iga64.
#include "ir/node.h"
#include "target/xe/xe.h"

enum { MNEMONIC_COLUMN = 10 };

static void put_numbered(KgText *out, const char *prefix, uint32_t number) {
    kg_text_put(out, prefix);
    kg_text_unsigned(out, number);
}

static void put_hexadecimal(KgText *out, uint32_t bits) {
    kg_text_put(out, "0x");
    for (unsigned digit = (kg_bit_length(bits | 1) + 3) / 4; digit-- > 0;)
        kg_text_character(out, "0123456789ABCDEF"[bits >> 4 * digit & 15]);
}

static void put_type(KgText *out, XeType type) {
    kg_text_character(out, ':');
    kg_text_put(out, kg_xe_types[type].name);
}

static void put_flag(KgText *out, unsigned flag) {
    put_numbered(out, "f", flag / 2);
    put_numbered(out, ".", flag % 2);
}

static void put_immediate(KgText *out, const XeOperand *operand) {
    const XeTypeInfo *type = &kg_xe_types[operand->type];
    if (operand->type == XE_DF)
        kg_text_format(out, "0x%08X00000000", operand->bits);
    else if (type->is_signed)
        kg_text_signed(out, kg_sign_extend(operand->bits, 8 * type->bytes));
    else if (type->is_float || operand->bits > 1024)
        put_hexadecimal(out, operand->bits);
    else
        kg_text_unsigned(out, operand->bits);
}

static void put_register(KgText *out, const KgMachine *machine, const XeOperand *operand) {
    static const char *const names[] = {[XE_NULL] = "null",
                                        [XE_ACCUMULATOR] = "acc0.0",
                                        [XE_CONTROL] = "cr0.0",
                                        [XE_INDEXED] = "r[a0.0]"};
    if (operand->kind == XE_FLAG)
        put_flag(out, operand->bits);
    else if (operand->kind == XE_INDEX)
        put_numbered(out, "a0.", operand->bits);
    else if (xe_in_registers(operand))
        put_numbered(out, "r", operand->bits / xe_register_bytes(machine));
    else
        kg_text_put(out, names[operand->kind]);
}

// The first two sources of three have no width, and no vertical stride of 2.
static void put_region(KgText *out, const KgMachine *machine, const XeOperand *operand,
                       unsigned index, unsigned sources) {
    unsigned stride = operand->stride, bytes = kg_xe_types[operand->type].bytes;
    if (operand->kind == XE_REGION)
        put_numbered(out, ".", (operand->bits & (xe_register_bytes(machine) - 1)) / bytes);
    // Xe-HPC holds even a null destination to its limits on packed words.
    if (!index && !stride)
        stride =
            (operand->kind == XE_REGION || operand->kind == XE_NULL) && bytes < 4 ? 4 / bytes : 1;
    if (operand->kind == XE_INDEXED && stride) {
        kg_text_put(out, "<1,0>");
        return;
    }
    if (sources == 3 && (index == 1 || index == 2) && stride == 2) {
        kg_text_put(out, "<8;2>");
        return;
    }
    put_numbered(out, "<", stride);
    kg_text_put(out, !index || index == 3 ? ">" : sources == 3 ? ";0>" : ";1,0>");
}

static void put_extension(KgText *out, unsigned mme) {
    if (mme == XE_NO_MME)
        kg_text_put(out, ".nomme");
    else
        put_numbered(out, ".mme", mme);
}

static void put_lanes(KgText *out, const XeInstruction *instruction) {
    put_numbered(out, " (", instruction->lanes);
    put_numbered(out, "|M", instruction->first_lane);
    kg_text_character(out, ')');
}

static void print_arithmetic(KgText *out, const KgMachine *machine,
                             const XeInstruction *instruction) {
    static const char *const conditions[] = {
        [XE_LT] = " (lt)", [XE_LE] = " (le)", [XE_GT] = " (gt)",       [XE_GE] = " (ge)",
        [XE_EQ] = " (eq)", [XE_NE] = " (ne)", [XE_EARLY_OUT] = " (eo)"};
    unsigned sources = kg_xe_opcodes[instruction->opcode].sources;
    if (instruction->opcode == XE_BFN) {
        kg_text_character(out, '.');
        put_hexadecimal(out, instruction->function);
    }
    put_lanes(out, instruction);
    if (instruction->condition) {
        kg_text_put(out, conditions[instruction->condition]);
        put_flag(out, instruction->flag);
    }
    for (unsigned i = 0; i <= sources; i++) {
        const XeOperand *operand = &instruction->operands[i];
        kg_text_put(out, operand->negated ? " -" : " ");
        if (operand->kind == XE_IMMEDIATE) {
            put_immediate(out, operand);
        } else {
            put_register(out, machine, operand);
            if (xe_is_macro(instruction))
                put_extension(out, instruction->immediate >> 4 * i & 15);
            else
                put_region(out, machine, operand, i, sources);
        }
        put_type(out, operand->type);
    }
}

static void print_matrix(KgText *out, const KgMachine *machine, const XeInstruction *instruction) {
    put_numbered(out, ".", XE_MATRIX_DEPTH);
    put_numbered(out, "x", instruction->function);
    put_lanes(out, instruction);
    for (unsigned i = 0; i < KG_COUNT_OF(instruction->operands); i++) {
        kg_text_character(out, ' ');
        put_register(out, machine, &instruction->operands[i]);
        kg_text_put(out, i == 3 ? ".0" : "");
        put_type(out, instruction->operands[i].type);
    }
}

// A descriptor has five bits for the length, and the longest 2D block goes by 31 too.
static void put_payload(KgText *out, const KgMachine *machine, const char *prefix,
                        const XeOperand *operand) {
    kg_text_put(out, prefix);
    put_register(out, machine, operand);
    put_numbered(out, ":",
                 (uint32_t)kg_min(xe_registers_for(machine, operand->stride * XE_GRANULE),
                                  XE_MAX_2D_PAYLOAD - 1));
}

static void put_data_shape(KgText *out, const XeInstruction *access) {
    static const char *const arrangements[] = {
        [KG_ARRANGE_PLAIN] = "", [KG_ARRANGE_VNNI] = "v", [KG_ARRANGE_TRANSPOSED] = "t"};
    unsigned element = access->options & XE_QWORDS ? 8 : 4;
    if (access->opcode == XE_LOAD_2D) {
        put_numbered(out, ".d", 8U * access->bytes);
        kg_text_put(out, arrangements[access->immediate]);
        return;
    }
    put_numbered(out, ".d", 8 * (uint32_t)kg_min(access->bytes, element));
    kg_text_put(out, access->bytes < 4 ? "u32" : "");
    if (access->bytes > element || access->options & XE_TRANSPOSED)
        put_numbered(out, "x", access->bytes / element);
    kg_text_put(out, access->options & XE_TRANSPOSED ? "t" : "");
}

static void put_access_shape(KgText *out, const XeInstruction *access) {
    static const char *const caching[][2] = {[XE_DEFAULT_CACHING] = {"", ""},
                                             [XE_CACHED] = {".ca.ca", ".wb.wb"},
                                             [XE_STREAMED] = {".st.ca", ".st.wb"},
                                             [XE_PAST_L1] = {".uc.ca", ".uc.wb"}};
    put_data_shape(out, access);
    kg_text_put(out, access->unit == XE_SLM || access->options & (XE_STATELESS | XE_IN_SCRATCH)
                         ? ".a32"
                         : ".a64");
    kg_text_put(out, caching[access->function][access->opcode == XE_STORE]);
}

static void print_message(KgText *out, const KgMachine *machine, const XeInstruction *message) {
    static const char *const units[] = {
        [XE_UGM] = ".ugm", [XE_SLM] = ".slm", [XE_GATEWAY] = ".gtwy"};
    static const char *const updates[] = {
        [XE_UPDATE_IADD] = "_iadd", [XE_UPDATE_FADD] = "_fadd",   [XE_UPDATE_SMIN] = "_smin",
        [XE_UPDATE_SMAX] = "_smax", [XE_UPDATE_UMIN] = "_umin",   [XE_UPDATE_UMAX] = "_umax",
        [XE_UPDATE_AND] = "_and",   [XE_UPDATE_OR] = "_or",       [XE_UPDATE_XOR] = "_xor",
        [XE_UPDATE_LOAD] = "_load", [XE_UPDATE_STORE] = "_store", [XE_UPDATE_ICAS] = "_icas"};
    if (message->opcode == XE_MODIFY)
        kg_text_put(out, updates[message->immediate]);
    kg_text_put(out, units[message->unit]);
    if (message->opcode != XE_SEND)
        put_access_shape(out, message);
    put_lanes(out, message);
    if (message->opcode == XE_SEND) {
        for (unsigned i = 0; i < 2; i++) {
            kg_text_character(out, ' ');
            put_register(out, machine, &message->operands[i]);
        }
        kg_text_put(out, " null:0 0x0 ");
        put_hexadecimal(out, message->immediate);
        return;
    }
    if (message->opcode != XE_STORE)
        put_payload(out, machine, " ", &message->operands[0]);
    put_payload(out, machine,
                message->options & XE_STATELESS    ? " bti[255]["
                : message->options & XE_IN_SCRATCH ? " ss[a0.2]["
                                                   : " [",
                &message->operands[1]);
    kg_text_character(out, ']');
    if (message->opcode == XE_STORE || message->opcode == XE_MODIFY)
        put_payload(out, machine, " ", &message->operands[2]);
}

static void put_label(KgText *out, const char *prefix, const KgMachine *machine, uint32_t label) {
    put_numbered(out, prefix, machine->index);
    put_numbered(out, "_", label);
}

static void print_branch(KgText *out, const KgMachine *machine, const XeInstruction *branch) {
    if (branch->opcode == XE_ILLEGAL)
        return;
    if (branch->opcode != XE_JMPI)
        put_lanes(out, branch);
    if (branch->opcode == XE_GOTO || branch->opcode == XE_GOTO_BACK)
        put_label(out, " L", machine, branch->join);
    put_label(out, " L", machine, branch->immediate);
}

static void print_sync(KgText *out, const XeInstruction *sync) {
    const char *separator = " ($";
    for (unsigned rest = sync->results | sync->sources; rest; rest &= rest - 1) {
        put_numbered(out, separator, kg_trailing_zeros(rest));
        separator = ",$";
    }
    kg_text_put(out, sync->results | sync->sources ? ")" : " null");
}

static void put_option(KgText *out, bool *is_open, const char *text) {
    kg_text_put(out, *is_open ? "," : " {");
    kg_text_put(out, text);
    *is_open = true;
}

static void print_options(KgText *out, const XeInstruction *instruction) {
    static const char *const pipes[] = {"I@", "F@", "L@", "M@", "A@", "@"};
    static const char *const uses[] = {
        [XE_SETS] = "", [XE_AWAITS_SOURCES] = ".src", [XE_AWAITS_RESULT] = ".dst"};
    bool is_open = false;
    if (instruction->options & XE_WRITES_ACCUMULATOR)
        put_option(out, &is_open, "AccWrEn");
    if (instruction->options & XE_ATOMIC)
        put_option(out, &is_open, "Atomic");
    if (instruction->options & XE_IN_SCRATCH)
        put_option(out, &is_open, "ExBSO");
    if (instruction->options & XE_END_OF_THREAD)
        put_option(out, &is_open, "EOT");
    if (instruction->distance) {
        put_option(out, &is_open, pipes[instruction->pipe]);
        kg_text_unsigned(out, instruction->distance);
    }
    if (instruction->token_use) {
        put_option(out, &is_open, "$");
        kg_text_unsigned(out, instruction->token);
        kg_text_put(out, uses[instruction->token_use]);
    }
    kg_text_put(out, is_open ? "}\n" : "\n");
}

static void print_predicate(KgText *out, const XeInstruction *instruction) {
    unsigned options = instruction->opcode == XE_ILLEGAL ? 0 : instruction->options;
    bool whole = options & XE_NO_MASK, inverted = options & XE_INVERTED;
    if (!(options & XE_PREDICATED)) {
        kg_text_put(out, whole ? "(W)       " : "          ");
        return;
    }
    kg_text_put(out, whole ? "(W&" : "(");
    kg_text_put(out, inverted ? "~" : "");
    put_flag(out, instruction->flag);
    kg_text_character(out, ')');
    kg_text_spaces(out, MNEMONIC_COLUMN - strlen("(f0.0)") - (whole ? 2U : 0U) - inverted);
}

static void print_instruction(KgText *out, const KgMachine *machine,
                              const XeInstruction *instruction) {
    print_predicate(out, instruction);
    kg_text_put(out, kg_xe_opcodes[instruction->opcode].name);
    switch (xe_form(instruction)) {
    case XE_FORM_MATRIX:
        print_matrix(out, machine, instruction);
        break;
    case XE_FORM_MESSAGE:
        print_message(out, machine, instruction);
        break;
    case XE_FORM_BRANCH:
        print_branch(out, machine, instruction);
        break;
    case XE_FORM_SYNC:
        print_sync(out, instruction);
        break;
    default:
        print_arithmetic(out, machine, instruction);
    }
    print_options(out, instruction);
}

void kg_xe_print_code(KgText *out, const KgMachine *machine) {
    put_numbered(out, "kernel", machine->index);
    kg_text_character(out, '_');
    for (const char *at = machine->name; *at; at++)
        kg_text_append(out, *at == '.' ? "_" : at, 1);
    kg_text_put(out, ":\n");
    // What the driver must provide, as Intel's compiler writes it.
    if (xe_kernel(machine)->registers != XE_REGISTERS)
        kg_text_format(out, "//.thread_config numGRF=%u\n", xe_kernel(machine)->registers);
    if (machine->scratch_size)
        kg_text_format(out, "//.spill size %u\n", xe_scratch_bytes(machine));
    KgLocation location = 0;
    uint32_t shown = 0;
    KG_FOR_EACH (const XeInstruction, instruction, &xe_kernel(machine)->code) {
        if (instruction->opcode == XE_LABEL) {
            put_label(out, "L", machine, instruction->immediate);
            kg_text_put(out, ":\n");
            continue;
        }
        uint32_t line = instruction->location == location
                            ? shown
                            : kg_line_of(machine->context, instruction->location);
        location = instruction->location;
        if (line && line != shown) {
            put_numbered(out, "          // line ", shown = line);
            kg_text_character(out, '\n');
        }
        print_instruction(out, machine, instruction);
    }
}
