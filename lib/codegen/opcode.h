// The opcodes that all targets share. Lowering produces only these; selection replaces them with
// the target's own, and keeps the markers of control flow.
//
// A value is a dword or a bool in every lane. Wider things are several values: an f64 or a 64-bit
// integer is its low dword, then its high one. An f16 is the low half of a dword, whose high half
// is never read and may be left as it was.
//
// Any operand may be a constant, a condition or a predicate too. What is called optional is made
// only if the back end `takes` it.
//
// There is no lane mask. Every instruction runs in all the lanes that were launched, all branches
// go one way for the whole wave, and a mask is an ordinary bool that selects values and predicates
// accesses. Arithmetic may so meet any bits at all, and must not trap.
#ifndef KG_CODEGEN_OPCODE_H
#define KG_CODEGEN_OPCODE_H

#include <stdint.h>

typedef enum KgOpcode {
    // Control flow. The first `condition_count` operands decide the branch: one uniform bool,
    // until selection makes of it what it likes. The others flow to the results named here.
    KG_M_IF,       // (condition)
    KG_M_ELSE,     // (values of the first arm); always there
    KG_M_END_IF,   // results = (values of the second arm)
    KG_M_LOOP,     // results = (values on entry); the body runs at least once
    KG_M_END_LOOP, // (whether to go again, next values); what the body defined lives on after it

    // What the wave starts with. They may stand anywhere, and more than once.
    KG_M_ARGUMENT,     // the dword `immediate` bytes into the argument block
    KG_M_WORKGROUP_ID, // on axis `immediate`
    KG_M_WORKITEM_ID,  // on axis `immediate`; only if the back end has `workitem_ids`
    KG_M_WAVE_ID,      // in the workgroup
    KG_M_LANE_ID,

    // On dwords; AND, OR and XOR on bools too. A constant operand of one that commutes is last.
    KG_M_ADD,
    KG_M_SUBTRACT,
    KG_M_MULTIPLY,
    KG_M_MULTIPLY_HIGH, // `type` is KG_I32 or KG_U32, here and wherever the sign matters
    KG_M_MIN,
    KG_M_MAX,
    KG_M_AND,
    KG_M_OR,
    KG_M_XOR,           // with all ones, it is NOT
    KG_M_SHIFT_LEFT,    // counts are taken modulo 32
    KG_M_SHIFT_RIGHT,   // by `type`
    KG_M_LEADING_ZEROS, // 32 for zero
    KG_M_EXTRACT,       // `bytes` (1 or 2) from byte `immediate`, extended by `type`
    KG_M_INSERT,        // (base, field): the field's low `bytes` replace those at byte `immediate`
    KG_M_COMPARE,       // `variant` is a KgOperator from KG_LESS to KG_NOT_EQUAL; see `type` below
    KG_M_SELECT,        // (bool, dword if true, dword if false)

    // On 64-bit integers. The shifts only if the back end has `wide_integers`.
    KG_M_ADD_WIDE,
    KG_M_SUBTRACT_WIDE,
    KG_M_SHIFT_LEFT_WIDE,  // (low, high, count modulo 64)
    KG_M_SHIFT_RIGHT_WIDE, // `type` is KG_I64 or KG_U64

    // IEEE, to nearest even, with subnormals; any NaN will do for a NaN. `type` is KG_F32 or
    // KG_F64;
    // the first four may also have KG_F16. COMPARE takes KG_I32, KG_U32, KG_F32, KG_F64, and with
    // `wide_integers` KG_I64 and KG_U64; of floats, only KG_NOT_EQUAL holds for a NaN.
    KG_M_FLOAT_ADD,
    KG_M_FLOAT_SUBTRACT,
    KG_M_FLOAT_MULTIPLY,
    KG_M_FLOAT_FMA,
    KG_M_FLOAT_DIVIDE, // correctly rounded
    KG_M_FLOAT_SQRT,   // correctly rounded
    KG_M_FLOAT_MIN,    // as the IR's: a NaN, signalling or not, loses, and -0.0 is below 0.0
    KG_M_FLOAT_MAX,
    KG_M_FLOAT_EXP2,       // f32 only; the hardware's accuracy, but subnormal results are kept
    KG_M_FLOAT_RECIPROCAL, // f32 only, of a normal number, within 1 ulp: a seed for division
    // To `type` from `variant`: I32 or U32 with F32 or F64, and F32 with F16 or F64, either way.
    // To an integer it truncates and saturates, and a NaN gives 0.
    // Optional: F32 to or from a storage type or BF16. Such a value is the low bits of a dword,
    // whose others are never read. From one, it is the `immediate`th element of the dword.
    KG_M_CONVERT,
    KG_M_STOCHASTIC, // optional; (f32, random dword) to `type`, as ir/narrow_float.h rounds
    KG_M_RANDOM,     // optional; the IR's `random`

    // Across the wave. Lanes that were not launched never count.
    KG_M_ANY,         // (bool): a uniform bool
    KG_M_FIRST_LANE,  // (bool, dword): the dword of the first lane where the bool holds, else any
    KG_M_SHUFFLE,     // (dword, lane): the dword of that lane; anything if there is no such lane
    KG_M_SHUFFLE_XOR, // (dword): the same for this lane's index XOR `immediate`
    // Optional, in full waves. (a, b) gives (a, b) again, after each lane of a whose index has the
    // one bit `immediate` has traded with the lane of b that lies `immediate` below it.
    KG_M_SWAP_LANES,

    // Memory: the operands of KgAccessOperand, then a store's data. Each lane moves `bytes`: 1 or 2
    // (a load extends with zeros) or whole dwords. A lane whose predicate is false touches nothing.
    KG_M_LOAD,
    KG_M_STORE,
    // Only if the back end has `block_messages`. The predicate and the address are uniform and the
    // wave is full; dword j * wave + l of the block is value j of lane l. Of any length.
    KG_M_BLOCK_LOAD,
    KG_M_BLOCK_STORE,
    // `variant` is a KgCombiner, on a `type` of 32 or 64 bits. The data is the value, then what
    // compare-exchange expects. It has the old value as its results, or none; where the predicate
    // is
    // false they are anything. Optional, except for compare-exchange on KG_U32 and KG_U64.
    KG_M_ATOMIC,
    // Optional. A global load whose `bytes` go to LDS, at the byte address that its data gives:
    // each
    // lane's own with KG_FEATURE_ASYNC_LDS, else a uniform one, from which lane l's go l * `bytes`
    // further on. A lane whose predicate is false writes zeros. It is a store to LDS like any other
    // for this wave's later accesses and barriers.
    KG_M_LOAD_TO_LDS,
    // Optional, in full waves. A load from LDS of `bytes` of `type` in each lane, which are then
    // turned as the IR's are, with `columns` in `condition_count`.
    KG_M_LOAD_TRANSPOSED,
    // Optional. Copies a tile to LDS, once a wave: see KgTensorOperand. `bytes` is an element's.
    KG_M_TENSOR_LOAD,
    // Optional, in full waves. A block of a surface: see KgSurfaceOperand. `bytes` is an element's,
    // `variant` a KgArrangement, and the results are laid out as a block load's, without padding.
    // Whoever makes it has seen to the chip's limits on the surface.
    KG_M_LOAD_2D,
    KG_M_BARRIER,  // `flags` say which memories' earlier accesses the other waves must see done
    KG_M_WAIT_ALL, // for this wave's accesses
    KG_M_TRAP,     // (uniform bool): stops the kernel if it holds

    // (A, B, C) in dwords as the IR lays them out, and as many results as C has. `type` is that of
    // the inputs, and `bytes` counts A's dwords. C may be constants.
    // MFMA serves WMMA too. `immediate` is the row of the chip's matrix instructions, and `variant`
    // the type of B. If `flags` has KG_MATRIX_SCALED, two dwords follow C, with the scales of A and
    // B in the bytes that bits 0 and 1, and bits 2 and 3, of `flags` number.
    KG_M_MFMA,
    KG_M_DPAS, // B is 8 dwords; the results count the repeats
    KG_M_DPASW,

    // Made by register allocation; selection may use the first too. Either may cross files.
    KG_M_COPY, // from a value or a constant
    KG_M_SWAP, // exchanges the registers of its two operands, whose results take their places

    KG_M_FIRST_TARGET_OPCODE,
} KgOpcode;

