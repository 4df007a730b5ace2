# Runs keel's checks of Kokkos as if it had found one with these DEVICES and this ARCH.
cmake_minimum_required(VERSION 3.22)

macro(find_package)
  set(Kokkos_VERSION 4.6.1)
  set(Kokkos_DEVICES SERIAL ${DEVICES})
  set(Kokkos_ARCH ZEN3 ${ARCH})
endmacro()
include(${CMAKE_CURRENT_LIST_DIR}/../../cmake/keel_kokkos.cmake)
message(STATUS "launches keep to the limits of ${keel_cuda_capability}")
