// Random loads, stores and sends. Inputs are never stored to, and each store has a stretch of an
// output to itself, so only shared memory and deliberate reloads need barriers.
#include "stress/generator.h"

enum { DWORD = 4 };

typedef struct Access {
    KgType type;
    Shape shape;
    Region region;
    const char *user;  // its declaration
    const char *spelt; // the type, packed or not
} Access;

// Mostly the longest run that could move as one. A shorter one is a near miss for load-packed.
static uint32_t choose_granule(Generator *generator, uint32_t count) {
    uint32_t longest = count & -count;
    return one_in(generator, 3) ? (uint32_t)kg_max(longest >> (1 + below(generator, 2)), 1)
                                : longest;
}

static const char *spell(Generator *generator, KgType type, uint32_t granule, uint32_t align) {
    bool packs =
        kg_type_packing(type) > 1 && granule % kg_type_packing(type) == 0 && align >= DWORD;
    return packs && one_in(generator, 3) ? kg_types[type].packed_name : kg_type_name(type);
}

static const char *hints(Generator *generator) {
    static const char *const keys[] = {", cache=streaming", ", scope=workgroup", ", scope=device"};
    return one_in(generator, 8) ? ONE_OF(generator, keys) : "";
}

static const char *user_text(Generator *generator, const Pointer *pointer, const char *size,
                             uint32_t offset) {
    return TEXT(generator, "user(%s%s%s%s%s)", pointer->name, size ? ", size=" : "",
                size ? size : "", offset ? ", offset=" : "",
                offset ? kg_stress_size(generator, offset) : "");
}

static Access plan_global(Generator *generator, KgType type, Shape shape) {
    Pointer *pointer = kg_stress_pointer(generator, type, shape.store);
    Access access = {.type = type, .shape = shape};
    uint32_t granule = access.shape.granule = choose_granule(generator, shape.count);
    access.region = kg_stress_global_region(generator, &access.shape);
    bool skewed = one_in(generator, 8);
    uint32_t offset = (uint32_t)kg_round_up(pointer->used, 16) + below(generator, 2) * 16 + skewed;
    uint32_t size = access.region.extent;
    if (shape.store)
        pointer->used = offset + size;
    if (size > granule && one_in(generator, 10)) {
        size--;
        skewed = true;
    }
    bool sized = !access.region.strided || one_in(generator, 4);
    access.user =
        user_text(generator, pointer, sized ? kg_stress_size(generator, size) : NULL, offset);
    access.spelt = spell(generator, type, skewed ? 1 : granule, pointer->align);
    return access;
}

static const char *declare_memory(Generator *generator, const char *declaration) {
    const char *memory = fresh(generator, "%m");
    kg_stress_coordinate(generator, "%s = %s", memory, declaration);
    return memory;
}

static const char *operation_of(const Shape *shape, bool shared) {
    return shape->count > 1 ? (shared ? "lds_tile" : "tiled") : shape->scalar ? "sgpr" : "vgpr";
}

static void write_load(Generator *generator, const char *result, const Access *access,
                       const char *memory, bool shared, const char *keys) {
    kg_stress_connect(generator, memory, access->region.index, false);
    kg_stress_line(generator, "%s = load_%s<%s>(%s%s%s%s)", result,
                   operation_of(&access->shape, shared), access->spelt, memory,
                   access->shape.elements, keys, hints(generator));
}

static void write_store(Generator *generator, const char *value, const Access *access,
                        const char *memory, bool shared) {
    kg_stress_connect(generator, memory, access->region.index, true);
    kg_stress_line(generator, "store_%s<%s>(%s, %s%s%s)", operation_of(&access->shape, shared),
                   access->spelt, value, memory, access->shape.elements, hints(generator));
}

static const char *fill(Generator *generator, KgType type, Spread spread) {
    if (!one_in(generator, 3))
        return "";
    return TEXT(generator, ", fill=%s",
                one_in(generator, 2) ? kg_stress_edge_value(generator, type)
                                     : kg_stress_expression(generator, (Wanted){type, 1, spread}));
}

void kg_stress_load(Generator *generator, const char *result, KgType type, uint32_t count,
                    const char *keys) {
    Access access = plan_global(generator, type, (Shape){.count = count});
    write_load(generator, result, &access, declare_memory(generator, access.user), false, keys);
}

void kg_stress_store(Generator *generator, const char *value, KgType type, uint32_t count) {
    Access access = plan_global(generator, type, (Shape){.count = count, .store = true});
    write_store(generator, value, &access, declare_memory(generator, access.user), false);
}

