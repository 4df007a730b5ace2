# keel as its users' builds meet it.

# It is moved after it is installed, so that nothing can depend on the prefix.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
add_test(NAME Install COMMAND sh -c [["$0" --install "$1" --prefix "$2.first" && rm -rf "$2" && mv "$2.first" "$2"]]
                              ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${prefix})
set_tests_properties(Install PROPERTIES FIXTURES_SETUP installed)

# Builds a project against that installation, and runs the command that follows the folder.
function(keel_test_project name folder)
  add_test(NAME ${name}
    COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${folder} ${name} --build-generator ${CMAKE_GENERATOR} --build-noclean
            --build-options -DCMAKE_PREFIX_PATH=${PROJECT_BINARY_DIR}/unit_tests/package/prefix -DKokkos_DIR=${Kokkos_DIR}
                            -DKokkosKernels_DIR=${KokkosKernels_DIR} -DCMAKE_CXX_EXTENSIONS=OFF
                            -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} --no-warn-unused-cli
            --test-command ${ARGN})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED installed LABELS package)
endfunction()

keel_test_project(Examples ${PROJECT_SOURCE_DIR}/examples ${CMAKE_CTEST_COMMAND} --output-on-failure)
keel_runs_mpi(Examples)
set_tests_properties(Examples PROPERTIES TIMEOUT 1200)
keel_test_project(Subproject ${CMAKE_CURRENT_SOURCE_DIR}/subproject ${CMAKE_COMMAND} -E true)

# The linter finds the examples through this target, which nothing builds.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.c*)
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
