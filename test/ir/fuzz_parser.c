// A libFuzzer harness for the parser and the verifier. Whatever they accept must print as text
// that they accept too, and that prints the same again.
#include <stdlib.h>

#include "analysis/verify.h"
#include "grammar/parse.h"
#include "ir/print.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static bool reprint(KgContext *context, const char *text, size_t size, KgText *out) {
    KgModule *module = kg_parse(context, kg_source_add(context, "<fuzz>", text, size));
    if (!module || !kg_verify_module(module))
        return false;
    kg_print_module(out, module);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    KgContext *context = kg_context_create();
    KgText once = {.arena = context->arena}, twice = once, messages = once;
    if (reprint(context, kg_copy_string(context->arena, (const char *)bytes, size), size, &once)) {
        const char *text = kg_text_string(&once);
        if (!reprint(context, text, once.size, &twice) || strcmp(text, kg_text_string(&twice)) != 0)
            abort();
    } else if (!context->error_count) {
        abort();
    }
    kg_render_diagnostics(context, &messages, "fuzz", false);
    kg_context_destroy(context);
    return 0;
}
