// The kernel descriptor, with the assembler's defaults, and the limits that it sets on the code.
#include "sim/gfx/syntax.h"

enum { IGNORED = FIELD_COUNT, PREFIX_LENGTH = sizeof ".amdhsa_" - 1 };

// A mode that the simulator does not model has a `limit` of 0.
static const struct {
    const char *name;
    uint32_t field, initial, limit;
    unsigned chips;
} directives[] = {
    {"user_sgpr_private_segment_buffer", PRIVATE_BUFFER, 0, 1, WITH_PRIVATE_BUFFER},
    {"user_sgpr_dispatch_ptr", DISPATCH_POINTER, 0, 1, EVERY_CHIP},
    {"user_sgpr_queue_ptr", QUEUE_POINTER, 0, 1, EVERY_CHIP},
    {"user_sgpr_kernarg_segment_ptr", KERNARG_POINTER, 0, 1, EVERY_CHIP},
    {"user_sgpr_dispatch_id", DISPATCH_ID, 0, 1, EVERY_CHIP},
    {"user_sgpr_flat_scratch_init", FLAT_SCRATCH_INIT, 0, 1, WITH_PRIVATE_BUFFER},
    {"user_sgpr_private_segment_size", PRIVATE_SIZE_SGPR, 0, 1, EVERY_CHIP},
    {"user_sgpr_kernarg_preload_length", PRELOAD_LENGTH, 0, UINT8_MAX, GFX9 | GFX1250},
    {"user_sgpr_kernarg_preload_offset", PRELOAD_OFFSET, 0, 511, GFX9 | GFX1250},
    {"user_sgpr_count", USER_SGPR_COUNT, 0, UINT8_MAX, EVERY_CHIP},
    {"system_sgpr_workgroup_id_x", WORKGROUP_ID_X, 1, 1, EVERY_CHIP},
    {"system_sgpr_workgroup_id_y", WORKGROUP_ID_Y, 0, 1, EVERY_CHIP},
    {"system_sgpr_workgroup_id_z", WORKGROUP_ID_Z, 0, 1, EVERY_CHIP},
    {"system_sgpr_workgroup_info", IGNORED, 0, 0, EVERY_CHIP},
    {"system_vgpr_workitem_id", WORKITEM_ID, 0, 2, EVERY_CHIP},
    {"group_segment_fixed_size", LDS_SIZE, 0, UINT32_MAX, EVERY_CHIP},
    {"private_segment_fixed_size", PRIVATE_SIZE, 0, 1 << 17, EVERY_CHIP},
    {"enable_private_segment", PRIVATE_ENABLED, 0, 1, GFX94X | GFX12},
    {"system_sgpr_private_segment_wavefront_offset", PRIVATE_ENABLED, 0, 1, WITH_PRIVATE_BUFFER},
    {"uses_dynamic_stack", IGNORED, 0, 0, EVERY_CHIP},
    {"kernarg_size", KERNARG_SIZE, 0, 1 << 20, EVERY_CHIP},
    {"next_free_vgpr", NEXT_FREE_VGPR, 0, UINT32_MAX, EVERY_CHIP},
    {"next_free_sgpr", NEXT_FREE_SGPR, 0, UINT32_MAX, EVERY_CHIP},
    {"accum_offset", ACCUM_OFFSET, 0, FILE_SIZE, WITH_AGPRS},
    {"reserve_vcc", RESERVE_VCC, 1, 1, EVERY_CHIP},
    {"reserve_flat_scratch", RESERVE_FLAT_SCRATCH, 1, 1, WITH_PRIVATE_BUFFER},
    {"reserve_xnack_mask", IGNORED, 0, 1, EVERY_CHIP},
    {"float_round_mode_32", IGNORED, 0, 0, EVERY_CHIP},
    {"float_round_mode_16_64", IGNORED, 0, 0, EVERY_CHIP},
    {"float_denorm_mode_32", DENORMALS_32, 0, 3, EVERY_CHIP},
    {"float_denorm_mode_16_64", DENORMALS_16_64, 3, 3, EVERY_CHIP},
    {"dx10_clamp", DX10_CLAMP, 1, 1, GFX9},
    {"ieee_mode", IEEE_MODE, 1, 1, GFX9},
    {"fp16_overflow", IGNORED, 0, 0, EVERY_CHIP},
    {"tg_split", IGNORED, 0, 0, GFX9},
    {"wavefront_size32", WAVE_32, 1, 1, GFX12},
    {"workgroup_processor_mode", SPANS_UNITS, 1, 1, GFX1201},
    {"memory_ordered", IGNORED, 0, 1, GFX12},
    {"forward_progress", IGNORED, 0, 1, GFX12},
    {"round_robin_scheduling", IGNORED, 0, 1, GFX12},
    {"inst_pref_size", IGNORED, 0, 255, GFX12},
    {"named_barrier_count", IGNORED, 0, 0, GFX1250},
    {"exception_fp_ieee_invalid_op", IGNORED, 0, 0, EVERY_CHIP},
    {"exception_fp_denorm_src", IGNORED, 0, 0, EVERY_CHIP},
    {"exception_fp_ieee_div_zero", IGNORED, 0, 0, EVERY_CHIP},
    {"exception_fp_ieee_overflow", IGNORED, 0, 0, EVERY_CHIP},
    {"exception_fp_ieee_underflow", IGNORED, 0, 0, EVERY_CHIP},
    {"exception_fp_ieee_inexact", IGNORED, 0, 0, EVERY_CHIP},
    {"exception_int_div_zero", IGNORED, 0, 0, EVERY_CHIP},
};

