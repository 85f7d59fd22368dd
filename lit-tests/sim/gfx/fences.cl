// Each workgroup waits for the one after it, adds to what that one wrote, and passes it on: through
// a barrier within the workgroup, and a release and an acquire between workgroups.
// RUN: %ground(gfx1201)
// RUN: %ground(gfx942)
// RUN: grep -v buffer_wbl2 %t.s > %t.unreleased.s
// RUN: %exits 2 %compare gfx942 %t.unreleased.s %t.so 2>&1 | FileCheck %s
// RUN: grep -v buffer_inv %t.s > %t.unacquired.s
// RUN: %exits 2 %compare gfx942 %t.unacquired.s %t.so 2>&1 | FileCheck %s
// RUN: %sweep gfx90a gfx942 gfx950 gfx1201 gfx1250
// CHECK: error: wave 0 of workgroup (2, 0, 0): a stale value in {{v[0-9]+}} reaches a store
// CHECK: note: no fence or scope makes sure that this load sees another wave's store
#include "kernel.h"

#define GROUPS 4
SHAPE(GROUPS, 1, 128, 1, 0, 128, (2 * GROUPS + 1) * 128)

#ifdef __AMDGCN__
INLINE void sync_all(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

kernel __attribute__((reqd_work_group_size(128, 1, 1))) void test(global const uint *in, global uint *out, uint n) {
    global uint *flags = out + 2 * GROUPS * 128, *own = out + 2 * GROUP * 128;
    bool is_last = GROUP == GROUPS - 1;
    if (ITEM == 0 && !is_last)
        while (!__scoped_atomic_load_n(&flags[GROUP + 1], __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE))
            ;
    sync_all();
    own[128 + ITEM] = in[ITEM] + (is_last ? 0 : own[256 + ITEM]);
    sync_all();
    own[ITEM] = 3 * own[255 - ITEM];
    sync_all();
    if (ITEM == 0)
        __scoped_atomic_store_n(&flags[GROUP], 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
}
#else
void reference(global const uint *in, global uint *out, uint n) {
    for (int group = GROUPS - 1; group >= 0; group--) {
        global uint *own = out + 2 * group * 128;
        for (uint i = 0; i < 128; i++) {
            own[128 + i] = in[i] + (group == GROUPS - 1 ? 0 : own[256 + i]);
            own[127 - i] = 3 * own[128 + i];
        }
        out[2 * GROUPS * 128 + group] = 1;
    }
}
#endif
