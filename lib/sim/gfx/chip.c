#include "sim/gfx/chip.h"

#include <string.h>

#include "support/arena.h"

// gfx1250 has 1024 vector registers, but those beyond 256 need s_set_vgpr_msb.
static const Chip chips[] = {
    {"gfx90a",
     GFX90A,
     64,
     102,
     16,
     512,
     64 << 10,
     32,
     32,
     {0xf0000f, 0xf00f0, 0xf0000f00, 0xf00f000}},
    {"gfx942",
     GFX942,
     64,
     102,
     16,
     512,
     64 << 10,
     32,
     32,
     {0xf0000f, 0xf00f0, 0xf0000f00, 0xf00f000}},
    {"gfx950", GFX950, 64, 102, 16, 512, 160 << 10, 32, 64, {0x0ff0f00f, 0xf00f0ff0}},
    {"gfx1201", GFX1201, 32, 106, 16, 256, 64 << 10, 32, 32, {0}},
    {"gfx1250", GFX1250, 32, 106, 32, 1024, 320 << 10, 64, 64, {0}},
};

const Chip *kg_gfx_sim_find_chip(const char *name) {
    for (size_t i = 0; i < KG_COUNT_OF(chips); i++)
        if (!strcmp(chips[i].name, name))
            return &chips[i];
    return NULL;
}
