#include "ir/literal.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum Reading { READ, MALFORMED, TOO_LARGE } Reading;

static Reading read_magnitude(const char *digits, int base, uint64_t *magnitude) {
    char *end;
    errno = 0;
    *magnitude = strtoull(digits, &end, base);
    if (!isdigit((unsigned char)*digits) || *end)
        return MALFORMED;
    return errno ? TOO_LARGE : READ;
}

static Reading read_integer(const char *digits, bool negative, KgType type, uint64_t *bits) {
    bool pattern = digits[0] == '0' && tolower((unsigned char)digits[1]) == 'x';
    uint64_t magnitude, mask = kg_type_mask(type);
    Reading reading = read_magnitude(digits, pattern ? 16 : 10, &magnitude);
    uint64_t limit = kg_is_signed(type) && !pattern ? mask / 2 : mask;
    if (negative)
        limit = kg_is_signed(type) ? mask / 2 + 1 : 0;
    *bits = (negative ? -magnitude : magnitude) & mask;
    return reading == READ && magnitude > limit ? TOO_LARGE : reading;
}

// Whether rounding gave what the digits mean. A type without infinity or NaN hides an overflow.
static bool fits(KgType type, const char *digits, double exact, uint64_t bits) {
    double value = kg_float_value(type, bits);
    if (digits[0] == 'i' || digits[0] == 'n')
        return digits[0] == 'i' ? isinf(value) : isnan(value);
    if (value == 0)
        return strspn(digits, "0.") >= strcspn(digits, "eE");
    if (type == KG_E8M0)
        return exact >= value * 0.75;
    if (!kg_is_storage(type) || !isfinite(value))
        return isfinite(value);
    return fabs(exact - value) <= fabs(value - kg_float_value(type, bits - 1)) / 2 ||
           bits != kg_float_bits(type, copysign(INFINITY, value));
}

static Reading read_float(const char *digits, bool negative, KgType type, uint64_t *bits) {
    if (digits[0] == '0' && tolower((unsigned char)digits[1]) == 'x') {
        Reading reading = read_integer(digits, false, type, bits);
        *bits ^= negative ? kg_type_mask(type) / 2 + 1 : 0;
        return negative && type == KG_E8M0 ? TOO_LARGE : reading;
    }
    char *end;
    double exact = type == KG_F32 ? strtof(digits, &end) : strtod(digits, &end);
    bool named = strcmp(digits, "inf") == 0 || strcmp(digits, "nan") == 0;
    if (!named && (*end || !(isdigit((unsigned char)*digits) || *digits == '.')))
        return MALFORMED;
    exact = negative ? -exact : exact;
    *bits = kg_float_bits(type, exact);
    if (negative && isnan(exact) && !kg_is_storage(type))
        *bits |= kg_type_mask(type) / 2 + 1;
    return fits(type, digits, exact, *bits) ? READ : TOO_LARGE;
}

const char *kg_read_literal(KgArena *arena, const char *text, KgType type, uint64_t *bits) {
    enum { SHOWN = 40 };
    bool negative = text[0] == '-';
    Reading reading;
    if (type == KG_BOOL) {
        *bits = strcmp(text, "true") == 0;
        reading = *bits || strcmp(text, "false") == 0 ? READ : MALFORMED;
    } else {
        reading =
            (kg_is_float(type) ? read_float : read_integer)(text + negative, negative, type, bits);
    }
    if (reading == READ)
        return NULL;
    return kg_format(arena, "'%.*s%s' %s %s%s", SHOWN, text, strlen(text) > SHOWN ? "..." : "",
                     reading == MALFORMED ? "is not a value of type" : "does not fit in",
                     kg_type_name(type), type == KG_BOOL ? "; write true or false" : "");
}

static void print_finite(KgText *out, KgType type, uint64_t bits) {
    double value = kg_float_value(type, bits);
    char text[40];
    // Whole numbers read best as they are; others take the fewest digits that read back.
    if (value == floor(value) && fabs(value) < 1e9) {
        kg_text_format(out, "%.1f", value);
        return;
    }
    uint64_t again = ~bits;
    for (int digits = 1; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (read_float(text + (value < 0), value < 0, type, &again) == READ && again == bits)
            break;
    }
    kg_text_format(out, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

void kg_print_literal(KgText *out, KgType type, uint64_t bits) {
    if (type == KG_BOOL)
        kg_text_put(out, bits ? "true" : "false");
    else if (kg_is_signed(type))
        kg_text_signed(out, kg_sign_extend(bits, kg_type_bits(type)));
    else if (!kg_is_float(type))
        kg_text_unsigned(out, bits);
    else if (isfinite(kg_float_value(type, bits)) && kg_is_storage(type)) // 1.25 is not "1.2"
        print_finite(out, KG_F32, kg_float_bits(KG_F32, kg_float_value(type, bits)));
    else if (isfinite(kg_float_value(type, bits)))
        print_finite(out, type, bits);
    else if (isinf(kg_float_value(type, bits)))
        kg_text_put(out, kg_float_value(type, bits) < 0 ? "-inf" : "inf");
    else if (bits == kg_float_bits(type, NAN))
        kg_text_put(out, "nan");
    else
        kg_text_format(out, "bitcast<%s>(0x%" PRIx64 ")", kg_type_name(type), bits);
}
