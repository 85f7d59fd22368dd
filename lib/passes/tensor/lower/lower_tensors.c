// lower-tensors: gives a tensor-level kernel a launch, and each work-item its share of the work.
//
// Stores of one shape form a space, which is cut into one tile for each workgroup. A layout says
// which work-item holds which elements of the tile, and every operation that the stores need is
// lowered by itself in that layout. A contraction computes its operands anew, in the layouts that
// its product takes, so no tensor ever goes through memory between two operations.
//
// It needs a target. Workgroups do not wait for one another, so a buffer that is stored to may be
// read only element by element, through the same view. The result is plain: operands come straight
// from global memory, and the other passes of this folder do the tuning.
#include "passes/dead_coordinates.h"
#include "passes/tensor/fuse_epilogue.h"
#include "passes/tensor/lower/lowering.h"
#include "passes/tensor/survey.h"

enum { MAX_SPACES = 64, MAX_TILE = 1024, MAX_WAVES = 64, GRID_AXES = 3 };

typedef KG_VECTOR(Space) Spaces;

bool kg_tensor_refuse(Lowering *lowering, const KgNode *node, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!lowering->failed)
        kg_report_list(lowering->kernel->context, KG_ERROR, node->location, format, arguments);
    va_end(arguments);
    lowering->failed = true;
    return false;
}

static bool same_shape(const Value *a, const Value *b) {
    return a->extents.count == b->extents.count &&
           memcmp(a->extents.items, b->extents.items, a->extents.count * sizeof(KgExpr)) == 0;
}

static bool same_view(const KgKernel *kernel, const Value *a, const Value *b) {
    const KgNode *first = kg_declaration(kernel, a->node->access.memory),
                 *second = kg_declaration(kernel, b->node->access.memory);
    bool same = same_shape(a, b) && first->dimension.size == second->dimension.size &&
                first->dimension.offset == second->dimension.offset &&
                kg_memory_root(kernel, first->result) == kg_memory_root(kernel, second->result);
    for (uint32_t axis = 0; same && axis < a->axes.count; axis++)
        same = kg_declaration(kernel, a->axes.items[axis])->dimension.stride ==
               kg_declaration(kernel, b->axes.items[axis])->dimension.stride;
    return same;
}

// Stores whose bytes lie along different axes need different layouts.
static bool can_join(const Space *space, const Value *store, ByteGroup group) {
    return same_shape(space->stores.items[0], store) &&
           (group.size == 1 || space->group.size == 1 || group.axis == space->group.axis);
}

static Spaces find_spaces(Lowering *lowering) {
    Spaces spaces = {0};
    KG_FOR_EACH (Value *const, store, &lowering->values) {
        if (!kg_node_is((*store)->node, KG_STORES))
            continue;
        uint64_t buffer = kg_tensor_buffer(lowering->kernel, (*store)->node);
        if (!kg_map_get(&lowering->stores, buffer))
            kg_map_put(lowering->arena, &lowering->stores, buffer, (*store)->place + 1);
        ByteGroup group = kg_tensor_byte_group(lowering, *store);
        uint32_t i = 0;
        while (i < spaces.count && !can_join(&spaces.items[i], *store, group))
            i++;
        if (i == MAX_SPACES) {
            kg_tensor_refuse(lowering, (*store)->node,
                             "a kernel may store tensors of at most %d shapes", MAX_SPACES);
            break;
        }
        KG_EXTEND(lowering->arena, &spaces, i + 1);
        KG_PUSH(lowering->arena, &spaces.items[i].stores, *store);
        if (group.size > spaces.items[i].group.size)
            spaces.items[i].group = group;
        (*store)->space = i;
    }
    KG_FOR_EACH (Space, space, &spaces) {
        uint32_t rank = space->stores.items[0]->extents.count;
        space->values = kg_tensor_needed(lowering, &space->stores);
        space->layout = (Layout){.axes = KG_NEW_ARRAY(lowering->arena, Axis, rank), .rank = rank};
    }
    return spaces;
}

