# usage: holds.sh TEXT FILE
kg-opt "$2" --disable-output || cp "$2" invalid
grep -q "$1" "$2"
