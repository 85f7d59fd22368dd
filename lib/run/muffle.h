// Trying something whose errors are no errors of the user's.
#ifndef KG_RUN_MUFFLE_H
#define KG_RUN_MUFFLE_H

#include "support/context.h"

typedef struct KgMuffle {
    KgContext *context;
    uint32_t diagnostics, errors;
} KgMuffle;

static inline KgMuffle kg_muffle(KgContext *context) {
    KgMuffle muffle = {context, context->diagnostics.count, context->error_count};
    context->error_count = 0;
    return muffle;
}

// Forgets what was reported since, and returns the first of it, or a NULL message.
static inline KgDiagnostic kg_unmuffle(KgMuffle muffle) {
    KgContext *context = muffle.context;
    KgDiagnostic first = {0};
    if (context->diagnostics.count > muffle.diagnostics)
        first = context->diagnostics.items[muffle.diagnostics];
    context->diagnostics.count = muffle.diagnostics;
    context->error_count = muffle.errors;
    return first;
}

#endif
