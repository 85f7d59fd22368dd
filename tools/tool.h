// What the programs share: the command line, input, output and messages. A function that fails
// has reported why, and the program then ends with status 1.
#ifndef KG_TOOLS_TOOL_H
#define KG_TOOLS_TOOL_H

#include "ir/kernel.h"
#include "support/watch.h"

typedef struct KgTool KgTool;
typedef struct KgOption KgOption;

// `value` is NULL if none was given.
typedef bool KgOptionHandler(KgTool *tool, const KgOption *option, const char *value);

// One row of a program's table. Set one of the destinations.
struct KgOption {
    const char *name;  // without dashes
    const char *value; // what --help calls the value, or NULL if there is none
    const char *help;  // NULL keeps the option out of --help
    bool optional;     // the value may be left out, and so needs its `=`
    bool *flag;
    const char **text; // the last one given
    KgStrings *list;   // every one given
    uint64_t *number;
    KgOptionHandler *handle;
    void *data;          // for `handle`
    const char *heading; // set by kg_add_options
};

// Write to `text`, which streams.
typedef struct KgOutput {
    KgText text;
    const char *name;
    const char *target; // the file that `temporary` will replace
    char *temporary;    // NULL when writing in place
    int descriptor, error;
    struct KgOutput *next;
} KgOutput;

typedef struct KgProgram {
    const char *name;
    const char *usage;   // what follows the name
    const char *summary; // the paragraph under the usage
    KgStatus (*run)(KgTool *tool);
} KgProgram;

struct KgTool {
    const KgProgram *program;
    KgContext *context;
    KgArena *arena;
    char **arguments; // those after the program's name, ended by NULL
    KG_VECTOR(KgOption) options;
    const char *input; // the file named on the command line, or NULL
    KgOutput *outputs;
    KgText *messages; // standard error
    bool colour;
    const struct KgPass *const *passes; // built in and loaded, ended by NULL
    KgStrings plugins;                  // the files loaded
    KgWatchOptions watch_options;
    KgWatch *watch;
    KgStatus status;
};

// All of `main`. Runs the program, renders its diagnostics, and returns the status, which is at
// least 1 after any error. Outputs that were not closed are discarded.
int kg_tool_main(const KgProgram *program, char **argv);

// Renders the pending diagnostics now.
void kg_flush_messages(KgTool *tool);

// Copies the rows. --help lists them under the heading.
void kg_add_options(KgTool *tool, const char *heading, const KgOption *options, size_t count);

// Returns false if the program is done: after an error, --help or --version. It should then
// return KG_OK.
bool kg_parse_options(KgTool *tool);

// For a handler: reads the value as that of a `number` option is read.
bool kg_take_number(KgTool *tool, const KgOption *option, const char *value, uint64_t *number);

// The Watch and Explain flags, with --stop-after.
void kg_add_watch_options(KgTool *tool);

// After kg_parse_options: sets `tool->watch`. The flags may name IR passes, and those of
// `other_passes`, a list ended by NULL, or NULL.
bool kg_start_watch(KgTool *tool, const char *const *other_passes);

// All of a file, or of standard input for NULL or "-", with a NUL after it. NULL on failure.
char *kg_read_file(KgTool *tool, const char *path, size_t limit, size_t *size);
const KgSource *kg_read_source(KgTool *tool, const char *path);

// Reads, parses and verifies `tool->input`.
KgModule *kg_read_module(KgTool *tool);

// Standard output for NULL or "-". A regular file is replaced only by kg_close_output.
KgOutput *kg_open_output(KgTool *tool, const char *path);
bool kg_close_output(KgTool *tool, KgOutput *output);

// For kg_tool_main.
KgText *kg_open_messages(KgTool *tool);
void kg_discard_outputs(const KgTool *tool);

#endif
