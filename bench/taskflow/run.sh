#!/bin/sh
# Runs C++ Taskflow beside the engine on qwen3-decode, with 1 and 2 workers, in
# alternating rounds. The output suits `benchstat -col /impl`.
#
#   bench/taskflow/run.sh [ROUNDS [MILLISECONDS]]
#
# Needs Go and a C++20 compiler ($CXX). Taskflow's headers come from
# $TASKFLOW_PREFIX/include, or else from conda-forge through micromamba.
set -eu
rounds=${1:-10}
milliseconds=${2:-500}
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
"${CXX:-c++}" -std=c++20 -O3 -DNDEBUG -pthread -I "$prefix/include" -o "$scratch/decode" "$root/bench/taskflow/peer/decode.cpp"
go -C "$root" run ./bench/taskflow >"$scratch/layer"
go -C "$root" test -c -o "$scratch/engine.test" ./runtime/engine

for _ in $(seq "$rounds"); do
	"$scratch/engine.test" -test.run '^$' -test.bench '^BenchmarkWorkers$' -test.cpu 2 -test.benchtime "${milliseconds}ms"
	"$scratch/decode" -2 "$milliseconds" <"$scratch/layer"
done
