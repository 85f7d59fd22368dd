// Races: two waves touch one byte, one of them writing, and neither access happens before the
// other.
//
// Each cell of memory remembers its last write and the reads since. An access happens before the
// present one if the same wave made it, if a barrier of their workgroup came in between, or if the
// present wave has heard of it. Waves hear through events: a scoped store is a release that carries
// all its wave has done and heard, and a scoped load of that cell acquires it. So the verdict does
// not depend on the order in which waves happen to run. An atomic reads and writes, and stays among
// the readers; without a scope it carries no news, but hands on the release that it overwrites.
#include "interp/machine.h"

typedef struct Access {
    uint32_t wave; // its id; 0 for no access
    uint32_t time;
    KgLocation location;
    uint8_t lane, scope; // the waves with whose scoped accesses it does not race
    bool updates;        // it is an atomic
} Access;

typedef struct Reader {
    Access access;
    uint32_t next;
} Reader;

typedef struct Cell {
    Access write;
    uint32_t readers; // a list, the latest first
    uint32_t release; // the event of the write, if it had a scope
    bool updated;     // some of the readers may be atomics
    bool guarded;     // some may race with a write of device scope
} Cell;

// A release has a wave; a barrier has none; an event without barrier times only joins others.
typedef struct Event {
    uint32_t wave, time;
    uint32_t *barrier_times; // by storage, in its workgroup
    KgIds earlier;
    uint32_t search;
} Event;

typedef struct Races {
    uint32_t now; // advances at each barrier and release
    bool has_scopes;
    KG_VECTOR(Reader) readers;
    uint32_t free_readers;
    KG_VECTOR(Event) events;
    uint32_t release; // of the store at hand
    KgMap acquired;   // pairs of a wave and a release
    KgIds stack;
    uint32_t search;
    struct {
        uint32_t heard;
        const Storage *storage;
        Access access;
    } last_found;
} Races;

static void find_scope(void *data, KgNode *node) {
    *(bool *)data |= kg_node_is(node, KG_LOADS | KG_STORES) && node->access.scope;
}

void kg_interp_prepare_races(Machine *machine) {
    Races *races = machine->races = KG_NEW(machine->arena, Races);
    KG_EXTEND(machine->arena, &races->readers, 1);
    KG_EXTEND(machine->arena, &races->events, 1);
    kg_visit_nodes(&machine->kernel->control, find_scope, &races->has_scopes);
}

void kg_interp_create_cells(Machine *machine, Storage *storage) {
    storage->cells = KG_NEW_ARRAY(machine->arena, Cell, (storage->size >> storage->cell_shift) + 1);
}

static bool in_workgroup(const Machine *machine, uint32_t wave_id) {
    return wave_id - (machine->wave->id - (uint32_t)machine->wave->index) < machine->wave_count;
}

static uint32_t add_event(Machine *machine, Event event, const Workgroup *workgroup) {
    if (workgroup)
        event.barrier_times = KG_NEW_ARRAY(machine->arena, uint32_t, machine->storages.count);
    for (uint32_t i = 0; workgroup && i < machine->storages.count; i++)
        event.barrier_times[i] = workgroup->storages[i].barrier_time;
    KG_PUSH(machine->arena, &machine->races->events, event);
    return machine->races->events.count - 1;
}

static void hear(Machine *machine, Wave *wave, uint32_t news) {
    Event both = {.time = machine->races->now};
    KG_PUSH(machine->arena, &both.earlier, wave->heard);
    KG_PUSH(machine->arena, &both.earlier, news);
    wave->heard = add_event(machine, both, NULL);
}

static bool releases(const Machine *machine, const Event *event, const Access *access,
                     size_t storage) {
    return event->wave == access->wave ||
           (event->wave && access->time < event->barrier_times[storage] &&
            (event->wave - 1) / machine->wave_count == (access->wave - 1) / machine->wave_count);
}

static bool search_events(Machine *machine, const Access *access, size_t storage) {
    Races *races = machine->races;
    races->search++;
    races->stack.count = 0;
    KG_PUSH(machine->arena, &races->stack, machine->wave->heard);
    while (races->stack.count) {
        Event *event = &races->events.items[KG_POP(&races->stack)];
        if (event->search == races->search || event->time <= access->time)
            continue;
        event->search = races->search;
        if (releases(machine, event, access, storage))
            return true;
        if (!event->wave && event->barrier_times && event->barrier_times[storage] != event->time)
            continue; // a barrier for other memories
        KG_FOR_EACH (const uint32_t, earlier, &event->earlier)
            KG_PUSH(machine->arena, &races->stack, *earlier);
    }
    return false;
}

