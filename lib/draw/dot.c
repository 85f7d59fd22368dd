// An edge of the coordinate graph has many ends, so it is drawn as a word that arrows meet at. A
// region is a frame round its operations. The links between the graphs do not bear on the layout,
// which lets the two stand side by side.
#include "draw/dot.h"

#include "draw/dot_label.h"

// Each memory has a pair: a strong colour for its links, and a pale one for it and its accesses.
static const char *const palette[][2] = {
    {"#1f6fb2", "#d6e8f7"}, {"#c2571a", "#fbe3d2"}, {"#2b8a3e", "#d8f0dc"},
    {"#8e44ad", "#ecdcf3"}, {"#b3254b", "#f9d9e1"}, {"#0b8585", "#d0f0ee"},
    {"#7a5c2e", "#ebe0cd"}, {"#6b7f00", "#e6efb8"}, {"#3b3f99", "#cfd1f2"},
};
static const char given_fill[] = "#fff3b0";

typedef struct Drawing {
    KgText *out, scratch;
    KgText *arrows; // they come last, as one would pull its ends into the frame that it stands in
    const KgKernel *kernel;
    KgArena *arena;
    uint32_t number;  // of the kernel
    uint32_t *shades; // by node id, for a memory: into the palette
} Drawing;

static void draw_arrow(const Drawing *drawing, uint32_t from, uint32_t to, const char *style) {
    kg_text_format(drawing->arrows, "k%un%u -> k%un%u [%s]\n", drawing->number, from,
                   drawing->number, to, style);
}

static void draw_box(Drawing *drawing, const KgNode *node, const char *style, const char *fill) {
    kg_text_format(drawing->out, "k%un%u [label=", drawing->number, node->id);
    kg_draw_label(drawing->out, &drawing->scratch, drawing->kernel, node);
    kg_text_format(drawing->out, " fillcolor=\"%s\"%s]\n", fill, style);
}

static uint32_t id_of(const Drawing *drawing, KgExpr dimension) {
    return kg_declaration(drawing->kernel, dimension)->id;
}

static const char *const *colours_of(const Drawing *drawing, KgExpr memory) {
    return palette[drawing->shades[id_of(drawing, memory)]];
}

static void draw_edge(Drawing *drawing, const KgNode *edge) {
    draw_box(drawing, edge, " shape=plain fontcolor=\"#555555\"", "none");
    KG_FOR_EACH (const KgExpr, source, &edge->edge.sources)
        draw_arrow(drawing, id_of(drawing, *source), edge->id, "arrowhead=none");
    KG_FOR_EACH (const KgExpr, destination, &edge->edge.destinations)
        draw_arrow(drawing, edge->id, id_of(drawing, *destination), "");
}

static void draw_coordinates(Drawing *drawing) {
    uint32_t memories = 0;
    KG_FOR_EACH (KgNode *const, item, &drawing->kernel->coordinates) {
        const KgNode *node = *item;
        bool given = kg_node_is(node, KG_HARDWARE) || node->kind == KG_DIM_FOR_LOOP;
        if (kg_is_edge(node)) {
            draw_edge(drawing, node);
        } else if (kg_node_is(node, KG_MEMORY)) {
            drawing->shades[node->id] = memories++ % KG_COUNT_OF(palette);
            draw_box(drawing, node, " shape=cylinder", colours_of(drawing, node->result)[1]);
        } else {
            draw_box(drawing, node, " style=\"filled,rounded\"", given ? given_fill : "white");
        }
        if (node->kind == KG_DIM_LDS_VIEW)
            draw_arrow(drawing, id_of(drawing, node->dimension.base), node->id,
                       "arrowhead=none style=bold");
    }
}

static KgIds only(const Drawing *drawing, uint32_t id) {
    KgIds ids = {0};
    KG_PUSH(drawing->arena, &ids, id);
    return ids;
}

static void append(const Drawing *drawing, KgIds *to, const KgIds *ids) {
    KG_FOR_EACH (const uint32_t, id, ids)
        KG_PUSH(drawing->arena, to, *id);
}

static void draw_arrows(const Drawing *drawing, const KgIds *from, const KgNode *to) {
    KG_FOR_EACH (const uint32_t, id, from)
        draw_arrow(drawing, *id, to->id, "");
}

static KgIds draw_region(Drawing *drawing, const KgRegion *region, const KgIds *entry);

// Returns the boxes that what follows the operation hangs from.
static KgIds draw_regions(Drawing *drawing, const KgNode *node) {
    KgIds entry = only(drawing, node->id), ends = {0};
    bool branches = node->kind == KG_OP_CONDITIONAL;
    KG_FOR_EACH_FIELD (field, node) {
        const KgRegion *region = kg_field_address(node, field);
        if (field->shape != KG_SHAPE_REGION || !region->count)
            continue;
        if (*field->key)
            kg_text_format(drawing->out, "subgraph cluster_k%un%u%s {\nlabel=\"%s\" style=dashed\n",
                           drawing->number, node->id, field->key, field->key);
        KgIds last = draw_region(drawing, region, &entry);
        kg_text_put(drawing->out, *field->key ? "}\n" : "");
        if (branches)
            append(drawing, &ends, &last);
        else
            entry = last;
    }
    return ends.count ? ends : entry;
}

