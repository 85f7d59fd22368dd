#!/bin/sh
# operators.sh PYTHON PREFIX PLACES,... TYPE...: compares the kernels of operators.py on gfx942.
set -eu
python=$1 prefix=$2 all_places=$(echo "$3" | tr , ' ')
shift 3
for type; do
    for places in $all_places; do
        "$python" "$(dirname "$0")/operators.py" "$type" "$places" > "$prefix.$type.$places.kg"
        kg-run -mcpu=gfx942 --compare "$prefix.$type.$places.kg"
    done
done
