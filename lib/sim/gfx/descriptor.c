// The kernel descriptor, with the assembler's defaults, and the limits that it sets on the code.
#include "sim/gfx/syntax.h"

enum { IGNORED = FIELD_COUNT, PREFIX_LENGTH = sizeof ".amdhsa_" - 1, MAX_USER_SGPRS = 16 };

// A mode that the simulator does not model has a `limit` of 0.
static const struct {
    const char *name;
    uint32_t field, initial, limit;
} directives[] = {
    {"user_sgpr_dispatch_ptr", DISPATCH_POINTER, 0, 1},
    {"user_sgpr_queue_ptr", QUEUE_POINTER, 0, 1},
    {"user_sgpr_kernarg_segment_ptr", KERNARG_POINTER, 0, 1},
    {"user_sgpr_dispatch_id", DISPATCH_ID, 0, 1},
    {"user_sgpr_private_segment_size", PRIVATE_SIZE_SGPR, 0, 1},
    {"user_sgpr_kernarg_preload_length", PRELOAD_LENGTH, 0, MAX_USER_SGPRS},
    {"user_sgpr_kernarg_preload_offset", PRELOAD_OFFSET, 0, 511},
    {"user_sgpr_count", USER_SGPR_COUNT, 0, MAX_USER_SGPRS},
    {"system_sgpr_workgroup_id_x", WORKGROUP_ID_X, 1, 1},
    {"system_sgpr_workgroup_id_y", WORKGROUP_ID_Y, 0, 1},
    {"system_sgpr_workgroup_id_z", WORKGROUP_ID_Z, 0, 1},
    {"system_sgpr_workgroup_info", IGNORED, 0, 0},
    {"system_vgpr_workitem_id", WORKITEM_ID, 0, 2},
    {"group_segment_fixed_size", LDS_SIZE, 0, UINT32_MAX},
    {"private_segment_fixed_size", PRIVATE_SIZE, 0, 1 << 16},
    {"enable_private_segment", PRIVATE_ENABLED, 0, 1},
    {"uses_dynamic_stack", IGNORED, 0, 0},
    {"kernarg_size", KERNARG_SIZE, 0, 1 << 20},
    {"next_free_vgpr", NEXT_FREE_VGPR, 0, UINT32_MAX},
    {"next_free_sgpr", NEXT_FREE_SGPR, 0, SGPR_COUNT},
    {"accum_offset", ACCUM_OFFSET, 0, FILE_SIZE},
    {"reserve_vcc", RESERVE_VCC, 1, 1},
    {"reserve_xnack_mask", IGNORED, 0, 1},
    {"float_round_mode_32", IGNORED, 0, 0},
    {"float_round_mode_16_64", IGNORED, 0, 0},
    {"float_denorm_mode_32", DENORMALS_32, 0, 3},
    {"float_denorm_mode_16_64", DENORMALS_16_64, 3, 3},
    {"dx10_clamp", DX10_CLAMP, 1, 1},
    {"ieee_mode", IEEE_MODE, 1, 1},
    {"fp16_overflow", IGNORED, 0, 0},
    {"tg_split", IGNORED, 0, 0},
    {"exception_fp_ieee_invalid_op", IGNORED, 0, 0},
    {"exception_fp_denorm_src", IGNORED, 0, 0},
    {"exception_fp_ieee_div_zero", IGNORED, 0, 0},
    {"exception_fp_ieee_overflow", IGNORED, 0, 0},
    {"exception_fp_ieee_underflow", IGNORED, 0, 0},
    {"exception_fp_ieee_inexact", IGNORED, 0, 0},
    {"exception_int_div_zero", IGNORED, 0, 0},
};

void kg_gfx_sim_start_descriptor(Program *program, KgLocation location) {
    program->location = location;
    for (size_t i = 0; i < KG_COUNT_OF(directives); i++)
        if (directives[i].field != IGNORED)
            program->descriptor[directives[i].field].value = directives[i].initial;
}

static size_t find_directive(Session *session, Word directive) {
    if (directive.length > PREFIX_LENGTH && !memcmp(directive.text, ".amdhsa_", PREFIX_LENGTH)) {
        Word name = {.text = directive.text + PREFIX_LENGTH,
                     .length = directive.length - PREFIX_LENGTH};
        for (size_t i = 0; i < KG_COUNT_OF(directives); i++)
            if (word_is(name, directives[i].name))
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
    uint32_t count = setting(program, PRIVATE_SIZE_SGPR) + setting(program, PRELOAD_LENGTH);
    for (Field field = DISPATCH_POINTER; field <= DISPATCH_ID; field++)
        count += 2 * setting(program, field);
    Setting *declared = &program->descriptor[USER_SGPR_COUNT];
    if (count > (declared->location ? declared->value : MAX_USER_SGPRS))
        ILLEGAL(session, location_of(program, USER_SGPR_COUNT),
                "the %u user SGPRs that are enabled do not fit", count);
    declared->value = (uint32_t)kg_max(declared->value, count);
}

void kg_gfx_sim_check_descriptor(Session *session, Program *program) {
    const Chip *chip = session->chip;
    const Setting *fields = program->descriptor;
    if (!fields[NEXT_FREE_VGPR].location || !fields[NEXT_FREE_SGPR].location ||
        !fields[ACCUM_OFFSET].location)
        REFUSE(session, program->location,
               "a descriptor needs next_free_vgpr, next_free_sgpr and accum_offset");
    uint32_t vgprs = setting(program, NEXT_FREE_VGPR), offset = setting(program, ACCUM_OFFSET);
    if (vgprs > chip->vector_registers)
        ILLEGAL(session, fields[NEXT_FREE_VGPR].location, "%s has %u vector registers", chip->name,
                chip->vector_registers);
    if (!offset || offset % 4 || offset > kg_round_up(kg_max(vgprs, 1), 4))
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
        check_limit(session, program, location, last, needed, ACCUM_OFFSET);
        program->vgprs = (uint32_t)kg_max(program->vgprs, needed);
    } else if (last < SGPR_COUNT) {
        check_limit(session, program, location, last, needed, NEXT_FREE_SGPR);
        program->sgprs = (uint32_t)kg_max(program->sgprs, needed);
    } else if (last < M0) {
        check_limit(session, program, location, operand->first, 1, RESERVE_VCC);
    }
}

void kg_gfx_sim_check_registers(Session *session, Program *program,
                                const Instruction *instruction) {
    for (unsigned i = 0; i < RESULT_COUNT; i++)
        check_operand(session, program, &instruction->results[i], instruction->location);
    for (unsigned i = 0; i < SOURCE_COUNT; i++)
        check_operand(session, program, &instruction->sources[i], instruction->location);
}