static bool has_heard_of(Machine *machine, const Storage *storage, const Access *access) {
    Races *races = machine->races;
    if (races->last_found.heard == machine->wave->heard && races->last_found.storage == storage &&
        races->last_found.access.wave == access->wave &&
        races->last_found.access.time >= access->time)
        return true;
    if (!search_events(machine, access, (size_t)(storage - machine->wave->workgroup->storages)))
        return false;
    races->last_found.heard = machine->wave->heard;
    races->last_found.storage = storage;
    races->last_found.access = *access;
    return true;
}

// What other workgroups did in shared memory is left over from before this one started.
static inline bool happens_before(Machine *machine, const Storage *storage, const Access *access) {
    if (!access->wave || access->wave == machine->wave->id)
        return true;
    if (in_workgroup(machine, access->wave) ? access->time < storage->barrier_time : storage->local)
        return true;
    return machine->wave->heard && has_heard_of(machine, storage, access);
}

// Whether each access has a scope that takes in the other's wave.
static bool scopes_meet(const Machine *machine, const Access *earlier, const Access *present) {
    return kg_min(earlier->scope, present->scope) >=
           (in_workgroup(machine, earlier->wave) ? KG_SCOPE_WORKGROUP : KG_SCOPE_DEVICE);
}

static uint64_t element_at(const Machine *machine, const Storage *storage, const Cell *cell) {
    return ((uint64_t)(cell - storage->cells) << storage->cell_shift) * 8 /
           kg_memory_bits(machine->node->type);
}

static _Noreturn void fault_race(Machine *machine, const Storage *storage, const Cell *cell,
                                 const Access *earlier, const Access *present) {
    const char *verb = earlier == &cell->write || earlier->updates ? "writes" : "reads";
    kg_interp_report(machine, present->lane,
                     "a race on element %" PRIu64 " of '%s': another wave %s it, and no %s orders "
                     "the two",
                     element_at(machine, storage, cell), name_of(machine, storage->name), verb,
                     in_workgroup(machine, earlier->wave) ? "barrier or scope" : "device scope");
    kg_note(machine->kernel->context, earlier->location, "%s %s it here",
            kg_interp_work_item(machine, earlier->wave, earlier->lane), verb);
    kg_interp_stop(machine);
}

static void drop_reader(Races *races, uint32_t *link) {
    uint32_t reader = *link;
    *link = races->readers.items[reader].next;
    races->readers.items[reader].next = races->free_readers;
    races->free_readers = reader;
}

static void add_reader(Machine *machine, const Storage *storage, Cell *cell, const Access *access) {
    Races *races = machine->races;
    cell->updated |= access->updates;
    cell->guarded |= access->scope != KG_SCOPE_DEVICE;
    while (cell->readers &&
           happens_before(machine, storage, &races->readers.items[cell->readers].access))
        drop_reader(races, &cell->readers);
    // Without scopes, a write that races with a third reader races with one of the first two.
    if (!races->has_scopes && races->readers.items[cell->readers].next)
        return;
    if (!races->free_readers) {
        races->free_readers = races->readers.count;
        KG_PUSH(machine->arena, &races->readers, (Reader){0});
    }
    uint32_t reader = races->free_readers;
    races->free_readers = races->readers.items[reader].next;
    races->readers.items[reader] = (Reader){*access, cell->readers};
    cell->readers = reader;
}

static void acquire(Machine *machine, uint32_t release) {
    uint64_t pair = kg_map_pair(machine->wave->id, release);
    if (!kg_map_get(&machine->races->acquired, pair))
        hear(machine, machine->wave, release);
    kg_map_put(machine->arena, &machine->races->acquired, pair, 1);
}

// Atomics do not follow one another, so a read must come after each, not just the last.
static void check_updates(Machine *machine, const Storage *storage, Cell *cell,
                          const Access *access) {
    const Reader *readers = machine->races->readers.items;
    cell->updated = false;
    for (uint32_t next = cell->readers; next; next = readers[next].next) {
        const Access *earlier = &readers[next].access;
        cell->updated |= earlier->updates;
        if (earlier->updates && !scopes_meet(machine, earlier, access) &&
            !happens_before(machine, storage, earlier))
            fault_race(machine, storage, cell, earlier, access);
    }
}

