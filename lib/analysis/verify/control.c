// The control graph: what each operation writes, and the regions inside it.
#include "analysis/verify/verifier.h"
#include "ir/evaluate.h"

static bool verify_permutation(Verifier *verifier, const KgNode *node) {
    const KgIds *permute = &node->allocate.permute;
    KgIds first = kg_register_permutation(verifier->kernel, node->result);
    uint32_t count = kg_symbol(verifier->kernel, node->result)->count;
    if (permute->count != first.count ||
        (first.count &&
         memcmp(first.items, permute->items, first.count * sizeof *first.items) != 0))
        return kg_refuse(verifier, node, "'%s' must keep the 'permute' of its first definition",
                         name_of(verifier, node->result));
    bool taken[KG_MAX_REGISTER_COUNT];
    memset(taken, 0, permute->count == count ? count : 0);
    KG_FOR_EACH (const uint32_t, slot, permute) {
        if (permute->count != count || *slot >= count || taken[*slot])
            return kg_refuse(verifier, node, "'permute' must list each slot from 0 to %u once",
                             count - 1);
        taken[*slot] = true;
    }
    return true;
}

static bool verify_destination(Verifier *verifier, const KgNode *node) {
    const KgSymbol *symbol = kg_symbol(verifier->kernel, node->result);
    const char *name = name_of(verifier, node->result);
    KgRegisterClass wanted = kg_result_class(node);
    bool scalar = symbol->register_class == KG_SGPR;
    if (symbol->kind != KG_REGISTER &&
        (!is_kind(verifier, node->result, KG_DIM_FOR_LOOP) || node->kind == KG_OP_ALLOCATE))
        return kg_refuse(verifier, node, "'%s' is not a register, so '%s' cannot write it", name,
                         kg_node_name(node));
    uint32_t id = kg_symbol_id(verifier->kernel, node->result);
    if (id < verifier->bindings.values.count && verifier->bindings.values.items[id])
        return kg_refuse(verifier, node,
                         "'%s' cannot be written where 'unroll' or 'set_coordinate' gives it",
                         name);
    if (symbol->type != kg_result_type(node))
        return kg_refuse(verifier, node, "'%s' holds %s, and '%s' gives %s", name,
                         kg_type_name(symbol->type), kg_node_name(node),
                         kg_type_name(kg_result_type(node)));
    if (!kg_node_is(node, KG_LOADS) && wanted != KG_VGPR && (wanted == KG_SGPR) != scalar)
        return kg_refuse(verifier, node, "'%s' was first defined as a %s register", name,
                         scalar ? "scalar" : "per-lane");
    if (scalar && (kg_needs_whole_wave(node) || kg_node_is(node, KG_ACROSS_LANES | KG_STORES)))
        return kg_refuse(verifier, node, "'%s' cannot write the scalar register '%s'",
                         kg_node_name(node), name);
    if (symbol->count > KG_MAX_REGISTER_COUNT)
        return kg_refuse(verifier, node, "a register has at most %d elements",
                         KG_MAX_REGISTER_COUNT);
    return node->result == symbol->expr || kg_verify_part(verifier, node, node->result);
}

static bool verify_result(Verifier *verifier, const KgNode *node) {
    KgKernel *kernel = verifier->kernel;
    if (!verify_destination(verifier, node))
        return false;
    uint32_t count = kg_result_count(kernel, node);
    if (node->kind == KG_OP_ASSIGN && !node->assign.count && count == 1)
        return true;
    if (count && !kg_verify_count(verifier, node, "result", node->result, count, false))
        return false;
    if (node->kind == KG_OP_ASSIGN)
        return kg_verify_count(verifier, node, "value", node->assign.value, count, true);
    if (node->kind != KG_OP_ALLOCATE)
        return true;
    if (kg_term(kernel, node->result).op == KG_PART)
        return kg_refuse(verifier, node, "'allocate' takes a whole register, not a part");
    return verify_permutation(verifier, node);
}

// Most statements assign one operation on registers of one element to another such register.
static bool is_plain_assignment(const Verifier *verifier, const KgNode *node) {
    const KgKernel *kernel = verifier->kernel;
    if (node->kind != KG_OP_ASSIGN || node->assign.count || node->assign.register_class ||
        !kernel->launch)
        return false;
    const KgTerm *terms = kernel->terms.items, *value = &terms[node->assign.value],
                 *result = &terms[node->result];
    if (value->op <= KG_PART || value->flags != KG_HAS_REGISTER || value->type != node->type ||
        result->op != KG_SYMBOL || result->flags != KG_HAS_REGISTER || result->type != node->type)
        return false;
    for (unsigned i = 0; i < kg_operators[value->op].arity; i++) {
        KgExpr operand = value->operands[i];
        if (terms[operand].op != KG_CONSTANT &&
            (terms[operand].op != KG_SYMBOL || !verifier->defined[kg_symbol_id(kernel, operand)]))
            return false;
    }
    return !kg_type_error(kernel, node->assign.value);
}

