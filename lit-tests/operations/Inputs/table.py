"""Prints the table of docs/operations.md, from what the tools do with a small kernel for each row.

A kernel is refused if kg-llc gives a located error. Any other must give the interpreter's result on
the simulator. It is native if it shows the row's instruction; else lowering must say in a remark that
it is emulated. A row without an instruction is native unless there is such a remark.
"""
import dataclasses
import pathlib
import re
import subprocess
import sys
import tempfile

WAVES = {"gfx90a": 64, "gfx942": 64, "gfx950": 64, "gfx1201": 32, "gfx1250": 32, "xe-hpg": 8, "xe-hpc": 16}


@dataclasses.dataclass
class Row:
    """In the IR, T is `element`. %x and %y are a work-item's element, and %xs and %ys its `count`."""
    operation: str
    struct: str
    control: str
    element: str = "f32"
    count: int = 4
    coordinates: str = ""
    instruction: str = ""
    waves: tuple[int, ...] = (8, 16, 32, 64)  # it takes the nearest to the target's own
    wave_count: int = 1
    tensor: bool = False


def around(opening: str, closing: str = "}") -> str:
    return f"%v = load_vgpr<T>(%x)\n{opening}\n%v = assign<T>(%v + %v)\n{closing}\nstore_vgpr<T>(%v, %y)"


def applied(operation: str) -> str:
    return f"%v = load_vgpr<T>(%x)\n%r = {operation}\nstore_vgpr<T>(%r, %y)"


def tiled(operation: str) -> str:
    return f"%v = load_tiled<T>(%xs, elements=[%e])\n%r = {operation}\nstore_tiled<T>(%r, %ys, elements=[%e])"


def product(keys: str, input_type: str = "T", b_type: str = "") -> str:
    return (f"%v = load_tiled<T>(%xs, elements=[%e])\n%d = multiply<{input_type}>({input_type}(%v), "
            f"{b_type or input_type}(%v), 0, {keys})\nstore_vgpr<T>(T(%d[1]), %y)")


def systolic(name: str, rows: int) -> str:
    return (f"%b = load_tiled<T>(%xs, elements=[%e])\n%a = send_load<T>(%x, 0, count={rows} * 16 / W)\n"
            f"%d = {name}<T>(0, %b, %a, repeat=8)\nstore_vgpr<T>(T(%d[1]), %y)")


def converted(to: str) -> str:
    return f"%v = load_vgpr<T>(%x)\nstore_vgpr<T>(T({to}), %y)"


THROUGH_LDS = "barrier\n%r = load_lds_tile<T>(%l, elements=[%e]{})\nstore_tiled<T>(%r, %ys, elements=[%e])"
STAGED = "%v = load_tiled<T>(%xs, elements=[%e])\nstore_lds_tile<T>(%v, %l, elements=[%e])\n" + THROUGH_LDS
DIRECT = "load_tile_direct_to_lds<T>(%xs, %l, elements=[%e])\n" + THROUGH_LDS.format("")
WHOLE_TILE = ("%t = user($X)\n%i = adhoc(size=W)\n%j = adhoc(size=4)\ntile %t -> %i, %j\n"
              "%w = lds_view<T>(%l)\nflatten %i, %j -> %w")
LINEAR = "%v = load_linear<T>(%x)\nstore_linear<T>(%v, %y)"
CONTRACTION = ("%v = load_tiled<T>(%x)\n%d = tensor_contraction<f32>({0}, {0}, a_dims=[1], b_dims=[1]{1})\n"
               "store_tiled<T>(T(%d), %y)")
ATOMIC = r"atomic_(?!cmpswap|[if]cas)"
MATRIX = r"v_mfma|v_wmma|dpas"
NARROW = r"v_cvt_\w*(fp8|bf8|fp4|fp6|bf6)"

