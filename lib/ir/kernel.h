// A kernel: its names, its expressions and its two graphs. A module is the kernels of one file.
#ifndef KG_IR_KERNEL_H
#define KG_IR_KERNEL_H

#include "ir/table.h"
#include "ir/walk.h"

enum {
    KG_MAX_REGISTER_COUNT = 4096, // elements of one register
    KG_MAX_WORKGROUP_SIZE = 1024,
    KG_MAX_UNROLL_SIZE = 4096,
    KG_MAX_UNROLLED_OPERATIONS = 1 << 20, // that all `unroll` regions together expand to
};

typedef enum KgSymbolKind {
    KG_PARAMETER, // a command argument, `$name`
    KG_ARGUMENT,  // a kernel argument, an entry of `arguments`
    KG_DIMENSION,
    KG_REGISTER,
} KgSymbolKind;

// Symbols never move, and are never removed; one that no statement mentions is simply not printed.
typedef struct KgSymbol {
    KgName name; // with its sigil
    KgExpr expr;
    uint32_t count; // elements; 1 unless a register of a kernel with a launch
    uint8_t kind;   // KgSymbolKind
    uint8_t type;   // KgType; u32 for every dimension
    uint8_t pointee;
    uint8_t register_class; // KG_SGPR for a `for_loop` dimension too
    // The declaration. A register has one only if it starts with an `allocate`, or is a macro_tile.
    KgNode *node;
} KgSymbol;

struct KgKernel {
    KgContext *context;
    KgArena *arena;
    KgName name; // with its sigil
    KgLocation location;
    KgNode *launch; // NULL at the tensor level
    KgRegion parameters, samples, arguments, coordinates, control;

    KG_VECTOR(KgTerm) terms; // by KgExpr
    KgIds first_users;       // by KgExpr: the first expression whose newest operand it is
    KgIdSet term_index;      // all the others
    KgIds symbols;           // their expressions, by symbol id
    KgMap taken_names;       // for kg_fresh_name: the names of the first `names_noted` symbols
    uint32_t names_noted;
    uint32_t node_count;
    KgWalk evaluation; // scratch space of kg_evaluate
    KG_VECTOR(uint64_t) evaluated;
};

typedef struct KgModule {
    KgContext *context;
    KgArena *arena;
    KG_VECTOR(KgKernel *) kernels;
} KgModule;

KgModule *kg_module_create(KgContext *context);
KgKernel *kg_kernel_create(KgModule *module, KgName name, KgLocation location);

// Adds a symbol with the name, kind, type, count, pointee, class and node of `model`.
KgExpr kg_symbol_create(KgKernel *kernel, KgSymbol model);

// `%stem.suffix`, or `%stem` for a NULL suffix, with a number added if a symbol of the kernel has
// that name. `stem` is a name with any sigil, or 0 for `%suffix`.
KgName kg_fresh_name(KgKernel *kernel, KgName stem, const char *suffix);

static inline KgTerm kg_term(const KgKernel *kernel, KgExpr expr) {
    return kernel->terms.items[expr];
}

static inline KgType kg_type_of(const KgKernel *kernel, KgExpr expr) {
    return kernel->terms.items[expr].type;
}

static inline bool kg_has(const KgKernel *kernel, KgExpr expr, unsigned any_of_flags) {
    return kernel->terms.items[expr].flags & any_of_flags;
}

static inline bool kg_is_constant(const KgKernel *kernel, KgExpr expr, uint64_t *bits) {
    const KgTerm *term = &kernel->terms.items[expr];
    if (!expr || term->op != KG_CONSTANT)
        return false;
    *bits = (uint64_t)term->operands[1] << 32 | term->operands[0];
    return true;
}

// Whether the expression is a name, or a part of one.
static inline bool kg_is_name(const KgKernel *kernel, KgExpr expr) {
    return kernel->terms.items[expr].op == KG_SYMBOL || kernel->terms.items[expr].op == KG_PART;
}

static inline const KgTerm *kg_symbol_term(const KgKernel *kernel, KgExpr name_or_part) {
    const KgTerm *term = &kernel->terms.items[name_or_part];
    return term->op == KG_PART ? &kernel->terms.items[term->operands[0]] : term;
}

// A dense number for side arrays, below kernel->symbols.count.
static inline uint32_t kg_symbol_id(const KgKernel *kernel, KgExpr name_or_part) {
    return kg_symbol_term(kernel, name_or_part)->operands[0];
}

static inline KgSymbol *kg_symbol(const KgKernel *kernel, KgExpr name_or_part) {
    KgSymbol *symbol;
    memcpy(&symbol, &kg_symbol_term(kernel, name_or_part)->operands[1], sizeof symbol);
    return symbol;
}

// With its sigil; valid until the next name is interned.
static inline const char *kg_symbol_name(const KgKernel *kernel, KgExpr name_or_part) {
    return kg_name_text(kernel->context, kg_symbol(kernel, name_or_part)->name);
}

static inline KgNode *kg_declaration(const KgKernel *kernel, KgExpr name_or_part) {
    return kg_symbol(kernel, name_or_part)->node;
}

static inline uint32_t kg_workgroup_extent(const KgKernel *kernel, uint32_t axis) {
    const KgIds *extents = &kernel->launch->launch.workgroup;
    return axis < extents->count ? extents->items[axis] : 1;
}

static inline uint32_t kg_workgroup_size(const KgKernel *kernel) {
    return kg_workgroup_extent(kernel, 0) * kg_workgroup_extent(kernel, 1) *
           kg_workgroup_extent(kernel, 2);
}

// 0 if the kernel leaves it open.
static inline uint32_t kg_wave_size(const KgKernel *kernel) {
    return kernel->launch ? kernel->launch->launch.wave : 0;
}

// A dimension's size, from `launch` for those that hardware gives; 0 if it has none, or if it
// depends on the wave size and `wave` is 0. That of a `workgroup` is the grid's own expression.
KgExpr kg_dimension_size(KgKernel *kernel, KgExpr dimension, uint32_t wave);

// What a memory dimension is a way into: a user's `$` pointer, a view's lds, or the lds itself.
KgExpr kg_memory_root(const KgKernel *kernel, KgExpr memory);

// The slots of a register's elements, or an empty list if they are in order.
KgIds kg_register_permutation(const KgKernel *kernel, KgExpr name_or_part);

// Which dimension a load (or store) can solve this edge for, and from which: the unknown is among
// the sources for a load and the destinations for a store, and follows from the other side.
// Returns that other side, or NULL if the edge cannot be solved in this direction.
const KgIds *kg_edge_inputs(KgKernel *kernel, const KgNode *edge, bool store);

#endif
