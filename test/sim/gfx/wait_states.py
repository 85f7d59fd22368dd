#!/usr/bin/env python3
"""Prints a table of wait_states/ with its figures as LLVM gives them, for the instructions it lists."""
import argparse
import itertools
import pathlib

import llvm_oracle

DESCRIPTOR = """s_endpgm
.rodata
.amdhsa_kernel pairs
.amdhsa_next_free_sgpr 64
.amdhsa_next_free_vgpr 96
{}.end_amdhsa_kernel
"""
HEADER = '.amdgcn_target "amdgcn-amd-amdhsa--{}"\npairs:\n'
SETTLE = "s_waitcnt 0\ns_nop 15\ns_nop 15\n"
# On gfx12 a vector instruction has read s8 and vcc before each pair, as in the suite.
READ_SCALARS = "v_cndmask_b32 v63, s8, v63, vcc_lo\n"
SETTLE_GFX12 = ("s_wait_loadcnt_dscnt 0\ns_wait_storecnt 0\ns_wait_kmcnt 0\ns_wait_alu 0\n"
                + 9 * "v_mov_b32 v63, 0\n")


def cell(finding: llvm_oracle.Finding) -> str:
    return "w" if finding.counts else "0123456789ABCDEFGHIJK"[finding.missing_states]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=pathlib.Path, help="named for its chip")
    llvm_oracle.add_program_options(parser)
    options = parser.parse_args()
    lines = options.table.read_text(encoding="utf-8").splitlines()
    chip = options.table.stem
    header, settle, descriptor = HEADER.format(chip), SETTLE, DESCRIPTOR.format(".amdhsa_accum_offset 64\n")
    if chip.startswith("gfx12"):
        header, descriptor = header + READ_SCALARS, DESCRIPTOR.format("")
        settle = ("s_wait_xcnt 0\n" if chip == "gfx1250" else "") + SETTLE_GFX12
    instructions = [line.rpartition("| ")[2] for line in lines if not line.startswith("#")]
    pairs = [f"{first}\n{second}\n{settle}" for first, second in itertools.product(instructions, repeat=2)]
    cells = ["."] * len(pairs)
    for finding in llvm_oracle.check(header + "".join(pairs) + descriptor, options.llvm_mc, options.llc):
        cells[(finding.before.line - 1 - header.count("\n")) // pairs[0].count("\n")] = cell(finding)
    print(*(line for line in lines if line.startswith("#")), sep="\n")
    for row, instruction in enumerate(instructions):
        print("".join(cells[row * len(instructions):(row + 1) * len(instructions)]), "|", instruction)


if __name__ == "__main__":
    main()
