// Decodes the descriptors of a send, and holds their lengths against what the message moves.
#include "sim/xe/isa.h"

enum { LONGEST_BLOCK = 8, LONGEST_GATHERED_VECTOR = 8, END_REGISTERS = 16 };

typedef struct Decoder {
    KgArena *arena;
    const Program *program;
    const Instruction *send;
    uint32_t descriptor, extended;
    Message *message;
    bool *known;
} Decoder;

static uint32_t field(uint32_t word, unsigned high, unsigned low) {
    return word >> low & lane_mask(high - low + 1);
}

static const char *unknown(const Decoder *decoder, const char *what) {
    *decoder->known = false;
    return kg_format(decoder->arena, "the simulator does not know the %s of descriptor 0x%08X",
                     what, decoder->descriptor);
}

static uint32_t registers_for(const Decoder *decoder, uint32_t bytes) {
    uint32_t size = decoder->program->chip->register_size;
    return (bytes + size - 1) / size;
}

static const char *expect_lengths(const Decoder *decoder, uint32_t address, uint32_t data,
                                  uint32_t result) {
    const Message *message = decoder->message;
    if (message->address_length == address && message->data_length == data &&
        message->result_length == result)
        return NULL;
    return kg_format(decoder->arena,
                     "this message needs %u+%u registers and returns %u, but is given %u+%u and %u",
                     address, data, result, message->address_length, message->data_length,
                     message->result_length);
}

// Registers for one value a lane. Assembler and compiler differ on whether a narrow message
// still takes room for half of the widest, so either length will do.
static uint32_t gathered_length(const Decoder *decoder, uint32_t size, uint32_t count,
                                uint32_t given) {
    uint32_t lanes = decoder->send->lanes;
    uint32_t tight = count * registers_for(decoder, lanes * size);
    lanes = (uint32_t)kg_max(lanes, decoder->program->chip->message_lanes / 2);
    return given == tight ? tight : count * registers_for(decoder, lanes * size);
}

static uint32_t count_data_operands(const Message *message) {
    if (message->action == ACTION_STORE)
        return 1;
    if (message->operation < LSC_EXCHANGE)
        return 0;
    return 1 + (message->operation == LSC_COMPARE_EXCHANGE ||
                message->operation == LSC_FLOAT_COMPARE_EXCHANGE);
}

static const char *check_access(const Decoder *decoder) {
    const Message *message = decoder->message;
    uint32_t size = message->element_size, operands = message->data_operands;
    bool returns = message->action != ACTION_STORE && message->result_length;
    if (message->memory_size < 4 && (message->vector > 1 || message->transposed))
        return "vectors and blocks are made of d32 or d64";
    if (message->transposed) {
        uint32_t length = registers_for(decoder, message->vector * size);
        if (decoder->send->lanes != 1 || length > LONGEST_BLOCK)
            return "a block message has one lane, and moves at most 8 registers";
        return expect_lengths(decoder, 1, operands * length, returns ? length : 0);
    }
    if (decoder->send->lanes > decoder->program->chip->message_lanes)
        return "this message has more lanes than the chip can gather";
    if (message->vector > LONGEST_GATHERED_VECTOR)
        return "only a block message moves more than 8 elements an address";
    return expect_lengths(
        decoder, gathered_length(decoder, message->address_size, 1, message->address_length),
        gathered_length(decoder, size, operands * message->vector, message->data_length),
        gathered_length(decoder, size, returns ? message->vector : 0, message->result_length));
}

static const char *decode_addressing(const Decoder *decoder) {
    enum { FLAT = 0, SURFACE_STATE = 2, BINDING_TABLE = 3 };
    Message *message = decoder->message;
    uint32_t size = field(decoder->descriptor, 8, 7), model = field(decoder->descriptor, 30, 29);
    if (size < 2 || (model != FLAT && model != SURFACE_STATE && model != BINDING_TABLE))
        return unknown(decoder, "addressing");
    message->scratch = model == SURFACE_STATE;
    if (message->scratch &&
        (decoder->extended != SCRATCH_STATE >> 4 || !decoder->send->whole_surface_offset))
        return "the only surface state is that of scratch: it takes {ExBSO}, and bits 10 and up of "
               "r0.5, shifted right by 4, in a0";
    if (!message->scratch && field(decoder->extended, model == FLAT ? 31 : 23, 12))
        return "this chip adds no offset from the extended descriptor";
    message->address_size = size == 2 ? 4 : 8;
    if (model == BINDING_TABLE)
        message->surface = (int16_t)field(decoder->extended, 31, 24);
    if (size == 3 && (model != FLAT || decoder->send->pipe == PIPE_SLM))
        return "SLM and surfaces take a32 addresses";
    return model != FLAT && decoder->send->pipe == PIPE_SLM ? "SLM has no surfaces" : NULL;
}

