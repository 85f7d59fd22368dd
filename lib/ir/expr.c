#include "ir/evaluate.h"
#include "ir/kernel.h"

static uint64_t hash_term(const KgTerm *term) {
    uint64_t hash = kg_hash_mix(0, kg_map_pair(term->operands[0], term->operands[1]));
    return kg_hash_mix(hash, kg_map_pair(term->operands[2], (uint32_t)term->op << 8 | term->type));
}

static uint64_t hash_expr(const void *kernel, KgExpr expr) {
    return hash_term(&((const KgKernel *)kernel)->terms.items[expr]);
}

static bool is_term(const KgKernel *kernel, KgExpr expr, const KgTerm *term) {
    return memcmp(&kernel->terms.items[expr], term, sizeof *term) == 0;
}

static KgExpr add_term(KgKernel *kernel, const KgTerm *term) {
    KG_PUSH(kernel->arena, &kernel->terms, *term);
    return kernel->terms.count - 1;
}

static KgExpr intern_in_table(KgKernel *kernel, KgTerm term) {
    KgIdSet *index = &kernel->term_index;
    uint32_t *slot = kg_id_set_first(kernel->arena, index, hash_term(&term), hash_expr, kernel);
    for (; *slot; slot = kg_id_set_next(index, slot))
        if (is_term(kernel, *slot, &term))
            return *slot;
    index->count++;
    return *slot = add_term(kernel, &term);
}

static inline KgExpr intern(KgKernel *kernel, KgTerm term) {
    // Most expressions are the first to use their newest operand. Finding those through that
    // operand touches memory that is still in the cache, which a large hash table does not.
    if (term.op != KG_CONSTANT) {
        KgExpr newest =
            (KgExpr)kg_max(term.operands[0], kg_max(term.operands[1], term.operands[2]));
        if (newest >= kernel->first_users.count)
            KG_EXTEND(kernel->arena, &kernel->first_users, (size_t)newest + 64);
        KgExpr *first = &kernel->first_users.items[newest];
        if (!*first)
            return *first = add_term(kernel, &term);
        if (is_term(kernel, *first, &term))
            return *first;
    }
    return intern_in_table(kernel, term);
}

KgExpr kg_constant(KgKernel *kernel, KgType type, uint64_t bits) {
    bits &= kg_type_mask(type);
    return intern(kernel, (KgTerm){.op = KG_CONSTANT,
                                   .type = type,
                                   .flags = type == KG_BOOL ? 0 : KG_IS_BARE,
                                   .operands = {(uint32_t)bits, (uint32_t)(bits >> 32)}});
}

static KgExpr retype_count(KgKernel *kernel, KgExpr count, KgType type) {
    uint64_t bits;
    bool small = kg_is_constant(kernel, count, &bits) && bits <= INT8_MAX;
    bool integers = kg_is_integer(type) && kg_is_integer(kg_type_of(kernel, count));
    return small && integers ? kg_constant(kernel, type, bits) : count;
}

static inline KgExpr make_typed(KgKernel *kernel, KgTerm term) {
    const KgOperatorInfo *info = &kg_operators[term.op];
    bool bare = !info->result && !kg_is_cast(term.op);
    for (unsigned i = 0; i < info->arity; i++) {
        if (info->roles[i] == KG_ROLE_COUNT)
            term.operands[i] = retype_count(kernel, term.operands[i], term.type);
        KgTerm operand = kg_term(kernel, term.operands[i]);
        bool chained = i == 0 && kg_continues_chain(term.op, operand.op);
        term.depth = kg_max(term.depth, kg_min(operand.depth + !chained, UINT8_MAX));
        term.flags |= operand.flags & ~KG_IS_BARE;
        bare &= info->roles[i] != KG_ROLE_VALUE || operand.flags & KG_IS_BARE;
    }
    term.flags |= bare ? KG_IS_BARE : 0;
    term.flags |= term.op == KG_MAGIC_MULTIPLE || term.op == KG_MAGIC_SHIFT ? KG_HAS_MAGIC : 0;
    return intern(kernel, term);
}

__attribute__((flatten)) KgExpr kg_make(KgKernel *kernel, KgOperator op, KgExpr first,
                                        KgExpr second, KgExpr third) {
    KgType type = kg_operators[op].result;
    if (!type)
        type = kg_type_of(kernel, op == KG_SELECT ? second : first);
    return make_typed(kernel, (KgTerm){.op = op, .type = type, .operands = {first, second, third}});
}

