// Reads IGA's assembly syntax, one statement at a time:
//
//     label:
//     (W&~f0.0) mnemonic (lanes|Mfirst) (condition)f0.0 operands {options}
#include "sim/xe/reader.h"

#include <stdio.h>

typedef struct LabelUse {
    Word name;
    uint32_t instruction, slot;
} LabelUse;

typedef struct Labels {
    KgMap places; // from an interned name to its instruction's index plus one
    KG_VECTOR(LabelUse) uses;
    uint32_t kernel_index;
    bool has_kernels, has_entry;
    bool elsewhere; // in the text of another kernel, which is read but not kept
} Labels;

static uint8_t read_flag(Reader *reader) {
    Word word = kg_xe_sim_word(reader);
    uint32_t number = 0;
    if (!kg_xe_sim_numbered(word, "f", &number) || number >= reader->program->chip->flag_count)
        reader_error(reader, word.text, "expected a flag register");
    kg_xe_sim_expect(reader, ".");
    return (uint8_t)(2 * number + kg_xe_sim_number(reader, 1));
}

static void read_reduction(Reader *reader, Predicate *predicate) {
    static const char *const groups[] = {"v", "2h", "4h", "8h", "16h", "32h"};
    const char *start = reader->at;
    predicate->reduction = kg_xe_sim_accept(reader, "any")   ? REDUCE_ANY
                           : kg_xe_sim_accept(reader, "all") ? REDUCE_ALL
                                                             : REDUCE_NONE;
    int group = FIND_WORD(kg_xe_sim_word(reader), groups);
    if (group < 0 || !predicate->reduction)
        reader_error(reader, start, "expected a reduction such as any16h or all8h");
    predicate->group = group > 0 ? (uint8_t)(1 << group) : 0;
}

// After `(`.
static void read_predicate(Reader *reader, Instruction *instruction) {
    instruction->no_mask = kg_xe_sim_accept(reader, "W");
    if (!instruction->no_mask || kg_xe_sim_accept(reader, "&")) {
        instruction->predicate.present = true;
        instruction->predicate.inverted = kg_xe_sim_accept(reader, "~");
        instruction->flag = read_flag(reader);
        if (kg_xe_sim_accept(reader, "."))
            read_reduction(reader, &instruction->predicate);
    }
    kg_xe_sim_expect(reader, ")");
}

static bool find_opcode(Word name, Instruction *instruction) {
    for (int opcode = 0; opcode < OP_COUNT; opcode++) {
        const char *candidate = kg_xe_sim_opcodes[opcode].name;
        if (candidate[0] == name.text[0] && opcode != OP_SEND && word_is(name, candidate)) {
            instruction->opcode = (Opcode)opcode;
            return true;
        }
    }
    return false;
}

static void report_unknown_mnemonic(Reader *reader, Word name) {
    KgSuggestion suggestion = {.wanted =
                                   kg_copy_string(reader->arena, name.text, (size_t)name.length)};
    for (int opcode = 0; opcode < OP_COUNT; opcode++)
        kg_suggestion_offer(&suggestion, kg_xe_sim_opcodes[opcode].name);
    if (name.length)
        reader_error(reader, name.text, "unknown instruction '%s'%s", suggestion.wanted,
                     kg_suggestion_text(reader->context, &suggestion, ""));
    else
        reader_error(reader, name.text, "expected an instruction or a label");
}

static void read_mnemonic(Reader *reader, Word name, Instruction *instruction) {
    bool found = find_opcode(name, instruction);
    if (found && instruction->opcode == OP_BFN) {
        kg_xe_sim_expect(reader, ".");
        instruction->truth_table = kg_xe_sim_read_truth_table(reader);
    } else if (found && opcode_info(instruction)->form == FORM_DPAS) {
        kg_xe_sim_expect(reader, ".");
        instruction->depth = (uint8_t)kg_xe_sim_number(reader, 8);
        kg_xe_sim_expect(reader, "x");
        instruction->repeat = (uint8_t)kg_xe_sim_number(reader, 8);
    } else if (found ? *reader->at == '.'
                     : !kg_xe_sim_read_message_name(reader, name, instruction)) {
        if (name.length && kg_xe_sim_accept(reader, ".")) {
            kg_xe_sim_word(reader);
            name.length = (int)(reader->at - name.text);
        }
        if (!find_opcode(name, instruction))
            report_unknown_mnemonic(reader, name);
    }
}

