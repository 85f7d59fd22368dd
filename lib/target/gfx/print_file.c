// The file around the instructions: for each kernel a summary, its symbol and its descriptor, and
// then the metadata of all. The format is code object version 5 of LLVM's AMDGPUUsage.
#include <strings.h>

#include "support/bits.h"
#include "target/gfx/passes.h"

enum { SCALARS_IN_SIMD = 800, SCALAR_GRANULE = 16, ARGUMENT_ALIGNMENT = 8 };

// VCC and, before gfx12, the XNACK mask and the flat scratch base.
static uint32_t reserved_scalars(const KgMachine *machine) {
    return chip_has(machine, KG_GFX_12) ? 2 : 6;
}

// The hardware fills the registers that the descriptor enables, used or not.
static uint32_t scalars_of(const KgMachine *machine) {
    return kg_max(machine->used[SCALAR], target_of(machine)->given_scalars);
}

// The accumulation registers follow the vectors in one file.
static uint32_t first_accumulator(const KgMachine *machine) {
    return kg_round_up(kg_max(machine->used[VECTOR], 1), 4);
}

static uint32_t vectors_of(const KgMachine *machine) {
    return machine->used[ACCUMULATOR] ? first_accumulator(machine) + machine->used[ACCUMULATOR]
                                      : kg_max(machine->used[VECTOR], 1);
}

// In waves a SIMD.
static uint32_t occupancy_with(const KgMachine *machine, uint32_t vectors) {
    const KgGfxChip *gfx = gfx_of(machine);
    uint32_t by_vectors = gfx->simd_vectors / kg_round_up(vectors, gfx->vector_granule);
    uint32_t workgroups = gfx->shared_lds / kg_max(machine->lds_size, 1);
    uint32_t by_lds = (workgroups * waves_in_workgroup(machine) + SIMD_COUNT - 1) / SIMD_COUNT;
    return kg_min(by_vectors, kg_min(by_lds, gfx->simd_waves));
}

static uint32_t occupancy(const KgMachine *machine) {
    uint32_t by_scalars =
        SCALARS_IN_SIMD /
        kg_round_up(scalars_of(machine) + reserved_scalars(machine), SCALAR_GRANULE);
    uint32_t waves = occupancy_with(machine, vectors_of(machine));
    return chip_has(machine, KG_GFX_12) ? waves : kg_min(waves, by_scalars);
}

uint32_t kg_gfx_lane_budget(const KgMachine *machine, uint32_t peak) {
    enum { SLACK = 12 }; // for temporaries and for the gaps between tuples
    uint32_t waves = kg_max(occupancy_with(machine, peak + SLACK), 1);
    return kg_min(vectors_for_each(machine, waves), VECTOR_COUNT) - SLACK;
}

typedef enum Sort {
    MFMAS,
    VALUS,
    SALUS,
    LDSS,
    VMEMS,
    SMEMS,
    WAITINGS,
    NOPS,
    BARRIERS,
    BRANCHES,
    SORT_COUNT
} Sort;

typedef struct Mix {
    uint32_t counts[SORT_COUNT];
} Mix;

static Sort sort_of(const KgInstruction *instruction) {
    static const Sort by_unit[] = {
        [CONTROL] = BRANCHES, [SALU] = SALUS, [SMEM] = SMEMS, [VALU] = VALUS,
        [MATRIX] = MFMAS,     [VMEM] = VMEMS, [LDS] = LDSS};
    if (has_trait(instruction, WAITS))
        return WAITINGS;
    if (instruction->opcode == S_NOP || instruction->opcode == V_NOP)
        return NOPS;
    if (instruction->opcode >= S_BARRIER && instruction->opcode <= S_BARRIER_WAIT)
        return BARRIERS;
    return instruction->opcode == SET_REPLAY_MODE ? SALUS : by_unit[row_of(instruction)->unit];
}

