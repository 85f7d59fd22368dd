// Which stores to global memory another wave is sure to see, by the memory models in LLVM's
// AMDGPUUsage. There are no caches here: each byte remembers its last store, and a load that the
// fences do not entitle to it gets a never-written value.
//
// The writer's side: the store has the scope, or it was complete (and written back, on chips that
// need that) when its workgroup made a later one that has. The reader's side: the load has the
// scope, or the cache has been invalidated since the store. Within a workgroup, gfx9 needs neither
// side, and only a workgroup that spans two compute units needs the reader's.
//
// A kernel with no fence, scope or atomic is not followed.
#include "sim/gfx/machine.h"

// It outlives its wave. The tickets are those of the last stores that others may see.
typedef struct Publisher {
    uint64_t workgroup;
    uint64_t shared, published; // with its workgroup, and with the device
} Publisher;

typedef struct Store {
    Access access;
    const Publisher *publisher;
    uint64_t time;
} Store;

typedef struct Visibility {
    uint64_t time;      // passes at each invalidation
    uint32_t **shadows; // of each buffer: for each byte, one more than the index of its last store
    KG_VECTOR(Store) stores;
} Visibility;

static Queue store_queue(const Machine *machine) {
    return is_on(machine->session, GFX9) ? LOAD_QUEUE : STORE_QUEUE;
}

static Visibility *visibility_of(Machine *machine) {
    KgArena *arena = machine->session->arena;
    if (!machine->visibility) {
        machine->visibility = KG_NEW(arena, Visibility);
        machine->visibility->shadows =
            KG_NEW_ARRAY(arena, uint32_t *, machine->dispatch->buffers.count);
    }
    return machine->visibility;
}

// The address is within a buffer. Without `create`, one that has no stores gives NULL.
static uint32_t *shadow_at(Machine *machine, uint64_t address, bool create) {
    KgBuffer *const *buffers = machine->dispatch->buffers.items;
    uint32_t index = 0;
    while (address - buffers[index]->address >= buffers[index]->size)
        index++;
    uint32_t **shadow = &visibility_of(machine)->shadows[index];
    if (!*shadow && create)
        *shadow = KG_NEW_ARRAY(machine->session->arena, uint32_t, buffers[index]->size);
    return *shadow ? *shadow + (address - buffers[index]->address) : NULL;
}

// gfx90a writes through to its one second-level cache. An atomic is carried out there, so it serves
// a workgroup whatever its scope.
static Scope scope_of(const Machine *machine, const Instruction *instruction) {
    Operation operation = instruction->opcode->operation;
    if (operation == STORE && is_on(machine->session, GFX90A))
        return DEVICE_SCOPE;
    bool serves_workgroup = operation == ATOMIC && !setting(machine->program, SPANS_UNITS);
    return (Scope)kg_max(instruction->scope, serves_workgroup ? ENGINE_SCOPE : UNIT_SCOPE);
}

// Returns one more than the index of the record of the present store. One that only repeats the
// store before it at the same place takes over that one's record.
static uint32_t present_store(Machine *machine, uint32_t previous) {
    Visibility *visibility = machine->visibility;
    Coherence *coherence = &machine->wave->coherence;
    if (!coherence->publisher) {
        coherence->publisher = KG_NEW(machine->session->arena, Publisher);
        coherence->publisher->workgroup = machine->workgroup->id;
    }
    Store store = {present_access(machine), coherence->publisher, visibility->time};
    uint32_t candidates[] = {visibility->stores.count, previous};
    for (unsigned i = 0; i < 2; i++) {
        if (!candidates[i])
            continue;
        Store *other = &visibility->stores.items[candidates[i] - 1];
        if (other->access.instruction == machine->instruction &&
            other->publisher == store.publisher && other->time == store.time &&
            other->access.ticket > store.publisher->shared) {
            *other = store;
            return candidates[i];
        }
    }
    KG_PUSH(machine->session->arena, &visibility->stores, store);
    return visibility->stores.count;
}

void kg_gfx_sim_record_store(Machine *machine, uint64_t address, unsigned size) {
    uint32_t *shadow = shadow_at(machine, address, true);
    uint32_t store = present_store(machine, *shadow);
    for (unsigned i = 0; i < size; i++)
        shadow[i] = store;
}

