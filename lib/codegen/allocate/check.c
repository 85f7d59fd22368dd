// Runs the allocated code on symbols: each register holds the name of an original value, or nothing
// known. After an `if`, a register holds what both arms agree on. A loop is run once, on the
// assumption that what it reads from before it is still there on later trips, and its end checks
// that assumption.
#include "codegen/allocate/check.h"

#include "support/bits.h"

// One write of a register.
typedef struct Content {
    KgValue symbol;
    uint32_t first, size; // in the units of all files together
    uint32_t written, last_read;
} Content;

typedef struct Frame {
    uint32_t *saved;             // the registers where the marker opened, or after a first arm
    const KgInstruction *opener; // the LOOP or the ELSE
    uint32_t time;
} Frame;

typedef struct Checker {
    const KgMachine *original, *machine;
    const KgRegisterModel *model;
    KgArena *arena;
    KgValue *symbols; // by original value: the one that it is a copy of, or itself
    uint32_t file_start[KG_MAX_REGISTER_FILES + 1];
    uint32_t *registers; // by unit: an index into `contents`, whose first is nothing known
    KG_VECTOR(Content) contents;
    KG_VECTOR(Frame) frames;
    uint32_t depth, time;
    const char *fault;
} Checker;

KgMachine kg_snapshot_machine(const KgMachine *machine, KgArena *arena) {
    KgMachine copy = *machine;
    copy.values.items =
        kg_copy(arena, machine->values.items, machine->values.count * sizeof(KgValueInfo));
    copy.code.items = KG_NEW_ARRAY(arena, KgInstruction *, machine->code.count);
    for (uint32_t place = 0; place < machine->code.count; place++) {
        const KgInstruction *instruction = machine->code.items[place];
        size_t count = (size_t)instruction->result_count + instruction->operand_count;
        copy.code.items[place] =
            kg_copy(arena, instruction, sizeof *instruction + count * sizeof(KgValue));
    }
    return copy;
}

static void require(Checker *checker, bool holds, const char *fault) {
    if (!holds && !checker->fault)
        checker->fault = fault;
}

static const KgValueInfo *info_of(const Checker *checker, KgValue value) {
    return kg_value(checker->machine, value);
}

static uint32_t unit_of(const Checker *checker, const KgValueInfo *info) {
    return checker->file_start[info->file] + info->physical;
}

static uint32_t unit_count(const Checker *checker) {
    return checker->file_start[KG_MAX_REGISTER_FILES];
}

static bool same_class(const KgValueInfo *a, const KgValueInfo *b) {
    return a->definition && b->definition && a->file == b->file && a->size == b->size;
}

static bool same_register(const KgValueInfo *a, const KgValueInfo *b) {
    return same_class(a, b) && a->physical == b->physical;
}

static bool same_content(const Checker *checker, uint32_t first, uint32_t second) {
    const Content *a = &checker->contents.items[first], *b = &checker->contents.items[second];
    return a->symbol == b->symbol && a->first == b->first && a->size == b->size;
}

// The symbol that an operand gives, or 0.
static KgValue read_symbol(Checker *checker, KgValue value) {
    const KgValueInfo *info = info_of(checker, value);
    if (!info->definition)
        return value;
    uint32_t first = unit_of(checker, info);
    KgValue symbol = checker->contents.items[checker->registers[first]].symbol;
    for (uint32_t unit = first; unit < first + info->size; unit++) {
        Content *content = &checker->contents.items[checker->registers[unit]];
        content->last_read = checker->time;
        if (content->symbol != symbol || content->first != first || content->size != info->size)
            return 0;
    }
    return symbol;
}

