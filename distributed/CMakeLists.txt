set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)

keel_add_library(keel_mpi mpi)
keel_add_headers(keel_mpi ${CMAKE_CURRENT_SOURCE_DIR}/include)
target_sources(keel_mpi PRIVATE src/crossing_paths.cpp src/deal_order.cpp src/exchange.cpp src/halo_plan.cpp
                                src/ownership.cpp src/ranks.cpp)
target_link_libraries(keel_mpi PUBLIC keel::keel MPI::MPI_CXX)
target_compile_definitions(keel_mpi PUBLIC MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
