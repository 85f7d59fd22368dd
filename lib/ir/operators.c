// The table of expression operators, and the typing rule that reads it.
#include "ir/kernel.h"

#define PREFIX(text, family)                                                                       \
    .spelling = (text), .arity = 1, .precedence = KG_PREFIX_PRECEDENCE, .takes = (family)
#define INFIX(text, level, family)                                                                 \
    .spelling = (text), .arity = 2, .precedence = (level), .takes = (family)
#define CALL(text, count, family)                                                                  \
    .spelling = (text), .arity = (count), .precedence = KG_PRIMARY_PRECEDENCE, .takes = (family)

const KgOperatorInfo kg_operators[KG_OPERATOR_COUNT] = {
    [KG_CONSTANT] = {CALL("a literal", 0, KG_SCALARS)},
    [KG_SYMBOL] = {CALL("a name", 0, KG_SCALARS)},
    [KG_PART] = {CALL("a part", 0, KG_SCALARS)},
    [KG_NEGATE] = {PREFIX("-", KG_NUMBERS)},
    [KG_COMPLEMENT] = {PREFIX("~", KG_INTEGERS)},
    [KG_NOT] = {PREFIX("!", KG_BOOLEANS)},
    [KG_MULTIPLY] = {INFIX("*", 11, KG_NUMBERS), .commutes = true},
    [KG_DIVIDE] = {INFIX("/", 11, KG_NUMBERS)},
    [KG_REMAINDER] = {INFIX("%", 11, KG_INTEGERS)},
    [KG_ADD] = {INFIX("+", 10, KG_NUMBERS), .commutes = true},
    [KG_SUBTRACT] = {INFIX("-", 10, KG_NUMBERS)},
    [KG_SHIFT_LEFT] = {INFIX("<<", 9, KG_INTEGERS), .roles[1] = KG_ROLE_COUNT},
    [KG_SHIFT_RIGHT] = {INFIX(">>", 9, KG_INTEGERS), .roles[1] = KG_ROLE_COUNT},
    [KG_LESS] = {INFIX("<", 8, KG_NUMBERS), .result = KG_BOOL},
    [KG_LESS_EQUAL] = {INFIX("<=", 8, KG_NUMBERS), .result = KG_BOOL},
    [KG_GREATER] = {INFIX(">", 8, KG_NUMBERS), .result = KG_BOOL},
    [KG_GREATER_EQUAL] = {INFIX(">=", 8, KG_NUMBERS), .result = KG_BOOL},
    [KG_EQUAL] = {INFIX("==", 7, KG_NUMBERS | KG_BOOLEANS), .result = KG_BOOL, .commutes = true},
    [KG_NOT_EQUAL] = {INFIX("!=", 7, KG_NUMBERS | KG_BOOLEANS), .result = KG_BOOL,
                      .commutes = true},
    [KG_AND] = {INFIX("&", 6, KG_INTEGERS | KG_BOOLEANS), .commutes = true},
    [KG_XOR] = {INFIX("^", 5, KG_INTEGERS | KG_BOOLEANS), .commutes = true},
    [KG_OR] = {INFIX("|", 4, KG_INTEGERS | KG_BOOLEANS), .commutes = true},
    [KG_LOGICAL_AND] = {INFIX("&&", 3, KG_BOOLEANS), .commutes = true},
    [KG_LOGICAL_OR] = {INFIX("||", 2, KG_BOOLEANS), .commutes = true},
    [KG_SELECT] = {.spelling = "?:",
                   .arity = 3,
                   .precedence = KG_SELECT_PRECEDENCE,
                   .takes = KG_SCALARS,
                   .roles[0] = KG_ROLE_CONDITION},
    [KG_CONVERT] = {CALL("a conversion", 1, KG_SCALARS)},
    [KG_STOCHASTIC] = {CALL("stochastic rounding", 2, KG_FLOATS), .roles[1] = KG_ROLE_RANDOM},
    [KG_BITCAST] = {CALL("bitcast", 1, KG_NUMBERS | KG_STORAGE)},
    [KG_MIN] = {CALL("min", 2, KG_NUMBERS), .commutes = true},
    [KG_MAX] = {CALL("max", 2, KG_NUMBERS), .commutes = true},
    [KG_ABS] = {CALL("abs", 1, KG_NUMBERS)},
    [KG_SQRT] = {CALL("sqrt", 1, KG_FLOATS)},
    [KG_EXP] = {CALL("exp", 1, KG_FLOATS)},
    [KG_EXP2] = {CALL("exp2", 1, KG_FLOATS)},
    [KG_FMA] = {CALL("fma", 3, KG_NUMBERS), .commutes = true},
    [KG_MUL_HI] = {CALL("mul_hi", 2, KG_INTEGERS), .commutes = true},
    [KG_LSHR] = {CALL("lshr", 2, KG_INTEGERS), .roles[1] = KG_ROLE_COUNT},
    [KG_ADD_SHL] = {CALL("add_shl", 3, KG_INTEGERS), .roles[2] = KG_ROLE_COUNT, .commutes = true},
    [KG_SHL_ADD] = {CALL("shl_add", 3, KG_INTEGERS), .roles[1] = KG_ROLE_COUNT},
    [KG_TO_SCALAR] = {CALL("to_scalar", 1, KG_SCALARS)},
    [KG_BIT_EXTRACT] = {CALL("bit_extract", 3, KG_INTEGERS),
                        .roles = {KG_ROLE_VALUE, KG_ROLE_COUNT, KG_ROLE_COUNT}},
    [KG_BIT_SELECT] = {CALL("bit_select", 3, KG_INTEGERS)},
    [KG_RANDOM] = {CALL("random", 1, KG_UNSIGNED)},
    [KG_MAGIC_MULTIPLE] = {CALL("magic_multiple", 1, KG_INTEGERS)},
    [KG_MAGIC_SHIFT] = {CALL("magic_shift", 1, KG_INTEGERS)},
};

