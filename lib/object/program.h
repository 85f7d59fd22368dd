// Running an assembler or a linker as a filter, without a shell.
#ifndef KG_OBJECT_PROGRAM_H
#define KG_OBJECT_PROGRAM_H

#include <stdio.h>

#include "support/context.h"

typedef struct KgOutsideProgram {
    const char *names[2]; // to try in PATH, in this order
    const char *package;  // Debian's
} KgOutsideProgram;

// Gives the program `input` on its standard input, and appends its standard output. The first of
// `arguments` is filled in, and the last is NULL. Returns false after reporting an error.
bool kg_run_program(KgContext *context, const KgOutsideProgram *program, const char **arguments,
                    const KgText *input, KgText *output);

// A file that has no name, so that not even SIGKILL leaves it behind; NULL after an error.
FILE *kg_open_scratch_file(KgContext *context);

// Appends all of such a file. Returns false after reporting an error.
bool kg_read_scratch_file(KgContext *context, FILE *file, KgText *out);

#endif
