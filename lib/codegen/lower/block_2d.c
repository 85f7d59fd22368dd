// Loads of a block of a two-dimensional surface.
//
// The chip's message has limits that are seldom provable, so a load is the message where a test at
// run time allows it, and ordinary loads where not; block_2d_loop.c makes that test before a loop.
// The message's surface starts at the aligned address below the real one, and so is a little wider.
// If it would then be wider than its pitch, it is cut there, and serves all but the last columns.
#include "codegen/lower/block_2d.h"

#include "codegen/back_end.h"

static KgValue lower_uniform(Lowering *lowering, KgExpr expr) {
    return kg_lower_first_lane(lowering, kg_lower_value(lowering, expr)).low;
}

static void add_offset(Surface *surface, KgExpr offset) {
    Lowering *lowering = surface->lowering;
    if (!offset)
        return;
    KgScalar value =
        kg_expand_convert(surface->emitter, KG_U64, kg_type_of(lowering->kernel, offset),
                          kg_lower_first_lane(lowering, kg_lower_value(lowering, offset)));
    value = kg_expand_with(surface->emitter, KG_MULTIPLY, KG_U64, value, surface->bytes);
    surface->origin = kg_expand_binary(surface->emitter, KG_ADD, KG_U64, surface->origin, value);
    surface->alignment = (uint32_t)kg_min(surface->alignment, proven_multiple(surface, offset));
}

static Surface shape_of(Lowering *lowering, const KgNode *node) {
    const uint32_t *block = node->access.surface.block.items;
    Surface surface = {lowering,
                       &lowering->emitter,
                       node,
                       node->access.surface.arrangement,
                       kg_type_bytes(node->type),
                       .packing = kg_type_packing(node->type)};
    if (surface.arrangement == KG_ARRANGE_VNNI && surface.packing == 1)
        surface.arrangement = KG_ARRANGE_PLAIN;
    surface.line = surface.arrangement == KG_ARRANGE_PLAIN
                       ? block[1]
                       : block[surface.arrangement == KG_ARRANGE_VNNI] * surface.packing;
    surface.dwords = block[0] * block[1] / surface.packing / lowering->machine->wave;
    return surface;
}

static Surface surface_of(Lowering *lowering, const KgNode *node) {
    const KgKernel *kernel = lowering->kernel;
    const KgNode *user = kg_declaration(kernel, node->access.memory);
    Surface surface = shape_of(lowering, node);
    surface.origin = kg_lower_value(lowering, user->dimension.base);
    surface.alignment = (uint32_t)kg_max(
        kg_declaration(kernel, kg_memory_root(kernel, node->access.memory))->parameter.align,
        surface.bytes);
    add_offset(&surface, user->dimension.offset);
    add_offset(&surface, node->access.offset);
    surface.row = lower_uniform(lowering, node->access.surface.row);
    surface.column = lower_uniform(lowering, node->access.surface.column);
    surface.rows = lower_uniform(lowering, node->access.surface.rows);
    surface.columns = lower_uniform(lowering, node->access.surface.columns);
    surface.pitch = lower_uniform(lowering, node->access.surface.pitch);
    return surface;
}

// The surface as a message has it, in bytes.
typedef struct Window {
    KgValue shift; // from its start to the origin
    KgValue width, pitch, visible;
} Window;

static Window window_of(const Surface *surface) {
    uint32_t unknown = (KG_SURFACE_ALIGNMENT - 1) & ~(surface->alignment - 1);
    Window window = {with(surface, KG_AND, surface->origin.low, unknown),
                     .pitch = with(surface, KG_MULTIPLY, surface->pitch, surface->bytes)};
    window.width =
        apply(surface, KG_ADD, with(surface, KG_MULTIPLY, surface->columns, surface->bytes),
              window.shift);
    window.visible = apply(surface, KG_MIN, window.width, window.pitch);
    return window;
}

// How many dwords of each lane one message gives at most; 0 if there is no such message.
static uint32_t message_dwords(const Surface *surface) {
    uint32_t length = surface->line / surface->packing, wave = surface->lowering->machine->wave;
    return surface->line % surface->packing
               ? 0
               : length * kg_most_lines(surface->arrangement, surface->packing, length) / wave;
}

