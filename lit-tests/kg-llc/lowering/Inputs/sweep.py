"""sweep.py FAMILY PREFIX [all [TARGET...]]: runs a family of kernels.py on the simulators, and wants
the interpreter's very bits. Each kernel runs on one of its targets, in turn; with `all`, on every
one, at -O0 and -O2. A kernel that fails is left in a file.
"""
import os
import random
import subprocess
import sys

import kernels
import npy


def main() -> None:
    family, prefix, *rest = sys.argv[1:]
    failures = runs = 0
    noise = npy.argument(prefix, "X", "B", random.Random(1).randbytes(1536))
    for index, (text, targets) in enumerate(getattr(kernels, family)()):
        path = f"{prefix}.{family}.{index}.kg"
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
        if rest:
            plan = [(target, level) for target in targets for level in ("-O0", "-O2")
                    if target in (rest[1:] or targets)]
        else:
            plan = [(targets[index % len(targets)], "-O2")]
        commands = [["kg-run", path, f"-mcpu={target}", level, "--compare", "--rtol=0"]
                    for target, level in plan]
        if "$X:" in text:  # filled by kg-run it is no longer than it must be, but has few codes
            commands += [command + [noise] for command in commands]
        failed = [command for command in commands if subprocess.run(command, check=False).returncode]
        for command in failed:
            print("FAILED:", *command, flush=True)
        if not failed:
            os.remove(path)
        runs += len(commands)
        failures += len(failed)
    print(f"{runs} runs, {failures} failures")
    sys.exit(failures > 0 or runs == 0)


main()
