// load_lds_tile(transposed=true). Where each lane's share of a matrix is one aligned run, and the
// chip turns matrices of that shape, each is one instruction. Otherwise it is a plain load, after
// which each lane fetches every element from the lane that has it.
#include "codegen/back_end.h"
#include "codegen/lower/lowering.h"

enum { MAX_ALIGNMENT = 128 };

typedef struct Turner {
    Lowering *lowering;
    const KgNode *node;
    KgTransposition turn;
    uint32_t bits, share_dwords;
} Turner;

// Returns whether the chip takes the read of the share that starts `skipped` elements into the run,
// and makes it if `dwords` says where to.
static bool read_share(const Turner *turner, const KgRun *run, const Address *address,
                       uint32_t skipped, KgValue *dwords) {
    Lowering *lowering = turner->lowering;
    uint32_t offset = skipped * turner->bits / 8;
    KgInstruction model = {
        .opcode = KG_M_LOAD_TRANSPOSED,
        .type = turner->node->type,
        .variant = (uint8_t)(1U << kg_trailing_zeros(run->alignment | offset | MAX_ALIGNMENT)),
        .flags = kg_lower_access_flags(lowering, turner->node),
        .condition_count = (uint8_t)turner->turn.columns,
        .bytes = (uint16_t)(turner->share_dwords * 4),
        .immediate = address->immediate + offset,
        .result_count = turner->share_dwords,
        .operand_count = KG_ACCESS_DATA};
    if (dwords)
        kg_emit(&lowering->emitter, &model, address->operands,
                dwords + (size_t)(run->first + skipped) / turner->turn.rows * turner->share_dwords);
    return dwords || kg_takes(lowering->machine, &model, address->operands);
}

static bool read_shares(const Turner *turner, const KgAccess *access, KgValue *dwords) {
    KG_FOR_EACH (const KgRun, run, &access->runs) {
        Address address =
            kg_lower_address(turner->lowering, turner->node, run, access->wide, false);
        // It is a fault unless the whole wave runs it.
        address.operands[KG_ACCESS_PREDICATE] = kg_truth(turner->lowering->machine, true);
        for (uint32_t skipped = 0; skipped < run->count; skipped += turner->turn.rows)
            if (!read_share(turner, run, &address, skipped, dwords))
                return false;
    }
    return true;
}

static const char *find_obstacle(const Turner *turner, const KgAccess *access) {
    if (!turner->lowering->machine->chip->transposed_reads)
        return "the chip has no transposing reads";
    if (turner->node->access.scope)
        return "it has a scope";
    KG_FOR_EACH (const KgRun, run, &access->runs)
        if (run->count % turner->turn.rows || !run->alignment)
            return "a lane's share of a matrix is not known to be one run of bytes";
    if (turner->turn.rows * turner->bits % 32 || !read_shares(turner, access, NULL))
        return "the chip has none of this shape, type and alignment";
    return NULL;
}

// Anything, past the last.
static KgValue pick(const Turner *turner, const KgValue *dwords, KgValue number, uint32_t further) {
    KgEmitter *emitter = &turner->lowering->emitter;
    KgValue picked = dwords[turner->share_dwords - 1];
    for (uint32_t i = further; i + 1 < turner->share_dwords; i++)
        picked = kg_emit_select(emitter,
                                kg_emit_compare(emitter, KG_EQUAL, KG_U32, number,
                                                kg_dword(emitter->machine, i - further)),
                                dwords[i], picked);
    return picked;
}

