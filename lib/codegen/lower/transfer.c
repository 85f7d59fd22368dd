// load_tile_direct_to_lds. Elements that are neighbours on both sides move in the pieces that the
// chip takes; if one piece is left over, the whole operation becomes a load and a store.
#include "codegen/lower/transfer.h"

#include "analysis/in_flight.h"
#include "codegen/back_end.h"
#include "ir/evaluate.h"

enum { MAX_PIECE_BYTES = 16 };

// A run of one side.
typedef struct Span {
    uint32_t first, end, alignment;
    uint32_t lane_bits; // in LDS, how far each lane is behind the one before; 0 if that differs
    Address address;
} Span;

typedef struct Piece {
    KgInstruction *model;
    KgValue operands[KG_ACCESS_DATA + 1];
} Piece;

typedef struct Direct {
    Lowering *lowering;
    const KgSides *sides;
    bool in_line; // the chip puts each lane's bytes behind those of the lane before
    KG_VECTOR(Piece) pieces;
    uint32_t item; // that a term is being evaluated for
} Direct;

uint8_t kg_lower_transfer_flags(Lowering *lowering, const KgSides *sides) {
    if (!lowering->awaited)
        lowering->awaited =
            kg_find_awaited_transfers(lowering->kernel, lowering->arena, lowering->machine->wave);
    return kg_lower_access_flags(lowering, &sides->load) |
           (lowering->awaited[sides->load.id] ? 0 : KG_ACCESS_UNTIL_BARRIER);
}

KgValue kg_lower_whole_offset(Lowering *lowering, const Address *address, bool first_lane) {
    KgEmitter *emitter = &lowering->emitter;
    KgScalar own = {.low = address->operands[KG_ACCESS_LANE_OFFSET]};
    if (first_lane)
        own = kg_lower_first_lane(lowering, own);
    return kg_emit_binary(emitter, KG_M_ADD,
                          kg_emit_with(emitter, KG_M_ADD, own.low, address->immediate),
                          address->operands[KG_ACCESS_UNIFORM_OFFSET]);
}

void kg_lower_through_registers(Lowering *lowering, const KgSides *sides, uint32_t slice) {
    const KgNode *in_turn[] = {&sides->load, &sides->store};
    KgValue *dwords = kg_lower_new_dwords(
        lowering, sides->load.type,
        slice ? slice : (uint32_t)kg_access_count(lowering->kernel, &sides->load));
    for (unsigned i = 0; i < KG_COUNT_OF(in_turn); i++)
        kg_lower_runs(lowering, in_turn[i],
                      slice ? kg_analyse_slice(lowering->symbolic, in_turn[i], slice)
                            : kg_analyse_access(lowering->symbolic, in_turn[i]),
                      dwords);
}

static bool read_hardware(void *data, KgExpr leaf, uint64_t *bits) {
    const Direct *direct = data;
    const Lowering *lowering = direct->lowering;
    const KgMachine *machine = lowering->machine;
    if (!kg_has(lowering->kernel, leaf, KG_HAS_DIMENSION) ||
        lowering->given[kg_symbol_id(lowering->kernel, leaf)])
        return false;
    const KgNode *node = kg_declaration(lowering->kernel, leaf);
    *bits = direct->item;
    if (node->kind == KG_DIM_WORKITEM) {
        for (uint32_t axis = 0; axis < node->dimension.axis; axis++)
            *bits /= machine->workgroup[axis];
        *bits %= machine->workgroup[node->dimension.axis];
        return true;
    }
    *bits = node->kind == KG_DIM_LANE ? *bits % machine->wave : *bits / machine->wave;
    return node->kind == KG_DIM_LANE || node->kind == KG_DIM_WAVEFRONT;
}

// In elements, and tried for every work-item; 0 if it is not the same for all.
static uint32_t lane_step(Direct *direct, const KgRun *run) {
    Lowering *lowering = direct->lowering;
    KgKernel *kernel = lowering->kernel;
    KgExpr own = 0;
    KG_FOR_EACH (const KgExpr, term, &run->terms)
        if (!kg_is_uniform(lowering->machine, kg_lower_value(lowering, *term).low))
            own = own ? kg_binary(kernel, KG_ADD, own, *term) : *term;
    uint64_t step = 0, before = 0, index;
    for (direct->item = 0; own && direct->item < kg_workgroup_size(kernel); direct->item++) {
        if (!kg_evaluate(kernel, own, read_hardware, direct, &index))
            return 0;
        step = direct->item == 1 ? index - before : step;
        if (direct->item % lowering->machine->wave && index - before != step)
            return 0;
        before = index;
    }
    return step <= UINT16_MAX ? (uint32_t)step : 0;
}

static bool has_same_terms(const KgRun *run, const KgRun *other) {
    return run->terms.count == other->terms.count &&
           memcmp(run->terms.items, other->terms.items, run->terms.count * sizeof(KgExpr)) == 0;
}

