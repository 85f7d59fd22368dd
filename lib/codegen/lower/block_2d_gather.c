// `send_load_2d` as ordinary loads, for any chip and any surface.
//
// Each address is a step from the one before, and each test starts from the other axis's. So in a
// loop that moves along either axis, next to nothing is invariant and kept in a register: this code
// is often a loop's seldom used twin, and must not cost the other its occupancy.
#include "codegen/back_end.h"
#include "codegen/lower/block_2d.h"

enum { WIDEST_PIECE = 16 };

// Where one element of each lane lies in the block: in which line, and where in that line. Both
// count rows or columns, whichever the arrangement makes them.
typedef struct Place {
    uint32_t first_line; // the part that the lanes share
    KgValue line, within;
} Place;

typedef struct Gatherer {
    const Surface *surface;
    bool transposed;
    uint32_t bytes; // of a piece
    Place last;
    KgScalar address; // of the last piece
} Gatherer;

static Place find_element(const Surface *surface, uint32_t dword, uint32_t index) {
    Lowering *lowering = surface->lowering;
    bool plain = surface->arrangement == KG_ARRANGE_PLAIN;
    // A plain line need not be whole dwords, so it is counted in elements.
    uint32_t scale = plain ? surface->packing : 1,
             length = surface->line * scale / surface->packing;
    uint32_t start = dword * lowering->machine->wave * scale + (plain ? index : 0);
    KgValue position = with(surface, KG_MULTIPLY, kg_lower_entry(lowering, KG_M_LANE_ID, 0), scale);
    position = with(surface, KG_ADD, position, start % length);
    uint32_t height = surface->packing / scale; // of a line
    return (Place){start / length * height + (plain ? 0 : index),
                   with(surface, KG_MULTIPLY, with(surface, KG_DIVIDE, position, length), height),
                   with(surface, KG_REMAINDER, position, length)};
}

static KgScalar move_by(const Surface *surface, KgScalar address, KgValue rows, KgValue columns) {
    KgEmitter *emitter = surface->emitter;
    KgValue zero = kg_dword(surface->lowering->machine, 0);
    KgScalar parts[] = {kg_expand_binary(emitter, KG_MULTIPLY, KG_U64, (KgScalar){rows, zero},
                                         (KgScalar){surface->pitch, zero}),
                        {columns, zero}};
    for (size_t i = 0; i < KG_COUNT_OF(parts); i++)
        address = kg_expand_binary(
            emitter, KG_ADD, KG_U64, address,
            kg_expand_with(emitter, KG_MULTIPLY, KG_U64, parts[i], surface->bytes));
    return address;
}

// In a transposed block the instruction's own offset stands for the first line.
static void move_to(Gatherer *gatherer, Place place) {
    const Surface *surface = gatherer->surface;
    KgMachine *machine = surface->lowering->machine;
    Place from = gatherer->last;
    if (place.line != from.line || place.within != from.within) {
        KgScalar corner = move_by(surface, surface->origin, surface->row, surface->column);
        gatherer->address = gatherer->transposed
                                ? move_by(surface, corner, place.within, place.line)
                                : move_by(surface, corner, place.line, place.within);
        from.first_line = 0;
    }
    if (!gatherer->transposed)
        gatherer->address =
            move_by(surface, gatherer->address,
                    kg_dword(machine, place.first_line - from.first_line), kg_dword(machine, 0));
    gatherer->last = place;
}

static KgValue is_inside(const Gatherer *gatherer, Place place) {
    const Surface *surface = gatherer->surface;
    KgValue rows = excess(surface, surface->rows, surface->row);
    KgValue columns = excess(surface, surface->columns, surface->column);
    KgValue lines = excess(surface, gatherer->transposed ? columns : rows, place.line);
    lines =
        kg_emit_select(surface->emitter,
                       apply(surface, KG_LESS, place.within, gatherer->transposed ? rows : columns),
                       lines, kg_dword(surface->lowering->machine, 0));
    return with(surface, KG_GREATER, lines, place.first_line);
}

static void load_piece(Gatherer *gatherer, Place place, KgValue *results) {
    const Surface *surface = gatherer->surface;
    KgValue zero = kg_dword(surface->lowering->machine, 0), inside = is_inside(gatherer, place);
    move_to(gatherer, place);
    KgInstruction model = {
        .opcode = KG_M_LOAD,
        .variant = (uint8_t)gatherer->bytes,
        .flags = kg_lower_access_flags(surface->lowering, surface->node) | KG_ACCESS_ZERO_FILL,
        .bytes = (uint16_t)gatherer->bytes,
        .immediate = gatherer->transposed ? place.first_line * surface->bytes : 0,
        .result_count = (gatherer->bytes + 3) / 4,
        .operand_count = KG_ACCESS_DATA};
    for (uint32_t i = 0; i < model.result_count; i++)
        results[i] = zero;
    if (!kg_value_is(surface->lowering->machine, inside, false))
        kg_emit(surface->emitter, &model,
                (KgValue[]){inside, gatherer->address.low, gatherer->address.high, zero, zero},
                results);
}

// As many bytes of a lane as are aligned neighbours, all in bounds or all out.
static uint32_t piece_size(const Surface *surface) {
    const KgMachine *machine = surface->lowering->machine;
    const KgNode *node = surface->node;
    uint32_t bytes = 1U << kg_trailing_zeros(
                         surface->alignment | proven_multiple(surface, node->access.surface.pitch) |
                         proven_multiple(surface, node->access.surface.column) |
                         proven_multiple(surface, node->access.surface.columns) |
                         4 * surface->dwords | WIDEST_PIECE);
    if (bytes < 4 || surface->arrangement == KG_ARRANGE_VNNI || surface->line % surface->packing)
        return surface->bytes;
    bool own_rows = surface->arrangement == KG_ARRANGE_TRANSPOSED &&
                    surface->line == machine->wave * surface->packing;
    uint8_t flags = kg_lower_access_flags(surface->lowering, node);
    while (bytes > 4 &&
           !(own_rows && machine->back_end->can_access(machine, flags, bytes / 4, bytes)))
        bytes /= 2;
    return bytes;
}

void kg_lower_gather_2d(const Surface *surface, KgValue *dwords) {
    Gatherer gatherer = {surface, surface->arrangement == KG_ARRANGE_TRANSPOSED,
                         .bytes = piece_size(surface)};
    for (uint32_t dword = 0; dword < surface->dwords; dword += (gatherer.bytes + 3) / 4) {
        load_piece(&gatherer, find_element(surface, dword, 0), &dwords[dword]);
        for (uint32_t index = 1; index * gatherer.bytes < 4; index++) {
            KgValue piece;
            load_piece(&gatherer, find_element(surface, dword, index), &piece);
            dwords[dword] = apply(surface, KG_OR, dwords[dword],
                                  with(surface, KG_SHIFT_LEFT, piece, 8 * gatherer.bytes * index));
        }
    }
}
