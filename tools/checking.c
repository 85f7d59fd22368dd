#include "tools/checking.h"

#include <math.h>

#include "ir/literal.h"

static bool take_tolerance(KgTool *tool, const KgOption *option, const char *value) {
    KgTolerance **tolerance = option->data;
    uint64_t bits;
    if (kg_read_literal(tool->arena, value, KG_F64, &bits) || !isfinite(kg_f64_value(bits)) ||
        kg_f64_value(bits) < 0) {
        kg_error(tool->context, 0, "--%s takes a number that is not negative, not '%s'",
                 option->name, value);
        return false;
    }
    if (!*tolerance)
        *tolerance = KG_NEW(tool->arena, KgTolerance);
    *(*option->name == 'r' ? &(*tolerance)->relative : &(*tolerance)->absolute) =
        kg_f64_value(bits);
    return true;
}

void kg_add_tolerance_options(KgTool *tool, const char *heading, KgTolerance **tolerance) {
    const KgOption options[] = {
        {"rtol", "X", "allow this relative error", .handle = take_tolerance,
         .data = (void *)tolerance},
        {"atol", "X", "allow this absolute error", .handle = take_tolerance,
         .data = (void *)tolerance},
    };
    kg_add_options(tool, heading, options, KG_COUNT_OF(options));
}

static void print_quoted(KgText *out, const char *word) {
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                "0123456789_+,./:@-";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    kg_text_put(out, quote);
    for (; *word; word++)
        if (*word == '\'')
            kg_text_put(out, "'\\''");
        else
            kg_text_character(out, *word);
    kg_text_put(out, quote);
}

static void print_flag(KgText *out, const char *flag, const char *value) {
    kg_text_format(out, " %s", flag);
    print_quoted(out, value);
}

static void print_tolerance(KgText *out, const char *flag, double value) {
    kg_text_format(out, " %s", flag);
    kg_print_literal(out, KG_F64, kg_float_bits(KG_F64, value));
}

void kg_print_command(KgTool *tool, const char *program, const char *file, const KgCheck *check,
                      uint32_t last_stage) {
    KgText *out = tool->messages, passes = {.arena = tool->arena};
    kg_text_format(out, "  %s", program);
    if (file && strcmp(file, "-") != 0)
        print_flag(out, *file == '-' ? "./" : "", file);
    KG_FOR_EACH (const char *const, plugin, &tool->plugins)
        print_flag(out, "--load-pass-plugin=", *plugin);
    if (check->chip)
        print_flag(out, "-mcpu=", check->chip->name);
    KgPipeline prefix = *check->pipeline;
    prefix.count = (uint32_t)kg_min(prefix.count, (uint64_t)last_stage + 1);
    kg_print_pipeline(&passes, &prefix);
    passes.size--; // the end of the line
    if (prefix.count)
        print_flag(out, "-passes=", kg_text_string(&passes));
    if (check->simulate && last_stage >= check->pipeline->count)
        kg_text_format(out, " --check-back-end=%u", check->level);
    if (check->tolerance) {
        print_tolerance(out, "--rtol=", check->tolerance->relative);
        print_tolerance(out, "--atol=", check->tolerance->absolute);
    }
}
