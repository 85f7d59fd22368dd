// The checks that follow from a statement's row in the table.
#include "analysis/verify/verifier.h"
#include "ir/evaluate.h"
#include "ir/print.h"

static bool verify_defined(Verifier *verifier, const KgNode *node, KgExpr name) {
    return verifier->defined[kg_symbol_id(verifier->kernel, name)] ||
           kg_refuse(verifier, node, "'%s' is not defined before this point",
                     name_of(verifier, name));
}

bool kg_verify_part(Verifier *verifier, const KgNode *node, KgExpr part) {
    KgKernel *kernel = verifier->kernel;
    KgTerm term = kg_term(kernel, part);
    uint32_t begin, end, count = kg_symbol(kernel, part)->count;
    if (term.op != KG_PART)
        return true;
    if (!kg_is_integer(kg_type_of(kernel, term.operands[1])) ||
        (term.operands[2] && !kg_is_integer(kg_type_of(kernel, term.operands[2]))) ||
        !kg_part_range(&verifier->bindings, part, &begin, &end))
        return kg_refuse(verifier, node,
                         "the bounds of '%s' must be integers that are constant once 'unroll' "
                         "values are filled in",
                         kg_expr_text(kernel, part));
    if (begin >= end || end > count)
        return kg_refuse(verifier, node, "'%s' is [%u:%u] here, and '%s' has %u element%s",
                         kg_expr_text(kernel, part), begin, end, name_of(verifier, part), count,
                         count > 1 ? "s" : "");
    if (end - begin != kg_element_count(kernel, part))
        return kg_refuse(verifier, node, "'%s' must keep one length wherever it moves",
                         kg_expr_text(kernel, part));
    return true;
}

static bool verify_given(Verifier *verifier, const KgNode *node, KgExpr dimension) {
    if (node->kind != KG_EDGE_MAP)
        return kg_binding(&verifier->bindings, dimension) ||
               kg_refuse(verifier, node,
                         "'%s' has no value here: only hardware, a 'for_loop', or an enclosing "
                         "'unroll' or 'set_coordinate' gives one",
                         name_of(verifier, dimension));
    const KgIds *sides[] = {&node->edge.sources, &node->edge.destinations};
    for (size_t i = 0; i < KG_COUNT_OF(sides); i++)
        KG_FOR_EACH (const KgExpr, end, sides[i])
            if (*end == dimension)
                return true;
    return kg_refuse(verifier, node, "'index' names '%s', which is not on this edge",
                     name_of(verifier, dimension));
}

static bool verify_leaf(Verifier *verifier, const KgNode *node, const KgField *field, KgExpr leaf) {
    const KgSymbol *symbol = kg_symbol(verifier->kernel, leaf);
    bool run_time = symbol->kind == KG_DIMENSION || symbol->kind == KG_REGISTER;
    if (run_time && field->flags & KG_FIELD_LAUNCH_TIME)
        return kg_refuse(verifier, node, "'%s' must be known at launch, and '%s' is not",
                         field->key, name_of(verifier, leaf));
    if (!verify_defined(verifier, node, leaf))
        return false;
    if (symbol->kind == KG_DIMENSION)
        return verify_given(verifier, node, leaf);
    return leaf == symbol->expr || kg_verify_part(verifier, node, leaf);
}

static bool verify_expr(Verifier *verifier, const KgNode *node, const KgField *field, KgExpr root) {
    KgKernel *kernel = verifier->kernel;
    uint32_t count = kg_element_count(kernel, root);
    const KgIds *order = kg_walk_afresh(&verifier->walk, root);
    KG_FOR_EACH (const KgExpr, expr, order) {
        if (!kg_is_name(kernel, *expr)) {
            const char *error = kg_type_error(kernel, *expr);
            if (error)
                return kg_refuse(verifier, node, "%s", error);
            continue;
        }
        if (!verify_leaf(verifier, node, field, *expr))
            return false;
        if (kg_has(kernel, *expr, KG_HAS_ELEMENTS) && kg_element_count(kernel, *expr) != count)
            return kg_refuse(verifier, node, "'%s' has %u elements, and another operand has %u",
                             kg_expr_text(kernel, *expr), kg_element_count(kernel, *expr), count);
    }
    return !(field->flags & KG_FIELD_SINGLE) ||
           kg_verify_count(verifier, node, field->key, root, 1, false);
}

