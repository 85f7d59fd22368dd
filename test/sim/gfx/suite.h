// What the files of the gfx simulator's suite share.
#ifndef KG_TEST_SIM_GFX_SUITE_H
#define KG_TEST_SIM_GFX_SUITE_H

#include "test/harness.h"
#include "test/sim/gfx/launch.h"
#include "test/sim/gfx/wrap.h"

extern const char *test_chip; // gfx942 at the start of each test

// One workgroup, with n = 7. Each buffer has 256 words, and byte i of `in` is i, modulo 256.
KgSimulation prepare_simulation(const char *text, uint32_t workitems);
KgStatus run_body(const char *body, uint32_t workitems);

void register_values(TCase *tests);
void register_faults(TCase *tests);
void register_wait_states(TCase *tests);
void register_chips(TCase *tests);
void register_files(TCase *tests);

#endif
