// The checker of register allocation. It shares nothing with the allocator but the target's model.
#ifndef KG_CODEGEN_ALLOCATE_CHECK_H
#define KG_CODEGEN_ALLOCATE_CHECK_H

#include "codegen/allocate/allocate.h"

// A copy of the machine's code and values, only to be read.
KgMachine kg_snapshot_machine(const KgMachine *machine, KgArena *arena);

// Whether, on every path, each instruction of `allocated` reads what it read in `original`, from
// registers that the model allows. Reports the first fault as an error.
bool kg_check_allocation(const KgMachine *original, const KgMachine *allocated,
                         const KgRegisterModel *model);

#endif
