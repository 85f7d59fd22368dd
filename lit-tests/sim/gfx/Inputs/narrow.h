// The narrow formats for references, by search: slow, and unlike the simulator's bit arithmetic.
enum Format { E4M3, E5M2, E2M3, E3M2, E2M1 }; // in the order of the hardware's format codes
#define WIDTH(format) ((format) <= E5M2 ? 8 : (format) == E2M1 ? 4 : 6)

#ifndef __AMDGCN__
#ifdef gfx942
#define IS_FNUZ(format) (WIDTH(format) == 8)
#else
#define IS_FNUZ(format) 0
#endif

INLINE uint largest_code(int format) {
    return IS_FNUZ(format)  ? 0x7f
           : format == E4M3 ? 0x7e
           : format == E5M2 ? 0x7b
                            : (1 << WIDTH(format) - 1) - 1;
}

// As if the format had no end.
INLINE double magnitude_of(uint code, int format) {
    int fraction = format == E2M1 ? 1 : format % 2 ? 2 : 3;
    int bias = (1 << WIDTH(format) - fraction - 2) - 1 + IS_FNUZ(format), field = code >> fraction;
    double significand = code % (1 << fraction) / (double)(1 << fraction);
    return field ? __builtin_ldexp(1 + significand, field - bias)
                 : __builtin_ldexp(significand, 1 - bias);
}

INLINE float value_of(uint code, int format) {
    uint sign = 1 << WIDTH(format) - 1, rest = code % sign;
    float magnitude = IS_FNUZ(format) && code % 256 == 0x80 ? __builtin_nanf("")
                      : rest <= largest_code(format)        ? magnitude_of(rest, format)
                      : rest == 0x7c                        ? __builtin_inff()
                                                            : __builtin_nanf("");
    return code & sign ? -magnitude : magnitude;
}

// Rounds up from `threshold` of the way between two codes, or with 0 to nearest even.
INLINE uint code_of(float value, int format, double threshold) {
    double magnitude = __builtin_fabs(value);
    uint code = 0, largest = largest_code(format);
    while (code <= largest && magnitude_of(code + 1, format) <= magnitude)
        code++;
    double low = magnitude_of(code, format),
           way = (magnitude - low) / (magnitude_of(code + 1, format) - low);
    code += threshold > 0 ? way >= threshold && (code || way >= 0.5)
                          : way > 0.5 || way == 0.5 && code % 2;
    if (value != value)
        code = WIDTH(format) < 8 ? 0 : 0x7f + IS_FNUZ(format);
    else if (code > largest)
        code = largest + (WIDTH(format) == 8);
    bool has_sign = code || !IS_FNUZ(format) && value == value;
    return code | (has_sign && AS(int, value) < 0) << WIDTH(format) - 1;
}

INLINE uint nearest_code(float value, int format) {
    return code_of(value, format, 0);
}
#endif
