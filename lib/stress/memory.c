// Random loads and stores. Inputs are never stored to, and each store has a stretch of an
// output to itself, so only shared memory and deliberate reloads need barriers.
#include "stress/generator.h"

enum { DWORD = 4 };

// Mostly the longest run that could move as one. A shorter one is a near miss for load-packed.
static uint32_t choose_granule(Generator *generator, KgType type, const Shape *shape) {
    uint32_t longest = shape->count & -shape->count, least = shape->store ? kg_byte_group(type) : 1;
    return one_in(generator, 3) ? (uint32_t)kg_max(longest >> (1 + below(generator, 2)), least)
                                : longest;
}

static bool can_pack(KgType type, uint32_t granule) {
    return kg_type_packing(type) > 1 && granule % kg_type_packing(type) == 0;
}

const char *kg_stress_spell(Generator *generator, KgType type, bool packs) {
    return packs && one_in(generator, 3) ? kg_types[type].packed_name : kg_type_name(type);
}

const char *kg_stress_hints(Generator *generator) {
    static const char *const keys[] = {", cache=streaming", ", scope=workgroup", ", scope=device"};
    return one_in(generator, 8) ? ONE_OF(generator, keys) : "";
}

const char *kg_stress_user(Generator *generator, const Pointer *pointer, const char *size,
                           uint32_t offset) {
    return TEXT(generator, "user(%s%s%s%s%s)", pointer->name, size ? ", size=" : "",
                size ? size : "", offset ? ", offset=" : "",
                offset ? kg_stress_size(generator, offset) : "");
}

Access kg_stress_plan_global(Generator *generator, KgType type, Shape shape) {
    Pointer *pointer = kg_stress_pointer(generator, type, shape.store);
    Access access = {.type = type, .shape = shape};
    uint32_t granule = access.shape.granule = choose_granule(generator, type, &shape);
    access.region = kg_stress_global_region(generator, &access.shape);
    bool in_bytes = shape.store && !kg_type_bytes(type), skewed = !in_bytes && one_in(generator, 8);
    uint32_t offset = (uint32_t)kg_round_up(pointer->used, 16) + below(generator, 2) * 16 + skewed;
    uint32_t size = access.region.extent;
    if (shape.store)
        pointer->used = offset + size;
    if (size > granule && !in_bytes && one_in(generator, 10)) {
        size--;
        skewed = true;
    }
    bool sized = !access.region.strided || one_in(generator, 4);
    access.user =
        kg_stress_user(generator, pointer, sized ? kg_stress_size(generator, size) : NULL, offset);
    access.packs = !skewed && pointer->align >= DWORD && can_pack(type, granule);
    return access;
}

const char *kg_stress_memory(Generator *generator, const char *declaration) {
    const char *memory = fresh(generator, "%m");
    kg_stress_coordinate(generator, "%s = %s", memory, declaration);
    return memory;
}

static const char *operation_of(const Shape *shape, bool shared) {
    return shape->count > 1 ? (shared ? "lds_tile" : "tiled") : shape->scalar ? "sgpr" : "vgpr";
}

void kg_stress_write_load(Generator *generator, const char *result, const Access *access,
                          const char *memory, bool shared, const char *keys) {
    const char *spelt = kg_stress_spell(generator, access->type, access->packs);
    kg_stress_connect(generator, memory, access->region.index, false);
    kg_stress_line(generator, "%s = load_%s<%s>(%s%s%s%s)", result,
                   operation_of(&access->shape, shared), spelt, memory, access->shape.elements,
                   keys, kg_stress_hints(generator));
}

void kg_stress_write_store(Generator *generator, const char *value, const Access *access,
                           const char *memory, bool shared) {
    const char *spelt = kg_stress_spell(generator, access->type, access->packs);
    kg_stress_connect(generator, memory, access->region.index, true);
    kg_stress_line(generator, "store_%s<%s>(%s, %s%s%s)", operation_of(&access->shape, shared),
                   spelt, value, memory, access->shape.elements, kg_stress_hints(generator));
}

const char *kg_stress_fill(Generator *generator, KgType type, Spread spread) {
    if (!one_in(generator, 3))
        return "";
    return TEXT(generator, ", fill=%s",
                one_in(generator, 2) ? kg_stress_edge_value(generator, type)
                                     : kg_stress_expression(generator, (Wanted){type, 1, spread}));
}

