"""Deletes or weakens each wait, nop, barrier, fence and scoreboard annotation of a kernel in turn,
and lists the mutants in which the simulator finds no fault at any of the given sizes."""
import argparse
import collections
import pathlib
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import NamedTuple

FAULTED = 2
LONGEST_DISTANCE = 7


class Mutant(NamedTuple):
    kind: str
    place: int
    replacement: list[str]  # for as many lines from `place` on


def splice(line: str, match: re.Match[str], text: str) -> str:
    return line[: match.start()] + text + line[match.end() :]


def gfx12_mutants(line: str, place: int) -> Iterator[Mutant]:
    if line == "v_nop":
        yield Mutant("nop deleted", place, [""])
    if re.match("global_(inv|wb)", line):
        yield Mutant("fence deleted", place, [""])
    fields = list(re.finditer(r"depctr_\w+\(0\)", line))
    for field in fields:
        yield Mutant("wait deleted", place, [splice(line, field, "") if fields[1:] else ""])
    if wait := re.fullmatch(r"(s_wait_\w+cnt) (\w+)", line):
        bits = int(wait[2], 0)
        for shift in (0, 8) if wait[1].count("cnt") == 2 else (0,):
            without = f"{wait[1]} {bits | 63 << shift}" if wait[1].count("cnt") == 2 else ""
            yield Mutant("wait deleted", place, [without])
            yield Mutant("wait weakened", place, [f"{wait[1]} {bits + (1 << shift)}"])


def gfx_mutants(lines: list[str], place: int) -> Iterator[Mutant]:
    line = lines[place]
    yield from gfx12_mutants(line, place)
    if line.startswith("s_barrier"):
        yield Mutant("barrier deleted", place, [""])
    if nop := re.match(r"s_nop (\d+)", line):
        yield Mutant("nop deleted", place, [""])
        if int(nop[1]):
            yield Mutant("nop shortened", place, [f"s_nop {int(nop[1]) - 1}"])
    counts = list(re.finditer(r"(\w+cnt)\((\d+)\)", line))
    for count in counts:
        yield Mutant("wait deleted", place, [splice(line, count, "") if counts[1:] else ""])
        weaker = f"{count[1]}({int(count[2]) + 1})"
        yield Mutant("wait weakened", place, [splice(line, count, weaker)])


def token_wait_mutants(place: int, without: str, wait: str) -> Iterator[Mutant]:
    if wait.endswith(".src"):
        yield Mutant("source wait deleted", place, [without])
        return
    yield Mutant("result wait deleted", place, [without])
    # Not every instruction has room for the weaker wait itself.
    weaker = f"sync.nop null {{{wait.replace('.dst', '.src')}}}"
    yield Mutant("result wait weakened", place, [f"{weaker}\n{without}"])


def annotation_mutants(line: str, place: int) -> Iterator[Mutant]:
    braces = re.search(r"\{(.*)\}", line)
    if not braces:
        return
    for annotation in braces[1].split(","):
        kept = ",".join(other for other in braces[1].split(",") if other != annotation)
        without = splice(line, braces, f"{{{kept}}}" if kept else "")
        if distance := re.fullmatch(r"\w?@(\d)", annotation):
            yield Mutant("distance deleted", place, [without])
            if int(distance[1]) < LONGEST_DISTANCE:
                longer = line.replace(f"@{distance[1]}", f"@{int(distance[1]) + 1}")
                yield Mutant("distance lengthened", place, [longer])
        elif annotation.endswith((".src", ".dst")):
            yield from token_wait_mutants(place, without, annotation)
        elif annotation.startswith("$"):
            yield Mutant("token deleted", place, [without])


def xe_mutants(lines: list[str], place: int) -> Iterator[Mutant]:
    line = lines[place]
    yield from annotation_mutants(line, place)
    if sync := re.search(r"sync\.all(wr|rd) \((.*?)\)", line):
        for token in sync[2].split(","):
            kept = ",".join(other for other in sync[2].split(",") if other != token)
            without = splice(line, sync, f"sync.all{sync[1]} ({kept})" if kept else "sync.nop null")
            wait = token + (".src" if sync[1] == "rd" else ".dst")
            yield from token_wait_mutants(place, without, wait)
    if re.search(r"send\.(slm|ugm) .* 0x[0-9A-F]*1F\b", line):
        yield Mutant("fence deleted", place, [""])
    if "sync.bar" in line:
        yield Mutant("barrier wait deleted", place, [""])
        signal = max(index for index in range(place) if "send.gtwy" in lines[index])
        yield Mutant("barrier signal deleted", signal, [""])
        yield Mutant("barrier deleted", signal, ["", *lines[signal + 1 : place], ""])


def faults(options: argparse.Namespace, lines: list[str]) -> bool:
    options.scratch.write_text("\n".join(lines) + "\n", encoding="utf-8")
    for size in options.size:
        command = ["kg-run", options.kernel, f"-mcpu={options.mcpu}", f"--asm={options.scratch}"]
        command += [f"--arg={argument}" for argument in size.split(",")]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode == FAULTED:
            return True
        if run.returncode:
            sys.exit(f"{options.scratch} does not run:\n{run.stderr}")
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernel", help="the .kg file, for its launch and arguments")
    parser.add_argument("assembly", type=pathlib.Path)
    parser.add_argument("--mcpu", required=True)
    parser.add_argument("--scratch", type=pathlib.Path, required=True, help="where mutants go")
    parser.add_argument("--size", action="append", required=True, help="such as M=1,N=2,K=8")
    options = parser.parse_args()

    lines = options.assembly.read_text(encoding="utf-8").splitlines()
    is_gfx = options.mcpu.startswith("gfx")
    code = [line.split(";" if is_gfx else "//")[0].strip() for line in lines]
    if faults(options, lines):
        sys.exit("the kernel faults as it is")
    made: collections.Counter[str] = collections.Counter()
    caught: collections.Counter[str] = collections.Counter()
    for place in range(len(code)):
        for kind, start, replacement in (gfx_mutants if is_gfx else xe_mutants)(code, place):
            made[kind] += 1
            if faults(options, lines[:start] + replacement + lines[start + len(replacement) :]):
                caught[kind] += 1
            else:
                print(f"survivor at line {start + 1}, {kind}: {code[start]} => {replacement[0].strip()!r}")
    for kind in sorted(made):
        print(f"{kind}: {caught[kind]} of {made[kind]} caught")
    print(f"in all: {caught.total()} of {made.total()} caught")


main()
