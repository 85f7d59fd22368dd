// The YAML metadata. A runtime believes it, and the assembler hardly looks at it, so it is checked
// here against the descriptor, the code and the dispatch.
#include "sim/gfx/syntax.h"

#include <stdlib.h>
#include <yaml.h>

enum { MAX_DEPTH = 32 };

// The children of a mapping are its keys and values in turn.
typedef struct Node {
    const char *text; // "" for a collection
    KgLocation location;
    struct Node *children, *next;
} Node;

// Copies the document into the arena, so that a later error can unwind freely.
static const char *build_tree(KgArena *arena, yaml_parser_t *parser, KgLocation start,
                              Node **root) {
    Node **links[MAX_DEPTH] = {root};
    for (unsigned depth = 0; depth + 1 < MAX_DEPTH;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return parser->problem ? parser->problem : "out of memory";
        yaml_event_type_t type = event.type;
        bool opens = type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        if (opens || type == YAML_SCALAR_EVENT || type == YAML_ALIAS_EVENT) {
            Node *node = *links[depth] = KG_NEW(arena, Node);
            node->location = start + (KgLocation)event.start_mark.index;
            node->text = type != YAML_SCALAR_EVENT
                             ? ""
                             : kg_copy_string(arena, (const char *)event.data.scalar.value,
                                              event.data.scalar.length);
            links[depth] = &node->next;
            if (opens)
                links[++depth] = &node->children;
        } else if (depth && (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT)) {
            depth--;
        }
        yaml_event_delete(&event);
        if (type == YAML_DOCUMENT_END_EVENT || type == YAML_STREAM_END_EVENT)
            return NULL;
    }
    return "it is nested too deeply";
}

static const Node *parse(Cursor yaml) {
    Session *session = yaml.session;
    KgLocation start = session->simulation->assembly->start + (KgLocation)(yaml.at - yaml.text);
    size_t size = (size_t)(yaml.end - yaml.at);
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        kg_context_exhausted(session->context);
    yaml_parser_set_input_string(&parser, (const unsigned char *)yaml.at, size);
    Node *root = NULL;
    const char *problem = build_tree(session->arena, &parser, start, &root);
    KgLocation location = start + (KgLocation)kg_min(parser.problem_mark.index, size);
    yaml_parser_delete(&parser);
    if (problem || !root)
        REFUSE(session, location, "cannot read the metadata: %s",
               problem ? problem : "it is empty");
    return root;
}

static const Node *find(const Node *mapping, const char *key) {
    for (const Node *node = mapping->children; node && node->next; node = node->next->next)
        if (!strcmp(node->text, key))
            return node->next;
    return NULL;
}

static const Node *require(Session *session, const Node *mapping, const char *key) {
    const Node *node = find(mapping, key);
    if (!node)
        REFUSE(session, mapping->location, "this metadata lacks %s", key);
    return node;
}

static uint32_t number(Session *session, const Node *node) {
    char *end;
    unsigned long long value = strtoull(node->text, &end, 0);
    if (end == node->text || *end || value > UINT32_MAX)
        REFUSE(session, node->location, "expected a number of 32 bits");
    return (uint32_t)value;
}

static const Node *find_kernel(Session *session, const Node *root) {
    const char *name = session->simulation->dispatch->kernel;
    require(session, root, "amdhsa.version");
    const Node *kernels = require(session, root, "amdhsa.kernels");
    for (const Node *kernel = kernels->children; kernel; kernel = kernel->next) {
        if (strcmp(require(session, kernel, ".name")->text, name) != 0)
            continue;
        const Node *symbol = require(session, kernel, ".symbol");
        if (strcmp(symbol->text, kg_format(session->arena, "%s.kd", name)) != 0)
            ILLEGAL(session, symbol->location, "the descriptor's symbol is '%s.kd'", name);
        return kernel;
    }
    ILLEGAL(session, kernels->location, "the metadata has no kernel named '%s'", name);
}

static void check_same(Session *session, const Node *kernel, const char *key, Setting declared) {
    const Node *node = require(session, kernel, key);
    if (number(session, node) != declared.value)
        kg_gfx_sim_stop(
            session, KG_FAULTED, node->location,
            (Note){declared.location, declared.location ? "the declaration is here" : NULL},
            "%s must be %u, to agree with the descriptor", key, declared.value);
}

