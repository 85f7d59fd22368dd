// Prints what the build derives from the code's tables: docs/reference.md, the Vim keywords, and
// the targets for bash completion. It is not installed.
#include <stdio.h>

#include "passes/pass.h"

static void print_passes(void) {
    puts("\n## Passes\n\n[passes.md](passes.md) explains them. An option is a number from 0 to its "
         "limit.\n\n| Pass | Does | Options |\n|---|---|---|");
    for (const KgPass *const *pass = kg_passes; *pass; pass++) {
        printf("| `%s` | %s |", (*pass)->name, (*pass)->summary);
        for (const KgPassOption *option = (*pass)->options; option->name; option++)
            printf("%s `%s`: %s (default %u, limit %u)", option == (*pass)->options ? "" : "<br>",
                   option->name, option->summary, option->initial, option->limit);
        puts(" |");
    }
    puts("\n| Level | Pipeline |\n|---|---|");
    for (int level = 0; level <= KG_MAX_LEVEL; level++)
        printf("| `-O%d` | `%s` |\n", level, kg_levels[level]);
}

static void print_field(const KgField *field) {
    static const char *const shapes[] = {
        [KG_SHAPE_VALUE] = "value", [KG_SHAPE_VALUES] = "values", [KG_SHAPE_NAME] = "name",
        [KG_SHAPE_NAMES] = "names", [KG_SHAPE_NUMBER] = "number", [KG_SHAPE_NUMBERS] = "numbers",
        [KG_SHAPE_TYPE] = "type",   [KG_SHAPE_STRING] = "string", [KG_SHAPE_REGION] = NULL};
    const char *stress = field->flags & KG_FIELD_REQUIRED ? "**" : "";
    printf("%s`%s`%s", stress, *field->key ? field->key : "body", stress);
    if (shapes[field->shape])
        printf(" (%s)", shapes[field->shape]);
    for (const char *const *word = field->words; word && *word; word++)
        printf("%s%s%s", word == field->words ? " (" : "", *word, word[1] ? ", " : ")");
}

typedef enum Column { OPERANDS, KEYS, REGIONS } Column;

static Column column_of(const KgField *field) {
    if (field->shape == KG_SHAPE_REGION)
        return REGIONS;
    return field->flags & KG_FIELD_POSITIONAL ? OPERANDS : KEYS;
}

static void print_kind(const KgKindInfo *kind, Column last) {
    const char *level = kind->traits & KG_EITHER_LEVEL ? "both" : "launch";
    printf("| `%s%s%s` | %s |",
           kind->traits & KG_RESULT_OPTIONAL ? "[%r =] "
           : kind->traits & KG_HAS_RESULT    ? "%r = "
                                             : "",
           kind->name, kind->traits & KG_TYPED ? "<T>" : "",
           kind->traits & KG_TENSOR_ONLY ? "tensor" : level);
    for (Column column = OPERANDS; column <= last; column++) {
        const char *separator = " ";
        for (unsigned i = 0; i < kind->field_count; i++) {
            if (column_of(&kind->fields[i]) != column)
                continue;
            printf("%s", separator);
            print_field(&kind->fields[i]);
            separator = ", ";
        }
        printf(" |");
    }
    puts("");
}

static void print_section(KgSection section, const char *heading, const char *introduction) {
    bool nests = section == KG_IN_CONTROL;
    printf("\n### %s\n\n%s\n\n| Statement | Level | Operands | Keys |%s\n|---|---|---|---|%s\n",
           heading, introduction, nests ? " Regions |" : "", nests ? "---|" : "");
    for (KgKind kind = KG_DECLARE_LAUNCH; kind < KG_KIND_COUNT; kind++)
        if (kg_kinds[kind].section == section)
            print_kind(&kg_kinds[kind], nests ? REGIONS : KEYS);
}

static void print_statements(void) {
    puts(
        "\n## Statements\n\n[language.md](language.md) gives their meaning. The level says whether "
        "a statement belongs in kernels\nwith a `launch`, in tensor-level kernels, or in both. "
        "Bold fields are required, and the first word\nof a choice is its default. A plugin "
        "reaches each field by the name given here.");
    print_section(KG_IN_KERNEL, "Declarations",
                  "A plugin also meets each `$` name as a `parameter`, and each entry of "
                  "`arguments` as an `argument`\nwith a `value`.");
    print_section(KG_IN_COORDINATES, "Dimensions", "These are declared in `coordinates`.");
    print_section(KG_IN_EDGES, "Edges",
                  "Each has `sources` before its arrow and `destinations` after it.");
    print_section(KG_IN_CONTROL, "Operations", "Each may also have a label and `after`.");
}

