// What a user may watch and have explained: dumps, remarks, times and counts. IR passes and machine
// passes report through it alike.
#ifndef KG_SUPPORT_WATCH_H
#define KG_SUPPORT_WATCH_H

#include "support/context.h"

// Every function takes a NULL watch, and then does nothing.
typedef struct KgWatch KgWatch;

// What a pass works on, and how to show it.
typedef struct KgSubject {
    const char *name; // the kernel's, with its sigil
    void (*print)(KgText *out, const void *data);
    const void *data;
} KgSubject;

// Bracket each run of a pass. kg_watch_end returns false once `--stop-after` is reached.
void kg_watch_begin(KgWatch *watch, const char *pass, const KgSubject *subject);
bool kg_watch_end(KgWatch *watch, const KgSubject *subject);

// These belong to the pass that has begun. A remark is formatted only if someone asked for it.
void kg_remark(KgWatch *watch, KgLocation location, const char *format, ...) KG_PRINTF(3);
void kg_remark_missed(KgWatch *watch, KgLocation location, const char *format, ...) KG_PRINTF(3);
void kg_count(KgWatch *watch, const char *what, uint64_t amount);

#endif
