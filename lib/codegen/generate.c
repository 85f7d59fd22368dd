#include "codegen/generate.h"

#include "codegen/lower/lower.h"
#include "codegen/optimise.h"

static const char lowering_name[] = "lower";

static const struct {
    KgMachinePass pass;
    unsigned level;   // the lowest that runs it
    bool needs_loops; // and it would do nothing without one
} shared_passes[] = {
    {{"find-uniform-values", kg_find_uniform_values}, 0, false},
    {{"number-values", kg_number_values}, 1, true},
    {{"hoist-invariants", kg_hoist_invariants}, 1, true},
    {{"reduce-strength", kg_reduce_strength}, 2, true},
    {{"renumber-values", kg_number_values}, 1, true},
    {{"schedule-accesses", kg_schedule_accesses}, 2, false},
};

const char *kg_generation_pass_name(const KgBackEnd *back_end, unsigned index) {
    if (index <= KG_COUNT_OF(shared_passes))
        return index ? shared_passes[index - 1].pass.name : lowering_name;
    return back_end->passes[index - 1 - KG_COUNT_OF(shared_passes)].name;
}

static void print_subject(KgText *out, const void *machine) {
    kg_print_machine(out, machine);
}

typedef enum Progress { GOING, STOPPED, FAILED } Progress;

static Progress run_pass(KgMachine *machine, const KgSubject *subject, const KgMachinePass *pass,
                         KgKernel *kernel) {
    kg_watch_begin(machine->watch, pass ? pass->name : lowering_name, subject);
    if (!(pass ? pass->run(machine) : kg_lower(machine, kernel)))
        return FAILED;
    return kg_watch_end(machine->watch, subject) ? GOING : STOPPED;
}

static bool has_loop(const KgMachine *machine) {
    KG_FOR_EACH (KgInstruction *const, instruction, &machine->code)
        if ((*instruction)->opcode == KG_M_LOOP)
            return true;
    return false;
}

// A pass that has nothing to do is still seen to run, so that one can stop after it.
static bool skip(KgMachine *machine) {
    (void)machine;
    return true;
}

static Progress run_passes(KgMachine *machine, KgKernel *kernel) {
    const char *name = kg_format(machine->arena, "%s", kg_name_text(kernel->context, kernel->name));
    KgSubject subject = {name, print_subject, machine};
    machine->name = name + 1;
    Progress progress = run_pass(machine, &subject, NULL, kernel);
    bool loops = has_loop(machine);
    for (size_t i = 0; progress == GOING && i < KG_COUNT_OF(shared_passes); i++) {
        KgMachinePass pass = shared_passes[i].pass;
        if (shared_passes[i].level > (machine->frugal ? 0 : machine->level) ||
            (shared_passes[i].needs_loops && !loops))
            pass.run = skip;
        progress = run_pass(machine, &subject, &pass, kernel);
    }
    for (const KgMachinePass *pass = machine->back_end->passes; progress == GOING && pass->name;
         pass++)
        progress = run_pass(machine, &subject, pass, kernel);
    return progress;
}

// What is tried, in order, while registers run out. Frugal code is several times longer, which is
// worth it only if that saves going to memory at all.
static const struct {
    bool frugal, uses_scratch;
    const char *next; // how the following attempt differs
} attempts[] = {
    {false, false, "without keeping values to save work"},
    {true, false, "with values spilled to scratch"},
    {false, true, NULL},
};

static void report_shortage(const KgMachine *machine, const char *next) {
    KgLocation location =
        machine->shortage_location ? machine->shortage_location : machine->location;
    if (next)
        kg_remark_missed(machine->watch, location, "%s ran out; trying again %s", machine->shortage,
                         next);
    else
        kg_error(machine->context, location,
                 "the values that are live here need more %s than %s has", machine->shortage,
                 machine->chip->name);
}

KgMachine *kg_generate(const KgCompilation *compilation, const KgBackEnd *back_end,
                       KgKernel *kernel, uint32_t index) {
    for (size_t attempt = compilation->squeeze ? KG_COUNT_OF(attempts) - 1 : 0;; attempt++) {
        KgMachine *machine = kg_machine_create(kernel->context, compilation->chip, back_end);
        machine->watch = compilation->watch;
        machine->level = compilation->level;
        machine->frugal = attempts[attempt].frugal;
        machine->uses_scratch = attempts[attempt].uses_scratch;
        machine->squeeze = compilation->squeeze;
        machine->index = index;
        machine->location = kernel->location;
        if (run_passes(machine, kernel) != FAILED)
            return machine;
        bool retry = machine->shortage && attempts[attempt].next;
        if (machine->shortage)
            report_shortage(machine, attempts[attempt].next);
        kg_arena_destroy(machine->arena);
        if (!retry)
            return NULL;
    }
}
