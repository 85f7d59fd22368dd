// Drives the stages of codegen/allocate/plan.h. When a file does not fit, the plan is made again
// with more of that file's values split by copies, which packs tighter and runs slower. If that is
// not enough, values are spilled until some margin of the file is free everywhere, and the margin
// doubles until the rest can be packed. In the end only what one instruction needs is live at once.
#include "codegen/allocate/check.h"
#include "codegen/allocate/spill.h"

enum { FIRST_MARGIN_SHARE = 64, WIDE_MARGIN_SHARE = 16 }; // divisors of a file's capacity

// How much of a file is spilled.
typedef struct Relief {
    uint32_t margin;     // in units; 0 if nothing is
    uint32_t spilled;    // values
    KgLocation location; // where the file ran out
} Relief;

typedef struct Allocation {
    KgMachine *machine;
    const KgRegisterModel *model;
    KgArena *arena;
    KgMachine original; // a snapshot
    KgCode code;        // the instructions of which that has copies
    const KgConstraints **constraints;
    Splitting splitting[KG_MAX_REGISTER_FILES];
    Relief reliefs[KG_MAX_REGISTER_FILES];
} Allocation;

static uint32_t capacity_of(const Allocation *allocation, uint32_t file) {
    return allocation->model->files[file].limit - allocation->model->files[file].first;
}

static const KgConstraints **collect_constraints(const KgMachine *machine,
                                                 const KgRegisterModel *model, KgArena *arena) {
    const KgConstraints **all = KG_NEW_ARRAY(arena, const KgConstraints *, machine->code.count);
    for (uint32_t place = 0; place < machine->code.count; place++) {
        const KgInstruction *instruction = machine->code.items[place];
        if (kg_is_marker(instruction) || instruction->opcode == KG_M_COPY)
            continue;
        KgConstraints asked = {0};
        model->constrain(machine, instruction, &asked);
        uint32_t kept = 0;
        for (uint32_t i = 0; i < asked.tuple_count; i++)
            if (asked.tuples[i].count)
                asked.tuples[kept++] = asked.tuples[i];
        asked.tuple_count = kept;
        if (kept || asked.tied_count || asked.early_clobber || asked.linger)
            all[place] = kg_copy(arena, &asked, sizeof asked);
    }
    return all;
}

static bool make_plan(Plan *plan) {
    kg_allocator_isolate(plan);
    if (!kg_allocator_find_ranges(plan))
        return false;
    kg_allocator_coalesce(plan);
    return kg_allocator_assign(plan);
}

static void restore_code(Allocation *allocation) {
    KgMachine *machine = allocation->machine;
    const KgMachine *original = &allocation->original;
    machine->code = allocation->code;
    machine->values.count = original->values.count;
    memcpy(machine->values.items, original->values.items,
           original->values.count * sizeof(KgValueInfo));
    for (uint32_t place = 0; place < machine->code.count; place++)
        memcpy(kg_operands(machine->code.items[place]), kg_operands(original->code.items[place]),
               machine->code.items[place]->operand_count * sizeof(KgValue));
}

// A file is spilled after those that add to it.
static void spill_into(Allocation *allocation, uint32_t refuge) {
    for (uint32_t file = 0; file < KG_SCRATCH_FILE; file++) {
        Relief *relief = &allocation->reliefs[file];
        if (allocation->model->files[file].refuge != refuge)
            continue;
        if (file) // which as a refuge would mean none
            spill_into(allocation, file);
        if (relief->margin)
            relief->spilled = kg_spill(allocation->machine, allocation->model, file,
                                       capacity_of(allocation, file) - relief->margin);
    }
}

// Always from the original code, as earlier choices would only be in the way.
static void spill_files(Allocation *allocation) {
    restore_code(allocation);
    kg_spiller_convert_flows(allocation->machine, allocation->arena);
    spill_into(allocation, KG_SCRATCH_FILE);
    allocation->constraints =
        collect_constraints(allocation->machine, allocation->model, allocation->arena);
}

static bool may_spill(const Allocation *allocation, uint32_t file) {
    uint32_t refuge = allocation->model->files[file].refuge;
    return refuge && (refuge != KG_SCRATCH_FILE || allocation->machine->uses_scratch);
}

