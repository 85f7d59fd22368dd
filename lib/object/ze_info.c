// What a driver must know to launch an Xe kernel. The keys are those of zeinfo.md in Intel's
// graphics compiler.
#include "object/zebin.h"
#include "target/xe/xe.h"

static bool has_matrix_instruction(const KgMachine *machine) {
    KG_FOR_EACH (const XeInstruction, instruction, &xe_kernel(machine)->code)
        if (xe_form(instruction) == XE_FORM_MATRIX)
            return true;
    return false;
}

// A fused thread that leaves a loop is parked until its partner does, so the partner must not be
// waiting for it. But `dpasw` needs the pair.
static bool needs_unfused_threads(const KgMachine *machine) {
    KG_FOR_EACH (const XeInstruction, instruction, &xe_kernel(machine)->code)
        if (instruction->opcode == XE_DPASW)
            return false;
    return machine->polls && xe_has(machine, XE_FUSED_PAIRS) &&
           kg_machine_workgroup_size(machine) > machine->wave;
}

static void describe_environment(KgText *out, const KgMachine *machine) {
    kg_text_format(out,
                   "    execution_env:\n"
                   "      barrier_count: %u\n"
                   "      disable_mid_thread_preemption: true\n"
                   "      grf_count: %u\n"
                   "      has_4gb_buffers: true\n"
                   "      has_dpas: %s\n"
                   "      required_work_group_size: [%u, %u, %u]\n"
                   "      simd_size: %u\n"
                   "      slm_size: %u\n",
                   xe_kernel(machine)->has_barrier, xe_kernel(machine)->registers,
                   has_matrix_instruction(machine) ? "true" : "false", machine->workgroup[0],
                   machine->workgroup[1], machine->workgroup[2], machine->wave, machine->lds_size);
    if (needs_unfused_threads(machine))
        kg_text_put(out, "      require_disable_eufusion: true\n");
}

static void describe_argument(KgText *out, const KgMachineArgument *argument, uint32_t index) {
    kg_text_format(out,
                   "      - arg_type: %s\n"
                   "        offset: %u\n"
                   "        size: %u\n"
                   "        arg_index: %u\n",
                   argument->is_pointer ? "arg_bypointer" : "arg_byvalue", argument->offset,
                   argument->size, index);
    if (argument->is_pointer)
        kg_text_put(out, "        addrmode: stateless\n"
                         "        addrspace: global\n"
                         "        access_type: readwrite\n");
}

void kg_describe_xe_kernel(KgText *out, const KgMachine *machine) {
    // The quotes keep `null` and `true` strings; a name holds nothing that needs an escape.
    kg_text_format(out, "  - name: '%s'\n", machine->name);
    describe_environment(out, machine);
    if (machine->arguments.count)
        kg_text_put(out, "    payload_arguments:\n");
    for (uint32_t index = 0; index < machine->arguments.count; index++)
        describe_argument(out, &machine->arguments.items[index], index);
    if (machine->scratch_size)
        kg_text_format(out,
                       "    per_thread_memory_buffers:\n"
                       "      - type: scratch\n"
                       "        usage: single_space\n"
                       "        size: %u\n",
                       xe_scratch_bytes(machine));
}
