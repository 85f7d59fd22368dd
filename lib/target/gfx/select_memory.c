// Selection of accesses to global memory.
//
// A base that is used often gets a raw buffer descriptor of 2^32 - 1 bytes. The uniform offset is
// then free, and a lane is switched off, with zeros for a load, by giving it the offset 2^32 - 1.
// The range check wraps only the sum of the lane's offset and the immediate (ROCm/rocm-systems,
// pull request 10928), so such an access has its immediate in the uniform offset. Every other
// predicate goes to EXEC.
//
// One wave's vector accesses stay in order, as do those to LDS. The scalar cache does not see
// them, so it serves only what the kernel never stores to.
#include "support/bits.h"
#include "target/gfx/access.h"

// From this many accesses on, a descriptor's four instructions pay.
enum { DESCRIPTOR_WEIGHT = 3 };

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

// gfx9 could encode small constants too, but some versions of AMD's emulator take only 0.
static KgValue scalar_offset(Selector *selector, KgValue offset) {
    return offset ? kg_gfx_to_file(selector, offset, SCALAR) : number(selector, 0);
}

// The bits of the offset that the instruction may hold.
static uint32_t offset_field(const Selector *selector, const Access *access) {
    return access->input->opcode == KG_M_LOAD_TO_LDS ? 0 : max_vmem_offset(selector->machine);
}

static void add_buffer_operands(Selector *selector, Access *access) {
    KgValue zero = number(selector, 0), lane = access->lane ? access->lane : zero;
    KgValue descriptor = DERIVE(selector, DESCRIPTOR, access->base.low, access->base.high);
    KgValue uniform = kg_gfx_spill_immediate(selector, access, access->uniform,
                                             access->mask ? 0 : offset_field(selector, access));
    if (access->mask)
        lane = DERIVE(selector, V_CNDMASK_B32, number(selector, UINT32_MAX), lane, access->mask);
    access->mask = 0;
    kg_gfx_add_data(selector, access);
    add_operand(access, single(lane));
    add_operand(access, single(descriptor));
    add_operand(access, single(scalar_offset(selector, uniform)));
}

static void add_global_operands(Selector *selector, Access *access) {
    add_operand(access,
                single(kg_gfx_vector_offset(selector, access, offset_field(selector, access))));
    kg_gfx_add_data(selector, access);
    add_operand(access, kg_gfx_to_registers(selector, access->base, SCALAR));
}

static void add_lane_operands(Selector *selector, Access *access) {
    KgValue zero = number(selector, 0);
    KgValue offset = kg_gfx_spill_immediate(
        selector, access, kg_gfx_add_offsets(selector, access->lane, access->uniform),
        offset_field(selector, access));
    Operand address = access->base;
    if (offset)
        address = kg_gfx_add_wide(selector, address, (Operand){offset, zero, 0});
    add_operand(access, kg_gfx_to_registers(selector, address, VECTOR));
    kg_gfx_add_data(selector, access);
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
    KgValue offset = kg_gfx_spill_immediate(selector, access, access->uniform, MAX_SMEM_OFFSET);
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
    if (selector->machine->frugal || access->member >= UPDATE ||
        (access->mask && chip_has(selector->machine, KG_GFX_UNCHECKED_BUFFERS)))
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
        kg_gfx_finish_access(selector, access, BUFFER_LOAD_B8 + access->member);
    } else {
        Opcode family = add_address(selector, access) ? LANE_LOAD_B8 : GLOBAL_LOAD_B8;
        kg_gfx_finish_access(selector, access, family + access->member);
    }
}

static void select_copy(Selector *selector, Access *access) {
    KgValue target = source(selector, access->input, KG_ACCESS_DATA);
    selector->open_read_count = 0;
    if (kg_chip_has(selector->machine->chip, KG_FEATURE_ASYNC_LDS)) {
        kg_gfx_add_vectors(selector, access, KG_ACCESS_DATA, 1);
        kg_gfx_finish_access(selector, access,
                             add_address(selector, access) ? LANE_TO_LDS : GLOBAL_TO_LDS);
        return;
    }
    add_buffer_operands(selector, access);
    add_operand(
        access,
        single(is_vector(selector, target) ? kg_gfx_to_file(selector, target, SCALAR) : target));
    kg_gfx_finish_access(selector, access, BUFFER_TO_LDS);
}

void kg_gfx_select_access(Selector *selector, const KgInstruction *input) {
    Access access = kg_gfx_describe_access(selector, input);
    bool scoped = input->flags & KG_ACCESS_SCOPED;
    if (scoped && access.member >= STORE)
        kg_gfx_release(selector, input);
    if (input->opcode == KG_M_LOAD_TO_LDS)
        select_copy(selector, &access);
    else if (input->flags & KG_ACCESS_SHARED)
        kg_gfx_select_shared(selector, &access);
    else
        select_global(selector, &access);
    if (scoped && input->opcode != KG_M_STORE)
        kg_gfx_acquire(selector, input);
}
