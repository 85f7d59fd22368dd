"""Compiles an OpenCL C file with Intel's compiler, and runs each of its kernels on the simulator.

usage: check.py FILE.cl DIRECTORY OCLOC IGA64 CHIP [--options=...] [--syntax=symbolic|auto-deps]
"""
import argparse
import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

from cases import CASES, Buffer, Case

EXTENSIONS = ["local_block_io", "matrix_multiply_accumulate", "split_matrix_multiply_accumulate",
              "extended_block_read"]
# What ocloc and iga64 call a chip, and the fewest lanes that its threads have.
CHIPS = {"xe-hpg": ("acm-g10", "xehpg", 8), "xe-hpc": ("pvc", "xehpc", 16)}
# From a code of `struct` to the IR's type and NumPy's.
TYPES = {
    "b": ("i8", "|i1"), "B": ("u8", "|u1"), "h": ("i16", "<i2"), "H": ("u16", "<u2"),
    "i": ("i32", "<i4"), "I": ("u32", "<u4"), "q": ("i64", "<i8"), "e": ("f16", "<f2"), "f": ("f32", "<f4"),
    "d": ("f64", "<f8"),
}


def run(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def save(path: Path, buffer: Buffer) -> None:
    count = len(buffer.values)
    header = f"{{'descr': '{TYPES[buffer.code][1]}', 'fortran_order': False, 'shape': ({count},), }}"
    data = struct.pack(f"<{count}{buffer.code}", *buffer.values)
    path.write_bytes(b"\x93NUMPY\1\0\x76\0" + f"{header:117}\n".encode() + data)


def compare(name: str, case: Case, path: Path) -> None:
    layout = struct.Struct(f"<{len(case.out.values)}{case.out.code}")
    results = layout.unpack(path.read_bytes()[-layout.size:])
    for index, (got, wanted) in enumerate(zip(results, layout.unpack(layout.pack(*case.out.values)))):
        if got != wanted and not abs(got - wanted) <= case.tolerance * abs(wanted):
            sys.exit(f"{name}: element {index} is {got}, not {wanted}")


def simulate(chip: str, name: str, assembly: Path, directory: Path) -> None:
    case = CASES[name]()
    buffers = {f"in{i}": buffer for i, buffer in enumerate(case.inputs)}
    buffers["out"] = Buffer(case.out.code, [0] * len(case.out.values))
    signature, arguments = [], []
    for key, buffer in buffers.items():
        save(directory / f"{key}.npy", buffer)
        signature.append(f"${key}: ptr<{TYPES[buffer.code][0]}> align(64)")
        arguments.append(f"--arg={key}={directory / key}.npy")
    for i, scalar in enumerate(case.scalars):
        signature.append(f"$n{i}: u32")
        arguments.append(f"--arg=n{i}={scalar}")
    run("kg-run", f"-mcpu={chip}", f"--asm={assembly}", f"--ze-info={directory / '.ze_info'}", f"--kernel={name}",
        f"--signature={', '.join(signature)}", f"--grid={case.grid}", f"--workgroup={case.workgroup}",
        *arguments, f"--out=out={directory / 'result.npy'}")
    compare(name, case, directory / "result.npy")


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ("source", "directory", "ocloc", "iga"):
        parser.add_argument(name, type=Path)
    parser.add_argument("chip", choices=CHIPS)
    parser.add_argument("--options", default="")
    parser.add_argument("--syntax", choices=["symbolic", "auto-deps"])
    flags = parser.parse_args()
    shutil.rmtree(flags.directory, ignore_errors=True)
    flags.directory.mkdir(parents=True)
    binary = flags.directory / "kernels.bin"
    device, platform, lanes = CHIPS[flags.chip]
    # By default this compiler spills through the old data port, and not the load/store cache.
    os.environ["IGC_VISAOptions"] = "-lscNonStackSpill"
    # Without the extensions' macros ocloc leaves their built-ins undeclared.
    options = " ".join([flags.options, f"-DSG={lanes}", *(f"-Dcl_intel_subgroup_{name}" for name in EXTENSIONS)])
    run(flags.ocloc, "compile", "-file", flags.source, "-device", device, "--format", "zebin",
        "-options", options, "-output_no_suffix", "-out_dir", flags.directory, "-output", binary.name)
    run(flags.ocloc, "disasm", "-file", binary, "-dump", flags.directory)
    failures = []
    for code in sorted(flags.directory.glob(".text.*")):
        name = code.suffix[1:]
        assembly = flags.directory / f"{name}.asm"
        disassemble = [flags.iga, "-d", f"-p={platform}", *(["-Xprint-ldst"] if flags.syntax == "symbolic" else [])]
        assembly.write_text(run(*disassemble, code))
        if flags.syntax == "auto-deps":
            assembly.write_text(re.sub("Atomic,?", "", assembly.read_text()))  # it makes its own chains
            run(flags.iga, "-a", f"-p={platform}", "-Xauto-deps", assembly, "-o", code)
            assembly.write_text(run(*disassemble, code))
        try:
            simulate(flags.chip, name, assembly, flags.directory)
            print(f"{name} is right")
        except SystemExit as failure:
            failures.append(str(failure))
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