// The address is base + uniform offset + lane offset + `immediate`, in bytes. Wherever the
// predicate holds, the three offsets are unsigned and their sum is below 2^32. An absent one is the
// constant 0, as is the base in shared memory. If the base differs between lanes, both offsets are.
typedef enum KgAccessOperand {
    KG_ACCESS_PREDICATE,
    KG_ACCESS_BASE_LOW,
    KG_ACCESS_BASE_HIGH,
    KG_ACCESS_UNIFORM_OFFSET,
    KG_ACCESS_LANE_OFFSET,
    KG_ACCESS_DATA,
} KgAccessOperand;

enum { KG_MATRIX_SCALED = 16 };

// All are uniform. Element (y, x) of the tile comes from base + (y * pitch + x) elements if y is
// below `rows` and x below `columns`, and is 0 if not. The tile's rows follow one another in LDS.
typedef enum KgTensorOperand {
    KG_TENSOR_BASE_LOW,
    KG_TENSOR_BASE_HIGH,
    KG_TENSOR_LDS_ADDRESS,
    KG_TENSOR_ROWS,
    KG_TENSOR_COLUMNS,
    KG_TENSOR_PITCH,
    KG_TENSOR_TILE_ROWS, // from here on, constants
    KG_TENSOR_TILE_COLUMNS,
    KG_TENSOR_ROW_PADDING, // bytes of LDS skipped after each row
    KG_TENSOR_OPERAND_COUNT,
} KgTensorOperand;

