#!/usr/bin/env python3
"""kg-update-checks: rewrites the CHECK lines of golden tests from their RUN lines."""
from __future__ import annotations

import difflib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass

NAME = "kg-update-checks"
HELP = f"""\
usage: {NAME} [FILE...] [OPTION...]

Runs the RUN lines of each test, and rewrites its CHECK lines to expect, line by line, the kernels
that they pipe into FileCheck. RUN lines are shell commands, so give it only tests that you trust.
With no FILE, or -, it reads standard input and writes standard output.

Options:
  -o FILE                        write there, and leave the one input as it is
  --tool-dir=FOLDER              look for programs there first
  --define=NAME=TEXT             in RUN lines, take %NAME to mean TEXT

About:
  --help                         show this text
  --version                      show the version
"""
VERSION = f"{NAME} (@PACKAGE_NAME@) @PACKAGE_VERSION@\n"
NOTE = f"// NOTE: {NAME} wrote the assertions above each kernel."
RUN = re.compile(r"\s*//\s*RUN:(.*)")
SPLIT = re.compile(r"\s*// -----\s*$")
KERNEL = re.compile(r"\s*kernel\s+@([\w.]+)")
FILECHECK = re.compile(r"(.*)\|\s*(FileCheck[-\d]*\s[^|]*)")
LIT_KEYWORD = r"(?:RUN|XFAIL|REQUIRES|UNSUPPORTED|DEFINE|ALLOW_RETRIES):|END\."
SUFFIXES = r"(?:-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?"


