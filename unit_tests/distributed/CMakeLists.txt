add_executable(keel_mpi_tests main.cpp assembly_test.cpp best_test.cpp cholesky_test.cpp halo_test.cpp matrix_test.cpp
                              members_test.cpp multigrid_test.cpp ranks_test.cpp)
set_target_properties(keel_mpi_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 9)
target_include_directories(keel_mpi_tests PRIVATE ${PROJECT_SOURCE_DIR}/unit_tests)
target_compile_options(keel_mpi_tests PRIVATE -O1)
target_link_libraries(keel_mpi_tests PRIVATE keel::mpi keel_netlib GTest::gmock)

foreach(ranks 1 2 3 4 7)
  add_test(NAME Ranks${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:keel_mpi_tests>)
  keel_runs_mpi(Ranks${ranks})
endforeach()

if(KEEL_BUILD_TOOLS)
  add_test(NAME CommandOverRanks COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command_test.sh $<TARGET_FILE:keel_command> ${MPIEXEC_EXECUTABLE})
  keel_runs_mpi(CommandOverRanks)
endif()