// The sizes and operations that Intel's compiler allows itself.
static const char *check_atomic(const Decoder *decoder) {
    const Message *message = decoder->message;
    uint32_t size = message->memory_size, operation = message->operation;
    bool shared = decoder->send->pipe == PIPE_SLM;
    bool wide = chip_has(decoder->program->chip, HAS_64_BITS);
    if (message->vector > 1 || message->transposed)
        return "an atomic takes one element a lane";
    if (size == 1 || message->scratch)
        return "there is no atomic on a byte, or in scratch";
    if (shared && size == 8 && !(wide && operation == LSC_COMPARE_EXCHANGE))
        return "this chip has no such 64-bit atomic in SLM";
    if (operation == LSC_FLOAT_ADD || operation == LSC_FLOAT_SUBTRACT)
        return shared || size == 2 || (size == 8 && !wide)
                   ? "this chip has no such atomic sum of floats"
                   : NULL;
    bool on_floats = operation >= LSC_FLOAT_MIN && operation <= LSC_FLOAT_COMPARE_EXCHANGE;
    return on_floats && size == 8 ? "no atomic compares doubles" : NULL;
}

// The header, which has the shape, is held to the rest of the rules when the message is sent.
static const char *decode_block_2d(const Decoder *decoder) {
    Message *message = decoder->message;
    uint32_t size_log2 = field(decoder->descriptor, 11, 9);
    bool stores = message->operation == LSC_STORE_2D;
    if (!chip_has(decoder->program->chip, HAS_BLOCKS_2D))
        return "this chip has no 2D block messages";
    if (size_log2 > 3 || decoder->send->pipe != PIPE_GLOBAL || field(decoder->descriptor, 30, 29) ||
        field(decoder->extended, 31, 12))
        return "a 2D block message moves d8 to d64 at a flat global address";
    message->action = stores ? ACTION_STORE : ACTION_LOAD;
    message->is_2d = true;
    message->memory_size = message->element_size = (uint8_t)(1 << size_log2);
    message->vnni = field(decoder->descriptor, 7, 7);
    message->transposed = field(decoder->descriptor, 15, 15);
    if (message->result_length == 31) // the field has no room for 32
        message->result_length = 32;
    if (message->vnni && (stores || size_log2 > 1 || message->transposed))
        return "only a load of d8 or d16 has the VNNI transform, and not with a transposition";
    if (message->transposed && (stores || size_log2 < 2))
        return "only a load of d32 or d64 transposes a 2D block";
    return expect_lengths(decoder, 1, stores ? message->data_length : 0,
                          stores ? 0 : message->result_length);
}

static const char *decode_load_store(const Decoder *decoder) {
    static const uint8_t memory_sizes[8] = {[2] = 4, [3] = 8, [4] = 1, [5] = 2};
    static const uint8_t vectors[8] = {1, 2, 3, 4, 8, 16, 32, 64};
    Message *message = decoder->message;
    uint32_t operation = message->operation = (uint8_t)field(decoder->descriptor, 5, 0);
    if (operation == LSC_FENCE) {
        message->action = ACTION_FENCE;
        return expect_lengths(decoder, 1, 0, message->result_length != 0);
    }
    if (operation == LSC_LOAD_2D || operation == LSC_STORE_2D)
        return decode_block_2d(decoder);
    if (operation >= LSC_INCREMENT && operation <= LSC_XOR)
        message->action = ACTION_ATOMIC;
    else if (operation == LSC_LOAD || operation == LSC_STORE)
        message->action = operation == LSC_LOAD ? ACTION_LOAD : ACTION_STORE;
    else
        return unknown(decoder, "operation");
    message->memory_size = memory_sizes[field(decoder->descriptor, 11, 9)];
    message->element_size = (uint8_t)kg_max(message->memory_size, 4);
    message->vector = vectors[field(decoder->descriptor, 14, 12)];
    message->transposed = field(decoder->descriptor, 15, 15);
    message->data_operands = (uint8_t)count_data_operands(message);
    if (!message->memory_size)
        return unknown(decoder, "data size");
    const char *problem = decode_addressing(decoder);
    if (!problem && message->action == ACTION_ATOMIC)
        problem = check_atomic(decoder);
    return problem ? problem : check_access(decoder);
}