static void write_symbol(Checker *checker, KgValue value, KgValue symbol) {
    const KgValueInfo *info = info_of(checker, value);
    require(checker, info->definition, "a result is a constant");
    if (!info->definition)
        return;
    uint32_t first = unit_of(checker, info);
    const KgRegisterFile *file = &checker->model->files[info->file];
    const KgValueInfo *meant = kg_value(checker->original, symbol);
    bool is_fixed =
        (value < checker->original->values.count && kg_value(checker->original, value)->fixed) ||
        (meant->fixed && same_register(meant, info));
    uint32_t end = info->physical + info->size;
    require(checker, is_fixed || (info->physical >= file->first && end <= file->limit),
            "a result lies outside its file");
    require(checker, is_fixed || info->physical % info->size == 0, "a result is not aligned");
    require(checker, info->physical >= file->limit || end <= checker->machine->used[info->file],
            "a result lies beyond the registers counted as used");
    for (uint32_t unit = first; unit < first + info->size; unit++) {
        require(checker, checker->contents.items[checker->registers[unit]].written != checker->time,
                "two results share a register");
        checker->registers[unit] = checker->contents.count;
    }
    KG_PUSH(checker->arena, &checker->contents,
            (Content){symbol, first, info->size, checker->time, 0});
}

static bool is_in_scratch(const KgValueInfo *info) {
    return info->definition && info->file == KG_SCRATCH_FILE;
}

// Whether a target can copy between this slot and this register.
static bool can_reach(const Checker *checker, const KgValueInfo *slot, const KgValueInfo *other) {
    return !is_in_scratch(slot) || (other->definition && other->size == slot->size &&
                                    checker->model->files[other->file].refuge == KG_SCRATCH_FILE);
}

static void run_move(Checker *checker, const KgInstruction *move) {
    const KgValueInfo *to = info_of(checker, move->values[0]);
    const KgValueInfo *from = info_of(checker, kg_operands(move)[0]);
    require(checker, can_reach(checker, to, from) && can_reach(checker, from, to),
            "it is neither a store to scratch nor a load from it");
    const KgValue *operands = kg_operands(move);
    KgValue first = read_symbol(checker, operands[0]);
    require(checker, first, "it reads a register that holds no known value");
    if (move->opcode == KG_M_COPY) {
        write_symbol(checker, move->values[0], first);
        return;
    }
    const KgValueInfo *a = info_of(checker, operands[0]), *b = info_of(checker, operands[1]);
    require(checker,
            same_class(a, b) && same_register(a, info_of(checker, move->values[0])) &&
                same_register(b, info_of(checker, move->values[1])),
            "its operands and results are not the same two registers");
    write_symbol(checker, move->values[0], read_symbol(checker, operands[1]));
    write_symbol(checker, move->values[1], first);
}

static bool is_in_tuple(const KgConstraints *constraints, uint32_t index) {
    for (uint32_t i = 0; i < constraints->tuple_count; i++)
        if (index - constraints->tuples[i].first < constraints->tuples[i].count)
            return true;
    return false;
}

static void check_tuple(Checker *checker, const KgInstruction *before, const KgInstruction *after,
                        const KgConstraints *constraints, const KgTuple *tuple) {
    const KgValueInfo *first = info_of(checker, after->values[tuple->first]);
    uint32_t file = constraints->constant_file, unit = first->physical;
    for (uint32_t i = tuple->first + tuple->count; i-- > tuple->first;)
        if (kg_value(checker->original, before->values[i])->definition)
            file = kg_value(checker->original, before->values[i])->file;
    // A tie decides the file itself.
    if (tuple->first - after->result_count - constraints->tied_operand < constraints->tied_count)
        file = first->file;
    require(checker, !tuple->alignment || unit % tuple->alignment == 0, "a tuple is not aligned");
    for (uint32_t i = tuple->first; i < tuple->first + tuple->count; i++) {
        const KgValueInfo *info = info_of(checker, after->values[i]);
        const KgValueInfo *was = kg_value(checker->original, before->values[i]);
        require(checker, info->definition && info->file == file && info->physical == unit,
                "a tuple is not in consecutive registers of its file");
        require(checker, !was->definition || was->file != file || was->size == info->size,
                "a value of a tuple has changed its size");
        unit += info->size;
    }
}

