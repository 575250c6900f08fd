#!/usr/bin/env bash
# Packs the CUDA tests and benchmark into a folder that runs on a GPU machine with no network.
#
#   scripts/pack_cuda.sh FOLDER      then, on that machine: FOLDER/run.sh
#
# OPNUM_CUDA_ARCHITECTURES picks the GPUs, as in 80 or 'release'. The default is 90.
set -euo pipefail
if (($# != 1)) || [[ -e $1 ]]; then
  echo "usage: $0 FOLDER, which must not exist yet" >&2
  exit 2
fi
pack=$(realpath -m "$1")
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"

install_test_packages
build_cuda
install_binding
mkdir -p "$pack"/{bin,cuda,lib,python}
built=build/cuda
cp "$built"/{opnum,tests_cuda/opnum_cuda_tests} "$pack/bin"
cp "$built/libopnum_cuda.so" "$pack/cuda"

# What a program loads, but for the C and C++ libraries that every system has.
libraries_of() {
  ldd "$1" | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so/ { print $3 }'
}
libraries_of "$built/tests_cuda/opnum_cuda_tests" | xargs cp -L -t "$pack/lib"
# cuBLAS stays off the search path, where it would take the place of PyTorch's own.
libraries_of "$built/libopnum_cuda.so" | xargs cp -L -t "$pack/cuda"

"$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile --target "$pack/python" \
  flatbuffers ml_dtypes numpy pytest scipy
cp -r "$("$venv/bin/python" -c 'import opnum; print(opnum.__path__[0])')" "$pack/python"
"$venv/bin/python" -c 'import sys; print("python%d.%d" % sys.version_info[:2])' >"$pack/python/command"
cp -r --parents benchmarks/{cuda_scoreboard,libraries,timing,workloads}.py bindings/python/tests examples "$pack"
[[ ! -d ../shared/graphs ]] || cp -r ../shared/graphs "$pack"
cp scripts/run_packed_cuda.sh "$pack/run.sh"
say "packed $(du -sh "$pack" | cut -f1) into $pack"
