// What the steps of inject-dpasw share. A *tile* is the part of a register that one `send_load`
// fills and one `dpas` takes as A.
#ifndef KG_PASSES_DPASW_H
#define KG_PASSES_DPASW_H

#include "analysis/symbolic.h"
#include "passes/pass.h"

// What is planned for one operation.
typedef struct Site {
    KgNode *node;  // NULL unless it is a matrix instruction, or a send_load into an A register
    uint32_t link; // towards the leader of its group, as a node id plus one; 0 in the leader
    // These hold for a whole group, and count in its leader until each site gets its `obstacle`.
    const char *obstacle;
    bool has_load, has_dpas, unpaired;

    bool converts, pairs;
    uint32_t length; // of its tile, before the pass
    KgNode *partner;
    bool second;             // it comes after its partner
    int32_t tile_distance;   // from its tile to its partner's
    int32_t result_distance; // the same for a dpas's result
} Site;

typedef enum Role {
    ROLE_TILE,  // a load's result or a dpas's A
    ROLE_SLOTS, // a matrix instruction's C or result
    ROLE_OTHER,
} Role;

// One mention of a register, in one copy of an `unroll`.
typedef struct Use {
    KgNode *node;
    uint32_t begin, end;
    Role role;
} Use;

typedef struct Register {
    bool holds_a, accumulates;
    KG_VECTOR(Use) uses;
    uint32_t shrunk_count; // if all its uses convert
    KgIds permute;         // if pairs move its elements
} Register;

typedef struct Plan {
    const KgPassRun *run;
    KgKernel *kernel;
    KgSymbolic *symbolic;
    const uint32_t *tangles;
    Site *sites; // by node id
    uint32_t site_count;
    Register *registers; // by symbol id
    uint32_t register_count;
} Plan;

static inline Site *site_of(const Plan *plan, const KgNode *node) {
    return &plan->sites[node->id];
}

static inline Register *register_of(const Plan *plan, KgExpr name_or_part) {
    return &plan->registers[kg_symbol_id(plan->kernel, name_or_part)];
}

static inline KgExpr tile_of(const KgNode *node) {
    return node->kind == KG_OP_SEND_LOAD ? node->result : node->matrix.a;
}

// The first element of a register or part, as a u32.
static inline KgExpr begin_of(KgKernel *kernel, KgExpr name_or_part) {
    KgTerm term = kg_term(kernel, name_or_part);
    return term.op == KG_PART ? kg_convert(kernel, KG_U32, term.operands[1])
                              : kg_constant(kernel, KG_U32, 0);
}

// Operations that share a tile or a moved slot change together, or not at all.
Site *kg_dpasw_leader(const Plan *plan, const KgNode *node);
void kg_dpasw_unite(const Plan *plan, const KgNode *first, const KgNode *second);

// Finds the uses, and decides what converts and which registers shrink.
void kg_dpasw_find_tiles(Plan *plan);

// Decides which of those take the pair form, and the permutations that follow.
void kg_dpasw_find_pairs(Plan *plan);

#endif
