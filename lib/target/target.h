// From kernels to assembly.
#ifndef KG_TARGET_TARGET_H
#define KG_TARGET_TARGET_H

#include "codegen/generate.h"

extern const KgBackEnd kg_gfx_back_end, kg_xe_back_end;

// For a verified module that kg_prepare_module has prepared. Writes nothing and returns false
// after reporting located errors. If the watch stops it early, it writes the machine IR instead.
bool kg_compile_module(KgText *out, KgModule *module, const KgCompilation *compilation);

// The name of the chip's `index`th machine pass, or NULL past the last.
const char *kg_machine_pass_name(const KgChip *chip, unsigned index);

#endif