// Checks that one work-item makes all the accesses to each stored element. The values are computed
// in the space of that number, or in none if they are the operands of contractions. Returns
// whether some buffer is accessed twice.
static bool check_accesses(Lowering *lowering, const Values *values, uint32_t space) {
    const KgKernel *kernel = lowering->kernel;
    bool in_place = false;
    KG_FOR_EACH (Value *const, item, values) {
        const Value *access = *item;
        uint32_t place = access->axes.count
                             ? kg_map_get(&lowering->stores, kg_tensor_buffer(kernel, access->node))
                             : 0;
        const Value *store = place ? lowering->values.items[place - 1] : access;
        in_place |= store != access;
        if (store == access || lowering->failed ||
            (store->space == space && same_view(kernel, access, store)))
            continue;
        kg_tensor_refuse(
            lowering, access->node,
            "'%s' may overlap '%s', which is stored to, and workgroups cannot wait for "
            "one another; only element-wise work on one view can be done in place",
            kg_symbol_name(kernel, access->node->access.memory),
            kg_symbol_name(kernel, store->node->access.memory));
        kg_note(kernel->context, store->node->location, "the store is here");
    }
    return in_place;
}

static bool check_all_accesses(Lowering *lowering, const Spaces *spaces) {
    Values operands = {0};
    bool in_place = false;
    KG_FOR_EACH (Value *const, value, &lowering->values)
        for (unsigned side = 0; side < 2 && is_contraction(*value); side++) {
            KG_PUSH(lowering->arena, &operands, (*value)->sides[side]);
            if ((*value)->scales[side])
                KG_PUSH(lowering->arena, &operands, (*value)->scales[side]);
        }
    operands = kg_tensor_needed(lowering, &operands);
    check_accesses(lowering, &operands, MAX_SPACES);
    KG_FOR_EACH (const Space, space, spaces)
        in_place |= check_accesses(lowering, &space->values, space->stores.items[0]->space);
    return in_place;
}

static bool contracts(const Space *space) {
    KG_FOR_EACH (Value *const, value, &space->values)
        if (is_contraction(*value))
            return true;
    return false;
}

// Contractions go first, as they have more reason to want a certain workgroup.
static void plan_spaces(Lowering *lowering, const Spaces *spaces) {
    for (int round = 0; round < 2; round++)
        KG_FOR_EACH (Space, space, spaces)
            if (contracts(space) == !round && !lowering->failed)
                kg_tensor_plan(lowering, space);
}

static KgExpr grid_extent(KgKernel *kernel, const Space *space, uint32_t axis) {
    return space->grid[axis] ? space->grid[axis] : number(kernel, 1);
}

static KgNode *make_launch(Lowering *lowering, const Spaces *spaces) {
    KgKernel *kernel = lowering->kernel;
    KgNode *launch = kg_node_create(kernel, KG_DECLARE_LAUNCH, kernel->location);
    KgIds *grid = &launch->launch.grid;
    launch->launch.wave = lowering->wave;
    KG_PUSH(kernel->arena, &launch->launch.workgroup,
            (uint32_t)kg_max(lowering->workgroup_size, 1));
    for (uint32_t axis = 0; axis < GRID_AXES; axis++) {
        KgExpr most = 0;
        KG_FOR_EACH (const Space, space, spaces) {
            KgExpr own = grid_extent(kernel, space, axis);
            most = !most || most == own ? own : on_sizes(kernel, KG_MAX, most, own);
        }
        KG_PUSH(kernel->arena, grid, most ? most : number(kernel, 1));
    }
    while (grid->count > 1 && is_number(kernel, KG_LAST(grid), 1))
        grid->count--;
    return launch;
}

// The grid may name no kernel argument.
static void resolve_arguments(Lowering *lowering, KgIds *grid) {
    KgMap values = {0};
    KG_FOR_EACH (KgNode *const, argument, &lowering->kernel->arguments)
        kg_map_put(lowering->arena, &values, (*argument)->result,
                   kg_tensor_rename(lowering, &values, (*argument)->argument.value));
    KG_FOR_EACH (KgExpr, extent, grid)
        *extent = kg_tensor_rename(lowering, &values, *extent);
}

