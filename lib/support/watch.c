#include "support/watch.h"

#include <inttypes.h>
#include <regex.h>
#include <time.h>

#include "support/diff.h"

typedef struct Counter {
    const char *what;
    uint64_t amount;
} Counter;

// What was asked of one pass, and what it has done over all its runs.
typedef struct Record {
    const char *name;
    bool print_before, print_after, stop_after, remarks, remarks_missed;
    uint32_t runs;
    clock_t time;
    KG_VECTOR(Counter) counters;
} Record;

struct KgWatch {
    KgContext *context;
    KgWatchOptions options;
    KG_VECTOR(Record) records;
    KgIds order; // of the records that have run, by their first run
    Record *current;
    clock_t started;
    KgText before, after; // for --print-changed and the observer
    KgRemarks remarks;    // of this run, for the observer
    uint64_t bisected;    // runs so far
    KgMap said;           // the hashes of this run's remarks
    bool stopped;
};

static Record *find_record(KgWatch *watch, const char *name) {
    KG_FOR_EACH (Record, record, &watch->records)
        if (strcmp(record->name, name) == 0)
            return record;
    return NULL;
}

static Record *need_record(KgWatch *watch, const char *name) {
    Record *record = find_record(watch, name);
    if (record)
        return record;
    KG_PUSH(watch->context->arena, &watch->records, (Record){.name = name});
    return &KG_LAST(&watch->records);
}

static bool *flag_of(Record *record, size_t offset) {
    return (bool *)((char *)record + offset);
}

static bool mark_named(KgWatch *watch, const KgStrings *names, const char *option, size_t flag) {
    KG_FOR_EACH (const char *const, name, names) {
        Record *record = find_record(watch, *name);
        if (record) {
            *flag_of(record, flag) = true;
            continue;
        }
        KgSuggestion suggestion = {.wanted = *name};
        KG_FOR_EACH (const Record, known, &watch->records)
            kg_suggestion_offer(&suggestion, known->name);
        kg_error(watch->context, 0, "unknown pass '%s' in %s%s", *name, option,
                 kg_suggestion_text(watch->context, &suggestion, ""));
        return false;
    }
    return true;
}

static bool mark_matching(KgWatch *watch, const char *pattern, const char *option, size_t flag) {
    if (!pattern)
        return true;
    regex_t regex;
    int error = regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);
    if (error) {
        char reason[80];
        regerror(error, &regex, reason, sizeof reason);
        kg_error(watch->context, 0, "bad regular expression '%s' in %s: %s", pattern, option,
                 reason);
        return false;
    }
    bool any = false;
    KgSuggestion suggestion = {.wanted = pattern};
    KG_FOR_EACH (Record, record, &watch->records) {
        any |= *flag_of(record, flag) = regexec(&regex, record->name, 0, NULL, 0) == 0;
        kg_suggestion_offer(&suggestion, record->name);
    }
    regfree(&regex);
    if (!any)
        kg_error(watch->context, 0, "'%s' in %s matches no pass%s", pattern, option,
                 kg_suggestion_text(watch->context, &suggestion, ""));
    return any;
}

KgWatch *kg_watch_create(KgContext *context, const KgWatchOptions *options) {
    KgWatch *watch = KG_NEW(context->arena, KgWatch);
    *watch = (KgWatch){.context = context,
                       .options = *options,
                       .before = {.arena = context->arena},
                       .after = {.arena = context->arena}};
    KG_FOR_EACH (const char *const, name, &options->passes)
        need_record(watch, *name);
    bool valid =
        mark_named(watch, &options->print_before, "--print-before",
                   offsetof(Record, print_before)) &&
        mark_named(watch, &options->print_after, "--print-after", offsetof(Record, print_after)) &&
        mark_named(watch, &options->stop_after, "--stop-after", offsetof(Record, stop_after)) &&
        mark_matching(watch, options->remarks, "--pass-remarks", offsetof(Record, remarks)) &&
        mark_matching(watch, options->remarks_missed, "--pass-remarks-missed",
                      offsetof(Record, remarks_missed));
    return valid ? watch : NULL;
}

// The banner is a comment, so a dump can be read back.
static void print_banner(const KgWatch *watch, const char *when, const KgSubject *subject) {
    kg_text_format(watch->options.out, "// *** IR Dump %s %s on %s ***\n", when,
                   watch->current->name, subject->name);
}

static void dump(const KgWatch *watch, const char *when, const KgSubject *subject) {
    print_banner(watch, when, subject);
    subject->print(watch->options.out, subject->data);
    kg_text_flush(watch->options.out);
}

static void dump_difference(KgWatch *watch, const KgSubject *subject) {
    KgArena *arena = kg_arena_create(watch->context);
    KgDiff diff = kg_diff(arena, kg_text_string(&watch->before), kg_text_string(&watch->after));
    print_banner(watch, "After", subject);
    kg_print_diff(watch->options.out, &diff, watch->options.colour);
    kg_text_flush(watch->options.out);
    kg_arena_destroy(arena);
}

bool kg_watch_skips(KgWatch *watch, const char *pass, const KgSubject *subject) {
    if (!watch || !watch->options.bisect)
        return false;
    bool skips = ++watch->bisected > watch->options.bisect_limit;
    kg_text_format(watch->options.out, "BISECT: %srunning pass (%" PRIu64 ") %s on %s\n",
                   skips ? "NOT " : "", watch->bisected, pass, subject->name);
    kg_text_flush(watch->options.out);
    return skips;
}

