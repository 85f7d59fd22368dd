// Selection of accesses to LDS. Two plain reads from one address register become one instruction.
#include "ir/node.h"
#include "support/bits.h"
#include "target/gfx/access.h"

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
        address = kg_gfx_add_offsets(selector, address, number(selector, origin));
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
    KgInstruction *instruction =
        kg_gfx_finish_access(selector, access, DS_READ_B8 + access->member);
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
    kg_gfx_add_vectors(selector, access, KG_ACCESS_DATA + first, dwords);
    kg_gfx_add_vectors(selector, access, KG_ACCESS_DATA + dwords - first, dwords);
    kg_gfx_finish_access(selector, access,
                         access->member == UPDATE ? DS_COMPARE : DS_COMPARE_RETURN);
}

void kg_gfx_select_shared(Selector *selector, Access *access) {
    const KgInstruction *input = access->input;
    add_operand(access, single(kg_gfx_vector_offset(selector, access, MAX_LDS_OFFSET)));
    if (access->member >= STORE)
        selector->open_read_count = 0;
    if (input->opcode == KG_M_LOAD) {
        select_read(selector, access);
    } else if (input->opcode == KG_M_LOAD_TRANSPOSED) {
        kg_gfx_finish_access(selector, access, transposed_opcode(input));
    } else if (input->opcode == KG_M_ATOMIC && input->variant == KG_COMBINE_COMPARE_EXCHANGE) {
        select_shared_compare(selector, access);
    } else {
        kg_gfx_add_data(selector, access);
        kg_gfx_finish_access(selector, access, DS_READ_B8 + access->member);
    }
}
