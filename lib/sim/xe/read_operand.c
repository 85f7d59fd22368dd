// Reads the operands of arithmetic instructions: registers with regions, and immediates.
#include <math.h>
#include <stdlib.h>

#include "sim/xe/reader.h"

enum { DESTINATION = 3, DEEPEST_FORMULA = 16 };

static Type read_type(Reader *reader) {
    if (!kg_xe_sim_accept(reader, ":"))
        reader_error(reader, reader->at, "expected ':' and a type");
    Word word = kg_xe_sim_word(reader);
    for (int type = 0; type < TYPE_COUNT; type++)
        if (word_is(word, kg_xe_sim_types[type].name))
            return (Type)type;
    reader_error(reader, word.text, "unknown type '%.*s'", word.length, word.text);
    return TYPE_UD;
}

// Immediates

typedef struct Literal {
    enum { LITERAL_DECIMAL, LITERAL_BITS, LITERAL_REAL, LITERAL_QUIET, LITERAL_SIGNALLING } kind;
    uint64_t integer;
    double real;
} Literal;

static bool starts_literal(const char *at) {
    return is_digit(*at) || strncmp(at, "inf", 3) == 0 || strncmp(at, "qnan", 4) == 0 ||
           strncmp(at, "snan", 4) == 0;
}

static Literal read_literal(Reader *reader) {
    bool quiet = kg_xe_sim_accept(reader, "qnan");
    if (quiet || kg_xe_sim_accept(reader, "snan")) {
        kg_xe_sim_expect(reader, "(");
        uint64_t payload = kg_xe_sim_number(reader, UINT64_MAX);
        kg_xe_sim_expect(reader, ")");
        return (Literal){quiet ? LITERAL_QUIET : LITERAL_SIGNALLING, payload, 0};
    }
    const char *start = reader->at;
    bool bits = start[0] == '0' && ((start[1] | ' ') == 'x' || (start[1] | ' ') == 'b');
    const char *after = bits ? start + 2 + strspn(start + 2, "0123456789abcdefABCDEF")
                             : start + strspn(start, "0123456789");
    if (*after != '.' && *after != 'i' && (*after | ' ') != (bits ? 'p' : 'e'))
        return (Literal){bits ? LITERAL_BITS : LITERAL_DECIMAL,
                         kg_xe_sim_number(reader, UINT64_MAX), 0};
    char *end = NULL;
    double real = strtod(start, &end);
    reader->at = end;
    return (Literal){LITERAL_REAL, 0, real};
}

// Each of these returns false if the assembler would encode some other value.
static bool encode_integer(Literal literal, bool negative, Type type, uint64_t *bits) {
    uint64_t all = kg_low_mask(type >= TYPE_UV ? 32 : 8 * type_size(type)), limit = all;
    bool is_signed = kg_xe_sim_types[type].is_signed;
    if (negative)
        limit = is_signed ? all / 2 + 1 : 0;
    else if (is_signed && literal.kind == LITERAL_DECIMAL)
        limit = all / 2;
    *bits = (negative ? 0 - literal.integer : literal.integer) & all;
    return literal.integer <= limit;
}

static bool encode_float(Literal literal, bool negative, Type type, uint64_t *bits) {
    uint64_t sign = (uint64_t)1 << (8 * type_size(type) - 1);
    uint64_t quiet = (uint64_t)1 << (type == TYPE_DF ? 51 : type == TYPE_F ? 22 : 9);
    uint64_t infinity = sign - 2 * quiet;
    bool exact = true;
    if (literal.kind == LITERAL_REAL) {
        *bits = type == TYPE_DF  ? kg_f64_bits(literal.real)
                : type == TYPE_F ? kg_f32_bits((float)literal.real)
                                 : kg_f16_bits(literal.real);
        exact = (*bits == infinity) == (isinf(literal.real) != 0) && !*bits == (literal.real == 0);
    } else if (literal.kind == LITERAL_QUIET || literal.kind == LITERAL_SIGNALLING) {
        *bits = infinity | (literal.kind == LITERAL_QUIET ? quiet : 0) | literal.integer;
        exact = literal.integer < quiet;
    } else {
        *bits = literal.integer;
        // The assembler negates a bit pattern as an integer.
        exact = literal.integer / 2 < sign && !negative;
    }
    *bits ^= negative ? sign : 0;
    return exact;
}