static void check_count(Session *session, const Node *kernel, const char *key, uint32_t used) {
    const Node *node = require(session, kernel, key);
    if (number(session, node) < used)
        ILLEGAL(session, node->location, "%s is less than the %u that the code uses", key, used);
}

static void check_resources(Session *session, const Node *kernel, const Program *program) {
    check_same(session, kernel, ".wavefront_size", (Setting){.value = session->chip->lanes});
    check_same(session, kernel, ".kernarg_segment_size", program->descriptor[KERNARG_SIZE]);
    check_same(session, kernel, ".group_segment_fixed_size", program->descriptor[LDS_SIZE]);
    check_same(session, kernel, ".private_segment_fixed_size", program->descriptor[PRIVATE_SIZE]);
    check_count(session, kernel, ".sgpr_count", program->sgprs);
    check_count(session, kernel, ".vgpr_count", program->vgprs);
    if (program->agprs && find(kernel, ".agpr_count"))
        check_count(session, kernel, ".agpr_count", program->agprs);
    const Node *alignment = require(session, kernel, ".kernarg_segment_align");
    if (!kg_is_power_of_two(number(session, alignment)))
        ILLEGAL(session, alignment->location, "an alignment is a power of two");
}

static void check_workgroup(Session *session, const Node *kernel) {
    const uint32_t *size = session->simulation->dispatch->workgroup;
    const Node *limit = require(session, kernel, ".max_flat_workgroup_size");
    if (size[0] * size[1] * size[2] > number(session, limit))
        REFUSE(session, limit->location, "the launch has %u work-items in a workgroup",
               size[0] * size[1] * size[2]);
    const Node *required = find(kernel, ".reqd_workgroup_size");
    const Node *axis = required ? required->children : NULL;
    for (unsigned i = 0; i < 3 && axis; i++, axis = axis->next)
        if (number(session, axis) != size[i])
            REFUSE(session, axis->location, "the launch has a workgroup of %u x %u x %u", size[0],
                   size[1], size[2]);
}

static void check_slot(Session *session, const Node *argument, uint32_t index, uint32_t offset,
                       uint32_t size) {
    const KgDispatch *dispatch = session->simulation->dispatch;
    if (index >= dispatch->slots.count)
        REFUSE(session, argument->location, "the launch has no value for this argument");
    const KgSlot *slot = &dispatch->slots.items[index];
    if (slot->offset != offset || slot->size != size)
        REFUSE(session, argument->location,
               "the launch passes this argument, '%s', as %u bytes at offset %u", slot->name,
               slot->size, slot->offset);
}

static void check_arguments(Session *session, const Node *kernel, Program *program) {
    const KgDispatch *dispatch = session->simulation->dispatch;
    const Node *list = find(kernel, ".args");
    uint32_t count = 0;
    for (const Node *argument = list ? list->children : NULL; argument; argument = argument->next) {
        const char *kind = require(session, argument, ".value_kind")->text;
        uint32_t offset = number(session, require(session, argument, ".offset"));
        uint32_t size = number(session, require(session, argument, ".size"));
        if ((uint64_t)offset + size > setting(program, KERNARG_SIZE))
            ILLEGAL(session, argument->location, "this argument lies beyond the %u bytes declared",
                    setting(program, KERNARG_SIZE));
        if (!strncmp(kind, "hidden_", strlen("hidden_")))
            KG_PUSH(session->arena, &program->hidden_arguments,
                    (HiddenArgument){kind + strlen("hidden_"), offset, size});
        else if (!strcmp(kind, "by_value") || !strcmp(kind, "global_buffer"))
            check_slot(session, argument, count++, offset, size);
        else
            REFUSE(session, argument->location, "the simulator cannot pass this kind of argument");
    }
    if (count < dispatch->slots.count)
        REFUSE(session, kernel->location, "the metadata lacks the launch's argument '%s'",
               dispatch->slots.items[count].name);
}

void kg_gfx_sim_check_metadata(Cursor yaml, Program *program) {
    const Node *kernel = find_kernel(yaml.session, parse(yaml));
    check_resources(yaml.session, kernel, program);
    check_workgroup(yaml.session, kernel);
    check_arguments(yaml.session, kernel, program);
}