static void print_mix(KgText *out, const Mix *before, const Mix *after) {
    static const char *const names[SORT_COUNT] = {"MFMA", "VALU", "SALU", "LDS",     "VMEM",
                                                  "SMEM", "wait", "nop",  "barrier", "branch"};
    uint32_t total = 0;
    for (Sort sort = 0; sort < SORT_COUNT; sort++)
        total += after->counts[sort] - before->counts[sort];
    kg_text_format(out, "%u instructions", total);
    const char *separator = ": ";
    for (Sort sort = 0; sort < SORT_COUNT; sort++) {
        if (after->counts[sort] == before->counts[sort])
            continue;
        kg_text_format(out, "%s%u %s", separator, after->counts[sort] - before->counts[sort],
                       names[sort]);
        separator = ", ";
    }
    kg_text_character(out, '\n');
}

// Inner loops come first, and count in those around them too.
static void print_summary(KgText *out, const KgMachine *machine) {
    typedef struct OpenLoop {
        const KgInstruction *head;
        Mix before;
    } OpenLoop;
    KG_VECTOR(OpenLoop) loops = {0};
    Mix mix = {0};
    kg_text_format(out, "; @%s: %u VGPRs, %u AGPRs, %u SGPRs, %u bytes of LDS, occupancy %u",
                   machine->name, machine->used[VECTOR], machine->used[ACCUMULATOR],
                   scalars_of(machine) + reserved_scalars(machine), machine->lds_size,
                   occupancy(machine));
    if (machine->scratch_size)
        kg_text_format(out, ", %u bytes of scratch", machine->scratch_size);
    kg_text_character(out, '\n');
    KG_FOR_EACH (KgInstruction *const, each, &machine->code) {
        const KgInstruction *instruction = *each;
        if (instruction->opcode != LABEL)
            mix.counts[sort_of(instruction)]++;
        else if (instruction->flags & LOOP_HEAD)
            KG_PUSH(machine->arena, &loops, (OpenLoop){instruction, mix});
        if (loops.count && has_trait(instruction, BRANCH) && instruction->flags & LOOP_END) {
            OpenLoop loop = KG_POP(&loops);
            kg_text_format(out, ";   loop .L%u_%u, line %u: ", machine->index, loop.head->immediate,
                           kg_line_of(machine->context, loop.head->location));
            print_mix(out, &loop.before, &mix);
        }
    }
    kg_text_put(out, ";   in all: ");
    print_mix(out, &(Mix){0}, &mix);
}

typedef struct Field {
    const char *name;
    uint32_t value;
    bool present;
} Field;

static void print_fields(KgText *out, const char *before, const char *between, const Field *fields,
                         size_t count) {
    for (const Field *field = fields; field < fields + count; field++)
        if (field->present)
            kg_text_format(out, "%s%s%s%u\n", before, field->name, between, field->value);
}

static void print_descriptor(KgText *out, const KgMachine *machine) {
    const Target *target = target_of(machine);
    bool gfx12 = chip_has(machine, KG_GFX_12), scratch = machine->scratch_size;
    bool by_hand = scratch && chip_has(machine, KG_GFX_SCRATCH_BY_HAND);
    const Field fields[] = {
        {"group_segment_fixed_size", machine->lds_size, true},
        {"private_segment_fixed_size", machine->scratch_size, scratch},
        {"kernarg_size", machine->argument_size, true},
        {"user_sgpr_kernarg_segment_ptr", target->has_argument_pointer, true},
        {"user_sgpr_flat_scratch_init", 1, by_hand},
        {"wavefront_size32", machine->wave == 32, gfx12},
        {"system_sgpr_private_segment_wavefront_offset", 1, by_hand},
        {"enable_private_segment", 1, scratch && !by_hand},
        {"system_sgpr_workgroup_id_x", target->workgroup_axes > 0, true},
        {"system_sgpr_workgroup_id_y", target->workgroup_axes > 1, true},
        {"system_sgpr_workgroup_id_z", target->workgroup_axes > 2, true},
        {"system_vgpr_workitem_id", last_axis(machine), true},
        {"next_free_vgpr", vectors_of(machine), true},
        {"next_free_sgpr", scalars_of(machine), true},
        {"accum_offset", first_accumulator(machine), !gfx12},
        {"float_denorm_mode_32", 3, true}, // subnormals in and out
        {"float_denorm_mode_16_64", 3, true},
        {"ieee_mode", 1, !gfx12},
        {"memory_ordered", 1, gfx12},
        {"forward_progress", 1, gfx12},
    };
    kg_text_format(out, "\n\t.rodata\n\t.p2align 6\n\t.amdhsa_kernel %s\n", machine->name);
    print_fields(out, "\t\t.amdhsa_", " ", fields, KG_COUNT_OF(fields));
    kg_text_put(out, "\t.end_amdhsa_kernel\n");
}

