#!/bin/sh
# check.sh IGA STEM CHIP FILE [OPTION...]: iga64 must take the file's assembly without a word, and its
# disassembly must give what the interpreter does. The options go to kg-run.
set -eu
iga=$1 stem=$2 chip=$3 file=$4
shift 4
platform=-p=$(echo "$chip" | tr -d -)
kg-llc -mcpu="$chip" "$file" -o "$stem.s"
"$iga" -a "$platform" -Wall "$stem.s" -o "$stem.bin" 2> "$stem.said"
if [ -s "$stem.said" ]; then
    cat "$stem.said" >&2
    exit 1
fi
"$iga" -d "$platform" -Xprint-ldst "$stem.bin" > "$stem.back.s"
kg-run -mcpu="$chip" "$file" --asm="$stem.back.s" --compare "$@"
