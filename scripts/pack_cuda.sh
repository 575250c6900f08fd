#!/usr/bin/env bash
# Packs the CUDA tests and benchmark into a folder that runs on a GPU machine with no network.
#
#   scripts/pack_cuda.sh FOLDER      then, on that machine: FOLDER/run.sh
#
# OPNUM_CUDA_ARCHITECTURES picks the GPUs, as in 80 or 'release'. The default is 90.
# OPNUM_PYTHON_VERSION is that machine's Python. The default is 3.12.
set -euo pipefail
if (($# != 1)) || [[ -e $1 ]]; then
  echo "usage: $0 FOLDER, which must not exist yet" >&2
  exit 2
fi
pack=$(realpath -m "$1")
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"

version=${OPNUM_PYTHON_VERSION:-3.12}
install_test_packages
build_cuda
install_python "$version"
mkdir -p "$pack"/{bin,cuda,lib,wheels}
built=build/cuda
cp "$built"/{opnum,tests_gpu/opnum_gpu_tests} "$pack/bin"
cp "$built/libopnum_cuda.so" "$pack/cuda"
# What the tests load, but for the C and C++ libraries that every system has. cuBLAS is 500 MB, so
# that machine's own is used.
ldd "$built/tests_gpu/opnum_gpu_tests" |
  awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so/ { print $3 }' |
  xargs cp -L -t "$pack/lib"

CC=${CC:-cc} CXX=${CXX:-c++} "build/python-$version/bin/python" -m pip wheel --quiet \
  --disable-pip-version-check --wheel-dir "$pack/wheels" -Cbuild-dir="build/pack-$version" . ml_dtypes numpy pytest
echo "$version" >"$pack/wheels/python"
cp -r --parents benchmarks/{device_scoreboard,libraries,timing,workloads}.py examples/digits* \
  bindings/python/tests/{conftest.py,expressions.py,streams.py,support.py,test_devices.py} \
  bindings/python/tests/data/stateless_random.npz "$pack"
[[ ! -d ../shared/graphs ]] || cp -r ../shared/graphs "$pack"
cp scripts/run_packed_cuda.sh "$pack/run.sh"
say "packed $(du -sm "$pack" | cut -f1) MiB into $pack"
