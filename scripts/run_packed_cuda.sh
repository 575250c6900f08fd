#!/usr/bin/env bash
# Runs what scripts/pack_cuda.sh packed, as run.sh in that folder.
#
#   run.sh [PART...]      any of: tests sanitizer python benchmark; by default, all
#
# The tests need only the driver. The sanitizer part needs NVIDIA's compute-sanitizer, and the last
# two the version of Python that packed them. The benchmark times PyTorch too if that Python has it.
set -euo pipefail
cd "$(dirname "$0")"
export LD_LIBRARY_PATH=$PWD/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} PYTHONPATH=$PWD/python
export OPNUM_CUDA_LIBRARY=${OPNUM_CUDA_LIBRARY:-$PWD/cuda/libopnum_cuda.so} OPNUM_SAVED_GRAPHS=$PWD/graphs
python=$(cat python/command)

has() {
  command -v "$1" >/dev/null && return
  echo "NOT RUN: $part needs $1" >&2
  missed=1
  return 1
}

(($# > 0)) || set -- tests sanitizer python benchmark
missed=0
bin/opnum info
for part in "$@"; do
  case $part in
    tests) bin/opnum_cuda_tests --gtest_brief=1 ;;
    sanitizer)
      has compute-sanitizer || continue
      # Not the tests of refusals, which make CUDA's calls fail on purpose.
      for tool in memcheck racecheck synccheck; do
        compute-sanitizer --tool "$tool" --error-exitcode 1 \
          bin/opnum_cuda_tests --gtest_brief=1 --gtest_filter='SameBits.*:SavedGraphs.*:Streams.*'
      done
      ;;
    python)
      has "$python" || continue
      "$python" -m pytest -q bindings/python/tests/test_cuda.py
      ;;
    benchmark)
      has "$python" || continue
      "$python" benchmarks/cuda_scoreboard.py --scale "${SCALE:-4}"
      ;;
    *)
      echo "there is no part '$part'; the parts are tests, sanitizer, python and benchmark" >&2
      exit 2
      ;;
  esac
done
exit "$missed"
