// The back end for AMD's GFX chips; docs/target-gfx.md describes what it emits.
#include "target/gfx/passes.h"
#include "target/target.h"

static KgOpcodeInfo describe(unsigned opcode) {
    const OpcodeRow *row = &kg_gfx_opcodes[opcode];
    return (KgOpcodeInfo){row->mnemonic, row->traits & EFFECT ? KG_M_EFFECT : 0};
}

// The allocator does this job. Scripts may still print or stop here.
static bool relieve_scalars(KgMachine *machine) {
    (void)machine;
    return true;
}

static const KgMachinePass passes[] = {
    {"select", kg_gfx_select},
    {"place-accumulators", kg_gfx_place_accumulators},
    {"relieve-scalars", relieve_scalars},
    {"allocate-registers", kg_gfx_allocate},
    {"expand", kg_gfx_expand},
    {"insert-waits", kg_gfx_insert_waits},
    {"resolve-hazards", kg_gfx_resolve_hazards},
    {"relay-branches", kg_gfx_relay_branches},
    {"check-operands", kg_gfx_check},
    {NULL, NULL},
};

const KgBackEnd kg_gfx_back_end = {.wide_integers = true,
                                   .workitem_ids = true,
                                   .can_access = kg_gfx_can_access,
                                   .takes = kg_gfx_takes,
                                   .lane_budget = kg_gfx_lane_budget,
                                   .describe = describe,
                                   .passes = passes,
                                   .print = kg_gfx_print_file};
