#!/usr/bin/env bash
# Each line of a manual that runs the keel command succeeds. Usage: commands_test.sh KEEL ROOT
set -euo pipefail
# shellcheck source=unit_tests/tools/expect.sh
source "$(dirname "$0")/../tools/expect.sh"

PATH=$(dirname "$1"):$PATH
keel add laplace2d:20 laplace2d:20 -o A.mtx
keel spmv A.mtx -o b.mtx
cp b.mtx x.mtx
gzip -k A.mtx

# shellcheck disable=SC2016 # these are Markdown's fences
sed -nE '/^```sh$/,/^```$/{s/^\.\/dev run /keel /; /(^|\| )keel /p;}' "$2/README.md" "$2"/docs/*.md >commands
[[ -s commands ]] || fail "the manual shows no command"
bash -exo pipefail commands
