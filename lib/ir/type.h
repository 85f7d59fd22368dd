// Scalar types. A value of any of them travels as its bit pattern, zero-extended to 64 bits.
#ifndef KG_IR_TYPE_H
#define KG_IR_TYPE_H

#include "support/bits.h"

// A set of these says which types an operator takes.
typedef enum KgFamily {
    KG_BOOLEANS = 1,
    KG_SIGNED = 2,
    KG_UNSIGNED = 4,
    KG_FLOATS = 8,
    KG_POINTERS = 16,
    KG_STORAGE = 32, // floats of a byte or less, which have no arithmetic
    KG_INTEGERS = KG_SIGNED | KG_UNSIGNED,
    KG_NUMBERS = KG_INTEGERS | KG_FLOATS,
    KG_SCALARS = KG_NUMBERS | KG_BOOLEANS | KG_STORAGE,
} KgFamily;

typedef enum KgType {
    KG_NO_TYPE,
    KG_BOOL,
    KG_I8,
    KG_I16,
    KG_I32,
    KG_I64,
    KG_U8,
    KG_U16,
    KG_U32,
    KG_U64,
    KG_F16,
    KG_BF16,
    KG_F32,
    KG_F64,
    KG_F8E4M3,
    KG_F8E5M2,
    KG_F8E4M3FNUZ,
    KG_F8E5M2FNUZ,
    KG_F6E2M3,
    KG_F6E3M2,
    KG_F4E2M1,
    KG_E8M0,
    KG_POINTER, // only a name can have it; the symbol says what it points to
    KG_TYPE_COUNT,
} KgType;

typedef struct KgTypeInfo {
    const char *name;
    const char *packed_name; // of the form that fills whole dwords, if there is one
    uint8_t bits, bytes;     // a bool takes one byte in memory, and a type under a byte 0
    uint8_t family;
} KgTypeInfo;

extern const KgTypeInfo kg_types[KG_TYPE_COUNT];

static inline const char *kg_type_name(KgType type) {
    return kg_types[type].name;
}

static inline unsigned kg_type_bits(KgType type) {
    return kg_types[type].bits;
}

static inline unsigned kg_type_bytes(KgType type) {
    return kg_types[type].bytes;
}

static inline uint64_t kg_type_mask(KgType type) {
    return kg_low_mask(kg_type_bits(type));
}

static inline bool kg_is_integer(KgType type) {
    return kg_types[type].family & KG_INTEGERS;
}

static inline bool kg_is_signed(KgType type) {
    return kg_types[type].family == KG_SIGNED;
}

// The storage types count too.
static inline bool kg_is_float(KgType type) {
    return kg_types[type].family & (KG_FLOATS | KG_STORAGE);
}

static inline bool kg_is_storage(KgType type) {
    return kg_types[type].family == KG_STORAGE;
}

// What an element takes in memory.
static inline unsigned kg_memory_bits(KgType type) {
    return type == KG_BOOL ? 8 : kg_type_bits(type);
}

// The bytes of one element, or the one that it starts in: what a pointer to it is aligned to.
static inline unsigned kg_unit_bytes(KgType type) {
    return (kg_type_bits(type) + 7) / 8;
}

// The bytes that hold this many elements, or UINT64_MAX if they are more.
static inline uint64_t kg_bytes_of(KgType type, uint64_t count) {
    KgUnsigned128 bytes = ((KgUnsigned128)count * kg_memory_bits(type) + 7) / 8;
    return bytes >> 64 ? UINT64_MAX : (uint64_t)bytes;
}

// The fewest elements that fill whole bytes.
static inline unsigned kg_byte_group(KgType type) {
    return kg_type_bytes(type) ? 1 : kg_type_bits(type) == 6 ? 4 : 2;
}

// Elements in the packed form, or 1 if there is none.
static inline unsigned kg_type_packing(KgType type) {
    return kg_types[type].packed_name ? 32 >> __builtin_ctz(kg_type_bits(type)) : 1;
}

// The type of this family and width, or KG_NO_TYPE.
KgType kg_type_with(KgFamily family, unsigned bits);

// KG_NO_TYPE if the word names none. Packed forms count only if `packed` is not NULL.
KgType kg_type_named(const char *word, bool *packed);

// What a matrix instruction on inputs of this type sums in, or KG_NO_TYPE.
KgType kg_accumulator_type(KgType input);

// An integer's exact value.
static inline KgSigned128 kg_integer_value(KgType type, uint64_t bits) {
    return kg_is_signed(type) ? (KgSigned128)kg_sign_extend(bits, kg_type_bits(type))
                              : (KgSigned128)bits;
}

double kg_float_value(KgType type, uint64_t bits);

// Rounds to nearest even. Every NaN becomes the one that `nan` spells.
uint64_t kg_float_bits(KgType type, double value);

// Whether an f32 can be rounded stochastically to the type.
static inline bool kg_rounds_stochastically(KgType type) {
    return type == KG_F16 || type == KG_BF16 || (type >= KG_F8E4M3 && type <= KG_F8E5M2FNUZ);
}

#endif
