#!/bin/sh
# usage: same.sh FILE PASSES ARGUMENT...   Prints what kg-run prints for the file, and succeeds only
# if it prints the same after the passes, and running them again changes nothing.
set -e
file=$1
passes=$2
shift 2
once=$(kg-opt "$file" "-passes=$passes")
twice=$(printf '%s\n' "$once" | kg-opt "-passes=$passes")
before=$(kg-run "$file" "$@")
after=$(printf '%s\n' "$once" | kg-run "$@")
printf '%s\n' "$after"
[ "$once" = "$twice" ] || { echo "a second run changes the kernel" >&2; exit 1; }
[ "$before" = "$after" ] || { echo "before the passes: $before" >&2; exit 1; }