void kg_stress_load(Generator *generator, const char *result, KgType type, uint32_t count,
                    const char *keys) {
    Access access = kg_stress_plan_global(generator, type, (Shape){.count = count});
    kg_stress_write_load(generator, result, &access, kg_stress_memory(generator, access.user),
                         false, keys);
}

void kg_stress_store(Generator *generator, const char *value, KgType type, uint32_t count) {
    Access access = kg_stress_plan_global(generator, type, (Shape){.count = count, .store = true});
    kg_stress_write_store(generator, value, &access, kg_stress_memory(generator, access.user),
                          false);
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
    kg_stress_load(generator, result, type, count, kg_stress_fill(generator, type, IN_LANE));
    if (gathers)
        close_region(generator);
    add_register(generator, result, type, count, false);
    return true;
}

bool kg_stress_load_scalar(Generator *generator) {
    KgType type = any_type(generator);
    const char *result = fresh(generator, "%s");
    Access access = kg_stress_plan_global(generator, type, (Shape){.count = 1, .scalar = true});
    kg_stress_write_load(generator, result, &access, kg_stress_memory(generator, access.user),
                         false, kg_stress_fill(generator, type, IN_WAVE));
    add_register(generator, result, type, 1, true);
    return true;
}

bool kg_stress_store_and_reload(Generator *generator) {
    KgType type = any_type(generator);
    bool scalar = kg_type_bytes(type) && one_in(generator, 3);
    uint32_t count = scalar ? 1 : kg_stress_count(generator, type);
    Spread spread = scalar && !generator->place.has_lane ? IN_WAVE : IN_LANE;
    const char *value = kg_stress_expression(generator, (Wanted){type, count, spread});
    Access access = kg_stress_plan_global(generator, type,
                                          (Shape){.count = count, .scalar = scalar, .store = true});
    const char *memory = kg_stress_memory(generator, access.user), *result = fresh(generator, "%v");
    kg_stress_write_store(generator, value, &access, memory, false);
    if (one_in(generator, 3))
        return true;
    bool crosses = generator->place.together && one_in(generator, 2);
    if (crosses) {
        kg_stress_line(generator, one_in(generator, 2) ? "barrier(%s)" : "barrier", memory);
        open_as_neighbour(generator, TEXT(generator, "%u - %%tx", generator->workgroup[0] - 1));
    }
    kg_stress_write_load(generator, result, &access, kg_stress_memory(generator, access.user),
                         false, "");
    if (crosses) {
        close_region(generator);
        kg_stress_line(generator, "barrier");
    }
    add_register(generator, result, type, count, scalar);
    return true;
}

bool kg_stress_claim_shared(Generator *generator, KgType type, uint32_t count) {
    uint32_t bytes = (uint32_t)kg_round_up(kg_bytes_of(type, count), 16);
    if (!generator->place.together || !generator->place.unmasked || bytes > generator->lds_left)
        return false;
    generator->lds_left -= bytes;
    return true;
}

// The barrier keeps a repeated store from overtaking the loads of the round before.
const char *kg_stress_start_shared(Generator *generator, KgType type, uint32_t count) {
    if (generator->place.repeats > 1)
        kg_stress_line(generator, "barrier");
    return kg_stress_memory(generator,
                            TEXT(generator, "lds<%s>(size=%u)", kg_type_name(type), count));
}

Access kg_stress_plan_shared(Generator *generator, KgType type, Shape shape, uint32_t limit) {
    Access access = {.type = type, .shape = shape};
    access.shape.granule = choose_granule(generator, type, &shape);
    access.region = kg_stress_shared_region(generator, &access.shape, limit);
    access.packs = limit % access.shape.granule == 0 && can_pack(type, access.shape.granule);
    return access;
}

