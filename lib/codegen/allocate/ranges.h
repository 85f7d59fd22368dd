// Sets of disjoint live ranges. A set is a splay tree, which makes the usual access, in the order
// of the code, take constant time. An ascending list through `right` is a set too.
#ifndef KG_CODEGEN_ALLOCATE_RANGES_H
#define KG_CODEGEN_ALLOCATE_RANGES_H

#include <stdbool.h>
#include <stdint.h>

// Time t is the gap after step t. So a range starts at the step that writes and ends, exclusively,
// at the last that reads, whose result may take the register over.
typedef struct Range {
    struct Range *left, *right;
    uint32_t start, end;
    uint32_t quiet;   // the register is best not written before this
    uint32_t content; // ranges with the same content may share a register
} Range;

// Whether the set has something else than the range's content at any time in it.
bool kg_ranges_conflict(Range **set, const Range *range);

// The range becomes part of the set, and swallows those that it overlaps.
void kg_ranges_insert(Range **set, Range *range);

// Brings the earliest range to the top, or gives NULL; its `right` is then the set of the rest.
static inline Range *ranges_first(Range **set) {
    Range *top = *set;
    while (top && top->left) {
        Range *earlier = top->left;
        top->left = earlier->right;
        earlier->right = top;
        top = earlier;
    }
    return *set = top;
}

#endif
