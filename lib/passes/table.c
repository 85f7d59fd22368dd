// Every pass, and the standard pipelines.
#include "passes/pass.h"

const KgPass *const kg_passes[] = {
    NULL,
};

static const KgPass *const level_0[] = {
    NULL,
};

static const KgPass *const level_1[] = {
    NULL,
};

static const KgPass *const level_2[] = {
    NULL,
};

const KgPass *const *const kg_levels[] = {level_0, level_1, level_2};
