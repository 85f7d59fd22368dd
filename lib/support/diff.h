// The difference between two texts, line by line.
#ifndef KG_SUPPORT_DIFF_H
#define KG_SUPPORT_DIFF_H

#include "support/text.h"
#include "support/vector.h"

typedef struct KgDiffLine {
    char mark;              // ' ' in both texts, '-' only in the first, '+' only in the second
    const char *text;       // points into one of the texts
    uint32_t length;        // without the line's end
    uint32_t before, after; // its number in each text, from 1; where it is absent, the next line's
} KgDiffLine;

// Every line of both texts, in order. In each run of changes the removed lines come first.
typedef KG_VECTOR(KgDiffLine) KgDiff;

// Takes near-linear time. The result is the shortest unless hundreds of lines have moved.
KgDiff kg_diff(KgArena *arena, const char *before, const char *after);

// The hunks of `diff -u`.
void kg_print_diff(KgText *out, const KgDiff *diff, bool colour);

#endif