void kg_gfx_sim_start_descriptor(const Session *session, Program *program, KgLocation location) {
    program->location = location;
    for (size_t i = 0; i < KG_COUNT_OF(directives); i++)
        if (directives[i].field != IGNORED && is_on(session, directives[i].chips))
            program->descriptor[directives[i].field].value = directives[i].initial;
    program->descriptor[DX10_CLAMP].value = 1; // gfx12 has no other way
}

static size_t find_directive(Session *session, Word directive) {
    if (directive.length > PREFIX_LENGTH && !memcmp(directive.text, ".amdhsa_", PREFIX_LENGTH)) {
        Word name = {.text = directive.text + PREFIX_LENGTH,
                     .length = directive.length - PREFIX_LENGTH};
        for (size_t i = 0; i < KG_COUNT_OF(directives); i++)
            if (word_is(name, directives[i].name) && is_on(session, directives[i].chips))
                return i;
    }
    REFUSE(session, directive.location, "a %s descriptor has no field '%.*s'", session->chip->name,
           WORD_TEXT(directive));
}

void kg_gfx_sim_read_setting(Cursor *cursor, Word directive, Program *program) {
    Session *session = cursor->session;
    size_t row = find_directive(session, directive);
    int64_t value = kg_gfx_sim_integer(cursor);
    kg_gfx_sim_expect_end(cursor);
    if (value < 0 || value > directives[row].limit)
        REFUSE(session, directive.location, "the simulator takes no value above %u here",
               directives[row].limit);
    if (directives[row].field == IGNORED)
        return;
    Setting *field = &program->descriptor[directives[row].field];
    if (field->location)
        REFUSE(session, directive.location, "this field is given twice");
    *field = (Setting){(uint32_t)value, directive.location};
}

static KgLocation location_of(const Program *program, Field field) {
    KgLocation location = program->descriptor[field].location;
    return location ? location : program->location;
}

static void count_user_sgprs(Session *session, Program *program) {
    uint32_t count = 4 * setting(program, PRIVATE_BUFFER) + setting(program, PRIVATE_SIZE_SGPR) +
                     setting(program, PRELOAD_LENGTH);
    for (Field field = DISPATCH_POINTER; field <= FLAT_SCRATCH_INIT; field++)
        count += 2 * setting(program, field);
    Setting *declared = &program->descriptor[USER_SGPR_COUNT];
    if (count > (declared->location ? declared->value : session->chip->user_sgprs) ||
        declared->value > session->chip->user_sgprs)
        ILLEGAL(session, location_of(program, USER_SGPR_COUNT),
                "the %u user SGPRs that are enabled do not fit", count);
    declared->value = (uint32_t)kg_max(declared->value, count);
}

