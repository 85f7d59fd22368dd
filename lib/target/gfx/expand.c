// Expansion: turns allocated code into the instructions that are printed, each with one value for
// each operand of its assembly. Markers become labels and branches, and the uses of SCC, VCC and
// EXEC that selection hid come to light. The result is no longer in SSA form.
#include "target/gfx/expander.h"

enum {
    DEBUG_TRAP = 2, // the id of llvm.trap in the HSA trap handler's ABI
    MAX_MASKED_RUN = 32,
    LOGIC_DEPTH = 3,
};

static KgValue mask_at(Expander *expander, unsigned physical) {
    return kg_gfx_register(expander, SCALAR, physical, mask_size(expander->machine));
}

static KgInstruction *create(Expander *expander, Opcode opcode, const KgValue *values) {
    const OpcodeRow *row = &kg_gfx_opcodes[opcode];
    KgInstruction model = {.opcode = opcode,
                           .location = expander->location,
                           .result_count = strlen(row->results),
                           .operand_count = strlen(row->operands)};
    KgInstruction *instruction = kg_instruction_create(expander->machine, &model);
    memcpy(instruction->values, values, value_count(instruction) * sizeof *values);
    return instruction;
}

static void append(Expander *expander, KgInstruction *instruction) {
    if (instruction->opcode == LABEL)
        expander->page = 0;
    if (instruction->opcode == LABEL || writes_scc(instruction))
        expander->scc_setter = instruction->opcode == LABEL ? NULL : instruction;
    KG_PUSH(expander->arena, &expander->out, instruction);
}

static void widen_exec(Expander *expander) {
    if (!expander->mask)
        return;
    KgValue values[MAX_SLOTS] = {mask_at(expander, EXEC), mask_at(expander, VCC)};
    append(expander, create(expander, S_MOV_MASK, values));
    KG_LAST(&expander->out)->location = 0;
    expander->mask = 0;
}

// A move that the masked accesses do not depend on goes before them, so that the next can join.
static bool slip_before_mask(Expander *expander, KgInstruction *move) {
    KgCode *out = &expander->out;
    uint32_t first = expander->masked_from;
    if (move->opcode != V_MOV_B32 || out->count - first > MAX_MASKED_RUN)
        return false;
    for (uint32_t place = first; place < out->count; place++) {
        const KgInstruction *other = out->items[place];
        if (overlaps_any(expander->machine, move->values[0], other->values, value_count(other)) ||
            overlaps_any(expander->machine, move->values[1], other->values, other->result_count))
            return false;
    }
    KG_PUSH(expander->arena, out, move);
    memmove(out->items + first + 1, out->items + first, (out->count - 1 - first) * sizeof move);
    out->items[expander->masked_from++] = move;
    return true;
}

static KgInstruction *put_unmasked(Expander *expander, KgInstruction *instruction) {
    if (!expander->mask || !slip_before_mask(expander, instruction)) {
        widen_exec(expander);
        append(expander, instruction);
    }
    return instruction;
}

KgInstruction *kg_gfx_put(Expander *expander, Opcode opcode, const KgValue *values) {
    return put_unmasked(expander, create(expander, opcode, values));
}

static KgInstruction *put_bare(Expander *expander, Opcode opcode, uint32_t immediate) {
    return put_unmasked(expander,
                        bare_instruction(expander->machine, opcode, immediate, expander->location));
}

static void put_masked(Expander *expander, KgInstruction *access, KgValue mask) {
    if (expander->mask != mask) {
        PUT(expander, S_AND_SAVEEXEC, mask_at(expander, VCC), mask);
        expander->mask = mask;
        expander->masked_from = expander->out.count - 1;
    }
    append(expander, access);
}

// What a mask has in the lanes that were not launched.
typedef enum Idle { UNKNOWN, ZEROS, LIKE_THE_REST } Idle;

static Idle idle_lanes(const KgMachine *machine, KgValue mask, unsigned depth) {
    const KgInstruction *maker = kg_value(machine, mask)->definition;
    if (!maker || maker->opcode == SELECT_MASK)
        return LIKE_THE_REST;
    if (has_trait(maker, COMPARES))
        return ZEROS;
    if (!depth || maker->opcode < S_AND_MASK || maker->opcode > S_XNOR_MASK)
        return UNKNOWN;
    Idle a = idle_lanes(machine, maker->values[1], depth - 1);
    Idle b = idle_lanes(machine, maker->values[2], depth - 1);
    if ((maker->opcode == S_AND_MASK && (a == ZEROS || b == ZEROS)) ||
        (maker->opcode == S_ANDN2_MASK && a == ZEROS))
        return ZEROS;
    return a == b && (a == LIKE_THE_REST || maker->opcode <= S_XOR_MASK) ? a : UNKNOWN;
}

