// What the parts of the assembly reader share. After an error nothing more of the statement is
// accepted or reported, so a caller may carry on and look at `failed` once.
#ifndef KG_SIM_XE_READER_H
#define KG_SIM_XE_READER_H

#include "sim/xe/isa.h"

typedef struct Reader {
    KgContext *context;
    KgArena *arena;
    const KgSource *source;
    Program *program;
    const char *at, *end;
    bool failed;     // in this statement
    KgStatus status; // of the whole text
} Reader;

typedef struct Word {
    const char *text;
    int length;
} Word;

static inline KgLocation reader_location(const Reader *reader, const char *at) {
    return reader->source->start + (KgLocation)(at - reader->source->text);
}

static inline bool word_is(Word word, const char *text) {
    return strncmp(word.text, text, (size_t)word.length) == 0 && !text[word.length];
}

static inline bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

// KG_FAILED is for what cannot be read, KG_FAULTED for what an assembler would alter silently.
void kg_xe_sim_reject(Reader *reader, KgStatus status, const char *at, const char *format, ...)
    KG_PRINTF(4);
#define reader_error(reader, at, ...) kg_xe_sim_reject((reader), KG_FAILED, (at), __VA_ARGS__)

// Each of these first skips blanks and comments, but no line end.
const char *kg_xe_sim_peek(Reader *reader);
bool kg_xe_sim_accept(Reader *reader, const char *text);
void kg_xe_sim_expect(Reader *reader, const char *text);
Word kg_xe_sim_word(Reader *reader); // empty if there is none
uint64_t kg_xe_sim_number(Reader *reader, uint64_t limit);

// Whether the word is the prefix and then a decimal number.
bool kg_xe_sim_numbered(Word word, const char *prefix, uint32_t *number);

// The word's place among the names, some of which may be NULL; or -1.
int kg_xe_sim_find_word(Word word, const char *const *names, size_t count);
#define FIND_WORD(word, names) kg_xe_sim_find_word((word), (names), KG_COUNT_OF(names))

void kg_xe_sim_read_operands(Reader *reader, Instruction *instruction);
uint8_t kg_xe_sim_read_truth_table(Reader *reader);

// `send` or the like has been read. Returns false, having read no more, for any other word.
bool kg_xe_sim_read_message_name(Reader *reader, Word name, Instruction *send);
void kg_xe_sim_read_message_operands(Reader *reader, Word name, Instruction *send);

#endif
