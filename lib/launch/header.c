#include "launch/header.h"

#include <inttypes.h>

#include "launch/host_code.h"
#include "launch/layout.h"
#include "launch/spans.h"

typedef struct Writer {
    KgKernel *kernel;
    KgArena *arena;
    KgText *out;
    KgHostCode code;
    KgSpans spans;
    KgPlaces block, lds;
} Writer;

// A prefix keeps the name clear of keywords and macros, and a number clear of its like: `a.b` and
// `a_b` differ. A taken name maps to the next number to try.
static const char *identifier(KgContext *context, KgArena *arena, KgMap *taken, const char *prefix,
                              KgName name) {
    KgText text = {.arena = arena};
    kg_text_put(&text, prefix);
    for (size_t i = 1; i < kg_name_length(context, name); i++)
        kg_text_append(
            &text, kg_name_text(context, name)[i] == '.' ? "_" : kg_name_text(context, name) + i,
            1);
    const char *plain = kg_text_string(&text), *unique = plain;
    uint32_t number = kg_map_get(taken, kg_intern_string(context, plain));
    while (kg_map_get(taken, kg_intern_string(context, unique)))
        unique = kg_format(arena, "%s_%u", plain, ++number);
    kg_map_put(arena, taken, kg_intern_string(context, plain), number);
    kg_map_put(arena, taken, kg_intern_string(context, unique), 1);
    return unique;
}

// The 16-bit floats are passed as their bits.
static const char *c_type(KgArena *arena, KgType type) {
    switch (type) {
    case KG_POINTER:
        return "const void *";
    case KG_BOOL:
        return "bool ";
    case KG_F32:
        return "float ";
    case KG_F64:
        return "double ";
    default:
        return kg_format(arena, "%sint%u_t ", kg_is_signed(type) ? "" : "u",
                         8 * kg_unit_bytes(type));
    }
}

static const char *bits_of(KgArena *arena, KgType type, const char *parameter) {
    if (type == KG_F32 || type == KG_F64)
        return kg_format(arena, "kgrt_%s_bits(%s)", kg_type_name(type), parameter);
    if (!kg_type_bytes(type))
        return kg_format(arena, "(%s & UINT64_C(%u))", parameter, (unsigned)kg_type_mask(type));
    if (kg_is_signed(type) && kg_type_bits(type) < 64)
        return kg_format(arena, "(uint64_t)(uint%u_t)%s", kg_type_bits(type), parameter);
    return kg_format(arena, "(uint64_t)%s%s", type == KG_POINTER ? "(uintptr_t)" : "", parameter);
}

static void print_refusal(const Writer *writer, const char *condition, const char *message) {
    kg_text_format(writer->out, "    if (%s)\n        return \"%s\";\n", condition, message);
}

static void check_promises(const Writer *writer, const KgNode *node, const char *parameter) {
    const KgSymbol *symbol = kg_symbol(writer->kernel, node->result);
    bool pointer = symbol->type == KG_POINTER;
    uint32_t factor = pointer
                          ? (uint32_t)kg_max(node->parameter.align, kg_unit_bytes(symbol->pointee))
                          : node->parameter.multiple_of;
    const char *cast = pointer ? "uintptr_t" : kg_is_signed(symbol->type) ? "int64_t" : "uint64_t";
    if (factor < 2)
        kg_text_format(writer->out, "    (void)%s;\n", parameter);
    else
        print_refusal(
            writer, kg_format(writer->arena, "(%s)%s %% %u != 0", cast, parameter, factor),
            kg_format(writer->arena,
                      pointer ? "%s is not aligned to %u bytes" : "%s is not a multiple of %u",
                      kg_symbol_name(writer->kernel, node->result), factor));
}

static void print_parameters(Writer *writer) {
    const KgKernel *kernel = writer->kernel;
    const char **names = KG_NEW_ARRAY(writer->arena, const char *, kernel->parameters.count);
    KgMap taken = {0};
    for (uint32_t i = 0; i < kernel->parameters.count; i++) {
        const KgSymbol *symbol = kg_symbol(kernel, kernel->parameters.items[i]->result);
        names[i] = identifier(kernel->context, writer->arena, &taken, "arg_", symbol->name);
        kg_text_format(writer->out, ",\n        %s%s", c_type(writer->arena, symbol->type),
                       names[i]);
        writer->code.values[symbol->expr] = bits_of(writer->arena, symbol->type, names[i]);
    }
    kg_text_put(writer->out, ") {\n");
    for (uint32_t i = 0; i < kernel->parameters.count; i++)
        check_promises(writer, kernel->parameters.items[i], names[i]);
}

static void print_grid(Writer *writer) {
    const KgIds *grid = &writer->kernel->launch->launch.grid;
    for (uint32_t axis = 0; axis < 3; axis++) {
        KgExpr extent = axis < grid->count ? grid->items[axis] : 0;
        KgType type = kg_type_of(writer->kernel, extent);
        const char *value = extent ? kg_host_value(&writer->code, extent) : "1";
        unsigned bits = (unsigned)kg_min(kg_type_bits(type) - kg_is_signed(type), 32);
        if (bits < kg_type_bits(type))
            print_refusal(writer, kg_format(writer->arena, "%s >> %u != 0", value, bits),
                          kg_format(writer->arena, "axis %u of the grid is not from 0 to %u", axis,
                                    UINT32_MAX));
        kg_text_format(writer->out, "    launch->grid[%u] = (uint32_t)%s;\n", axis, value);
        kg_text_format(writer->out, "    launch->workgroup[%u] = %u;\n", axis,
                       kg_workgroup_extent(writer->kernel, axis));
    }
}

