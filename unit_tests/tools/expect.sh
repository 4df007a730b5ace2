#!/usr/bin/env bash
# What the command's tests share. They work in a scratch folder, and run the command in the array `keel`.

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder" || exit
keel=("$1")

fail() {
  echo "FAILED at line ${BASH_LINENO[-2]}: $*" >&2
  exit 1
}

# expect STATUS TEXT ARGUMENTS...: keel exits with STATUS, and prints TEXT.
expect() {
  local status=0
  "${keel[@]}" "${@:3}" >printed 2>&1 || status=$?
  [[ $status == "$1" ]] || fail "exit status $status: $(<printed)"
  grep -qF -- "$2" printed || fail "no '$2' in: $(<printed)"
}

write() { printf '%s\n' "%%MatrixMarket matrix $2" "${@:3}" >"$1"; }
values_of() { tail -n +3 "$1" | xargs; }
