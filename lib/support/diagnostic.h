// Messages for the user. The library collects them in the context; a tool renders them.
#ifndef KG_SUPPORT_DIAGNOSTIC_H
#define KG_SUPPORT_DIAGNOSTIC_H

#include "support/source.h"
#include "support/text.h"

enum { KG_MAX_ERRORS = 20 };

// The outcome of a job; the values are the tools' exit codes.
typedef enum KgStatus { KG_OK = 0, KG_FAILED = 1, KG_FAULTED = 2 } KgStatus;

typedef enum KgSeverity { KG_ERROR, KG_WARNING, KG_REMARK, KG_NOTE } KgSeverity;

typedef struct KgDiagnostic {
    KgSeverity severity;
    KgLocation location;
    const char *message;
} KgDiagnostic;

// Errors after the first KG_MAX_ERRORS are counted but dropped, with their notes.
void kg_report_list(KgContext *context, KgSeverity severity, KgLocation location,
                    const char *format, va_list arguments);
void kg_report(KgContext *context, KgSeverity severity, KgLocation location, const char *format,
               ...) KG_PRINTF(4) KG_COLD;
#define kg_error(context, location, ...) kg_report((context), KG_ERROR, (location), __VA_ARGS__)
#define kg_note(context, location, ...) kg_report((context), KG_NOTE, (location), __VA_ARGS__)

// Writes the pending diagnostics and forgets them. `program` heads those without a location.
void kg_render_diagnostics(KgContext *context, KgText *out, const char *program, bool colour);

// Finds the nearest spelling: start as {.wanted = text}, then offer every candidate.
typedef struct KgSuggestion {
    const char *wanted, *best;
    size_t distance;
} KgSuggestion;

void kg_suggestion_offer(KgSuggestion *suggestion, const char *candidate);

// "; did you mean '<prefix><best>'?", or "" if nothing came near.
const char *kg_suggestion_text(KgContext *context, const KgSuggestion *suggestion,
                               const char *prefix);

#endif
