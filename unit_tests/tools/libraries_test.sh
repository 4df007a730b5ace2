#!/usr/bin/env bash
# keel with another build of the BLAS than the one that it was linked to.
# Usage: libraries_test.sh KEEL FOLDER [COMMAND...]. The command must pass with that BLAS too.
set -euo pipefail
# shellcheck source=unit_tests/tools/expect.sh
source "$(dirname "$0")/expect.sh"

export OMP_NUM_THREADS=2
problem=(solve laplace3d7:24 --solver direct)
"$1" "${problem[@]}" -o usual.mtx >/dev/null

export LD_LIBRARY_PATH=$2${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
if ! grep -qF "$2/" < <(ldd "$1"); then
  echo "keel loads nothing from $2"
  exit 77
fi

# The determinant is the product of the grid's eigenvalues.
logdet=$(awk 'BEGIN { for (i = 1; i <= 24; i++) e[i] = 2 - 2 * cos(i * atan2(0, -1) / 25)
                      for (i in e) for (j in e) for (k in e) sum += log(e[i] + e[j] + e[k]); printf "%.12f", sum }')
for _ in {1..12}; do
  expect 0 "\"logdet\":${logdet:0:11}" "${problem[@]}" --json -o x.mtx
  cmp usual.mtx x.mtx || fail "x depends on the BLAS"
done
"${@:3}"
