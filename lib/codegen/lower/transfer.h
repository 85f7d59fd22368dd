// What the two kinds of copy to LDS share.
#ifndef KG_CODEGEN_LOWER_TRANSFER_H
#define KG_CODEGEN_LOWER_TRANSFER_H

#include "codegen/lower/lowering.h"

// Those of the global side, and KG_ACCESS_UNTIL_BARRIER where that holds.
uint8_t kg_lower_transfer_flags(Lowering *lowering, const KgSides *sides);

// The sum of the three offsets; with `first_lane`, that lane's.
KgValue kg_lower_whole_offset(Lowering *lowering, const Address *address, bool first_lane);

// Moves all the elements through registers, or with a `slice` those of kg_analyse_slice.
void kg_lower_through_registers(Lowering *lowering, const KgSides *sides, uint32_t slice);

void kg_lower_tdm(Lowering *lowering, const KgSides *sides);

#endif
