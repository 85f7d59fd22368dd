// The tokens of the text format. Names and words are interned here; a number stays text until
// its type is known.
#include "grammar/lexer.h"

#include "grammar/parser.h"

static KgLocation location_of(const KgLexer *lexer, const unsigned char *at) {
    return lexer->first_location + (KgLocation)(at - lexer->start);
}

static inline int named(KgLexer *lexer, const unsigned char *text, int kind) {
    lexer->token.name =
        kg_intern(lexer->builder->context, (const char *)text, (size_t)(lexer->cursor - text));
    return kind;
}

static KgToken trimmed(KgLexer *lexer, const unsigned char *text, const unsigned char *end) {
    while (*text <= ' ')
        text++;
    while (end[-1] <= ' ')
        end--;
    KgName name = kg_intern(lexer->builder->context, (const char *)text, (size_t)(end - text));
    return (KgToken){name, location_of(lexer, text)};
}

// `word<type>` is one token, and the same one tends to come line after line.
static int typed(KgLexer *lexer, const unsigned char *text) {
    size_t length = (size_t)(lexer->cursor - text);
    KgTypedWord *last = &lexer->typed;
    const unsigned char *last_text = lexer->start + (last->word.location - lexer->first_location);
    if (length == lexer->typed_length && memcmp(text, last_text, length) == 0) {
        last->type.location += (KgLocation)(text - last_text);
        last->word.location = lexer->token.location;
    } else {
        const unsigned char *bracket = memchr(text, '<', length);
        *last = (KgTypedWord){trimmed(lexer, text, bracket), trimmed(lexer, bracket + 1, lexer->cursor - 1)};
        lexer->typed_length = length;
    }
    return TOKEN_TYPED;
}

// `%name =` is one token too.
static int result(KgLexer *lexer, const unsigned char *text) {
    lexer->token = trimmed(lexer, text, lexer->cursor - 1);
    return TOKEN_RESULT;
}

static int literal(KgLexer *lexer, const unsigned char *text, int kind) {
    lexer->token.name = (uint32_t)(lexer->cursor - text);
    return kind;
}

static int string(KgLexer *lexer, const unsigned char *text) {
    KgText *contents = &lexer->builder->spelling;
    contents->size = 0;
    for (text++; text < lexer->cursor - 1; text++) {
        text += *text == '\\';
        kg_text_character(contents, (char)*text);
    }
    lexer->token.name = kg_intern_string(lexer->builder->context, kg_text_string(contents));
    return TOKEN_STRING;
}

static int refuse(KgLexer *lexer, const char *why) {
    kg_error(lexer->builder->context, lexer->token.location, "%s", why);
    lexer->builder->incomplete = true;
    lexer->brackets = 0;
    if (lexer->builder->context->error_count > KG_MAX_ERRORS)
        lexer->cursor = lexer->limit;
    return TOKEN_KG_YYerror;
}

static int give_up(KgLexer *lexer, const char *why) {
    lexer->cursor = lexer->limit;
    lexer->gave_up = true;
    return refuse(lexer, why);
}

static int nul(KgLexer *lexer, const unsigned char *text) {
    if (text != lexer->limit)
        return refuse(lexer, "a NUL byte has no place in a text file");
    lexer->cursor = text;
    return TOKEN_END;
}

// It starts with a byte order mark, or every other byte of its first characters is NUL.
static bool is_utf16(const KgLexer *lexer) {
    const unsigned char *text = lexer->start;
    return lexer->limit - text >= 4 &&
           (text[0] + text[1] == 0xff + 0xfe || (!text[0] && !text[2]) || (!text[1] && !text[3]));
}

void kg_lexer_start(KgLexer *lexer, KgBuilder *builder) {
    const KgSource *source = builder->source;
    const unsigned char *text = (const unsigned char *)source->text;
    *lexer = (KgLexer){.builder = builder,
                       .start = text,
                       .cursor = text,
                       .limit = text + source->size,
                       .first_location = source->start,
                       .token.location = source->start,
                       .typed.word.location = source->start};
    if (is_utf16(lexer))
        give_up(lexer, "the file is UTF-16; save it as UTF-8");
}

static int open_bracket(KgLexer *lexer, int kind) {
    if (!lexer->brackets++)
        lexer->outer_bracket = lexer->token.location;
    return kind;
}

static int close_bracket(KgLexer *lexer, int kind) {
    lexer->brackets -= lexer->brackets > 0;
    return kind;
}

static int stray(KgLexer *lexer, const unsigned char *text) {
    return refuse(lexer, kg_format(lexer->builder->arena, "the character '%.*s' has no meaning here",
                                   (int)(lexer->cursor - text), (const char *)text));
}