// Leaves the element that starts at `bit` in the low bits of `element`.
static void extract(const Turner *turner, const KgValue *dwords, KgValue bit, KgValue element[2]) {
    KgEmitter *emitter = &turner->lowering->emitter;
    KgValue number = kg_emit_with(emitter, KG_M_SHIFT_RIGHT, bit, 5);
    element[0] =
        kg_emit_typed(emitter, KG_M_SHIFT_RIGHT, KG_U32, pick(turner, dwords, number, 0), bit);
    if (32 % turner->bits == 0)
        return;
    element[1] = pick(turner, dwords, number, 1);
    // In two steps, as a shift by 32 is none.
    KgValue above = kg_emit_binary(emitter, KG_M_SHIFT_LEFT,
                                   kg_emit_with(emitter, KG_M_SHIFT_LEFT, element[1], 1),
                                   kg_emit_with(emitter, KG_M_XOR, bit, 31));
    if (turner->bits < 32)
        element[0] = kg_emit_binary(emitter, KG_M_OR, element[0], above);
}

static void turn_share(const Turner *turner, const KgValue *share, KgValue *turned,
                       uint32_t first) {
    Lowering *lowering = turner->lowering;
    KgEmitter *emitter = &lowering->emitter;
    uint32_t rows = turner->turn.rows, columns = turner->turn.columns;
    KgScalar lane = {.low = kg_lower_entry(lowering, KG_M_LANE_ID, 0)};
    KgScalar column = kg_expand_with(emitter, KG_REMAINDER, KG_U32, lane, columns);
    KgValue leader = kg_emit_binary(emitter, KG_M_SUBTRACT, lane.low, column.low);
    KgValue *fetched = KG_NEW_ARRAY(lowering->arena, KgValue, turner->share_dwords), element[2];
    for (uint32_t row = 0; row < rows && kg_lower_has_room(lowering); row++) {
        KgScalar place = kg_expand_with(emitter, KG_ADD, KG_U32, column, row * columns % rows);
        KgValue holder = kg_emit_binary(
            emitter, KG_M_ADD, leader, kg_expand_with(emitter, KG_DIVIDE, KG_U32, place, rows).low);
        holder = kg_emit_with(emitter, KG_M_ADD, holder, row * columns / rows);
        for (uint32_t i = 0; i < turner->share_dwords; i++)
            fetched[i] = kg_emit_binary(emitter, KG_M_SHUFFLE, share[i], holder);
        place = kg_expand_with(emitter, KG_REMAINDER, KG_U32, place, rows);
        extract(turner, fetched, kg_emit_with(emitter, KG_M_MULTIPLY, place.low, turner->bits),
                element);
        kg_lower_copy_bits(lowering, turned, (first + row) * turner->bits, element, 0,
                           turner->bits);
    }
}

static void turn_by_shuffles(const Turner *turner, const KgAccess *access, KgValue *turned) {
    Lowering *lowering = turner->lowering;
    KgType type = turner->node->type;
    uint32_t count = (uint32_t)kg_access_count(lowering->kernel, turner->node),
             rows = turner->turn.rows;
    KgValue *loaded = kg_lower_new_dwords(lowering, type, count);
    kg_lower_runs(lowering, turner->node, access, loaded);
    for (uint32_t first = 0; first < count; first += rows) {
        KgValue *share = kg_lower_new_dwords(lowering, type, rows);
        kg_lower_copy_bits(lowering, share, 0, loaded, first * turner->bits, rows * turner->bits);
        turn_share(turner, share, turned, first);
    }
}

void kg_lower_transposed_load(Lowering *lowering, const KgNode *node) {
    Turner turner = {lowering, node, kg_transposition(node), kg_memory_bits(node->type), 0};
    turner.share_dwords = kg_dwords_of(node->type, turner.turn.rows);
    const KgAccess *access = kg_analyse_access(lowering->symbolic, node);
    KgValue *dwords = kg_lower_new_dwords(lowering, node->type,
                                          (uint32_t)kg_access_count(lowering->kernel, node));
    const char *obstacle = find_obstacle(&turner, access);
    if (obstacle) {
        kg_lower_emulated(lowering, "the transposing read shuffles its elements: %s", obstacle);
        turn_by_shuffles(&turner, access, dwords);
    } else {
        read_shares(&turner, access, dwords);
    }
    kg_lower_write_dwords(lowering, node->result, dwords, false);
}
