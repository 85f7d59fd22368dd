// A workgroup's shared memory (LDS, SLM) with a shadow that finds races and never-written bytes.
//
// Barriers cut time into epochs. Two waves race if they touch one byte in one epoch and either
// writes, so the verdict does not depend on the order in which a simulator happens to run them.
// That no access is still in flight at a barrier is for the simulator to check.
#ifndef KG_SIM_SHARED_MEMORY_H
#define KG_SIM_SHARED_MEMORY_H

#include "support/source.h"

typedef struct KgSharedAccess {
    KgLocation location; // of the instruction
    uint32_t wave;       // within the workgroup
} KgSharedAccess;

typedef struct KgSharedMemory {
    uint8_t *bytes;
    struct KgSharedShadow *shadow;
    uint32_t size;
    uint64_t epoch, first_epoch;
} KgSharedMemory;

typedef enum KgSharedVerdict {
    KG_SHARED_OK,
    KG_SHARED_OUT_OF_BOUNDS,
    KG_SHARED_RACE_WITH_READ,
    KG_SHARED_RACE_WITH_WRITE,
} KgSharedVerdict;

typedef struct KgSharedOutcome {
    KgSharedVerdict verdict;
    uint32_t address;       // of a race: the first byte in dispute
    KgSharedAccess earlier; // of a race: the other party
    uint64_t unwritten;     // of a read: bit i is set if byte i was never written; it reads as 0
} KgSharedOutcome;

KgSharedMemory kg_shared_create(KgArena *arena, uint32_t size);

// Forgets the contents, in constant time. Call it before each workgroup, the first included.
void kg_shared_start_workgroup(KgSharedMemory *memory);

// Call it once when all the waves have met.
void kg_shared_barrier(KgSharedMemory *memory);

// `size` is 1 to 64 bytes.
KgSharedOutcome kg_shared_read(KgSharedMemory *memory, KgSharedAccess access, uint64_t address,
                               uint32_t size, void *data);
KgSharedOutcome kg_shared_write(KgSharedMemory *memory, KgSharedAccess access, uint64_t address,
                                uint32_t size, const void *data);

#endif
