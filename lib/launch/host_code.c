#include "launch/host_code.h"

#include <inttypes.h>

#include "ir/evaluate.h"
#include "ir/narrow_float.h"

// In a formula, `@a` to `@c` are the operands' bits, and `@x` to `@z` their values: doubles, or
// integers extended to 64 bits. `@w` is their width, `@m` one less, `@s` whether they are signed,
// `@h` their highest bit, `@f` the bits of their fraction, and `@e` log2(e) in their type. `@W`,
// `@S` and `@F` describe the result, and `@N` gives its format if it is under 32 bits.
// clang-format off
static const char *const integer_formulas[KG_OPERATOR_COUNT] = {
    [KG_NEGATE]         = "0 - @a",
    [KG_COMPLEMENT]     = "~@a",
    [KG_NOT]            = "~@a",
    [KG_MULTIPLY]       = "@a * @b",
    [KG_DIVIDE]         = "kgrt_divide(@x, @y, @s)",
    [KG_REMAINDER]      = "@a - @b * kgrt_divide(@x, @y, @s)",
    [KG_ADD]            = "@a + @b",
    [KG_SUBTRACT]       = "@a - @b",
    [KG_SHIFT_LEFT]     = "@a << (@b & @m)",
    [KG_SHIFT_RIGHT]    = "kgrt_shift_right(@x, @b & @m, @s)",
    [KG_LESS]           = "kgrt_order(@x, @y, @s) < 0",
    [KG_LESS_EQUAL]     = "kgrt_order(@x, @y, @s) <= 0",
    [KG_GREATER]        = "kgrt_order(@x, @y, @s) > 0",
    [KG_GREATER_EQUAL]  = "kgrt_order(@x, @y, @s) >= 0",
    [KG_EQUAL]          = "kgrt_order(@a, @b, 0) == 0",
    [KG_NOT_EQUAL]      = "kgrt_order(@a, @b, 0) != 0",
    [KG_AND]            = "@a & @b",
    [KG_XOR]            = "@a ^ @b",
    [KG_OR]             = "@a | @b",
    [KG_LOGICAL_AND]    = "@a & @b",
    [KG_LOGICAL_OR]     = "@a | @b",
    [KG_SELECT]         = "@a ? @b : @c",
    [KG_CONVERT]        = "@x",
    [KG_BITCAST]        = "@a",
    [KG_MIN]            = "kgrt_order(@x, @y, @s) < 0 ? @a : @b",
    [KG_MAX]            = "kgrt_order(@x, @y, @s) > 0 ? @a : @b",
    [KG_ABS]            = "kgrt_magnitude(@x, @s)",
    [KG_FMA]            = "@a * @b + @c",
    [KG_MUL_HI]         = "kgrt_high_product(@x, @y, @w, @s)",
    [KG_LSHR]           = "@a >> (@b & @m)",
    [KG_ADD_SHL]        = "(@a + @b) << (@c & @m)",
    [KG_SHL_ADD]        = "(@a << (@b & @m)) + @c",
    [KG_TO_SCALAR]      = "@a",
    [KG_BIT_EXTRACT]    = "kgrt_field(kgrt_shift_right(@x, @b & @m, @s), @c & @m, @s)",
    [KG_BIT_SELECT]     = "(@a & @b) | (~@a & @c)",
    [KG_RANDOM]         = "(@a << 1) ^ ((@a >> 31) * 0xc5)",
    [KG_MAGIC_MULTIPLE] = "kgrt_magic_multiple(kgrt_magnitude(@x, @s), @w, @s)",
    [KG_MAGIC_SHIFT]    = "kgrt_magic_shift(kgrt_magnitude(@x, @s))",
};

