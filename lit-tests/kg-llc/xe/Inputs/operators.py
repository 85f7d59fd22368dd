"""operators.py FOLDER [--f64]: writes kernels that apply every operator and conversion to each type, and
the edge values that they load. A kernel takes each operand from the lanes, from a scalar or from a literal.
"""
import pathlib
import struct
import sys

INTEGERS = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]
FRACTIONS = {"f16": 10, "bf16": 7, "f32": 23}
if "--f64" in sys.argv:
    FRACTIONS["f64"] = 52
FLOAT = list(FRACTIONS)[-1]  # the widest, which results are stored as
COMPARISONS = ["A < B", "A <= B", "A > B", "A >= B", "A == B", "A != B", "A < B && A != 1 || !(B > 2)",
               "(A < B) == (B < 1)"]
ON_NUMBERS = ["-A", "abs(A)", "A + B", "A - B", "A * B", "A / B", "min(A, B)", "max(A, B)", "fma(A, B, A)",
              "A < B ? A : B", "A - (A + B)"]
ON_INTEGERS = ["~A", "A % B", "A << B", "A >> B", "A & B", "A | B", "A ^ B", "mul_hi(A, B)", "lshr(A, B)",
               "add_shl(A, B, 3)", "shl_add(A, 2, B)", "bit_extract(A, 3, 4)", "bit_select(A, B, A + 1)",
               "~(A & 5) | B", "(A | B) & 99 ^ A", "(A & 63) * B + 7", "(A + 3) + (B ^ A)"]
ON_FLOATS = ["sqrt(A)", "-A * abs(B)"]
EDGES = 15  # not a multiple of any wave size, so the last thread is partial
PLACES = {"lanes": "%a %b", "scalars": "%s %t", "mixed": "%s %b", "left": "LITERAL %b", "right": "%a LITERAL"}


def width(name: str) -> int:
    return int(name.lstrip("bfiu"))


def edges(name: str) -> list[int]:
    top = 1 << width(name) - 1
    if name in INTEGERS:
        root = 1 << width(name) // 2
        return [0, 2 * top - 1, root - 1, top, root + 3, 7, 1, 2, 33, top - 1, top + 1, root, 2 * top - 9,
                0xC2B2AE3D27D4EB4F >> 64 - width(name), 0x165667B19E3779F9 >> 64 - width(name)]
    unit = 1 << FRACTIONS[name]
    infinity = top - unit
    one = infinity >> 1 & infinity
    return [0, top, infinity + unit // 2, one + unit + unit // 2, infinity, 3, unit - 1, unit, one - 1, top + one,
            min(one + 31 * unit, infinity - unit), infinity - 1, top + infinity, infinity + 1, top + one - unit + 5]


def expressions(name: str, a: str, b: str) -> list[tuple[str, str]]:
    """The buffer that each goes to, and its text."""
    typed = [(name, form) for form in ON_NUMBERS + (ON_INTEGERS if name in INTEGERS else ON_FLOATS)]
    typed += [("bool", form) for form in COMPARISONS]
    typed += [(other, f"{other}(A)") for other in ["bool", *INTEGERS, *FRACTIONS]]
    return [(FLOAT if kind in FRACTIONS else "u64", form.replace("A", a).replace("B", b)) for kind, form in typed]


def kernel(name: str, place: str) -> str:
    def typed(bits: str) -> str:
        return f"bitcast<{name}>(u{width(name)}({bits}))"
    pairs = dict.fromkeys(PLACES[place].replace("LITERAL", typed(hex(bits))) for bits in edges(name)[:6])
    stores = list(dict.fromkeys(each for pair in pairs for each in expressions(name, *pair.split())))
    # Scalars differ only between workgroups.
    items, groups = (1, EDGES * EDGES) if place == "scalars" else (EDGES, EDGES if place == "mixed" else 1)
    items *= {"lanes": EDGES, "left": 2, "right": 2}.get(place, 1)
    lines = [f"kernel @{name}_{place}($edges: ptr<u64>, $u64: ptr<u64>, ${FLOAT}: ptr<{FLOAT}>) {{",
             f"launch(workgroup=[{items}], grid=[{groups}])", "coordinates {",
             "%group = workgroup(0)", "%item = workitem(0)", f"%which = adhoc(size={len(stores)})",
             f"%edge = adhoc(size={EDGES})", f"%edges = user($edges, size={EDGES})", "pass_through %edges -> %edge"]
    for buffer in ("u64", FLOAT):
        lines += [f"%{buffer} = user(${buffer}, size={len(stores) * items * groups})",
                  f"flatten %which, %group, %item -> %{buffer}"]
    lines += ["}", "control {"]
    for register, index in (("a", f"%item % {EDGES}"), ("b", f"(%item + %item / {EDGES}) % {EDGES}"),
                            ("s", f"%group % {EDGES}"), ("t", f"%group / {EDGES}")):
        lines += [f"set_coordinate(%edge, {index}) {{ %{register}Bits = load_vgpr<u64>(%edges) }}",
                  f"%{register} = assign<{name}>({typed(f'%{register}Bits')})"]
    lines += [f"set_coordinate(%which, {which}) {{ store_vgpr<{buffer}>({buffer}({value}), %{buffer}) }}"
              for which, (buffer, value) in enumerate(stores)]
    return "\n".join([*lines, "}", "}", ""])


def main() -> None:
    folder = pathlib.Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    header = f"{{'descr': '<u8', 'fortran_order': False, 'shape': ({EDGES},), }}".ljust(117) + "\n"
    for name in [*INTEGERS, *FRACTIONS]:
        (folder / f"{name}.npy").write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode()
                                             + struct.pack(f"<{EDGES}Q", *edges(name)))
        for place in PLACES:
            (folder / f"{name}.{place}.kg").write_text(kernel(name, place), encoding="utf-8")


main()
