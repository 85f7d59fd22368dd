// Division and remainder against direct evaluation: every pair of bytes, and the edges of the wider
// types.
#include <inttypes.h>

#include "test/passes/values.h"

static void add_divisions(KgText *text, KgType type, const char *dividend, const char *divisor) {
    for (const char *op = "/%"; *op; op++)
        kg_text_format(text, "%%r%zu = assign<%s>((%s) %c %s)\n", text->size, kg_type_name(type),
                       dividend, *op, divisor);
}

static Pair transform_divisions(KgType type, const char *dividend, const uint64_t *divisors,
                                unsigned count) {
    KgArena *arena = test_context->arena;
    KgText text = {.arena = arena};
    const char *x = kg_format(arena, "%%x.%s%s", kg_type_name(type), dividend);
    add_divisions(&text, type, x, kg_format(arena, "$p.%s", kg_type_name(type)));
    for (unsigned i = 0; i < count; i++)
        add_divisions(&text, type, x, kg_format(arena, "0x%" PRIx64, divisors[i]));
    Pair pair = transform(kg_text_string(&text), "clean-arguments");
    ck_assert(!strstr(pair.result, " / ") && !strstr(pair.result, " % "));
    return pair;
}

static void compare_division(Pair *pair, KgType type, uint64_t x, uint64_t divisor) {
    KgArena *arena = test_context->arena;
    const char *t = kg_type_name(type);
    set_input(pair, kg_format(arena, "%%x.%s", t), x & kg_type_mask(type));
    set_input(pair, kg_format(arena, "$p.%s", t), divisor);
    compare(pair);
}

// Each gives the dividend another known range, and so other sequences.
static const char *const dividends[] = {"", " >> 1", " & 63", " & 0xfc"};

START_TEST(division_is_right_for_every_pair_of_bytes) {
    KgType type = _i % 2 ? KG_I8 : KG_U8;
    const char *dividend = dividends[_i / 2];
    uint64_t divisors[256];
    for (unsigned i = 0; i < 256; i++)
        divisors[i] = i;
    Pair literals = transform_divisions(type, dividend, divisors, 256);
    Pair launch_time = transform_divisions(type, dividend, NULL, 0);
    for (unsigned x = 0; x < 256; x++) {
        compare_division(&literals, type, x, 0);
        for (unsigned divisor = 0; divisor < 256; divisor++)
            compare_division(&launch_time, type, x, divisor);
    }
}
END_TEST

// A reciprocal that is too coarse fails first beside the largest multiples of the divisor.
START_TEST(division_is_right_at_the_edges) {
    static const KgType wide[] = {KG_I16, KG_U16, KG_I32, KG_U32, KG_I64, KG_U64};
    KgType type = wide[_i % KG_COUNT_OF(wide)];
    unsigned shift = _i / KG_COUNT_OF(wide) * (kg_type_bits(type) / 3);
    const char *dividend = kg_format(test_context->arena, " >> %u", shift);
    uint64_t mask = kg_type_mask(type), top = mask >> kg_is_signed(type) >> shift;
    uint64_t divisors[64] = {0, 1, mask, mask / 2, mask / 2 + 1, mask / 2 + 2, 3, 7, 10, 14, 641};
    KgRandom random = {(uint64_t)_i};
    for (unsigned i = 11; i < KG_COUNT_OF(divisors); i++)
        divisors[i] = edge_value(&random, type);
    Pair pair = transform_divisions(type, dividend, divisors, KG_COUNT_OF(divisors));
    for (unsigned i = 0; i < KG_COUNT_OF(divisors); i++) {
        KgSigned128 divisor = kg_integer_value(type, divisors[i]);
        uint64_t last = divisor ? (uint64_t)(top / divisor * divisor) : 0;
        const uint64_t values[] = {0, 1, divisors[i], last, top, edge_value(&random, type)};
        for (unsigned j = 0; j < KG_COUNT_OF(values) * 6; j++) {
            uint64_t x = values[j / 6] + j % 3 - 1;
            compare_division(&pair, type, (j % 2 ? x : -x) << shift, divisors[i]);
        }
    }
}
END_TEST

void add_division_tests(TCase *tests) {
    tcase_add_loop_test(tests, division_is_right_for_every_pair_of_bytes, 0,
                        2 * KG_COUNT_OF(dividends));
    tcase_add_loop_test(tests, division_is_right_at_the_edges, 0, 18);
}
