#!/usr/bin/env bash
# Prints the architecture that ./dev builds Kokkos for, by Kokkos's name and then the compiler's, or says what to do.
# Usage: gpu_architecture.sh cuda|hip [EARLIER]. It is KEEL_GPU_ARCH, or else that of the cards, or else EARLIER.
set -euo pipefail

die() {
  echo "dev: $*" >&2
  exit 2
}

if [[ $1 == cuda ]]; then
  known=(VOLTA70 VOLTA72 TURING75 AMPERE80 AMPERE86 AMPERE87 ADA89 HOPPER90 BLACKWELL{100,103,110,120,121})
  prefix=sm_
  cards=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | sed -nE 's/^([0-9]+)\.([0-9])$/sm_\1\2/p') || true
else
  known=(VEGA900 VEGA906 VEGA908)
  prefix=gfx
  cards=$(rocm_agent_enumerator 2>/dev/null | grep -vx gfx000) || true
fi
cards=$(sort -u <<<"$cards" | xargs)
choices="one of ${known[*]}"

wanted=${KEEL_GPU_ARCH:-$cards}
[[ -n ${KEEL_GPU_ARCH:-} || $cards =~ ^[^\ ]+$ ]] || wanted=${2:-}
[[ -n $wanted || -n $cards ]] || die "no GPU was found; set KEEL_GPU_ARCH to $choices"
[[ -n $wanted ]] || die "the GPUs here differ ($cards); set KEEL_GPU_ARCH to $choices"

for name in "${known[@]}"; do
  target=$prefix${name//[A-Z]/}
  [[ ${wanted^^} == "$name" || $wanted == "$target" ]] || continue
  [[ $1 != cuda ]] || grep -qx "$target" < <(nvcc --list-gpu-code) ||
    die "this nvcc cannot compile for $target ($name); use a CUDA toolkit that can: Volta needs 12, and Blackwell 12.8 or later"
  echo "$name $target"
  exit
done
[[ $1 != cuda || ! $wanted =~ ^sm_[1-6][0-9]$ ]] || die "keel needs Volta or a later NVIDIA GPU, and this is $wanted"
die "the Kokkos that ./dev builds does not know $wanted; set Kokkos_ROOT to one that does, or KEEL_GPU_ARCH to $choices"
