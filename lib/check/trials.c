#include "check/trials.h"

#include "check/order.h"
#include "check/values.h"
#include "run/muffle.h"

enum {
    FIRST_STEP_LIMIT = 1 << 14,
    STEP_LIMIT_GROWTH = 16,
    UNSIZED_ELEMENTS = 1 << 14, // of a buffer whose size does not follow from its dimensions
    LEAST_EDGE_ROUNDS = 3,      // with the ordinary run, one for each wave size
    MOST_EDGE_ROUNDS = 15,
    ROUNDS_BYTES = 1 << 16, // small buffers get more rounds, until they have had this many bytes
    LARGE_BYTES = 1 << 24,  // and large ones a single round
    WANTED_DRAWS = 3,
    MOST_DRAWS = 24,
};

typedef struct Maker {
    KgArena *arena;
    KgKernel *kernel;
    KgTrialOptions options;
    KgDrawer drawer;
    KgTrials trials;
    uint32_t wave;
    const char *problem; // why the last ordinary run did not finish, or NULL
} Maker;

// Goes round the sizes from the widest down.
static uint32_t next_wave(Maker *maker) {
    do
        maker->wave = maker->wave > 1 ? maker->wave / 2 : KG_DEFAULT_WAVE;
    while (!(maker->options.wave_sizes & maker->wave));
    return maker->wave;
}

static void give_unsized_buffer(Maker *maker, KgArguments *arguments) {
    KG_FOR_EACH (KgCommandArgument, argument, arguments) {
        if (argument->type != KG_POINTER || argument->array || argument->same_as)
            continue;
        KgType type = argument->pointee;
        argument->array = kg_array_create(maker->arena, type, UNSIZED_ELEMENTS);
        for (uint32_t i = 0; i < UNSIZED_ELEMENTS; i++) {
            uint32_t value = kg_random_below(&maker->drawer.random, type == KG_BOOL ? 2 : 5);
            value += type == KG_E8M0; // which has no zero
            kg_array_set(argument->array, i,
                         kg_is_float(type) ? kg_float_bits(type, value) : value);
        }
        return;
    }
}

static bool fill_buffers(Maker *maker, KgArguments *arguments, const KgTrial *trial) {
    const KgLaunch *launch = kg_launch_create(maker->arena, maker->kernel, arguments, trial->wave);
    if (!launch)
        return false;
    KgMuffle muffle = kg_muffle(maker->kernel->context);
    while (!kg_launch_fill_buffers(launch, 0))
        give_unsized_buffer(maker, arguments);
    kg_unmuffle(muffle);
    KG_FOR_EACH (KgCommandArgument, argument, arguments)
        if (trial->edge_values && argument->array && !argument->same_as)
            kg_draw_edge_array(&maker->drawer, argument->array);
    return true;
}

// Completes the trial and adds it. Returns why the kernel did not finish, or NULL.
static const char *attempt(Maker *maker, KgArguments *arguments, KgTrial trial) {
    KgMuffle muffle = kg_muffle(maker->kernel->context);
    if (fill_buffers(maker, arguments, &trial)) {
        KgArguments *expected = kg_arguments_copy(maker->arena, arguments);
        trial.inputs = arguments;
        trial.expected = expected;
        KgRunOptions options = {.wave = trial.wave, .step_limit = trial.step_limit};
        if (kg_interpret(maker->kernel, expected, options) == KG_OK) {
            kg_mark_unordered(maker->kernel, arguments, expected, options,
                              maker->options.tolerance);
            KG_PUSH(maker->arena, &maker->trials, trial);
        }
    }
    return kg_unmuffle(muffle).message;
}

// Edge values may keep a loop going for ever, so they get the limit that ordinary ones needed.
static bool add_ordinary_trial(Maker *maker, const KgArguments *scalars, uint64_t most_steps) {
    KgTrial trial = {.wave = next_wave(maker), .step_limit = kg_min(FIRST_STEP_LIMIT, most_steps)};
    for (;; trial.step_limit = kg_min(trial.step_limit * STEP_LIMIT_GROWTH, most_steps)) {
        maker->problem = attempt(maker, kg_arguments_copy(maker->arena, scalars), trial);
        if (!maker->problem || trial.step_limit == most_steps)
            return !maker->problem;
    }
}