static bool is_visible(const Machine *machine, const Store *store) {
    const Publisher *writer = store->publisher;
    const Coherence *reader = &machine->wave->coherence;
    Scope written = scope_of(machine, store->access.instruction),
          read = scope_of(machine, machine->instruction);
    uint64_t ticket = store->access.ticket;
    if (writer->workgroup != machine->workgroup->id)
        return (written >= DEVICE_SCOPE || ticket <= writer->published) &&
               (read >= DEVICE_SCOPE || machine->workgroup->invalidated > store->time);
    return writer == reader->publisher || is_on(machine->session, GFX9) ||
           ((written >= ENGINE_SCOPE || ticket <= writer->shared) &&
            (read >= ENGINE_SCOPE || reader->invalidated > store->time ||
             !setting(machine->program, SPANS_UNITS)));
}

static const Store *stale_store(const Machine *machine, uint32_t index) {
    const Store *store = index ? &machine->visibility->stores.items[index - 1] : NULL;
    return store && !is_visible(machine, store) ? store : NULL;
}

// A compare-and-exchange loop may start from a stale value, so what atomics wrote is let through.
void kg_gfx_sim_hide_stale(Machine *machine, uint64_t address, unsigned size, uint8_t *unknown) {
    const uint32_t *shadow = shadow_at(machine, address, false);
    for (unsigned i = 0; shadow && i < size; i++) {
        const Store *store = stale_store(machine, shadow[i]);
        if (store && store->access.instruction->opcode->operation != ATOMIC) {
            unknown[i] = 0xff;
            machine->wave->coherence.stale_load = machine->instruction;
        }
    }
}

void kg_gfx_sim_require_fresh(Machine *machine, uint64_t address, unsigned size) {
    const uint32_t *shadow = shadow_at(machine, address, false);
    for (unsigned i = 0; shadow && i < size; i++) {
        const Store *store = stale_store(machine, shadow[i]);
        if (store)
            kg_gfx_sim_fault(
                machine, note_at(store->access.instruction, "the other access is here"),
                "this atomic may miss what another wave wrote: a scope or a fence is too narrow");
    }
}

// A wave's stores reach its workgroup in the end, so `all` is for when it ends or polls.
void kg_gfx_sim_share_stores(Machine *machine, bool all) {
    const Wave *wave = machine->wave;
    Publisher *publisher = wave->coherence.publisher;
    const uint64_t *counts = all || is_on(machine->session, GFX9) ? wave->issued : wave->completed;
    if (publisher)
        publisher->shared = kg_max(publisher->shared, counts[store_queue(machine)]);
}

// What other waves have shared with this one goes out with its own stores.
static void publish(Machine *machine) {
    const Wave *wave = machine->wave;
    Access write_back = wave->coherence.write_back;
    uint64_t own = wave->completed[store_queue(machine)];
    if (is_on(machine->session, WITH_WRITE_BACK)) {
        if (!write_back.instruction || is_pending(wave, write_back))
            return;
        own = write_back.ticket;
    }
    for (const Wave *other = machine->workgroup->waves;
         other < machine->workgroup->waves + machine->wave_count; other++) {
        Publisher *publisher = other->coherence.publisher;
        if (publisher)
            publisher->published =
                kg_max(publisher->published, other == wave ? own : publisher->shared);
    }
}

// It does not count while the load that it should follow is under way.
static void invalidate(Machine *machine) {
    Coherence *coherence = &machine->wave->coherence;
    Scope scope = machine->instruction->scope;
    if (scope == UNIT_SCOPE || is_pending(machine->wave, coherence->coherent_load))
        return;
    coherence->invalidated = ++visibility_of(machine)->time;
    if (scope >= DEVICE_SCOPE)
        machine->workgroup->invalidated = coherence->invalidated;
}

void kg_gfx_sim_order_memory(Machine *machine) {
    const Instruction *instruction = machine->instruction;
    Operation operation = instruction->opcode->operation;
    Coherence *coherence = &machine->wave->coherence;
    bool stores = operation == STORE || operation == ATOMIC;
    if (stores)
        kg_gfx_sim_share_stores(machine, false);
    if (!is_vector_memory(instruction->opcode->format))
        return;
    Scope scope = scope_of(machine, instruction);
    if (stores && scope >= DEVICE_SCOPE)
        publish(machine);
    else if (operation == WRITE_BACK && scope >= DEVICE_SCOPE)
        coherence->write_back = present_access(machine);
    else if (operation == INVALIDATE)
        invalidate(machine);
    if (operation == LOAD && scope != UNIT_SCOPE)
        coherence->coherent_load = present_access(machine);
}
