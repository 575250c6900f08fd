#!/usr/bin/env bash
# Runs the README's code outside the checkout, from each package that scripts/package.sh has left.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../../scripts/setup.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$root/examples" "$work"
cd "$work"
export CC=${CC:-cc} CXX=${CXX:-c++}
dist=$root/dist

"$root/tests_cpu/install/manual_code.sh" python >readme.py
cat >Readme.java <<END
import java.nio.file.*; import java.util.*; import org.opnum.*;
class Readme { public static void main(String[] arguments) { $("$root/tests_cpu/install/manual_code.sh" java) } }
END
javac --release 17 -cp "$dist/opnum.jar" Readme.java

prints_digits() { [[ $("$@") == *'[3, 1, 4, 1, 5, 9, 2, 6]'* ]]; }
readme_java=(-cp "$dist/opnum.jar:." Readme)
run_digits=(run examples/digits.fb -i images=examples/digits_images.npy -o digits)
jar_has() { [[ $(jar --list --file "$dist/opnum.jar") == *"org/opnum/$1/"* ]]; }

for package in "$dist"/*; do (($(stat -c %s "$package") < 25000000)); done

# AlmaLinux 8's C library, with conda-forge's programs, which are built for it.
old=$root/build/glibc-2.28
CONDA_OVERRIDE_GLIBC=2.28 install_conda_packages "$old" python=3.13 openjdk=17 "sysroot_linux-$(uname -m | sed s/x86_//)=2.28"
libraries=$(echo "$old"/*/sysroot/lib64)
on_old_glibc=("$libraries/ld-2.28.so" --inhibit-cache --library-path "$libraries:$old/lib")
[[ $("${on_old_glibc[@]}" "$old/bin/python" -c 'import os; print(os.confstr("CS_GNU_LIBC_VERSION"))') == 'glibc 2.28' ]]

# Unpacks a wheel or a jar, whose libraries may need only old versions of the C library and libgcc.
unpack() {
  rm -rf unpacked
  python3 -m zipfile --extract "$1" unpacked
  local file
  while read -r file; do
    readelf --dynamic --version-info "$file" | awk '
      /NEEDED.*\[lib/ && !/lib((c|m|dl|rt|pthread|gcc_s)\.so|opnum|gomp-)/ ||
      /GLIBC_2\.(1[89]|[2-9][0-9])|GCC_([5-9]|[1-9][0-9])\.|PATH.*(\[|:)\// { print; isBad = 1 }
      END { exit isBad }' || { say "$file of $1 needs too much" && false; }
  done < <(find unpacked -type f \( -name '*.so*' -o -name opnum \))
}

for wheel in "$dist"/*"$(uname -m)".whl; do
  unpack "$wheel"
  python=$old/bin/python
  [[ $wheel == *-abi3-* || ! $wheel =~ -cp3([0-9]+)- ]] || python=$root/build/python-3.${BASH_REMATCH[1]}/bin/python
  PYTHONPATH=unpacked prints_digits "${on_old_glibc[@]}" "$python" readme.py
  prints_digits "${on_old_glibc[@]}" unpacked/opnum/opnum "${run_digits[@]}"
  say "works on glibc 2.28: ${wheel##*/}"
done
unpack "$dist/opnum.jar"
prints_digits "${on_old_glibc[@]}" "$old/lib/jvm/bin/java" "${readme_java[@]}"
[[ -d $root/build/java/from_python ]] || write_for_java
"$root/bindings/java/consumer/check.sh" "$dist/opnum.jar"
say "works on glibc 2.28: opnum.jar"

if [[ $(uname -m) != aarch64 ]] && jar_has linux-aarch64; then
  install_aarch64_system
  prints_digits "${aarch64[@]}" "$root"/build/aarch64-system/usr/lib/jvm/java-17-*/bin/java "${readme_java[@]}"
  install_conda_packages "$root/build/aarch64-python" --platform linux-aarch64 --no-pyc python=3.13
  for wheel in "$dist"/*aarch64.whl; do unpack "$wheel"; done
  unpack "$dist"/*-abi3-*aarch64.whl
  PYTHONPATH=unpacked prints_digits "${aarch64[@]}" "$root/build/aarch64-python/bin/python3.13" readme.py
  say "works on AArch64: opnum.jar, and the wheel for Python 3.12 and later"
fi

if jar_has windows-x86_64; then
  install_packages wine wine64
  install_conda_packages "$root/build/windows-java" --platform win-64 --no-deps openjdk=17
  prints_digits env "${wine_settings[@]}" wine "$root/build/windows-java/Library/lib/jvm/bin/java.exe" \
    -cp "$dist/opnum.jar;." Readme
  say "works under Wine: opnum.jar"
fi

# Installs with Python $1, by pip's other arguments.
use_from_python() {
  "$1" -m venv --clear venv
  venv/bin/pip install --quiet --disable-pip-version-check "${@:2}"
  prints_digits venv/bin/python readme.py
  prints_digits venv/bin/opnum "${run_digits[@]}"
  say "works: pip install ${*:2}"
}

use_from_python "$root/build/python-3.12/bin/python" --no-index --find-links "$dist" opnum
use_from_python python3 "$dist"/*.tar.gz
use_from_python python3 "git+file://$root"

# A machine with only a compiler: CMake is to find no header or library of the system's packages.
if venv/bin/pip install --force-reinstall "git+file://$root" -Ccmake.define.CMAKE_FIND_ROOT_PATH="$work" \
  -Ccmake.define.CMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY}=ONLY >refusal.txt 2>&1; then false; fi
tr -s ' \n' ' ' <refusal.txt | grep -q 'apt-get install .*libhwy-dev liblapack-dev .*libprotozero-dev'
