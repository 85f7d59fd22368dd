// The chips that the simulator knows. Opcodes, modifiers, directives and hazard rules each name the
// set of chips that has them.
#ifndef KG_SIM_GFX_CHIP_H
#define KG_SIM_GFX_CHIP_H

#include <stdint.h>

enum Chips {
    GFX90A = 1 << 0,
    GFX942 = 1 << 1,
    GFX950 = 1 << 2,
    GFX1201 = 1 << 3,
    GFX1250 = 1 << 4,
    GFX94X = GFX942 | GFX950,
    GFX9 = GFX90A | GFX94X,
    GFX12 = GFX1201 | GFX1250,
    EVERY_CHIP = GFX9 | GFX12,

    WITH_AGPRS = GFX9,
    WITH_ALIGNED_VGPRS = GFX9 | GFX1250,
    WITH_ECC = GFX9 | GFX1250, // a load into half a register does not keep the other half
    WITH_FP8 = GFX94X | GFX12,
    WITH_FNUZ = GFX942, // FP8 without infinities or -0; the others have the OCP formats
    WITH_LONG_LITERALS = GFX1250,
    WITH_PRIVATE_BUFFER = GFX90A, // the kernel finds its scratch memory itself
    WITH_SCALAR_HAZARDS = GFX1201,
    WITH_TRANSLATION_COUNTER = GFX1250,
    WITH_WRITE_BACK = GFX94X | GFX1250, // the device has several second-level caches
};

typedef struct Chip {
    const char *name;
    unsigned member; // its bit among Chips
    uint32_t lanes, sgprs, user_sgprs, vector_registers, lds_size;
    uint32_t lds_banks, wide_read_banks; // the latter for reads of 8 bytes or more
    // Of each 32 lanes, those whose 16-byte reads share a cycle, unless they are consecutive.
    uint32_t wide_read_groups[4];
} Chip;

enum { MAX_WORKGROUP_SIZE = 1024 };

const Chip *kg_gfx_sim_find_chip(const char *name);

#endif
