// What the runtime and the hardware set up before a wave's first instruction, by LLVM's
// AMDGPUUsage. Everything else starts as never written.
#include "sim/gfx/machine.h"

// What a never-written byte holds, so that a use that escapes the checks still spoils the result.
enum { GARBAGE = 0xa5 };

static void forget(void *bits, void *unknown, size_t size) {
    memset(bits, GARBAGE, size);
    memset(unknown, 0xff, size);
}

static Bytes create_bytes(Session *session, uint32_t size) {
    Bytes bytes = {KG_NEW_ARRAY(session->arena, uint8_t, size),
                   KG_NEW_ARRAY(session->arena, uint8_t, size), size};
    forget(bytes.bits, bytes.unknown, size);
    return bytes;
}

static void fill(Bytes *bytes, uint32_t offset, uint32_t size, const void *value) {
    memcpy(bytes->bits + offset, value, size);
    memset(bytes->unknown + offset, 0, size);
}

static void fill_number(Bytes *bytes, uint32_t offset, uint32_t size, uint64_t value) {
    fill(bytes, offset, (uint32_t)kg_min(size, sizeof value), &value);
}

static unsigned dimensions(const KgDispatch *dispatch) {
    unsigned count = 3;
    while (count > 1 && dispatch->grid[count - 1] == 1 && dispatch->workgroup[count - 1] == 1)
        count--;
    return count;
}

static void fill_hidden_argument(Machine *machine, const HiddenArgument *argument) {
    const KgDispatch *dispatch = machine->dispatch;
    static const uint32_t zeros[3];
    const struct {
        const char *stem;
        const uint32_t *axes;
    } kinds[] = {{"block_count_", dispatch->grid},
                 {"group_size_", dispatch->workgroup},
                 {"remainder_", zeros},
                 {"global_offset_", zeros}};
    for (size_t i = 0; i < KG_COUNT_OF(kinds); i++) {
        size_t length = strlen(kinds[i].stem);
        if (strncmp(argument->kind, kinds[i].stem, length) != 0)
            continue;
        unsigned axis = (unsigned)(argument->kind[length] - 'x');
        if (axis < 3)
            fill_number(&machine->arguments, argument->offset, argument->size, kinds[i].axes[axis]);
    }
    if (!strcmp(argument->kind, "grid_dims"))
        fill_number(&machine->arguments, argument->offset, argument->size, dimensions(dispatch));
}

// The segment is aligned to 16 bytes, so a wide load may overshoot it that far.
static void create_arguments(Machine *machine) {
    machine->arguments = create_bytes(
        machine->session, (uint32_t)kg_round_up(setting(machine->program, KERNARG_SIZE), 16));
    KG_FOR_EACH (KgSlot, slot, &machine->dispatch->slots)
        fill(&machine->arguments, slot->offset, slot->size,
             machine->dispatch->block + slot->offset);
    KG_FOR_EACH (HiddenArgument, argument, &machine->program->hidden_arguments)
        fill_hidden_argument(machine, argument);
}

// The layout is hsa_kernel_dispatch_packet_t.
static void create_packet(Machine *machine) {
    const KgDispatch *dispatch = machine->dispatch;
    Bytes *packet = &machine->packet;
    *packet = create_bytes(machine->session, 64);
    fill_number(packet, 2, 2, dimensions(dispatch));
    for (unsigned axis = 0; axis < 3; axis++) {
        fill_number(packet, 4 + 2 * axis, 2, dispatch->workgroup[axis]);
        fill_number(packet, 12 + 4 * axis, 4, dispatch->grid[axis] * dispatch->workgroup[axis]);
    }
    fill_number(packet, 10, 2, 0);
    fill_number(packet, 24, 4, setting(machine->program, PRIVATE_SIZE));
    fill_number(packet, 28, 4, setting(machine->program, LDS_SIZE));
    fill_number(packet, 40, 8, ARGUMENTS_ADDRESS);
}

static uint32_t workitems(const KgDispatch *dispatch) {
    return dispatch->workgroup[0] * dispatch->workgroup[1] * dispatch->workgroup[2];
}

static uint32_t vector_count(const Program *program) {
    return program->vgprs + program->agprs;
}

void kg_gfx_sim_create_machine(Machine *machine) {
    Session *session = machine->session;
    const Program *program = machine->program;
    create_arguments(machine);
    create_packet(machine);
    machine->lanes = session->chip->lanes;
    machine->wave_count = (workitems(machine->dispatch) + machine->lanes - 1) / machine->lanes;
    machine->executions = KG_NEW_ARRAY(session->arena, uint64_t, program->instructions.count);
}

Workgroup *kg_gfx_sim_create_workgroup(const Machine *machine) {
    Session *session = machine->session;
    const Program *program = machine->program;
    Workgroup *workgroup = KG_NEW(session->arena, Workgroup);
    workgroup->lds = kg_shared_create(session->arena, setting(program, LDS_SIZE));
    workgroup->waves = KG_NEW_ARRAY(session->arena, Wave, machine->wave_count);
    for (Wave *wave = workgroup->waves; wave < workgroup->waves + machine->wave_count; wave++) {
        wave->vectors = KG_NEW_ARRAY(session->arena, VectorRegister, vector_count(program));
        if (is_on(session, WITH_TRANSLATION_COUNTER))
            wave->holds = KG_NEW_ARRAY(session->arena, Hold, FIRST_VGPR + program->vgprs);
    }
    workgroup->scratch = create_bytes(session, setting(program, PRIVATE_SIZE) * machine->lanes *
                                                   machine->wave_count);
    return workgroup;
}

