#!/bin/sh
# spoil.sh BITS: multiplies each estimate of the assembly on standard input by that float.
sed -E 's/^ *math\.(inv|rsqt) (\([^)]*\)) (r[0-9]+\.0)<1>:f .*(\$[0-9]+)\}$/&\
mul \2 \3<1>:f \3<1;1,0>:f '"$1"':f {\4.dst}\
sync.nop null {A@1}/'
