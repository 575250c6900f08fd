#!/usr/bin/env bash
# bundle.sh JNI_LIBRARY FOLDER: copies it, and the libraries that a system may lack, for the jar.
#
# Each is named after its content, so that neither it nor another version in the process is taken for
# the other. ND4J brings an older libgomp, and another class loader may bring another opnum.
set -euo pipefail
library=$1 folder=$2
rm -rf "$folder"
mkdir -p "$folder"
cp "$library" "$folder/libopnum_jni.so"
renames=()
while read -r name path; do
  own=libopnum_$(sha1sum <"$path" | cut -c 1-10)_${name#lib}
  cp -L "$path" "$folder/$own"
  renames+=(--replace-needed "$name" "$own")
done < <(ldd "$library" | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so/ { print $1, $3 }')

cd "$folder"
for file in *; do
  strip --strip-unneeded "$file"
  patchelf "${renames[@]}" "$file"
  patchelf --set-soname "$file" "$file"
  # shellcheck disable=SC2016
  patchelf --set-rpath '$ORIGIN' "$file"
done
files=(*)
printf '%s\n' "${files[@]}" >files.txt
