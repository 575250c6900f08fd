#!/usr/bin/env bash
# Types the manual's shell commands in a new clone. The other parts run those of the README, command.md and testing.md.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../../scripts/setup.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# What the pages take their reader to have. The emulator stands in for a GPU.
install_java_packages
install_opencl_packages
build_cuda
install_python 3.12
git clone --quiet "$root" "$work/clone"
python3 -m venv "$work/venv"
"$venv/bin/python" -c "import PIL.Image; PIL.Image.radial_gradient('L').save('$work/clone/photo.jpg')"
CUDACXX=$(find_nvcc)
export CUDACXX PATH=$work/venv/bin:$PATH:$pocl/bin CC=${CC:-cc} CXX=${CXX:-c++} PYTHON=$root/build/python-3.12/bin/python

cd "$work/clone"
(($# > 0)) || set -- c java clusters onnx opencl cuda
for page in "$@"; do
  say "docs/$page.md"
  commands=$(tests_cpu/install/manual_code.sh sh "docs/$page.md")
  commands=${commands//\~/$work}
  OPNUM_CUDA_LIBRARY=$work/clone/build/cuda/tests_cuda/libopnum_cuda_emulated.so \
    bash -ec "${commands/FOLDER\/run.sh/FOLDER/run.sh tests python}"
done
