#!/usr/bin/env bash
# `keel solve` where it could mislead or lose work. Usage: solve_test.sh KEEL
# The cases on real matrices run if KEEL_TEST_DATA is set.
set -euo pipefail
# shellcheck source=unit_tests/tools/expect.sh
source "$(dirname "$0")/expect.sh"

# holds CONDITION KEY: the last JSON's value at KEY, as v, meets an awk condition.
holds() {
  local value
  value=$(grep -o "\"$2\":[^,}]*" printed | cut -d: -f2)
  awk -v v="$value" "BEGIN { exit !(v != \"\" && $1) }" || fail "$2 is '$value', and not $1: $(<printed)"
}

write penalty.mtx 'coordinate real symmetric' '4 4 7' '1 1 1e12' '2 1 -1' '2 2 2' '3 2 -1' '3 3 2' '4 3 -1' '4 4 1e12'
write penalty_b.mtx 'array real general' '4 1' 1e12 0 0 4e12
expect 0 converged solve penalty.mtx --rhs penalty_b.mtx --precond jacobi --scaled=false --json
holds 'v > 0.1' scaled_residual
expect 0 converged solve penalty.mtx --rhs penalty_b.mtx --precond jacobi -o x.mtx --json
holds 'v < 1e-8' scaled_residual
[[ $(wc -l <printed) == 1 && $(values_of x.mtx | xargs printf '%.6f ') == '1.000000 2.000000 3.000000 4.000000 ' ]] ||
  fail "x is $(values_of x.mtx): $(<printed)"

write free.mtx 'coordinate real symmetric' '2 2 3' '1 1 1' '2 1 -1' '2 2 1'
write singular.mtx 'coordinate real symmetric' '2 2 3' '1 1 1' '2 1 2' '2 2 4'
expect 0 'b, which is A times ones, is zero' solve free.mtx --json
holds 'v == 1' error
expect 0 'yet x is off by 0.5' solve singular.mtx --precond jacobi
expect 0 '"rhs":"A times ones"' solve laplace2d:10 --json
holds 'v < 1e-6' error

expect 1 '"iterations":10,' solve laplace2d:30 --precond none --max-iterations 010 --json
expect 2 'the choices are auto, cg' solve laplace2d:3 --solver lu

write infinite.mtx 'coordinate real general' '1 1 1' '1 1 inf'
write near.mtx 'coordinate real general' '2 2 4' '1 1 4' '1 2 2.0000000000000004' '2 1 2' '2 2 5'
write far.mtx 'coordinate real general' '2 2 4' '1 1 4' '1 2 2.00004' '2 1 2' '2 2 4'
expect 1 'no finite factor' chol infinite.mtx -o L.mtx
[[ ! -e L.mtx ]] || fail 'a factor that is not finite was saved'
expect 0 '"logdet":2.77258872223978' chol near.mtx --json
expect 0 '"solver":"cg"' solve near.mtx --precond ic0 --json
expect 2 'they differ by 1e-05' chol far.mtx

write saddle.mtx 'coordinate real symmetric' '3 3 4' '1 1 2' '2 2 2' '3 1 1' '3 2 1'
expect 0 converged solve saddle.mtx --json
holds 'v < 1e-15' error

expect 0 'operator complexity 1.' solve laplace2d:60 --precond amg
expect 0 '"solver":"cg","preconditioner":"amg","status":"converged"' solve laplace2d:60 --precond amg --json
holds 'v >= 3' levels
holds 'v > 1 && v < 1.6' operator_complexity
holds 'v < 16' iterations
expect 1 'the iteration limit was reached' solve laplace2d:100 --max-iterations 3
expect 1 'row 2 (counted from 0) has a diagonal entry that is zero' solve saddle.mtx --precond amg
for node in {0..124}; do echo "$((node % 5)) $((node / 5 % 5)) $((node / 25))"; done >xyz.txt
expect 0 converged solve fem3:5 --precond amg --coordinates xyz.txt --json
expect 2 'is 125 x 3, which suits 375 rows' solve fem3:6 --precond amg --coordinates xyz.txt
expect 2 'would be ignored' solve fem3:5 --precond ilu0 --coordinates xyz.txt
# A plane mesh, as a mesher writes it.
printf 'x,y,z\n0,0,0\n1,0,0\n' >plane.csv
expect 0 converged solve laplace2d:2 --precond amg --coordinates plane.csv
printf 'x,y,z\n0,0,0\n1,1,1\n' >solid.csv
expect 2 'is 2 x 3, which suits 6 rows' solve laplace2d:2 --precond amg --coordinates solid.csv

expect 0 '"factorisation":"lu"' solve laplace2d:10 --direct.kind lu --json
expect 0 '"levels":1,' solve --amg.full-precision laplace2d:20 --precond amg --amg.direct-rows=400 --json
expect 0 converged solve --inner.rtol 0.1 laplace2d:20 --precond inner --inner.precond amg --inner.amg.full-precision
expect 2 'the choices are --amg.block' solve laplace2d:10 --amg.treshold 1
expect 2 'restart would be ignored' solve laplace2d:10 --solver cg --restart 5
# The command speaks before it factors, so it need not be waited for.
coproc factoring { exec "${keel[@]}" solve laplace3d7:62 --solver direct --direct.kind lu 2>&1; }
read -r notice <&"${factoring[0]}"
kill %1
[[ $notice == 'factoring A by lu: '*' GB and '*' flops'* || $notice == *'what is free is'* ]] || fail "it said: $notice"

