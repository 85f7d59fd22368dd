// The operands, offsets and cache policies of memory instructions.
#include "sim/gfx/syntax.h"

// The greatest offset of an instruction whose field has `bits` bits beside its sign on gfx9.
static int32_t offset_limit(const Syntax *syntax, unsigned bits) {
    return (1 << (is_on(syntax->session, GFX12) ? 23 : bits)) - 1;
}

static int32_t take_offset(Syntax *syntax, int32_t low, int32_t high) {
    int32_t offset = (int32_t)kg_gfx_sim_take_modifier(syntax, MODIFIER_OFFSET, 0);
    if (offset < low || offset > high)
        ILLEGAL(syntax->session, syntax->modifiers[MODIFIER_OFFSET].location,
                "offset %d would be altered: this field holds %d to %d", offset, low, high);
    return offset;
}

static bool take_flag(Syntax *syntax, ModifierName name) {
    return kg_gfx_sim_take_modifier(syntax, name, 0);
}

static bool take_split_policy(Syntax *syntax) {
    Operation operation = syntax->instruction->opcode->operation;
    int64_t hint = kg_gfx_sim_take_modifier(syntax, MODIFIER_TH, -1);
    if (hint >= 0 && ((operation == ATOMIC) != (hint >= FIRST_ATOMIC_HINT) ||
                      (operation == STORE || operation == ATOMIC) != (hint >= FIRST_STORE_HINT)))
        ILLEGAL(syntax->session, syntax->modifiers[MODIFIER_TH].location,
                "this hint is for another kind of access");
    syntax->instruction->scope =
        (uint8_t)kg_gfx_sim_take_modifier(syntax, MODIFIER_SCOPE, UNIT_SCOPE);
    take_flag(syntax, MODIFIER_NV);
    return hint >= FIRST_RETURNING_HINT;
}

// Sets the scope, as LLVM's AMDGPUUsage reads the bits. Returns whether an atomic gives the old
// value.
static bool take_cache_policy(Syntax *syntax) {
    if (is_on(syntax->session, GFX12))
        return take_split_policy(syntax);
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    bool older = is_on(syntax->session, GFX90A);
    bool first = take_flag(syntax, older ? MODIFIER_GLC : MODIFIER_SC0);
    bool second = take_flag(syntax, MODIFIER_SC1);
    take_flag(syntax, older ? MODIFIER_SLC : MODIFIER_NT);
    if (opcode->operation == ATOMIC || second || (older && first))
        instruction->scope = DEVICE_SCOPE;
    else if (opcode->operation == INVALIDATE)
        instruction->scope = opcode->variant;
    return first;
}

static unsigned data_registers(const Opcode *opcode) {
    return registers_for(opcode->detail * 8U);
}

// A comparand follows the new value.
static Operand take_data(Syntax *syntax, unsigned allowed) {
    const Opcode *opcode = syntax->instruction->opcode;
    bool compares =
        opcode->operation == ATOMIC && opcode->variant == SELECT && opcode->format != DS;
    return take_registers(syntax, allowed, data_registers(opcode) << compares);
}

static void take_transferred(Syntax *syntax, unsigned allowed) {
    Instruction *instruction = syntax->instruction;
    *(instruction->opcode->operation == LOAD ? &instruction->results[0]
                                             : &instruction->sources[DATA]) =
        take_data(syntax, allowed);
}

static void decode_scalar_memory(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    if (!instruction->opcode->detail)
        return;
    bool buffered = instruction->opcode->flags & BUFFERED;
    take_transferred(syntax, ALLOW_SGPR);
    if (instruction->results[0].count && instruction->results[0].first >= M0)
        ILLEGAL(syntax->session, instruction->results[0].location,
                "a scalar load cannot write m0 or exec");
    instruction->sources[BASE] = take_registers(syntax, ALLOW_SGPR, buffered ? 4 : 2);
    int32_t high = offset_limit(syntax, 20), low = buffered ? 0 : -high - 1;
    if (syntax->operand_count > 2 && syntax->operands[2].notation) {
        instruction->offsets[0] = (int32_t)kg_gfx_sim_take_immediate(syntax, low, high);
    } else if (syntax->operand_count > 2) {
        instruction->sources[SCALAR_OFFSET] = take_registers(syntax, ALLOW_SGPR, 1);
        instruction->offsets[0] = take_offset(syntax, low, high);
    }
    instruction->scales_offset = !buffered && take_flag(syntax, MODIFIER_SCALE_OFFSET);
    take_flag(syntax, MODIFIER_GLC);
    if (is_on(syntax->session, GFX12))
        take_split_policy(syntax);
}

static void decode_buffer(Syntax *syntax, bool returns) {
    Instruction *instruction = syntax->instruction;
    Operand *sources = instruction->sources;
    if (instruction->opcode->operation == LOAD_TO_LDS)
        sources[LDS_ADDRESS] = implicit_operand(M0, 32);
    else
        take_transferred(syntax, ALLOW_ANY_VECTOR);
    if (returns) {
        instruction->results[0] = sources[DATA];
        instruction->results[0].count = (uint16_t)data_registers(instruction->opcode);
    }
    sources[ADDRESS] =
        take_registers(syntax, take_flag(syntax, MODIFIER_OFFEN) ? ALLOW_VGPR : ALLOW_OFF, 1);
    sources[BASE] = take_registers(syntax, ALLOW_SGPR, 4);
    sources[SCALAR_OFFSET] =
        take_registers(syntax, ALLOW_SGPR | (is_on(syntax->session, GFX9) ? ALLOW_INLINE : 0), 1);
    instruction->offsets[0] = take_offset(syntax, 0, offset_limit(syntax, 12));
}

