// Turns what the parser recognises into kernels. A statement's operands arrive as untyped syntax,
// because a bare literal's type may come from something to its right, and a loop's condition may
// name a register that its body defines. The builder resolves names and types; what it can
// represent but is still wrong is left to the verifier.
#ifndef KG_IR_BUILDER_H
#define KG_IR_BUILDER_H

#include "ir/kernel.h"

typedef enum KgForm {
    KG_FORM_NUMBER,
    KG_FORM_BOOLEAN,
    KG_FORM_NAME, // with children, a part
    KG_FORM_OPERATOR,
    KG_FORM_CALL,
    KG_FORM_BITCAST,
    KG_FORM_WORD,
    KG_FORM_STRING,
    KG_FORM_LABEL,
    KG_FORM_LIST,
} KgForm;

typedef struct KgToken {
    KgName name; // for a number, its length instead
    KgLocation location;
} KgToken;

// Syntax is numbered from 1, children first, so a subtree is the range from `first` to its root.
typedef struct KgSyntax {
    uint8_t form, op;
    uint8_t type, value_type; // of the result and of the operands; none while they are bare
    bool negative, floating, enclosed;
    KgToken token, key;
    uint32_t first, child, next;
    KgExpr expr;
} KgSyntax;

typedef struct KgSyntaxList {
    uint32_t first, last;
} KgSyntaxList;

typedef struct KgStatement {
    KgToken label, name, type;
    uint32_t result, operands;
    uint32_t sources, destinations; // of an edge
} KgStatement;

// One open region, and the statement being read in it.
typedef struct KgFrame {
    KgRegion *region;
    uint8_t section; // KgSection
    bool skipped;    // it belongs to something wrong, so only its syntax is read
    uint32_t syntax_count;
    KgToken name;
    KgNode *node;
    KgRegion *opens;      // for a section of the kernel, which is no node
    uint32_t late_syntax; // the operand to resolve once the regions are read
    unsigned next_region;
} KgFrame;

typedef struct KgBuilder {
    KgContext *context;
    KgArena *arena;
    const KgSource *source;
    KgModule *module;
    KgKernel *kernel;
    KG_VECTOR(KgSyntax) syntax;
    KG_VECTOR(KgFrame) frames;
    KgIds symbols; // by KgName
    KgMap kinds;   // by name and section
    // The last look-ups of a kind and of a type, which most statements repeat.
    uint64_t last_kind_key;
    uint32_t last_kind_row;
    KgName last_type_name;
    KgType last_type;
    KgMap kernel_names;
    KgText spelling;
    bool incomplete; // text was skipped, so an unknown name is no news
    bool has_arguments, has_coordinates, has_control;
} KgBuilder;

KgBuilder *kg_builder_create(KgContext *context, const KgSource *source);

// Frees the builder and gives its module.
KgModule *kg_builder_finish(KgBuilder *builder);

uint32_t kg_syntax_operator(KgBuilder *builder, KgOperator op, KgToken token, uint32_t first,
                            uint32_t second, uint32_t third);

static inline KgSyntax *kg_syntax_at(const KgBuilder *builder, uint32_t index) {
    return &builder->syntax.items[index];
}

static inline uint32_t kg_syntax(KgBuilder *builder, KgForm form, KgToken token,
                                 uint32_t first_child) {
    uint32_t index = builder->syntax.count;
    uint32_t first = first_child ? kg_syntax_at(builder, first_child)->first : index;
    KG_PUSH(builder->arena, &builder->syntax,
            (KgSyntax){.form = form, .token = token, .first = first, .child = first_child});
    return index;
}

static inline KgSyntaxList kg_syntax_append(KgBuilder *builder, KgSyntaxList list, uint32_t item) {
    if (list.last)
        kg_syntax_at(builder, list.last)->next = item;
    return (KgSyntaxList){list.first ? list.first : item, item};
}

void kg_build_kernel(KgBuilder *builder, KgToken keyword, KgToken name);
void kg_build_parameter(KgBuilder *builder, KgToken name, KgToken type, KgToken pointee,
                        uint32_t promises);
void kg_build_argument(KgBuilder *builder, KgToken name, uint32_t value);

// A statement is begun, each of its regions is opened and closed, and it is ended.
void kg_begin_statement(KgBuilder *builder, const KgStatement *statement);
void kg_end_statement(KgBuilder *builder);
void kg_open_kernel(KgBuilder *builder);
void kg_open_arguments(KgBuilder *builder, KgToken keyword);
void kg_open_region(KgBuilder *builder, KgToken name, KgToken brace);
void kg_open_skipped(KgBuilder *builder);
void kg_close_region(KgBuilder *builder);

// The rest serves the builder's own files. Each reports what is wrong, and then returns 0 or false.
enum { KG_POISONED = INT32_MAX }; // in `symbols`: the definition failed, and was reported
KgExpr kg_resolve_name(KgBuilder *builder, KgToken name);
KgExpr kg_resolve_expr(KgBuilder *builder, uint32_t syntax, KgType context);
const char *kg_literal_text(KgBuilder *builder, const KgSyntax *syntax); // until the next call
KgType kg_resolve_type(KgBuilder *builder, KgToken word, bool *packed);
bool kg_resolve_number(KgBuilder *builder, uint32_t syntax, const char *what, uint32_t lowest,
                       uint32_t highest, uint32_t *number);
bool kg_resolve_field(KgBuilder *builder, KgNode *node, const KgField *field, uint32_t syntax);
bool kg_resolve_operands(KgBuilder *builder, KgFrame *frame, uint32_t first);
bool kg_resolve_names(KgBuilder *builder, uint32_t first, KgIds *names);
bool kg_declare(KgBuilder *builder, KgToken name, KgSymbol model);
void kg_poison(KgBuilder *builder, KgName name);

static inline const char *kg_token_text(const KgBuilder *builder, KgToken token) {
    return kg_name_text(builder->context, token.name);
}

static inline bool kg_token_is(const KgBuilder *builder, KgToken token, const char *text) {
    return strcmp(kg_token_text(builder, token), text) == 0;
}

#endif
