// Every operator and conversion, expanded to shared opcodes, against the IR's own arithmetic. The
// code is built on unknown operands and then run, so that folding is tested but cannot hide it.
#include <inttypes.h>
#include <math.h>

#include "codegen/back_end.h"
#include "codegen/expand/expand.h"
#include "ir/evaluate.h"
#include "support/random.h"
#include "test/harness.h"

enum { TRIALS = 400 };

typedef struct Case {
    KgOperator op;
    KgType result, type;
    bool wide_integers;
    KgRandom random;
    bool sweeps; // the first operand goes through every code of the narrow type
} Case;

static uint64_t edge_integer(KgRandom *random, unsigned width) {
    uint64_t power = (uint64_t)1 << kg_random_below(random, width), bits;
    switch (kg_random_below(random, 4)) {
    case 0:
        bits = power + kg_random_below(random, 3) - 1;
        break;
    case 1: // near a tie of some float type
        bits = power + (power >> (kg_random_below(random, 2) ? 8 : 24)) +
               kg_random_below(random, 3) - 1;
        break;
    default:
        bits = kg_random_next(random) & (power * 2 - 1);
    }
    return kg_random_below(random, 3) ? bits : -bits;
}

static uint64_t edge_value(KgRandom *random, KgType type) {
    static const double specials[] = {0.0,    -0.0,    1,      -1,     INFINITY, -INFINITY, NAN,
                                      0x1p63, -0x1p63, 0x1p64, 0x1p31, 65520,    0x1p-140};
    if (!kg_is_float(type))
        return edge_integer(random, kg_type_bits(type)) & kg_type_mask(type);
    switch (kg_random_below(random, 4)) {
    case 0:
        return kg_float_bits(type, specials[kg_random_below(random, KG_COUNT_OF(specials))]);
    case 1:
        return kg_random_next(random) & kg_type_mask(type);
    default:
        return kg_float_bits(type, ldexp((double)(int64_t)edge_integer(random, 64),
                                         -(int)kg_random_below(random, 48)));
    }
}

// For each code, its value and the tie with the next, each with its two neighbours in `type`.
enum { PROBES = 6 };

static uint64_t probe(KgType type, KgType narrow, uint32_t trial) {
    if (kg_is_storage(type))
        return trial & kg_type_mask(type);
    uint64_t code = trial / PROBES & kg_type_mask(narrow);
    double value = kg_float_value(narrow, code),
           step = kg_float_value(narrow, (code + 1) & kg_type_mask(narrow)) - value;
    if (!isfinite(step) || step * value < 0) // at the top, the tie is with what would come next
        step = value - kg_float_value(narrow, (code - 1) & kg_type_mask(narrow));
    uint64_t bits = kg_apply(KG_CONVERT, type, KG_F64,
                             (uint64_t[3]){kg_f64_bits(trial & 1 ? value + step / 2 : value)});
    return (bits + trial % 3 - 1) & kg_type_mask(type);
}

// Emitting an instruction again on constants computes it.
static void run(KgEmitter *emitter, const KgCode *code, KgValue *values) {
    KG_FOR_EACH (KgInstruction *const, item, code) {
        const KgInstruction *instruction = *item;
        KgValue operands[6], results[2];
        if (instruction->opcode == KG_M_ARGUMENT)
            continue;
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            KgValue operand = kg_operands(instruction)[i];
            operands[i] =
                kg_value(emitter->machine, operand)->definition ? values[operand] : operand;
        }
        kg_emit(emitter, instruction, operands, results);
        for (uint32_t i = 0; i < instruction->result_count; i++) {
            values[instruction->values[i]] = results[i];
            if (kg_value(emitter->machine, results[i])->maximum >
                kg_value(emitter->machine, instruction->values[i])->maximum)
                ck_abort_msg("a value of opcode %u exceeds its maximum", instruction->opcode);
        }
    }
}

