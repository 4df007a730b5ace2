add_executable(keel_fuzz matrix_market_fuzzer.cpp)
target_link_libraries(keel_fuzz PRIVATE keel::keel)
target_link_options(keel_fuzz PRIVATE -fsanitize=fuzzer)
