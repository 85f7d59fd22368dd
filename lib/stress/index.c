// Random paths through the coordinate graph. An index is a tree whose leaves, its digits, are given
// dimensions. Every node is one-to-one, so a store whose digits tell work-items apart cannot race.
// The same tree can be written out for a store and again for a load.
#include "stress/generator.h"

enum { MAX_DIGITS = 24, MAX_EXTENT = 1 << 14 };

typedef enum IndexKind { GIVEN, ROW_MAJOR, STRIDED, QUOTIENT, REMAINDER, MAPPED } IndexKind;

struct Index {
    IndexKind kind;
    uint32_t size; // its values are below this
    uint32_t divisor;
    const char *name;           // of a given dimension
    const char *before, *after; // what a `map` writes around its input
    const char *declaration;    // of an axis of a `split` or `join`
    KG_VECTOR(const Index *) inputs;
};

typedef struct Digits {
    const Index *items[MAX_DIGITS];
    uint32_t count, product;
    uint32_t fixed; // the last ones, which must stay where and as they are
} Digits;

static Index *make(Generator *generator, Index model, const Index *const *inputs, uint32_t count) {
    Index *index = kg_copy(generator->arena, &model, sizeof model);
    for (uint32_t i = 0; i < count; i++)
        KG_PUSH(generator->arena, &index->inputs, inputs[i]);
    return index;
}

static Index *row_major(Generator *generator, const Index *const *inputs, uint32_t count) {
    uint32_t size = 1;
    for (uint32_t i = 0; i < count; i++)
        size *= inputs[i]->size;
    return make(generator, (Index){ROW_MAJOR, .size = size}, inputs, count);
}

static Index *factor(Generator *generator, IndexKind kind, const Index *whole, uint32_t divisor) {
    uint32_t size = kind == QUOTIENT ? (whole->size + divisor - 1) / divisor : divisor;
    return make(generator, (Index){kind, size, .divisor = divisor}, &whole, 1);
}

static Index *mapped(Generator *generator, const Index *input, const char *before,
                     const char *after) {
    return make(generator, (Index){MAPPED, input->size, .before = before, .after = after}, &input,
                1);
}

static void add_digit(Generator *generator, Digits *digits, const char *name, uint32_t size) {
    digits->items[digits->count++] = make(generator, (Index){GIVEN, size, .name = name}, NULL, 0);
    digits->product *= size;
}

static void add_work_items(Generator *generator, Digits *digits) {
    if (has_whole_waves(generator) && one_in(generator, 3)) {
        add_digit(generator, digits, "%wave", wave_count(generator));
        add_digit(generator, digits, "%lane", generator->wave);
        return;
    }
    for (int axis = 2; axis >= 0; axis--)
        if (!axis || generator->workgroup[axis] > 1)
            add_digit(generator, digits, TEXT(generator, "%%t%c", 'x' + axis),
                      generator->workgroup[axis]);
}

static void add_enclosing(Generator *generator, Digits *digits, const Shape *shape) {
    uint32_t room = MAX_EXTENT / (generator->items * shape->count), limit = digits->count + 3;
    KG_FOR_EACH (const Variable, variable, &generator->variables)
        if (variable->size && digits->product * variable->size <= room && digits->count < limit &&
            (!shape->scalar || !variable->per_lane || generator->place.has_lane) &&
            !one_in(generator, 4))
            add_digit(generator, digits, variable->name, variable->size);
}

static const char *declare(Generator *generator, uint32_t size) {
    static const char *const kinds[] = {"linear(",
                                        "adhoc(",
                                        "vgpr(",
                                        "vgpr_block_number(",
                                        "vgpr_block_index(",
                                        "element_number(0, ",
                                        "macro_tile_number(0, ",
                                        "macro_tile_index(1, ",
                                        "wave_tile_number(0, ",
                                        "wave_tile_index(1, ",
                                        "thread_tile_number(1, ",
                                        "thread_tile_index(0, ",
                                        "jammed_wave_tile_number(0, "};
    const char *name = fresh(generator, "%d");
    kg_stress_coordinate(generator, "%s = %ssize=%u)", name, ONE_OF(generator, kinds), size);
    return name;
}

