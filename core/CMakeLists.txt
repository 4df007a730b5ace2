list(TRANSFORM KEEL_SCALARS REPLACE "^complex" "Kokkos::complex" OUTPUT_VARIABLE scalars)
list(TRANSFORM scalars REPLACE "(.+)" "X(\\1, argument)")
list(JOIN scalars " " KEEL_SCALAR_EXPANSION)
configure_file(include/keel/detail/core/config.hpp.in include/keel/detail/core/config.hpp)

keel_add_headers(keel ${CMAKE_CURRENT_SOURCE_DIR}/include)
keel_add_headers(keel ${CMAKE_CURRENT_BINARY_DIR}/include)
set(host_sources
  src/interrupt.cpp
  src/matrix_market/bare_numbers.cpp
  src/matrix_market/cells.cpp
  src/matrix_market/entries.cpp
  src/matrix_market/fields.cpp
  src/matrix_market/header.cpp
  src/matrix_market/open_file.cpp
  src/matrix_market/writer.cpp
  src/memory.cpp
  src/memory_limits.cpp
  src/overlap.cpp
  src/replace_file.cpp
  src/text_options.cpp
  src/usable_space.cpp)
target_sources(keel PRIVATE ${host_sources} src/ready_made.cpp)
# In a unity build these small files parse Kokkos once between them.
if(CMAKE_UNITY_BUILD_BATCH_SIZE)
  set_target_properties(keel PROPERTIES UNITY_BUILD_MODE GROUP)
endif()
set_source_files_properties(${host_sources} TARGET_DIRECTORY keel PROPERTIES UNITY_GROUP host)
