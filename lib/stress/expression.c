// Random expressions. Operators come from the IR's table, so a new one is tried at once.
#include <math.h>

#include "ir/literal.h"
#include "stress/generator.h"

static uint64_t edge_integer(Generator *generator, KgType type) {
    static const uint64_t common[] = {0, 1, 1, 2, 3, 5, 7, 8, 10, 31, 32, 33, 63, 64, 100, 255};
    switch (below(generator, 8)) {
    case 0:
        return kg_random_next(&generator->random);
    case 1:
        return kg_type_mask(type) / 2 + below(generator, 3);
    case 2:
        return -ONE_OF(generator, common);
    case 3: {
        uint64_t power = (uint64_t)1 << below(generator, kg_type_bits(type));
        return power + below(generator, 3) - 1;
    }
    default:
        return ONE_OF(generator, common);
    }
}

static uint64_t edge_float(Generator *generator, KgType type) {
    static const double common[] = {0,      1,      1,        2,     0.5,    3,
                                    0.1,    4,      255.5,    65504, 0x1p24, 0x1p31,
                                    0x1p32, 0x1p63, INFINITY, 1e-6,  NAN,    7.25};
    uint64_t sign = one_in(generator, 3) ? kg_type_mask(type) / 2 + 1 : 0;
    switch (below(generator, 10)) {
    case 0:
        return kg_random_next(&generator->random);
    case 1: // subnormal
        return sign | (1 + below(generator, 100));
    case 2: // nearly the largest
        return sign | (kg_float_bits(type, INFINITY) - 1 - below(generator, 2));
    default:
        return sign | kg_float_bits(type, ONE_OF(generator, common));
    }
}

const char *kg_stress_edge_value(Generator *generator, KgType type) {
    KgText text = {.arena = generator->arena};
    uint64_t bits = (kg_is_float(type) ? edge_float : edge_integer)(generator, type);
    kg_print_literal(&text, type, bits & kg_type_mask(type));
    return kg_text_string(&text);
}

static const char *constant(Generator *generator, KgType type) {
    return TEXT(generator, "%s(%s)", kg_type_name(type), kg_stress_edge_value(generator, type));
}

const char *kg_stress_part(Generator *generator, const Variable *variable, uint32_t count) {
    if (variable->count == count)
        return variable->name;
    KG_FOR_EACH (const Variable, unroll, &generator->variables) {
        if (!unroll->unrolled || unroll->size * count > variable->count || one_in(generator, 4))
            continue;
        return count == 1 ? TEXT(generator, "%s[%s]", variable->name, unroll->name)
                          : TEXT(generator, "%s[%s * %u:%s * %u + %u]", variable->name,
                                 unroll->name, count, unroll->name, count, count);
    }
    uint32_t first = below(generator, variable->count - count + 1);
    return count == 1 ? TEXT(generator, "%s[%u]", variable->name, first)
                      : TEXT(generator, "%s[%u:%u]", variable->name, first, first + count);
}

// Later variables are likelier, so that results build on one another.
static const Variable *pick_variable(Generator *generator, Wanted wanted, bool of_any_type) {
    const Variable *choice = NULL;
    uint32_t total = 0;
    KG_FOR_EACH (const Variable, variable, &generator->variables) {
        if (variable->spread > wanted.spread || (!of_any_type && variable->type != wanted.type) ||
            (variable->per_lane && wanted.spread < IN_LANE && !generator->place.has_lane))
            continue;
        uint32_t weight = 1 + variable->spread + 4 * variable->is_register +
                          (wanted.count > 1 && variable->count >= wanted.count ? 16 : 0);
        total += weight;
        choice = below(generator, total) < weight ? variable : choice;
    }
    return choice;
}

