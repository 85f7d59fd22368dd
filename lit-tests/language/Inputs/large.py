"""usage: large.py KIND SIZE   Prints a kernel that is large in one way."""
import sys


def store(value: str) -> str:
    return f"    store_vgpr<u32>({value}, %y)\n"


def control(kind: str, size: int) -> str:
    if kind == "sum":
        return store(" + ".join(["%wi"] * size))
    if kind == "calls":
        return store("abs(" * size + "%wi" + ")" * size)
    if kind == "regions":
        return "conditional($on) {\n" * size + store("%wi") + "}\n" * size
    if kind == "unrolls":
        return "unroll(%u) {\n" * size + store("%wi") + "}\n" * size
    return f"%r = allocate<u32>(count={size})\n"


print(f"""kernel @large($Y: ptr<u32>, $on: bool) {{
  launch(workgroup=[4], grid=[1])
  sample($on=true)
  coordinates {{
    %y = user($Y, size=4)
    %wi = workitem(0)
    %u = unroll(size=512)
    pass_through %wi -> %y
  }}
  control {{
{control(sys.argv[1], int(sys.argv[2]))}  }}
}}""")