static double milliseconds(clock_t time) {
    return (double)time * 1000 / CLOCKS_PER_SEC;
}

static void capture(KgText *text, const KgSubject *subject) {
    text->size = 0;
    subject->print(text, subject->data);
}

void kg_watch_begin(KgWatch *watch, const char *pass, const KgSubject *subject) {
    if (!watch)
        return;
    Record *record = watch->current = need_record(watch, pass);
    watch->said = (KgMap){0};
    watch->remarks.count = 0;
    if (!record->runs++)
        KG_PUSH(watch->context->arena, &watch->order, (uint32_t)(record - watch->records.items));
    if (watch->options.print_before_all || record->print_before)
        dump(watch, "Before", subject);
    if (watch->options.print_changed || watch->options.observer)
        capture(&watch->before, subject);
    if (watch->options.time_passes || watch->options.observer)
        watch->started = clock();
}

static bool has_changed(KgWatch *watch, const KgSubject *subject) {
    capture(&watch->after, subject);
    return strcmp(kg_text_string(&watch->before), kg_text_string(&watch->after)) != 0;
}

bool kg_watch_end(KgWatch *watch, const KgSubject *subject) {
    if (!watch)
        return true;
    Record *record = watch->current;
    const KgWatchOptions *options = &watch->options;
    clock_t time = options->time_passes || options->observer ? clock() - watch->started : 0;
    record->time += time;
    bool changed = (options->print_changed || options->observer) && has_changed(watch, subject);
    bool shown = changed && options->print_changed;
    if (shown && options->print_diff)
        dump_difference(watch, subject);
    if (options->print_after_all || record->print_after || (shown && !options->print_diff))
        dump(watch, "After", subject);
    if (options->observer)
        options->observer(
            options->observer_data,
            &(KgPassEvent){record->name, subject->name, kg_text_string(&watch->before),
                           kg_text_string(&watch->after), watch->remarks, milliseconds(time)});
    watch->current = NULL;
    watch->stopped |= record->stop_after;
    return !record->stop_after;
}

bool kg_watch_stopped(const KgWatch *watch) {
    return watch && watch->stopped;
}

// Rendered at once, so that remarks and dumps come in the order in which they happened.
static void remark(KgWatch *watch, KgLocation location, bool missed, const char *format,
                   va_list arguments) {
    const KgWatchOptions *options = &watch->options;
    KgText text = {.arena = watch->context->arena};
    kg_text_format_list(&text, format, arguments);
    // A pass that goes over an operation again, or over its copies, says each thing once.
    uint64_t key = kg_hash_mix(kg_hash_bytes(text.bytes, text.size), location);
    if (kg_map_get(&watch->said, key))
        return;
    kg_map_put(text.arena, &watch->said, key, 1);
    if (options->observer)
        KG_PUSH(text.arena, &watch->remarks, (KgRemark){location, missed, kg_text_string(&text)});
    if (!(missed ? watch->current->remarks_missed : watch->current->remarks))
        return;
    kg_report(watch->context, KG_REMARK, location, "%s [%s%s]", kg_text_string(&text),
              watch->current->name, missed ? ", missed" : "");
    if (!options->keep_remarks)
        kg_render_diagnostics(watch->context, options->out, options->program, options->colour);
}

bool kg_wants_remarks(const KgWatch *watch) {
    return watch && watch->current && (watch->current->remarks || watch->options.observer);
}

void kg_remark(KgWatch *watch, KgLocation location, const char *format, ...) {
    if (!kg_wants_remarks(watch))
        return;
    va_list arguments;
    va_start(arguments, format);
    remark(watch, location, false, format, arguments);
    va_end(arguments);
}

void kg_remark_missed(KgWatch *watch, KgLocation location, const char *format, ...) {
    if (!watch || !watch->current || !(watch->current->remarks_missed || watch->options.observer))
        return;
    va_list arguments;
    va_start(arguments, format);
    remark(watch, location, true, format, arguments);
    va_end(arguments);
}

void kg_count(KgWatch *watch, const char *what, uint64_t amount) {
    if (!watch || !watch->options.statistics || !watch->current || !amount)
        return;
    KG_FOR_EACH (Counter, counter, &watch->current->counters)
        if (strcmp(counter->what, what) == 0) {
            counter->amount += amount;
            return;
        }
    KgArena *arena = watch->context->arena;
    KG_PUSH(arena, &watch->current->counters,
            (Counter){kg_copy_string(arena, what, strlen(what)), amount});
}

static void report_times(const KgWatch *watch, KgText *out) {
    clock_t total = 0;
    kg_text_put(out, "        ms   runs  pass\n");
    KG_FOR_EACH (const uint32_t, index, &watch->order) {
        const Record *record = &watch->records.items[*index];
        kg_text_format(out, "%10.3f %6u  %s\n", milliseconds(record->time), record->runs,
                       record->name);
        total += record->time;
    }
    kg_text_format(out, "%10.3f         total\n", milliseconds(total));
}

static void report_counts(const KgWatch *watch, KgText *out) {
    KG_FOR_EACH (const uint32_t, index, &watch->order) {
        const Record *record = &watch->records.items[*index];
        KG_FOR_EACH (const Counter, counter, &record->counters)
            kg_text_format(out, "%10" PRIu64 " %s - %s\n", counter->amount, record->name,
                           counter->what);
    }
}

void kg_watch_report(KgWatch *watch) {
    if (!watch)
        return;
    if (watch->options.time_passes)
        report_times(watch, watch->options.out);
    report_counts(watch, watch->options.out);
    kg_text_flush(watch->options.out);
}
