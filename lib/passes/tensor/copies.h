// A copy: a load and a store with which a workgroup moves a rectangle from global memory to LDS, as
// stage-lds writes them. use-direct-loads and use-tdm share it out anew, and fuse the two.
#ifndef KG_PASSES_TENSOR_COPIES_H
#define KG_PASSES_TENSOR_COPIES_H

#include "passes/tensor/places.h"
#include "passes/tensor/swizzle.h"

enum { ROWS, COLUMNS };

typedef struct Copy {
    Builder builder;
    KgNode *load, *store;
    // In global memory, where columns are neighbours.
    KgIds dimensions; // all the tensor's axes; empty if the `user` is its own
    KgExpr axes[2];   // those that the rectangle spans; one of a single row has no first
    KgIds numbers[2]; // the digits of each that say which rectangle it is
    uint32_t sizes[2];
    // What is proved of the load: its runs are multiples of `run` elements, and so aligned.
    uint32_t run, alignment;
    bool may_be_ragged;
    // In LDS.
    const KgNode *edge;
    uint32_t pitch;
    Swizzle swizzle;
} Copy;

// A coordinate in the rectangle, slowest digit first.
typedef struct Share {
    Digit round, owner, run;
} Share;

// Either returns why the copy stays, or calls kg_tensor_fuse_copy and returns NULL.
typedef const char *CopyRewrite(const KgPassRun *run, const Copy *copy);

// Offers each copy, and says of the others, and of other loads that go to LDS, that they are not
// `what`. Returns whether one changed.
bool kg_tensor_rewrite_copies(const KgPassRun *run, const char *what, CopyRewrite *rewrite);

// Turns the store into a transfer. A swizzle moves to the global side.
void kg_tensor_fuse_copy(const Copy *copy, KgKind kind, const Share shares[2]);

// Whether TDM can skip `padding` bytes after each row of `length`.
static inline bool tdm_can_pad(uint64_t length, uint64_t padding) {
    return !padding || (kg_is_power_of_two(length) && length >= 8 && length <= 1024 &&
                        padding % 4 == 0 && padding <= 512);
}

// A twin of the `user`, in which each of the two axes (or 0) is a `tile` of its parts.
KgExpr kg_tensor_retile(const Builder *builder, KgExpr user, const KgIds *dimensions,
                        const KgExpr axes[2], const KgIds parts[2], const char *suffix);

#endif
