"""examples.py EXAMPLES PREFIX: runs softmax.kg and gemm_split_k.kg on the interpreter and on every
target, and checks their numbers against plain loops.
"""
import math
import random
import struct
import subprocess
import sys

from kernels import EVERYWHERE

EXAMPLES, PREFIX = sys.argv[1:]
PLACES = ["--wave=8", "--wave=64"] + [f"-mcpu={target}" for target in EVERYWHERE]


def save(name, code, values):
    header = f"{{'descr': '<f{struct.calcsize(code)}', 'fortran_order': False, 'shape': ({len(values)},)}}\n"
    with open(f"{PREFIX}.{name}.npy", "wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode()
                   + struct.pack(f"<{len(values)}{code}", *values))
    return f"{name}={PREFIX}.{name}.npy"


def check(example, place, arguments, result, wanted, tolerance):
    subprocess.run(["kg-run", f"{EXAMPLES}/{example}.kg", place, f"--out={result}={PREFIX}.out.npy",
                    *(f"--arg={argument}" for argument in arguments)], check=True)
    with open(f"{PREFIX}.out.npy", "rb") as file:
        got = struct.unpack(f"<{len(wanted)}f", file.read()[-4 * len(wanted):])
    for index, (value, right) in enumerate(zip(got, wanted)):
        assert abs(value - right) <= tolerance * abs(right), (example, place, index, value, right)


def softmax(place, columns):
    # Without the maximum taken off, the first row would overflow and the second vanish.
    rows = [[centre + random.randrange(-512, 512) / 64 for _ in range(columns)]
            for centre in (200, -200)]
    totals = [math.fsum(map(math.exp, row)) for row in rows]
    wanted = [math.exp(x) / total for row, total in zip(rows, totals) for x in row]
    check("softmax", place, ["rows=2", f"cols={columns}", save("X", "f", sum(rows, []))], "Y",
          wanted, 1e-5)


def split_k(m, n, k, splits):
    """Quarters keep every sum exact, in any order."""
    a, b, d = ([random.randrange(-16, 17) / 4 for _ in range(count)]
               for count in (m * k, n * k, m * n))
    wanted = [d[i * n + j] + sum(a[i * k + x] * b[j * k + x] for x in range(k))
              for i in range(m) for j in range(n)]
    arguments = [f"M={m}", f"N={n}", f"K={k}", f"splits={splits}", save("A", "e", a),
                 save("B", "e", b), save("D", "f", d)]
    for place in PLACES:
        check("gemm_split_k", place, arguments, "D", wanted, 0)


random.seed(1)
for turn, where in enumerate(PLACES):
    softmax(where, 601)
    softmax(where, [1, 7, 65, 256][turn % 4])
split_k(33, 9, 72, 3)
