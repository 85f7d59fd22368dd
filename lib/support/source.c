#include "support/source.h"

#include "support/context.h"

KgSource *kg_source_add(KgContext *context, const char *name, const char *text, size_t size) {
    const KgSource *last = context->sources.count ? KG_LAST(&context->sources) : NULL;
    KgLocation start = last ? last->start + last->size + 1 : 1;
    if (size >= UINT32_MAX - start)
        kg_context_exhausted(context);
    KgSource *source = KG_NEW(context->arena, KgSource);
    *source = (KgSource){.name = name, .text = text, .size = (uint32_t)size, .start = start};
    KG_PUSH(context->arena, &context->sources, source);
    return source;
}

static KgSource *source_of(const KgContext *context, KgLocation location) {
    for (uint32_t i = context->sources.count; i--;)
        if (context->sources.items[i]->start <= location)
            return context->sources.items[i];
    return NULL;
}

static void index_lines(KgContext *context, KgSource *source) {
    const char *end = source->text + source->size;
    KG_PUSH(context->arena, &source->line_starts, 0);
    for (const char *at = source->text; (at = memchr(at, '\n', (size_t)(end - at)));)
        KG_PUSH(context->arena, &source->line_starts, (uint32_t)(++at - source->text));
}

uint32_t kg_line_of(KgContext *context, KgLocation location) {
    KgSource *source = source_of(context, location);
    if (!source)
        return 0;
    if (!source->line_starts.count)
        index_lines(context, source);
    uint32_t low = 0, high = source->line_starts.count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (source->line_starts.items[middle] <= location - source->start)
            low = middle;
        else
            high = middle;
    }
    return low + 1;
}

KgPosition kg_locate(KgContext *context, KgLocation location) {
    const KgSource *source = source_of(context, location);
    if (!source)
        return (KgPosition){0};
    KgPosition position = {.source = source, .line = kg_line_of(context, location), .column = 1};
    position.line_start = source->text + source->line_starts.items[position.line - 1];
    position.at = source->text + (location - source->start);
    if (position.line == 1 && position.at >= source->text + 3 &&
        memcmp(source->text, "\xef\xbb\xbf", 3) == 0)
        position.line_start += 3;
    for (const char *byte = position.line_start; byte < position.at; byte++)
        position.column += !kg_continues_character(*byte);
    return position;
}
