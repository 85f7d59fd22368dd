"""usage: tutorial.py PAGE FOLDER

Runs each `$` command of the page's console blocks in FOLDER. It must succeed, and print the lines
that the page shows under it, in order. `...` in a line stands for any text.
"""
import pathlib
import re
import subprocess
import sys


def first_missing(shown: list[str], printed: list[str]) -> str | None:
    rest = iter(printed)
    for line in shown:
        pattern = ".*".join(re.escape(part) for part in line.strip().split("..."))
        if line.strip() != "..." and not any(re.fullmatch(pattern, got.strip()) for got in rest):
            return line
    return None


def main(page: str, folder: str) -> None:
    blocks = re.findall(r"(?ms)^```console\n(.*?)^```", pathlib.Path(page).read_text())
    steps = re.split(r"(?m)^\$ ", "".join(blocks).replace("\\\n", ""))[1:]
    for step in steps:
        command, *shown = step.splitlines()
        done = subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=folder, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        missing = first_missing(shown, done.stdout.splitlines())
        if missing is not None or bool(done.returncode) != any("error:" in line for line in shown):
            sys.exit(f"$ {command}\n{done.stdout[-4000:]}\nstatus {done.returncode}; missing: {missing}")
    print(len(steps), "commands")


if __name__ == "__main__":
    main(*sys.argv[1:])
