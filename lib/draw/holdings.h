// A register's layout as tables of text.
#ifndef KG_DRAW_HOLDINGS_H
#define KG_DRAW_HOLDINGS_H

#include "interp/holdings.h"
#include "launch/launch.h"

// For what the register loaded and for what it stored: the tensor element in each lane and
// element, and for a matrix also the other way round. Returns false if neither is known.
bool kg_draw_holdings(KgText *out, const KgLaunch *launch, const KgHoldings *holdings);

#endif
