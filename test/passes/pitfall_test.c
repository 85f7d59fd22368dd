// Expressions that a plausible rewrite gets wrong, each with its value worked out by hand.
#include "ir/literal.h"
#include "test/passes/values.h"

typedef struct Pitfall {
    const char *type, *expression;
    const char *inputs[2]; // a name, `=`, and a literal
    const char *value;
} Pitfall;

// clang-format off
static const Pitfall pitfalls[] = {
    // A comparison needs all of its operands, and their sign.
    {"i32", "i32(i64(%x.i64 < %y.i64))", {"%x.i64=4294967296", "%y.i64=1"}, "0"},
    {"u32", "u32(i64(%x.i64 < 0))", {"%x.i64=-1"}, "1"},
    // So does the high half of a product.
    {"u32", "u32(mul_hi(%x.u64, %y.u64))", {"%x.u64=4294967296", "%y.u64=4294967296"}, "1"},
    {"u32", "u32(mul_hi(%x.u64, %y.u64))", {"%x.u64=2147483648", "%y.u64=4"}, "0"},
    // A count of 32 is 0 to a 32-bit shift.
    {"i32", "i32(%x.i64 << %y.u32)", {"%x.i64=1", "%y.u32=32"}, "0"},
    {"i32", "i32(add_shl(%x.i64, 2, %y.u32))", {"%x.i64=1", "%y.u32=32"}, "0"},
    {"i32", "i32(shl_add(%x.i64, %y.u32, 0))", {"%x.i64=1", "%y.u32=32"}, "0"},
    {"i32", "i32(shl_add(%x.i64, 32, 5))", {"%x.i64=1"}, "5"},
    {"i32", "i32(add_shl(%x.i64, 2, 33))", {"%x.i64=1"}, "0"},
    // A float saturates at the bounds of the type that it is converted to.
    {"i32", "i32(i64(%x.f32))", {"%x.f32=5e9"}, "705032704"},
    {"u32", "u32(i64(%x.f32))", {"%x.f32=-1.0"}, "0xffffffff"},
    {"i32", "i32(%x.f64 / 2.0)", {"%x.f64=7.0"}, "3"},
    {"i32", "i32(f64(7.0) / f64(2.0))", {0}, "3"},
    {"i32", "i32(%x.f32 + %x.f32)", {"%x.f32=0.6"}, "1"},
    {"i32", "i32(bitcast<f64>(%x.u64))", {"%x.u64=0x4014000000000000"}, "5"},
    // Bits above the low half matter to these.
    {"i32", "i32(bit_extract(%x.u64, 32, 8))", {"%x.u64=0xab00000000"}, "171"},
    {"i32", "i32(magic_multiple($p.i64))", {"$p.i64=7"}, "0x4924924a"},
    {"i32", "i32(%x.i64 / %y.i64)", {"%x.i64=4294967296", "%y.i64=2147483648"}, "2"},
    {"i32", "i32(i64(%x.i32) / 4294967298)", {"%x.i32=10"}, "0"},
    {"i32", "i32(%x.i64 / $p.i64)", {"%x.i64=30064771072", "$p.i64=1073741824"}, "28"},
    // Both arms of a choice end up with one type.
    {"i32", "i32(%x.bool ? %x.i64 : $p.i64)", {"%x.bool=false", "$p.i64=4294967299"}, "3"},
    {"i32", "i32(%x.i64 > 0 ? %x.i64 + i64(%x.u32) : %y.i64)", {"%x.i64=4294967296", "%x.u32=0xffffffff"}, "-1"},
    // A conversion under another is still found.
    {"f32", "f32(i32(%x.i64 + %y.i64))", {"%x.i64=4294967296", "%y.i64=5"}, "5.0"},
    // The dividend's type picks the rule.
    {"i64", "%x.i64 / i64(u32(2))", {"%x.i64=-7"}, "-3"},
    {"i64", "%x.i64 % i64(u32(2))", {"%x.i64=-7"}, "-1"},
    {"u32", "%x.u32 / u32(i32(3))", {"%x.u32=0x80000000"}, "715827882"},
    // The minimum is no power of two.
    {"i32", "%x.i32 / -2147483648", {"%x.i32=-2147483648"}, "1"},
    {"i32", "%x.i32 / $p.i32", {"%x.i32=-2147483648", "$p.i32=-2147483648"}, "1"},
    {"i32", "%x.i32 / $p.i32", {"%x.i32=-2147483648", "$p.i32=-1"}, "-2147483648"},
    // 1 and 0 are divisors too.
    {"u32", "%x.u32 / $p.u32", {"%x.u32=0xffffffff", "$p.u32=1"}, "0xffffffff"},
    {"u32", "%x.u32 / $p.u32", {"%x.u32=0xffffffff", "$p.u32=0"}, "0"},
    {"i32", "%x.i32 % $p.i32", {"%x.i32=-9", "$p.i32=0"}, "-9"},
    {"i64", "%x.i64 / 8", {"%x.i64=-4294967297"}, "-536870912"},
    {"u64", "%x.u64 / 7", {"%x.u64=0xffffffffffffffff"}, "2635249153387078802"},
    // Regrouping crosses neither a conversion nor a rounding.
    {"i64", "%x.i64 + i64(%x.u32) + i64(u32(1))", {"%x.i64=0", "%x.u32=0xffffffff"}, "4294967296"},
    {"f32", "%x.f32 + 1e8 + -1e8", {"%x.f32=1.0"}, "0.0"},
    {"f32", "%x.f32 + 0.0", {"%x.f32=-0.0"}, "0.0"},
    // Counts that add up to the width do not wrap.
    {"i32", "%x.i32 >> 20 >> 20", {"%x.i32=1073741824"}, "0"},
    {"i32", "%x.i32 >> 20 >> 20", {"%x.i32=-1073741824"}, "-1"},
    {"u32", "%x.u32 << 20 << 20", {"%x.u32=1"}, "0"},
    // The product may wrap, so this is not %x.u32.
    {"u32", "(%x.u32 * 64 + %wi) / 64", {"%x.u32=0x4000001", "%wi=5"}, "1"},
    // A short log2(e) would be wrong in the fourth digit.
    {"i32", "i32(exp(%x.f32) / 1e30)", {"%x.f32=80.0"}, "55406"},
};
// clang-format on

