find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
include(GoogleTest)

function(keel_add_tests name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE keel::keel keel_test_main GTest::gmock)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
endfunction()

# Open MPI must be told that a test may have more ranks than cores, and may run as root in a container.
function(keel_runs_mpi test)
  set(variables OMP_NUM_THREADS=1 OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
                OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 KOKKOS_DISABLE_WARNINGS=1)
  set_tests_properties(${test} PROPERTIES TIMEOUT 300 ENVIRONMENT "${variables}")
endfunction()

add_library(keel_test_main OBJECT support/main.cpp)
target_link_libraries(keel_test_main PRIVATE Kokkos::kokkos GTest::gtest)

# The kernels under test are in libkeel, so the tests' own code needs little optimising.
keel_add_tests(keel_tests
  core/context_test.cpp
  core/gpu_limits_test.cpp
  core/level1_test.cpp
  core/overlap_test.cpp
  core/matrix_market_read_test.cpp
  core/matrix_market_write_test.cpp
  core/memory_limits_test.cpp
  core/openmp_test.cpp
  core/read_vectors_test.cpp
  sparse/csr_test.cpp
  sparse/generators_test.cpp
  sparse/spmv_operator_test.cpp
  sparse/spmv_test.cpp
  sparse/outside_data_test.cpp
  sparse/index_types_test.cpp
  sparse/large_test.cpp)
target_compile_options(keel_tests PRIVATE -O1)

keel_add_tests(keel_solver_tests
  solvers/failures_test.cpp
  solvers/operator_test.cpp
  solvers/pace_test.cpp
  solvers/solve_options_test.cpp
  solvers/solver_test.cpp
  solvers/solvers_test.cpp
  solvers/stopping_test.cpp)
target_compile_options(keel_solver_tests PRIVATE -O1)
set_target_properties(keel_solver_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 7)

keel_add_tests(keel_multigrid_tests multigrid/amg_test.cpp multigrid/hard_test.cpp multigrid/hierarchy_test.cpp
                                    multigrid/parts_test.cpp)
target_compile_options(keel_multigrid_tests PRIVATE -O1)

keel_add_tests(keel_direct_tests
  direct/direct_test.cpp
  direct/dissection_test.cpp
  direct/ordering_test.cpp
  direct/pivoting_test.cpp
  direct/random_systems_test.cpp
  direct/singular_test.cpp
  solvers/saddle_point_test.cpp
  solvers/sides_test.cpp)
set_target_properties(keel_direct_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 4)
target_compile_options(keel_direct_tests PRIVATE -O1)
target_link_libraries(keel_direct_tests PRIVATE keel_netlib)
if(NOT KEEL_FIBERS)
  foreach(threads 1 2 5)
    add_test(NAME OrderWithThreads.${threads}
             COMMAND keel_direct_tests --gtest_filter=*SameOrder*:EliminationTree.*:Supernodes.*)
    set_tests_properties(OrderWithThreads.${threads} PROPERTIES TIMEOUT 300 ENVIRONMENT OMP_NUM_THREADS=${threads})
  endforeach()
endif()

keel_add_tests(keel_best_tests
  solvers/best_test.cpp
  solvers/composing_test.cpp
  solvers/defaults_test.cpp
  solvers/new_values_test.cpp)
target_compile_options(keel_best_tests PRIVATE -O1)
target_link_libraries(keel_best_tests PRIVATE keel_netlib)

keel_add_tests(keel_structure_tests
  sparse/add_test.cpp
  sparse/assembly_test.cpp
  sparse/bsr_test.cpp
  sparse/colouring_test.cpp
  sparse/csr_operations_test.cpp
  sparse/dirichlet_test.cpp
  sparse/multiply_test.cpp
  sparse/trsm_test.cpp
  sparse/incomplete_test.cpp
  sparse/jacobi_test.cpp
  concurrency_test.cpp
  aliasing_test.cpp
  members_test.cpp
  printing_test.cpp)
target_link_libraries(keel_structure_tests PRIVATE Threads::Threads)
target_compile_options(keel_structure_tests PRIVATE -O1)

