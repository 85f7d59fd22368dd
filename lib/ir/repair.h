// In the text, a register's first definition fixes its type, count and class, and the `scope`
// around that definition ends it. A pass that deletes or moves definitions need not care: it says
// what it means in the symbols, and this makes the text say the same.
#ifndef KG_IR_REPAIR_H
#define KG_IR_REPAIR_H

#include "ir/kernel.h"

// By symbol id, the `scope` that ends each register, or NULL. Take it before changing the kernel.
typedef KG_VECTOR(const KgNode *) KgOwners;
KgOwners kg_register_owners(KgKernel *kernel, KgArena *arena);

// Completes the keys of first definitions, and adds an `allocate` at the top of `control` for each
// register that is first mentioned in another way, or in another scope than it was.
void kg_repair_definitions(KgKernel *kernel, const KgOwners *before);

#endif
