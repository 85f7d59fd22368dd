// A ragged transpose through LDS, with two axes of work-items and of workgroups.
// RUN: %ground(gfx942)
// RUN: %oracle %t.s
// RUN: %sweep gfx90a gfx950 gfx1201 gfx1250
#include "kernel.h"

SHAPE(3, 3, 16, 16, 42, 42 * 42 / 2, 42 * 42 / 2)

#ifdef __AMDGCN__
KERNEL(16, 16, ushort, ushort) {
    local ushort tile[16][17];
    uint x = ITEM, y = __builtin_amdgcn_workitem_id_y();
    uint left = GROUP * __builtin_amdgcn_workgroup_size_x();
    uint top = __builtin_amdgcn_workgroup_id_y() * 16;
    if (left + x < n && top + y < n)
        tile[y][x] = in[(top + y) * n + left + x];
    sync_lds();
    if (top + x < n && left + y < n)
        out[(left + y) * n + top + x] = tile[x][y];
}
#else
void reference(global const ushort *in, global ushort *out, uint n) {
    for (uint i = 0; i < n * n; i++)
        out[i % n * n + i / n] = in[i];
}
#endif
