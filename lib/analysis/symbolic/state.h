// What the parts of the symbolic analysis share.
#ifndef KG_ANALYSIS_SYMBOLIC_STATE_H
#define KG_ANALYSIS_SYMBOLIC_STATE_H

#include "analysis/access.h"
#include "analysis/bindings.h"
#include "analysis/route.h"
#include "analysis/symbolic/sum.h"

// The facts of a value of a known type, in a form that an arena can hold.
typedef struct Stored {
    uint64_t low, high, modulus, residue;
} Stored;

typedef struct Memo {
    Stored facts;
    uint32_t epoch; // LASTING for what no region can change
} Memo;

enum { LASTING = 1, RECENT_PRODUCTS = 64 };

typedef struct RecentProduct {
    Product term;
    uint32_t epoch;
    unsigned char facts[sizeof(KgFacts)];
} RecentProduct;

// What the enclosing regions say of a dimension or register.
typedef struct Local {
    Stored facts;
    bool present, below_size;
    uint32_t depth;    // of the frame that gave `definition`
    KgExpr definition; // a `set_coordinate`'s value, if it would be the same anywhere inside
} Local;

typedef struct Change {
    KgExpr name;
    Local outer;
} Change;

typedef struct Frame {
    uint32_t changes, assumptions; // how many there were on entry
    KgExpr dimension, outer_binding;
    // Giving a dimension a second value hides the first, which definitions and assumptions from
    // further out may name. These say which still count.
    uint32_t first_depth, first_assumption;
} Frame;

// What holds for a register or a `for_loop` dimension whichever write comes last.
typedef struct Summary {
    Stored facts;
    bool known;
    uint32_t writes;
} Summary;

typedef struct Write {
    KgExpr name, value; // no value: anything
} Write;

// dividend = quotient * divisor + remainder, kept so that packing the two again cancels.
typedef struct Division {
    Sum dividend;
    Product divisor;
    KgExpr quotient, remainder;
} Division;

struct KgSymbolic {
    KgKernel *kernel;
    KgArena *arena;
    KgBindings bindings;
    KgRoutes routes;
    uint32_t wave;
    bool has_routes;

    KG_VECTOR(Memo) memos; // by expression
    uint32_t epoch;
    KgIds pending;
    RecentProduct recent_products[RECENT_PRODUCTS];

    KG_VECTOR(Local) locals; // by symbol id
    KG_VECTOR(Change) changes;
    KG_VECTOR(Frame) frames;    // the first stands for the kernel
    KG_VECTOR(Sum) assumptions; // none is negative; in terms of command arguments
    KgIds written;              // by symbol id, the last scan that met a write to it
    uint32_t scan;
    KgWalk walk;

    KG_VECTOR(Write) writes;      // of integers, in the order of the text
    KG_VECTOR(Summary) summaries; // by symbol id
    bool summarised, summarising;

    KgRewriter resolver; // from kernel arguments to their values
    KgIds resolved;      // the same, by symbol id
    uint32_t resolved_arguments;
    bool proving;
    KG_VECTOR(Division) divisions;

    struct Analyser *analyser; // the memory of kg_analyse_access
};

static inline Stored store_facts(KgFacts facts) {
    return (Stored){(uint64_t)facts.low, (uint64_t)facts.high, facts.modulus, facts.residue};
}

static inline KgFacts stored_facts(Stored stored, KgType type) {
    if (kg_is_signed(type))
        return (KgFacts){(int64_t)stored.low, (int64_t)stored.high, stored.modulus, stored.residue};
    return (KgFacts){stored.low, stored.high, stored.modulus, stored.residue};
}

static inline bool has_facts(KgType type) {
    return kg_is_integer(type) || type == KG_BOOL;
}

// NULL if the enclosing regions say nothing of it.
static inline const Local *local_of(const KgSymbolic *symbolic, KgExpr name) {
    uint32_t id = kg_symbol_id(symbolic->kernel, name);
    bool present = id < symbolic->locals.count && symbolic->locals.items[id].present;
    return present && !symbolic->summarising ? &symbolic->locals.items[id] : NULL;
}

// ranges.c: kg_facts without its proofs, and the facts of being below a dimension's size.
KgFacts kg_range_of(KgSymbolic *symbolic, KgExpr expr);
KgFacts kg_below_size(KgSymbolic *symbolic, KgExpr dimension, KgFacts facts);
bool kg_is_below_size(KgSymbolic *symbolic, KgExpr dimension);

// Whether giving the dimension a value at or above its size is a fault wherever it happens.
bool kg_size_is_promise(const KgKernel *kernel, KgExpr dimension);

// writes.c
void kg_note_writes(KgSymbolic *symbolic);
KgFacts kg_written_facts(KgSymbolic *symbolic, KgExpr name);

// regions.c
const KgRoutes *kg_symbolic_routes(KgSymbolic *symbolic);

// Until the region that was last entered is left, looks only at the runs in which the counter has
// this remainder by 2. Returns false, and assumes nothing, if that is known or the region writes
// it.
bool kg_assume_parity(KgSymbolic *symbolic, const KgRegion *region, KgExpr counter,
                      unsigned parity);

// The `for_loop` dimension that a loop's `init` assigns, or 0.
KgExpr kg_counter_of(const KgKernel *kernel, const KgNode *loop);

// decompose.c: an integer expression's exact value.
Sum kg_decompose(KgSymbolic *symbolic, KgExpr expr);

// The same with kernel arguments replaced by their values. Such sums are only for proofs.
Sum kg_decompose_fully(KgSymbolic *symbolic, KgExpr expr);

// A dimension's size, stride or offset, which is not negative, as a constant or a single atom.
Sum kg_extent(KgSymbolic *symbolic, KgExpr expr);

// The expression with each kernel argument replaced by its value.
KgExpr kg_resolve_arguments(KgSymbolic *symbolic, KgExpr expr);

// divide.c. The dividend lies in [0, limit] and the divisor is a kg_extent.
typedef struct Divided {
    Sum quotient, remainder;
} Divided;
void kg_divide(KgSymbolic *symbolic, const Sum *dividend, uint64_t limit, const Sum *divisor,
               Divided *result);

// Replaces quotient * divisor + remainder by the dividend, for the divisions noted so far.
// Returns whether it found any.
bool kg_cancel_divisions(KgSymbolic *symbolic, Sum *sum);

// prove.c: whether the sum cannot be negative here.
bool kg_prove(KgSymbolic *symbolic, const Sum *goal);

// What a comparison with this outcome says is not negative; overflowed if it says no such thing.
Sum kg_comparison_margin(KgSymbolic *symbolic, KgExpr comparison, bool outcome);

#endif
