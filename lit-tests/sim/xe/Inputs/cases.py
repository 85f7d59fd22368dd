"""Inputs and right answers for the kernels of kernels.cl and gemm.cl."""
import math
import operator
import random
import struct
from fractions import Fraction
from functools import reduce as reduce_by
from typing import Callable, Iterable, NamedTuple, Sequence

COUNT = 128


class Buffer(NamedTuple):
    code: str  # as `struct` has it
    values: Sequence[float]


class Case(NamedTuple):
    inputs: list[Buffer]
    out: Buffer
    scalars: Sequence[int] = ()
    grid: str = "2"
    workgroup: str = "64"
    tolerance: float = 0


CASES: dict[str, Callable[[], Case]] = {}


def case(function: Callable[[], Case]) -> Callable[[], Case]:
    CASES[function.__name__] = function
    return function


def signed(value: int, width: int = 32) -> int:
    return (value + (1 << width - 1)) % (1 << width) - (1 << width - 1)


def clamp(value: int, width: int = 32) -> int:
    return max(-(1 << width - 1), min((1 << width - 1) - 1, value))


def narrowed(value: float, code: str = "f") -> float:
    return float(struct.unpack(code, struct.pack(code, value))[0])


def bits_of(value: float, code: str = "f") -> int:
    return int.from_bytes(struct.pack("<" + code, value), "little")


def quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def toward_zero(value: int, precision: int) -> float:
    unit = 1 << max(abs(value).bit_length() - precision, 0)
    return quotient(value, unit) * unit


def integers(seed: int, width: int = 32, count: int = COUNT) -> list[int]:
    """Signed, of every magnitude, and none of them zero."""
    source = random.Random(seed)
    return [signed(source.getrandbits(width), width) >> source.randrange(width) or 1 for _ in range(count)]


def unsigned(seed: int) -> list[int]:
    return [value % 2**32 for value in integers(seed)]


def floats(seed: int, lowest: int, highest: int, code: str = "f") -> list[float]:
    source = random.Random(seed)
    return [narrowed(source.choice([-1, 1]) * 2 ** source.uniform(lowest, highest), code) for _ in range(COUNT)]


def flat(code: str, rows: Iterable[Iterable[float]]) -> Buffer:
    return Buffer(code, [value for row in rows for value in row])


@case
def add() -> Case:
    a, b = floats(1, -140, 20)[:100], floats(2, -140, 20)[:100]
    return Case([Buffer("f", a), Buffer("f", b)], Buffer("f", [x + y for x, y in zip(a, b)]), [100], "3", "40")


