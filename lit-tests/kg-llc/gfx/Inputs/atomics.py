"""Prints a kernel for each type, with every atomic on global memory and on LDS, with and without
the old value. Each work-item has elements of its own, so the order of the lanes does not show.
"""
for name in ("i32", "u32", "i64", "u64", "f32", "f64"):
    combiners = ["add", "min", "max", "exchange", "compare_exchange"]
    combiners += [] if name[0] == "f" else ["and", "or", "xor"]
    steps = []
    for memory in ("%x", "%staged"):
        for combiner in combiners:
            keys = f"op={combiner}" + (", compare=%old" if combiner == "compare_exchange" else "")
            steps += [f"%old = atomic<{name}>(%v, {memory}, {keys})",
                      f"atomic<{name}>(%v - %old, {memory}, {keys})",
                      f"%v = assign<{name}>(%v * 3 - %old)"]
    body = "\n    ".join(steps)
    print(f"""kernel @of_{name}($X: ptr<{name}>, $Y: ptr<{name}>, $N: u32) {{
  launch(workgroup=[64], grid=[1])
  sample($N=50)
  coordinates {{
    %x = user($X, size=$N)
    %y = user($Y, size=64)
    %staged = lds<{name}>(size=64)
    %item = workitem(0)
    pass_through %item -> %x
    pass_through %item -> %y
    pass_through %item -> %staged
    pass_through %staged -> %item
  }}
  control {{
    %v = assign<{name}>({name}(i32(%item) - 20))
    store_vgpr<{name}>(%v * %v, %staged)
    {body}
    %last = load_vgpr<{name}>(%staged)
    store_vgpr<{name}>(%v + %last, %y)
  }}
}}""")
