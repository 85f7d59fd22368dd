#include "target/xe/architecture.h"

enum { TILE = 2, GPU = 3 };

static const XeArchitecture architectures[] = {
    {32, 128, 4, TILE, 0, XE_FUSED_PAIRS | XE_FENCES_BEFORE_END, "xehpg", 1270},
    {64, 256, 8, GPU, 1024,
     XE_HAS_QWORDS | XE_HAS_MACL | XE_HAS_MATH_PIPE | XE_HAS_WIDE_ATOMICS | XE_NAMES_PIPES |
         XE_READS_SOURCES_LATE | XE_REORDERS_FLAGS | XE_MERGES_BYTES,
     "xehpc", 1271},
};

// A register has a dword for each lane of a matrix instruction.
const XeArchitecture *kg_xe_architecture(const KgChip *chip) {
    const XeArchitecture *row = architectures;
    while (row->register_bytes != 4 * chip->matrix_wave)
        row++;
    return row;
}
