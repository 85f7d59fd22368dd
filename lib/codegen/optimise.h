// The machine passes that all targets share. Each needs and keeps shared opcodes in SSA form.
#ifndef KG_CODEGEN_OPTIMISE_H
#define KG_CODEGEN_OPTIMISE_H

#include "codegen/machine.h"

bool kg_find_uniform_values(KgMachine *machine);
bool kg_number_values(KgMachine *machine);
bool kg_hoist_invariants(KgMachine *machine);
bool kg_reduce_strength(KgMachine *machine);
bool kg_schedule_accesses(KgMachine *machine);

#endif
