"""operators.py TYPE PLACES: prints a kernel that applies every operator and conversion to all pairs
of the type's edge values. PLACES has a letter for each of the two operands: v for one that differs
between lanes, s for a uniform one, and c for a constant.
"""
import sys

INTEGERS = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]
FRACTION_BITS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}
COMPARISONS = ["A < B", "A <= B", "A > B", "A >= B", "A == B", "A != B"]
ON_NUMBERS = ["-A", "abs(A)", "A + B", "A - B", "A * B", "A / B", "min(A, B)", "max(A, B)",
              "fma(A, B, A)", "A < B ? A : B", "!(A < B) && (A != B || !(B < A)) ? B : A",
              "to_scalar(A)"]
ON_INTEGERS = ["~A", "A % B", "A << B", "A >> B", "A & B", "A | B", "A ^ B", "mul_hi(A, B)",
               "lshr(A, B)", "add_shl(A, B, 3)", "shl_add(A, 2, B)", "bit_extract(A, 3, 4)",
               "bit_select(A, B, A + 1)", "(A >> 2) & 7", "(A & 5) | B", "(A ^ 9) + B + A",
               "((A << 1) | B) | (A - B)", "(A & 63) * (B & 127) + B"]
ON_FLOATS = ["sqrt(A)", "-A * abs(B)", "fma(-abs(A), -B, B)", "max(-A, A + B)", "A - -B"]
EDGE_COUNT = 16


def width(name: str) -> int:
    return int(name.lstrip("biuf"))


def edge_bits(name: str) -> list[int]:
    sign = 1 << (width(name) - 1)
    mixed = 0x9E3779B97F4A7C15 >> (64 - width(name))
    if name in INTEGERS:
        half = 1 << (width(name) // 2)
        return [0, 1, 2, 7, 31, 64, 65, half - 1, half, sign - 1, sign, sign + 1,
                2 * sign - 17, 2 * sign - 1, mixed, mixed >> 3]
    unit = 1 << FRACTION_BITS[name]
    infinity = sign - unit
    one = (infinity >> 1) & infinity
    large = min(one + 31 * unit, infinity - unit)
    return [0, sign, 1, unit - 1, unit + 3, one, sign + one + unit, one + unit + unit // 2,
            one - 1, large, infinity - 1, infinity, sign + infinity, infinity + 1,
            infinity + unit // 2, mixed]


def edges(name: str) -> list[str]:
    return [f"bitcast<{name}>(u{width(name)}({bits:#x}))" for bits in edge_bits(name)]


def operands(name: str, place: str, register: str, axis: str) -> tuple[list[str], list[str]]:
    """The statements that define an operand, and its spellings."""
    if place == "c":
        return [], edges(name)
    index = axis if place == "s" else f"({axis} + %item) % {EDGE_COUNT}"
    choices = "".join(f"{index} == {i} ? {edge} : " for i, edge in enumerate(edges(name)[1:], 1))
    return [f"{register} = assign<{name}>({choices}{edges(name)[0]})"], [register]


def results(name: str, a: str, b: str) -> list[tuple[str, str]]:
    """Each is widened, without loss, to the type of one of the two buffers."""
    own = ON_NUMBERS + (ON_INTEGERS if name in INTEGERS else ON_FLOATS)
    typed = [(name, form) for form in own] + [("bool", form) for form in COMPARISONS]
    typed += [(other, f"{other}(A)") for other in ["bool", *INTEGERS, *FRACTION_BITS]]
    return [("f64" if kind in FRACTION_BITS else "u64", form.replace("A", a).replace("B", b))
            for kind, form in typed if "%" in a and "A" in form or "%" in b and "B" in form]


def main() -> None:
    name, places = sys.argv[1:]
    first, lefts = operands(name, places[0], "%a", "%x")
    second, rights = operands(name, places[1], "%b", "%y")
    stores = list(dict.fromkeys(each for a in lefts for b in rights for each in results(name, a, b)))
    grid = [1 if place == "c" else EDGE_COUNT for place in places]
    print(f"""kernel @operators($u64: ptr<u64>, $f64: ptr<f64>) {{
  launch(workgroup=[2], grid={grid})
  coordinates {{
    %x = workgroup(0)
    %y = workgroup(1)
    %item = workitem(0)
    %which = unroll(size={len(stores)})""")
    for buffer in ("u64", "f64"):
        print(f"    %{buffer} = user(${buffer}, size={len(stores) * grid[0] * grid[1] * 2})")
        print(f"    flatten %which, %x, %y, %item -> %{buffer}")
    print("  }\n  control {", *first, *second, sep="\n")
    for which, (buffer, value) in enumerate(stores):
        print(f"set_coordinate(%which, {which}) {{ store_vgpr<{buffer}>({buffer}({value}), %{buffer}) }}")
    print("  }\n}")


main()
