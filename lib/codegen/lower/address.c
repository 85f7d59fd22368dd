// Addresses. The terms of an index are summed from the most stable to the least, and the uniform
// ones apart from the rest, so that accesses share their sums and loops can leave most outside.
#include "codegen/lower/lowering.h"

typedef struct Term {
    KgScalar value;
    bool per_lane;
    unsigned loop_depth;
} Term;

typedef KG_VECTOR(Term) Terms;

// Among equals the older value goes first, as the one that earlier accesses may have summed too.
static bool goes_after(const Term *a, const Term *b) {
    if (a->loop_depth != b->loop_depth)
        return a->loop_depth > b->loop_depth;
    return a->per_lane != b->per_lane ? a->per_lane : a->value.low > b->value.low;
}

static void add_term(Lowering *lowering, Terms *terms, KgScalar value) {
    const KgValueInfo *low = kg_value(lowering->machine, value.low),
                      *high = kg_value(lowering->machine, value.high);
    Term term = {value, low->spread == KG_PER_LANE || high->spread == KG_PER_LANE,
                 (unsigned)kg_max(low->loop_depth, high->loop_depth)};
    KG_PUSH(lowering->arena, terms, term);
    for (Term *place = &KG_LAST(terms); place > terms->items && goes_after(place - 1, &term);
         place--) {
        place[0] = place[-1];
        place[-1] = term;
    }
}

static Terms lower_terms(Lowering *lowering, const KgIds *exprs, bool once_a_wave) {
    Terms terms = {0};
    KG_FOR_EACH (const KgExpr, expr, exprs) {
        KgScalar value = kg_lower_value(lowering, *expr);
        add_term(lowering, &terms, once_a_wave ? kg_lower_first_lane(lowering, value) : value);
    }
    return terms;
}

// Adds the terms, scaled to bytes, to the uniform total or to the per-lane one, which may be one.
static void sum_terms(Lowering *lowering, const Terms *terms, KgType type, unsigned bytes,
                      KgScalar *uniform, KgScalar *per_lane) {
    KgEmitter *emitter = &lowering->emitter;
    // Where a loop moves only the uniform part, what stands still joins the per-lane part, outside
    // the loop. Accesses that move in step then share one uniform offset.
    unsigned uniform_depth = 0, lane_depth = UINT8_MAX;
    KG_FOR_EACH (const Term, term, terms)
        *(term->per_lane ? &lane_depth : &uniform_depth) = term->loop_depth;
    KgScalar still = kg_expand_constant(emitter, type, 0);
    KG_FOR_EACH (const Term, term, terms) {
        bool joins =
            lane_depth < uniform_depth && term->loop_depth < uniform_depth && uniform != per_lane;
        KgScalar *total = term->per_lane ? per_lane : joins ? &still : uniform;
        KgScalar scaled =
            kg_expand_with(emitter, KG_SHIFT_LEFT, type, term->value, kg_trailing_zeros(bytes));
        *total = kg_expand_binary(emitter, KG_ADD, type, *total, scaled);
    }
    *per_lane = kg_expand_binary(emitter, KG_ADD, type, *per_lane, still);
}

// Elements under a byte are summed first and scaled afterwards, in groups that fill whole bytes.
// Those left over are added to `*loose`, unless that is 0 because there can be none.
static KgScalar scale_groups(Lowering *lowering, KgType element, KgType type, KgScalar count,
                             KgValue *loose) {
    KgEmitter *emitter = &lowering->emitter;
    uint32_t group = kg_byte_group(element);
    if (*loose)
        *loose = kg_emit_binary(emitter, KG_M_ADD, *loose,
                                kg_emit_with(emitter, KG_M_AND, count.low, group - 1));
    count = kg_expand_with(emitter, KG_LSHR, type, count, kg_trailing_zeros(group));
    return kg_expand_with(emitter, KG_MULTIPLY, type, count, kg_bytes_of(element, group));
}

static KgScalar scaled_offset(Lowering *lowering, const KgNode *memory, KgType type,
                              KgValue *loose) {
    KgEmitter *emitter = &lowering->emitter;
    KgExpr offset = memory->dimension.offset;
    if (!offset)
        return kg_expand_constant(emitter, type, 0);
    KgScalar value = kg_expand_convert(emitter, type, kg_type_of(lowering->kernel, offset),
                                       kg_lower_value(lowering, offset));
    if (!kg_type_bytes(memory->type))
        return scale_groups(lowering, memory->type, type, value, loose);
    return kg_expand_with(emitter, KG_SHIFT_LEFT, type, value,
                          kg_trailing_zeros(kg_type_bytes(memory->type)));
}

