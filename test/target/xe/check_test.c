// The operand check refuses what iga64 would take in silence.
#include "target/target.h"
#include "target/xe/xe.h"
#include "test/harness.h"

#define LANES(number, type, stride)                                                                \
    { (number) * XE_GRANULE, XE_REGION, (type), (stride), false }
#define BLOCK(number, count)                                                                       \
    { (number) * XE_GRANULE, XE_BLOCK, XE_F, (count), false }
#define LITERAL(bits, type)                                                                        \
    { (bits), XE_IMMEDIATE, (type), 0, false }

typedef struct Case {
    XeOpcode opcode;
    uint8_t lanes;
    XeOperand operands[4];
    const char *fault;
} Case;

static const Case cases[] = {
    {XE_MUL, 16, {LANES(2, XE_D, 1), LANES(4, XE_D, 1), LANES(6, XE_UW, 2)}, NULL},
    {XE_MUL, 16, {LANES(2, XE_D, 1), LANES(4, XE_D, 1), LANES(6, XE_D, 1)}, "by a dword"},
    {XE_ADD, 8, {LANES(2, XE_D, 1), LANES(4, XE_D, 1), LITERAL(70000, XE_W)}, "does not fit"},
    {XE_ADD, 8, {LANES(2, XE_D, 1), LITERAL(1, XE_D), LANES(4, XE_D, 1)}, "not the last source"},
    {XE_ADD, 8, {LANES(2, XE_F, 1), LANES(3, XE_F, 1), LANES(4, XE_D, 1)}, "are mixed"},
    {XE_ADD, 8, {LANES(2, XE_D, 1), LANES(3, XE_D, 1), LANES(4, XE_UB, 4)}, "not the first source"},
    {XE_ADD3,
     8,
     {LANES(2, XE_D, 1), LANES(3, XE_D, 1), LANES(4, XE_D, 1), LITERAL(1, XE_D)},
     "no room"},
    {XE_MOV, 16, {LANES(127, XE_D, 1), LANES(4, XE_D, 1)}, "beyond the registers"},
    {XE_MOV, 16, {LANES(2, XE_D, 2), LANES(8, XE_D, 1)}, "three registers"},
    {XE_MOV, 8, {LANES(2, XE_F, 1), LANES(4, XE_HF, 1)}, "moves its lanes"},
    {XE_LOAD, 16, {BLOCK(10, 16), BLOCK(2, 4)}, "too long"},
    {XE_DPAS, 8, {BLOCK(10, 8), BLOCK(10, 8), BLOCK(20, 8), BLOCK(30, 8)}, NULL},
    {XE_DPAS, 8, {BLOCK(10, 8), BLOCK(10, 8), BLOCK(17, 8), BLOCK(30, 8)}, "overlaps"},
    {XE_MOV, 8, {LANES(2, XE_UQ, 1), LANES(4, XE_UQ, 1)}, "no qwords"},
};

// The numbers still count granules, of which a register here has two.
static const Case wide_cases[] = {
    {XE_ADD, 32, {LANES(2, XE_D, 1), LANES(6, XE_D, 1), LANES(10, XE_D, 1)}, NULL},
    {XE_ADD, 16, {LANES(2, XE_Q, 1), LANES(6, XE_Q, 1), LANES(10, XE_UD, 2)}, NULL},
    {XE_ADD, 16, {LANES(2, XE_Q, 1), LANES(6, XE_Q, 1), LANES(10, XE_UD, 1)}, "moves its lanes"},
    {XE_ADD, 32, {LANES(2, XE_DF, 1), LANES(10, XE_DF, 1), LANES(18, XE_DF, 1)}, "three registers"},
    {XE_ADD, 16, {LANES(2, XE_DF, 1), LANES(6, XE_DF, 1), LITERAL(0, XE_DF)}, "does not fit"},
    {XE_AND,
     16,
     {LANES(2, XE_UQ, 1), LANES(6, XE_UQ, 1), LANES(10, XE_UQ, 1)},
     "no form for qwords"},
    {XE_MOV, 16, {LANES(2, XE_F, 1), LANES(6, XE_DF, 1)}, "packed tighter"},
    {XE_LOAD, 16, {BLOCK(11, 2), BLOCK(2, 4)}, "not whole registers"},
    {XE_LOAD_2D, 1, {BLOCK(10, 64), BLOCK(2, 2)}, NULL},
    {XE_LOAD_2D, 1, {BLOCK(10, 66), BLOCK(2, 2)}, "too long"},
};

static void check(const char *chip, const Case *row) {
    KgMachine *machine =
        kg_machine_create(test_context, kg_find_chip(test_context, chip), &kg_xe_back_end);
    XeInstruction instruction = {.opcode = row->opcode, .lanes = row->lanes};
    memcpy(instruction.operands, row->operands, sizeof instruction.operands);
    machine->target = &(XeKernel){.registers = XE_REGISTERS, .code = {&instruction, 1, 1}};
    ck_assert(kg_xe_check_operands(machine) == !row->fault);
    if (row->fault)
        ck_assert_contains(test_diagnostics(), row->fault);
}

START_TEST(limits_are_checked) {
    check("xe-hpg", &cases[_i]);
}
END_TEST

START_TEST(limits_of_wide_registers_are_checked) {
    check("xe-hpc", &wide_cases[_i]);
}
END_TEST

void test_register(TCase *tests) {
    tcase_add_loop_test(tests, limits_are_checked, 0, KG_COUNT_OF(cases));
    tcase_add_loop_test(tests, limits_of_wide_registers_are_checked, 0, KG_COUNT_OF(wide_cases));
}
