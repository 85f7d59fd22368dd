#include "test/sim/gfx/suite.h"
void register_chips(TCase *tests) {
    (void)tests;
}
