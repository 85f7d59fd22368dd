#!/bin/sh
# Runs a tool with about 64 MB of memory, and prints its status.
if ASAN_OPTIONS=help=1 "$1" --version 2>&1 | grep -q AddressSanitizer; then
    export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=64
else
    ulimit -v 65536
fi
"$@"
echo "status $?"
