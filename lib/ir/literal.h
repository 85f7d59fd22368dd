// Numbers as text, in both directions. Every value prints so that it reads back with the same bits.
#ifndef KG_IR_LITERAL_H
#define KG_IR_LITERAL_H

#include "ir/type.h"
#include "support/text.h"

// Reads `true`, `false`, `inf`, `nan`, a decimal number, or a hexadecimal bit pattern, with an
// optional minus sign, as a value of the type. Returns what is wrong with it, or NULL.
const char *kg_read_literal(KgArena *arena, const char *text, KgType type, uint64_t *bits);

void kg_print_literal(KgText *out, KgType type, uint64_t bits);

#endif
