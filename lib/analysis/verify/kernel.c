// The verifier's driver, and its checks of what a kernel declares outside the two graphs.
#include "analysis/verify.h"
#include "analysis/verify/verifier.h"

bool kg_refuse(Verifier *verifier, const KgNode *node, const char *format, ...) {
    if (kg_map_get(&verifier->refused, node->id))
        return false;
    kg_map_put(verifier->arena, &verifier->refused, node->id, 1);
    va_list arguments;
    va_start(arguments, format);
    kg_report_list(verifier->kernel->context, KG_ERROR,
                   node->location ? node->location : verifier->kernel->location, format, arguments);
    va_end(arguments);
    return false;
}

static bool verify_parameter(Verifier *verifier, const KgNode *node) {
    const KgSymbol *symbol = kg_symbol(verifier->kernel, node->result);
    uint32_t align = node->parameter.align;
    if ((align || node->parameter.may_alias) && symbol->type != KG_POINTER)
        return kg_refuse(verifier, node, "only a pointer takes '%s'",
                         align ? "align" : "may_alias");
    if (align && (!kg_is_power_of_two(align) || align < kg_unit_bytes(symbol->pointee)))
        return kg_refuse(verifier, node,
                         "'align' takes a power of two, at least the %u bytes of an element",
                         kg_unit_bytes(symbol->pointee));
    if (node->parameter.multiple_of && !kg_is_integer(symbol->type))
        return kg_refuse(verifier, node, "only an integer takes 'multiple_of'");
    return true;
}

static bool verify_launch(Verifier *verifier, const KgNode *node) {
    uint32_t axes = node->launch.workgroup.count, grid_axes = node->launch.grid.count,
             wave = node->launch.wave;
    if (axes < 1 || axes > 3 || grid_axes < 1 || grid_axes > 3)
        return kg_refuse(verifier, node, "'workgroup' and 'grid' each take one to three axes");
    uint64_t size = 1;
    KG_FOR_EACH (const uint32_t, extent, &node->launch.workgroup)
        size *= *extent;
    if (!size || size > KG_MAX_WORKGROUP_SIZE)
        return kg_refuse(verifier, node, "a workgroup has from 1 to %d work-items",
                         KG_MAX_WORKGROUP_SIZE);
    if (wave && (wave < 8 || wave > 64 || !kg_is_power_of_two(wave)))
        return kg_refuse(verifier, node, "'wave' is 8, 16, 32 or 64, not %u", wave);
    KG_FOR_EACH (const KgExpr, extent, &node->launch.grid)
        if (kg_has(verifier->kernel, *extent, KG_HAS_ARGUMENT))
            return kg_refuse(verifier, node, "'grid' is computed from $ names and literals only");
    return kg_verify_fields(verifier, node, false);
}

static bool verify_sample(Verifier *verifier, const KgNode *node) {
    const KgKernel *kernel = verifier->kernel;
    KgMap given = {0};
    for (uint32_t i = 0; i < node->sample.parameters.count; i++) {
        KgExpr parameter = node->sample.parameters.items[i], value = node->sample.values.items[i];
        const char *name = name_of(verifier, parameter);
        KgType type = kg_type_of(kernel, parameter);
        if (type == KG_POINTER)
            return kg_refuse(verifier, node, "a sample gives scalars only, and '%s' is a pointer",
                             name);
        if (kg_has(kernel, value, KG_HAS_NAME) || kg_type_of(kernel, value) != type)
            return kg_refuse(verifier, node, "the sample of '%s' must be a constant %s", name,
                             kg_type_name(type));
        if (kg_map_get(&given, parameter))
            return kg_refuse(verifier, node, "the sample gives '%s' twice", name);
        kg_map_put(verifier->arena, &given, parameter, 1);
    }
    return true;
}

static void verify_declarations(Verifier *verifier) {
    const KgKernel *kernel = verifier->kernel;
    KG_FOR_EACH (KgNode *const, node, &kernel->parameters) {
        verify_parameter(verifier, *node);
        verifier->defined[kg_symbol_id(kernel, (*node)->result)] = true;
    }
    if (kernel->launch)
        verify_launch(verifier, kernel->launch);
    KG_FOR_EACH (KgNode *const, node, &kernel->samples)
        verify_sample(verifier, *node);
    KG_FOR_EACH (KgNode *const, node, &kernel->arguments) {
        if (kg_verify_fields(verifier, *node, false) &&
            kg_type_of(kernel, (*node)->argument.value) != kg_type_of(kernel, (*node)->result))
            kg_refuse(verifier, *node, "'%s' and its value differ in type",
                      name_of(verifier, (*node)->result));
        verifier->defined[kg_symbol_id(kernel, (*node)->result)] = true;
    }
}

bool kg_verify_kernel(KgKernel *kernel) {
    KgArena *arena = kg_arena_create(kernel->context);
    Verifier verifier = {.kernel = kernel,
                         .arena = arena,
                         .walk = {.kernel = kernel, .arena = arena},
                         .bindings = {.kernel = kernel, .arena = arena},
                         .effects = {.bindings = &verifier.bindings, .routes = &verifier.routes},
                         .defined = KG_NEW_ARRAY(arena, bool, kernel->symbols.count),
                         .copies = 1};
    verify_declarations(&verifier);
    if (!verifier.refused.count) // sizes of dimensions come from `launch`
        kg_verify_coordinates(&verifier);
    if (!verifier.refused.count) {
        verifier.routes = kg_find_routes(kernel, arena);
        kg_verify_region(&verifier, &kernel->control);
    }
    bool valid = !verifier.refused.count;
    kg_arena_destroy(arena);
    return valid;
}

bool kg_verify_module(KgModule *module) {
    bool valid = true;
    KG_FOR_EACH (KgKernel *const, kernel, &module->kernels)
        valid &= kg_verify_kernel(*kernel);
    return valid;
}
