// Reads an assembly file. Only the dispatch's kernel is decoded, since the rest may be anything:
// clang, for one, follows each kernel with a callable copy of it.
#include "sim/gfx/syntax.h"

typedef struct Statement {
    Word head; // a label, a directive or a mnemonic
    bool is_label;
    Cursor rest;
} Statement;

typedef struct Branch {
    uint32_t instruction;
    Word label;
} Branch;

typedef struct Reader {
    Session *session;
    Program *program;
    const char *kernel;
    KG_VECTOR(Statement) statements;
    Cursor metadata;
    KgMap kernels; // the names that have a descriptor
    KgMap labels;  // to one more than the index of the instruction
    KG_VECTOR(Branch) branches;
} Reader;

static char *skip_string(char *at, const char *end) {
    for (at++; at < end && *at != '"' && *at != '\n'; at++)
        if (*at == '\\' && at + 1 < end && at[1] != '\n')
            at++;
    return at < end ? at + 1 : at;
}

static char *blank_until(char *at, const char *end) {
    for (; at < end; at++)
        if (*at != '\n')
            *at = ' ';
    return at;
}

static const char *line_end(const char *at, const char *end) {
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline : end;
}

// A copy with the same offsets.
static Cursor without_comments(Session *session) {
    const KgSource *source = session->simulation->assembly;
    char *text = kg_copy_string(session->arena, source->text, source->size);
    const char *end = text + source->size;
    char *at = strncmp(text, "\xef\xbb\xbf", 3) ? text : blank_until(text, text + 3);
    while ((at += strcspn(at, "\";/#")) < end) {
        KgLocation location = source->start + (KgLocation)(at - text);
        if (!*at)
            REFUSE(session, location, "the text holds a NUL byte");
        if (*at == '"') {
            at = skip_string(at, end);
        } else if (*at == ';' || !strncmp(at, "//", 2) ||
                   (*at == '#' && (at == text || at[-1] == '\n'))) {
            at = blank_until(at, line_end(at, end));
        } else if (!strncmp(at, "/*", 2)) {
            const char *close = strstr(at + 2, "*/");
            if (!close)
                REFUSE(session, location, "this comment is not closed");
            at = blank_until(at, close + 2);
        } else {
            at++;
        }
    }
    return (Cursor){.session = session, .at = text, .end = end, .text = text};
}

static Cursor take_line(Cursor *file) {
    Cursor line = *file;
    line.end = line_end(file->at, file->end);
    file->at = line.end + (line.end < file->end);
    while (line.end > line.at && strchr(" \t\r", line.end[-1]))
        line.end--;
    return line;
}

static void take_metadata(Reader *reader, Cursor *file, KgLocation location) {
    if (reader->metadata.at)
        REFUSE(reader->session, location, "the file has metadata already");
    reader->metadata = *file;
    while (file->at < file->end) {
        reader->metadata.end = file->at;
        Cursor line = take_line(file);
        if (word_is(kg_gfx_sim_word(&line), ".end_amdgpu_metadata"))
            return;
    }
    REFUSE(reader->session, location, "no .end_amdgpu_metadata follows");
}

static void split_statements(Reader *reader) {
    Cursor file = without_comments(reader->session);
    while (file.at < file.end) {
        for (Cursor line = take_line(&file); !kg_gfx_sim_at_end(&line);) {
            Statement statement = {.head = kg_gfx_sim_symbol(&line)};
            if (!statement.head.length)
                REFUSE(reader->session, statement.head.location,
                       "expected a label, a directive or an instruction");
            statement.is_label = kg_gfx_sim_accept(&line, ':');
            statement.rest = line;
            KG_PUSH(reader->session->arena, &reader->statements, statement);
            if (statement.is_label)
                continue;
            if (word_is(statement.head, ".amdgpu_metadata"))
                take_metadata(reader, &file, statement.head.location);
            break;
        }
    }
}

static bool is_directive(const Statement *statement) {
    return !statement->is_label && statement->head.text[0] == '.';
}

