#!/usr/bin/env bash
# Runs the keel command as a user would. Usage: command_test.sh KEEL
set -euo pipefail
# shellcheck source=unit_tests/tools/expect.sh
source "$(dirname "$0")/expect.sh"

write A.mtx 'coordinate real general' '2 3 3' '1 1 3' '1 3 4' '2 2 12'
write diagonal.mtx 'coordinate real symmetric' '2 2 2' '1 1 2' '2 2 4'
write upper.mtx 'coordinate real general' '2 2 3' '1 1 2' '1 2 1' '2 2 4'
write swap.mtx 'coordinate pattern symmetric' '2 2 1' '2 1'
write infinite.mtx 'coordinate real general' '1 1 1' '1 1 inf'
write short.mtx 'coordinate real general' '2 2 2' '1 1 1' '2 2'
write vast.mtx 'coordinate real general' '2000000000 1 1000000000000'
write v.mtx 'array real general' '2 1' 6 2

expect 0 '{"rows":2,"cols":3,"nnz":3,"field":"real","symmetry":"general","frobenius":13.0}' info A.mtx --json
expect 0 '"nnz":3' info - --json <A.mtx
expect 0 '"frobenius":"inf"' info infinite.mtx --json
expect 0 '|# #|' info A.mtx
expect 0 '"nnz":33' info laplace2d:3 --json

expect 0 norm2 spmv A.mtx -o y.mtx --extended
[[ $(values_of y.mtx) == '7 12' ]] || fail "A x is $(values_of y.mtx)"
expect 0 norm2 spmv A.mtx --op t --x v.mtx -o y.mtx
[[ $(values_of y.mtx) == '18 24 24' ]] || fail "A^T x is $(values_of y.mtx)"

expect 0 '{"rows":2,"cols":2,"nnz":4}' add upper.mtx - --alpha 2 --beta -3 -o C.mtx --json <swap.mtx
[[ $(values_of C.mtx) == '1 1 4 1 2 -1 2 1 -3 2 2 8' ]] || fail "the sum is $(values_of C.mtx)"
expect 2 'A.cols() is 3 but B.cols() is 2' add A.mtx upper.mtx
expect 2 'must be finite' add A.mtx A.mtx --alpha nan
expect 2 'only one input' add - -

expect 0 '{"rows":2,"cols":2,"nnz":3}' multiply upper.mtx - -o C.mtx --json <swap.mtx
[[ $(values_of C.mtx) == '1 1 1 1 2 2 2 1 4' ]] || fail "the product is $(values_of C.mtx)"
expect 0 '{"rows":2,"cols":3,"nnz":3}' multiply swap.mtx A.mtx --json
expect 2 'A.cols() is 3 but B.rows() is 2' multiply A.mtx upper.mtx
expect 2 'only one input' multiply - -

expect 0 '"solver":"cg","preconditioner":"jacobi","status":"converged","iterations":1' \
  solve diagonal.mtx --rhs v.mtx -o x.mtx --history history.csv --precond jacobi --json
[[ $(values_of x.mtx) == '3 0.5' ]] || fail "x is $(values_of x.mtx)"
[[ $(cut -d, -f1,3 history.csv | xargs) == 'iteration,relative_residual 0,1 1,0' ]] || fail "$(<history.csv)"
expect 0 '"iterations":0' solve diagonal.mtx --rhs v.mtx --x0 x.mtx --precond jacobi --json
expect 0 '"solver":"bicgstab"' solve upper.mtx --precond jacobi --json
expect 0 converged solve swap.mtx --precond none
expect 1 '"status":"iteration_limit","iterations":3' solve laplace2d:30 --precond jacobi --max-iterations 3 --json
expect 1 '"status":"non_finite"' solve infinite.mtx --json

write indefinite.mtx 'coordinate real symmetric' '4 4 8' '1 1 3' '2 1 -2' '4 1 2' '2 2 3' '3 2 -2' '3 3 3' '4 3 -2' '4 4 3'
write ones.mtx 'coordinate pattern symmetric' '2 2 3' '1 1' '2 1' '2 2'
expect 0 '"solver":"gmres","preconditioner":"ilu0","status":"converged","iterations":1' \
  solve upper.mtx --solver gmres --precond ilu0 --json
