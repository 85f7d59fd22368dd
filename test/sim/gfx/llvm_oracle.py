#!/usr/bin/env python3
"""Asks LLVM whether AMD assembly has all the waits and wait states that it needs.

llvm-mc names each instruction and lists its operands in the order of machine IR. From that, each
kernel is lifted to MIR and given to llc's wait-count and hazard passes. A wait that they add or
tighten is a finding. Exits 0 without findings, 1 with, and 2 for a file that cannot be lifted.
"""
import argparse
import re
import subprocess
import sys
from dataclasses import dataclass, field

TRIPLE = "amdgcn-amd-amdhsa"
# The counters of each kind of wait, and each one's bits in its operand, lowest first.
COUNTERS = {"S_WAITCNT": {"vmcnt": 0xc00f, "lgkmcnt": 0xf00},
            "S_WAITCNT_DEPCTR": {"depctr_sa_sdst": 1, "depctr_va_vcc": 2, "depctr_va_sdst": 0xe00},
            "S_WAIT_LOADCNT_DSCNT": {"loadcnt": 0x3f00, "dscnt": 0x3f},
            "S_WAIT_STORECNT_DSCNT": {"storecnt": 0x3f00, "dscnt": 0x3f},
            "V_SEPARATOR": {"another_valu": 1},  # stands for the move that LLVM puts after v_cmpx
            "S_WAIT_KMCNT": {"kmcnt": 0x1f},
            **{f"S_WAIT_{name.upper()}": {name: 0x3f} for name in ("loadcnt", "storecnt", "dscnt", "xcnt")}}
# The passes add these of their own accord.
UNCHECKED = ("S_SETREG_IMM32_B32", "S_SENDMSG")
MNEMONIC = r"(?:[sv]|ds|buffer|global|scratch|flat|tensor)_\w+(?![\w.$]*:)"
LABEL = r'("[^"]*"|[\w.$]+):'
ENCODING = r"(_vi|_gfx9|_gfx90a|_gfx940|_gfx950|_gfx12|_gfx1250)(?=(_acd|_vcd|_agpr)?$)"
# From the names that gfx12's assembler has to those of the passes.
RENAMINGS = [(r"^V_\w+\d(?=V_)", ""), ("(READLANE_B32|WRITELANE_B32)_e64", r"\1"), ("_NC_(?=[UI]32)", "_"), ("_NUM_", "_"), ("MAD_CO_", "MAD_"),
             ("ADD_CO_CI", "ADDC"), ("SUB_CO_CI", "SUBB"), ("SUBREV_CO_CI", "SUBBREV"), ("V_CLS_I32", "V_FFBH_I32"),
             ("V_CLZ_I32_U32", "V_FFBH_U32"), ("V_CTZ_I32", "V_FFBL"), (r"^(V_CMPX\w+)(_e32|_e64)", r"\1_nosdst\2"),
             (r"^(V_(ADD|MUL)_F64|V_LSHLREV_B64)_", r"\1_pseudo_"), (r"^(V_(MIN|MAX))_F64", r"\1_NUM_F64"),
             ("V_ADD_NC_I16", "V_ADD_I16"), ("V_SUB_NC_I16", "V_SUB_I16"), (r"^(V_CVT_(PK_)?F32_[FB][PF]8)_e64", r"\1_OP_SEL_e64"), ("_w32.*", "_w32_threeaddr"), ("_dpp8", "_dpp"),
             (r"^(S_\w*LOAD)_B32", r"\1_DWORD"), (r"^(S_\w*LOAD)_B64", r"\1_DWORDX2"), (r"^(S_\w*LOAD)_B96", r"\1_DWORDX3"),
             (r"^(S_\w*LOAD)_B128", r"\1_DWORDX4"), (r"^(S_\w*LOAD)_B256", r"\1_DWORDX8"),
             (r"^(S_\w*LOAD)_B512", r"\1_DWORDX16")]
WITHOUT_E64 = r"V_(PK_|FMA_MIX|DOT|(FMA|MAD)[AM]K|WMMA|SWAP|READ|WRITELANE|ACCVGPR_MOV)|.*_(e32|e64|sdwa|dpp)$"
WITHOUT_RESULT = (r"S_(CMP|BITCMP|C?BRANCH|WAIT|DELAY|CLAUSE|SETREG|SENDMSG|NOP|SLEEP|SETPRIO|TRAP|BARRIER|ENDPGM|DCACHE)"
                  r"|V_NOP|V_CMP.*_e32|V_CMPX.*nosdst|(BUFFER|GLOBAL)_(WB|INV)|\w*STORE(?!_RTN)|DS_WRITE|TENSOR"
                  r"|(BUFFER|GLOBAL)\w*_LDS|(\w+_ATOMIC|DS_(ADD|SUB|MIN|MAX|AND|OR|XOR|CMPST|PK))(?!\w*_RTN)")
