// What a user may watch and have explained: dumps, remarks, times and counts. IR passes and machine
// passes report through it alike.
#ifndef KG_SUPPORT_WATCH_H
#define KG_SUPPORT_WATCH_H

#include "support/context.h"

// Every function takes a NULL watch, and then does nothing.
typedef struct KgWatch KgWatch;

typedef KG_VECTOR(const char *) KgStrings;

typedef struct KgRemark {
    KgLocation location;
    bool missed;
    const char *message;
} KgRemark;

typedef KG_VECTOR(KgRemark) KgRemarks;

// One finished run of a pass, with all its remarks. `before` and `after` are the subject's text;
// they and the array of remarks last only for the call, the messages as long as the context.
typedef struct KgPassEvent {
    const char *pass, *subject, *before, *after;
    KgRemarks remarks;
    double milliseconds;
} KgPassEvent;

typedef void KgObserver(void *data, const KgPassEvent *event);

typedef struct KgWatchOptions {
    KgStrings passes; // every name that the next three may hold
    KgStrings print_before, print_after, stop_after;
    bool print_before_all, print_after_all, print_changed, time_passes, statistics;
    const char *remarks, *remarks_missed; // extended regular expressions over pass names, or NULL
    KgText *out;                          // where all of it goes
    const char *program;                  // these two as for kg_render_diagnostics
    bool colour;
    bool print_diff;   // makes `print_changed` show only the difference
    bool keep_remarks; // leaves them among the pending diagnostics
    bool bisect;       // runs of passes are listed, and skipped after the first `bisect_limit`
    uint64_t bisect_limit;
    KgObserver *observer; // or NULL
    void *observer_data;
} KgWatchOptions;

// Returns NULL after reporting an unknown pass or a bad regular expression.
KgWatch *kg_watch_create(KgContext *context, const KgWatchOptions *options);

// Writes the times and counts that were asked for.
void kg_watch_report(KgWatch *watch);

// What a pass works on, and how to show it.
typedef struct KgSubject {
    const char *name; // the kernel's, with its sigil
    void (*print)(KgText *out, const void *data);
    const void *data;
} KgSubject;

// Ask before a run that may be left out: whether `--opt-bisect-limit` leaves it out.
bool kg_watch_skips(KgWatch *watch, const char *pass, const KgSubject *subject);

// Bracket each run of a pass. kg_watch_end returns false once `--stop-after` is reached.
void kg_watch_begin(KgWatch *watch, const char *pass, const KgSubject *subject);
bool kg_watch_end(KgWatch *watch, const KgSubject *subject);

// Whether kg_watch_end has returned false, for any subject.
bool kg_watch_stopped(const KgWatch *watch);

// These belong to the pass that has begun. A remark is formatted only if someone asked for it.
void kg_remark(KgWatch *watch, KgLocation location, const char *format, ...) KG_PRINTF(3);
void kg_remark_missed(KgWatch *watch, KgLocation location, const char *format, ...) KG_PRINTF(3);
bool kg_wants_remarks(const KgWatch *watch); // for kg_remark's costly operands
void kg_count(KgWatch *watch, const char *what, uint64_t amount);

#endif
