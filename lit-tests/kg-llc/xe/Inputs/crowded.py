"""crowded.py SCALARS VECTORS: prints a kernel with that many arguments, and that many values that
are all loaded before any is used."""
import sys

scalars, vectors = (int(word) for word in sys.argv[1:])
print(f"""kernel @crowded($X: ptr<u32>{"".join(f", $a{i}: u32" for i in range(scalars))}) {{
  launch(workgroup=[40], grid=[1])
  sample({", ".join(f"$a{i}={i * 2654435761 % 2**32}" for i in range(scalars))})
  coordinates {{
    %item = workitem(0)
    %e = element_number(0, size={vectors})
    %x = user($X, size={40 * vectors})
    tile %x -> %e, %item
    flatten %e, %item -> %x
  }}
  control {{
    %v = load_tiled<u32>(%x, elements=[%e])
    %sum = assign<u32>(%item)""")
for i in range(scalars):
    print(f"    %sum = assign<u32>(%sum * 3 ^ $a{i})")
for i in range(vectors):
    print(f"    %sum = assign<u32>(%sum * 5 ^ %v[{i}])")
print("    store_tiled<u32>(%v + %sum, %x, elements=[%e])\n  }\n}")
