// Which tensor element each lane keeps in each element of one register. The interpreter finds out
// by following values from loads, through copies, arithmetic and shared memory, to stores.
#ifndef KG_INTERP_HOLDINGS_H
#define KG_INTERP_HOLDINGS_H

#include "ir/kernel.h"

#define KG_OUT_OF_BOUNDS UINT64_MAX

typedef struct KgTensorElement {
    KgExpr user;    // 0 if none is known
    uint64_t index; // or KG_OUT_OF_BOUNDS
} KgTensorElement;

typedef struct KgHoldings {
    KgExpr name;   // of the register
    uint32_t wave; // of the first workgroup

    // Set by the run, in the kernel's arena. Each array has `width` lanes for each element, and
    // tells of the first value there that came from a tensor, or went to one.
    uint32_t width;
    KgTensorElement *loaded, *stored;
} KgHoldings;

#endif
