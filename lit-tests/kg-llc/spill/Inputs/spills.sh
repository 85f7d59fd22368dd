#!/bin/sh
# spills.sh FILE 'CHIP...' [OPTION...]: on each chip the kernel must need scratch, and must still
# compute what the interpreter does.
set -eu
file=$1 chips=$2
shift 2
for chip in $chips; do
    echo "$chip"
    kg-llc -mcpu="$chip" "$file" -o /dev/null --pass-remarks-missed=allocate-registers "$@" 2>&1 |
        grep -q 'values spilled to scratch: [1-9]'
    kg-run -mcpu="$chip" "$file" --compare "$@"
done
