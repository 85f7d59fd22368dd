#include "sim/xe/payload.h"

enum { ARGUMENTS_ALIGNMENT = 32 };

// Each axis takes a whole number of registers. Lanes past the last work-item hold 0.
static void write_local_ids(const KgDispatch *dispatch, uint32_t axis_size, Payload *payload) {
    for (uint32_t item = 0; item < payload->work_items; item++) {
        uint8_t *record = payload->bytes + payload->arguments_size +
                          item / payload->lanes * payload->local_ids_size;
        uint32_t rest = item;
        for (uint32_t axis = 0; axis < 3 && (axis + 1) * axis_size <= payload->local_ids_size;
             axis++) {
            uint16_t id = (uint16_t)(rest % dispatch->workgroup[axis]);
            memcpy(record + axis * axis_size + item % payload->lanes * sizeof id, &id, sizeof id);
            rest /= dispatch->workgroup[axis];
        }
    }
}

static bool check_limits(KgContext *context, const Chip *chip, const KgDispatch *dispatch,
                         Payload *payload) {
    enum { MAX_WORK_ITEMS = 1024 };
    uint32_t lanes = payload->lanes;
    KgUnsigned128 items =
        (KgUnsigned128)dispatch->workgroup[0] * dispatch->workgroup[1] * dispatch->workgroup[2];
    if (!kg_is_power_of_two(lanes) || lanes < chip->register_size / 4 || lanes > MAX_LANES) {
        kg_error(context, 0, "a thread of %s has %s16 or 32 lanes, not %u", chip->name,
                 chip->register_size == 32 ? "8, " : "", lanes);
    } else if (!items || items > MAX_WORK_ITEMS) {
        kg_error(context, 0, "a workgroup of %s has 1 to %d work-items", chip->name,
                 MAX_WORK_ITEMS);
    } else if (payload->slm_size > chip->slm_limit) {
        kg_error(context, 0, "a workgroup of %s has at most %u bytes of SLM, not %u", chip->name,
                 chip->slm_limit, payload->slm_size);
    } else {
        payload->work_items = (uint32_t)items;
        payload->thread_count = (payload->work_items + lanes - 1) / lanes;
        return true;
    }
    return false;
}

bool kg_xe_sim_prepare_payload(KgContext *context, KgArena *arena, const Chip *chip,
                               const KgSimulation *simulation, Payload *payload) {
    const KgDispatch *dispatch = simulation->dispatch;
    *payload = (Payload){.lanes = dispatch->wave,
                         .scratch_size = simulation->metadata ? 0 : MAX_SCRATCH,
                         .slm_size = dispatch->lds_size,
                         .slm_address_mask = UINT64_MAX,
                         .bytes = dispatch->block,
                         .arguments_size = dispatch->block_size};
    if (simulation->metadata && !kg_xe_sim_read_metadata(context, arena, simulation, payload))
        return false;
    if (!check_limits(context, chip, dispatch, payload))
        return false;

    uint32_t axis_size = (uint32_t)kg_round_up(2 * payload->lanes, chip->register_size);
    if (!simulation->metadata)
        payload->local_ids_size = 3 * axis_size;
    const uint8_t *arguments = payload->bytes;
    uint32_t used = payload->arguments_size;
    payload->arguments_size =
        (uint32_t)kg_round_up(kg_max(used, payload->inline_size), ARGUMENTS_ALIGNMENT);
    payload->size = (uint32_t)kg_round_up(payload->arguments_size +
                                              payload->thread_count * payload->local_ids_size,
                                          chip->register_size);
    payload->bytes = KG_NEW_ARRAY(arena, uint8_t, payload->size);
    if (used)
        memcpy(payload->bytes, arguments, used);
    write_local_ids(dispatch, axis_size, payload);
    return true;
}
