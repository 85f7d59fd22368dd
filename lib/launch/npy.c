// NumPy's format: a magic string, a version, the length of a header, the header (a Python
// dictionary of 'descr', 'fortran_order' and 'shape'), and the elements.
#include <ctype.h>
#include <inttypes.h>

#include "launch/array.h"

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, VERSION_SIZE = 2, HEADER_ALIGNMENT = 64, MAX_WORD = 32 };

static const struct {
    const char *code, *name;
} dtypes[KG_F64 + 1] = {
    [KG_BOOL] = {"b1", "bool"},   [KG_I8] = {"i1", "int8"},     [KG_I16] = {"i2", "int16"},
    [KG_I32] = {"i4", "int32"},   [KG_I64] = {"i8", "int64"},   [KG_U8] = {"u1", "uint8"},
    [KG_U16] = {"u2", "uint16"},  [KG_U32] = {"u4", "uint32"},  [KG_U64] = {"u8", "uint64"},
    [KG_F16] = {"f2", "float16"}, [KG_F32] = {"f4", "float32"}, [KG_F64] = {"f8", "float64"},
};

// NumPy has no bf16 and no storage types, so their bits travel as unsigned integers.
static KgType carrier_of(KgType type) {
    return type == KG_BF16 ? KG_U16 : kg_is_storage(type) ? KG_U8 : type;
}

typedef struct Header {
    const char *at, *end;
    char descr[MAX_WORD];
    bool structured, has_order, fortran_order, has_shape;
    uint32_t rank;
    uint64_t shape[KG_MAX_RANK];
} Header;

static void skip_blanks(Header *header) {
    while (header->at < header->end && isspace((unsigned char)*header->at))
        header->at++;
}

static bool take(Header *header, const char *text) {
    size_t length = strlen(text);
    skip_blanks(header);
    if ((size_t)(header->end - header->at) < length || memcmp(header->at, text, length) != 0)
        return false;
    header->at += length;
    return true;
}

static bool take_string(Header *header, char word[MAX_WORD]) {
    if (!take(header, "'") && !take(header, "\""))
        return false;
    char quote = header->at[-1];
    size_t length = 0;
    for (; header->at < header->end && *header->at != quote; header->at++) {
        if (length + 1 == MAX_WORD || !isprint((unsigned char)*header->at))
            return false;
        word[length++] = *header->at;
    }
    word[length] = '\0';
    return take(header, quote == '"' ? "\"" : "'");
}

static bool take_number(Header *header, uint64_t *value) {
    skip_blanks(header);
    const char *start = header->at;
    for (*value = 0; header->at < header->end && isdigit((unsigned char)*header->at); header->at++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *header->at - '0', value))
            return false;
    bool found = header->at > start;
    take(header, "L"); // as Python 2 wrote it
    return found;
}

static bool take_shape(Header *header) {
    header->rank = 0;
    if (!take(header, "("))
        return false;
    while (!take(header, ")")) {
        if (header->rank == KG_MAX_RANK || !take_number(header, &header->shape[header->rank++]))
            return false;
        if (!take(header, ","))
            return take(header, ")");
    }
    return true;
}

static bool take_entry(Header *header) {
    char key[MAX_WORD];
    if (!take_string(header, key) || !take(header, ":"))
        return false;
    if (strcmp(key, "descr") == 0) {
        header->structured = take(header, "[");
        return !header->structured && take_string(header, header->descr);
    }
    if (strcmp(key, "fortran_order") == 0) {
        header->fortran_order = take(header, "True");
        header->has_order = header->fortran_order || take(header, "False");
        return header->has_order;
    }
    header->has_shape = strcmp(key, "shape") == 0 && take_shape(header);
    return header->has_shape;
}

static bool take_dictionary(Header *header) {
    if (!take(header, "{"))
        return false;
    while (!take(header, "}")) {
        if (!take_entry(header))
            return false;
        if (!take(header, ","))
            return take(header, "}");
    }
    return true;
}

static const char *read_header(KgArena *arena, const char *bytes, size_t size, Header *header) {
    if (size >= 2 && memcmp(bytes, "PK", 2) == 0)
        return "it is a .npz archive; save one array with numpy.save";
    if (size < MAGIC_SIZE + VERSION_SIZE || memcmp(bytes, magic, MAGIC_SIZE) != 0)
        return "it is not a .npy file";
    const uint8_t *version = (const uint8_t *)bytes + MAGIC_SIZE;
    if (version[0] < 1 || version[0] > 3)
        return kg_format(arena, "it has version %u.%u of the .npy format, and 1 to 3 are known",
                         version[0], version[1]);
    KgType length_type = version[0] == 1 ? KG_U16 : KG_U32;
    size_t start = MAGIC_SIZE + VERSION_SIZE + kg_type_bytes(length_type);
    if (size < start || size - start < kg_load_bits(length_type, version + VERSION_SIZE))
        return "it ends inside its header";
    header->at = bytes + start;
    header->end = header->at + kg_load_bits(length_type, version + VERSION_SIZE);
    if (take_dictionary(header) && *header->descr && header->has_order && header->has_shape)
        return NULL;
    return header->structured ? "it holds a structured array, not plain numbers"
                              : "its header is malformed";
}

