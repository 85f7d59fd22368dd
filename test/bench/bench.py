"""Times the tools beside LLVM's and Intel's, and counts the instructions of main loops.

Each pair of commands is run in turn, and the medians of their processor time are compared.
"""
import argparse
import collections
import os
import pathlib
import random
import re
import statistics
import subprocess
import sys
import tempfile

Command = list[str]
HERE = pathlib.Path(__file__).resolve().parent
EXAMPLES = HERE.parent.parent / "lit-tests" / "examples"
XE_GEMM = EXAMPLES.parent / "sim" / "xe" / "Inputs" / "gemm.cl"
XE_DEFINES = ["SG=8", "SPLIT", "cl_intel_subgroup_local_block_io", "cl_intel_subgroup_matrix_multiply_accumulate",
              "cl_intel_subgroup_split_matrix_multiply_accumulate"]
TARGETS = ["gfx90a", "gfx942", "gfx950", "gfx1201", "gfx1250", "xe-hpg", "xe-hpc"]
GEMMS = [("gemm_mfma", "gfx942"), ("gemm_dpas", "xe-hpg"),
         *((kernel, target) for kernel in ("gemm_aligned", "gemm") for target in TARGETS),
         ("gemm_mxfp4", "gfx950"), ("gemm_mxfp8_fp4", "gfx950")]
# The first that matches an instruction of either family names its kind.
KINDS = {"matrix": r"v_mfma|v_wmma|dpas", "global": r"^(buffer|global|scratch|tensor)_|\.ugm",
         "wait": r"^s_(wait|nop|delay|barrier)|^v_nop|sync\.|\.gtwy|fence|send\.slm", "LDS": r"^ds_|\.slm",
         "scalar": r"^s_|jmpi|\(1\|M0\)", "vector": ""}


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def processor_time(command: Command) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit(f"bench: {' '.join(command)} failed")
    return float(usage.ru_utime + usage.ru_stime)


def median_times(commands: list[Command], runs: int) -> list[float]:
    rounds = [[processor_time(command) for command in commands] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds)]


def peak_mebibytes(command: Command) -> float:
    """Through GNU time: a child of Python would start with Python's own peak."""
    output_of(["time", "--format=%M", "--output=peak", *command])
    return int(pathlib.Path("peak").read_text()) / 1024