static const char *const float_formulas[KG_OPERATOR_COUNT] = {
    [KG_NEGATE]        = "@a ^ @h",
    [KG_MULTIPLY]      = "kgrt_round(@x * @y, @f)",
    [KG_DIVIDE]        = "kgrt_round(@x / @y, @f)",
    [KG_ADD]           = "kgrt_round(@x + @y, @f)",
    [KG_SUBTRACT]      = "kgrt_round(@x - @y, @f)",
    [KG_LESS]          = "@x < @y",
    [KG_LESS_EQUAL]    = "@x <= @y",
    [KG_GREATER]       = "@x > @y",
    [KG_GREATER_EQUAL] = "@x >= @y",
    [KG_EQUAL]         = "@x == @y",
    [KG_NOT_EQUAL]     = "@x != @y",
    [KG_CONVERT]       = "kgrt_round(@x, @F)",
    [KG_STOCHASTIC]    = "kgrt_narrow_bits(@x, 1, @b, @N)",
    [KG_BITCAST]       = "@a",
    [KG_MIN]           = "kgrt_round(kgrt_minimum(@x, @y), @f)",
    [KG_MAX]           = "kgrt_round(-kgrt_minimum(-@x, -@y), @f)",
    [KG_ABS]           = "@a & ~@h",
    [KG_SQRT]          = "kgrt_round(sqrt(@x), @f)",
    [KG_EXP]           = "kgrt_exp2(kgrt_float(kgrt_round(@x * kgrt_float(@e, @f), @f), @f), @f)",
    [KG_EXP2]          = "kgrt_exp2(@x, @f)",
    [KG_FMA]           = "kgrt_round(kgrt_fma(@x, @y, @z, @f), @f)",
    [KG_TO_SCALAR]     = "@a",
};

#define FORMAT "uint64_t sign, int fraction, int bias,\n        uint64_t largest, uint64_t overflow, uint64_t nan_code"