static void open_as_neighbour(Generator *generator, const char *position) {
    kg_stress_line(generator, "set_coordinate(%%tx, %s) {", position);
    generator->place.depth++;
}

static void close_region(Generator *generator) {
    generator->place.depth--;
    kg_stress_line(generator, "}");
}

bool kg_stress_load_input(Generator *generator) {
    KgType type = any_type(generator);
    uint32_t count = kg_stress_count(generator, type);
    const char *result = fresh(generator, "%v");
    bool gathers = one_in(generator, 6);
    if (gathers)
        open_as_neighbour(generator, kg_stress_below(generator, IN_LANE, generator->workgroup[0]));
    kg_stress_load(generator, result, type, count, fill(generator, type, IN_LANE));
    if (gathers)
        close_region(generator);
    add_register(generator, result, type, count, false);
    return true;
}

bool kg_stress_load_scalar(Generator *generator) {
    KgType type = any_type(generator);
    const char *result = fresh(generator, "%s");
    Access access = plan_global(generator, type, (Shape){.count = 1, .scalar = true});
    write_load(generator, result, &access, declare_memory(generator, access.user), false,
               fill(generator, type, IN_WAVE));
    add_register(generator, result, type, 1, true);
    return true;
}

bool kg_stress_store_and_reload(Generator *generator) {
    KgType type = any_type(generator);
    bool scalar = one_in(generator, 3);
    uint32_t count = scalar ? 1 : kg_stress_count(generator, type);
    Spread spread = scalar && !generator->place.has_lane ? IN_WAVE : IN_LANE;
    const char *value = kg_stress_expression(generator, (Wanted){type, count, spread});
    Access access =
        plan_global(generator, type, (Shape){.count = count, .scalar = scalar, .store = true});
    const char *memory = declare_memory(generator, access.user), *result = fresh(generator, "%v");
    write_store(generator, value, &access, memory, false);
    if (one_in(generator, 3))
        return true;
    bool crosses = generator->place.together && one_in(generator, 2);
    if (crosses) {
        kg_stress_line(generator, one_in(generator, 2) ? "barrier(%s)" : "barrier", memory);
        open_as_neighbour(generator, TEXT(generator, "%u - %%tx", generator->workgroup[0] - 1));
    }
    write_load(generator, result, &access, declare_memory(generator, access.user), false, "");
    if (crosses) {
        close_region(generator);
        kg_stress_line(generator, "barrier");
    }
    add_register(generator, result, type, count, scalar);
    return true;
}

static bool claim_shared(Generator *generator, uint32_t bytes) {
    bytes = (uint32_t)kg_round_up(bytes, 16);
    if (!generator->place.together || !generator->place.unmasked || bytes > generator->lds_left)
        return false;
    generator->lds_left -= bytes;
    return true;
}

// The barrier keeps a repeated store from overtaking the loads of the round before.
static const char *start_shared(Generator *generator, KgType type, uint32_t count) {
    if (generator->place.repeats > 1)
        kg_stress_line(generator, "barrier");
    return declare_memory(generator,
                          TEXT(generator, "lds<%s>(size=%u)", kg_type_name(type), count));
}

static Access plan_shared(Generator *generator, KgType type, Shape shape, uint32_t limit) {
    Access access = {.type = type, .shape = shape};
    access.shape.granule = choose_granule(generator, shape.count);
    access.region = kg_stress_shared_region(generator, &access.shape, limit);
    access.spelt =
        spell(generator, type, limit % access.shape.granule ? 1 : access.shape.granule, 16);
    return access;
}

bool kg_stress_exchange(Generator *generator) {
    KgType type = any_type(generator);
    Shape shape = {.count = kg_stress_count(generator, type)};
    uint32_t total = generator->items * shape.count, row = shape.count << below(generator, 4);
    uint32_t padding = one_in(generator, 3) ? DWORD : 0,
             size = total + (total / row + 1) * padding + row;
    if (!claim_shared(generator, size * kg_type_bytes(type)))
        return false;
    const char *value = kg_stress_expression(generator, (Wanted){type, shape.count, IN_LANE});
    const char *lds = start_shared(generator, type, size), *result = fresh(generator, "%v");
    Access store = plan_shared(generator, type, shape, 0);
    Access load = plan_shared(generator, type, shape, 0);
    if (padding) {
        store.region = kg_stress_pad(generator, store.region, row, padding);
        load.region = kg_stress_pad(generator, load.region, row, padding);
    } else {
        KG_PUSH(generator->arena, &generator->shared, (Shared){lds, type, total});
    }
    write_store(generator, value, &store, lds, true);
    kg_stress_line(generator, one_in(generator, 3) ? "barrier(%s)" : "barrier", lds);
    const char *view = TEXT(generator, "lds_view<%s>(%s)", kg_type_name(type), lds);
    write_load(generator, result, &load, declare_memory(generator, view), true, "");
    add_register(generator, result, type, shape.count, false);
    return true;
}

