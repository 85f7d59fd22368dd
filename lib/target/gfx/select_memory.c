// Selection of memory accesses.
//
// A base that is used often gets a raw buffer descriptor of 2^32 - 1 bytes. The uniform offset is
// then free, and a lane is switched off, with zeros for a load, by giving it the offset 2^32 - 1.
// The range check wraps only the sum of the lane's offset and the immediate (ROCm/rocm-systems,
// pull request 10928), so such an access has its immediate in the uniform offset. Every other
// predicate goes to EXEC.
//
// One wave's vector accesses stay in order, as do those to LDS. The scalar cache does not see
// them, so it serves only what the kernel never stores to.
#include "ir/node.h"
#include "support/bits.h"
#include "target/gfx/selector.h"

// From this many accesses on, a descriptor's four instructions pay.
enum { DESCRIPTOR_WEIGHT = 3, MAX_DWORDS = 4 };

typedef struct Access {
    const KgInstruction *input;
    KgValue mask; // 0 for all lanes
    Operand base;
    KgValue uniform, lane; // a scalar and a vector, or 0
    uint32_t immediate;
    unsigned member; // the place in a family of opcodes
    KgValue operands[2 * MAX_DWORDS + 4];
    uint32_t operand_count;
} Access;

bool kg_gfx_can_access(const KgMachine *machine, unsigned flags, unsigned dwords,
                       unsigned alignment) {
    (void)machine;
    return dwords <= MAX_DWORDS && alignment >= (!(flags & KG_ACCESS_SHARED) ? 4
                                                 : dwords == 2               ? 8
                                                                             : 16);
}

static uint64_t base_key(const KgInstruction *input) {
    return kg_map_pair(kg_operands(input)[KG_ACCESS_BASE_LOW],
                       kg_operands(input)[KG_ACCESS_BASE_HIGH]);
}

void kg_gfx_weigh_access(Selector *selector, const KgInstruction *input) {
    uint32_t weight = kg_map_get(&selector->base_weights, base_key(input));
    kg_map_put(selector->arena, &selector->base_weights, base_key(input), weight + 1);
}

static KgValue add_offsets(Selector *selector, KgValue a, KgValue b) {
    if (!a || !b)
        return a ? a : b;
    bool vector = is_vector(selector, a) || is_vector(selector, b);
    return DERIVE(selector, vector ? V_ADD_U32 : S_ADD_U32, a, b);
}

// Leaves in the immediate only the bits of `kept`, and returns `offset` plus the others.
static KgValue spill_immediate(Selector *selector, Access *access, KgValue offset, uint32_t kept) {
    uint32_t excess = access->immediate & ~kept;
    access->immediate &= kept;
    return add_offsets(selector, offset, excess ? number(selector, excess) : 0);
}

// The whole offset in one vector, but for what fits the immediate.
static KgValue vector_offset(Selector *selector, Access *access, uint32_t kept) {
    KgValue offset = add_offsets(selector, access->lane, access->uniform);
    offset = spill_immediate(selector, access, offset, kept);
    return kg_gfx_to_file(selector, offset ? offset : number(selector, 0), VECTOR);
}

// LDS has no exchange that does not fetch.
static unsigned member_of(const Selector *selector, const KgInstruction *input) {
    if (input->opcode != KG_M_ATOMIC)
        return (input->opcode == KG_M_STORE ? STORE : LOAD) +
               (input->bytes < 4 ? input->bytes - 1 : input->bytes / 4 + 1);
    bool fetches = input->variant == KG_COMBINE_EXCHANGE && input->flags & KG_ACCESS_SHARED;
    for (uint32_t i = 0; i < input->result_count; i++)
        fetches |= selector->uses[input->values[i]] != 0;
    return fetches ? FETCH_AND_UPDATE : UPDATE;
}

