#!/usr/bin/env bash
# How ./dev chooses a GPU's architecture, with stand-ins for the vendors' tools. Usage: gpu_architecture_test.sh SCRIPT
set -euo pipefail
# shellcheck source=unit_tests/tools/expect.sh
source "$(dirname "$0")/../tools/expect.sh"

# tool NAME STATUS LINES...
tool() {
  printf '%s\n' '#!/bin/sh' "cat <<END" "${@:3}" END "exit $2" >"$1"
  chmod +x "$1"
}
PATH=$PWD:$PATH
unset KEEL_GPU_ARCH
tool nvcc 0 sm_{75,80,86,87,88,89,90,100,110,103,120,121}

for pair in 7.5:TURING75 8.0:AMPERE80 8.6:AMPERE86 8.9:ADA89 9.0:HOPPER90 10.0:BLACKWELL100 12.0:BLACKWELL120; do
  tool nvidia-smi 0 "${pair%:*}" "${pair%:*}"
  expect 0 "${pair#*:} sm_" cuda VOLTA70
done
KEEL_GPU_ARCH=ada89 expect 0 "ADA89 sm_89" cuda
KEEL_GPU_ARCH=sm_86 expect 0 "AMPERE86 sm_86" cuda
KEEL_GPU_ARCH=RTX4090 expect 2 "does not know RTX4090; set Kokkos_ROOT to one that does, or KEEL_GPU_ARCH to one of VOLTA70" cuda

tool nvidia-smi 0 7.0
expect 2 "this nvcc cannot compile for sm_70" cuda
tool nvidia-smi 0 6.1
expect 2 "needs Volta or a later" cuda
tool nvidia-smi 0 13.0
expect 2 "does not know sm_130" cuda
tool nvidia-smi 0 8.9 7.5
expect 2 "the GPUs here differ (sm_75 sm_89); set KEEL_GPU_ARCH" cuda
expect 0 "ADA89" cuda ADA89
tool nvidia-smi 9 "NVIDIA-SMI has failed because it could not communicate with the NVIDIA driver."
expect 2 "no GPU was found; set KEEL_GPU_ARCH" cuda
expect 0 "AMPERE80" cuda AMPERE80

tool rocm_agent_enumerator 0 gfx000 gfx906
expect 0 "VEGA906 gfx906" hip
tool rocm_agent_enumerator 0 gfx000 gfx90a
expect 2 "does not know gfx90a; set Kokkos_ROOT" hip
