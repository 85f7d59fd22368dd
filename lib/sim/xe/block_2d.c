// 2D block messages. A header describes a surface in memory and some blocks side by side on it;
// what lies outside the surface is loaded as 0, and is not stored. The limits are those of
// SPV_INTEL_2d_block_io, of SYCL's ESIMD headers and of oneDNN.
#include <inttypes.h>

#include "sim/xe/machine.h"

enum {
    BASE_ALIGNMENT = 64,
    PITCH_ALIGNMENT = 8,
    NARROWEST = 64,
    LARGEST = 1 << 24,
    WIDEST_BLOCKS = 64
};

// As it lies in the register. Every extent is less one.
typedef struct Header {
    uint64_t base;
    uint32_t last_byte, last_row, pitch;
    int32_t x, y;
    uint8_t last_block_column, last_block_row, last_block, reserved;
} Header;

typedef struct Blocks {
    const Machine *machine;
    const Message *message;
    Header header;
    uint32_t width, height, count; // in elements
    uint32_t pack;                 // rows that VNNI puts in one dword
    uint32_t line;   // elements of a padded row in the registers; transposed, a column
    uint32_t length; // of one block, in registers
} Blocks;

static const char *check_surface(const Header *header, uint32_t size) {
    uint64_t width = header->last_byte + 1ULL, pitch = header->pitch + 1ULL;
    if (header->base % BASE_ALIGNMENT)
        return "its base must be aligned to 64 bytes";
    if (width < NARROWEST || width > LARGEST || width % kg_max(size, 4))
        return "its width must be 64 to 2^24 bytes of whole dwords and elements";
    if (pitch < width || pitch > LARGEST || pitch % PITCH_ALIGNMENT)
        return "its pitch must be a multiple of 8 bytes, from the width to 2^24";
    if (header->last_row >= LARGEST)
        return "it must have 1 to 2^24 rows";
    return (uint32_t)header->x * size % 4 ? "a block must start at a whole dword" : NULL;
}

static const char *check_shape(const Blocks *blocks) {
    const Message *message = blocks->message;
    uint32_t size = message->memory_size, width = blocks->width, height = blocks->height;
    bool stores = message->action == ACTION_STORE;
    if (blocks->header.reserved || width * size % 4 || width * size * blocks->count > WIDEST_BLOCKS)
        return "a row must be whole dwords, and all the blocks at most 64 bytes wide";
    if (height > (stores ? 8 : 32))
        return "a load has at most 32 rows, and a store 8";
    uint32_t most = stores || message->transposed ? 1 : (uint32_t)kg_min(8 / size, 4);
    if (!kg_is_power_of_two(blocks->count) || blocks->count > most)
        return "a load has 1, 2 or 4 blocks (2 of d32, 1 of d64); a store or a transposition has 1";
    if (message->vnni && (width > 16 || height < blocks->pack))
        return "VNNI takes at most 16 columns, of at least a dword each";
    if (message->transposed && (size == 4 ? width > 8 : height != 8 || width == 3 || width > 4))
        return "a transposition takes up to 8 columns of d32, or 8 rows by 1, 2 or 4 of d64";
    return NULL;
}

static void lay_out(Blocks *blocks) {
    const Message *message = blocks->message;
    uint32_t size = message->memory_size, unit = blocks->machine->program->chip->register_size;
    blocks->width = blocks->header.last_block_column + 1U;
    blocks->height = blocks->header.last_block_row + 1U;
    blocks->count = blocks->header.last_block + 1U;
    blocks->pack = message->vnni ? 4 / size : 1;
    blocks->line = 1U << kg_bit_length((message->transposed ? blocks->height : blocks->width) - 1);
    uint64_t lines =
        message->transposed ? blocks->width : kg_round_up(blocks->height, blocks->pack);
    blocks->length = (uint32_t)(kg_round_up(lines * blocks->line * size, unit) / unit);
}