// NULL if a run may start inside a byte.
static const Span *find_spans(Direct *direct, const KgNode *side, bool with_steps) {
    Lowering *lowering = direct->lowering;
    const KgAccess *access = kg_analyse_access(lowering->symbolic, side);
    Span *spans = KG_NEW_ARRAY(lowering->arena, Span, access->runs.count), *span = spans;
    KG_FOR_EACH (const KgRun, run, &access->runs) {
        if (!run->alignment)
            return NULL;
        *span = (Span){run->first, run->first + run->count, run->alignment,
                       .address = kg_lower_address(lowering, side, run, access->wide, false)};
        if (with_steps)
            span->lane_bits = span > spans && has_same_terms(run, run - 1)
                                  ? span[-1].lane_bits
                                  : lane_step(direct, run) * kg_memory_bits(side->type);
        span++;
    }
    return spans;
}

// Takes the widest piece that starts `bit` bits into the elements and ends by `end_bit`. Returns
// its bits, or 0.
static uint32_t add_piece(Direct *direct, const Span *from, const Span *to, uint32_t bit,
                          uint32_t end_bit) {
    Lowering *lowering = direct->lowering;
    uint32_t bits = kg_memory_bits(direct->sides->load.type), skipped = bit - from->first * bits;
    if (skipped % 8)
        return 0;
    Address target = to->address;
    uint32_t passed = (bit - to->first * bits) / 8;
    target.immediate += passed;
    KgInstruction model = {
        .opcode = KG_M_LOAD_TO_LDS,
        .variant = (uint8_t)(1U << kg_trailing_zeros(from->alignment | skipped / 8 | to->alignment |
                                                     passed | MAX_PIECE_BYTES)),
        .flags = kg_lower_transfer_flags(lowering, direct->sides),
        .immediate = from->address.immediate + skipped / 8,
        .operand_count = KG_ACCESS_DATA + 1};
    Piece piece;
    memcpy(piece.operands, from->address.operands, sizeof from->address.operands);
    piece.operands[KG_ACCESS_DATA] = kg_lower_whole_offset(lowering, &target, direct->in_line);
    for (model.bytes = MAX_PIECE_BYTES; model.bytes; model.bytes -= 4) {
        uint32_t length = model.bytes * 8U;
        if (bit + length > end_bit || (direct->in_line && to->lane_bits != length) ||
            !kg_takes(lowering->machine, &model, piece.operands))
            continue;
        piece.model = KG_NEW(lowering->arena, KgInstruction);
        *piece.model = model;
        KG_PUSH(lowering->arena, &direct->pieces, piece);
        return length;
    }
    return 0;
}

static bool fills_with_zeros(const Lowering *lowering, const KgNode *load, const Span *span) {
    uint64_t bits;
    return !load->access.fill || kg_value_is(lowering->machine, span->address.in_bounds, true) ||
           (kg_is_constant(lowering->kernel, load->access.fill, &bits) && !bits);
}

// Returns why the chip cannot do it, or NULL.
static const char *find_pieces(Direct *direct) {
    Lowering *lowering = direct->lowering;
    const KgNode *load = &direct->sides->load;
    if (!kg_chip_has(lowering->machine->chip, KG_FEATURE_DIRECT_LDS | KG_FEATURE_ASYNC_LDS))
        return "the chip has no direct loads";
    if (!kg_value_is(lowering->machine, lowering->mask, true))
        return "some lanes may be masked off";
    const Span *from = find_spans(direct, load, false),
               *to = find_spans(direct, &direct->sides->store, direct->in_line);
    if (!from)
        return "an element may start inside a byte";
    uint32_t bits = kg_memory_bits(load->type),
             total = (uint32_t)kg_access_count(lowering->kernel, load) * bits;
    for (uint32_t bit = 0, length; bit < total; bit += length) {
        from += bit == from->end * bits;
        to += bit == to->end * bits;
        if (!fills_with_zeros(lowering, load, from))
            return "its fill is not zero";
        length = add_piece(direct, from, to, bit, (uint32_t)kg_min(from->end, to->end) * bits);
        if (!length && direct->in_line && to->lane_bits != (to->end - to->first) * bits)
            return "each lane's elements do not lie right behind those of the lane before in LDS";
        if (!length)
            return kg_format(lowering->arena,
                             "element %u is in no piece whose size, alignment and bounds the chip "
                             "takes",
                             bit / bits);
    }
    return NULL;
}

void kg_lower_transfer(Lowering *lowering, const KgNode *node) {
    KgSides sides = kg_transfer_sides(node);
    if (node->kind == KG_OP_TDM_TO_LDS) {
        kg_lower_tdm(lowering, &sides);
        return;
    }
    Direct direct = {.lowering = lowering,
                     .sides = &sides,
                     .in_line = !kg_chip_has(lowering->machine->chip, KG_FEATURE_ASYNC_LDS)};
    const char *obstacle = find_pieces(&direct);
    if (obstacle) {
        kg_lower_emulated(lowering, "the direct load goes through registers: %s", obstacle);
        kg_lower_through_registers(lowering, &sides, 0);
        return;
    }
    KG_FOR_EACH (const Piece, piece, &direct.pieces)
        kg_emit(&lowering->emitter, piece->model, piece->operands, NULL);
}
