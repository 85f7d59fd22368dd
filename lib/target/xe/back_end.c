// The back end for Intel's Xe.
#include "target/target.h"
#include "target/xe/xe.h"

static bool can_access(const KgMachine *machine, unsigned flags, unsigned dwords,
                       unsigned alignment) {
    (void)flags;
    return alignment >= 4 && (dwords <= 4 || dwords == 8) &&
           dwords * xe_bank_registers(machine) <= XE_MAX_PAYLOAD;
}

// A thread has all its registers whatever it uses, so occupancy does not depend on the peak.
static uint32_t lane_budget(const KgMachine *machine, uint32_t peak) {
    enum { R0_HEADER_AND_SCALARS = 6, ADDRESSES_AND_COPIES = 16 };
    (void)peak;
    uint32_t arguments = (uint32_t)kg_min(
        (machine->argument_size + XE_REGISTER_BYTES - 1) / XE_REGISTER_BYTES, XE_MAX_PAYLOAD);
    uint32_t registers = XE_SCRATCH - R0_HEADER_AND_SCALARS - arguments;
    return registers * XE_REGISTER_DWORDS / machine->wave - ADDRESSES_AND_COPIES;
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
                                  .lane_budget = lane_budget,
                                  .describe = describe,
                                  .passes = passes,
                                  .print = print};
