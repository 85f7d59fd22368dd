// From expressions to sums. Addition and multiplication commute with wrapping, so they are taken
// apart modulo the type's width, and only what needs a true value asks whether the sum fits. The
// descent has a budget; whatever lies beyond it, or is not understood, is an atom.
#include "analysis/symbolic/state.h"

enum { MAX_DEPTH = 24, MAX_STEPS = 160 };

typedef struct Descent {
    KgSymbolic *symbolic;
    bool fully;
    unsigned depth, steps;
} Descent;

static void modular(Descent *descent, KgExpr expr, Sum *sum);

static KgExpr resolve_argument(void *data, KgExpr expr) {
    const KgSymbolic *symbolic = data;
    if (kg_term(symbolic->kernel, expr).op != KG_SYMBOL ||
        kg_symbol(symbolic->kernel, expr)->kind != KG_ARGUMENT)
        return expr;
    uint32_t id = kg_symbol_id(symbolic->kernel, expr);
    return id < symbolic->resolved.count && symbolic->resolved.items[id]
               ? symbolic->resolved.items[id]
               : expr;
}

KgExpr kg_resolve_arguments(KgSymbolic *symbolic, KgExpr expr) {
    KgKernel *kernel = symbolic->kernel;
    if (!kg_has(kernel, expr, KG_HAS_ARGUMENT))
        return expr;
    if (!symbolic->resolver.rule)
        symbolic->resolver = (KgRewriter){
            .kernel = kernel, .arena = symbolic->arena, .rule = resolve_argument, .data = symbolic};
    while (symbolic->resolved_arguments < kernel->arguments.count) {
        const KgNode *argument = kernel->arguments.items[symbolic->resolved_arguments++];
        uint32_t id = kg_symbol_id(kernel, argument->result);
        KgExpr value = kg_rewrite(&symbolic->resolver, argument->argument.value);
        KG_EXTEND(symbolic->arena, &symbolic->resolved, (size_t)id + 1);
        symbolic->resolved.items[id] = value;
    }
    return kg_rewrite(&symbolic->resolver, expr);
}

static void set_atom_plus(KgSymbolic *symbolic, KgExpr atom, uint64_t constant, Sum *sum) {
    *sum = kg_sum_atom(symbolic, atom);
    kg_sum_add_constant(sum, constant);
}

static void exact(Descent *descent, KgExpr expr, Sum *sum) {
    KgSymbolic *symbolic = descent->symbolic;
    KgType type = kg_type_of(symbolic->kernel, expr);
    modular(descent, expr, sum);
    KgFacts facts = kg_sum_facts(symbolic, sum);
    if (kg_facts_fit(facts, type))
        return;
    KgSigned128 first = kg_integer_value(type, (uint64_t)facts.low & kg_type_mask(type));
    if (first + (facts.high - facts.low) <= kg_type_facts(type).high) {
        kg_sum_add_constant(sum, first - facts.low);
    } else {
        // Wrapping leaves the low bits alone, so neighbours still differ by a constant.
        uint64_t low = kg_sum_peel(symbolic, sum, kg_type_mask(type) / 2 + 1);
        set_atom_plus(symbolic, kg_sum_expr(symbolic, sum, type), low, sum);
    }
    if (sum->overflowed)
        *sum = kg_sum_atom(symbolic, expr);
}

static bool known_value(const Descent *descent, KgExpr expr, uint64_t *bits) {
    KgFacts facts = kg_range_of(descent->symbolic, expr);
    *bits = facts.residue & kg_type_mask(kg_type_of(descent->symbolic->kernel, expr));
    return !facts.modulus;
}

static bool known_count(const Descent *descent, KgExpr count, KgType type, uint64_t *power) {
    bool known = known_value(descent, count, power);
    *power = (uint64_t)1 << (*power & (kg_type_bits(type) - 1));
    return known && *power <= INT64_MAX;
}

static void add_operand(Descent *descent, Sum *sum, KgExpr operand, int64_t times) {
    Sum addend;
    modular(descent, operand, &addend);
    sum_add(sum, &addend, times);
}

// This and its like are given a sum of 0, and return false if they cannot take the term apart.
static bool multiply(Descent *descent, KgTerm term, Sum *sum) {
    Sum first, second;
    if (term.op == KG_FMA)
        modular(descent, term.operands[2], sum);
    modular(descent, term.operands[0], &first);
    modular(descent, term.operands[1], &second);
    kg_sum_add_product(sum, &first, &second);
    return true;
}

static bool shift_left(Descent *descent, KgTerm term, Sum *sum) {
    uint64_t power;
    if (!known_count(descent, term.operands[term.op == KG_ADD_SHL ? 2 : 1], term.type, &power))
        return false;
    add_operand(descent, sum, term.operands[0], (int64_t)power);
    if (term.op == KG_ADD_SHL)
        add_operand(descent, sum, term.operands[1], (int64_t)power);
    else if (term.op == KG_SHL_ADD)
        add_operand(descent, sum, term.operands[2], 1);
    return true;
}

