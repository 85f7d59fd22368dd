"""Prints a kernel for each of gfx942's matrix instructions. The first product is the addend of the
second, which is read at once.
"""
SHAPES = [("f16", 32, 8), ("f16", 16, 16), ("bf16", 32, 8), ("bf16", 16, 16),
          ("i8", 32, 16), ("i8", 16, 32), ("f32", 32, 2), ("f32", 16, 4)]

for name, size, depth in SHAPES:
    total = "i32" if name == "i8" else "f32"
    inputs, results = size * depth // 64, size * size // 64
    product = f"multiply<{name}>(%a, %b, %c, shape=[{size}, {size}, {depth}], layout=mfma)"
    print(f"""kernel @{name}_{size}($Y: ptr<{total}>) {{
  launch(workgroup=[64], grid=[1], wave=64)
  coordinates {{
    %y = user($Y, size={64 * results})
    %item = workitem(0)
    %k = unroll(size={inputs})
    %e = element_number(0, size={results})
    flatten %item, %e -> %y
  }}
  control {{
    %a = allocate<{name}>(count={inputs})
    %b = allocate<{name}>(count={inputs})
    unroll(%k) {{
      %a[%k] = assign<{name}>({name}((%item * 3 + %k) % 7))
      %b[%k] = assign<{name}>({name}(i32((%item + %k * 5) % 11) - 5))
    }}
    %c = assign<{total}>(0, count={results})
    %c = {product}
    %c = {product}
    store_tiled<{total}>(%c, %y, elements=[%e])
  }}
}}""")
