#!/bin/sh
# verify.sh LLVM-MC LD.LLD LLC PYTHON ORACLE FILE.s
set -eu
chip=$(sed -n 's/.*amdgcn_target.*--\(.*\)"/\1/p' "$6")
"$1" -triple=amdgcn-amd-amdhsa -mcpu="$chip" -filetype=obj --fatal-warnings "$6" -o "$6.o"
"$2" -shared --fatal-warnings "$6.o" -o "$6.co"
"$4" "$5" --llvm-mc "$1" --llc "$3" "$6"
