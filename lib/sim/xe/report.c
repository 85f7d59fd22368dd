// What the simulator says: faults, the trace and the statistics.
#include <inttypes.h>

#include "sim/xe/machine.h"

bool kg_xe_sim_fault(const Machine *machine, const char *format, ...) {
    KgText text = {.arena = machine->arena};
    va_list arguments;
    va_start(arguments, format);
    kg_text_format_list(&text, format, arguments);
    va_end(arguments);
    kg_error(machine->context, machine->instruction->location,
             "thread %u of workgroup (%u, %u, %u): %s", machine->thread->index, machine->group[0],
             machine->group[1], machine->group[2], kg_text_string(&text));
    return false;
}

bool kg_xe_sim_fault_undefined(const Machine *machine, const char *what, KgLocation origin) {
    kg_xe_sim_fault(machine, "a never-written value reaches %s", what);
    if (origin && origin != machine->instruction->location)
        kg_note(machine->context, origin, "it was first read here");
    return false;
}

void kg_xe_sim_put_register_name(const Chip *chip, uint32_t offset, KgText *text) {
    if (offset >= FILE_GENERAL)
        kg_text_format(text, "r%u", (offset - FILE_GENERAL) / chip->register_size);
    else if (offset < FILE_ADDRESS)
        kg_text_format(text, "acc%u", offset / chip->register_size);
    else if (offset >= FILE_FLAG && offset < FILE_CONTROL)
        kg_text_format(text, "f%u", (offset - FILE_FLAG) / 4);
    else
        kg_text_put(text, offset < FILE_FLAG ? "a0" : "cr0");
}

// Whole registers, as dwords in hexadecimal with `?` for a digit that has undefined bits.
static void trace_register(const Machine *machine, uint32_t start, uint32_t size) {
    KgText *trace = machine->simulation->trace;
    kg_text_put(trace, "    ");
    kg_xe_sim_put_register_name(machine->program->chip, start, trace);
    kg_text_put(trace, " =");
    for (uint32_t offset = start; offset < start + size; offset += 4) {
        uint32_t bits = load_bits(machine->thread->bytes + offset, 4);
        uint32_t undefined = load_bits(machine->thread->undefined + offset, 4);
        kg_text_character(trace, ' ');
        for (int shift = 28; shift >= 0; shift -= 4)
            kg_text_character(
                trace, "0123456789abcdef?"[undefined >> shift & 15 ? 16 : bits >> shift & 15]);
    }
    kg_text_character(trace, '\n');
}

static void trace_instruction(const Machine *machine) {
    const Instruction *instruction = machine->instruction;
    const KgSource *source = machine->simulation->assembly;
    KgText *trace = machine->simulation->trace;
    kg_text_format(trace, "workgroup (%u, %u, %u) thread %u line %u:", machine->group[0],
                   machine->group[1], machine->group[2], machine->thread->index,
                   kg_line_of(machine->context, instruction->location));
    bool after_blank = true;
    for (KgLocation at = instruction->location; at < instruction->end; at++) {
        char character = source->text[at - source->start];
        bool blank = (unsigned char)character <= ' ';
        if (!blank && after_blank)
            kg_text_character(trace, ' ');
        if (!blank)
            kg_text_character(trace, character);
        after_blank = blank;
    }
    kg_text_character(trace, '\n');
}

void kg_xe_sim_trace(const Machine *machine, const Usage *usage) {
    const Instruction *instruction = machine->instruction;
    Form form = opcode_info(instruction)->form;
    trace_instruction(machine);
    for (const Span *span = usage->writes.spans; span < usage->writes.spans + usage->writes.count;
         span++) {
        uint32_t size = span->start >= FILE_CONTROL && span->start < FILE_GENERAL
                            ? 4
                            : machine->program->chip->register_size;
        for (uint32_t start = span->start / size * size; start < span->start + span->size;
             start += size)
            trace_register(machine, start, size);
    }
    if (form == FORM_ALU && instruction->destination.file == FILE_FLAG)
        trace_register(machine, instruction->destination.value / 4 * 4, 4);
    if (sets_flag(instruction))
        trace_register(machine, FILE_FLAG + instruction->flag / 2 * 4U, 4);
    if (form == FORM_BRANCH)
        kg_text_format(machine->simulation->trace, "    active = %08x\n", machine->thread->active);
}

static void print_count(KgText *text, uint64_t count, const char *kind) {
    kg_text_format(text, "%12" PRIu64 " %s\n", count, kind);
}

void kg_xe_sim_print_statistics(const Statistics *statistics, KgText *text) {
    uint64_t total = 0, forms[FORM_BARE + 1] = {0}, math = 0;
    for (int opcode = 0; opcode < OP_COUNT; opcode++) {
        const OpcodeInfo *info = &kg_xe_sim_opcodes[opcode];
        total += statistics->executed[opcode];
        *((info->traits & IS_MATH) == IS_MATH ? &math : &forms[info->form]) +=
            statistics->executed[opcode];
    }
    const uint64_t *global = statistics->messages[false], *shared = statistics->messages[true];
    print_count(text, total, "instructions");
    print_count(text, forms[FORM_ALU], "arithmetic");
    print_count(text, math, "math");
    print_count(text, forms[FORM_DPAS], "matrix");
    print_count(text, global[ACTION_LOAD], "global loads");
    print_count(text, global[ACTION_STORE], "global stores");
    print_count(text, shared[ACTION_LOAD], "SLM loads");
    print_count(text, shared[ACTION_STORE], "SLM stores");
    print_count(text, global[ACTION_ATOMIC] + shared[ACTION_ATOMIC], "atomics");
    print_count(text, global[ACTION_FENCE] + shared[ACTION_FENCE], "fences");
    print_count(text, global[ACTION_SIGNAL], "barriers");
    print_count(text, forms[FORM_BRANCH], "branches");
    print_count(text, forms[FORM_SYNC], "waits");
    print_count(text, forms[FORM_BARE] + global[ACTION_END], "others");
    print_count(text, statistics->bank_conflicts, "SLM bank conflicts (extra cycles)");
}
