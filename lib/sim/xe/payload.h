// What a driver prepares for a kernel's threads: the data that they load, and their surfaces.
#ifndef KG_SIM_XE_PAYLOAD_H
#define KG_SIM_XE_PAYLOAD_H

#include "sim/simulator.h"
#include "sim/xe/isa.h"

enum {
    STATELESS_SURFACE = 255, // and the number of the others
    INDIRECT_DATA_ADDRESS = 0x10fc0,
};

typedef struct Payload {
    uint32_t lanes; // of a thread
    uint32_t thread_count, work_items;
    uint32_t register_count; // 0 if the text is to tell
    uint32_t slm_size, scratch_size;
    uint64_t slm_address_mask;

    // The arguments, then each thread's local ids. The first `inline_size` bytes arrive in r1;
    // the rest is the indirect data.
    uint8_t *bytes;
    uint32_t size, inline_size;
    uint32_t arguments_size, local_ids_size;
    KgBuffer *surfaces[STATELESS_SURFACE];
} Payload;

bool kg_xe_sim_prepare_payload(KgContext *context, KgArena *arena, const Chip *chip,
                               const KgSimulation *simulation, Payload *payload);

// Sets the sizes and surfaces that the metadata gives, and leaves the arguments in `bytes`.
bool kg_xe_sim_read_metadata(KgContext *context, KgArena *arena, const KgSimulation *simulation,
                             Payload *payload);

#endif
