// The systolic array: D = C + A x B. Source 1 is B, a column in each lane and a dword of it in each
// register; source 2 is A, in rows of 32 bytes. Each stage adds the products of one dword's
// elements, and a float sum is rounded after every stage.
#include "sim/xe/compute.h"
#include "sim/xe/machine.h"

enum { DEPTH = 8, MAX_COLUMNS = 16, MAX_TERMS = DPAS_ROW_SIZE };

typedef struct Product {
    const Machine *machine;
    const Instruction *dpas;
    uint32_t element_size, terms;
    double b[MAX_TERMS][MAX_COLUMNS];
    KgLocation column_origins[MAX_COLUMNS]; // 0 for a column that is all defined
} Product;

static double element(Type type, const uint8_t *bytes) {
    if (!is_float(type))
        return (int)integer_value(type, *bytes);
    uint16_t bits = (uint16_t)load_bits(bytes, 2);
    return type == TYPE_HF ? kg_f16_value(bits) : kg_bf16_value(bits);
}

// `origin`, or else that of this dword if it has undefined bits.
static KgLocation spoil(const Product *product, const Thread *thread, uint32_t offset,
                        KgLocation origin) {
    if (origin || !load_bits(thread->undefined + offset, 4))
        return origin;
    return thread->origins[offset / 4] ? thread->origins[offset / 4] : product->dpas->location;
}

static void read_columns(Product *product) {
    const Thread *thread = product->machine->thread;
    const Operand *b = &product->dpas->sources[1];
    uint32_t columns = product->dpas->lanes, per_stage = product->terms / DEPTH;
    for (uint32_t column = 0; column < columns; column++) {
        KgLocation origin = 0;
        for (uint32_t stage = 0; stage < DEPTH; stage++) {
            uint32_t offset = b->value + 4 * (stage * columns + column);
            origin = spoil(product, thread, offset, origin);
            for (uint32_t i = 0; i < per_stage; i++)
                product->b[stage * per_stage + i][column] =
                    element(b->type, thread->bytes + offset + i * product->element_size);
        }
        product->column_origins[column] = origin;
    }
}

static uint32_t dot_product(const Product *product, const double *a, uint32_t column,
                            uint32_t addend) {
    if (product->element_size == 1) {
        double sum = 0;
        for (uint32_t k = 0; k < product->terms; k++)
            sum += a[k] * product->b[k][column];
        return addend + (uint32_t)(int32_t)sum;
    }
    float sum = kg_f32_value(addend);
    for (uint32_t k = 0; k < product->terms; k += 2)
        sum = (float)(sum + (a[k] * product->b[k][column] + a[k + 1] * product->b[k + 1][column]));
    return kg_f32_bits(sum);
}

static void multiply_row(const Product *product, uint32_t row, const Thread *owner,
                         uint32_t owner_row) {
    const Instruction *dpas = product->dpas;
    Thread *thread = product->machine->thread;
    uint32_t start = dpas->sources[2].value + owner_row * DPAS_ROW_SIZE;
    double a[MAX_TERMS] = {0};
    KgLocation row_origin = 0;
    for (uint32_t k = 0; k < product->terms; k++)
        a[k] = element(dpas->sources[2].type, owner->bytes + start + k * product->element_size);
    for (uint32_t stage = 0; stage < DEPTH; stage++)
        row_origin = spoil(product, owner, start + 4 * stage, row_origin);

    FOR_EACH_LANE (column, enabled_lanes(product->machine)) {
        uint32_t offset = 4 * (row * dpas->lanes + column), addend = 0;
        KgLocation origin = row_origin ? row_origin : product->column_origins[column];
        if (dpas->sources[0].file != FILE_NULL) {
            addend = load_bits(thread->bytes + dpas->sources[0].value + offset, 4);
            origin = spoil(product, thread, dpas->sources[0].value + offset, origin);
        }
        write_register(thread, dpas->destination.value + offset, 4,
                       dot_product(product, a, column, addend), origin ? UINT32_MAX : 0, origin);
    }
}

void kg_xe_sim_run_dpas(const Machine *machine, const Thread *partner) {
    const Instruction *dpas = machine->instruction;
    const Thread *even = machine->thread, *odd = partner;
    if (dpas->opcode == OP_DPASW && machine->thread->index % 2) {
        even = partner;
        odd = machine->thread;
    }
    Product product; // too large to clear for every instruction
    product.machine = machine;
    product.dpas = dpas;
    product.element_size = type_size(dpas->sources[2].type);
    product.terms = DPAS_ROW_SIZE / product.element_size;
    read_columns(&product);
    // In a dpasw the even thread has the first rows of A, and the odd thread the rest.
    uint32_t first_rows = dpas_own_rows(dpas);
    for (uint32_t row = 0; row < first_rows; row++)
        multiply_row(&product, row, even, row);
    for (uint32_t row = first_rows; row < dpas->repeat; row++)
        multiply_row(&product, row, odd, row - first_rows);
}
