#!/usr/bin/env bash
# Takes a release from git's history into FOLDER, unless it is there, and then runs a command.
# Usage: release_test.sh COMMIT FOLDER COMMAND...
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

if [[ ! -d $2 ]]; then
  if ! git -C "$root" cat-file -e "$1^{commit}"; then
    echo "release $1 is not in the history of $root; in a shallow clone, run: git fetch --unshallow"
    # A source archive has no history, so the test is skipped. In CI that would hide a break, so it fails.
    [[ -n ${CI:-} ]] || exit 77
    exit 1
  fi
  mkdir -p "$2.part"
  git -C "$root" archive "$1" README.md docs examples unit_tests/docs/examples.cpp.in | tar -xC "$2.part"
  mv "$2.part" "$2"
fi
exec "${@:3}"
