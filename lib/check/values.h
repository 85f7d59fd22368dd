// Arguments that are likely to show a wrong rewrite.
#ifndef KG_CHECK_VALUES_H
#define KG_CHECK_VALUES_H

#include "launch/arguments.h"
#include "support/random.h"

typedef struct KgDrawer {
    const KgKernel *kernel;
    KgRandom random;
    bool *sizes; // by position: the scalar bears on the grid, the coordinates or a loop
    uint32_t size_count;
    bool exact_sums; // floats must give the same sums in any order
} KgDrawer;

KgDrawer kg_drawer_create(KgArena *arena, KgKernel *kernel);

// Gives small values to the scalars that have none. With `alike`, all sizes get about the same,
// which suits a kernel that takes both sizes and strides.
void kg_draw_scalars(KgDrawer *drawer, KgArguments *arguments, bool alike);

// Replaces the scalars that are not sizes.
void kg_draw_edge_scalars(KgDrawer *drawer, KgArguments *arguments);
void kg_draw_edge_array(KgDrawer *drawer, KgArray *array);

// Makes the pointers that may alias share their buffers, type by type.
void kg_share_buffers(const KgKernel *kernel, KgArguments *arguments);

#endif
