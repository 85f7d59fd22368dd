// The rules that the hardware has and the assembler does not enforce. They hold for every
// instruction of the kernel, executed or not. Each function returns the rule that is broken, or
// NULL.
#include "sim/xe/isa.h"

typedef struct Checker {
    KgArena *arena;
    const Program *program;
    Instruction *instruction;
    KgLocation culprit;
    bool known; // false if the simulator, not the hardware, is what lacks something
} Checker;

static const char *blame(Checker *checker, const Operand *operand, const char *problem) {
    checker->culprit = operand->location;
    return problem;
}

// In bytes, from the first element to the end of the last.
static uint32_t extent(const Operand *operand, uint32_t lanes) {
    return lane_offset(operand, lanes - 1) + type_size(operand->type);
}

static uint32_t file_end(const Program *program, File file) {
    const Chip *chip = program->chip;
    switch (file) {
    case FILE_GENERAL:
        return registers_end(program);
    case FILE_ACCUMULATOR:
        return file + program->register_count / REGISTERS_AN_ACCUMULATOR * chip->register_size;
    case FILE_FLAG:
        return file + chip->flag_count * 4;
    case FILE_ADDRESS:
        return file + 32;
    default:
        return file + (file == FILE_CHANNEL_ENABLE ? 4 : 16);
    }
}

static const char *beyond_registers(const Checker *checker) {
    return kg_format(checker->arena, "this operand reaches beyond the kernel's %u registers",
                     checker->program->register_count);
}

static const char *refuse_type(const Checker *checker, Type type) {
    return kg_format(checker->arena, "'%s' does not take :%s",
                     opcode_info(checker->instruction)->name, kg_xe_sim_types[type].name);
}

static const char *check_region(const Checker *checker, const Operand *operand) {
    uint32_t lanes = checker->instruction->lanes, width = 1U << operand->width_log2;
    uint32_t size = checker->program->chip->register_size;
    if (type_size(operand->type) == 8 && !chip_has(checker->program->chip, HAS_64_BITS))
        return "this chip has no 64-bit types";
    if (type_size(operand->type) == 8 &&
        !has_trait(checker->instruction, is_float(operand->type) ? ON_DOUBLES : ON_QWORDS))
        return refuse_type(checker, operand->type);
    if (!is_register(operand))
        return NULL;
    if (width > lanes)
        return "this region is wider than the instruction";
    if (operand->address_per_row && (is_float(operand->type) || type_size(operand->type) == 8))
        return "floats and qwords cannot be read through several addresses";
    if (operand->address_per_row && operand->value + 2 * (lanes / width) > FILE_ADDRESS + 32)
        return "this region needs more addresses than a0 holds";
    if ((operand->indirect ? 0 : operand->value % size) + extent(operand, lanes) > 2 * size)
        return "this operand spans more than two registers";
    if (operand->indirect)
        return NULL;
    if (operand->value + extent(operand, lanes) > file_end(checker->program, operand->file))
        return operand->file == FILE_GENERAL ? beyond_registers(checker)
                                             : "this operand reaches beyond its register";
    if (opcode_info(checker->instruction)->source_count == 3)
        return NULL;
    for (uint32_t lane = 0; width > 1 && lane < lanes; lane += width)
        if ((operand->value + lane_offset(operand, lane)) % size + extent(operand, width) > size)
            return "a row of this region crosses from one register into the next";
    return NULL;
}

static bool is_packed_narrow_float(const Operand *operand) {
    return is_float(operand->type) && type_size(operand->type) == 2 && lane_offset(operand, 1) == 2;
}

static bool has_wide_operand(const Instruction *instruction) {
    bool wide = type_size(instruction->destination.type) == 8;
    for (uint32_t i = 0; i < opcode_info(instruction)->source_count; i++)
        wide |= type_size(instruction->sources[i].type) == 8;
    return wide;
}

