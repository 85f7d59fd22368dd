"""Writes .npy files without NumPy."""
import struct
from collections.abc import Sequence

DTYPES = {"B": "|u1", "e": "<f2", "f": "<f4"}


def argument(prefix: str, name: str, code: str, values: Sequence[float]) -> str:
    """Saves values of this `struct` code, and returns the option that passes them."""
    header = f"{{'descr': '{DTYPES[code]}', 'fortran_order': False, 'shape': ({len(values)},)}}\n"
    with open(f"{prefix}.{name}.npy", "wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode()
                   + struct.pack(f"<{len(values)}{code}", *values))
    return f"--arg={name}={prefix}.{name}.npy"