static void check_operands(Checker *checker, const KgInstruction *before,
                           const KgInstruction *after, const KgConstraints *constraints) {
    for (uint32_t i = 0; i < after->operand_count; i++) {
        KgValue meant = kg_operands(before)[i], given = kg_operands(after)[i];
        const KgValueInfo *was = kg_value(checker->original, meant), *is = info_of(checker, given);
        require(checker, read_symbol(checker, given) == checker->symbols[meant],
                "an operand's register does not hold its value");
        uint32_t tied = i - constraints->tied_operand;
        if (tied < constraints->tied_count)
            require(checker, same_register(is, info_of(checker, after->values[tied])),
                    "a result is not in the register of its tied operand");
        else if (kg_is_marker(after) ? i < after->condition_count
                                     : !is_in_tuple(constraints, after->result_count + i))
            require(checker, was->definition ? same_class(was, is) : meant == given,
                    "an operand has changed its kind of register");
    }
}

static void write_results(Checker *checker, const KgInstruction *before,
                          const KgInstruction *after) {
    for (uint32_t i = 0; i < after->result_count; i++) {
        const KgValueInfo *was = kg_value(checker->original, before->values[i]);
        const KgValueInfo *is = info_of(checker, after->values[i]);
        // A marker merges in any file, as its users' registers are checked.
        require(checker,
                kg_is_marker(after) || (was->fixed ? same_register(was, is) : same_class(was, is)),
                "a result is not where the target put it");
        write_symbol(checker, after->values[i], before->values[i]);
    }
}

static void check_flow(Checker *checker, const KgInstruction *from, const KgInstruction *merge) {
    const KgValue *operands = kg_operands(from) + from->condition_count;
    for (uint32_t i = 0; i < merge->result_count; i++)
        require(checker,
                same_register(info_of(checker, operands[i]), info_of(checker, merge->values[i])),
                "a value changes its register as it flows through a marker");
}

static void open_frame(Checker *checker, const KgInstruction *marker) {
    KG_EXTEND(checker->arena, &checker->frames, checker->depth + 1);
    Frame *frame = &checker->frames.items[checker->depth++];
    if (!frame->saved)
        frame->saved = KG_NEW_ARRAY(checker->arena, uint32_t, unit_count(checker));
    memcpy(frame->saved, checker->registers, unit_count(checker) * sizeof *frame->saved);
    frame->opener = marker;
    frame->time = checker->time;
}

// Of two equal contents the older stays, as that is the one which a loop around may rely on.
static void join_arms(Checker *checker, const Frame *frame) {
    for (uint32_t unit = 0; unit < unit_count(checker); unit++) {
        uint32_t first = frame->saved[unit], second = checker->registers[unit];
        if (first != second)
            checker->registers[unit] =
                same_content(checker, first, second) ? (uint32_t)kg_min(first, second) : 0;
    }
}

static void check_back_edge(Checker *checker, const Frame *frame) {
    for (uint32_t unit = 0; unit < unit_count(checker); unit++) {
        uint32_t entry = frame->saved[unit], now = checker->registers[unit];
        if (entry != now && checker->contents.items[entry].last_read > frame->time)
            require(checker, same_content(checker, entry, now),
                    "the loop overwrites a value that its next trip reads");
    }
}

static void run_marker(Checker *checker, const KgInstruction *marker) {
    if (marker->opcode == KG_M_IF || marker->opcode == KG_M_LOOP) {
        check_flow(checker, marker, marker);
        open_frame(checker, marker);
        return;
    }
    require(checker, checker->depth, "it closes nothing");
    if (!checker->depth)
        return;
    Frame *frame = &checker->frames.items[checker->depth - 1];
    if (marker->opcode == KG_M_ELSE) {
        uint32_t *at_branch = frame->saved;
        frame->saved = checker->registers;
        frame->opener = marker;
        checker->registers = at_branch;
        return;
    }
    checker->depth--;
    if (marker->opcode == KG_M_END_IF) {
        check_flow(checker, frame->opener, marker);
        check_flow(checker, marker, marker);
        join_arms(checker, frame);
    } else {
        check_flow(checker, marker, frame->opener);
        check_back_edge(checker, frame);
    }
}

