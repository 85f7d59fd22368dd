// arrange-lds: gives each dense two-dimensional `lds` the layout with the fewest bank conflicts.
//
// It finds where the lanes of the first wave make each access, and tries swizzles, which cost no
// room, and then paddings, in units that keep every access as wide as it was. Where a wave reads
// short rows as a block, and the chip has messages for blocks, the tile is cut into panels that
// make those rows neighbours. Every layout is one to one, so the model only decides how fast the
// kernel is. The `split` and the `join` become `map` edges.
//
// A tile that TDM copies can only be padded, and one that is loaded directly stays as it is.
#include "analysis/route.h"
#include "passes/tensor/copies.h"
#include "passes/tensor/crossings.h"
#include "passes/tensor/survey.h"

enum { MAX_LANES = 64, MAX_BANKS = 64, MAX_SHIFT = 4, MAX_PADDING = 4, MAX_STEPS = 1 << 14 };
enum { NARROW_BANKS = 32 }; // that GFX has for stores and for reads of a dword

// Where each lane starts an access, and how much it moves there.
typedef struct Pattern {
    uint32_t rows[MAX_LANES], columns[MAX_LANES];
    uint32_t width, pieces;
    uint32_t panel; // if not 0, lanes read rows of this many columns, one after another
    bool store;
} Pattern;

// A row is `pitch` elements after the last, and a panel `panel_pitch`.
typedef struct Arrangement {
    uint32_t panel, panel_pitch, pitch;
    Swizzle swizzle;
} Arrangement;

typedef struct Memory {
    KgNode *edges[2]; // for loads and for stores
    uint32_t rows, columns;
    KG_VECTOR(Pattern) patterns;
    bool irregular, by_tdm, direct, turned;
} Memory;

typedef struct Arranger {
    const KgPassRun *run;
    KgKernel *kernel;
    KgRoutes routes;
    uint32_t wave, lanes;
    KG_VECTOR(Memory) memories;
    KgMap places; // by lds: its place among the memories, plus one
    KgIds given;  // by the `unroll` and `set_coordinate` around the access in hand
} Arranger;

typedef struct Probe {
    const Arranger *arranger;
    const KgNode *access;
    uint32_t lane, element, steps;
} Probe;

static uint32_t size_or_one(KgKernel *kernel, KgExpr dimension) {
    return (uint32_t)kg_max(kg_tensor_size(kernel, dimension), 1);
}

// The digit at `position` of a number with these factors.
static uint32_t digit_of(KgKernel *kernel, const KgIds *factors, uint32_t position,
                         uint32_t value) {
    for (uint32_t i = factors->count - 1; i > position; i--)
        value /= size_or_one(kernel, factors->items[i]);
    return position ? value % size_or_one(kernel, factors->items[position]) : value;
}

// With 0 for all that is the same in the wave. An edge that it cannot follow uses up the steps.
static uint32_t locate(Probe *probe, KgExpr dimension) {
    KgKernel *kernel = probe->arranger->kernel;
    const KgIds *elements = &probe->access->access.elements;
    const KgNode *node = kg_declaration(kernel, dimension);
    for (uint32_t i = 0; i < elements->count; i++)
        if (elements->items[i] == dimension)
            return probe->element ? digit_of(kernel, elements, i, probe->element) : 0;
    if (++probe->steps >= MAX_STEPS || lists(&probe->arranger->given, dimension))
        return 0;
    if (node->kind == KG_DIM_WORKITEM)
        return probe->lane / (node->dimension.axis ? kg_workgroup_extent(kernel, 0) : 1) /
               (node->dimension.axis > 1 ? kg_workgroup_extent(kernel, 1) : 1) %
               kg_workgroup_extent(kernel, node->dimension.axis);
    if (kg_node_is(node, KG_HARDWARE) || node->kind == KG_DIM_FOR_LOOP)
        return node->kind == KG_DIM_LANE ? probe->lane : 0;
    bool store = kg_node_is(probe->access, KG_STORES);
    KgStep step = kg_step(&probe->arranger->routes, dimension, store);
    KgKind kind = step.edge->kind, unpacks = store ? KG_EDGE_TILE : KG_EDGE_FLATTEN;
    if (kind == unpacks)
        return digit_of(
            kernel, kind == KG_EDGE_TILE ? &step.edge->edge.destinations : &step.edge->edge.sources,
            step.position, locate(probe, step.inputs->items[0]));
    if (kind != KG_EDGE_TILE && kind != KG_EDGE_FLATTEN && kind != KG_EDGE_PASS_THROUGH)
        probe->steps = MAX_STEPS;
    uint32_t value = 0;
    KG_FOR_EACH (const KgExpr, input, step.inputs)
        value = (value ? value * size_or_one(kernel, *input) : 0) + locate(probe, *input);
    return value;
}

