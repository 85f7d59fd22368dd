"""usage: random_kernels.py FIRST COUNT   runs seeded kernels on the simulators, against the interpreter
       random_kernels.py SEED          prints one, under its command

They are direct loads, TDM loads and transposing reads in forms that a chip may or may not have an
instruction for, and copies for the passes to fuse or to leave.
"""
import subprocess
import sys
from random import Random

WAVES = {"gfx90a": 64, "gfx942": 64, "gfx950": 64, "gfx1201": 32, "gfx1250": 32, "xe-hpg": 8, "xe-hpc": 16}
BITS = {"f4e2m1": 4, "f6e2m3": 6, "u8": 8, "e8m0": 8, "i16": 16, "f16": 16, "u32": 32, "u64": 64}


def kernel(type_: str, items: int, wave: int, multiple: int, sample: str, coordinates: list[str],
           control: list[str]) -> str:
    promise = f" multiple_of({multiple})"
    return "\n".join([
        f"kernel @k($X: ptr<{type_}> align(16), $Y: ptr<{type_}>, $R: u32, $C: u32{promise}, $P: u32{promise}) {{",
        f"launch(workgroup=[{items}], grid=[2], wave={wave})", f"sample({sample})", "coordinates {",
        "%group = workgroup(0)", "%item = workitem(0)", "%wave = wavefront", "%k = for_loop",
        *coordinates, "}", "control {", *control, "}", "}", ""])