void kg_gfx_sim_check_descriptor(Session *session, Program *program) {
    const Chip *chip = session->chip;
    const Setting *fields = program->descriptor;
    bool has_agprs = is_on(session, WITH_AGPRS);
    if (!fields[NEXT_FREE_VGPR].location || !fields[NEXT_FREE_SGPR].location ||
        (has_agprs && !fields[ACCUM_OFFSET].location))
        REFUSE(session, program->location, "a descriptor needs next_free_vgpr%s",
               has_agprs ? ", next_free_sgpr and accum_offset" : " and next_free_sgpr");
    if (is_on(session, GFX12) && !setting(program, WAVE_32))
        REFUSE(session, fields[WAVE_32].location, "the %s simulator has waves of 32 lanes only",
               chip->name);
    if (setting(program, NEXT_FREE_SGPR) > chip->sgprs)
        REFUSE(session, fields[NEXT_FREE_SGPR].location, "%s has %u scalar registers", chip->name,
               chip->sgprs);
    uint32_t vgprs = setting(program, NEXT_FREE_VGPR), offset = setting(program, ACCUM_OFFSET);
    if (vgprs > chip->vector_registers)
        ILLEGAL(session, fields[NEXT_FREE_VGPR].location, "%s has %u vector registers", chip->name,
                chip->vector_registers);
    if (has_agprs && (!offset || offset % 4 || offset > kg_round_up(kg_max(vgprs, 1), 4)))
        ILLEGAL(session, fields[ACCUM_OFFSET].location,
                "accum_offset must be a positive multiple of 4 within the vector registers");
    if (setting(program, LDS_SIZE) > chip->lds_size)
        ILLEGAL(session, fields[LDS_SIZE].location, "%s has %u bytes of LDS", chip->name,
                chip->lds_size);
    if (setting(program, PRIVATE_SIZE) && !setting(program, PRIVATE_ENABLED))
        ILLEGAL(session, fields[PRIVATE_SIZE].location, "the private segment is not enabled");
    count_user_sgprs(session, program);
}

static void check_limit(Session *session, const Program *program, KgLocation location,
                        unsigned last, uint32_t needed, Field field) {
    if (needed > setting(program, field))
        kg_gfx_sim_stop(session, KG_FAULTED, location,
                        (Note){location_of(program, field), "the declaration is here"},
                        "%s is beyond the registers that the kernel declares",
                        kg_gfx_sim_register_name(session, last));
}

// AGPRs are the part of one register file that starts at accum_offset.
static void check_operand(Session *session, Program *program, const Operand *operand,
                          KgLocation fallback) {
    if (!operand->count)
        return;
    KgLocation location = operand->location ? operand->location : fallback;
    unsigned last = operand->first + operand->count - 1U, needed = last % FILE_SIZE + 1;
    if (last >= FIRST_AGPR) {
        check_limit(session, program, location, last, setting(program, ACCUM_OFFSET) + needed,
                    NEXT_FREE_VGPR);
        program->agprs = (uint32_t)kg_max(program->agprs, needed);
    } else if (last >= FIRST_VGPR) {
        check_limit(session, program, location, last, needed, NEXT_FREE_VGPR);
        if (is_on(session, WITH_AGPRS))
            check_limit(session, program, location, last, needed, ACCUM_OFFSET);
        program->vgprs = (uint32_t)kg_max(program->vgprs, needed);
    } else if (last < VCC) {
        check_limit(session, program, location, last, needed, NEXT_FREE_SGPR);
        program->sgprs = (uint32_t)kg_max(program->sgprs, needed);
    } else if (last < FIRST_TTMP) {
        check_limit(session, program, location, operand->first, 1, RESERVE_VCC);
    } else if (last >= FLAT_SCRATCH) {
        check_limit(session, program, location, operand->first, 1, RESERVE_FLAT_SCRATCH);
    }
}

// gfx90a reads the register after the count of a 64-bit shift too, and goes wrong if the wave does
// not have that one. Registers are allocated in eights.
static void check_shift_count(Session *session, const Program *program, const Operand *count) {
    uint64_t allocated = kg_round_up(setting(program, NEXT_FREE_VGPR), 8);
    if (is_vector(count) && count->first - FIRST_VGPR + 1U == allocated)
        ILLEGAL(session, count->location,
                "gfx90a cannot take the count of a 64-bit shift from the last allocated register");
}

void kg_gfx_sim_check_registers(Session *session, Program *program,
                                const Instruction *instruction) {
    for (unsigned i = 0; i < RESULT_COUNT; i++)
        check_operand(session, program, &instruction->results[i], instruction->location);
    for (unsigned i = 0; i < SOURCE_COUNT; i++)
        check_operand(session, program, &instruction->sources[i], instruction->location);
    if (is_on(session, GFX90A) && is_wide_shift(instruction->opcode))
        check_shift_count(session, program, &instruction->sources[1]);
}
