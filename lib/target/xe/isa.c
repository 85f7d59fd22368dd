#include "target/xe/isa.h"

enum { COMMUTES = KG_M_PURE | KG_M_COMMUTES, PURE = KG_M_PURE, EFFECT = KG_M_EFFECT };

const XeOpcodeInfo kg_xe_opcodes[XE_OPCODE_END] = {
    [XE_MOV] = {"mov", XE_FORM_ALU, 1, PURE},
    [XE_LZD] = {"lzd", XE_FORM_ALU, 1, PURE},
    [XE_FBL] = {"fbl", XE_FORM_ALU, 1, PURE},
    [XE_ADD] = {"add", XE_FORM_ALU, 2, COMMUTES},
    [XE_MUL] = {"mul", XE_FORM_ALU, 2, PURE},
    [XE_MACH] = {"mach", XE_FORM_ALU, 2, 0},
    [XE_MACL] = {"macl", XE_FORM_ALU, 2, 0},
    [XE_AND] = {"and", XE_FORM_ALU, 2, COMMUTES},
    [XE_OR] = {"or", XE_FORM_ALU, 2, COMMUTES},
    [XE_XOR] = {"xor", XE_FORM_ALU, 2, COMMUTES},
    [XE_SHL] = {"shl", XE_FORM_ALU, 2, PURE},
    [XE_SHR] = {"shr", XE_FORM_ALU, 2, PURE},
    [XE_ASR] = {"asr", XE_FORM_ALU, 2, PURE},
    [XE_SEL] = {"sel", XE_FORM_ALU, 2, COMMUTES},
    [XE_CMP] = {"cmp", XE_FORM_ALU, 2, PURE},
    [XE_ADD3] = {"add3", XE_FORM_ALU, 3, PURE},
    [XE_MAD] = {"mad", XE_FORM_ALU, 3, PURE},
    [XE_BFN] = {"bfn", XE_FORM_ALU, 3, PURE},
    [XE_INV] = {"math.inv", XE_FORM_MATH, 1, PURE},
    [XE_RSQT] = {"math.rsqt", XE_FORM_MATH, 1, PURE},
    [XE_EXP] = {"math.exp", XE_FORM_MATH, 1, PURE},
    [XE_INVM] = {"math.invm", XE_FORM_MATH, 2, 0},
    [XE_RSQTM] = {"math.rsqtm", XE_FORM_MATH, 1, 0},
    [XE_MADM] = {"madm", XE_FORM_ALU, 3, 0},
    [XE_DPAS] = {"dpas", XE_FORM_MATRIX, 3, 0},
    [XE_DPASW] = {"dpasw", XE_FORM_MATRIX, 3, EFFECT},
    [XE_LOAD] = {"load", XE_FORM_MESSAGE, 1, 0},
    [XE_STORE] = {"store", XE_FORM_MESSAGE, 2, 0},
    [XE_MODIFY] = {"atomic", XE_FORM_MESSAGE, 2, 0},
    [XE_LOAD_2D] = {"load_block2d", XE_FORM_MESSAGE, 1, 0},
    [XE_SEND] = {"send", XE_FORM_MESSAGE, 1, 0},
    [XE_JMPI] = {"jmpi", XE_FORM_BRANCH, 0, 0},
    [XE_GOTO] = {"goto", XE_FORM_BRANCH, 0, 0},
    [XE_GOTO_BACK] = {"goto.b", XE_FORM_BRANCH, 0, 0},
    [XE_JOIN] = {"join", XE_FORM_BRANCH, 0, 0},
    [XE_ILLEGAL] = {"illegal", XE_FORM_BRANCH, 0, 0},
    [XE_SYNC_NOP] = {"sync.nop", XE_FORM_SYNC, 0, 0},
    [XE_SYNC_SOURCES] = {"sync.allrd", XE_FORM_SYNC, 0, 0},
    [XE_SYNC_RESULTS] = {"sync.allwr", XE_FORM_SYNC, 0, 0},
    [XE_SYNC_BARRIER] = {"sync.bar", XE_FORM_SYNC, 0, 0},
    [XE_LABEL] = {"label", XE_FORM_MARK, 0, 0},
    [XE_NOTHING] = {"nothing", XE_FORM_MARK, 0, 0},
    [XE_PAYLOAD] = {"payload", XE_FORM_PSEUDO, 0, PURE},
    [XE_FETCH] = {"fetch", XE_FORM_PSEUDO, 0, PURE},
    [XE_LANE_ID] = {"lane_numbers", XE_FORM_PSEUDO, 0, PURE},
    [XE_LIVE_LANES] = {"live_lanes", XE_FORM_PSEUDO, 0, PURE},
    [XE_PRODUCT] = {"product", XE_FORM_PSEUDO, 2, COMMUTES},
    [XE_INSERT] = {"mov_into", XE_FORM_PSEUDO, 2, PURE},
    [XE_COMPARE] = {"test", XE_FORM_PSEUDO, 2, PURE},
    [XE_CHOOSE] = {"choose", XE_FORM_PSEUDO, 3, PURE},
    [XE_LOGIC] = {"logic", XE_FORM_PSEUDO, 2, COMMUTES},
    [XE_ANY] = {"any_live", XE_FORM_PSEUDO, 2, PURE},
    [XE_PICK] = {"pick", XE_FORM_PSEUDO, 2, PURE},
    [XE_TRADE] = {"trade", XE_FORM_PSEUDO, 1, PURE},
    [XE_PAIR] = {"pair", XE_FORM_PSEUDO, 2, PURE},
    [XE_MACRO] = {"macro", XE_FORM_PSEUDO, 0, PURE},
    [XE_ADDRESS] = {"address", XE_FORM_PSEUDO, 4, PURE},
    [XE_HEADER] = {"header", XE_FORM_PSEUDO, 0, PURE},
    [XE_READ_2D] = {"read_2d", XE_FORM_PSEUDO, 0, EFFECT},
    [XE_READ] = {"read", XE_FORM_PSEUDO, 0, EFFECT},
    [XE_WRITE] = {"write", XE_FORM_PSEUDO, 0, EFFECT},
    [XE_UPDATE] = {"update", XE_FORM_PSEUDO, 0, EFFECT},
    [XE_FENCE] = {"fence", XE_FORM_PSEUDO, 0, EFFECT},
    [XE_AWAIT] = {"await", XE_FORM_PSEUDO, 0, EFFECT},
    [XE_BARRIER] = {"meet", XE_FORM_PSEUDO, 0, EFFECT},
};

