#include "ir/table.h"

#define MEMBER_SIZE(member) sizeof(((KgNode *)0)->member)
#define AT(member) .offset = offsetof(KgNode, member), .size = MEMBER_SIZE(member)
#define FIELD(key, member, shape, want, flags)                                                     \
    { (key), KG_SHAPE_##shape, KG_WANT_##want, (flags), AT(member) }
#define WORD(key, member, list)                                                                    \
    { (key), KG_SHAPE_WORD, AT(member), .words = (list) }
#define CHOICE(key, member, list)                                                                  \
    { (key), KG_SHAPE_WORD, .flags = REQUIRED, AT(member), .words = (list) }
#define REGION(key, member)                                                                        \
    { (key), KG_SHAPE_REGION, AT(member) }

enum {
    OPERAND = KG_FIELD_POSITIONAL | KG_FIELD_REQUIRED,
    REST = KG_FIELD_POSITIONAL | KG_FIELD_VARIADIC,
    REQUIRED = KG_FIELD_REQUIRED,
    AT_LAUNCH = KG_FIELD_LAUNCH_TIME,
    SINGLE = KG_FIELD_SINGLE,
    SCALAR = KG_FIELD_SCALAR,
    LATE = KG_FIELD_LATE,
    POSITIVE = KG_FIELD_POSITIVE,
    COUNT = KG_FIELD_POSITIVE | KG_FIELD_ONE_IF_ABSENT,
};

static const char *const truths[] = {"false", "true", NULL};
static const char *const classes[] = {"vgpr", "sgpr", "agpr", NULL};
static const char *const modes[] = {"branch", "exec", "branch_and_exec", NULL};
static const char *const caches[] = {"default", "streaming", NULL};
static const char *const scopes[] = {"none", "workgroup", "device", NULL};
static const char *const layouts[] = {"mfma", "mfma_split", "wmma", NULL};
static const char *const extents[] = {"elements", "wave", NULL};
static const char *const arrangements[] = {"plain", "vnni", "transposed", NULL};
static const char *const reductions[] = {"add", "min", "max", NULL};
static const char *const updates[] = {
    "add", "min", "max", "and", "or", "xor", "exchange", "compare_exchange", NULL};
static const char *const stagings[] = {"auto", "vgpr", "lds", NULL};

// clang-format off
#define AXIS      FIELD("axis",      dimension.axis,   NUMBER, ANY,       OPERAND)
#define SIZE      FIELD("size",      dimension.size,   VALUE,  INDEX,     AT_LAUNCH)
#define STRIDE    FIELD("stride",    dimension.stride, VALUE,  INDEX,     AT_LAUNCH)
#define OFFSET    FIELD("offset",    dimension.offset, VALUE,  INDEX,     AT_LAUNCH)
#define NAME      FIELD("name",      flow.name,        STRING, ANY,       0)
#define STORED    FIELD("value",     access.value,     VALUE,  NODE_TYPE, OPERAND)
#define ELEMENTS  FIELD("elements",  access.elements,  NAMES,  DIMENSION, 0)
#define FILL      FIELD("fill",      access.fill,      VALUE,  NODE_TYPE, SINGLE)
#define BLOCK     FIELD("offset",    access.offset,    VALUE,  INDEX,     OPERAND | SINGLE | SCALAR), \
                  FIELD("mask",      access.mask,      VALUE,  BOOL,      SINGLE | SCALAR)
#define IN(want)  FIELD("memory",    access.memory,    NAME,   want,      OPERAND)
#define IF(flags) FIELD("condition", flow.condition,   VALUE,  BOOL,      OPERAND | SINGLE | (flags))
#define HINTS     WORD("cache", access.cache, caches), WORD("scope", access.scope, scopes)
#define TO_LDS    IN(USER), FIELD("destination", access.destination, NAME, LDS, OPERAND), ELEMENTS
#define ACROSS    FIELD("value",     across.value,     VALUE,  NODE_TYPE, OPERAND)
#define SURFACE(key, flags) FIELD(#key, access.surface.key, VALUE, U32, SINGLE | SCALAR | (flags))
#define SCALING(member, want)                                           \
    FIELD("b_type",      member.scaling.b_type, TYPE,   ANY,  0), \
    FIELD("scale_a",     member.scaling.a,      VALUE,  want, 0), \
    FIELD("scale_b",     member.scaling.b,      VALUE,  want, 0), \
    FIELD("scale_block", member.scaling.block,  NUMBER, ANY,  POSITIVE)

static const KgField none[1];

static const KgField argument[] = {FIELD("value", argument.value, VALUE, ANY, OPERAND | AT_LAUNCH)};
static const KgField launch[] = {
    FIELD("workgroup", launch.workgroup, NUMBERS, ANY,   REQUIRED | POSITIVE),
    FIELD("grid",      launch.grid,      VALUES,  INDEX, REQUIRED | AT_LAUNCH),
    FIELD("wave",      launch.wave,      NUMBER,  ANY,   POSITIVE)};

static const KgField given[]      = {STRIDE};
static const KgField given_axis[] = {AXIS, STRIDE};
static const KgField derived[]    = {SIZE, STRIDE};
static const KgField tile_axis[]  = {AXIS, SIZE, STRIDE};
static const KgField user[]       = {FIELD("pointer", dimension.base, NAME, POINTER, OPERAND), SIZE, OFFSET};
static const KgField lds[]        = {FIELD("size", dimension.size, VALUE, INDEX, REQUIRED | AT_LAUNCH)};
static const KgField lds_view[]   = {FIELD("lds", dimension.base, NAME, LDS, OPERAND), OFFSET, SIZE};
static const KgField macro_tile[] = {
    FIELD("sizes", macro_tile.sizes, NUMBERS, ANY, POSITIVE),
    WORD("memory", macro_tile.staging, stagings)};
static const KgField map[] = {FIELD("index", edge.index, VALUE, INDEX, REQUIRED)};

static const KgField assign[] = {
    FIELD("value", assign.value, VALUE,  NODE_TYPE, OPERAND),
    FIELD("count", assign.count, NUMBER, ANY,       COUNT),
    WORD("reg", assign.register_class, classes)};
static const KgField allocate[] = {
    FIELD("count", allocate.count, NUMBER, ANY, COUNT),
    WORD("reg", allocate.register_class, classes),
    FIELD("permute", allocate.permute, NUMBERS, ANY, 0)};
static const KgField deallocate[] = {FIELD("name",   names, NAMES, LIFETIME, REST | REQUIRED)};
static const KgField barrier[]    = {FIELD("memory", names, NAMES, MEMORY,   REST)};

static const KgField group[] = {REGION("", group.body)};
static const KgField set_coordinate[] = {
    FIELD("dimension", group.dimension, NAME,  DIMENSION, OPERAND),
    FIELD("value",     group.value,     VALUE, U32,       OPERAND | SINGLE),
    REGION("", group.body)};
static const KgField unroll[] = {
    FIELD("dimension", group.dimension, NAME, DIMENSION, OPERAND),
    REGION("", group.body)};
static const KgField for_loop[] = {
    IF(SCALAR | LATE), NAME,
    REGION("init", flow.init), REGION("body", flow.body), REGION("increment", flow.increment)};
static const KgField do_while[] = {IF(LATE), NAME, REGION("", flow.body)};
static const KgField conditional[] = {
    IF(0), WORD("mode", flow.mode, modes), NAME,
    REGION("", flow.body), REGION("else", flow.otherwise)};
static const KgField assertion[] = {IF(0), NAME};

static const KgField load_one[]       = {IN(MEMORY), FILL, HINTS};
static const KgField store_one[]      = {STORED, IN(MEMORY), HINTS};
static const KgField load_tiled[]     = {IN(USER), ELEMENTS, FILL, HINTS};
static const KgField store_tiled[]    = {STORED, IN(USER), ELEMENTS, HINTS};
static const KgField store_lds_tile[] = {STORED, IN(LDS), ELEMENTS, HINTS};
static const KgField send_load[]      = {IN(MEMORY), BLOCK, FIELD("count", access.count, NUMBER, ANY, POSITIVE), HINTS};
static const KgField send_store[]     = {STORED, IN(MEMORY), BLOCK, HINTS};
static const KgField load_linear[]    = {IN(USER), HINTS};
static const KgField store_linear[]   = {STORED, IN(USER), HINTS};
static const KgField direct_to_lds[]  = {TO_LDS, FILL, WORD("cache", access.cache, caches)};
static const KgField tdm_to_lds[]     = {TO_LDS, WORD("cache", access.cache, caches)};
static const KgField load_lds_tile[] = {
    IN(LDS), ELEMENTS, HINTS,
    WORD("transposed", access.turn.transposed, truths),
    FIELD("rows",       access.turn.rows,       NUMBER, ANY, POSITIVE),
    FIELD("columns",    access.turn.columns,    NUMBER, ANY, POSITIVE)};
static const KgField atomic[] = {
    STORED, IN(MEMORY), CHOICE("op", access.atomic.op, updates),
    FIELD("compare", access.atomic.compare, VALUE, NODE_TYPE, 0),
    ELEMENTS, WORD("scope", access.scope, scopes)};
static const KgField send_load_2d[] = {
    IN(USER), FIELD("offset", access.offset, VALUE, INDEX, OPERAND | SINGLE | SCALAR),
    SURFACE(row, REQUIRED), SURFACE(column, REQUIRED), SURFACE(rows, REQUIRED), SURFACE(columns, REQUIRED),
    SURFACE(pitch, REQUIRED),
    FIELD("block", access.surface.block, NUMBERS, ANY, REQUIRED | POSITIVE),
    WORD("arrange", access.surface.arrangement, arrangements), WORD("cache", access.cache, caches)};

static const KgField shuffle[]  = {ACROSS, FIELD("lane",  across.lane,  VALUE,  U32, OPERAND | SINGLE)};
static const KgField exchange[] = {ACROSS, FIELD("width", across.width, NUMBER, ANY, REQUIRED | POSITIVE)};
static const KgField reduce[]   = {ACROSS, CHOICE("op", across.op, reductions), CHOICE("over", across.over, extents)};
static const KgField seed_prng[] = {
    FIELD("seed",    seed.value,   VALUE, U32, OPERAND | SINGLE),
    WORD("add_tid", seed.add_tid, truths)};

static const KgField multiply[] = {
    FIELD("A",     matrix.a,     VALUE,   NODE_TYPE,   OPERAND),
    FIELD("B",     matrix.b,     VALUE,   B_TYPE,      OPERAND),
    FIELD("C",     matrix.c,     VALUE,   ACCUMULATOR, OPERAND),
    FIELD("shape", matrix.shape, NUMBERS, ANY,         REQUIRED | POSITIVE),
    CHOICE("layout", matrix.layout, layouts),
    SCALING(matrix, SCALE)};
static const KgField dpas[] = {
    FIELD("C",      matrix.c,      VALUE,  ACCUMULATOR, OPERAND),
    FIELD("B",      matrix.b,      VALUE,  NODE_TYPE,   OPERAND),
    FIELD("A",      matrix.a,      VALUE,  NODE_TYPE,   OPERAND),
    FIELD("repeat", matrix.repeat, NUMBER, ANY,         REQUIRED | POSITIVE)};
static const KgField contraction[] = {
    FIELD("A",       contraction.a,       VALUE,   ANY, OPERAND),
    FIELD("B",       contraction.b,       VALUE,   ANY, OPERAND),
    FIELD("a_dims",  contraction.a_dims,  NUMBERS, ANY, 0),
    FIELD("b_dims",  contraction.b_dims,  NUMBERS, ANY, 0),
    FIELD("a_batch", contraction.a_batch, NUMBERS, ANY, 0),
    FIELD("b_batch", contraction.b_batch, NUMBERS, ANY, 0),
    SCALING(contraction, ANY),
    FIELD("shuffled_a", contraction.shuffled_a, NUMBERS, ANY, POSITIVE),
    FIELD("shuffled_b", contraction.shuffled_b, NUMBERS, ANY, POSITIVE)};

#define ROW(name, section, member, list, traits) \
    {(name), (section), offsetof(KgNode, member) + MEMBER_SIZE(member), \
     KG_COUNT_OF(list), (traits), (list)}
#define BARE_ROW(name, section, member, traits) \
    {(name), (section), offsetof(KgNode, member) + MEMBER_SIZE(member), 0, (traits), none}
#define DIMENSION(name, list, traits) ROW(name, KG_IN_COORDINATES, dimension, list, KG_HAS_RESULT | (traits))
#define EDGE(name) BARE_ROW(name, KG_IN_EDGES, edge, KG_EITHER_LEVEL)
#define OPERATION(name, member, list, traits) ROW(name, KG_IN_CONTROL, member, list, traits)

enum {
    EITHER = KG_EITHER_LEVEL,
    DEFINES = KG_TYPED | KG_HAS_RESULT,
    LOAD = DEFINES | KG_LOADS,
    STORE = KG_TYPED | KG_STORES,
    TILE = KG_ROUTED | KG_PACKABLE,
    TRANSFER = KG_LOADS | STORE | TILE,
};

const KgKindInfo kg_kinds[KG_KIND_COUNT] = {
    [KG_DECLARE_PARAMETER] = BARE_ROW("a command argument", KG_IN_KERNEL, parameter, KG_HAS_RESULT | EITHER),
    [KG_DECLARE_ARGUMENT]  = ROW("a kernel argument", KG_IN_KERNEL, argument, argument, KG_HAS_RESULT | EITHER),
    [KG_DECLARE_LAUNCH]    = ROW("launch", KG_IN_KERNEL, launch, launch, 0),
    [KG_DECLARE_SAMPLE]    = BARE_ROW("sample", KG_IN_KERNEL, sample, EITHER),

    [KG_DIM_WORKGROUP]               = DIMENSION("workgroup",               given_axis, KG_HARDWARE),
    [KG_DIM_WORKITEM]                = DIMENSION("workitem",                given_axis, KG_HARDWARE),
    [KG_DIM_WAVEFRONT]               = DIMENSION("wavefront",               given,      KG_HARDWARE),
    [KG_DIM_LANE]                    = DIMENSION("lane",                    given,      KG_HARDWARE),
    [KG_DIM_FOR_LOOP]                = DIMENSION("for_loop",                derived,    0),
    [KG_DIM_USER]                    = DIMENSION("user",                    user,       KG_MEMORY | EITHER),
    [KG_DIM_LDS]                     = DIMENSION("lds",                     lds,        KG_MEMORY | KG_TYPED),
    [KG_DIM_LDS_VIEW]                = DIMENSION("lds_view",                lds_view,   KG_MEMORY | KG_TYPED),
    [KG_DIM_SUBDIM]                  = DIMENSION("subdim",                  tile_axis,  EITHER),
    [KG_DIM_UNROLL]                  = DIMENSION("unroll",                  derived,    EITHER),
    [KG_DIM_LINEAR]                  = DIMENSION("linear",                  derived,    EITHER),
    [KG_DIM_ADHOC]                   = DIMENSION("adhoc",                   derived,    EITHER),
    [KG_DIM_VGPR]                    = DIMENSION("vgpr",                    derived,    EITHER),
    [KG_DIM_VGPR_BLOCK_NUMBER]       = DIMENSION("vgpr_block_number",       derived,    EITHER),
    [KG_DIM_VGPR_BLOCK_INDEX]        = DIMENSION("vgpr_block_index",        derived,    EITHER),
    [KG_DIM_ELEMENT_NUMBER]          = DIMENSION("element_number",          tile_axis,  EITHER),
    [KG_DIM_MACRO_TILE_NUMBER]       = DIMENSION("macro_tile_number",       tile_axis,  EITHER),
    [KG_DIM_MACRO_TILE_INDEX]        = DIMENSION("macro_tile_index",        tile_axis,  EITHER),
    [KG_DIM_WAVE_TILE_NUMBER]        = DIMENSION("wave_tile_number",        tile_axis,  EITHER),
    [KG_DIM_WAVE_TILE_INDEX]         = DIMENSION("wave_tile_index",         tile_axis,  EITHER),
    [KG_DIM_THREAD_TILE_NUMBER]      = DIMENSION("thread_tile_number",      tile_axis,  EITHER),
    [KG_DIM_THREAD_TILE_INDEX]       = DIMENSION("thread_tile_index",       tile_axis,  EITHER),
    [KG_DIM_JAMMED_WAVE_TILE_NUMBER] = DIMENSION("jammed_wave_tile_number", tile_axis,  EITHER),
    [KG_DIM_MACRO_TILE] = ROW("macro_tile", KG_IN_COORDINATES, macro_tile, macro_tile, KG_HAS_RESULT | KG_TENSOR_ONLY),

    [KG_EDGE_TILE]         = EDGE("tile"),
    [KG_EDGE_FLATTEN]      = EDGE("flatten"),
    [KG_EDGE_SPLIT]        = EDGE("split"),
    [KG_EDGE_JOIN]         = EDGE("join"),
    [KG_EDGE_PASS_THROUGH] = EDGE("pass_through"),
    [KG_EDGE_MAP]          = ROW("map", KG_IN_EDGES, edge, map, EITHER),

    [KG_OP_NOP]            = BARE_ROW("nop",       KG_IN_CONTROL, order, EITHER),
    [KG_OP_WAIT_ZERO]      = BARE_ROW("wait_zero", KG_IN_CONTROL, order, KG_SYNCHRONISES),
    [KG_OP_ASSIGN]         = OPERATION("assign",         assign,   assign,         DEFINES | EITHER),
    [KG_OP_ALLOCATE]       = OPERATION("allocate",       allocate, allocate,       DEFINES | EITHER),
    [KG_OP_DEALLOCATE]     = OPERATION("deallocate",     names,    deallocate,     EITHER),
    [KG_OP_SCOPE]          = OPERATION("scope",          group,    group,          EITHER),
    [KG_OP_BLOCK]          = OPERATION("block",          group,    group,          EITHER),
    [KG_OP_SET_COORDINATE] = OPERATION("set_coordinate", group,    set_coordinate, 0),
    [KG_OP_UNROLL]         = OPERATION("unroll",         group,    unroll,         0),
    [KG_OP_FOR_LOOP]       = OPERATION("for_loop",       flow,     for_loop,       KG_LOOPS),
    [KG_OP_DO_WHILE]       = OPERATION("do_while",       flow,     do_while,       KG_LOOPS),
    [KG_OP_CONDITIONAL]    = OPERATION("conditional",    flow,     conditional,    EITHER),
    [KG_OP_ASSERT]         = OPERATION("assert",         flow,     assertion,      KG_MAY_STOP | EITHER),
    [KG_OP_BARRIER]        = OPERATION("barrier",        names,    barrier,        KG_SYNCHRONISES),
    [KG_OP_LOAD_VGPR]      = OPERATION("load_vgpr",      access,   load_one,       LOAD | KG_ROUTED),
    [KG_OP_STORE_VGPR]     = OPERATION("store_vgpr",     access,   store_one,      STORE | KG_ROUTED),
    [KG_OP_LOAD_SGPR]      = OPERATION("load_sgpr",      access,   load_one,       LOAD | KG_ROUTED | KG_SCALAR),
    [KG_OP_STORE_SGPR]     = OPERATION("store_sgpr",     access,   store_one,      STORE | KG_ROUTED | KG_SCALAR),
    [KG_OP_LOAD_TILED]     = OPERATION("load_tiled",     access,   load_tiled,     LOAD | TILE | EITHER),
    [KG_OP_STORE_TILED]    = OPERATION("store_tiled",    access,   store_tiled,    STORE | TILE | EITHER),
    [KG_OP_LOAD_LDS_TILE]  = OPERATION("load_lds_tile",  access,   load_lds_tile,  LOAD | TILE),
    [KG_OP_STORE_LDS_TILE] = OPERATION("store_lds_tile", access,   store_lds_tile, STORE | TILE),
    [KG_OP_DIRECT_TO_LDS]  = OPERATION("load_tile_direct_to_lds", access, direct_to_lds, TRANSFER),
    [KG_OP_TDM_TO_LDS]     = OPERATION("load_tiled_tdm_to_lds",   access, tdm_to_lds,    TRANSFER | KG_SCALAR),
    [KG_OP_ATOMIC]         = OPERATION("atomic",         access,   atomic,         LOAD | STORE | KG_ROUTED | KG_RESULT_OPTIONAL),
    [KG_OP_SEND_LOAD]      = OPERATION("send_load",      access,   send_load,      LOAD | KG_WHOLE_WAVE),
    [KG_OP_SEND_STORE]     = OPERATION("send_store",     access,   send_store,     STORE | KG_WHOLE_WAVE),
    [KG_OP_SEND_LOAD_2D]   = OPERATION("send_load_2d",   access,   send_load_2d,   LOAD | KG_WHOLE_WAVE),
    [KG_OP_SHUFFLE]        = OPERATION("shuffle",        across,   shuffle,        DEFINES | KG_ACROSS_LANES),
    [KG_OP_EXCHANGE]       = OPERATION("exchange",       across,   exchange,       DEFINES | KG_ACROSS_LANES | KG_WHOLE_WAVE),
    [KG_OP_REDUCE]         = OPERATION("reduce",         across,   reduce,         DEFINES | KG_ACROSS_LANES),
    [KG_OP_SEED_PRNG]      = OPERATION("seed_prng",      seed,     seed_prng,      KG_HAS_RESULT | KG_ACROSS_LANES),
    [KG_OP_MULTIPLY]       = OPERATION("multiply",       matrix,   multiply,       DEFINES | KG_WHOLE_WAVE),
    [KG_OP_DPAS]           = OPERATION("dpas",           matrix,   dpas,           DEFINES | KG_WHOLE_WAVE),
    [KG_OP_DPASW]          = OPERATION("dpasw",          matrix,   dpas,           DEFINES | KG_WHOLE_WAVE | KG_SYNCHRONISES),
    [KG_OP_LOAD_LINEAR]    = OPERATION("load_linear",    access,   load_linear,    LOAD | KG_TENSOR_ONLY),
    [KG_OP_STORE_LINEAR]   = OPERATION("store_linear",   access,   store_linear,   STORE | KG_TENSOR_ONLY),
    [KG_OP_TENSOR_CONTRACTION] = OPERATION("tensor_contraction", contraction, contraction, DEFINES | KG_TENSOR_ONLY),
};
// clang-format on
