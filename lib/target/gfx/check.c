// The last look before printing. The assembler accepts some illegal operands and encodes something
// else, so every limit is checked here, and a miss is an error rather than wrong code.
#include "target/gfx/passes.h"

static bool takes_constant(const KgMachine *machine, char letter, KgValue value) {
    uint32_t bits = kg_value(machine, value)->maximum;
    if (letter == 'o' || letter == 'z' || letter == 'n')
        return bits == 0;
    if (letter == 'k')
        return is_short_integer(bits);
    return letter == 'x' || letter == 'c' ||
           (strchr("XCKrw", letter) && !is_literal(machine, value));
}

static const char *operand_fault(const KgMachine *machine, const KgInstruction *instruction,
                                 char letter, KgValue value) {
    static const char *const letters[] = {
        [SCALAR] = "xcsXCSMKPqQenimwz", [VECTOR] = "xvXVdotuabrhw", [ACCUMULATOR] = "rg"};
    const KgValueInfo *info = kg_value(machine, value);
    if (!info->definition)
        return takes_constant(machine, letter, value) ? NULL : "a constant that it cannot encode";
    if (!strchr(letters[info->file], letter) || (letter == 'i' && info->physical != VCC) ||
        (letter == 'm' && info->physical != M0))
        return "a register of the wrong kind";
    if (info->size != kg_gfx_width(machine, instruction, letter) ||
        info->physical % alignment_of(info->file, info->size))
        return "a tuple of the wrong size or alignment";
    bool is_special = info->file == SCALAR && info->physical >= SCALAR_COUNT;
    if (!is_special && info->physical + info->size > machine->used[info->file])
        return "a register beyond those declared";
    return NULL;
}

// A vector instruction has the scalars of its bus, and any has room for one literal.
static const char *source_fault(const KgMachine *machine, const KgInstruction *instruction) {
    bool is_vector = row_of(instruction)->unit == VALU;
    KgValue taken[MAX_SLOTS], literal = 0;
    unsigned count = 0;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        KgValue value = kg_operands(instruction)[i];
        if (is_vector && is_in(machine, value, SCALAR) &&
            !overlaps_any(machine, value, taken, count))
            taken[count++] = value;
        if (!is_literal(machine, value))
            continue;
        if (literal && literal != value)
            return "two literals";
        if (is_vector && !chip_has(machine, KG_GFX_12) &&
            (i || !kg_gfx_is_short(machine, instruction)))
            return "a literal in its long encoding";
        literal = value;
    }
    return count + (literal != 0) > bus_width(machine, row_of(instruction))
               ? "too many scalar sources"
               : NULL;
}

static uint32_t largest_offset(const KgMachine *machine, const KgInstruction *access) {
    if (has_trait(access, COPIES))
        return 0;
    Unit unit = row_of(access)->unit;
    return unit == VMEM ? max_vmem_offset(machine) : unit == LDS ? MAX_LDS_OFFSET : MAX_SMEM_OFFSET;
}

static const char *fault_of(const KgMachine *machine, const KgInstruction *instruction) {
    const OpcodeRow *row = row_of(instruction);
    if (row->unit == PSEUDO)
        return instruction->opcode == LABEL ? NULL : "no encoding";
    if (is_access(instruction) && instruction->immediate > largest_offset(machine, instruction))
        return "an offset out of range";
    for (uint32_t i = 0; i < value_count(instruction); i++) {
        const char *letter = i < instruction->result_count
                                 ? row->results + i
                                 : row->operands + (i - instruction->result_count);
        const char *fault = operand_fault(machine, instruction, *letter, instruction->values[i]);
        if (fault)
            return fault;
    }
    return source_fault(machine, instruction);
}

// The descriptor of a kernel `k` is the symbol `k.kd`.
static bool check_name(const KgMachine *machine) {
    size_t length = strlen(machine->name);
    if (length > 3 && strcmp(machine->name + length - 3, ".kd") == 0) {
        kg_error(machine->context, machine->location,
                 "on %s, a name that ends in '.kd' is that of a kernel's descriptor",
                 machine->chip->name);
        return false;
    }
    return true;
}

bool kg_gfx_check(KgMachine *machine) {
    KG_FOR_EACH (KgInstruction *const, instruction, &machine->code) {
        const char *fault = fault_of(machine, *instruction);
        if (fault) {
            kg_error(machine->context, (*instruction)->location, "internal error: '%s' has %s",
                     kg_opcode_info(machine, (*instruction)->opcode).name, fault);
            return false;
        }
    }
    return check_name(machine);
}
