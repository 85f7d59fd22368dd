// Random block messages.
#include "stress/generator.h"

enum { DWORD = 4 };

// Copies an input into shared memory, as a tiled kernel would.
static const char *stage_block(Generator *generator, KgType type, uint32_t count) {
    Shape shape = {.store = true};
    shape.count = (uint32_t)kg_round_up((count + generator->items - 1) / generator->items,
                                        kg_byte_group(type));
    uint32_t size = shape.count * generator->items;
    if (kg_bytes_of(type, shape.count) > generator->dword_budget * 2 ||
        !kg_stress_claim_shared(generator, type, size))
        return NULL;
    const char *staged = fresh(generator, "%v");
    kg_stress_load(generator, staged, type, shape.count, "");
    const char *lds = kg_stress_start_shared(generator, type, size);
    Access store = kg_stress_plan_shared(generator, type, shape, 0);
    kg_stress_write_store(generator, staged, &store, lds, true);
    kg_stress_line(generator, "barrier");
    return lds;
}

const char *kg_stress_block_source(Generator *generator, KgType type, uint32_t count) {
    const Pointer *input = kg_stress_pointer(generator, type, false);
    const char *lds =
        input->align < DWORD || one_in(generator, 2) ? stage_block(generator, type, count) : NULL;
    if (lds || input->align < DWORD)
        return lds;
    const char *size = kg_stress_size(generator, count);
    return kg_stress_memory(
        generator, kg_stress_user(generator, input, size, below(generator, 3) * dword_step(type)));
}

static const char *send_keys(Generator *generator) {
    if (!one_in(generator, 3))
        return kg_stress_hints(generator);
    return TEXT(generator, ", mask=%s",
                kg_stress_expression(generator, (Wanted){KG_BOOL, 1, IN_WAVE}));
}

static bool send_load(Generator *generator, KgType type, uint32_t count) {
    uint32_t step = kg_type_packing(type) << below(generator, 4);
    const char *memory =
        kg_stress_block_source(generator, type, count * generator->wave + 3 * step);
    if (!memory)
        return false;
    const char *result = fresh(generator, "%v"), *position = kg_stress_below(generator, IN_WAVE, 4);
    kg_stress_line(generator, "%s = send_load<%s>(%s, %s * %u, count=%u%s)", result,
                   kg_type_name(type), memory, position, step, count, send_keys(generator));
    add_register(generator, result, type, count, false);
    return true;
}

static bool send_store(Generator *generator, KgType type, uint32_t count) {
    Pointer *output = kg_stress_pointer(generator, type, true);
    uint32_t block = count * generator->wave, size = count * generator->items;
    bool shared = one_in(generator, 3) && kg_stress_claim_shared(generator, type, size);
    if (!shared && output->align < DWORD)
        return false;
    const char *value = kg_stress_temporary(generator, type, count), *name = kg_type_name(type);
    if (type == KG_F64) // a block pairs the halves of different lanes, so a NaN's bits would show
        kg_stress_line(generator, "%s = assign<f64>(%s == %s ? %s : 1.5)", value, value, value,
                       value);
    if (shared) {
        const char *lds = kg_stress_start_shared(generator, type, size);
        kg_stress_line(generator, "send_store<%s>(%s, %s, %%wave * %u)", name, value, lds, block);
        kg_stress_line(generator, "barrier");
        KG_PUSH(generator->arena, &generator->shared, (Shared){lds, type, size});
        kg_stress_load_shared(generator);
        return true;
    }
    uint32_t offset = (uint32_t)kg_round_up(output->used, dword_step(type));
    output->used = offset + size * generator->grid[0] * generator->grid[1];
    const char *extent = kg_stress_size(generator, output->used - offset);
    const char *user =
        kg_stress_memory(generator, kg_stress_user(generator, output, extent, offset));
    kg_stress_line(generator, "send_store<%s>(%s, %s, (%%gx * %u + %%gy) * %u + %%wave * %u%s)",
                   name, value, user, generator->grid[1], size, block, send_keys(generator));
    return true;
}

bool kg_stress_send(Generator *generator) {
    KgType type = any_type(generator);
    if (!has_full_mask(generator) || type == KG_BOOL)
        return false;
    uint32_t count = (uint32_t)kg_round_up(kg_stress_count(generator, type), kg_type_packing(type));
    return (one_in(generator, 2) ? send_load : send_store)(generator, type, count);
}

// Mostly a surface that meets the limits of Xe-HPC's message, and a block that may cross its edges.
bool kg_stress_send_2d(Generator *generator) {
    static const char *const arrangements[] = {"plain", "vnni", "transposed"};
    KgType type = any_type(generator);
    uint32_t bytes = kg_type_bytes(type);
    if (!has_full_mask(generator) || type == KG_BOOL || !bytes || bytes > DWORD)
        return false;
    uint32_t width = (16U << below(generator, 3)) / bytes, height = 4U << below(generator, 3);
    while (width * height * bytes < generator->wave * DWORD)
        height *= 2;
    uint32_t unit = one_in(generator, 4) ? 1 : 16 / bytes;
    uint32_t columns = (2 + below(generator, 8)) * unit, rows = 1 + below(generator, 2 * height);
    uint32_t pitch = columns + below(generator, 2) * unit, offset = below(generator, 3) * 4 * unit;
    const char *size = kg_stress_size(generator, offset + rows * pitch);
    const Pointer *input = kg_stress_pointer(generator, type, false);
    const char *user = kg_stress_memory(generator, kg_stress_user(generator, input, size, 0));
    const char *result = fresh(generator, "%v"),
               *row = kg_stress_below(generator, IN_WAVE, rows + 1);
    const char *column = kg_stress_below(generator, IN_WAVE, 4);
    const char *columns_text = kg_stress_size(generator, columns);
    const char *pitch_text = kg_stress_size(generator, pitch);
    kg_stress_line(
        generator,
        "%s = send_load_2d<%s>(%s, %u, row=%s, column=%s * %u, rows=%u, columns=u32(%s), "
        "pitch=u32(%s), block=[%u, %u], arrange=%s)",
        result, kg_type_name(type), user, offset, row, column, unit, rows, columns_text, pitch_text,
        height, width, ONE_OF(generator, arrangements));
    add_register(generator, result, type, width * height / generator->wave, false);
    return true;
}
