// The instructions, by AMD's guides to CDNA 2 to 5 and RDNA 4. A test asks LLVM's assembler about
// each mnemonic on each chip.
#include "sim/gfx/program.h"

// A row is ROW(name, format, operation, result, (sources), designated initialisers).
#define LIST(...)                                                                                  \
    { __VA_ARGS__ }
#define ROW(mnemonic, encoding, does, gives, takes, ...)                                           \
    {.name = mnemonic,                                                                             \
     .format = encoding,                                                                           \
     .operation = does,                                                                            \
     .result = gives,                                                                              \
     .sources = LIST takes,                                                                        \
     __VA_ARGS__},

// clang-format off
#define PLAIN(name, format, operation, ...) ROW(name, format, operation, NONE, (NONE), __VA_ARGS__)
#define UNARY(name, format, operation, T, ...) ROW(name, format, operation, T, (T), __VA_ARGS__)
#define BINARY(name, format, operation, T, ...) ROW(name, format, operation, T, (T, T), __VA_ARGS__)
#define TERNARY(name, operation, T, ...) ROW(name, VOP3, operation, T, (T, T, T), __VA_ARGS__)

static const Opcode opcodes[] = {
#include "sim/gfx/scalar_opcodes.def"
#include "sim/gfx/vector_opcodes.def"
#include "sim/gfx/conversion_opcodes.def"
#include "sim/gfx/matrix_opcodes.def"
#include "sim/gfx/memory_opcodes.def"
};

// What gfx12 calls an instruction whose older name its assembler takes too.
#define RENAMED(name, older) {name, older},
static const struct {
    const char *name, *older;
} renamings[] = {
#include "sim/gfx/renamed_opcodes.def"
};
// clang-format on

// A position counts through the rows and then the renamings.
enum { ROW_COUNT = KG_COUNT_OF(opcodes), POSITION_COUNT = ROW_COUNT + KG_COUNT_OF(renamings) };

static const char *name_at(uint32_t position) {
    return position < ROW_COUNT ? opcodes[position].name : renamings[position - ROW_COUNT].name;
}

const char *kg_gfx_sim_next_mnemonic(const Chip *chip, uint32_t *position) {
    while (*position < POSITION_COUNT) {
        uint32_t at = (*position)++;
        unsigned chips = at < ROW_COUNT ? opcodes[at].chips : GFX12;
        if (!chips || chips & chip->member)
            return name_at(at);
    }
    return NULL;
}

KgMap kg_gfx_sim_index_opcodes(KgArena *arena, const Chip *chip) {
    KgMap index = {0};
    uint32_t position = 0;
    for (const char *name; (name = kg_gfx_sim_next_mnemonic(chip, &position));)
        kg_map_put(arena, &index, kg_hash_bytes(name, strlen(name)), position);
    return index;
}

static uint32_t find_position(const KgMap *index, const char *name, size_t length) {
    uint32_t next = kg_map_get(index, kg_hash_bytes(name, length));
    const char *found = next ? name_at(next - 1) : NULL;
    return found && strlen(found) == length && !memcmp(found, name, length) ? next - 1
                                                                            : POSITION_COUNT;
}

const Opcode *kg_gfx_sim_find_opcode(const KgMap *index, const char *name, size_t length) {
    uint32_t position = find_position(index, name, length);
    if (position >= ROW_COUNT && position < POSITION_COUNT) {
        const char *older = renamings[position - ROW_COUNT].older;
        position = find_position(index, older, strlen(older));
    }
    return position < ROW_COUNT ? &opcodes[position] : NULL;
}
