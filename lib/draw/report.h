// One HTML page that tells a compilation's story: each pass's difference, remarks and time.
#ifndef KG_DRAW_REPORT_H
#define KG_DRAW_REPORT_H

#include "support/watch.h"

typedef struct KgReport KgReport;

KgReport *kg_report_create(KgContext *context);

// The watch's observer; its data is the report.
void kg_report_add_pass(void *data, const KgPassEvent *event);

// A stage that is not a pass: the input, the assembly, or errors.
void kg_report_add_text(KgReport *report, const char *title, const char *text);

void kg_report_write(KgText *out, KgReport *report, const char *title);

#endif
