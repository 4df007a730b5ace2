! The constants of keel.h that the module's calls take and give.
module keel_constants
  implicit none

  enum, bind(c)
    enumerator :: KEEL_SUCCESS, KEEL_NOT_INITIALIZED, KEEL_INVALID_HANDLE, KEEL_INVALID_POINTER, KEEL_INVALID_VALUE, &
                  KEEL_INVALID_SIZE, KEEL_INVALID_STRUCTURE, KEEL_BUFFER_TOO_SMALL, &
                  KEEL_NOT_IMPLEMENTED = 9, KEEL_NOT_ANALYSED, KEEL_TOO_LARGE, KEEL_BAD_FILE, KEEL_IO_FAILURE, &
                  KEEL_OUT_OF_MEMORY, KEEL_BACKEND_FAILURE, KEEL_BAD_PIVOT, KEEL_NOT_CONVERGED
  end enum

  enum, bind(c)
    enumerator :: KEEL_OP_NONE, KEEL_OP_TRANSPOSE, KEEL_OP_CONJUGATE_TRANSPOSE
  end enum

  enum, bind(c)
    enumerator :: KEEL_LOWER, KEEL_UPPER
  end enum

  enum, bind(c)
    enumerator :: KEEL_CONVERGED, KEEL_ITERATION_LIMIT, KEEL_BREAKDOWN, KEEL_STAGNATION, KEEL_NON_FINITE, &
                  KEEL_DIVERGED, KEEL_SINGULAR
  end enum
end module