ROWS = [
    Row("`kernel`", "Kernel", "store_vgpr<T>(1, %y)"),
    Row("`assign`, `allocate`", "Assign", "%r = allocate<T>\n" + applied("assign<T>(%v * 3)")),
    Row("Arithmetic in `f64`", "", applied("assign<T>(%v / 3)"), "f64", instruction=r"_f64|:df"),
    Row("`deallocate`", "Deallocate", applied("assign<T>(%v)") + "\ndeallocate(%v)"),
    Row("`scope`", "Scope", around("scope {")),
    Row("`block`", "Block", around("block {")),
    Row("`nop`", "NOP", around("nop", "")),
    Row("`set_coordinate`", "SetCoordinate", "set_coordinate(%wi, %wi ^ 1) { %v = load_vgpr<T>(%x) }\n"
        "store_vgpr<T>(%v, %y)"),
    Row("`unroll`", "UnrollOp", around("unroll(%e) {")),
    Row("`for_loop`", "ForLoopOp", around("for_loop(%k < $n) init { %k = assign<u32>(0) } body {",
                                          "} increment { %k = assign<u32>(%k + 1) }"), coordinates="%k = for_loop"),
    Row("`do_while`", "DoWhileOp", around("do_while(%v > 0 && %v < 50) {")),
    Row("`conditional`", "ConditionalOp", around("conditional(%v > 0, mode=exec) {")),
    Row("`assert`", "AssertOp", around("assert(%v < 9)", "")),
    Row("`barrier`", "Barrier", STAGED.format("")),
    Row("`wait_zero`", "WaitZero", around("wait_zero", "")),
    Row("`load_vgpr`", "LoadVGPR", applied("assign<T>(%v)")),
    Row("`store_vgpr`", "StoreVGPR", "store_vgpr<T>(T(%wi), %y)"),
    Row("`load_sgpr`", "LoadSGPR", "%s = load_sgpr<T>(%x)\nstore_vgpr<T>(%s, %y)"),
    Row("`store_sgpr`", "StoreSGPR", "store_sgpr<T>(T($n), %y)"),
    Row("`load_tiled`", "LoadTiled", tiled("assign<T>(%v)")),
    Row("`store_tiled`", "StoreTiled", "store_tiled<T>(T(%wi), %ys, elements=[%e])"),
    Row("`cache=`, `scope=`", "", "%v = load_vgpr<T>(%x, cache=streaming)\nstore_vgpr<T>(%v, %y, scope=device)"),
    Row("`load_lds_tile`", "LoadLDSTile", STAGED.format(""), "u8"),
    Row("`load_lds_tile`, transposed 4×16", "", STAGED.format(", transposed=true"), "f16",
        instruction=r"ds_\w*_tr", waves=(16, 32, 64)),
    Row("`load_lds_tile`, transposed 8×8", "", STAGED.format(", transposed=true, rows=8, columns=8"), "f16", 8,
        instruction=r"ds_\w*_tr"),
    Row("`store_lds_tile`", "StoreLDSTile", STAGED.format(""), "f16"),
    Row("`load_tile_direct_to_lds`, 4 bytes", "LoadTileDirect2LDS", DIRECT, count=1, instruction=r"load.*lds"),
    Row("`load_tile_direct_to_lds`, 16 bytes", "", DIRECT, instruction=r"load.*lds"),
    Row("`load_tiled_tdm_to_lds`", "LoadTiledTDMToLDS",
        "load_tiled_tdm_to_lds<T>(%t, %w, elements=[%i, %j])\n" + THROUGH_LDS.format(""), coordinates=WHOLE_TILE,
        instruction="tensor_load_to_lds"),
    Row("`send_load`, `send_store`", "", "%v = send_load<T>(%x, 0, count=2)\nsend_store<T>(%v, %y, 0)",
        instruction=r"d32x\d+t"),
    Row("`send_load_2d`", "", "%v = send_load_2d<T>(%x, 0, row=0, column=0, rows=4, columns=16, pitch=16, "
        "block=[4, 16])\nstore_vgpr<T>(%v[0], %y)", instruction="load_block2d"),
    Row("`atomic` on 32-bit integers", "", applied("atomic<T>(%v, %y, op=max)"), "i32", instruction=ATOMIC),
    Row("`atomic` on 64-bit integers", "", applied("atomic<T>(%v, %y, op=add)"), "u64", instruction=ATOMIC),
    Row("`atomic`, sum of `f32`", "", applied("atomic<T>(%v, %y, op=add)"), instruction=ATOMIC),
    Row("`atomic`, sum of `f16`", "", applied("atomic<T>(%v, %y, op=add)"), "f16", instruction=ATOMIC),
    Row("`shuffle`", "", applied("shuffle<T>(%v, (%wi * 3) % W)"), instruction=r"bpermute|r\[a0"),
    Row("`exchange`", "Exchange", tiled("exchange<T>(%v, width=W / 2)"), instruction=r"permlane\d+_swap"),
    Row("`reduce`", "", applied("reduce<T>(%v, op=add, over=wave)")),
    Row("`seed_prng`", "SeedPRNG", applied("seed_prng(%v, add_tid=true)"), "u32"),
    Row("`random`", "", applied("assign<T>(random(%v))"), "u32", instruction="v_prng"),
    Row("To and from `f8e4m3`, `f8e5m2`", "", converted("f8e4m3(%v)) + T(f8e5m2(%v)"), instruction=NARROW),
    Row("To and from their `fnuz` forms", "", converted("f8e4m3fnuz(%v)) + T(f8e5m2fnuz(%v)"), instruction=NARROW),
    Row("To and from 4 and 6 bits", "", converted("f4e2m1(%v)) + T(f6e2m3(%v)) + T(f6e3m2(%v)"), instruction=NARROW),
    Row("Stochastic rounding to `f8e4m3`", "", converted("f8e4m3(%v / 3, %wi << 27)"), instruction="v_cvt_sr"),
    Row("Stochastic rounding to `f8e4m3fnuz`", "", converted("f8e4m3fnuz(%v / 3, %wi << 27)"), instruction="v_cvt_sr"),
    Row("Stochastic rounding to `bf16`", "", converted("bf16(%v / 3, %wi << 27)"), instruction="v_cvt_sr"),
    Row("`multiply`, `mfma` 32x32x8 `f16`", "Multiply", product("shape=[32, 32, 8], layout=mfma"), "f16",
        instruction=MATRIX, waves=(64,)),
    Row("`multiply`, `mfma` 32x32x16 `f16`", "", product("shape=[32, 32, 16], layout=mfma"), "f16", 8,
        instruction="32x32x16", waves=(64,)),
    Row("`multiply`, `mfma` 16x16x32 `f8e4m3`", "", product("shape=[16, 16, 32], layout=mfma"), "f8e4m3", 8,
        instruction="fp8_fp8", waves=(64,)),
    Row("`multiply`, `mfma` 16x16x32 `f8e4m3fnuz`", "", product("shape=[16, 16, 32], layout=mfma"), "f8e4m3fnuz", 8,
        instruction="fp8_fp8", waves=(64,)),
    Row("`multiply`, `mfma_split` 16x16x128, mixed and scaled", "",
        product("shape=[16, 16, 128], layout=mfma_split, b_type=f4e2m1, scale_a=e8m0(%wi % 2 + 1), scale_b=0.5",
                b_type="f4e2m1"), "f8e4m3", 32, instruction="v_mfma_scale", waves=(64,)),
    Row("`multiply`, `wmma` 16x16x16 `f16`", "", product("shape=[16, 16, 16], layout=wmma"), "f16", 8,
        instruction="16x16x16", waves=(32,)),
    Row("`multiply`, `wmma` 16x16x32 `f16`", "", product("shape=[16, 16, 32], layout=wmma"), "f16", 16,
        instruction="16x16x32", waves=(32,)),
    Row("`multiply`, `wmma`, scaled", "", product("shape=[16, 16, 64], layout=wmma, scale_a=2"), "f8e4m3", 32,
        instruction="v_wmma_scale", waves=(32,)),
    Row("`dpas`", "", systolic("dpas", 8), "f16", 16, instruction="dpas", waves=(8, 16)),
    Row("`dpasw`", "", systolic("dpasw", 4), "f16", 16, instruction="dpasw", waves=(8, 16), wave_count=2),
    Row("`load_linear`", "LoadLinear", LINEAR, tensor=True),
    Row("`store_linear`", "StoreLinear", "store_linear<T>(T($n), %y)", tensor=True),
    Row("`tensor_contraction`", "TensorContraction", CONTRACTION.format("%v", ""), "f16", instruction=MATRIX, tensor=True),
    Row("`tensor_contraction`, block-scaled", "", "%s = load_tiled<T>(%S)\n" +
        CONTRACTION.format("f4e2m1(%v)", ", scale_a=e8m0(%s * %s + 1), scale_b=e8m0(2)"),
        coordinates="%S = user($X)\n%i = subdim(0, size=64, stride=2)\n%j = subdim(1, size=2, stride=1)\n"
                    "split %S -> %i, %j", instruction="_scale_", tensor=True),
]

