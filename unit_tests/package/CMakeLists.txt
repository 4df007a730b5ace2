# keel as its users' builds meet it.

# It is moved after it is installed, so that nothing can depend on the prefix.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
add_test(NAME Install COMMAND sh -c [["$0" --install "$1" --prefix "$2.first" && rm -rf "$2" && mv "$2.first" "$2"]]
                              ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${prefix})
set_tests_properties(Install PROPERTIES FIXTURES_SETUP installed)

# Builds a project against that installation, and runs the command that follows the folder.
# The build takes CMake's OPTIONS, and is started THROUGH a command, if these are given.
function(keel_test_project name folder)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "OPTIONS;THROUGH")
  add_test(NAME ${name}
    COMMAND ${given_THROUGH} ${CMAKE_CTEST_COMMAND} --build-and-test ${folder} ${name} --build-generator ${CMAKE_GENERATOR} --build-noclean
            --build-options -DCMAKE_PREFIX_PATH=${PROJECT_BINARY_DIR}/unit_tests/package/prefix -DKokkos_DIR=${Kokkos_DIR}
                            -DKokkosKernels_DIR=${KokkosKernels_DIR} -DCMAKE_CXX_EXTENSIONS=OFF
                            -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DCMAKE_Fortran_COMPILER=${CMAKE_Fortran_COMPILER}
                            --no-warn-unused-cli ${given_OPTIONS}
            --test-command ${given_UNPARSED_ARGUMENTS})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED installed LABELS package)
endfunction()

keel_test_project(Examples ${PROJECT_SOURCE_DIR}/examples ${CMAKE_CTEST_COMMAND} --output-on-failure)
keel_runs_mpi(Examples)
set_tests_properties(Examples PROPERTIES TIMEOUT 1200)
keel_test_project(Subproject ${CMAKE_CURRENT_SOURCE_DIR}/subproject ${CMAKE_COMMAND} -E true)
if(NOT "HIP" IN_LIST Kokkos_DEVICES)
  set(no_kernels ${CMAKE_CURRENT_SOURCE_DIR}/subproject ${CMAKE_COMMAND} -E true OPTIONS -DCMAKE_DISABLE_FIND_PACKAGE_KokkosKernels=ON)
  keel_test_project(WithoutKokkosKernels ${no_kernels})
  keel_test_project(Level3NeedsASupplier ${no_kernels} -DKEEL_VENDOR_BLAS=OFF)
  set_tests_properties(Level3NeedsASupplier PROPERTIES PASS_REGULAR_EXPRESSION "keel needs a Kokkos Kernels")
endif()

# Nothing that a release has shown its users may break.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS releases.txt)
file(STRINGS releases.txt releases)
foreach(commit IN LISTS releases)
  keel_test_project(Release_${commit} ${CMAKE_CURRENT_SOURCE_DIR}/released ${CMAKE_CTEST_COMMAND} --output-on-failure
    OPTIONS -DCOMMAND_FILE=$<$<BOOL:${KEEL_BUILD_TOOLS}>:${prefix}/${CMAKE_INSTALL_BINDIR}/keel>
    THROUGH ${CMAKE_CURRENT_SOURCE_DIR}/release_test.sh ${commit} Release_${commit}/source)
  keel_runs_mpi(Release_${commit})
  set_tests_properties(Release_${commit} PROPERTIES TIMEOUT 1200 SKIP_RETURN_CODE 77)
endforeach()

if(KEEL_C_API)
  keel_test_project(CProject ${CMAKE_CURRENT_SOURCE_DIR}/c_project app)
  add_test(NAME CCompiler
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/c_compiler_test.sh ${CMAKE_C_COMPILER} ${PROJECT_SOURCE_DIR}/examples/solve_from_c.c
            ${prefix}/${CMAKE_INSTALL_INCLUDEDIR} ${prefix}/${CMAKE_INSTALL_LIBDIR})
  set_tests_properties(CCompiler PROPERTIES FIXTURES_REQUIRED installed LABELS package SKIP_RETURN_CODE 77)
endif()

find_program(KEEL_FLANG NAMES flang-22 flang)
if(KEEL_FORTRAN AND KEEL_FLANG AND "double" IN_LIST KEEL_SCALARS)
  add_test(NAME Fortran.Flang COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/flang_test.sh ${KEEL_FLANG} ${prefix}/${CMAKE_INSTALL_LIBDIR})
  set_tests_properties(Fortran.Flang PROPERTIES FIXTURES_REQUIRED installed LABELS package)
endif()

set(archive ${PROJECT_SOURCE_DIR}/.deps/kokkos-3.4.01.tar.xz)
if(EXISTS ${archive})
  add_test(NAME KokkosInside COMMAND ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_SOURCE_DIR}/kokkos_inside -B KokkosInside
                                     -G ${CMAKE_GENERATOR} -DARCHIVE=${archive})
  set_tests_properties(KokkosInside PROPERTIES LABELS package)
endif()

# keel_test_kokkos(NAME OUTPUT DEFINITIONS...)
function(keel_test_kokkos name output)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} ${ARGN} -P ${CMAKE_CURRENT_SOURCE_DIR}/other_kokkos.cmake)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION ${output})
endfunction()
keel_test_kokkos(SyclIsRefused "no kernels for Kokkos's SYCL" -DDEVICES=SYCL)
keel_test_kokkos(PascalIsRefused "needs Volta.*PASCAL61" -DDEVICES=CUDA -DARCH=PASCAL61)
keel_test_kokkos(LimitsFollowKokkos "limits of 120" -DDEVICES=CUDA -DARCH=BLACKWELL120)
keel_test_kokkos(LimitsMayBeNamed "limits of 75" -DDEVICES=CUDA -DARCH=HOPPER90 -DKEEL_GPU_LIMITS=75)
keel_test_kokkos(LimitsMayBeUnknown "limits of 0" -DDEVICES=CUDA -DARCH=LATER130)
add_test(NAME GpuArchitecture COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gpu_architecture_test.sh
                                      ${PROJECT_SOURCE_DIR}/cmake/gpu_architecture.sh)

# The linter finds the examples through this target, which nothing builds.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.c*)
if(NOT KEEL_HAS_KOKKOS_KERNELS)
  list(FILTER examples EXCLUDE REGEX kokkos_kernels_matrix)
endif()
add_library(keel_examples OBJECT EXCLUDE_FROM_ALL ${examples})
set_target_properties(keel_examples PROPERTIES UNITY_BUILD OFF)
target_link_libraries(keel_examples PRIVATE keel::keel $<TARGET_NAME_IF_EXISTS:keel_c> $<TARGET_NAME_IF_EXISTS:keel_mpi>)

add_library(keel_headers OBJECT EXCLUDE_FROM_ALL)
set_target_properties(keel_headers PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(keel_headers PRIVATE -O0)
target_link_libraries(keel_headers PRIVATE keel::keel $<TARGET_NAME_IF_EXISTS:keel_mpi>)
get_property(folders GLOBAL PROPERTY keel_header_folders)
foreach(folder IN LISTS folders)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/keel/*.hpp)
  foreach(header IN LISTS headers)
    file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
    target_sources(keel_headers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp)
  endforeach()
endforeach()
add_test(NAME EachHeaderAlone COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target keel_headers)
set_tests_properties(EachHeaderAlone PROPERTIES LABELS package RUN_SERIAL ON)
