// What the Xe back end must know of a chip, beyond its row of chip.c. A register has a dword for
// each lane of the row's `matrix_wave`.
#ifndef KG_CHIP_XE_H
#define KG_CHIP_XE_H

#include <stdint.h>

typedef enum XeTrait {
    XE_FUSED_PAIRS = 1 << 0,      // two threads share one instruction pointer
    XE_HAS_QWORDS = 1 << 1,       // it moves, adds and shifts 64-bit integers, but compares none
    XE_HAS_MACL = 1 << 2,         // and `mach` always gives the high half
    XE_HAS_MATH_PIPE = 1 << 3,    // `math` runs in order, with no token
    XE_HAS_WIDE_ATOMICS = 1 << 4, // f64 addition, and compare-exchange of 64 bits in SLM
    XE_NAMES_PIPES = 1 << 5,      // a distance beside a token names its pipe, and must

    // Faults of the hardware that Intel's compiler or nGEN works around.
    XE_FENCES_BEFORE_END = 1 << 6,  // writes that go past L1 may be lost when the thread ends
    XE_READS_SOURCES_LATE = 1 << 7, // `.src` may come before a message has read all its sources
    XE_REORDERS_FLAGS = 1 << 8,     // flags are not kept in order from one pipe to another
    XE_MERGES_BYTES = 1 << 9,       // writing a byte rewrites its neighbour
    XE_ENDS_WITH_TOKEN = 1 << 10,   // the last message cannot encode a distance alone
} XeTrait;

typedef struct KgXeChip {
    unsigned most_registers; // of a thread, if an Xe core holds only half as many threads
    unsigned flags;          // of 16 bits each
    unsigned device_scope;   // as a fence's descriptor gives it
    unsigned kept_a_bytes;   // of A, that a chain of `dpas` reads only once
    unsigned traits;
    const char *platform;    // to iga64
    uint32_t product_family; // to the driver
} KgXeChip;

extern const KgXeChip kg_xe_hpg, kg_xe_hpc;

#endif
