#!/usr/bin/env python3
"""Prints wait_states.txt with its figures as LLVM gives them, for the instructions it lists."""
import argparse
import itertools

import llvm_oracle

DESCRIPTOR = """s_endpgm
.rodata
.amdhsa_kernel pairs
.amdhsa_next_free_sgpr 64
.amdhsa_next_free_vgpr 96
.amdhsa_accum_offset 64
.end_amdhsa_kernel
"""
HEADER = '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\npairs:\n'
SETTLE = "s_waitcnt 0\ns_nop 15\ns_nop 15\n"


def cell(finding: llvm_oracle.Finding) -> str:
    return "w" if finding.counts != llvm_oracle.NO_WAIT else "0123456789ABCDEFGHIJ"[finding.missing_states]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=argparse.FileType(encoding="utf-8"))
    llvm_oracle.add_program_options(parser)
    options = parser.parse_args()
    lines = options.table.read().splitlines()
    instructions = [line.rpartition("| ")[2] for line in lines if not line.startswith("#")]
    pairs = [f"{first}\n{second}\n{SETTLE}" for first, second in itertools.product(instructions, repeat=2)]
    cells = ["."] * len(pairs)
    for finding in llvm_oracle.check(HEADER + "".join(pairs) + DESCRIPTOR, options.llvm_mc, options.llc):
        cells[(finding.before.line - 1 - HEADER.count("\n")) // pairs[0].count("\n")] = cell(finding)
    print(*(line for line in lines if line.startswith("#")), sep="\n")
    for row, instruction in enumerate(instructions):
        print("".join(cells[row * len(instructions):(row + 1) * len(instructions)]), "|", instruction)


if __name__ == "__main__":
    main()
