#!/usr/bin/env bash
# Installs what is missing, builds, and runs examples/spark on two executor processes on loopback.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

# shellcheck disable=SC2119
install_build_packages
install_java_packages
build java
maven --projects opnum package -DskipTests >&2
example=$root/examples/spark
[[ -d $example/target/spark ]] || say "fetching Spark"
mvn --batch-mode --quiet --file "$example" package >&2

export SPARK_HOME=$example/target/spark SPARK_SCALA_VERSION=2.13
export SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1
log=$example/target/spark.log
say "scoring on two executors; Spark's log is $log"
cd "$example/target"
# This is spark-submit. No task starts until both executors have joined. So short a job does not
# repay the optimizing compiler.
java -XX:TieredStopAtLevel=1 --add-opens=java.base/{java.nio,sun.nio.ch}=ALL-UNNAMED \
  -cp "$SPARK_HOME/jars/*" org.apache.spark.deploy.SparkSubmit \
  --master 'local-cluster[2,1,1024]' \
  --conf spark.cores.max=2 \
  --conf spark.scheduler.minRegisteredResourcesRatio=1 \
  --conf spark.scheduler.maxRegisteredResourcesWaitingTime=120s \
  --conf spark.ui.enabled=false \
  --conf spark.executor.extraJavaOptions=-XX:TieredStopAtLevel=1 \
  --conf spark.executorEnv.OPNUM_NUM_THREADS=1 \
  --jars "$root/bindings/java/opnum/target/opnum.jar" \
  --class ScoreDigits score-digits.jar "$root/examples" 2>"$log" || {
  tail -n 40 "$log" >&2
  exit 1
}