static void print_kernel(KgText *out, const KgMachine *machine) {
    const char *name = machine->name;
    kg_text_character(out, '\n');
    print_summary(out, machine);
    kg_text_format(out, "\t.text\n\t.globl %s\n\t.protected %s\n\t.p2align 8\n", name, name);
    kg_text_format(out, "\t.type %s,@function\n%s:\n", name, name);
    kg_gfx_print_code(out, machine);
    kg_text_format(out, "\t.size %s, .-%s\n", name, name);
    print_descriptor(out, machine);
}

// The assembler takes these words for bools and numbers even in quotes, so they need a tag.
static const char *string_tag(const char *name) {
    static const char *const words[] = {"y",  "n",   "yes",  "no",  "true", "false",
                                        "on", "off", "null", "nan", "inf",  "infinity"};
    for (size_t i = 0; i < KG_COUNT_OF(words); i++)
        if (strcasecmp(name, words[i]) == 0)
            return "!str ";
    return "";
}

static void print_metadata(KgText *out, const KgMachine *machine) {
    const Field fields[] = {
        {"kernarg_segment_size", machine->argument_size, true},
        {"kernarg_segment_align", ARGUMENT_ALIGNMENT, true},
        {"group_segment_fixed_size", machine->lds_size, true},
        {"private_segment_fixed_size", machine->scratch_size, true},
        {"wavefront_size", machine->wave, true},
        {"sgpr_count", scalars_of(machine) + reserved_scalars(machine), true},
        {"vgpr_count", vectors_of(machine), true},
        {"agpr_count", machine->used[ACCUMULATOR], !chip_has(machine, KG_GFX_12)},
        {"max_flat_workgroup_size", kg_machine_workgroup_size(machine), true},
    };
    kg_text_format(out, "  - .name: %s%s\n    .symbol: %s.kd\n", string_tag(machine->name),
                   machine->name, machine->name);
    print_fields(out, "    .", ": ", fields, KG_COUNT_OF(fields));
    kg_text_format(out, "    .reqd_workgroup_size: [%u, %u, %u]\n    .args:%s\n",
                   machine->workgroup[0], machine->workgroup[1], machine->workgroup[2],
                   machine->arguments.count ? "" : " []");
    KG_FOR_EACH (const KgMachineArgument, argument, &machine->arguments)
        kg_text_format(out, "      - {.name: %s%s, .offset: %u, .size: %u, .value_kind: %s}\n",
                       string_tag(argument->name), argument->name, argument->offset, argument->size,
                       argument->is_pointer ? "global_buffer, .address_space: global" : "by_value");
}

void kg_gfx_print_file(KgText *out, const KgChip *chip, KgMachine *const *machines,
                       uint32_t count) {
    kg_text_format(out, "\t.amdgcn_target \"amdgcn-amd-amdhsa--%s\"\n", chip->name);
    kg_text_put(out, "\t.amdhsa_code_object_version 5\n");
    for (uint32_t i = 0; i < count; i++)
        print_kernel(out, machines[i]);
    // The instruction cache fetches ahead, so the code ends as LLVM's does: in s_code_end or s_nop.
    kg_text_put(out, chip->gfx->features & KG_GFX_12
                         ? "\n\t.text\n\t.p2alignl 7, 0xbf9f0000\n\t.fill 96, 4, 0xbf9f0000\n"
                         : "\n\t.text\n\t.p2alignl 6, 0xbf800000\n\t.fill 256, 4, 0xbf800000\n");
    kg_text_format(out,
                   "\n\t.amdgpu_metadata\n---\namdhsa.version: [1, 2]\n"
                   "amdhsa.target: amdgcn-amd-amdhsa--%s\namdhsa.kernels:%s\n",
                   chip->name, count ? "" : " []");
    for (uint32_t i = 0; i < count; i++)
        print_metadata(out, machines[i]);
    kg_text_put(out, "...\n\t.end_amdgpu_metadata\n");
}
