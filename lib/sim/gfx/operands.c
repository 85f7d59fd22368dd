// Fits a written operand to its place in an instruction. A constant becomes the bits that the
// hardware would see; if those are not what the text says, the assembler would have altered it.
#include "sim/gfx/numbers.h"
#include "sim/gfx/syntax.h"

#include <inttypes.h>
#include <math.h>

static const WrittenOperand *next_operand(Syntax *syntax) {
    if (syntax->operands_taken == syntax->operand_count)
        REFUSE(syntax->session, syntax->instruction->location, "too few operands for %.*s",
               WORD_TEXT(syntax->mnemonic));
    return &syntax->operands[syntax->operands_taken++];
}

// The format in which the assembler writes a real number for an operand.
static Type real_type(Type type, unsigned width) {
    return width == 64 ? F64 : width == 32 ? F32 : type == BF16 ? BF16 : F16;
}

static bool is_inline_integer(int64_t value) {
    return value >= -16 && value <= 64;
}

static bool is_inline_real(uint64_t bits, Type format) {
    static const double values[] = {0.5, -0.5, 1, -1, 2, -2, 4, -4, 0x1.45f306dc9c882p-3};
    for (size_t i = 0; i < KG_COUNT_OF(values); i++)
        if (bits == kg_gfx_sim_float_bits(values[i], format))
            return true;
    return false;
}

static void require_long_literals(Session *session, Operand *operand, const char *otherwise) {
    if (!is_on(session, WITH_LONG_LITERALS))
        ILLEGAL(session, operand->location, "%s", otherwise);
    operand->is_long = true;
}

static void encode_real(Session *session, Operand *operand, Type type, unsigned width) {
    Type format = real_type(type, width);
    double value = kg_f64_value(operand->bits);
    operand->bits = kg_gfx_sim_float_bits(value, format);
    if (!operand->bits || is_inline_real(operand->bits, format))
        operand->kind = INLINE;
    if (width == 16 && !is_float(type))
        ILLEGAL(session, operand->location, "a 16-bit integer operand would not get this value");
    if (width == 64 && operand->kind == LITERAL && (type != F64 || (uint32_t)operand->bits))
        require_long_literals(session, operand,
                              "the assembler would drop the low 32 bits of this constant");
    uint64_t magnitude = kg_gfx_sim_float_bits(fabs(value), format);
    if (magnitude == kg_gfx_sim_float_bits(INFINITY, format) || (!magnitude && value != 0))
        ILLEGAL(session, operand->location, "this constant is out of range for f%u", width);
}

static void encode_wide_integer(Session *session, Operand *operand, Type type) {
    if (is_inline_integer((int64_t)operand->bits) || is_inline_real(operand->bits, F64))
        operand->kind = INLINE;
    else if (operand->bits > (type == I64 ? INT32_MAX : UINT32_MAX))
        require_long_literals(
            session, operand,
            "a literal has 32 bits, so this 64-bit operand would not get this value");
    else if (type == F64)
        operand->bits <<= 32;
}

static void encode_integer(Session *session, Operand *operand, Type type, unsigned width) {
    int64_t value = (int64_t)operand->bits;
    if (value < -((int64_t)1 << (width - 1)) || value >= (int64_t)1 << width)
        ILLEGAL(session, operand->location, "this constant does not fit in %u bits", width);
    bool real = width == 32 || is_float(type);
    if (real && is_inline_integer(kg_sign_extend(operand->bits, width)))
        value = kg_sign_extend(operand->bits, width);
    operand->bits = (uint32_t)value;
    if (is_inline_integer(value) || (real && is_inline_real(operand->bits, real_type(type, width))))
        operand->kind = INLINE;
}

// The assembler reads an integer as a whole dword for a packed operand, and as f16 for a mix.
static void reread_integer(Operand *operand, Format format, Type type, int64_t written) {
    if (format == MIX && type == F32 && !is_inline_integer(written))
        operand->kind = LITERAL;
    if (format != VOP3P || type_width(type) != 16 || !is_float(type) || is_inline_integer(written))
        return;
    operand->bits = (uint32_t)written;
    operand->kind = is_inline_real(operand->bits, type) ? INLINE : LITERAL;
}

