#include "test/tensor/problem.h"

#define PICK(random, ...)                                                                          \
    ((const uint32_t[]){                                                                           \
        __VA_ARGS__})[kg_random_below((random), KG_COUNT_OF(((const uint32_t[]){__VA_ARGS__})))]

static bool one_in(KgRandom *random, uint32_t odds) {
    return kg_random_below(random, odds) == 0;
}

static void shuffle(KgRandom *random, uint32_t *items, uint32_t count) {
    for (uint32_t i = count; i > 1; i--) {
        uint32_t other = kg_random_below(random, i), item = items[i - 1];
        items[i - 1] = items[other];
        items[other] = item;
    }
}

static void add_axes(Operand *operand, uint32_t first, uint32_t count) {
    for (uint32_t axis = first; axis < first + count; axis++)
        operand->axes[operand->rank++] = axis;
}

// Any order of the axes in memory, with gaps between rows. A set bit of `repeated` is a stride of
// 0.
static void lay_out(KgRandom *random, const Problem *problem, Operand *operand, uint32_t repeated) {
    uint32_t order[MAX_AXES], stride = one_in(random, 12) ? 2 : 1;
    operand->aligned = !one_in(random, 4);
    operand->multiple = operand->aligned && stride == 1 ? 16 / kg_type_bytes(operand->type) : 1;
    operand->offset = kg_random_below(random, 2) * operand->multiple;
    for (uint32_t i = 0; i < operand->rank; i++)
        order[i] = i;
    shuffle(random, order, operand->rank);
    for (uint32_t i = 0; i < operand->rank; i++) {
        if (repeated >> order[i] & 1)
            continue;
        operand->strides[order[i]] = stride;
        stride *= (uint32_t)kg_max(problem->extents[operand->axes[order[i]]], 1);
        stride = (uint32_t)kg_round_up(stride + kg_random_below(random, 3), operand->multiple);
    }
}

static void choose_extents(KgRandom *random, Problem *problem) {
    uint32_t ends[] = {problem->batch + problem->rows,
                       problem->batch + problem->rows + problem->columns, problem->axis_count};
    uint32_t long_axis = kg_random_below(random, problem->axis_count);
    for (uint32_t axis = 0; axis < problem->axis_count; axis++) {
        bool main = axis >= problem->batch &&
                    (axis + 1 == ends[0] || axis + 1 == ends[1] || axis + 1 == ends[2]);
        uint32_t most = !problem->summed                           ? (axis == long_axis ? 600 : 4)
                        : !main                                    ? 2
                        : axis == long_axis || axis + 1 == ends[2] ? 150
                                                                   : 40;
        uint32_t multiple = most > 4 ? PICK(random, 1, 1, 4, 8, 16, 32) : 1;
        problem->multiples[axis] = multiple;
        problem->extents[axis] =
            one_in(random, 30) ? 0
                               : (uint32_t)kg_round_up(1 + kg_random_below(random, most), multiple);
    }
}

static void choose_axes(KgRandom *random, Problem *problem) {
    if (one_in(random, 5)) {
        problem->batch = 1 + kg_random_below(random, 5);
    } else {
        problem->batch = PICK(random, 0, 0, 0, 0, 1, 2);
        problem->rows = PICK(random, 1, 1, 1, 1, 1, 1, 1, 2);
        problem->columns = !one_in(random, 16);
        problem->summed = problem->batch < 2 && one_in(random, 8) ? 2 : 1;
    }
    uint32_t kept = problem->batch + problem->rows + problem->columns;
    problem->axis_count = kept + problem->summed;
    add_axes(&problem->a, 0, problem->batch + problem->rows);
    add_axes(&problem->b, 0, problem->batch);
    add_axes(&problem->b, problem->batch + problem->rows, problem->columns);
    Operand *sides[] = {&problem->a, &problem->b};
    for (unsigned side = 0; side < 2 && problem->summed; side++) {
        add_axes(sides[side], kept, problem->summed);
        if (problem->rows == 1)
            shuffle(random, sides[side]->axes, sides[side]->rank);
    }
    add_axes(&problem->c, 0, kept);
    add_axes(&problem->bias, 0, kept);
    add_axes(&problem->d, 0, kept);
}

Problem random_problem(KgRandom *random) {
    KgType input =
        PICK(random, KG_F16, KG_F16, KG_F16, KG_BF16, KG_I8, KG_I8, KG_U8, KG_F32, KG_I16);
    KgType sum = kg_is_float(input) ? KG_F32 : KG_I32;
    Problem problem = {.a = {.name = "A", .type = input},
                       .b = {.name = "B", .type = input},
                       .c = {.name = "C", .type = sum},
                       .bias = {.name = "bias", .type = sum}};
    problem.sum_type = sum;
    problem.d = (Operand){.name = "D", .type = sum};
    if (one_in(random, 3))
        problem.d.type =
            kg_is_float(sum) ? PICK(random, KG_F16, KG_BF16) : PICK(random, KG_I8, KG_I16);
    problem.index_type = one_in(random, 6) ? "u64" : one_in(random, 8) ? "i32" : "u32";
    choose_axes(random, &problem);
    choose_extents(random, &problem);
    problem.shifts_a = one_in(random, 8);
    problem.adds_c = one_in(random, 2);
    problem.c_is_optional = one_in(random, 3);
    problem.in_place = problem.adds_c && problem.d.type == sum && one_in(random, 3);
    problem.adds_bias = one_in(random, 3);
    problem.rectifies = one_in(random, 3);
    problem.beta = (int)kg_random_below(random, 3) - 1;
    lay_out(random, &problem, &problem.a, one_in(random, 16));
    lay_out(random, &problem, &problem.b, 0);
    lay_out(random, &problem, &problem.c, 0);
    lay_out(random, &problem, &problem.bias, ~(1U << kg_random_below(random, problem.bias.rank)));
    lay_out(random, &problem, &problem.d, 0);
    return problem;
}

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

