// A workgroup's shared memory (LDS, SLM) with a shadow that finds races and never-written bytes.
//
// Two waves race if they touch one byte, either writes, one at least is not atomic, and nothing
// orders them: no barrier, and no release by the earlier that the later has acquired. So the
// verdict does not depend on the order in which a simulator happens to run them. That no access is
// still in flight at a barrier is for the simulator to check.
#ifndef KG_SIM_SHARED_MEMORY_H
#define KG_SIM_SHARED_MEMORY_H

#include "support/source.h"

enum { KG_SHARED_MAX_WAVES = 128 };

typedef struct KgSharedAccess {
    KgLocation location; // of the instruction
    uint32_t wave;       // within the workgroup
} KgSharedAccess;

typedef struct KgSharedMemory {
    KgArena *arena;
    uint8_t *bytes;
    struct KgSharedShadow *shadow;
    struct KgSharedAtomics *atomics; // NULL until there is one
    uint32_t size;
    uint32_t time;        // passes at barriers and releases
    uint32_t start;       // of the workgroup
    uint32_t barriers[2]; // the times of the last, and of the one before
    bool lagging; // the present wave has signalled the last barrier, but not yet waited for it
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

// A release offers all that the wave has done so far, and an acquire takes up every offer. Which
// cell carried the news is not tracked.
void kg_shared_release(KgSharedMemory *memory, uint32_t wave);
void kg_shared_acquire(KgSharedMemory *memory, uint32_t wave);

// `size` is 1 to 64 bytes. A read-modify-write is an atomic read and then an atomic write.
KgSharedOutcome kg_shared_read(KgSharedMemory *memory, KgSharedAccess access, uint64_t address,
                               uint32_t size, void *data);
KgSharedOutcome kg_shared_write(KgSharedMemory *memory, KgSharedAccess access, uint64_t address,
                                uint32_t size, const void *data);
KgSharedOutcome kg_shared_atomic_read(KgSharedMemory *memory, KgSharedAccess access,
                                      uint64_t address, uint32_t size, void *data);
KgSharedOutcome kg_shared_atomic_write(KgSharedMemory *memory, KgSharedAccess access,
                                       uint64_t address, uint32_t size, const void *data);

#endif
