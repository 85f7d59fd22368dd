// The work of fuse-epilogue, for lower-tensors.
#ifndef KG_PASSES_TENSOR_FUSE_EPILOGUE_H
#define KG_PASSES_TENSOR_FUSE_EPILOGUE_H

#include "passes/pass.h"

// With `in_place`, the caller knows that wherever two accesses of a run share a stored buffer, they
// have each element at one address, and different elements at different ones.
bool kg_fuse_epilogues(const KgPassRun *run, bool in_place);

#endif