static Access describe(Selector *selector, const KgInstruction *input) {
    KgValue predicate = source(selector, input, KG_ACCESS_PREDICATE);
    Access access = {.input = input,
                     .mask = kg_value_is(selector->machine, predicate, true) ? 0 : predicate,
                     .base = wide_source(selector, input, KG_ACCESS_BASE_LOW),
                     .immediate = input->immediate,
                     .member = member_of(selector, input)};
    for (unsigned i = KG_ACCESS_UNIFORM_OFFSET; i <= KG_ACCESS_LANE_OFFSET; i++) {
        KgValue offset = source(selector, input, i);
        KgValue *sum = is_vector(selector, offset) ? &access.lane : &access.uniform;
        uint32_t bits;
        if (kg_value_is_constant(selector->machine, offset, &bits))
            access.immediate += bits;
        else
            *sum = add_offsets(selector, *sum, offset);
    }
    return access;
}

static void add_operand(Access *access, Operand operand) {
    access->operands[access->operand_count++] = operand.low;
    if (operand.high)
        access->operands[access->operand_count++] = operand.high;
}

static void add_vectors(Selector *selector, Access *access, uint32_t first, uint32_t count) {
    for (uint32_t i = first; i < first + count; i++) {
        KgValue value = source(selector, access->input, i);
        add_operand(access, single(count > 1 ? kg_gfx_to_tuple(selector, value, VECTOR)
                                             : kg_gfx_to_file(selector, value, VECTOR)));
    }
}

// A copy's data is its address in LDS, which stands elsewhere.
static void add_data(Selector *selector, Access *access) {
    if (access->input->opcode != KG_M_LOAD_TO_LDS)
        add_vectors(selector, access, KG_ACCESS_DATA,
                    access->input->operand_count - KG_ACCESS_DATA);
}

static KgInstruction *finish(Selector *selector, Access *access, Opcode opcode) {
    const KgInstruction *input = access->input;
    KgInstruction model = *input;
    model.opcode = opcode;
    model.condition_count = access->mask != 0;
    model.immediate = access->immediate;
    if (input->opcode == KG_M_ATOMIC) {
        model.flags &= ~KG_ACCESS_ZERO_FILL;
        model.result_count = access->member == UPDATE ? 0 : kg_type_bytes(input->type) / 4;
    }
    if (access->mask) {
        add_operand(access, single(kg_gfx_to_file(selector, access->mask, SCALAR)));
        for (uint32_t i = 0; model.flags & KG_ACCESS_ZERO_FILL && i < model.result_count; i++)
            add_operand(access, single(kg_gfx_to_tuple(selector, number(selector, 0), VECTOR)));
    }
    model.operand_count = access->operand_count;
    KgInstruction *instruction = kg_gfx_append(selector, model, access->operands);
    for (uint32_t i = 0; i < model.result_count; i++) {
        KgValue result = kg_gfx_make_result(selector, instruction, i, VECTOR, 1);
        if (i < input->result_count)
            selector->selected[input->values[i]] = result;
    }
    return instruction;
}

// The two-address read for these offsets from one register, if there is one.
static bool pair_offsets(KgInstruction *model, bool is_wide, uint32_t first, uint32_t second) {
    for (unsigned strided = 0; strided < 2; strided++) {
        uint32_t unit = (is_wide ? 8 : 4) * (strided ? 64 : 1);
        if ((first | second) % unit || kg_max(first, second) / unit > MAX_PAIR_OFFSET)
            continue;
        model->opcode = (strided ? DS_READ2ST64_B32 : DS_READ2_B32) + is_wide;
        model->immediate = first / unit | second / unit << 8;
        return true;
    }
    return false;
}