static void write_product(KgText *out, const Problem *problem) {
    const char *input = kg_type_name(problem->a.type), *sum = kg_type_name(problem->sum_type);
    kg_text_format(out, "    %%a = load_tiled<%s>(%%A)\n    %%b = load_tiled<%s>(%%B)\n", input,
                   input);
    if (problem->shifts_a)
        kg_text_format(out, "    %%a = assign<%s>(%%a + 1)\n", input);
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
    kg_text_format(out, "    store_tiled<%s>(%s(%%d), %%D)\n", result, result);
}

const char *problem_text(KgArena *arena, const Problem *problem) {
    KgText out = {.arena = arena};
    Writer writer = {problem, out, out, out};
    for (uint32_t axis = 0; axis < problem->axis_count; axis++)
        write_scalar(&writer, kg_format(arena, "n%u", axis), problem->extents[axis],
                     problem->multiples[axis]);
    write_operand(&writer, &problem->a, true, false);
    write_operand(&writer, &problem->b, true, false);
    write_operand(&writer, &problem->c, true, false);
    write_operand(&writer, &problem->bias, true, false);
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

static KgCommandArgument *argument_of(const KgArguments *arguments, const Operand *operand) {
    KgCommandArgument *argument = arguments->items;
    while (strcmp(argument->name, operand->name) != 0)
        argument++;
    return argument;
}

static void put(KgArray *array, uint64_t index, int64_t value) {
    kg_array_set(array, index,
                 kg_is_float(array->type) ? kg_float_bits(array->type, (double)value)
                                          : (uint64_t)value);
}

static int64_t get(const KgArray *array, uint64_t index) {
    uint64_t bits = kg_array_get(array, index);
    return kg_is_float(array->type) ? (int64_t)kg_float_value(array->type, bits)
                                    : (int64_t)kg_integer_value(array->type, bits);
}

static uint64_t index_of(const Operand *operand, const uint32_t *position) {
    uint64_t index = operand->offset;
    for (uint32_t i = 0; i < operand->rank; i++)
        index += (uint64_t)position[operand->axes[i]] * operand->strides[i];
    return index;
}

// Each buffer ends with its tensor, so that a simulator sees any access beyond it. Products are
// positive, which keeps -0.0 out of the answers.
void fill_inputs(KgRandom *random, const Problem *problem, KgArguments *arguments) {
    const Operand *operands[] = {&problem->a, &problem->b, &problem->c, &problem->bias,
                                 &problem->d};
    uint32_t last[MAX_AXES];
    for (uint32_t axis = 0; axis < problem->axis_count; axis++)
        last[axis] = (uint32_t)kg_max(problem->extents[axis], 1) - 1;
    for (size_t i = 0; i < KG_COUNT_OF(operands); i++) {
        uint64_t count = index_of(operands[i], last) + 1;
        KgArray *array = kg_array_create(arguments->arena, operands[i]->type, count);
        int64_t least = operands[i]->type == KG_U8 || !problem->summed ? 1 : -3;
        for (uint64_t at = 0; at < count; at++)
            put(array, at, least + kg_random_below(random, 7));
        argument_of(arguments, operands[i])->array = array;
    }
}

// Counts through the axes from `first` to before `end`. Returns false after the last position.
static bool advance(const Problem *problem, uint32_t *position, uint32_t first, uint32_t end) {
    while (end-- > first) {
        if (++position[end] < problem->extents[end])
            return true;
        position[end] = 0;
    }
    return false;
}

static bool is_empty(const Problem *problem, uint32_t first, uint32_t end) {
    while (first < end && problem->extents[first])
        first++;
    return first < end;
}

void solve(const Problem *problem, KgArguments *arguments) {
    const Operand *added = problem->in_place ? &problem->d : &problem->c;
    const KgArray *a = argument_of(arguments, &problem->a)->array,
                  *b = argument_of(arguments, &problem->b)->array,
                  *c = argument_of(arguments, added)->array,
                  *bias = argument_of(arguments, &problem->bias)->array;
    KgArray *d = argument_of(arguments, &problem->d)->array;
    uint32_t at[MAX_AXES] = {0}, all = problem->axis_count, kept = all - problem->summed;
    for (bool more = !is_empty(problem, 0, kept); more; more = advance(problem, at, 0, kept)) {
        int64_t value = 0;
        for (bool sums = !is_empty(problem, kept, all); sums;
             sums = advance(problem, at, kept, all))
            value += (get(a, index_of(&problem->a, at)) + problem->shifts_a) *
                     get(b, index_of(&problem->b, at));
        value += problem->adds_c ? problem->beta * get(c, index_of(added, at)) : 0;
        value += problem->adds_bias ? get(bias, index_of(&problem->bias, at)) : 0;
        put(d, index_of(&problem->d, at), problem->rectifies && value < 0 ? 0 : value);
    }
}
