// kgir's installed interface, for pass plugins and for programs that link the library. What is
// written against it keeps working in every later release: functions are only ever added.
//
// Operators, types, statements and keys go by their spelling in the IR (see reference.md), and
// every handle is opaque. tutorial-pass.md walks through a plugin.
#ifndef KGIR_H
#define KGIR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define KG_EXPORT extern "C" __attribute__((visibility("default")))
extern "C" {
#else
#define KG_EXPORT __attribute__((visibility("default")))
#endif

// Grows when functions are added. A release takes code built for its own number or a lower one.
#define KG_INTERFACE 2

typedef struct KgSession KgSession; // passes, a parsed file and messages; for one thread at a time
typedef struct KgJob KgJob;         // one run of a pass on one kernel
typedef struct KgNode KgNode;       // a statement
typedef uint32_t KgExpr;            // equal expressions of a kernel are equal numbers; 0 is none

// ---- Plugins
//
//     KG_PLUGIN(session) {
//         kg_session_add_pass(session, "my-pass", "what it does", run, NULL);
//     }
#define KG_PLUGIN(session)                                                                         \
    KG_EXPORT unsigned kg_plugin_interface(void);                                                  \
    KG_EXPORT void kg_plugin_register(KgSession *session);                                         \
    unsigned kg_plugin_interface(void) {                                                           \
        return KG_INTERFACE;                                                                       \
    }                                                                                              \
    void kg_plugin_register(KgSession *session)

// It is given a valid kernel. If it changes anything, the kernel is verified afterwards.
typedef void KgPassFunction(KgJob *job, void *data);

// A name is lower-case letters, digits and dashes. Both functions copy their strings, and return
// false after reporting an error.
bool kg_session_add_pass(KgSession *session, const char *name, const char *summary,
                         KgPassFunction *run, void *data);

// Gives the pass that was added last an option, a number from 0 to `limit`. There is room for
// at least four.
bool kg_session_add_option(KgSession *session, const char *name, const char *summary,
                           uint32_t initial, uint32_t limit);

// ---- Jobs
//
// Statements, expressions and strings that a job gives out last until the pass returns. A misuse,
// such as an unknown key or operands of two types, is an error that names the pass. The function
// then gives 0, false, NULL or "", and the run fails once the pass returns. If memory runs out,
// the pass is left by longjmp.

uint32_t kg_job_option(KgJob *job, const char *name);
const char *kg_job_target(KgJob *job); // as -mcpu names it, or ""
const char *kg_job_kernel(KgJob *job); // its name, with the @

// As printf, located at the statement, or at the kernel for NULL. The first two are shown by
// --pass-remarks and --pass-remarks-missed.
void kg_job_remark(KgJob *job, const KgNode *at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void kg_job_remark_missed(KgJob *job, const KgNode *at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void kg_job_error(KgJob *job, const KgNode *at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void kg_job_count(KgJob *job, const char *what, uint64_t amount); // for --stats

// Visits every statement but the samples, each before those inside it. Visits do not nest.
typedef void KgVisitFunction(KgJob *job, KgNode *statement, void *data);
void kg_job_visit(KgJob *job, KgVisitFunction *visit, void *data);

// Gets an expression whose operands are rewritten already. Returns it, or another of its type.
typedef KgExpr KgRewriteFunction(KgJob *job, KgNode *statement, KgExpr expr, void *data);

// A visit that rewrites all that each statement evaluates, bottom up. Names and parts are leaves.
void kg_job_rewrite(KgJob *job, KgRewriteFunction *rule, void *data);

// A new register of `count` elements, named `%stem` or nearly so. `reg` is vgpr, sgpr or agpr.
KgExpr kg_job_register(KgJob *job, const char *stem, const char *type, uint32_t count,
                       const char *reg);

// ---- Statements

const char *kg_statement_kind(KgJob *job, const KgNode *statement);    // "assign", "tile", ...
const char *kg_statement_section(KgJob *job, const KgNode *statement); // as in reference.md
const char *kg_statement_type(KgJob *job, const KgNode *statement);    // in its <>, or ""
KgExpr kg_statement_result(KgJob *job, const KgNode *statement);       // what it declares or writes

// Its operands, keys and regions in turn, by the keys that the next functions take; then NULL.
const char *kg_statement_key(KgJob *job, const KgNode *statement, uint32_t index);

// What a key holds, as a list of expressions: 0 past the end, so at once if it holds none.
// Plain numbers, such as `count`, travel as u32 literals. Setting the item after the last appends,
// and setting 0 ends the list there.
KgExpr kg_statement_get(KgJob *job, const KgNode *statement, const char *key, uint32_t index);
void kg_statement_set(KgJob *job, KgNode *statement, const char *key, uint32_t index, KgExpr expr);

// For keys that take a word, such as `cache` or `transposed`, or a type ("" for none). The first
// also reads those that take a string.
const char *kg_statement_word(KgJob *job, const KgNode *statement, const char *key);
void kg_statement_set_word(KgJob *job, KgNode *statement, const char *key, const char *word);

// The operations of a region, then NULL. A region without a name in the text has the key "body".
KgNode *kg_statement_child(KgJob *job, const KgNode *statement, const char *key, uint32_t index);

// A new operation of the control graph. `type` is NULL and `result` is 0 if it has none.
KgNode *kg_statement_create(KgJob *job, const char *kind, const char *type, KgExpr result);
KgNode *kg_statement_copy(KgJob *job, const KgNode *operation); // deep, without label and `after`

// These two place new operations and copies, each once.
void kg_statement_append(KgJob *job, KgNode *statement, const char *key, KgNode *operation);

// The replacements, of which `operation` may be one, run in turn where it ran; with none it is
// removed. This takes effect when the visit ends, or else the pass.
void kg_statement_replace(KgJob *job, KgNode *operation, KgNode *const *replacements,
                          uint32_t count);

// ---- Expressions

// "+", "min", "?:" and so on; "negate", "convert", "stochastic" and "bitcast"; "literal", "name"
// and "part".
const char *kg_expr_operator(KgJob *job, KgExpr expr);
bool kg_expr_is(KgJob *job, KgExpr expr, const char *op);

// 0 past the last. Those of `%r[begin:end]` are the register and its bounds.
KgExpr kg_expr_operand(KgJob *job, KgExpr expr, uint32_t index);
const char *kg_expr_type(KgJob *job, KgExpr expr);
uint32_t kg_expr_elements(KgJob *job, KgExpr expr);
const char *kg_expr_string(KgJob *job, KgExpr expr); // as the IR prints it

// Whether it is a literal; if so, its bit pattern, extended with zeros.
bool kg_expr_bits(KgJob *job, KgExpr expr, uint64_t *bits);

// The statement that declares a name. NULL for a register without an `allocate`, and for the rest.
KgNode *kg_expr_declaration(KgJob *job, KgExpr expr);

// Nothing is folded or converted on the way. Operands that the operator does not take are 0.
KgExpr kg_expr_make(KgJob *job, const char *op, KgExpr first, KgExpr second, KgExpr third);
KgExpr kg_expr_literal(KgJob *job, const char *type, uint64_t bits); // keeps the low bits
KgExpr kg_expr_convert(KgJob *job, const char *type, KgExpr operand);
KgExpr kg_expr_bitcast(KgJob *job, const char *type, KgExpr operand);
KgExpr kg_expr_part(KgJob *job, KgExpr whole, uint32_t begin, uint32_t length);

// `T(operand, random)`. Since interface 2.
KgExpr kg_expr_stochastic(KgJob *job, const char *type, KgExpr operand, KgExpr random);

// What can be proved of an integer or bool where the visited statement stands, in every run without
// a fault. Registers are taken to hold what they did when the pass began. A later release may prove
// more. There is no range if it does not fit int64_t.
bool kg_expr_range(KgJob *job, KgExpr expr, int64_t *low, int64_t *high);
bool kg_expr_is_multiple(KgJob *job, KgExpr expr, uint64_t divisor);

// ---- Programs that link the library
//
// These are not for a plugin's session, which belongs to the tool. After a failure,
// kg_session_messages says why. The library prints nothing and keeps no global state.

// Pass KG_INTERFACE. NULL if the library is older than that, or there is no memory.
KgSession *kg_session_create(unsigned interface_version);
void kg_session_destroy(KgSession *session);

// Parses and verifies a text, which becomes the session's file. `name` is for messages.
bool kg_session_parse(KgSession *session, const char *name, const char *text, size_t size);

// `passes` is as for kg-opt's -passes, and `target` as for -mcpu, or NULL. If a pass fails, the
// session is left without a file.
bool kg_session_run(KgSession *session, const char *passes, const char *target);

// The file as text, or NULL; and the messages since they were last asked for. Each string lasts
// until the same function is called again.
const char *kg_session_print(KgSession *session);
const char *kg_session_messages(KgSession *session);

#ifdef __cplusplus
}
#endif

#endif
