// Every code of each storage type, and every boundary between two of them.
#include <math.h>

#include "ir/literal.h"
#include "ir/narrow_float.h"
#include "test/harness.h"

// From the OCP's FP8 and microscaling specifications, and LLVM's APFloat for the fnuz types.
static const struct {
    KgType type;
    int fraction_bits, bias;
    unsigned nans;
    double largest, overflow;
} formats[] = {
    {KG_F8E4M3, 3, 7, 2, 448, NAN},     {KG_F8E5M2, 2, 15, 6, 57344, INFINITY},
    {KG_F8E4M3FNUZ, 3, 8, 1, 240, NAN}, {KG_F8E5M2FNUZ, 2, 16, 1, 57344, NAN},
    {KG_F6E2M3, 3, 1, 0, 7.5, 7.5},     {KG_F6E3M2, 2, 3, 0, 28, 28},
    {KG_F4E2M1, 1, 1, 0, 6, 6},
};

// What the magnitude would be if no code were special.
static double plain_value(int format, unsigned code) {
    double fraction = ldexp(code, -formats[format].fraction_bits);
    int exponent = (int)fraction;
    return ldexp(exponent ? 1 + fraction - exponent : 2 * fraction,
                 exponent - formats[format].bias);
}

static void expect_value(KgType type, uint64_t bits, double expected) {
    double value = kg_float_value(type, bits);
    if (value != expected && !(isnan(value) && isnan(expected)))
        ck_abort_msg("%s: %a, not %a", kg_type_name(type), value, expected);
}

static void expect_rounding(int format, double value, double magnitude) {
    KgType type = formats[format].type;
    magnitude = magnitude > formats[format].largest ? formats[format].overflow : magnitude;
    expect_value(type, kg_float_bits(type, value), magnitude);
    expect_value(type, kg_float_bits(type, -value), -magnitude);
}

START_TEST(every_code_has_its_value) {
    KgType type = formats[_i].type;
    unsigned sign = 1U << (kg_type_bits(type) - 1), nans = 0;
    for (unsigned code = 0; code < 2 * sign; code++) {
        double value = kg_float_value(type, code), plain = plain_value(_i, code & ~sign);
        nans += isnan(value) != 0;
        if (isnan(value))
            continue;
        expect_value(type, code,
                     (code < sign ? 1 : -1) * (plain > formats[_i].largest ? INFINITY : plain));
        ck_assert_uint_eq(kg_float_bits(type, value), code);
    }
    ck_assert_uint_eq(nans, formats[_i].nans);
    expect_value(type, kg_float_bits(type, NAN), nans ? NAN : 0);
}
END_TEST

START_TEST(a_tie_goes_to_the_even_code) {
    for (unsigned code = 0; plain_value(_i, code) <= formats[_i].largest; code++) {
        double low = plain_value(_i, code), high = plain_value(_i, code + 1),
               tie = (low + high) / 2;
        expect_rounding(_i, nextafter(tie, 0), low);
        expect_rounding(_i, tie, code % 2 ? high : low);
        expect_rounding(_i, nextafter(tie, INFINITY), high);
    }
    expect_rounding(_i, 1e300, INFINITY);
    expect_rounding(_i, INFINITY, INFINITY);
    expect_rounding(_i, 1e-300, 0);
}
END_TEST

START_TEST(a_scale_is_the_nearest_power_of_two) {
    for (int code = 0; code < 255; code++) {
        double value = ldexp(1, code - 127);
        expect_value(KG_E8M0, (uint64_t)code, value);
        ck_assert_int_eq(kg_float_bits(KG_E8M0, value), code);
        ck_assert_int_eq(kg_float_bits(KG_E8M0, nextafter(1.5 * value, 0)), code);
        ck_assert_int_eq(kg_float_bits(KG_E8M0, 1.5 * value), code + 1);
    }
    ck_assert_uint_eq(kg_float_bits(KG_E8M0, 1e-300), 0);
    const double none[] = {0, -1, INFINITY, NAN};
    for (size_t i = 0; i < KG_COUNT_OF(none); i++)
        expect_value(KG_E8M0, kg_float_bits(KG_E8M0, none[i]), NAN);
}
END_TEST

START_TEST(every_code_prints_and_reads_back) {
    KgType type = (KgType)_i;
    for (uint64_t code = 0; code <= kg_type_mask(type); code++) {
        KgText text = {.arena = test_context->arena};
        uint64_t bits = 0;
        kg_print_literal(&text, type, code);
        if (strncmp(kg_text_string(&text), "bitcast", strlen("bitcast")) == 0)
            continue;
        ck_assert_pstr_eq(kg_read_literal(text.arena, kg_text_string(&text), type, &bits), NULL);
        ck_assert_uint_eq(bits, code);
    }
}
END_TEST

// Over evenly spread random bits, the mean is the value itself.
START_TEST(stochastic_rounding_has_no_bias) {
    enum { DRAWS = 16 };
    KgType type = (KgType)_i;
    for (uint32_t code = 1; kg_rounds_stochastically(type) && code < kg_float_formats[type].largest;
         code += 1 + code / 100) {
        double low = kg_float_value(type, code), sum = 0;
        float value =
            (float)(low + (kg_float_value(type, code + 1) - low) * (code % DRAWS) / DRAWS);
        for (uint32_t draw = 0; draw < DRAWS; draw++)
            sum += kg_float_value(type, kg_round_stochastically(type, -value, draw << 28));
        ck_assert(sum == -(double)value * DRAWS);
    }
}
END_TEST

void test_register(TCase *tests) {
    tcase_add_loop_test(tests, every_code_has_its_value, 0, KG_COUNT_OF(formats));
    tcase_add_loop_test(tests, a_tie_goes_to_the_even_code, 0, KG_COUNT_OF(formats));
    tcase_add_test(tests, a_scale_is_the_nearest_power_of_two);
    tcase_add_loop_test(tests, every_code_prints_and_reads_back, KG_F8E4M3, KG_E8M0 + 1);
    tcase_add_loop_test(tests, stochastic_rounding_has_no_bias, KG_F16, KG_F8E5M2FNUZ + 1);
}
