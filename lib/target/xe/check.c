// Holds each finished instruction to the limits that iga64 lets through in silence, so that a
// mistake of the back end's is an error and not wrong code.
#include "target/xe/xe.h"

static unsigned bytes_of(const XeOperand *operand) {
    return kg_xe_types[operand->type].bytes;
}

static const char *check_extent(const KgMachine *machine, const XeInstruction *instruction,
                                const XeOperand *operand) {
    unsigned bytes = bytes_of(operand), size = xe_register_bytes(machine);
    if (bytes == 8 && !xe_has(machine, XE_HAS_QWORDS))
        return "there are no qwords";
    if (operand->kind == XE_IMMEDIATE) {
        bool fits = bytes > 1 && operand->bits <= kg_low_mask(8 * bytes) && !operand->negated &&
                    (bytes < 8 || instruction->opcode == XE_MOV);
        return fits ? NULL : "an immediate does not fit its type";
    }
    if (!xe_in_registers(operand))
        return NULL;
    unsigned start = operand->bits & (size - 1), span = xe_span(operand, instruction->lanes);
    if (operand->bits + span > xe_kernel(machine)->registers * size)
        return "an operand lies beyond the registers";
    if (operand->kind == XE_BLOCK) {
        unsigned most = instruction->opcode == XE_LOAD_2D ? XE_MAX_2D_PAYLOAD : XE_MAX_PAYLOAD;
        return start || span % size || span > most * size
                   ? "a payload is too long, or not whole registers"
                   : NULL;
    }
    if (start % bytes || operand->stride > 4 || operand->stride == 3 ||
        (start && xe_is_macro(instruction)))
        return "a region is misaligned, or has no such stride";
    return start + span > 2 * size ? "a region spans three registers" : NULL;
}

static bool keeps_position(const KgMachine *machine, const XeOperand *destination,
                           const XeOperand *source) {
    return source->kind != XE_REGION || !source->stride ||
           ((source->bits - destination->bits) % xe_register_bytes(machine) == 0 &&
            source->stride * bytes_of(source) == destination->stride * bytes_of(destination));
}

static bool takes_qwords(const XeInstruction *instruction, const XeOperand *source) {
    XeOpcode opcode = instruction->opcode;
    return source->type == XE_DF || opcode == XE_MOV || opcode == XE_ADD ||
           (opcode >= XE_SHL && opcode <= XE_ASR);
}

static const char *check_source(const KgMachine *machine, const XeInstruction *instruction,
                                unsigned index) {
    const XeOperand *destination = instruction->operands, *source = &instruction->operands[index];
    const XeTypeInfo *type = &kg_xe_types[source->type];
    unsigned count = kg_xe_opcodes[instruction->opcode].sources;
    bool to_float = kg_xe_types[destination->type].is_float;
    if (source->kind == XE_IMMEDIATE && count == 3 && (index == 2 || type->bytes != 2))
        return "a three-source instruction has no room for this immediate";
    if (source->kind == XE_IMMEDIATE && count < 3 &&
        (index < count || xe_form(instruction) == XE_FORM_MATH))
        return "an immediate is not the last source";
    if (index > 1 && (type->bytes == 1 || source->kind == XE_FLAG))
        return "a byte or a flag is not the first source";
    if (instruction->opcode != XE_MOV && type->is_float != to_float)
        return "integers and floats are mixed";
    if (index == count && !to_float && type->bytes == 4 &&
        (instruction->opcode == XE_MUL || instruction->opcode == XE_MAD))
        return "a dword is multiplied by a dword";
    bool is_wide = type->bytes == 8 || bytes_of(destination) == 8;
    if (is_wide && !takes_qwords(instruction, source))
        return "it has no form for qwords";
    if (type->bytes == 8 && bytes_of(destination) < 8 &&
        (destination->bits % 8 || destination->stride * bytes_of(destination) != 8))
        return "a destination is packed tighter than its source";
    if ((to_float || is_wide) && destination->kind == XE_REGION &&
        !keeps_position(machine, destination, source))
        return "a source moves its lanes on the way to a float or a qword";
    return NULL;
}

static bool share_registers(const XeOperand *a, const XeOperand *b) {
    return a->bits < b->bits + xe_span(b, 0) && b->bits < a->bits + xe_span(a, 0);
}

static const char *check_instruction(const KgMachine *machine, const XeInstruction *instruction) {
    const XeOperand *operands = instruction->operands;
    XeForm form = xe_form(instruction);
    const char *fault = NULL;
    for (unsigned i = 0; i < KG_COUNT_OF(instruction->operands) && !fault; i++)
        fault = check_extent(machine, instruction, &operands[i]);
    if (form == XE_FORM_ALU || form == XE_FORM_MATH)
        for (unsigned i = 1; i <= kg_xe_opcodes[instruction->opcode].sources && !fault; i++)
            fault = check_source(machine, instruction, i);
    if (form == XE_FORM_MATRIX &&
        (share_registers(operands, &operands[2]) || share_registers(operands, &operands[3])))
        return "the result overlaps a factor";
    if (instruction->options & XE_TRANSPOSED &&
        instruction->bytes > (instruction->options & XE_QWORDS ? 8 : 4) * XE_MAX_VECTOR)
        return "a block has too many elements";
    if (form != XE_FORM_BRANCH && instruction->lanes > xe_max_lanes(machine))
        return "it has too many lanes";
    return fault;
}

bool kg_xe_check_operands(KgMachine *machine) {
    KG_FOR_EACH (const XeInstruction, instruction, &xe_kernel(machine)->code) {
        const char *fault = check_instruction(machine, instruction);
        if (fault) {
            kg_error(machine->context,
                     instruction->location ? instruction->location : machine->location,
                     "internal error: illegal '%s' for %s: %s",
                     kg_xe_opcodes[instruction->opcode].name, machine->chip->name, fault);
            return false;
        }
    }
    return true;
}
