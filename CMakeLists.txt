cmake_minimum_required(VERSION 3.22)
project(keel VERSION 0.1.0 DESCRIPTION "Dense and sparse linear algebra on Kokkos" LANGUAGES CXX)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

option(KEEL_BUILD_TOOLS "Build the keel command" ${PROJECT_IS_TOP_LEVEL})
option(KEEL_BUILD_TESTS "Build the tests and examples" OFF)
option(KEEL_BUILD_BENCHMARKS "Build keel_perf" OFF)
option(KEEL_VENDOR_BLAS "Take level 3 from the host's BLAS and cuBLAS, and not from Kokkos Kernels" ON)
set(KEEL_SCALARS "float;double;complex<float>;complex<double>"
    CACHE STRING "Scalars that libkeel holds ready-made; others compile from the headers where they are used")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wshadow)

if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
  if(Kokkos_VERSION VERSION_LESS 3.4.1)
    message(FATAL_ERROR "keel needs Kokkos 3.4.01 or later, and found ${Kokkos_VERSION}")
  endif()
endif()

if(NOT KEEL_VENDOR_BLAS OR "HIP" IN_LIST Kokkos_DEVICES)
  set(KEEL_NEEDS_KOKKOS_KERNELS ON)
endif()

add_library(keel)
add_library(keel::keel ALIAS keel)
target_link_libraries(keel PUBLIC Kokkos::kokkos)
target_compile_features(keel PUBLIC cxx_std_17)
set_target_properties(keel PROPERTIES POSITION_INDEPENDENT_CODE ON VERSION ${PROJECT_VERSION}
                                      SOVERSION ${PROJECT_VERSION_MAJOR})

# Adds a folder whose keel/ subfolder holds headers, to the build and to the installation.
function(keel_add_headers folder)
  target_include_directories(keel PUBLIC $<BUILD_INTERFACE:${folder}>)
  install(DIRECTORY ${folder}/keel TYPE INCLUDE FILES_MATCHING PATTERN *.hpp)
endfunction()

keel_add_headers(${PROJECT_SOURCE_DIR}/include)
add_subdirectory(core)
add_subdirectory(dense)
add_subdirectory(sparse)

install(TARGETS keel EXPORT keel INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/keel)
install(EXPORT keel NAMESPACE keel:: FILE keelTargets.cmake DESTINATION ${package_folder})
configure_package_config_file(cmake/keelConfig.cmake.in keelConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(keelConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/keelConfig.cmake ${PROJECT_BINARY_DIR}/keelConfigVersion.cmake
        DESTINATION ${package_folder})

if(KEEL_BUILD_TOOLS)
  add_subdirectory(tools)
endif()
if(KEEL_BUILD_BENCHMARKS)
  add_subdirectory(perf_tests)
endif()
if(KEEL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(unit_tests)
endif()