// Only integers are viewed as another type: a computed NaN's bits must not show.
bool kg_stress_load_shared(Generator *generator) {
    if (!generator->shared.count)
        return false;
    Shared shared = generator->shared.items[below(generator, generator->shared.count)];
    KgType type = any_type(generator);
    type = kg_is_integer(shared.type) && type != KG_BOOL ? type : shared.type;
    uint32_t available = shared.count * kg_type_bytes(shared.type) / kg_type_bytes(type);
    uint32_t offset = below(generator, 3) * DWORD;
    if (available <= offset)
        return false;
    Shape shape = {.scalar = one_in(generator, 5)};
    shape.count = shape.scalar ? 1 : kg_stress_count(generator, type);
    Access access = plan_shared(generator, type, shape, available - offset);
    const char *view = TEXT(generator, "lds_view<%s>(%s, offset=%u, size=%u)", kg_type_name(type),
                            shared.name, offset, available - offset);
    const char *result = fresh(generator, "%v");
    write_load(generator, result, &access, declare_memory(generator, view), true, "");
    add_register(generator, result, type, shape.count, shape.scalar);
    return true;
}

// Copies an input into shared memory, as a tiled kernel would.
static const char *stage_block(Generator *generator, KgType type, uint32_t count) {
    Shape shape = {.count = (count + generator->items - 1) / generator->items};
    uint32_t size = shape.count * generator->items;
    if (shape.count * kg_type_bytes(type) > generator->dword_budget * 2 ||
        !claim_shared(generator, size * kg_type_bytes(type)))
        return NULL;
    const char *staged = fresh(generator, "%v");
    kg_stress_load(generator, staged, type, shape.count, "");
    const char *lds = start_shared(generator, type, size);
    Access store = plan_shared(generator, type, shape, 0);
    write_store(generator, staged, &store, lds, true);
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
    return declare_memory(generator,
                          user_text(generator, input, size, below(generator, 3) * DWORD));
}

static const char *send_keys(Generator *generator) {
    if (!one_in(generator, 3))
        return hints(generator);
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
    bool shared = one_in(generator, 3) && claim_shared(generator, size * kg_type_bytes(type));
    if (!shared && output->align < DWORD)
        return false;
    const char *value = fresh(generator, "%v"), *name = kg_type_name(type);
    kg_stress_line(generator, "%s = assign<%s>(%s, count=%u)", value, name,
                   kg_stress_expression(generator, (Wanted){type, count, IN_LANE}), count);
    if (type == KG_F64) // a block pairs the halves of different lanes, so a NaN's bits would show
        kg_stress_line(generator, "%s = assign<f64>(%s == %s ? %s : 1.5)", value, value, value,
                       value);
    if (shared) {
        const char *lds = start_shared(generator, type, size);
        kg_stress_line(generator, "send_store<%s>(%s, %s, %%wave * %u)", name, value, lds, block);
        kg_stress_line(generator, "barrier");
        KG_PUSH(generator->arena, &generator->shared, (Shared){lds, type, size});
        kg_stress_load_shared(generator);
        return true;
    }
    uint32_t offset = (uint32_t)kg_round_up(output->used, DWORD);
    output->used = offset + size * generator->grid[0] * generator->grid[1];
    const char *extent = kg_stress_size(generator, output->used - offset);
    const char *user = declare_memory(generator, user_text(generator, output, extent, offset));
    kg_stress_line(generator, "send_store<%s>(%s, %s, (%%gx * %u + %%gy) * %u + %%wave * %u%s)",
                   name, value, user, generator->grid[1], size, block, send_keys(generator));
    return true;
}

bool kg_stress_send(Generator *generator) {
    KgType type = any_type(generator);
    if (!has_whole_waves(generator) || !generator->place.unmasked || type == KG_BOOL)
        return false;
    uint32_t count = (uint32_t)kg_round_up(kg_stress_count(generator, type), kg_type_packing(type));
    return (one_in(generator, 2) ? send_load : send_store)(generator, type, count);
}
