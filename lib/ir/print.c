#include "ir/print.h"

typedef struct Printer {
    KgText *out;
    const KgKernel *kernel;
    size_t indent;
} Printer;

static inline void put(const Printer *printer, const char *text) {
    kg_text_put(printer->out, text);
}

static void print_name(const Printer *printer, KgName name) {
    put(printer, kg_name_text(printer->kernel->context, name));
}

static void print_expr(const Printer *printer, KgExpr expr, KgType context) {
    kg_print_expr(printer->out, printer->kernel, expr, context);
}

static void print_string(const Printer *printer, KgName string) {
    put(printer, "\"");
    for (const char *next = kg_name_text(printer->kernel->context, string); *next; next++) {
        if (*next == '"' || *next == '\\')
            put(printer, "\\");
        kg_text_character(printer->out, *next);
    }
    put(printer, "\"");
}

static void print_item(const Printer *printer, const KgNode *node, const KgField *field,
                       uint32_t item) {
    if (field->shape == KG_SHAPE_NUMBER || field->shape == KG_SHAPE_NUMBERS)
        kg_text_unsigned(printer->out, item);
    else if (field->shape == KG_SHAPE_WORD)
        put(printer, field->words[item]);
    else if (field->shape == KG_SHAPE_TYPE)
        put(printer, kg_type_name(item));
    else if (field->shape == KG_SHAPE_STRING)
        print_string(printer, item);
    else
        print_expr(printer, item, kg_field_type(node, field));
}

static void print_field(const Printer *printer, const KgNode *node, const KgField *field) {
    if (!(field->flags & KG_FIELD_POSITIONAL)) {
        put(printer, field->key);
        put(printer, "=");
    }
    if (!kg_field_is_list(field)) {
        print_item(printer, node, field, kg_field_get(node, field));
        return;
    }
    const KgIds *list = kg_field_address(node, field);
    put(printer, field->flags & KG_FIELD_VARIADIC ? "" : "[");
    for (uint32_t i = 0; i < list->count; i++) {
        put(printer, i ? ", " : "");
        print_item(printer, node, field, list->items[i]);
    }
    put(printer, field->flags & KG_FIELD_VARIADIC ? "" : "]");
}

static void separate(const Printer *printer, bool *opened) {
    if (*opened)
        put(printer, ", ");
    else
        put(printer, "(");
    *opened = true;
}

static void print_fields(const Printer *printer, const KgNode *node) {
    bool opened = false;
    KG_FOR_EACH_FIELD (field, node) {
        if (field->shape == KG_SHAPE_REGION || kg_field_is_default(node, field))
            continue;
        if (kg_is_edge(node) && !opened)
            put(printer, " ");
        separate(printer, &opened);
        print_field(printer, node, field);
    }
    if (node->order && node->order->has_after) {
        separate(printer, &opened);
        put(printer, "after=[");
        for (uint32_t i = 0; i < node->order->after.count; i++) {
            put(printer, i ? ", " : "");
            print_name(printer, node->order->after.items[i]);
        }
        put(printer, "]");
    }
    if (opened)
        put(printer, ")");
}

static void print_dimensions(const Printer *printer, const KgIds *dimensions) {
    for (uint32_t i = 0; i < dimensions->count; i++) {
        put(printer, i ? ", " : " ");
        print_expr(printer, dimensions->items[i], KG_NO_TYPE);
    }
}

static void print_sample(const Printer *printer, const KgNode *node) {
    put(printer, "(");
    for (uint32_t i = 0; i < node->sample.parameters.count; i++) {
        KgExpr parameter = node->sample.parameters.items[i];
        put(printer, i ? ", " : "");
        print_expr(printer, parameter, KG_NO_TYPE);
        put(printer, "=");
        print_expr(printer, node->sample.values.items[i], kg_type_of(printer->kernel, parameter));
    }
    put(printer, ")");
}

// Most of a large file is this, and it need not go through the table.
static bool print_plain_assignment(const Printer *printer, const KgNode *node) {
    if (node->kind != KG_OP_ASSIGN || node->order || node->assign.count ||
        node->assign.register_class)
        return false;
    put(printer, "assign<");
    put(printer, kg_type_name(node->type));
    put(printer, ">(");
    print_expr(printer, node->assign.value, node->type);
    put(printer, ")");
    return true;
}

