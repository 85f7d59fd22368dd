// Myers's greedy search, on the lines that occur in both texts. A search that has spent MAX_EDITS
// keeps the path that got furthest and starts again from its end, which bounds the cost of a line.
#include "support/diff.h"

#include "support/bits.h"
#include "support/map.h"

enum { MAX_EDITS = 512, CONTEXT_LINES = 3 };

typedef struct Line {
    const char *text;
    uint32_t length;
    bool matched;
    uint64_t hash;
} Line;

typedef KG_VECTOR(Line) Lines;
typedef KG_VECTOR(Line *) Candidates;

typedef struct Search {
    Line **first, **second; // what is left of each text
    int32_t first_count, second_count;
    // For each number of edits, a row: how far into the first text they reach, by the number of
    // removals among them, or -1.
    KG_VECTOR(int32_t) reach;
} Search;

static Lines split_lines(KgArena *arena, const char *text) {
    Lines lines = {0};
    while (*text) {
        size_t length = strcspn(text, "\n");
        KG_PUSH(arena, &lines, (Line){text, (uint32_t)length, false, kg_hash_bytes(text, length)});
        text += length + (text[length] == '\n');
    }
    return lines;
}

static Candidates lines_also_in(KgArena *arena, const Lines *lines, const Lines *other) {
    KgMap present = {0};
    KG_FOR_EACH (const Line, line, other)
        kg_map_put(arena, &present, line->hash, 1);
    Candidates candidates = {0};
    KG_FOR_EACH (Line, line, lines)
        if (kg_map_get(&present, line->hash))
            KG_PUSH(arena, &candidates, line);
    return candidates;
}

static bool are_equal(const Line *a, const Line *b) {
    return a->hash == b->hash && a->length == b->length && !memcmp(a->text, b->text, a->length);
}

static int32_t *row_of(const Search *search, int32_t edits) {
    return search->reach.items + edits * (edits + 1) / 2;
}

// Where the last edit of a path leaves it in the first text, or -1 if there is no such path.
static int32_t after_edit(const Search *search, int32_t edits, int32_t removals, bool *removed) {
    *removed = false;
    if (!edits)
        return 0;
    const int32_t *above = row_of(search, edits - 1);
    int32_t by_removal = removals && above[removals - 1] >= 0 ? above[removals - 1] + 1 : -1;
    int32_t by_addition = removals < edits ? above[removals] : -1;
    if (by_removal > search->first_count)
        by_removal = -1;
    if (by_addition + edits - 2 * removals > search->second_count)
        by_addition = -1;
    *removed = by_removal > by_addition;
    return *removed ? by_removal : by_addition;
}

// Fills a row, and returns the number of removals on the path that has passed most lines.
static int32_t extend_paths(KgArena *arena, Search *search, int32_t edits) {
    KG_EXTEND(arena, &search->reach, (edits + 1) * (edits + 2) / 2);
    int32_t best = 0, most = -1;
    for (int32_t removals = 0; removals <= edits; removals++) {
        bool removed;
        int32_t at = after_edit(search, edits, removals, &removed), shift = edits - 2 * removals;
        while (at >= 0 && at < search->first_count && at + shift < search->second_count &&
               are_equal(search->first[at], search->second[at + shift]))
            at++;
        row_of(search, edits)[removals] = at;
        if (at >= 0 && 2 * at + shift > most) {
            most = 2 * at + shift;
            best = removals;
        }
    }
    return best;
}

static void match_path(const Search *search, int32_t edits, int32_t removals) {
    for (bool removed; edits >= 0; edits--, removals -= removed)
        for (int32_t at = after_edit(search, edits, removals, &removed);
             at < row_of(search, edits)[removals]; at++)
            search->first[at]->matched = search->second[at + edits - 2 * removals]->matched = true;
}

static void match_some(KgArena *arena, Search *search) {
    for (int32_t edits = 0;; edits++) {
        int32_t removals = extend_paths(arena, search, edits);
        int32_t first = row_of(search, edits)[removals], second = first + edits - 2 * removals;
        if (edits < MAX_EDITS && (first < search->first_count || second < search->second_count))
            continue;
        match_path(search, edits, removals);
        search->first += first;
        search->first_count -= first;
        search->second += second;
        search->second_count -= second;
        return;
    }
}

KgDiff kg_diff(KgArena *arena, const char *before, const char *after) {
    Lines old = split_lines(arena, before), new = split_lines(arena, after);
    Candidates first = lines_also_in(arena, &old, &new), second = lines_also_in(arena, &new, &old);
    Search search = {first.items, second.items, (int32_t)first.count, (int32_t)second.count, {0}};
    while (search.first_count && search.second_count)
        match_some(arena, &search);
    KgDiff diff = {0};
    for (uint32_t i = 0, j = 0; i < old.count || j < new.count;) {
        bool removed = i < old.count && !old.items[i].matched;
        bool added = !removed && !new.items[j].matched;
        const Line *line = removed ? &old.items[i] : &new.items[j];
        KG_PUSH(
            arena, &diff,
            (KgDiffLine){" -+"[removed + 2 * added], line -> text, line -> length, i + 1, j + 1});
        i += !added;
        j += !removed;
    }
    return diff;
}

static void print_hunk(KgText *out, const KgDiffLine *start, const KgDiffLine *end, bool colour) {
    uint32_t old = end[-1].before + (end[-1].mark != '+') - start->before;
    uint32_t new = end[-1].after + (end[-1].mark != '-') - start->after;
    kg_text_format(out, "@@ -%u,%u +%u,%u @@\n", start->before - !old, old, start->after - !new,
                   new);
    for (const KgDiffLine *line = start; line < end; line++) {
        bool painted = colour && line->mark != ' ';
        if (painted)
            kg_text_put(out, line->mark == '-' ? "\033[31m" : "\033[32m");
        kg_text_character(out, line->mark);
        kg_text_append(out, line->text, line->length);
        kg_text_put(out, painted ? "\033[0m\n" : "\n");
    }
}

void kg_print_diff(KgText *out, const KgDiff *diff, bool colour) {
    for (uint32_t i = 0; i < diff->count; i++) {
        if (diff->items[i].mark == ' ')
            continue;
        uint32_t start = i - (uint32_t)kg_min(i, CONTEXT_LINES), last = i;
        while (i + 1 < diff->count && i - last <= 2 * CONTEXT_LINES)
            if (diff->items[++i].mark != ' ')
                last = i;
        print_hunk(out, diff->items + start,
                   diff->items + kg_min(last + 1 + CONTEXT_LINES, diff->count), colour);
    }
}