static void read_execution_size(Reader *reader, Instruction *instruction) {
    const char *start = kg_xe_sim_peek(reader);
    if (*start != '(' || !is_digit(start[1 + strspn(start + 1, " ")]))
        return;
    kg_xe_sim_expect(reader, "(");
    uint64_t lanes = kg_xe_sim_number(reader, MAX_LANES), first = 0;
    if (kg_xe_sim_accept(reader, "|")) {
        kg_xe_sim_expect(reader, "M");
        first = kg_xe_sim_number(reader, MAX_LANES - 4);
    }
    kg_xe_sim_expect(reader, ")");
    if (!kg_is_power_of_two(lanes) || first % 4) {
        reader_error(reader, start, "expected 1, 2, 4, 8, 16 or 32 lanes, from a multiple of 4");
        return;
    }
    instruction->lanes = (uint8_t)lanes;
    instruction->first_lane = (uint8_t)first;
}

static void read_condition(Reader *reader, Instruction *instruction) {
    static const char *const names[] = {NULL, "eq", "ne", "gt", "ge", "lt", "le", "ov", "un", "eo"};
    if (strncmp(kg_xe_sim_peek(reader), "(sat)", 5) == 0 || !kg_xe_sim_accept(reader, "("))
        return;
    Word word = kg_xe_sim_word(reader);
    int found = FIND_WORD(word, names);
    if (found < 0)
        reader_error(reader, word.text, "unknown condition '%.*s'", word.length, word.text);
    else
        instruction->condition = (Condition)found;
    kg_xe_sim_expect(reader, ")");
    uint8_t flag = read_flag(reader);
    if (instruction->predicate.present && flag != instruction->flag)
        reader_error(reader, word.text, "the predicate and the condition must share their flag");
    instruction->flag = flag;
}

// After `$`.
static uint32_t read_token(Reader *reader) {
    const char *start = reader->at - 1;
    uint32_t token = (uint32_t)kg_xe_sim_number(reader, UINT8_MAX);
    uint32_t count = reader->program->chip->token_count;
    if (token < count)
        return token;
    kg_xe_sim_reject(reader, KG_FAULTED, start,
                     "there are only %u tokens, and the assembler would drop $%u silently", count,
                     token);
    return 0;
}

static void read_sync_operand(Reader *reader, Instruction *sync) {
    uint32_t all = lane_mask(reader->program->chip->token_count), tokens = 0;
    if (sync->opcode == OP_SYNC_NOP || sync->opcode == OP_SYNC_BARRIER) {
        // The only barrier is number 0.
        if (!kg_xe_sim_accept(reader, "null") && is_digit(*reader->at))
            kg_xe_sim_number(reader, 0);
        return;
    }
    if (kg_xe_sim_accept(reader, "(")) {
        do {
            if (kg_xe_sim_accept(reader, "$"))
                tokens |= 1U << read_token(reader);
        } while (kg_xe_sim_accept(reader, ","));
        kg_xe_sim_expect(reader, ")");
    } else if (kg_xe_sim_accept(reader, "null")) {
        tokens = all;
    } else {
        tokens = (uint32_t)kg_xe_sim_number(reader, all);
        kg_xe_sim_accept(reader, ":ud");
    }
    *(sync->opcode == OP_SYNC_READS ? &sync->await_reads : &sync->await_writes) = tokens;
}

// Returns what follows the token's number.
static const char *read_token_option(Reader *reader, Instruction *instruction) {
    uint32_t token = read_token(reader);
    if (kg_xe_sim_accept(reader, ".dst")) {
        instruction->await_writes |= 1U << token;
        return ".dst";
    }
    if (kg_xe_sim_accept(reader, ".src")) {
        instruction->await_reads |= 1U << token;
        return ".src";
    }
    instruction->token = (int)token;
    return "";
}