static bool check_blocks(const Blocks *blocks, uint32_t given) {
    const Machine *machine = blocks->machine;
    const Header *header = &blocks->header;
    const char *problem = check_surface(header, blocks->message->memory_size);
    if (problem)
        return kg_xe_sim_fault(
            machine,
            "the surface at 0x%" PRIx64
            " has %u rows of %u bytes, %u apart, and is entered at column %d, but %s",
            header->base, header->last_row + 1, header->last_byte + 1, header->pitch + 1, header->x,
            problem);
    problem = check_shape(blocks);
    if (problem)
        return kg_xe_sim_fault(machine, "the header asks for %u of %u rows by %u columns, but %s",
                               blocks->count, blocks->height, blocks->width, problem);
    uint32_t length = blocks->count * blocks->length;
    if (given != length && (given || blocks->message->action == ACTION_STORE))
        return kg_xe_sim_fault(machine, "this block takes %u registers, but is given %u", length,
                               given);
    return true;
}

// In elements, from the start of the block.
static uint32_t place_in_registers(const Blocks *blocks, uint32_t row, uint32_t column) {
    if (blocks->message->transposed)
        return column * blocks->line + row;
    uint32_t within = row & (blocks->pack - 1);
    return (row - within) * blocks->line + column * blocks->pack + within;
}

// Moves what the surface has of one row of the block whose first column is `x`.
static bool move_row(const Blocks *blocks, uint32_t start, int64_t x, uint32_t row) {
    const Machine *machine = blocks->machine;
    const Header *header = &blocks->header;
    uint32_t size = blocks->message->memory_size;
    bool stores = blocks->message->action == ACTION_STORE;
    int64_t y = (int64_t)header->y + row, columns = (header->last_byte + 1) / size;
    int64_t first = x < 0 ? -x : 0, end = columns - x < blocks->width ? columns - x : blocks->width;
    if (y < 0 || y > header->last_row || first >= end)
        return true;
    uint64_t address = header->base + (uint64_t)(y * (header->pitch + 1) + (x + first) * size);
    uint32_t bytes = (uint32_t)(end - first) * size;
    uint8_t *memory = kg_dispatch_memory(machine->simulation->dispatch, address, bytes);
    if (!memory)
        return kg_xe_sim_fault(machine, "row %u %s %u bytes at 0x%" PRIx64 ", outside every buffer",
                               row, stores ? "writes" : "reads", bytes, address);
    for (uint32_t column = (uint32_t)first; column < end; column++, memory += size) {
        uint32_t offset = start + place_in_registers(blocks, row, column) * size;
        if (!stores)
            store_bits(machine->thread->bytes + offset, size, load_wide_bits(memory, size));
        else if (!kg_xe_sim_read_defined(machine, offset, size, memory, "a store"))
            return false;
    }
    return true;
}

bool kg_xe_sim_run_block_2d(const Machine *machine, const Message *message) {
    const Instruction *send = machine->instruction;
    bool stores = message->action == ACTION_STORE;
    const Operand *data = stores ? &send->sources[1] : &send->destination;
    uint32_t length = stores ? message->data_length : message->result_length;
    Blocks blocks = {.machine = machine, .message = message};
    if (!kg_xe_sim_read_defined(machine, send->sources[0].value, sizeof blocks.header,
                                &blocks.header, "the header of a 2D block"))
        return false;
    lay_out(&blocks);
    if (!check_blocks(&blocks, length))
        return false;
    if (!length) // a prefetch, which may point anywhere
        return true;
    uint32_t size = blocks.length * machine->program->chip->register_size;
    if (!stores) {
        memset(machine->thread->bytes + data->value, 0, (size_t)blocks.count * size);
        memset(machine->thread->undefined + data->value, 0, (size_t)blocks.count * size);
    }
    for (uint32_t block = 0; block < blocks.count; block++)
        for (uint32_t row = 0; row < blocks.height; row++)
            if (!move_row(&blocks, data->value + block * size,
                          (int64_t)blocks.header.x + (int64_t)block * blocks.width, row))
                return false;
    return true;
}
