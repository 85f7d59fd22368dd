#include "launch/layout.h"

#include "ir/evaluate.h"

enum { LDS_ALIGNMENT = 16, MAX_LDS_SIZE = 1 << 30 };

typedef struct Uses {
    KgKernel *kernel;
    KgWalk walk;
    bool *used;           // by symbol id
    unsigned lds_atomics; // their widths, each its own bit
} Uses;

static Uses no_uses(KgKernel *kernel, KgArena *arena) {
    return (Uses){.kernel = kernel,
                  .walk = {.kernel = kernel, .arena = arena},
                  .used = KG_NEW_ARRAY(arena, bool, kernel->symbols.count)};
}

static void use_expr(Uses *uses, KgExpr root) {
    if (!kg_has(uses->kernel, root, KG_HAS_PARAMETER))
        return;
    const KgIds *order = kg_walk(&uses->walk, root);
    KG_FOR_EACH (const KgExpr, expr, order)
        if (kg_term(uses->kernel, *expr).op == KG_SYMBOL)
            uses->used[kg_symbol_id(uses->kernel, *expr)] = true;
}

static void use_value(void *data, KgNode *node, const KgField *field, KgExpr *value) {
    (void)node;
    (void)field;
    use_expr(data, *value);
}

static void use_parameters(void *data, KgNode *node) {
    Uses *uses = data;
    kg_visit_values(node, use_value, uses);
    if (node->kind == KG_DIM_USER)
        use_expr(uses, node->dimension.base);
    if (node->kind != KG_EDGE_TILE && node->kind != KG_EDGE_FLATTEN)
        return;
    const KgIds *factors =
        node->kind == KG_EDGE_TILE ? &node->edge.destinations : &node->edge.sources;
    for (uint32_t i = 1; i < factors->count; i++)
        use_expr(uses, kg_dimension_size(uses->kernel, factors->items[i], 0));
}

static void add_place(KgPlaces *layout, KgArena *arena, KgExpr symbol, uint32_t size,
                      uint32_t alignment) {
    uint32_t offset = (uint32_t)kg_round_up(layout->size, alignment);
    KG_PUSH(arena, &layout->places, (KgPlace){symbol, offset, size});
    kg_map_put(arena, &layout->numbers, symbol, layout->places.count);
    layout->size = offset + size;
}

static void add_slot(KgPlaces *layout, KgArena *arena, const KgKernel *kernel, KgExpr symbol) {
    uint32_t size = (uint32_t)kg_max(kg_type_bytes(kg_type_of(kernel, symbol)), 4);
    add_place(layout, arena, symbol, size, size);
}

KgPlaces kg_argument_layout(KgKernel *kernel, KgArena *arena) {
    KgPlaces layout = {0};
    Uses uses = no_uses(kernel, arena);
    kg_visit_nodes(&kernel->coordinates, use_parameters, &uses);
    kg_visit_nodes(&kernel->control, use_parameters, &uses);
    KG_FOR_EACH (KgNode *const, node, &kernel->arguments)
        add_slot(&layout, arena, kernel, (*node)->result);
    KG_FOR_EACH (KgNode *const, node, &kernel->parameters)
        if (uses.used[kg_symbol_id(kernel, (*node)->result)])
            add_slot(&layout, arena, kernel, (*node)->result);
    return layout;
}

KgPlaces kg_parameter_layout(const KgKernel *kernel, KgArena *arena) {
    KgPlaces layout = {0};
    KG_FOR_EACH (KgNode *const, node, &kernel->parameters)
        add_slot(&layout, arena, kernel, (*node)->result);
    return layout;
}

uint64_t kg_slot_bits(KgType type, uint64_t bits) {
    bool widened = kg_is_signed(type) && kg_type_bits(type) < 32;
    return widened ? (uint32_t)kg_sign_extend(bits, kg_type_bits(type)) : bits;
}

static void use_memory(void *data, KgNode *node) {
    Uses *uses = data;
    if (!kg_node_is(node, KG_LOADS | KG_STORES))
        return;
    KgExpr memory = kg_stored_memory(node);
    uses->used[kg_symbol_id(uses->kernel, kg_memory_root(uses->kernel, memory))] = true;
    // A chip may need an atomic to move a scoped 64-bit element whole.
    bool atomic =
        node->kind == KG_OP_ATOMIC || (node->access.scope && kg_type_bits(node->type) == 64);
    if (atomic && kg_declaration(uses->kernel, memory)->kind != KG_DIM_USER)
        uses->lds_atomics |= kg_type_bits(node->type);
}

bool kg_lds_layout(KgKernel *kernel, KgArena *arena, KgPlaces *layout) {
    *layout = (KgPlaces){0};
    Uses uses = no_uses(kernel, arena);
    kg_visit_nodes(&kernel->control, use_memory, &uses);
    KG_FOR_EACH (KgNode *const, item, &kernel->coordinates) {
        const KgNode *node = *item;
        if (node->kind != KG_DIM_LDS || !uses.used[kg_symbol_id(kernel, node->result)])
            continue;
        uint64_t count;
        bool known = kg_known_size(kernel, node->dimension.size, &count);
        if (!known || kg_bytes_of(node->type, count) > MAX_LDS_SIZE - layout->size) {
            kg_error(kernel->context, node->location, "on a target, the size of '%s' must %s",
                     kg_symbol_name(kernel, node->result),
                     known ? "fit in shared memory" : "be a constant");
            return false;
        }
        add_place(layout, arena, node->result, (uint32_t)kg_bytes_of(node->type, count),
                  LDS_ALIGNMENT);
    }
    if (uses.lds_atomics & 16) // they update the whole dword
        layout->size = (uint32_t)kg_round_up(layout->size, 4);
    if (uses.lds_atomics & 64) {
        layout->lock = (uint32_t)kg_round_up(kg_max(layout->size, 1), 4);
        layout->size = layout->lock + 4;
    }
    return true;
}
