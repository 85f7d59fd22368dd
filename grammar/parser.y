/* The grammar of the text format. Dimensions and operations share one form, so a new one needs no
   rule here. Actions only call the builder. */
%require "3.8"
%expect 0
%define api.prefix {kg_yy}
%define api.pure full
%define api.token.prefix {TOKEN_}
%define api.value.type union
%define parse.error custom
%param {KgLexer *lexer}

%code requires {
#include "grammar/lexer.h"
}

%code {
#include "grammar/parse.h"

// Ample for KG_MAX_NESTING, and fixed, so that the stack is never on the heap.
#define YYINITDEPTH 4096
#define YYMAXDEPTH YYINITDEPTH

#define BUILDER (lexer->builder)
#define SYNTAX(form, token, child) kg_syntax(BUILDER, KG_FORM_##form, (token), (child))
#define UNARY(op, token, a) kg_syntax_operator(BUILDER, (op), (token), (a), 0, 0)
#define BINARY(op, token, a, b) kg_syntax_operator(BUILDER, (op), (token), (a), (b), 0)
#define APPEND(list, item) kg_syntax_append(BUILDER, (list), (item))
#define BEGIN(...) kg_begin_statement(BUILDER, &(KgStatement){__VA_ARGS__})
#define TYPED(token) .name = (token).word, .type = (token).type
#define NONE ((KgToken){0})
#define EMPTY ((KgSyntaxList){0})

static int kg_yylex(KG_YYSTYPE *value, KgLexer *lexer);
static void kg_yyerror(KgLexer *lexer, const char *message);
}

%token END 0 "end of file"
%token <KgToken>
    NEWLINE "end of line" WORD "word" NAME "%name" PARAMETER "$name" KERNEL_NAME "@name"
    LABEL "#label" STRING "string" NUMBER "number" BOOLEAN "boolean"
    RESULT "'%name ='" ARGUMENTS "'arguments'" ARROW "'->'"
    SHIFT_LEFT "'<<'" SHIFT_RIGHT "'>>'" LESS_EQUAL "'<='" GREATER_EQUAL "'>='"
    EQUAL "'=='" NOT_EQUAL "'!='" AND "'&&'" OR "'||'"
    '{' '[' '?' '|' '^' '&' '<' '>' '+' '-' '*' '/' '%' '!' '~'

%token <KgTypedWord> TYPED "word<type>" BITCAST "'bitcast'"

%type <KgToken> key
%type <uint32_t> expression result part operands_in_parentheses promise name
%type <KgSyntaxList> operands expressions expression_list promises names

%right '?' ':'
%left OR
%left AND
%left '|'
%left '^'
%left '&'
%left EQUAL NOT_EQUAL
%left '<' '>' LESS_EQUAL GREATER_EQUAL
%left SHIFT_LEFT SHIFT_RIGHT
%left '+' '-'
%left '*' '/' '%'
%precedence PREFIX

%%

file: item | file NEWLINE item;

item
    : %empty
    | WORD KERNEL_NAME { kg_build_kernel(BUILDER, $1, $2); }
      '(' parameters ')' '{' { kg_open_kernel(BUILDER); } statements '}' { kg_close_region(BUILDER); }
    | recovery
    ;

parameters: %empty | parameter_list;
parameter_list: parameter | parameter_list ',' parameter;

parameter
    : PARAMETER ':' WORD promises  { kg_build_parameter(BUILDER, $1, $3, NONE, $4.first); }
    | PARAMETER ':' TYPED promises { kg_build_parameter(BUILDER, $1, $3.word, $3.type, $4.first); }
    ;

promises
    : %empty           { $$ = EMPTY; }
    | promises promise { $$ = APPEND($1, $2); }
    ;

promise
    : WORD                    { $$ = SYNTAX(WORD, $1, 0); }
    | WORD '(' expression ')' { $$ = SYNTAX(CALL, $1, $3); }
    ;

/* The commonest statement is spelt out here and in `head`, which spares it two reductions. */
statements
    : statement
    | head                    { kg_end_statement(BUILDER); }
    | statements NEWLINE head { kg_end_statement(BUILDER); }
    | statements NEWLINE statement
    ;

statement
    : %empty
    | head regions { kg_end_statement(BUILDER); }
    | ARGUMENTS '{' { kg_open_arguments(BUILDER, $1); } arguments '}' { kg_close_region(BUILDER); }
    | recovery
    ;

arguments: argument | arguments NEWLINE argument;
argument: %empty | RESULT expression { kg_build_argument(BUILDER, $1, $2); } | error;

regions: region | regions region;

region
    : '{' { kg_open_region(BUILDER, NONE, $1); } region_rest
    | WORD '{' { kg_open_region(BUILDER, $1, $2); } region_rest
    ;

region_rest: statements '}' { kg_close_region(BUILDER); };

/* After an error, skip to the end of the statement, but keep the braces balanced. */
recovery: error | error skipped_region skipped_regions;
skipped_regions: %empty | skipped_regions skipped_region | skipped_regions WORD skipped_region;
skipped_region: '{' { kg_open_skipped(BUILDER); } region_rest;