static bool starts_with(Word word, const char *prefix) {
    return word.length >= strlen(prefix) && !memcmp(word.text, prefix, strlen(prefix));
}

typedef enum DirectiveRole { NOT_KNOWN, HARMLESS, ENDS_CODE, REWRITES_TEXT } DirectiveRole;

static DirectiveRole role_of(Word directive) {
    static const struct {
        const char *prefix;
        DirectiveRole role;
    } roles[] = {
        {".p2align", HARMLESS},   {".align", HARMLESS},    {".balign", HARMLESS},
        {".loc", HARMLESS},       {".file", HARMLESS},     {".cfi_", HARMLESS},
        {".set", HARMLESS},       {".section", ENDS_CODE}, {".text", ENDS_CODE},
        {".rodata", ENDS_CODE},   {".data", ENDS_CODE},    {".size", ENDS_CODE},
        {".type", ENDS_CODE},     {".glob", ENDS_CODE},    {".protected", ENDS_CODE},
        {".amd", ENDS_CODE},      {".if", REWRITES_TEXT},  {".macro", REWRITES_TEXT},
        {".rept", REWRITES_TEXT}, {".irp", REWRITES_TEXT}, {".include", REWRITES_TEXT},
    };
    for (size_t i = 0; i < KG_COUNT_OF(roles); i++)
        if (directive.text[1] == roles[i].prefix[1] && starts_with(directive, roles[i].prefix))
            return roles[i].role;
    return NOT_KNOWN;
}

static KgName name_of(Reader *reader, Word word) {
    return kg_intern(reader->session->context, word.text, word.length);
}

static void read_target(Reader *reader, Cursor *rest) {
    Session *session = reader->session;
    Word target = kg_gfx_sim_symbol(rest);
    const char *text = kg_copy_string(session->arena, target.text, target.length);
    const char *wanted = kg_format(session->arena, "amdgcn-amd-amdhsa--%s", session->chip->name);
    if (strcspn(text, ":") != strlen(wanted) || !starts_with(target, wanted))
        REFUSE(session, target.location, "this assembly is not for %s", wanted);
    reader->program->may_replay &= !strstr(text, ":xnack-");
}

static void read_descriptor(Reader *reader, Statement *statement) {
    KgLocation location = statement->head.location;
    if (reader->program->location)
        REFUSE(reader->session, location, "'%s' has a descriptor already", reader->kernel);
    kg_gfx_sim_start_descriptor(reader->session, reader->program, location);
    while (statement++ != &KG_LAST(&reader->statements)) {
        if (word_is(statement->head, ".end_amdhsa_kernel"))
            return;
        Cursor rest = statement->rest;
        kg_gfx_sim_read_setting(&rest, statement->head, reader->program);
    }
    REFUSE(reader->session, location, "no .end_amdhsa_kernel follows");
}

static void read_directive(Reader *reader, Statement *statement) {
    Cursor rest = statement->rest;
    if (word_is(statement->head, ".amdgcn_target")) {
        read_target(reader, &rest);
    } else if (word_is(statement->head, ".amdhsa_kernel")) {
        Word name = kg_gfx_sim_symbol(&rest);
        kg_map_put(reader->session->arena, &reader->kernels, name_of(reader, name), 1);
        if (word_is(name, reader->kernel))
            read_descriptor(reader, statement);
    } else if (role_of(statement->head) == REWRITES_TEXT) {
        REFUSE(reader->session, statement->head.location, "the simulator does not expand '%.*s'",
               WORD_TEXT(statement->head));
    }
}

static void define_label(Reader *reader, Word label) {
    KgName name = name_of(reader, label);
    if (kg_map_get(&reader->labels, name))
        REFUSE(reader->session, label.location, "'%.*s' is defined twice", WORD_TEXT(label));
    kg_map_put(reader->session->arena, &reader->labels, name,
               reader->program->instructions.count + 1);
}

