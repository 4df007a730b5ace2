keel_add_headers(keel ${CMAKE_CURRENT_SOURCE_DIR}/include)
keel_add_headers(keel ${CMAKE_CURRENT_SOURCE_DIR}/operations/include)
keel_add_headers(keel ${CMAKE_CURRENT_SOURCE_DIR}/preconditioners/include)
keel_add_headers(keel ${CMAKE_CURRENT_SOURCE_DIR}/solvers/include)
keel_add_headers(keel ${CMAKE_CURRENT_SOURCE_DIR}/triangular/include)
target_sources(keel PRIVATE
  src/assemble.cpp
  src/blocks.cpp
  src/generators.cpp
  src/spmv_by_slices.cpp
  src/spmv_by_tiles.cpp
  src/spmv_plan.cpp
  operations/src/operations.cpp
  preconditioners/src/colouring.cpp
  preconditioners/src/incomplete.cpp
  preconditioners/src/jacobi.cpp
  solvers/src/solve_report.cpp
  solvers/src/solvers.cpp
  triangular/src/trsm.cpp
  triangular/src/trsm_plan.cpp)