static const char *leaf(Generator *generator, Wanted wanted) {
    if (one_in(generator, 5))
        return constant(generator, wanted.type);
    const Variable *variable = pick_variable(generator, wanted, one_in(generator, 3));
    if (!variable || (variable->spread == IN_LAUNCH && one_in(generator, 2)))
        variable = pick_variable(generator, wanted, true);
    const char *name =
        kg_stress_part(generator, variable, variable->count >= wanted.count ? wanted.count : 1);
    if (variable->type == wanted.type)
        return name;
    if (kg_is_storage(wanted.type) && variable->type == KG_U32 && one_in(generator, 2))
        name = TEXT(generator, "f32(i32(%s)) / 3e8", name); // else it is mostly too large
    if (wanted.type == KG_BOOL)
        return TEXT(generator, "((u32(%s) & %u) == 0)", name, 1U << below(generator, 4));
    if (kg_type_bits(wanted.type) == 64 && variable->type == KG_U32 && one_in(generator, 2))
        name = TEXT(generator, "u64(%s) * 0x9e3779b97f4a7c15", name);
    return TEXT(generator, "%s(%s)", kg_type_name(wanted.type), name);
}

static const char *subtree(Generator *generator, Wanted wanted, uint32_t depth);

const char *kg_stress_without_nan(Generator *generator, KgType type, const char *value) {
    const char *number = kg_is_storage(type) ? TEXT(generator, "f32(%s)", value) : value;
    return kg_is_float(type) ? TEXT(generator, "(%s == %s ? %s : %s(1.5))", number, number, value,
                                    kg_type_name(type))
                             : value;
}

const char *kg_stress_digest(Generator *generator, KgType type, const char *element) {
    if (kg_is_storage(type))
        return kg_stress_digest(generator, KG_F32, TEXT(generator, "f32(%s)", element));
    if (kg_is_float(type))
        element = TEXT(generator, "bitcast<u%u>(%s)", kg_type_bits(type),
                       kg_stress_without_nan(generator, type, element));
    return kg_type_bits(type) == 64
               ? TEXT(generator, "(u32(%s) ^ u32(%s >> 32) * 7)", element, element)
               : TEXT(generator, "u32(%s)", element);
}

static const char *bitcast(Generator *generator, Wanted wanted, uint32_t depth) {
    KgType to = wanted.type, other = any_type(generator);
    bool fits = kg_type_bits(other) == kg_type_bits(to);
    wanted.type = fits                 ? other
                  : !kg_type_bytes(to) ? to
                                       : kg_type_with(KG_UNSIGNED, kg_type_bits(to));
    const char *operand = subtree(generator, wanted, kg_is_float(wanted.type) ? 0 : depth);
    return TEXT(generator, "bitcast<%s>(%s)", kg_type_name(to),
                kg_stress_without_nan(generator, wanted.type, operand));
}

static bool suits(const Generator *generator, KgOperator op, Wanted wanted) {
    switch (op) {
    case KG_EXP:
    case KG_EXP2:
        if (wanted.type == KG_F64 && generator->chip)
            return false;
        break;
    case KG_STOCHASTIC:
        return kg_rounds_stochastically(wanted.type);
    case KG_RANDOM:
        return wanted.type == KG_U32;
    case KG_TO_SCALAR:
        return wanted.spread >= IN_WAVE && generator->place.has_lane;
    case KG_MAGIC_MULTIPLE:
    case KG_MAGIC_SHIFT:
        return wanted.spread == IN_LAUNCH && kg_is_integer(wanted.type);
    default:
        break;
    }
    return kg_is_comparison(op) ? wanted.type == KG_BOOL
                                : kg_operators[op].takes & kg_types[wanted.type].family;
}

static KgOperator pick_operator(Generator *generator, Wanted wanted) {
    static const KgOperator common[] = {KG_ADD,      KG_ADD,    KG_SUBTRACT,
                                        KG_MULTIPLY, KG_DIVIDE, KG_CONVERT};
    for (;;) {
        KgOperator op =
            one_in(generator, 3)
                ? ONE_OF(generator, common)
                : (KgOperator)(KG_NEGATE + below(generator, KG_OPERATOR_COUNT - KG_NEGATE));
        if (suits(generator, op, wanted))
            return op;
    }
}

