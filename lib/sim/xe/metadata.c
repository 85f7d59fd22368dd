// Reads a kernel's entry of .ze_info, and lays out its arguments as a driver would.
#include <stdlib.h>
#include <yaml.h>

#include "sim/xe/payload.h"

enum { MAX_ARGUMENTS_SIZE = 4096, MAX_LOCAL_IDS_SIZE = 192 };

typedef struct Metadata {
    const KgDispatch *dispatch;
    Payload *payload;
    yaml_document_t document;
    // The first problem, reported once libyaml's memory is freed.
    const char *problem;
    size_t position;
} Metadata;

static void reject(Metadata *metadata, const yaml_node_t *node, const char *problem) {
    if (metadata->problem)
        return;
    metadata->problem = problem;
    metadata->position = node ? node->start_mark.index : 0;
}

static bool says(const yaml_node_t *node, const char *text) {
    return node && node->type == YAML_SCALAR_NODE &&
           strcmp((const char *)node->data.scalar.value, text) == 0;
}

static yaml_node_t *member(Metadata *metadata, const yaml_node_t *node, const char *key) {
    if (!node || node->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++)
        if (says(yaml_document_get_node(&metadata->document, pair->key), key))
            return yaml_document_get_node(&metadata->document, pair->value);
    return NULL;
}

// NULL past the end of the list, or if there is no list.
static yaml_node_t *item(Metadata *metadata, const yaml_node_t *list, ptrdiff_t index) {
    if (!list || list->type != YAML_SEQUENCE_NODE ||
        index >= list->data.sequence.items.top - list->data.sequence.items.start)
        return NULL;
    return yaml_document_get_node(&metadata->document, list->data.sequence.items.start[index]);
}

static uint32_t number(Metadata *metadata, const yaml_node_t *node, uint32_t limit,
                       uint32_t absent) {
    if (!node)
        return absent;
    const char *text = node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
    char *end = NULL;
    unsigned long value = strtoul(text, &end, 10);
    if (*text && !*end && value <= limit)
        return (uint32_t)value;
    reject(metadata, node, "this is not a number in the range of its key");
    return absent;
}

static uint32_t number_of(Metadata *metadata, const yaml_node_t *node, const char *key,
                          uint32_t limit) {
    return number(metadata, member(metadata, node, key), limit, 0);
}

static const KgSlot *slot_of(Metadata *metadata, const yaml_node_t *entry, bool is_pointer) {
    uint32_t index = number_of(metadata, entry, "arg_index", UINT32_MAX);
    if (index >= metadata->dispatch->slots.count)
        reject(metadata, entry, "the launch has no argument for this");
    else if (is_pointer != (metadata->dispatch->slots.items[index].buffer != NULL))
        reject(metadata, entry,
               is_pointer ? "this argument must be a pointer" : "this argument must be a scalar");
    else
        return &metadata->dispatch->slots.items[index];
    return NULL;
}

static void write_explicit(Metadata *metadata, const yaml_node_t *entry, bool is_pointer,
                           uint8_t *place, uint32_t size) {
    const KgSlot *slot = slot_of(metadata, entry, is_pointer);
    if (says(member(metadata, entry, "addrspace"), "local"))
        reject(metadata, entry, "the simulator takes no pointer to local memory as an argument");
    // A scalar under 4 bytes has a wider slot.
    else if (slot && size && kg_max(size, 4) != slot->size)
        reject(metadata, entry, "the launch gives this argument another size");
    else if (slot)
        memcpy(place, metadata->dispatch->block + slot->offset, size);
}

static void write_implicit(Metadata *metadata, const yaml_node_t *type, uint8_t *place,
                           uint32_t size) {
    const uint32_t *grid = metadata->dispatch->grid, *group = metadata->dispatch->workgroup;
    uint32_t values[3] = {0};
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (says(type, "local_size") || says(type, "enqueued_local_size"))
            values[axis] = group[axis];
        else if (says(type, "group_count"))
            values[axis] = grid[axis];
        else if (says(type, "global_size"))
            values[axis] = grid[axis] * group[axis];
        else if (says(type, "work_dimensions"))
            values[0] = !axis || grid[axis] > 1 || group[axis] > 1 ? axis + 1 : values[0];
        else if (!says(type, "global_id_offset") && !says(type, "buffer_offset") &&
                 !says(type, "private_base_stateless"))
            reject(metadata, type, "the simulator does not know this kind of argument");
    }
    memcpy(place, values, kg_min(size, sizeof values));
}

