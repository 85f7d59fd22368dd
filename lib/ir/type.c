#include "ir/type.h"

#include <math.h>

#include "ir/narrow_float.h"

const KgTypeInfo kg_types[KG_TYPE_COUNT] = {
    [KG_NO_TYPE] = {"no type", NULL, 0, 0, 0},
    [KG_BOOL] = {"bool", NULL, 1, 1, KG_BOOLEANS},
    [KG_I8] = {"i8", "i8x4", 8, 1, KG_SIGNED},
    [KG_I16] = {"i16", "i16x2", 16, 2, KG_SIGNED},
    [KG_I32] = {"i32", NULL, 32, 4, KG_SIGNED},
    [KG_I64] = {"i64", NULL, 64, 8, KG_SIGNED},
    [KG_U8] = {"u8", "u8x4", 8, 1, KG_UNSIGNED},
    [KG_U16] = {"u16", "u16x2", 16, 2, KG_UNSIGNED},
    [KG_U32] = {"u32", NULL, 32, 4, KG_UNSIGNED},
    [KG_U64] = {"u64", NULL, 64, 8, KG_UNSIGNED},
    [KG_F16] = {"f16", "f16x2", 16, 2, KG_FLOATS},
    [KG_BF16] = {"bf16", "bf16x2", 16, 2, KG_FLOATS},
    [KG_F32] = {"f32", NULL, 32, 4, KG_FLOATS},
    [KG_F64] = {"f64", NULL, 64, 8, KG_FLOATS},
    [KG_F8E4M3] = {"f8e4m3", "f8e4m3x4", 8, 1, KG_STORAGE},
    [KG_F8E5M2] = {"f8e5m2", "f8e5m2x4", 8, 1, KG_STORAGE},
    [KG_F8E4M3FNUZ] = {"f8e4m3fnuz", "f8e4m3fnuzx4", 8, 1, KG_STORAGE},
    [KG_F8E5M2FNUZ] = {"f8e5m2fnuz", "f8e5m2fnuzx4", 8, 1, KG_STORAGE},
    [KG_F6E2M3] = {"f6e2m3", "f6e2m3x16", 6, 0, KG_STORAGE},
    [KG_F6E3M2] = {"f6e3m2", "f6e3m2x16", 6, 0, KG_STORAGE},
    [KG_F4E2M1] = {"f4e2m1", "f4e2m1x8", 4, 0, KG_STORAGE},
    [KG_E8M0] = {"e8m0", "e8m0x4", 8, 1, KG_STORAGE},
    [KG_POINTER] = {"a pointer", NULL, 64, 8, KG_POINTERS},
};

KgType kg_type_with(KgFamily family, unsigned bits) {
    for (KgType type = KG_BOOL; type < KG_POINTER; type++)
        if (kg_types[type].family == family && kg_type_bits(type) == bits)
            return type;
    return KG_NO_TYPE;
}

KgType kg_type_named(const char *word, bool *packed) {
    for (KgType type = KG_BOOL; type < KG_POINTER; type++) {
        const KgTypeInfo *info = &kg_types[type];
        if (word[0] != info->name[0])
            continue;
        if (strcmp(word, info->name) == 0)
            return type;
        if (packed && info->packed_name && strcmp(word, info->packed_name) == 0) {
            *packed = true;
            return type;
        }
    }
    return KG_NO_TYPE;
}

KgType kg_accumulator_type(KgType input) {
    if (kg_is_float(input))
        return input == KG_F64 ? KG_F64 : KG_F32;
    return kg_type_bits(input) == 8 ? KG_I32 : KG_NO_TYPE;
}

double kg_float_value(KgType type, uint64_t bits) {
    switch (type) {
    case KG_F16:
        return kg_f16_value((uint16_t)bits);
    case KG_BF16:
        return kg_bf16_value((uint16_t)bits);
    case KG_F32:
        return kg_f32_value((uint32_t)bits);
    case KG_F64:
        return kg_f64_value(bits);
    default:
        return kg_narrow_value(type, (uint32_t)bits);
    }
}

uint64_t kg_float_bits(KgType type, double value) {
    if (isnan(value))
        value = kg_f64_value(0x7ff8000000000000U); // hosts differ in the NaN that they make
    switch (type) {
    case KG_F16:
        return kg_f16_bits(value);
    case KG_BF16:
        return kg_bf16_bits(value);
    case KG_F32:
        return kg_f32_bits((float)value);
    case KG_F64:
        return kg_f64_bits(value);
    default:
        return kg_narrow_bits(type, value);
    }
}