// Sets the shape of the message that starts at a dword of the result. It transposes whole dwords.
static KgInstruction describe_message(const Surface *surface, uint32_t first, KgValue *operands) {
    KgMachine *machine = surface->lowering->machine;
    bool transposed = surface->arrangement == KG_ARRANGE_TRANSPOSED;
    uint32_t count = (uint32_t)kg_min(message_dwords(surface), surface->dwords - first);
    uint32_t size = count * machine->wave * (transposed ? 1 : surface->packing);
    uint32_t fixed = surface->node->access.surface.block.items[!transposed];
    operands[KG_SURFACE_BLOCK_ROWS] = kg_dword(machine, transposed ? fixed : size / fixed);
    operands[KG_SURFACE_BLOCK_COLUMNS] = kg_dword(machine, transposed ? size / fixed : fixed);
    return (KgInstruction){.opcode = KG_M_LOAD_2D,
                           .variant = (uint8_t)surface->arrangement,
                           .flags = kg_lower_access_flags(surface->lowering, surface->node),
                           .bytes = (uint16_t)(transposed ? 4 : surface->bytes),
                           .result_count = count,
                           .operand_count = KG_SURFACE_OPERAND_COUNT};
}

bool kg_lower_has_2d_message(Lowering *lowering, const KgNode *load) {
    Surface surface = shape_of(lowering, load);
    if (!message_dwords(&surface))
        return false;
    KgValue operands[KG_SURFACE_OPERAND_COUNT];
    for (uint32_t i = 0; i < KG_SURFACE_OPERAND_COUNT; i++)
        operands[i] = kg_dword(lowering->machine, 0);
    KgInstruction model = describe_message(&surface, 0, operands);
    return kg_takes(lowering->machine, &model, operands);
}

// The bits that keep this many elements from being a multiple of `unit` bytes.
static KgValue odd_bits(const Surface *surface, KgValue value, KgExpr elements, uint32_t unit) {
    return with(surface, KG_AND, value,
                proven_multiple(surface, elements) < unit ? unit / surface->bytes - 1 : 0);
}

static KgValue is_legal(const Surface *surface, const Window *window) {
    const KgNode *node = surface->node;
    KgValue odd =
        apply(surface, KG_OR, with(surface, KG_AND, window->shift, surface->alignment < 4 ? 3 : 0),
              odd_bits(surface, surface->columns, node->access.surface.columns, 4));
    odd = apply(
        surface, KG_OR, odd,
        odd_bits(surface, surface->pitch, node->access.surface.pitch, KG_SURFACE_PITCH_ALIGNMENT));
    odd = apply(surface, KG_OR, odd,
                odd_bits(surface, surface->column, node->access.surface.column, 4));
    KgValue tests[] = {
        with(surface, KG_LESS, with(surface, KG_SUBTRACT, surface->rows, 1), KG_SURFACE_LARGEST),
        with(surface, KG_LESS, apply(surface, KG_OR, surface->columns, surface->pitch),
             KG_SURFACE_LARGEST / surface->bytes),
        with(surface, KG_GREATER_EQUAL, window->visible, KG_SURFACE_NARROWEST)};
    KgValue legal = with(surface, KG_EQUAL, odd, 0);
    for (size_t i = 0; i < KG_COUNT_OF(tests); i++)
        legal = kg_emit_binary(surface->emitter, KG_M_AND, tests[i], legal);
    return legal;
}

KgValue kg_lower_2d_room(Lowering *lowering, const KgNode *load) {
    Surface surface = surface_of(lowering, load);
    Window window = window_of(&surface);
    KgMachine *machine = lowering->machine;
    KgValue cut = with(&surface, KG_DIVIDE,
                       apply(&surface, KG_SUBTRACT, window.pitch, window.shift), surface.bytes);
    KgValue reach =
        kg_emit_select(surface.emitter, apply(&surface, KG_LESS_EQUAL, window.width, window.pitch),
                       kg_dword(machine, KG_SURFACE_LARGEST), cut);
    reach = excess(&surface, reach, kg_dword(machine, load->access.surface.block.items[1] - 1));
    reach =
        kg_emit_select(surface.emitter, is_legal(&surface, &window), reach, kg_dword(machine, 0));
    return excess(&surface, reach, surface.column);
}

