/* Solves A x = 1 by GMRES with ILU(0), for a Matrix Market file or, without one, a small matrix of its own. */
#include <keel.h>
#include <stdio.h>
#include <stdlib.h>

static keel_context* context = NULL;

static void check(keel_status status) {
  if (status == KEEL_SUCCESS) return;
  fprintf(stderr, "status %d: %s\n", status, keel_message(context));
  exit(EXIT_FAILURE);
}

static keel_buffer on_device(const void* data, size_t bytes) {
  keel_buffer buffer;
  check(keel_allocate(context, bytes, &buffer));
  check(keel_upload(context, buffer, 0, data, bytes));
  return buffer;
}

static keel_buffer filled(size_t n, double value) {
  double* const items = malloc(n * sizeof(double));
  for (size_t i = 0; items != NULL && i < n; ++i) items[i] = value;
  const keel_buffer buffer = on_device(items, n * sizeof(double));
  free(items);
  return buffer;
}

/* Counted from 1, as Fortran and Julia would. */
static keel_sparse small_matrix(void) {
  const int32_t offsets[] = {1, 3, 6, 8};
  const int32_t columns[] = {1, 2, 1, 2, 3, 2, 3};
  const double values[] = {4, -1, -2, 4, -1, -2, 4};
  return (keel_sparse){.block_rows = 3,
                       .block_cols = 3,
                       .blocks = 7,
                       .block_size = 1,
                       .base = 1,
                       .offsets = on_device(offsets, sizeof offsets),
                       .columns = on_device(columns, sizeof columns),
                       .values = on_device(values, sizeof values)};
}

int main(int argc, char** argv) {
  check(keel_initialize());
  check(keel_context_create(NULL, &context));
  keel_sparse A;
  if (argc > 1) {
    check(keel_dread_csr(context, argv[1], NULL, &A));
  } else {
    A = small_matrix();
  }
  keel_buffer b = filled(A.block_rows, 1);
  keel_buffer x = filled(A.block_rows, 0);

  keel_operator* planned = NULL;
  keel_preconditioner* M = NULL;
  const keel_preconditioner_options ilu = {.size = sizeof ilu, .kind = KEEL_ILU0};
  check(keel_doperator_create(context, KEEL_OP_NONE, &A, &planned));
  check(keel_dpreconditioner_create(context, &ilu, &A, &M));

  keel_solve_options options;
  keel_solve_result result;
  check(keel_solve_options_init(&options, sizeof options));
  options.method = KEEL_GMRES;
  check(keel_dsolve(context, planned, b, x, M, &options, &result));
  printf("converged in %d iterations, to a relative residual of %g\n", result.iterations, result.relative_residual);

  check(keel_preconditioner_destroy(context, M));
  check(keel_operator_destroy(context, planned));
  check(keel_free(context, &x));
  check(keel_free(context, &b));
  check(keel_sparse_free(context, &A));
  keel_context_destroy(context);
  return keel_finalize();
}
