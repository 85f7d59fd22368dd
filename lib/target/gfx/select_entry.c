// Selection of what a wave starts with. The descriptor enables what the kernel uses: from s0 on
// the address of the arguments and then the workgroup's ids, and in v0 the work-item's, ten bits an
// axis (LLVM's AMDGPUUsage, "Initial Kernel Execution State"). On gfx12, the workgroup's ids are in
// registers of the trap handler's instead.
#include "support/bits.h"
#include "target/gfx/selector.h"

enum {
    WORKITEM_BITS = 10,
    FEWEST_AXES = 2,    // asked for x alone, AMD's emulator gives the flat index in the grid
    WIDEST_LOAD = 16,   // dwords
    MAX_PRELOADED = 48, // with more dwords than this, each is loaded where it is used
};

static KgValue given(Selector *selector, KgInstruction *entry, File file, unsigned physical,
                     unsigned size) {
    KgValue value = kg_gfx_make_result(selector, entry, entry->result_count++, file, size);
    kg_value(selector->machine, value)->fixed = true;
    kg_value(selector->machine, value)->physical = physical;
    return value;
}

static void define_entry(Selector *selector) {
    Target *target = target_of(selector->machine);
    KgInstruction *entry =
        kg_gfx_append(selector, (KgInstruction){.opcode = ENTRY, .result_count = 5}, NULL);
    unsigned next = 0;
    entry->result_count = 0;
    if (target->has_argument_pointer) {
        selector->argument_pointer = given(selector, entry, SCALAR, next, 2);
        next += 2;
    }
    if (!chip_has(selector->machine, KG_GFX_12))
        for (unsigned axis = 0; axis < target->workgroup_axes; axis++)
            selector->workgroup_ids[axis] = given(selector, entry, SCALAR, next++, 1);
    target->given_scalars = next;
    selector->workitem_ids = given(selector, entry, VECTOR, 0, 1);
}

// The widest load from `first` that stays in the block and is more than half used.
static unsigned load_width(const bool *used, uint32_t first, uint32_t count) {
    // From an odd dword, a pointer would land in an odd pair of registers.
    for (unsigned width = first % 2 ? 1 : WIDEST_LOAD; width > 1; width /= 2) {
        unsigned wanted = 0;
        for (uint32_t i = first; first + width <= count && i < first + width; i++)
            wanted += used[i];
        if (wanted > width / 2)
            return width;
    }
    return 1;
}

static void preload_arguments(Selector *selector, const bool *used, uint32_t count) {
    selector->arguments = KG_NEW_ARRAY(selector->arena, KgValue, count);
    for (uint32_t next = 0; next < count;) {
        unsigned width = load_width(used, next, count);
        if (width > 1 || used[next]) {
            const KgInstruction *load = kg_gfx_scalar_load(
                selector, single(selector->argument_pointer), number(selector, 0), 4 * next, width);
            memcpy(selector->arguments + next, load->values, width * sizeof(KgValue));
        }
        next += width;
    }
}

void kg_gfx_select_entry(Selector *selector) {
    const KgMachine *machine = selector->machine;
    Target *target = target_of(machine);
    uint32_t count = machine->argument_size / 4, used_count = 0;
    bool *used = KG_NEW_ARRAY(selector->arena, bool, count);
    KG_FOR_EACH (KgInstruction *const, each, &machine->code) {
        const KgInstruction *input = *each;
        if (input->opcode == KG_M_WORKGROUP_ID)
            target->workgroup_axes =
                kg_max(target->workgroup_axes, kg_max(input->immediate + 1, FEWEST_AXES));
        if (input->opcode == KG_M_ARGUMENT && !used[input->immediate / 4]) {
            used[input->immediate / 4] = true;
            used_count++;
        }
    }
    target->has_argument_pointer = used_count;
    define_entry(selector);
    if (!machine->frugal && used_count <= MAX_PRELOADED)
        preload_arguments(selector, used, count);
}

static KgValue argument(Selector *selector, uint32_t offset) {
    if (selector->arguments)
        return selector->arguments[offset / 4];
    return kg_gfx_scalar_load(selector, single(selector->argument_pointer), number(selector, 0),
                              offset, 1)
        ->values[0];
}

// `ids` is v0, or one lane of it.
static KgValue workitem_id(Selector *selector, KgValue ids, unsigned axis) {
    if (selector->machine->workgroup[axis] == 1)
        return number(selector, 0);
    if (!last_axis(selector->machine))
        return ids;
    return kg_gfx_bit_field(selector, ids, WORKITEM_BITS * axis, WORKITEM_BITS, false);
}

static KgValue wave_id(Selector *selector) {
    const KgMachine *machine = selector->machine;
    if (waves_in_workgroup(machine) == 1)
        return number(selector, 0);
    KgValue ids = OP(selector, V_READFIRSTLANE_B32, selector->workitem_ids);
    unsigned axis = last_axis(machine);
    KgValue flat = workitem_id(selector, ids, axis);
    while (axis--) {
        flat = OP(selector, S_MUL_I32, flat, number(selector, machine->workgroup[axis]));
        flat = OP(selector, S_ADD_U32, flat, workitem_id(selector, ids, axis));
    }
    return OP(selector, S_LSHR_B32, flat, number(selector, kg_trailing_zeros(machine->wave)));
}

static KgValue lane_id(Selector *selector) {
    const KgMachine *machine = selector->machine;
    if (!last_axis(machine) && waves_in_workgroup(machine) == 1)
        return selector->workitem_ids;
    if (!last_axis(machine) || machine->workgroup[0] % machine->wave == 0)
        return OP(selector, V_AND_B32, selector->workitem_ids, number(selector, machine->wave - 1));
    KgValue all = number(selector, UINT32_MAX);
    KgValue low = OP(selector, V_MBCNT_LO_U32_B32, all, number(selector, 0));
    return machine->wave == 32 ? low : OP(selector, V_MBCNT_HI_U32_B32, all, low);
}

KgValue kg_gfx_select_given(Selector *selector, const KgInstruction *input) {
    switch (input->opcode) {
    case KG_M_ARGUMENT:
        return argument(selector, input->immediate);
    case KG_M_WORKGROUP_ID:
        if (chip_has(selector->machine, KG_GFX_12))
            return kg_gfx_emit_with(selector, WORKGROUP_ID, input->immediate, single(0), single(0))
                .low;
        return selector->workgroup_ids[input->immediate];
    case KG_M_WORKITEM_ID:
        return workitem_id(selector, selector->workitem_ids, input->immediate);
    case KG_M_WAVE_ID:
        return wave_id(selector);
    default:
        return lane_id(selector);
    }
}