static uint64_t literal(const char *type, const char *text) {
    uint64_t bits = 0;
    ck_assert_pstr_eq(kg_read_literal(test_context->arena, text, kg_type_named(type, NULL), &bits),
                      NULL);
    return bits;
}

static void take_input(Pair *pair, const char *input) {
    const char *value = strchr(input, '=') + 1;
    const char *name = kg_copy_string(test_context->arena, input, (size_t)(value - 1 - input));
    const char *dot = strchr(name, '.');
    set_input(pair, name, literal(dot ? dot + 1 : "u32", value));
}

START_TEST(the_value_is_right) {
    static const char *const pipelines[] = {"convert-propagation", "fast-arithmetic",
                                            "clean-arguments"};
    const Pitfall *pitfall = &pitfalls[_i];
    const char *statement = kg_format(test_context->arena, "%%r = assign<%s>(%s)\n", pitfall->type,
                                      pitfall->expression);
    for (size_t i = 0; i < KG_COUNT_OF(pipelines); i++) {
        Pair pair = transform(statement, pipelines[i]);
        for (size_t j = 0; j < KG_COUNT_OF(pitfall->inputs) && pitfall->inputs[j]; j++)
            take_input(&pair, pitfall->inputs[j]);
        compare(&pair);
        ck_assert_uint_eq(result_of(&pair, "%r"), literal(pitfall->type, pitfall->value));
    }
}
END_TEST

void add_pitfall_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_value_is_right, 0, KG_COUNT_OF(pitfalls));
}
