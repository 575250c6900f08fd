#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests.
#
#   scripts/test.sh            core and python
#   scripts/test.sh PART...    any of those that docs/testing.md lists
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"

# Runs a GoogleTest program on all cores.
in_shards() {
  seq 0 $(($(nproc) - 1)) | GTEST_TOTAL_SHARDS=$(nproc) xargs -P 0 -I {} \
    env GTEST_SHARD_INDEX={} "$@" --gtest_brief=1
}

part_core() {
  build dev
  ctest --preset dev --verbose
}

part_python() {
  build dev
  install_binding
  OPNUM_COMMAND=$root/build/dev/opnum "$venv/bin/pytest" -q -n auto --keep-graphs=build/fuzz/seeds
}

# Runs the tests that every device must pass, from build $1 on the device of that kind.
test_device() {
  local tests=bindings/python/tests
  in_shards "build/$1/tests_gpu/opnum_gpu_tests" "$1"
  "$venv/bin/pytest" -q -n auto "tests_$1" "$tests"/test_{devices,selection}.py
  "$venv/bin/pytest" -q -n auto --graphs-on "$1" \
    "$tests"/test_{control_flow,graph,legacy_nodes,models,named_*,onnx_{flow,nodes,ops},passes,tensor_lists,tracing}.py
}

# On the GPU where there is one, and else on the emulator.
part_cuda() {
  build_cuda
  install_binding
  local built=$root/build/cuda library
  library=$built/libopnum_cuda.so
  [[ $(OPNUM_CUDA_LIBRARY=$library "$built/opnum" info) == *cuda:0* ]] ||
    library=$built/tests_cuda/libopnum_cuda_emulated.so
  local -x OPNUM_CUDA_LIBRARY=$library OPNUM_CUDA_BUILD=$built
  test_device cuda
}

part_opencl() {
  build_opencl
  install_binding
  local -x OPNUM_OPENCL_LIBRARY=$root/build/opencl/libopnum_opencl.so "${pocl_settings[@]}"
  test_device opencl
}

