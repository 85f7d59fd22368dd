#!/bin/sh
# usage: refuses.sh FILE KERNEL...   Prints the errors that lower-tensors gives for each kernel. The
# other kernels' lines are blanked, so that locations stay as they are in the file.
file=$1
shift
for kernel in "$@"; do
    sed "/^kernel @$kernel(/,/^}/!s/.*//" "$file" | kg-opt --lower-tensors -mcpu=gfx942 2>&1
    [ $? = 1 ] || exit 1
done
