#!/usr/bin/env bash
# Spark from PyPI and Delta Lake from Maven Central. Java 17 and Maven must be there already.
set -euo pipefail

spark=3.5.10
delta=3.3.3
home="${HEDDLE_TOOLS:-$HOME/.cache/heddle}/spark"

[ -f "$home/installed-$spark-$delta" ] && exit 0
python3 -m venv --clear "$home"
"$home/bin/pip" install --quiet --disable-pip-version-check --no-compile "pyspark==$spark"
jars=$(echo "$home"/lib/python*/site-packages/pyspark/jars)
for artifact in delta-spark_2.12 delta-storage; do
  (cd "$home" && mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:2.8:copy \
    -Dartifact="io.delta:$artifact:$delta" -DoutputDirectory="$jars")
done
touch "$home/installed-$spark-$delta"
