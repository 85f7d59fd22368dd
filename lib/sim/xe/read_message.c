// Reads sends. The symbolic loads, stores and atomics become the descriptors that the assembler
// would build, so that the rest of the simulator knows only one form.
#include "sim/xe/reader.h"

static const char *const operations[] = {
    [LSC_LOAD] = "load",
    [LSC_LOAD_2D] = "load_block2d",
    [LSC_STORE] = "store",
    [LSC_STORE_2D] = "store_block2d",
    [LSC_INCREMENT] = "atomic_iinc",
    [LSC_DECREMENT] = "atomic_idec",
    [LSC_ATOMIC_LOAD] = "atomic_load",
    [LSC_EXCHANGE] = "atomic_store",
    [LSC_ADD] = "atomic_iadd",
    [LSC_SUBTRACT] = "atomic_isub",
    [LSC_SIGNED_MIN] = "atomic_smin",
    [LSC_SIGNED_MAX] = "atomic_smax",
    [LSC_UNSIGNED_MIN] = "atomic_umin",
    [LSC_UNSIGNED_MAX] = "atomic_umax",
    [LSC_COMPARE_EXCHANGE] = "atomic_icas",
    [LSC_FLOAT_ADD] = "atomic_fadd",
    [LSC_FLOAT_SUBTRACT] = "atomic_fsub",
    [LSC_FLOAT_MIN] = "atomic_fmin",
    [LSC_FLOAT_MAX] = "atomic_fmax",
    [LSC_FLOAT_COMPARE_EXCHANGE] = "atomic_fcas",
    [LSC_AND] = "atomic_and",
    [LSC_OR] = "atomic_or",
    [LSC_XOR] = "atomic_xor",
};

static uint32_t read_field(Reader *reader, Word word, const char *what, const char *const *names,
                           size_t count) {
    int found = kg_xe_sim_find_word(word, names, count);
    if (found < 0)
        reader_error(reader, word.text, "unknown %s '%.*s'", what, word.length, word.text);
    return found < 0 ? 0 : (uint32_t)found;
}
#define READ_FIELD(reader, word, what, names)                                                      \
    read_field((reader), (word), (what), (names), KG_COUNT_OF(names))

static Word read_suffix(Reader *reader) {
    kg_xe_sim_expect(reader, ".");
    return kg_xe_sim_word(reader);
}

static bool take_last_letter(Word *word, char letter) {
    bool present = word->length && word->text[word->length - 1] == letter;
    word->length -= present;
    return present;
}

// d32, d32x4, d64x8t and so on; in two dimensions, d16v too.
static uint32_t read_data_shape(Reader *reader, bool is_2d) {
    static const char *const sizes[] = {"d8", "d16", "d32", "d64", "d8u32", "d16u32"};
    static const char *const vectors[] = {"x1", "x2", "x3", "x4", "x8", "x16", "x32", "x64"};
    Word size = read_suffix(reader);
    bool vnni = is_2d && take_last_letter(&size, 'v');
    bool transposed = take_last_letter(&size, 't');
    const char *times = memchr(size.text, 'x', (size_t)size.length);
    uint32_t vector = 0;
    if (times && !is_2d) {
        Word count = {times, size.length - (int)(times - size.text)};
        vector = READ_FIELD(reader, count, "vector size", vectors);
        size.length -= count.length;
    }
    return READ_FIELD(reader, size, "data size", sizes) << 9 | vector << 12 |
           (uint32_t)transposed << 15 | (uint32_t)vnni << 7;
}

bool kg_xe_sim_read_message_name(Reader *reader, Word name, Instruction *send) {
    static const char *const units[] = {[PIPE_GLOBAL] = "ugm",
                                        [PIPE_SLM] = "slm",
                                        [PIPE_GATEWAY] = "gtwy",
                                        [PIPE_DATA_CACHE] = "dc0"};
    static const char *const address_sizes[] = {[2] = "a32", [3] = "a64"};
    static const char *const policies[] = {"df", "uc", "ca", "wb", "wt", "st", "ri"};
    int operation = FIND_WORD(name, operations);
    if (operation < 0 && !word_is(name, "send"))
        return false;
    send->opcode = OP_SEND;
    send->pipe = (Pipe)READ_FIELD(reader, read_suffix(reader), "message target", units);
    if (operation < 0)
        return true;
    if (send->pipe != PIPE_GLOBAL && send->pipe != PIPE_SLM)
        reader_error(reader, name.text, "'%.*s' goes to ugm or slm", name.length, name.text);
    bool is_2d = operation == LSC_LOAD_2D || operation == LSC_STORE_2D;
    uint32_t descriptor = (uint32_t)operation | read_data_shape(reader, is_2d);
    if (is_2d) // the field of the address size has another use
        kg_xe_sim_expect(reader, ".a64");
    else
        descriptor |= READ_FIELD(reader, read_suffix(reader), "address size", address_sizes) << 7;
    // Caching changes no result, so the policies are only spelled right.
    for (int level = 0; level < 2 && *reader->at == '.'; level++)
        READ_FIELD(reader, read_suffix(reader), "cache policy", policies);
    send->descriptor = (Operand){.file = FILE_IMMEDIATE, .value = descriptor};
    send->extended_descriptor = (Operand){.file = FILE_IMMEDIATE};
    return true;
}

