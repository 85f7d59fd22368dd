// What Xe-HPC has and Xe-HPG has not: 64-bit types, more pipes, and 2D blocks.
#include "test/sim/xe/kernel.h"

enum { UP = 0x10, DOWN = 0x20, TO_ZERO = 0x30, SUBNORMALS = 0x40 };

#define ONE 0x3ff0000000000000
#define SIGN 0x8000000000000000
#define TINY 0x39b0000000000000 // 2^-100

// The sources are in r11 and r12, and r10 starts as 0.
static const struct {
    const char *text;
    uint64_t sources[2], result;
    uint32_t modes;
} values[] = {
    {"add (1) r10:q r11:q -r12:ud", {0x100000000, 0xffffffff}, 1, 0},
    {"add (1) (sat)r10:uq r11:uq r12:uq", {SIGN, SIGN}, UINT64_MAX, 0},
    {"mov (1) (sat)r10:q r11:uq", {UINT64_MAX}, INT64_MAX, 0},
    {"mov (1) r10:q -5:q", {0}, (uint64_t)-5, 0},
    {"shl (1) r10:q r11:d r12:d", {0xffffffff, 64 + 40}, 0xffffff0000000000, 0},
    {"shr (1) r10:ud r11:uq 60:w", {SIGN}, 8, 0},
    {"asr (1) r10:q r11:q 60:w", {SIGN}, (uint64_t)-8, 0},
    {"mul (1) acc0:d r11:d r12:uw; macl (1) r10:d r11:d r12:d", {0x10001, 0x30003}, 0x60003, 0},
    {"mul (1) acc0:ud r11:ud r12:uw; mach (1) r10:ud r11:ud r12:ud; mov (1) r10.1:ud acc0.0:ud",
     {0xffffffff, 0xffffffff},
     0x1fffffffe,
     0},
    {"addc (1) r14:ud r11:ud r12:ud; mov (1) r10:ud acc0:ud", {0xffffffff, 1}, 1, 0},
    // One rounding: a double in between would make a tie of it.
    {"mov (1) r10:f r11:uq", {0x8000008000000001}, 0x5f000001, 0},
    {"mov (1) r10:df r11:q", {INT64_MAX}, 0x43dfffffffffffff, TO_ZERO},
    {"mov (1) r10:uq r11:df", {0x43f0000000000000}, UINT64_MAX, 0},
    {"mov (1) r10:q r11:df", {0xfff0000000000000}, SIGN, 0},
    {"mov (1) r10:df -qnan(0x1):df", {0}, 0xfff8000000000001, 0},
    {"add (1) r10:df r11:df r12:df", {ONE, TINY}, ONE + 1, UP},
    {"add (1) r10:df r11:df -r12:df", {ONE, TINY}, ONE - 1, DOWN},
    {"mul (1) r10:df r11:df r12:df", {0, ONE}, 0, DOWN},
    {"mul (1) r10:df r11:df r12:df", {SIGN, ONE}, SIGN, 0},
    {"mul (1) r10:df r11:df r12:df", {3, ONE}, 3, SUBNORMALS},
    {"mul (1) r10:df r11:df r12:df", {SIGN + 3, ONE}, SIGN, 0},
    {"cmp (1) (lt)f3.1 null:df r11:df r12:df; (f3.1) mov (1) r10:d 7:w", {ONE, ONE + 1}, 7, 0},
};

START_TEST(instruction_gives_its_wide_value) {
    Kernel kernel = {
        .text =
            kg_format(test_context->arena,
                      "mov (8) r10:ud 0:ud; mov (1) r11:uq %llu:uq; mov (1) r12:uq %llu:uq\n"
                      "(W) mov (1) cr0.0:ud %u:ud {A@1}; sync.nop null {A@1}\n%s",
                      (unsigned long long)values[_i].sources[0],
                      (unsigned long long)values[_i].sources[1], values[_i].modes, values[_i].text),
        .hpc = true};
    ck_assert_msg(run_kernel(&kernel) == KG_OK, "%s", test_diagnostics());
    ck_assert_uint_eq((uint64_t)kernel.memory[1] << 32 | kernel.memory[0], values[_i].result);
}
END_TEST

