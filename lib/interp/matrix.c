// multiply, dpas and dpasw. Operands are gathered into plain matrices of doubles, which hold every
// product of 8-bit integers and of floats up to f32 exactly; each sum is rounded once, at its end.
#include "interp/machine.h"

enum { RESULT, FIRST_INPUT, SECOND_INPUT };
enum { ROW_BYTES = 32, DWORD = 4, MAX_REPEAT = 8 };

static double number_of(KgType type, uint64_t bits) {
    return kg_is_float(type) ? kg_float_value(type, bits) : (double)kg_integer_value(type, bits);
}

static uint64_t accumulate(KgType type, uint64_t start, const double *row, const double *column,
                           uint32_t depth) {
    double sum = number_of(type, start);
    for (uint32_t k = 0; k < depth; k++)
        sum += row[k] * column[k];
    return kg_is_float(type) ? kg_float_bits(type, sum) : (uint32_t)(int64_t)sum;
}

// Row m of A, or column m of B, has `share` neighbouring k in each of the lanes m, m + size, ...
// When it is split, each half of K is laid out so.
static void gather(Machine *machine, KgExpr operand, KgType type, double *matrix) {
    const KgNode *node = machine->node;
    uint32_t size = node->matrix.shape.items[0], depth = node->matrix.shape.items[2];
    uint32_t count = size * depth / machine->width;
    bool split = node->matrix.layout == KG_LAYOUT_MFMA_SPLIT && kg_type_bits(type) == 8;
    uint32_t share = split ? count / 2 : count;
    const uint64_t *staged = kg_interp_read_staged(machine, FIRST_INPUT, operand, count);
    for (uint32_t element = 0; element < count; element++) {
        uint32_t first = element / share * (depth / 2) + element % share;
        for (uint32_t lane = 0; lane < machine->width; lane++)
            matrix[lane % size * depth + lane / size * share + first] = number_of(type, *staged++);
    }
}

// Scales lie as the elements of an operand that is not split, one for each block of them.
static void scale(Machine *machine, KgExpr scales, double *matrix) {
    const KgNode *node = machine->node;
    uint32_t size = node->matrix.shape.items[0], depth = node->matrix.shape.items[2];
    uint32_t share = size * depth / machine->width;
    uint32_t block = node->matrix.scaling.block ? node->matrix.scaling.block : share;
    if (!scales)
        return;
    const uint64_t *staged = kg_interp_read_staged(machine, FIRST_INPUT, scales, share / block);
    for (uint32_t element = 0; element < share; element++)
        for (uint32_t lane = 0; lane < machine->width; lane++)
            matrix[lane % size * depth + lane / size * share + element] *=
                kg_float_value(KG_E8M0, staged[element / block * machine->width + lane]);
}

// Where row m of the result starts, among the elements of all lanes.
static uint32_t result_row(const KgNode *node, uint32_t m) {
    uint32_t size = node->matrix.shape.items[0];
    if (node->matrix.layout == KG_LAYOUT_WMMA)
        return m % 8 * 32 + m / 8 * size;
    return (4 * (m / (256 / size)) + m % 4) * 64 + m / 4 % (64 / size) * size;
}

void kg_interp_multiply(Machine *machine) {
    const KgNode *node = machine->node;
    uint32_t size = node->matrix.shape.items[0], depth = node->matrix.shape.items[2];
    uint32_t count = size * size / machine->width;
    KG_EXTEND(machine->arena, &machine->numbers, (size_t)2 * size * depth);
    double *a = machine->numbers.items, *b = a + (size_t)size * depth;
    gather(machine, node->matrix.a, node->type, a);
    gather(machine, node->matrix.b, kg_b_type(node), b);
    scale(machine, node->matrix.scaling.a, a);
    scale(machine, node->matrix.scaling.b, b);
    uint64_t *result = kg_interp_read_staged(machine, RESULT, node->matrix.c, count);
    KgType type = kg_result_type(node);
    for (uint32_t m = 0; m < size; m++) {
        uint64_t *row = &result[result_row(node, m)];
        for (uint32_t n = 0; n < size; n++)
            row[n] = accumulate(type, row[n], a + m * depth, b + n * depth, depth);
    }
    kg_interp_write(machine, result, count);
}

// Rows of A lie as a block does: dword i is dword i / width of lane i % width.
static void gather_rows(Machine *machine, uint32_t rows, double *a) {
    KgType type = machine->node->type;
    uint32_t width = machine->width, packing = kg_type_packing(type);
    uint32_t dwords = rows * ROW_BYTES / DWORD;
    const uint64_t *staged = kg_interp_read_staged(machine, FIRST_INPUT, machine->node->matrix.a,
                                                   (dwords + width - 1) / width * packing);
    for (uint32_t dword = 0; dword < dwords; dword++)
        for (uint32_t i = 0; i < packing; i++)
            *a++ = number_of(type, staged[(dword / width * packing + i) * width + dword % width]);
}

static void multiply_rows(Machine *machine, const double *a) {
    const KgNode *node = machine->node;
    uint32_t width = machine->width, depth = ROW_BYTES / kg_type_bytes(node->type);
    const uint64_t *b = kg_interp_read_staged(machine, SECOND_INPUT, node->matrix.b, depth);
    uint64_t *result = kg_interp_read_staged(machine, RESULT, node->matrix.c, node->matrix.repeat);
    KgType type = kg_result_type(node);
    for (uint32_t n = 0; n < width; n++) {
        double column[ROW_BYTES];
        for (uint32_t k = 0; k < depth; k++)
            column[k] = number_of(node->type, b[k * width + n]);
        for (uint32_t r = 0; r < node->matrix.repeat; r++)
            result[r * width + n] =
                accumulate(type, result[r * width + n], a + r * depth, column, depth);
    }
    kg_interp_write(machine, result, node->matrix.repeat);
}

void kg_interp_dpas(Machine *machine) {
    double a[MAX_REPEAT * ROW_BYTES] = {0};
    gather_rows(machine, machine->node->matrix.repeat, a);
    multiply_rows(machine, a);
}

void kg_interp_dpasw(Machine *machine, Wave pair[2]) {
    const KgNode *node = machine->node;
    uint32_t rows = node->matrix.repeat / 2;
    double a[MAX_REPEAT * ROW_BYTES] = {0};
    for (uint32_t i = 0; i < 2; i++) {
        turn_to(machine, &pair[i], node);
        gather_rows(machine, rows, a + i * rows * ROW_BYTES / kg_type_bytes(node->type));
    }
    for (uint32_t i = 0; i < 2; i++) {
        turn_to(machine, &pair[i], node);
        multiply_rows(machine, a);
        kg_interp_trace(machine);
    }
}
