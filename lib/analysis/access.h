// Where the elements of a load or a store lie, and which of them can move together.
#ifndef KG_ANALYSIS_ACCESS_H
#define KG_ANALYSIS_ACCESS_H

#include "analysis/symbolic.h"

// Consecutive register elements that are neighbours in memory, and in or out of bounds together.
// Its expressions name only given dimensions, launch-time values and (for a send) registers.
typedef struct KgRun {
    uint32_t first, count; // elements of the register
    // In bytes, of the first one's address: a proven power of two up to 256, or 0 if it may start
    // inside a byte. The runs of a store are whole bytes.
    uint32_t alignment;
    bool in_bytes; // the memory's `offset` and each of the terms is a whole number of bytes
    // The first one's index, counted from the memory dimension's `offset`, is `constant` plus
    // these. Each is a u32, or a u64 if the access is wide. Wherever the run is in bounds, no term
    // is negative and neither a term nor the sum, even scaled to bytes, wraps. The sum is taken
    // apart as far as it goes, so that a term depends on as few dimensions as it can.
    KgIds terms;
    uint64_t constant;
    KgIds conditions; // bools, all true where the run is in bounds; those that always hold are left
                      // out
    // If the next run lies right behind this one, the dimension whose bound may fall between them.
    KgExpr parted_by;
} KgRun;

typedef struct KgAccess {
    bool wide;             // the index may need more than 32 bits
    KG_VECTOR(KgRun) runs; // in the order of the register, each as long as can be proved
} KgAccess;

// For a load, store, atomic or send of a kernel with a launch, or a side of a transfer, at the
// present point of an analysis that knows the wave size. A packed type counts as proof for its
// packs. A send has one run, of all the block's elements in all lanes, and its mask is no
// condition. An access to LDS has no conditions, as leaving its bounds is a fault. The elements of
// an atomic or a scoped access stay apart. Valid until the next call.
const KgAccess *kg_analyse_access(KgSymbolic *symbolic, const KgNode *node);

// The same for `length` consecutive elements that start at any multiple of it, which the
// expressions find by naming the dimensions of `elements`. It spans the last few of those, and a
// divisor of the one before.
const KgAccess *kg_analyse_slice(KgSymbolic *symbolic, const KgNode *node, uint32_t length);

// Whether all rows along the last of `elements` can be seen at once to be whole packs: neighbours,
// aligned to 4 bytes, and in or out of bounds together. It is quicker than the runs, and sees less.
bool kg_rows_are_packs(KgSymbolic *symbolic, const KgNode *node);

// An access whose elements are evenly spaced rows of neighbours.
typedef struct KgTileAccess {
    const KgAccess *corner; // the first element; if it is out of bounds, all are
    uint32_t rows, columns;
    KgExpr pitch;                       // a u32, in elements
    KgExpr rows_within, columns_within; // u32s: how many are in bounds, if the corner is
} KgTileAccess;

// Returns why the access is no such tile, or NULL. The corner is valid until the next call.
const char *kg_analyse_tile(KgSymbolic *symbolic, const KgNode *node, KgTileAccess *tile);

#endif
