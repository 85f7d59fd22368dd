#!/bin/sh
# operators.sh FOLDER WAVE [OPTION...]: compares each kernel that operators.py wrote.
set -eu
folder=$1 wave=$2
shift 2
for file in "$folder"/*.kg; do
    type=$(basename "${file%.*.kg}")
    kg-run -mcpu=xe-hpg "$file" --arg edges="$folder/$type.npy" --wave="$wave" --compare "$@"
done
