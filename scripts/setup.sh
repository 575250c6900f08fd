# shellcheck shell=bash
# Shared by the other scripts: installs what is missing, and builds. Progress goes to stderr.

shopt -s inherit_errexit
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
# Those before 16 cannot compile the standard library's ranges.
clang_version=${OPNUM_CLANG_VERSION:-19}

say() { echo "opnum: $*" >&2; }

install_packages() {
  local missing=() sudo=() package
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian or Ubuntu, so install the equivalents of: $*"
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${Status}' "$package" 2>/dev/null) == *'ok installed'* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]}"
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Makes folder $1 an environment with those packages of conda-forge's, for what Debian lacks.
install_conda_packages() {
  local prefix=$1
  shift
  [[ $(cat "$prefix/packages" 2>/dev/null) != "$*" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    say "install micromamba, which is to fetch these from conda-forge: $*"
    return 1
  fi
  say "installing $* into $prefix"
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  echo "$*" >"$prefix/packages"
}

install_build_packages() {
  install_packages g++ make cmake ninja-build ccache libhwy-dev libflatbuffers-dev \
    flatbuffers-compiler libcli11-dev liblapack-dev libblas-dev zlib1g-dev libprotozero-dev "$@"
  [[ $(uname -m) != x86_64 ]] || install_packages libxbyak-dev
}

install_test_packages() {
  install_build_packages pkg-config libgtest-dev libbenchmark-dev nlohmann-json3-dev
}

# Brings the virtual environment up to date with a requirements file.
install_python_packages() {
  local stamp
  stamp=$venv/$(basename "$1")
  cmp -s "$1" "$stamp" && return
  python3 -c 'import ensurepip, os, sysconfig
assert os.path.exists(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ||
    install_packages python3-venv python3-dev
  [[ -x $venv/bin/python ]] || python3 -m venv "$venv"
  say "installing $(grep -v '^#' "$1" | xargs) into $venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$1" >&2
  cp "$1" "$stamp"
}

# Builds a CMake preset. Its output is shown only if it fails.
build() {
  local preset=$1 log=$root/build/$1.log
  shift
  [[ -d $root/build/$preset ]] || say "building in $root/build/$preset, which takes a few minutes"
  mkdir -p "$root/build"
  (cd "$root" && cmake --preset "$preset" "$@" && cmake --build --preset "$preset" -j "$(nproc)") \
    >"$log" 2>&1 || {
    cat "$log" >&2
    return 1
  }
}

install_clang() {
  install_packages {clang,llvm}-"$clang_version" {libclang-rt,libomp}-"$clang_version"-dev
}

build_with_clang() {
  install_clang
  build "$@" -DCMAKE_C_COMPILER="clang-$clang_version" -DCMAKE_CXX_COMPILER="clang++-$clang_version"
}

# Unpacks Debian's packages for processor $2 into folder $1, and leaves the system's own as they are.
unpack_packages() {
  local folder=$1 architecture=amd64 package
  [[ $2 == x86_64 ]] || architecture=arm64
  shift 2
  [[ $(cat "$folder/packages" 2>/dev/null) != "$*" ]] || return 0
  rm -rf "$folder"
  mkdir -p "$folder/lists/partial"
  local apt=(apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture"
    -o Dir::Cache="$folder" -o Dir::State::Lists="$folder/lists" -o Dir::State::status=/dev/null
    -o APT::Sandbox::User=)
  "${apt[@]}" update
  (cd "$folder" && "${apt[@]}" download "$@")
  for package in "$folder"/*.deb; do dpkg-deb --extract "$package" "$folder"; done
  echo "$*" >"$folder/packages"
}

# What cmake/Portable.cmake needs for platform $1. With glibc 2.17, Amazon Linux 2 is served too.
install_toolchain() {
  local folder=$root/build/toolchains/$1 compiler
  local packages=(libhwy-dev libflatbuffers-dev libcli11-dev libprotozero-dev)
  case $1 in
    linux-x86_64) compiler=(gxx_impl_linux-64=12 sysroot_linux-64=2.17) ;;
    linux-aarch64) compiler=(gxx_impl_linux-aarch64=14 sysroot_linux-aarch64=2.17) ;;
    windows-x86_64) compiler=(gxx_impl_win-64=13) packages+=(mingw-w64-common libz-mingw-w64-dev) ;;
    *) say "there is no platform '$1'; use linux-x86_64, linux-aarch64 or windows-x86_64" && return 2 ;;
  esac
  [[ $1 != *-x86_64 ]] || packages+=(libxbyak-dev)
  [[ $1 != linux-* ]] || packages+=(liblapack-dev libblas-dev zlib1g-dev)
  install_conda_packages "$folder" "${compiler[@]}"
  # Or else each library would look for others in this folder, wherever it is installed.
  sed -i 's/%{!static:-rpath [^}]*}//' "$folder"/lib/gcc/*/*/specs
  unpack_packages "$folder/debian" "${1#*-}" "${packages[@]}" nlohmann-json3-dev
}

# Sets `aarch64` to the command that runs a program for that processor, with Debian's libraries and JVM.
install_aarch64_system() {
  local folder=$root/build/aarch64-system
  install_packages qemu-user
  unpack_packages "$folder" aarch64 libc6 libgcc-s1 libgomp1 libstdc++6 zlib1g openjdk-17-jre-headless
  # shellcheck disable=SC2034 # the other scripts use it
  aarch64=(qemu-aarch64 -L "$folder")
}

# shellcheck disable=SC2034 # the other scripts export them
wine_settings=(WINEPREFIX="$root/build/wine" WINEDEBUG=-all LC_ALL=C.UTF-8)

# Builds for platform $1 as the packages are built.
build_portable() {
  install_java_packages
  install_toolchain "$1"
  build "$@"
}

install_python() { install_conda_packages "$root/build/python-$1" "python=$1" pip; }

install_binding() {
  install_python_packages "$root"/scripts/requirements-test.txt
  # With CMake's own names for the compilers, ccache has the library already.
  CC=${CC:-cc} CXX=${CXX:-c++} "$venv/bin/pip" install --quiet --disable-pip-version-check \
    --no-build-isolation --force-reinstall "$root"
}

install_java_packages() {
  command -v javac >/dev/null || install_packages default-jdk-headless
  command -v mvn >/dev/null || install_packages maven
  install_packages patchelf
}

# The models and arrays that the Java tests read.
write_for_java() {
  install_binding
  "$venv/bin/python" "$root/bindings/python/tests/write_for_java.py" "$root/build/java/from_python"
}

maven() { mvn --batch-mode --quiet --file "$root/bindings/java" "$@"; }

# The system's nvcc if it is CUDA 12 or later and has cuobjdump beside it, and else NVIDIA's wheels.
find_nvcc() {
  local nvcc
  for nvcc in "${CUDACXX:-}" "$(command -v nvcc)" "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc"; do
    if [[ -x ${nvcc%/*}/cuobjdump && $("$nvcc" --version) =~ release\ 1[2-9] ]]; then
      echo "$nvcc"
      return
    fi
  done
  install_python_packages "$root/scripts/requirements-cuda.txt"
  echo "$venv"/lib/python*/site-packages/nvidia/cu13/bin/nvcc
}

build_cuda() {
  install_packages libboost-context-dev
  local nvcc
  nvcc=$(find_nvcc)
  build cuda -DOPNUM_NVCC="$nvcc" -DOPNUM_CUDA_ARCHITECTURES="${OPNUM_CUDA_ARCHITECTURES:-90}"
}

pocl=$root/build/opencl-packages
llvm_spirv=$pocl/bin/llvm-spirv-$clang_version
# shellcheck disable=SC2034 # the other scripts export them
pocl_settings=(OCL_ICD_VENDORS="$pocl/etc/OpenCL/vendors" POCL_CACHE_DIR="$root/build/pocl-cache")

# Debian's PoCL reads no SPIR-V.
install_opencl_packages() {
  install_clang
  install_packages ocl-icd-opencl-dev spirv-headers
  install_conda_packages "$pocl" 'pocl-cpu>=7.1' "llvm-spirv-$clang_version"
}

build_opencl() {
  install_opencl_packages
  build opencl -DOPNUM_LLVM_VERSION="$clang_version" -DOPNUM_LLVM_SPIRV="$llvm_spirv"
}
