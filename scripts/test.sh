#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests.
#
#   scripts/test.sh            core and python
#   scripts/test.sh PART...    any of: core python lint sanitize peers
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"

part_core() {
  build dev
  ctest --preset dev --verbose
}

install_binding() {
  install_python_packages scripts/requirements-test.txt
  # With CMake's own names for the compilers, ccache has the library already.
  CC=${CC:-cc} CXX=${CXX:-c++} "$venv/bin/pip" install --quiet --disable-pip-version-check \
    --no-build-isolation --force-reinstall --config-settings=build-dir=build/python .
}

part_python() {
  build dev
  install_binding
  OPNUM_COMMAND=$root/build/dev/opnum "$venv/bin/pytest" -q
}

# PyTorch is several gigabytes, so without it these tests have only their NumPy references.
part_peers() {
  build dev
  install_binding
  install_python_packages scripts/requirements-peers.txt
  "$venv/bin/pytest" -q bindings/python/tests/test_{exchange,models,named_*}.py
}

# The Python tests run too, with the sanitized library standing in for the package's own.
part_sanitize() {
  build sanitize
  ctest --preset sanitize
  install_binding
  local runtime
  runtime="$(c++ -print-file-name=libasan.so) $(c++ -print-file-name=libstdc++.so)"
  LD_PRELOAD="$runtime $root/build/sanitize/libopnum.so" \
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
    OPNUM_COMMAND=$root/build/sanitize/opnum "$venv/bin/pytest" -q
}

sources() {
  local pattern
  for pattern in "$@"; do
    find . \( -name '.?*' -o -name build \) -prune -o -name "$pattern" -print
  done
}

part_lint() {
  install_packages shellcheck libomp-dev
  install_python_packages scripts/requirements-test.txt
  install_python_packages scripts/requirements-lint.txt
  export PATH=$venv/bin:$PATH
  sources '*.h' '*.c' '*.cpp' '*.cu' '*.cuh' | xargs clang-format --dry-run --Werror
  ruff check
  ruff format --check
  mypy
  sources '*.sh' | xargs shellcheck --external-sources .ci/run

  cmake --preset dev -B build/lint -DOPNUM_BUILD_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python" >/dev/null
  cmake --build build/lint --target opnum_schema >/dev/null
  python scripts/tidy.py build/lint
}

(($# > 0)) || set -- core python
for part in "$@"; do
  if [[ $(type -t "part_$part") != function ]]; then
    say "there is no part '$part'; the parts are core, python, lint, sanitize and peers"
    exit 2
  fi
done
install_build_packages libgtest-dev libbenchmark-dev nlohmann-json3-dev
for part in "$@"; do
  say "$part"
  "part_$part"
done