expect 0 '"factorisation":"ldl","factor_entries":6,"inertia":[2,1,0],"logdet":1.38629436111989' solve saddle.mtx --solver direct --json
holds 'v < 1e-15' error
expect 0 '"solver":"minres"' solve saddle.mtx --solver minres --precond none --json
expect 0 '"reason":"A is large' solve laplace2d:100 --json
expect 0 converged solve fem3:5 --coordinates xyz.txt
expect 1 'keel chooses them' solve laplace2d:30 --precond jacobi --max-iterations 3
expect 2 'keel chooses them' solve saddle.mtx --precond ilu0
echo 3 -1 >off.txt
expect 1 'singular: row ' solve singular.mtx --rhs off.txt --solver direct -o x.mtx
[[ $(values_of x.mtx) == '0 0' ]] || fail "x is $(values_of x.mtx)"
expect 0 'A is singular, or too ill-conditioned' solve singular.mtx --solver direct
write lower.mtx 'coordinate real general' '2 2 3' '1 1 2' '2 1 1' '2 2 -3'
expect 0 '"factorisation":"ldl"' solve lower.mtx --mirror symmetric --json
holds 'v < 1e-14' error
echo 2 -1 >null.txt
expect 0 "0.447214 of b's norm lies in the null space" solve free.mtx --rhs off.txt --null-space constant -o x.mtx
[[ $(values_of x.mtx | xargs printf '%.6f ') == '1.000000 -1.000000 ' ]] || fail "x is $(values_of x.mtx)"
expect 0 converged solve singular.mtx --rhs off.txt --null-space null.txt --solver direct
expect 2 'would overwrite' solve singular.mtx --null-space null.txt -o null.txt
expect 2 '--null-space' solve saddle.mtx --null-space null.txt

write pair.mtx 'coordinate real general' '2 2 2' '1 1 2' '2 2 4'
printf '2 4 0\n4 12 0\n' >sides.txt
expect 0 converged solve pair.mtx --rhs sides.txt -o x.mtx
[[ $(values_of x.mtx) == '1 1 2 3 0 0' ]] || fail "x is $(values_of x.mtx)"
expect 0 '"iterations":0' solve pair.mtx --precond jacobi --rhs sides.txt --x0 x.mtx --json
expect 2 '--x0 has 3 columns, and b has 1' solve pair.mtx --x0 x.mtx

[[ -n ${KEEL_TEST_DATA:-} ]] || exit 0
real=$KEEL_TEST_DATA/matrices traps=$KEEL_TEST_DATA/traps
expect 1 '"status":"diverged"' solve "$real/west0479.mtx" --solver bicgstab --precond none --json
holds 'v < 5000' iterations
holds 'v <= 1' relative_residual
expect 0 converged solve "$traps/saddle.mtx" --rhs "$traps/saddle_b.mtx"

expect 0 converged solve "$real/plsk1919.mtx" --precond none --solver gmres --restart 500 --scaled=false --rtol 1e-3 -o guess.mtx
expect 1 'not converged' solve "$real/plsk1919.mtx" --solver bicgstab --precond none --scaled=false --x0 guess.mtx --json
holds 'v <= 1e-3' relative_residual
for method in cg bicgstab 'gmres --restart 500'; do
  # shellcheck disable=SC2086 # the method may bring an option
  expect 1 'not converged' solve "$traps/neumann.mtx" --rhs "$traps/neumann_b_off.mtx" --precond jacobi --solver $method --json
  holds 'v < 2e-4' relative_residual
done
expect 0 converged solve "$real/cryg2500.mtx" --json
holds 'v < 1e-3' error
expect 0 '"logdet":5.5516738287119' chol "$traps/nearsym.mtx" --json
expect 0 converged solve "$traps/penalty.mtx" --rhs "$traps/penalty_b.mtx" --precond jacobi -o x.mtx
[[ $(values_of x.mtx | cut -d' ' -f25) == 1.489795* ]] || fail "x is $(values_of x.mtx)"
expect 0 converged solve "$traps/neumann.mtx" --rhs "$traps/neumann_b.mtx" --precond amg --json
holds 'v < 20' iterations
expect 0 '"solver":"cg"' solve "$traps/neglap.mtx" --rhs "$traps/lap_b.mtx" --precond amg --json
holds 'v < 20' iterations
expect 0 '"factorisation":"lu"' solve "$real/west0479.mtx" --json
expect 0 converged solve "$traps/penalty.mtx" --rhs "$traps/penalty_b.mtx" -o x.mtx
[[ $(values_of x.mtx | cut -d' ' -f25) == 1.489795* ]] || fail "x is $(values_of x.mtx)"
expect 0 'lies in the null space' solve "$traps/neumann.mtx" --rhs "$traps/neumann_b_off.mtx" --null-space constant
expect 1 '"status":"singular"' solve "$traps/neumann.mtx" --rhs "$traps/neumann_b_off.mtx" --solver direct --json
