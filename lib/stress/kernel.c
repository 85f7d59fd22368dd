// A random kernel's frame: its launch, its arguments, and what every statement can start from.
#include "stress/generator.h"

enum { MAX_SIZE_PARAMETERS = 4, LDS_BYTES = 48 * 1024 };

void kg_stress_line(Generator *generator, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kg_text_spaces(&generator->control, 4 + 2 * generator->place.depth);
    kg_text_format_list(&generator->control, format, arguments);
    kg_text_character(&generator->control, '\n');
    va_end(arguments);
}

void kg_stress_coordinate(Generator *generator, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kg_text_spaces(&generator->coordinates, 4);
    kg_text_format_list(&generator->coordinates, format, arguments);
    kg_text_character(&generator->coordinates, '\n');
    va_end(arguments);
}

static void add_parameter(Generator *generator, const char *name, const char *type,
                          const char *sample) {
    kg_text_format(&generator->parameters, "%s%s: %s", generator->parameters.size ? ", " : "", name,
                   type);
    if (sample)
        kg_text_format(&generator->sample, "%s%s=%s", generator->sample.size ? ", " : "", name,
                       sample);
}

static const char *add_argument(Generator *generator, const char *value) {
    const char *name = fresh(generator, "%arg");
    kg_text_format(&generator->arguments, "    %s = %s\n", name, value);
    return name;
}

Pointer *kg_stress_pointer(Generator *generator, KgType type, bool output) {
    static const uint32_t alignments[] = {0, 4, 8, 16, 16, 16, 16, 256};
    Pointer *pointer = output ? &generator->outputs[type] : &generator->inputs[type];
    if (pointer->name)
        return pointer;
    pointer->name = TEXT(generator, "$%s.%s", output ? "out" : "in", kg_type_name(type));
    pointer->align = (uint32_t)kg_max(ONE_OF(generator, alignments), kg_unit_bytes(type));
    const char *promise =
        pointer->align > kg_unit_bytes(type) ? TEXT(generator, " align(%u)", pointer->align) : "";
    add_parameter(generator, pointer->name,
                  TEXT(generator, "ptr<%s>%s%s", kg_type_name(type), promise,
                       one_in(generator, 6) ? " may_alias" : ""),
                  NULL);
    if (one_in(generator, 6))
        pointer->name = add_argument(generator, pointer->name);
    return pointer;
}

static const char *add_size(Generator *generator, uint32_t value) {
    static const KgType types[] = {KG_U32, KG_U32, KG_U32, KG_U32, KG_I32, KG_U64, KG_I64, KG_U16};
    Size size = {fresh(generator, "$n"), value, ONE_OF(generator, types)};
    size.type = value > kg_type_mask(size.type) ? KG_U32 : size.type;
    uint32_t multiple = value ? (uint32_t)kg_min(value & -value, 64) : 1;
    bool promised = multiple > 1 && !one_in(generator, 4);
    add_parameter(
        generator, size.name,
        TEXT(generator, promised ? "%s multiple_of(%u)" : "%s", kg_type_name(size.type), multiple),
        TEXT(generator, "%u", value));
    KG_PUSH(generator->arena, &generator->sizes, size);
    return size.name;
}

const char *kg_stress_size(Generator *generator, uint32_t value) {
    if (one_in(generator, 2))
        return TEXT(generator, one_in(generator, 12) ? "u64(%u)" : "%u", value);
    if (generator->sizes.count < MAX_SIZE_PARAMETERS)
        return add_size(generator, value);
    const Size *size = &generator->sizes.items[below(generator, generator->sizes.count)];
    const char *name = size->type == KG_U16 ? TEXT(generator, "u32(%s)", size->name) : size->name;
    if (size->value > value)
        return TEXT(generator, "%s - %u", name, size->value - value);
    return size->value
               ? TEXT(generator, "%s * %u + %u", name, value / size->value, value % size->value)
               : TEXT(generator, "%s + %u", name, value);
}