static void read_immediate(Reader *reader, const char *start, Operand *operand) {
    Literal literal = read_literal(reader);
    int length = (int)(reader->at - start);
    Type type = operand->type = read_type(reader);
    bool negative = operand->negated, real = is_float(type) && type != TYPE_VF;
    uint64_t bits = 0;
    operand->file = FILE_IMMEDIATE;
    operand->negated = false;
    if (type_size(type) == 1 || type == TYPE_BF)
        reader_error(reader, start, "an immediate cannot be :%s", kg_xe_sim_types[type].name);
    else if (real && literal.kind == LITERAL_DECIMAL && literal.integer)
        reader_error(reader, start, "a float needs a point, or its bits in hexadecimal");
    else if (!real && literal.kind > LITERAL_BITS)
        reader_error(reader, start, "expected an integer");
    else if (!(real ? encode_float : encode_integer)(literal, negative, type, &bits))
        kg_xe_sim_reject(reader, KG_FAULTED, start,
                         "%.*s does not fit :%s, and the assembler would alter it silently", length,
                         start, kg_xe_sim_types[type].name);
    operand->value = (uint32_t)bits;
    operand->high = (uint32_t)(bits >> 32);
}

// Registers

// Returns the size of the register in bytes.
static uint32_t read_register_name(Reader *reader, Word word, Operand *operand) {
    const Chip *chip = reader->program->chip;
    const struct {
        const char *prefix;
        File file;
        uint32_t count, size;
    } files[] = {
        {"r", FILE_GENERAL, MAX_REGISTERS, chip->register_size},
        {"acc", FILE_ACCUMULATOR, MAX_REGISTERS / REGISTERS_AN_ACCUMULATOR, chip->register_size},
        {"f", FILE_FLAG, chip->flag_count, 4},
        {"a", FILE_ADDRESS, 1, 32},
        {"cr", FILE_CONTROL, 1, 12},
        {"sr", FILE_STATE, 1, 16},
        {"ce", FILE_CHANNEL_ENABLE, 1, 4},
    };
    if (word_is(word, "ce"))
        word = (Word){"ce0", 3};
    for (size_t i = 0; i < KG_COUNT_OF(files); i++) {
        uint32_t number = 0;
        if (kg_xe_sim_numbered(word, files[i].prefix, &number) && number < files[i].count) {
            operand->file = files[i].file;
            operand->value = files[i].file + number * files[i].size;
            return files[i].size;
        }
    }
    if (!word.length)
        reader_error(reader, word.text, "expected an operand");
    else if (!word_is(word, "null"))
        reader_error(reader, word.text, "unknown register '%.*s'", word.length, word.text);
    operand->file = FILE_NULL;
    return chip->register_size;
}

// After `r`: [a0.N] or [a0.N, displacement].
static void read_indirect(Reader *reader, Operand *operand) {
    kg_xe_sim_expect(reader, "[");
    kg_xe_sim_expect(reader, "a0.");
    operand->file = FILE_GENERAL;
    operand->indirect = true;
    operand->value = FILE_ADDRESS + 2 * (uint32_t)kg_xe_sim_number(reader, 15);
    if (kg_xe_sim_accept(reader, ",") || kg_xe_sim_accept(reader, "+") || *reader->at == '-') {
        bool negative = kg_xe_sim_accept(reader, "-");
        int magnitude = (int)kg_xe_sim_number(reader, negative ? 512 : 511);
        operand->displacement = (int16_t)(negative ? -magnitude : magnitude);
    }
    kg_xe_sim_expect(reader, "]");
}

static void read_extension(Reader *reader, Operand *operand) {
    kg_xe_sim_expect(reader, ".");
    Word word = kg_xe_sim_word(reader);
    uint32_t number = 0;
    if (kg_xe_sim_numbered(word, "mme", &number) && number < 8)
        operand->extension = (uint8_t)(number + 1);
    else if (!word_is(word, "nomme"))
        reader_error(reader, word.text, "expected one of mme0 to mme7, or nomme");
}

static uint8_t read_stride(Reader *reader, uint32_t limit) {
    const char *start = kg_xe_sim_peek(reader);
    uint64_t stride = kg_xe_sim_number(reader, limit);
    if (stride && !kg_is_power_of_two(stride))
        reader_error(reader, start, "a stride or width is a power of two");
    return (uint8_t)stride;
}

// After `<`. A ternary instruction's sources have no width of their own.
static void read_region(Reader *reader, const Instruction *instruction, uint32_t index,
                        Operand *operand) {
    const char *start = reader->at;
    bool ternary = opcode_info(instruction)->source_count == 3;
    uint32_t width = 1;
    operand->vertical = read_stride(reader, index >= 2 ? 4 : 32);
    if (index == DESTINATION && !operand->vertical) {
        reader_error(reader, start, "a destination's stride cannot be 0");
    } else if (index < 2 && ternary) {
        kg_xe_sim_expect(reader, ";");
        operand->horizontal = read_stride(reader, 4);
        if (operand->horizontal)
            width = operand->vertical ? operand->vertical / operand->horizontal : MAX_LANES;
        width = (uint32_t)kg_min(width, instruction->lanes);
    } else if (index < 2) {
        operand->address_per_row = operand->indirect && *kg_xe_sim_peek(reader) == ',';
        if (!operand->address_per_row)
            kg_xe_sim_expect(reader, ";");
        width = operand->address_per_row ? operand->vertical : read_stride(reader, 16);
        operand->vertical = operand->address_per_row ? 0 : operand->vertical;
        kg_xe_sim_expect(reader, ",");
        operand->horizontal = read_stride(reader, 4);
    }
    if (width)
        operand->width_log2 = (uint8_t)kg_trailing_zeros(width);
    else
        reader_error(reader, start, "this region has no width");
    kg_xe_sim_expect(reader, ">");
}