bool kg_stress_share(Generator *generator) {
    KgType type = any_type(generator);
    Shape shape = {.count = kg_stress_count(generator, type), .store = true};
    uint32_t total = generator->items * shape.count, row = shape.count << below(generator, 4);
    uint32_t padding = one_in(generator, 3) ? dword_step(type) : 0,
             size = total + (total / row + 1) * padding + row;
    if (!kg_stress_claim_shared(generator, type, size))
        return false;
    const char *value = kg_stress_expression(generator, (Wanted){type, shape.count, IN_LANE});
    const char *lds = kg_stress_start_shared(generator, type, size),
               *result = fresh(generator, "%v");
    Access store = kg_stress_plan_shared(generator, type, shape, 0);
    Access load = kg_stress_plan_shared(generator, type, shape, 0);
    if (padding) {
        store.region = kg_stress_pad(generator, store.region, row, padding);
        load.region = kg_stress_pad(generator, load.region, row, padding);
    } else {
        KG_PUSH(generator->arena, &generator->shared, (Shared){lds, type, total});
    }
    kg_stress_write_store(generator, value, &store, lds, true);
    kg_stress_line(generator, one_in(generator, 3) ? "barrier(%s)" : "barrier", lds);
    const char *view = TEXT(generator, "lds_view<%s>(%s)", kg_type_name(type), lds);
    kg_stress_write_load(generator, result, &load, kg_stress_memory(generator, view), true, "");
    add_register(generator, result, type, shape.count, false);
    return true;
}

// The keys of a transposing read, or none. `count` is made to suit them.
static const char *transposition(Generator *generator, KgType type, uint32_t *count) {
    if (!has_full_mask(generator) || one_in(generator, 2))
        return "";
    uint32_t bits = kg_memory_bits(type), rows = bits == 6 ? 16 : 64 / bits;
    const char *keys = ", transposed=true";
    if (rows == 1 || generator->wave < 16 || one_in(generator, 3)) {
        bool square = bits <= 16 && one_in(generator, 2);
        rows = square ? 8 : 2 + below(generator, 3);
        keys = TEXT(generator, "%s, rows=%u, columns=%u", keys, rows,
                    square ? 8 : 1U << below(generator, 4));
    }
    *count = rows * (1 + one_in(generator, 3));
    return keys;
}

// Only integers are viewed as another type: a computed NaN's bits must not show.
bool kg_stress_load_shared(Generator *generator) {
    if (!generator->shared.count)
        return false;
    Shared shared = generator->shared.items[below(generator, generator->shared.count)];
    KgType type = any_type(generator);
    type = kg_is_integer(shared.type) && type != KG_BOOL ? type : shared.type;
    uint32_t available = shared.count * kg_memory_bits(shared.type) / kg_memory_bits(type);
    uint32_t offset = below(generator, 3) * dword_step(type);
    if (available <= offset)
        return false;
    Shape shape = {.scalar = one_in(generator, 5)};
    shape.count = shape.scalar ? 1 : kg_stress_count(generator, type);
    const char *keys = shape.scalar ? "" : transposition(generator, type, &shape.count);
    Access access = kg_stress_plan_shared(generator, type, shape, available - offset);
    const char *view = TEXT(generator, "lds_view<%s>(%s, offset=%u, size=%u)", kg_type_name(type),
                            shared.name, offset, available - offset);
    const char *result = fresh(generator, "%v");
    kg_stress_write_load(generator, result, &access, kg_stress_memory(generator, view), true, keys);
    add_register(generator, result, type, shape.count, shape.scalar);
    return true;
}

// A wave's tile is read back as any other shared memory.
bool kg_stress_transfer(Generator *generator) {
    KgType type = any_type(generator);
    Shape shape = {.scalar = generator->wave && one_in(generator, 2), .store = true};
    shape.count = kg_stress_count(generator, type) << (shape.scalar ? below(generator, 6) : 0);
    uint32_t total = shape.count * (shape.scalar ? wave_count(generator) : generator->items);
    if (!kg_stress_claim_shared(generator, type, total))
        return false;
    const char *lds = kg_stress_start_shared(generator, type, total);
    Access store = kg_stress_plan_shared(generator, type, shape, 0);
    shape = store.shape;
    shape.store = false;
    Access load = kg_stress_plan_global(generator, type, shape);
    const char *user = kg_stress_memory(generator, load.user);
    const char *spelt = kg_stress_spell(generator, type, load.packs && store.packs);
    kg_stress_connect(generator, user, load.region.index, false);
    kg_stress_connect(generator, lds, store.region.index, true);
    kg_stress_line(generator, "%s<%s>(%s, %s%s%s)",
                   shape.scalar ? "load_tiled_tdm_to_lds" : "load_tile_direct_to_lds", spelt, user,
                   lds, shape.elements,
                   shape.scalar ? "" : kg_stress_fill(generator, type, IN_LANE));
    kg_stress_line(generator, "barrier");
    KG_PUSH(generator->arena, &generator->shared, (Shared){lds, type, total});
    kg_stress_load_shared(generator);
    return true;
}