// Returns the next register.
static unsigned set_scalars(Wave *wave, unsigned first, unsigned count, uint64_t value) {
    for (unsigned i = 0; i < count; i++, value >>= 32) {
        wave->scalars[first + i] = (uint32_t)value;
        wave->unknown_scalars[first + i] = 0;
    }
    return first + count;
}

// On gfx12 the ids are in trap registers. ttmp7 has y and z if either is asked for.
static void load_workgroup_ids(const Machine *machine, Wave *wave) {
    enum { WAVE_ID_SHIFT = 25 };
    const Program *program = machine->program;
    const uint32_t *position = machine->workgroup->position;
    unsigned next = setting(program, USER_SGPR_COUNT);
    if (is_on(machine->session, GFX12)) {
        bool has_z = setting(program, WORKGROUP_ID_Z);
        set_scalars(wave, FIRST_TTMP + 9, 1, position[0]);
        set_scalars(wave, FIRST_TTMP + 7, has_z || setting(program, WORKGROUP_ID_Y),
                    (position[1] & 0xffff) | (has_z ? position[2] << 16 : 0));
        wave->scalars[FIRST_TTMP + 8] = wave->index << WAVE_ID_SHIFT;
        wave->unknown_scalars[FIRST_TTMP + 8] = ~(31U << WAVE_ID_SHIFT);
        return;
    }
    for (unsigned axis = 0; axis < 3; axis++)
        next = set_scalars(wave, next, setting(program, WORKGROUP_ID_X + axis), position[axis]);
    if (is_on(machine->session, WITH_PRIVATE_BUFFER))
        set_scalars(wave, next, setting(program, PRIVATE_ENABLED), scratch_offset(machine, wave));
}

static void load_scalars(const Machine *machine, Wave *wave) {
    const Program *program = machine->program;
    // The private buffer interleaves the dwords of 64 lanes, and has no limit.
    unsigned half = 2 * setting(program, PRIVATE_BUFFER);
    unsigned next = set_scalars(wave, 0, half, (uint64_t)1 << 63 | SCRATCH_ADDRESS);
    next = set_scalars(wave, next, half, 0x00e00000ffffffff);
    next = set_scalars(wave, next, 2 * setting(program, DISPATCH_POINTER), PACKET_ADDRESS);
    next = set_scalars(wave, next, 2 * setting(program, QUEUE_POINTER), 0);
    next = set_scalars(wave, next, 2 * setting(program, KERNARG_POINTER), ARGUMENTS_ADDRESS);
    next = set_scalars(wave, next, 2 * setting(program, DISPATCH_ID), 0);
    next = set_scalars(wave, next, 2 * setting(program, FLAT_SCRATCH_INIT), SCRATCH_ADDRESS);
    next = set_scalars(wave, next, setting(program, PRIVATE_SIZE_SGPR),
                       setting(program, PRIVATE_SIZE));
    for (unsigned i = 0; i < setting(program, PRELOAD_LENGTH); i++) {
        uint32_t offset = 4 * (setting(program, PRELOAD_OFFSET) + i);
        if (offset >= machine->arguments.size)
            break;
        memcpy(&wave->scalars[next + i], machine->arguments.bits + offset, 4);
        memcpy(&wave->unknown_scalars[next + i], machine->arguments.unknown + offset, 4);
    }
    load_workgroup_ids(machine, wave);
}

// v0 packs the ids in fields of ten bits. The field of an axis that the descriptor leaves out is
// unknown, unless 0 is the only id there is.
static void load_workitem_ids(const Machine *machine, Wave *wave) {
    const uint32_t *size = machine->dispatch->workgroup;
    uint32_t unknown = 0;
    for (unsigned axis = setting(machine->program, WORKITEM_ID) + 1; axis < 3; axis++)
        unknown |= size[axis] > 1 ? 0x3ffU << 10 * axis : 0;
    FOR_EACH_LANE (lane, active_lanes(wave)) {
        uint32_t item = wave->index * machine->lanes + (uint32_t)lane, row = item / size[0];
        wave->vectors[0].bits[lane] = item % size[0] | row % size[1] << 10 | row / size[1] << 20;
        wave->vectors[0].unknown[lane] = unknown;
    }
}

static void start_wave(const Machine *machine, uint32_t index) {
    Wave *wave = &machine->workgroup->waves[index];
    *wave = (Wave){.index = index,
                   .all_lanes = kg_low_mask(machine->lanes),
                   .vectors = wave->vectors,
                   .holds = wave->holds};
    if (wave->holds)
        memset(wave->holds, 0, (FIRST_VGPR + machine->program->vgprs) * sizeof *wave->holds);
    forget(wave->scalars, wave->unknown_scalars, sizeof wave->scalars);
    wave->scalars[SCC] = wave->unknown_scalars[SCC] = 1;
    for (uint32_t i = 0; i < vector_count(machine->program); i++)
        forget(wave->vectors[i].bits, wave->vectors[i].unknown, sizeof wave->vectors[i].bits);
    set_scalars(wave, EXEC, 2,
                kg_low_mask(workitems(machine->dispatch) - index * machine->lanes) &
                    wave->all_lanes);
    load_scalars(machine, wave);
    if (machine->program->vgprs)
        load_workitem_ids(machine, wave);
}

void kg_gfx_sim_start_workgroup(Machine *machine) {
    Workgroup *workgroup = machine->workgroup;
    workgroup->steps = workgroup->invalidated = 0;
    kg_shared_start_workgroup(&workgroup->lds);
    forget(workgroup->scratch.bits, workgroup->scratch.unknown, workgroup->scratch.size);
    for (uint32_t i = 0; i < machine->wave_count; i++)
        start_wave(machine, i);
}
