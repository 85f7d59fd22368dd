"""matrix.py LAYOUT SHAPE...: prints a kernel for each SHAPE, which is A[+B],SIZE,DEPTH[,scaled].
The first product is the addend of the second, which is read at once.
"""
import sys


def kernel(layout: str, types: str, size: int, depth: int, scaled: bool) -> str:
    a, b = types.split("+")[0], types.split("+")[-1]
    wave = 32 if layout == "wmma" else 64
    total = "i32" if a in ("i8", "u8") else "f32"
    inputs, results = size * depth // wave, size * size // wave
    keys = f", b_type={b}" if a != b else ""
    keys += ", scale_a=%sa, scale_b=%sb" if scaled else ""
    product = f"multiply<{a}>(%a, %b, %c, shape=[{size}, {size}, {depth}], layout={layout}{keys})"
    return f"""kernel @{a}_{b}_{size}_{depth}($Y: ptr<{total}>) {{
  launch(workgroup=[{wave}], grid=[1], wave={wave})
  coordinates {{
    %y = user($Y, size={wave * results})
    %item = workitem(0)
    %k = unroll(size={inputs})
    %e = element_number(0, size={results})
    flatten %item, %e -> %y
  }}
  control {{
    %a = allocate<{a}>(count={inputs})
    %b = allocate<{b}>(count={inputs})
    unroll(%k) {{
      %a[%k] = assign<{a}>({a}((%item * 3 + %k) % 7))
      %b[%k] = assign<{b}>({b}(i32((%item + %k * 5) % 11) - 5))
    }}
    %sa = assign<e8m0>(bitcast<e8m0>(u8(126 + %item % 3)))
    %sb = assign<e8m0>(bitcast<e8m0>(u8(127 + %item / 24)))
    %c = assign<{total}>(0, count={results})
    %c = {product}
    %c = {product}
    store_tiled<{total}>(%c, %y, elements=[%e])
  }}
}}"""


for shape in sys.argv[2:]:
    fields = shape.split(",")
    print(kernel(sys.argv[1], fields[0], int(fields[1]), int(fields[2]), "scaled" in fields))