// Floats and qwords have no crossbar: a lane's source lies where its result will, or is a scalar.
static bool stays_in_lane(const Checker *checker, const Operand *source) {
    const Instruction *instruction = checker->instruction;
    const Operand *destination = &instruction->destination;
    uint32_t size = checker->program->chip->register_size;
    if (!is_register(source) || source->indirect || destination->indirect ||
        destination->file == FILE_NULL || !lane_offset(source, instruction->lanes - 1U))
        return true;
    // Mixed precision may pack its narrow side.
    if ((is_packed_narrow_float(source) && destination->type == TYPE_F) ||
        (is_packed_narrow_float(destination) && source->type == TYPE_F))
        return true;
    uint32_t channel = (uint32_t)kg_max(type_size(source->type), type_size(destination->type));
    for (uint32_t lane = 0; lane < instruction->lanes; lane++)
        if ((source->value % size + lane_offset(source, lane)) / channel !=
            (destination->value % size + lane_offset(destination, lane)) / channel)
            return false;
    return true;
}

static const char *check_immediate(const Instruction *instruction, uint32_t index) {
    const Operand *source = &instruction->sources[index], *destination = &instruction->destination;
    uint32_t count = opcode_info(instruction)->source_count;
    if (count == 3 && (index == 1 || type_size(source->type) != 2 || source->type >= TYPE_UV))
        return "a ternary instruction takes only 16-bit immediates, as its first or last source";
    if (count == 2 && index == 0)
        return "only the last source can be an immediate";
    if (count == 2 && type_size(source->type) == 8)
        return "only mov takes a 64-bit immediate";
    if (source->type >= TYPE_UV &&
        (destination->value % 16 || lane_offset(destination, 1) != type_size(source->type)))
        return "a packed vector needs a destination aligned to 16 bytes, with a word a lane (for "
               ":vf, a dword)";
    return NULL;
}

static const char *check_source(const Checker *checker, uint32_t index) {
    const Instruction *instruction = checker->instruction;
    const Operand *source = &instruction->sources[index];
    const char *problem = check_region(checker, source);
    if (problem)
        return problem;
    if (source->file == FILE_NULL)
        return "null has no value to read";
    if (!has_trait(instruction, is_float(source->type) ? ON_FLOATS : ON_INTEGERS))
        return refuse_type(checker, source->type);
    if (is_float(source->type) != is_float(instruction->sources[0].type))
        return "integer and float sources cannot be mixed";
    if (source->file == FILE_IMMEDIATE)
        return check_immediate(instruction, index);
    if (has_trait(instruction, ON_DWORDS) && type_size(source->type) != 4)
        return "this instruction takes only dwords";
    if (type_size(source->type) == 1 && (index > 0 || instruction->opcode == OP_ADD3))
        return "only the first source can be bytes, and none of add3";
    if (source->absolute && has_trait(instruction, IS_LOGIC))
        return "a logic instruction has no (abs)";
    if (source->negated && (instruction->opcode == OP_BFN || has_trait(instruction, CARRIES)))
        return "this instruction has no source modifiers";
    if ((is_float(instruction->destination.type) || has_wide_operand(instruction)) &&
        !stays_in_lane(checker, source))
        return "with a float destination or a 64-bit operand, a source must be a scalar or have "
               "the destination's "
               "offset and stride in bytes";
    return NULL;
}