static const char *operand(Generator *generator, KgOperator op, unsigned position, Wanted wanted,
                           uint32_t depth) {
    KgRole role = kg_operators[op].roles[position];
    KgType other = any_type(generator);
    if (role == KG_ROLE_COUNT && one_in(generator, 2))
        return TEXT(generator, "%u", below(generator, kg_type_bits(wanted.type) + 3));
    if (role == KG_ROLE_COUNT && kg_is_integer(other))
        wanted.type = other;
    if (role == KG_ROLE_CONDITION)
        wanted.type = KG_BOOL;
    if (role == KG_ROLE_RANDOM)
        wanted.type = KG_U32;
    if (op == KG_TO_SCALAR)
        wanted.spread = IN_LANE;
    // Passes treat literals and launch-time values apart, as divisors above all.
    if (position && one_in(generator, op == KG_DIVIDE || op == KG_REMAINDER ? 2 : 6))
        return one_in(generator, 2)
                   ? constant(generator, wanted.type)
                   : subtree(generator, (Wanted){wanted.type, 1, IN_LAUNCH}, below(generator, 2));
    return subtree(generator, wanted, depth);
}

static const char *subtree(Generator *generator, Wanted wanted, uint32_t depth) {
    if (!depth-- || one_in(generator, 6))
        return leaf(generator, wanted);
    KgOperator op = pick_operator(generator, wanted);
    if (op == KG_BITCAST)
        return bitcast(generator, wanted, depth);
    const KgOperatorInfo *info = &kg_operators[op];
    const char *name = kg_is_cast(op) ? kg_type_name(wanted.type) : info->spelling;
    if (op == KG_STOCHASTIC)
        wanted.type = KG_F32;
    if (op == KG_CONVERT || kg_is_comparison(op))
        do
            wanted.type = any_type(generator);
        while (!(info->takes & kg_types[wanted.type].family));
    const char *operands[3] = {"", "", ""};
    for (unsigned i = 0; i < info->arity; i++)
        operands[i] = operand(generator, op, i, wanted, depth);
    // GFX rounds a subnormal power twice, as its page says.
    if ((op == KG_EXP || op == KG_EXP2) && wanted.type == KG_F32 && generator->chip &&
        generator->chip->family == KG_FAMILY_GFX)
        operands[0] =
            TEXT(generator, "max(%s, %s)", operands[0], op == KG_EXP ? "-87.0" : "-126.0");
    if (op == KG_SELECT)
        return TEXT(generator, "(%s ? %s : %s)", operands[0], operands[1], operands[2]);
    if (kg_is_infix(op))
        return TEXT(generator, "(%s %s %s)", operands[0], name, operands[1]);
    return TEXT(generator, "%s(%s%s%s%s%s)", name, operands[0], info->arity > 1 ? ", " : "",
                operands[1], info->arity > 2 ? ", " : "", operands[2]);
}

const char *kg_stress_expression(Generator *generator, Wanted wanted) {
    return subtree(generator, wanted, 1 + below(generator, wanted.count > 4 ? 2 : 3));
}

const char *kg_stress_temporary(Generator *generator, KgType type, uint32_t count) {
    const char *name = fresh(generator, "%v");
    kg_stress_line(generator, "%s = assign<%s>(%s, count=%u)", name, kg_type_name(type),
                   kg_stress_expression(generator, (Wanted){type, count, IN_LANE}), count);
    return name;
}

const char *kg_stress_below(Generator *generator, Spread spread, uint32_t limit) {
    const char *value = subtree(generator, (Wanted){KG_U32, 1, spread}, below(generator, 2));
    return one_in(generator, 4) ? TEXT(generator, "min(%s, %u)", value, limit - 1)
                                : TEXT(generator, "(%s %% %u)", value, limit);
}