static void declare_elements(Generator *generator, Shape *shape) {
    uint32_t rows = shape->scalar ? 1U << below(generator, 4) : one_in(generator, 3) ? 2 : 1;
    shape->outer_size = shape->count % rows ? 1 : rows;
    shape->outer_name = shape->outer_size > 1 ? declare(generator, rows) : NULL;
    shape->inner_name = declare(generator, shape->count / shape->outer_size);
    shape->elements =
        TEXT(generator, ", elements=[%s%s%s]", shape->outer_name ? shape->outer_name : "",
             shape->outer_name ? ", " : "", shape->inner_name);
}

static void add_elements(Generator *generator, Digits *digits, Shape *shape) {
    if (shape->count == 1) {
        shape->elements = "";
        return;
    }
    if (!shape->inner_name)
        declare_elements(generator, shape);
    uint32_t inner = shape->count / shape->outer_size;
    if (shape->outer_name)
        add_digit(generator, digits, shape->outer_name, shape->outer_size);
    add_digit(generator, digits, shape->inner_name, inner);
    digits->fixed = shape->granule == 1 ? 0 : inner % shape->granule ? 2 : 1;
}

static void cut_digit(Generator *generator, Digits *digits, uint32_t position) {
    const Index *whole = digits->items[position];
    uint32_t divisor = 2 + below(generator, 7);
    if (whole->size % divisor)
        return;
    memmove(&digits->items[position + 1], &digits->items[position],
            (digits->count++ - position) * sizeof *digits->items);
    digits->items[position] = factor(generator, QUOTIENT, whole, divisor);
    digits->items[position + 1] = factor(generator, REMAINDER, whole, divisor);
}

// A halo loses an element at one end, so it is not for shared memory.
static const Index *permute_digit(Generator *generator, const Index *digit, bool halo) {
    if (halo && one_in(generator, 3))
        return mapped(generator, digit, "i32(", ") - 1");
    if (kg_is_power_of_two(digit->size) && one_in(generator, 2))
        return mapped(generator, digit, "",
                      TEXT(generator, " ^ %u", below(generator, digit->size)));
    if (one_in(generator, 2))
        return mapped(generator, digit, TEXT(generator, "%u - ", digit->size - 1), "");
    return mapped(generator, digit, "(", TEXT(generator, " + 3) %% %u", digit->size));
}

static void scramble(Generator *generator, Digits *digits, bool halo) {
    for (int round = 0; round < 3 && digits->count > digits->fixed && one_in(generator, 2); round++)
        cut_digit(generator, digits, below(generator, digits->count - digits->fixed));
    uint32_t movable = digits->count - digits->fixed;
    for (uint32_t i = 0; i < movable; i++)
        if (one_in(generator, 10))
            digits->items[i] = permute_digit(generator, digits->items[i], halo);
    for (uint32_t i = one_in(generator, 2) ? movable : 0; i > 1; i--) {
        uint32_t other = below(generator, i);
        const Index *digit = digits->items[i - 1];
        digits->items[i - 1] = digits->items[other];
        digits->items[other] = digit;
    }
}

static uint32_t ragged(Generator *generator, uint32_t size, uint32_t granule) {
    return size - (one_in(generator, 2) ? below(generator, size / granule / 3 + 1) * granule : 0);
}

static void make_axis(Generator *generator, Index *axis, uint32_t number, uint32_t stride,
                      bool literal) {
    const char *size =
        literal ? TEXT(generator, "%u", axis->size) : kg_stress_size(generator, axis->size);
    bool plain = literal || (stride == 1 && !one_in(generator, 8));
    axis->declaration =
        TEXT(generator, "subdim(%u, size=%s, stride=%s)", number, size,
             plain ? TEXT(generator, "%u", stride) : kg_stress_size(generator, stride));
}

static Region strided(Generator *generator, Index *rows, Index *columns, uint32_t row_stride,
                      uint32_t column_stride, bool literal) {
    make_axis(generator, rows, 0, row_stride, literal);
    make_axis(generator, columns, 1, column_stride, literal);
    uint32_t extent = (rows->size - 1) * row_stride + (columns->size - 1) * column_stride + 1;
    const Index *axes[] = {rows, columns};
    return (Region){make(generator, (Index){STRIDED, .size = extent}, axes, 2), extent, true};
}