static uint64_t count_edge_rounds(const KgArguments *arguments) {
    uint64_t bytes = 1;
    KG_FOR_EACH (const KgCommandArgument, argument, arguments)
        bytes += argument->array ? argument->array->buffer.size : 0;
    return bytes > LARGE_BYTES
               ? 1
               : kg_min(kg_max(ROUNDS_BYTES / bytes, LEAST_EDGE_ROUNDS), MOST_EDGE_ROUNDS);
}

static bool changes_a_buffer(const KgTrial *trial) {
    for (uint32_t i = 0; i < trial->inputs->count; i++) {
        const KgArray *before = trial->inputs->items[i].array,
                      *after = trial->expected->items[i].array;
        if (before && memcmp(before->buffer.bytes, after->buffer.bytes, before->buffer.size) != 0)
            return true;
    }
    return false;
}

// Returns whether any of them wrote something.
static bool add_trials(Maker *maker, const KgArguments *scalars, uint64_t most_steps) {
    uint32_t first = maker->trials.count;
    maker->wave = 0;
    if (!add_ordinary_trial(maker, scalars, most_steps))
        return false;
    KgTrial ordinary = KG_LAST(&maker->trials);
    uint64_t rounds = maker->options.ordinary_only ? 0 : count_edge_rounds(ordinary.inputs);
    for (uint64_t round = 0; round < rounds; round++) {
        KgArguments *arguments = kg_arguments_copy(maker->arena, scalars);
        if (round)
            kg_draw_edge_scalars(&maker->drawer, arguments);
        if (round % 3 == 1)
            kg_share_buffers(maker->kernel, arguments);
        attempt(maker, arguments,
                (KgTrial){.wave = next_wave(maker),
                          .step_limit = ordinary.step_limit,
                          .edge_values = true});
    }
    for (uint32_t i = first; i < maker->trials.count; i++)
        if (changes_a_buffer(&maker->trials.items[i]))
            return true;
    return false;
}

static void warn_of_nothing(const Maker *maker, const char *what) {
    KgContext *context = maker->kernel->context;
    kg_report(context, KG_WARNING, maker->options.location,
              "checking %s on %s proves nothing: %s%s", kg_name_text(context, maker->kernel->name),
              what, maker->problem ? "before any pass, " : "it wrote nothing that changed a buffer",
              maker->problem ? maker->problem : "");
}

static void add_drawn_trials(Maker *maker) {
    uint32_t useful = 0, draws = maker->drawer.size_count ? MOST_DRAWS : 1;
    uint64_t most_steps = maker->options.step_limit;
    for (uint32_t draw = 0; draw < draws && useful < WANTED_DRAWS; draw++) {
        KgArguments *scalars = kg_arguments_create(maker->arena, maker->kernel);
        maker->drawer.random = (KgRandom){draw}; // the same with edge values and without
        kg_draw_scalars(&maker->drawer, scalars, draw % 3 == 2);
        useful += add_trials(maker, scalars, most_steps);
        if (maker->problem) // perhaps an endless loop, which must not be waited for each time
            most_steps = kg_min(most_steps, FIRST_STEP_LIMIT);
    }
    if (!useful)
        warn_of_nothing(maker, "drawn arguments");
}

KgTrials kg_make_trials(KgArena *arena, KgKernel *kernel, KgTrialOptions options) {
    Maker maker = {arena, kernel, options, .drawer = kg_drawer_create(arena, kernel)};
    for (uint32_t i = 0; i < kernel->samples.count; i++) {
        KgArguments *scalars = kg_arguments_create(arena, kernel);
        maker.drawer.random = (KgRandom){0}; // so that a sample does not depend on the others
        kg_arguments_take_sample(scalars, kernel, i);
        kg_draw_scalars(&maker.drawer, scalars, false);
        if (!add_trials(&maker, scalars, options.step_limit))
            warn_of_nothing(&maker, kg_format(arena, "sample %u", i + 1));
    }
    if (!kernel->samples.count)
        add_drawn_trials(&maker);
    return maker.trials;
}
