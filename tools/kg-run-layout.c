// kg-run --layout
#include <inttypes.h>

#include "draw/holdings.h"
#include "interp/interpreter.h"
#include "tools/kg-run.h"

static KgExpr find_register(const KgKernel *kernel, const char *name) {
    KgSuggestion suggestion = {.wanted = name + (*name == '%')};
    KG_FOR_EACH (const KgExpr, symbol, &kernel->symbols) {
        if (kg_symbol(kernel, *symbol)->kind != KG_REGISTER)
            continue;
        if (strcmp(kg_symbol_name(kernel, *symbol) + 1, suggestion.wanted) == 0)
            return *symbol;
        kg_suggestion_offer(&suggestion, kg_symbol_name(kernel, *symbol) + 1);
    }
    kg_error(kernel->context, 0, "the kernel has no register '%%%s'%s", suggestion.wanted,
             kg_suggestion_text(kernel->context, &suggestion, "%"));
    return 0;
}

KgStatus kg_run_draw_layout(KgText *out, const KgRunSettings *settings, const KgLaunch *launch,
                            KgRunOptions options) {
    KgKernel *kernel = launch->kernel;
    if (!kernel->launch) {
        kg_error(kernel->context, kernel->location,
                 "a tensor-level kernel has no lanes; lower it first, with kg-opt --lower-tensors");
        return KG_FAILED;
    }
    uint32_t waves = (kg_workgroup_size(kernel) + launch->wave - 1) / launch->wave;
    if (settings->layout_wave >= waves) {
        kg_error(kernel->context, 0, "--layout-wave=%" PRIu64 ", but the last wave is %u",
                 settings->layout_wave, waves - 1);
        return KG_FAILED;
    }
    KgHoldings holdings = {.name = find_register(kernel, settings->layout),
                           .wave = (uint32_t)settings->layout_wave};
    if (!holdings.name)
        return KG_FAILED;
    options.holdings = &holdings;
    KgStatus status = kg_interpret(kernel, launch->arguments, options);
    if (status != KG_OK || kg_draw_holdings(out, launch, &holdings))
        return status;
    kg_error(kernel->context, 0, "in wave %u, nothing in '%s' comes from a tensor or goes to one",
             holdings.wave, kg_symbol_name(kernel, holdings.name));
    return KG_FAILED;
}
