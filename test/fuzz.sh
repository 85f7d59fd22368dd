#!/bin/sh
# usage: fuzz.sh CLANG SOURCE_DIR SECONDS NAME...
# Builds each named libFuzzer harness under ASan and UBSan, and runs it. Run it in a build folder;
# corpora and findings stay in fuzz/NAME/.
set -eu
clang=$1 top=$2 seconds=$3
shift 3
lib=$top/lib

seed_assembly() {
    for example in "$top"/lit-tests/examples/*.kg; do
        bin/kg-llc -mcpu="$1" "$example" -o "$corpus/$(basename "$example" .kg).s" 2>/dev/null || :
    done
}

fuzz() {
    "$clang" -O1 -g -std=c11 -D_XOPEN_SOURCE=700 -fsanitize=fuzzer,address,undefined \
        -fno-sanitize-recover=all -I"$lib" -I"$top" -I. "$lib"/support/*.c "$@" -lm -lyaml \
        -o "fuzz/$name/fuzzer"
    "fuzz/$name/fuzzer" -max_total_time="$seconds" -max_len=8192 -timeout=30 -print_final_stats=1 \
        -artifact_prefix="fuzz/$name/" "$corpus"
}

for name in "$@"; do
    corpus=fuzz/$name/corpus
    mkdir -p "$corpus"
    case $name in
    parser)
        cp "$top"/lit-tests/examples/*.kg "$top"/lit-tests/language/*.kg "$corpus"
        fuzz "$top/test/ir/fuzz_parser.c" grammar/lexer.c grammar/parser.c "$lib"/ir/*.c \
            "$lib"/analysis/verify/*.c "$lib/analysis/bindings.c" "$lib/analysis/effects.c" \
            "$lib/analysis/route.c"
        ;;
    npy)
        bin/kg-run "$top/lit-tests/examples/saxpy.kg" --arg N=5 --out Y="$corpus/f32.npy"
        bin/kg-run "$top/lit-tests/examples/narrow.kg" --arg N=2 --out X="$corpus/i64.npy"
        fuzz "$top/test/launch/fuzz_npy.c" "$lib/launch/npy.c" "$lib/launch/array.c" "$lib"/ir/*.c
        ;;
    gfx)
        seed_assembly gfx942
        fuzz "$top/test/sim/gfx/fuzz_assembly.c" "$lib"/sim/*.c "$lib"/sim/gfx/*.c
        ;;
    xe)
        seed_assembly xe-hpg
        fuzz "$top/test/sim/xe/fuzz_assembly.c" "$lib"/sim/*.c "$lib"/sim/xe/*.c
        ;;
    *)
        echo "fuzz.sh: there is no harness '$name'" >&2
        exit 1
        ;;
    esac
done
