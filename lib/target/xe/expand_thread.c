// What a thread has of its own: its start, its indirect data, its scratch memory and its end.
#include "target/xe/expander.h"

enum {
    INDIRECT_DATA_ALIGNMENT = 64,
    KEEP_SUBNORMALS = 0x4c0,  // in cr0.0: of f16, f32 and f64
    THREAD_COUNT_BYTE = 11,   // of r0
    SURFACE_ALIGNMENT = 1024, // of the scratch surface's offset in r0
    SURFACE_SHIFT = 4,        // and how a descriptor holds it
    END_DESCRIPTOR = 0x02000010,
    END_LANES = 8,
    FLUSHING_FENCE = 0x0210651f,
};

// Moves a block between the registers from `data` on and the address at the start of a register.
static XeInstruction *emit_block(Expander *expander, bool stores, XeOperand data, XeOperand address,
                                 unsigned bytes) {
    XeOperand registers = block(expander, data, xe_registers_for(expander->machine, bytes)),
              none = {0};
    XeInstruction *message =
        kg_xe_emit(expander, stores ? XE_STORE : XE_LOAD, one_lane, stores ? none : registers,
                   block(expander, address, 1), stores ? registers : none);
    message->options |= XE_TRANSPOSED;
    message->unit = XE_UGM;
    message->traffic = stores ? 0 : XE_CONSTANT_LOADS;
    message->bytes = (uint16_t)bytes;
    return message;
}

// The first register holds the address until the data comes.
static void load_indirect_data(Expander *expander, XeOperand first, uint32_t offset,
                               unsigned bytes) {
    kg_xe_emit(expander, XE_AND, one_lane, first, thread_dword(expander, XE_INDIRECT_DATA),
               immediate(XE_UD, -INDIRECT_DATA_ALIGNMENT));
    if (offset)
        kg_xe_emit(expander, XE_ADD, one_lane, first, first, immediate(XE_UD, offset));
    XeInstruction *load = emit_block(expander, false, first, first, bytes);
    load->options |= XE_STATELESS;
    load->function = XE_CACHED;
}

void kg_xe_expand_fetch(Expander *expander) {
    XeOperand dword = region(expander, temporary(expander, 0), 0, XE_UD, 0);
    load_indirect_data(expander, dword, expander->current->immediate, 4);
    emit_move(expander, one_lane,
              kg_xe_operand(expander, expander->current->values[0], XE_UD, one_lane), dword);
}

// A slot holds whole registers as they are, each bank's in turn. Stores take turns with the
// temporaries for their addresses, so that one need not wait for the one before it.
void kg_xe_expand_spill(Expander *expander, KgValue vector, KgValue slot, bool stores) {
    const KgMachine *machine = expander->machine;
    const KgValueInfo *info = kg_value(machine, slot);
    XeOperand surface = {.kind = XE_INDEX, .type = XE_UD, .bits = 2};
    FOR_EACH_RUN(expander, lanes, false, xe_max_lanes(machine)) {
        XeOperand data = kg_xe_operand(expander, vector, XE_UD, (Lanes){lanes.first, 1});
        XeOperand address =
            stores ? region(expander, temporary(expander, expander->spills++ % XE_TEMPORARIES), 0,
                            XE_UD, 0)
                   : data;
        if (!expander->indexes_scratch) {
            kg_xe_emit(expander, XE_AND, one_lane, address,
                       thread_dword(expander, XE_SCRATCH_SURFACE),
                       immediate(XE_UD, -SURFACE_ALIGNMENT));
            kg_xe_emit(expander, XE_SHR, one_lane, surface, address,
                       immediate(XE_UD, SURFACE_SHIFT));
            expander->indexes_scratch = true;
        }
        emit_move(
            expander, one_lane, address,
            immediate(XE_UD, 4 * (machine->wave * info->physical + lanes.first * info->size)));
        XeInstruction *message =
            emit_block(expander, stores, data, address, 4U * lanes.count * info->size);
        message->options |= XE_IN_SCRATCH;
        message->operands[3] = surface;
    }
}

void kg_xe_emit_prologue(Expander *expander) {
    const XeKernel *kernel = expander->kernel;
    emit_bare(expander, XE_NOTHING, one_lane); // so that there always is a last instruction
    if (kernel->uses_floats)
        kg_xe_emit(expander, XE_OR, one_lane, special(XE_CONTROL, XE_UD),
                   special(XE_CONTROL, XE_UD), immediate(XE_UW, KEEP_SUBNORMALS));
    // The hardware follows the indices of disabled lanes too.
    if (kernel->indexes_by_lane)
        emit_move(expander, (Lanes){0, XE_INDICES}, special(XE_INDEX, XE_UW), immediate(XE_UW, 0))
            ->options |= XE_NO_MASK;
    for (unsigned done = 0, bytes = 4 * XE_MAX_VECTOR; bytes >= XE_GRANULE; bytes /= 2) {
        if (done + bytes > kernel->argument_bytes)
            continue;
        load_indirect_data(expander, region(expander, 1, done, XE_UD, 0), done, bytes);
        done += bytes;
    }
    if (kernel->has_barrier) {
        // Barrier 0, and all threads as both its producers and its consumers.
        unsigned header = xe_barrier_header(expander->machine);
        emit_move(expander, one_lane, region(expander, header, 8, XE_UD, 0), immediate(XE_UD, 0));
        emit_move(expander, (Lanes){0, 2}, region(expander, header, 10, XE_UB, 1),
                  region(expander, 0, THREAD_COUNT_BYTE, XE_UB, 0))
            ->options |= XE_NO_MASK;
    }
}

void kg_xe_emit_epilogue(Expander *expander) {
    const KgMachine *machine = expander->machine;
    unsigned last = temporary(expander, 1);
    if (expander->kernel->stores_past_l1 && xe_has(machine, XE_FENCES_BEFORE_END))
        kg_xe_emit_fence(expander, XE_UGM, FLUSHING_FENCE);
    emit_move(expander, (Lanes){0, (uint8_t)xe_register_dwords(machine)},
              region(expander, last, 0, XE_UD, 1), region(expander, 0, 0, XE_UD, 1))
        ->options |= XE_NO_MASK;
    XeInstruction *end =
        kg_xe_emit_send(expander, XE_GATEWAY, END_DESCRIPTOR, (XeOperand){0}, last);
    end->lanes = END_LANES;
    end->options |= XE_END_OF_THREAD;
    end->awaits = XE_FENCES;
}