// Makes an earlier read fetch this one's data too. Offsets beyond the pair's reach are worth a
// second address register only where that is computed before the loop.
static bool join_read(Selector *selector, const Access *access, const OpenRead *open) {
    const KgInstruction *earlier = open->instruction;
    uint32_t count = earlier->result_count, first = earlier->immediate, second = access->immediate;
    KgValue address = access->operands[0];
    KgInstruction model = *earlier;
    if (earlier->opcode != DS_READ_B8 + access->member || kg_operands(earlier)[0] != address)
        return false;
    if (!pair_offsets(&model, count == 2, first, second)) {
        uint32_t origin = kg_min(first, second) & ~(4 * count * (MAX_PAIR_OFFSET + 1) / 2 - 1);
        if (kg_gfx_level_of(selector, address) == loop_depth(selector) ||
            !pair_offsets(&model, count == 2, first - origin, second - origin))
            return false;
        address = add_offsets(selector, address, number(selector, origin));
    }
    model.result_count = 2 * count;
    KgInstruction *pair = kg_instruction_create(selector->machine, &model);
    kg_operands(pair)[0] = address;
    for (uint32_t i = 0; i < count; i++) {
        pair->values[i] = earlier->values[i];
        kg_value(selector->machine, pair->values[i])->definition = pair;
        selector->selected[access->input->values[i]] =
            kg_gfx_make_result(selector, pair, count + i, VECTOR, 1);
    }
    KG_LAST(&selector->levels).code.items[open->index] = pair;
    return true;
}

static void close_read(Selector *selector, uint32_t index) {
    OpenRead *read = &selector->open_reads[index];
    memmove(read, read + 1, (--selector->open_read_count - index) * sizeof *read);
}

static void select_read(Selector *selector, Access *access) {
    const KgMachine *machine = selector->machine;
    const KgInstruction *input = access->input;
    bool pairs = !access->mask && !(input->flags & KG_ACCESS_SCOPED) &&
                 (input->bytes == 4 || input->bytes == 8) && machine->level && !machine->frugal;
    for (uint32_t i = 0; pairs && i < selector->open_read_count; i++) {
        if (join_read(selector, access, &selector->open_reads[i])) {
            close_read(selector, i);
            return;
        }
    }
    KgInstruction *instruction = finish(selector, access, DS_READ_B8 + access->member);
    if (!pairs)
        return;
    if (selector->open_read_count == MAX_OPEN_READS)
        close_read(selector, 0);
    selector->open_reads[selector->open_read_count++] =
        (OpenRead){instruction, KG_LAST(&selector->levels).code.count - 1};
}

static Opcode transposed_opcode(const KgInstruction *input) {
    static const Opcode by_bits[] = {
        [4] = DS_READ_TR_B4, [6] = DS_READ_TR_B6, [8] = DS_READ_TR_B8, [16] = DS_READ_TR_B16};
    return input->bytes == 16 ? DS_LOAD_TR16_B128 : by_bits[kg_type_bits(input->type)];
}

// Before gfx12, what is expected comes first.
static void select_shared_compare(Selector *selector, Access *access) {
    uint32_t dwords = kg_type_bytes(access->input->type) / 4;
    uint32_t first = chip_has(selector->machine, KG_GFX_12) ? 0 : dwords;
    add_vectors(selector, access, KG_ACCESS_DATA + first, dwords);
    add_vectors(selector, access, KG_ACCESS_DATA + dwords - first, dwords);
    finish(selector, access, access->member == UPDATE ? DS_COMPARE : DS_COMPARE_RETURN);
}

static void select_shared(Selector *selector, Access *access) {
    const KgInstruction *input = access->input;
    add_operand(access, single(vector_offset(selector, access, MAX_LDS_OFFSET)));
    if (access->member >= STORE)
        selector->open_read_count = 0;
    if (input->opcode == KG_M_LOAD) {
        select_read(selector, access);
    } else if (input->opcode == KG_M_LOAD_TRANSPOSED) {
        finish(selector, access, transposed_opcode(input));
    } else if (input->opcode == KG_M_ATOMIC && input->variant == KG_COMBINE_COMPARE_EXCHANGE) {
        select_shared_compare(selector, access);
    } else {
        add_data(selector, access);
        finish(selector, access, DS_READ_B8 + access->member);
    }
}