static const char *check_destination(const Checker *checker) {
    const Instruction *instruction = checker->instruction;
    const Operand *destination = &instruction->destination, *first = &instruction->sources[0];
    uint32_t size = type_size(destination->type), stride = lane_offset(destination, 1), widest = 2;
    const char *problem = check_region(checker, destination);
    if (problem || destination->file == FILE_NULL)
        return problem;
    if (destination->file == FILE_STATE || destination->file == FILE_CHANNEL_ENABLE)
        return "a kernel does not write this register";
    for (uint32_t i = 0; i < opcode_info(instruction)->source_count; i++)
        widest = (uint32_t)kg_max(widest, type_size(instruction->sources[i].type));
    bool moves_bytes = instruction->opcode == OP_MOV && size == 1 && type_size(first->type) == 1 &&
                       !instruction->saturate && !first->negated && !first->absolute;
    if (instruction->lanes == 1 || moves_bytes)
        return NULL;
    if ((destination->type == TYPE_HF && !is_float(first->type)) ||
        (first->type == TYPE_HF && !is_float(destination->type) && instruction->opcode == OP_MOV))
        return stride == 4 ? NULL : "between integers and :hf, each result takes a dword";
    if (size >= widest || (is_packed_narrow_float(destination) && is_float(first->type)))
        return NULL;
    if (stride < widest ||
        (!destination->indirect && destination->value % widest > 1 && !is_float(destination->type)))
        return kg_format(checker->arena,
                         "a destination narrower than its sources must be aligned to their %u "
                         "bytes, and step by at least as many",
                         widest);
    return NULL;
}

static const char *check_multiply(const Instruction *instruction) {
    const Operand *factors = &instruction->sources[instruction->opcode == OP_MAD];
    if (is_float(factors[0].type))
        return NULL;
    if (type_size(factors[1].type) == 4)
        return type_size(factors[0].type) == 4
                   ? "this chip cannot multiply a dword by a dword: it takes mul and mach"
                   : "the dword of a product must be its first factor";
    if (type_size(factors[0].type) < 4 || instruction->opcode != OP_MUL)
        return NULL;
    if (instruction->saturate || instruction->condition)
        return "the product of a dword neither saturates nor sets a flag";
    return factors[1].negated || factors[1].absolute
               ? "the narrow factor of a dword takes no modifier"
               : NULL;
}

static const char *check_accumulator(const Checker *checker) {
    const Instruction *instruction = checker->instruction;
    const Chip *chip = checker->program->chip;
    if (has_trait(instruction, CARRIES) && !instruction->writes_accumulator)
        return "addc and subb need {AccWrEn}";
    if (!touches_accumulator(instruction))
        return NULL;
    Operand accumulator = implicit_accumulator(chip, instruction);
    bool on_dwords = !is_float(accumulator.type) && type_size(accumulator.type) == 4;
    if (accumulator.value + extent(&accumulator, instruction->lanes) >
        (on_dwords ? 1 : 2) * chip->register_size)
        return "the accumulator has too few channels for this destination";
    return NULL;
}

static const char *check_condition(const Instruction *instruction) {
    Opcode opcode = instruction->opcode;
    bool has_condition = instruction->condition != CONDITION_NONE;
    if ((opcode == OP_CMP || opcode == OP_CSEL) && !has_condition)
        return "this instruction needs a condition";
    if (opcode == OP_SEL && has_condition == instruction->predicate.present)
        return "sel takes either a predicate or a condition";
    if (opcode == OP_CSEL && instruction->predicate.present)
        return "csel takes no predicate";
    if (has_condition && (instruction->condition == CONDITION_EARLY_OUT) !=
                             has_trait(instruction, IS_MATH | IS_MACRO))
        return "(eo) is the condition of math.invm and math.rsqtm alone";
    return NULL;
}

// `types` is the set of all its operands' types.
static const char *check_mixture(const Instruction *instruction, uint32_t types) {
    const uint32_t doubles = 1U << TYPE_DF, bytes = 1U << TYPE_B | 1U << TYPE_UB;
    const Operand *sources = instruction->sources;
    if (types & 1U << TYPE_BF && (types & ~(1U << TYPE_BF)) != 1U << TYPE_F)
        return ":bf goes with :f, and with no other type";
    if (has_trait(instruction, IS_MACRO) && types != 1U << TYPE_F && types != doubles)
        return "the macros work on :f or on :df";
    if (has_wide_operand(instruction) && types & (bytes | 1U << TYPE_HF))
        return "nothing converts directly between a 64-bit type and bytes or :hf";
    bool compares_alike = instruction->opcode == OP_CMP && sources[0].type == sources[1].type;
    if (types & doubles && types != doubles && instruction->opcode != OP_MOV && !compares_alike)
        return "only mov mixes :df with another type";
    return NULL;
}