static bool verify_value(Verifier *verifier, const KgNode *node, const KgField *field,
                         KgExpr value) {
    KgKernel *kernel = verifier->kernel;
    KgType type = kg_type_of(kernel, value), wanted = kg_field_type(node, field);
    uint64_t bits;
    if (!verify_expr(verifier, node, field, value))
        return false;
    if (field->want == KG_WANT_INDEX ? !kg_is_integer(type) : wanted && type != wanted)
        return kg_refuse(
            verifier, node, "the %s of '%s' must be %s, not %s", field->key, kg_node_name(node),
            field->want == KG_WANT_INDEX ? "an integer" : kg_type_name(wanted), kg_type_name(type));
    if (field->want == KG_WANT_INDEX && field->flags & KG_FIELD_LAUNCH_TIME &&
        !kg_has(kernel, value, KG_HAS_NAME) && !kg_known_size(kernel, value, &bits))
        return kg_refuse(verifier, node, "'%s' must not be negative", field->key);
    return true;
}

bool kg_verify_is_dimension(Verifier *verifier, const KgNode *node, KgExpr name) {
    if (kg_symbol(verifier->kernel, name)->kind != KG_DIMENSION)
        return kg_refuse(verifier, node, "'%s' is not a dimension", name_of(verifier, name));
    return verify_defined(verifier, node, name);
}

static bool verify_name(Verifier *verifier, const KgNode *node, const KgField *field, KgExpr name) {
    const KgSymbol *symbol = kg_symbol(verifier->kernel, name);
    bool user = is_kind(verifier, name, KG_DIM_USER);
    bool lds = is_kind(verifier, name, KG_DIM_LDS) ||
               (is_kind(verifier, name, KG_DIM_LDS_VIEW) && node->kind != KG_DIM_LDS_VIEW);
    const struct {
        bool is;
        const char *noun;
    } wants[] = {
        [KG_WANT_POINTER] = {symbol->type == KG_POINTER, "a pointer"},
        [KG_WANT_USER] = {user, "a 'user'"},
        [KG_WANT_LDS] = {lds, "an 'lds'"},
        [KG_WANT_MEMORY] = {user || lds, "a 'user' or an 'lds'"},
        [KG_WANT_DIMENSION] = {symbol->kind == KG_DIMENSION, "a dimension"},
        [KG_WANT_LIFETIME] = {symbol->kind == KG_REGISTER || symbol->kind == KG_ARGUMENT,
                              "a register or a kernel argument"},
    };
    if (!wants[field->want].is)
        return kg_refuse(verifier, node, "'%s' needs %s here, and '%s' is not one",
                         kg_node_name(node), wants[field->want].noun, name_of(verifier, name));
    return verify_defined(verifier, node, name);
}

static bool verify_level(Verifier *verifier, const KgNode *node) {
    const KgKernel *kernel = verifier->kernel;
    if (kernel->launch && kg_node_is(node, KG_TENSOR_ONLY))
        return kg_refuse(verifier, node,
                         "'%s' belongs to the tensor level, and this kernel has a 'launch'",
                         kg_node_name(node));
    if (!kernel->launch && !kg_node_is(node, KG_TENSOR_ONLY | KG_EITHER_LEVEL))
        return kg_refuse(verifier, node, "'%s' needs a kernel with a 'launch'", kg_node_name(node));
    if (kg_needs_whole_wave(node) && !kg_wave_size(kernel))
        return kg_refuse(verifier, node, "'%s' needs 'wave=' in the 'launch'", kg_node_name(node));
    return true;
}

bool kg_verify_fields(Verifier *verifier, const KgNode *node, bool late) {
    if (!verify_level(verifier, node))
        return false;
    KG_FOR_EACH_FIELD (field, node) {
        bool names = field->shape == KG_SHAPE_NAME || field->shape == KG_SHAPE_NAMES;
        bool values = field->shape == KG_SHAPE_VALUE || field->shape == KG_SHAPE_VALUES;
        if (!(names || values) || late != !!(field->flags & KG_FIELD_LATE))
            continue;
        KgIds exprs = kg_field_exprs(node, field);
        if (!exprs.count && field->flags & KG_FIELD_REQUIRED)
            return kg_refuse(verifier, node, "'%s' lacks its %s", kg_node_name(node), field->key);
        KG_FOR_EACH (const KgExpr, expr, &exprs)
            if (!(names ? verify_name : verify_value)(verifier, node, field, *expr))
                return false;
    }
    return true;
}

bool kg_verify_count(Verifier *verifier, const KgNode *node, const char *what, KgExpr operand,
                     uint64_t count, bool broadcasts) {
    uint32_t actual = kg_element_count(verifier->kernel, operand);
    return actual == count || (actual == 1 && broadcasts) ||
           kg_refuse(verifier, node, "the %s of '%s' must have %llu element%s, not %u", what,
                     kg_node_name(node), (unsigned long long)count, count == 1 ? "" : "s", actual);
}