WITH_CARRY = r"V_((ADD|SUB)\w*_CO|ADDC|SUBB|SUBBREV)_U32_e64|V_MAD_[IU]64|V_DIV_SCALE|V_(PERMLANE.._)?SWAP|V_DUAL"


class LiftError(Exception):
    pass


@dataclass
class Instruction:
    line: int
    text: str
    opcode: str
    operands: list[str]


@dataclass
class Gap:
    """What lies between two instructions that are not waits themselves."""
    counts: dict[str, int] = field(default_factory=dict)
    states: int = 0


@dataclass
class Finding:
    kernel: str
    before: Instruction
    counts: dict[str, int]
    missing_states: int

    def __str__(self) -> str:
        fields = " ".join(f"{name}({count})" for name, count in self.counts.items())
        wanted = [f"{'s_waitcnt' if re.match('vm|lgkm', fields) else 'a wait for'} {fields}"] if fields else []
        wanted += [f"{self.missing_states} more wait state(s)"] if self.missing_states > 0 else []
        return f"{self.before.line}: LLVM wants {' and '.join(wanted)} before: {self.before.text}"


@dataclass
class Kernel:
    name: str
    is_gfx12: bool
    blocks: list[list[Instruction]] = field(default_factory=lambda: [[]])
    labels: dict[str, int] = field(default_factory=dict)

    def add_label(self, label: str) -> None:
        if self.blocks[-1] or len(self.blocks) == 1:  # nothing may branch to the entry block
            self.blocks.append([])
        self.labels[label] = len(self.blocks) - 1

    def add(self, instruction: Instruction) -> None:
        if self.blocks[-1] and re.match("S_(C?BRANCH|ENDPGM)", self.blocks[-1][-1].opcode):
            self.blocks.append([])
        self.blocks[-1].append(instruction)


def run(command: list[str], text: str) -> str:
    result = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=False)
    if result.returncode:
        reasons = re.findall(r"(?m)^(?:.*error: .*\n.*|\*\*\* Bad.*|- instruction: .*)", result.stderr)
        raise LiftError("\n".join(reasons[:20]) or result.stderr)
    return result.stdout


def pseudo_opcode(real: str) -> str:
    """The opcode that the passes know, for one that the assembler chose."""
    name = re.sub(ENCODING, "", real)
    if name.startswith("V_DUAL"):
        return real.removesuffix("_gfx1250") if "_e96_gfx1250_" in real else real
    if re.match("V_CVT_F32_FP8_e64_gfx1250", real):
        return "V_CVT_F32_FP8_gfx1250_e64"
    for old, new in RENAMINGS if "_gfx12" in real else []:
        name = re.sub(old, new, name)
    if name.startswith("V_MFMA"):
        return name.removesuffix("_acd").replace("_vcd", "_vgprcd") + "_e64"
    if name.startswith("V_"):
        name = re.sub(r"^V_(ADDC|SUBB|SUBBREV)_CO", r"V_\1", name).replace("_LEGACY", "")
        return name if re.match(WITHOUT_E64, name) else name + "_e64"
    if name.startswith("SCRATCH"):
        return name.removesuffix("_VE")
    if name.startswith("DS_") and not name.endswith("_agpr") and not re.search("D16|PERMUTE|SWIZZLE|_TR|ADD(_RTN)?_F64", name):
        return name + "_gfx9"
    return name


def read_kernels(listing: str) -> list[Kernel]:
    names = set(re.findall(r"(?m)^\s*\.amdhsa_kernel\s+(.*)$", listing))
    names = {name.strip('"') for name in names}
    kernels: list[Kernel] = []
    inside, line = False, 0
    for statement in re.sub(r"\n\s*; +<MCOperand", " <MCOperand", listing).splitlines():
        label = re.match(LABEL, statement)
        instruction = re.match(r"\s*(.*?)\s*; <MCInst #\d+ (\w+)", statement)
        if label and label[1].startswith(".Lsource_line_"):
            line = int(label[1].rpartition("_")[2])
        elif label and label[1].strip('"') in names:
            kernels.append(Kernel(label[1].strip('"'), "--gfx12" in listing))
            inside = True
        elif re.match(r"\s*\.(size|section)\b", statement):
            inside = False
        elif label and inside:
            kernels[-1].add_label(label[1])
        elif instruction and inside:
            operands = re.findall(r"<MCOperand (\w+:[^>]*)>", statement)
            kernels[-1].add(Instruction(line, instruction[1], pseudo_opcode(instruction[2]), operands))
    if not kernels:
        raise LiftError("the file has no kernel")
    return kernels