// r10, r10:2, null or null:0.
static Operand read_payload(Reader *reader, bool needs_length) {
    Word word = kg_xe_sim_word(reader);
    Operand operand = {.location = reader_location(reader, word.text), .length = -1};
    uint32_t number = 0;
    if (word_is(word, "null")) {
        operand.file = FILE_NULL;
    } else if (kg_xe_sim_numbered(word, "r", &number) && number < MAX_REGISTERS) {
        operand.file = FILE_GENERAL;
        operand.value = FILE_GENERAL + number * reader->program->chip->register_size;
    } else {
        reader_error(reader, word.text, "expected a general register or null");
    }
    if (kg_xe_sim_accept(reader, ":"))
        operand.length = (int16_t)kg_xe_sim_number(reader, 31);
    else if (needs_length && operand.file == FILE_NULL)
        operand.length = 0;
    else if (needs_length)
        reader_error(reader, reader->at, "expected ':' and the number of registers");
    return operand;
}

static Operand read_descriptor(Reader *reader, uint32_t limit) {
    if (!kg_xe_sim_accept(reader, "a0."))
        return (Operand){.file = FILE_IMMEDIATE,
                         .value = (uint32_t)kg_xe_sim_number(reader, limit)};
    uint32_t dword = (uint32_t)kg_xe_sim_number(reader, 7);
    return (Operand){.file = FILE_ADDRESS, .type = TYPE_UD, .value = FILE_ADDRESS + 4 * dword};
}

// [r20:2], bti[3][r20:2] or ss[a0.2][r20:2].
static void read_address(Reader *reader, Instruction *send) {
    if (kg_xe_sim_accept(reader, "bti")) {
        kg_xe_sim_expect(reader, "[");
        send->descriptor.value |= 3U << 29;
        send->extended_descriptor = read_descriptor(reader, UINT8_MAX);
        if (send->extended_descriptor.file == FILE_IMMEDIATE)
            send->extended_descriptor.value <<= 24;
        kg_xe_sim_expect(reader, "]");
    } else if (kg_xe_sim_accept(reader, "ss[")) {
        send->descriptor.value |= 2U << 29;
        send->extended_descriptor = read_descriptor(reader, UINT32_MAX);
        kg_xe_sim_expect(reader, "]");
    } else {
        kg_xe_sim_accept(reader, "flat");
    }
    kg_xe_sim_expect(reader, "[");
    const char *start = reader->at;
    send->sources[0] = read_payload(reader, true);
    if (send->sources[0].length > 15)
        reader_error(reader, start, "a message takes at most 15 registers of addresses");
    send->descriptor.value |= ((uint32_t)send->sources[0].length & 15) << 25;
    kg_xe_sim_expect(reader, "]");
}

void kg_xe_sim_read_message_operands(Reader *reader, Word name, Instruction *send) {
    if (word_is(name, "send")) {
        send->destination = read_payload(reader, false);
        send->sources[0] = read_payload(reader, false);
        send->sources[1] = read_payload(reader, false);
        send->extended_descriptor = read_descriptor(reader, UINT32_MAX);
        send->descriptor = read_descriptor(reader, UINT32_MAX);
        return;
    }
    const Operand nothing = {.file = FILE_NULL};
    send->destination = strncmp(name.text, "store", 5) == 0 ? nothing : read_payload(reader, true);
    send->descriptor.value |= ((uint32_t)send->destination.length & 31) << 20;
    read_address(reader, send);
    send->sources[1] = strncmp(name.text, "load", 4) == 0 ? nothing : read_payload(reader, true);
}
