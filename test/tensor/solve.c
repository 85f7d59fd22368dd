// A problem's inputs, and its answer by plain loops.
#include "ir/narrow_float.h"
#include "test/tensor/problem.h"

static KgCommandArgument *argument_of(const KgArguments *arguments, const Operand *operand) {
    KgCommandArgument *argument = arguments->items;
    while (strcmp(argument->name, operand->name) != 0)
        argument++;
    return argument;
}

static uint64_t bits_of(KgType type, double value) {
    return kg_is_float(type) ? kg_float_bits(type, value) : (uint64_t)(int64_t)value;
}

static double value_of(KgType type, uint64_t bits) {
    return kg_is_float(type) ? kg_float_value(type, bits) : (double)kg_integer_value(type, bits);
}

static uint64_t index_of(const Operand *operand, const uint32_t *position) {
    uint64_t index = operand->offset;
    for (uint32_t i = 0; i < operand->rank; i++)
        index += (uint64_t)position[operand->axes[i]] * operand->strides[i];
    return index;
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

// Each buffer ends with its tensor, so that a simulator sees any access beyond it.
static KgArray *make_buffer(const Problem *problem, KgArguments *arguments,
                            const Operand *operand) {
    uint32_t last[MAX_AXES];
    for (uint32_t axis = 0; axis < MAX_AXES; axis++)
        last[axis] = (uint32_t)kg_max(problem->extents[axis], 1) - 1;
    return argument_of(arguments, operand)->array =
               kg_array_create(arguments->arena, operand->type, index_of(operand, last) + 1);
}

// Where the scale is for the element at a position.
static uint64_t scale_index(const Problem *problem, const Scale *scale, const uint32_t *position) {
    uint32_t at[MAX_AXES], block = position[problem->axis_count - 1] / problem->scale_block;
    memcpy(at, position, sizeof at);
    at[scale->tile_axes[1]] = block / scale->blocks;
    if (scale->kind == SHUFFLED) {
        uint32_t row = position[scale->row_axis] % scale->rows, width = 64 / scale->groups;
        uint32_t lane = block % scale->groups * width + row % width;
        uint32_t step = block % scale->blocks / scale->groups;
        at[scale->tile_axes[0]] = position[scale->row_axis] / scale->rows;
        at[scale->tile_axes[2]] =
            lane * (scale->rows * scale->blocks / 64) + step * (scale->rows / width) + row / width;
    }
    return index_of(&scale->tensor, at);
}

// Whatever no element needs is a NaN.
static void fill_scales(KgRandom *random, const Problem *problem, const Scale *scale,
                        KgArguments *arguments) {
    KgArray *array = make_buffer(problem, arguments, &scale->tensor);
    uint32_t at[MAX_AXES] = {0}, all = problem->axis_count;
    memset(array->buffer.bytes, UINT8_MAX, array->buffer.size);
    for (bool more = !is_empty(problem, 0, all); more; more = advance(problem, at, 0, all))
        if (at[all - 1] % problem->scale_block == 0)
            kg_array_set(
                array, scale_index(problem, scale, at),
                bits_of(KG_E8M0, ldexp(0.5, scale->exponent + (int)kg_random_below(random, 3))));
}

// Without a sum, products are positive, which keeps -0.0 out of the answers.
void fill_inputs(KgRandom *random, const Problem *problem, KgArguments *arguments) {
    const Operand *operands[] = {&problem->a,    &problem->b, &problem->c,
                                 &problem->bias, &problem->d, &problem->noise};
    for (size_t i = 0; i < KG_COUNT_OF(operands); i++) {
        KgArray *array = make_buffer(problem, arguments, operands[i]);
        double least = array->type == KG_U8 || !problem->summed ? 1 : -3;
        uint32_t choices = operands[i] == &problem->noise ? UINT32_MAX - 1 : 7;
        for (uint64_t at = 0; at < kg_array_count(array); at++)
            kg_array_set(array, at, bits_of(array->type, least + kg_random_below(random, choices)));
    }
    for (unsigned side = 0; side < 2; side++)
        if (has_blocks(&problem->scales[side]))
            fill_scales(random, problem, &problem->scales[side], arguments);
}

typedef struct Solver {
    const Problem *problem;
    const KgArray *factors[2], *scales[2];
    uint32_t at[MAX_AXES];
} Solver;

static double get(const KgArray *array, uint64_t index) {
    return value_of(array->type, kg_array_get(array, index));
}

static double factor(const Solver *solver, unsigned side) {
    const Problem *problem = solver->problem;
    const Operand *operand = side ? &problem->b : &problem->a;
    const Scale *scale = &problem->scales[side];
    double value = get(solver->factors[side], index_of(operand, solver->at));
    if (!side && problem->shifts_a)
        value = value_of(operand->type, bits_of(operand->type, value + 1));
    if (!has_blocks(scale))
        return scale->kind ? value * single_scale(scale) : value;
    return value * get(solver->scales[side], scale_index(problem, scale, solver->at)) *
           (scale->doubles ? 2 : 1);
}

static double element_at(const Solver *solver, const KgArguments *arguments,
                         const Operand *operand) {
    return get(argument_of(arguments, operand)->array, index_of(operand, solver->at));
}

static uint64_t finish(const Solver *solver, const KgArguments *arguments, double value) {
    const Problem *problem = solver->problem;
    if (problem->adds_c)
        value += problem->beta *
                 element_at(solver, arguments, problem->in_place ? &problem->d : &problem->c);
    if (problem->adds_bias)
        value += element_at(solver, arguments, &problem->bias);
    if (problem->rectifies && value < 0)
        value = 0;
    if (problem->rounding == NEAREST)
        return bits_of(problem->d.type, value);
    return kg_round_stochastically(problem->d.type, (float)value,
                                   problem->rounding == BY_SCALAR
                                       ? problem->random_bits
                                       : (uint32_t)element_at(solver, arguments, &problem->noise));
}

void solve(const Problem *problem, KgArguments *arguments) {
    Solver solver = {.problem = problem,
                     .factors = {argument_of(arguments, &problem->a)->array,
                                 argument_of(arguments, &problem->b)->array}};
    for (unsigned side = 0; side < 2; side++)
        if (has_blocks(&problem->scales[side]))
            solver.scales[side] = argument_of(arguments, &problem->scales[side].tensor)->array;
    KgArray *d = argument_of(arguments, &problem->d)->array;
    uint32_t *at = solver.at, all = problem->axis_count, kept = all - problem->summed;
    for (bool more = !is_empty(problem, 0, kept); more; more = advance(problem, at, 0, kept)) {
        double sum = 0;
        for (bool sums = !is_empty(problem, kept, all); sums;
             sums = advance(problem, at, kept, all))
            sum += factor(&solver, 0) * factor(&solver, 1);
        kg_array_set(d, index_of(&problem->d, at), finish(&solver, arguments, sum));
    }
}
