// The machine IR as text, one instruction a line: results, opcode, operands, attributes.
#include "codegen/machine.h"

static void print_value(KgText *out, const KgMachine *machine, KgValue value, bool defines) {
    static const char *const spreads[] = {":workgroup", ":wave", ""};
    const KgValueInfo *info = kg_value(machine, value);
    if (!info->definition && info->is_bool)
        kg_text_put(out, info->maximum ? "true" : "false");
    else if (!info->definition)
        kg_text_format(out, info->maximum < 4096 ? "%u" : "0x%x", info->maximum);
    else
        kg_text_format(out, "%%%c%u%s", info->is_bool ? 'b' : 'v', value,
                       defines ? spreads[info->spread] : "");
    if (info->definition && machine->allocated)
        kg_text_format(out, "@%u.%u", info->file, info->physical);
}

static void print_attributes(KgText *out, const KgInstruction *instruction) {
    const struct {
        const char *key;
        uint32_t value;
    } attributes[] = {{"variant", instruction->variant},
                      {"flags", instruction->flags},
                      {"bytes", instruction->bytes},
                      {"immediate", instruction->immediate}};
    for (size_t i = 0; i < KG_COUNT_OF(attributes); i++)
        if (attributes[i].value)
            kg_text_format(out, " %s=%u", attributes[i].key, attributes[i].value);
}

static void print_instruction(KgText *out, const KgMachine *machine,
                              const KgInstruction *instruction) {
    for (uint32_t i = 0; i < instruction->result_count; i++) {
        print_value(out, machine, instruction->values[i], true);
        kg_text_put(out, i + 1 < instruction->result_count ? ", " : " = ");
    }
    kg_text_put(out, kg_opcode_info(machine, instruction->opcode).name);
    if (instruction->type && instruction->type < KG_POINTER)
        kg_text_format(out, "<%s>", kg_type_name(instruction->type));
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        kg_text_put(out, i ? ", " : " ");
        print_value(out, machine, kg_operands(instruction)[i], false);
    }
    print_attributes(out, instruction);
    kg_text_character(out, '\n');
}

void kg_print_machine(KgText *out, const KgMachine *machine) {
    size_t depth = 1;
    kg_text_format(out, "machine @%s {\n", machine->name);
    KG_FOR_EACH (KgInstruction *const, instruction, &machine->code) {
        unsigned opcode = (*instruction)->opcode;
        depth -= opcode == KG_M_ELSE || opcode == KG_M_END_IF || opcode == KG_M_END_LOOP;
        kg_text_spaces(out, 2 * depth);
        print_instruction(out, machine, *instruction);
        depth += opcode == KG_M_IF || opcode == KG_M_ELSE || opcode == KG_M_LOOP;
    }
    kg_text_put(out, "}\n");
}
