#include "sim/shared_memory.h"

#include <string.h>

// Two readers from different waves are enough: any writer differs from at least one of them.
typedef struct KgSharedShadow {
    uint64_t write_epoch, read_epoch;
    KgSharedAccess writer, first_reader, other_reader;
} KgSharedShadow;

KgSharedMemory kg_shared_create(KgArena *arena, uint32_t size) {
    return (KgSharedMemory){.bytes = KG_NEW_ARRAY(arena, uint8_t, size),
                            .shadow = KG_NEW_ARRAY(arena, KgSharedShadow, size),
                            .size = size};
}

void kg_shared_start_workgroup(KgSharedMemory *memory) {
    memory->first_epoch = ++memory->epoch;
}

void kg_shared_barrier(KgSharedMemory *memory) {
    memory->epoch++;
}

static bool in_bounds(const KgSharedMemory *memory, uint64_t address, uint32_t size) {
    return address <= memory->size && size <= memory->size - address;
}

static KgSharedOutcome race(KgSharedVerdict verdict, uint64_t address, KgSharedAccess earlier) {
    return (KgSharedOutcome){.verdict = verdict, .address = (uint32_t)address, .earlier = earlier};
}

KgSharedOutcome kg_shared_read(KgSharedMemory *memory, KgSharedAccess access, uint64_t address,
                               uint32_t size, void *data) {
    if (!in_bounds(memory, address, size))
        return (KgSharedOutcome){.verdict = KG_SHARED_OUT_OF_BOUNDS};
    uint64_t unwritten = 0;
    for (uint32_t i = 0; i < size; i++) {
        KgSharedShadow *shadow = &memory->shadow[address + i];
        if (shadow->write_epoch == memory->epoch && shadow->writer.wave != access.wave)
            return race(KG_SHARED_RACE_WITH_WRITE, address + i, shadow->writer);
        if (shadow->write_epoch < memory->first_epoch) {
            unwritten |= (uint64_t)1 << i;
            memory->bytes[address + i] = 0;
        }
        if (shadow->read_epoch != memory->epoch) {
            shadow->read_epoch = memory->epoch;
            shadow->first_reader = shadow->other_reader = access;
        } else if (shadow->first_reader.wave != access.wave) {
            shadow->other_reader = access;
        }
    }
    memcpy(data, memory->bytes + address, size);
    return (KgSharedOutcome){.unwritten = unwritten};
}

KgSharedOutcome kg_shared_write(KgSharedMemory *memory, KgSharedAccess access, uint64_t address,
                                uint32_t size, const void *data) {
    if (!in_bounds(memory, address, size))
        return (KgSharedOutcome){.verdict = KG_SHARED_OUT_OF_BOUNDS};
    for (uint32_t i = 0; i < size; i++) {
        KgSharedShadow *shadow = &memory->shadow[address + i];
        if (shadow->write_epoch == memory->epoch && shadow->writer.wave != access.wave)
            return race(KG_SHARED_RACE_WITH_WRITE, address + i, shadow->writer);
        KgSharedAccess reader =
            shadow->first_reader.wave != access.wave ? shadow->first_reader : shadow->other_reader;
        if (shadow->read_epoch == memory->epoch && reader.wave != access.wave)
            return race(KG_SHARED_RACE_WITH_READ, address + i, reader);
        shadow->write_epoch = memory->epoch;
        shadow->writer = access;
    }
    memcpy(memory->bytes + address, data, size);
    return (KgSharedOutcome){.verdict = KG_SHARED_OK};
}