const XeTypeInfo kg_xe_types[XE_TYPE_COUNT] = {
    [XE_UD] = {"ud", 4, false, false}, [XE_D] = {"d", 4, false, true},
    [XE_UW] = {"uw", 2, false, false}, [XE_W] = {"w", 2, false, true},
    [XE_UB] = {"ub", 1, false, false}, [XE_B] = {"b", 1, false, true},
    [XE_F] = {"f", 4, true, false},    [XE_HF] = {"hf", 2, true, false},
    [XE_BF] = {"bf", 2, true, false},  [XE_UV] = {"uv", 4, false, false},
    [XE_UQ] = {"uq", 8, false, false}, [XE_Q] = {"q", 8, false, true},
    [XE_DF] = {"df", 8, true, false},
};

XeType kg_xe_type(KgType type) {
    static const uint8_t types[KG_TYPE_COUNT] = {
        [KG_I8] = XE_B,   [KG_I16] = XE_W,  [KG_I32] = XE_D,  [KG_U8] = XE_UB,
        [KG_U16] = XE_UW, [KG_U32] = XE_UD, [KG_F16] = XE_HF, [KG_BF16] = XE_BF,
        [KG_F32] = XE_F,  [KG_I64] = XE_Q,  [KG_U64] = XE_UQ, [KG_F64] = XE_DF};
    return types[type];
}

XeCondition kg_xe_condition(KgOperator comparison) {
    static const uint8_t conditions[] = {
        [KG_LESS] = XE_LT,          [KG_LESS_EQUAL] = XE_LE, [KG_GREATER] = XE_GT,
        [KG_GREATER_EQUAL] = XE_GE, [KG_EQUAL] = XE_EQ,      [KG_NOT_EQUAL] = XE_NE};
    return conditions[comparison];
}
