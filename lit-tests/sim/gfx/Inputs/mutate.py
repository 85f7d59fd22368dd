"""mutate.py KERNEL.s MUTANT.s COMMAND...: runs the command on each mutant of the first kernel."""
import pathlib
import re
import subprocess
import sys
from collections.abc import Iterator


def weakenings(line: str) -> Iterator[str]:
    if re.match(r"\s*s_(waitcnt|nop|barrier)", line):
        yield ""
    for count in re.finditer(r"(?<=cnt\()\d+", line):
        yield f"{line[:count.start()]}{int(count[0]) + 1}{line[count.end():]}"
    if states := re.match(r"\s*s_nop ([1-9]\d*)", line):
        yield f"s_nop {int(states[1]) - 1}"


def main() -> None:
    lines = pathlib.Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()
    end = next(index for index, line in enumerate(lines) if ".amdhsa_kernel" in line)
    mutants = [(index, mutant) for index in range(end) for mutant in weakenings(lines[index])]
    faults = 0
    for index, mutant in mutants:
        pathlib.Path(sys.argv[2]).write_text("\n".join([*lines[:index], mutant, *lines[index + 1:]]), encoding="utf-8")
        if subprocess.run(sys.argv[3:], capture_output=True, check=False).returncode == 2:
            faults += 1
        else:
            print(f"line {index + 1} survives: '{lines[index].strip()}' as '{mutant.strip()}'")
    print(f"{faults} of {len(mutants)} mutants fault")


main()
