// Random kernels for differential testing.
#ifndef KG_STRESS_STRESS_H
#define KG_STRESS_STRESS_H

#include "chip/chip.h"

enum { KG_DEFAULT_STRESS_SIZE = 16, KG_MAX_STRESS_SIZE = 10000 };

// Prints a valid kernel of about `size` statements, the same on every machine. On its sample, with
// buffers filled from any seed, it has no fault and one exact result for each wave size. Given a
// chip, it keeps to what that chip runs.
void kg_print_random_kernel(KgText *out, KgContext *context, uint64_t seed, uint32_t size,
                            const KgChip *chip);

#endif
