! The structs of keel.h, and those of its calls that take no scalar. Each c_NAME is keel_NAME there.
module keel_declarations
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: c_buffer
    type(c_ptr) :: data = c_null_ptr
    integer(c_size_t) :: bytes = 0
    type(c_ptr) :: owner = c_null_ptr
  end type

  type, bind(c) :: c_vector
    type(c_buffer) :: buffer = c_buffer()
    integer(c_int64_t) :: offset = 0, increment = 1
  end type

  type, bind(c) :: c_dense
    type(c_buffer) :: buffer = c_buffer()
    integer(c_int64_t) :: offset = 0, rows = 0, cols = 0, ld = 1
    integer(c_int) :: layout = 0  ! By columns.
  end type

  type, bind(c) :: c_batch
    type(c_dense) :: first = c_dense()
    integer(c_int64_t) :: count = 0, stride = 0
  end type

  type, bind(c) :: c_sparse
    integer(c_int32_t) :: block_rows = 0, block_cols = 0, blocks = 0, block_size = 1, base = 1
    integer(c_int) :: block_layout = 0
    type(c_buffer) :: offsets = c_buffer(), columns = c_buffer(), values = c_buffer()
  end type

  type, bind(c) :: c_triplets
    integer(c_int32_t) :: rows = 0, cols = 0, count = 0, base = 1
    type(c_buffer) :: row_indices = c_buffer(), column_indices = c_buffer(), values = c_buffer()
  end type

  ! A solve that was refused leaves the reason at -1.
  type, bind(c) :: keel_solve_result
    integer(c_int) :: reason = -1, iterations = 0
    real(c_double) :: initial_residual = 0, residual = 0, relative_residual = 0
  end type

  interface
    integer(c_int) function keel_initialize() bind(c)
      import
    end function

    integer(c_int) function keel_finalize() bind(c)
      import
    end function

    integer(c_int) function c_context_create(stream, context) bind(c, name='keel_context_create')
      import
      type(c_ptr), value :: stream
      type(c_ptr), intent(inout) :: context
    end function

    integer(c_int) function c_context_destroy(context) bind(c, name='keel_context_destroy')
      import
      type(c_ptr), value :: context
    end function

    type(c_ptr) function c_message(context) bind(c, name='keel_message')
      import
      type(c_ptr), value :: context
    end function

    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function

    integer(c_int) function c_allocate(context, bytes, buffer) bind(c, name='keel_allocate')
      import
      type(c_ptr), value :: context
      integer(c_size_t), value :: bytes
      type(c_buffer), intent(inout) :: buffer
    end function

    integer(c_int) function c_free(context, buffer) bind(c, name='keel_free')
      import
      type(c_ptr), value :: context
      type(c_buffer), intent(inout) :: buffer
    end function

    integer(c_int) function c_upload(context, to, offset, from, bytes) bind(c, name='keel_upload')
      import
      type(c_ptr), value :: context
      type(c_buffer), value :: to
      integer(c_size_t), value :: offset, bytes
      type(*), intent(in) :: from(*)
    end function

    integer(c_int) function c_download(context, to, from, offset, bytes) bind(c, name='keel_download')
      import
      type(c_ptr), value :: context
      type(*), intent(inout) :: to(*)
      type(c_buffer), value :: from
      integer(c_size_t), value :: offset, bytes
    end function

    integer(c_int) function c_narrow_indices(context, count, wide, narrow) bind(c, name='keel_narrow_indices')
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: count
      type(c_buffer), value :: wide
      type(c_buffer), intent(inout) :: narrow
    end function

    integer(c_int) function c_sparse_check(context, A) bind(c, name='keel_sparse_check')
      import
      type(c_ptr), value :: context
      type(c_sparse), intent(in) :: A
    end function

    integer(c_int) function c_sparse_free(context, A) bind(c, name='keel_sparse_free')
      import
      type(c_ptr), value :: context
      type(c_sparse), intent(inout) :: A
    end function

    integer(c_int) function c_solver_solve(context, solver, b, x, outcome) bind(c, name='keel_solver_solve')
      import
      type(c_ptr), value :: context, solver
      type(c_buffer), value :: b, x
      type(keel_solve_result), intent(inout) :: outcome
    end function

    integer(c_int) function c_solver_solve_columns(context, solver, B, X, outcomes) &
        bind(c, name='keel_solver_solve_columns')
      import
      type(c_ptr), value :: context, solver
      type(c_dense), value :: B, X
      type(keel_solve_result), intent(inout) :: outcomes(*)
    end function

    integer(c_int) function c_solver_update_values(context, solver, A) bind(c, name='keel_solver_update_values')
      import
      type(c_ptr), value :: context, solver
      type(c_sparse), intent(in) :: A
    end function

    integer(c_int) function c_solver_set_null_space(context, solver, vectors) bind(c, name='keel_solver_set_null_space')
      import
      type(c_ptr), value :: context, solver
      type(c_dense), intent(in), optional :: vectors
    end function

    integer(c_int) function c_solver_incompatibility(context, solver, b, share) &
        bind(c, name='keel_solver_incompatibility')
      import
      type(c_ptr), value :: context, solver
      type(c_buffer), value :: b
      real(c_double), intent(inout) :: share
    end function

    integer(c_int) function c_solver_destroy(context, solver) bind(c, name='keel_solver_destroy')
      import
      type(c_ptr), value :: context, solver
    end function
  end interface

  abstract interface
    integer(c_int) function c_solver_create(context, options, A, near_null, solver) bind(c)
      import
      type(c_ptr), value :: context
      character(kind=c_char), intent(in) :: options(*)
      type(c_sparse), intent(in) :: A
      type(c_dense), intent(in), optional :: near_null
      type(c_ptr), intent(inout) :: solver
    end function

    integer(c_int) function c_solver_text(context, solver, text) bind(c)
      import
      type(c_ptr), value :: context, solver
      type(c_ptr), intent(inout) :: text
    end function
  end interface

  procedure(c_solver_create), bind(c, name='keel_ssolver_create') :: c_ssolver_create
  procedure(c_solver_create), bind(c, name='keel_dsolver_create') :: c_dsolver_create
  procedure(c_solver_create), bind(c, name='keel_csolver_create') :: c_csolver_create
  procedure(c_solver_create), bind(c, name='keel_zsolver_create') :: c_zsolver_create
  procedure(c_solver_text), bind(c, name='keel_solver_options') :: c_solver_options
  procedure(c_solver_text), bind(c, name='keel_solver_reason') :: c_solver_reason
end module
