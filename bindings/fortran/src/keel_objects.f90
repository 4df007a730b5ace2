! Matrices and solvers, and the calls on them that take no array.
! Each is a handle: a copy refers to the same object. A call that makes one frees, if it succeeds, what it replaces.
module keel_objects
  use keel_constants
  use keel_declarations
  use keel_calls
  implicit none
  private
  public :: keel_sparse, keel_rows, keel_cols, keel_sparse_free
  public :: keel_solver, keel_solver_create, keel_solver_update_values, keel_solver_set_null_space
  public :: keel_solver_options, keel_solver_reason, keel_solver_destroy
  public :: adopt_matrix, open_matrix, make_solver, open_solver

  ! `letter` is s, d, c or z for the scalar, and blank in a handle that is empty.
  type :: keel_sparse
    private
    character :: letter = ' '
    type(c_sparse) :: arrays = c_sparse()
  end type

  type :: keel_solver
    private
    character :: letter = ' '
    integer(c_int64_t) :: rows = 0
    type(c_ptr) :: handle = c_null_ptr
  end type

  interface keel_solver_create
    module procedure create_solver
  end interface

  interface keel_solver_set_null_space
    module procedure set_constant_null_space
  end interface

contains

  pure integer function keel_rows(A)
    type(keel_sparse), intent(in) :: A
    keel_rows = A%arrays%block_rows
  end function

  pure integer function keel_cols(A)
    type(keel_sparse), intent(in) :: A
    keel_cols = A%arrays%block_cols
  end function

  integer function keel_sparse_free(context, A) result(status)
    type(keel_context), intent(inout) :: context
    type(keel_sparse), intent(inout) :: A
    type(call_record) :: this
    call begin(this, context, 'keel_sparse_free')
    if (going(this)) call note(this, c_sparse_free(this%context, A%arrays))
    if (going(this)) A = keel_sparse()
    status = finish(this, context)
  end function

  integer function create_solver(context, options, A, solver) result(status)
    type(keel_context), intent(inout) :: context
    character(*), intent(in) :: options
    type(keel_sparse), intent(in) :: A
    type(keel_solver), intent(inout) :: solver
    type(call_record) :: this
    call begin(this, context, 'keel_solver_create')
    call make_solver(this, options, A, A%letter, solver)
    status = finish(this, context)
  end function

  integer function keel_solver_update_values(context, solver, A) result(status)
    type(keel_context), intent(inout) :: context
    type(keel_solver), intent(inout) :: solver
    type(keel_sparse), intent(in) :: A
    type(call_record) :: this
    call begin(this, context, 'keel_solver_update_values')
    call require_scalar(this, 'the solver', solver%letter, solver%letter)
    call require_scalar(this, 'A', A%letter, solver%letter)
    if (going(this)) call note(this, c_solver_update_values(this%context, solver%handle, A%arrays))
    status = finish(this, context)
  end function

  integer function set_constant_null_space(context, solver) result(status)
    type(keel_context), intent(inout) :: context
    type(keel_solver), intent(inout) :: solver
    type(call_record) :: this
    call begin(this, context, 'keel_solver_set_null_space')
    call require_scalar(this, 'the solver', solver%letter, solver%letter)
    if (going(this)) call note(this, c_solver_set_null_space(this%context, solver%handle))
    status = finish(this, context)
  end function

  ! The options that the solver runs with now, as a line.
  integer function keel_solver_options(context, solver, options) result(status)
    type(keel_context), intent(inout) :: context
    type(keel_solver), intent(in) :: solver
    character(:), allocatable, intent(out) :: options
    status = ask_for_text(context, 'keel_solver_options', c_solver_options, solver, options)
  end function

  ! Why "--solver best" chose them.
  integer function keel_solver_reason(context, solver, reason) result(status)
    type(keel_context), intent(inout) :: context
    type(keel_solver), intent(in) :: solver
    character(:), allocatable, intent(out) :: reason
    status = ask_for_text(context, 'keel_solver_reason', c_solver_reason, solver, reason)
  end function

  integer function keel_solver_destroy(context, solver) result(status)
    type(keel_context), intent(inout) :: context
    type(keel_solver), intent(inout) :: solver
    type(call_record) :: this
    call begin(this, context, 'keel_solver_destroy')
    if (going(this)) call note(this, c_solver_destroy(this%context, solver%handle))
    if (going(this)) solver = keel_solver()
    status = finish(this, context)
  end function

  integer function ask_for_text(context, routine, ask, solver, text) result(status)
    type(keel_context), intent(inout) :: context
    character(*), intent(in) :: routine
    procedure(c_solver_text) :: ask
    type(keel_solver), intent(in) :: solver
    character(:), allocatable, intent(out) :: text
    type(call_record) :: this
    type(c_ptr) :: address
    text = ''
    address = c_null_ptr
    call begin(this, context, routine)
    call require_scalar(this, 'the solver', solver%letter, solver%letter)
    if (going(this)) call note(this, ask(this%context, solver%handle, address))
    if (going(this)) call read_text(address, text)
    status = finish(this, context)
  end function

  ! A takes the new arrays if the call has not failed. The arrays that nobody has then are freed with the temporaries.
  subroutine adopt_matrix(this, arrays, letter, A)
    type(call_record), intent(inout) :: this
    type(c_sparse), intent(in) :: arrays
    character, intent(in) :: letter
    type(keel_sparse), intent(inout) :: A
    type(c_sparse) :: spare
    spare = merge(A%arrays, arrays, going(this))
    if (going(this)) A = keel_sparse(letter, arrays)
    call keep_until_finished(this, spare%offsets)
    call keep_until_finished(this, spare%columns)
    call keep_until_finished(this, spare%values)
  end subroutine

  subroutine open_matrix(this, A, letter, arrays)
    type(call_record), intent(inout) :: this
    type(keel_sparse), intent(in) :: A
    character, intent(in) :: letter
    type(c_sparse), intent(out) :: arrays
    call require_scalar(this, 'A', A%letter, letter)
    arrays = A%arrays
  end subroutine

  subroutine make_solver(this, options, A, letter, solver, near_null)
    type(call_record), intent(inout) :: this
    character(*), intent(in) :: options
    type(keel_sparse), intent(in) :: A
    character, intent(in) :: letter
    type(keel_solver), intent(inout) :: solver
    type(c_dense), intent(in), optional :: near_null
    character(:), allocatable :: line
    type(c_ptr) :: made
    call require_scalar(this, 'A', A%letter, letter)
    if (.not. going(this)) return
    line = trim(options)//c_null_char
    made = c_null_ptr
    select case (letter)
    case ('s')
      call note(this, c_ssolver_create(this%context, line, A%arrays, near_null, made))
    case ('d')
      call note(this, c_dsolver_create(this%context, line, A%arrays, near_null, made))
    case ('c')
      call note(this, c_csolver_create(this%context, line, A%arrays, near_null, made))
    case default
      call note(this, c_zsolver_create(this%context, line, A%arrays, near_null, made))
    end select
    if (.not. going(this)) return
    call note(this, c_solver_destroy(this%context, solver%handle))
    solver = keel_solver(letter, A%arrays%block_rows, made)
  end subroutine

  subroutine open_solver(this, solver, letter, handle, rows)
    type(call_record), intent(inout) :: this
    type(keel_solver), intent(in) :: solver
    character, intent(in) :: letter
    type(c_ptr), intent(out) :: handle
    integer(c_int64_t), intent(out) :: rows
    call require_scalar(this, 'the solver', solver%letter, letter)
    handle = solver%handle
    rows = solver%rows
  end subroutine

  ! The object exists, and holds the scalar that is wanted.
  subroutine require_scalar(this, name, held, wanted)
    type(call_record), intent(inout) :: this
    character(*), intent(in) :: name
    character, intent(in) :: held, wanted
    character(*), parameter :: kinds(4) = [character(15) :: 'real(real32)', 'real(real64)', 'complex(real32)', &
                                           'complex(real64)']
    if (held == ' ') call refuse(this, KEEL_INVALID_POINTER, name//' has not been made, or has been freed')
    if (.not. going(this) .or. held == wanted) return
    call refuse(this, KEEL_INVALID_VALUE, name//' holds '//trim(kinds(index('sdcz', held)))//', and not '// &
                trim(kinds(index('sdcz', wanted))))
  end subroutine
end module
