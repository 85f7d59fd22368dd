// Loads from a surface of rows and columns: where their elements lie, and what one message moves.
#ifndef KG_ANALYSIS_SURFACE_H
#define KG_ANALYSIS_SURFACE_H

#include "analysis/symbolic.h"
#include "support/bits.h"

// An element's index on one axis is the sum of the terms and of its own constant. The terms are
// u32s that name only given dimensions and launch-time values, and the sum does not wrap.
typedef struct KgAxis {
    KgExpr dimension;
    KgIds terms;
    uint32_t *constants; // by element
} KgAxis;

typedef KG_VECTOR(KgAxis) KgAxes;

// For a routed load whose `user` is split into axes, and is in bounds wherever they are. Returns
// why it is no such load, or NULL.
const char *kg_analyse_axes(KgSymbolic *symbolic, const KgNode *load, KgAxes *axes);

// What a 2D block message asks of its surface, in bytes and in rows. The sources are
// SPV_INTEL_2d_block_io and oneDNN's block_2d_utils.hpp.
enum {
    KG_SURFACE_ALIGNMENT = 64,
    KG_SURFACE_PITCH_ALIGNMENT = 8,
    KG_SURFACE_NARROWEST = 64,
    KG_SURFACE_LARGEST = 1 << 24,
};

// A block lies in its register as lines of dwords: a row each if it is plain, `packing` rows with
// vnni, and `packing` columns if it is transposed. This is how many lines of that length one
// message can load, by the checks of SYCL's ESIMD headers; 0 if they would be padded, or are too
// long.
static inline uint32_t kg_most_lines(KgArrangement arrangement, uint32_t packing, uint32_t dwords) {
    if (!kg_is_power_of_two(dwords))
        return 0;
    if (arrangement == KG_ARRANGE_TRANSPOSED)
        return dwords <= 32 ? 8 : 0;
    uint32_t rows = arrangement == KG_ARRANGE_VNNI ? packing : 1;
    return dwords >= rows && dwords <= 16 ? 32 / rows : 0;
}

#endif
