#!/usr/bin/env bash
# Builds Kokkos and Kokkos Kernels 3.4.01 from Debian's Trilinos source package.
# Usage: build_kokkos.sh openmp|serial|cuda|hip FOLDER [ARCHITECTURE]. A GPU needs the last, by Kokkos's name.
# The result lands in FOLDER/BACKEND, whose file `complete` then holds the architecture.
# FOLDER/kokkos-3.4.01.tar.xz is kept: with it, a machine needs no network.
set -euo pipefail

backend=$1
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$2"
deps=$(cd "$2" && pwd)
archive=$deps/kokkos-3.4.01.tar.xz
prefix=$deps/$backend
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

download_sources() {
  local tarball=trilinos_13.2.0.orig.tar.gz
  local sha256=0ddb47784ba7b8a6b9a07a4822b33be508feb4ccd54301b2a5d10c9e54524b90
  # A private apt state, so that the machine's own is left as it is.
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/none"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")
  mkdir -p "$work/none" "$work/lists/partial" "$work/cache" "$work/packages"
  # shellcheck disable=SC2016 # apt expands these fields
  apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Identifier: Packages' | grep -E '/debian/? [a-z]+ main$' | sort -u >"$work/sources.list"
  "${apt[@]}" update
  (cd "$work" && "${apt[@]}" source --tar-only --download-only trilinos)
  echo "$sha256  $work/$tarball" | sha256sum --check --quiet
  tar -xzf "$work/$tarball" -C "$work/packages" --strip-components=2 --wildcards --no-wildcards-match-slash \
    '*/packages/kokkos' '*/packages/kokkos-kernels'
  XZ_OPT=-1 tar -cJf "$archive.part" -C "$work/packages" kokkos kokkos-kernels
  mv "$archive.part" "$archive"
}

install_package() {
  local name=$1
  shift
  cmake -S "$work/$name" -B "$work/$name/build" -G Ninja -Wno-dev -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_STANDARD=17 -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_POLICY_VERSION_MINIMUM=3.5 "$@"
  cmake --build "$work/$name/build" --target install
}

options=(-DKokkos_ENABLE_SERIAL=ON)
compiler=${CXX:-c++}
case $backend in
  serial) ;;
  openmp) options+=(-DKokkos_ENABLE_OPENMP=ON) ;;
  cuda)
    compiler=$work/kokkos/bin/nvcc_wrapper
    options+=(-DKokkos_ENABLE_OPENMP=ON -DKokkos_ENABLE_CUDA=ON -DKokkos_ENABLE_CUDA_LAMBDA=ON
      "-DKokkos_ARCH_$3=ON")
    ;;
  hip)
    compiler=hipcc
    options+=(-DKokkos_ENABLE_HIP=ON "-DKokkos_ARCH_$3=ON")
    ;;
  *)
    echo "unknown backend '$backend': choose openmp, serial, cuda or hip" >&2
    exit 2
    ;;
esac

[[ -f $archive ]] || download_sources
tar -xJf "$archive" -C "$work"
patch --quiet -d "$work/kokkos" -p1 <"$here/kokkos-3.4-cuda13.patch"
# Two functions that nothing calls name a member that does not exist, which Clang 19 refuses.
sed -i '/_sort_option(/,+2d' "$work/kokkos-kernels/src/sparse/KokkosSparse_spadd_handle.hpp"
rm -rf "$prefix"
install_package kokkos -DCMAKE_CXX_COMPILER="$compiler" "${options[@]}"
# Without the vendors' libraries Kokkos Kernels runs its own kernels, which is what the benchmarks compare with.
install_package kokkos-kernels -DCMAKE_CXX_COMPILER="$compiler" -DKokkos_ROOT="$prefix" \
  -DKokkosKernels_ADD_DEFAULT_ETI=OFF -DKokkosKernels_ENABLE_TPL_CUBLAS=OFF -DKokkosKernels_ENABLE_TPL_CUSPARSE=OFF
echo "${3:-}" >"$prefix/complete"