__attribute__((noinline)) static void print_operation(const Printer *printer, const KgNode *node) {
    put(printer, kg_node_name(node));
    if (kg_node_is(node, KG_TYPED)) {
        put(printer, "<");
        put(printer, node->packed ? kg_types[node->type].packed_name : kg_type_name(node->type));
        put(printer, ">");
    }
    if (kg_is_edge(node)) {
        print_dimensions(printer, &node->edge.sources);
        put(printer, " ->");
        print_dimensions(printer, &node->edge.destinations);
    }
    if (node->kind == KG_DECLARE_SAMPLE)
        print_sample(printer, node);
    print_fields(printer, node);
}

static void print_region(Printer *printer, const KgRegion *region);

__attribute__((noinline)) static void print_regions(Printer *printer, const KgNode *node) {
    KG_FOR_EACH_FIELD (field, node) {
        if (field->shape != KG_SHAPE_REGION)
            continue;
        const KgRegion *region = kg_field_address(node, field);
        if (!region->count && node->kind == KG_OP_CONDITIONAL && *field->key)
            continue;
        put(printer, *field->key ? " " : "");
        put(printer, field->key);
        print_region(printer, region);
    }
}

static void print_node(Printer *printer, const KgNode *node) {
    kg_text_spaces(printer->out, printer->indent);
    if (node->order && node->order->label) {
        print_name(printer, node->order->label);
        put(printer, ": ");
    }
    if (node->result) {
        print_expr(printer, node->result, KG_NO_TYPE);
        put(printer, " = ");
    }
    if (node->kind == KG_DECLARE_ARGUMENT)
        print_expr(printer, node->argument.value, KG_NO_TYPE);
    else if (!print_plain_assignment(printer, node))
        print_operation(printer, node);
    if (kg_has_regions(node))
        print_regions(printer, node);
    put(printer, "\n");
}

static void print_region(Printer *printer, const KgRegion *region) {
    put(printer, " {\n");
    printer->indent += 2;
    KG_FOR_EACH (KgNode *const, node, region)
        print_node(printer, *node);
    printer->indent -= 2;
    kg_text_spaces(printer->out, printer->indent);
    put(printer, "}");
}

static void print_section(Printer *printer, const char *name, const KgRegion *region) {
    kg_text_format(printer->out, "  %s", name);
    print_region(printer, region);
    put(printer, "\n");
}

static void print_parameter(const Printer *printer, const KgNode *node) {
    const KgSymbol *symbol = kg_symbol(printer->kernel, node->result);
    print_name(printer, symbol->name);
    if (symbol->type == KG_POINTER)
        kg_text_format(printer->out, ": ptr<%s>", kg_type_name(symbol->pointee));
    else
        kg_text_format(printer->out, ": %s", kg_type_name(symbol->type));
    if (node->parameter.align)
        kg_text_format(printer->out, " align(%u)", node->parameter.align);
    if (node->parameter.multiple_of)
        kg_text_format(printer->out, " multiple_of(%u)", node->parameter.multiple_of);
    if (node->parameter.may_alias)
        put(printer, " may_alias");
}

void kg_print_kernel(KgText *out, const KgKernel *kernel) {
    Printer printer = {.out = out, .kernel = kernel, .indent = 2};
    kg_text_format(out, "kernel %s(", kg_name_text(kernel->context, kernel->name));
    for (uint32_t i = 0; i < kernel->parameters.count; i++) {
        put(&printer, i ? ", " : "");
        print_parameter(&printer, kernel->parameters.items[i]);
    }
    put(&printer, ") {\n");
    if (kernel->launch)
        print_node(&printer, kernel->launch);
    KG_FOR_EACH (KgNode *const, sample, &kernel->samples)
        print_node(&printer, *sample);
    if (kernel->arguments.count)
        print_section(&printer, "arguments", &kernel->arguments);
    print_section(&printer, "coordinates", &kernel->coordinates);
    print_section(&printer, "control", &kernel->control);
    put(&printer, "}\n");
}

void kg_print_module(KgText *out, const KgModule *module) {
    for (uint32_t i = 0; i < module->kernels.count; i++) {
        kg_text_put(out, i ? "\n" : "");
        kg_print_kernel(out, module->kernels.items[i]);
    }
}

void kg_print_field(KgText *out, const KgKernel *kernel, const KgNode *node, const KgField *field) {
    print_field(&(Printer){.out = out, .kernel = kernel}, node, field);
}
