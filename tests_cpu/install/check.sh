#!/usr/bin/env bash
# Installs the build in folder $1, and uses it as a C project would: by CMake and by pkg-config.
# The stripped library must have fewer than $2 bytes.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
expected='0.0000 0.4621 0.7616 0.9640'

cmake --install "$1" --prefix "$work/prefix" >/dev/null
"$work/prefix/bin/opnum" info

cp "$here/CMakeLists.txt" "$work"
"$here/manual_code.sh" c >"$work/main.c"
cmake -S "$work" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build "$work/build" >/dev/null
[ "$("$work/build/consumer")" = "$expected" ]

library=$(find "$work/prefix" -name libopnum.so)
folder=$(dirname "$library")
strip -o "$work/stripped.so" "$library"
bytes=$(stat -c %s "$work/stripped.so")
((bytes < $2)) || { echo "the stripped library has $bytes bytes, and must have fewer than $2" && false; }
read -ra flags <<<"$(PKG_CONFIG_PATH="$folder/pkgconfig" pkg-config --cflags --libs opnum)"
cc -std=c99 -pedantic -Wall -Werror "$here/../../examples/tanh.c" "${flags[@]}" -o "$work/plain"
[ "$(LD_LIBRARY_PATH="$folder" "$work/plain")" = "$expected" ]

# The library exports what its headers declare, and nothing else.
diff <(nm -D --defined-only "$library" | awk '{print $3}' | sort) \
  <(cat "$work"/prefix/include/opnum/*.h | tr '\n' ' ' | grep -oP 'OPNUM_API [\w *]+?\Kopnum\w+(?=\()' | sort)