static const KgIds *axes_of(const KgNode *edge) {
    return edge->kind == KG_EDGE_SPLIT ? &edge->edge.destinations : &edge->edge.sources;
}

static bool find_pattern(const Arranger *arranger, const Memory *memory, const KgNode *access,
                         Pattern *pattern) {
    const KgChip *chip = arranger->run->chip;
    const KgExpr *axes = axes_of(memory->edges[pattern->store])->items;
    uint32_t count = (uint32_t)kg_access_count(arranger->kernel, access), row = 0;
    Probe probe = {.arranger = arranger, .access = access};
    for (; probe.lane < arranger->lanes; probe.lane++) {
        pattern->rows[probe.lane] = locate(&probe, axes[0]);
        pattern->columns[probe.lane] = locate(&probe, axes[1]);
    }
    for (probe.lane = 0, probe.element = 1; probe.element < count; probe.element++)
        if ((row = locate(&probe, axes[0])) != pattern->rows[0] ||
            locate(&probe, axes[1]) != pattern->columns[0] + probe.element ||
            probe.element == widest_run(chip, access->type))
            break;
    pattern->width = 1U << (kg_bit_length(probe.element) - 1);
    pattern->pieces = count / pattern->width;
    uint32_t along = 1;
    while (along < arranger->lanes && pattern->rows[along] == pattern->rows[0] &&
           pattern->columns[along] == pattern->columns[0] + along * pattern->width)
        along++;
    if (kg_chip_has(chip, KG_FEATURE_DPAS) && !pattern->store &&
        pattern->width * kg_memory_bits(access->type) == 32 && along > 1 &&
        row == pattern->rows[0] + arranger->lanes / along &&
        memory->columns % (along * pattern->width) == 0)
        pattern->panel = along * pattern->width;
    return probe.steps < MAX_STEPS;
}

static void note_access(Arranger *arranger, const KgNode *node, const KgNode *side) {
    uint32_t place = kg_map_get(&arranger->places, kg_tensor_buffer(arranger->kernel, side));
    if (!place)
        return;
    Memory *memory = &arranger->memories.items[place - 1];
    KgExpr lds = side->access.memory;
    Pattern pattern = {.store = kg_node_is(side, KG_STORES)};
    memory->by_tdm |= node->kind == KG_OP_TDM_TO_LDS;
    memory->direct |= node->kind == KG_OP_DIRECT_TO_LDS;
    memory->turned |= node->kind == KG_OP_LOAD_LDS_TILE && node->access.turn.transposed;
    memory->irregular |= !kg_node_is(side, KG_ROUTED) || side->packed ||
                         kind_of(arranger->kernel, lds) != KG_DIM_LDS ||
                         lists(&arranger->given, lds) || lists(&side->access.elements, lds) ||
                         (!kg_is_transfer(node) && !find_pattern(arranger, memory, side, &pattern));
    if (!kg_is_transfer(node))
        KG_PUSH(arranger->run->arena, &memory->patterns, pattern);
}

static void find_patterns(Arranger *arranger, const KgRegion *region) {
    KgArena *arena = arranger->run->arena;
    KG_FOR_EACH (KgNode *const, item, region) {
        const KgNode *node = *item;
        bool binds = node->kind == KG_OP_UNROLL || node->kind == KG_OP_SET_COORDINATE;
        if (binds)
            KG_PUSH(arena, &arranger->given, node->group.dimension);
        const KgRegion *inner;
        for (unsigned index = 0; (inner = kg_node_region(node, index)); index++)
            find_patterns(arranger, inner);
        arranger->given.count -= binds;
        KgNode sides[2];
        for (unsigned i = kg_tensor_sides(node, sides); i--;)
            note_access(arranger, node, &sides[i]);
    }
}

