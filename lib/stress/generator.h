// The generator writes text, so that it shares nothing with the builder and the printer. It avoids
// faults by construction: it knows what is defined, what lanes and waves agree on, and how large
// everything is on the sample.
//
// C leaves the order of a call's arguments open, so no call here has two that draw numbers.
#ifndef KG_STRESS_GENERATOR_H
#define KG_STRESS_GENERATOR_H

#include "ir/expr.h"
#include "stress/stress.h"
#include "support/random.h"

// Where a value is the same.
typedef enum Spread { IN_LAUNCH, IN_WORKGROUP, IN_WAVE, IN_LANE } Spread;

typedef struct Variable {
    const char *name;
    KgType type;
    uint32_t count;
    Spread spread;
    bool per_lane; // as the language sees it, whatever the spread
    bool is_register, writable;
    uint32_t size; // of a dimension that may be part of an index
    bool unrolled;
} Variable;

typedef struct Pointer {
    const char *name;
    uint32_t align; // in bytes
    uint32_t used;  // elements that stores have claimed
} Pointer;

// An `lds` that every wave has finished writing.
typedef struct Shared {
    const char *name;
    KgType type;
    uint32_t count;
} Shared;

// What is known of the place where the next statement goes.
typedef struct Place {
    uint32_t depth;
    uint32_t first_variable; // of the region
    uint32_t repeats;        // how often it runs, at most
    bool together;           // all waves of a workgroup get here, equally often
    bool unmasked, has_lane;
} Place;

typedef struct Size {
    const char *name;
    uint32_t value;
    KgType type;
} Size;

typedef struct Generator {
    KgArena *arena;
    KgRandom random;
    const KgChip *chip;
    KgText parameters, sample, arguments, coordinates, control;
    uint32_t names, statements_left;

    uint32_t wave; // 0 if the kernel has none
    uint32_t workgroup[3], grid[2], items;
    KgType palette[4];
    uint32_t dword_budget; // for live registers
    uint32_t lds_left;     // in bytes
    Pointer inputs[KG_POINTER], outputs[KG_POINTER];
    KG_VECTOR(Size) sizes;
    KG_VECTOR(Variable) variables;
    KG_VECTOR(Shared) shared;
    Place place;
} Generator;

#define TEXT(generator, ...) kg_format((generator)->arena, __VA_ARGS__)
#define ONE_OF(generator, array) ((array)[below((generator), KG_COUNT_OF(array))])

static inline uint32_t below(Generator *generator, size_t limit) {
    return kg_random_below(&generator->random, (uint32_t)limit);
}

static inline bool one_in(Generator *generator, uint32_t odds) {
    return !below(generator, odds);
}

static inline const char *fresh(Generator *generator, const char *stem) {
    return TEXT(generator, "%s%u", stem, generator->names++);
}

static inline KgType any_type(Generator *generator) {
    return ONE_OF(generator, generator->palette);
}

static inline uint32_t wave_count(const Generator *generator) {
    uint32_t narrowest = generator->wave ? generator->wave : 8;
    return (generator->items + narrowest - 1) / narrowest;
}

static inline bool has_whole_waves(const Generator *generator) {
    return generator->wave && generator->items % generator->wave == 0;
}

static inline bool has_full_mask(const Generator *generator) {
    return has_whole_waves(generator) && generator->place.unmasked;
}

static inline void add_register(Generator *generator, const char *name, KgType type, uint32_t count,
                                bool scalar) {
    KG_PUSH(generator->arena, &generator->variables,
            (Variable){name, type, count, scalar ? IN_WAVE : IN_LANE, .per_lane = !scalar,
                       .is_register = true, .writable = true});
}

// kernel.c
void kg_stress_line(Generator *generator, const char *format, ...) KG_PRINTF(2);
void kg_stress_coordinate(Generator *generator, const char *format, ...) KG_PRINTF(2);
Pointer *kg_stress_pointer(Generator *generator, KgType type, bool output);
// A launch-time expression with this value on the sample.
const char *kg_stress_size(Generator *generator, uint32_t value);
uint32_t kg_stress_count(Generator *generator, KgType type);

