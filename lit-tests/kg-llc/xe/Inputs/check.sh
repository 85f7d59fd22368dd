#!/bin/sh
# check.sh IGA STEM FILE [OPTION...]: iga64 must take the file's assembly without a word, and its
# disassembly must give what the interpreter does. The options go to kg-run.
set -eu
iga=$1 stem=$2 file=$3
shift 3
kg-llc -mcpu=xe-hpg "$file" -o "$stem.s"
"$iga" -a -p=xehpg -Wall "$stem.s" -o "$stem.bin" 2> "$stem.said"
if [ -s "$stem.said" ]; then
    cat "$stem.said" >&2
    exit 1
fi
"$iga" -d -p=xehpg -Xprint-ldst "$stem.bin" > "$stem.back.s"
kg-run -mcpu=xe-hpg "$file" --asm="$stem.back.s" --compare "$@"
