// Expressions: immutable and hash-consed, so equal ids are equal expressions, and an operand's id
// is below its user's. A flat sum may be millions of terms long, so nothing recurses on operands:
// use KgWalk or KgRewriter from ir/walk.h.
#ifndef KG_IR_EXPR_H
#define KG_IR_EXPR_H

#include "ir/type.h"
#include "support/context.h"

typedef struct KgKernel KgKernel;

// An index into its kernel's expressions. 0 is no expression.
typedef uint32_t KgExpr;

typedef enum KgOperator {
    // Leaves.
    KG_CONSTANT,
    KG_SYMBOL,
    KG_PART, // operands: the register, the first element, and the end or 0 for `%r[i]`
    // Written as operators.
    KG_NEGATE,
    KG_COMPLEMENT,
    KG_NOT,
    KG_MULTIPLY,
    KG_DIVIDE,
    KG_REMAINDER,
    KG_ADD,
    KG_SUBTRACT,
    KG_SHIFT_LEFT,
    KG_SHIFT_RIGHT,
    KG_LESS,
    KG_LESS_EQUAL,
    KG_GREATER,
    KG_GREATER_EQUAL,
    KG_EQUAL,
    KG_NOT_EQUAL,
    KG_AND,
    KG_XOR,
    KG_OR,
    KG_LOGICAL_AND,
    KG_LOGICAL_OR,
    KG_SELECT,
    // Written with a type.
    KG_CONVERT,
    KG_STOCHASTIC, // operands: an f32, and the u32 of random bits that rounds it
    KG_BITCAST,
    // Written as functions.
    KG_MIN,
    KG_MAX,
    KG_ABS,
    KG_SQRT,
    KG_EXP,
    KG_EXP2,
    KG_FMA,
    KG_MUL_HI,
    KG_LSHR,
    KG_ADD_SHL,
    KG_SHL_ADD,
    KG_TO_SCALAR,
    KG_BIT_EXTRACT,
    KG_BIT_SELECT,
    KG_RANDOM,
    KG_MAGIC_MULTIPLE,
    KG_MAGIC_SHIFT,
    KG_OPERATOR_COUNT,
} KgOperator;

typedef enum KgRole {
    KG_ROLE_VALUE,     // all of an operator's values have one type
    KG_ROLE_COUNT,     // any integer, taken modulo the width of the values
    KG_ROLE_CONDITION, // a bool
    KG_ROLE_RANDOM,    // a u32
} KgRole;

enum { KG_SELECT_PRECEDENCE = 1, KG_PREFIX_PRECEDENCE = 12, KG_PRIMARY_PRECEDENCE = 13 };

typedef struct KgOperatorInfo {
    const char *spelling;
    uint8_t arity; // 0 for leaves, parts included
    uint8_t precedence;
    uint8_t takes;  // the KgFamily set of the values
    uint8_t result; // a KgType, or KG_NO_TYPE for that of the values
    uint8_t roles[3];
    bool commutes; // in its first two operands
} KgOperatorInfo;

extern const KgOperatorInfo kg_operators[KG_OPERATOR_COUNT];

// What an expression holds anywhere inside it.
typedef enum KgExprFlag {
    KG_HAS_PARAMETER = 1,
    KG_HAS_ARGUMENT = 2,
    KG_HAS_DIMENSION = 4, // outside the bounds of parts
    KG_HAS_REGISTER = 8,
    KG_HAS_MOVING_PART = 16, // a part whose bounds name a dimension
    KG_HAS_ELEMENTS = 32,    // a register or part of more than one element
    KG_HAS_MAGIC = 64,       // a function that only the host computes
    KG_IS_BARE = 128,        // of the whole: printed, it would take its type from its context
    KG_HAS_RUN_TIME = KG_HAS_DIMENSION | KG_HAS_REGISTER,
    KG_HAS_NAME = KG_HAS_RUN_TIME | KG_HAS_PARAMETER | KG_HAS_ARGUMENT,
} KgExprFlag;

// Of expressions, of regions, and of paths through the coordinate graph.
enum { KG_MAX_NESTING = 200 };

typedef struct KgTerm {
    uint8_t op;    // KgOperator
    uint8_t type;  // KgType
    uint8_t flags; // KgExprFlag
    uint8_t depth; // nesting as printed, up to 255; a chain that needs no parentheses is 1
    KgExpr operands[3];
} KgTerm;

static inline bool kg_is_infix(KgOperator op) {
    return op >= KG_MULTIPLY && op <= KG_LOGICAL_OR;
}

static inline bool kg_is_cast(KgOperator op) {
    return op >= KG_CONVERT && op <= KG_BITCAST;
}

static inline bool kg_is_comparison(KgOperator op) {
    return op >= KG_LESS && op <= KG_NOT_EQUAL;
}

// Whether the operator's infix operands are put in parentheses even where C needs none, because
// few readers know how tightly it binds.
static inline bool kg_is_obscure(KgOperator op) {
    return op == KG_SHIFT_LEFT || op == KG_SHIFT_RIGHT || (op >= KG_AND && op <= KG_OR);
}

// Whether `left op right` continues the flat chain that `left` is.
static inline bool kg_continues_chain(KgOperator op, KgOperator left) {
    unsigned inner = kg_operators[left].precedence, outer = kg_operators[op].precedence;
    return kg_is_infix(op) && kg_is_infix(left) &&
           (kg_is_obscure(op) ? inner == outer : inner >= outer);
}

// Constructors build what they are told, with three exceptions that the text cannot tell apart:
// a conversion or bitcast to the same type is its operand, a bitcast of a constant is a constant,
// and a small constant count takes the type of the shifted value.
KgExpr kg_constant(KgKernel *kernel, KgType type, uint64_t bits); // keeps the low bits
KgExpr kg_make(KgKernel *kernel, KgOperator op, KgExpr first, KgExpr second, KgExpr third);
KgExpr kg_convert(KgKernel *kernel, KgType type, KgExpr operand);
KgExpr kg_stochastic(KgKernel *kernel, KgType type, KgExpr operand, KgExpr random);
KgExpr kg_bitcast(KgKernel *kernel, KgType type, KgExpr operand);
KgExpr kg_part(KgKernel *kernel, KgExpr whole, KgExpr begin, KgExpr end);

// `%r[begin:begin + length]` in its shortest spelling.
KgExpr kg_constant_part(KgKernel *kernel, KgExpr whole, uint32_t begin, uint32_t length);

// The same operation on other operands. A leaf comes back as it is.
KgExpr kg_remake(KgKernel *kernel, KgExpr expr, const KgExpr operands[3]);

static inline KgExpr kg_unary(KgKernel *kernel, KgOperator op, KgExpr operand) {
    return kg_make(kernel, op, operand, 0, 0);
}

static inline KgExpr kg_binary(KgKernel *kernel, KgOperator op, KgExpr left, KgExpr right) {
    return kg_make(kernel, op, left, right, 0);
}

// Why the top operation of the expression is ill-typed, or NULL.
const char *kg_type_error(const KgKernel *kernel, KgExpr expr);

// How many elements the expression has; 1 broadcasts.
uint32_t kg_element_count(KgKernel *kernel, KgExpr expr);

#endif
