// The way in from text.
#ifndef KG_GRAMMAR_PARSE_H
#define KG_GRAMMAR_PARSE_H

#include "ir/kernel.h"

// Returns NULL after reporting errors. The module has not been verified.
KgModule *kg_parse(KgContext *context, const KgSource *source);

#endif
