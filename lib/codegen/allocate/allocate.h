// Register allocation for every target, and its independent checker.
#ifndef KG_CODEGEN_ALLOCATE_ALLOCATE_H
#define KG_CODEGEN_ALLOCATE_ALLOCATE_H

#include "codegen/machine.h"

// Scratch memory is the last file, whose unit is a dword for each lane. Only the allocator puts
// values there, and only if the machine `uses_scratch`.
enum { KG_SCRATCH_FILE = KG_MAX_REGISTER_FILES - 1 };

typedef struct KgRegisterFile {
    const char *name;      // in the plural, for messages; NULL if there is no such file
    uint32_t first, limit; // the units to hand out; fixed values may lie outside them
    uint32_t granule;      // units are paid for in multiples of this, so the rest of one are free
    // The file where values wait while this one is full, or 0 for none. Refuges lead to scratch.
    uint32_t refuge;
} KgRegisterFile;

// Values of one instruction that must lie in consecutive registers of one file: that of the first
// which is no constant. Tuples do not overlap. Alignments, like sizes, are powers of two.
typedef struct KgTuple {
    uint32_t first, count; // in the instruction's `values`: all results or all operands
    uint32_t alignment;    // in units
} KgTuple;

enum { KG_MAX_TUPLES = 6 };

// What one instruction asks of its registers. It starts zeroed: then the values lie anywhere, a
// result may take the register of an operand that dies, and constants stay as they are. Constants,
// repeated values and values that already lie elsewhere are copied into a tuple that needs them.
typedef struct KgConstraints {
    KgTuple tuples[KG_MAX_TUPLES];
    uint32_t tuple_count;
    // Where a tuple's constants go, if none of its values says: a file, and the size of each.
    uint8_t constant_file, constant_size;
    // The first `tied_count` results take the very registers of the operands from `tied_operand`
    // (an index into the operands) on, which are copied first if they live on or are constants.
    uint32_t tied_operand, tied_count;
    bool early_clobber; // results share no register with an operand that they are not tied to
    // A wish, granted where it costs no register: that this many following instructions write no
    // register of an operand, because they would have to wait for it to be read.
    uint8_t linger;
} KgConstraints;

typedef struct KgRegisterModel {
    KgRegisterFile files[KG_MAX_REGISTER_FILES + 1];
    // Not asked about markers and copies.
    void (*constrain)(const KgMachine *machine, const KgInstruction *instruction,
                      KgConstraints *constraints);
} KgRegisterModel;

// Every value that is not a constant must have its `file` and `size`. Gives each its `physical`,
// fills `machine->used`, and leaves KG_M_COPY and KG_M_SWAP only where something really moves; the
// values that flow through a marker then share one register, so a marker is just a branch. A copy
// may stand anywhere, even between a marker and what computes its condition, so its instructions
// must change no other state. Then checks the result. Returns false with `machine->shortage` set
// and the code unchanged if the values do not fit, or after reporting what the checker found.
//
// A value that is spilled is copied to its file's refuge and back, as raw bits of the same size.
// That is all that ever happens to scratch, except that values there flow through markers.
// `machine->scratch_size` is set. With scratch, only an instruction that alone needs about a whole
// file, or the end of scratch, is a shortage.
//
// `used` ignores fixed values beyond a file's limit. A swap is within one file and size, and each
// of its results lies in the register of the operand with the same index.
bool kg_allocate_registers(KgMachine *machine, const KgRegisterModel *model);

#endif
