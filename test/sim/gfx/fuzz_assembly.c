// libFuzzer's way in to the assembly reader. What it accepts is run, for a few steps.
#include "test/sim/gfx/launch.h"
#include "test/sim/gfx/wrap.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void simulate(KgContext *context, const char *chip, const char *text, size_t size) {
    KgDispatch dispatch =
        create_dispatch(context->arena, chip, (Shape){{2, 1}, {70, 1}, 7, 256, 256});
    KgText out = {.arena = context->arena};
    KgStatus status = kg_simulate_gfx(
        context, &(KgSimulation){.chip = chip,
                                 .assembly = kg_source_add(context, "input", text, size),
                                 .dispatch = &dispatch,
                                 .step_limit = 200,
                                 .trace = size % 8 ? NULL : &out,
                                 .statistics = &out});
    if ((status != KG_OK) != (context->error_count != 0))
        __builtin_trap();
    kg_render_diagnostics(context, &out, "fuzz", false);
}

// An input is a whole file if it starts with a directive, and otherwise the body of a kernel.
// It runs on the first chip that it names, or else on one that its length picks.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    KgContext *context = kg_context_create();
    const char *text = kg_copy_string(context->arena, (const char *)data, size);
    static const char *const chips[] = {"gfx90a", "gfx942", "gfx950", "gfx1201", "gfx1250"};
    const char *chip = chips[size % KG_COUNT_OF(chips)];
    for (size_t i = KG_COUNT_OF(chips); i--;)
        chip = strstr(text, chips[i]) ? chips[i] : chip;
    if (text[strspn(text, " \t")] != '.') {
        text = wrap(context->arena, chip, text);
        size = strlen(text);
    }
    simulate(context, chip, text, size);
    kg_context_destroy(context);
    return 0;
}
