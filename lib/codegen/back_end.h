// What a target gives to the shared code generator.
#ifndef KG_CODEGEN_BACK_END_H
#define KG_CODEGEN_BACK_END_H

#include "codegen/machine.h"

typedef struct KgMachinePass {
    const char *name;
    // Returns false after reporting a located error, or after setting `machine->shortage`.
    bool (*run)(KgMachine *machine);
} KgMachinePass;

struct KgBackEnd {
    bool wide_integers;  // it shifts and compares 64-bit integers itself
    bool workitem_ids;   // it takes KG_M_WORKITEM_ID
    bool block_messages; // it takes KG_M_BLOCK_LOAD and KG_M_BLOCK_STORE

    // Whether one lane can move this many dwords, 2 to 8, at once; `flags` are KgAccessFlag.
    bool (*can_access)(const KgMachine *machine, unsigned flags, unsigned dwords,
                       unsigned alignment);

    // Whether the chip has an optional instruction with the attributes and counts of `model`, and
    // with these operands.
    bool (*takes)(const KgMachine *machine, const KgInstruction *model, const KgValue *operands);

    // How many per-lane dwords may be live at the occupancy that `peak` of them already gives,
    // leaving room for what selection and allocation add.
    uint32_t (*lane_budget)(const KgMachine *machine, uint32_t peak);

    KgOpcodeInfo (*describe)(unsigned opcode); // of the target's own

    // From shared opcodes to code that is ready to print; ended by a NULL name.
    const KgMachinePass *passes;

    // Writes the whole file, for any number of kernels.
    void (*print)(KgText *out, const KgChip *chip, KgMachine *const *machines, uint32_t count);
};

static inline bool kg_takes(const KgMachine *machine, const KgInstruction *model,
                            const KgValue *operands) {
    return machine->back_end->takes && machine->back_end->takes(machine, model, operands);
}

#endif
