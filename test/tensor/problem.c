// Choosing a problem.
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
static void lay_out(KgRandom *random, Problem *problem, Operand *operand, uint32_t repeated) {
    uint32_t group = operand == &problem->d ? kg_byte_group(operand->type) : 1;
    uint32_t order[MAX_AXES] = {0}, stride = group == 1 && one_in(random, 12) ? 2 : 1;
    uint32_t wide = kg_type_bytes(operand->type) ? 16 / kg_type_bytes(operand->type) : 32;
    operand->aligned = !one_in(random, 4);
    operand->multiple = operand->aligned && stride == 1 ? wide : group;
    operand->offset = kg_random_below(random, 2) * operand->multiple;
    for (uint32_t i = 0; i < operand->rank; i++)
        order[i] = operand->rank - 1 - i;
    // Scales mostly come with their last axis contiguous.
    if (operand->type != KG_E8M0 || one_in(random, 3))
        shuffle(random, order, operand->rank);
    // A store must cover whole bytes.
    uint32_t inner = operand->axes[order[0]];
    problem->multiples[inner] = (uint32_t)kg_max(problem->multiples[inner], group);
    problem->extents[inner] = (uint32_t)kg_round_up(problem->extents[inner], group);
    for (uint32_t i = 0; i < operand->rank; i++) {
        if (repeated >> order[i] & 1)
            continue;
        operand->strides[order[i]] = stride;
        stride *= (uint32_t)kg_max(problem->extents[operand->axes[order[i]]], 1);
        stride = (uint32_t)kg_round_up(stride + kg_random_below(random, 3), operand->multiple);
    }
}

// Tiles of scaled operands are deep. Axes that are not cut into tiles multiply the workgroups.
static uint32_t longest(const Problem *problem, uint32_t axis, uint32_t long_axis, bool deep) {
    uint32_t rows = problem->batch + problem->rows, count = problem->axis_count;
    if (!problem->summed)
        return axis != long_axis ? 4 : count < 3 ? 600 : 40;
    // Of two such axes, the short one may be the one that is cut.
    if ((axis + 1 == count && problem->summed > 1) || (axis + 1 == rows && problem->rows > 1))
        return 12;
    if (axis + 1 == count)
        return deep ? 600 : 150;
    if (axis < problem->batch || (axis + 1 != rows && axis + 1 != rows + problem->columns))
        return 2;
    return axis == long_axis && !deep ? 150 : 40;
}

