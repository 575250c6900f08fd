#!/usr/bin/env bash
# Installs what is missing, builds, and runs the example. Arguments go to the opnum command instead.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

# shellcheck disable=SC2119
install_build_packages
build release
if (($# == 0)); then
  say "reading eight noisy seven-segment digits with examples/digits.fb"
  set -- run "$root/examples/digits.fb" -i "images=$root/examples/digits_images.npy" -o digits
fi
exec "$root/build/release/opnum" "$@"