WITH_LAUNCH = """%wi = workitem(0)
%e = vgpr(size=COUNT)
%x = user($X, size=ITEMS * 32)
%y = user($Y, size=ITEMS * 32)
%xs = user($X)
%ys = user($Y)
%l = lds<T>(size=ITEMS * COUNT)
pass_through %x -> %wi
pass_through %wi -> %y
tile %xs -> %wi, %e
flatten %wi, %e -> %ys
flatten %wi, %e -> %l
tile %l -> %wi, %e"""

TENSORS = """%x = user($X)
%y = user($Y)
%rows = subdim(0, size=64, stride=64)
%columns = subdim(1, size=64, stride=1)
split %x -> %rows, %columns
join %rows, %columns -> %y"""


def kernel_text(row: Row, target: str) -> str:
    wave = min(row.waves, key=lambda size: abs(size - WAVES[target]))
    items = wave * row.wave_count
    launch = "" if row.tensor else f"launch(workgroup=[{items}], grid=[1], wave={wave})"
    text = (f"kernel @probe($X: ptr<T> align(64), $Y: ptr<T> align(64), $n: u32) {{\n{launch}\nsample($n=3)\n"
            f"coordinates {{\n{TENSORS if row.tensor else WITH_LAUNCH}\n{row.coordinates}\n}}\n"
            f"control {{\n{row.control}\n}}\n}}\n")
    words = {"T": row.element, "W": wave, "ITEMS": items, "COUNT": row.count}
    return re.sub(r"\b(T|W|ITEMS|COUNT)\b", lambda word: str(words[word[0]]), text)


