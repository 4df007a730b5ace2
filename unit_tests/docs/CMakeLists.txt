# The manual's examples are tests. The README's program is built against an installed keel, with its CMake lines.

# Sets `result` to the page's fenced blocks in a language, each between `before` and `after`.
function(keel_code_blocks result page language before after)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  file(READ ${page} text)
  set(blocks "")
  while(text MATCHES "```${language}\n([^`]*)```(.*)")
    string(APPEND blocks "${before}${CMAKE_MATCH_1}${after}")
    set(text "${CMAKE_MATCH_2}")
  endwhile()
  set(${result} "${blocks}" PARENT_SCOPE)
endfunction()

set(EXAMPLES "")
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page IN LISTS pages)
  keel_code_blocks(blocks ${page} cpp "{\n" "}\n")
  string(APPEND EXAMPLES "${blocks}")
endforeach()
configure_file(examples.cpp.in examples.cpp @ONLY)
add_executable(keel_manual ${CMAKE_CURRENT_BINARY_DIR}/examples.cpp)
target_link_libraries(keel_manual PRIVATE keel::keel)
add_test(NAME ManualExamples COMMAND keel_manual)

keel_code_blocks(program ${PROJECT_SOURCE_DIR}/README.md cpp "" "")
keel_code_blocks(lines ${PROJECT_SOURCE_DIR}/README.md cmake "" "")
file(CONFIGURE OUTPUT user/main.cpp CONTENT "@program@" @ONLY)
file(CONFIGURE OUTPUT user/CMakeLists.txt CONTENT "cmake_minimum_required(VERSION 3.22)\nproject(user CXX)\n@lines@" @ONLY)

keel_test_project(ReadmeExample ${CMAKE_CURRENT_BINARY_DIR}/user app)