static Pipe pipe_of_type(Type type) {
    return type == TYPE_DF ? PIPE_LONG : is_float(type) ? PIPE_FLOAT : PIPE_INTEGER;
}

// A distance that names no pipe means the one that the types of the sources suggest.
static uint8_t inferred_pipes(const Instruction *instruction) {
    const OpcodeInfo *info = opcode_info(instruction);
    if (info->form == FORM_SEND || info->form == FORM_SYNC || info->form == FORM_BARE)
        return info->form == FORM_SEND ? ALL_PIPES : 0;
    return (uint8_t)(1 << pipe_of_type(instruction->sources[0].type));
}

// After `@`.
static void read_distance(Reader *reader, Word pipe, Instruction *instruction) {
    static const char *const names[] = {"I", "F", "L", "M", "A"};
    int found = FIND_WORD(pipe, names);
    if (!pipe.length)
        instruction->distance_pipes = inferred_pipes(instruction);
    else if (found < 0 || (found == PIPE_MATH && !chip_has(reader->program->chip, HAS_MATH_PIPE)))
        reader_error(reader, pipe.text, "unknown pipe '%.*s'", pipe.length, pipe.text);
    else
        instruction->distance_pipes = (uint8_t)(found == IN_ORDER_PIPES ? ALL_PIPES : 1 << found);
    if (instruction->distance)
        reader_error(reader, pipe.text, "an instruction has room for only one distance");
    instruction->distance = (uint8_t)kg_xe_sim_number(reader, 7);
    if (!instruction->distance)
        reader_error(reader, pipe.text, "a distance is 1 to 7");
}

// A distance and a token share one field, which has room for few of their combinations.
static const char *pairings(const Chip *chip, Pipe pipe) {
    bool more = chip_has(chip, HAS_MORE_PAIRINGS);
    if (pipe == PIPE_SYSTOLIC || pipe == PIPE_SHARED_MATH)
        return more ? "{@n,$m} {@n,$m.dst} {@n,$m.src}" : "{@n,$m}";
    if (pipe > PIPE_SYSTOLIC && pipe != PIPE_NONE)
        return more ? "{A@n,$m} {I@n,$m} {F@n,$m}" : "{A@n,$m}";
    return more ? "{@n,$m.dst} {@n,$m.src} {A@n,$m.dst}" : "{@n,$m.dst}";
}

static void check_pairing(Reader *reader, Word pipe, const Instruction *instruction,
                          const char *suffix) {
    const char *allowed = pairings(reader->program->chip, instruction->pipe);
    char form[16];
    snprintf(form, sizeof form, "{%.*s@n,$m%s}", pipe.length != 0, pipe.text, suffix);
    if (!strstr(allowed, form))
        reader_error(reader, pipe.text, "'%s' can pair a distance with a token only as %s",
                     opcode_info(instruction)->name, allowed);
}

// After `{`.
static void read_options(Reader *reader, Instruction *instruction) {
    static const char *const without_effect[] = {"Compacted", "Uncompacted", "NoCompact",
                                                 "Switch",    "NoPreempt",   "Serialize"};
    const char *token_suffix = NULL;
    Word pipe = {"", 0};
    if (kg_xe_sim_accept(reader, "}"))
        return;
    do {
        Word word = kg_xe_sim_word(reader);
        if (!word.length && kg_xe_sim_accept(reader, "$")) {
            if (token_suffix)
                reader_error(reader, word.text, "an instruction has room for only one token");
            token_suffix = read_token_option(reader, instruction);
        } else if (kg_xe_sim_accept(reader, "@")) {
            pipe = word;
            read_distance(reader, pipe, instruction);
        } else if (word_is(word, "AccWrEn") && opcode_info(instruction)->form == FORM_ALU &&
                   !chip_has(reader->program->chip, HAS_MACL)) {
            instruction->writes_accumulator = true;
        } else if (word_is(word, "ExBSO") && instruction->opcode == OP_SEND) {
            instruction->whole_surface_offset = true;
        } else if (word_is(word, "EOT") && instruction->opcode == OP_SEND) {
            instruction->ends_thread = true;
        } else if (word_is(word, "Atomic")) {
            instruction->atomic = true;
        } else if (FIND_WORD(word, without_effect) < 0) {
            reader_error(reader, word.text, "'%s' has no option '%.*s'",
                         opcode_info(instruction)->name, word.length, word.text);
        }
    } while (kg_xe_sim_accept(reader, ","));
    kg_xe_sim_expect(reader, "}");
    if (token_suffix && instruction->distance)
        check_pairing(reader, pipe, instruction, token_suffix);
}