// Whether SCC is still as this test would set it. Logic on masks says if its result has any bit.
static bool is_in_scc(const Expander *expander, const KgInstruction *holder) {
    const KgInstruction *setter = expander->scc_setter;
    const KgValue *test = kg_operands(holder);
    if (!setter)
        return false;
    if (row_of(setter)->unit == SALU)
        return holder->immediate == S_AND_MASK &&
               kg_value(expander->machine, test[0])->definition == setter &&
               idle_lanes(expander->machine, test[0], LOGIC_DEPTH) != UNKNOWN;
    return setter->immediate == holder->immediate && kg_operands(setter)[0] == test[0] &&
           kg_operands(setter)[1] == test[1];
}

static void set_scc(Expander *expander, const KgInstruction *holder) {
    const KgValue *test = kg_operands(holder);
    if (is_in_scc(expander, holder))
        return;
    if (holder->immediate == S_AND_MASK)
        PUT(expander, S_AND_MASK, mask_at(expander, VCC), mask_at(expander, EXEC), test[0]);
    else
        PUT(expander, holder->immediate, test[0], test[1]);
    expander->scc_setter = holder;
}

static void branch_if(Expander *expander, const KgInstruction *holder, bool truth, uint32_t label) {
    bool wanted = truth != (holder->flags & INVERTED);
    // A comparison leaves zeros for the lanes that were not launched.
    if (is_vcc(expander->machine, kg_operands(holder)[0])) {
        put_bare(expander, wanted ? S_CBRANCH_VCCNZ : S_CBRANCH_VCCZ, label);
    } else {
        set_scc(expander, holder);
        put_bare(expander, wanted ? S_CBRANCH_SCC1 : S_CBRANCH_SCC0, label);
    }
}

static uint32_t open_label(Expander *expander) {
    uint32_t label = target_of(expander->machine)->label_count++;
    KG_PUSH(expander->arena, &expander->labels, label);
    return label;
}

static void close_label(Expander *expander) {
    put_bare(expander, LABEL, KG_POP(&expander->labels));
}

// An empty arm takes no branch of its own. Returns how many markers it dealt with.
static uint32_t expand_marker(Expander *expander, KgInstruction *const *marker) {
    switch (marker[0]->opcode) {
    case KG_M_IF:
        branch_if(expander, marker[0], marker[1]->opcode == KG_M_ELSE, open_label(expander));
        return marker[1]->opcode == KG_M_ELSE ? 2 : 1;
    case KG_M_ELSE:
        if (marker[1]->opcode != KG_M_END_IF) {
            uint32_t second_arm = KG_POP(&expander->labels);
            put_bare(expander, S_BRANCH, open_label(expander));
            put_bare(expander, LABEL, second_arm);
        }
        return 1;
    case KG_M_END_IF:
        close_label(expander);
        return 1;
    case KG_M_LOOP:
        put_bare(expander, LABEL, open_label(expander))->flags = LOOP_HEAD;
        return 1;
    default:
        branch_if(expander, marker[0], true, KG_POP(&expander->labels));
        KG_LAST(&expander->out)->flags = LOOP_END;
        return 1;
    }
}

static void expand_choice(Expander *expander, const KgInstruction *choice, Opcode opcode,
                          KgValue if_true, KgValue if_false) {
    bool inverted = choice->flags & INVERTED;
    set_scc(expander, choice);
    PUT(expander, opcode, choice->values[0], inverted ? if_false : if_true,
        inverted ? if_true : if_false);
}

static void expand_trap(Expander *expander, const KgInstruction *trap) {
    branch_if(expander, trap, false, open_label(expander));
    put_bare(expander, S_TRAP, DEBUG_TRAP);
    close_label(expander);
}

static void expand_carry(Expander *expander, const KgInstruction *sum, Opcode low, Opcode high) {
    const KgValue *sources = kg_operands(sum);
    KgValue first = overlaps_any(expander->machine, sum->values[0], sources + 2, 2)
                        ? kg_gfx_register(expander, SCALAR, M0, 1)
                        : sum->values[0];
    PUT(expander, low, first, sources[0], sources[1]);
    PUT(expander, high, sum->values[1], sources[2], sources[3]);
    kg_gfx_move(expander, sum->values[0], first);
}