static void decode_flat(Syntax *syntax, bool returns) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    Operand *sources = instruction->sources;
    bool scratch = opcode->format == SCRATCH;
    bool based =
        syntax->operand_count && syntax->operands[syntax->operand_count - 1].operand.kind != ABSENT;
    if (opcode->operation == LOAD || returns)
        instruction->results[0] = take_registers(syntax, ALLOW_ANY_VECTOR, data_registers(opcode));
    else if (opcode->operation == LOAD_TO_LDS)
        sources[LDS_ADDRESS] = opcode->flags & ASYNCHRONOUS ? take_registers(syntax, ALLOW_VGPR, 1)
                                                            : implicit_operand(M0, 32);
    sources[ADDRESS] =
        take_registers(syntax, ALLOW_VGPR | (scratch ? ALLOW_OFF : 0), based || scratch ? 1 : 2);
    if (opcode->operation == STORE || opcode->operation == ATOMIC)
        sources[DATA] =
            take_data(syntax, returns ? same_file(&instruction->results[0]) : ALLOW_ANY_VECTOR);
    sources[BASE] = take_registers(syntax, ALLOW_SGPR | ALLOW_OFF, scratch ? 1 : 2);
    if (scratch && is_on(syntax->session, WITH_PRIVATE_BUFFER)) {
        if (based == (sources[ADDRESS].kind != ABSENT))
            ILLEGAL(syntax->session, instruction->location,
                    "this needs a vector or a scalar address, and not both");
        sources[SCALAR_OFFSET] = implicit_operand(FLAT_SCRATCH, 64);
    }
    int32_t high = offset_limit(syntax, 12);
    instruction->offsets[0] = take_offset(syntax, -high - 1, high);
    instruction->scales_offset =
        sources[ADDRESS].count == 1 && take_flag(syntax, MODIFIER_SCALE_OFFSET);
}

static void decode_vector_memory(Syntax *syntax) {
    const Opcode *opcode = syntax->instruction->opcode;
    bool returns = take_cache_policy(syntax) && opcode->operation == ATOMIC;
    if (is_access(opcode))
        (opcode->format == MUBUF ? decode_buffer : decode_flat)(syntax, returns);
}

static void take_lds_offsets(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    if (!(opcode->flags & PAIR)) {
        instruction->offsets[0] = take_offset(syntax, 0, UINT16_MAX);
        return;
    }
    int32_t unit = opcode->detail * (opcode->flags & STRIDE_64 ? 64 : 1);
    for (unsigned i = 0; i < 2; i++)
        instruction->offsets[i] =
            unit * (int32_t)kg_gfx_sim_take_modifier(syntax, MODIFIER_OFFSET0 + i, 0);
}

static void decode_lds(Syntax *syntax) {
    Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    Operation operation = opcode->operation;
    Operand *sources = instruction->sources, *result = &instruction->results[0];
    bool pair = opcode->flags & PAIR;
    if (operation == ATOMIC ? opcode->flags & RETURNS : operation != STORE)
        *result = take_registers(syntax, ALLOW_ANY_VECTOR | (opcode->result == FP6 ? ALLOW_ODD : 0),
                                 data_registers(opcode) << pair);
    if (operation != SWIZZLE_LANES)
        sources[ADDRESS] = take_registers(syntax, ALLOW_VGPR, 1);
    if (operation != LOAD && operation != LOAD_TRANSPOSED)
        sources[DATA] = take_data(syntax, result->count ? same_file(result) : ALLOW_ANY_VECTOR);
    if (operation == ATOMIC ? opcode->variant == SELECT : operation == STORE && pair)
        sources[SECOND_DATA] = take_data(syntax, same_file(&sources[DATA]));
    take_lds_offsets(syntax);
    if (operation == SWIZZLE_LANES)
        instruction->lane_map = kg_gfx_sim_decode_swizzle(syntax);
}

// The groups of the descriptor. The last two are for more than two dimensions.
static void decode_tensor(Syntax *syntax) {
    for (unsigned i = 0; i < (syntax->operand_count > 2 ? 4 : 2); i++)
        syntax->instruction->sources[i] = take_registers(syntax, ALLOW_SGPR, i == 1 ? 8 : 4);
    take_split_policy(syntax);
}

static Queue queue_of(const Syntax *syntax) {
    const Instruction *instruction = syntax->instruction;
    const Opcode *opcode = instruction->opcode;
    if (!is_vector_memory(opcode->format))
        return opcode->format == SMEM ? SCALAR_QUEUE
               : opcode->format == DS ? LDS_QUEUE
                                      : TENSOR_QUEUE;
    if (opcode->flags & ASYNCHRONOUS)
        return ASYNC_QUEUE;
    bool loads = instruction->results[0].count || opcode->operation == INVALIDATE;
    return loads || is_on(syntax->session, GFX9) ? LOAD_QUEUE : STORE_QUEUE;
}

void kg_gfx_sim_decode_memory(Syntax *syntax) {
    Format format = syntax->instruction->opcode->format;
    if (format == SMEM)
        decode_scalar_memory(syntax);
    else if (format == DS)
        decode_lds(syntax);
    else if (format == TENSOR)
        decode_tensor(syntax);
    else
        decode_vector_memory(syntax);
    syntax->instruction->queue = queue_of(syntax);
}