// Rows are signed in a message, so one near 2^32 would reach into the top of the surface.
static KgValue first_row(const Surface *surface) {
    const KgNode *node = surface->node;
    KgFacts facts = kg_facts(surface->lowering->symbolic, node->access.surface.row);
    bool wraps = facts.high + node->access.surface.block.items[0] - 1 > UINT32_MAX;
    return wraps ? with(surface, KG_MIN, surface->row, KG_SURFACE_LARGEST) : surface->row;
}

// In the message's elements. The analysis divides a sum term by term, so that it stays a sum.
static KgValue first_column(const Surface *surface, const Window *window, uint32_t unit) {
    Lowering *lowering = surface->lowering;
    KgValue column = surface->column;
    if (unit > surface->bytes) {
        KgExpr quotient =
            kg_binary(lowering->kernel, KG_DIVIDE, surface->node->access.surface.column,
                      kg_constant(lowering->kernel, KG_U32, surface->packing));
        column = lower_uniform(lowering, kg_normal_form(lowering->symbolic, quotient));
    }
    return apply(surface, KG_ADD, column, with(surface, KG_DIVIDE, window->shift, unit));
}

static void send_messages(const Surface *surface, KgValue *dwords) {
    Window window = window_of(surface);
    bool transposed = surface->arrangement == KG_ARRANGE_TRANSPOSED;
    KgValue operands[KG_SURFACE_OPERAND_COUNT] = {
        [KG_SURFACE_BASE_LOW] = apply(surface, KG_SUBTRACT, surface->origin.low, window.shift),
        [KG_SURFACE_BASE_HIGH] = surface->origin.high};
    operands[KG_SURFACE_LAST_BYTE] = with(surface, KG_SUBTRACT, window.visible, 1);
    operands[KG_SURFACE_LAST_ROW] = with(surface, KG_SUBTRACT, surface->rows, 1);
    operands[KG_SURFACE_PITCH_LESS_ONE] = with(surface, KG_SUBTRACT, window.pitch, 1);
    operands[KG_SURFACE_COLUMN] = first_column(surface, &window, transposed ? 4 : surface->bytes);
    operands[KG_SURFACE_ROW] = first_row(surface);
    KgValue *moving = &operands[transposed ? KG_SURFACE_COLUMN : KG_SURFACE_ROW];
    for (uint32_t first = 0; first < surface->dwords; first += message_dwords(surface)) {
        if (first)
            *moving =
                apply(surface, KG_ADD, *moving,
                      operands[transposed ? KG_SURFACE_BLOCK_COLUMNS : KG_SURFACE_BLOCK_ROWS]);
        KgInstruction model = describe_message(surface, first, operands);
        kg_emit(surface->emitter, &model, operands, dwords + first);
    }
}

static void lower_load(Lowering *lowering, const KgNode *node, bool fits, KgValue unused) {
    (void)unused;
    Surface surface = surface_of(lowering, node);
    KgValue *dwords = KG_NEW_ARRAY(lowering->arena, KgValue, surface.dwords);
    (fits ? send_messages : kg_lower_gather_2d)(&surface, dwords);
    kg_lower_write_dwords(lowering, node->result, dwords, false);
}

void kg_lower_block_2d(Lowering *lowering, const KgNode *node) {
    if (!kg_lower_has_2d_message(lowering, node)) {
        kg_lower_emulated(lowering, "%s has no 2D message for this block",
                          lowering->machine->chip->name);
        lower_load(lowering, node, false, 0);
    } else if (lowering->surfaces != SURFACES_UNTESTED) {
        lower_load(lowering, node, lowering->surfaces == SURFACES_FIT, 0);
    } else {
        KgValue fits =
            kg_emit_compare(&lowering->emitter, KG_NOT_EQUAL, KG_U32,
                            kg_lower_2d_room(lowering, node), kg_dword(lowering->machine, 0));
        kg_lower_branch(lowering, node, fits, lower_load, 0);
    }
}
