// mnemonics CHIP: prints the mnemonics that the simulator knows on a chip.
#include <stdio.h>
#include <stdlib.h>

#include "sim/gfx/opcodes.h"

int main(int argc, char **argv) {
    const Chip *chip = argc == 2 ? kg_gfx_sim_find_chip(argv[1]) : NULL;
    if (!chip) {
        fputs("usage: mnemonics CHIP\n", stderr);
        return EXIT_FAILURE;
    }
    uint32_t position = 0;
    for (const char *name; (name = kg_gfx_sim_next_mnemonic(chip, &position));)
        puts(name);
    return EXIT_SUCCESS;
}
