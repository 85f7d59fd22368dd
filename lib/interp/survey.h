// What the interpreter learns from the text of the control graph before it starts.
#ifndef KG_INTERP_SURVEY_H
#define KG_INTERP_SURVEY_H

#include "ir/kernel.h"

typedef struct Survey {
    KgIds *owned;   // by node id: the registers that end with a scope, the counters of a for_loop
    uint32_t depth; // of the deepest region; `control` has 1
} Survey;

Survey kg_interp_survey(const KgKernel *kernel, KgArena *arena);

#endif
