"""Families of kernels for sweep.py. Each yields a kernel's text and the targets that can run it."""
from collections.abc import Iterator

Case = tuple[str, list[str]]

WAVES = {64: ["gfx90a", "gfx942", "gfx950"], 32: ["gfx1201", "gfx1250", "xe-hpg", "xe-hpc"],
         16: ["xe-hpg", "xe-hpc"], 8: ["xe-hpg"]}
EVERYWHERE = WAVES[64] + WAVES[32]
BYTES = ["f8e4m3", "f8e5m2", "f8e4m3fnuz", "f8e5m2fnuz"]
STORAGE = BYTES + ["f6e2m3", "f6e3m2", "f4e2m1", "e8m0"]
NUMBERS = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "bf16", "f32", "f64"]


def able(targets: list[str], name: str) -> list[str]:
    return [target for target in targets if (target, name) != ("xe-hpg", "f64")]


def kernel(buffers: list[tuple[str, str, int]], control: list[str], size: int, wave: int = 0,
           coordinates: str = "") -> str:
    """Each buffer, a (name, type, count), gives every work-item `count` elements: `%name` is read
    into `%name.v` if its name is in lower case, and written from there if not.
    """
    parameters, dimensions, loads, stores = [], [], [], []
    for name, element, count in buffers:
        parameters.append(f"${name}: ptr<{element}> align(16)")
        dimensions += [f"%{name} = user(${name}, size={size * count})",
                       f"%{name}.e = element_number(0, size={count})"]
        if name.islower():
            dimensions.append(f"tile %{name} -> %item, %{name}.e")
            loads.append(f"%{name}.v = load_tiled<{element}>(%{name}, elements=[%{name}.e])")
        else:
            dimensions.append(f"flatten %item, %{name}.e -> %{name}")
            stores.append(f"store_tiled<{element}>(%{name}.v, %{name}, elements=[%{name}.e])")
    return "\n".join([
        f"kernel @test({', '.join(parameters)}) {{",
        f"launch(workgroup=[{size}], grid=[1]{f', wave={wave}' if wave else ''})",
        "coordinates {", "%item = workitem(0)", "%lane = lane", *dimensions, coordinates, "}",
        "control {", *loads, *control, *stores, "}", "}\n"])


SCALES = {
    "none": "",
    "single": ", scale_a=to_scalar(%sa.v[0]), scale_b=0.5",
    "lane": ", scale_a=%sa.v[1], scale_b=%sb.v[3]",
    "only_b": ", scale_b=%sb.v[2]",
    "blocks": ", scale_a=%sa.v[0:2], scale_b=%sb.v[2:4], scale_block={half}",
    "nan": ", scale_a=nan, scale_b=0.25",
    "opposite": ", scale_a=0xfe, scale_b=0x01",
    "tiny": ", scale_a=0x1b, scale_b=0x1b",
    # Scaled inputs that no f16 holds.
    "far": ", scale_a=e8m0(f32(%sa.v[0]) * 1048576.0), scale_b=e8m0(f32(%sb.v[0]) / 1048576.0)",
}


def product(layout: str, size: int, share: int, a: str, b: str, scales: str) -> Case:
    wave = 32 if layout == "wmma" else 64
    total, factor = ("i32", " * 31") if a in ("i8", "u8") else ("f64" if a == "f64" else "f32", "")
    sums = size * size // wave
    buffers = [("a", a, share), ("b", b, share), ("c", total, sums), ("sa", "e8m0", 4),
               ("sb", "e8m0", 4), ("D", total, sums)]
    line = (f"%D.v = multiply<{a}>(%a.v{factor}, %b.v{factor}, %c.v, layout={layout}, b_type={b}, "
            f"shape=[{size}, {size}, {share * wave // size}]{SCALES[scales].format(half=share // 2)})")
    return kernel(buffers, [line], wave, wave), WAVES[wave][:2 if wave == 32 else 3]


