#!/usr/bin/env bash
# bundle.sh JNI_LIBRARY FOLDER COMPILER: copies it for the jar, and lists the files.
#
# On Linux it takes along the libraries that a system may lack. Each is named after its content, since
# ND4J brings an older libgomp.
set -euo pipefail
library=$1 folder=$2 compiler=$3
rm -rf "$folder"
mkdir -p "$folder"
cp "$library" "$folder"
cd "$folder"

if [[ $library == *.so ]]; then
  renames=()
  for name in $(patchelf --print-needed "$library"); do
    [[ ! $name =~ ^(ld-|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so) ]] || continue
    path=$("$compiler" -print-file-name="$name")
    own=libopnum_$(sha1sum <"$path" | cut -c 1-10)_${name#lib}
    "$("$compiler" -print-prog-name=strip)" -o "$own" "$path"
    renames+=(--replace-needed "$name" "$own")
  done
  for file in *; do
    patchelf "${renames[@]}" "$file"
    patchelf --set-soname "$file" "$file"
    # shellcheck disable=SC2016
    patchelf --set-rpath '$ORIGIN' "$file"
  done
fi
files=(*)
printf '%s\n' "${files[@]}" >files.txt