KgExpr kg_convert(KgKernel *kernel, KgType type, KgExpr operand) {
    if (kg_type_of(kernel, operand) == type)
        return operand;
    return make_typed(kernel, (KgTerm){.op = KG_CONVERT, .type = type, .operands = {operand}});
}

KgExpr kg_stochastic(KgKernel *kernel, KgType type, KgExpr operand, KgExpr random) {
    return make_typed(kernel,
                      (KgTerm){.op = KG_STOCHASTIC, .type = type, .operands = {operand, random}});
}

KgExpr kg_bitcast(KgKernel *kernel, KgType type, KgExpr operand) {
    KgType from = kg_type_of(kernel, operand);
    uint64_t bits;
    if (from == type)
        return operand;
    if (kg_is_constant(kernel, operand, &bits) && kg_type_bits(from) == kg_type_bits(type))
        return kg_constant(kernel, type, bits);
    return make_typed(kernel, (KgTerm){.op = KG_BITCAST, .type = type, .operands = {operand}});
}

static bool take_as_zero(void *data, KgExpr leaf, uint64_t *bits) {
    (void)data;
    (void)leaf;
    *bits = 0;
    return true;
}

// The verifier sees to it that a part is as long wherever it moves.
static uint32_t part_length(KgKernel *kernel, KgExpr begin, KgExpr end) {
    uint64_t first = 0, limit = 1;
    KgTerm sum = kg_term(kernel, end);
    if (sum.op == KG_ADD && sum.type == KG_U32 && sum.operands[0] == begin &&
        kg_is_constant(kernel, sum.operands[1], &limit))
        return (uint32_t)limit;
    if (end) {
        kg_evaluate(kernel, begin, take_as_zero, NULL, &first);
        kg_evaluate(kernel, end, take_as_zero, NULL, &limit);
    }
    return (uint32_t)(limit - first);
}

KgExpr kg_part(KgKernel *kernel, KgExpr whole, KgExpr begin, KgExpr end) {
    KgTerm term = {
        .op = KG_PART,
        .type = kg_type_of(kernel, whole),
        .flags = KG_HAS_REGISTER,
        .depth =
            kg_min(kg_max(kg_term(kernel, begin).depth, kg_term(kernel, end).depth) + 1, UINT8_MAX),
        .operands = {whole, begin, end}};
    if (kg_has(kernel, begin, KG_HAS_NAME) || kg_has(kernel, end, KG_HAS_NAME))
        term.flags |= KG_HAS_MOVING_PART;
    if (part_length(kernel, begin, end) != 1)
        term.flags |= KG_HAS_ELEMENTS;
    return intern(kernel, term);
}

KgExpr kg_constant_part(KgKernel *kernel, KgExpr whole, uint32_t begin, uint32_t length) {
    if (begin == 0 && length == kg_symbol(kernel, whole)->count)
        return whole;
    KgExpr first = kg_constant(kernel, KG_U32, begin);
    return kg_part(kernel, whole, first,
                   length == 1 ? 0 : kg_constant(kernel, KG_U32, begin + length));
}

KgExpr kg_remake(KgKernel *kernel, KgExpr expr, const KgExpr operands[3]) {
    KgTerm term = kg_term(kernel, expr);
    unsigned arity = kg_operators[term.op].arity;
    if (memcmp(term.operands, operands, arity * sizeof *operands) == 0)
        return expr;
    if (term.op == KG_CONVERT)
        return kg_convert(kernel, term.type, operands[0]);
    if (term.op == KG_STOCHASTIC)
        return kg_stochastic(kernel, term.type, operands[0], operands[1]);
    if (term.op == KG_BITCAST)
        return kg_bitcast(kernel, term.type, operands[0]);
    return kg_make(kernel, term.op, operands[0], arity > 1 ? operands[1] : 0,
                   arity > 2 ? operands[2] : 0);
}

uint32_t kg_element_count(KgKernel *kernel, KgExpr expr) {
    while (kg_has(kernel, expr, KG_HAS_ELEMENTS)) {
        KgTerm term = kg_term(kernel, expr);
        if (term.op == KG_SYMBOL)
            return kg_symbol(kernel, expr)->count;
        if (term.op == KG_PART)
            return part_length(kernel, term.operands[1], term.operands[2]);
        // The last operand first: in a long chain it is the shallow one.
        unsigned i = kg_operators[term.op].arity - 1;
        while (i && !kg_has(kernel, term.operands[i], KG_HAS_ELEMENTS))
            i--;
        expr = term.operands[i];
    }
    return 1;
}