uint32_t kg_stress_count(Generator *generator, KgType type) {
    static const uint32_t counts[] = {1, 1, 1, 1, 2, 2, 3, 4, 4, 4, 6, 8, 8, 16};
    uint32_t count = ONE_OF(generator, counts), bytes = (uint32_t)kg_max(kg_type_bytes(type), 2);
    return (count * bytes > generator->dword_budget * 4 / 3 ? 1 : count) * kg_byte_group(type);
}

static void choose_wave(Generator *generator) {
    static const uint32_t waves[] = {8, 8, 8, 16, 32, 64, 64, 64};
    const KgChip *chip = generator->chip;
    do
        generator->wave = ONE_OF(generator, waves);
    while (chip && !(chip->wave_sizes & generator->wave));
    // An Xe thread divides its registers among its lanes.
    bool divided = chip && chip->family == KG_FAMILY_XE;
    generator->dword_budget = divided ? 24 * chip->matrix_wave / generator->wave : 24;
    if (one_in(generator, 4))
        generator->wave = 0;
}

static uint32_t any_divisor(Generator *generator, uint32_t value) {
    uint32_t divisor = 2 + below(generator, 7);
    while (value % divisor)
        divisor--;
    return divisor;
}

static void choose_launch(Generator *generator) {
    static const uint32_t waves[] = {1, 2, 2, 2, 3, 4},
                          ragged[] = {1, 7, 12, 24, 33, 64, 70, 100, 128};
    choose_wave(generator);
    generator->items = generator->wave && !one_in(generator, 4)
                           ? generator->wave * ONE_OF(generator, waves)
                           : ONE_OF(generator, ragged);
    uint32_t *workgroup = generator->workgroup;
    workgroup[1] = one_in(generator, 3) ? any_divisor(generator, generator->items) : 1;
    workgroup[2] =
        one_in(generator, 6) ? any_divisor(generator, generator->items / workgroup[1]) : 1;
    workgroup[0] = generator->items / workgroup[1] / workgroup[2];
    generator->grid[0] = 1 + below(generator, 3);
    generator->grid[1] = one_in(generator, 4) ? 2 : 1;
}

static const char *launch_text(Generator *generator) {
    const uint32_t *workgroup = generator->workgroup;
    KgText text = {.arena = generator->arena};
    kg_text_format(&text, "workgroup=[%u", workgroup[0]);
    for (int axis = 1; axis < (workgroup[2] > 1 ? 3 : workgroup[1] > 1 ? 2 : 1); axis++)
        kg_text_format(&text, ", %u", workgroup[axis]);
    uint32_t length = generator->grid[0] * generator->items - below(generator, generator->items);
    kg_text_format(&text, "], grid=[(%s + %u) / %u", kg_stress_size(generator, length),
                   generator->items - 1, generator->items);
    if (generator->grid[1] > 1)
        kg_text_format(&text, ", %u", generator->grid[1]);
    kg_text_put(&text, "]");
    if (generator->wave)
        kg_text_format(&text, ", wave=%u", generator->wave);
    return kg_text_string(&text);
}

static void choose_palette(Generator *generator) {
    generator->palette[0] = KG_U32;
    for (size_t i = 1; i < KG_COUNT_OF(generator->palette); i++)
        do
            generator->palette[i] =
                (KgType)(KG_BOOL +
                         below(generator, one_in(generator, 2) ? KG_F64 : KG_POINTER - KG_BOOL));
        while (generator->palette[i] == KG_F64 && generator->chip &&
               !kg_chip_has(generator->chip, KG_FEATURE_F64));
}

static void add_value(Generator *generator, const char *name, KgType type, Spread spread) {
    KG_PUSH(generator->arena, &generator->variables,
            (Variable){name, type, 1, spread, .per_lane = spread == IN_LANE});
}

