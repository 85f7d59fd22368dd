"""large.py KIND COUNT: prints a kernel that strains one of the back end's limits."""
import sys


def far(count: int) -> list[str]:
    """A loop and a conditional around `count` steps, each of two instructions with literals."""
    return ["for_loop(%i < $n) init { %i = assign<u32>(0) } body {", "conditional(%i != 1) {",
            *(f"%v = assign<u32>({1000 + k} - (%v ^ {100 + k}))" for k in range(count)),
            "} else { %v = assign<u32>(%v * 3) }", "} increment { %i = assign<u32>(%i + 1) }"]


def scalars(count: int) -> list[str]:
    """Uniform values, lane masks and constants, `count` of each, all live around one loop."""
    lines = []
    for k in range(count):
        lines += [f"%s{k} = assign<u32>($n * {k + 3}, reg=sgpr)",
                  f"%m{k} = assign<bool>((%v >> {k % 29}) % 8 < {k % 7 + 1})"]
    lines.append("for_loop(%i < $n) init { %i = assign<u32>(0) } body {")
    for k in range(count):
        lines += [f"%s{k} = assign<u32>(%s{k} + %s{(k + 1) % count}, reg=sgpr)",
                  f"%v = assign<u32>(%m{k} ? %v * {77777 + 2 * k} : %v + %s{k})"]
        lines += [f"%m{k} = assign<bool>(%m{k} != (%v < 0x80000000))"] * (k % 2)
    return [*lines, "} increment { %i = assign<u32>(%i + 1) }"]


def vectors(count: int) -> list[str]:
    """Values that differ between lanes, all live around one loop."""
    return [*(f"%w{k} = assign<u32>(%v + {k})" for k in range(count)),
            "for_loop(%i < $n) init { %i = assign<u32>(0) } body {",
            *(f"%w{k} = assign<u32>(%w{k} * %w{(k + 1) % count} + 1)" for k in range(count)),
            "} increment { %i = assign<u32>(%i + 1) }",
            *(f"%v = assign<u32>(%v ^ %w{k})" for k in range(count))]


def accumulators(count: int) -> list[str]:
    """Tiles of 16 accumulators each, which a loop multiplies into and rotates."""
    lines = ["%a = assign<i8>(i8(%v), count=8)"]
    lines += [f"%c{k} = assign<i32>({k * 9}, count=16)" for k in range(count)]
    lines.append("for_loop(%i < $n) init { %i = assign<u32>(0) } body {")
    lines += [f"%c{k} = multiply<i8>(%a, %a, %c{k}, shape=[32, 32, 16], layout=mfma)" for k in range(count)]
    lines += ["%t = assign<i32>(%c0, count=16)", "%c0 = assign<i32>(%c1, count=16)",
              "%c1 = assign<i32>(%t, count=16)", "} increment { %i = assign<u32>(%i + 1) }"]
    return lines + [f"%v = assign<u32>(%v * 3 + u32(%c{k}[{e}]))" for k in range(count) for e in range(16)]


def main() -> None:
    body = {kind.__name__: kind for kind in (far, scalars, vectors, accumulators)}[sys.argv[1]]
    print("""kernel @large($X: ptr<u32>, $n: u32) {
  launch(workgroup=[64], grid=[1], wave=64)
  sample($n=3)
  coordinates {
    %x = user($X, size=64)
    %item = workitem(0)
    %i = for_loop
    pass_through %x -> %item
    pass_through %item -> %x
  }
  control {
    %v = load_vgpr<u32>(%x)""", *body(int(sys.argv[2])), "store_vgpr<u32>(%v, %x)\n  }\n}", sep="\n")


main()