// The hardware has no other LDS access for one that synchronises, so only a comment can say so.
static bool is_marked_scoped(Session *session, const Instruction *instruction) {
    const KgSource *source = session->simulation->assembly;
    const char *after =
        source->text + (instruction->location - source->start) + instruction->length;
    Cursor comment = {
        .session = session, .at = after, .end = source->text + source->size, .text = source->text};
    return kg_gfx_sim_accept(&comment, ';') && word_is(kg_gfx_sim_word(&comment), "scoped");
}

static bool synchronises(const Instruction *instruction) {
    Operation operation = instruction->opcode->operation;
    return operation == SIGNAL_BARRIER ||
           (is_vector_memory(instruction->opcode->format) &&
            (instruction->scope != UNIT_SCOPE || operation == ATOMIC));
}

static void read_instruction(Reader *reader, const KgMap *opcodes, const Statement *statement) {
    Session *session = reader->session;
    Program *program = reader->program;
    Cursor rest = statement->rest;
    Branch branch = {.instruction = program->instructions.count};
    Instruction instruction = kg_gfx_sim_decode(&rest, opcodes, statement->head, &branch.label);
    kg_gfx_sim_check_registers(session, program, &instruction);
    if (instruction.partner)
        kg_gfx_sim_check_registers(session, program, instruction.partner);
    instruction.scoped =
        instruction.opcode->format == DS && is_marked_scoped(session, &instruction);
    program->synchronises |= synchronises(&instruction);
    KG_PUSH(session->arena, &program->instructions, instruction);
    if (is_branch(instruction.opcode))
        KG_PUSH(session->arena, &reader->branches, branch);
}

static bool ends_code(Reader *reader, const Statement *statement) {
    if (statement->is_label)
        return kg_map_get(&reader->kernels, name_of(reader, statement->head));
    return is_directive(statement) && role_of(statement->head) == ENDS_CODE;
}

static void read_code(Reader *reader, const Statement *statement) {
    KgMap opcodes = kg_gfx_sim_index_opcodes(reader->session->arena, reader->session->chip);
    for (; statement <= &KG_LAST(&reader->statements); statement++) {
        if (reader->program->instructions.count && ends_code(reader, statement))
            return;
        if (statement->is_label)
            define_label(reader, statement->head);
        else if (!is_directive(statement))
            read_instruction(reader, &opcodes, statement);
        else if (role_of(statement->head) == NOT_KNOWN)
            REFUSE(reader->session, statement->head.location,
                   "the simulator does not know '%.*s' among instructions",
                   WORD_TEXT(statement->head));
    }
}

static void resolve_branches(Reader *reader) {
    KG_FOR_EACH (Branch, branch, &reader->branches) {
        uint32_t target = kg_map_get(&reader->labels, name_of(reader, branch->label));
        if (!target)
            REFUSE(reader->session, branch->label.location, "the kernel has no label '%.*s'",
                   WORD_TEXT(branch->label));
        reader->program->instructions.items[branch->instruction].immediate = target - 1;
    }
}

const Program *kg_gfx_sim_read(Session *session) {
    Program *program = KG_NEW(session->arena, Program);
    program->may_replay = is_on(session, GFX9);
    Reader reader = {
        .session = session, .program = program, .kernel = session->simulation->dispatch->kernel};
    split_statements(&reader);
    const Statement *entry = NULL;
    KG_FOR_EACH (Statement, statement, &reader.statements) {
        if (is_directive(statement))
            read_directive(&reader, statement);
        else if (!entry && statement->is_label && word_is(statement->head, reader.kernel))
            entry = statement;
    }
    if (!program->location)
        REFUSE(session, session->simulation->assembly->start,
               "the assembly has no .amdhsa_kernel named '%s'", reader.kernel);
    kg_gfx_sim_check_descriptor(session, program);
    if (entry)
        read_code(&reader, entry);
    if (!program->instructions.count)
        REFUSE(session, program->location, "no instructions follow a label '%s'", reader.kernel);
    resolve_branches(&reader);
    if (!reader.metadata.at)
        REFUSE(session, program->location, "the assembly has no .amdgpu_metadata");
    kg_gfx_sim_check_metadata(reader.metadata, program);
    return program;
}