static Region as_matrix(Generator *generator, const Digits *digits, const Shape *shape) {
    uint32_t split = 1 + below(generator, digits->count - kg_max(digits->fixed, 1));
    Index *rows = row_major(generator, digits->items, split);
    Index *columns = row_major(generator, digits->items + split, digits->count - split);
    rows->size = ragged(generator, rows->size, 1);
    columns->size = ragged(generator, columns->size, shape->granule);
    uint32_t padding = below(generator, 3) * shape->granule;
    if (!shape->store && one_in(generator, 10))
        return strided(generator, rows, columns, 0, 1, false);
    if (shape->granule == 1 && one_in(generator, 4))
        return strided(generator, rows, columns, 1, rows->size + padding, false);
    return strided(generator, rows, columns, columns->size + padding, 1, false);
}

Region kg_stress_global_region(Generator *generator, Shape *shape) {
    Digits digits = {.product = 1};
    if (generator->grid[1] > 1)
        add_digit(generator, &digits, "%gy", generator->grid[1]);
    add_digit(generator, &digits, "%gx", generator->grid[0]);
    add_enclosing(generator, &digits, shape);
    if (shape->scalar)
        add_digit(generator, &digits, "%wave", wave_count(generator));
    else if (shape->store || !one_in(generator, 8))
        add_work_items(generator, &digits);
    add_elements(generator, &digits, shape);
    scramble(generator, &digits, true);
    if (digits.count > 1 && one_in(generator, 2))
        return as_matrix(generator, &digits, shape);
    return (Region){row_major(generator, digits.items, digits.count),
                    ragged(generator, digits.product, shape->granule), false};
}

Region kg_stress_shared_region(Generator *generator, Shape *shape, uint32_t limit) {
    Digits digits = {.product = 1};
    if (limit)
        add_enclosing(generator, &digits, shape);
    if (shape->scalar)
        add_digit(generator, &digits, "%wave", wave_count(generator));
    else
        add_work_items(generator, &digits);
    add_elements(generator, &digits, shape);
    scramble(generator, &digits, false);
    const Index *index = row_major(generator, digits.items, digits.count);
    if (limit && limit < digits.product)
        index = mapped(generator, index, "", TEXT(generator, " %% %u", limit));
    return (Region){index, digits.product, false};
}

Region kg_stress_pad(Generator *generator, Region region, uint32_t row, uint32_t padding) {
    return strided(generator, factor(generator, QUOTIENT, region.index, row),
                   factor(generator, REMAINDER, region.index, row), row + padding, 1, true);
}

static const char *dimension_of(Generator *generator, const Index *index, bool store) {
    if (index->kind == GIVEN)
        return index->name;
    const char *name =
        index->declaration ? fresh(generator, "%axis") : declare(generator, index->size);
    if (index->declaration)
        kg_stress_coordinate(generator, "%s = %s", name, index->declaration);
    kg_stress_connect(generator, name, index, store);
    return name;
}

void kg_stress_connect(Generator *generator, const char *memory, const Index *index, bool store) {
    KgText list = {.arena = generator->arena};
    KG_FOR_EACH (const Index *const, input, &index->inputs) {
        const char *name = dimension_of(generator, *input, store);
        kg_text_format(&list, "%s%s", list.size ? ", " : "", name);
    }
    const char *known = kg_text_string(&list), *unknown = memory, *keys = "";
    const char *edge = store ? "flatten" : "tile";
    if (index->kind == STRIDED) {
        edge = store ? "join" : "split";
    } else if (index->kind == MAPPED) {
        edge = "map";
        keys = TEXT(generator, " (index=%s%s%s)", index->before, known, index->after);
    } else if (index->kind != ROW_MAJOR) {
        bool first = index->kind == QUOTIENT;
        const char *other =
            declare(generator, first ? index->divisor : index->inputs.items[0]->size);
        edge = store ? "tile" : "flatten";
        unknown = TEXT(generator, "%s, %s", first ? memory : other, first ? other : memory);
    } else if (index->inputs.count == 1) {
        edge = "pass_through";
    }
    kg_stress_coordinate(generator, "%s %s -> %s%s", edge, store ? known : unknown,
                         store ? unknown : known, keys);
}
