// The back end for Intel's Xe.
#include "target/target.h"
#include "target/xe/xe.h"

static bool can_access(const KgMachine *machine, unsigned flags, unsigned dwords,
                       unsigned alignment) {
    (void)flags;
    return alignment >= 4 && (dwords <= 4 || dwords == 8) &&
           dwords * xe_bank_registers(machine) <= XE_MAX_PAYLOAD;
}

static bool takes(const KgMachine *machine, const KgInstruction *model, const KgValue *operands) {
    (void)operands;
    switch (model->opcode) {
    case KG_M_SHIFT_LEFT_WIDE:
    case KG_M_SHIFT_RIGHT_WIDE:
        return xe_has(machine, XE_HAS_QWORDS);
    case KG_M_ATOMIC:
        return kg_xe_has_atomic(machine->chip, model);
    case KG_M_LOAD_2D:
        return kg_chip_has(machine->chip, KG_FEATURE_BLOCK_2D) &&
               model->result_count * xe_bank_registers(machine) <= XE_MAX_2D_PAYLOAD;
    default:
        return false;
    }
}

// Occupancy depends only on which of two sizes the register file has.
static uint32_t lane_budget(const KgMachine *machine, uint32_t peak) {
    enum { R0_HEADER_AND_SCALARS = 6, ADDRESSES_AND_COPIES = 16 };
    uint32_t arguments =
        xe_registers_for(machine, (unsigned)kg_min(machine->argument_size, 4 * XE_MAX_VECTOR));
    bool is_short = peak * machine->wave / xe_register_dwords(machine) > XE_REGISTERS;
    uint32_t registers = (is_short ? kg_xe_most_registers(machine) : XE_REGISTERS) -
                         XE_TEMPORARIES - R0_HEADER_AND_SCALARS - arguments;
    return registers * xe_register_dwords(machine) / machine->wave - ADDRESSES_AND_COPIES;
}

static KgOpcodeInfo describe(unsigned opcode) {
    return (KgOpcodeInfo){kg_xe_opcodes[opcode].name, kg_xe_opcodes[opcode].traits};
}

static void print(KgText *out, const KgChip *chip, KgMachine *const *machines, uint32_t count) {
    kg_text_format(out, "// For %s, in the syntax of iga64.\n", chip->name);
    for (uint32_t i = 0; i < count; i++) {
        kg_text_character(out, '\n');
        kg_xe_print_summary(out, machines[i]);
        kg_xe_print_code(out, machines[i]);
    }
}

static const KgMachinePass passes[] = {
    {"select-instructions", kg_xe_select},
    {"allocate-registers", kg_xe_allocate},
    {"expand-instructions", kg_xe_expand},
    {"check-operands", kg_xe_check_operands},
    {"assign-tokens", kg_xe_assign_tokens},
    {"annotate-waits", kg_xe_annotate},
    {NULL, NULL},
};

const KgBackEnd kg_xe_back_end = {.block_messages = true,
                                  .can_access = can_access,
                                  .takes = takes,
                                  .lane_budget = lane_budget,
                                  .describe = describe,
                                  .passes = passes,
                                  .print = print};