set(KEEL_NETLIB /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}
    CACHE PATH "The folder that holds Netlib's blas/libblas.so.3 and lapack/liblapack.so.3")
add_library(keel_netlib INTERFACE)
target_compile_definitions(keel_netlib INTERFACE KEEL_NETLIB="${KEEL_NETLIB}")
target_link_libraries(keel_netlib INTERFACE ${CMAKE_DL_LIBS})

keel_add_tests(keel_dense_tests
  dense/batched_test.cpp
  dense/cholesky_test.cpp
  dense/gemv_test.cpp
  dense/thread_gemm_test.cpp
  dense/triangles_test.cpp)
target_compile_options(keel_dense_tests PRIVATE -O1)
set_target_properties(keel_dense_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 5)
target_link_libraries(keel_dense_tests PRIVATE keel_netlib)
if(KEEL_HAS_KOKKOS_KERNELS)
  target_sources(keel_dense_tests PRIVATE dense/portable_level3_test.cpp)
  set_source_files_properties(dense/portable_level3_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

if(NOT "CUDA" IN_LIST Kokkos_DEVICES AND NOT "HIP" IN_LIST Kokkos_DEVICES)
  keel_add_tests(keel_fast_math_tests sparse/fast_math_test.cpp)
  target_compile_options(keel_fast_math_tests PRIVATE -ffast-math)
endif()

if(KEEL_FIBERS)
  keel_add_tests(keel_fibers_tests fibers/fibers_test.cpp)
endif()

if(KEEL_BUILD_TOOLS)
  add_test(NAME Command COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/command_test.sh $<TARGET_FILE:keel_command>)
  add_test(NAME Inputs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/inputs_test.sh $<TARGET_FILE:keel_command>)
  add_test(NAME Outputs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/outputs_test.sh $<TARGET_FILE:keel_command>)
  add_test(NAME CommandSolve COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/solve_test.sh $<TARGET_FILE:keel_command>)
  add_test(NAME ThreadCount COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/thread_count_test.sh $<TARGET_FILE:keel_command>)
endif()

# Sanitizers and GPUs take address space beyond any limit. The folders are Debian's.
if(KEEL_BUILD_TOOLS AND NOT Kokkos_DEVICES MATCHES "CUDA|HIP")
  set(with_library ${CMAKE_CURRENT_SOURCE_DIR}/tools/libraries_test.sh $<TARGET_FILE:keel_command>)
  set(libraries /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
  add_test(NAME SerialOpenBlas COMMAND ${with_library} ${libraries}/openblas-serial
                                       $<TARGET_FILE:keel_tests> --gtest_filter=UnderOpenMp.*)
  add_test(NAME LimitedMemory COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/memory_test.sh $<TARGET_FILE:keel_command>)
  set_tests_properties(SerialOpenBlas LimitedMemory PROPERTIES LABELS package SKIP_RETURN_CODE 77)
endif()

if(KEEL_C_API)
  keel_add_tests(keel_c_tests
    c_api/dense_test.cpp
    c_api/sparse_test.cpp
    c_api/trsm_test.cpp
    c_api/batched_test.cpp
    c_api/indices_test.cpp
    c_api/solvers_test.cpp)
  set_target_properties(keel_c_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 3)
  target_compile_options(keel_c_tests PRIVATE -O1)
  target_link_libraries(keel_c_tests PRIVATE keel::c keel_netlib)
  add_executable(keel_c_lifetime c_api/lifetime_test.c)
  set_target_properties(keel_c_lifetime PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  target_link_libraries(keel_c_lifetime PRIVATE keel::c)
  add_test(NAME CLifetime COMMAND keel_c_lifetime)
  add_executable(keel_c_finalized c_api/finalized_test.cpp)
  target_link_libraries(keel_c_finalized PRIVATE keel::c keel::keel GTest::gtest)
  add_test(NAME CAfterFinalize COMMAND keel_c_finalized)
endif()
if(KEEL_FORTRAN)
  add_subdirectory(fortran)
endif()
if(KEEL_MPI)
  add_subdirectory(distributed)
endif()
add_subdirectory(package)
add_subdirectory(docs)
