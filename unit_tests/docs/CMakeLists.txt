# The manual's examples are tests. The README's program is built against an installed keel, with its CMake lines.
include(code_blocks.cmake)

keel_add_manual(keel_manual ${PROJECT_SOURCE_DIR})
add_test(NAME ManualExamples COMMAND keel_manual)

# Its hundreds of iterations on a fine mesh are too many for fibers.
if(NOT KEEL_FIBERS)
  keel_add_program(keel_tutorial ${PROJECT_SOURCE_DIR}/docs/tutorial.md cpp keel::keel)
  add_test(NAME Tutorial COMMAND keel_tutorial)
endif()

# Builds a page's program with its CMake lines, in a project that has no other language.
function(keel_test_page name page language project_language source)
  keel_code_blocks(program ${PROJECT_SOURCE_DIR}/${page} ${language} "" "")
  keel_code_blocks(lines ${PROJECT_SOURCE_DIR}/${page} cmake "" "")
  file(CONFIGURE OUTPUT ${language}_user/${source} CONTENT "@program@" @ONLY)
  file(CONFIGURE OUTPUT ${language}_user/CMakeLists.txt
       CONTENT "cmake_minimum_required(VERSION 3.16)\nproject(user @project_language@)\n@lines@" @ONLY)
  keel_test_project(${name} ${CMAKE_CURRENT_BINARY_DIR}/${language}_user app)
endfunction()

keel_test_page(ReadmeExample README.md cpp CXX main.cpp)
if(KEEL_FORTRAN)
  keel_test_page(Fortran.Manual docs/fortran.md fortran Fortran main.f90)
endif()

if(KEEL_C_API)
  keel_add_program(keel_c_manual ${PROJECT_SOURCE_DIR}/docs/c.md c keel::c m)
  set_target_properties(keel_c_manual PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME CManual COMMAND keel_c_manual)
endif()

if(KEEL_BUILD_TOOLS)
  add_test(NAME ManualCommands
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/commands_test.sh $<TARGET_FILE:keel_command> ${PROJECT_SOURCE_DIR})
endif()