def products() -> Iterator[Case]:
    shapes = [("mfma", 32), ("wmma", 16), ("mfma_split", 16), ("mfma", 16), ("mfma_split", 32)]
    pairs = [(name, name) for name in ["i8", "u8", "f16", "bf16", "f32"] + STORAGE] + [
        ("f8e4m3", "f8e5m2"), ("f8e5m2fnuz", "f8e4m3fnuz"), ("f8e4m3", "f4e2m1"),
        ("f6e2m3", "f8e5m2"), ("f4e2m1", "f6e3m2"), ("f16", "f8e5m2fnuz"), ("bf16", "f16"),
        ("f4e2m1", "bf16"), ("f32", "f8e4m3")]
    turn = 0
    for a, b in pairs:
        shares = [2, 6, 8, 4] if {a, b} & {"f16", "f32"} else [32, 6, 64, 8, 32, 2, 40]
        for scales in ["none"] * 3 + ([] if a in ("i8", "u8") else ["single", "lane", "only_b", "blocks", "far"]):
            turn += 1
            yield product(*shapes[turn % len(shapes)], shares[turn % len(shares)], a, b, scales)
    for scales in ("nan", "opposite"):
        yield product("mfma", 16, 4, "f16", "f16", scales)
    yield product("mfma", 16, 68, "u8", "u8", "none")  # too deep for sums in f32
    yield product("wmma", 16, 3, "f4e2m1", "f8e4m3", "lane")
    for shape in shapes[:2]:
        yield product(*shape, 2, "f64", "f64", "none")
    for name in ("bf16", "f32"):  # only the scales keep these products within f32
        text, targets = product("mfma", 16, 4, name, name, "tiny")
        yield text.replace("%a.v, %b.v", f"%a.v * {2.0 ** 100}, %b.v * {2.0 ** 100}"), targets


def scaled_products() -> Iterator[Case]:
    """Everything that gfx950's scaled instruction takes, however the operands are laid out."""
    for layout in ("mfma", "mfma_split"):
        for a, b in [("f8e4m3", "f8e5m2"), ("f8e5m2", "f4e2m1"), ("f6e2m3", "f8e4m3"),
                     ("f6e3m2", "f4e2m1")]:
            for size, share, scales in [(16, 32, "lane"), (32, 64, "blocks"), (32, 32, "none"),
                                        (16, 20, "only_b"), (32, 48, "single")]:
                yield product(layout, size, share, a, b, scales)[0], ["gfx950"]


def rows(name: str, offset: int, pitch: int, count: int, index: str) -> str:
    """Rows that start at any bit and end out of bounds, read with and without a fill."""
    return f"""kernel @test($X: ptr<{name}>, $Y: ptr<f32>, $offset: {index}, $pitch: {index},
                            $columns: u32, $fill: {name}) {{
  launch(workgroup=[13], grid=[1])
  sample($offset={offset}, $pitch={pitch}, $columns={count}, $fill=2.0)
  coordinates {{
    %item = workitem(0)
    %e = element_number(0, size={count})
    %x = user($X, offset=$offset)
    %row = subdim(0, size=12, stride=$pitch)
    %column = subdim(1, size={count}, stride=1)
    split %x -> %row, %column
    pass_through %row -> %item
    pass_through %column -> %e
    %ragged = user($X, offset=3, size=$columns * 11 + 1)
    tile %ragged -> %item, %e
    %one = user($X, offset=$offset, size=1)
    %zero = adhoc(size=1)
    pass_through %one -> %zero
    %y = user($Y, size={13 * count})
    flatten %item, %e -> %y
  }}
  control {{
    %plain = load_tiled<{name}>(%x, elements=[%e])
    %filled = load_tiled<{name}>(%x, elements=[%e], fill=$fill)
    %cut = load_tiled<{name}>(%ragged, elements=[%e], fill=1.0)
    set_coordinate(%zero, 0) {{
      %first = load_sgpr<{name}>(%one)
    }}
    store_tiled<f32>(f32(%plain) + f32(%filled) * 16.0 + f32(%cut) * 256.0 + f32(%first) * 4096.0,
                     %y, elements=[%e])
  }}
}}
"""