# The newest JDK of the system's, if that is newer than the default one.
newer_java() {
  local java
  for java in "$(readlink -f "$(command -v java)")" /usr/lib/jvm/*/bin/java; do
    [[ $("$java" -version 2>&1) =~ version\ \"([0-9]+) ]] && echo "${BASH_REMATCH[1]} $java"
  done | sort -nu | tail -n +2 | tail -n 1 | cut -d ' ' -f 2-
}

# Arrays on a device are tested too, if the parts "cuda" and "opencl" have built their libraries.
part_java() {
  install_java_packages
  build java
  write_for_java
  local emulator=$root/build/cuda/tests_cuda/libopnum_cuda_emulated.so newer
  if [[ -f $emulator ]]; then
    build_cuda
    local -x OPNUM_CUDA_LIBRARY=$emulator
  fi
  local opencl=$root/build/opencl/libopnum_opencl.so
  if [[ -f $opencl ]]; then
    build_opencl
    local -x OPNUM_OPENCL_LIBRARY=$opencl "${pocl_settings[@]}"
  fi
  maven install
  local nd4j=$root/bindings/java/opnum-nd4j/target
  "$venv/bin/pytest" -q -n auto bindings/python/tests/test_nd4j_binaries.py \
    --nd4j-classpath "$nd4j/test-classes:$(<"$nd4j/classpath.txt")"
  maven --projects opnum generate-sources javadoc:jar
  bindings/java/consumer/check.sh bindings/java/opnum/target/opnum.jar
  "$venv/bin/python" bindings/java/dl4j/compare.py results
  newer=$(newer_java)
  [[ -n $newer ]] || return 0
  say "the Java tests pass; again on $newer"
  maven test -Djvm="$newer"
}

# PyTorch and JAX are several gigabytes, so without them these tests have only their NumPy references.
# They have an environment of their own, since PyTorch pins other CUDA packages than the part "cuda".
part_peers() {
  local venv=$root/build/peers-venv
  build dev
  install_binding
  install_python_packages scripts/requirements-peers.txt
  "$venv/bin/pytest" -q bindings/python/tests/test_{exchange,models,named_*}.py
}

# The Python tests run too, with the sanitized library standing in for the package's own.
part_sanitize() {
  build_with_clang sanitize
  ctest --preset sanitize
  install_binding
  local runtime
  runtime=$("clang-$clang_version" -print-file-name="libclang_rt.asan-$(uname -m).so")
  LD_PRELOAD="$runtime $root/build/sanitize/libopnum.so" \
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
    OPNUM_COMMAND=$root/build/sanitize/opnum "$venv/bin/pytest" -q -n auto
}

part_fuzz() { scripts/fuzz.sh 0; }

# OpenMP's runtime is not instrumented, so its Archer tool tells the sanitizer how it synchronises.
part_races() {
  build_with_clang races
  OMP_TOOL_LIBRARIES=/usr/lib/llvm-$clang_version/lib/libarcher.so \
    TSAN_OPTIONS=ignore_noninstrumented_modules=1:halt_on_error=1 \
    build/races/tests_cpu/opnum_tests --gtest_brief=1 --gtest_filter='-*Fork*:*NoThread*'
}

# Runs the core tests in folder $1 by the command that follows, and compares their bits with this machine's.
test_emulated() {
  local tests=$1
  shift
  build dev
  "$@" "$tests"/opnum_digests* | tr -d '\r' >"$tests/emulated_digests.txt"
  build/dev/tests_cpu/opnum_digests | diff - "$tests/emulated_digests.txt"
  say "$(wc -l <"$tests/emulated_digests.txt") pairs of op and dtype give the same bits"
  in_shards "$@" "$tests"/opnum_tests*
}

part_aarch64() {
  install_aarch64_system
  build_portable linux-aarch64 -DOPNUM_BUILD_TESTS=ON
  test_emulated build/linux-aarch64/tests_cpu "${aarch64[@]}"
}

part_old_x86() {
  install_packages qemu-user
  test_emulated build/dev/tests_cpu qemu-x86_64 -cpu Nehalem
}

part_windows() {
  install_packages wine wine64
  install_conda_packages build/windows-lapack --platform win-64 --no-deps libopenblas
  build_portable windows-x86_64 -DOPNUM_BUILD_TESTS=ON
  local -x "${wine_settings[@]}" OPNUM_LAPACK_LIBRARY=$root/build/windows-lapack/Library/bin/openblas.dll
  test_emulated build/windows-x86_64 wine
  install_binding
  # Or else each command waits for Wine's services to start and to end.
  wineserver --wait
  wineserver --persistent=20
  wineboot &>/dev/null
  OPNUM_COMMAND=$root/build/windows-x86_64/opnum.exe "$venv/bin/pytest" -q bindings/python/tests/test_command.py
}

# clang, with conda-forge's newest Highway and FlatBuffers.
part_latest() {
  local prefix=$root/build/latest-packages
  install_conda_packages "$prefix" libhwy flatbuffers
  build_with_clang latest -DCMAKE_PREFIX_PATH="$prefix"
  ctest --test-dir build/latest --output-on-failure
}

# One wheel and the jars, for this machine's processor.
part_packages() {
  OPNUM_PYTHON_VERSIONS=3.12 scripts/package.sh "linux-$(uname -m)"
  tests_cpu/install/check_packages.sh
}

part_all_packages() {
  scripts/package.sh
  tests_cpu/install/check_packages.sh
}

part_manual() {
  install_python_packages scripts/requirements-test.txt
  tests_cpu/install/check_manual.sh
}

sources() {
  local pattern
  for pattern in "$@"; do
    find . \( -name '.?*' -o -name build \) -prune -o -name "$pattern" -print
  done
}

part_lint() {
  install_packages shellcheck libboost-context-dev
  install_opencl_packages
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
    -DOPNUM_BUILD_OPENCL=ON -DOPNUM_LLVM_SPIRV="$llvm_spirv" \
    -DOPNUM_BUILD_JAVA=ON -DOPNUM_BUILD_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python" >/dev/null
  cmake --build build/lint --target opnum_schema opnum_java_sources >/dev/null
  python scripts/tidy.py build/lint
}

(($# > 0)) || set -- core python
for part in "$@"; do
  if [[ $(type -t "part_$part") != function ]]; then
    say "there is no part '$part'; the parts are $(compgen -A function part_ | cut -c 6- | xargs)"
    exit 2
  fi
done
install_test_packages
for part in "$@"; do
  say "$part"
  "part_$part"
done