// A little more spilling costs less than copies around every tuple, so those come later with it.
static Splitting most_splitting(const Allocation *allocation, const Plan *failed) {
    uint32_t margin = allocation->reliefs[failed->full_file].margin;
    uint32_t capacity = capacity_of(allocation, failed->full_file);
    if (failed->full_file == KG_SCRATCH_FILE)
        return SPLIT_NOTHING;
    if (failed->overfull || (margin && margin < capacity / WIDE_MARGIN_SHARE))
        return SPLIT_UNEVEN_TUPLES;
    return margin && margin < capacity ? SPLIT_TUPLES : SPLIT_EVERYTHING;
}

// Returns false, with the shortage set, if nothing is left to give up.
static bool give_up_more(Allocation *allocation, const Plan *failed) {
    KgMachine *machine = allocation->machine;
    uint32_t file = failed->full_file, capacity = capacity_of(allocation, file);
    Relief *relief = &allocation->reliefs[file];
    const char *name = allocation->model->files[file].name;
    KgLocation location =
        machine->code.items[failed->steps.items[failed->full_step].place]->location;
    if (!relief->margin)
        relief->location = location;
    if (allocation->splitting[file] < most_splitting(allocation, failed)) {
        if (!relief->margin && !failed->overfull)
            kg_remark_missed(machine->watch, location, "%s run short here; trying with more copies",
                             name);
        allocation->splitting[file]++;
    } else if (may_spill(allocation, file) && relief->margin < capacity) {
        relief->margin = (uint32_t)kg_min(
            relief->margin ? 2 * relief->margin : 1 + capacity / FIRST_MARGIN_SHARE, capacity);
        allocation->splitting[file] = SPLIT_UNEVEN_TUPLES;
        spill_files(allocation);
    } else {
        restore_code(allocation);
        machine->shortage = name;
        machine->shortage_location = location;
        return false;
    }
    return true;
}

static void squeeze_files(Allocation *allocation) {
    for (uint32_t file = 0; file < KG_MAX_REGISTER_FILES; file++) {
        uint32_t capacity = capacity_of(allocation, file);
        if (may_spill(allocation, file) && capacity > allocation->machine->squeeze)
            allocation->reliefs[file] = (Relief){.margin = capacity - allocation->machine->squeeze,
                                                 .location = allocation->machine->location};
    }
    spill_files(allocation);
}

static void report_spills(const Allocation *allocation) {
    KgWatch *watch = allocation->machine->watch;
    const KgRegisterFile *files = allocation->model->files;
    for (uint32_t file = 0; file < KG_MAX_REGISTER_FILES; file++) {
        const Relief *relief = &allocation->reliefs[file];
        if (!relief->spilled)
            continue;
        kg_remark_missed(watch, relief->location, "%s run out here; values spilled to %s: %u",
                         files[file].name, files[files[file].refuge].name, relief->spilled);
        kg_count(watch, "values spilled", relief->spilled);
    }
}

static bool allocate(Allocation *allocation) {
    if (allocation->machine->squeeze)
        squeeze_files(allocation);
    for (;;) {
        Plan plan = {allocation->machine, allocation->model, allocation->constraints,
                     allocation->splitting, .arena = kg_arena_create(allocation->machine->context)};
        bool fits = make_plan(&plan);
        if (fits) {
            kg_allocator_rewrite(&plan);
            report_spills(allocation);
        }
        bool again = !fits && give_up_more(allocation, &plan);
        kg_arena_destroy(plan.arena);
        if (!again)
            return fits;
    }
}

bool kg_allocate_registers(KgMachine *machine, const KgRegisterModel *model) {
    KgArena *arena = kg_arena_create(machine->context);
    Allocation allocation = {.machine = machine,
                             .model = model,
                             .arena = arena,
                             .original = kg_snapshot_machine(machine, arena),
                             .code = machine->code,
                             .constraints = collect_constraints(machine, model, arena)};
    bool done = allocate(&allocation) && kg_check_allocation(&allocation.original, machine, model);
    kg_arena_destroy(arena);
    return done;
}
