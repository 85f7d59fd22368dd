#include "sim/shared_memory.h"

#include <string.h>

typedef struct Touch {
    uint32_t time;
    KgSharedAccess access;
} Touch;

// Two touches from different waves are enough: any other access differs from at least one of them.
typedef struct Pair {
    Touch first, other;
} Pair;

typedef struct KgSharedShadow {
    Touch writer;
    Pair readers;
} KgSharedShadow;

typedef struct KgSharedAtomics {
    Pair *writers; // of each byte
    uint32_t released[KG_SHARED_MAX_WAVES];
    uint32_t acquired[KG_SHARED_MAX_WAVES][KG_SHARED_MAX_WAVES]; // each wave's copy of `released`
} KgSharedAtomics;

KgSharedMemory kg_shared_create(KgArena *arena, uint32_t size) {
    return (KgSharedMemory){.arena = arena,
                            .bytes = KG_NEW_ARRAY(arena, uint8_t, size),
                            .shadow = KG_NEW_ARRAY(arena, KgSharedShadow, size),
                            .size = size};
}

void kg_shared_start_workgroup(KgSharedMemory *memory) {
    if (memory->time > INT32_MAX) // rather than let it wrap
        *memory = kg_shared_create(memory->arena, memory->size);
    memory->start = ++memory->time;
    memory->barriers[0] = memory->barriers[1] = ++memory->time;
}

void kg_shared_barrier(KgSharedMemory *memory) {
    memory->barriers[1] = memory->barriers[0];
    memory->barriers[0] = ++memory->time;
}

static KgSharedAtomics *atomics_of(KgSharedMemory *memory) {
    if (!memory->atomics) {
        memory->atomics = KG_NEW(memory->arena, KgSharedAtomics);
        memory->atomics->writers = KG_NEW_ARRAY(memory->arena, Pair, memory->size);
    }
    return memory->atomics;
}

void kg_shared_release(KgSharedMemory *memory, uint32_t wave) {
    atomics_of(memory)->released[wave] = ++memory->time;
}

void kg_shared_acquire(KgSharedMemory *memory, uint32_t wave) {
    KgSharedAtomics *atomics = atomics_of(memory);
    memcpy(atomics->acquired[wave], atomics->released, sizeof atomics->released);
}

static bool in_bounds(const KgSharedMemory *memory, uint64_t address, uint32_t size) {
    return address <= memory->size && size <= memory->size - address;
}

static inline bool is_unordered(const KgSharedMemory *memory, const Touch *touch, uint32_t wave) {
    return touch->time >= memory->barriers[memory->lagging] && touch->access.wave != wave &&
           (!memory->atomics || touch->time >= memory->atomics->acquired[wave][touch->access.wave]);
}

static inline const Touch *unordered_of(const KgSharedMemory *memory, const Pair *pair,
                                        uint32_t wave) {
    return is_unordered(memory, &pair->first, wave)   ? &pair->first
           : is_unordered(memory, &pair->other, wave) ? &pair->other
                                                      : NULL;
}

static inline const Touch *unordered_write(const KgSharedMemory *memory, uint64_t address,
                                           uint32_t wave, bool atomic) {
    const Touch *writer = &memory->shadow[address].writer;
    if (is_unordered(memory, writer, wave))
        return writer;
    return memory->atomics && !atomic
               ? unordered_of(memory, &memory->atomics->writers[address], wave)
               : NULL;
}

static inline void record(const KgSharedMemory *memory, Pair *pair, KgSharedAccess access) {
    if (pair->first.access.wave != access.wave)
        pair->other = pair->first;
    pair->first = (Touch){memory->time, access};
}

static KgSharedOutcome race(KgSharedVerdict verdict, uint64_t address, const Touch *earlier) {
    return (KgSharedOutcome){
        .verdict = verdict, .address = (uint32_t)address, .earlier = earlier->access};
}

static inline KgSharedOutcome read_bytes(KgSharedMemory *memory, KgSharedAccess access,
                                         uint64_t address, uint32_t size, void *data, bool atomic) {
    if (!in_bounds(memory, address, size))
        return (KgSharedOutcome){.verdict = KG_SHARED_OUT_OF_BOUNDS};
    uint64_t unwritten = 0;
    for (uint32_t i = 0; i < size; i++) {
        KgSharedShadow *shadow = &memory->shadow[address + i];
        const Touch *writer = unordered_write(memory, address + i, access.wave, atomic);
        if (writer)
            return race(KG_SHARED_RACE_WITH_WRITE, address + i, writer);
        if (shadow->writer.time < memory->start) {
            unwritten |= (uint64_t)1 << i;
            memory->bytes[address + i] = 0;
        }
        if (!atomic)
            record(memory, &shadow->readers, access);
    }
    memcpy(data, memory->bytes + address, size);
    return (KgSharedOutcome){.unwritten = unwritten};
}

static inline KgSharedOutcome write_bytes(KgSharedMemory *memory, KgSharedAccess access,
                                          uint64_t address, uint32_t size, const void *data,
                                          bool atomic) {
    if (!in_bounds(memory, address, size))
        return (KgSharedOutcome){.verdict = KG_SHARED_OUT_OF_BOUNDS};
    for (uint32_t i = 0; i < size; i++) {
        KgSharedShadow *shadow = &memory->shadow[address + i];
        const Touch *writer = unordered_write(memory, address + i, access.wave, atomic);
        if (writer)
            return race(KG_SHARED_RACE_WITH_WRITE, address + i, writer);
        const Touch *reader = unordered_of(memory, &shadow->readers, access.wave);
        if (reader)
            return race(KG_SHARED_RACE_WITH_READ, address + i, reader);
        if (atomic)
            record(memory, &atomics_of(memory)->writers[address + i], access);
        // An atomic leaves the byte written, as of a time that races with nothing.
        if (!atomic || shadow->writer.time < memory->start)
            shadow->writer = (Touch){atomic ? memory->start : memory->time, access};
    }
    memcpy(memory->bytes + address, data, size);
    return (KgSharedOutcome){.verdict = KG_SHARED_OK};
}

KgSharedOutcome kg_shared_read(KgSharedMemory *memory, KgSharedAccess access, uint64_t address,
                               uint32_t size, void *data) {
    return read_bytes(memory, access, address, size, data, false);
}

KgSharedOutcome kg_shared_write(KgSharedMemory *memory, KgSharedAccess access, uint64_t address,
                                uint32_t size, const void *data) {
    return write_bytes(memory, access, address, size, data, false);
}

KgSharedOutcome kg_shared_atomic_read(KgSharedMemory *memory, KgSharedAccess access,
                                      uint64_t address, uint32_t size, void *data) {
    return read_bytes(memory, access, address, size, data, true);
}

KgSharedOutcome kg_shared_atomic_write(KgSharedMemory *memory, KgSharedAccess access,
                                       uint64_t address, uint32_t size, const void *data) {
    return write_bytes(memory, access, address, size, data, true);
}
