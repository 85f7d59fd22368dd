#!/bin/sh
# operators.sh FOLDER CHIP WAVE [OPTION...]: compares each kernel that operators.py wrote.
set -eu
folder=$1 chip=$2 wave=$3
shift 3
for file in "$folder"/*.kg; do
    type=$(basename "${file%.*.kg}")
    kg-run -mcpu="$chip" "$file" --arg edges="$folder/$type.npy" --wave="$wave" --compare "$@"
done
