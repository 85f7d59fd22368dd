# Accepts the input and one smaller kernel, and then ends kg-reduce in the middle of a test.
if test -e accepted.kg; then
    kill -TERM "$PPID"
    sleep 60
fi
grep -q kernel "$1" || exit 1
if test -e input.kg; then cp "$1" accepted.kg; else cp "$1" input.kg; fi
