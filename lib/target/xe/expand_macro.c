// Division and square root of f64. The hardware has a macro for each: an estimate that also settles
// the special cases, then fixed steps of `madm`, whose operands keep further bits in the registers
// mme0 to mme7. The steps and their use of those registers are Intel's, as its compiler emits them.
#include "target/xe/expander.h"

// The pseudo-instruction's results, then its operands. A root needs one temporary fewer.
typedef enum Place { RESULT, T0, T1, T2, T3, T4, ZERO, ONE, A, B, HALF = T4 } Place;

// The first is the second plus the product of the others, or minus it.
typedef struct Step {
    struct {
        uint8_t place, mme;
    } operands[4];
    bool subtracts;
} Step;

enum { N = XE_NO_MME, LANES = 16 };

// clang-format off
static const Step quotient[] = {
    {{{T0, 1},     {ZERO, N},   {A, N},      {RESULT, 0}}, false},
    {{{T1, 2},     {ONE, N},    {B, N},      {RESULT, 0}}, true},
    {{{T2, 3},     {A, N},      {B, N},      {T0, 1}},     true},
    {{{T3, 4},     {RESULT, 0}, {T1, 2},     {RESULT, 0}}, false},
    {{{T4, 5},     {ONE, N},    {B, N},      {T3, 4}},     true},
    {{{RESULT, 6}, {RESULT, 0}, {T1, 2},     {T3, 4}},     false},
    {{{T0, 7},     {T0, 1},     {T2, 3},     {T3, 4}},     false},
    {{{T3, 0},     {T3, 4},     {RESULT, 6}, {T4, 5}},     false},
    {{{T1, 1},     {A, N},      {B, N},      {T0, 7}},     true},
    {{{RESULT, N}, {T0, 7},     {T1, 1},     {T3, 0}},     false},
};

static const Step root[] = {
    {{{T0, 1},     {ZERO, N},   {HALF, N},   {RESULT, 0}}, false},
    {{{T1, 2},     {ZERO, N},   {A, N},      {RESULT, 0}}, false},
    {{{T2, 3},     {HALF, N},   {T1, 2},     {T0, 1}},     true},
    {{{T3, 5},     {ONE, N},    {T3, N},     {T2, 3}},     false}, // T3 starts as 1.5
    {{{RESULT, 6}, {ZERO, N},   {T2, 3},     {T1, 2}},     false},
    {{{T2, 7},     {ZERO, N},   {T2, 3},     {T0, 1}},     false},
    {{{RESULT, 6}, {T1, 2},     {T3, 5},     {RESULT, 6}}, false},
    {{{T0, 5},     {T0, 1},     {T3, 5},     {T2, 7}},     false},
    {{{T1, 1},     {A, N},      {RESULT, 6}, {RESULT, 6}}, true},
    {{{RESULT, N}, {RESULT, 6}, {T1, 1},     {T0, 5}},     false},
};
// clang-format on

// Each run of lanes works in the same temporaries.
static XeOperand operand_at(Expander *expander, Place place, Lanes lanes) {
    bool is_temporary = place > RESULT && place < A;
    XeOperand operand = kg_xe_operand(expander, expander->current->values[place], XE_DF,
                                      is_temporary ? one_lane : lanes);
    operand.stride = 1;
    return operand;
}

static void set_constant(Expander *expander, Place place, Lanes lanes, double value) {
    emit_move(expander, lanes, operand_at(expander, place, lanes),
              immediate(XE_DF, (uint32_t)(kg_float_bits(KG_F64, value) >> 32)));
}

static XeInstruction *emit_step(Expander *expander, XeOpcode opcode, Lanes lanes,
                                const Step *step) {
    XeInstruction *instruction = emit_bare(expander, opcode, lanes);
    for (unsigned i = 0; i <= kg_xe_opcodes[opcode].sources; i++) {
        instruction->operands[i] = operand_at(expander, step->operands[i].place, lanes);
        instruction->immediate |= (uint32_t)step->operands[i].mme << 4 * i;
    }
    instruction->operands[2].negated = step->subtracts;
    return instruction;
}

void kg_xe_expand_macro(Expander *expander) {
    static const Step start = {{{RESULT, 0}, {A, N}, {B, N}}, false};
    bool divides = expander->current->operand_count == 2;
    uint8_t flag = kg_xe_take_flag(expander);
    FOR_EACH_RUN(expander, lanes, false, LANES) {
        XeInstruction *estimate = emit_step(expander, divides ? XE_INVM : XE_RSQTM, lanes, &start);
        estimate->condition = XE_EARLY_OUT;
        estimate->flag = flag;
        // If a lane of a later run was launched, all of the first were.
        if (!lanes.first) {
            set_constant(expander, ZERO, lanes, 0);
            set_constant(expander, ONE, lanes, 1);
        }
        if (!divides) {
            set_constant(expander, HALF, lanes, 0.5);
            set_constant(expander, T3, lanes, 1.5);
        }
        for (size_t i = 0; i < (divides ? KG_COUNT_OF(quotient) : KG_COUNT_OF(root)); i++)
            predicate(emit_step(expander, XE_MADM, lanes, divides ? &quotient[i] : &root[i]), flag,
                      true);
    }
}
