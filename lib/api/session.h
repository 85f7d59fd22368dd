// What stands behind a KgSession. The tools make one of their own for the plugins that they load.
#ifndef KG_API_SESSION_H
#define KG_API_SESSION_H

#include "kgir.h"
#include "passes/pass.h"

typedef struct KgAddedPass {
    KgPass pass; // first, so that a run finds the rest
    KgPassFunction *function;
    void *data;
} KgAddedPass;

struct KgSession {
    KgContext *context;
    KG_VECTOR(const KgPass *) passes; // built in and added, then NULL
    KgAddedPass *newest;
    KgModule *module;
    KgText printed, messages;
    bool exhausted; // the context is only fit to destroy
    bool borrowed;  // the context is a tool's
};

// A session that lives in a tool's context.
KgSession *kg_session_within(KgContext *context);

// The `run` of every added pass.
bool kg_run_added_pass(const KgPassRun *run);

#endif