def source(rng: Random, rows: int, columns: int, row: str, column: str) -> tuple[int, str, list[str]]:
    """Three tiles along a matrix that may end inside any of them."""
    multiple = rng.choice([1, 4, 32, 32, 32])
    width = rng.randrange(1, 3 * columns // multiple + 2) * multiple
    sample = f"$R={rng.randint(1, 2 * rows)}, $C={width}, $P={width + multiple * rng.randrange(3)}"
    whole = rng.random() < 0.2
    extra = rng.choice(["", "", "", "", ", offset=$P", ", size=$R * $P - 1"])
    return multiple, sample, [
        f"%X = user($X{extra})", f"%Xr = subdim(0, size={2 * rows if whole else '$R'}, stride=$P)",
        f"%Xc = subdim(1, size={3 * columns if whole else '$C'}, stride=1)", "split %X -> %Xr, %Xc",
        f"tile %Xr -> %group, {row}", f"tile %Xc -> %k, {column}"]


def staged(type_: str, rows: int, columns: int, row: str, column: str, index: int | str) -> list[str]:
    """An LDS tile, and the way out to $Y in groups of four elements, which are whole bytes."""
    return [
        f"%lds = lds<{type_}>(size={rows * (index if isinstance(index, int) else columns)})",
        f"%r = subdim(0, size={rows}, stride={index})" if isinstance(index, int) else f"%r = linear(size={rows})",
        f"%c = subdim(1, size={columns}, stride=1)", f"flatten {row} -> %r", f"flatten {column} -> %c",
        *(["join %r, %c -> %lds", "split %lds -> %r, %c"] if isinstance(index, int) else
          [f"map %r, %c -> %lds (index={index})", f"map %lds -> %r, %c (index={index})"]),
        "%slot = linear", "%four = vgpr(size=4)", "%flat = linear", "tile %flat -> %slot, %four",
        "flatten %r, %c -> %flat", f"%Y = user($Y, size={6 * rows * columns})", "%trip = linear(size=3)",
        f"%place = linear(size={rows * columns})", "flatten %slot, %four -> %place",
        "flatten %group, %trip, %place -> %Y", "%turn = unroll(size=TURNS)"]


def loop(type_: str, items: int, count: int, copy: list[str]) -> list[str]:
    return ["for_loop(%k < 3) init { %k = assign<u32>(0) } body {", *copy, "barrier", "unroll(%turn) {",
            f"set_coordinate(%slot, (%turn * {items} + %item + 5) % {count // 4}) {{",
            f"%v = load_lds_tile<{type_}>(%lds, elements=[%four])", "set_coordinate(%trip, %k) {",
            f"conditional(%turn * {items} + %item < {count // 4}, mode=exec) {{",
            f"store_tiled<{type_}>(%v, %Y, elements=[%four])", "}", "}", "}", "}",
            "} increment { %k = assign<u32>(%k + 1) }"]


def layout(rng: Random, rows: int, columns: int, unit: int) -> int | str:
    """A pitch, or a swizzled index."""
    if rows > 1 and columns % (2 * unit) == 0 and rng.random() < 0.3:
        return f"%r * {columns} + (((%c / {unit}) ^ (%r / 2 % 2)) * {unit} + %c % {unit})"
    return columns + rng.choice([0, 0, 0, 4, 32])


def finish(rng: Random, type_: str, items: int, wave: int, sizes: tuple[int, int], digits: tuple[str, str, str, str],
           unit: int, declared: list[str], copy: list[str]) -> str:
    multiple, sample, edges = source(rng, *sizes, *digits[:2])
    tile = staged(type_, *sizes, *digits[2:], layout(rng, *sizes, unit))
    count = sizes[0] * sizes[1]
    text = kernel(type_, items, wave, multiple, sample, declared + edges + tile, loop(type_, items, count, copy))
    return text.replace("TURNS", str(-(-count // 4 // items)))


def by_items(rng: Random, wave: int, type_: str, fused: bool) -> str:
    items, along = wave * rng.choice([1, 2]), rng.choice([1, 2, 4])
    run = max(rng.choice([32, 128, 128, 128, 256]) // BITS[type_], 4) if BITS[type_] != 6 else 16
    rounds = rng.choice([1, 2])
    declared = [f"%round = element_number(0, size={rounds})", f"%e = element_number(1, size={run})",
                *(f"%{name} = linear(size={items // along})" for name in "yw"),
                *(f"%{name} = linear(size={along})" for name in "xu"),
                "flatten %y, %x -> %item", "tile %item -> %w, %u"]
    row = "%round, %w" if rng.random() < 0.85 else "%w, %round"
    fill = ", fill=1" if BITS[type_] >= 16 and rng.random() < 0.1 else ""
    tail = "elements=[%round, %e]"
    copy = ([f"%t = load_tiled<{type_}>(%X, {tail}{fill})", "barrier", f"store_lds_tile<{type_}>(%t, %lds, {tail})"]
            if not fused else ["barrier", f"load_tile_direct_to_lds<{type_}>(%X, %lds, {tail}{fill})"])
    if fused and rng.random() < 0.15:
        copy[1:] = ["conditional(%item % 3 == 0, mode=exec) {", copy[1], "} else {", copy[1], "}"]
    sizes = (rounds * items // along, along * run)
    return finish(rng, type_, items, wave, sizes, ("%round, %y", "%x, %e", row, "%u, %e"), run, declared, copy)


def by_waves(rng: Random, wave: int, type_: str) -> str:
    waves, rows, columns = rng.choice([1, 2, 3]), rng.choice([1, 2, 5, 16]), rng.choice([4, 12, 32, 64])
    items = waves * wave - rng.choice([0, 0, 0, 3])
    declared = [f"%down = element_number(0, size={rows})", f"%e = element_number(1, size={columns})",
                f"%band = linear(size={waves})"]
    copy = [f"load_tiled_tdm_to_lds<{type_}>(%X, %lds, elements=[%down, %e])"]
    if rng.random() < 0.3:
        copy = ["conditional(%item % 4 == 2, mode=exec) {", *copy, "}"]
    band = rng.choice(["%wave", f"%item / {wave}"])
    copy = ["barrier", f"set_coordinate(%band, {band}) {{", *copy, "}"]
    return finish(rng, type_, items, wave, (waves * rows, columns), ("%band, %down", "%e") * 2, 4, declared, copy)


def turned(rng: Random, wave: int, type_: str) -> str:
    usual = (8, 8) if wave == 32 else (16 if BITS[type_] == 6 else 64 // BITS[type_], min(wave, 16))
    rows, columns = usual if rng.random() < 0.6 else (rng.choice([1, 2, 3, 8, 16]), rng.choice([1, 4, 8]))
    count = rows * 4
    pitch = rng.choice([count, -(-count // 64) * 64, -(-count // 64) * 64, count + 4])
    return kernel(type_, 2 * wave, wave, 1, "$R=0, $C=0, $P=0", [
        f"%e = vgpr(size={count})", f"%X = user($X, size={2 * wave * count})", "tile %X -> %item, %e",
        f"%Y = user($Y, size={4 * wave * count})", "flatten %group, %item, %e -> %Y",
        f"%lds = lds<{type_}>(size={2 * wave * pitch})",
        f"map %item, %e -> %lds (index=%item * {pitch} + %e)",
        f"map %lds -> %item, %e (index=(%item ^ {wave + 1}) * {pitch} + %e)"], [
        f"%t = load_tiled<{type_}>(%X, elements=[%e])", f"store_lds_tile<{type_}>(%t, %lds, elements=[%e])", "barrier",
        f"%v = load_lds_tile<{type_}>(%lds, elements=[%e], transposed=true, rows={rows}, columns={columns})",
        f"store_tiled<{type_}>(%v, %Y, elements=[%e])"])


def trial(seed: int) -> tuple[list[str], str]:
    rng = Random(seed)
    kind, type_ = seed % 4, rng.choice(list(BITS))
    native = [["gfx950", "gfx942", "gfx1250"], ["gfx950", "gfx1250"], ["gfx1250"], ["gfx950", "gfx1250"]][kind]
    target = rng.choice(list(WAVES) + native * 5)
    wave = WAVES[target]
    text = by_items(rng, wave, type_, kind == 0) if kind < 2 else (by_waves, turned)[kind - 2](rng, wave, type_)
    option = rng.choice(["-O2", "-O2", "-O0", "--direct-bytes=4", "--unroll-factor=2", "--tdm-loads=0"])
    return ["kg-run", f"-mcpu={target}", "--compare", option], text


def main() -> None:
    first, *count = map(int, sys.argv[1:])
    if not count:
        command, text = trial(first)
        print("//", *command, "\n" + text)
    for seed in range(first, first + sum(count)):
        command, text = trial(seed)
        result = subprocess.run(command, input=text, text=True, capture_output=True, check=False)
        if result.returncode:
            sys.exit(f"seed {seed}: {' '.join(command)}\n{result.stderr}")


if __name__ == "__main__":
    main()
