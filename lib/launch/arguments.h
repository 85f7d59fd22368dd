// What a caller passes: a value for each `$` name. They go by position, so one set serves a kernel
// before and after any passes.
#ifndef KG_LAUNCH_ARGUMENTS_H
#define KG_LAUNCH_ARGUMENTS_H

#include "ir/kernel.h"
#include "launch/array.h"

typedef struct KgCommandArgument {
    const char *name; // without the sigil
    KgType type, pointee;
    bool given;     // of a scalar
    uint64_t bits;  // of a scalar
    KgArray *array; // of a pointer, once it has one
    // Of a pointer that is to share the buffer of another of its type: that one's position, plus 1.
    uint32_t same_as;
    bool unordered; // after a run: its buffer depends on the order of atomics
} KgCommandArgument;

typedef struct KgArguments {
    KgCommandArgument *items;
    uint32_t count;
    KgArena *arena;
} KgArguments;

// None is given yet.
KgArguments *kg_arguments_create(KgArena *arena, const KgKernel *kernel);

// With buffers of its own: a run changes those that it is handed.
KgArguments *kg_arguments_copy(KgArena *arena, const KgArguments *arguments);

// By name, with or without the sigil. Returns NULL after reporting an unknown one.
KgCommandArgument *kg_find_argument(KgContext *context, const KgArguments *arguments,
                                    const char *name);

// Takes the scalars that are not given from the kernel's `index`th sample, if it has one.
// Returns the first that still has no value, or NULL.
const KgCommandArgument *kg_arguments_take_sample(KgArguments *arguments, KgKernel *kernel,
                                                  uint32_t index);

// Two floats agree if |actual - expected| <= absolute + relative * |expected|. Zeroed, a tolerance
// asks for the same bits, with all NaNs equal. Integers are always compared exactly.
typedef struct KgTolerance {
    double relative, absolute;
    bool unordered_sums; // allow for the rounding of sums in another order
} KgTolerance;

// Exact, unless the kernel has a sum of floats whose order is unspecified.
KgTolerance kg_default_tolerance(const KgKernel *kernel);

typedef struct KgDifference {
    const char *element;           // such as "$Y[17]"
    const char *expected, *actual; // as literals
    uint64_t count;                // of elements that differ, in all the buffers
    const char *unordered;         // if only `unordered` buffers differ, the name of the first
} KgDifference;

// Compares the buffers that two runs left, and describes the first element that differs.
bool kg_arguments_agree(const KgArguments *expected, const KgArguments *actual,
                        KgTolerance tolerance, KgDifference *difference);

#endif
