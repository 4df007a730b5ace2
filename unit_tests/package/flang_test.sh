#!/usr/bin/env bash
# The Fortran module and its tests, built by LLVM's Flang on an installed keel. Flang keeps closer to the standard than
# gfortran does. Usage: flang_test.sh FLANG LIBDIR
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

read -ra libraries < <(PKG_CONFIG_PATH=$2/pkgconfig pkg-config --libs keel)
for source in "$root"/bindings/fortran/src/keel{_{constants,declarations,calls,objects}.f90,_scalars.F90,.f90} \
  "$root/unit_tests/fortran/checks.f90"; do
  "$1" -c "$source"
done
for source in unit_tests/fortran/{errors_test.f90,results_test.F90} examples/solve_from_fortran.f90; do
  "$1" -DIS_COMPLEX=0 -DIS_DOUBLE=1 "$root/$source" ./*.o "${libraries[@]}" -o program
  ./program
done
