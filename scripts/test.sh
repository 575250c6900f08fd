#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests.
#
#   scripts/test.sh            core and python
#   scripts/test.sh PART...    any of: core python cuda java lint sanitize peers
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"

part_core() {
  build dev
  ctest --preset dev --verbose
}

part_python() {
  build dev
  install_binding
  OPNUM_COMMAND=$root/build/dev/opnum "$venv/bin/pytest" -q -n auto
}

# On the GPU where there is one, and else on the emulator.
part_cuda() {
  build_cuda
  install_binding
  local built=$root/build/cuda library tests=bindings/python/tests
  library=$built/libopnum_cuda.so
  [[ $(OPNUM_CUDA_LIBRARY=$library "$built/opnum" info) == *cuda:0* ]] ||
    library=$built/tests_cuda/libopnum_cuda_emulated.so
  local -x OPNUM_CUDA_LIBRARY=$library OPNUM_CUDA_BUILD=$built
  "$built/tests_cuda/opnum_cuda_tests" --gtest_brief=1
  "$venv/bin/pytest" -q -n auto tests_cuda "$tests"/test_{cuda,selection}.py
  "$venv/bin/pytest" -q -n auto --graphs-on cuda \
    "$tests"/test_{control_flow,graph,legacy_nodes,models,named_*,passes,tensor_lists,tracing}.py
}

# The newest JDK of the system's, if that is newer than the default one.
newer_java() {
  local java
  for java in "$(readlink -f "$(command -v java)")" /usr/lib/jvm/*/bin/java; do
    [[ $("$java" -version 2>&1) =~ version\ \"([0-9]+) ]] && echo "${BASH_REMATCH[1]} $java"
  done | sort -nu | tail -n +2 | tail -n 1 | cut -d ' ' -f 2-
}

# Arrays on a device are tested too, if the part "cuda" has built its emulator.
part_java() {
  install_java_packages
  build java
  install_binding
  "$venv/bin/python" bindings/python/tests/write_for_java.py build/java/from_python
  local emulator=$root/build/cuda/tests_cuda/libopnum_cuda_emulated.so newer
  if [[ -f $emulator ]]; then
    build_cuda
    local -x OPNUM_CUDA_LIBRARY=$emulator
  fi
  maven package
  maven --projects opnum generate-sources javadoc:jar
  bindings/java/consumer/check.sh bindings/java/opnum/target/opnum.jar
  newer=$(newer_java)
  [[ -n $newer ]] || return 0
  say "the Java tests pass; again on $newer"
  maven test -Djvm="$newer"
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
    OPNUM_COMMAND=$root/build/sanitize/opnum "$venv/bin/pytest" -q -n auto
}

sources() {
  local pattern
  for pattern in "$@"; do
    find . \( -name '.?*' -o -name build \) -prune -o -name "$pattern" -print
  done
}

part_lint() {
  install_packages shellcheck libomp-dev libboost-context-dev
  install_java_packages
  install_python_packages scripts/requirements-test.txt
  install_python_packages scripts/requirements-lint.txt
  export PATH=$venv/bin:$PATH
  sources '*.h' '*.c' '*.cpp' '*.cu' '*.cuh' | xargs clang-format --dry-run --Werror
  ruff check
  ruff format --check
  mypy
  maven --non-recursive spotless:check
  mvn --batch-mode --quiet --file examples/spark spotless:check
  sources '*.sh' | xargs shellcheck --external-sources .ci/run

  # Each file is checked by itself, and the CUDA sources as the emulator builds them.
  cmake --preset dev -B build/lint -DOPNUM_UNITY_BUILD=OFF -DOPNUM_BUILD_CUDA_TESTS=ON \
    -DOPNUM_BUILD_JAVA=ON -DOPNUM_BUILD_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python" >/dev/null
  cmake --build build/lint --target opnum_schema opnum_java_sources >/dev/null
  python scripts/tidy.py build/lint
}

(($# > 0)) || set -- core python
for part in "$@"; do
  if [[ $(type -t "part_$part") != function ]]; then
    say "there is no part '$part'; the parts are core, python, cuda, java, lint, sanitize and peers"
    exit 2
  fi
done
install_test_packages
for part in "$@"; do
  say "$part"
  "part_$part"
done