// Each may call those above it.
static const struct {
    const char *name, *result, *rest;
} functions[] = {
    {"kgrt_field", "uint64_t", "(uint64_t bits, uint64_t width, int is_signed) {\n"
     "    uint64_t end = UINT64_C(1) << width, sign = is_signed ? end >> 1 : 0;\n"
     "    return ((bits & (end - 1)) ^ sign) - sign;\n"},
    {"kgrt_magnitude", "uint64_t", "(uint64_t a, int is_signed) {\n"
     "    return is_signed && a >> 63 ? 0 - a : a;\n"},
    {"kgrt_order", "int", "(uint64_t a, uint64_t b, int is_signed) {\n"
     "    uint64_t sign = (uint64_t)is_signed << 63;\n"
     "    return ((a ^ sign) > (b ^ sign)) - ((a ^ sign) < (b ^ sign));\n"},
    {"kgrt_divide", "uint64_t", "(uint64_t a, uint64_t b, int is_signed) {\n"
     "    uint64_t quotient = b ? kgrt_magnitude(a, is_signed) / kgrt_magnitude(b, is_signed) : 0;\n"
     "    return is_signed && (a ^ b) >> 63 ? 0 - quotient : quotient;\n"},
    {"kgrt_shift_right", "uint64_t", "(uint64_t a, uint64_t count, int is_signed) {\n"
     "    return is_signed && a >> 63 ? ~(~a >> count) : a >> count;\n"},
    {"kgrt_high_product", "uint64_t", "(uint64_t a, uint64_t b, int width, int is_signed) {\n"
     "    uint64_t low = 0xffffffff, first = (a >> 32) * (b & low) + ((a & low) * (b & low) >> 32);\n"
     "    uint64_t second = (a & low) * (b >> 32) + (first & low);\n"
     "    uint64_t high = (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);\n"
     "    if (width < 64)\n"
     "        return a * b >> width;\n"
     "    return is_signed ? high - (a >> 63) * b - (b >> 63) * a : high;\n"},
    {"kgrt_magic_shift", "uint64_t", "(uint64_t divisor) {\n"
     "    uint64_t shift = 0;\n"
     "    while (divisor && (divisor - 1) >> shift > 1)\n"
     "        shift++;\n"
     "    return shift;\n"},
    {"kgrt_magic_multiple", "uint64_t", "(uint64_t divisor, int width, int is_signed) {\n"
     "    uint64_t power = UINT64_C(1) << kgrt_magic_shift(divisor), quotient = 0;\n"
     "    uint64_t rest = is_signed ? power : 2 * power - divisor;\n"
     "    if (divisor < 2)\n"
     "        return divisor;\n"
     "    for (; width; width--) {\n"
     "        uint64_t fits = rest >= divisor - rest;\n"
     "        quotient = 2 * quotient + fits;\n"
     "        rest = 2 * rest - fits * divisor;\n"
     "    }\n"
     "    return quotient + 1;\n"},
    {"kgrt_f32_bits", "uint64_t", "(float value) {\n"
     "    uint32_t bits;\n"
     "    memcpy(&bits, &value, sizeof bits);\n"
     "    return bits;\n"},
    {"kgrt_f64_bits", "uint64_t", "(double value) {\n"
     "    uint64_t bits;\n"
     "    memcpy(&bits, &value, sizeof bits);\n"
     "    return bits;\n"},
    {"kgrt_exponent_bits", "int", "(int fraction) {\n"
     "    return fraction == 52 ? 11 : fraction == 10 ? 5 : 8;\n"},
    {"kgrt_float", "double", "(uint64_t bits, int fraction) {\n"
     "    int width = kgrt_exponent_bits(fraction), top = (1 << width) - 1;\n"
     "    int exponent = (int)(bits >> fraction & (uint64_t)top);\n"
     "    uint64_t one = UINT64_C(1) << fraction, digits = bits & (one - 1);\n"
     "    double value = exponent == top ? (digits ? (double)NAN : (double)INFINITY)\n"
     "                   : exponent ? ldexp((double)(one + digits), exponent - top / 2 - fraction)\n"
     "                              : ldexp((double)digits, 1 - top / 2 - fraction);\n"
     "    return bits >> (fraction + width) ? -value : value;\n"},
    {"kgrt_round", "uint64_t", "(double value, int fraction) {\n"
     "    int width = kgrt_exponent_bits(fraction), top = (1 << width) - 1, least = 1 - top / 2;\n"
     "    uint64_t infinity = (uint64_t)top << fraction, bits = infinity;\n"
     "    if (isnan(value))\n"
     "        return infinity | UINT64_C(1) << (fraction - 1);\n"
     "    if (!isinf(value)) {\n"
     "        int exponent = fabs(value) < ldexp(1.0, least) ? least : ilogb(value);\n"
     "        bits = ((uint64_t)(exponent - least) << fraction) +\n"
     "               (uint64_t)nearbyint(ldexp(fabs(value), fraction - exponent));\n"
     "    }\n"
     "    return (bits < infinity ? bits : infinity) | kgrt_f64_bits(value) >> 63 << (fraction + width);\n"},
    {"kgrt_from_integer", "uint64_t", "(uint64_t a, int is_signed, int fraction) {\n"
     "    uint64_t size = kgrt_magnitude(a, is_signed);\n"
     "    if (fraction < 52 && size >> 53) /* round to odd, so that rounding again is right */\n"
     "        size = (size >> 11 | ((size & 0x7ff) != 0)) << 11;\n"
     "    return kgrt_round(is_signed && a >> 63 ? -(double)size : (double)size, fraction);\n"},
    {"kgrt_odd_double", "double", "(uint64_t a, int is_signed) {\n"
     "    uint64_t size = kgrt_magnitude(a, is_signed);\n"
     "    if (size >> 53)\n"
     "        size = (size >> 11 | ((size & 0x7ff) != 0)) << 11;\n"
     "    return is_signed && a >> 63 ? -(double)size : (double)size;\n"},
    {"kgrt_scale_value", "double", "(uint64_t bits) {\n"
     "    return bits == 255 ? (double)NAN : ldexp(1.0, (int)bits - 127);\n"},
    {"kgrt_scale_bits", "uint64_t", "(double value) {\n"
     "    if (!(value > 0 && value < ldexp(1.5, 127)))\n"
     "        return 255;\n"
     "    int code = ilogb(value) + 127 + (ldexp(value, -ilogb(value)) >= 1.5);\n"
     "    return code < 0 ? 0 : (uint64_t)code;\n"},
    {"kgrt_narrow_value", "double", "(uint64_t bits, " FORMAT ") {\n"
     "    uint64_t code = bits & (sign - 1), one = UINT64_C(1) << fraction;\n"
     "    double value = code < one ? ldexp((double)code, 1 - bias - fraction)\n"
     "                              : ldexp((double)(one + code % one), (int)(code / one) - bias - fraction);\n"
     "    if (code > largest || (nan_code && bits == nan_code))\n"
     "        value = code == overflow && code != nan_code ? (double)INFINITY : (double)NAN;\n"
     "    return bits & sign ? -value : value;\n"},
    {"kgrt_narrow_bits", "uint64_t", "(double value, int stochastic, uint64_t noise, " FORMAT ") {\n"
     "    double size = fmin(fabs(value), 1e60);\n"
     "    int exponent = size < ldexp(1.0, 1 - bias) ? 1 - bias : ilogb(size);\n"
     "    int fine = sign == 128 ? 24 : 23 - fraction;\n"
     "    double steps = ldexp(size, fraction - exponent);\n"
     "    uint64_t code = (uint64_t)(exponent + bias - 1) << fraction;\n"
     "    if (stochastic && (sign != 128 || steps >= 0.5))\n"
     "        code += ((uint64_t)ldexp(steps, fine) + (noise >> (32 - fine))) >> fine;\n"
     "    else\n"
     "        code += (uint64_t)nearbyint(steps);\n"
     "    code = code > largest ? overflow : code;\n"
     "    if (isnan(value) || (nan_code && code == nan_code))\n"
     "        return nan_code;\n"
     "    return signbit(value) && (code || nan_code != sign) ? code | sign : code;\n"},
    {"kgrt_to_integer", "uint64_t", "(double value, int width, int is_signed) {\n"
     "    uint64_t largest = UINT64_MAX >> (64 - width + is_signed);\n"
     "    if (isnan(value) || (value < 0 && !is_signed))\n"
     "        return 0;\n"
     "    if (fabs(value) >= ldexp(1.0, width - is_signed))\n"
     "        return value < 0 ? ~largest : largest;\n"
     "    return value < 0 ? 0 - (uint64_t)-value : (uint64_t)value;\n"},
    {"kgrt_minimum", "double", "(double a, double b) {\n"
     "    return isnan(b) || a < b || (a == b && signbit(a)) ? a : b;\n"},
    {"kgrt_exp2", "uint64_t", "(double a, int fraction) {\n"
     "    return kgrt_round(fraction == 52 ? exp2(a) : kgrt_float(kgrt_round(exp2(a), 23), 23), fraction);\n"},
    {"kgrt_fma", "double", "(double a, double b, double c, int fraction) {\n"
     "    double sum = fma(a, b, c), part = sum - a * b, lost = (a * b - (sum - part)) + (c - part);\n"
     "    if (fraction == 52 || !isfinite(sum) || lost == 0 || kgrt_f64_bits(sum) & 1)\n"
     "        return sum;\n"
     "    return nextafter(sum, lost * (double)INFINITY); /* round to odd */\n"},
    {"kgrt_extend_span", "uint64_t", "(uint64_t span, uint64_t size, uint64_t stride) {\n"
     "    return !span || !size ? 0 : (span >> 32 ? span : span + (size - 1) * stride);\n"},
    {"kgrt_store", "void", "(void *block, size_t offset, size_t size, uint64_t bits) {\n"
     "    for (size_t i = 0; i < size; i++)\n"
     "        ((unsigned char *)block)[offset + i] = (unsigned char)(bits >> 8 * i);\n"},
};
// clang-format on

