#ifndef KG_GRAMMAR_LEXER_H
#define KG_GRAMMAR_LEXER_H

#include "ir/builder.h"

typedef struct KgTypedWord {
    KgToken word, type;
} KgTypedWord;

typedef struct KgLexer {
    KgBuilder *builder;
    const unsigned char *start, *cursor, *limit;
    KgLocation first_location;
    KgToken token;     // the last one returned
    KgTypedWord typed; // the last `word<type>`, and its length in the text
    size_t typed_length;
    unsigned brackets; // open ( and [, inside which a newline is a blank
    KgLocation outer_bracket;
    bool gave_up; // the file is not worth more messages
} KgLexer;

void kg_lexer_start(KgLexer *lexer, KgBuilder *builder);

// The next token's kind, or the parser's error token after reporting a fault of spelling.
int kg_lex(KgLexer *lexer);

#endif
