#!/bin/bash
# usage: complete.sh FOLDER LINE...   Prints what Tab would offer at the end of each line.
folder=$1
shift
for COMP_LINE; do
    COMP_POINT=${#COMP_LINE}
    # shellcheck disable=SC1090
    . "$folder/${COMP_LINE%% *}"
    _kgir "${COMP_LINE%% *}"
    echo "$COMP_LINE => ${COMPREPLY[*]}."
done
