// Prints a program that checks the generated header's arithmetic. For each type there is a kernel
// whose arguments apply every operator and conversion; the program passes it edge values, and
// compares its block with the one that the library computes.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/verify.h"
#include "grammar/parse.h"
#include "launch/header.h"
#include "launch/launch.h"
#include "support/random.h"

enum { CASES = 150 };

static void print_operation(KgText *out, KgOperator op) {
    static const char *const lists[] = {"", "$a", "$a, $b", "$a, $b, $c"};
    const KgOperatorInfo *info = &kg_operators[op];
    if (op == KG_SELECT)
        kg_text_put(out, "f64($a) == f64($b) ? $a : $c");
    else if (kg_is_infix(op))
        kg_text_format(out, "$a %s $b", info->spelling);
    else
        kg_text_format(out, "%s(%s)", info->spelling, lists[info->arity]);
}

static void print_kernel(KgText *out, KgType type) {
    const char *name = kg_type_name(type);
    kg_text_format(
        out, "kernel @%s($a: %s, $b: %s, $c: %s) {\nlaunch(workgroup=[1], grid=[1])\narguments {\n",
        name, name, name, name);
    for (KgOperator op = KG_NEGATE; op < KG_OPERATOR_COUNT; op++) {
        if (!(kg_operators[op].takes & kg_types[type].family) || kg_is_cast(op) ||
            (op == KG_RANDOM && type != KG_U32))
            continue;
        kg_text_format(out, "%%op%d = ", op);
        print_operation(out, op);
        kg_text_character(out, '\n');
    }
    for (KgType to = KG_BOOL; to < KG_POINTER; to++) {
        kg_text_format(out, "%%to%d = %s($a)\n", to, kg_type_name(to));
        if (type == KG_F32 && kg_rounds_stochastically(to))
            kg_text_format(out, "%%by%d = %s($a, bitcast<u32>($b) * 0x9e3779b1)\n", to,
                           kg_type_name(to));
        if (kg_type_bits(to) == kg_type_bits(type) && to != type)
            kg_text_format(out, "%%as%d = bitcast<%s>($b)\n", to, kg_type_name(to));
    }
    kg_text_put(out, "}\n}\n");
}

static uint64_t edge_value(KgRandom *random, KgType type) {
    static const double floats[] = {0,      1,      0.5,    3,        127.5, 256,
                                    0x1p31, 0x1p63, 0x1p64, INFINITY, NAN};
    uint64_t any = kg_random_next(random), sign = kg_type_mask(type) / 2 + 1;
    uint64_t power = (uint64_t)1 << kg_random_below(random, kg_type_bits(type));
    switch (kg_random_below(random, 4)) {
    case 0:
        return any;
    case 1:
        return (any & 1 ? power : -power) + any % 3 - 1;
    default:
        return kg_is_float(type)
                   ? kg_float_bits(type, floats[any % KG_COUNT_OF(floats)]) ^ (any & sign)
                   : (any & sign) + any % 7 - 3;
    }
}

static void print_case(KgText *out, KgKernel *kernel, KgRandom *random) {
    KgArguments *arguments = kg_arguments_create(out->arena, kernel);
    kg_text_put(out, "    {");
    KG_FOR_EACH (KgCommandArgument, argument, arguments) {
        argument->given = true;
        argument->bits = edge_value(random, argument->type) & kg_type_mask(argument->type);
        kg_text_format(out, "0x%" PRIx64 "U, ", argument->bits);
    }
    KgPlaces layout = kg_argument_layout(kernel, out->arena);
    const KgDispatch *dispatch =
        kg_launch_dispatch(kg_launch_create(out->arena, kernel, arguments, 0), &layout);
    kg_text_character(out, '"');
    for (uint32_t i = 0; i < dispatch->block_size; i++)
        kg_text_format(out, "\\x%x", dispatch->block[i]);
    kg_text_put(out, "\"},\n");
}

static const char *c_type(KgArena *arena, KgType type) {
    if (type == KG_BOOL || type == KG_F32 || type == KG_F64)
        return type == KG_BOOL ? "bool" : type == KG_F32 ? "float" : "double";
    return kg_format(arena, "%sint%u_t", kg_is_signed(type) ? "" : "u", 8 * kg_unit_bytes(type));
}

static const char prelude[] =
    "#include <stdio.h>\n"
    "typedef struct Case { uint64_t a, b, c; const char *block; } Case;\n"
    "#define CHECK(name, type, cases) for (const Case *at = cases; at->block; at++) {\\\n"
    "    type a, b, c; kg_##name##_launch launch; checked++;\\\n"
    "    memcpy(&a, &at->a, sizeof a); memcpy(&b, &at->b, sizeof b); memcpy(&c, &at->c, sizeof "
    "c);\\\n"
    "    if (kg_##name##_prepare(&launch, a, b, c) || memcmp(launch.block, at->block, "
    "launch.block_size))\\\n"
    "        return printf(\"%s differs in case %d\\n\", #name, (int)(at - cases)) != 0;\\\n"
    "}\n";

static void print_checks(KgText *out, const KgModule *module) {
    KgRandom random = {1};
    kg_text_put(out, prelude);
    for (KgType type = KG_BOOL; type < KG_POINTER; type++) {
        kg_text_format(out, "static const Case cases%d[] = {\n", type);
        for (int i = 0; i < CASES; i++)
            print_case(out, module->kernels.items[type - KG_BOOL], &random);
        kg_text_put(out, "    {0, 0, 0, NULL}};\n");
    }
    kg_text_put(out, "int main(void) {\n    int checked = 0;\n");
    for (KgType type = KG_BOOL; type < KG_POINTER; type++)
        kg_text_format(out, "    CHECK(%s, %s, cases%d)\n", kg_type_name(type),
                       c_type(out->arena, type), type);
    kg_text_put(out, "    printf(\"%d blocks agree\\n\", checked);\n    return 0;\n}\n");
}

int main(void) {
    KgContext *context = kg_context_create();
    KgText source = {.arena = context->arena}, out = {.arena = context->arena};
    for (KgType type = KG_BOOL; type < KG_POINTER; type++)
        print_kernel(&source, type);
    const char *text = kg_text_string(&source);
    KgModule *module = kg_parse(context, kg_source_add(context, "<kernels>", text, source.size));
    bool valid = module && kg_verify_module(module) && kg_print_header(&out, module);
    if (valid)
        print_checks(&out, module);
    kg_render_diagnostics(context, &out, "header_check", false);
    fputs(kg_text_string(&out), valid ? stdout : stderr);
    kg_context_destroy(context);
    return valid ? EXIT_SUCCESS : EXIT_FAILURE;
}
