// From the kernel graph to the machine IR's shared opcodes.
#ifndef KG_CODEGEN_LOWER_LOWER_H
#define KG_CODEGEN_LOWER_LOWER_H

#include "codegen/machine.h"
#include "ir/kernel.h"

// Fills an empty machine from a verified kernel. Returns false after reporting, with its location,
// something that the chip cannot run.
bool kg_lower(KgMachine *machine, KgKernel *kernel);

#endif