void kg_print_host_functions(KgText *out, const char *body) {
    enum { COUNT = KG_COUNT_OF(functions) };
    bool needed[COUNT];
    for (size_t i = COUNT; i--;) {
        needed[i] = strstr(body, functions[i].name);
        for (size_t caller = i + 1; caller < COUNT; caller++)
            needed[i] |= needed[caller] && strstr(functions[caller].rest, functions[i].name);
    }
    // Each has a guard of its own, as another generated header may have defined it.
    for (size_t i = 0; i < COUNT; i++)
        if (needed[i])
            kg_text_format(
                out, "#ifndef %s_defined\n#define %s_defined\nstatic inline %s %s%s}\n#endif\n\n",
                functions[i].name, functions[i].name, functions[i].result, functions[i].name,
                functions[i].rest);
}

static const char *storage_formula(KgType to, KgType from) {
    if (to == KG_E8M0)
        return kg_is_float(from) ? "kgrt_scale_bits(@x)"
                                 : "kgrt_scale_bits(kgrt_odd_double(@x, @s))";
    return kg_is_float(from) ? "kgrt_narrow_bits(@x, 0, 0, @N)"
                             : "kgrt_narrow_bits(kgrt_odd_double(@x, @s), 0, 0, @N)";
}

static const char *formula_of(KgTerm term, KgType from) {
    if (term.op == KG_CONVERT && kg_is_storage(term.type))
        return storage_formula(term.type, from);
    if (term.op == KG_CONVERT && term.type == KG_BOOL)
        return kg_is_float(from) ? "@x != 0" : "@a != 0";
    if (term.op == KG_CONVERT && kg_is_float(from) != kg_is_float(term.type))
        return kg_is_float(from) ? "kgrt_to_integer(@x, @W, @S)" : "kgrt_from_integer(@x, @s, @F)";
    return (kg_is_float(from) ? float_formulas : integer_formulas)[term.op];
}