// The grid covers the largest space, so a workgroup may have no tile of this one.
static void emit_space(Lowering *lowering, Space *space, const KgIds *grid) {
    KgKernel *kernel = lowering->kernel;
    Builder builder = builder_at(lowering, space->stores.items[0]);
    KgExpr has_tile = 0;
    for (uint32_t axis = 0; axis < grid->count; axis++) {
        KgExpr own = grid_extent(kernel, space, axis);
        if (own != grid->items[axis])
            has_tile = both(kernel, has_tile,
                            on_sizes(kernel, KG_LESS,
                                     kg_tensor_hardware(&builder, KG_DIM_WORKGROUP, axis), own));
    }
    kg_tensor_emit(lowering, &space->layout, &space->values,
                   kg_tensor_branch(&builder, &kernel->control, has_tile));
}

// Every work-item computes all scalars, and checks all assertions, before anything is stored.
static void emit_scalars(Lowering *lowering) {
    Layout layout = {0};
    KG_FOR_EACH (Value *, value, &lowering->values)
        if (!(*value)->extents.count)
            kg_tensor_emit(lowering, &layout, &(Values){value, 1, 1}, &lowering->kernel->control);
}

static bool lower(Lowering *lowering) {
    KgKernel *kernel = lowering->kernel;
    kg_tensor_find_values(lowering);
    if (lowering->failed)
        return false;
    Spaces spaces = find_spaces(lowering);
    bool in_place = check_all_accesses(lowering, &spaces);
    if (lowering->failed)
        return false;
    KgRegion coordinates = kernel->coordinates, control = kernel->control;
    kernel->coordinates = kernel->control = (KgRegion){0};
    plan_spaces(lowering, &spaces);
    KgNode *launch = make_launch(lowering, &spaces);
    emit_scalars(lowering);
    KG_FOR_EACH (Space, space, &spaces)
        emit_space(lowering, space, &launch->launch.grid);
    if (lowering->failed) {
        kernel->coordinates = coordinates;
        kernel->control = control;
        return false;
    }
    resolve_arguments(lowering, &launch->launch.grid);
    kernel->launch = launch;
    kg_remove_dead_coordinates(lowering->run);
    // Only the tensor level says that a store writes no element twice, and fusing in place needs
    // it.
    if (in_place)
        kg_fuse_epilogues(lowering->run, true);
    return true;
}

static bool lower_tensors(const KgPassRun *run) {
    KgKernel *kernel = run->kernel;
    if (kernel->launch || !run->chip) {
        kg_remark_missed(run->watch, kernel->location,
                         kernel->launch ? "the kernel has a launch already"
                                        : "the pass needs a target: give -mcpu");
        return false;
    }
    Lowering lowering = {.run = run,
                         .kernel = kernel,
                         .arena = run->arena,
                         .symbolic = kg_symbolic_create(kernel, run->arena, 0),
                         .routes = kg_find_routes(kernel, run->arena),
                         .walk = {.kernel = kernel, .arena = run->arena},
                         .renamer = {.kernel = kernel, .arena = run->arena, .data = &lowering}};
    return lower(&lowering);
}

const KgPass kg_lower_tensors_pass = {
    "lower-tensors", "give a tensor-level kernel a launch, loops and matrix operations",
    lower_tensors,
    .options = {
        [OPTION_TILE_M] = {"tile-m", "a tile's size along A's free axis; 0 chooses", 0, MAX_TILE},
        [OPTION_TILE_N] = {"tile-n", "a tile's size along B's free axis; 0 chooses", 0, MAX_TILE},
        [OPTION_TILE_K] = {"tile-k", "a tile's size along the summed axis; 0 chooses", 0, MAX_TILE},
        [OPTION_WAVES_M] = {"waves-m", "waves along A's free axis; 0 chooses", 0, MAX_WAVES},
        [OPTION_WAVES_N] = {"waves-n", "waves along B's free axis; 0 chooses", 0, MAX_WAVES},
        [OPTION_INSTRUCTION] = {"instruction", "rows of the matrix instruction; 0 chooses", 0,
                                UINT8_MAX}}};