// A text without a message must run.
static const struct {
    const char *text, *message;
    KgStatus status;
} verdicts[] = {
    {"mov (16) r20:df 1.0:df; mov (16) r22:d r21:d {F@1}", "needs {L@1}", KG_FAULTED},
    {"mov (16) r20:q 1:w; mov (16) r22:d r21:d {L@1}", "needs {I@1}", KG_FAULTED},
    {"math.inv (16) r20:f r2:f; mov (16) r22:f r20:f {F@1}", "needs {M@1}", KG_FAULTED},
    {"math.inv (16) r20:f r2:f; mov (16) r2:f 0.0:f", "needs {M@1}", KG_FAULTED},
    {"mov (16) r20:df 1.0:df; add (16) r22:df r20:df r20:df {@1}", NULL, KG_OK},
    {"mov (1) r20.0:b 1:w; mov (1) r20.1:b 1:w", "needs {I@1}", KG_FAULTED},
    {"mov (1) r20.0:b 1:w; mov (1) r20.2:b 1:w", NULL, KG_OK},
    {"mov (32) r20<2>:w 1:w; mov (16) r22:w r21.1<2;1,0>:w", NULL, KG_OK},
    {"mov (32) r20<2>:w 1:w; mov (1) r22:w r21.30:w", "r21 is read", KG_FAULTED},
    {"mov (16) r20:d 0:w {A@1,$31.dst}; mov (16) r21:d 0:w {@1,$1.src}", NULL, KG_OK},
    {"(W) cmp (16) (eq)f0.0 null:d r3.0:d 1:w; (W&f0.0) jmpi next; nop; next:", NULL, KG_OK},
    {"math.inv (16) r20:f r2:f {$1}", "sets no token", KG_FAULTED},
    {"mov (16) r20:d 0:w {$32.dst}", "only 32 tokens", KG_FAULTED},
    {"and (16) r20:q r2:q r4:q", "'and' does not take :q", KG_FAULTED},
    {"cmp (16) (lt)f0.0 null:d r2:q r4:q", "'cmp' does not take :q", KG_FAULTED},
    {"mul (16) r20:q r2<2;1,0>:d 3:w", "'mul' does not take :q", KG_FAULTED},
    {"math.sqt (16) r20:df r2:df", "does not take :df", KG_FAULTED},
    {"add (1) r20:df r2:df r4:f", "only mov mixes :df", KG_FAULTED},
    {"add (1) r20:q r2:q 1:q", "only mov takes a 64-bit immediate", KG_FAULTED},
    {"mov (1) r20:hf r2:df", "nothing converts directly", KG_FAULTED},
    {"mov (16) r20:q r2:d", "offset and stride", KG_FAULTED},
    {"mov (32) r20:q r2:q", "more than two registers", KG_FAULTED},
    {"mov (8) r20:q r[a0.0]<1,0>:q", "several addresses", KG_FAULTED},
    {"//.thread_config numGRF=256", "from one of the last 16", KG_FAULTED},
    {"mov (16) acc4:d 0:w", "beyond its register", KG_FAULTED},
    {"dpas.8x8 (8) r40:f r40:f r20:hf r30:hf {$1}", "has 16 lanes", KG_FAULTED},
    {"dpas.8x8 (16) r40:f r40:f r20:hf r30.8:hf {$1}", "rows of A", KG_FAULTED},
    {"dpas.8x7 (16) r40:f r40:f r20:hf r36.16:hf {$1}", NULL, KG_OK},
    {"dpas.8x8 (16) r40:f r40:f r20:hf r36.16:hf {$1}", "overlaps the destination", KG_FAULTED},
    {"atomic_iadd.slm.d64.a32 (16) null:0 [r2:1] r20:2 {$1}", "no such 64-bit", KG_FAULTED},
    {"atomic_fmin.ugm.d64.a64 (16) null:0 [r2:2] r20:2 {$1}", "compares doubles", KG_FAULTED},
    {"load_block2d.ugm.d16t.a64 (1) r20:8 [r2:1] {$1}", "d32 or d64 transposes", KG_FAULTED},
    {"load_block2d.ugm.d32v.a64 (1) r20:8 [r2:1] {$1}", "VNNI transform", KG_FAULTED},
    {"load_block2d.ugm.d32.a64 (1) r97:31 [r2:1] {$1}", "beyond the kernel's", KG_FAULTED},
    {"load_block2d.ugm.d32.a64 (1) r20:1 [r1:1] {$1}", "its width must be", KG_FAULTED},
    {"load_block2d.ugm.d32.a64 (1) r20:1 [r50:1] {$1}", "never-written value", KG_FAULTED},
    {"dpasw.8x8 (16) r40:f r40:f r20:hf r30:hf {$1}", "xe-hpc has no 'dpasw'", KG_FAILED},
    {"addc (16) r20:ud r2:ud r4:ud {AccWrEn}", "no option 'AccWrEn'", KG_FAILED},
    {"mov (16) r20:d 0:w {I@1,$1.dst}", "{A@n,$m.dst}", KG_FAILED},
};