@case
def divide32() -> Case:
    a, b = integers(1), integers(2)
    rows = ((quotient(x, y), x - y * quotient(x, y), signed(y % 2**32 // (x % 2**32)), x * y >> 32)
            for x, y in zip(a, b))
    return Case([Buffer("i", a), Buffer("i", b)], flat("i", rows))


@case
def divide64() -> Case:
    a, b = integers(3, 64), integers(4, 64)
    rows = ([signed(value, 64) for value in (quotient(x, y), x % 2**64 % (y % 2**64), x * y, (x >> y % 64) + x * 32)]
            for x, y in zip(a, b))
    return Case([Buffer("q", a), Buffer("q", b)], flat("q", rows))


@case
def bits() -> Case:
    a, b = unsigned(5), unsigned(6)
    rows = ([value % 2**32 for value in (
        32 - x.bit_length(), bin(x).count("1"), x << y % 32 | x >> 32 - y % 32, x & ~(x + y) | y & (x + y),
        min(x + y, 2**32 - 1), (x + y + 1) // 2, abs(signed(x) - signed(y)), clamp(signed(x) - signed(y)))]
        for x, y in zip(a, b))
    return Case([Buffer("I", a), Buffer("I", b)], flat("I", rows))


@case
def convert() -> Case:
    def row(x: float) -> list[int]:
        half = bits_of(x if abs(x) < 65520 else x * math.inf * x * x, "e")
        return [signed(value) for value in (
            clamp(int(x)), clamp(round(x)), max(0, min(255, int(x))), half, bits_of(math.floor(x)),
            bits_of(math.copysign(math.ceil(x), x)), bits_of(toward_zero(signed(bits_of(x)), 24)), bits_of(bits_of(x)))]

    a = [0.5, 1.5, 2.5, -0.5, 65519.0, 65520.0, 2.0**31, -2.0**31] + floats(7, -26, 36)[8:]
    return Case([Buffer("f", a)], flat("i", map(row, a)))


@case
def rounded() -> Case:
    a, b = floats(8, -145, 60), floats(9, -60, 60)
    rows = ((x / y, math.sqrt(abs(x)), x * y + 1, min(x, y)) for x, y in zip(a, b))
    return Case([Buffer("f", a), Buffer("f", b)], flat("f", rows))


@case
def library() -> Case:
    a = floats(10, -8, 6)
    rows = ((math.exp(x), math.log(abs(x)), math.sin(x), abs(x) ** -0.5) for x in a)
    return Case([Buffer("f", a)], flat("f", rows), tolerance=4 * 2**-23)


@case
def halves() -> Case:
    a, b = floats(11, -20, 7, "e"), floats(12, -20, 7, "e")
    return Case([Buffer("e", a), Buffer("e", b)], Buffer("e", [x * y + x if x < y else x - y for x, y in zip(a, b)]))


@case
def narrow() -> Case:
    a, b = integers(13, 8), integers(14, 16)
    out = [(max(signed(x * y, 16), y >> 3) ^ clamp(x + 100, 8)) % 256 for x, y in zip(a, b)]
    return Case([Buffer("b", a), Buffer("h", b)], Buffer("B", out))


@case
def collatz() -> Case:
    def steps(n: int) -> int:
        return 0 if n <= 1 else 1 + steps(3 * n + 1 if n % 2 else n // 2)

    return Case([Buffer("I", range(100))], Buffer("I", [steps(n) for n in range(100)]), workgroup="50")


@case
def nested() -> Case:
    a = unsigned(15)

    def result(i: int) -> int:
        total = 0
        for j in range(a[i] % 11):
            if a[j] % 3 == i % 3:
                continue
            for k in range(j, 9):
                if a[k] % 7 == i % 7:
                    break
                total = (total + (a[k] ^ j)) % 2**32
            if total % 13 == 5:
                return 0
        return total

    return Case([Buffer("I", a)], Buffer("I", [result(i) for i in range(COUNT)]))


@case
def reduce() -> Case:
    a = integers(16)
    return Case([Buffer("i", a)], Buffer("i", [signed(sum(a[:64])), signed(sum(a[64:]))]))


@case
def transpose() -> Case:
    out = flat("H", (range(x, 24 * 16, 24) for x in range(24)))
    return Case([Buffer("H", range(24 * 16))], out, grid="3,2", workgroup="8,8")


@case
def lanes() -> Case:
    a = integers(17)
    groups = [a[first:first + 16] for first in range(0, COUNT, 16)]
    rows = ((signed(sum(group)), max(group[:lane + 1]), group[x % 16], any(y % 16 == 0 for y in group))
            for group in groups for lane, x in enumerate(group))
    return Case([Buffer("i", a)], flat("i", rows))


@case
def histogram() -> Case:
    a = unsigned(18)
    return Case([Buffer("I", a)], Buffer("I", [sum(x % 16 == digit for x in a) for digit in range(16)]))


@case
def shuffles() -> Case:
    a = integers(22, 64)
    rows = ((a[i & ~31 | x % 32], signed(a[i ^ 5]), signed(a[i & ~31 | a[i // 64] % 32])) for i, x in enumerate(a))
    return Case([Buffer("q", a)], flat("q", rows))


@case
def atomics() -> Case:
    a = integers(23, 64)
    small = [signed(x, 8) for x in a]
    out = (sum(a), min(a), max(x % 2**64 for x in a), reduce_by(operator.xor, a),
           reduce_by(operator.or_, ((x & 0xf0f0) << x % 2 * 32 for x in a)),
           sum(-sum(x for x in a if x % 2 == odd) % 2**32 << odd * 32 for odd in (0, 1)),
           3, 3 * (COUNT - 1), bits_of(sum(small)), bits_of(max(signed(x, 16) for x in a)),
           bits_of(min(small), "e"), sum(x % 256 for x in a))
    return Case([Buffer("q", a)], Buffer("q", [signed(value, 64) for value in out]))


@case
def spill() -> Case:
    a = [value % 2**32 for value in integers(24, 32, COUNT + 130)]

    def result(i: int) -> int:
        values = a[i:i + 130]
        for j in range((i // 64 + 1) * 130):
            values[j % 130] += values[(j + 1) % 130]
        return reduce_by(operator.xor, values) % 2**32

    return Case([Buffer("I", a)], Buffer("I", [result(i) for i in range(COUNT)]))


@case
def doubles() -> Case:
    a = floats(25, -1070, 500, "d")[:32] + [1 - 2**-53, 1 + 2**-52] + floats(26, -60, 60, "d")[34:]
    b = floats(27, -300, 300, "d")
    rows = [(x / y, math.sqrt(abs(x)), float(Fraction(x) * Fraction(y) + 1), min(x, y)) for x, y in zip(a, b)]
    return Case([Buffer("d", a), Buffer("d", b)], flat("d", [*rows, [sum(range(COUNT))]]))


@case
def convert64() -> Case:
    def single(value: int) -> float:
        unit = 1 << max(abs(value).bit_length() - 24, 0)
        return round(Fraction(value, unit)) * unit

    a, b = floats(28, -3, 62, "d"), [2**62 + 2**38 + 1] + integers(29, 64)[1:]
    rows = ([signed(value, 64) for value in (
        int(x), bits_of(y, "d"), signed(bits_of(x)), signed(bits_of(single(y))), bits_of(math.floor(x), "d"),
        bits_of(single(y), "d"), bits_of(y % 2**64, "d"), bits_of(toward_zero(y, 53), "d"))] for x, y in zip(a, b))
    return Case([Buffer("d", a), Buffer("q", b)], flat("q", rows))


@case
def blocks() -> Case:
    rows, columns, depth = 13, 36, 44
    source = random.Random(30)
    a, b, c = ([source.randint(-8, 8) / 4 for _ in range(size)]
               for size in (rows * depth, depth * columns, columns * (depth + 4)))
    out = ([sum(a[m * depth + k] * (b[k * columns + n] + c[n * (depth + 4) + k]) for k in range(depth))
            for n in range(columns)] for m in range(rows))
    return Case([Buffer("e", a), Buffer("e", b), Buffer("e", c)], flat("f", out), [rows, columns, depth], "3,2", "16")


@case
def byte_blocks() -> Case:
    a = [value % 256 for value in integers(31, 8, 20 * 64)]
    out = ([sum(a[64 * (y + i) + x] << 8 * i for i in range(4) if x >= 0 and 0 <= y + i < 20) for x in range(-4, 12)]
           for y in range(-3, 29, 4))
    return Case([Buffer("B", a)], flat("I", out), grid="1", workgroup="16")


@case
def matrix8() -> Case:
    a, b = integers(19, 8, 4 * 32), [value % 256 for value in integers(20, 8, 32 * 8)]
    rows = ([7 + sum(a[32 * m + k] * b[k // 4 * 32 + 4 * n + k % 4] for k in range(32)) for n in range(8)]
            for m in range(4))
    return Case([Buffer("b", a), Buffer("B", b)], flat("i", rows), grid="1", workgroup="8")


@case
def gemm() -> Case:
    rows, columns, depth = 64, 128, 96
    source = random.Random(21)
    a, b = ([source.randint(-8, 8) / 4 for _ in range(depth * size)] for size in (rows, columns))
    out = ([sum(x * y for x, y in zip(a[m * depth:(m + 1) * depth], b[n::columns])) for n in range(columns)]
           for m in range(rows))
    return Case([Buffer("e", a), Buffer("e", b)], flat("f", out), [columns, depth], "2,1", "32,2")


@case
def wide_gemm() -> Case:
    return gemm()._replace(grid="1", workgroup="64,2")
