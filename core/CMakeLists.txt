list(TRANSFORM KEEL_SCALARS REPLACE "^complex" "Kokkos::complex" OUTPUT_VARIABLE scalars)
list(TRANSFORM scalars REPLACE "(.+)" "X(\\1, argument)")
list(JOIN scalars " " KEEL_SCALAR_EXPANSION)
configure_file(include/keel/detail/config.hpp.in include/keel/detail/config.hpp)

keel_add_headers(${CMAKE_CURRENT_SOURCE_DIR}/include)
keel_add_headers(${CMAKE_CURRENT_BINARY_DIR}/include)
target_sources(keel PRIVATE
  src/matrix_market/entries.cpp
  src/matrix_market/fields.cpp
  src/matrix_market/header.cpp
  src/matrix_market/open_file.cpp
  src/matrix_market/writer.cpp
  src/memory.cpp
  src/ready_made.cpp
  src/replace_file.cpp)
