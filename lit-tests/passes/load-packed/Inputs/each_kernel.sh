#!/bin/sh
# usage: each_kernel.sh FILE 'KG-OPT FLAGS' KG-RUN-FLAG...   Runs each kernel of the file and prints
# its name and its result. Fails if the passes change a result, or if a second run changes the text.
set -ef
file=$1
flags=$2
shift 2
once=$(kg-opt "$file" $flags)
twice=$(printf '%s\n' "$once" | kg-opt $flags)
[ "$once" = "$twice" ] || { echo "a second run changes the text" >&2; exit 1; }
for kernel in $(sed -n 's/^kernel @\([^(]*\).*/\1/p' "$file"); do
    before=$(kg-run "$file" --kernel="$kernel" "$@")
    after=$(printf '%s\n' "$once" | kg-run --kernel="$kernel" "$@")
    [ "$before" = "$after" ] || { echo "@$kernel: $before became $after" >&2; exit 1; }
    echo "@$kernel: $after"
done