// Of the old data port, Intel's compiler still uses one message, to load the payload: an aligned
// block of owords from the stateless surface, at the address in dword 2 of a header.
static const char *decode_data_cache(const Decoder *decoder) {
    uint32_t block = field(decoder->descriptor, 10, 8);
    if ((decoder->descriptor & 0xff8fd) != 0x840fd || block < 2 || block > 4)
        return unknown(decoder, "operation");
    Message *message = decoder->message;
    message->action = ACTION_LOAD;
    message->address_size = message->memory_size = message->element_size = 4;
    message->address_skip = 8;
    message->vector = (uint8_t)(2U << block);
    message->transposed = true;
    return expect_lengths(decoder, 1, 0, registers_for(decoder, 4U * message->vector));
}

static const char *decode_gateway(const Decoder *decoder) {
    enum { END_OF_THREAD = 0, SIGNAL_BARRIER = 4 };
    uint32_t operation = field(decoder->descriptor, 2, 0);
    if (operation != END_OF_THREAD && operation != SIGNAL_BARRIER)
        return unknown(decoder, "operation");
    decoder->message->action = operation == END_OF_THREAD ? ACTION_END : ACTION_SIGNAL;
    return expect_lengths(decoder, 1, 0, 0);
}

static const char *check_payload(const Decoder *decoder, const Operand *operand, uint32_t length) {
    const Program *program = decoder->program;
    if (operand->file == FILE_NULL)
        return length ? "this message needs a register where it has null" : NULL;
    if (operand->value + length * program->chip->register_size <= registers_end(program))
        return NULL;
    return kg_format(decoder->arena, "this message reaches beyond the kernel's %u registers",
                     program->register_count);
}

static const char *check_operands(const Decoder *decoder) {
    const Instruction *send = decoder->send;
    const Message *message = decoder->message;
    uint32_t last_registers =
        registers_end(decoder->program) - END_REGISTERS * decoder->program->chip->register_size;
    if (send->ends_thread != (message->action == ACTION_END))
        return "{EOT} and the gateway's end-of-thread message go together";
    if (send->ends_thread && send->sources[0].value < last_registers)
        return "the end of a thread must be sent from one of the last 16 registers";
    const char *problem = check_payload(decoder, &send->sources[0], message->address_length);
    if (!problem)
        problem = check_payload(decoder, &send->sources[1], message->data_length);
    return problem ? problem : check_payload(decoder, &send->destination, message->result_length);
}

const char *kg_xe_sim_decode_message(KgArena *arena, const Program *program,
                                     const Instruction *send, uint32_t descriptor,
                                     uint32_t extended, Message *message, bool *known) {
    Decoder decoder = {arena, program, send, descriptor, extended, message, known};
    int data_length = send->sources[1].length;
    *known = true;
    *message = (Message){
        .surface = -1,
        .address_length = (uint8_t)field(descriptor, 28, 25),
        .data_length = (uint8_t)(data_length < 0 ? field(extended, 10, 6) : (uint32_t)data_length),
        .result_length = (uint8_t)field(descriptor, 24, 20)};
    const char *problem = send->pipe == PIPE_GATEWAY      ? decode_gateway(&decoder)
                          : send->pipe == PIPE_DATA_CACHE ? decode_data_cache(&decoder)
                                                          : decode_load_store(&decoder);
    return problem ? problem : check_operands(&decoder);
}
