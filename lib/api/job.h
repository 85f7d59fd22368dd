// What stands behind a KgJob. The interface checks all that a pass hands it, since the code behind
// it trusts its callers.
#ifndef KG_API_JOB_H
#define KG_API_JOB_H

#include "analysis/symbolic.h"
#include "api/session.h"

// What is pending for one statement.
typedef struct KgPending {
    bool unplaced, replaced;
    KgRegion replacements;
} KgPending;

struct KgJob {
    const KgPassRun *run;
    KgKernel *kernel;
    KgSymbolic *symbolic;
    KgNode *visited;              // NULL outside a visit
    KG_VECTOR(KgPending) pending; // by node id
    bool changed, failed;
};

// Reports the job's first misuse only: later ones mostly follow from it.
void kg_misuse(KgJob *job, const char *format, ...) KG_PRINTF(2);

// Each returns false, or KG_NO_TYPE, after reporting a misuse.
bool kg_given_expr(KgJob *job, KgExpr expr);
bool kg_given_statement(KgJob *job, const KgNode *statement);
KgType kg_given_type(KgJob *job, const char *name, bool *packed);

// Notes that a new operation is given its place. Returns false if it has one already.
bool kg_place_operation(KgJob *job, const KgNode *operation);

// Carries out what kg_statement_replace has noted.
void kg_apply_replacements(KgJob *job, KgRegion *region);

// A NULL string is as wrong as an empty one, and gets the same message.
static inline const char *kg_or_empty(const char *text) {
    return text ? text : "";
}

#endif
