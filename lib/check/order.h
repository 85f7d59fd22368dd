// Which buffers depend on the order of atomics, which no pass or chip need keep.
#ifndef KG_CHECK_ORDER_H
#define KG_CHECK_ORDER_H

#include "interp/interpreter.h"

// `expected` is what the kernel made of `inputs`. If it has atomics, this runs it again in the
// opposite order, and marks the buffers of `expected` that then differ as `unordered`.
void kg_mark_unordered(KgKernel *kernel, const KgArguments *inputs, KgArguments *expected,
                       KgRunOptions options, KgTolerance tolerance);

#endif
