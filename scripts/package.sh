#!/usr/bin/env bash
# Leaves in dist/ the source distribution, the wheels, and the jars with their POMs, sources and Javadoc.
#
#   scripts/package.sh [PLATFORM...]      by default linux-x86_64 linux-aarch64 windows-x86_64
#
# OPNUM_PYTHON_VERSIONS picks the wheels. That of 3.12 serves all later versions.
# OPNUM_REPOSITORY is the public address of the sources, which Maven Central wants in each POM.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
cd "$root"

quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2 && false; }
}

# For platform $1 and Python $2. The library's objects come from ccache.
build_wheel() {
  local platform=$1 version=$2 processor=${1#*-} folder=build/wheel-$1-$2 suffix openmp
  suffix=cpython-${version/./}-$processor-linux-gnu
  [[ $version == 3.1[01] ]] || suffix=abi3
  say "building the wheel for $platform and Python $version"
  install_python "$version"
  rm -f "$folder"/*.whl
  _PYTHON_HOST_PLATFORM=$platform SETUPTOOLS_EXT_SUFFIX=.$suffix.so \
    quietly "build/python-$version/bin/python" -m pip wheel --no-deps --wheel-dir "$folder" -Cbuild-dir="$folder" \
    -Ccmake.define.OPNUM_PLATFORM="$platform" -Ccmake.define.CMAKE_TOOLCHAIN_FILE="$root/cmake/Portable.cmake" .
  # This adds the toolchain's OpenMP, checks what the wheel needs of a system, and names it accordingly.
  openmp=$("build/toolchains/$platform/bin/$processor-conda-linux-gnu-g++" -print-file-name=libgomp.so.1)
  PATH=$venv/bin:$PATH AUDITWHEEL_LD_LIBRARY_PATH=${openmp%/*} \
    quietly auditwheel repair --plat auto --wheel-dir dist "$folder"/*.whl
}

build_jars() {
  local module
  # Maven would leave the libraries of earlier builds in the jar.
  rm -rf bindings/java/opnum/target
  maven package -Prelease -DskipTests --projects opnum,opnum-nd4j --also-make \
    -Dopnum.native="$root/build/packaged" -Dopnum.repository="${OPNUM_REPOSITORY:-}"
  for module in opnum opnum-nd4j; do
    cp bindings/java/$module/target/$module{.jar,.pom,-sources.jar,-javadoc.jar} dist
  done
  # Nor may later builds find these.
  rm -rf bindings/java/opnum/target
  [[ -n ${OPNUM_REPOSITORY:-} ]] || say "to publish the jars, set OPNUM_REPOSITORY: their POMs have no address"
}

(($# > 0)) || set -- linux-x86_64 linux-aarch64 windows-x86_64
install_build_packages
install_python_packages scripts/requirements-package.txt
rm -rf dist build/packaged
quietly "$venv/bin/python" -m build --sdist --outdir dist
for platform in "$@"; do
  build_portable "$platform" -DOPNUM_BUILD_TESTS=OFF
  cp -r "build/$platform/java/." build/packaged
  [[ $platform == linux-* ]] || continue
  for version in ${OPNUM_PYTHON_VERSIONS:-3.10 3.11 3.12}; do build_wheel "$platform" "$version"; done
done
build_jars
du -h dist/*