// Above a base of 48 bits lies the stride, which must be 0; above one of 57, the size begins.
static void expand_descriptor(Expander *expander, const KgValue *values) {
    KgMachine *machine = expander->machine;
    bool is_long = chip_has(machine, KG_GFX_LONG_ADDRESSES);
    kg_gfx_move(expander, kg_gfx_part(expander, values[0], 0), values[1]);
    PUT(expander, is_long ? S_OR_B32 : S_AND_B32, kg_gfx_part(expander, values[0], 1), values[2],
        kg_dword(machine, is_long ? UINT32_MAX << (57 - 32) : UINT16_MAX));
    for (unsigned i = 0; i < 2; i++)
        kg_gfx_move(expander, kg_gfx_part(expander, values[0], 2 + i),
                    kg_dword(machine, gfx_of(machine)->raw_buffer[i]));
}

// x is in ttmp9, and y and z are the halves of ttmp7.
static void expand_workgroup_id(Expander *expander, KgValue id, unsigned axis) {
    KgValue given = kg_gfx_register(expander, SCALAR, TTMP0 + (axis ? 7 : 9), 1);
    if (axis)
        PUT(expander, axis == 1 ? S_AND_B32 : S_LSHR_B32, id, given,
            kg_dword(expander->machine, axis == 1 ? UINT16_MAX : 16));
    else
        PUT(expander, S_MOV_B32, id, given);
}

static void expand_entry(Expander *expander) {
    if (chip_has(expander->machine, KG_GFX_REPLAY_COUNTER))
        put_bare(expander, SET_REPLAY_MODE, 0);
    if (expander->machine->scratch_size)
        kg_gfx_open_scratch(expander);
}

// Gives each tuple one value, in place.
static void collapse(Expander *expander, KgInstruction *instruction) {
    Slot slots[MAX_SLOTS];
    unsigned count = kg_gfx_slots(expander->machine, instruction, slots);
    for (unsigned i = 0; i < count; i++) {
        KgValue first = instruction->values[slots[i].first];
        KgValueInfo info = *kg_value(expander->machine, first);
        instruction->values[i] =
            slots[i].count > 1 ? kg_gfx_register(expander, info.file, info.physical, slots[i].count)
                               : first;
    }
    instruction->result_count = strlen(row_of(instruction)->results);
    instruction->operand_count = count - instruction->result_count;
    instruction->condition_count = 0;
}

static void move_operand(Expander *expander, KgValue *operand, KgValue to) {
    kg_gfx_move(expander, to, *operand);
    *operand = to;
}

static void place_operands(Expander *expander, KgInstruction *instruction) {
    const KgMachine *machine = expander->machine;
    KgValue *values = instruction->values;
    if (has_trait(instruction, NEEDS_VCC))
        move_operand(expander, &values[4], mask_at(expander, VCC));
    if (instruction->opcode == BUFFER_TO_LDS)
        move_operand(expander, &values[3], kg_gfx_register(expander, SCALAR, M0, 1));
    // The result starts at an even register, and shares none with a source.
    if (has_trait(instruction, WIDE_SHIFT) && chip_has(machine, KG_GFX_SHIFT_COUNT_BUG) &&
        is_in(machine, values[1], VECTOR) &&
        (kg_value(machine, values[1])->physical + 1) % gfx_of(machine)->vector_granule == 0)
        move_operand(expander, &values[1], kg_gfx_part(expander, values[0], 0));
}

static void shorten_fma(const KgMachine *machine, KgInstruction *fma) {
    bool is_single = fma->opcode == V_FMA_F32;
    if ((is_single || chip_has(machine, KG_GFX_FULL_F64)) && !fma->flags &&
        overlap(machine, fma->values[0], fma->values[3]) && is_in(machine, fma->values[2], VECTOR))
        fma->opcode = is_single ? V_FMAC_F32 : V_FMAC_F64;
}

static void expand_real(Expander *expander, KgInstruction *instruction) {
    KgValue mask = 0;
    if (instruction->condition_count) {
        uint32_t zeros = instruction->flags & KG_ACCESS_ZERO_FILL ? instruction->result_count : 0;
        mask = kg_operands(instruction)[instruction->operand_count - zeros - 1];
    }
    collapse(expander, instruction);
    place_operands(expander, instruction);
    if (instruction->opcode == V_FMA_F32 || instruction->opcode == V_FMA_F64)
        shorten_fma(expander->machine, instruction);
    if (mask)
        put_masked(expander, instruction, mask);
    else
        put_unmasked(expander, instruction);
}

