// The instructions of CDNA 3, by AMD's "Instinct MI300 Instruction Set Architecture" guide.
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
#define PLAIN(name, format, operation) ROW(name, format, operation, NONE, (NONE), )
#define UNARY(name, format, operation, T, ...) ROW(name, format, operation, T, (T), __VA_ARGS__)
#define BINARY(name, format, operation, T, ...) ROW(name, format, operation, T, (T, T), __VA_ARGS__)
#define TERNARY(name, operation, T, ...) ROW(name, VOP3, operation, T, (T, T, T), __VA_ARGS__)

static const Opcode opcodes[] = {
#include "sim/gfx/scalar_opcodes.def"
#include "sim/gfx/vector_opcodes.def"
#include "sim/gfx/memory_opcodes.def"
};
// clang-format on

KgMap kg_gfx_sim_index_opcodes(KgArena *arena) {
    KgMap index = {0};
    for (uint32_t i = 0; i < KG_COUNT_OF(opcodes); i++)
        kg_map_put(arena, &index, kg_hash_bytes(opcodes[i].name, strlen(opcodes[i].name)), i + 1);
    return index;
}

const Opcode *kg_gfx_sim_find_opcode(const KgMap *index, const char *name, size_t length) {
    uint32_t row = kg_map_get(index, kg_hash_bytes(name, length));
    if (!row)
        return NULL;
    const Opcode *opcode = &opcodes[row - 1];
    return strlen(opcode->name) == length && !memcmp(opcode->name, name, length) ? opcode : NULL;
}
