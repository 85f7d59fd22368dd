// compare CHIP KERNEL.s REFERENCE.so: runs a kernel on the simulator, and the reference in the same
// OpenCL file on the host. lit-tests/sim/gfx/Inputs/kernel.h describes such a file.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/random.h"
#include "test/sim/gfx/launch.h"

enum { MISMATCH = 3 };

// Half are values at the edges of the integer and floating-point types, or small.
static uint32_t random_word(KgRandom *random) {
    static const uint32_t edges[] = {
        0,          0,          1,          2,          31,         32,         64,
        0xff,       0x7fff,     0x8000,     0xffff,     0x7fffffff, 0x80000000, 0x80000001,
        0xffffffff, 0xffffffff, 0xfffffffe, 0x3f800000, 0xbf000000, 0x007fffff, 0x00800000,
        0x7f7fffff, 0x7f800000, 0xff800000, 0x7fc00000, 0x4f000000, 0x477ff000, 0x33000000,
        0x7ff00000, 0x7fefffff, 0x00100000, 0x3ff00000, 0x7c00fc00, 0x7e000001, 0x3c007bff};
    uint32_t word = (uint32_t)kg_random_next(random);
    switch (kg_random_below(random, 4)) {
    case 0:
        return edges[kg_random_below(random, KG_COUNT_OF(edges))];
    case 1:
        return word >> kg_random_below(random, 32);
    default:
        return word;
    }
}

static _Noreturn void give_up(const char *what) {
    fprintf(stderr, "cannot load %s\n", what);
    exit(EXIT_FAILURE);
}

static const KgSource *read_source(KgContext *context, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        give_up(path);
    KgText text = {.arena = context->arena};
    char piece[4096];
    for (size_t size; (size = fread(piece, 1, sizeof piece, file));)
        kg_text_append(&text, piece, size);
    fclose(file);
    return kg_source_add(context, path, kg_text_string(&text), text.size);
}

static int compare_words(const uint32_t *found, const uint32_t *expected, uint32_t count) {
    uint32_t nonzero = 0;
    for (uint32_t i = 0; i < count; i++) {
        nonzero += expected[i] != 0;
        if (found[i] != expected[i]) {
            fprintf(stderr, "out[%u] is 0x%08x, not 0x%08x\n", i, found[i], expected[i]);
            return MISMATCH;
        }
    }
    printf("%u words agree, %u of them not zero\n", count, nonzero);
    return nonzero ? EXIT_SUCCESS : MISMATCH;
}

static int compare(KgContext *context, const char *chip, const KgSource *assembly, void *library) {
    const Shape *shape = dlsym(library, "shape");
    void (*prepare)(uint32_t *), (*reference)(const uint32_t *, uint32_t *, uint32_t);
    *(void **)&prepare = dlsym(library, "prepare");
    *(void **)&reference = dlsym(library, "reference");
    if (!shape || !reference)
        give_up("the shape and the reference");
    KgDispatch dispatch = create_dispatch(context->arena, chip, *shape);
    KgRandom random = {1};
    for (uint32_t i = 0; i < shape->in_words; i++)
        words_of(&dispatch, 0)[i] = random_word(&random);
    if (prepare)
        prepare(words_of(&dispatch, 0));
    uint32_t *expected = KG_NEW_ARRAY(context->arena, uint32_t, shape->out_words);
    reference(words_of(&dispatch, 0), expected, shape->n);
    KgText report = {.arena = context->arena};
    KgStatus status = kg_simulate_gfx(context, &(KgSimulation){.chip = chip,
                                                               .assembly = assembly,
                                                               .dispatch = &dispatch,
                                                               .step_limit = 10000000,
                                                               .statistics = &report});
    kg_render_diagnostics(context, &report, "compare", false);
    fputs(kg_text_string(&report), status ? stderr : stdout);
    return status ? (int)status : compare_words(words_of(&dispatch, 1), expected, shape->out_words);
}

int main(int argc, char **argv) {
    void *library = argc == 4 ? dlopen(argv[3], RTLD_NOW) : NULL;
    KgContext *context = kg_context_create();
    if (!library || !context)
        give_up("the reference; usage: compare CHIP KERNEL.s REFERENCE.so");
    int status = compare(context, argv[1], read_source(context, argv[2]), library);
    kg_context_destroy(context);
    return status;
}