static void read_targets(Reader *reader, Labels *labels, const Instruction *branch) {
    for (uint32_t slot = 0; slot < opcode_info(branch)->source_count; slot++) {
        Word name = kg_xe_sim_word(reader);
        if (!name.length || is_digit(name.text[0]))
            reader_error(reader, name.text, "expected a label");
        else if (!labels->elsewhere)
            KG_PUSH(reader->arena, &labels->uses,
                    (LabelUse){name, reader->program->instructions.count, slot});
    }
}

static Pipe arithmetic_pipe(const Chip *chip, const Instruction *instruction) {
    if (opcode_info(instruction)->form == FORM_DPAS)
        return PIPE_SYSTOLIC;
    if (has_trait(instruction, IS_MATH))
        return chip_has(chip, HAS_MATH_PIPE) ? PIPE_MATH : PIPE_SHARED_MATH;
    return pipe_of_type(instruction->destination.type);
}

static Feature opcode_feature(Opcode opcode) {
    return opcode == OP_DPASW ? HAS_FUSED_PAIRS : opcode == OP_MACL ? HAS_MACL : 0;
}

static void read_instruction(Reader *reader, Labels *labels, Word name, Instruction *instruction) {
    const Chip *chip = reader->program->chip;
    read_mnemonic(reader, name, instruction);
    if (!chip_has(chip, opcode_feature(instruction->opcode)))
        reader_error(reader, name.text, "%s has no '%.*s'", chip->name, name.length, name.text);
    read_execution_size(reader, instruction);
    Form form = opcode_info(instruction)->form;
    if (form == FORM_ALU)
        read_condition(reader, instruction);
    if (form == FORM_ALU || form == FORM_DPAS) {
        kg_xe_sim_read_operands(reader, instruction);
        instruction->pipe = arithmetic_pipe(chip, instruction);
        instruction->writes_accumulator =
            chip_has(chip, HAS_MACL) &&
            (has_trait(instruction, CARRIES) || instruction->opcode == OP_MACH);
    } else if (form == FORM_SEND) {
        kg_xe_sim_read_message_operands(reader, name, instruction);
    } else if (form == FORM_BRANCH) {
        read_targets(reader, labels, instruction);
        instruction->pipe = PIPE_INTEGER;
    } else if (form == FORM_SYNC) {
        read_sync_operand(reader, instruction);
    }
    instruction->end = reader_location(reader, reader->at);
    if (kg_xe_sim_accept(reader, "{")) {
        read_options(reader, instruction);
        instruction->end = reader_location(reader, reader->at);
    }
    const char *rest = kg_xe_sim_peek(reader);
    if (rest < reader->end && *rest != '\n' && *rest != ';')
        reader_error(reader, rest, "expected the end of the instruction");
}

static void define_label(Reader *reader, Labels *labels, Word name) {
    const char *underscore = memchr(name.text, '_', (size_t)name.length);
    uint32_t place = reader->program->instructions.count, kernel = 0;
    if (underscore &&
        kg_xe_sim_numbered((Word){name.text, (int)(underscore - name.text)}, "kernel", &kernel)) {
        labels->has_kernels = true;
        labels->elsewhere = kernel != labels->kernel_index;
        if (!labels->elsewhere && !labels->has_entry) {
            labels->has_entry = true;
            reader->program->entry = place;
        }
    }
    if (labels->elsewhere)
        return;
    KgName key = kg_intern(reader->context, name.text, (size_t)name.length);
    if (kg_map_get(&labels->places, key))
        reader_error(reader, name.text, "label '%.*s' is defined twice", name.length, name.text);
    kg_map_put(reader->arena, &labels->places, key, place + 1);
}