static uint32_t address_of(const Arrangement *layout, uint32_t row, uint32_t column) {
    if (layout->panel)
        return column / layout->panel * layout->panel_pitch + row * layout->panel +
               column % layout->panel;
    return row * layout->pitch + swizzled(layout->swizzle, row, column);
}

static KgExpr address_expr(KgKernel *kernel, const Arrangement *layout, KgExpr row, KgExpr column) {
    if (layout->panel)
        return kg_tensor_scale_add(
            kernel, with(kernel, KG_DIVIDE, column, layout->panel), layout->panel_pitch,
            kg_tensor_scale_add(kernel, row, layout->panel,
                                with(kernel, KG_REMAINDER, column, layout->panel)));
    return kg_tensor_scale_add(kernel, row, layout->pitch,
                               kg_tensor_swizzle(kernel, layout->swizzle, row, column));
}

// The extra cycles of lanes that are served together. Those that want the same dword share it.
static uint32_t conflicts_among(const uint32_t *dwords, uint64_t lanes, uint32_t length,
                                uint32_t banks) {
    uint32_t demand[MAX_BANKS] = {0}, most = 1;
    for (uint64_t rest = lanes; rest; rest &= rest - 1) {
        uint32_t dword = dwords[kg_trailing_zeros(rest)];
        uint64_t later = rest & (rest - 1);
        while (later && dwords[kg_trailing_zeros(later)] != dword)
            later &= later - 1;
        for (uint32_t i = 0; !later && i < length; i++)
            most = (uint32_t)kg_max(most, ++demand[(dword + i) % banks]);
    }
    return most - 1;
}

// GFX serves as many lanes together as fill the banks once, and in waves of 64 is reported to
// group those of a 16-byte read in fours that lie apart.
static uint64_t lanes_served(uint32_t group, uint32_t size, bool wide_read) {
    static const uint32_t eights[] = {0x00f0000f, 0x000f00f0, 0xf0000f00, 0x0f00f000};
    static const uint32_t sixteens[] = {0x0ff0f00f, 0xf00f0ff0};
    if (!wide_read)
        return kg_low_mask(size) << group * size;
    return (uint64_t)(size == 8 ? eights[group % 4] : sixteens[group % 2])
           << group * size / 32 * 32;
}

// Xe serves one dword of all lanes at a time. A run of six-bit elements moves in three parts.
static uint32_t conflicts_of(const Arranger *arranger, const Pattern *pattern,
                             const Arrangement *layout, uint32_t bits) {
    const KgChip *chip = arranger->run->chip;
    uint32_t dwords[MAX_LANES], whole = (pattern->width * bits + 31) / 32, total = 0;
    uint64_t all = kg_low_mask(arranger->lanes);
    if (!chip->lds_banks || pattern->panel)
        return 0;
    for (uint32_t lane = 0; lane < arranger->lanes; lane++)
        dwords[lane] = address_of(layout, pattern->rows[lane], pattern->columns[lane]) * bits / 32;
    if (chip->family == KG_FAMILY_XE)
        return conflicts_among(dwords, all, 1, chip->lds_banks) * whole * pattern->pieces;
    uint32_t length = whole & -whole;
    uint32_t banks = pattern->store || length == 1 ? NARROW_BANKS : chip->lds_banks;
    uint32_t size = banks / length;
    for (uint32_t group = 0; group * size < arranger->lanes; group++)
        total += conflicts_among(
            dwords,
            lanes_served(group, size, length == 4 && !pattern->store && arranger->wave == 64) & all,
            length, banks);
    return total * (whole / length) * pattern->pieces;
}

typedef struct Choice {
    const Arranger *arranger;
    const Memory *memory;
    KgType type;
    uint64_t room; // in elements
    Arrangement best;
    uint64_t conflicts;
} Choice;