/* Written out, as each optional part would cost every statement a reduction. */
head
    : WORD operands_in_parentheses                    { BEGIN(.name = $1, .operands = $2); }
    | TYPED operands_in_parentheses                   { BEGIN(TYPED($1), .operands = $2); }
    | result WORD operands_in_parentheses             { BEGIN(.result = $1, .name = $2, .operands = $3); }
    | result TYPED                                    { BEGIN(.result = $1, TYPED($2)); }
    | result TYPED '(' ')'                            { BEGIN(.result = $1, TYPED($2)); }
    | result TYPED '(' operands ')'                   { BEGIN(.result = $1, TYPED($2), .operands = $4.first); }
    | LABEL ':' WORD operands_in_parentheses          { BEGIN(.label = $1, .name = $3, .operands = $4); }
    | LABEL ':' TYPED operands_in_parentheses         { BEGIN(.label = $1, TYPED($3), .operands = $4); }
    | LABEL ':' result WORD operands_in_parentheses   { BEGIN(.label = $1, .result = $3, .name = $4, .operands = $5); }
    | LABEL ':' result TYPED operands_in_parentheses  { BEGIN(.label = $1, .result = $3, TYPED($4), .operands = $5); }
    | WORD names ARROW names operands_in_parentheses
      { BEGIN(.name = $1, .sources = $2.first, .destinations = $4.first, .operands = $5); }
    ;

names
    : name           { $$ = APPEND(EMPTY, $1); }
    | names ',' name { $$ = APPEND($1, $3); }
    ;

name: NAME { $$ = SYNTAX(NAME, $1, 0); };

operands_in_parentheses
    : %empty           { $$ = 0; }
    | '(' ')'          { $$ = 0; }
    | '(' operands ')' { $$ = $2.first; }
    ;

operands
    : expression                      { $$ = APPEND(EMPTY, $1); }
    | key '=' expression              { $$ = APPEND(EMPTY, $3); kg_syntax_at(BUILDER, $3)->key = $1; }
    | operands ',' expression         { $$ = APPEND($1, $3); }
    | operands ',' key '=' expression { $$ = APPEND($1, $5); kg_syntax_at(BUILDER, $5)->key = $3; }
    ;

key: WORD | PARAMETER;

result
    : RESULT   { $$ = SYNTAX(NAME, $1, 0); }
    | part '=' { $$ = $1; }
    ;

part
    : NAME '[' expression ']'                { $$ = SYNTAX(NAME, $1, $3); }
    | NAME '[' expression ':' expression ']' { $$ = SYNTAX(NAME, $1, APPEND(APPEND(EMPTY, $3), $5).first); }
    ;

expressions: %empty { $$ = EMPTY; } | expression_list;

expression_list
    : expression                     { $$ = APPEND(EMPTY, $1); }
    | expression_list ',' expression { $$ = APPEND($1, $3); }
    ;

/* Words, strings, labels and lists are values too; the builder knows where each may stand. */
expression
    : part
    | NAME                                    { $$ = SYNTAX(NAME, $1, 0); }
    | PARAMETER                               { $$ = SYNTAX(NAME, $1, 0); }
    | NUMBER                                  { $$ = SYNTAX(NUMBER, $1, 0); }
    | BOOLEAN                                 { $$ = SYNTAX(BOOLEAN, $1, 0); }
    | WORD                                    { $$ = SYNTAX(WORD, $1, 0); }
    | STRING                                  { $$ = SYNTAX(STRING, $1, 0); }
    | LABEL                                   { $$ = SYNTAX(LABEL, $1, 0); }
    | '[' expressions ']'                     { $$ = SYNTAX(LIST, $1, $2.first); }
    | WORD '(' expressions ')'                { $$ = SYNTAX(CALL, $1, $3.first); }
    | BITCAST '(' expression ')'              { $$ = SYNTAX(BITCAST, $1.type, $3); }
    | '(' expression ')'                      { $$ = $2; kg_syntax_at(BUILDER, $2)->enclosed = true; }
    | '-' expression %prec PREFIX             { $$ = UNARY(KG_NEGATE, $1, $2); }
    | '~' expression %prec PREFIX             { $$ = UNARY(KG_COMPLEMENT, $1, $2); }
    | '!' expression %prec PREFIX             { $$ = UNARY(KG_NOT, $1, $2); }
    | expression '*' expression               { $$ = BINARY(KG_MULTIPLY, $2, $1, $3); }
    | expression '/' expression               { $$ = BINARY(KG_DIVIDE, $2, $1, $3); }
    | expression '%' expression               { $$ = BINARY(KG_REMAINDER, $2, $1, $3); }
    | expression '+' expression               { $$ = BINARY(KG_ADD, $2, $1, $3); }
    | expression '-' expression               { $$ = BINARY(KG_SUBTRACT, $2, $1, $3); }
    | expression SHIFT_LEFT expression        { $$ = BINARY(KG_SHIFT_LEFT, $2, $1, $3); }
    | expression SHIFT_RIGHT expression       { $$ = BINARY(KG_SHIFT_RIGHT, $2, $1, $3); }
    | expression '<' expression               { $$ = BINARY(KG_LESS, $2, $1, $3); }
    | expression LESS_EQUAL expression        { $$ = BINARY(KG_LESS_EQUAL, $2, $1, $3); }
    | expression '>' expression               { $$ = BINARY(KG_GREATER, $2, $1, $3); }
    | expression GREATER_EQUAL expression     { $$ = BINARY(KG_GREATER_EQUAL, $2, $1, $3); }
    | expression EQUAL expression             { $$ = BINARY(KG_EQUAL, $2, $1, $3); }
    | expression NOT_EQUAL expression         { $$ = BINARY(KG_NOT_EQUAL, $2, $1, $3); }
    | expression '&' expression               { $$ = BINARY(KG_AND, $2, $1, $3); }
    | expression '^' expression               { $$ = BINARY(KG_XOR, $2, $1, $3); }
    | expression '|' expression               { $$ = BINARY(KG_OR, $2, $1, $3); }
    | expression AND expression               { $$ = BINARY(KG_LOGICAL_AND, $2, $1, $3); }
    | expression OR expression                { $$ = BINARY(KG_LOGICAL_OR, $2, $1, $3); }
    | expression '?' expression ':' expression { $$ = kg_syntax_operator(BUILDER, KG_SELECT, $2, $1, $3, $5); }
    ;