def judge(row: Row, target: str, folder: pathlib.Path) -> str:
    kernel, assembly = folder / "probe.kg", folder / "probe.s"
    kernel.write_text(kernel_text(row, target))
    compiled = subprocess.run(["kg-llc", f"-mcpu={target}", kernel, "-o", assembly, "--pass-remarks-missed=^lower"],
                              capture_output=True, text=True)
    if compiled.returncode:
        subprocess.run(["kg-opt", kernel, "--disable-output"], check=True)
        if compiled.returncode != 1 or not re.search(r"probe.kg:\d+:\d+: error:", compiled.stderr):
            sys.exit(f"{row.operation} on {target}: no located error\n{compiled.stderr}")
        return "refused"
    if subprocess.run(["kg-run", kernel, f"-mcpu={target}", f"--asm={assembly}", "--compare"]).returncode:
        sys.exit(f"{row.operation} on {target}: the simulator disagrees")
    emulated = "remark: emulated" in compiled.stderr
    if not row.instruction:
        return "emulated" if emulated else "native"
    if re.search(row.instruction, re.sub(r"//.*|;.*", "", assembly.read_text())):
        return "native"
    if not emulated:
        sys.exit(f"{row.operation} on {target}: neither a remark nor /{row.instruction}/")
    return "emulated"


def check_coverage(reference: str) -> None:
    listed = " ".join(row.operation for row in ROWS)
    for name in re.findall(r"(?m)^\| `(?:\[?%r =\]? )?(\w+)", reference.partition("### Operations")[2].partition("\n## ")[0]):
        if f"`{name}`" not in listed:
            sys.exit(f"'{name}' has no row")


def main() -> None:
    check_coverage(pathlib.Path(sys.argv[1]).read_text())
    print(f"| Operation | rocRoller | {' | '.join(WAVES)} |\n|{'---|' * (2 + len(WAVES))}")
    with tempfile.TemporaryDirectory() as folder:
        for row in ROWS:
            cells = [judge(row, target, pathlib.Path(folder)) for target in WAVES]
            print(f"| {row.operation} | {row.struct} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
