#!/bin/sh
# Runs C++ Taskflow beside the engine, in turn on each graph, kind of kernel and count
# of workers whose name matches PATTERN. The output suits `benchstat -col /impl`.
#
#   bench/taskflow/run.sh [ROUNDS [MILLISECONDS [PATTERN]]]
#
# Needs Go and a C++20 compiler ($CXX). Taskflow's headers come from
# $TASKFLOW_PREFIX/include, or else from conda-forge through micromamba.
set -eu
rounds=${1:-10}
milliseconds=${2:-500}
pattern=${3:-.}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

prefix=${TASKFLOW_PREFIX:-$scratch/taskflow}
if [ -z "${TASKFLOW_PREFIX:-}" ]; then
	if ! command -v micromamba >/dev/null; then
		echo "run.sh: install micromamba, or set TASKFLOW_PREFIX to a Taskflow installation" >&2
		exit 2
	fi
	micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge 'taskflow=4' >&2
fi

root=$(dirname "$0")/../..
"${CXX:-c++}" -std=c++20 -O3 -DNDEBUG -pthread -I "$prefix/include" -o "$scratch/peer" "$root/bench/taskflow/peer/workers.cpp"
go -C "$root" build -o "$scratch/describe" ./bench/taskflow
go -C "$root" test -c -o "$scratch/engine.test" ./bench/taskflow

TURNS_PER_MS=$("$scratch/describe" turns)
export TURNS_PER_MS
names=$("$scratch/describe" | grep -e "$pattern")
for _ in $(seq "$rounds"); do
	for name in $names; do
		"$scratch/engine.test" -test.run '^$' -test.bench "Workers/$name" -test.cpu 2 -test.benchtime "${milliseconds}ms"
		"$scratch/describe" "$name" | "$scratch/peer" "BenchmarkWorkers/$name/impl=taskflow-2" "$milliseconds"
	done
done
