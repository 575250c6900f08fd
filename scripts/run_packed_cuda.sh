#!/usr/bin/env bash
# Runs what scripts/pack_cuda.sh packed, as run.sh in that folder.
#
#   run.sh [PART...]      any of: tests python memcheck racecheck synccheck benchmark; by default, all
#
# Each part is stopped after 9 minutes. All need a driver and cuBLAS, the three checks NVIDIA's
# compute-sanitizer, and the benchmark SciPy. It times PyTorch too if that is installed.
set -euo pipefail
cd "$(dirname "$0")"
python=${PYTHON:-python3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# PyTorch's cuBLAS comes first, since a process can load only one. The system's loader comes last.
own=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))' 2>/dev/null || true)
export LD_LIBRARY_PATH=$PWD/lib:$own/nvidia/cu13/lib:$own/nvidia/cublas/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
LD_LIBRARY_PATH+=:${CUDA_HOME:-/usr/local/cuda}/lib64
export OPNUM_CUDA_LIBRARY=${OPNUM_CUDA_LIBRARY:-$PWD/cuda/libopnum_cuda.so} OPNUM_SAVED_GRAPHS=$PWD/graphs

limited() { timeout --verbose 9m "$@"; }

# Unpacks opnum, and those of the other wheels that this machine lacks.
with_python() {
  local wheel name
  if [[ $("$python" --version) != "Python $(<wheels/python)."* ]]; then
    echo "set PYTHON to a Python $(<wheels/python), or pack again with OPNUM_PYTHON_VERSION" >&2
    return 1
  fi
  for wheel in wheels/*.whl; do
    name=$(basename "${wheel%%-*}")
    if [[ $name == opnum ]] || ! "$python" -c "import $name" 2>/dev/null; then
      "$python" -m zipfile --extract "$wheel" "$scratch"
    fi
  done
  PYTHONPATH=$scratch${PYTHONPATH:+:$PYTHONPATH} limited "$python" -u "$@"
}

# Not the tests of refusals, which make CUDA's calls fail on purpose.
sanitize() {
  limited compute-sanitizer --tool "$1" --error-exitcode 1 \
    bin/opnum_gpu_tests cuda --gtest_brief=1 --gtest_filter="$2"
}

run() {
  local with_barriers='*.Transposes:*.Products:*Reductions:*.ShortRows:*.RunningTotals:*.Softmax'
  case $1 in
    tests) limited bin/opnum_gpu_tests cuda --gtest_brief=1 ;;
    python) with_python -m pytest -q -p no:cacheprovider bindings/python/tests/test_devices.py ;;
    memcheck) sanitize memcheck 'SameBits.*:SavedGraphs.*:Streams.*' ;;
    racecheck | synccheck) sanitize "$1" "$with_barriers" ;;
    benchmark) with_python benchmarks/device_scoreboard.py --scale "${SCALE:-4}" ;;
    *) echo "there is no part '$1'; the top of $0 lists them" >&2 && return 2 ;;
  esac
}

(($# > 0)) || set -- tests python memcheck racecheck synccheck benchmark
bin/opnum --device cuda exec negative 1 >/dev/null
bin/opnum info
failed=()
for part in "$@"; do run "$part" || failed+=("$part"); done
((${#failed[@]} == 0)) || { echo "FAILED: ${failed[*]}" >&2 && exit 1; }
