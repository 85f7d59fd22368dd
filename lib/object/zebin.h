// Intel's container for kernels: ELF, with a section of code for each and YAML about them all.
#ifndef KG_OBJECT_ZEBIN_H
#define KG_OBJECT_ZEBIN_H

#include "codegen/machine.h"

typedef struct KgZebinKernel {
    const char *name;
    KgText code;
} KgZebinKernel;

typedef struct KgZebin {
    uint32_t product_family;
    KG_VECTOR(KgZebinKernel) kernels;
    KgText descriptions; // what kg_describe_xe_kernel wrote for each
} KgZebin;

// A finished kernel's entry in the list `kernels` of .ze_info.
void kg_describe_xe_kernel(KgText *out, const KgMachine *machine);

// Returns false after reporting an error.
bool kg_write_zebin(KgContext *context, KgText *out, const KgZebin *zebin);

#endif