static uint32_t size_of(const Memory *memory, const Arrangement *layout) {
    return layout->panel ? memory->columns / layout->panel * layout->panel_pitch
                         : memory->rows * layout->pitch;
}

static void offer(Choice *choice, Arrangement layout) {
    uint64_t conflicts = 0;
    if (!choice->conflicts || size_of(choice->memory, &layout) > choice->room)
        return;
    KG_FOR_EACH (const Pattern, pattern, &choice->memory->patterns)
        conflicts += conflicts_of(choice->arranger, pattern, &layout, kg_memory_bits(choice->type));
    if (conflicts < choice->conflicts) {
        choice->best = layout;
        choice->conflicts = conflicts;
    }
}

// The lanes of a transposing read take several neighbouring chunks of a row, which move together.
static void offer_swizzles(Choice *choice, uint32_t unit) {
    const Memory *memory = choice->memory;
    uint32_t span = choice->arranger->run->chip->lds_banks * 32 >>
                    (kg_bit_length(kg_memory_bits(choice->type)) - 1);
    do {
        uint32_t chunks = memory->columns % unit ? 1 : memory->columns / unit;
        chunks = (uint32_t)kg_min(chunks & -chunks, span / unit);
        for (uint32_t shift = 0; shift <= MAX_SHIFT && chunks > 1; shift++)
            offer(choice, (Arrangement){.pitch = memory->columns, {unit, chunks, 1U << shift}});
        unit *= 2;
    } while (memory->turned && unit < span);
}

static void choose(Choice *choice) {
    const Memory *memory = choice->memory;
    const KgChip *chip = choice->arranger->run->chip;
    uint32_t dword = choice->type == KG_BOOL ? 4 : kg_type_packing(choice->type), unit = dword,
             panel = 0;
    KG_FOR_EACH (const Pattern, pattern, &memory->patterns) {
        unit = (uint32_t)kg_max(unit, pattern->width);
        panel = pattern->panel ? pattern->panel : panel;
    }
    if (panel && panel < memory->columns) {
        for (uint32_t pad = 0; pad <= MAX_PADDING; pad++)
            offer(choice,
                  (Arrangement){.panel = panel, .panel_pitch = memory->rows * panel + pad * dword});
        return;
    }
    offer(choice, (Arrangement){.pitch = memory->columns});
    if (panel)
        return;
    // On Xe a wide access need not be aligned, and there are no registers for a swizzle's
    // addresses.
    bool xe = chip->family == KG_FAMILY_XE;
    if (!xe && !memory->by_tdm)
        offer_swizzles(choice, unit);
    uint32_t step = xe ? dword : unit;
    for (uint32_t pad = step; pad <= MAX_PADDING * step; pad += step)
        if (!memory->by_tdm ||
            tdm_can_pad(kg_bytes_of(choice->type, memory->columns), kg_bytes_of(choice->type, pad)))
            offer(choice, (Arrangement){.pitch = memory->columns + pad});
}

static bool arrange(const Arranger *arranger, const Memory *memory, uint64_t *spare_bytes) {
    KgKernel *kernel = arranger->kernel;
    KgNode *lds = kg_declaration(kernel, memory->edges[0]->edge.sources.items[0]);
    uint32_t dense = memory->rows * memory->columns;
    Choice choice = {.arranger = arranger,
                     .memory = memory,
                     .type = lds->type,
                     .room = dense + *spare_bytes * 8 / kg_memory_bits(lds->type),
                     .conflicts = UINT64_MAX};
    if (memory->irregular || memory->direct) {
        kg_remark_missed(arranger->run->watch, lds->location, "'%s' is %s",
                         kg_symbol_name(kernel, lds->result),
                         memory->irregular ? "also reached in a way that the pass cannot follow"
                                           : "loaded directly, which fixes its layout");
        return false;
    }
    choose(&choice);
    const Arrangement *best = &choice.best;
    if (choice.conflicts)
        kg_remark_missed(arranger->run->watch, lds->location,
                         "no layout that was tried frees '%s' of bank conflicts",
                         kg_symbol_name(kernel, lds->result));
    if (!best->panel && !best->swizzle.chunks && best->pitch == memory->columns)
        return false;
    kg_remark(arranger->run->watch, lds->location, "'%s' is %s",
              kg_symbol_name(kernel, lds->result),
              best->panel            ? "cut into panels"
              : best->swizzle.chunks ? "swizzled"
                                     : "padded");
    for (unsigned store = 0; store < 2; store++) {
        KgNode *edge = memory->edges[store];
        edge->edge.index =
            address_expr(kernel, best, axes_of(edge)->items[0], axes_of(edge)->items[1]);
        edge->kind = KG_EDGE_MAP;
    }
    lds->dimension.size = number(kernel, size_of(memory, best));
    *spare_bytes -= kg_min(kg_round_up(kg_bytes_of(lds->type, size_of(memory, best) - dense), 16),
                           *spare_bytes);
    return true;
}

