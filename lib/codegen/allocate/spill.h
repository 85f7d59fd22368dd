// Spilling. It changes SSA code so that few enough of one file's values are in registers at once;
// the others wait in the file's refuge. It only adds copies and changes the files of what markers
// merge, so the checker of the allocation checks it too. Its stages
//  - list the uses of each value;
//  - evict: decide which values leave their registers, and where;
//  - write the stores and reloads that follow from that.
#ifndef KG_CODEGEN_ALLOCATE_SPILL_H
#define KG_CODEGEN_ALLOCATE_SPILL_H

#include "codegen/allocate/plan.h"

typedef enum UseKind {
    USE_READ,
    USE_FLOW, // through a marker
    // At the two ends of each loop that uses a value from outside. Either it keeps its register all
    // through the loop, or every trip reloads it.
    USE_ENTER,
    USE_LEAVE,
} UseKind;

typedef struct Use {
    struct Use *next; // of the same value
    // Of an ENTER, that of the loop around; of a LEAVE, its ENTER.
    struct Use *outer;
    KgValue value, merge; // a FLOW goes to `merge`
    uint32_t place;
    uint8_t kind;
    bool cancelled; // an ENTER whose value does not keep its register
} Use;

typedef KG_VECTOR(Use *) Uses;

// What is known and decided about one value.
typedef struct Fate {
    Use *next_use, *last_use;
    uint32_t leaves; // one past the place until which it surely has its first register, or 0
    bool stored;     // it is needed in the refuge
    bool demoted;    // a marker's result that is merged in the refuge, not in a register
} Fate;

typedef struct Spilling {
    KgMachine *machine;
    const KgRegisterModel *model;
    uint32_t file, room;
    KgArena *arena;
    const uint32_t *partners;
    Fate *fates;    // by value
    Uses *entering; // by the place of a LOOP
    KgIds *evicted; // by place: the values that have lost their registers just before it
} Spilling;

void kg_spiller_list_uses(Spilling *spilling);
void kg_spiller_evict(Spilling *spilling);

// Gives what flows through each marker the class of its result, which spilling needs.
void kg_spiller_convert_flows(KgMachine *machine, KgArena *arena);

// Leaves about `room` units of the file live at once, or what single instructions need. Returns how
// many values it stored.
uint32_t kg_spill(KgMachine *machine, const KgRegisterModel *model, uint32_t file, uint32_t room);

// Fixed values outside the file take none of its room.
static inline bool competes(const Spilling *spilling, KgValue value) {
    const KgValueInfo *info = kg_value(spilling->machine, value);
    const KgRegisterFile *file = &spilling->model->files[spilling->file];
    return info->definition && info->file == spilling->file &&
           (!info->fixed || (info->physical >= file->first && info->physical < file->limit));
}

// The constant that a value is a copy of, or 0. Such a value is made again and not stored.
static inline KgValue constant_of(const KgMachine *machine, KgValue value) {
    const KgInstruction *copy = kg_defined_by(machine, value, KG_M_COPY);
    return copy && !kg_value(machine, copy->values[1])->definition ? copy->values[1] : 0;
}

// The first operands, which must be in registers. The rest flow through a marker.
static inline uint32_t read_count(const KgInstruction *instruction) {
    return kg_is_marker(instruction) ? instruction->condition_count : instruction->operand_count;
}

static inline uint32_t flow_count_of(const KgInstruction *instruction) {
    return instruction->operand_count - read_count(instruction);
}

static inline void note_leaving(Fate *fate, uint32_t place) {
    if (!fate->leaves || fate->leaves > place)
        fate->leaves = place + 1;
}

#endif
