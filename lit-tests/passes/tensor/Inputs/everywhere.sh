#!/bin/sh
# usage: everywhere.sh FILE KERNEL...   Each kernel must give the interpreter's result on both
# simulators, plain and tuned.
set -e
file=$1
shift
for kernel in "$@"; do
    for flags in '-mcpu=gfx942 -O0' -mcpu=gfx942 '-mcpu=xe-hpg -O0' -mcpu=xe-hpg; do
        # shellcheck disable=SC2086 # the flags are words
        kg-run "$file" --kernel="$kernel" $flags --compare || { echo "@$kernel, $flags" >&2; exit 1; }
    done
done
