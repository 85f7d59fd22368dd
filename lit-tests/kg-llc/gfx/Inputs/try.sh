#!/bin/sh
# try.sh CHIP FILE.kg OUT.s [FLAG...]: compiles the file, and compares each of its kernels.
set -eu
chip=$1 source=$2 assembly=$3
shift 3
kg-llc -mcpu="$chip" "$source" -o "$assembly" "$@"
for kernel in $(sed -n 's/^kernel @\([a-z0-9_]*\).*/\1/p' "$source"); do
    kg-run -mcpu="$chip" --compare "$source" --kernel="$kernel" "$@"
done