def lift_operand(kernel: Kernel, operand: str) -> str:
    kind, _, value = operand.partition(":")
    if kind == "Reg":
        return "$" + re.sub("_gfx.*|_vi$", "", value.lower())
    if kind == "Imm":
        return value
    if value not in kernel.labels:
        raise LiftError(f"cannot lift the operand {value}")
    return f"%bb.{kernel.labels[value]}"


def implicit_operands(instruction: Instruction, operands: list[str]) -> list[str]:
    """Those that LLVM insists on. Extra ones do no harm unless they name vcc or exec."""
    opcode = instruction.opcode
    short = re.search("_(e32|sdwa|dpp)$", opcode)
    rules = [
        ("implicit-def $vcc", short and re.match(r"V_(\w+_CO_|ADDC|SUBB)|V_CMP(?!.*nosdst).*_e32", opcode)),
        ("implicit-def $exec", re.search("CMPX|SAVEEXEC", opcode)),
        ("implicit-def $scc, implicit $scc", re.match("S_(?!LOAD|STORE|BUFFER|DCACHE)", opcode)),
        ("implicit $vcc", re.match("V_DIV_FMAS|S_CBRANCH_VCC|V_DUAL.*CNDMASK_B32_e32", opcode)
         or short and re.match("V_(CNDMASK|ADDC|SUBB)", opcode)),
        ("implicit-def $mode", "SETREG" in opcode),
        ("implicit $mode", re.match(r"V_|S_\w*(_F16|_F32|SETREG)", opcode)),
        ("implicit $exec", not opcode.startswith("S_") or re.search("EXEC|SENDMSG", opcode)),
        ("implicit $flat_scr", re.match("SCRATCH|FLAT", opcode)),
        ("implicit $m0", re.match(r"DS_\w*D16|S_SENDMSG|\w*LOAD(?!_ASYNC|_TO)\w*_LDS", opcode)),
        ("implicit-def $asynccnt, implicit $asynccnt", "ASYNC" in opcode),
        ("implicit-def $tensorcnt, implicit $tensorcnt", "TENSOR" in opcode),
    ]
    implicit = [operand for operand, applies in rules if applies]
    if "UNUSED_PRESERVE" in instruction.text:
        implicit.append(f"implicit {operands[0]}(tied-def 0)")
    return implicit


def explicit_operands(kernel: Kernel, instruction: Instruction) -> list[str]:
    """The assembler's operands, adjusted where the machine verifier is stricter."""
    opcode = instruction.opcode
    operands = [lift_operand(kernel, operand) for operand in instruction.operands]
    if re.match(r"S_\w+K_\w*I32", opcode):
        operands[-1] = str((int(operands[-1]) + 0x8000) % 0x10000 - 0x8000)
    elif re.match(r"S_BITSET|(GLOBAL|SCRATCH)_LOAD\w+D16", opcode):
        operands[-1] = operands[0]
    elif re.match(r"BUFFER_LOAD\w+D16", opcode):
        operands.append(operands[0])
    elif "dpp8:" in instruction.text:  # the passes know only the other form
        operands[-2:] = ["0", "15", "15", "0"]
    elif opcode.endswith("_dpp") and kernel.is_gfx12:  # only the assembler has an operand for fi
        operands.pop()
    elif opcode.endswith("_sdwa"):  # a register that is hardly ever used stands in for a constant
        for index in (2, 4) if "src1_sel" in instruction.text else (2,):
            operands[index] = operands[index] if operands[index].startswith("$") else "$vgpr255"
    return operands


def lift_instruction(kernel: Kernel, instruction: Instruction) -> str:
    opcode = instruction.opcode
    operands = explicit_operands(kernel, instruction)
    results = 0 if re.match(WITHOUT_RESULT, opcode) else 2 if re.match(WITH_CARRY, opcode) else 1
    sources = ", ".join(operands[results:] + implicit_operands(instruction, operands))
    return f"{', '.join(operands[:results])}{' = ' if results else ''}{opcode} {sources}"


