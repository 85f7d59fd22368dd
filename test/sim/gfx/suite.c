#include "test/sim/gfx/suite.h"

const char *test_chip = "gfx942";

KgSimulation prepare_simulation(const char *text, uint32_t workitems) {
    KgDispatch *dispatch = KG_NEW(test_context->arena, KgDispatch);
    *dispatch = create_dispatch(test_context->arena, test_chip,
                                (Shape){{1, 1}, {workitems, 1}, 7, 256, 256});
    for (unsigned i = 0; i < 1024; i++)
        dispatch->buffers.items[0]->bytes[i] = (uint8_t)i;
    return (KgSimulation){
        .chip = test_chip, .assembly = test_source(text), .dispatch = dispatch, .step_limit = 1000};
}

KgStatus run_body(const char *body, uint32_t workitems) {
    KgSimulation simulation =
        prepare_simulation(wrap(test_context->arena, test_chip, body), workitems);
    return kg_simulate_gfx(test_context, &simulation);
}

static void reset_chip(void) {
    test_chip = "gfx942";
}

void test_register(TCase *tests) {
    tcase_add_checked_fixture(tests, reset_chip, NULL);
    register_values(tests);
    register_faults(tests);
    register_wait_states(tests);
    register_chips(tests);
    register_files(tests);
}
