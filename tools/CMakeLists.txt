find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(keel_command add.cpp chol.cpp info.cpp main.cpp output.cpp progress.cpp solve.cpp spmv.cpp trsm.cpp)
target_link_libraries(keel_command PRIVATE keel::keel CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(keel_command PROPERTIES OUTPUT_NAME keel)
install(TARGETS keel_command)