static const char *operand_error(const KgKernel *kernel, const KgOperatorInfo *info, KgRole role,
                                 KgType type, KgType values) {
    const char *name = kg_type_name(type);
    if (role == KG_ROLE_COUNT && !kg_is_integer(type))
        return kg_format(kernel->arena, "a shift count must be an integer, not %s", name);
    if (role == KG_ROLE_CONDITION && type != KG_BOOL)
        return kg_format(kernel->arena, "a condition must be a bool, not %s", name);
    if (role == KG_ROLE_RANDOM && type != KG_U32)
        return kg_format(kernel->arena, "the random bits must be a u32, not %s", name);
    if (role == KG_ROLE_VALUE && type != values)
        return kg_format(kernel->arena,
                         "the operands of '%s' are %s and %s; nothing converts implicitly",
                         info->spelling, kg_type_name(values), name);
    if (role == KG_ROLE_VALUE && !(kg_types[type].family & info->takes))
        return kg_format(kernel->arena, "'%s' does not take %s%s", info->spelling, name,
                         kg_is_storage(type) ? ", a storage type; convert it first" : "");
    return NULL;
}

__attribute__((noinline)) static const char *diagnose(const KgKernel *kernel, KgTerm term,
                                                      KgType values) {
    const KgOperatorInfo *info = &kg_operators[term.op];
    for (unsigned i = 0; i < info->arity; i++) {
        KgType type = kg_type_of(kernel, term.operands[i]);
        const char *error = operand_error(kernel, info, info->roles[i], type, values);
        if (error)
            return error;
    }
    if (term.op == KG_BITCAST && kg_type_bits(values) != kg_type_bits(term.type))
        return kg_format(kernel->arena, "a bitcast keeps the width, and %s and %s differ in it",
                         kg_type_name(values), kg_type_name(term.type));
    if (term.op == KG_STOCHASTIC && (values != KG_F32 || !kg_rounds_stochastically(term.type)))
        return kg_format(kernel->arena,
                         "stochastic rounding goes from f32 to f16, bf16 or an f8 type, not from "
                         "%s to %s",
                         kg_type_name(values), kg_type_name(term.type));
    if (term.op == KG_RANDOM && values != KG_U32)
        return kg_format(kernel->arena, "'random' takes u32, not %s", kg_type_name(values));
    if (term.flags & KG_HAS_RUN_TIME && (term.op == KG_MAGIC_MULTIPLE || term.op == KG_MAGIC_SHIFT))
        return kg_format(kernel->arena,
                         "'%s' is computed on the host, from launch-time values only",
                         info->spelling);
    if (term.depth > KG_MAX_NESTING)
        return kg_format(kernel->arena, "the expression nests more than %d deep", KG_MAX_NESTING);
    return NULL;
}

const char *kg_type_error(const KgKernel *kernel, KgExpr expr) {
    KgTerm term = kg_term(kernel, expr);
    const KgOperatorInfo *info = &kg_operators[term.op];
    if (!info->arity)
        return NULL;
    KgType values = kg_type_of(kernel, term.operands[term.op == KG_SELECT]);
    if (kg_is_infix(term.op) && kg_type_of(kernel, term.operands[1]) == values &&
        kg_types[values].family & info->takes && term.depth <= KG_MAX_NESTING)
        return NULL;
    return diagnose(kernel, term, values);
}
