// Comments that say which messages a file must give, such as `// expected-error @+1 {{text}}`.
#ifndef KG_CHECK_EXPECT_H
#define KG_CHECK_EXPECT_H

#include "support/context.h"

// Replaces the pending diagnostics with an error for each that no comment in `source` expects, and
// for each comment that none meets; the count of errors starts again. `source` may be a piece of a
// source of the context.
void kg_verify_diagnostics(KgContext *context, const KgSource *source);

#endif
