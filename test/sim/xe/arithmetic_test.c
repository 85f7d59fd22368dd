// One lane of each instruction, against values worked out by hand.
#include <math.h>

#include "support/bits.h"
#include "support/random.h"
#include "test/sim/xe/kernel.h"

enum { UP = 0x10, DOWN = 0x20, TO_ZERO = 0x30, SUBNORMALS = 0x480 };

#define ONE 0x3f800000
#define NOT_A_NUMBER 0x7fc00000

// The sources are in r11, r12 and r13, and r10 starts as 0.
static const struct {
    const char *text;
    uint32_t sources[3], result, modes;
} rows[] = {
    {"mov (1) r10:d r11:b", {0x80}, 0xffffff80, 0},
    {"mov (1) r10:d -(abs)r11:w", {0xfffb}, 0xfffffffb, 0},
    {"mov (1) (sat)r10:ub r11:d", {300}, 255, 0},
    {"mov (1) (sat)r10:w r11:d", {0x80000000}, 0x8000, 0},
    {"add (1) (sat)r10:ud r11:ud -r12:ud", {1, 2}, 0, 0},
    {"add3 (1) r10:d r11:d -r12:d -1:w", {10, 3}, 6, 0},
    {"avg (1) r10:d r11:d r12:d", {0x7fffffff, 0x7ffffffe}, 0x7fffffff, 0},
    {"mul (1) r10:d r11:d r12:w", {0x10001, 0xffff}, 0xfffeffff, 0},
    {"mad (1) r10:d r11:d r12:d r13:uw", {1, 2, 0x1ffff}, 0x1ffff, 0},
    {"mul (1) acc0:d r11:d r12:uw; mach (1) r10:d r11:d r12:d",
     {0x12345, 0x6789a},
     0x12345U * 0x6789aU,
     0},
    {"mul (1) acc0:d r11:d r12:uw; mach (1) r10:d r11:d r12:d {AccWrEn}",
     {0x80000000, 0xfffffffc},
     2,
     0},
    {"mul (1) acc0:ud r11:ud r12:uw; mach (1) r10:ud r11:ud r12:ud {AccWrEn}",
     {~0U, ~0U},
     0xfffffffe,
     0},
    {"mov (1) acc0:d r13:d; mac (1) r10:d r11:w r12:w", {3, 0xfffe, 10}, 4, 0},
    {"addc (1) r14.3:ud r11:ud r12:ud {AccWrEn}; mov (1) r10:ud acc0.3:ud", {~0U, 1}, 1, 0},
    {"subb (1) r14:ud r11:ud r12:ud {AccWrEn}; mov (1) r10:ud acc0:ud", {1, 2}, 1, 0},
    {"dp4a (1) r10:d r11:d r12:d r13:ud", {100, 0xff020000, 0xff030000}, (uint32_t)-149, 0},
    {"and (1) r10:ud r11:ud ~r12:ud", {0xff, 0x0f}, 0xf0, 0},
    {"not (1) r10:uw r11:uw", {0xff}, 0xff00, 0},
    {"bfn.0xCA (1) r10:ud r11:ud r12:ud r13:ud", {0x1111, 0x2222, 0xff00}, 0x2211, 0},
    {"bfn.(s0&~s1|s2^s0) (1) r10:ud r11:ud r12:ud r13:ud", {0xaa, 0xcc, 0xf0}, 0x7a, 0},
    {"shl (1) r10:d r11:d r12:d", {3, 33}, 6, 0},
    {"shr (1) r10:d r11:d 4:w", {0x80000000}, 0x08000000, 0},
    {"asr (1) r10:d r11:d 4:w", {0x80000000}, 0xf8000000, 0},
    {"rol (1) r10:uw r11:uw 4:uw", {0x1234}, 0x2341, 0},
    {"ror (1) r10:ud r11:ud 4:uw", {0x1234}, 0x40000123, 0},
    {"bfe (1) r10:d r11:d r12:d r13:d", {4, 8, 0xa00}, 0xfffffffa, 0},
    {"bfe (1) r10:ud r11:ud r12:ud r13:ud", {8, 28, 0xa0000000}, 0xa, 0},
    {"bfi1 (1) r10:ud r11:ud r12:ud", {4, 8}, 0xf00, 0},
    {"bfi2 (1) r10:ud r11:ud r12:ud r13:ud", {0xf00, 0x1a, 0x1234}, 0x1a34, 0},
    {"bfrev (1) r10:ud r11:ud", {6}, 0x60000000, 0},
    {"cbit (1) r10:ud r11:ud", {0xf0f1}, 9, 0},
    {"fbl (1) r10:ud r11:ud", {0}, ~0U, 0},
    {"fbh (1) r10:d r11:d", {0xfff00000}, 12, 0},
    {"lzd (1) r10:ud r11:ud", {0}, 32, 0},
    {"cmp (1) (lt)f0.0 r10:d r11:d r12:ud", {~0U, 0}, ~0U, 0},
    {"sel (1) (ge)f0.0 r10:ud r11:ud r12:ud", {1, ~0U}, ~0U, 0},
    {"csel (1) (lt)f0.0 r10:d r11:d r12:d r13:d", {1, 2, ~0U}, 1, 0},
    {"add (1) (ov)f0.0 null:d r11:d r12:d; (f0.0) mov (1) r10:d 1:w", {0x7fffffff, 1}, 1, 0},
    {"add (1) (eq)f0.0 null:d r11:ud r12:ud; (f0.0) mov (1) r10:d 1:w", {~0U, 1}, 1, 0},

    {"mov (1) r10:d r11:f", {0xbfc00000}, ~0U, 0},
    {"mov (1) r10:d r11:f", {0x7f800000}, 0x7fffffff, 0},
    {"mov (1) r10:ud r11:f", {NOT_A_NUMBER}, 0, 0},
    {"mov (1) r10:f r11:ud", {0x1000001}, 0x4b800000, 0},
    {"mov (1) r10:f r11:ud", {0x1000001}, 0x4b800001, UP},
    {"mov (1) r10:hf r11:f", {0x477ff000}, 0x7c00, 0},
    {"mov (1) r10:hf r11:f", {0x477ff000}, 0x7bff, TO_ZERO},
    {"mov (1) r10:hf r11:f", {0x33800000}, 0, 0},
    {"mov (1) r10:hf r11:f", {0x33800000}, 1, SUBNORMALS},
    {"mov (1) r10:bf r11:f", {0x3f818000}, 0x3f82, 0},
    {"mov (1) r10:f r11:bf", {0x3f81}, 0x3f810000, 0},
    {"mov (1) r10:f r11:f", {0x7f800001}, 0x7f800001, 0},
    {"mov (1) r10:f r11:f", {1}, 1, 0},
    {"mov (1) (sat)r10:f r11:f", {NOT_A_NUMBER}, 0, 0},
    {"mov (1) r10:f -qnan(0x5):f", {0}, 0xffc00005, 0},
    {"mov (1) r10:f 0x1.8p1:f", {0}, 0x40400000, 0},
    {"mov (1) r10:hf -inf:hf", {0}, 0xfc00, 0},
    {"add (1) r10:f r11:f r12:f", {1, 1}, 0, 0},
    {"add (1) r10:f r11:f r12:f", {1, 1}, 2, SUBNORMALS},
    {"add (1) r10:f r11:f -r12:f", {ONE, 0x00800000}, ONE - 1, DOWN},
    {"add (1) r10:f r11:f -r12:f", {ONE, ONE}, 0x80000000, DOWN},
    {"mad (1) r10:f -r11:f r12:f r13:f", {ONE + 2, ONE + 1, ONE + 1}, 0x28800000, 0},
    {"mul (1) r10:hf r11:hf 1.5:hf", {0x4000}, 0x4200, 0},
    {"sel (1) (lt)f0.0 r10:f r11:f r12:f", {ONE, NOT_A_NUMBER}, ONE, 0},
    {"sel (1) (ge)f0.0 r10:f r11:f r12:f", {NOT_A_NUMBER, ONE}, ONE, 0},
    {"sel (1) (lt)f0.0 r10:f r11:f r12:f", {0x80000000, 0}, 0x80000000, 0},
    {"cmp (1) (ne)f0.0 r10:f r11:f r11:f", {NOT_A_NUMBER}, ~0U, 0},
    {"cmp (1) (un)f0.0 r10:f r11:f r12:f", {ONE, ONE}, 0, 0},
    {"rnde (1) r10:f r11:f", {0x40200000}, 0x40000000, 0},
    {"rndd (1) r10:f r11:f", {0xbf000000}, 0xbf800000, 0},
    {"rndu (1) r10:f r11:f", {0xbf000000}, 0x80000000, 0},
    {"rndz (1) r10:f r11:f", {0x3fc00000}, ONE, 0},
    {"frc (1) r10:f r11:f", {0xbe800000}, 0x3f400000, 0},
    {"math.inv (1) r10:f r11:f {$1}", {0x40400000}, 0x3eaaaaab, 0},
    {"math.exp (1) r10:f r11:f {$1}", {0x3f000000}, 0x3fb504f3, 0},
    {"math.log (1) r10:f r11:f {$1}", {0x41000000}, 0x40400000, 0},
    {"math.sqt (1) r10:hf r11:hf {$1}", {0x4400}, 0x4000, 0},
    {"math.rsqt (1) r10:f r11:f {$1}", {0x40800000}, 0x3f000000, 0},
    {"math.cos (1) r10:f r11:f {$1}", {0}, ONE, 0},
    {"math.rsqtm (1) (eo)f0.0 r10.mme0:f r11.nomme:f {$1}", {0x40800000}, 0x3f000000, 0},
};

