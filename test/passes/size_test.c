// Long and deep expressions: no pass may overflow the stack, pass the nesting limit, or make the
// text grow faster than its input.
#include "test/passes/fixture.h"

typedef struct Shape {
    const char *before, *core, *after; // `before` and `after` are repeated around the core
    unsigned repeats;
    const char *absent; // from the result of fast-arithmetic, or NULL
} Shape;

static const Shape shapes[] = {
    {"", "%a", " + %a * $b", 10000, NULL}, {"", "%a", " + 1 - $b", 10000, NULL},
    {"", "$b", " + $b / 3", 10000, NULL},  {"", "%a", " / $b", 400, " / "},
    {"", "%a", " % 7 * 5", 400, " % "},    {"", "%a", " * %a * -1", 400, NULL},
    {"", "$b", " / 8 * -1", 400, NULL},    {"(%a + ", "%a", ") % $b", 90, " % "},
    {"%a / (3 + ", "$b", ")", 90, NULL},   {"mul_hi(7, ", "%a / 7", ")", 196, " / "},
    {"abs($b ^ ", "$b", ")", 98, NULL},
};

static const char *const places[] = {
    "%r = assign<i32>(i32(@))\nstore_vgpr<i64>(i64(%r), %x)",
    "%s = assign<i64>(@, reg=sgpr)\nstore_vgpr<i64>(%s, %x)",
    "do_while((@) == 1) {\nstore_vgpr<i64>(%a, %x)\n}",
};

static void put_shape(KgText *text, const Shape *shape) {
    for (unsigned i = 0; i < shape->repeats; i++)
        kg_text_put(text, shape->before);
    kg_text_put(text, shape->core);
    for (unsigned i = 0; i < shape->repeats; i++)
        kg_text_put(text, shape->after);
}

static const char *kernel_with(const char *place, const Shape *shape) {
    KgText text = {.arena = test_context->arena};
    kg_text_put(&text, "kernel @k($X: ptr<i64>, $b: i64) {\nlaunch(workgroup=[8], grid=[1])\n"
                       "coordinates {\n%x = user($X)\n%wi = workitem(0)\n"
                       "pass_through %x -> %wi\npass_through %wi -> %x\n}\n"
                       "control {\n%a = load_vgpr<i64>(%x)\n");
    size_t head = strcspn(place, "@");
    kg_text_append(&text, place, head);
    put_shape(&text, shape);
    kg_text_format(&text, "%s\n}\n}\n", place + head + 1);
    return kg_text_string(&text);
}

START_TEST(text_stays_linear_and_shallow) {
    const Shape *shape = &shapes[_i];
    for (size_t i = 0; i < KG_COUNT_OF(places); i++) {
        const char *text = kernel_with(places[i], shape);
        const char *result = optimise(text, "fast-arithmetic");
        ck_assert_uint_lt(strlen(result), 100 * strlen(text));
        ck_assert(!shape->absent || !strstr(result, shape->absent));
        result = optimise(optimise(text, "make-scalar"), "default<O1>");
        ck_assert_ptr_null(strchr(strstr(result, "control {"), '$'));
    }
}
END_TEST

START_TEST(an_index_that_cannot_be_named_stays_small) {
    const char *text = kernel_with("set_coordinate(%wi, @) {\nstore_vgpr<i64>(%a, %x)\n}",
                                   &(Shape){"", "%wi", " % u32($b) * 3", 200, NULL});
    ck_assert_uint_lt(strlen(optimise(text, "fast-arithmetic")), 2 * strlen(text));
}
END_TEST

void add_size_tests(TCase *tests) {
    tcase_add_loop_test(tests, text_stays_linear_and_shallow, 0, KG_COUNT_OF(shapes));
    tcase_add_test(tests, an_index_that_cannot_be_named_stays_small);
}