static void encode_constant(Syntax *syntax, Operand *operand, Notation notation, Type type) {
    Format format = syntax->instruction->opcode->format;
    int64_t written = (int64_t)operand->bits;
    unsigned width = type_width(type);
    bool dword = is_float(type) ? format == VOP3P && notation != REAL
                                : format == VOP3P || is_scalar_alu(format);
    if (width != 64 && (width != 16 || dword))
        width = 32;
    if (notation == REAL) {
        encode_real(syntax->session, operand, type, width);
    } else if (width == 64) {
        encode_wide_integer(syntax->session, operand, type);
    } else {
        encode_integer(syntax->session, operand, type, width);
        reread_integer(operand, format, type, written);
    }
}

static void check_registers(Session *session, const Operand *operand, unsigned allowed,
                            unsigned count) {
    if (operand->first == NULL_REGISTER && count <= 2)
        return;
    if (operand->half && operand->width > 16)
        ILLEGAL(session, operand->location, "this operand must be a whole register");
    if (operand->count != count)
        ILLEGAL(session, operand->location, "this operand must be %u register%s", count,
                count == 1 ? "" : "s");
    unsigned alignment = count == 1 ? 1
                         : is_vector(operand)
                             ? 1 + (is_on(session, WITH_ALIGNED_VGPRS) && !(allowed & ALLOW_ODD))
                         : count == 2 ? 2
                                      : 4;
    if (operand->first % alignment)
        ILLEGAL(session, operand->location, "these registers must start at a multiple of %u",
                alignment);
}

// Where an operand's value comes from.
typedef struct Place {
    unsigned permission;
    const char *name;
} Place;

static void check_kind(Syntax *syntax, const Operand *operand, unsigned allowed) {
    static const Place others[] = {[ABSENT] = {ALLOW_OFF, "'off'"},
                                   [INLINE] = {ALLOW_INLINE, "a constant"},
                                   [LITERAL] = {ALLOW_LITERAL, "a literal"}};
    static const Place files[] = {
        {ALLOW_SGPR, "a scalar register"}, {ALLOW_VGPR, "a VGPR"}, {ALLOW_AGPR, "an AGPR"}};
    Place place =
        operand->kind == REGISTERS ? files[operand->first / FILE_SIZE] : others[operand->kind];
    if (!(allowed & place.permission))
        ILLEGAL(syntax->session, operand->location, "%.*s cannot take %s here",
                WORD_TEXT(syntax->mnemonic), place.name);
}

static void check_unmodified(Session *session, const Operand *operand) {
    if (operand->negate[0] || operand->absolute || operand->sign_extend)
        ILLEGAL(session, operand->location, "this operand cannot take neg, abs or sext");
}

Operand kg_gfx_sim_take_operand(Syntax *syntax, unsigned allowed, Type type, unsigned count) {
    const WrittenOperand *written = next_operand(syntax);
    Operand operand = written->operand;
    operand.width = (uint8_t)type_width(type);
    if (written->notation)
        encode_constant(syntax, &operand, written->notation, type);
    check_kind(syntax, &operand, allowed);
    if (operand.kind == REGISTERS)
        check_registers(syntax->session, &operand, allowed, count);
    // SCC is encoded among the constants, so it cannot be a destination.
    if (operand.first == SCC && !(allowed & ALLOW_INLINE))
        ILLEGAL(syntax->session, operand.location, "scc cannot be named here");
    if (!(allowed & ALLOW_MODIFIERS))
        check_unmodified(syntax->session, &operand);
    return operand;
}

int64_t kg_gfx_sim_take_immediate(Syntax *syntax, int64_t low, int64_t high) {
    const WrittenOperand *written = next_operand(syntax);
    int64_t value = (int64_t)written->operand.bits;
    if (written->notation != DECIMAL && written->notation != BIT_PATTERN)
        ILLEGAL(syntax->session, written->operand.location, "this operand must be an integer");
    check_unmodified(syntax->session, &written->operand);
    // LLVM prints a negative 16-bit field as its bits.
    if (low == INT16_MIN && written->notation == BIT_PATTERN && value > high && value <= UINT16_MAX)
        return kg_sign_extend((uint64_t)value, 16);
    if (value < low || value > high)
        ILLEGAL(syntax->session, written->operand.location,
                "%" PRId64 " would be altered: this field holds %" PRId64 " to %" PRId64, value,
                low, high);
    return value;
}