def lift(kernels: list[Kernel]) -> str:
    lines = ["--- |", *(f"  define amdgpu_kernel void @kernel{index}() {{ ret void }}" for index in range(len(kernels))),
             "..."]
    for index, kernel in enumerate(kernels):
        lines += ["---", f"name: kernel{index}", "machineFunctionInfo:", "  isEntryFunction: true", "body: |"]
        for number, block in enumerate(kernel.blocks):
            lines.append(f"  bb.{number}:")
            lines += [f"    {lift_instruction(kernel, instruction)}" for instruction in block]
        lines.append("...")
    return "\n".join(lines) + "\n"


def bit_field(bits: int, mask: int) -> int:
    places = [place for place in range(16) if mask >> place & 1]
    return sum((bits >> place & 1) << index for index, place in enumerate(places))


def is_filler(opcode: str, nop: str) -> bool:
    return opcode in COUNTERS or opcode in (*UNCHECKED, "S_NOP", nop)


def gaps(function: str, nop: str) -> list[Gap]:
    """The gap before each instruction of a MIR function that is not a wait or a nop."""
    found = [Gap()]
    body = function.partition("\nbody:")[2]
    body = re.sub(r"(\$vgpr\d+) = V_MOV_B32_e32 killed \1,", "V_SEPARATOR 0", body)
    for opcode, immediate in re.findall(r"(?m)^    (?:.* = )?([A-Z]\w+) ?(-?\d*)", body):
        gap = found[-1]
        for name, mask in COUNTERS.get(opcode, {}).items():
            if (count := bit_field(int(immediate), mask)) < gap.counts.get(name, bit_field(mask, mask)):
                gap.counts[name] = count
        if opcode == nop:
            gap.states += int(immediate or 0) + 1
        elif not is_filler(opcode, nop):
            found.append(Gap())
    return found[:-1]


def compare(kernel: Kernel, given: str, returned: str) -> list[Finding]:
    nop = "V_NOP_e32" if kernel.is_gfx12 else "S_NOP"
    anchors = [instruction for block in kernel.blocks for instruction in block if not is_filler(instruction.opcode, nop)]
    if len(gaps(returned, nop)) != len(anchors):
        raise LiftError(f"llc changed more than the waits of {kernel.name}")
    findings = []
    for anchor, ours, theirs in zip(anchors, gaps(given, nop), gaps(returned, nop)):
        tighter = {name: count for name, count in theirs.counts.items() if count < ours.counts.get(name, count + 1)}
        if tighter or theirs.states > ours.states:
            findings.append(Finding(kernel.name, anchor, tighter, theirs.states - ours.states))
    return findings


def with_line_labels(assembly: str) -> str:
    """The text without its metadata, and with labels that carry line numbers through the assembler."""
    code = re.sub(r"(?s)\.amdgpu_metadata.*?\.end_amdgpu_metadata", lambda match: "\n" * match[0].count("\n"), assembly)
    return "\n".join(re.sub(rf"^(\s*(?:{LABEL}\s*)*)(?={MNEMONIC})", rf"\1.Lsource_line_{number}: ", line)
                     for number, line in enumerate(code.split("\n"), 1))


def check(assembly: str, llvm_mc: str, llc: str) -> list[Finding]:
    target = re.search(rf'\.amdgcn_target\s+"{TRIPLE}--(\w+)([^"]*)"', assembly)
    if not target:
        raise LiftError("the file has no .amdgcn_target")
    features = ",".join(feature[-1] + feature[:-1] for feature in target[2].split(":")[1:])
    flags = [f"-mcpu={target[1]}", f"-mattr={features}"]
    kernels = read_kernels(run([llvm_mc, f"-triple={TRIPLE}", *flags, "-show-inst"], with_line_labels(assembly)))
    given = lift(kernels)
    returned = run([llc, f"-mtriple={TRIPLE}", *flags, "-x=mir", "-o=-",
                    "-run-pass=si-insert-waitcnts,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards"], given)
    functions = zip(kernels, given.split("\nname:")[1:], returned.split("\nname:")[1:], strict=True)
    return [finding for function in functions for finding in compare(*function)]


def add_program_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--llvm-mc", default="llvm-mc-22")
    parser.add_argument("--llc", default="llc-22")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=argparse.FileType(encoding="utf-8"))
    add_program_options(parser)
    options = parser.parse_args()
    status = 0
    for file in options.files:
        try:
            for finding in check(file.read(), options.llvm_mc, options.llc):
                print(f"{file.name}:{finding}")
                status = max(status, 1)
        except LiftError as error:
            print(f"{file.name}: {error}", file=sys.stderr)
            status = 2
    return status


if __name__ == "__main__":
    sys.exit(main())