static void read_statement(Reader *reader, Labels *labels) {
    bool has_predicate = kg_xe_sim_accept(reader, "(");
    Instruction instruction = {.location = reader_location(reader, reader->at - has_predicate),
                               .pipe = PIPE_NONE,
                               .lanes = 1,
                               .token = -1};
    if (has_predicate)
        read_predicate(reader, &instruction);
    Word name = kg_xe_sim_word(reader);
    if (!has_predicate && name.length && *reader->at == ':') {
        reader->at++;
        define_label(reader, labels, name);
        return;
    }
    read_instruction(reader, labels, name, &instruction);
    if (reader->failed || labels->elsewhere)
        return;
    Program *program = reader->program;
    KG_PUSH(reader->arena, &program->instructions, instruction);
    // Comments get lost, but a thread ends from its last registers, and so shows how many it has.
    if (instruction.ends_thread && !program->register_count)
        program->register_count =
            instruction.sources[0].value <
                    FILE_GENERAL + USUAL_REGISTERS * program->chip->register_size
                ? USUAL_REGISTERS
                : MAX_REGISTERS;
}

// The assembler has no directives, so a kernel declares its needs in comments, as Intel's compiler
// does in its listings.
static void read_declaration(Reader *reader) {
    static const char scratch[] = "//.spill size", registers[] = "//.thread_config numGRF=";
    const char *start = reader->at + strspn(reader->at, " \t");
    if (strncmp(start, scratch, strlen(scratch)) == 0) {
        reader->at = start + strlen(scratch);
        reader->program->scratch_size = (uint32_t)kg_xe_sim_number(reader, MAX_SCRATCH);
    } else if (strncmp(start, registers, strlen(registers)) == 0) {
        reader->at = start + strlen(registers);
        uint64_t count = kg_xe_sim_number(reader, UINT32_MAX);
        if (count == USUAL_REGISTERS || count == MAX_REGISTERS)
            reader->program->register_count = (uint32_t)count;
        else
            reader_error(reader, start, "a thread has 128 or 256 registers");
    } else {
        return;
    }
    reader->at += strcspn(reader->at, "\n");
}

static void resolve_labels(Reader *reader, const Labels *labels) {
    KG_FOR_EACH (const LabelUse, use, &labels->uses) {
        Word name = use->name;
        KgName key = kg_intern(reader->context, name.text, (size_t)name.length);
        uint32_t place = kg_map_get(&labels->places, key);
        reader->failed = false;
        if (place)
            reader->program->instructions.items[use->instruction].targets[use->slot] = place - 1;
        else
            reader_error(reader, name.text, "unknown label '%.*s'", name.length, name.text);
    }
    if (labels->has_kernels && !labels->has_entry)
        reader_error(reader, reader->source->text, "no label starts with 'kernel%u_'",
                     labels->kernel_index);
    else if (reader->program->entry == reader->program->instructions.count)
        reader_error(reader, reader->end, "the kernel has no instructions");
}

KgStatus kg_xe_sim_read(KgContext *context, KgArena *arena, const KgSource *source,
                        uint32_t kernel_index, Program *program) {
    Reader reader = {.context = context,
                     .arena = arena,
                     .source = source,
                     .program = program,
                     .at = source->text,
                     .end = source->text + source->size};
    Labels labels = {.kernel_index = kernel_index};
    if (strncmp(reader.at, "\xef\xbb\xbf", 3) == 0)
        reader.at += 3;
    read_declaration(&reader);
    for (uint32_t errors = 0; errors < KG_MAX_ERRORS && kg_xe_sim_peek(&reader) < reader.end;) {
        if (kg_xe_sim_accept(&reader, "\n")) {
            if (!labels.elsewhere)
                read_declaration(&reader);
        } else if (!kg_xe_sim_accept(&reader, ";")) {
            read_statement(&reader, &labels);
        }
        errors += reader.failed;
        while (reader.failed && reader.at < reader.end && *reader.at != '\n')
            reader.at++;
        reader.failed = false;
    }
    if (!program->register_count)
        program->register_count = USUAL_REGISTERS;
    if (reader.status == KG_OK)
        resolve_labels(&reader, &labels);
    return reader.status;
}
