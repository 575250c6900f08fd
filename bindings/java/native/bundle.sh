#!/usr/bin/env bash
# bundle.sh JNI_LIBRARY FOLDER [PLATFORM]: copies it for the jar, and lists the files.
#
# A portable build, which has a platform, needs no others. One for this machine takes along the libraries
# that a system may lack. Each is named after its content, since ND4J brings an older libgomp.
set -euo pipefail
library=$1 folder=$2 platform=${3:-}
rm -rf "$folder"
mkdir -p "$folder"
cp "$library" "$folder"
cd "$folder"

if [[ -z $platform ]]; then
  renames=()
  while read -r name path; do
    own=libopnum_$(sha1sum <"$path" | cut -c 1-10)_${name#lib}
    cp -L "$path" "$own"
    renames+=(--replace-needed "$name" "$own")
  done < <(ldd "$library" | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so/ { print $1, $3 }')
  for file in *; do
    patchelf "${renames[@]}" "$file"
    patchelf --set-soname "$file" "$file"
    # shellcheck disable=SC2016
    patchelf --set-rpath '$ORIGIN' "$file"
  done
fi
files=(*)
printf '%s\n' "${files[@]}" >files.txt