static uint32_t evaluate(const char *text, const uint32_t sources[3], uint32_t modes) {
    Kernel kernel = {.text = kg_format(test_context->arena,
                                       "mov (8) r10:ud 0:ud; mov (1) r11:ud %u:ud\n"
                                       "mov (1) r12:ud %u:ud; mov (1) r13:ud %u:ud\n"
                                       "(W) mov (1) cr0.0:ud %u:ud {A@1}; sync.nop null {A@1}\n%s",
                                       sources[0], sources[1], sources[2], modes, text)};
    ck_assert_msg(run_kernel(&kernel) == KG_OK, "%s", test_diagnostics());
    return kernel.memory[0];
}

START_TEST(instruction_gives_its_value) {
    uint32_t result = evaluate(rows[_i].text, rows[_i].sources, rows[_i].modes);
    ck_assert_msg(result == rows[_i].result, "'%s' gives 0x%x", rows[_i].text, result);
}
END_TEST

static const char division[] = "mov (1) r14:f 0.0:f; mov (1) r15:f 1.0:f\n"
                               "math.invm (1) (eo)f0.0 r10.mme0:f r11.nomme:f r12.nomme:f {$1}\n"
                               "(W&f0.0) jmpi done {$1.dst}\n"
                               "madm (1) r20.mme1:f r14.nomme:f r11.nomme:f r10.mme0:f {F@1}\n"
                               "madm (1) r21.mme2:f r15.nomme:f -r12.nomme:f r10.mme0:f\n"
                               "madm (1) r22.mme3:f r10.mme0:f r21.mme2:f r10.mme0:f {F@1}\n"
                               "madm (1) r23.mme4:f r11.nomme:f -r12.nomme:f r20.mme1:f\n"
                               "madm (1) r24.mme5:f r20.mme1:f r23.mme4:f r22.mme3:f {F@1}\n"
                               "madm (1) r25.mme6:f r11.nomme:f -r12.nomme:f r24.mme5:f {F@1}\n"
                               "madm (1) r10.nomme:f r24.mme5:f r25.mme6:f r22.mme3:f {F@1}\n"
                               "done:";

START_TEST(division_macro_rounds_correctly) {
    KgRandom random = {1};
    for (int i = 0; i < 500; i++) {
        uint32_t sources[3] = {(uint32_t)kg_random_next(&random),
                               (uint32_t)kg_random_next(&random)};
        float wanted = kg_f32_value(sources[0]) / kg_f32_value(sources[1]);
        uint32_t result = evaluate(division, sources, SUBNORMALS);
        ck_assert(isnan(wanted) ? isnan(kg_f32_value(result)) : result == kg_f32_bits(wanted));
    }
}
END_TEST

void register_arithmetic_tests(TCase *tests) {
    tcase_add_loop_test(tests, instruction_gives_its_value, 0, KG_COUNT_OF(rows));
    tcase_add_test(tests, division_macro_rounds_correctly);
}