static void read_argument(Metadata *metadata, const yaml_node_t *entry) {
    Payload *payload = metadata->payload;
    const yaml_node_t *type = member(metadata, entry, "arg_type");
    uint32_t offset = number_of(metadata, entry, "offset", MAX_ARGUMENTS_SIZE);
    uint32_t size = number_of(metadata, entry, "size", MAX_ARGUMENTS_SIZE - offset);
    payload->arguments_size = (uint32_t)kg_max(payload->arguments_size, offset + size);
    bool is_pointer = says(type, "arg_bypointer") || says(type, "buffer_address");
    if (is_pointer || says(type, "arg_byvalue"))
        write_explicit(metadata, entry, is_pointer, payload->bytes + offset, size);
    else
        write_implicit(metadata, type, payload->bytes + offset, size);
}

static void read_environment(Metadata *metadata, const yaml_node_t *environment) {
    Payload *payload = metadata->payload;
    payload->lanes = number_of(metadata, environment, "simd_size", MAX_LANES);
    payload->slm_size = number_of(metadata, environment, "slm_size", UINT32_MAX);
    payload->inline_size = number_of(metadata, environment, "inline_data_payload_size", 64);
    const yaml_node_t *registers = member(metadata, environment, "grf_count");
    payload->register_count = number(metadata, registers, MAX_REGISTERS, USUAL_REGISTERS);
    if (payload->register_count % USUAL_REGISTERS || !payload->register_count)
        reject(metadata, registers, "a thread has 128 or 256 registers");
    const yaml_node_t *required = member(metadata, environment, "required_work_group_size");
    for (int axis = 0; axis < 3; axis++) {
        uint32_t size = metadata->dispatch->workgroup[axis];
        if (number(metadata, item(metadata, required, axis), UINT32_MAX, size) != size)
            reject(metadata, required, "the launch has another workgroup size");
    }
}

static void read_kernel(Metadata *metadata, const yaml_node_t *kernel) {
    Payload *payload = metadata->payload;
    read_environment(metadata, member(metadata, kernel, "execution_env"));
    const yaml_node_t *list = member(metadata, kernel, "payload_arguments"), *entry = NULL;
    for (int i = 0; (entry = item(metadata, list, i)); i++)
        read_argument(metadata, entry);

    list = member(metadata, kernel, "per_thread_payload_arguments");
    for (int i = 0; (entry = item(metadata, list, i)); i++) {
        if (!says(member(metadata, entry, "arg_type"), "local_id"))
            reject(metadata, entry, "the simulator gives a thread only its local_id");
        payload->local_ids_size = number_of(metadata, entry, "size", MAX_LOCAL_IDS_SIZE);
    }
    list = member(metadata, kernel, "binding_table_indices");
    for (int i = 0; (entry = item(metadata, list, i)); i++) {
        const KgSlot *slot = slot_of(metadata, entry, true);
        uint32_t surface = number_of(metadata, entry, "bti_value", STATELESS_SURFACE - 1);
        payload->surfaces[surface] = slot ? slot->buffer : NULL;
    }
    list = member(metadata, kernel, "per_thread_memory_buffers");
    for (int i = 0; (entry = item(metadata, list, i)); i++) {
        if (i || !says(member(metadata, entry, "type"), "scratch"))
            reject(metadata, entry,
                   "the simulator gives a thread one scratch, and no other memory");
        payload->scratch_size = number_of(metadata, entry, "size", MAX_SCRATCH);
    }
}

static void read_document(Metadata *metadata) {
    const yaml_node_t *root = yaml_document_get_root_node(&metadata->document);
    const yaml_node_t *kernels = member(metadata, root, "kernels"), *kernel = NULL;
    for (int i = 0; (kernel = item(metadata, kernels, i)); i++) {
        if (says(member(metadata, kernel, "name"), metadata->dispatch->kernel)) {
            read_kernel(metadata, kernel);
            return;
        }
    }
    reject(metadata, kernels, "the launched kernel is not among the 'kernels' of this file");
}

bool kg_xe_sim_read_metadata(KgContext *context, KgArena *arena, const KgSimulation *simulation,
                             Payload *payload) {
    const KgSource *source = simulation->metadata;
    Metadata metadata = {.dispatch = simulation->dispatch, .payload = payload};
    payload->bytes = KG_NEW_ARRAY(arena, uint8_t, MAX_ARGUMENTS_SIZE);
    payload->arguments_size = 0;
    // Intel's compiler tags local pointers with this bit, and leaves it for the hardware to drop.
    payload->slm_address_mask = ~(uint64_t)0x10000000;

    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        kg_context_exhausted(context);
    yaml_parser_set_input_string(&parser, (const unsigned char *)source->text, source->size);
    if (yaml_parser_load(&parser, &metadata.document)) {
        read_document(&metadata);
        yaml_document_delete(&metadata.document);
    } else {
        metadata.problem = parser.problem ? parser.problem : "this cannot be read as YAML";
        metadata.position = parser.problem_mark.index;
    }
    yaml_parser_delete(&parser);
    if (metadata.problem)
        kg_error(context, source->start + (KgLocation)kg_min(metadata.position, source->size), "%s",
                 metadata.problem);
    return !metadata.problem;
}
