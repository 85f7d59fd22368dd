// A problem as a kernel.
#include "test/tensor/problem.h"

typedef struct Writer {
    const Problem *problem;
    KgText parameters, sample, coordinates;
} Writer;

static void write_scalar(Writer *writer, const char *name, uint32_t value, uint32_t multiple) {
    kg_text_format(&writer->parameters, ", $%s: %s", name, writer->problem->index_type);
    if (multiple > 1)
        kg_text_format(&writer->parameters, " multiple_of(%u)", multiple);
    kg_text_format(&writer->sample, ", $%s=%u", name, value);
}

static void write_operand(Writer *writer, const Operand *operand, bool loaded, bool stored) {
    KgText *out = &writer->coordinates, axes = {.arena = out->arena};
    const char *name = operand->name;
    kg_text_format(&writer->parameters, ", $%s: ptr<%s>%s", name, kg_type_name(operand->type),
                   operand->aligned ? " align(16)" : "");
    kg_text_format(out, "    %%%s = user($%s, offset=%u)\n", name, name, operand->offset);
    for (uint32_t i = 0; i < operand->rank; i++) {
        uint32_t stride = operand->strides[i];
        const char *given = kg_format(out->arena, "%s%u", name, i);
        if (stride > 1)
            write_scalar(writer, given, stride, operand->multiple);
        kg_text_format(out, "    %%%s = subdim(%u, size=$n%u, stride=%s)\n", given, i,
                       operand->axes[i],
                       stride > 1 ? kg_format(out->arena, "$%s", given)
                       : stride   ? "1"
                                  : "0");
        kg_text_format(&axes, "%s%%%s", i ? ", " : "", given);
    }
    if (loaded)
        kg_text_format(out, "    split %%%s -> %s\n", name, kg_text_string(&axes));
    if (stored)
        kg_text_format(out, "    join %s -> %%%s\n", kg_text_string(&axes), name);
}

// Where the operand has the problem's axes from `first` on.
static void write_places(KgText *out, const char *key, const Operand *operand, uint32_t first,
                         uint32_t count) {
    kg_text_format(out, ", %s=[", key);
    for (uint32_t axis = first; axis < first + count; axis++)
        for (uint32_t i = 0; i < operand->rank; i++)
            if (operand->axes[i] == axis)
                kg_text_format(out, "%s%u", axis > first ? ", " : "", i);
    kg_text_put(out, "]");
}

static void write_scale_load(KgText *out, const Scale *scale, char side) {
    if (!has_blocks(scale))
        return;
    kg_text_format(out, "    %%s%c = load_tiled<e8m0>(%%%s%s)\n", side, scale->tensor.name,
                   scale->doubles ? ", fill=nan" : "");
    if (scale->doubles)
        kg_text_format(out, "    %%s%c = assign<e8m0>(e8m0(f32(%%s%c) * 2))\n", side, side);
}

static void write_scale(KgText *out, const Scale *scale, char side) {
    if (scale->kind)
        kg_text_format(out, ", scale_%c=%cs%c", side, has_blocks(scale) ? '%' : '$', side);
    if (scale->kind == SHUFFLED)
        kg_text_format(out, ", shuffled_%c=[%u, %u, %u]", side, scale->rows, scale->blocks,
                       scale->groups);
}

static void declare_scale(Writer *writer, const Scale *scale, char side) {
    if (has_blocks(scale)) {
        write_operand(writer, &scale->tensor, true, false);
    } else if (scale->kind) {
        kg_text_format(&writer->parameters, ", $s%c: %s", side,
                       scale->kind == SINGLE_F32 ? "f32" : "e8m0");
        kg_text_format(&writer->sample, ", $s%c=%.9e", side, single_scale(scale));
    }
}

