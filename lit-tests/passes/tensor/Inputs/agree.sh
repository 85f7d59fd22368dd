#!/bin/sh
# usage: agree.sh FILE TARGET PASSES ARGUMENT...   Succeeds only if the passes change the file, a
# second run of them changes nothing, and kg-run prints the same before and after them.
set -e
file=$1
target=-mcpu=$2
passes=-passes=$3
shift 3
once=$(kg-opt "$file" "$target" "$passes")
twice=$(printf '%s\n' "$once" | kg-opt "$target" "$passes")
before=$(kg-run "$file" "$@")
after=$(printf '%s\n' "$once" | kg-run "$@")
[ "$once" != "$(kg-opt "$file")" ] || { echo "the passes change nothing" >&2; exit 1; }
[ "$once" = "$twice" ] || { echo "a second run changes the kernel" >&2; exit 1; }
[ -n "$before" ] && [ "$before" = "$after" ] || { echo "$before became $after" >&2; exit 1; }
