#!/usr/bin/env bash
# Results have the same bits with 1, 2 and 5 threads. Usage: thread_count_test.sh KEEL
set -euo pipefail

keel=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# Solutions have digits in every place, so that the order of a sum shows.
"$keel" solve mesh:32768 --rtol 1e-2 --precond none --rhs <(
  printf '%s\n' '%%MatrixMarket matrix array real general' '32768 1'
  seq 32768
) -o x.mtx >/dev/null

results() {
  "$keel" info mesh:100000 --json
  for op in n t; do
    "$keel" spmv powerlaw:15 --x x.mtx --op "$op" -o -
    "$keel" spmv powerlaw:15 --x x.mtx --op "$op" -o - --extended
  done
  "$keel" add mesh:32768 powerlaw:15 --alpha 0.1 -o -
  "$keel" multiply mesh:4096 powerlaw:12 -o -
  "$keel" trsm mesh:32768 --rhs x.mtx --block 2 -o -
  "$keel" solve laplace3d7:40 --precond ic0 --ordering multicolour -o -
  "$keel" solve mesh:32768 --rhs x.mtx --precond ilu0 --block 3 -o -
  "$keel" solve mesh:32768 --rhs x.mtx --precond amg -o -
  "$keel" solve fem3:14 --precond amg --block 3 -o -
  "$keel" solve fem3:10 --precond amg --amg.effort strong -o -
  "$keel" solve mesh:8192 --precond amg --amg.effort strong -o -
  "$keel" solve laplace2d:200 --solver direct -o -
  "$keel" solve laplace2d:200 --amg.threshold 2 -o -
  for solver in cg bicgstab gmres minres; do
    "$keel" solve mesh:32768 --rhs x.mtx --solver "$solver" --precond jacobi -o - --history history.csv
    cat history.csv
  done
}

for threads in 1 2 5; do
  OMP_NUM_THREADS=$threads results >"with_$threads" 2>/dev/null
  cmp with_1 "with_$threads"
done