static void run_instruction(Checker *checker, const KgInstruction *before,
                            const KgInstruction *after) {
    require(checker,
            before && before->opcode == after->opcode &&
                before->result_count == after->result_count &&
                before->operand_count == after->operand_count,
            "it is not the next instruction of the original");
    if (!before || checker->fault)
        return;
    KgConstraints constraints = {0};
    if (!kg_is_marker(before))
        checker->model->constrain(checker->original, before, &constraints);
    check_operands(checker, before, after, &constraints);
    for (uint32_t i = 0; i < constraints.tuple_count; i++)
        if (constraints.tuples[i].count)
            check_tuple(checker, before, after, &constraints, &constraints.tuples[i]);
    if (kg_is_marker(after))
        run_marker(checker, after);
    write_results(checker, before, after);
    for (uint32_t i = 0; constraints.early_clobber && i < after->operand_count; i++)
        if (i - constraints.tied_operand >= constraints.tied_count)
            require(checker,
                    read_symbol(checker, kg_operands(after)[i]) ==
                        checker->symbols[kg_operands(before)[i]],
                    "a result overwrites an operand too early");
}

// The original's next instruction but for copies, which only give a value another name.
static const KgInstruction *next_original(Checker *checker, uint32_t *place) {
    while (*place < checker->original->code.count) {
        const KgInstruction *instruction = checker->original->code.items[(*place)++];
        if (instruction->opcode != KG_M_COPY)
            return instruction;
        checker->symbols[instruction->values[0]] = checker->symbols[instruction->values[1]];
    }
    return NULL;
}

static void lay_out_registers(Checker *checker) {
    uint32_t *starts = checker->file_start;
    KG_FOR_EACH (const KgValueInfo, info, &checker->machine->values)
        if (info->definition)
            starts[info->file + 1] =
                (uint32_t)kg_max(starts[info->file + 1], info->physical + info->size);
    for (uint32_t file = 0; file < KG_MAX_REGISTER_FILES; file++)
        starts[file + 1] += starts[file];
    checker->registers = KG_NEW_ARRAY(checker->arena, uint32_t, unit_count(checker));
    KG_RESERVE(checker->arena, &checker->contents, checker->machine->values.count);
    KG_PUSH(checker->arena, &checker->contents, (Content){0});
}

bool kg_check_allocation(const KgMachine *original, const KgMachine *allocated,
                         const KgRegisterModel *model) {
    KgArena *arena = kg_arena_create(allocated->context);
    Checker checker = {original, allocated, model, arena,
                       .symbols = KG_NEW_ARRAY(arena, KgValue, original->values.count)};
    for (KgValue value = 0; value < original->values.count; value++)
        checker.symbols[value] = value;
    lay_out_registers(&checker);
    uint32_t place = 0;
    const KgInstruction *instruction = NULL;
    while (checker.time < allocated->code.count && !checker.fault) {
        instruction = allocated->code.items[checker.time++];
        if (instruction->opcode == KG_M_COPY || instruction->opcode == KG_M_SWAP)
            run_move(&checker, instruction);
        else
            run_instruction(&checker, next_original(&checker, &place), instruction);
    }
    require(&checker, !next_original(&checker, &place), "the code after it is missing");
    kg_arena_destroy(arena);
    if (checker.fault)
        kg_error(allocated->context, instruction ? instruction->location : allocated->location,
                 "internal error: wrong register allocation at machine instruction %u (%s): %s",
                 checker.time,
                 instruction ? kg_opcode_info(allocated, instruction->opcode).name : "none",
                 checker.fault);
    return !checker.fault;
}