// `op` is KG_DIVIDE or KG_REMAINDER.
static bool divide(Descent *descent, KgOperator op, KgExpr dividend, const Sum *divisor, Sum *sum) {
    KgFacts facts = kg_range_of(descent->symbolic, dividend);
    if (facts.low < 0)
        return false;
    Divided divided;
    exact(descent, dividend, sum);
    kg_divide(descent->symbolic, sum, (uint64_t)facts.high, divisor, &divided);
    sum_copy(sum, op == KG_DIVIDE ? &divided.quotient : &divided.remainder);
    return true;
}

// The number that `mul_hi(x, magic) / power` divides each possible x by, or 0. With
// magic * d = scale + error, the quotient is right as long as x * error < scale.
static uint64_t magic_divisor(const Descent *descent, KgTerm product, uint64_t power) {
    uint64_t magic;
    KgFacts x = kg_range_of(descent->symbolic, product.operands[0]);
    if (!known_value(descent, product.operands[1], &magic) || x.low < 0 ||
        kg_integer_value(product.type, magic) <= 0)
        return 0;
    KgUnsigned128 scale = (KgUnsigned128)power << kg_type_bits(product.type);
    KgUnsigned128 divisor = (scale + magic - 1) / magic, error = divisor * magic - scale;
    return divisor <= INT64_MAX && error * (uint64_t)x.high < scale ? (uint64_t)divisor : 0;
}

static bool shift_right(Descent *descent, KgExpr operand, uint64_t power, Sum *sum) {
    KgTerm term = kg_term(descent->symbolic->kernel, operand);
    uint64_t magic = term.op == KG_MUL_HI ? magic_divisor(descent, term, power) : 0;
    Sum divisor = sum_constant((int64_t)(magic ? magic : power));
    return (magic || power != 1) &&
           divide(descent, KG_DIVIDE, magic ? term.operands[0] : operand, &divisor, sum);
}

// A mask of adjacent bits is a remainder less a smaller remainder.
static bool mask_bits(Descent *descent, KgExpr operand, uint64_t mask, Sum *sum) {
    uint64_t unit = mask & -mask, end = mask + unit;
    Sum divisor = sum_constant((int64_t)unit), value;
    if (!kg_is_power_of_two(end) || end > INT64_MAX ||
        !divide(descent, KG_DIVIDE, operand, &divisor, &value))
        return false;
    Divided divided;
    divisor.constant = (int64_t)(end / unit);
    kg_divide(descent->symbolic, &value,
              (uint64_t)kg_range_of(descent->symbolic, operand).high / unit, &divisor, &divided);
    sum_add(sum, &divided.remainder, (int64_t)unit);
    return !sum->overflowed;
}

static bool lies_below_bits(KgFacts low, KgFacts high) {
    unsigned zeros = (unsigned)kg_min(kg_trailing_zeros(kg_facts_multiple(high)), 63);
    return low.low >= 0 && low.high >> zeros == 0;
}

static bool combine_bits(Descent *descent, KgTerm term, Sum *sum) {
    KgSymbolic *symbolic = descent->symbolic;
    KgExpr left = term.operands[0], right = term.operands[1];
    uint64_t mask;
    if (term.op == KG_AND && known_value(descent, right, &mask) &&
        mask_bits(descent, left, mask, sum))
        return true;
    Sum other;
    modular(descent, left, sum);
    modular(descent, right, &other);
    KgFacts x = kg_range_of(symbolic, left), y = kg_range_of(symbolic, right);
    if (term.op != KG_AND && (lies_below_bits(x, y) || lies_below_bits(y, x))) {
        sum_add(sum, &other, 1);
        return true;
    }
    // A swizzle leaves alone the low bits that are known on both sides.
    uint64_t unit =
        kg_gcd(kg_gcd(kg_sum_facts(symbolic, sum).modulus, kg_sum_facts(symbolic, &other).modulus),
               kg_type_mask(term.type) / 2 + 1);
    uint64_t p = kg_sum_peel(symbolic, sum, unit), q = kg_sum_peel(symbolic, &other, unit);
    if (kg_sum_facts(symbolic, sum).residue % unit || kg_sum_facts(symbolic, &other).residue % unit)
        return false;
    left = kg_sum_expr(symbolic, sum, term.type);
    right = kg_sum_expr(symbolic, &other, term.type);
    set_atom_plus(symbolic, kg_binary(symbolic->kernel, term.op, left, right),
                  term.op == KG_AND  ? p & q
                  : term.op == KG_OR ? p | q
                                     : p ^ q,
                  sum);
    return true;
}

static bool convert(Descent *descent, KgTerm term, Sum *sum) {
    KgType from = kg_type_of(descent->symbolic->kernel, term.operands[0]);
    if (!kg_is_integer(from))
        return false;
    (kg_type_bits(from) < kg_type_bits(term.type) ? exact : modular)(descent, term.operands[0],
                                                                     sum);
    return true;
}