static void write_product(KgText *out, const Problem *problem) {
    const char *input = kg_type_name(problem->a.type), *sum = kg_type_name(problem->sum_type);
    kg_text_format(out, "    %%a = load_tiled<%s>(%%A)\n    %%b = load_tiled<%s>(%%B)\n", input,
                   kg_type_name(problem->b.type));
    write_scale_load(out, &problem->scales[0], 'a');
    write_scale_load(out, &problem->scales[1], 'b');
    if (problem->shifts_a)
        kg_text_format(out, "    %%a = assign<%s>(%s(%s(%%a) + 1))\n", input, input, sum);
    if (!problem->summed) {
        kg_text_format(out, "    %%d = assign<%s>(%s(%%a) * %s(%%b))\n", sum, sum, sum);
        return;
    }
    uint32_t kept = problem->axis_count - problem->summed;
    kg_text_format(out, "    %%d = tensor_contraction<%s>(%%a, %%b", sum);
    write_places(out, "a_dims", &problem->a, kept, problem->summed);
    write_places(out, "b_dims", &problem->b, kept, problem->summed);
    write_places(out, "a_batch", &problem->a, 0, problem->batch);
    write_places(out, "b_batch", &problem->b, 0, problem->batch);
    if (problem->b.type != problem->a.type)
        kg_text_format(out, ", b_type=%s", kg_type_name(problem->b.type));
    write_scale(out, &problem->scales[0], 'a');
    write_scale(out, &problem->scales[1], 'b');
    if (has_blocks(&problem->scales[0]) || has_blocks(&problem->scales[1]))
        kg_text_format(out, ", scale_block=%u", problem->scale_block);
    kg_text_put(out, ")\n");
}

static void write_epilogue(KgText *out, const Problem *problem) {
    const char *sum = kg_type_name(problem->sum_type), *result = kg_type_name(problem->d.type);
    if (problem->adds_c)
        kg_text_format(out,
                       "    %s {\n      %%c = load_tiled<%s>(%%%s)\n"
                       "      %%d = assign<%s>(%%d + %s($beta) * %%c)\n    }\n",
                       problem->c_is_optional ? "conditional($beta != 0)" : "block", sum,
                       problem->in_place ? "D" : "C", sum, sum);
    if (problem->adds_bias)
        kg_text_format(out, "    %%v = load_tiled<%s>(%%bias)\n    %%d = assign<%s>(%%d + %%v)\n",
                       sum, sum);
    if (problem->rectifies)
        kg_text_format(out, "    %%d = assign<%s>(max(%%d, 0))\n", sum);
    if (problem->rounding == BY_TENSOR)
        kg_text_put(out, "    %r = load_tiled<u32>(%noise)\n");
    if (problem->rounding == BY_SCALAR)
        kg_text_format(out, "    %%r = assign<u32>(%u)\n", problem->random_bits);
    kg_text_format(out, "    store_tiled<%s>(%s(%%d%s), %%D)\n", result, result,
                   problem->rounding ? ", %r" : "");
}

const char *problem_text(KgArena *arena, const Problem *problem) {
    KgText out = {.arena = arena};
    Writer writer = {problem, out, out, out};
    for (uint32_t axis = 0; axis < problem->axis_count + problem->scale_axis_count; axis++)
        write_scalar(&writer, kg_format(arena, "n%u", axis), problem->extents[axis],
                     problem->multiples[axis]);
    write_operand(&writer, &problem->a, true, false);
    write_operand(&writer, &problem->b, true, false);
    write_operand(&writer, &problem->c, true, false);
    write_operand(&writer, &problem->bias, true, false);
    write_operand(&writer, &problem->noise, true, false);
    declare_scale(&writer, &problem->scales[0], 'a');
    declare_scale(&writer, &problem->scales[1], 'b');
    write_operand(&writer, &problem->d, problem->in_place, true);
    kg_text_format(&out,
                   "kernel @problem($beta: i32%s) {\n  sample($beta=%d%s)\n"
                   "  coordinates {\n%s  }\n  control {\n",
                   kg_text_string(&writer.parameters), problem->beta,
                   kg_text_string(&writer.sample), kg_text_string(&writer.coordinates));
    write_product(&out, problem);
    write_epilogue(&out, problem);
    kg_text_put(&out, "  }\n}\n");
    return kg_text_string(&out);
}
