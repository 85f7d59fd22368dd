#include "chip/xe.h"

enum { TILE = 2, GPU = 3 };

const KgXeChip kg_xe_hpg = {
    .most_registers = 128,
    .flags = 4,
    .device_scope = TILE,
    .traits = XE_FUSED_PAIRS | XE_FENCES_BEFORE_END,
    .platform = "xehpg",
    .product_family = 1270,
};

const KgXeChip kg_xe_hpc = {
    .most_registers = 256,
    .flags = 8,
    .device_scope = GPU,
    .kept_a_bytes = 1024,
    .traits = XE_HAS_QWORDS | XE_HAS_MACL | XE_HAS_MATH_PIPE | XE_HAS_WIDE_ATOMICS |
              XE_NAMES_PIPES | XE_READS_SOURCES_LATE | XE_REORDERS_FLAGS | XE_MERGES_BYTES |
              XE_ENDS_WITH_TOKEN,
    .platform = "xehpc",
    .product_family = 1271,
};