static bool substitute(Descent *descent, KgExpr name, Sum *sum) {
    KgSymbolic *symbolic = descent->symbolic;
    const Local *local = local_of(symbolic, name);
    if (!local || !local->definition || local->depth < KG_LAST(&symbolic->frames).first_depth)
        return false;
    KgExpr value = local->definition;
    exact(descent, descent->fully ? kg_resolve_arguments(symbolic, value) : value, sum);
    // The name is at hand already, and its size may say more than a value that can wrap.
    KgFacts inner = kg_sum_facts(symbolic, sum), outer = kg_range_of(symbolic, name);
    return !local->below_size || inner.high <= outer.high;
}

static bool take_apart(Descent *descent, KgExpr expr, Sum *sum) {
    KgTerm term = kg_term(descent->symbolic->kernel, expr);
    uint64_t bits;
    switch (term.op) {
    case KG_SYMBOL:
        return substitute(descent, expr, sum);
    case KG_NEGATE:
    case KG_COMPLEMENT:
        sum->constant = term.op == KG_NEGATE ? 0 : -1;
        add_operand(descent, sum, term.operands[0], -1);
        return true;
    case KG_ADD:
    case KG_SUBTRACT:
        add_operand(descent, sum, term.operands[1], term.op == KG_ADD ? 1 : -1);
        add_operand(descent, sum, term.operands[0], 1);
        return true;
    case KG_MULTIPLY:
    case KG_FMA:
        return multiply(descent, term, sum);
    case KG_SHIFT_LEFT:
    case KG_ADD_SHL:
    case KG_SHL_ADD:
        return shift_left(descent, term, sum);
    case KG_DIVIDE:
    case KG_REMAINDER: {
        Sum divisor = kg_sum_atom(descent->symbolic, term.operands[1]);
        return kg_range_of(descent->symbolic, term.operands[1]).low >= 0 &&
               divide(descent, term.op, term.operands[0], &divisor, sum);
    }
    case KG_SHIFT_RIGHT:
    case KG_LSHR:
        return known_count(descent, term.operands[1], term.type, &bits) &&
               shift_right(descent, term.operands[0], bits, sum);
    case KG_MUL_HI:
        return shift_right(descent, expr, 1, sum);
    case KG_AND:
    case KG_XOR:
    case KG_OR:
        return combine_bits(descent, term, sum);
    case KG_SELECT:
        if (!known_value(descent, term.operands[0], &bits))
            return false;
        modular(descent, term.operands[bits ? 1 : 2], sum);
        return true;
    case KG_CONVERT:
    case KG_BITCAST:
        return convert(descent, term, sum);
    default:
        return false;
    }
}

// A sum that equals the expression modulo the width of its type. It has not overflowed.
static void modular(Descent *descent, KgExpr expr, Sum *sum) {
    KgSymbolic *symbolic = descent->symbolic;
    uint64_t bits;
    bool found = false;
    sum_set(sum, 0);
    if (known_value(descent, expr, &bits)) {
        // Adding 0xffffffff subtracts 1.
        sum->constant = kg_sign_extend(bits, kg_type_bits(kg_type_of(symbolic->kernel, expr)));
        if (sum->constant == INT64_MIN)
            *sum = kg_sum_atom(symbolic, expr);
        return;
    }
    if (descent->depth < MAX_DEPTH && descent->steps < MAX_STEPS) {
        descent->depth++;
        descent->steps++;
        found = take_apart(descent, expr, sum);
        descent->depth--;
    }
    if (found)
        kg_cancel_divisions(symbolic, sum);
    if (!found || sum->overflowed) {
        sum_set(sum, 0);
        kg_sum_add_term(sum, (Product){1, {expr}});
    }
}

Sum kg_decompose(KgSymbolic *symbolic, KgExpr expr) {
    Sum sum;
    exact(&(Descent){.symbolic = symbolic}, expr, &sum);
    return sum;
}

KgExpr kg_normal_form(KgSymbolic *symbolic, KgExpr expr) {
    symbolic->divisions.count = 0;
    Sum sum;
    modular(&(Descent){.symbolic = symbolic}, expr, &sum);
    return kg_sum_expr(symbolic, &sum, kg_type_of(symbolic->kernel, expr));
}

Sum kg_decompose_fully(KgSymbolic *symbolic, KgExpr expr) {
    Sum sum;
    exact(&(Descent){.symbolic = symbolic, .fully = true}, kg_resolve_arguments(symbolic, expr),
          &sum);
    return sum;
}

Sum kg_extent(KgSymbolic *symbolic, KgExpr expr) {
    KgType type = kg_type_of(symbolic->kernel, expr);
    if (kg_range_of(symbolic, expr).low < 0)
        expr = kg_convert(symbolic->kernel, kg_type_with(KG_UNSIGNED, kg_type_bits(type)), expr);
    return kg_sum_atom(symbolic, expr);
}