def registers(name: str, count: int) -> str:
    """Parts at odd places, permutations, masks, loops and LDS."""
    order = ", ".join(str(i * 5 % count) for i in range(count))
    return kernel([("a", name, count), ("b", name, count), ("Y", name, count), ("Z", name, count)], [
        f"%a.v = assign<{name}>({name}(f32(%a.v) * 0.37 + f32(%b.v) * 1.1))",
        f"%p = allocate<{name}>(count={count}, permute=[{order}])",
        f"%p = assign<{name}>(%a.v)",
        f"%Y.v = assign<{name}>(%item % 3 == 0 ? %p : %b.v, count={count})",
        f"%Y.v[1:8] = assign<{name}>(%item % 5 == 0 ? %b.v[0:7] : %Y.v[1:8])",
        f"%Y.v = assign<{name}>(%item % 7 == 0 ? %a.v[3] : %Y.v)",
        f"%s = assign<{name}>(%b.v[1:4], count=3, reg=sgpr)",
        "conditional(%item % 2 == 0, mode=exec) {",
        f"%Y.v[1:{count - 2}] = assign<{name}>(%a.v[3:{count}])",
        "} else {", f"%Y.v[5] = assign<{name}>(%s[2])", "}",
        "%trips = assign<u32>(%item % 4)",
        "do_while(%trips < 4) {",
        f"%Y.v[0:{count - 1}] = assign<{name}>(%Y.v[1:{count}])",
        "%trips = assign<u32>(%trips + 1)", "}",
        f"store_lds_tile<{name}>(%Y.v, %shared, elements=[%a.e])", "barrier",
        f"%Z.v = load_lds_tile<{name}>(%shared, elements=[%a.e])"], 24, coordinates=f"""
        %shared = lds<{name}>(size={24 * count})
        flatten %item, %a.e -> %shared
        tile %shared -> %a.e, %item""")


def send(name: str, count: int, wave: int) -> str:
    return f"""kernel @test($X: ptr<{name}> align(16), $Y: ptr<{name}> align(16), $at: u32) {{
  launch(workgroup=[{wave}], grid=[1], wave={wave})
  sample($at=16)
  coordinates {{
    %x = user($X, offset=32, size={wave * count + 16})
    %y = user($Y, size={wave * count + 48})
  }}
  control {{
    %v = send_load<{name}>(%x, $at, count={count})
    %v[1] = assign<{name}>(%v[{count - 1}])
    send_store<{name}>(%v, %y, 48)
  }}
}}
"""


def storage() -> Iterator[Case]:
    for name in ("f4e2m1", "f6e2m3", "f8e4m3"):
        for offset, pitch, count, index in [(0, 1, 1, "u32"), (1, 7, 5, "u32"), (3, 19, 17, "u64"),
                                            (2, 9, 8, "u32"), (7, 33, 32, "u32"), (5, 3, 3, "u64")]:
            yield rows(name, offset, pitch, count, index), EVERYWHERE
        for count in (8, 12, 32, 48):
            yield registers(name, count), EVERYWHERE
        for wave in (16, 64):
            yield send(name, 16, wave), WAVES[wave]


def conversions() -> Iterator[Case]:
    """Each sign and exponent that matters, with fractions at and beside every tie; the results go
    through every code, and back. A native NaN may have any code, and comes back as a NaN.
    """
    for name in STORAGE + ["f16", "bf16"]:
        exponent = "%trip * 6 + %item / 64 * 3" if name in ("e8m0", "bf16") else "%trip + 102"
        stochastic = name in BYTES + ["f16", "bf16"]
        yield f"""kernel @test($Y: ptr<f32>) {{
  launch(workgroup=[96], grid=[44])
  coordinates {{
    %item = workitem(0)
    %trip = workgroup(0)
    %e = element_number(0, size=8)
    %y = user($Y, size={44 * 96 * 8})
    flatten %trip, %item, %e -> %y
  }}
  control {{
    %exponent = assign<u32>(%trip == 43 ? 255 : %trip == 0 ? 0 : {exponent})
    %x = assign<f32>(bitcast<f32>((%exponent << 23) + (%item / 3 << 18) + %item % 3 - 1))
    %state = seed_prng(2654435769, add_tid=true)
    %state = assign<u32>(random(%state * 2246822519))
    %codes = assign<{name}>({name}(%x), count=8)
    %codes[1] = assign<{name}>({name}(-%x))
    %codes[2] = assign<{name}>({name}(%x{", %state" * stochastic}))
    %codes[3] = assign<{name}>({name}(-%x{", random(%state)" * stochastic}))
    %codes[5] = assign<{name}>({name}(i32(%item * %trip) - 999))
    %codes[6] = assign<{name}>({name}(f16(%x)))
    %codes[7] = assign<{name}>({f"bitcast<{name}>(u8(%item + %trip * 96))" if name in BYTES else "1.0"})
    store_tiled<f32>(f32(%codes), %y, elements=[%e])
  }}
}}
""", EVERYWHERE


