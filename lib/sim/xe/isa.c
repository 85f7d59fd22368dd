#include "sim/xe/isa.h"

static const Chip chips[] = {
    {.name = "xe-hpg",
     .features = HAS_FUSED_PAIRS,
     .register_size = 32,
     .flag_count = 2,
     .token_count = 16,
     .message_lanes = 16,
     .thread_limit = 128,
     .slm_limit = 65536,
     .slm_banks = 16},
    {.name = "xe-hpc",
     .features = HAS_64_BITS | HAS_MATH_PIPE | HAS_MACL | HAS_BLOCKS_2D | HAS_MORE_PAIRINGS,
     .register_size = 64,
     .grain_log2 = 1,
     .flag_count = 4,
     .token_count = 32,
     .message_lanes = 32,
     .thread_limit = 64,
     .slm_limit = 131072,
     .slm_banks = 16},
};

const TypeInfo kg_xe_sim_types[TYPE_COUNT] = {
    [TYPE_UB] = {"ub", 1, false, false}, [TYPE_B] = {"b", 1, true, false},
    [TYPE_UW] = {"uw", 2, false, false}, [TYPE_W] = {"w", 2, true, false},
    [TYPE_UD] = {"ud", 4, false, false}, [TYPE_D] = {"d", 4, true, false},
    [TYPE_UQ] = {"uq", 8, false, false}, [TYPE_Q] = {"q", 8, true, false},
    [TYPE_HF] = {"hf", 2, false, true},  [TYPE_BF] = {"bf", 2, false, true},
    [TYPE_F] = {"f", 4, false, true},    [TYPE_DF] = {"df", 8, false, true},
    [TYPE_UV] = {"uv", 2, false, false}, [TYPE_V] = {"v", 2, true, false},
    [TYPE_VF] = {"vf", 4, false, true},
};

const OpcodeInfo kg_xe_sim_opcodes[OP_COUNT] = {
#define X(identifier, name, form, sources, traits) {name, FORM_##form, sources, traits},
    XE_OPCODES(X)
#undef X
};

const Chip *kg_xe_sim_find_chip(const char *name) {
    for (size_t i = 0; i < KG_COUNT_OF(chips); i++)
        if (strcmp(chips[i].name, name) == 0)
            return &chips[i];
    return NULL;
}
