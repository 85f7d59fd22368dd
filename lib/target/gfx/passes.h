// The steps of the GFX back end, in their order, and what they leave for one another.
#ifndef KG_TARGET_GFX_PASSES_H
#define KG_TARGET_GFX_PASSES_H

#include "target/gfx/isa.h"

// The machine's `target`.
typedef struct Target {
    // What the descriptor enables, in the order in which it fills the scalar registers.
    bool has_argument_pointer;
    uint32_t workgroup_axes; // how many of the workgroup's ids are given, from x on
    uint32_t given_scalars;
    bool has_accumulators; // in their own file; the last vector register is then kept spare
    uint32_t label_count;
} Target;

static inline Target *target_of(const KgMachine *machine) {
    return machine->target;
}

// The last axis on which work-items differ.
static inline unsigned last_axis(const KgMachine *machine) {
    return machine->workgroup[2] > 1 ? 2 : machine->workgroup[1] > 1;
}

static inline uint32_t waves_in_workgroup(const KgMachine *machine) {
    return (kg_machine_workgroup_size(machine) + machine->wave - 1) / machine->wave;
}

// The waves of a workgroup share this many SIMDs.
enum { SIMD_COUNT = 4 };

static inline uint32_t vectors_for_each(const KgMachine *machine, uint32_t waves_in_simd) {
    const KgGfxChip *gfx = gfx_of(machine);
    return gfx->simd_vectors / waves_in_simd / gfx->vector_granule * gfx->vector_granule;
}

// The most vector and accumulation registers a wave can have: all the waves of a workgroup must fit
// in one compute unit at once.
static inline uint32_t register_share(const KgMachine *machine) {
    return vectors_for_each(machine, (waves_in_workgroup(machine) + SIMD_COUNT - 1) / SIMD_COUNT);
}

// For a marker, the one whose results its values flow to; else NULL.
static inline const KgInstruction *merge_of(const KgMachine *machine, const uint32_t *partners,
                                            uint32_t place) {
    const KgInstruction *instruction = machine->code.items[place];
    if (!kg_is_marker(instruction))
        return NULL;
    return instruction->result_count ? instruction : machine->code.items[partners[place]];
}

static inline KgValue *flowing(const KgInstruction *marker) {
    return kg_operands(marker) + marker->condition_count;
}

static inline uint32_t flow_count(const KgInstruction *marker) {
    return marker->operand_count - marker->condition_count;
}

bool kg_gfx_select(KgMachine *machine);
bool kg_gfx_place_accumulators(KgMachine *machine);
bool kg_gfx_allocate(KgMachine *machine);
bool kg_gfx_expand(KgMachine *machine);
bool kg_gfx_insert_waits(KgMachine *machine);
bool kg_gfx_resolve_hazards(KgMachine *machine);
bool kg_gfx_relay_branches(KgMachine *machine);
bool kg_gfx_check(KgMachine *machine);

// Parts of kg_gfx_resolve_hazards, which come when nothing moves any more.
void kg_gfx_guard_scalars(KgMachine *machine);
void kg_gfx_guard_replay(KgMachine *machine);

bool kg_gfx_takes(const KgMachine *machine, const KgInstruction *model, const KgValue *operands);
bool kg_gfx_can_access(const KgMachine *machine, unsigned flags, unsigned dwords,
                       unsigned alignment);

void kg_gfx_print_code(KgText *out, const KgMachine *machine);
uint32_t kg_gfx_lane_budget(const KgMachine *machine, uint32_t peak);
void kg_gfx_print_file(KgText *out, const KgChip *chip, KgMachine *const *machines, uint32_t count);

// An instruction without values.
static inline KgInstruction *bare_instruction(KgMachine *machine, Opcode opcode, uint32_t immediate,
                                              KgLocation location) {
    return kg_instruction_create(
        machine, &(KgInstruction){.opcode = opcode, .immediate = immediate, .location = location});
}

static inline void replace_code(KgMachine *machine, const KgCode *code) {
    KG_RESERVE(machine->arena, &machine->code, code->count);
    for (uint32_t place = 0; place < code->count; place++)
        machine->code.items[place] = code->items[place];
    machine->code.count = code->count;
}

#endif