static void read_cell(Machine *machine, const Storage *storage, Cell *cell, const Access *access) {
    if (storage->local && !in_workgroup(machine, cell->write.wave))
        FAULT(machine, access->lane,
              "it reads element %" PRIu64 " of '%s', which was never written, or is written by "
              "another wave with no barrier in between",
              element_at(machine, storage, cell), name_of(machine, storage->name));
    if (access->scope && scopes_meet(machine, &cell->write, access)) {
        if (machine->node->access.scope)
            acquire(machine, cell->release);
    } else if (!happens_before(machine, storage, &cell->write)) {
        fault_race(machine, storage, cell, &cell->write, access);
    }
    if (cell->updated && access->scope != KG_SCOPE_DEVICE)
        check_updates(machine, storage, cell, access);
    add_reader(machine, storage, cell, access);
}

static uint32_t release(Machine *machine) {
    Races *races = machine->races;
    if (!races->release) {
        Event event = {.wave = machine->wave->id, .time = races->now + 1};
        KG_PUSH(machine->arena, &event.earlier, machine->wave->heard);
        races->release = add_event(machine, event, machine->wave->workgroup);
    }
    return races->release;
}

static void write_cell(Machine *machine, const Storage *storage, Cell *cell, const Access *access) {
    Races *races = machine->races;
    if (!(access->scope && scopes_meet(machine, &cell->write, access)) &&
        !happens_before(machine, storage, &cell->write))
        fault_race(machine, storage, cell, &cell->write, access);
    bool may_race = cell->guarded || access->scope != KG_SCOPE_DEVICE;
    for (uint32_t *link = &cell->readers; may_race && *link;) {
        Reader *reader = &races->readers.items[*link];
        bool is_own =
            access->updates && reader->access.updates && reader->access.wave == access->wave;
        if (!is_own && happens_before(machine, storage, &reader->access))
            drop_reader(races, link);
        else if (scopes_meet(machine, &reader->access, access))
            link = &reader->next;
        else
            fault_race(machine, storage, cell, &reader->access, access);
    }
    cell->write = *access;
    cell->release = machine->node->access.scope ? release(machine)
                    : access->updates           ? cell->release
                                                : 0;
}

void kg_interp_touch(Machine *machine, Storage *storage, uint64_t offset, uint32_t size,
                     uint64_t lane, bool writes) {
    const KgNode *node = machine->node;
    bool updates = node->kind == KG_OP_ATOMIC;
    Access access = {machine->wave->id,
                     machine->races->now,
                     node->location,
                     (uint8_t)lane,
                     updates && !node->access.scope ? KG_SCOPE_DEVICE : node->access.scope,
                     updates};
    Cell *last = &storage->cells[(offset + size - 1) >> storage->cell_shift];
    for (Cell *cell = &storage->cells[offset >> storage->cell_shift]; cell <= last; cell++)
        if (writes)
            write_cell(machine, storage, cell, &access);
        else
            read_cell(machine, storage, cell, &access);
}

void kg_interp_finish_access(Machine *machine) {
    const KgNode *node = machine->node;
    machine->wave->polled |= node->result && (node->access.scope || node->kind == KG_OP_ATOMIC);
    machine->races->now += machine->races->release != 0;
    machine->races->release = 0;
}

void kg_interp_pass_barrier(Machine *machine, Workgroup *workgroup, const KgNode *barrier) {
    Event meeting = {.time = ++machine->races->now};
    for (uint32_t i = 0; !barrier->names.count && i < machine->storages.count; i++)
        workgroup->storages[i].barrier_time = meeting.time;
    KG_FOR_EACH (const KgExpr, name, &barrier->names)
        workgroup->storages[machine->memories[kg_symbol_id(machine->kernel, *name)].storage]
            .barrier_time = meeting.time;
    for (uint32_t i = 0; i < machine->wave_count; i++)
        if (workgroup->waves[i].heard)
            KG_PUSH(machine->arena, &meeting.earlier, workgroup->waves[i].heard);
    if (!meeting.earlier.count)
        return;
    uint32_t news = add_event(machine, meeting, workgroup);
    for (uint32_t i = 0; i < machine->wave_count; i++)
        hear(machine, &workgroup->waves[i], news);
}