static const char *check_dtype(KgArena *arena, const char *descr, KgType type) {
    const char *code = descr + (strchr("<>|=", *descr) != NULL);
    KgType carrier = carrier_of(type), held = KG_BOOL;
    // The ml_dtypes package saves its types as opaque bytes, one at least for each element. Only
    // f8e5m2 it calls a float.
    bool opaque = carrier != type && (code[0] == 'V' || (code[0] == 'f' && type == KG_F8E5M2)) &&
                  strcmp(code + 1, dtypes[carrier].code + 1) == 0;
    if (strcmp(code, dtypes[carrier].code) == 0 || (opaque && kg_type_bytes(type)))
        return NULL;
    if (opaque)
        return kg_format(arena,
                         "it has one element in each byte, and %s lies densely; save the "
                         "packed bits, lowest first, as uint8",
                         kg_type_name(type));
    while (held <= KG_F64 && strcmp(code, dtypes[carrier_of(held)].code) != 0)
        held++;
    return kg_format(arena, "its dtype is %s, and %s needs %s%s",
                     held <= KG_F64 ? dtypes[held].name : kg_format(arena, "'%s'", descr),
                     kg_type_name(type),
                     carrier == type       ? ""
                     : kg_type_bytes(type) ? "its bits as "
                                           : "its bits, densely packed, as ",
                     dtypes[carrier].name);
}

static const char *check_shape(KgArena *arena, const Header *header, KgType type, size_t size) {
    uint64_t needed = kg_unit_bytes(type);
    uint32_t long_axes = 0;
    for (uint32_t axis = 0; axis < header->rank; axis++) {
        long_axes += header->shape[axis] > 1;
        if (__builtin_mul_overflow(needed, header->shape[axis], &needed))
            needed = UINT64_MAX;
    }
    if (needed != size)
        return kg_format(arena, "its shape needs %" PRIu64 " bytes of data, and it has %zu", needed,
                         size);
    if (header->fortran_order && long_axes > 1 && size)
        return "it is in Fortran order, so its flat order is ambiguous; save a.ravel('C') for "
               "rows or a.ravel('F') for columns";
    return NULL;
}

const char *kg_read_npy(KgArena *arena, const char *bytes, size_t size, KgType type,
                        KgArray **array) {
    Header header = {.at = bytes, .end = bytes};
    const char *problem = read_header(arena, bytes, size, &header);
    if (problem)
        return problem;
    size_t data_size = (size_t)(bytes + size - header.end), width = kg_unit_bytes(type);
    problem = check_dtype(arena, header.descr, type);
    if (!problem)
        problem = check_shape(arena, &header, type, data_size);
    if (problem)
        return problem;
    *array = kg_array_create(arena, carrier_of(type), data_size / width);
    (*array)->type = type;
    (*array)->rank = header.rank;
    memcpy((*array)->shape, header.shape, sizeof header.shape);
    size_t swap = *header.descr == '>' ? width - 1 : 0;
    for (size_t i = 0; i < data_size; i++) {
        uint8_t byte = (uint8_t)header.end[i ^ swap];
        (*array)->buffer.bytes[i] = type == KG_BOOL ? byte != 0 : byte;
    }
    return NULL;
}

void kg_write_npy(KgText *out, const KgArray *array) {
    KgText header = {.arena = out->arena};
    kg_text_format(&header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                   kg_unit_bytes(array->type) == 1 ? '|' : '<',
                   dtypes[carrier_of(array->type)].code);
    for (uint32_t axis = 0; axis < array->rank; axis++)
        kg_text_format(&header, "%s%" PRIu64, axis ? ", " : "", array->shape[axis]);
    kg_text_put(&header, array->rank == 1 ? ",), }" : "), }");
    size_t used = MAGIC_SIZE + VERSION_SIZE + sizeof(uint16_t) + header.size + 1;
    kg_text_spaces(&header, kg_round_up(used, HEADER_ALIGNMENT) - used);
    kg_text_character(&header, '\n');

    const char version_and_length[] = {1, 0, (char)header.size, (char)(header.size >> 8)};
    kg_text_put(out, magic);
    kg_text_append(out, version_and_length, sizeof version_and_length);
    kg_text_append(out, header.bytes, header.size);
    kg_text_append(out, (const char *)array->buffer.bytes, array->buffer.size);
}
