// The machine IR: one list of instructions in SSA form, with control flow as nested markers. A
// value defined inside an `if` is used only there; codegen/opcode.h gives the rest of the meaning.
#ifndef KG_CODEGEN_MACHINE_H
#define KG_CODEGEN_MACHINE_H

#include "chip/chip.h"
#include "codegen/opcode.h"
#include "ir/type.h"
#include "support/watch.h"

// A virtual register or a constant; an index into the machine's values. 0 is none.
typedef uint32_t KgValue;

// How widely a value is known to be the same. It is a fact, not a register file: a target may
// keep a uniform value in every lane.
typedef enum KgSpread { KG_SAME_IN_WORKGROUP, KG_SAME_IN_WAVE, KG_PER_LANE } KgSpread;

typedef struct KgInstruction {
    uint16_t opcode; // a KgOpcode, or the target's own
    // Attributes; the opcode says what they mean. For an access, `variant` is the proven alignment
    // in bytes, up to 128.
    uint8_t type, variant, flags, condition_count;
    uint16_t bytes;
    uint32_t immediate;
    KgLocation location;
    uint32_t result_count, operand_count;
    void *annotation; // the target's
    KgValue values[]; // the results, then the operands
} KgInstruction;

typedef struct KgValueInfo {
    KgInstruction *definition; // NULL for a constant
    uint32_t maximum;          // as unsigned, in every launched lane; a constant's bits
    bool is_bool;              // as a constant, 0 or 1
    uint8_t spread;            // KgSpread
    uint8_t loop_depth;        // of the innermost loop in which it changes
    // From selection on.
    uint8_t file, size; // a register file, and how many of its units; aligned to that many
    bool fixed;         // `physical` was set by the target, and must stay
    uint16_t physical;  // the first unit, once allocated
} KgValueInfo;

typedef KG_VECTOR(KgInstruction *) KgCode;
typedef struct KgBackEnd KgBackEnd;

// One entry of the argument block, for metadata.
typedef struct KgMachineArgument {
    const char *name; // without the sigil
    uint32_t offset, size;
    bool is_pointer;
} KgMachineArgument;

enum { KG_MAX_REGISTER_FILES = 4 };

typedef struct KgMachine {
    KgContext *context;
    KgArena *arena;
    KgWatch *watch;
    const KgChip *chip;
    const KgBackEnd *back_end;
    unsigned level; // of optimisation, 0 to 2
    // Set for a second try, after registers ran out: nothing is then kept in a register to save
    // work, and KG_M_ARGUMENT is best fetched where it stands.
    bool frugal;
    bool uses_scratch; // set for a last try, in which values may be spilled to memory
    uint32_t squeeze;  // for tests: unless 0, values are spilled as if no file had more units

    const char *name; // without the sigil
    uint32_t index;   // of the kernel in its file
    KgLocation location;
    uint32_t workgroup[3], wave, lds_size, argument_size;
    KG_VECTOR(KgMachineArgument) arguments;
    bool polls; // a loop of the kernel may wait for what another wave writes

    KgCode code;
    KG_VECTOR(KgValueInfo) values;
    KgMap constants;

    bool allocated;
    uint32_t scratch_size;                // bytes of each work-item, once allocated
    uint32_t used[KG_MAX_REGISTER_FILES]; // units, once allocated
    // Set, in place of an error, by a pass that runs out of registers: which, and where.
    const char *shortage;
    KgLocation shortage_location;
    void *target; // the back end's own state
} KgMachine;

KgMachine *kg_machine_create(KgContext *context, const KgChip *chip, const KgBackEnd *back_end);

// The pointer does not survive the creation of a value.
static inline KgValueInfo *kg_value(const KgMachine *machine, KgValue value) {
    return &machine->values.items[value];
}

// A per-lane dword of which nothing is known, and which `definition` defines.
KgValue kg_value_create(KgMachine *machine, KgInstruction *definition);

// Equal constants are equal values.
KgValue kg_dword(KgMachine *machine, uint32_t bits);
KgValue kg_truth(KgMachine *machine, bool truth);

static inline bool kg_value_is_constant(const KgMachine *machine, KgValue value, uint32_t *bits) {
    *bits = kg_value(machine, value)->maximum;
    return !kg_value(machine, value)->definition;
}

static inline bool kg_value_is(const KgMachine *machine, KgValue value, uint32_t bits) {
    return !kg_value(machine, value)->definition && kg_value(machine, value)->maximum == bits;
}

static inline bool kg_is_uniform(const KgMachine *machine, KgValue value) {
    return kg_value(machine, value)->spread != KG_PER_LANE;
}

// The value's definition if it has this opcode, else NULL.
static inline const KgInstruction *kg_defined_by(const KgMachine *machine, KgValue value,
                                                 unsigned opcode) {
    const KgInstruction *definition = kg_value(machine, value)->definition;
    return definition && definition->opcode == opcode ? definition : NULL;
}

// A copy of `model`, with room for the values that it counts, all 0. It is in no list yet.
KgInstruction *kg_instruction_create(KgMachine *machine, const KgInstruction *model);

static inline KgValue *kg_operands(const KgInstruction *instruction) {
    return (KgValue *)instruction->values + instruction->result_count;
}

static inline bool kg_is_marker(const KgInstruction *instruction) {
    return instruction->opcode <= KG_M_END_LOOP;
}

static inline uint32_t kg_machine_workgroup_size(const KgMachine *machine) {
    return machine->workgroup[0] * machine->workgroup[1] * machine->workgroup[2];
}

KgOpcodeInfo kg_opcode_info(const KgMachine *machine, unsigned opcode);

// For each marker, by its place in the list, the place of its partner: IF to ELSE, ELSE to END_IF,
// END_IF to ELSE, and LOOP and END_LOOP to each other.
uint32_t *kg_match_markers(const KgMachine *machine, KgArena *arena);

// By value, how many operands name it.
uint32_t *kg_count_uses(const KgMachine *machine, KgArena *arena);

// By value, the place where it dies, for estimates of pressure. One that a loop uses from outside
// lasts to the loop's end, and one that nothing uses to the place after its own.
uint32_t *kg_find_live_ends(const KgMachine *machine, KgArena *arena);

// Drops the instructions, and the values flowing through markers, that no effect depends on. It
// serves before and after selection.
void kg_remove_dead_values(KgMachine *machine);

void kg_print_machine(KgText *out, const KgMachine *machine);

#endif
