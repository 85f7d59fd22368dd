// A made-up target for the tests of register allocation, and a short way to write code for it.
#ifndef KG_TEST_CODEGEN_ALLOCATE_TARGET_H
#define KG_TEST_CODEGEN_ALLOCATE_TARGET_H

#include "codegen/allocate/allocate.h"
#include "codegen/back_end.h"
#include "test/harness.h"

enum { SCALAR, VECTOR, SCRATCH_LIMIT = 8192 };
enum { WORK = KG_M_FIRST_TARGET_OPCODE }; // its annotation is its constraints

typedef struct Values {
    const KgValue *items;
    uint32_t count;
} Values;

#define VALUES(...)                                                                                \
    ((Values){(const KgValue[]){__VA_ARGS__}, KG_COUNT_OF(((const KgValue[]){__VA_ARGS__}))})
#define NONE ((Values){0})

// Both are made anew by `start`.
extern KgMachine *machine;
extern KgRegisterModel model;

void start(uint32_t vector_limit, uint32_t scalar_limit);

Values slice(Values values, uint32_t first, uint32_t count);
Values join(Values first, Values second);
Values repeat(KgValue value, uint32_t count);
Values results_of(const KgInstruction *instruction);

// The results are vector registers of size 1 until `classify` says otherwise.
KgInstruction *append(unsigned opcode, uint32_t result_count, Values operands);
Values work(uint32_t result_count, Values operands, KgConstraints constraints);
Values classify(Values values, unsigned file, unsigned size);
void fix(KgValue value, unsigned unit);

KgValue compute(Values operands);
KgValue scalar(void);
Values load(uint32_t count, Values address);
void store(Values data);
Values multiply(Values a, Values b, Values accumulators);

// Each returns the marker's results, if it has any.
Values marker(KgOpcode opcode, Values flowing);
void branch(KgOpcode opcode, KgValue condition, Values flowing);

uint32_t count_opcode(unsigned opcode, uint32_t least_loop_depth);

void register_checker_tests(TCase *tests);
void register_random_tests(TCase *tests);
void register_spill_tests(TCase *tests);

#endif