static KgScalar unknown(KgEmitter *emitter, KgType type, uint32_t index, KgScalar *raw) {
    raw->low = kg_emit_value(
        emitter, (KgInstruction){.opcode = KG_M_ARGUMENT, .immediate = index * 8}, 0, 0, 0);
    raw->high = kg_emit_value(
        emitter, (KgInstruction){.opcode = KG_M_ARGUMENT, .immediate = index * 8 + 4}, 0, 0, 0);
    if (kg_type_bits(type) == 64)
        return *raw;
    KgScalar dword = {.low = raw->low};
    if (type == KG_BOOL)
        dword.low = kg_emit_with(emitter, KG_M_AND, dword.low, 1);
    return kg_is_float(type) ? dword : kg_expand_convert(emitter, type, KG_U32, dword);
}

static uint64_t bits_of(const KgMachine *machine, const KgValue *values, KgScalar scalar) {
    uint64_t bits = 0;
    for (int half = 0; half < 2; half++) {
        KgValue value = half ? scalar.high : scalar.low;
        bits |= (uint64_t)kg_value(machine,
                                   kg_value(machine, value)->definition ? values[value] : value)
                    ->maximum
                << 32 * half;
    }
    return bits;
}

static bool agree(const Case *test, uint64_t got, uint64_t wanted) {
    if (!kg_is_float(test->result)) // narrow integers must be extended too
        return got == ((uint64_t)kg_integer_value(test->result, wanted) &
                       kg_low_mask(kg_type_bits(test->result) == 64 ? 64 : 32));
    got &= kg_type_mask(test->result);
    if (kg_is_storage(test->result) && test->result != test->type) // which NaN matters too
        return got == wanted;
    if (isnan(kg_float_value(test->result, got)) && isnan(kg_float_value(test->result, wanted)))
        return true;
    bool approximate = test->type == KG_F64 && (test->op == KG_EXP || test->op == KG_EXP2);
    return approximate ? got - wanted + 1 <= 2 : got == wanted;
}

static KgType operand_type(const Case *test, unsigned index) {
    KgRole role = kg_operators[test->op].roles[index];
    return role == KG_ROLE_CONDITION ? KG_BOOL : role == KG_ROLE_RANDOM ? KG_U32 : test->type;
}

// The operands in `constants` (a bit for each) are known when the code is built.
static void check(Case *test, unsigned constants, int trials) {
    KgBackEnd back_end = {.wide_integers = test->wide_integers};
    KgMachine *machine = kg_machine_create(test_context, kg_chips, &back_end);
    KgEmitter emitter = {.machine = machine, .arena = machine->arena};
    uint64_t inputs[3];
    KgScalar raw[3], operands[3];
    for (unsigned i = 0; i < 3; i++) {
        inputs[i] = edge_value(&test->random, operand_type(test, i));
        operands[i] = unknown(&emitter, operand_type(test, i), i, &raw[i]);
        if (constants >> i & 1)
            operands[i] = kg_expand_constant(&emitter, operand_type(test, i), inputs[i]);
    }
    KgScalar result = kg_expand(&emitter, test->op, test->result, test->type, operands);
    KgCode code = machine->code;
    KgValue *values = KG_NEW_ARRAY(machine->arena, KgValue, machine->values.count);
    while (trials--) {
        for (unsigned i = 0; i < 3; i++) {
            KgType type = operand_type(test, i);
            inputs[i] = constants >> i & 1 ? inputs[i] : edge_value(&test->random, type);
            if (test->sweeps && !i)
                inputs[i] = probe(type, test->result, (uint32_t)trials);
            if (test->sweeps && i && kg_random_below(&test->random, 2))
                inputs[i] = kg_random_next(&test->random) & kg_type_mask(type);
            uint64_t dirty = inputs[i] | (kg_random_next(&test->random) & ~kg_type_mask(type));
            values[raw[i].low] = kg_dword(machine, (uint32_t)dirty);
            values[raw[i].high] = kg_dword(machine, (uint32_t)(dirty >> 32));
        }
        run(&emitter, &code, values);
        uint64_t got = bits_of(machine, values, result),
                 wanted = kg_apply(test->op, test->result, test->type, inputs);
        if (!agree(test, got, wanted))
            ck_abort_msg("%s of %s to %s on %" PRIx64 ", %" PRIx64 ", %" PRIx64
                         " (constants %u): %" PRIx64 ", not %" PRIx64,
                         kg_operators[test->op].spelling, kg_type_name(test->type),
                         kg_type_name(test->result), inputs[0], inputs[1], inputs[2], constants,
                         got, wanted);
    }
    kg_arena_destroy(machine->arena);
}

