// The host's side of a launch, as a header for C99 and C++11.
#ifndef KG_LAUNCH_HEADER_H
#define KG_LAUNCH_HEADER_H

#include "ir/kernel.h"

// For each kernel, a function that checks what kg_launch_create checks and fills in the grid and
// the argument block. The module is the one that the back end takes, as the passes decide the
// block. Writes nothing and returns false after reporting an error.
bool kg_print_header(KgText *out, KgModule *module);

#endif