def print_table(title: str, rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    print(f"\n{title}")
    for row in rows:
        print("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip(), flush=True)


def peers(tools: argparse.Namespace) -> dict[str, Command]:
    """The same GEMM for the vendors' compilers. llc gets clang's optimised IR, without the copy that clang adds."""
    output_of([tools.clang, "-x", "cl", "-cl-std=CL2.0", "-nogpulib", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx942",
               "-O3", "-S", "-emit-llvm", str(HERE / "gfx_gemm.cl"), "-o", "both.ll"])
    output_of([tools.opt, "-S", "-passes=internalize,globaldce", "-internalize-public-api-list=gemm", "both.ll",
               "-o", "gemm.ll"])
    return {"llc": [tools.llc, "-O3", "-mcpu=gfx942", "gemm.ll", "-o", "-"],
            "ocloc": [tools.ocloc, "compile", "-q", "-file", str(XE_GEMM), "--format", "zebin", "-device",
                      "acm-g10", "-options", " ".join("-D" + name for name in XE_DEFINES)]}


def compile_command(tools: argparse.Namespace, kernel: str, target: str) -> Command:
    return [f"{tools.bin}/kg-llc", f"-mcpu={target}", str(EXAMPLES / f"{kernel}.kg")]


def compile_times(tools: argparse.Namespace) -> None:
    commands = peers(tools) | {f"{kernel}.kg, {target}": compile_command(tools, kernel, target)
                               for kernel, target in GEMMS}
    times = median_times(list(commands.values()), 21)
    print_table("Compiling a GEMM", [["", "ms", "MiB", "times as fast as llc", "as ocloc"]] + [
        [name, f"{time * 1e3:.1f}", f"{peak_mebibytes(command):.1f}", f"{times[0] / time:.1f}", f"{times[1] / time:.1f}"]
        for (name, command), time in zip(commands.items(), times)])


def kind_of(instruction: str) -> str:
    return next(kind for kind, pattern in KINDS.items() if re.search(pattern, instruction))


def main_loop(assembly: str) -> collections.Counter[str]:
    """The kinds of instruction in the innermost loop with most matrix ones; of several, in the shortest."""
    lines = [text for line in assembly.splitlines() if (text := re.sub(r"(//|;(?!\d)).*", "", line).strip())]
    labels: dict[str, int] = {}
    loops = []
    last_end = -1
    for end, line in enumerate(lines):
        if line.endswith(":"):
            labels[line[:-1]] = end
        start = max((labels.get(word, -1) for word in line.split()), default=-1)
        if start > last_end:
            loops.append(collections.Counter(kind_of(text) for text in lines[start:end + 1] if not text.endswith(":")))
            last_end = end
    return max(loops, key=lambda kinds: (kinds["matrix"], -kinds.total()))


def main_loops(tools: argparse.Namespace) -> None:
    commands = {"llc": peers(tools)["llc"]} | {f"{kernel}.kg, {target}": compile_command(tools, kernel, target)
                                               for kernel, target in GEMMS}
    counts = {name: main_loop(output_of(command)) for name, command in commands.items()}
    print_table("Instructions of the main loop", [["", *KINDS, "others for each matrix one"]] + [
        [name, *(str(kinds[kind]) for kind in KINDS), f"{kinds.total() / kinds['matrix'] - 1:.2f}"]
        for name, kinds in counts.items()])


def write_chain(length: int) -> str:
    """Random integer operations, each on the last result and another recent one, as .kg and as .ll.

    The operands differ, or the first x - x would fold all that comes before it away.
    """
    generator = random.Random(length)
    steps = [(step, *generator.choice([("+", "add"), ("-", "sub"), ("*", "mul"), ("^", "xor"), ("|", "or")]),
              max(0, step - generator.randint(2, 16))) for step in range(1, length + 1)]
    with open(f"{length}.kg", "w") as file:
        file.write("kernel @chain($X: ptr<i32>) {\n  launch(workgroup=[64], grid=[1])\n  coordinates {\n"
                   "    %x = user($X)\n    %wi = workitem(0)\n    pass_through %x -> %wi\n    pass_through %wi -> %x\n"
                   "  }\n  control {\n    %v0 = load_vgpr<i32>(%x)\n")
        file.writelines(f"    %v{i} = assign<i32>(%v{i - 1} {sign} %v{other})\n" for i, sign, _, other in steps)
        file.write(f"    store_vgpr<i32>(%v{length}, %x)\n  }}\n}}\n")
    with open(f"{length}.ll", "w") as file:
        file.write("define i32 @chain(i32 %v0) {\n")
        file.writelines(f"  %v{i} = {word} i32 %v{i - 1}, %v{other}\n" for i, _, word, other in steps)
        file.write(f"  ret i32 %v{length}\n}}\n")
    return str(length)


def large_files(tools: argparse.Namespace) -> None:
    million, small, large = map(write_chain, (1_000_000, 20_000, 200_000))
    commands = {"opt -S, 1,000,000": [tools.opt, "-S", f"{million}.ll"],
                "kg-opt, 1,000,000": [f"{tools.bin}/kg-opt", f"{million}.kg"]}
    for tool, *flags in (["kg-opt", "-O2"], ["kg-llc", "-mcpu=gfx942"], ["kg-llc", "-mcpu=xe-hpg"]):
        for size in (small, large):
            commands[f"{tool} {flags[0]}, {int(size):,}"] = [f"{tools.bin}/{tool}", *flags, f"{size}.kg"]
    print_table("Chains of operations", [["", "s", "MiB"]] + [
        [name, f"{time:.3f}", f"{peak_mebibytes(command):.0f}"]
        for (name, command), time in zip(commands.items(), median_times(list(commands.values()), 3))])


def simulations(tools: argparse.Namespace) -> None:
    sizes = [word for axis in "MNK" for word in ("--arg", f"{axis}=256")]
    commands: dict[str, Command] = {}
    for kernel, target in GEMMS[:2]:
        run = [f"{tools.bin}/kg-run", str(EXAMPLES / f"{kernel}.kg"), *sizes]
        commands |= {f"{kernel}.kg, interpreter": run, f"{kernel}.kg, {target}": [*run, f"-mcpu={target}"]}
    print_table("Running a 256 x 256 x 256 GEMM", [["", "s"]] + [
        [name, f"{time:.2f}"] for name, time in zip(commands, median_times(list(commands.values()), 3))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("bin", "clang", "opt", "llc", "ocloc"):
        parser.add_argument(f"--{name}", required=True)
    tools = parser.parse_args()
    if not all(vars(tools).values()):
        sys.exit("bench: configure did not find clang, opt, llc and ocloc; ./bootstrap bench installs them")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for measure in (compile_times, main_loops, simulations, large_files):
            measure(tools)


if __name__ == "__main__":
    main()