static const char *check_arithmetic(Checker *checker) {
    const Instruction *instruction = checker->instruction;
    Opcode opcode = instruction->opcode;
    uint32_t types = 1U << instruction->destination.type;
    for (uint32_t i = 0; i < opcode_info(instruction)->source_count; i++) {
        const char *problem = check_source(checker, i);
        if (problem)
            return blame(checker, &instruction->sources[i], problem);
        types |= 1U << instruction->sources[i].type;
    }
    const char *problem = check_destination(checker);
    if (problem)
        return blame(checker, &instruction->destination, problem);
    problem = check_mixture(instruction, types);
    if (!problem && (opcode == OP_MUL || opcode == OP_MAC || opcode == OP_MAD))
        problem = check_multiply(instruction);
    if (!problem)
        problem = check_accumulator(checker);
    return problem ? problem : check_condition(instruction);
}

static const char *check_dpas_types(Checker *checker) {
    const Instruction *dpas = checker->instruction;
    Type b = dpas->sources[1].type, a = dpas->sources[2].type;
    if (is_float(a) ? a != b || type_size(a) != 2 : type_size(a) != 1 || type_size(b) != 1)
        return "a dpas multiplies :hf by :hf, :bf by :bf, or bytes by bytes";
    const Operand *sums[] = {&dpas->destination, &dpas->sources[0]};
    for (size_t i = 0; i < KG_COUNT_OF(sums); i++) {
        if (type_size(sums[i]->type) == 4 && is_float(sums[i]->type) == is_float(a))
            continue;
        checker->known = sums[i]->type != a || !is_float(a);
        return blame(checker, sums[i], "the sums of a dpas must be :f, or dwords for bytes");
    }
    return NULL;
}

static const char *check_dpas(Checker *checker) {
    const Instruction *dpas = checker->instruction;
    uint32_t size = checker->program->chip->register_size;
    if (dpas->lanes != size / 4 || dpas->depth != 8 || !dpas->repeat)
        return kg_format(checker->arena, "a dpas has %u lanes, depth 8 and 1 to 8 rows", size / 4);
    if (dpas->predicate.present || dpas->saturate)
        return "a dpas has no predicate and does not saturate";
    uint32_t start = dpas->destination.value, end = start + dpas_size(dpas, 3);
    for (uint32_t i = 0; i <= 3; i++) {
        const Operand *operand = i < 3 ? &dpas->sources[i] : &dpas->destination;
        uint32_t operand_end = operand->value + dpas_size(dpas, i);
        if (i == 0 && operand->file == FILE_NULL)
            continue;
        if (operand->file != FILE_GENERAL || operand->indirect ||
            operand->value % (i == 2 ? DPAS_ROW_SIZE : size) || operand->negated ||
            operand->absolute)
            return blame(checker, operand,
                         "a dpas takes whole general registers, or rows of A in them, unmodified");
        if (operand_end > registers_end(checker->program))
            return blame(checker, operand, beyond_registers(checker));
        bool in_place = (i == 0 || i == 3) && operand->value == start;
        if (!in_place && operand->value < end && start < operand_end)
            return blame(checker, operand, "this source overlaps the destination");
    }
    return check_dpas_types(checker);
}

static const char *check_send(Checker *checker) {
    Instruction *send = checker->instruction;
    if (is_register(&send->descriptor) || is_register(&send->extended_descriptor))
        return NULL; // decoded when it runs
    return kg_xe_sim_decode_message(checker->arena, checker->program, send, send->descriptor.value,
                                    send->extended_descriptor.value, &send->message,
                                    &checker->known);
}

