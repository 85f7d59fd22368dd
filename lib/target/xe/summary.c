// The comment that heads a kernel: what a launch must provide, and what each loop spends.
#include "target/xe/xe.h"

// Of one Xe core.
enum { CORE_SLM = 128 * 1024, SLM_GRANULE = 1024 };

typedef enum Kind { MATRIX, GLOBAL, SHARED, ARITHMETIC, WAITS, OTHER, KINDS } Kind;

typedef struct Mix {
    uint32_t counts[KINDS];
} Mix;

static Kind kind_of(const XeInstruction *instruction) {
    XeForm form = xe_form(instruction);
    if (form == XE_FORM_MESSAGE && instruction->opcode != XE_SEND)
        return instruction->unit == XE_SLM ? SHARED : GLOBAL;
    if (form == XE_FORM_ALU || form == XE_FORM_MATH)
        return ARITHMETIC;
    if (form == XE_FORM_SYNC && instruction->opcode != XE_SYNC_BARRIER)
        return WAITS;
    return form == XE_FORM_MATRIX ? MATRIX : OTHER;
}

static void print_mix(KgText *out, const Mix *start, const Mix *end) {
    static const char *const names[] = {"matrix", "global", "SLM", "arithmetic", "waits", "other"};
    uint32_t total = 0;
    for (unsigned kind = 0; kind < KINDS; kind++)
        total += end->counts[kind] - start->counts[kind];
    kg_text_format(out, "%u instructions:", total);
    for (unsigned kind = 0; kind < KINDS; kind++)
        kg_text_format(out, " %u %s%c", end->counts[kind] - start->counts[kind], names[kind],
                       kind + 1 < KINDS ? ',' : '\n');
}

static void print_mixes(KgText *out, const KgMachine *machine) {
    const XeKernel *kernel = xe_kernel(machine);
    Mix *at_label = KG_NEW_ARRAY(machine->arena, Mix, kernel->label_count + 1), mix = {0};
    bool *passed = KG_NEW_ARRAY(machine->arena, bool, kernel->label_count + 1);
    KG_FOR_EACH (const XeInstruction, instruction, &kernel->code) {
        uint32_t label = instruction->immediate;
        if (instruction->opcode == XE_LABEL) {
            at_label[label] = mix;
            passed[label] = true;
            continue;
        }
        mix.counts[kind_of(instruction)]++;
        if (xe_form(instruction) == XE_FORM_BRANCH && passed[label]) {
            kg_text_format(out, "//   loop L%u_%u: ", machine->index, label);
            print_mix(out, &at_label[label], &mix);
        }
    }
    kg_text_put(out, "//   in all: ");
    print_mix(out, &(Mix){0}, &mix);
}

// A workgroup may fill a core, whose registers the threads share. SLM is given out in powers of
// two.
static uint32_t resident_workgroups(const KgMachine *machine) {
    uint32_t by_threads = machine->chip->max_waves * XE_REGISTERS / xe_kernel(machine)->registers /
                          xe_thread_count(machine);
    if (!machine->lds_size)
        return by_threads;
    uint32_t slm = 1U << kg_bit_length(kg_max(machine->lds_size, SLM_GRANULE) - 1);
    return (uint32_t)kg_min(by_threads, CORE_SLM / slm);
}

static void print_payload(KgText *out, const KgMachine *machine) {
    kg_text_put(out, "//   indirect data:\n");
    KG_FOR_EACH (const KgMachineArgument, argument, &machine->arguments)
        kg_text_format(out, "//     %4u: %s, %u bytes%s\n", argument->offset, argument->name,
                       argument->size, argument->is_pointer ? ", an address" : "");
}

void kg_xe_print_summary(KgText *out, const KgMachine *machine) {
    const XeKernel *kernel = xe_kernel(machine);
    uint32_t threads = xe_thread_count(machine), resident = resident_workgroups(machine);
    uint32_t vectors = machine->used[XE_VECTORS] * machine->wave / xe_register_dwords(machine);
    kg_text_format(out, "// @%s: SIMD%u, workgroup %u x %u x %u, threads %u\n", machine->name,
                   machine->wave, machine->workgroup[0], machine->workgroup[1],
                   machine->workgroup[2], threads);
    kg_text_format(out, "//   registers: %u of %u; SLM: %u bytes; barriers: %u\n",
                   kernel->first_vector + vectors + XE_TEMPORARIES, kernel->registers,
                   machine->lds_size, kernel->has_barrier);
    if (machine->scratch_size)
        kg_text_format(out, "//   scratch: %u bytes a thread, of which spills use %u\n",
                       xe_scratch_bytes(machine), machine->scratch_size * machine->wave);
    kg_text_format(out, "//   occupancy: %u of an Xe core's %u threads\n", resident * threads,
                   machine->chip->max_waves);
    print_payload(out, machine);
    print_mixes(out, machine);
}
