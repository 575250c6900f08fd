#!/usr/bin/env bash
# Runs the fuzz targets under ASan and UBSan. Their inputs and findings stay in build/fuzz.
#
#   scripts/fuzz.sh SECONDS [TARGET...]    each of graph, onnx, npy and call for that long
#   scripts/fuzz.sh 0                      a short pass with a fixed seed
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"
seconds=${1:?give the seconds for each target}
shift
(($# > 0)) || set -- graph onnx npy call

install_test_packages
build_with_clang sanitize
if [[ ! -d build/fuzz/seeds ]]; then
  install_binding
  "$venv/bin/pytest" -q -n auto --keep-graphs=build/fuzz/seeds >/dev/null
fi

fuzz() {
  local target=$1 corpus=build/fuzz/$1 log=build/fuzz/$1.log
  local options=(-timeout=30 -rss_limit_mb=4096 -malloc_limit_mb=1000000000 "-artifact_prefix=$corpus-")
  if ((seconds > 0)); then
    options+=("-max_total_time=$seconds")
  else
    corpus+=_short
    rm -rf "$corpus"
    options+=(-seed=1 -runs=40000)
  fi
  mkdir -p "$corpus"
  case $target in
    graph | onnx) options+=(-max_len=16000 "build/fuzz/seeds/$target") ;;
    npy) options+=(-max_len=1000 -dict=tests_cpu/fuzz/npy.dict
      "-seed_inputs=examples/digits_images.npy,tests_cpu/fuzz/seed.npz") ;;
    *) options+=(-max_len=400 -len_control=0) ;;
  esac
  # One program loads both formats of graph, each from seeds of its own.
  # An array of many megabytes is refused as if memory had run out.
  if OPNUM_NUM_THREADS=1 ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=32 \
    "build/sanitize/tests_cpu/fuzz/${target/onnx/graph}_fuzzer" "$corpus" "${options[@]}" >"$log" 2>&1; then
    echo "$target: $(tail -n 1 "$log")"
  else
    grep -v '^#[0-9]\|failed to allocate' "$log" | tail -n 60
    return 1
  fi
}

for target in "$@"; do fuzz "$target"; done
