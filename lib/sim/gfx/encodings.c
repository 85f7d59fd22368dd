// The limits of the encodings of vector arithmetic. The sources are in their written order.
#include "sim/gfx/syntax.h"

static bool is_short_format(Format format) {
    return format == VOP1 || format == VOP2 || format == VOPC;
}

static bool is_vcc_or_no_mask(const Operand *operand) {
    return operand->width != 1 || operand->first == VCC;
}

static bool masks_are_vcc(const Instruction *instruction) {
    bool hidden = instruction->opcode->flags & WRITES_EXEC && !instruction->results[0].count;
    return (hidden || is_vcc_or_no_mask(&instruction->results[0])) &&
           is_vcc_or_no_mask(&instruction->results[1]) &&
           is_vcc_or_no_mask(&instruction->sources[2]);
}

// On gfx12, the top bit of a 16-bit operand's register number picks the half.
static bool needs_all_register_bits(const Syntax *syntax, const Operand *operand) {
    return is_on(syntax->session, GFX12) && operand->width == 16 &&
           operand->first >= FIRST_VGPR + FILE_SIZE / 2;
}

static bool fits_32_bits(const Syntax *syntax) {
    const Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    if (needs_all_register_bits(syntax, &instruction->results[0]))
        return false;
    for (unsigned i = 0; i < 3; i++) {
        const Operand *source = &instruction->sources[i];
        // The assembler folds the modifiers of a constant into it.
        if ((source->kind == REGISTERS && (source->negate[0] || source->absolute)) ||
            needs_all_register_bits(syntax, source))
            return false;
    }
    return is_short_format(opcode->format) && !instruction->clamp && masks_are_vcc(instruction) &&
           (!opcode->sources[1] || opcode->flags & LITERAL_1 ||
            is_vector(&instruction->sources[1]));
}

// DPP and SDWA extend the 32-bit encodings, and on gfx12 DPP extends the long ones too.
static bool fits_extension(const Syntax *syntax) {
    const Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    Suffix suffix = syntax->suffix;
    for (unsigned i = 0; i < 2 && opcode->sources[i]; i++) {
        bool must_be_vector = suffix == SUFFIX_DPP || (suffix == SUFFIX_E64_DPP && !i);
        if (type_width(opcode->sources[i]) == 64 ||
            (must_be_vector && !is_vector(&instruction->sources[i])))
            return false;
    }
    bool gfx12 = is_on(syntax->session, GFX12);
    if (type_width(opcode->result) == 64)
        return false;
    if (suffix == SUFFIX_E64_DPP)
        return gfx12 && instruction->lane_map;
    if (!is_short_format(opcode->format))
        return false;
    if (suffix == SUFFIX_DPP)
        return instruction->lane_map && (gfx12 || opcode->format != VOPC) && !instruction->clamp &&
               masks_are_vcc(instruction);
    return !gfx12 && !(opcode->flags & ACCUMULATES) &&
           (opcode->format == VOPC || masks_are_vcc(instruction));
}

static bool has_one_encoding(const Opcode *opcode) {
    return opcode->operation == SWAP || (opcode->format == VOP1 && opcode->flags & FROM_AGPR);
}

static bool has_room_for(const Syntax *syntax, const Operand *literal) {
    if (syntax->suffix == SUFFIX_E64 || !syntax->suffix)
        if (is_on(syntax->session, GFX12) && !literal->is_long)
            return true;
    return syntax->suffix <= SUFFIX_E32 && fits_32_bits(syntax);
}

void kg_gfx_sim_check_encoding(Syntax *syntax) {
    const Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    Suffix suffix = syntax->suffix;
    if ((suffix == SUFFIX_E32 && !fits_32_bits(syntax)) ||
        (suffix >= SUFFIX_E64 && has_one_encoding(opcode)) ||
        (suffix >= SUFFIX_SDWA && !fits_extension(syntax)))
        ILLEGAL(syntax->session, instruction->location, "these operands do not fit this encoding");
    for (const Operand *source = instruction->sources; source < instruction->sources + 3; source++)
        if (source->kind == LITERAL && !has_room_for(syntax, source))
            ILLEGAL(syntax->session, source->location,
                    "only the 32-bit encoding has room for a literal%s, and this is not one",
                    source->is_long ? " of 64 bits" : "");
    if (opcode->operation == SHIFT_ADD && opcode->result == U64 && instruction->sources[1].bits > 4)
        ILLEGAL(syntax->session, instruction->sources[1].location,
                "the hardware shifts by at most 4 here");
}

// The scalar registers and the literal that an instruction has put on the constant bus so far.
typedef struct Bus {
    const Operand *carried[2];
    unsigned count, capacity;
} Bus;

// A literal for an f64 is the high half.
static uint64_t literal_of(const Operand *operand) {
    return (uint32_t)operand->bits || operand->is_long ? operand->bits : operand->bits >> 32;
}

static void carry(Session *session, Bus *bus, const Operand *source) {
    for (unsigned i = 0; i < bus->count; i++) {
        const Operand *other = bus->carried[i];
        if (other->first == source->first && other->count == source->count &&
            literal_of(other) == literal_of(source))
            return;
        if (other->kind == LITERAL && source->kind == LITERAL)
            ILLEGAL(session, source->location, "an instruction has room for one literal");
    }
    if (bus->count == bus->capacity)
        ILLEGAL(session, source->location ? source->location : bus->carried[0]->location,
                "the constant bus carries %s",
                bus->capacity == 1 ? "one scalar register or literal, and this makes two"
                                   : "two scalar registers or literals, and this makes three");
    bus->carried[bus->count++] = source;
}

static void carry_sources(Session *session, Bus *bus, const Instruction *instruction) {
    for (unsigned i = 0; i < SOURCE_COUNT; i++) {
        const Operand *source = &instruction->sources[i];
        bool selects_lane =
            instruction->opcode->operation == WRITE_LANE && source->first == M0 && i;
        if ((source->kind == LITERAL || is_scalar(source)) && !selects_lane)
            carry(session, bus, source);
    }
}

void kg_gfx_sim_check_constant_bus(Syntax *syntax) {
    Bus bus = {
        .capacity =
            is_on(syntax->session, GFX12) && !is_wide_shift(syntax->instruction->opcode) ? 2 : 1};
    carry_sources(syntax->session, &bus, syntax->instruction);
}

// The halves of a dual instruction read each pair of sources from different banks. gfx1250 may read
// one register for both, and has a longer encoding that frees the destinations.
void kg_gfx_sim_check_dual(Session *session, const Instruction *first) {
    const Instruction *second = first->partner;
    bool relaxed = is_on(session, GFX1250);
    Bus bus = {.capacity = 2};
    carry_sources(session, &bus, first);
    carry_sources(session, &bus, second);
    const Operand *x = &first->results[0], *y = &second->results[0];
    if (overlap(x, y) || (!relaxed && x->first % 2 == y->first % 2))
        ILLEGAL(session, y->location,
                "the halves of a dual instruction cannot write these registers");
    for (unsigned i = 0; i < 2; i++) {
        x = &first->sources[first->opcode->flags & REVERSED ? 1 - i : i];
        y = &second->sources[second->opcode->flags & REVERSED ? 1 - i : i];
        bool moves = first->opcode->operation == MOVE && second->opcode->operation == MOVE;
        if (is_vector(x) && is_vector(y) && x->first % 4 == y->first % 4 && !moves &&
            !(relaxed && x->first == y->first))
            ILLEGAL(session, y->location,
                    "both halves of a dual instruction read this register bank");
    }
}
