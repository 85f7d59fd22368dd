// Where a launch's buffers lie, and the argument block that points to them.
#include "launch/launch.h"

enum { ADDRESS_SPACING_BITS = 36 };

// A buffer straddles a 4 GiB boundary and is no better aligned than promised, so that code that
// drops a carry, or assumes more, goes wrong.
static uint64_t choose_address(uint32_t position, uint64_t size, uint64_t alignment) {
    uint64_t boundary = (uint64_t)(position + 1) << ADDRESS_SPACING_BITS;
    return boundary - size / 2 / (2 * alignment) * (2 * alignment) - alignment;
}

typedef struct Stores {
    const KgLaunch *launch;
    bool *stored; // by position
} Stores;

static void note_store(void *data, KgNode *node) {
    Stores *stores = data;
    const KgKernel *kernel = stores->launch->kernel;
    if (!kg_walks_backwards(node))
        return;
    KgExpr root = kg_memory_root(kernel, node->access.memory);
    if (kg_type_of(kernel, root) == KG_POINTER)
        stores->stored[stores->launch->values[kg_symbol_id(kernel, root)]] = true;
}

static bool may_share(const Stores *stores, uint32_t first, uint32_t second) {
    const KgLaunch *launch = stores->launch;
    KgNode *const *parameters = launch->kernel->parameters.items;
    const KgCommandArgument *arguments = launch->arguments->items;
    if (!(stores->stored[first] || stores->stored[second]) ||
        (parameters[first]->parameter.may_alias && parameters[second]->parameter.may_alias))
        return true;
    kg_error(launch->kernel->context, parameters[second]->location,
             "the launch is refused: '$%s' and '$%s' are one buffer that is stored to, so both "
             "must be marked 'may_alias'",
             arguments[first].name, arguments[second].name);
    return false;
}

bool kg_launch_place_buffers(const KgLaunch *launch) {
    const KgArguments *arguments = launch->arguments;
    Stores stores = {launch, KG_NEW_ARRAY(launch->arena, bool, arguments->count)};
    kg_visit_nodes(&launch->kernel->control, note_store, &stores);
    KG_FOR_EACH (const KgCommandArgument, argument, arguments)
        if (argument->array)
            argument->array->buffer.address = 0;
    for (uint32_t i = 0; i < arguments->count; i++) {
        const KgCommandArgument *argument = &arguments->items[i];
        if (!argument->array)
            continue;
        KgBuffer *buffer = &argument->array->buffer;
        for (uint32_t other = 0; buffer->address && other < i; other++)
            if (arguments->items[other].array == argument->array && !may_share(&stores, other, i))
                return false;
        uint64_t alignment = kg_max(launch->kernel->parameters.items[i]->parameter.align,
                                    kg_unit_bytes(argument->pointee));
        if (!buffer->address)
            buffer->name = argument->name;
        if (!buffer->address || buffer->address % alignment)
            buffer->address = choose_address(i, buffer->size, alignment);
    }
    return true;
}

static void fill_slot(const KgLaunch *launch, KgDispatch *dispatch, const KgPlace *place) {
    KgType type = kg_type_of(launch->kernel, place->symbol);
    KgSlot slot = {
        kg_format(launch->arena, "%s", kg_symbol_name(launch->kernel, place->symbol) + 1),
        place->offset, place->size, NULL};
    uint64_t bits = kg_slot_bits(type, kg_launch_value(launch, place->symbol));
    if (type == KG_POINTER) {
        KgArray *array = kg_launch_pointer(launch, place->symbol)->array;
        slot.buffer = array ? &array->buffer : NULL;
        bits = array ? array->buffer.address : 0;
    }
    kg_store_bits(place->size == 8 ? KG_U64 : KG_U32, dispatch->block + place->offset, bits);
    KG_PUSH(launch->arena, &dispatch->slots, slot);
}

KgDispatch *kg_launch_dispatch(const KgLaunch *launch, const KgPlaces *layout) {
    const KgKernel *kernel = launch->kernel;
    KgArena *arena = launch->arena;
    KgDispatch *dispatch = KG_NEW(arena, KgDispatch);
    dispatch->kernel = kg_format(arena, "%s", kg_name_text(kernel->context, kernel->name) + 1);
    for (uint32_t axis = 0; axis < 3; axis++) {
        dispatch->grid[axis] = launch->grid[axis];
        dispatch->workgroup[axis] = kg_workgroup_extent(kernel, axis);
    }
    dispatch->wave = launch->wave;
    dispatch->block = kg_allocate(arena, layout->size, 1);
    dispatch->block_size = layout->size;
    KG_FOR_EACH (const KgPlace, place, &layout->places)
        fill_slot(launch, dispatch, place);
    // A shared buffer has the name of the first argument that holds it.
    KG_FOR_EACH (const KgCommandArgument, argument, launch->arguments)
        if (argument->array && argument->array->buffer.name == argument->name)
            KG_PUSH(arena, &dispatch->buffers, &argument->array->buffer);
    return dispatch;
}
