// The coordinates that say which workgroup, work-item and register element hold what.
#include "passes/tensor/loops.h"
#include "passes/tensor/lower/lowering.h"

enum { GRID_AXES = 3, MFMA_RUN = 4 };

// The axes from the third on share the grid's last axis.
static void share_last_axis(Lowering *lowering, Space *space, const uint32_t *order,
                            const KgExpr *counts) {
    KgKernel *kernel = lowering->kernel;
    Builder builder = builder_at(lowering, space->stores.items[0]);
    KgExpr group = kg_tensor_hardware(&builder, KG_DIM_WORKGROUP, GRID_AXES - 1);
    KgExpr loads[MAX_RANK], stores[MAX_RANK], total = 0;
    uint32_t shared = 0;
    for (uint32_t i = space->layout.rank; i-- > GRID_AXES - 1; shared++) {
        loads[shared] = kg_tensor_dimension(&builder, KG_DIM_MACRO_TILE_NUMBER,
                                            (DigitModel){"batch", order[i], 0});
        kg_declaration(kernel, loads[shared])->dimension.size = counts[i];
        stores[shared] = kg_tensor_twin(&builder, loads[shared], "out");
        space->layout.axes[order[i]].digits[0] = (Digit){loads[shared], stores[shared], 0, 0};
        KgExpr count = kg_convert(kernel, KG_U64, counts[i]);
        total = total ? kg_binary(kernel, KG_MULTIPLY, total, count) : count;
    }
    kg_tensor_edge(&builder, KG_EDGE_FLATTEN, group, loads, shared);
    kg_tensor_edge(&builder, KG_EDGE_TILE, group, stores, shared);
    space->grid[GRID_AXES - 1] = total;
}

// `order` starts with `listed` axes; the others follow from the last to the first.
static void lay_out_grid(Lowering *lowering, Space *space, uint32_t *order, uint32_t listed) {
    Layout *layout = &space->layout;
    const Value *store = space->stores.items[0];
    Builder builder = builder_at(lowering, store);
    for (uint32_t axis = layout->rank; axis--;)
        if (!layout->axes[axis].count) {
            layout->axes[axis].count = 1;
            order[listed++] = axis;
        }
    KgExpr counts[MAX_RANK];
    for (uint32_t i = 0; i < listed; i++) {
        Axis *axis = &layout->axes[order[i]];
        counts[i] = kg_tensor_tile_count(lowering->kernel, lowering->symbolic,
                                         store->extents.items[order[i]], tile_size(axis));
        if (i >= GRID_AXES)
            continue;
        KgExpr group = kg_tensor_hardware(&builder, KG_DIM_WORKGROUP, i);
        axis->digits[0] = (Digit){group, group, group, 0};
        space->grid[i] = counts[i];
    }
    if (listed > GRID_AXES)
        share_last_axis(lowering, space, order, counts);
}

void kg_tensor_lay_out_matrix(Lowering *lowering, Space *space, Matrix model,
                              const uint32_t tiles[2], const uint32_t waves[2]) {
    Builder builder = builder_at(lowering, space->stores.items[0]);
    Layout *layout = &space->layout;
    Matrix *matrix = kg_copy(lowering->arena, &model, sizeof model);
    const KgMatrixInstruction *instruction = matrix->instruction;
    uint32_t groups = lowering->wave / instruction->n, down = tiles[ROWS] / waves[ROWS];
    uint32_t run = instruction->m, blocks = down % (2 * run) ? 1 : 2; // dpasw takes blocks in pairs
    if (!kg_chip_has(lowering->run->chip, KG_FEATURE_DPAS)) {
        run = kg_chip_has(lowering->run->chip, KG_FEATURE_MFMA) ? MFMA_RUN : run / groups;
        blocks = instruction->m / groups / run;
    }
    // Neighbouring waves have the same rows, which is what dpasw shares.
    kg_tensor_spread(&builder, kg_tensor_hardware(&builder, KG_DIM_WAVEFRONT, 0),
                     KG_DIM_WAVE_TILE_NUMBER,
                     (DigitModel[]){{"waveRow", 0, waves[ROWS]}, {"waveColumn", 1, waves[COLUMNS]}},
                     matrix->waves, 2);
    kg_tensor_spread(&builder, kg_tensor_hardware(&builder, KG_DIM_LANE, 0), KG_DIM_WAVE_TILE_INDEX,
                     (DigitModel[]){{"laneHigh", 0, groups}, {"laneLow", 1, instruction->n}},
                     matrix->lanes, 2);
    matrix->jams[ROWS] = kg_tensor_digit(&builder, KG_DIM_JAMMED_WAVE_TILE_NUMBER,
                                         (DigitModel){"jamRow", 0, down / (blocks * groups * run)});
    matrix->jams[COLUMNS] = kg_tensor_digit(
        &builder, KG_DIM_JAMMED_WAVE_TILE_NUMBER,
        (DigitModel){"jamColumn", 1, tiles[COLUMNS] / waves[COLUMNS] / instruction->n});
    matrix->block =
        kg_tensor_digit(&builder, KG_DIM_VGPR_BLOCK_NUMBER, (DigitModel){"block", 0, blocks});
    matrix->run = kg_tensor_digit(&builder, KG_DIM_VGPR_BLOCK_INDEX, (DigitModel){"run", 0, run});

    set_digits(&layout->axes[matrix->axes[ROWS]],
               LIST(Digit, matrix->waves[ROWS], matrix->jams[ROWS], matrix->block,
                    matrix->lanes[ROWS], matrix->run));
    set_digits(&layout->axes[matrix->axes[COLUMNS]],
               LIST(Digit, matrix->waves[COLUMNS], matrix->jams[COLUMNS], matrix->lanes[COLUMNS]));
    add_elements(
        lowering->arena, layout,
        LIST(Digit, matrix->jams[ROWS], matrix->jams[COLUMNS], matrix->block, matrix->run));
    layout->matrix = matrix;
    uint32_t order[MAX_RANK] = {matrix->axes[COLUMNS], matrix->axes[ROWS]};
    lay_out_grid(lowering, space, order, 2);
}

void kg_tensor_lay_out_items(Lowering *lowering, Space *space, const Share *shares,
                             uint32_t count) {
    Builder builder = builder_at(lowering, space->stores.items[0]);
    DigitModel models[MAX_RANK];
    Digit items[MAX_RANK];
    uint32_t order[MAX_RANK];
    for (uint32_t i = 0; i < count; i++)
        models[count - 1 - i] = (DigitModel){kg_format(lowering->arena, "item%u", shares[i].axis),
                                             shares[i].axis, shares[i].items};
    kg_tensor_spread(&builder, kg_tensor_hardware(&builder, KG_DIM_WORKITEM, 0),
                     KG_DIM_THREAD_TILE_NUMBER, models, items, count);
    for (uint32_t i = count; i--;) {
        uint32_t axis = order[i] = shares[i].axis;
        Digit round = kg_tensor_digit(
            &builder, KG_DIM_ELEMENT_NUMBER,
            (DigitModel){kg_format(lowering->arena, "round%u", axis), axis, shares[i].rounds});
        Digit run = kg_tensor_digit(
            &builder, KG_DIM_ELEMENT_NUMBER,
            (DigitModel){kg_format(lowering->arena, "run%u", axis), axis, shares[i].run});
        set_digits(&space->layout.axes[axis], LIST(Digit, round, items[count - 1 - i], run));
        add_elements(lowering->arena, &space->layout, LIST(Digit, round, run));
    }
    lay_out_grid(lowering, space, order, count);
}
