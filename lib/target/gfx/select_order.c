// Selection of what orders accesses between waves: barriers, and the sequences of a scope, which
// are those of the memory models in LLVM's AMDGPUUsage. What each chip's caches need is in its row.
#include "target/gfx/selector.h"

// The flags of a fence for all accesses to LDS.
enum { ALL_SHARED = KG_ACCESS_SHARED | KG_ACCESS_UNTIL_BARRIER };

static void fence(Selector *selector, unsigned flags, KgValue awaited) {
    KgInstruction model = {.opcode = FENCE, .flags = flags, .operand_count = awaited != 0};
    kg_gfx_append(selector, model, &awaited);
    selector->open_read_count = 0;
}

static void append_bare(Selector *selector, Opcode opcode, unsigned flags) {
    kg_gfx_append(selector, (KgInstruction){.opcode = opcode, .flags = flags}, NULL);
}

// LDS is seen by one workgroup, whatever the scope.
static bool reaches_device(const KgInstruction *input) {
    return input->flags & KG_ACCESS_DEVICE_SCOPE && input->flags & KG_ACCESS_GLOBAL;
}

static void invalidate_for_workgroup(Selector *selector) {
    if (gfx_of(selector->machine)->caches.invalidate_for_workgroup)
        append_bare(selector, INVALIDATE, KG_ACCESS_WORKGROUP_SCOPE);
}

// On gfx12, a write-back may pass the accesses before it.
void kg_gfx_release(Selector *selector, const KgInstruction *input) {
    if (reaches_device(input) && gfx_of(selector->machine)->caches.write_back) {
        if (chip_has(selector->machine, KG_GFX_12))
            fence(selector, KG_ACCESS_GLOBAL, 0);
        append_bare(selector, WRITE_BACK, KG_ACCESS_DEVICE_SCOPE);
    }
    fence(selector, KG_ACCESS_GLOBAL | ALL_SHARED, 0);
}

void kg_gfx_acquire(Selector *selector, const KgInstruction *input) {
    if (input->opcode == KG_M_LOAD)
        fence(selector, 0, selector->selected[input->values[0]]);
    else
        fence(selector, input->flags & (KG_ACCESS_GLOBAL | KG_ACCESS_SHARED), 0);
    if (reaches_device(input))
        append_bare(selector, INVALIDATE, KG_ACCESS_DEVICE_SCOPE);
    else
        invalidate_for_workgroup(selector);
}

// LDS is quick, and a barrier is never passed with an access to it under way.
static void meet(Selector *selector, unsigned global) {
    fence(selector, ALL_SHARED | global, 0);
    if (chip_has(selector->machine, KG_GFX_12)) {
        append_bare(selector, S_BARRIER_SIGNAL, 0);
        append_bare(selector, S_BARRIER_WAIT, 0);
    } else {
        append_bare(selector, S_BARRIER, 0);
    }
    if (global)
        invalidate_for_workgroup(selector);
}

void kg_gfx_select_barrier(Selector *selector, const KgInstruction *input) {
    if (input->opcode == KG_M_WAIT_ALL)
        fence(selector, KG_ACCESS_GLOBAL | ALL_SHARED | KG_ACCESS_READ_ONLY, 0);
    else if (waves_in_workgroup(selector->machine) > 1)
        meet(selector, input->flags & KG_ACCESS_GLOBAL);
    else if (selector->copies_to_lds)
        fence(selector, KG_ACCESS_UNTIL_BARRIER, 0);
}