%%

static int kg_yylex(KG_YYSTYPE *value, KgLexer *lexer) {
    int kind = kg_lex(lexer);
    if (kind == TOKEN_TYPED || kind == TOKEN_BITCAST) {
        value->TOKEN_TYPED = lexer->typed;
    } else { // member by member, as they were stored
        value->TOKEN_WORD.name = lexer->token.name;
        value->TOKEN_WORD.location = lexer->token.location;
    }
    return kind;
}

// Syntax errors are reported below, so this is only called for a full stack.
static void kg_yyerror(KgLexer *lexer, const char *message) {
    (void)message;
    kg_error(BUILDER->context, lexer->token.location, "the text nests more than %d deep", KG_MAX_NESTING);
}

static void describe_expected(KgText *text, const yypcontext_t *parser) {
    yysymbol_kind_t expected[YYNTOKENS];
    int count = yypcontext_expected_tokens(parser, expected, YYNTOKENS), kept = 0;
    bool operand = false, statement = false, operator = false;
    for (int i = 0; i < count; i++) {
        operand |= expected[i] == YYSYMBOL_NUMBER;
        statement |= expected[i] == YYSYMBOL_ARGUMENTS;
        operator |= expected[i] == YYSYMBOL_OR;
    }
    if (operand || statement) {
        kg_text_put(text, operand ? "; expected an expression" : "; expected a statement");
        return;
    }
    for (int i = 0; i < count; i++)
        if (!operator || strpbrk(yysymbol_name(expected[i]), ",:)]} "))
            expected[kept++] = expected[i];
    for (int i = 0; i < kept; i++)
        kg_text_format(text, "%s%s", !i ? "; expected " : i + 1 < kept ? ", " : " or ", yysymbol_name(expected[i]));
}

static int yyreport_syntax_error(const yypcontext_t *parser, KgLexer *lexer) {
    KgContext *context = BUILDER->context;
    yysymbol_kind_t found = yypcontext_token(parser);
    KgText text = {.arena = BUILDER->arena};
    if (found == YYSYMBOL_YYEOF && !lexer->brackets && BUILDER->frames.count)
        kg_text_put(&text, "; a '}' is missing");
    else if (found == YYSYMBOL_WORD || found == YYSYMBOL_NAME || found == YYSYMBOL_PARAMETER)
        kg_text_format(&text, " '%s'", kg_token_text(BUILDER, lexer->token));
    if (found != YYSYMBOL_YYEOF || !text.size)
        describe_expected(&text, parser);
    if (!lexer->gave_up) {
        kg_error(context, lexer->token.location, "unexpected %s%s", yysymbol_name(found), kg_text_string(&text));
        if (lexer->brackets && kg_line_of(context, lexer->outer_bracket) != kg_line_of(context, lexer->token.location))
            kg_note(context, lexer->outer_bracket, "this bracket is still open");
    }
    BUILDER->incomplete = true;
    lexer->brackets = 0;
    return context->error_count > KG_MAX_ERRORS ? 2 : 0; // 2 ends the parse
}

KgModule *kg_parse(KgContext *context, const KgSource *source) {
    uint32_t errors = context->error_count;
    KgLexer lexer;
    kg_lexer_start(&lexer, kg_builder_create(context, source));
    kg_yyparse(&lexer);
    KgModule *module = kg_builder_finish(lexer.builder);
    return context->error_count == errors ? module : NULL;
}
