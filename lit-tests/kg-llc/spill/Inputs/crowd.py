"""crowd.py KIND COUNT: prints a kernel in which that many values of one kind are live at once.

They come from memory or go round a loop, so that none can be computed again instead. The last wave
of the workgroup is partial.
"""
import sys

ITEMS = 70


def loop(body: list[str]) -> list[str]:
    return ["for_loop(%i < $n) init { %i = assign<u32>(0) } body {", *body,
            "} increment { %i = assign<u32>(%i + 1) }"]


def masked(count: int) -> list[str]:
    """Some lanes change a third of the values, and the other lanes another third."""
    return ["%w = load_tiled<u32>(%x, elements=[%e])",
            "conditional(%item % 3 == 1, mode=exec) {",
            *(f"%w[{k}] = assign<u32>(%w[{k}] * 3 + %w[{count - 1 - k}])" for k in range(0, count, 3)),
            "} else {",
            *(f"%w[{k}] = assign<u32>(%w[{k}] ^ %w[{count - 1 - k}])" for k in range(1, count, 3)),
            "}",
            *(f"%v = assign<u32>(%v * 5 ^ %w[{k}])" for k in range(count)),
            "store_tiled<u32>(%w + %v, %x, elements=[%e])"]


def circulate(count: int, kind: str) -> list[str]:
    """A quarter are only read, a quarter rotate, and a branch changes the rest."""
    quarter = count // 4
    rotation = [f"%t = assign<{kind}>(%w0)",
                *(f"%w{k} = assign<{kind}>(%w{k + 1})" for k in range(quarter - 1)),
                f"%w{quarter - 1} = assign<{kind}>(%t)"]
    arms = [[f"%w{k} = assign<{kind}>(%w{k} * 7 + %w{k - 2 * quarter})"
             for k in range(2 * quarter + odd, count, 2)] for odd in (0, 1)]
    return ["%w = load_tiled<u32>(%x, elements=[%e])",
            *(f"%w{k} = assign<{kind}>({kind}(%w[{k}]) * 0x10001)" for k in range(count)),
            *loop([*rotation, "conditional(%i != 1) {", *arms[0], "} else {", *arms[1], "}"]),
            *(f"%v = assign<u32>(%v * 5 ^ u32(%w{k}) ^ u32(%w{k} >> 20))" for k in range(count))]


def carried(count: int) -> list[str]:
    return circulate(count, "u32")


def wide(count: int) -> list[str]:
    return circulate(count, "u64")


def scalars(count: int) -> list[str]:
    steps = [f"%s{k} = assign<u32>(%s{k} * 3 + %s{(k + 1) % count}, reg=sgpr)" for k in range(count)]
    return [*(f"%s{k} = assign<u32>($n * {k + 3}, reg=sgpr)" for k in range(count)), *loop(steps),
            *(f"%v = assign<u32>(%v * 5 ^ %s{k})" for k in range(count))]


def bools(count: int) -> list[str]:
    """Lanes leave the loop at different times."""
    return [*(f"%m{k} = assign<bool>(%v * {2 * k + 1} < 0x80000000)" for k in range(count)),
            "%trips = assign<u32>(0)", "do_while(%trips < %item % 3) {",
            *(f"%m{k} = assign<bool>(%m{k} != %m{(k + 7) % count})" for k in range(count)),
            "%trips = assign<u32>(%trips + 1)", "}",
            *(f"%v = assign<u32>(%m{k} ? %v * 3 : %v + 1)" for k in range(count))]


def main() -> None:
    body = {kind.__name__: kind for kind in (masked, carried, wide, scalars, bools)}[sys.argv[1]]
    count = int(sys.argv[2])
    print(f"""kernel @crowd($X: ptr<u32>, $Y: ptr<u32>, $n: u32) {{
  launch(workgroup=[{ITEMS}], grid=[1])
  sample($n=3)
  coordinates {{
    %item = workitem(0)
    %e = element_number(0, size={count})
    %i = for_loop
    %x = user($X, size={ITEMS * count})
    %y = user($Y, size={ITEMS})
    tile %x -> %e, %item
    flatten %e, %item -> %x
    pass_through %y -> %item
    pass_through %item -> %y
  }}
  control {{
    %v = load_vgpr<u32>(%y)""", *body(count), "store_vgpr<u32>(%v, %y)\n  }\n}", sep="\n")


main()
