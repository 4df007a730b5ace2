#!/usr/bin/env bash
# Under a limit on its memory, keel gives the result or says at once that memory is short. Usage: memory_test.sh KEEL
set -euo pipefail
# shellcheck source=unit_tests/tools/expect.sh
source "$(dirname "$0")/expect.sh"
export OMP_NUM_THREADS=2

# under OPTION MEGABYTES ARGUMENTS...
under() { (ulimit "$1" $(($2 * 1024)) && timeout "${patience:-60}" "${keel[@]}" "${@:3}" >printed 2>&1); }

# sweep OPTION FROM ARGUMENTS...: the limit grows until keel gives its result, which it must not do at first.
sweep() {
  local limit status
  for ((limit = $2; limit < $2 + 1000; limit += 12)); do
    status=0
    under "$1" "$limit" "${@:3}" || status=$?
    ! grep -q '^status  *singular' printed || status=0
    ((status != 0)) || break
    ((status == 2)) || fail "exit status $status under ulimit $1 of $limit MB: $(<printed)"
    grep -qE 'memory| GB' printed || fail "no cause under ulimit $1 of $limit MB: $(<printed)"
  done
  ((status == 0 && limit > $2)) || fail "exit status $status under ulimit $1 of $limit MB"
}

for option in -v -d; do
  # Below some limit the libraries cannot be loaded, and OpenBLAS may then wait for ever, before keel starts.
  low=0 least=1024
  patience=5 under "$option" "$least" solve laplace2d:100 || exit 77
  while ((least - low > 16)); do
    middle=$(((low + least) / 2))
    if patience=1 under "$option" "$middle" solve laplace2d:100; then least=$middle; else low=$middle; fi
  done
  sweep "$option" "$least" solve laplace3d7:30 --solver direct
  sweep "$option" "$least" solve powerlaw:13 --solver direct
  sweep "$option" "$least" chol laplace2d:40
  ! under "$option" $((least + 90)) solve laplace3d7:45 --solver direct || fail "the factors fit"
  grep -q 'needs .* what is free is 0\.' printed || fail "no figures in: $(<printed)"
done