// All are uniform. Whatever lies outside the surface is 0.
typedef enum KgSurfaceOperand {
    KG_SURFACE_BASE_LOW,
    KG_SURFACE_BASE_HIGH,
    KG_SURFACE_LAST_BYTE, // of a row: its width, less one
    KG_SURFACE_LAST_ROW,
    KG_SURFACE_PITCH_LESS_ONE, // in bytes
    KG_SURFACE_COLUMN,         // in elements
    KG_SURFACE_ROW,
    KG_SURFACE_BLOCK_COLUMNS, // from here on, constants
    KG_SURFACE_BLOCK_ROWS,
    KG_SURFACE_OPERAND_COUNT,
} KgSurfaceOperand;

typedef enum KgAccessFlag {
    KG_ACCESS_GLOBAL = 1,
    KG_ACCESS_SHARED = 2,
    KG_ACCESS_ZERO_FILL = 4, // where the predicate is false the load must give 0, not just anything
    KG_ACCESS_READ_ONLY = 8, // the kernel never stores to this buffer
    KG_ACCESS_STREAMING = 16,
    // A scoped load acquires and a scoped store releases. Neither is moved, merged or dropped.
    KG_ACCESS_WORKGROUP_SCOPE = 32,
    KG_ACCESS_DEVICE_SCOPE = 64,
    KG_ACCESS_UNTIL_BARRIER =
        128, // of a copy to LDS: this wave touches none of its bytes before its next barrier
    KG_ACCESS_SCOPED = KG_ACCESS_WORKGROUP_SCOPE | KG_ACCESS_DEVICE_SCOPE,
} KgAccessFlag;

typedef enum KgOpcodeTrait {
    KG_M_PURE = 1,   // the results follow from the operands alone, so it may be merged and moved
    KG_M_EFFECT = 2, // it stays even if no result is used
    KG_M_COMMUTES = 4,
} KgOpcodeTrait;

typedef struct KgOpcodeInfo {
    const char *name;
    uint8_t traits;
} KgOpcodeInfo;

#endif