static void read_register(Reader *reader, const Instruction *instruction, uint32_t index,
                          Operand *operand) {
    Word word = kg_xe_sim_word(reader);
    uint32_t size = UINT32_MAX, subregister = 0;
    bool scalar = instruction->lanes == 1;
    if (word_is(word, "r"))
        read_indirect(reader, operand);
    else
        size = read_register_name(reader, word, operand);
    if (has_trait(instruction, IS_MACRO)) {
        read_extension(reader, operand);
    } else if (!operand->indirect && kg_xe_sim_accept(reader, ".")) {
        subregister = (uint32_t)kg_xe_sim_number(reader, UINT8_MAX);
        scalar = true;
    }
    if (kg_xe_sim_accept(reader, "<"))
        read_region(reader, instruction, index, operand);
    else
        operand->vertical = index == DESTINATION || !scalar;
    operand->type = read_type(reader);
    operand->value += subregister * type_size(operand->type);
    if (subregister * type_size(operand->type) >= size)
        reader_error(reader, word.text, "the subregister lies past the end of its register");
    else if (operand->type >= TYPE_UV)
        reader_error(reader, word.text, "only an immediate can be a packed vector");
}

static void read_source(Reader *reader, Instruction *instruction, uint32_t index) {
    Operand *operand = &instruction->sources[index];
    const char *start = kg_xe_sim_peek(reader);
    operand->location = reader_location(reader, start);
    bool complemented = kg_xe_sim_accept(reader, "~");
    operand->negated = complemented || kg_xe_sim_accept(reader, "-");
    operand->absolute = kg_xe_sim_accept(reader, "(abs)");
    if (!complemented && !operand->absolute && starts_literal(kg_xe_sim_peek(reader))) {
        read_immediate(reader, start, operand);
        return;
    }
    read_register(reader, instruction, index, operand);
    if (operand->negated && complemented != has_trait(instruction, IS_LOGIC))
        kg_xe_sim_reject(reader, KG_FAULTED, start, "'%s' would take '%c' for '%c'",
                         opcode_info(instruction)->name, *start, complemented ? '-' : '~');
}

void kg_xe_sim_read_operands(Reader *reader, Instruction *instruction) {
    instruction->saturate = kg_xe_sim_accept(reader, "(sat)");
    instruction->destination.location = reader_location(reader, kg_xe_sim_peek(reader));
    read_register(reader, instruction, DESTINATION, &instruction->destination);
    for (uint32_t i = 0; i < opcode_info(instruction)->source_count; i++)
        read_source(reader, instruction, i);
}

// The function of a bfn: a number, or a formula in s0, s1 and s2 with C's precedence.

static unsigned read_formula(Reader *reader, unsigned level, unsigned depth);

static unsigned read_factor(Reader *reader, unsigned depth) {
    static const char *const names[] = {"s0", "s1", "s2", "zeros", "ones"};
    static const uint8_t tables[] = {0xaa, 0xcc, 0xf0, 0x00, 0xff};
    if (depth > DEEPEST_FORMULA)
        reader_error(reader, reader->at, "this formula is nested too deeply");
    if (kg_xe_sim_accept(reader, "~"))
        return ~read_factor(reader, depth + 1);
    if (kg_xe_sim_accept(reader, "(")) {
        unsigned table = read_formula(reader, 0, depth + 1);
        kg_xe_sim_expect(reader, ")");
        return table;
    }
    if (is_digit(*reader->at))
        return (unsigned)kg_xe_sim_number(reader, UINT8_MAX);
    Word word = kg_xe_sim_word(reader);
    int found = FIND_WORD(word, names);
    if (found < 0)
        reader_error(reader, word.text, "expected s0, s1 or s2");
    return found < 0 ? 0 : tables[found];
}

static unsigned read_formula(Reader *reader, unsigned level, unsigned depth) {
    static const char *const operators[] = {"|", "^", "&"};
    if (level == KG_COUNT_OF(operators))
        return read_factor(reader, depth);
    unsigned left = read_formula(reader, level + 1, depth);
    while (kg_xe_sim_accept(reader, operators[level])) {
        unsigned right = read_formula(reader, level + 1, depth);
        left = level == 0 ? left | right : level == 1 ? left ^ right : left & right;
    }
    return left;
}

uint8_t kg_xe_sim_read_truth_table(Reader *reader) {
    return (uint8_t)read_factor(reader, 0);
}