def shuffles() -> Iterator[Case]:
    for name, count in [("bool", 5), ("i8", 1), ("f16", 3), ("u64", 2), ("f6e3m2", 8), ("f32", 1)]:
        yield kernel([("a", name, count), ("Y", name, count), ("Z", name, count)], [
            f"%Y.v = shuffle<{name}>(%a.v, %lane ^ %item / 4 % 4)",
            f"%Z.v = shuffle<{name}>(%Y.v, 2)",
            "conditional(%item % 2 == 1, mode=exec) {",
            f"%Z.v = shuffle<{name}>(%a.v, %lane % 2 == 1 ? %lane ^ 2 : 1000)", "}"], 68), EVERYWHERE
    for wave, width in [(64, 16), (64, 32), (32, 16), (64, 4), (32, 2), (16, 4), (8, 1), (32, 32)]:
        for name in ("e8m0", "f4e2m1", "f6e2m3", "i16", "f32", "u64", "bool"):
            count = max(wave // width, 4) * (3 if name in ("e8m0", "f6e2m3") else 1)
            yield kernel([("a", name, count), ("Y", name, count)],
                         [f"%Y.v = exchange<{name}>(%a.v, width={width})"], 2 * wave, wave), WAVES[wave]


def reductions() -> Iterator[Case]:
    for index, name in enumerate(NUMBERS):
        # Sums that round, and integers with every bit in use.
        value = "%a.v / 3.0" if "f" in name else f"%a.v * {name}(u64(0x9e3779b97f4a7c15))"
        for size in (64, [5, 70, 37, 1, 83][index % 5]):
            lines = [f"%v = assign<{name}>({value}, count=2)", f"%Y.v = assign<{name}>(1, count=15)"]
            for at, op in zip((0, 5, 10), ("add", "min", "max")):
                lines += [f"%Y.v[{at}:{at + 2}] = reduce<{name}>(%v, op={op}, over=wave)",
                          f"%Y.v[{at + 2}] = reduce<{name}>(%v, op={op}, over=elements)",
                          "conditional(%item % 7 > 3, mode=exec) {",
                          f"%Y.v[{at + 3}] = reduce<{name}>(%v[0], op={op}, over=wave)",
                          f"%Y.v[{at + 4}] = reduce<{name}>({'-0.0' if 'f' in name else 3}, op={op}, over=wave)", "}"]
            yield kernel([("a", name, 2), ("Y", name, 15)], lines, size), able(EVERYWHERE, name)


def atomic(name: str, op: str, shared: bool) -> str:
    """Every work-item updates elements of its own, of which the last are out of bounds or masked, and
    sees the old values. Then many update the same few, where the order cannot matter.
    """
    own, common = ("%own", "%common") if not shared else ("%lds", "%lds.common")
    compare = ", compare=%b.v" if op == "compare_exchange" else ""
    lines = [f"%Y.v = assign<{name}>(1, count=3)", f"%Z.v = assign<{name}>(1, count=3)"]
    lines += [f"store_lds_tile<{name}>(%b.v[1], %lds, elements=[%a.e])"] * shared
    lines += ["barrier", "conditional(%item % 5 != 1, mode=exec) {",
              f"%Y.v = atomic<{name}>(%a.v, {own}, op={op}, elements=[%a.e]{compare})", "}", "barrier"]
    if "exchange" not in op:
        lines.append(f"atomic<{name}>(%a.v[0], {common}, op={op}, scope=workgroup)")
    lines += ["barrier", f"%Z.v = load_lds_tile<{name}>(%lds, elements=[%a.e])"] * shared
    text = kernel([("a", name, 3), ("b", name, 3), ("Y", name, 3), ("Z", name, 3)], lines, 69,
                  coordinates=f"""
        %own = user($M, offset=1, size=199)
        flatten %item, %a.e -> %own
        %common = user($M, size=5)
        map %item -> %common (index=%item % 6)
        %lds = lds<{name}>(size=207)
        flatten %item, %a.e -> %lds
        tile %lds -> %item, %a.e
        %lds.common = lds_view<{name}>(%lds, offset=3, size=6)
        map %item -> %lds.common (index=%item % 6)""")
    return text.replace("@test(", f"@test($M: ptr<{name}>, ")


def atomics() -> Iterator[Case]:
    for name in NUMBERS[4:]:
        for op in ["add", "min", "max", "exchange", "compare_exchange"] + (
                [] if "f" in name else ["and", "or", "xor"]):
            for shared in (False, True):
                yield atomic(name, op, shared), EVERYWHERE if "exchange" in op else able(EVERYWHERE, name)