static const char *family_name(unsigned families) {
    switch (families) {
    case KG_BOOLEANS:
        return "bool";
    case KG_UNSIGNED:
        return "unsigned integers";
    case KG_INTEGERS:
        return "integers";
    case KG_INTEGERS | KG_BOOLEANS:
        return "integers, bool";
    case KG_FLOATS:
        return "floats";
    case KG_NUMBERS:
        return "integers, floats";
    case KG_NUMBERS | KG_BOOLEANS:
        return "integers, floats, bool";
    case KG_NUMBERS | KG_STORAGE:
        return "all but bool";
    default:
        return "all";
    }
}

static void print_operators(void) {
    static const char *const roles[] = {[KG_ROLE_VALUE] = "value",
                                        [KG_ROLE_COUNT] = "count",
                                        [KG_ROLE_CONDITION] = "condition",
                                        [KG_ROLE_RANDOM] = "random bits"};
    puts("\n## Operators\n\nThe values of an operator have one type; a count is any integer. A "
         "higher precedence binds more\ntightly. To a plugin, `-` with one operand is `negate`, "
         "`T(x)` is `convert`, and\n`T(x, r)` is `stochastic`.\n\n| Operator | Operands | Values | "
         "Precedence |\n|---|---|---|---|");
    for (KgOperator op = KG_NEGATE; op < KG_OPERATOR_COUNT; op++) {
        const KgOperatorInfo *info = &kg_operators[op];
        printf("| `");
        for (const char *at = op == KG_CONVERT      ? "T(x)"
                              : op == KG_STOCHASTIC ? "T(x, r)"
                                                    : info->spelling;
             *at; at++)
            printf("%s%c", *at == '|' ? "\\" : "", *at);
        for (unsigned i = 0; i < info->arity; i++)
            printf("%s%s", i ? ", " : "` | ", roles[info->roles[i]]);
        printf(" | %s | %u |\n", family_name(info->takes), info->precedence);
    }
}

static void print_reference(void) {
    puts("# Reference\n\n`make reference` writes this page from the tables in the code.");
    print_passes();
    print_statements();
    print_operators();
    puts("\n## Types\n\n| Type | Bits | Packed form |\n|---|---|---|");
    for (const KgTypeInfo *type = &kg_types[KG_BOOL]; type < &kg_types[KG_POINTER]; type++)
        printf(type->packed_name ? "| `%s` | %u | `%s` |\n" : "| `%s` | %u |%s |\n", type->name,
               type->bits, type->packed_name ? type->packed_name : "");
}

static void print_vim_kind(const KgKindInfo *kind) {
    printf("syntax keyword %s %s\n",
           kind->section == KG_IN_CONTROL ? "kgOperation" : "kgCoordinate", kind->name);
    for (const KgField *field = kind->fields; field < kind->fields + kind->field_count; field++) {
        if (field->shape == KG_SHAPE_REGION && *field->key)
            printf("syntax keyword kgSection %s\n", field->key);
        for (const char *const *word = field->words; word && *word; word++)
            printf("syntax match kgWord \"=\\@1<=%s\\>\"\n", *word); // elsewhere it may be a key
    }
}

static void print_vim(void) {
    for (KgKind kind = KG_DECLARE_LAUNCH; kind < KG_KIND_COUNT; kind++)
        print_vim_kind(&kg_kinds[kind]);
    for (KgOperator op = KG_BITCAST; op < KG_OPERATOR_COUNT; op++)
        printf("syntax keyword kgFunction %s\n", kg_operators[op].spelling);
    for (const KgTypeInfo *type = &kg_types[KG_BOOL]; type < &kg_types[KG_POINTER]; type++) {
        printf("syntax keyword kgType %s\n", type->name);
        if (type->packed_name)
            printf("syntax keyword kgType %s\n", type->packed_name);
    }
}

static void print_targets(void) {
    for (const KgChip *chip = kg_chips; chip->name; chip++)
        printf("%s%s", chip->name, chip[1].name ? " " : "\n");
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*print)(void);
    } subjects[] = {{"reference", print_reference}, {"vim", print_vim}, {"targets", print_targets}};
    for (size_t i = 0; argc == 2 && i < KG_COUNT_OF(subjects); i++) {
        if (strcmp(argv[1], subjects[i].name) == 0) {
            subjects[i].print();
            return fflush(stdout) != 0;
        }
    }
    (void)fputs("usage: describe reference|vim|targets\n", stderr);
    return 1;
}