static void add_scalars(Generator *generator) {
    for (size_t i = 0; i < KG_COUNT_OF(generator->palette); i++) {
        KgType type = generator->palette[i];
        const char *name = fresh(generator, "$s");
        add_parameter(generator, name, kg_type_name(type), kg_stress_edge_value(generator, type));
        add_value(generator, name, type, IN_LAUNCH);
    }
    while (one_in(generator, 2)) {
        KgType type = any_type(generator);
        const char *value = kg_stress_expression(generator, (Wanted){type, 1, IN_LAUNCH});
        add_value(generator, add_argument(generator, value), type, IN_LAUNCH);
    }
}

static void add_hardware(Generator *generator) {
    static const struct {
        const char *name, *declaration;
        Spread spread;
    } dimensions[] = {
        {"%gx", "workgroup(0)", IN_WORKGROUP},
        {"%gy", "workgroup(1)", IN_WORKGROUP},
        {"%tx", "workitem(0)", IN_LANE},
        {"%ty", "workitem(1)", IN_LANE},
        {"%tz", "workitem(2)", IN_LANE},
        {"%wave", "wavefront", IN_WAVE},
        {"%lane", "lane", IN_LANE},
    };
    for (size_t i = 0; i < KG_COUNT_OF(dimensions); i++) {
        kg_stress_coordinate(generator, "%s = %s", dimensions[i].name, dimensions[i].declaration);
        if (one_in(generator, 2) || strcmp(dimensions[i].name, "%tx") == 0)
            add_value(generator, dimensions[i].name, KG_U32, dimensions[i].spread);
    }
}

// Buffers hold small values, so the large ones come from `%noise`. `%sum` takes in the results
// that are not stored.
static void write_control(Generator *generator) {
    kg_stress_line(generator,
                   "%%noise = assign<u32>((%%tx + %%ty * 300 + %%gx * 7000 + %u) * 0x9e3779b1)",
                   below(generator, 1U << 20));
    kg_stress_line(generator, "%%noise = assign<u32>((%%noise ^ (%%noise >> 15)) * 0x85ebca6b)");
    kg_stress_line(generator, "%%sum = assign<u32>(0)");
    add_value(generator, "%noise", KG_U32, IN_LANE);
    generator->place = (Place){.first_variable = generator->variables.count,
                               .repeats = 1,
                               .together = true,
                               .unmasked = true,
                               .has_lane = true};
    kg_stress_statements(generator, generator->statements_left);
    kg_stress_retire_all(generator);
    const char *sums = fresh(generator, "%sums");
    add_parameter(generator, "$sums", "ptr<u32>", NULL);
    kg_stress_coordinate(generator, "%s = user($sums)", sums);
    kg_stress_coordinate(generator, "flatten %%gx, %%gy, %%tz, %%ty, %%tx -> %s", sums);
    kg_stress_line(generator, "store_vgpr<u32>(%%sum, %s)", sums);
}

void kg_print_random_kernel(KgText *out, KgContext *context, uint64_t seed, uint32_t size,
                            const KgChip *chip) {
    KgArena *arena = kg_arena_create(context);
    KgText empty = {.arena = arena};
    Generator generator = {arena,
                           {seed},
                           chip,
                           empty,
                           empty,
                           empty,
                           empty,
                           empty,
                           .statements_left = size,
                           .lds_left = LDS_BYTES};
    choose_launch(&generator);
    choose_palette(&generator);
    const char *launch = launch_text(&generator);
    add_scalars(&generator);
    add_hardware(&generator);
    write_control(&generator);
    kg_text_format(out, "kernel @stress(%s) {\n  launch(%s)\n  sample(%s)\n",
                   kg_text_string(&generator.parameters), launch,
                   kg_text_string(&generator.sample));
    if (generator.arguments.size)
        kg_text_format(out, "  arguments {\n%s  }\n", kg_text_string(&generator.arguments));
    kg_text_format(out, "  coordinates {\n%s  }\n  control {\n%s  }\n}\n",
                   kg_text_string(&generator.coordinates), kg_text_string(&generator.control));
    kg_arena_destroy(arena);
}
