// Selection for 2D block loads. Each has a header of its own, as writing to one that an earlier
// load used means waiting for that load. If only one coordinate changes in a loop, the header is
// made before it, and the load computes that coordinate straight into its place.
#include "target/xe/selector.h"

enum { SHAPE = XE_HEADER_DWORDS - 1, NO_FIELD = XE_HEADER_DWORDS };

static KgValue shape_of(Selector *selector) {
    const KgMachine *machine = selector->machine;
    uint32_t columns = kg_value(machine, operand(selector, KG_SURFACE_BLOCK_COLUMNS))->maximum;
    uint32_t rows = kg_value(machine, operand(selector, KG_SURFACE_BLOCK_ROWS))->maximum;
    return literal(selector, (columns - 1) | (rows - 1) << 8);
}

// The one field that changes in the innermost loop, if it is a coordinate.
static unsigned moving_field(const Selector *selector, const KgValue *fields) {
    unsigned moving = NO_FIELD;
    for (unsigned i = 0; i < XE_HEADER_DWORDS; i++) {
        if (kg_xe_is_invariant(selector, fields[i]))
            continue;
        if (moving != NO_FIELD || i < KG_SURFACE_COLUMN)
            return NO_FIELD;
        moving = i;
    }
    return moving;
}

// The latest header of the same surface that is still worth its register.
static const Header *find_sibling(const Selector *selector, const KgValue *fields) {
    for (unsigned age = 1; age <= kg_min(selector->header_count, RECENT_HEADERS); age++) {
        const Header *header = &selector->headers[(selector->header_count - age) % RECENT_HEADERS];
        if (header->place > selector->block_place &&
            !memcmp(header->fields, fields, KG_SURFACE_COLUMN * sizeof *fields) &&
            (kg_xe_is_invariant(selector, header->value) ||
             (!selector->machine->frugal && header->place + SHARING_REACH >= selector->place)))
            return header;
    }
    return NULL;
}

// A field that is 0 is left to the load.
static KgValue make_header(Selector *selector, const KgValue *fields) {
    const Header *sibling = find_sibling(selector, fields);
    KgValue operands[1 + XE_HEADER_DWORDS] = {sibling ? sibling->value : literal(selector, 0)};
    // The place keeps it from being shared.
    Model model = {
        .opcode = XE_HEADER, .immediate = selector->place << XE_HEADER_DWORDS, .operand_count = 1};
    for (unsigned i = 0; i < XE_HEADER_DWORDS; i++) {
        if (fields[i] && !(sibling && sibling->fields[i] == fields[i])) {
            model.immediate |= 1U << i;
            operands[model.operand_count++] = fields[i];
        }
    }
    Header header = {.value = kg_xe_share(selector, model, operands, XE_VECTORS, 1),
                     .place = selector->place};
    memcpy(header.fields, fields, sizeof header.fields);
    selector->headers[selector->header_count++ % RECENT_HEADERS] = header;
    return header.value;
}

// Gives the load the sources of the `add` or `mad` that makes the coordinate, or else that itself.
static void absorb_coordinate(const Selector *selector, KgValue coordinate, Model *read,
                              KgValue *operands) {
    const KgInstruction *sum = kg_value(selector->machine, coordinate)->definition;
    if ((sum->opcode != XE_ADD && sum->opcode != XE_MAD) || xe_view(sum, 0) != XE_D) {
        operands[read->operand_count++] = coordinate;
        return;
    }
    read->immediate |= sum->immediate & ~0xffU;
    for (uint32_t i = 0; i < sum->operand_count; i++)
        operands[read->operand_count++] = kg_operands(sum)[i];
}

void kg_xe_select_load_2d(Selector *selector) {
    const KgInstruction *load = selector->current;
    KgValue fields[XE_HEADER_DWORDS], operands[4];
    memcpy(fields, kg_operands(load), SHAPE * sizeof *fields);
    fields[SHAPE] = shape_of(selector);
    Model read = {.opcode = XE_READ_2D,
                  .variant = load->variant,
                  .flags = load->flags,
                  .bytes = load->bytes,
                  .result_count = load->result_count,
                  .operand_count = 1};
    unsigned moving = moving_field(selector, fields);
    if (moving != NO_FIELD) {
        read.immediate = moving;
        absorb_coordinate(selector, fields[moving], &read, operands);
        fields[moving] = 0;
    }
    operands[0] = make_header(selector, fields);
    selector->uniform = false;
    const KgInstruction *selected = kg_xe_append(selector, read, operands);
    for (uint32_t i = 0; i < read.result_count; i++)
        kg_xe_replace(selector, i, selected->values[i]);
}