START_TEST(text_gets_its_verdict) {
    KgStatus status = run_kernel(&(Kernel){.text = verdicts[_i].text, .hpc = true, .items = 32});
    if (verdicts[_i].message)
        ck_assert_contains(test_diagnostics(), verdicts[_i].message);
    ck_assert_int_eq(status, verdicts[_i].status);
}
END_TEST

START_TEST(large_registers_halve_the_threads) {
    Kernel kernel = {.text = "(W) mov (8) acc7:ud r0:ud; (W) mov (8) r255:ud acc7:ud\n"
                             "(W) send.gtwy (8) null r255 null:0 0x0 0x02000010 {EOT,A@1,$0}",
                     .bare = true,
                     .hpc = true,
                     .items = 32 * 16};
    ck_assert_msg(run_kernel(&kernel) == KG_OK, "%s", test_diagnostics());
    kernel.items++;
    ck_assert_int_eq(run_kernel(&kernel), KG_FAILED);
    ck_assert_contains(test_diagnostics(), "at most 32 threads of 256 registers, not 33");
}
END_TEST

#define LOAD(type, length) "load_block2d.ugm." type ".a64 (1) r10:" #length " [r20:1]"
#define STORE(length) "store_block2d.ugm.d32.a64 (1) [r20:1] r30:" #length

// Dword i of the buffer holds i. A surface is 8 rows of 64 bytes, 128 apart, unless a row says
// more.
typedef struct Block {
    const char *send;
    uint32_t rows, columns, count;
    int32_t x, y;
    uint32_t base, width, pitch, height;
    uint32_t result[8];
    const char *message;
} Block;

