"""Does what a tutorial page says, in the current folder, and fails if the page is wrong.

A block fenced as `c FILE` is saved, and one fenced as `diff FILE` is applied. In a `console` block
each `$ ` line is run, and must print the lines under it, where `...` stands for any text. A command
must succeed unless it ends in `# exits N`.
"""

import re
import subprocess
import sys
from pathlib import Path


def apply_diff(path: Path, diff: str) -> None:
    lines = diff.splitlines()
    old = "".join(line[1:] + "\n" for line in lines if not line.startswith("+"))
    new = "".join(line[1:] + "\n" for line in lines if not line.startswith("-"))
    text = path.read_text()
    if text.count(old) != 1:
        sys.exit(f"this does not apply to {path}:\n{diff}")
    path.write_text(text.replace(old, new))


def run(command: str, shown: str) -> None:
    result = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    status = re.search(r"# exits (\d+)$", command)
    pattern = ".*".join(re.escape(part) for part in re.split(r"\.\.\.\n?", shown))
    if result.returncode != (int(status[1]) if status else 0):
        sys.exit(f"$ {command}\nexited {result.returncode}:\n{result.stdout}")
    if not re.fullmatch(pattern, result.stdout, re.DOTALL):
        sys.exit(f"$ {command}\nprinted:\n{result.stdout}\nbut the page has:\n{shown}")


def main() -> None:
    page = Path(sys.argv[1]).read_text()
    commands = 0
    for kind, name, text in re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```$", page, re.M | re.DOTALL):
        if kind == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
                run(command, shown)
                commands += 1
        elif kind == "diff":
            apply_diff(Path(name), text)
        elif name:
            Path(name).write_text(text)
    if not commands:
        sys.exit("the page has no commands")


if __name__ == "__main__":
    main()
