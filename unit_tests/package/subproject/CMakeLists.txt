# Inside another project, keel asks for the library's dependencies alone, and passes on none of its own flags.
cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES CXX)

foreach(package CLI11 nlohmann_json GTest benchmark MPI)
  set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
endforeach()
add_subdirectory(../../.. keel EXCLUDE_FROM_ALL)

get_target_property(passed_on keel::keel INTERFACE_COMPILE_OPTIONS)
get_directory_property(of_parent COMPILE_OPTIONS)
if(passed_on OR of_parent OR CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "keel leaked: ${passed_on} ${of_parent} ${CMAKE_BUILD_TYPE}")
endif()
