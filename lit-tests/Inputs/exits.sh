#!/bin/sh
# usage: exits.sh STATUS COMMAND...   Succeeds only if the command exits with that status.
wanted=$1
shift
"$@"
status=$?
[ "$status" = "$wanted" ] && exit 0
echo "exits.sh: $1 exited $status, not $wanted" >&2
exit 1