static unsigned fraction_bits(KgType type) {
    return type == KG_F64 ? 52 : type == KG_F32 ? 23 : type == KG_F16 ? 10 : 7;
}

static const char *format_text(KgArena *arena, KgType type) {
    const KgFloatFormat *format = &kg_float_formats[type];
    return kg_format(arena, "0x%x, %u, %u, 0x%x, 0x%x, 0x%x", 1U << (kg_type_bits(type) - 1),
                     format->fraction_bits, format->bias, format->largest, format->overflow,
                     format->nan);
}

static void print_number(const KgHostCode *code, KgType type, const char *bits) {
    KgText *out = code->out;
    if (type == KG_E8M0)
        kg_text_format(out, "kgrt_scale_value(%s)", bits);
    else if (kg_is_storage(type))
        kg_text_format(out, "kgrt_narrow_value(%s, %s)", bits, format_text(code->walk.arena, type));
    else if (kg_is_float(type))
        kg_text_format(out, "kgrt_float(%s, %u)", bits, fraction_bits(type));
    else if (kg_is_signed(type) && kg_type_bits(type) < 64)
        kg_text_format(out, "kgrt_field(%s, %u, 1)", bits, kg_type_bits(type));
    else
        kg_text_put(out, bits);
}

static void print_placeholder(const KgHostCode *code, KgTerm term, char letter) {
    KgType type = letter < 'a' ? term.type : kg_type_of(code->kernel, term.operands[0]);
    switch (letter | ('a' - 'A')) {
    case 'w':
    case 'm':
        kg_text_unsigned(code->out, kg_type_bits(type) - (letter == 'm'));
        break;
    case 's':
        kg_text_unsigned(code->out, kg_is_signed(type));
        break;
    case 'f':
        kg_text_unsigned(code->out, fraction_bits(type));
        break;
    case 'n':
        kg_text_put(code->out, format_text(code->walk.arena, type));
        break;
    case 'h':
    case 'e':
        kg_text_format(code->out, "UINT64_C(0x%" PRIx64 ")",
                       letter == 'e' ? kg_log2_e(type) : kg_type_mask(type) / 2 + 1);
        break;
    default:
        if (letter >= 'x')
            print_number(code, type, code->values[term.operands[letter - 'x']]);
        else
            kg_text_put(code->out, code->values[term.operands[letter - 'a']]);
    }
}

static const char *print_statement(KgHostCode *code, KgTerm term) {
    const char *variable = kg_format(code->walk.arena, "t%u", ++code->variable_count);
    bool masked =
        kg_type_bits(term.type) < 64 && !kg_is_float(term.type) && !kg_is_comparison(term.op);
    kg_text_format(code->out, "    uint64_t %s = %s", variable, masked ? "(" : "");
    for (const char *at = formula_of(term, kg_type_of(code->kernel, term.operands[0])); *at; at++)
        if (*at == '@')
            print_placeholder(code, term, *++at);
        else
            kg_text_character(code->out, *at);
    if (masked)
        kg_text_format(code->out, ") & 0x%" PRIx64, kg_type_mask(term.type));
    kg_text_put(code->out, ";\n");
    return variable;
}

const char *kg_host_value(KgHostCode *code, KgExpr root) {
    const KgIds *order = kg_walk(&code->walk, root);
    KG_FOR_EACH (const KgExpr, expr, order) {
        uint64_t bits;
        if (kg_is_constant(code->kernel, *expr, &bits))
            code->values[*expr] = kg_format(code->walk.arena, "UINT64_C(%" PRIu64 ")", bits);
        else if (!code->values[*expr])
            code->values[*expr] = print_statement(code, kg_term(code->kernel, *expr));
    }
    return code->values[root];
}
