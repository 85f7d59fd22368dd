#include "draw/dot_label.h"

#include "ir/print.h"

enum { WRAP_COLUMN = 30, BREAK_COLUMN = 60, MAX_LINES = 6 };

// A picture shows a string as it reads, without the text's escapes.
static void put_field(KgText *out, const KgKernel *kernel, const KgNode *node,
                      const KgField *field) {
    if (field->shape == KG_SHAPE_STRING)
        kg_text_format(out, "%s=\"%s\"", field->key,
                       kg_name_text(kernel->context, kg_field_get(node, field)));
    else
        kg_print_field(out, kernel, node, field);
}

static bool is_shown(const KgNode *node, const KgField *field) {
    return field->shape != KG_SHAPE_REGION && !kg_field_is_default(node, field);
}

// A dimension's name gets a line of its own, and so do the keys, which keeps the boxes narrow.
static void put_statement(KgText *out, const KgKernel *kernel, const KgNode *node) {
    if (node->order && node->order->label)
        kg_text_format(out, "%s: ", kg_name_text(kernel->context, node->order->label));
    if (node->result) {
        kg_print_expr(out, kernel, node->result, KG_NO_TYPE);
        kg_text_put(out, kg_kinds[node->kind].section == KG_IN_COORDINATES ? "\n" : " = ");
    }
    kg_text_put(out, kg_node_name(node));
    if (kg_node_is(node, KG_TYPED))
        kg_text_format(out, "<%s>",
                       node->packed ? kg_types[node->type].packed_name : kg_type_name(node->type));
    bool has_keys = false;
    unsigned operands = 0;
    KG_FOR_EACH_FIELD (field, node)
        if (field->flags & KG_FIELD_POSITIONAL && is_shown(node, field)) {
            kg_text_put(out, operands++ ? ", " : "(");
            put_field(out, kernel, node, field);
        }
    kg_text_put(out, operands ? ")" : "");
    KG_FOR_EACH_FIELD (field, node)
        if (!(field->flags & KG_FIELD_POSITIONAL) && is_shown(node, field)) {
            kg_text_put(out, has_keys ? ", " : "\n");
            put_field(out, kernel, node, field);
            has_keys = true;
        }
}

// Graphviz gives a meaning to backslashes and to HTML's entities, even between quotes.
static void put_escaped(KgText *out, char byte) {
    if (byte == '"' || byte == '\\')
        kg_text_character(out, '\\');
    kg_text_character(out, byte);
    kg_text_put(out, byte == '&' ? "amp;" : "");
}

void kg_draw_label(KgText *out, KgText *scratch, const KgKernel *kernel, const KgNode *node) {
    scratch->size = 0;
    put_statement(scratch, kernel, node);
    kg_text_character(out, '"');
    unsigned column = 0, lines = 0;
    for (const char *next = kg_text_string(scratch); *next; next++) {
        bool gap = *next == '\n' || (*next == ' ' && column >= WRAP_COLUMN);
        if (gap || (column >= BREAK_COLUMN && !kg_continues_character(*next))) {
            kg_text_put(out, ++lines < MAX_LINES ? "\\n" : " ...");
            column = 0;
        }
        if (lines == MAX_LINES)
            break;
        if (!gap) {
            put_escaped(out, *next);
            column += !kg_continues_character(*next);
        }
    }
    kg_text_character(out, '"');
}
