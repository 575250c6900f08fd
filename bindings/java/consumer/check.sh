#!/usr/bin/env bash
# Uses the jar $1 as a user would: in the example, in the manual's code, and in a new Maven project that has nothing else.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../../..
mnist=$root/../shared/graphs/mnist_mlp_trained
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp -r "$here/pom.xml" "$here/src" "$work"
cp "$1" "$work/opnum.jar"
[[ $(cd "$root" && java -cp "$work/opnum.jar" examples/Digits.java) == *'[3, 1, 4, 1, 5, 9, 2, 6]'* ]]

# They have 6 and 5 different tokens, and share 4.
[[ $(LC_ALL=C.UTF-8 java -cp "$work/opnum.jar" "$root/examples/Similarity.java" \
  --model "$root/build/java/from_python/embedder" 'Cafés open!' 'cafe closed!') == *'0.730  cafe closed!' ]]

cp -r "$root/examples" "$work"
cd "$work"
{
  echo 'import java.nio.file.*; import java.util.*; import org.opnum.*;'
  echo "class Manual { public static void main(String[] arguments) {"
  "$root/tests_cpu/install/manual_code.sh" java "$root"/{README,docs/*}.md
  echo '} }'
} >Manual.java
[[ $(java -cp opnum.jar Manual.java) == *'[3, 1, 4, 1, 5, 9, 2, 6]'* ]]

mvn --batch-mode --quiet compile
if [[ -d $mnist ]]; then
  diff <(java -cp opnum.jar:target/classes Mnist "$mnist") - <<<matches
else
  echo "skipped the MNIST graph, which is not at $mnist"
fi
