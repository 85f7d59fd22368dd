// What the files of expansion share.
#ifndef KG_TARGET_GFX_EXPANDER_H
#define KG_TARGET_GFX_EXPANDER_H

#include "target/gfx/passes.h"

typedef struct Expander {
    KgMachine *machine;
    KgArena *arena;
    KgCode out;
    KgLocation location;
    KgInstruction *origin; // stands as the definition of the values that only name registers
    KgMap registers;       // those values
    KgValue spare_vector;
    KgIds labels; // that the open markers have yet to place, or to go back to

    const KgInstruction *scc_setter; // what last set SCC, or holds the test that did; or NULL
    // While EXEC is narrowed and VCC has its old value: by which mask, and from where in `out`.
    KgValue mask;
    uint32_t masked_from;

    KgValue page_register, page; // of scratch: a scalar, and the constant that it has or 0
} Expander;

// A value that names these registers.
KgValue kg_gfx_register(Expander *expander, File file, unsigned physical, unsigned size);

// Adds an instruction, with a value for each letter of its row.
KgInstruction *kg_gfx_put(Expander *expander, Opcode opcode, const KgValue *values);
#define PUT(expander, opcode, ...)                                                                 \
    kg_gfx_put((expander), (opcode), (KgValue[MAX_SLOTS]){__VA_ARGS__})

// Neither changes SCC, VCC or EXEC.
void kg_gfx_move(Expander *expander, KgValue to, KgValue from);
void kg_gfx_swap(Expander *expander, KgValue first, KgValue second);

// The first comes before all other code. The second loads or stores one dword.
void kg_gfx_open_scratch(Expander *expander);
void kg_gfx_move_through_scratch(Expander *expander, KgValue to, KgValue from);

// One dword of a value in registers; a constant is all its own dwords.
KgValue kg_gfx_part(Expander *expander, KgValue value, unsigned index);

#endif
