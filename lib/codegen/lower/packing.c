// Elements in dwords, as memory holds them: densely, low bits first. Whole bytes and halves move by
// the opcodes that fold when a pack is taken apart again, and anything else by shifts and masks.
#include "codegen/lower/lowering.h"

static bool is_byte_or_half(uint32_t offset, uint32_t width) {
    return (width == 8 || width == 16) && offset % width == 0;
}

// The result's other bits are arbitrary.
static KgValue take_field(Lowering *lowering, const KgValue *dwords, uint32_t offset,
                          uint32_t width) {
    KgEmitter *emitter = &lowering->emitter;
    dwords += offset / 32;
    offset %= 32;
    if (is_byte_or_half(offset, width)) {
        KgValue field = kg_emit_extract(emitter, width == 8 ? KG_U8 : KG_U16, *dwords, offset / 8);
        return kg_low_bytes(lowering->machine, field, width / 8);
    }
    KgValue low = offset ? kg_emit_with(emitter, KG_M_SHIFT_RIGHT, *dwords, offset) : *dwords;
    if (offset + width <= 32)
        return low;
    return kg_emit_binary(emitter, KG_M_OR, low,
                          kg_emit_with(emitter, KG_M_SHIFT_LEFT, dwords[1], 32 - offset));
}

// `dword` is 0 if nothing in it need be kept.
static KgValue put_field(Lowering *lowering, KgValue dword, KgValue field, uint32_t offset,
                         uint32_t width) {
    KgEmitter *emitter = &lowering->emitter;
    if (width == 32 || (!dword && !offset))
        return kg_low_bytes(lowering->machine, field, (width + 7) / 8);
    dword = dword ? dword : kg_dword(lowering->machine, 0);
    if (is_byte_or_half(offset, width)) {
        KgInstruction model = {.opcode = KG_M_INSERT, .bytes = width / 8, .immediate = offset / 8};
        return kg_emit_value(emitter, model, dword, field, 0);
    }
    uint32_t mask = (uint32_t)kg_low_mask(width);
    if (offset + width < 32)
        field = kg_emit_with(emitter, KG_M_AND, field, mask);
    return kg_emit_binary(emitter, KG_M_OR, kg_emit_with(emitter, KG_M_SHIFT_LEFT, field, offset),
                          kg_emit_with(emitter, KG_M_AND, dword, ~(mask << offset)));
}

void kg_lower_copy_bits(Lowering *lowering, KgValue *to, uint32_t to_bit, const KgValue *from,
                        uint32_t from_bit, uint32_t length) {
    for (uint32_t width; length; length -= width, to_bit += width, from_bit += width) {
        width = (uint32_t)kg_min(length, 32 - to_bit % 32);
        if (width == 32 && from_bit % 32 == 0) {
            to[to_bit / 32] = from[from_bit / 32];
            continue;
        }
        if ((to_bit | from_bit | width) % 8 == 0)
            width = (to_bit | from_bit) % 16 == 0 && width >= 16 ? 16 : 8;
        to[to_bit / 32] =
            put_field(lowering, to[to_bit / 32], take_field(lowering, from, from_bit, width),
                      to_bit % 32, width);
    }
}

void kg_lower_put_element(Lowering *lowering, KgType type, KgValue *dwords, uint32_t index,
                          KgScalar element) {
    uint32_t bits = kg_memory_bits(type), offset = index * bits;
    KgValue *dword = dwords + offset / 32;
    if (type == KG_BOOL)
        element = kg_expand_convert(&lowering->emitter, KG_U8, type, element);
    if (bits == 64) {
        dword[0] = element.low;
        dword[1] = element.high;
    } else if (offset % 32 + bits > 32) {
        kg_lower_copy_bits(lowering, dwords, offset, &element.low, 0, bits);
    } else {
        *dword = put_field(lowering, *dword, element.low, offset % 32, bits);
    }
}

KgScalar kg_lower_element_at(Lowering *lowering, KgType type, const KgValue *dwords,
                             uint32_t offset) {
    uint32_t bits = kg_memory_bits(type);
    if (bits >= 32)
        return (KgScalar){dwords[offset / 32], bits == 64 ? dwords[offset / 32 + 1] : 0};
    if (bits < 8)
        return (KgScalar){.low = take_field(lowering, dwords, offset, bits)};
    KgScalar element = {
        .low = kg_emit_extract(&lowering->emitter, type, dwords[offset / 32], offset % 32 / 8)};
    return type == KG_BOOL ? kg_expand_convert(&lowering->emitter, type, KG_U8, element) : element;
}
