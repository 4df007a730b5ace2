#!/usr/bin/env bash
# Runs `keel solve` under a launcher. Usage: command_test.sh KEEL MPIEXEC
set -euo pipefail
# shellcheck source=unit_tests/tools/expect.sh
source "$(dirname "$0")/../tools/expect.sh"

write diagonal.mtx 'coordinate real symmetric' '2 2 2' '1 1 2' '2 2 4'
write v.mtx 'array real general' '2 1' 6 2
write zero.mtx 'coordinate real general' '3 3 3' '1 1 1' '2 2 1' '3 3 0'
write short.mtx 'coordinate real general' '2 2 2' '1 1 1' '2 2'
alone=$("$1" solve laplace2d:50 --precond jacobi --json | grep -o '"iterations":[0-9]*,')

keel=("$2" -n 3 "$1")
expect 0 "$alone" solve laplace2d:50 --precond jacobi --json
[[ $(wc -l <printed) == 1 ]] || fail "more than one rank spoke: $(<printed)"
expect 0 converged solve - --rhs v.mtx -o x.mtx <diagonal.mtx
[[ $(values_of x.mtx) == '3 0.5' ]] || fail "x is $(values_of x.mtx)"
expect 0 converged solve fem3:6 --precond ic0 --block 3 --solver gmres --history history.csv
alone=$("$1" solve laplace2d:100 --precond amg --json | grep -o '"iterations":[0-9]*,')
expect 0 "$alone" solve laplace2d:100 --precond amg --json
printf '2 6\n4 12\n' >sides.txt
expect 0 converged solve diagonal.mtx --rhs sides.txt -o x.mtx
[[ $(values_of x.mtx) == '1 1 3 3' ]] || fail "x is $(values_of x.mtx)"
write free.mtx 'coordinate real symmetric' '2 2 3' '1 1 1' '2 1 -1' '2 2 1'
expect 0 'lies in the null space' solve free.mtx --rhs v.mtx --null-space constant
expect 2 'whole matrix on one rank' solve diagonal.mtx --solver direct

# A path whose nodes are scattered is partitioned anew, and x and errors still come in the file's order.
scattered() {
  awk -v zero="$1" 'BEGIN { n = 4000; print "%%MatrixMarket matrix coordinate real general"; print n, n, 3 * n - 2
    for (k = 0; k < n; ++k) {
      i = k * 1777 % n + 1; j = (k + 1) * 1777 % n + 1; print i, i, i == zero ? 0 : 3
      if (k + 1 < n) { print i, j, -1; print j, i, -1 }
    } }'
}
scattered 0 >scattered.mtx
seq 4000 >b.txt
expect 0 converged solve scattered.mtx --rhs b.txt --precond amg --rtol 1e-10 -o x.mtx
"$1" solve scattered.mtx --rhs b.txt --x0 x.mtx --precond jacobi --json | grep -q '"iterations":0,' || fail "x is not in the file's order"
scattered 1234 >scattered.mtx
expect 1 'row 1233 (counted from 0)' solve scattered.mtx --precond jacobi
expect 1 'row 2 (counted from 0)' solve zero.mtx --precond jacobi
write saddle.mtx 'coordinate real symmetric' '3 3 4' '1 1 2' '2 2 2' '3 1 1' '3 2 1'
expect 0 converged solve saddle.mtx -o x.mtx
[[ $(values_of x.mtx | xargs printf '%.6f ') == '1.000000 1.000000 1.000000 ' ]] || fail "x is $(values_of x.mtx)"
expect 0 '"preconditioner":"amg"' solve laplace2d:100 --json
expect 2 'short.mtx:4: ' solve short.mtx
expect 2 'would overwrite' solve diagonal.mtx --history diagonal.mtx
expect 2 'only solve' info diagonal.mtx
