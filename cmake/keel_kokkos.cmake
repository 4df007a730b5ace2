# Finds Kokkos, and Kokkos Kernels if it is there. Sets Kokkos_VERSION, Kokkos_DEVICES, Kokkos_ARCH and
# keel_cuda_capability, and refuses what keel cannot run on.

set(kokkos_is_imported ON)
if(TARGET Kokkos::kokkos)
  get_target_property(kokkos_is_imported Kokkos::kokkos IMPORTED)
endif()
if(NOT kokkos_is_imported)
  # A Kokkos that is part of this build has no config file yet. These are the variables from which it will write one.
  get_directory_property(Kokkos_VERSION DIRECTORY ${Kokkos_SOURCE_DIR} DEFINITION Kokkos_VERSION)
  get_directory_property(Kokkos_DEVICES DIRECTORY ${Kokkos_SOURCE_DIR} DEFINITION KOKKOS_ENABLED_DEVICES)
  get_directory_property(Kokkos_ARCH DIRECTORY ${Kokkos_SOURCE_DIR} DEFINITION KOKKOS_ENABLED_ARCH_LIST)
elseif(NOT TARGET Kokkos::kokkos OR NOT Kokkos_VERSION OR NOT Kokkos_DEVICES)
  find_package(Kokkos REQUIRED)
endif()

if(Kokkos_VERSION VERSION_LESS 3.4.1)
  message(FATAL_ERROR "keel needs Kokkos 3.4.01 or later, and found ${Kokkos_VERSION}")
endif()
foreach(device IN LISTS Kokkos_DEVICES)
  if(NOT device MATCHES "^(SERIAL|OPENMP|THREADS|PTHREAD|HPX|CUDA|HIP)$")
    message(FATAL_ERROR "keel has no kernels for Kokkos's ${device} backend: it runs on CUDA, HIP and the host")
  endif()
endforeach()
if(Kokkos_ARCH MATCHES "(KEPLER|MAXWELL|PASCAL)[0-9]*")
  message(FATAL_ERROR "keel needs Volta or a later NVIDIA GPU, and this Kokkos is for ${CMAKE_MATCH_0}")
endif()

if(KEEL_GPU_LIMITS MATCHES "^[1-9][0-9]+$")
  set(keel_cuda_capability ${KEEL_GPU_LIMITS})
elseif(KEEL_GPU_LIMITS)
  message(FATAL_ERROR "KEEL_GPU_LIMITS is ${KEEL_GPU_LIMITS}, and must be a compute capability such as 75 or 120")
elseif(Kokkos_ARCH MATCHES "(VOLTA|TURING|AMPERE|ADA|HOPPER|BLACKWELL)([0-9]+)")
  set(keel_cuda_capability ${CMAKE_MATCH_2})
else()
  set(keel_cuda_capability 0)
endif()

# One of another major version belongs to another Kokkos.
if(NOT TARGET Kokkos::kokkoskernels)
  string(REGEX MATCH "^[0-9]+" kokkos_major ${Kokkos_VERSION})
  find_package(KokkosKernels ${kokkos_major}...${kokkos_major}.999 QUIET HINTS ${Kokkos_DIR}/../KokkosKernels)
endif()
