// Holds each finished instruction to the limits that iga64 lets through in silence, so that a
// mistake of the back end's is an error and not wrong code.
#include "target/xe/xe.h"

static const char *check_extent(const XeOperand *operand, unsigned lanes) {
    if (operand->kind == XE_IMMEDIATE) {
        unsigned bytes = kg_xe_types[operand->type].bytes;
        bool fits = bytes > 1 && operand->bits <= kg_low_mask(8 * bytes) && !operand->negated;
        return fits ? NULL : "an immediate does not fit its type";
    }
    if (!xe_in_registers(operand))
        return NULL;
    unsigned start = operand->bits % XE_REGISTER_BYTES, span = xe_span(operand, lanes);
    if (operand->bits + span > XE_REGISTERS * XE_REGISTER_BYTES)
        return "an operand lies beyond the registers";
    if (operand->kind == XE_BLOCK)
        return start || span > XE_MAX_PAYLOAD * XE_REGISTER_BYTES
                   ? "a payload is not 1 to 8 whole registers"
                   : NULL;
    if (start % kg_xe_types[operand->type].bytes || operand->stride > 4 || operand->stride == 3)
        return "a region is misaligned, or has no such stride";
    return start + span > 2 * XE_REGISTER_BYTES ? "a region spans three registers" : NULL;
}

static bool keeps_position(const XeOperand *destination, const XeOperand *source) {
    return source->kind != XE_REGION || !source->stride ||
           (source->bits % XE_REGISTER_BYTES == destination->bits % XE_REGISTER_BYTES &&
            source->stride * kg_xe_types[source->type].bytes ==
                destination->stride * kg_xe_types[destination->type].bytes);
}

static const char *check_source(const XeInstruction *instruction, unsigned index) {
    const XeOperand *destination = instruction->operands, *source = &instruction->operands[index];
    const XeTypeInfo *type = &kg_xe_types[source->type];
    unsigned count = kg_xe_opcodes[instruction->opcode].sources;
    bool to_float = kg_xe_types[destination->type].is_float;
    if (source->kind == XE_IMMEDIATE && count == 3 && (index == 2 || type->bytes != 2))
        return "a three-source instruction has no room for this immediate";
    if (source->kind == XE_IMMEDIATE && count < 3 && (index < count || instruction->unit))
        return "an immediate is not the last source";
    if (index > 1 && (type->bytes == 1 || source->kind == XE_FLAG))
        return "a byte or a flag is not the first source";
    if (instruction->opcode != XE_MOV && type->is_float != to_float)
        return "integers and floats are mixed";
    if (index == count && !to_float && type->bytes == 4 &&
        (instruction->opcode == XE_MUL || instruction->opcode == XE_MAD))
        return "a dword is multiplied by a dword";
    if (to_float && destination->kind == XE_REGION && !keeps_position(destination, source))
        return "a source moves its lanes on the way to a float";
    return NULL;
}

static bool share_registers(const XeOperand *a, const XeOperand *b) {
    return a->bits < b->bits + xe_span(b, 0) && b->bits < a->bits + xe_span(a, 0);
}

static const char *check_instruction(const XeInstruction *instruction) {
    const XeOperand *operands = instruction->operands;
    XeForm form = xe_form(instruction);
    const char *fault = NULL;
    for (unsigned i = 0; i < KG_COUNT_OF(instruction->operands) && !fault; i++)
        fault = check_extent(&operands[i], instruction->lanes);
    if (form == XE_FORM_ALU || form == XE_FORM_MATH)
        for (unsigned i = 1; i <= kg_xe_opcodes[instruction->opcode].sources && !fault; i++)
            fault = check_source(instruction, i);
    if (form == XE_FORM_MATRIX &&
        (share_registers(operands, &operands[2]) || share_registers(operands, &operands[3])))
        return "the result overlaps a factor";
    if (form != XE_FORM_BRANCH && instruction->lanes > XE_MAX_LANES)
        return "it has too many lanes";
    return fault;
}

bool kg_xe_check_operands(KgMachine *machine) {
    KG_FOR_EACH (const XeInstruction, instruction, &xe_kernel(machine)->code) {
        const char *fault = check_instruction(instruction);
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