// A scalar offset cannot be a literal, and on gfx12 no constant at all.
static KgValue scalar_offset(Selector *selector, KgValue offset) {
    uint32_t bits;
    if (!offset)
        return number(selector, 0);
    return kg_value_is_constant(selector->machine, offset, &bits) && is_inline_integer(bits) &&
                   !chip_has(selector->machine, KG_GFX_12)
               ? offset
               : kg_gfx_to_file(selector, offset, SCALAR);
}

// The bits of the offset that the instruction may hold.
static uint32_t offset_field(const Selector *selector, const Access *access) {
    return access->input->opcode == KG_M_LOAD_TO_LDS ? 0 : max_vmem_offset(selector->machine);
}

static void add_buffer_operands(Selector *selector, Access *access) {
    KgValue zero = number(selector, 0), lane = access->lane ? access->lane : zero;
    KgValue descriptor = DERIVE(selector, DESCRIPTOR, access->base.low, access->base.high);
    KgValue uniform = spill_immediate(selector, access, access->uniform,
                                      access->mask ? 0 : offset_field(selector, access));
    if (access->mask)
        lane = DERIVE(selector, V_CNDMASK_B32, number(selector, UINT32_MAX), lane, access->mask);
    access->mask = 0;
    add_data(selector, access);
    add_operand(access, single(lane));
    add_operand(access, single(descriptor));
    add_operand(access, single(scalar_offset(selector, uniform)));
}

static void add_global_operands(Selector *selector, Access *access) {
    add_operand(access, single(vector_offset(selector, access, offset_field(selector, access))));
    add_data(selector, access);
    add_operand(access, kg_gfx_to_registers(selector, access->base, SCALAR));
}

static void add_lane_operands(Selector *selector, Access *access) {
    KgValue zero = number(selector, 0);
    KgValue offset =
        spill_immediate(selector, access, add_offsets(selector, access->lane, access->uniform),
                        offset_field(selector, access));
    Operand address = access->base;
    if (offset)
        address = kg_gfx_add_wide(selector, address, (Operand){offset, zero, 0});
    add_operand(access, kg_gfx_to_registers(selector, address, VECTOR));
    add_data(selector, access);
    add_operand(access, single(zero));
}

const KgInstruction *kg_gfx_scalar_load(Selector *selector, Operand base, KgValue offset,
                                        uint32_t immediate, unsigned dwords) {
    Access access = {0};
    add_operand(&access, kg_gfx_to_registers(selector, base, SCALAR));
    add_operand(&access, single(offset));
    KgInstruction model = {.opcode = S_LOAD_B32 + kg_trailing_zeros(dwords),
                           .flags = KG_ACCESS_READ_ONLY,
                           .immediate = immediate,
                           .result_count = dwords,
                           .operand_count = access.operand_count};
    KgInstruction *load = kg_gfx_append(selector, model, access.operands);
    for (unsigned i = 0; i < dwords; i++)
        kg_gfx_make_result(selector, load, i, SCALAR, 1);
    return load;
}

static bool suits_scalar_unit(const Access *access) {
    const KgInstruction *input = access->input;
    unsigned policy = KG_ACCESS_READ_ONLY | KG_ACCESS_SCOPED | KG_ACCESS_STREAMING;
    return input->opcode == KG_M_LOAD && (input->flags & policy) == KG_ACCESS_READ_ONLY &&
           !access->mask && !access->lane && input->variant >= 4 && input->bytes >= 4 &&
           kg_is_power_of_two(input->bytes) && access->immediate % 4 == 0;
}

static void select_scalar(Selector *selector, Access *access) {
    const KgInstruction *input = access->input;
    KgValue offset = spill_immediate(selector, access, access->uniform, MAX_SMEM_OFFSET);
    const KgInstruction *load =
        kg_gfx_scalar_load(selector, access->base, scalar_offset(selector, offset),
                           access->immediate, input->result_count);
    for (uint32_t i = 0; i < input->result_count; i++)
        selector->selected[input->values[i]] = load->values[i];
}

