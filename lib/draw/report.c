// The page holds each stage as plain lines, marked as a unified diff marks them. Its script builds
// the two columns of the one stage that is shown, so a long compilation stays quick to open.
#include "draw/report.h"

#include "draw/report_page.h"
#include "support/diff.h"

struct KgReport {
    KgContext *context;
    KgText index, stages; // HTML
    uint32_t count;
    double milliseconds;
    const char *subject; // of the latest pass
};

KgReport *kg_report_create(KgContext *context) {
    KgReport *report = KG_NEW(context->arena, KgReport);
    *report =
        (KgReport){context, {.arena = context->arena}, {.arena = context->arena}, .subject = ""};
    return report;
}

static void put_escaped(KgText *out, const char *text, size_t length) {
    for (const char *next = text; next < text + length; next++)
        if (*next == '<' || *next == '&')
            kg_text_put(out, *next == '<' ? "&lt;" : "&amp;");
        else
            kg_text_character(out, *next);
}

// Users' text goes only between tags, never into an attribute or the script.
static void put_element(KgText *out, const char *tag, const char *text) {
    kg_text_format(out, "<%s>", tag);
    put_escaped(out, text, strlen(text));
    kg_text_format(out, "</%s>", tag);
}

static void open_stage(KgReport *report, const char *title, const char *kind) {
    kg_text_format(&report->index, "<a href=\"#s%u\" class=\"%s\">", report->count, kind);
    put_element(&report->index, "span", title);
    kg_text_format(&report->stages, "<section id=\"s%u\" class=\"%s\">", report->count++, kind);
    put_element(&report->stages, "h2", title);
}

void kg_report_add_text(KgReport *report, const char *title, const char *text) {
    open_stage(report, title, "text");
    kg_text_put(&report->index, "</a>\n");
    kg_text_put(&report->stages, "<pre>\n");
    put_escaped(&report->stages, text, strlen(text));
    kg_text_put(&report->stages, *text && text[strlen(text) - 1] != '\n' ? "\n" : "");
    kg_text_put(&report->stages, "</pre></section>\n");
}

static void put_remarks(KgReport *report, const KgRemarks *remarks) {
    KgText *out = &report->stages;
    kg_text_put(out, "<ul>");
    KG_FOR_EACH (const KgRemark, remark, remarks) {
        kg_text_format(out, "<li class=\"%s\"><b>%s", remark->missed ? "missed" : "done",
                       remark->missed ? "missed" : "done");
        if (remark->location)
            kg_text_format(out, ", line %u", kg_line_of(report->context, remark->location));
        kg_text_put(out, ":</b> ");
        put_element(out, "span", remark->message);
        kg_text_put(out, "</li>\n");
    }
    kg_text_put(out, "</ul>");
}

static void put_diff(KgReport *report, const KgPassEvent *event) {
    KgArena *arena = kg_arena_create(report->context);
    KgDiff diff = kg_diff(arena, event->before, event->after);
    uint32_t added = 0, removed = 0;
    kg_text_put(&report->stages, "<pre>\n");
    KG_FOR_EACH (const KgDiffLine, line, &diff) {
        added += line->mark == '+';
        removed += line->mark == '-';
        kg_text_character(&report->stages, line->mark);
        put_escaped(&report->stages, line->text, line->length);
        kg_text_character(&report->stages, '\n');
    }
    kg_text_put(&report->stages, "</pre>");
    kg_text_format(&report->index, "<del>-%u</del><ins>+%u</ins>", removed, added);
    kg_arena_destroy(arena);
}

void kg_report_add_pass(void *data, const KgPassEvent *event) {
    KgReport *report = data;
    bool changed = strcmp(event->before, event->after) != 0;
    if (strcmp(report->subject, event->subject) != 0) {
        report->subject = kg_format(report->context->arena, "%s", event->subject);
        put_element(&report->index, "h3", event->subject);
    }
    report->milliseconds += event->milliseconds;
    open_stage(report, event->pass, changed ? "changed" : "same");
    if (event->remarks.count)
        kg_text_format(&report->index, "<mark title=\"remarks\">%u</mark>", event->remarks.count);
    put_element(&report->stages, "p",
                kg_format(report->context->arena, "%s, %.3f ms%s", event->subject,
                          event->milliseconds, changed ? "" : ", no change to the text"));
    put_remarks(report, &event->remarks);
    if (changed)
        put_diff(report, event);
    kg_text_format(&report->index, "<small>%.2f ms</small></a>\n", event->milliseconds);
    kg_text_put(&report->stages, "</section>\n");
}

void kg_report_write(KgText *out, KgReport *report, const char *title) {
    kg_text_put(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width\">\n");
    put_element(out, "title", title);
    kg_text_format(out, "\n<style>\n%s</style>\n<nav>", kg_report_style);
    put_element(out, "h1", title);
    kg_text_format(out,
                   "\n<p>%.2f ms in passes. The keys j and k step.</p>\n"
                   "<label><input type=\"checkbox\" id=\"whole\"> Show unchanged lines</label>\n",
                   report->milliseconds);
    kg_text_put(out, kg_text_string(&report->index));
    kg_text_put(out, "</nav>\n<main>\n");
    kg_text_put(out, kg_text_string(&report->stages));
    kg_text_format(out, "</main>\n<script>\n%s</script>\n</html>\n", kg_report_script);
}
