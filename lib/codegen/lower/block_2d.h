// What the files that lower `send_load_2d` share.
#ifndef KG_CODEGEN_LOWER_BLOCK_2D_H
#define KG_CODEGEN_LOWER_BLOCK_2D_H

#include "analysis/surface.h"
#include "codegen/lower/lowering.h"

typedef struct Surface {
    Lowering *lowering;
    KgEmitter *emitter;
    const KgNode *node;
    KgArrangement arrangement;
    uint32_t bytes, packing; // of an element
    uint32_t line, dwords;   // elements of a line (see kg_most_lines); dwords of each lane
    KgScalar origin;         // the address of row 0, column 0
    uint32_t alignment;      // of that, as far as it is proved
    KgValue row, column, rows, columns, pitch;
} Surface;

// Gives the dwords of the result with ordinary loads.
void kg_lower_gather_2d(const Surface *surface, KgValue *dwords);

// Whether the chip has messages for a block of this shape.
bool kg_lower_has_2d_message(Lowering *lowering, const KgNode *load);

// For such a load as it stands here: the messages can serve it if this is not 0, and still can when
// it has moved right by fewer columns than this, in whole dwords.
KgValue kg_lower_2d_room(Lowering *lowering, const KgNode *load);

// A power of two, up to a surface's alignment, that this many elements are a multiple of in bytes.
static inline uint32_t proven_multiple(const Surface *surface, KgExpr elements) {
    uint64_t multiple =
        elements ? kg_facts_multiple(kg_facts(surface->lowering->symbolic, elements)) : 0;
    return (uint32_t)kg_gcd(multiple % KG_SURFACE_ALIGNMENT * surface->bytes, KG_SURFACE_ALIGNMENT);
}

static inline KgValue apply(const Surface *surface, KgOperator op, KgValue a, KgValue b) {
    return kg_expand(surface->emitter, op, kg_is_comparison(op) ? KG_BOOL : KG_U32, KG_U32,
                     (KgScalar[3]){{a, 0}, {b, 0}})
        .low;
}

static inline KgValue with(const Surface *surface, KgOperator op, KgValue a, uint32_t b) {
    return apply(surface, op, a, kg_dword(surface->lowering->machine, b));
}

// a - b, or 0 if that would be negative.
static inline KgValue excess(const Surface *surface, KgValue a, KgValue b) {
    return apply(surface, KG_SUBTRACT, a, apply(surface, KG_MIN, a, b));
}

#endif
