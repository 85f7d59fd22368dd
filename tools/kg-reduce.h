// How kg-reduce learns whether a candidate is of interest: always in another process, which may
// crash or hang.
#ifndef KG_TOOLS_KG_REDUCE_H
#define KG_TOOLS_KG_REDUCE_H

#include "tools/checking.h"

// What a test came to. All zero means that the script exited 0, or that no stage went wrong.
typedef struct KgOutcome {
    int signal, status; // that ended the process
    bool timed_out;
    KgBlame blame;
    uint64_t wording; // of an error: a hash of its message without names and numbers
} KgOutcome;

typedef struct KgTester {
    KgTool *tool;
    KgStrings script; // with its arguments; empty to run `check`
    KgCheck check;
    unsigned seconds;      // that a test may take, or 0
    const char *directory; // of the script's input
    const char *path;
    struct KgSharedOutcome *shared;
} KgTester;

// From here on, a signal that would end the program only makes kg_tester_interruption non-zero.
bool kg_tester_start(KgTester *tester);
int kg_tester_interruption(void);

// The test's messages are shown only if `name`, that of the text, is not NULL. Returns false after
// an interruption, or after reporting why the test could not run.
bool kg_tester_run(KgTester *tester, const char *text, const char *name, KgOutcome *outcome);

void kg_tester_finish(KgTester *tester);

#endif
