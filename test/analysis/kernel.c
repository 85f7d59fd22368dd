#include "test/analysis/kernel.h"

#include "analysis/verify.h"
#include "grammar/parse.h"

KgKernel *test_kernel(const KgSource *source) {
    KgModule *module = kg_parse(test_context, source);
    ck_assert_msg(module && kg_verify_module(module), "%s", test_diagnostics());
    return module->kernels.items[0];
}

static void walk_region(KgSymbolic *symbolic, KgKernel *kernel, const KgRegion *region,
                        TestVisitor *visit, void *data) {
    KG_FOR_EACH (KgNode *const, node, region) {
        const KgRegion *inner;
        if (!kg_node_region(*node, 0))
            visit(data, symbolic, kernel, *node);
        for (unsigned index = 0; (inner = kg_node_region(*node, index)); index++) {
            kg_symbolic_enter(symbolic, *node, inner);
            walk_region(symbolic, kernel, inner, visit, data);
            kg_symbolic_leave(symbolic);
        }
    }
}

void test_walk(KgKernel *kernel, TestVisitor *visit, void *data) {
    KgArena *arena = kg_arena_create(test_context);
    walk_region(kg_symbolic_create(kernel, arena, 0), kernel, &kernel->control, visit, data);
    kg_arena_destroy(arena);
}

void test_register(TCase *tests) {
    test_register_facts(tests);
    test_register_access(tests);
    test_register_properties(tests);
}
