/* The constants and the sizes of keel.h that the Fortran module repeats, in the order of header_test.f90. */
#include <keel.h>

/* clang-format off */
static const int facts[] = {
    KEEL_SUCCESS, KEEL_NOT_INITIALIZED, KEEL_INVALID_HANDLE, KEEL_INVALID_POINTER, KEEL_INVALID_VALUE,
    KEEL_INVALID_SIZE, KEEL_INVALID_STRUCTURE, KEEL_BUFFER_TOO_SMALL, KEEL_NOT_IMPLEMENTED,
    KEEL_NOT_ANALYSED, KEEL_TOO_LARGE, KEEL_BAD_FILE, KEEL_IO_FAILURE, KEEL_OUT_OF_MEMORY, KEEL_BACKEND_FAILURE,
    KEEL_BAD_PIVOT, KEEL_NOT_CONVERGED,
    KEEL_OP_NONE, KEEL_OP_TRANSPOSE, KEEL_OP_CONJUGATE_TRANSPOSE, KEEL_LOWER, KEEL_UPPER,
    KEEL_CONVERGED, KEEL_ITERATION_LIMIT, KEEL_BREAKDOWN, KEEL_STAGNATION, KEEL_NON_FINITE, KEEL_DIVERGED,
    KEEL_SINGULAR,
    sizeof(keel_buffer), sizeof(keel_vector), sizeof(keel_dense), sizeof(keel_batch), sizeof(keel_sparse),
    sizeof(keel_triplets), sizeof(keel_solve_result)};
/* clang-format on */

int keel_header_fact(int k) { return facts[k]; }