static void check_case(KgOperator op, KgType result, KgType type) {
    Case test = {op, result, type, false, {(uint64_t)op << 16 | result << 8 | type}, false};
    int rounds = kg_is_storage(result) || kg_is_storage(type) ? 1 : 64; // they have a sweep too
    for (int round = 0; round < rounds; round++) {
        test.wide_integers = round & 1;
        check(&test, round < 2 ? 0 : kg_random_below(&test.random, 8),
              round < 2 ? TRIALS : TRIALS / 32);
    }
}

START_TEST(operators_keep_their_meaning) {
    KgOperator op = _i;
    const KgOperatorInfo *info = &kg_operators[op];
    for (KgType type = KG_BOOL; type < KG_POINTER; type++) {
        if (!(kg_types[type].family & info->takes) || (op == KG_RANDOM && type != KG_U32) ||
            (op == KG_STOCHASTIC && type != KG_F32) || op == KG_TO_SCALAR)
            continue;
        for (KgType result = KG_BOOL; result < KG_POINTER; result++)
            if (op == KG_CONVERT ||
                (op == KG_STOCHASTIC ? kg_rounds_stochastically(result)
                 : op == KG_BITCAST  ? kg_type_bits(result) == kg_type_bits(type)
                                     : result == (info->result ? info->result : type)))
                check_case(op, result, type);
    }
}
END_TEST

START_TEST(storage_types_convert_at_every_code_and_tie) {
    KgType narrow = _i;
    int codes = 1 << kg_type_bits(narrow);
    for (KgType other = KG_BOOL; other < KG_POINTER; other++) {
        check(&(Case){KG_CONVERT, other, narrow, false, {other}, true}, 0, codes);
        if (!kg_is_storage(other))
            check(&(Case){KG_CONVERT, narrow, other, false, {other}, true}, 0, codes * PROBES);
    }
    if (kg_rounds_stochastically(narrow))
        check(&(Case){KG_STOCHASTIC, narrow, KG_F32, false, {1}, true}, 0, 4 * codes * PROBES);
}
END_TEST

// The subnormals are among the first codes.
START_TEST(halves_round_stochastically_around_their_least_codes) {
    check(&(Case){KG_STOCHASTIC, _i, KG_F32, false, {1}, true}, 0, 1100 * PROBES);
}
END_TEST

START_TEST(bf16_fma_rounds_once) {
    KgBackEnd back_end = {0};
    KgMachine *machine = kg_machine_create(test_context, kg_chips, &back_end);
    KgEmitter emitter = {.machine = machine, .arena = machine->arena};
    KgScalar factor = kg_expand_constant(&emitter, KG_BF16, kg_bf16_bits(1.0625));
    for (int sign = -1; sign <= 1; sign += 2) {
        KgScalar tiny = kg_expand_constant(&emitter, KG_BF16, kg_bf16_bits(sign * 0x1p-100));
        KgScalar sum =
            kg_expand(&emitter, KG_FMA, KG_BF16, KG_BF16, (KgScalar[]){factor, factor, tiny});
        ck_assert(kg_value_is(machine, sum.low, sign > 0 ? 0x3f91 : 0x3f90));
    }
}
END_TEST

void test_register(TCase *tests) {
    tcase_add_loop_test(tests, operators_keep_their_meaning, KG_NEGATE, KG_MAGIC_MULTIPLE);
    tcase_add_loop_test(tests, storage_types_convert_at_every_code_and_tie, KG_F8E4M3, KG_POINTER);
    tcase_add_loop_test(tests, halves_round_stochastically_around_their_least_codes, KG_F16,
                        KG_F32);
    tcase_add_test(tests, bf16_fma_rounds_once);
}
