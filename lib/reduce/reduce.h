// Shrinking a file while something stays true of it.
#ifndef KG_REDUCE_REDUCE_H
#define KG_REDUCE_REDUCE_H

#include "support/context.h"

typedef enum KgAnswer { KG_ANSWER_NO, KG_ANSWER_YES, KG_ANSWER_STOP } KgAnswer;

// Whether the candidate is still of interest. It is valid IR as kg_print_module writes it, smaller
// than any accepted before, and never asked about twice. `step` says what is being tried.
typedef KgAnswer KgOracle(void *data, const char *candidate, const char *step);

// Takes valid IR as kg_print_module writes it. Returns the last accepted candidate, or `text`.
const char *kg_reduce(KgContext *context, const char *text, KgOracle *oracle, void *data);

#endif
