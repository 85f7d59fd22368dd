// What the verifier's files share. Each check returns false after reporting an error, and a
// statement gets one error at most, however often `unroll` repeats it.
#ifndef KG_ANALYSIS_VERIFY_VERIFIER_H
#define KG_ANALYSIS_VERIFY_VERIFIER_H

#include "analysis/effects.h"

typedef struct Verifier {
    KgKernel *kernel;
    KgArena *arena;
    KgWalk walk;
    KgBindings bindings;
    KgRoutes routes;
    KgEffects effects;
    bool *defined; // by symbol id: the text so far has declared or written it
    KgMap refused; // node ids
    KgMap ranks;   // tensor level: from a register to its rank plus one
    KgIds path;
    KgIds path_visits; // by symbol id: the access that last reached it, and its height
    uint32_t accesses;
    unsigned depth, unrolling; // enclosing regions, and the `unroll` ones among them
    uint64_t copies, unrolled; // of the current statement, and of all so far
} Verifier;

// Always returns false.
bool kg_refuse(Verifier *verifier, const KgNode *node, const char *format, ...)
    KG_PRINTF(3) KG_COLD;

static inline const char *name_of(const Verifier *verifier, KgExpr name) {
    return kg_symbol_name(verifier->kernel, name);
}

static inline bool is_kind(const Verifier *verifier, KgExpr name, KgKind kind) {
    const KgNode *declaration = kg_declaration(verifier->kernel, name);
    return declaration && declaration->kind == kind;
}

// The checks that the table describes: level, names and types. Late fields are checked apart.
bool kg_verify_fields(Verifier *verifier, const KgNode *node, bool late);
bool kg_verify_part(Verifier *verifier, const KgNode *node, KgExpr part);
bool kg_verify_is_dimension(Verifier *verifier, const KgNode *node, KgExpr name);

void kg_verify_coordinates(Verifier *verifier);
bool kg_verify_route(Verifier *verifier, const KgNode *access);
void kg_verify_region(Verifier *verifier, const KgRegion *region);
bool kg_verify_access(Verifier *verifier, const KgNode *node);
bool kg_verify_matrix(Verifier *verifier, const KgNode *node);
bool kg_verify_tensor(Verifier *verifier, const KgNode *node);
void kg_verify_order(Verifier *verifier, const KgRegion *region);

// The operand has `count` elements, or one if that may broadcast. An absent one has one.
bool kg_verify_count(Verifier *verifier, const KgNode *node, const char *what, KgExpr operand,
                     uint64_t count, bool broadcasts);

#endif
