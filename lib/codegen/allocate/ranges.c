#include "codegen/allocate/ranges.h"

#include <stddef.h>

#include "support/bits.h"

// Returns the new top: the range that holds `time`, or else one next to it.
static Range *splay(Range *top, uint32_t time) {
    Range *before = NULL, *after = NULL, **last_before = &before, **first_after = &after;
    for (;;) {
        if (time < top->start && top->left) {
            Range *child = top->left;
            if (time < child->start && child->left) {
                top->left = child->right;
                child->right = top;
                top = child;
            }
            *first_after = top;
            first_after = &top->left;
            top = top->left;
        } else if (time >= top->end && top->right) {
            Range *child = top->right;
            if (time >= child->end && child->right) {
                top->right = child->left;
                child->left = top;
                top = child;
            }
            *last_before = top;
            last_before = &top->right;
            top = top->right;
        } else {
            break;
        }
    }
    *last_before = top->left;
    *first_after = top->right;
    top->left = before;
    top->right = after;
    return top;
}

// Brings the first range that ends after `time` to the top, or gives NULL.
static Range *first_ending_after(Range **set, uint32_t time) {
    if (!*set)
        return NULL;
    Range *top = *set = splay(*set, time);
    if (top->end > time)
        return top;
    if (!top->right)
        return NULL;
    Range *next = splay(top->right, time);
    top->right = NULL;
    next->left = top;
    return *set = next;
}

static void remove_top(Range **set) {
    Range *top = *set;
    if (!top->left) {
        *set = top->right;
        return;
    }
    *set = splay(top->left, top->start);
    (*set)->right = top->right;
}

bool kg_ranges_conflict(Range **set, const Range *range) {
    for (uint32_t time = range->start; time < range->end;) {
        const Range *other = first_ending_after(set, time);
        if (!other || other->start >= range->end)
            return false;
        if (other->content != range->content)
            return true;
        time = other->end;
    }
    return false;
}

void kg_ranges_insert(Range **set, Range *range) {
    Range *next;
    while ((next = first_ending_after(set, range->start)) && next->start < range->end) {
        range->start = (uint32_t)kg_min(range->start, next->start);
        range->end = (uint32_t)kg_max(range->end, next->end);
        range->quiet = (uint32_t)kg_max(range->quiet, next->quiet);
        remove_top(set);
    }
    range->left = next ? next->left : *set;
    range->right = next;
    if (next)
        next->left = NULL;
    *set = range;
}
