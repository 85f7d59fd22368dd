"""examples.py EXAMPLES PREFIX: runs softmax.kg and gemm_split_k.kg on the interpreter and on every
target, and checks their numbers against plain loops.
"""
import math
import random
import struct
import subprocess
import sys

import npy
from kernels import EVERYWHERE

EXAMPLES, PREFIX = sys.argv[1:]
PLACES = ["--wave=8", "--wave=64"] + [f"-mcpu={target}" for target in EVERYWHERE]


def check(example: str, place: str, arguments: list[str], result: str, wanted: list[float],
          tolerance: float) -> None:
    subprocess.run(["kg-run", f"{EXAMPLES}/{example}.kg", place, f"--out={result}={PREFIX}.out.npy",
                    *arguments], check=True)
    with open(f"{PREFIX}.out.npy", "rb") as file:
        got = struct.unpack(f"<{len(wanted)}f", file.read()[-4 * len(wanted):])
    for index, (value, right) in enumerate(zip(got, wanted)):
        assert abs(value - right) <= tolerance * abs(right), (example, place, index, value, right)


def softmax(place: str, columns: int) -> None:
    # Without the maximum taken off, the first row would overflow and the second vanish.
    rows = [[centre + random.randrange(-512, 512) / 64 for _ in range(columns)]
            for centre in (200, -200)]
    totals = [math.fsum(map(math.exp, row)) for row in rows]
    wanted = [math.exp(x) / total for row, total in zip(rows, totals) for x in row]
    arguments = ["--arg=rows=2", f"--arg=cols={columns}", npy.argument(PREFIX, "X", "f", sum(rows, []))]
    check("softmax", place, arguments, "Y", wanted, 1e-5)


def split_k(m: int, n: int, k: int, splits: int) -> None:
    """Quarters keep every sum exact, in any order."""
    a, b, d = ([random.randrange(-16, 17) / 4 for _ in range(count)]
               for count in (m * k, n * k, m * n))
    wanted = [d[i * n + j] + sum(a[i * k + x] * b[j * k + x] for x in range(k))
              for i in range(m) for j in range(n)]
    arguments = [f"--arg=M={m}", f"--arg=N={n}", f"--arg=K={k}", f"--arg=splits={splits}",
                 npy.argument(PREFIX, "A", "e", a), npy.argument(PREFIX, "B", "e", b),
                 npy.argument(PREFIX, "D", "f", d)]
    for place in PLACES:
        check("gemm_split_k", place, arguments, "D", wanted, 0)


random.seed(1)
for turn, where in enumerate(PLACES):
    softmax(where, 601)
    softmax(where, [1, 7, 65, 256][turn % 4])
split_k(33, 9, 72, 3)