expect 0 '"iterations":1' solve swap.mtx --precond block-jacobi --block 2 --json
expect 0 '"iterations":1' solve laplace2d:5 --precond ic0 --block 13 --json
expect 0 '"shift":0.0,' solve laplace2d:9 --precond ic0 --ordering multicolour --json
expect 0 '"shift":0.256,' solve indefinite.mtx --precond ic0 --json
expect 1 'row 1 (counted from 0) has a singular pivot' solve ones.mtx --precond ilu0
expect 1 'keel chooses them' solve laplace2d:30 --precond jacobi --max-iterations 3
expect 2 'ilu0 does not' solve upper.mtx --precond ic0
expect 2 'row 0 (counted from 0) has no diagonal' solve swap.mtx --precond ilu0
expect 2 'restart' solve upper.mtx --restart 0

write spd.mtx 'coordinate real symmetric' '2 2 3' '1 1 4' '2 1 2' '2 2 5'
write long.mtx 'coordinate real symmetric' '90000000 90000000 0'
expect 0 '{"info":0,"logdet":2.77258872223978' chol spd.mtx -o L.mtx --json
[[ $(values_of L.mtx) == '2 1 0 2' ]] || fail "L is $(values_of L.mtx)"
expect 0 '"residual":0.0' chol spd.mtx --upper -o U.mtx --json
[[ $(values_of U.mtx) == '2 0 1 2' ]] || fail "U is $(values_of U.mtx)"
expect 1 '{"info":1,"logdet":"nan"' chol swap.mtx -o L.mtx --json
[[ $(values_of L.mtx) == '2 1 0 2' ]] || fail 'a failed factorisation replaced the old file'
write sides.mtx 'array real general' '2 2' 8 12 -2 3
for triangle in --json --upper; do
  expect 0 'relative_residual' chol spd.mtx --rhs sides.mtx "$triangle" -o X.mtx
  [[ $(values_of X.mtx) == '1 2 -1 1' ]] || fail "X is $(values_of X.mtx)"
done
write three.mtx 'array real general' '3 1' 1 2 3
write unknown.mtx 'array real general' '2 1' 1 nan
expect 2 '--rhs' chol spd.mtx --rhs three.mtx -o X.mtx
expect 1 'no finite solution' chol spd.mtx --rhs unknown.mtx -o X.mtx
[[ $(values_of X.mtx) == '1 2 -1 1' ]] || fail 'a failed solve replaced the old file'
expect 2 'entry (1, 2) is not the conjugate' chol upper.mtx
expect 2 'square' chol A.mtx
expect 2 'too large' chol long.mtx

expect 0 '{"zero_pivot":null,"residual":0.0' trsm upper.mtx --upper --rhs v.mtx -o t.mtx --json
[[ $(values_of t.mtx) == '2.75 0.5' ]] || fail "the upper solve gave $(values_of t.mtx)"
expect 0 '"residual":0.0' trsm upper.mtx --upper --unit --op t --rhs v.mtx -o t.mtx --block 2 --json
[[ $(values_of t.mtx) == '6 -4' ]] || fail "the transposed solve gave $(values_of t.mtx)"
expect 0 '"zero_pivot":null' trsm laplace2d:5 --block 4 --json
expect 1 '"zero_pivot":0' trsm swap.mtx --json
expect 2 '--block' trsm upper.mtx --block 0

expect 2 'short.mtx:4: ' info short.mtx
expect 2 'vast.mtx:2: ' info vast.mtx
expect 2 'absent.mtx: ' info absent.mtx
expect 2 'neither a file nor a generator' info laplace4d:3
expect 2 'square' solve A.mtx
expect 2 'keel chooses them' solve swap.mtx --precond jacobi
expect 2 '--x v.mtx is 2 x 1' spmv A.mtx --x v.mtx
expect 2 'rtol' solve diagonal.mtx --rtol -1
expect 2 'no folder' solve diagonal.mtx -o absent/x.mtx
expect 2 'subcommand'

(ulimit -f 8 && expect 2 x.mtx solve laplace2d:100 -o x.mtx)
[[ $(values_of x.mtx) == '3 0.5' ]] || fail 'a failed write damaged the old file'
[[ $("${keel[@]}" spmv laplace2d:300 -o - 2>&1 >/dev/full) == *'No space left'* ]] || fail 'a full disk went unnamed'
[[ $({ "${keel[@]}" spmv laplace2d:300 -o - | true; } 2>&1) == *'Broken pipe'* ]] || fail 'a closed pipe went unnamed'