static void expand_instruction(Expander *expander, KgInstruction *instruction) {
    KgMachine *machine = expander->machine;
    const KgValue *values = instruction->values, *sources = kg_operands(instruction);
    switch (instruction->opcode) {
    case ENTRY:
        expand_entry(expander);
        break;
    case WORKGROUP_ID:
        expand_workgroup_id(expander, values[0], instruction->immediate);
        break;
    case KG_M_COPY:
        kg_gfx_move(expander, values[0], sources[0]);
        break;
    case KG_M_SWAP:
        kg_gfx_swap(expander, sources[0], sources[1]);
        break;
    case PAIR:
    case TENSOR_SHAPE:
        for (uint32_t i = 0; i < instruction->operand_count; i++)
            kg_gfx_move(expander, kg_gfx_part(expander, values[0], i), sources[i]);
        break;
    case SELECT_DWORD:
        expand_choice(expander, instruction, S_CSELECT_B32, sources[2], sources[3]);
        break;
    case SELECT_MASK:
        expand_choice(expander, instruction, S_CSELECT_MASK, kg_truth(machine, true),
                      kg_truth(machine, false));
        break;
    case TRAP_IF:
        expand_trap(expander, instruction);
        break;
    case ADD_PAIR:
        expand_carry(expander, instruction, S_ADD_U32, S_ADDC_U32);
        break;
    case SUB_PAIR:
        expand_carry(expander, instruction, S_SUB_U32, S_SUBB_U32);
        break;
    case DESCRIPTOR:
        expand_descriptor(expander, values);
        break;
    case FIRST_SET:
        PUT(expander, S_AND_MASK, mask_at(expander, VCC), mask_at(expander, EXEC), sources[0]);
        PUT(expander, S_FF1_MASK, values[0], mask_at(expander, VCC));
        break;
    case FENCE:
        put_unmasked(expander, instruction);
        break;
    default:
        expand_real(expander, instruction);
    }
}

static bool takes_vcc(const KgInstruction *instruction) {
    bool tests_mask = instruction->immediate == S_AND_MASK &&
                      (instruction->opcode == SELECT_DWORD || instruction->opcode == SELECT_MASK);
    return tests_mask || kg_is_marker(instruction) || instruction->condition_count ||
           instruction->opcode == TRAP_IF || instruction->opcode == FIRST_SET ||
           has_trait(instruction, NEEDS_VCC);
}

// Whether the instruction, the mask's only user, can have it in VCC.
static bool reads_from_vcc(const KgMachine *machine, const KgInstruction *user, KgValue mask) {
    if (user->opcode == KG_M_IF || user->opcode == KG_M_END_LOOP || user->opcode == TRAP_IF)
        return kg_operands(user)[0] == mask &&
               has_trait(kg_value(machine, mask)->definition, COMPARES);
    Unit unit = row_of(user)->unit;
    for (uint32_t i = 0; (unit == VALU || unit == SALU) && i < user->operand_count; i++)
        if (kg_operands(user)[i] == mask)
            return true;
    return false;
}

// Moves to VCC each mask of the vector unit that is used once, before the next one is made. That
// opens the short encodings, and a branch needs no test.
static void prefer_vcc(KgMachine *machine, KgArena *arena) {
    const uint32_t *uses = kg_count_uses(machine, arena);
    KgValue candidate = 0;
    KG_FOR_EACH (KgInstruction *const, each, &machine->code) {
        const KgInstruction *instruction = *each;
        if (candidate && reads_from_vcc(machine, instruction, candidate))
            kg_value(machine, candidate)->physical = VCC;
        if (takes_vcc(instruction))
            candidate = 0;
        if (row_of(instruction)->unit != VALU || !strchr(row_of(instruction)->results, 'M'))
            continue;
        KgValue mask = instruction->values[instruction->result_count - 1];
        if (candidate && is_vcc(machine, candidate))
            candidate = 0;
        if (uses[mask] == 1)
            candidate = mask;
        else if (!uses[mask] && !candidate)
            kg_value(machine, mask)->physical = VCC;
    }
}

bool kg_gfx_expand(KgMachine *machine) {
    Expander expander = {.machine = machine,
                         .arena = kg_arena_create(machine->context),
                         .origin = bare_instruction(machine, ENTRY, 0, 0)};
    prefer_vcc(machine, expander.arena);
    for (uint32_t place = 0; place < machine->code.count;) {
        KgInstruction **next = machine->code.items + place;
        expander.location = (*next)->location;
        if (kg_is_marker(*next)) {
            place += expand_marker(&expander, next);
        } else {
            expand_instruction(&expander, *next);
            place++;
        }
    }
    expander.mask = 0; // the end needs no lanes
    expander.location = 0;
    put_bare(&expander, S_ENDPGM, 0);
    replace_code(machine, &expander.out);
    kg_arena_destroy(expander.arena);
    return true;
}
