// The tokens of the text format. Names and words are interned here; a number stays text until
// its type is known.
#include "grammar/lexer.h"

#include "grammar/parser.h"

static KgLocation location_of(const KgLexer *lexer, const unsigned char *at) {
    return lexer->builder->source->start + (KgLocation)(at - lexer->start);
}

static int named(KgLexer *lexer, const unsigned char *text, int kind) {
    lexer->token.name =
        kg_intern(lexer->builder->context, (const char *)text, (size_t)(lexer->cursor - text));
    return kind;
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
    return TOKEN_KG_YYerror;
}

static int give_up(KgLexer *lexer, const char *why) {
    lexer->cursor = lexer->limit;
    lexer->gave_up = true;
    return refuse(lexer, why);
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
    for (;;) {
        const unsigned char *text = lexer->cursor, *marker;
        lexer->token = (KgToken){.location = location_of(lexer, text)};
        /*!re2c
        re2c:api:style = free-form;
        re2c:define:YYCTYPE = "unsigned char";
        re2c:define:YYCURSOR = "lexer->cursor";
        re2c:define:YYLIMIT = "lexer->limit";
        re2c:define:YYMARKER = "marker";
        re2c:yyfill:enable = 0;
        re2c:eof = 0;

        tail     = [\x80-\xbf];
        wide     = [\xc2-\xdf] tail | "\xe0" [\xa0-\xbf] tail | "\xed" [\x80-\x9f] tail
                 | [\xe1-\xec\xee\xef] tail{2} | "\xf0" [\x90-\xbf] tail{2}
                 | [\xf1-\xf3] tail{3} | "\xf4" [\x80-\x8f] tail{2};
        word     = [A-Za-z_] [A-Za-z0-9_]*;
        name     = [A-Za-z_] [A-Za-z0-9_.]*;
        digits   = [0-9]+;
        decimal  = (digits ("." [0-9]*)? | "." digits) ([eE] [+-]? digits)?;
        number   = decimal | '0x' [0-9a-fA-F]+;
        contents = ([\t\x20-\x7e] \ ["\\] | "\\" ["\\] | wide)*;
        space    = "\xc2\xa0" | "\xe2\x80" [\x80-\x8b\xaf] | "\xe3\x80\x80";

        $                        { return TOKEN_END; }
        [ \t\r\f\v]+             { continue; }
        "\xef\xbb\xbf"           { continue; }
        "//" [^\n\r]*            { continue; }
        "//" [^\n\r]* "\r"+ [^\n\r] {
            return give_up(lexer, "lines end in a lone carriage return; save the file with LF or CRLF");
        }
        "\n"                     { if (lexer->brackets) continue; return TOKEN_NEWLINE; }

        "arguments"              { return named(lexer, text, TOKEN_ARGUMENTS); }
        "bitcast"                { return TOKEN_BITCAST; }
        "true" | "false"         { return literal(lexer, text, TOKEN_BOOLEAN); }
        number | "inf" | "nan"   { return literal(lexer, text, TOKEN_NUMBER); }
        word                     { return named(lexer, text, TOKEN_WORD); }
        "%" name                 { return named(lexer, text, TOKEN_NAME); }
        "$" name                 { return named(lexer, text, TOKEN_PARAMETER); }
        "@" name                 { return named(lexer, text, TOKEN_KERNEL_NAME); }
        "#" name                 { return named(lexer, text, TOKEN_LABEL); }
        ["] contents ["]         { return string(lexer, text); }

        [([]                     { return open_bracket(lexer, *text); }
        [)\]]                    { return close_bracket(lexer, *text); }
        [{}]                     { lexer->brackets = 0; return *text; }
        [-+*/%&|^~!?:<>=,]       { return *text; }
        "->"                     { return TOKEN_ARROW; }
        "<<"                     { return TOKEN_SHIFT_LEFT; }
        ">>"                     { return TOKEN_SHIFT_RIGHT; }
        "<="                     { return TOKEN_LESS_EQUAL; }
        ">="                     { return TOKEN_GREATER_EQUAL; }
        "=="                     { return TOKEN_EQUAL; }
        "!="                     { return TOKEN_NOT_EQUAL; }
        "&&"                     { return TOKEN_AND; }
        "||"                     { return TOKEN_OR; }

        // What people type or save by mistake.
        number [A-Za-z0-9_.]+    { return refuse(lexer, "malformed number; a literal has no suffix, and takes a type as in u64(1)"); }
        ["] contents "\\"        { return refuse(lexer, "the only escapes in a string are \\\" and \\\\"); }
        ["] contents             { return refuse(lexer, "the string does not end on its line, or holds a byte that is not UTF-8 text"); }
        "; ModuleID" | "source_filename =" | "target " ("triple" | "datalayout") " =" | "define " [^\n@]* "@" | "BC\xc0\xde" {
            return give_up(lexer, "this is LLVM IR; a kernel-graph file starts with 'kernel @name('");
        }
        ";" [^\n]*               { return refuse(lexer, "';' is neither a comment nor a separator; comments start with //, and a statement ends at a newline"); }
        "#" ([^\nA-Za-z_] [^\n]*)? { return refuse(lexer, "'#' starts a label; comments start with //"); }
        "/*" [^\n]*              { return refuse(lexer, "there are no /* */ comments; comments start with //"); }
        [$@]                     { return refuse(lexer, "a name starts with a letter or '_' straight after its sigil"); }
        "\xff\xfe" | "\xfe\xff" | ("\x00" [\x01-\x7f]){3} { return give_up(lexer, "the file is UTF-16; save it as UTF-8"); }
        "\x00"                   { return refuse(lexer, "a NUL byte has no place in a text file"); }
        "\xe2\x80" [\x98\x99\x9c\x9d] [^\n{}]* { return refuse(lexer, "a curly quote; strings take straight double quotes"); }
        space                    { return refuse(lexer, "a non-breaking or other special space; use a plain one"); }
        "\xe2\x80" [\x90-\x95] | "\xe2\x88\x92" { return refuse(lexer, "a typographic dash; use a plain '-'"); }
        [\x20-\x7e] | wide       { return stray(lexer, text); }
        *                        { return refuse(lexer, "a byte that is not UTF-8 text"); }
        */
    }
}
