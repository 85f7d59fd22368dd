#!/bin/sh
# usage: browse.sh BROWSER PROFILE URL
# Prints the page as it stands once its script has run.
root=
[ "$(id -u)" != 0 ] || root=--no-sandbox
rm -rf "$2"
exec "$1" --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' \
    --user-data-dir="$2" $root --dump-dom "$3"