// As sum_terms, for elements under a byte. Returns the bit of its byte at which the run starts.
static KgValue sum_narrow_terms(Lowering *lowering, const Terms *terms, const KgRun *run,
                                KgType element, KgType type, KgValue loose, KgScalar *totals[2]) {
    KgEmitter *emitter = &lowering->emitter;
    KgScalar zero = kg_expand_constant(emitter, type, 0), sums[2] = {zero, zero};
    sum_terms(lowering, terms, type, 1, &sums[0], &sums[1]);
    for (int i = 0; i < 2; i++)
        *totals[i] = kg_expand_binary(emitter, KG_ADD, type, *totals[i],
                                      scale_groups(lowering, element, type, sums[i], &loose));
    loose = kg_emit_with(emitter, KG_M_ADD, loose ? loose : zero.low,
                         run->constant % kg_byte_group(element));
    KgValue bits = kg_emit_with(emitter, KG_M_MULTIPLY, loose, kg_type_bits(element));
    KgScalar *total = totals[!kg_is_uniform(lowering->machine, bits)];
    *total =
        kg_expand_binary(emitter, KG_ADD, type, *total,
                         (KgScalar){kg_emit_with(emitter, KG_M_SHIFT_RIGHT, bits, 3), zero.high});
    return kg_emit_with(emitter, KG_M_AND, bits, 7);
}

// A constant in an offset belongs in the instruction's own field.
static KgValue take_constant(Lowering *lowering, KgValue offset, uint32_t *immediate) {
    uint32_t bits;
    if (!kg_value_is_constant(lowering->machine, offset, &bits))
        return offset;
    *immediate += bits;
    return kg_dword(lowering->machine, 0);
}

static KgValue lower_bounds(Lowering *lowering, const KgRun *run, bool once_a_wave) {
    KgValue in_bounds = kg_truth(lowering->machine, true);
    Terms conditions = lower_terms(lowering, &run->conditions, once_a_wave);
    KG_FOR_EACH (const Term, condition, &conditions)
        in_bounds = kg_emit_binary(&lowering->emitter, KG_M_AND, in_bounds, condition->value.low);
    return in_bounds;
}

Address kg_lower_address(Lowering *lowering, const KgNode *node, const KgRun *run, bool wide,
                         bool once_a_wave) {
    KgEmitter *emitter = &lowering->emitter;
    const KgNode *memory = kg_declaration(lowering->kernel, node->access.memory);
    unsigned bytes = kg_type_bytes(node->type);
    uint64_t constant =
        kg_bytes_of(node->type, run->constant - run->constant % kg_byte_group(node->type));
    KgScalar base = kg_expand_constant(emitter, KG_U64, 0), uniform = {.low = base.low},
             per_lane = uniform;
    KgValue loose = run->in_bytes ? 0 : base.low;
    Address address = {.immediate = (uint32_t)constant, .first_bit = base.low};
    Terms terms = lower_terms(lowering, &run->terms, once_a_wave);
    if (memory->kind == KG_DIM_USER) {
        base = kg_expand_binary(emitter, KG_ADD, KG_U64,
                                kg_lower_value(lowering, memory->dimension.base),
                                scaled_offset(lowering, memory, KG_U64, &loose));
    } else {
        address.immediate +=
            kg_place_of(&lowering->lds, kg_memory_root(lowering->kernel, memory->result))->offset;
        uniform.low = take_constant(lowering, scaled_offset(lowering, memory, KG_U32, &loose).low,
                                    &address.immediate);
        KG_FOR_EACH (Term, term, &terms)
            term->value.high = 0;
    }
    wide &= memory->kind == KG_DIM_USER;
    KgType type = wide ? KG_U64 : KG_U32;
    KgScalar *totals[] = {wide ? &base : &uniform, wide ? &base : &per_lane};
    if (bytes)
        sum_terms(lowering, &terms, type, bytes, totals[0], totals[1]);
    else
        address.first_bit =
            sum_narrow_terms(lowering, &terms, run, node->type, type, loose, totals);
    if (wide) {
        base = kg_expand_with(emitter, KG_ADD, KG_U64, base, constant & ~(uint64_t)0xffff);
        address.immediate &= 0xffff;
    }
    address.in_bounds = lower_bounds(lowering, run, once_a_wave);
    address.operands[KG_ACCESS_PREDICATE] =
        once_a_wave ? address.in_bounds
                    : kg_emit_binary(emitter, KG_M_AND, address.in_bounds, lowering->mask);
    address.operands[KG_ACCESS_BASE_LOW] = base.low;
    address.operands[KG_ACCESS_BASE_HIGH] = base.high;
    address.operands[KG_ACCESS_UNIFORM_OFFSET] =
        take_constant(lowering, uniform.low, &address.immediate);
    address.operands[KG_ACCESS_LANE_OFFSET] = per_lane.low;
    return address;
}
