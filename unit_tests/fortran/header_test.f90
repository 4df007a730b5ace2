! The module's constants and structs agree with keel.h, as the compiler of C sees it.
program header_test
  use keel_constants
  use keel_declarations
  implicit none

  interface
    integer(c_int) function keel_header_fact(k) bind(c)
      import
      integer(c_int), value :: k
    end function
  end interface

  integer, parameter :: facts(*) = [ &
    KEEL_SUCCESS, KEEL_NOT_INITIALIZED, KEEL_INVALID_HANDLE, KEEL_INVALID_POINTER, KEEL_INVALID_VALUE, &
    KEEL_INVALID_SIZE, KEEL_INVALID_STRUCTURE, KEEL_BUFFER_TOO_SMALL, KEEL_NOT_IMPLEMENTED, &
    KEEL_NOT_ANALYSED, KEEL_TOO_LARGE, KEEL_BAD_FILE, KEEL_IO_FAILURE, KEEL_OUT_OF_MEMORY, KEEL_BACKEND_FAILURE, &
    KEEL_BAD_PIVOT, KEEL_NOT_CONVERGED, &
    KEEL_OP_NONE, KEEL_OP_TRANSPOSE, KEEL_OP_CONJUGATE_TRANSPOSE, KEEL_LOWER, KEEL_UPPER, &
    KEEL_CONVERGED, KEEL_ITERATION_LIMIT, KEEL_BREAKDOWN, KEEL_STAGNATION, KEEL_NON_FINITE, KEEL_DIVERGED, &
    KEEL_SINGULAR, &
    [storage_size(c_buffer()), storage_size(c_vector(c_buffer())), storage_size(c_dense(c_buffer())), &
     storage_size(c_batch(c_dense(c_buffer()))), storage_size(c_sparse()), storage_size(c_triplets()), &
     storage_size(keel_solve_result())]/8]
  integer :: k

  do k = 1, size(facts)
    if (keel_header_fact(k - 1) == facts(k)) cycle
    print '(3(a, i0))', 'fact ', k, ' is ', facts(k), ' in Fortran, and in C ', keel_header_fact(k - 1)
    error stop 1
  end do
end program
