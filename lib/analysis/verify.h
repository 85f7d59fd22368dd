// The verifier: everything that makes a kernel valid and can be decided without running it.
#ifndef KG_ANALYSIS_VERIFY_H
#define KG_ANALYSIS_VERIFY_H

#include "ir/kernel.h"

// Both return false after reporting located errors.
bool kg_verify_kernel(KgKernel *kernel);
bool kg_verify_module(KgModule *module);

#endif
