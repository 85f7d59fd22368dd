#include "launch/array.h"

#include "ir/literal.h"

KgArray *kg_array_create(KgArena *arena, KgType type, uint64_t count) {
    KgArray *array = KG_NEW(arena, KgArray);
    array->buffer.size = kg_bytes_of(type, count);
    array->buffer.bytes = kg_allocate(arena, array->buffer.size, 1);
    array->type = type;
    array->rank = 1;
    array->shape[0] = array->buffer.size / kg_unit_bytes(type);
    return array;
}

KgArray *kg_array_copy(KgArena *arena, const KgArray *array) {
    KgArray *copy = kg_copy(arena, array, sizeof *array);
    copy->buffer.bytes = kg_copy(arena, array->buffer.bytes, array->buffer.size);
    return copy;
}

void kg_print_array(KgText *out, const KgArray *array) {
    kg_text_character(out, '[');
    for (uint64_t i = 0; i < kg_array_count(array); i++) {
        kg_text_put(out, i ? ", " : "");
        kg_print_literal(out, array->type, kg_array_get(array, i));
    }
    kg_text_character(out, ']');
}
