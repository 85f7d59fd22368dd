// One run of the simulator. The first error or fault ends it, by unwinding to kg_simulate_gfx;
// all that it allocated is in its arena.
#ifndef KG_SIM_GFX_SESSION_H
#define KG_SIM_GFX_SESSION_H

#include "sim/gfx/chip.h"
#include "sim/simulator.h"
#include "support/bits.h"

typedef struct Session {
    KgContext *context;
    KgArena *arena;
    const KgSimulation *simulation;
    const Chip *chip;
    KgStatus status;
    jmp_buf exit;
} Session;

static inline bool is_on(const Session *session, unsigned chips) {
    return session->chip->member & chips;
}

typedef struct Note {
    KgLocation location;
    const char *text; // NULL for no note
} Note;

_Noreturn void kg_gfx_sim_stop(Session *session, KgStatus status, KgLocation location, Note note,
                               const char *format, ...) KG_PRINTF(5);

// For text that cannot be read, or that does not fit the launch.
#define REFUSE(session, location, ...)                                                             \
    kg_gfx_sim_stop((session), KG_FAILED, (location), (Note){0}, __VA_ARGS__)

// For text that is understood, and wrong whichever wave runs it.
#define ILLEGAL(session, location, ...)                                                            \
    kg_gfx_sim_stop((session), KG_FAULTED, (location), (Note){0}, __VA_ARGS__)

#endif
