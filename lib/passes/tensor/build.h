// Building dimensions, edges and operations, for the passes of this folder.
#ifndef KG_PASSES_TENSOR_BUILD_H
#define KG_PASSES_TENSOR_BUILD_H

#include "passes/pass.h"

// What is built gets this location, and a name that starts with `stem` unless that is 0.
typedef struct Builder {
    KgKernel *kernel;
    KgLocation location;
    KgName stem;
} Builder;

// One place of a mixed-radix index. Loads and stores follow edges in opposite directions, so a
// derived digit is a dimension for each. A digit of size 1 has none.
typedef struct Digit {
    KgExpr load, store;
    KgExpr value; // in terms of given dimensions
    uint32_t size;
} Digit;

typedef struct DigitModel {
    const char *name;
    uint32_t axis, size;
} DigitModel;

// A size of 0 is none.
KgExpr kg_tensor_dimension(const Builder *builder, KgKind kind, DigitModel model);

// Declares another dimension like this one, with no edges.
KgExpr kg_tensor_twin(const Builder *builder, KgExpr dimension, const char *suffix);

// The kernel's dimension of a kind that the hardware gives, declared now if need be.
KgExpr kg_tensor_hardware(const Builder *builder, KgKind kind, uint32_t axis);

// An edge between a whole and its parts. A `tile` or `flatten` of one part is a `pass_through`.
KgNode *kg_tensor_edge(const Builder *builder, KgKind kind, KgExpr whole, const KgExpr *parts,
                       uint32_t count);

// A digit that `unroll` or an access's `elements` will give.
Digit kg_tensor_digit(const Builder *builder, KgKind kind, DigitModel model);

// Takes a given dimension apart into digits, of which the last moves fastest.
void kg_tensor_spread(const Builder *builder, KgExpr given, KgKind kind, const DigitModel *models,
                      Digit *digits, uint32_t count);

// Makes `whole` the number that the digits spell, for loads or for stores.
void kg_tensor_compose(const Builder *builder, KgExpr whole, const Digit *digits, uint32_t count,
                       bool store);

// The same number as a u32 expression.
KgExpr kg_tensor_spell(KgKernel *kernel, const Digit *digits, uint32_t count);

// The dimensions of given digits, as an access's `elements`.
KgIds kg_tensor_elements(KgKernel *kernel, const Digit *digits, uint32_t count);

KgExpr kg_tensor_register(KgKernel *kernel, KgName name, KgType type, uint32_t count);

// The `index`th slice of `length` elements.
KgExpr kg_tensor_slice(KgKernel *kernel, KgExpr whole, KgExpr index, uint32_t length);

// These append an operation. Those with a body return it, or `region` itself if the dimension or
// condition is 0.
KgNode *kg_tensor_append(const Builder *builder, KgRegion *region, KgKind kind);
void kg_tensor_assign(const Builder *builder, KgRegion *region, KgExpr result, KgExpr value);
KgRegion *kg_tensor_unroll(const Builder *builder, KgRegion *region, KgExpr dimension);
KgRegion *kg_tensor_give(const Builder *builder, KgRegion *region, KgExpr dimension, KgExpr value);
KgRegion *kg_tensor_branch(const Builder *builder, KgRegion *region, KgExpr condition);

// A load if `value` is 0, else a store. Its kind follows from the memory and the elements.
KgNode *kg_tensor_access(const Builder *builder, KgRegion *region, KgExpr memory, KgIds elements,
                         KgExpr value);

// `a * factor + b` in the type of `a`, without the steps that constants decide.
KgExpr kg_tensor_scale_add(KgKernel *kernel, KgExpr a, uint32_t factor, KgExpr b);

// The bytes of all the kernel's LDS.
uint64_t kg_tensor_lds_bytes(KgKernel *kernel);

static inline KgExpr number(KgKernel *kernel, uint32_t value) {
    return kg_constant(kernel, KG_U32, value);
}

static inline KgExpr plus(KgKernel *kernel, KgExpr expr, uint32_t addend) {
    return kg_tensor_scale_add(kernel, expr, 1, number(kernel, addend));
}

static inline KgExpr with(KgKernel *kernel, KgOperator op, KgExpr expr, uint64_t constant) {
    return kg_binary(kernel, op, expr, kg_constant(kernel, kg_type_of(kernel, expr), constant));
}

// For conditions where 0 means always.
static inline KgExpr both(KgKernel *kernel, KgExpr a, KgExpr b) {
    return !a || a == b ? b : !b ? a : kg_binary(kernel, KG_LOGICAL_AND, a, b);
}

// A size as a u32 or a u64. Sizes are not negative.
static inline KgExpr as_unsigned(KgKernel *kernel, KgExpr size) {
    return kg_convert(kernel, kg_type_bits(kg_type_of(kernel, size)) == 64 ? KG_U64 : KG_U32, size);
}

static inline bool is_number(const KgKernel *kernel, KgExpr expr, uint64_t wanted) {
    uint64_t bits = 0;
    return kg_is_constant(kernel, expr, &bits) && bits == wanted;
}

static inline KgKind kind_of(const KgKernel *kernel, KgExpr dimension) {
    return kg_declaration(kernel, dimension)->kind;
}

static inline uint32_t largest_divisor(uint32_t value, uint32_t most) {
    uint32_t divisor = (uint32_t)kg_max(kg_min(value, most), 1);
    while (value % divisor)
        divisor--;
    return divisor;
}

#endif