class Failure(Exception):
    """What to tell the user, and the line of the test that it is about, or 0."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


@dataclass
class Settings:
    files: list[str]
    folders: list[str]
    definitions: dict[str, str]
    output: str | None = None


# A kernel's name, and the number of its piece of a split file.
Key = tuple[str, int]


@dataclass
class Run:
    line: int
    prefixes: list[str]
    kernels: dict[Key, list[str]]


def read_run_lines(lines: list[str]) -> list[tuple[int, str]]:
    commands: list[tuple[int, str]] = []
    for number, line in enumerate(lines, 1):
        if not (match := RUN.match(line)):
            continue
        if commands and commands[-1][1].endswith("\\"):
            commands[-1] = (commands[-1][0], f"{commands[-1][1][:-1]} {match[1].strip()}")
        else:
            commands.append((number, match[1].strip()))
    return commands


def read_prefixes(filecheck: str) -> list[str]:
    lists = re.findall(r"""\s--?check-prefix(?:es)?(?:=|\s+)['"]?([-\w,]+)""", filecheck)
    return [prefix for names in lists for prefix in names.split(",")] or ["CHECK"]


def substitute(command: str, definitions: dict[str, str]) -> str:
    """Each value is quoted to suit the quotes that the command has open there."""
    names = "|".join(re.escape(name) for name in sorted(definitions, key=len, reverse=True))
    quote = ""

    def replace(match: re.Match[str]) -> str:
        nonlocal quote
        if match[0] in ("'", '"'):
            quote = match[0] if not quote else "" if quote == match[0] else quote
        if match[1] is None:
            return "%" if match[0] == "%%" else match[0]
        return quote + definitions[match[1]] + quote

    return re.sub(rf"""%%|%({names})|\\[^%]|['"]""", replace, command)


def execute(command: str, line: int, folders: list[str]) -> str:
    path = os.pathsep.join([*folders, os.environ.get("PATH", os.defpath)])
    # As under lit, where any command of a pipeline fails it, and `not` is at hand.
    prologue = 'set -o pipefail; not() { ! "$@"; }; '
    result = subprocess.run(["bash", "-c", prologue + command], env={**os.environ, "PATH": path},
                            stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if result.returncode:
        sys.stderr.buffer.write(result.stderr)
        raise Failure(f"this RUN line exits with status {result.returncode}: {command}", line)
    return result.stdout.decode(errors="surrogateescape")


def find_kernels(lines: list[str]) -> dict[int, Key]:
    """By the index of its first line."""
    starts: dict[int, Key] = {}
    piece = 0
    for index, line in enumerate(lines):
        piece += bool(SPLIT.match(line))
        if match := KERNEL.match(line):
            starts[index] = (match[1], piece)
    return starts


def labelled(line: str, keys: list[Key]) -> Key | None:
    """The kernel that a line of assembly begins. GFX labels it by name, and Xe by number."""
    if not line.endswith(":"):
        return None
    named = next((key for key in keys if key[0] == line[:-1].strip('"')), None)
    numbered = re.fullmatch(r"kernel(\d+)_\w*:", line)
    return named or (keys[int(numbered[1])] if numbered and int(numbered[1]) < len(keys) else None)


def split_output(output: str, keys: list[Key], line: int) -> dict[Key, list[str]]:
    """IR goes from `kernel` to its brace; assembly from the kernel's label to the next one's."""
    lines = output.split("\n")
    starts = find_kernels(lines)
    is_ir = bool(starts)
    if not is_ir:
        starts = {index: key for index, text in enumerate(lines) if (key := labelled(text, keys))}
    kernels: dict[Key, list[str]] = {}
    for start, key in starts.items():
        end = start + 1
        while end < len(lines) and end not in starts and not ends_kernel(lines, end, is_ir):
            end += 1
        if key not in keys:  # without --split-input-file, the output has no markers
            key = next((other for other in keys if other[0] == key[0]), key)
        if key in kernels:
            raise Failure(f"this RUN line prints @{key[0]} more than once", line)
        kernels[key] = lines[start:end]
    return kernels


def ends_kernel(lines: list[str], index: int, is_ir: bool) -> bool:
    if is_ir:
        return lines[index - 1] == "}"
    return bool(re.match(r"\s*\.size\b", lines[index]))


def run_test(lines: list[str], path: str, settings: Settings, scratch: str) -> list[Run]:
    folder = os.path.dirname(os.path.abspath(path))
    paths = {"s": os.path.abspath(path), "S": folder, "p": folder, "t": os.path.join(scratch, "t")}
    definitions = {"cc": "cc", **{name: shlex.quote(text) for name, text in paths.items()},
                   **settings.definitions}
    keys = list(find_kernels(lines).values())
    commands = read_run_lines(lines)
    last = max((line for line, command in commands if FILECHECK.fullmatch(command)), default=0)
    runs = []
    for line, command in commands:
        match = FILECHECK.fullmatch(command)
        if match:
            output = execute(substitute(match[1], definitions), line, settings.folders)
            runs.append(Run(line, read_prefixes(match[2]), split_output(output, keys, line)))
        elif line < last and "FileCheck" not in command:  # it may make what a later one needs
            execute(substitute(command, definitions), line, settings.folders)
    if not any(key in run.kernels for run in runs for key in keys):
        raise Failure("no RUN line pipes a kernel of this file into FileCheck; add one such as "
                      "'// RUN: kg-opt %s --dce | FileCheck %s'")
    return runs


def choose_prefixes(runs: list[Run], key: Key, free: set[str]) -> dict[str, list[str]]:
    """Each run gets the first of its prefixes on which all the runs that have it agree."""
    chosen: dict[str, list[str]] = {}
    for run in runs:
        if key not in run.kernels or chosen.keys() & run.prefixes:
            continue
        for prefix in run.prefixes:
            sharers = [other for other in runs if prefix in other.prefixes]
            if prefix in free and all(other.kernels.get(key) == run.kernels[key] and
                                      not chosen.keys() & other.prefixes for other in sharers):
                chosen[prefix] = run.kernels[key]
                break
        else:
            raise Failure(f"RUN lines that share this one's prefixes print @{key[0]} differently; "
                          "give it a prefix of its own", run.line)
    return chosen


def escape(text: str) -> str:
    """FileCheck must not take the text for a pattern or a variable, nor lit for a command."""
    text = re.sub(r"\{{2,}|\[{2,}", lambda match: "{{" + f"[{match[0][0]}]" * len(match[0]) + "}}", text)
    text = re.sub(LIT_KEYWORD, lambda match: match[0][:-1] + "{{[" + match[0][-1] + "]}}", text)
    return text.replace("expected-", "expected{{-}}")


def write_checks(prefix: str, body: list[str]) -> list[str]:
    """Comments of the assembly are left out, as they quote line numbers that these lines move."""
    is_ir = bool(KERNEL.match(body[0]))
    checks = [f"// {prefix}-LABEL: {'' if is_ir else '{{^}}'}{escape(body[0])}"]
    follows = True
    for line in body[1:]:
        text = line.rstrip() if is_ir else re.sub(r"\s*(?://|; |;$).*", "", line).expandtabs(2).rstrip()
        if text:
            checks.append(f"// {prefix}{'-NEXT: ' if follows else ':      '} {escape(text)}")
        follows = bool(text)
    return checks


def update(lines: list[str], runs: list[Run]) -> list[str]:
    # Prefixes that check something other than kernels, such as messages, are left to their author.
    free = {prefix for run in runs if run.kernels for prefix in run.prefixes}
    free -= {prefix for run in runs if not run.kernels for prefix in run.prefixes}
    old = re.compile(rf"\s*//\s*(?:{'|'.join(map(re.escape, sorted(free)))}){SUFFIXES}(?:\{{LITERAL\}})?:")
    starts = find_kernels(lines)
    result = [] if NOTE in lines else [NOTE]
    for index, line in enumerate(lines):
        if index in starts:
            for prefix, body in choose_prefixes(runs, starts[index], free).items():
                result += write_checks(prefix, body)
        if not old.match(line):
            result.append(line)
    return result


def replace_file(path: str, data: bytes) -> None:
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as device:
            device.write(data)
        return
    target = os.path.realpath(path)
    with tempfile.TemporaryDirectory(prefix=".kg-", dir=os.path.dirname(target)) as folder:
        temporary = os.path.join(folder, "new")
        with open(temporary, "wb") as file:
            file.write(data)
        if os.path.exists(target):
            shutil.copymode(target, temporary)
        os.replace(temporary, target)


def update_file(path: str, settings: Settings) -> None:
    with open(0 if path == "-" else path, "rb") as file:
        data = file.read()
    if b"\0" in data:
        raise Failure("the file holds NUL bytes, as UTF-16 does; save it as UTF-8")
    text = data.decode(errors="surrogateescape")
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    ending = "\r\n" if "\r\n" in text else "\n"
    lines = re.split(r"\r?\n", text[len(mark):])
    with tempfile.TemporaryDirectory() as scratch:
        source = os.path.join(scratch, "stdin.kg") if path == "-" else path
        if path == "-":
            replace_file(source, data)
        runs = run_test(lines, source, settings, scratch)
    result = (mark + ending.join(update(lines, runs))).encode(errors="surrogateescape")
    output = settings.output or path
    if output == "-":
        sys.stdout.buffer.write(result)
    elif output != path or result != data:
        replace_file(output, result)


def take_option(settings: Settings, word: str, rest: list[str]) -> None:
    name, has_value, value = word.removeprefix("-").removeprefix("-").partition("=")
    if name in ("h", "help", "version"):
        sys.stdout.write(VERSION if name == "version" else HELP)
        sys.exit(0)
    if name not in ("o", "tool-dir", "define"):
        near = difflib.get_close_matches(name, ["tool-dir", "define", "help", "version"], 1)
        hint = f"did you mean '--{near[0]}'?" if near else "--help lists the options"
        raise Failure(f"unknown option '{word}'; {hint}")
    if not has_value and not rest:
        raise Failure(f"'{word}' needs a value")
    value = value if has_value else rest.pop(0)
    if name == "o":
        settings.output = value
    elif name == "tool-dir":
        settings.folders.insert(-1, os.path.abspath(value))
    elif re.match(r"\w+=", value):
        settings.definitions[value.partition("=")[0]] = shlex.quote(value.partition("=")[2])
    else:
        raise Failure(f"--define takes NAME=TEXT, not '{value}'")


def read_settings(words: list[str]) -> Settings:
    settings = Settings([], [os.path.dirname(os.path.realpath(__file__))], {})
    while words:
        word = words.pop(0)
        if word == "--":
            settings.files += words
            break
        if word.startswith("-") and word != "-":
            take_option(settings, word, words)
        else:
            settings.files.append(word)
    if settings.output and len(settings.files) > 1:
        raise Failure("-o takes the result of one FILE")
    return settings


def main() -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        settings = read_settings(sys.argv[1:])
    except Failure as failure:
        print(f"{NAME}: error: {failure}", file=sys.stderr)
        return 1
    status = 0
    for path in settings.files or ["-"]:
        name = "<stdin>" if path == "-" else path
        try:
            update_file(path, settings)
        except Failure as failure:
            place = f"{name}:{failure.line}:1" if failure.line else name
            print(f"{place}: error: {failure}", file=sys.stderr)
            status = 1
        except OSError as error:
            print(f"{NAME}: error: cannot update '{name}': {error.strerror}: '{error.filename}'", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