static bool has_lane_base(const Selector *selector, const Access *access) {
    const KgValue *operands = kg_operands(access->input);
    return has_vector(selector, access->base) &&
           (!kg_is_uniform(selector->machine, operands[KG_ACCESS_BASE_LOW]) ||
            !kg_is_uniform(selector->machine, operands[KG_ACCESS_BASE_HIGH]));
}

// Whether one vector can hold the offset from a scalar base.
static bool is_within_reach(const KgMachine *machine, const KgInstruction *input) {
    uint64_t most = input->immediate;
    for (unsigned i = KG_ACCESS_UNIFORM_OFFSET; i <= KG_ACCESS_LANE_OFFSET; i++)
        most += kg_value(machine, kg_operands(input)[i])->maximum;
    return !chip_has(machine, KG_GFX_SIGNED_OFFSETS) || most <= INT32_MAX;
}

static bool suits_descriptor(const Selector *selector, const Access *access) {
    if (selector->machine->frugal || access->member >= UPDATE)
        return false;
    if (!is_within_reach(selector->machine, access->input))
        return true;
    if (!access->mask && !access->uniform)
        return false;
    uint32_t level = kg_max(kg_gfx_level_of(selector, access->base.low),
                            kg_gfx_level_of(selector, access->base.high));
    return level < loop_depth(selector) ||
           kg_map_get(&selector->base_weights, base_key(access->input)) >= DESCRIPTOR_WEIGHT;
}

// Returns whether each lane has an address of its own.
static bool add_address(Selector *selector, Access *access) {
    bool by_lane =
        has_lane_base(selector, access) || !is_within_reach(selector->machine, access->input);
    if (by_lane)
        add_lane_operands(selector, access);
    else
        add_global_operands(selector, access);
    return by_lane;
}

static void select_global(Selector *selector, Access *access) {
    bool has_one_base = !has_lane_base(selector, access);
    if (has_one_base && suits_scalar_unit(access)) {
        select_scalar(selector, access);
    } else if (has_one_base && suits_descriptor(selector, access)) {
        add_buffer_operands(selector, access);
        finish(selector, access, BUFFER_LOAD_B8 + access->member);
    } else {
        Opcode family = add_address(selector, access) ? LANE_LOAD_B8 : GLOBAL_LOAD_B8;
        finish(selector, access, family + access->member);
    }
}

static void select_copy(Selector *selector, Access *access) {
    KgValue target = source(selector, access->input, KG_ACCESS_DATA);
    selector->open_read_count = 0;
    if (kg_chip_has(selector->machine->chip, KG_FEATURE_ASYNC_LDS)) {
        add_vectors(selector, access, KG_ACCESS_DATA, 1);
        finish(selector, access, add_address(selector, access) ? LANE_TO_LDS : GLOBAL_TO_LDS);
        return;
    }
    add_buffer_operands(selector, access);
    add_operand(
        access,
        single(is_vector(selector, target) ? kg_gfx_to_file(selector, target, SCALAR) : target));
    finish(selector, access, BUFFER_TO_LDS);
}

void kg_gfx_select_access(Selector *selector, const KgInstruction *input) {
    Access access = describe(selector, input);
    bool scoped = input->flags & KG_ACCESS_SCOPED;
    if (scoped && access.member >= STORE)
        kg_gfx_release(selector, input);
    if (input->opcode == KG_M_LOAD_TO_LDS)
        select_copy(selector, &access);
    else if (input->flags & KG_ACCESS_SHARED)
        select_shared(selector, &access);
    else
        select_global(selector, &access);
    if (scoped && input->opcode != KG_M_STORE)
        kg_gfx_acquire(selector, input);
}