static bool is_at(const Program *program, uint32_t index, Opcode opcode) {
    return index < program->instructions.count &&
           program->instructions.items[index].opcode == opcode;
}

static const char *check_branch(const Program *program, const Instruction *branch, uint32_t index) {
    uint32_t next = branch->targets[0], last = branch->targets[1];
    switch (branch->opcode) {
    case OP_JMPI:
        return NULL;
    case OP_WHILE:
        return next <= index ? NULL : "while branches backwards";
    case OP_GOTO_BACK:
        if (last > index)
            return "the second label of goto.b lies before it";
        return !branch->predicate.present || is_at(program, index + 1, OP_JOIN)
                   ? NULL
                   : "the lanes that leave this loop need a join after it";
    case OP_GOTO:
        if (next <= index || last < next)
            return "the labels of goto lie after it, the nearer first; a loop takes goto.b";
        return is_at(program, next, OP_JOIN) && is_at(program, last, OP_JOIN)
                   ? NULL
                   : "both labels of goto must be at a join";
    default:
        return next > index ? NULL : "this instruction branches forwards";
    }
}

static const char *check_scoreboard(const Program *program, const Instruction *instruction,
                                    uint32_t index) {
    bool out_of_order = !runs_in_order(instruction) && instruction->pipe != PIPE_NONE;
    bool chained = instruction->pipe == PIPE_SYSTOLIC && instruction->atomic;
    if (instruction->token >= 0 && runs_in_order(instruction))
        return "an in-order instruction sets no token; to wait for one, write .dst or .src";
    if (instruction->token < 0 && out_of_order && !chained && !instruction->ends_thread)
        return "this instruction runs out of order, and must set a token";
    if (!chained)
        return NULL;
    if (!is_at(program, index + 1, instruction->opcode))
        return "an {Atomic} dpas must be followed by another of its kind";
    const Instruction *next = instruction + 1;
    return next->distance || next->await_reads || next->await_writes
               ? "all the waits of an {Atomic} chain belong before it, but the next dpas has one"
               : NULL;
}

static const char *check_lanes(const Instruction *instruction) {
    uint32_t first = instruction->first_lane, lanes = instruction->lanes;
    if (first % lanes)
        return "the first lane must be a multiple of the number of lanes";
    if ((instruction->predicate.present || sets_flag(instruction)) && instruction->flag % 2 &&
        kg_max(first + lanes, instruction->predicate.group) > 16)
        return "the upper half of a flag register has bits for lanes 0 to 15 only";
    return NULL;
}

static const char *check_instruction(Checker *checker, uint32_t index) {
    const Instruction *instruction = checker->instruction;
    Form form = opcode_info(instruction)->form;
    const char *problem = check_lanes(instruction);
    if (problem)
        return problem;
    if (form == FORM_ALU)
        problem = check_arithmetic(checker);
    else if (form == FORM_DPAS)
        problem = check_dpas(checker);
    else if (form == FORM_SEND)
        problem = check_send(checker);
    else if (form == FORM_BRANCH)
        problem = check_branch(checker->program, instruction, index);
    else if (instruction->predicate.present) {
        checker->known = false;
        problem = "the simulator takes no predicate on this instruction";
    }
    return problem ? problem : check_scoreboard(checker->program, instruction, index);
}

KgStatus kg_xe_sim_check(KgContext *context, KgArena *arena, Program *program) {
    KgStatus status = KG_OK;
    for (uint32_t index = 0; index < program->instructions.count; index++) {
        Instruction *instruction = &program->instructions.items[index];
        Checker checker = {arena, program, instruction, instruction->location, true};
        const char *problem = check_instruction(&checker, index);
        if (!problem)
            continue;
        kg_error(context, checker.culprit, "%s", problem);
        if (status != KG_FAILED)
            status = checker.known ? KG_FAULTED : KG_FAILED;
    }
    return status;
}
