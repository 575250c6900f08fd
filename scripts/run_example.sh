#!/usr/bin/env bash
# Installs what is missing, builds, and runs a published model. `--model` names another, or a folder.
#
#   scripts/run_example.sh similarity [SENTENCE...]    MiniLM, from Java
#   scripts/run_example.sh resnet PHOTO...             ResNet-50, from Python
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

case ${1:-} in
  similarity)
    # shellcheck disable=SC2119
    install_build_packages
    install_java_packages
    build java
    maven --projects opnum package -DskipTests >&2
    exec java -Dfile.encoding=UTF-8 -cp "$root/bindings/java/opnum/target/opnum.jar" "$root/examples/Similarity.java" "${@:2}"
    ;;
  resnet)
    # shellcheck disable=SC2119
    install_build_packages
    install_python_packages "$root/scripts/requirements-examples.txt"
    install_binding
    exec "$venv/bin/python" "$root/examples/resnet.py" "${@:2}"
    ;;
  *)
    say "the examples are similarity and resnet"
    exit 2
    ;;
esac
