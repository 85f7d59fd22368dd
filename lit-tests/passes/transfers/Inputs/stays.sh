#!/bin/sh
# usage: stays.sh FILE TARGET PASS EDIT   Prints the missed remarks of the pass on the file as the sed
# script edits it, and succeeds only if the pass changes nothing.
set -e
before=$(sed "$4" "$1" | kg-opt)
{ after=$(printf '%s\n' "$before" | kg-opt "-mcpu=$2" "-passes=$3" --pass-remarks-missed=. 2>&3); } 3>&1
[ "$before" = "$after" ] || { echo "the pass changes the kernel" >&2; exit 1; }