int kg_lex(KgLexer *lexer) {
    const unsigned char *cursor = lexer->cursor, *marker;
// Ends the token at the cursor before the action looks at it.
#define GIVE(kind) return lexer->cursor = cursor, (kind)
    for (;;) {
        while (*cursor == ' ')
            cursor++;
        const unsigned char *text = cursor;
        lexer->token.location = location_of(lexer, text);
        /*!re2c
        re2c:api:style = free-form;
        re2c:define:YYCTYPE = "unsigned char";
        re2c:define:YYCURSOR = "cursor";
        re2c:define:YYMARKER = "marker";
        re2c:yyfill:enable = 0;
        re2c:sentinel = 0;

        tail     = [\x80-\xbf];
        wide     = [\xc2-\xdf] tail | "\xe0" [\xa0-\xbf] tail | "\xed" [\x80-\x9f] tail
                 | [\xe1-\xec\xee\xef] tail{2} | "\xf0" [\x90-\xbf] tail{2}
                 | [\xf1-\xf3] tail{3} | "\xf4" [\x80-\x8f] tail{2};
        word     = [A-Za-z_] [A-Za-z0-9_]*;
        name     = [A-Za-z_] [A-Za-z0-9_.]*;
        blanks   = [ \t]*;
        angled   = blanks "<" blanks word blanks ">";
        digits   = [0-9]+;
        decimal  = (digits ("." [0-9]*)? | "." digits) ([eE] [+-]? digits)?;
        number   = decimal | '0x' [0-9a-fA-F]+;
        contents = ([\t\x20-\x7e] \ ["\\] | "\\" ["\\] | wide)*;
        space    = "\xc2\xa0" | "\xe2\x80" [\x80-\x8b\xaf] | "\xe3\x80\x80";

        "\x00"                   { GIVE(nul(lexer, text)); }
        [ \t\r\f\v]+             { continue; }
        "\xef\xbb\xbf"           { continue; }
        "//" [^\x00\n\r]*            { continue; }
        "//" [^\x00\n\r]* "\r"+ [^\x00\n\r] {
            GIVE(give_up(lexer, "lines end in a lone carriage return; save the file with LF or CRLF"));
        }
        "\n"                     { if (lexer->brackets) continue; GIVE(TOKEN_NEWLINE); }

        "arguments"              { GIVE(named(lexer, text, TOKEN_ARGUMENTS)); }
        "bitcast" angled         { GIVE((typed(lexer, text), TOKEN_BITCAST)); }
        "true" | "false"         { GIVE(literal(lexer, text, TOKEN_BOOLEAN)); }
        number | "inf" | "nan"   { GIVE(literal(lexer, text, TOKEN_NUMBER)); }
        word                     { GIVE(named(lexer, text, TOKEN_WORD)); }
        word angled              { GIVE(typed(lexer, text)); }
        "%" name blanks "="      { GIVE(result(lexer, text)); }
        "%" name blanks "=="     { cursor = text + strcspn((const char *)text, " \t="); GIVE(named(lexer, text, TOKEN_NAME)); }
        "%" name                 { GIVE(named(lexer, text, TOKEN_NAME)); }
        "$" name                 { GIVE(named(lexer, text, TOKEN_PARAMETER)); }
        "@" name                 { GIVE(named(lexer, text, TOKEN_KERNEL_NAME)); }
        "#" name                 { GIVE(named(lexer, text, TOKEN_LABEL)); }
        ["] contents ["]         { GIVE(string(lexer, text)); }

        [([]                     { GIVE(open_bracket(lexer, *text)); }
        [)\]]                    { GIVE(close_bracket(lexer, *text)); }
        [{}]                     { lexer->brackets = 0; GIVE(*text); }
        [-+*/%&|^~!?:<>=,]       { GIVE(*text); }
        "->"                     { GIVE(TOKEN_ARROW); }
        "<<"                     { GIVE(TOKEN_SHIFT_LEFT); }
        ">>"                     { GIVE(TOKEN_SHIFT_RIGHT); }
        "<="                     { GIVE(TOKEN_LESS_EQUAL); }
        ">="                     { GIVE(TOKEN_GREATER_EQUAL); }
        "=="                     { GIVE(TOKEN_EQUAL); }
        "!="                     { GIVE(TOKEN_NOT_EQUAL); }
        "&&"                     { GIVE(TOKEN_AND); }
        "||"                     { GIVE(TOKEN_OR); }

        // What people type or save by mistake.
        number [A-Za-z0-9_.]+    { GIVE(refuse(lexer, "malformed number; a literal has no suffix, and takes a type as in u64(1)")); }
        ["] contents "\\"        { GIVE(refuse(lexer, "the only escapes in a string are \\\" and \\\\")); }
        ["] contents             { GIVE(refuse(lexer, "the string does not end on its line, or holds a byte that is not UTF-8 text")); }
        "; ModuleID" | "source_filename =" | "target " ("triple" | "datalayout") " =" | "define " [^\x00\n@]* "@" | "BC\xc0\xde" {
            GIVE(give_up(lexer, "this is LLVM IR; a kernel-graph file starts with 'kernel @name('"));
        }
        ";" [^\x00\n]*               { GIVE(refuse(lexer, "';' is neither a comment nor a separator; comments start with //, and a statement ends at a newline")); }
        "#" ([^\x00\nA-Za-z_] [^\x00\n]*)? { GIVE(refuse(lexer, "'#' starts a label; comments start with //")); }
        "/*" [^\x00\n]*              { GIVE(refuse(lexer, "there are no /* */ comments; comments start with //")); }
        [$@]                     { GIVE(refuse(lexer, "a name starts with a letter or '_' straight after its sigil")); }
        "\xe2\x80" [\x98\x99\x9c\x9d] [^\x00\n{}]* { GIVE(refuse(lexer, "a curly quote; strings take straight double quotes")); }
        space                    { GIVE(refuse(lexer, "a non-breaking or other special space; use a plain one")); }
        "\xe2\x80" [\x90-\x95] | "\xe2\x88\x92" { GIVE(refuse(lexer, "a typographic dash; use a plain '-'")); }
        "\x1b[" [0-9;]* "m"       { GIVE(give_up(lexer, "a terminal's colour code; save the text without colours")); }
        [\x20-\x7e] | wide       { GIVE(stray(lexer, text)); }
        *                        { GIVE(refuse(lexer, "a byte that is not UTF-8 text")); }
        */
    }
}