// expression.c
typedef struct Wanted {
    KgType type;
    uint32_t count; // it may have 1 instead
    Spread spread;  // at most
} Wanted;
const char *kg_stress_expression(Generator *generator, Wanted wanted);
const char *kg_stress_part(Generator *generator, const Variable *variable, uint32_t count);
const char *kg_stress_edge_value(Generator *generator, KgType type);
// A new register with exactly `count` elements, which is not among the variables.
const char *kg_stress_temporary(Generator *generator, KgType type, uint32_t count);
// A u32 below the limit.
const char *kg_stress_below(Generator *generator, Spread spread, uint32_t limit);
// The value, or 1.5 where it is a NaN, whose bits differ between targets.
const char *kg_stress_without_nan(Generator *generator, KgType type, const char *value);
// A u32 that depends on all the bits of one element, but on none of a NaN's.
const char *kg_stress_digest(Generator *generator, KgType type, const char *element);

// index.c
typedef struct Index Index;
typedef struct Shape {
    uint32_t count;   // of elements
    uint32_t granule; // runs of this many elements are contiguous, aligned, and in bounds together
    bool scalar, store;
    const char *elements;                // set with the digits: the key, or ""
    const char *outer_name, *inner_name; // their dimensions, which a second region shares
    uint32_t outer_size;
} Shape;
typedef struct Region {
    const Index *index;
    uint32_t extent; // in elements
    bool strided;
} Region;
Region kg_stress_global_region(Generator *generator, Shape *shape);
// Every element below `extent`, once; or, given a `limit`, any elements below that.
Region kg_stress_shared_region(Generator *generator, Shape *shape, uint32_t limit);
Region kg_stress_pad(Generator *generator, Region region, uint32_t row, uint32_t padding);
// Declares the dimensions and edges by which a load or a store of `memory` finds the index.
void kg_stress_connect(Generator *generator, const char *memory, const Index *index, bool store);

// memory.c. `keys` are added to the operation's own.
void kg_stress_load(Generator *generator, const char *result, KgType type, uint32_t count,
                    const char *keys);
void kg_stress_store(Generator *generator, const char *value, KgType type, uint32_t count);
// send.c. A memory for sends with at least `count` small values, or NULL if its alignment is
// unknown.
const char *kg_stress_block_source(Generator *generator, KgType type, uint32_t count);

// What the statements on memory share.
typedef struct Access {
    KgType type;
    Shape shape;
    Region region;
    const char *user; // its declaration
    bool packs;       // it may have the packed type
} Access;
Access kg_stress_plan_global(Generator *generator, KgType type, Shape shape);
Access kg_stress_plan_shared(Generator *generator, KgType type, Shape shape, uint32_t limit);
const char *kg_stress_spell(Generator *generator, KgType type, bool packs);
const char *kg_stress_memory(Generator *generator, const char *declaration);
const char *kg_stress_user(Generator *generator, const Pointer *pointer, const char *size,
                           uint32_t offset);
const char *kg_stress_hints(Generator *generator);
const char *kg_stress_fill(Generator *generator, KgType type, Spread spread);
bool kg_stress_claim_shared(Generator *generator, KgType type, uint32_t count);
const char *kg_stress_start_shared(Generator *generator, KgType type, uint32_t count);
void kg_stress_write_load(Generator *generator, const char *result, const Access *access,
                          const char *memory, bool shared, const char *keys);
void kg_stress_write_store(Generator *generator, const char *value, const Access *access,
                           const char *memory, bool shared);

// The fewest elements, and at least four, that fill whole dwords.
static inline uint32_t dword_step(KgType type) {
    return (uint32_t)kg_max(4, kg_type_packing(type));
}

// Statements. Each returns false, having written nothing, if it does not suit the place.
bool kg_stress_load_input(Generator *generator);
bool kg_stress_load_scalar(Generator *generator);
bool kg_stress_store_and_reload(Generator *generator);
bool kg_stress_share(Generator *generator);
bool kg_stress_transfer(Generator *generator);
bool kg_stress_load_shared(Generator *generator);
bool kg_stress_send(Generator *generator);
bool kg_stress_send_2d(Generator *generator);
bool kg_stress_atomic(Generator *generator);
bool kg_stress_shuffle(Generator *generator);
bool kg_stress_exchange(Generator *generator);
bool kg_stress_reduce(Generator *generator);
bool kg_stress_seed(Generator *generator);
bool kg_stress_matrix(Generator *generator);

// statement.c
void kg_stress_statements(Generator *generator, uint32_t count);
// Makes every register of the region count towards the result, and forgets it.
void kg_stress_retire_all(Generator *generator);
// The key `permute`, after a comma.
const char *kg_stress_permutation(Generator *generator, uint32_t count);

#endif
