// Exact live ranges, from one walk backwards. Structure makes iteration needless: a value from
// outside a loop is live in all of it, and one that only the second arm of an `if` needs has a hole
// for the first.
#include "codegen/allocate/plan.h"

typedef struct Invariant {
    uint32_t node;
    struct Invariant *next;
} Invariant;

typedef struct Liveness {
    Plan *plan;
    Invariant **invariants; // by the step of a LOOP or END_LOOP: what it reads from just outside
    bool *live;             // by node; the first of its ranges is then still growing
    uint32_t *holders;      // by content: how many live nodes have it
    uint32_t pressure[KG_MAX_REGISTER_FILES];
    KgIds woken; // nodes in the order in which they became live
    KgIds holes; // nodes that sleep through a first arm
    KgIds marks; // for each open `if`, a length of one of those two
} Liveness;

static unsigned opcode_of(const Plan *plan, const Step *step) {
    return step->kind == STEP_INSTRUCTION ? plan->machine->code.items[step->place]->opcode
                                          : KG_M_COPY;
}

static void find_invariants(Liveness *liveness) {
    const Plan *plan = liveness->plan;
    uint32_t *listed_in = KG_NEW_ARRAY(plan->arena, uint32_t, plan->nodes.count);
    KgIds loops = {0};
    for (uint32_t time = 0; time < plan->steps.count; time++) {
        const Step *step = &plan->steps.items[time];
        for (uint32_t i = 0; loops.count && i < step->operand_count; i++) {
            uint32_t node = step->operands[i], born = plan->nodes.items[node].step;
            if (born >= KG_LAST(&loops))
                continue;
            uint32_t loop = loops.items[outermost_loop_after(&loops, born)];
            if (listed_in[node] == loop)
                continue;
            listed_in[node] = loop;
            Invariant invariant = {node, liveness->invariants[loop]};
            liveness->invariants[loop] = kg_copy(plan->arena, &invariant, sizeof invariant);
        }
        if (opcode_of(plan, step) == KG_M_LOOP)
            KG_PUSH(plan->arena, &loops, time);
        else if (opcode_of(plan, step) == KG_M_END_LOOP && loops.count)
            liveness->invariants[time] = liveness->invariants[KG_POP(&loops)];
    }
}

// Copies may share a register and fixed values may lie outside the file, so that the pressure is a
// lower bound.
static uint32_t demand(const Plan *plan, const Node *node) {
    return plan->nodes.items[node->content].fixed ? 0 : node->size;
}

static void wake(Liveness *liveness, uint32_t id, uint32_t end) {
    Plan *plan = liveness->plan;
    Node *node = &plan->nodes.items[id];
    if (liveness->live[id] || !node->size)
        return;
    liveness->live[id] = true;
    if (!node->ranges || node->ranges->start > end) {
        Range *range = KG_NEW(plan->arena, Range);
        *range = (Range){.right = node->ranges, .end = end, .content = node->content};
        node->ranges = range;
    }
    if (!liveness->holders[node->content]++)
        liveness->pressure[node->file] += demand(plan, node);
    if (liveness->marks.count)
        KG_PUSH(plan->arena, &liveness->woken, id);
}

static void put_to_sleep(Liveness *liveness, uint32_t id, uint32_t start) {
    Node *node = &liveness->plan->nodes.items[id];
    liveness->live[id] = false;
    node->ranges->start = start;
    if (!--liveness->holders[node->content])
        liveness->pressure[node->file] -= demand(liveness->plan, node);
}

static void cross_marker(Liveness *liveness, unsigned opcode, uint32_t time) {
    KgArena *arena = liveness->plan->arena;
    if (opcode == KG_M_END_IF) {
        KG_PUSH(arena, &liveness->marks, liveness->woken.count);
    } else if (opcode == KG_M_ELSE) {
        uint32_t mark = KG_LAST(&liveness->marks);
        KG_LAST(&liveness->marks) = liveness->holes.count;
        while (liveness->woken.count > mark) {
            uint32_t node = KG_POP(&liveness->woken);
            if (!liveness->live[node])
                continue;
            put_to_sleep(liveness, node, time);
            KG_PUSH(arena, &liveness->holes, node);
        }
    } else if (opcode == KG_M_IF) {
        for (uint32_t mark = KG_POP(&liveness->marks); liveness->holes.count > mark;)
            wake(liveness, KG_POP(&liveness->holes), time);
    } else if (opcode == KG_M_END_LOOP) {
        for (const Invariant *each = liveness->invariants[time]; each; each = each->next)
            wake(liveness, each->node, time);
    }
}

static bool fits(const Liveness *liveness, uint32_t time) {
    Plan *plan = liveness->plan;
    for (uint32_t file = 0; file < KG_MAX_REGISTER_FILES; file++) {
        const KgRegisterFile *registers = &plan->model->files[file];
        if (liveness->pressure[file] > registers->limit - registers->first) {
            plan->full_file = file;
            plan->full_step = time;
            plan->overfull = true;
            return false;
        }
    }
    return true;
}

static void note_lingering(const Plan *plan, const Step *step, uint32_t linger) {
    uint32_t place = (uint32_t)kg_min(step->place + linger, plan->machine->code.count - 1);
    for (uint32_t i = 0; i < step->operand_count; i++) {
        Range *range = plan->nodes.items[step->operands[i]].ranges;
        if (range)
            range->quiet = (uint32_t)kg_max(range->quiet, plan->step_at[place] + 1);
    }
}

static bool cross_step(Liveness *liveness, uint32_t time) {
    const Plan *plan = liveness->plan;
    const Step *step = &plan->steps.items[time];
    const KgConstraints *constraints =
        step->kind == STEP_INSTRUCTION ? plan->constraints[step->place] : NULL;
    for (uint32_t i = 0; i < step->result_count; i++)
        wake(liveness, step->first_result + i, time + 1);
    // An operand that must not be overwritten outlives the step.
    if (step->kind == STEP_TRANSFER)
        wake(liveness, step->operands[0], time + 1);
    for (uint32_t i = 0; constraints && constraints->early_clobber && i < step->operand_count; i++)
        if (!is_tied(constraints, i))
            wake(liveness, step->operands[i], time + 1);
    if (!fits(liveness, time))
        return false;
    for (uint32_t i = 0; i < step->result_count; i++)
        put_to_sleep(liveness, step->first_result + i, time);
    cross_marker(liveness, opcode_of(plan, step), time);
    for (uint32_t i = 0; i < step->operand_count; i++)
        wake(liveness, step->operands[i], time);
    if (constraints && constraints->linger)
        note_lingering(plan, step, constraints->linger);
    return true;
}

bool kg_allocator_find_ranges(Plan *plan) {
    Liveness liveness = {.plan = plan,
                         .invariants = KG_NEW_ARRAY(plan->arena, Invariant *, plan->steps.count),
                         .live = KG_NEW_ARRAY(plan->arena, bool, plan->nodes.count),
                         .holders = KG_NEW_ARRAY(plan->arena, uint32_t, plan->nodes.count)};
    find_invariants(&liveness);
    for (uint32_t time = plan->steps.count; time--;)
        if (!cross_step(&liveness, time))
            return false;
    return true;
}