static KgIds draw_operation(Drawing *drawing, const KgNode *node) {
    if (!kg_node_region(node, 0)) {
        bool access = kg_node_is(node, KG_LOADS | KG_STORES);
        draw_box(drawing, node, "", access ? colours_of(drawing, node->access.memory)[1] : "white");
        return only(drawing, node->id);
    }
    kg_text_format(drawing->out, "subgraph cluster_k%un%u {\nlabel=\"\" style=rounded\n",
                   drawing->number, node->id);
    draw_box(drawing, node, "", "#e4e4e4");
    KgIds ends = draw_regions(drawing, node);
    kg_text_put(drawing->out, "}\n");
    return ends;
}

// Returns the boxes that nothing in the region follows.
static KgIds draw_region(Drawing *drawing, const KgRegion *region, const KgIds *entry) {
    KgIds *ends = KG_NEW_ARRAY(drawing->arena, KgIds, region->count), last = {0};
    bool *followed = KG_NEW_ARRAY(drawing->arena, bool, region->count);
    KgMap positions = {0}; // by label
    for (uint32_t i = 0; i < region->count; i++) {
        const KgNode *node = region->items[i];
        const KgOrder *order = node->order ? node->order : &(KgOrder){0};
        if (order->has_after ? !order->after.count : i == 0)
            draw_arrows(drawing, entry, node);
        for (uint32_t j = 0; j < (order->has_after ? order->after.count : i > 0); j++) {
            uint32_t before =
                order->has_after ? kg_map_get(&positions, order->after.items[j]) - 1 : i - 1;
            draw_arrows(drawing, &ends[before], node);
            followed[before] = true;
        }
        if (order->label)
            kg_map_put(drawing->arena, &positions, order->label, i + 1);
        ends[i] = draw_operation(drawing, node);
    }
    for (uint32_t i = 0; i < region->count; i++)
        if (!followed[i])
            append(drawing, &last, &ends[i]);
    return last;
}

static void link_given(const Drawing *drawing, const KgNode *node, KgExpr dimension) {
    draw_arrow(drawing, node->id, id_of(drawing, dimension),
               "constraint=false style=dotted color=\"#999999\" arrowhead=onormal");
}

static bool link_memory(void *data, const KgNode *side) {
    const Drawing *drawing = data;
    uint32_t memory = id_of(drawing, side->access.memory);
    bool stores = kg_node_is(side, KG_STORES);
    draw_arrow(drawing, stores ? side->id : memory, stores ? memory : side->id,
               kg_format(drawing->arena, "constraint=false style=dashed color=\"%s\"",
                         colours_of(drawing, side->access.memory)[0]));
    return true;
}

static void draw_links(void *data, KgNode *node) {
    const Drawing *drawing = data;
    if (kg_node_is(node, KG_LOADS | KG_STORES)) {
        kg_visit_sides(node, link_memory, data);
        KG_FOR_EACH (const KgExpr, dimension, &node->access.elements)
            link_given(drawing, node, *dimension);
    }
    if (node->kind == KG_OP_UNROLL || node->kind == KG_OP_SET_COORDINATE)
        link_given(drawing, node, node->group.dimension);
    const KgNode *written = node->result ? kg_declaration(drawing->kernel, node->result) : NULL;
    if (written && kg_kinds[written->kind].section == KG_IN_COORDINATES)
        link_given(drawing, node, node->result);
}

static void draw_kernel(Drawing *drawing) {
    KgText *out = drawing->out;
    const KgKernel *kernel = drawing->kernel;
    kg_text_format(out, "subgraph cluster_k%u {\nlabel=\"%s\" fontsize=18\n", drawing->number,
                   kg_name_text(kernel->context, kernel->name));
    kg_text_format(out, "subgraph cluster_k%ucoordinates {\nlabel=\"coordinates\" fontsize=14\n",
                   drawing->number);
    draw_coordinates(drawing);
    kg_text_format(out, "}\nsubgraph cluster_k%ucontrol {\nlabel=\"control\" fontsize=14\n",
                   drawing->number);
    KgIds entry = {0};
    if (kernel->launch) {
        draw_box(drawing, kernel->launch, " shape=note", given_fill);
        entry = only(drawing, kernel->launch->id);
    }
    draw_region(drawing, &kernel->control, &entry);
    kg_text_put(out, "}\n");
    kg_visit_nodes(&kernel->control, draw_links, drawing);
    kg_text_append(out, kg_text_string(drawing->arrows), drawing->arrows->size);
    kg_text_put(out, "}\n");
}

void kg_draw_module(KgText *out, const KgModule *module) {
    kg_text_put(out, "digraph kernels {\n"
                     "graph [fontname=Helvetica labeljust=l color=\"#999999\" newrank=true"
                     " nodesep=0.2 ranksep=0.25]\n"
                     "node [fontname=Helvetica fontsize=11 shape=box style=filled height=0.25]\n"
                     "edge [arrowsize=0.6]\n");
    for (uint32_t number = 0; number < module->kernels.count; number++) {
        const KgKernel *kernel = module->kernels.items[number];
        KgArena *arena = kg_arena_create(module->context);
        Drawing drawing = {.out = out,
                           .arrows = &(KgText){.arena = arena},
                           .scratch = {.arena = arena},
                           .kernel = kernel,
                           .arena = arena,
                           .number = number,
                           .shades = KG_NEW_ARRAY(arena, uint32_t, kernel->node_count)};
        draw_kernel(&drawing);
        kg_arena_destroy(arena);
    }
    kg_text_put(out, "}\n");
}