static bool verify_exchange(Verifier *verifier, const KgNode *node) {
    uint32_t wave = kg_wave_size(verifier->kernel), width = node->across.width;
    if (!width || width > wave || wave % width)
        return kg_refuse(verifier, node, "'width' must divide the wave size, which is %u", wave);
    uint32_t count = kg_element_count(verifier->kernel, node->across.value);
    return count % (wave / width) == 0 ||
           kg_refuse(verifier, node,
                     "the wave has %u groups of %u lanes, so the value needs a multiple of %u "
                     "elements, not %u",
                     wave / width, width, wave / width, count);
}

static bool verify_operation(Verifier *verifier, const KgNode *node) {
    bool matrix =
        node->kind == KG_OP_MULTIPLY || node->kind == KG_OP_DPAS || node->kind == KG_OP_DPASW;
    if (matrix && !kg_accumulator_type(node->type))
        return kg_refuse(verifier, node, "'%s' takes floats or 8-bit integers, not %s",
                         kg_node_name(node), kg_type_name(node->type));
    if (!kg_verify_fields(verifier, node, false))
        return false;
    if (kg_node_is(node, KG_LOADS | KG_STORES) && !kg_verify_access(verifier, node))
        return false;
    if (node->kind == KG_OP_EXCHANGE && !verify_exchange(verifier, node))
        return false;
    if (node->kind == KG_OP_REDUCE && !(kg_types[node->type].family & KG_NUMBERS))
        return kg_refuse(verifier, node, "'reduce' does not take %s", kg_type_name(node->type));
    if (matrix && !kg_verify_matrix(verifier, node))
        return false;
    if (!verifier->kernel->launch && !kg_verify_tensor(verifier, node))
        return false;
    return !node->result || verify_result(verifier, node);
}

static void verify_unroll(Verifier *verifier, const KgNode *node) {
    KgKernel *kernel = verifier->kernel;
    KgExpr dimension = node->group.dimension;
    uint64_t size, copies = verifier->copies;
    if (!kg_known_size(kernel, kg_dimension_size(kernel, dimension, kg_wave_size(kernel)), &size) ||
        !size || size > KG_MAX_UNROLL_SIZE) {
        kg_refuse(verifier, node, "'unroll' needs a constant size from 1 to %d, and '%s' has none",
                  KG_MAX_UNROLL_SIZE, name_of(verifier, dimension));
        return;
    }
    // Only moving parts make one copy of the body differ from the next.
    bool each = kg_has_moving_parts(kernel, &node->group.body);
    KgExpr outer = kg_bind(&verifier->bindings, dimension, dimension);
    verifier->unrolled += copies * size;
    verifier->copies *= each ? 1 : size;
    for (uint64_t value = 0;
         value < (each ? size : 1) && verifier->unrolled <= KG_MAX_UNROLLED_OPERATIONS; value++) {
        if (each)
            kg_bind(&verifier->bindings, dimension, kg_constant(kernel, KG_U32, value));
        verifier->unrolling++;
        kg_verify_region(verifier, &node->group.body);
        verifier->unrolling--;
    }
    verifier->copies = copies;
    kg_bind(&verifier->bindings, dimension, outer);
    if (verifier->unrolled > KG_MAX_UNROLLED_OPERATIONS && !verifier->refused.count)
        kg_refuse(verifier, node, "unrolling gives more than %d operations",
                  KG_MAX_UNROLLED_OPERATIONS);
}

static void verify_regions(Verifier *verifier, const KgNode *node) {
    if (node->kind == KG_OP_UNROLL) {
        verify_unroll(verifier, node);
        return;
    }
    bool binds = node->kind == KG_OP_SET_COORDINATE;
    KgExpr outer = binds ? kg_bind_coordinate(&verifier->bindings, node) : 0;
    const KgRegion *region;
    for (unsigned index = 0; (region = kg_node_region(node, index)); index++)
        kg_verify_region(verifier, region);
    if (binds)
        kg_bind(&verifier->bindings, node->group.dimension, outer);
    kg_verify_fields(verifier, node, true);
}

static void define_result(void *data, KgNode *node) {
    Verifier *verifier = data;
    if (node->result)
        verifier->defined[kg_symbol_id(verifier->kernel, node->result)] = true;
}

static void verify_node(Verifier *verifier, KgNode *node) {
    bool valid = is_plain_assignment(verifier, node) || verify_operation(verifier, node);
    define_result(verifier, node);
    verifier->unrolled += verifier->unrolling ? verifier->copies : 0;
    if (!kg_has_regions(node))
        return;
    if (verifier->depth > KG_MAX_NESTING)
        kg_refuse(verifier, node, "regions nest more than %d deep", KG_MAX_NESTING);
    else if (valid)
        verify_regions(verifier, node);
    // What a refused operation's regions define must not be missed further down.
    const KgRegion *region;
    for (unsigned index = 0; verifier->refused.count && (region = kg_node_region(node, index));
         index++)
        kg_visit_nodes(region, define_result, verifier);
}

void kg_verify_region(Verifier *verifier, const KgRegion *region) {
    bool ordered = false;
    uint32_t refused = verifier->refused.count;
    verifier->depth++;
    KG_FOR_EACH (KgNode *const, node, region) {
        verify_node(verifier, *node);
        ordered |= (*node)->order != NULL;
    }
    verifier->depth--;
    if (ordered && !refused && !verifier->refused.count)
        kg_verify_order(verifier, region);
}