static void choose_extents(KgRandom *random, Problem *problem) {
    bool deep = kg_is_storage(problem->a.type) && problem->summed == 1 && one_in(random, 3);
    uint32_t long_axis = kg_random_below(random, problem->axis_count);
    for (uint32_t axis = 0; axis < problem->axis_count; axis++) {
        uint32_t most = longest(problem, axis, long_axis, deep);
        uint32_t multiple = most > 4 ? PICK(random, 1, 1, 4, 8, 16, 32) : 1;
        multiple = multiple > most ? 4 : multiple;
        if (deep && axis + 1 == problem->axis_count)
            multiple *= PICK(random, 1, 4, 8);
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
    add_axes(&problem->noise, 0, kept);
}

// A new axis that counts the pieces of another.
static uint32_t add_scale_axis(Problem *problem, uint32_t extent, uint32_t multiple,
                               uint32_t piece) {
    uint32_t axis = problem->axis_count + problem->scale_axis_count++;
    problem->extents[axis] = (extent + piece - 1) / piece;
    problem->multiples[axis] = multiple % piece ? 1 : multiple / piece;
    return axis;
}

static uint32_t cut_axis(Problem *problem, Operand *tensor, uint32_t axis, uint32_t piece) {
    uint32_t place = 0;
    while (tensor->axes[place] != axis)
        place++;
    return tensor->axes[place] =
               add_scale_axis(problem, problem->extents[axis], problem->multiples[axis], piece);
}

static void choose_tile(KgRandom *random, Scale *scale) {
    static const uint32_t tiles[][3] = {{64, 4, 4}, {64, 4, 2}, {32, 8, 2}, {48, 12, 4}, {8, 8, 8}};
    const uint32_t *tile = tiles[kg_random_below(random, KG_COUNT_OF(tiles))];
    scale->rows = tile[0];
    scale->blocks = tile[1];
    scale->groups = tile[2];
}

static void choose_scale(KgRandom *random, Problem *problem, unsigned side) {
    Scale *scale = &problem->scales[side];
    const Operand *operand = side ? &problem->b : &problem->a;
    scale->kind =
        PICK(random, UNSCALED, SINGLE_E8M0, SINGLE_F32, PLAIN, PLAIN, PLAIN, SHUFFLED, SHUFFLED);
    if (scale->kind == SHUFFLED && side && !problem->columns)
        scale->kind = PLAIN;
    if (!has_blocks(scale))
        return;
    Operand *tensor = &scale->tensor;
    *tensor = (Operand){.name = side ? "SB" : "SA", .type = KG_E8M0, .rank = operand->rank};
    memcpy(tensor->axes, operand->axes, sizeof tensor->axes);
    scale->doubles = one_in(random, 6);
    scale->blocks = 1;
    if (scale->kind == SHUFFLED) {
        choose_tile(random, scale);
        scale->row_axis = problem->batch + problem->rows + side - 1;
        scale->tile_axes[0] = cut_axis(problem, tensor, scale->row_axis, scale->rows);
        uint32_t size = scale->rows * scale->blocks;
        tensor->axes[tensor->rank++] = scale->tile_axes[2] = add_scale_axis(problem, size, 4, 1);
    }
    scale->tile_axes[1] =
        cut_axis(problem, tensor, problem->axis_count - 1, problem->scale_block * scale->blocks);
    lay_out(random, problem, tensor, one_in(random, 12));
}

// Scales that are far from 1 cancel each other, and would overflow an f16 on the way.
static void choose_scales(KgRandom *random, Problem *problem) {
    problem->scale_block = PICK(random, 32, 32, 32, 32, 32, 32, 64, 16, 24);
    for (unsigned side = 0; side < 2; side++)
        choose_scale(random, problem, side);
    int far = problem->scales[0].kind && problem->scales[1].kind ? (int)PICK(random, 0, 60) : 0;
    problem->scales[0].exponent = far + 1;
    problem->scales[1].exponent = -far - (int)kg_random_below(random, 3);
}

static KgType pick_storage(KgRandom *random) {
    return PICK(random, KG_F4E2M1, KG_F4E2M1, KG_F4E2M1, KG_F8E4M3, KG_F8E4M3, KG_F8E5M2, KG_F6E2M3,
                KG_F6E3M2, KG_F8E4M3FNUZ, KG_F8E5M2FNUZ);
}

static void choose_types(KgRandom *random, Problem *problem) {
    KgType input =
        PICK(random, KG_F16, KG_F16, KG_F16, KG_BF16, KG_I8, KG_I8, KG_U8, KG_F32, KG_I16);
    problem->a.type = problem->b.type = one_in(random, 2) ? pick_storage(random) : input;
    bool floats = kg_is_float(problem->a.type);
    if (floats && one_in(random, kg_is_storage(problem->a.type) ? 2 : 6))
        problem->b.type = pick_storage(random);
    problem->sum_type = floats ? KG_F32 : KG_I32;
    problem->c.type = problem->bias.type = problem->d.type = problem->sum_type;
    if (floats && one_in(random, problem->summed ? 6 : 2))
        problem->d.type = pick_storage(random);
    else if (one_in(random, 3))
        problem->d.type = floats ? PICK(random, KG_F16, KG_BF16) : PICK(random, KG_I8, KG_I16);
    if (kg_rounds_stochastically(problem->d.type))
        problem->rounding = PICK(random, NEAREST, BY_SCALAR, BY_TENSOR);
    problem->random_bits = kg_random_below(random, UINT32_MAX);
}

Problem random_problem(KgRandom *random) {
    Problem problem = {.a.name = "A",
                       .b.name = "B",
                       .c.name = "C",
                       .bias.name = "bias",
                       .d.name = "D",
                       .noise = {.name = "noise", .type = KG_U32}};
    problem.index_type = one_in(random, 6) ? "u64" : one_in(random, 8) ? "i32" : "u32";
    choose_axes(random, &problem);
    choose_types(random, &problem);
    choose_extents(random, &problem);
    problem.shifts_a = one_in(random, 8);
    problem.adds_c = one_in(random, 2);
    problem.c_is_optional = one_in(random, 3);
    problem.in_place = problem.adds_c && problem.d.type == problem.sum_type && one_in(random, 3);
    problem.adds_bias = one_in(random, 3);
    problem.rectifies = one_in(random, 3);
    problem.beta = (int)kg_random_below(random, 3) - 1;
    lay_out(random, &problem, &problem.d, 0); // first, as it may raise an extent
    lay_out(random, &problem, &problem.a, one_in(random, 16));
    lay_out(random, &problem, &problem.b, 0);
    lay_out(random, &problem, &problem.c, 0);
    lay_out(random, &problem, &problem.bias, ~(1U << kg_random_below(random, problem.bias.rank)));
    lay_out(random, &problem, &problem.noise, 0);
    bool scaled = kg_is_storage(problem.b.type) ? !one_in(random, 4) : one_in(random, 12);
    if (scaled && problem.summed && kg_is_float(problem.a.type))
        choose_scales(random, &problem);
    return problem;
}