static void check_sign(void *data, KgNode *node, const KgField *field, KgExpr *value) {
    Writer *writer = data;
    KgType type = kg_type_of(writer->kernel, *value);
    if (!kg_is_signed(type) || kg_is_edge(node) || !kg_has(writer->kernel, *value, KG_HAS_NAME))
        return;
    print_refusal(writer,
                  kg_format(writer->arena, "%s >> %u != 0", kg_host_value(&writer->code, *value),
                            kg_type_bits(type) - 1),
                  kg_format(writer->arena, "the %s of %s is negative", field->key,
                            kg_symbol_name(writer->kernel, node->result)));
}

static void check_span(Writer *writer, const KgSpan *span) {
    const char *count = "1";
    KG_FOR_EACH (const KgSpanAxis, axis, &span->axes) {
        const char *size = kg_host_value(&writer->code, axis->size);
        const char *stride = kg_host_value(&writer->code, axis->stride);
        kg_text_format(writer->out, "    span = kgrt_extend_span(%s, %s, %s);\n", count, size,
                       stride);
        count = "span";
    }
    print_refusal(
        writer,
        kg_format(writer->arena, "span >= UINT64_C(%" PRIu64 ")", kg_span_limit(span->user->type)),
        kg_format(writer->arena, "%s spans 4 GiB or more",
                  kg_symbol_name(writer->kernel, span->user->result)));
}

static void print_block(const Writer *writer) {
    kg_text_format(writer->out,
                   "    launch->lds_size = %u;\n    launch->block_size = %u;\n"
                   "    memset(launch->block, 0, sizeof launch->block);\n",
                   writer->lds.size, writer->block.size);
    KG_FOR_EACH (const KgPlace, place, &writer->block.places) {
        KgType type = kg_type_of(writer->kernel, place->symbol);
        const char *value = writer->code.values[place->symbol];
        if (kg_is_signed(type) && kg_type_bits(type) < 32)
            value = kg_format(writer->arena, "kgrt_field(%s, %u, 1)", value, kg_type_bits(type));
        kg_text_format(writer->out, "    kgrt_store(launch->block, %u, %u, %s); /* %s */\n",
                       place->offset, place->size, value,
                       kg_symbol_name(writer->kernel, place->symbol));
    }
}

static void print_kernel(Writer *writer, const char *name) {
    KgKernel *kernel = writer->kernel;
    kg_text_format(writer->out,
                   "typedef struct %s_launch {\n"
                   "    uint32_t grid[3];      /* in workgroups; if one is 0, launch nothing */\n"
                   "    uint32_t workgroup[3]; /* in work-items */\n"
                   "    uint32_t lds_size, block_size; /* in bytes */\n"
                   "    uint64_t block[%u];\n"
                   "} %s_launch;\n\n"
                   "/* For %s. Returns NULL, or why the launch is refused. */\n"
                   "static inline const char *%s_prepare(%s_launch *launch",
                   name, (unsigned)kg_max((writer->block.size + 7) / 8, 1), name,
                   kg_name_text(kernel->context, kernel->name), name, name);
    print_parameters(writer);
    KG_FOR_EACH (KgNode *const, node, &kernel->arguments)
        writer->code.values[(*node)->result] =
            kg_host_value(&writer->code, (*node)->argument.value);
    print_grid(writer);
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates)
        kg_visit_values(*node, check_sign, writer);
    kg_text_put(writer->out, writer->spans.count ? "    uint64_t span;\n" : "");
    KG_FOR_EACH (const KgSpan, span, &writer->spans)
        check_span(writer, span);
    print_block(writer);
    kg_text_put(writer->out, "    return NULL;\n}\n\n");
}

static bool add_kernel(KgText *body, KgKernel *kernel, KgMap *taken) {
    KgArena *arena = body->arena;
    Writer writer = {.kernel = kernel, .arena = arena, .out = body};
    if (!kernel->launch) {
        kg_error(kernel->context, kernel->location, "'%s' needs a 'launch' to have a header",
                 kg_name_text(kernel->context, kernel->name));
        return false;
    }
    if (!kg_lds_layout(kernel, arena, &writer.lds))
        return false;
    writer.block = kg_argument_layout(kernel, arena);
    writer.spans = kg_limited_spans(kernel, arena);
    writer.code = (KgHostCode){.out = body,
                               .kernel = kernel,
                               .walk = {.kernel = kernel, .arena = arena},
                               .values = KG_NEW_ARRAY(arena, const char *, kernel->terms.count)};
    print_kernel(&writer, identifier(kernel->context, arena, taken, "kg_", kernel->name));
    return true;
}

bool kg_print_header(KgText *out, KgModule *module) {
    KgText body = {.arena = kg_arena_create(module->context)};
    KgMap taken = {0};
    bool complete = true;
    KG_FOR_EACH (KgKernel *const, kernel, &module->kernels)
        complete &= add_kernel(&body, *kernel, &taken);
    if (complete) {
        const char *text = kg_text_string(&body);
        uint64_t guard = kg_hash_bytes(text, body.size);
        kg_text_format(
            out,
            "/* Generated by kg-llc. It fits only the code compiled with the same options. */\n"
            "#ifndef KG_HEADER_%016" PRIX64 "\n#define KG_HEADER_%016" PRIX64 "\n\n"
            "#include <math.h>\n#include <stdbool.h>\n#include <stdint.h>\n"
            "#include <string.h>\n\n",
            guard, guard);
        kg_print_host_functions(out, text);
        kg_text_append(out, text, body.size);
        kg_text_put(out, "#endif\n");
    }
    kg_arena_destroy(body.arena);
    return complete;
}
