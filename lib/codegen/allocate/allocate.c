// Drives the stages of codegen/allocate/plan.h. When a file does not fit, the plan is made again
// with more of that file's values split by copies, which packs tighter and runs slower.
#include "codegen/allocate/check.h"
#include "codegen/allocate/plan.h"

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

// Returns false, with the shortage set, if nothing is left to give up.
static bool split_further(const Plan *failed, Splitting *splitting) {
    Splitting *level = &splitting[failed->full_file];
    KgMachine *machine = failed->machine;
    const char *name = failed->model->files[failed->full_file].name;
    KgLocation location =
        machine->code.items[failed->steps.items[failed->full_step].place]->location;
    if (*level == SPLIT_NOTHING || (*level != SPLIT_EVERYTHING && !failed->overfull)) {
        kg_remark_missed(machine->watch, location, "%s run short here; trying with more copies",
                         name);
        ++*level;
        return true;
    }
    machine->shortage = name;
    machine->shortage_location = location;
    return false;
}

static bool allocate(KgMachine *machine, const KgRegisterModel *model, KgArena *arena) {
    const KgConstraints **constraints = collect_constraints(machine, model, arena);
    Splitting splitting[KG_MAX_REGISTER_FILES] = {SPLIT_NOTHING};
    for (;;) {
        Plan plan = {machine, model, constraints, splitting,
                     .arena = kg_arena_create(machine->context)};
        bool fits = make_plan(&plan);
        if (fits)
            kg_allocator_rewrite(&plan);
        bool again = !fits && split_further(&plan, splitting);
        kg_arena_destroy(plan.arena);
        if (!again)
            return fits;
    }
}

bool kg_allocate_registers(KgMachine *machine, const KgRegisterModel *model) {
    KgArena *arena = kg_arena_create(machine->context);
    KgMachine original = kg_snapshot_machine(machine, arena);
    bool done = allocate(machine, model, arena) && kg_check_allocation(&original, machine, model);
    kg_arena_destroy(arena);
    return done;
}