static const Block blocks[] = {
    {LOAD("d32", 1), 2, 3, 1, 1, 2, .result = {65, 66, 67, 0, 97, 98, 99, 0}},
    {LOAD("d32", 1), 2, 4, 1, 14, 7, .result = {238, 239}},
    {LOAD("d32", 1), 2, 4, 1, -1, -1, .result = {0, 0, 0, 0, 0, 0, 1, 2}},
    {LOAD("d32t", 1), 3, 2, 1, 1, 0, .result = {1, 33, 65, 0, 2, 34, 66, 0}},
    {LOAD("d16v", 1), 3, 4, 1, 2, 0, .result = {0x210001, 0, 0x220002, 0, 65, 0, 66, 0}},
    {LOAD("d8v", 1), 4, 4, 1, 4, 0, .result = {0x61412101}},
    {LOAD("d32", 31), 32, 16, 1, 0, 1, .result = {32, 33, 34, 35, 36, 37, 38, 39}},
    {LOAD("d32", 2), 1, 2, 2, 3, 0, .result = {3, 4}},
    {STORE(1), 2, 3, 1, 2, 0, .result = {0, 1, 9, 9, 9, 5, 6, 7}},
    {STORE(1), 1, 4, 1, -3, 0, .result = {9, 1, 2, 3, 4, 5, 6, 7}},
    {LOAD("d32", 1), 1, 4, 1, .base = 32, .message = "aligned to 64 bytes"},
    {LOAD("d32", 1), 1, 4, 1, .width = 60, .message = "its width must be"},
    {LOAD("d16", 1), 1, 4, 1, .width = 66, .message = "its width must be"},
    {LOAD("d32", 1), 1, 4, 1, .pitch = 68, .message = "its pitch must be"},
    {LOAD("d32", 1), 1, 4, 1, .width = 136, .message = "its pitch must be"},
    {LOAD("d32", 1), 1, 4, 1, .pitch = 0x1000008, .message = "its pitch must be"},
    {LOAD("d32", 1), 1, 4, 1, .height = 0x1000001, .message = "1 to 2^24 rows"},
    {LOAD("d16", 1), 1, 4, 1, 1, .message = "start at a whole dword"},
    {LOAD("d16", 1), 1, 3, 1, .message = "whole dwords"},
    {LOAD("d16", 2), 1, 32, 2, .message = "at most 64 bytes wide"},
    {LOAD("d32", 3), 33, 1, 1, .message = "at most 32 rows"},
    {STORE(1), 9, 1, 1, .message = "and a store 8"},
    {LOAD("d32", 4), 1, 4, 4, .message = "1, 2 or 4 blocks"},
    {LOAD("d16v", 2), 2, 32, 1, .message = "at most 16 columns"},
    {LOAD("d32t", 1), 1, 16, 1, .message = "up to 8 columns"},
    {LOAD("d32", 2), 1, 4, 1, .message = "takes 1 registers, but is given 2"},
    {LOAD("d32", 1), 2, 4, 1, 0, 7, .height = 9, .message = "row 1 reads 16 bytes"},
    {STORE(2), 2, 16, 1, .message = "never-written value reaches a store"},
};

START_TEST(block_gives_its_dwords_or_its_fault) {
    const Block *block = &blocks[_i];
    uint32_t shape = (block->columns - 1) | (block->rows - 1) << 8 | (block->count - 1) << 16;
    Kernel kernel = {.text =
                         kg_format(test_context->arena,
                                   "(W) add (1) r20.0:q r1.0:q %u:ud; (W) mov (1) r20.2:ud %u:ud\n"
                                   "(W) mov (1) r20.3:ud %u:ud; (W) mov (1) r20.4:ud %u:ud\n"
                                   "(W) mov (1) r20.5:d %d:d; (W) mov (1) r20.6:d %d:d\n"
                                   "(W) mov (1) r20.7:ud %u:ud; (W) mov (16) r30:d 9:w\n"
                                   "(W) %s {A@1,$1}",
                                   block->base, (block->width ? block->width : 64) - 1,
                                   (block->height ? block->height : 8) - 1,
                                   (block->pitch ? block->pitch : 128) - 1, block->x, block->y,
                                   shape, block->send),
                     .hpc = true};
    for (uint32_t i = 0; i < KERNEL_DWORDS; i++)
        kernel.memory[i] = i;
    KgStatus status = run_kernel(&kernel);
    if (block->message) {
        ck_assert_contains(test_diagnostics(), block->message);
        ck_assert_int_eq(status, KG_FAULTED);
    } else {
        ck_assert_msg(status == KG_OK, "%s", test_diagnostics());
        ck_assert_mem_eq(kernel.memory, block->result, sizeof block->result);
    }
}
END_TEST

void register_hpc_tests(TCase *tests) {
    tcase_add_loop_test(tests, instruction_gives_its_wide_value, 0, KG_COUNT_OF(values));
    tcase_add_loop_test(tests, text_gets_its_verdict, 0, KG_COUNT_OF(verdicts));
    tcase_add_loop_test(tests, block_gives_its_dwords_or_its_fault, 0, KG_COUNT_OF(blocks));
    tcase_add_test(tests, large_registers_halve_the_threads);
}
