// Decides where read-only operand tuples are built: once for all that name the same values, as
// late as comes before every use, and outside the loops in which the values do not change.
#include "codegen/allocate/plan.h"

typedef struct Arm {
    uint32_t if_place;
    bool closed;
} Arm;

typedef struct Survey {
    const Plan *plan;
    KG_VECTOR(SharedTuple *) tuples;
    KgMap by_hash;     // an index into `tuples`, whose first is none
    KgIds loops;       // the places of those that are open
    uint32_t *born;    // by value: one past the place of its definition
    Arm **arms_before; // by place: the innermost arm that holds the gap before it
} Survey;

static const KgValue *values_of(const SharedTuple *shared) {
    return shared->instruction->values + shared->tuple->first;
}

static RegisterClass class_of(const Plan *plan, const SharedTuple *shared) {
    return tuple_class(plan->machine, shared->instruction, shared->constraints, shared->tuple);
}

static bool can_share(const Plan *plan, const SharedTuple *use) {
    for (uint32_t i = 0; i < use->tuple->count; i++)
        if (is_tied(use->constraints, use->tuple->first + i - use->instruction->result_count))
            return false;
    return plan->splitting[class_of(plan, use).file] == SPLIT_NOTHING;
}

static bool are_alike(const Plan *plan, const SharedTuple *a, const SharedTuple *b) {
    RegisterClass first = class_of(plan, a), second = class_of(plan, b);
    return a->tuple->count == b->tuple->count && a->tuple->alignment == b->tuple->alignment &&
           first.file == second.file && first.size == second.size &&
           !memcmp(values_of(a), values_of(b), a->tuple->count * sizeof(KgValue));
}

static SharedTuple *share(Survey *survey, const SharedTuple *use) {
    const Plan *plan = survey->plan;
    uint64_t hash = kg_hash_mix(class_of(plan, use).file, kg_map_pair(use->tuple->alignment, 0));
    uint32_t born = 0;
    for (uint32_t i = 0; i < use->tuple->count; i++) {
        hash = kg_hash_mix(hash, values_of(use)[i]);
        born = (uint32_t)kg_max(born, survey->born[values_of(use)[i]]);
    }
    uint32_t known = kg_map_get(&survey->by_hash, hash);
    if (known && are_alike(plan, survey->tuples.items[known], use)) {
        SharedTuple *shared = survey->tuples.items[known];
        while (survey->arms_before[shared->place]->closed)
            shared->place = survey->arms_before[shared->place]->if_place;
        return shared;
    }
    SharedTuple *shared = kg_copy(plan->arena, use, sizeof *use);
    uint32_t loop = born ? outermost_loop_after(&survey->loops, born - 1) : 0;
    if (loop < survey->loops.count)
        shared->place = survey->loops.items[loop];
    kg_map_put(plan->arena, &survey->by_hash, hash, survey->tuples.count);
    KG_PUSH(plan->arena, &survey->tuples, shared);
    return shared;
}

// Returns the arm that the code is in after the instruction.
static Arm *follow_structure(Survey *survey, uint32_t place, Arm *arm) {
    KgArena *arena = survey->plan->arena;
    switch (survey->plan->machine->code.items[place]->opcode) {
    case KG_M_IF:
        return kg_copy(arena, &(Arm){.if_place = place}, sizeof(Arm));
    case KG_M_ELSE:
        arm->closed = true;
        return kg_copy(arena, &(Arm){.if_place = arm->if_place}, sizeof(Arm));
    case KG_M_END_IF:
        arm->closed = true;
        return survey->arms_before[arm->if_place];
    case KG_M_LOOP:
        KG_PUSH(arena, &survey->loops, place);
        return arm;
    case KG_M_END_LOOP:
        survey->loops.count--;
        return arm;
    default:
        return arm;
    }
}

Sharing kg_allocator_share_tuples(const Plan *plan) {
    const KgCode *code = &plan->machine->code;
    Sharing sharing = {.built_at = KG_NEW_ARRAY(plan->arena, SharedTuple *, code->count)};
    Survey survey = {.plan = plan,
                     .born = KG_NEW_ARRAY(plan->arena, uint32_t, plan->machine->values.count),
                     .arms_before = KG_NEW_ARRAY(plan->arena, Arm *, code->count)};
    KG_PUSH(plan->arena, &survey.tuples, NULL);
    Arm *arm = KG_NEW(plan->arena, Arm);
    for (uint32_t place = 0; place < code->count; place++) {
        const KgInstruction *instruction = code->items[place];
        const KgConstraints *constraints = plan->constraints[place];
        survey.arms_before[place] = arm;
        for (uint32_t i = 0; constraints && i < constraints->tuple_count; i++) {
            SharedTuple use = {instruction, constraints, &constraints->tuples[i], .place = place};
            if (use.tuple->first >= instruction->result_count)
                KG_PUSH(plan->arena, &sharing.uses,
                        can_share(plan, &use) ? share(&survey, &use) : NULL);
        }
        for (uint32_t i = 0; i < instruction->result_count; i++)
            survey.born[instruction->values[i]] = place + 1;
        arm = follow_structure(&survey, place, arm);
    }
    while (survey.tuples.count > 1) {
        SharedTuple *shared = KG_POP(&survey.tuples);
        shared->next = sharing.built_at[shared->place];
        sharing.built_at[shared->place] = shared;
    }
    return sharing;
}
