// What the interpreter says: faults, the trace and the counts.
#include "interp/machine.h"
#include "ir/literal.h"
#include "ir/print.h"

static void print_position(KgText *out, uint64_t number, const uint32_t *extents, uint32_t axes) {
    kg_text_put(out, axes > 1 ? "(" : "");
    for (uint32_t axis = 0; axis < axes; axis++) {
        bool last = axis + 1 == axes;
        kg_text_format(out, "%" PRIu64 "%s", last ? number : number % extents[axis],
                       last ? "" : ", ");
        number /= extents[axis];
    }
    kg_text_put(out, axes > 1 ? ")" : "");
}

static void print_workgroup(KgText *out, const Machine *machine, uint32_t wave_id) {
    kg_text_put(out, " of workgroup ");
    print_position(out, (wave_id - 1) / machine->wave_count, machine->launch->grid,
                   machine->kernel->launch->launch.grid.count);
}

const char *kg_interp_work_item(const Machine *machine, uint32_t wave_id, uint64_t lane) {
    const KgIds *extents = &machine->kernel->launch->launch.workgroup;
    uint32_t wave = (wave_id - 1) % machine->wave_count;
    KgText text = {.arena = machine->arena};
    kg_text_put(&text, "work-item ");
    print_position(&text, wave * machine->width + lane, extents->items, extents->count);
    kg_text_format(&text, " (wave %u)", wave);
    print_workgroup(&text, machine, wave_id);
    return kg_text_string(&text);
}

void kg_interp_report(Machine *machine, uint64_t lane, const char *format, ...) {
    KgText text = {.arena = machine->arena};
    va_list arguments;
    va_start(arguments, format);
    kg_text_format_list(&text, format, arguments);
    va_end(arguments);
    const KgNode *node = machine->node;
    kg_error(machine->kernel->context, node->location ? node->location : machine->kernel->location,
             "'%s' faults in %s: %s", kg_node_name(node),
             kg_interp_work_item(machine, machine->wave->id, lane), kg_text_string(&text));
}

void kg_interp_stop(Machine *machine) {
    longjmp(machine->on_fault, 1);
}

const char *kg_interp_assertion_text(const KgKernel *kernel, const KgNode *node) {
    if (node->flow.name)
        return kg_format(kernel->arena, "\"%s\" does not hold",
                         kg_name_text(kernel->context, node->flow.name));
    return kg_format(kernel->arena, "'%.200s' is false",
                     kg_expr_text(kernel, node->flow.condition));
}

static void trace_element(Machine *machine, KgText *out, uint32_t element) {
    KgExpr result = machine->node->result;
    Lanes value = kg_interp_peek(machine, result, element);
    kg_text_put(out, value.scalar ? " " : " [");
    for (uint32_t lane = 0; lane < (value.scalar ? 1 : machine->width); lane++) {
        kg_text_put(out, lane ? " " : "");
        if (value.written >> lane & 1)
            kg_print_literal(out, kg_type_of(machine->kernel, result), value.values[lane]);
        else
            kg_text_character(out, '_');
    }
    kg_text_put(out, value.scalar ? "" : "]");
}

void kg_interp_trace(Machine *machine) {
    KgText *out = machine->options.trace;
    const KgNode *node = machine->node;
    if (!out)
        return;
    kg_text_format(out, "wave %" PRIu64, machine->wave->index);
    print_workgroup(out, machine, machine->wave->id);
    kg_text_format(out, ", line %u: %s", kg_line_of(machine->kernel->context, node->location),
                   kg_node_name(node));
    if (node->result && node->kind != KG_OP_ALLOCATE) {
        kg_text_character(out, ' ');
        kg_print_expr(out, machine->kernel, node->result, KG_NO_TYPE);
        kg_text_put(out, " =");
        for (uint32_t i = 0; i < kg_element_count(machine->kernel, node->result); i++)
            trace_element(machine, out, i);
    }
    kg_text_character(out, '\n');
}

void kg_interp_print_counts(KgText *out, const uint64_t counts[KG_KIND_COUNT]) {
    uint64_t total = 0;
    for (KgKind kind = 0; kind < KG_KIND_COUNT; kind++) {
        if (counts[kind])
            kg_text_format(out, "%12" PRIu64 " %s\n", counts[kind], kg_kinds[kind].name);
        total += counts[kind];
    }
    kg_text_format(out, "%12" PRIu64 " operations\n", total);
}
