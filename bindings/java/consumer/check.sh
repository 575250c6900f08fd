#!/usr/bin/env bash
# Uses the jar $1 as a user would: in the example, and in a new Maven project that has nothing else.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../../..
mnist=$root/../shared/graphs/mnist_mlp_trained
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp -r "$here/pom.xml" "$here/src" "$work"
cp "$1" "$work/opnum.jar"
[[ $(cd "$root" && java -cp "$work/opnum.jar" examples/Digits.java) == *'[3, 1, 4, 1, 5, 9, 2, 6]'* ]]

cd "$work"
mvn --batch-mode --quiet compile
if [[ -d $mnist ]]; then
  diff <(java -cp opnum.jar:target/classes Mnist "$mnist") - <<<matches
else
  echo "skipped the MNIST graph, which is not at $mnist"
fi