// Loads and stores must see the same rows, of whole bytes and without gaps.
static bool is_dense(Arranger *arranger, KgExpr lds, Memory *memory) {
    KgKernel *kernel = arranger->kernel;
    KgType type = kg_declaration(kernel, lds)->type;
    for (unsigned store = 0; store < 2; store++) {
        KgStep step = kg_step(&arranger->routes, lds, store);
        if (!step.edge || step.rival || step.edge->kind != (store ? KG_EDGE_JOIN : KG_EDGE_SPLIT) ||
            step.inputs->count != 2)
            return false;
        const KgExpr *axes = step.inputs->items;
        uint32_t rows = kg_tensor_size(kernel, axes[0]), columns = kg_tensor_size(kernel, axes[1]);
        if (!rows || !columns || (uint64_t)rows * columns != kg_tensor_size(kernel, lds) ||
            kg_bytes_of(type, (uint64_t)rows * columns) > arranger->run->chip->lds_size ||
            columns % kg_byte_group(type) || (store && rows != memory->rows) ||
            !is_number(kernel, kg_declaration(kernel, axes[0])->dimension.stride, columns) ||
            !is_number(kernel, kg_declaration(kernel, axes[1])->dimension.stride, 1))
            return false;
        memory->edges[store] = (KgNode *)step.edge;
        memory->rows = rows;
        memory->columns = columns;
    }
    return true;
}

static bool arrange_lds(const KgPassRun *run) {
    KgKernel *kernel = run->kernel;
    uint64_t used = kg_tensor_lds_bytes(kernel);
    if (!used)
        return false;
    if (!run->chip) {
        kg_remark_missed(run->watch, kernel->location, "the pass needs a target: give -mcpu");
        return false;
    }
    Arranger arranger = {
        .run = run, .kernel = kernel, .routes = kg_find_routes(kernel, run->arena)};
    arranger.wave = kg_chip_wave(run->chip, kg_wave_size(kernel), kg_workgroup_size(kernel));
    arranger.lanes = (uint32_t)kg_min(arranger.wave, kg_workgroup_size(kernel));
    KgMap crossed = kg_tensor_crossed_memories(kernel, &arranger.routes, run->arena);
    KG_FOR_EACH (KgNode *const, node, &kernel->coordinates) {
        Memory memory = {.irregular = kg_map_get(&crossed, (*node)->result)};
        if ((*node)->kind != KG_DIM_LDS || !arranger.lanes ||
            !is_dense(&arranger, (*node)->result, &memory))
            continue;
        KG_PUSH(run->arena, &arranger.memories, memory);
        kg_map_put(run->arena, &arranger.places, (*node)->result, arranger.memories.count);
    }
    if (arranger.memories.count)
        find_patterns(&arranger, &kernel->control);
    uint64_t spare_bytes = run->chip->lds_size - kg_min(used, run->chip->lds_size);
    bool changed = false;
    KG_FOR_EACH (const Memory, memory, &arranger.memories)
        changed |= arrange(&arranger, memory, &spare_bytes);
    return changed;
}

const KgPass kg_arrange_lds_pass = {"arrange-lds",
                                    "swizzle or pad LDS tiles against bank conflicts", arrange_lds,
                                    .needs_launch = true};
