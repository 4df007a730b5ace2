! Each call that takes arrays, against dense arithmetic in Fortran. It is compiled once for each scalar.
#if IS_COMPLEX
#define SCALAR complex(wp)
#define FROM_COMPLEX(z) cmplx(z, kind=wp)
#else
#define SCALAR real(wp)
#define FROM_COMPLEX(z) real(z, kind=wp)
#endif

program results_test
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use, intrinsic :: ieee_arithmetic, only: ieee_value, ieee_quiet_nan
  use keel
  use checks
  implicit none

  integer, parameter :: wp = merge(real64, real32, IS_DOUBLE == 1)
  SCALAR, parameter :: zero = 0, one = 1
  real(wp), parameter :: rounding = 100*epsilon(1.0_wp)
  integer, parameter :: n = 24

  call succeeds(keel_initialize())
  call succeeds(keel_context_create(context))
  call every_kind_of_input_gives_the_same_product()
  call a_file_is_read()
  call a_solver_takes_columns_sections_and_new_values()
  call a_null_space_is_removed()
  call multigrid_takes_rigid_body_modes()
  call cholesky_solves_alone_and_in_batches(KEEL_LOWER)
  call cholesky_solves_alone_and_in_batches(KEEL_UPPER)
  call end_tests()

contains

  function random_matrix(rows, cols) result(D)
    integer, intent(in) :: rows, cols
    SCALAR :: D(rows, cols)
    D = reshape(FROM_COMPLEX(random_numbers(rows*cols)), [rows, cols])
  end function

  function adjoint(D)
    SCALAR, intent(in) :: D(:, :)
    SCALAR :: adjoint(size(D, 2), size(D, 1))
    adjoint = FROM_COMPLEX(conjg(cmplx(transpose(D), kind=wp)))
  end function

  function random_definite(order) result(D)
    integer, intent(in) :: order
    SCALAR :: D(order, order)
    integer :: i
    D = random_matrix(order, order)
    D = D + adjoint(D)
    do i = 1, order
      D(i, i) = D(i, i) + 3*order
    end do
  end function

  logical function near(got, wanted, tolerance)
    SCALAR, intent(in) :: got(:), wanted(:)
    real(wp), intent(in) :: tolerance
    near = norm2(abs(got - wanted)) <= tolerance*norm2(abs(wanted))
  end function

  ! Each nonzero comes as two halves, by columns.
  subroutine from_dense(D, A)
    SCALAR, intent(in) :: D(:, :)
    type(keel_sparse), intent(inout) :: A
    integer, allocatable :: rows(:), columns(:)
    SCALAR, allocatable :: halves(:)
    integer :: k
    allocate (rows, source=pack(spread([(k, k=1, size(D, 1))], 2, size(D, 2)), abs(D) > 0))
    allocate (columns, source=pack(spread([(k, k=1, size(D, 2))], 1, size(D, 1)), abs(D) > 0))
    allocate (halves, source=pack(D/2, abs(D) > 0))
    call succeeds(keel_csr_from_triplets(context, size(D, 1), size(D, 2), [rows, rows], [columns, columns], &
                                         [halves, halves], A))
  end subroutine

  subroutine expect_products(A, D)
    type(keel_sparse), intent(in) :: A
    SCALAR, intent(in) :: D(:, :)
    SCALAR :: x(size(D, 2)), y(size(D, 1)), before(size(D, 2))
    call expect(keel_rows(A) == size(D, 1) .and. keel_cols(A) == size(D, 2), 'the sizes')
    before = FROM_COMPLEX(random_numbers(size(x)))
    x = before
    y = ieee_value(rounding, ieee_quiet_nan)
    call succeeds(keel_spmv(context, KEEL_OP_NONE, 2*one, A, x, zero, y))
    call expect(near(y, 2*matmul(D, x), rounding), 'y = 2 A x')
    call succeeds(keel_spmv(context, KEEL_OP_CONJUGATE_TRANSPOSE, one, A, y, -one, x))
    call expect(near(x, matmul(adjoint(D), y) - before, rounding), 'x = adjoint(A) y - x')
  end subroutine

  subroutine every_kind_of_input_gives_the_same_product()
    SCALAR :: D(7, 5)
    logical :: stored(5, 7)
    integer :: k
    integer, allocatable :: offsets(:), columns(:)
    SCALAR, allocatable :: values(:)
    type(keel_sparse) :: A
    D = random_matrix(7, 5)
    where (abs(D) < 0.6) D = 0
    stored = transpose(abs(D) > 0)
    allocate (offsets, source=[(1 + count(stored(:, :k)), k=0, 7)])
    allocate (columns, source=pack(spread([(k, k=1, 5)], 2, 7), stored))
    allocate (values, source=pack(transpose(D), stored))
    call from_dense(D, A)
    call expect_products(A, D)
    call succeeds(keel_csr_from_arrays(context, 7, 5, offsets, columns, 2*values, A))
    call expect_products(A, 2*D)
    call succeeds(keel_csr_from_arrays(context, 7, 5, int(offsets, int64), columns, 3*values, A))
    call expect_products(A, 3*D)
    call succeeds(keel_sparse_free(context, A))
  end subroutine

  subroutine a_file_is_read()
    character(80) :: path
    integer :: unit
    type(keel_sparse) :: A
    write (path, '(a, 2i0, a)') 'fortran_results_', wp, IS_COMPLEX, '.mtx'
    open (newunit=unit, file=path, status='replace')
    write (unit, '(a)') '%%MatrixMarket matrix coordinate real general', '2 3 2', '1 3 5', '2 1 7'
    flush (unit)
    call succeeds(keel_read_csr(context, path, A, mold=zero))
    close (unit, status='delete')
    call expect_products(A, one*reshape([0, 7, 0, 0, 5, 0], [2, 3]))
    call succeeds(keel_sparse_free(context, A))
  end subroutine

  subroutine a_solver_takes_columns_sections_and_new_values()
    SCALAR :: D(n, n), B(n, 3), X(2*n, 3)
    type(keel_sparse) :: A
    type(keel_solver) :: solver
    type(keel_solve_result) :: result, results(3)
    character(:), allocatable :: text
    integer :: j
    D = random_definite(n) + random_matrix(n, n)
    B = random_matrix(n, 3)
    call from_dense(D, A)
    call succeeds(keel_solver_create(context, '--direct.kind lu --rtol 1e-5   ', A, solver))
    call succeeds(keel_solver_options(context, solver, text))
    call expect(text == '--solver direct --precond none --rtol 1e-05 --direct.kind lu', 'the options: '//text)
    call succeeds(keel_solver_reason(context, solver, text))
    call expect(index(text, 'as cheap as iterating') > 0, 'the reason: '//text)

    X = 7
    call succeeds(keel_solver_solve(context, solver, B(:, 1), X(1::2, 1), result))
    call expect(near(matmul(D, X(1::2, 1)), B(:, 1), 2e-5_wp), 'A x = b')
    call expect(result%reason == KEEL_CONVERGED .and. result%iterations > 0 .and. &
                result%relative_residual <= 1e-5 .and. result%residual < result%initial_residual, 'the result')

    D = adjoint(D)
    call from_dense(D, A)
    call succeeds(keel_solver_update_values(context, solver, A))
    call succeeds(keel_sparse_free(context, A))
    B(:, 2) = 0
    call succeeds(keel_solver_solve(context, solver, B, X(1::2, :), results))
    do j = 1, 3
      call expect(near(matmul(D, X(1::2, j)), B(:, j), 2e-5_wp), 'A X = B, with new values')
    end do
    call expect(all(results%reason == KEEL_CONVERGED .and. (results%iterations == 0 .eqv. [1, 0, 1] == 0)), 'results')
    call expect(all(abs(X(2::2, :) - 7) <= 0), 'all between the items of a section is kept')
    call succeeds(keel_solver_destroy(context, solver))
  end subroutine

  subroutine a_null_space_is_removed()
    SCALAR :: D(n, n), b(n), x(n)
    real(real64) :: share
    type(keel_sparse) :: A
    type(keel_solver) :: solver
    type(keel_solve_result) :: result
    integer :: i, way
    D = 0
    do i = 1, n - 1
      D(i:i + 1, i:i + 1) = D(i:i + 1, i:i + 1) + reshape([1, -1, -1, 1], [2, 2])
    end do
    call from_dense(D, A)
    do way = 1, 2
      b = 1 + FROM_COMPLEX(random_numbers(n))
      x = 0
      share = -1
      call succeeds(keel_solver_create(context, '--solver cg --rtol 1e-4', A, solver))
      if (way == 1) call succeeds(keel_solver_set_null_space(context, solver))
      if (way == 2) call succeeds(keel_solver_set_null_space(context, solver, spread(spread(one, 1, n), 2, 1)))
      call succeeds(keel_solver_incompatibility(context, solver, b, share))
      call expect(abs(share - abs(sum(b))/sqrt(real(n, real64))/norm2(abs(b))) < 1e-5, 'the share of the constant')
      call succeeds(keel_solver_solve(context, solver, b, x, result))
      call expect(near(matmul(D, x), b - sum(b)/n, 2e-4_wp), 'A x is the compatible part of b')
    end do
    call succeeds(keel_solver_destroy(context, solver))
    call succeeds(keel_sparse_free(context, A))
  end subroutine

  subroutine multigrid_takes_rigid_body_modes()
    SCALAR :: D(4, 4), modes(4, 3), b(4), x(4)
    type(keel_sparse) :: A
    type(keel_solver) :: solver
    type(keel_solve_result) :: result
    modes = ieee_value(rounding, ieee_quiet_nan)
    call succeeds(keel_rigid_body_modes(context, one*reshape([5, 6, 5, 7], [2, 2]), modes))
    call expect(near([modes], one*[1, 0, 1, 0, 0, 1, 0, 1, 0, 0, -2, 1], rounding), 'two shifts and a turn')
    D = random_definite(4)
    b = FROM_COMPLEX(random_numbers(4))
    x = 0
    call from_dense(D, A)
    call expect_status(keel_solver_create(context, '--precond ilu0', A, modes, solver), KEEL_INVALID_VALUE, 'near-null')
    call succeeds(keel_solver_create(context, '--precond amg --block 2 --rtol 1e-5', A, modes, solver))
    call succeeds(keel_solver_solve(context, solver, b, x, result))
    call expect(near(matmul(D, x), b, 2e-5_wp), 'A x = b under multigrid')
    call succeeds(keel_solver_destroy(context, solver))
    call succeeds(keel_sparse_free(context, A))
  end subroutine

  subroutine cholesky_solves_alone_and_in_batches(triangle)
    integer, intent(in) :: triangle
    SCALAR :: D(5, 5, 4), factors(5, 5, 4), factor(5, 5), B(5, 3, 4), X(5, 3, 4)
    integer :: info(4), i, k
    do k = 1, 4
      D(:, :, k) = random_definite(5)
      B(:, :, k) = random_matrix(5, 3)
    end do
    factors = D
    do i = 2, 5
      if (triangle == KEEL_LOWER) factors(:i - 1, i, :) = ieee_value(rounding, ieee_quiet_nan)
      if (triangle == KEEL_UPPER) factors(i, :i - 1, :) = ieee_value(rounding, ieee_quiet_nan)
    end do

    factor = factors(:, :, 1)
    info = -1
    X = B
    call succeeds(keel_potrf(context, triangle, factor, info(1)))
    call succeeds(keel_potrs(context, triangle, factor, X(:, 1, 1)))
    call succeeds(keel_potrs(context, triangle, factor, X(:, 2:, 1)))
    call expect(info(1) == 0 .and. near([matmul(D(:, :, 1), X(:, :, 1))], [B(:, :, 1)], rounding), 'potrs')

    info = -1
    X = B
    call succeeds(keel_potrf_batched(context, triangle, factors, info))
    call succeeds(keel_potrs_batched(context, triangle, factors, X(:, 1, :)))
    call succeeds(keel_potrs_batched(context, triangle, factors, X(:, 2:, :)))
    do k = 1, 4
      call expect(info(k) == 0 .and. near([matmul(D(:, :, k), X(:, :, k))], [B(:, :, k)], rounding), 'potrs_batched')
    end do
  end subroutine
end program
