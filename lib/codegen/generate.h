// The code generator's driver: lowering, the shared machine passes, then the target's.
#ifndef KG_CODEGEN_GENERATE_H
#define KG_CODEGEN_GENERATE_H

#include "codegen/back_end.h"
#include "ir/kernel.h"

typedef struct KgCompilation {
    const KgChip *chip;
    unsigned level;
    uint32_t squeeze; // as in KgMachine
    KgWatch *watch;
} KgCompilation;

// Returns NULL after reporting errors. The machine is ready to print unless the watch stopped it.
KgMachine *kg_generate(const KgCompilation *compilation, const KgBackEnd *back_end,
                       KgKernel *kernel, uint32_t index);

// NULL past the last.
const char *kg_generation_pass_name(const KgBackEnd *back_end, unsigned index);

#endif
