/* keel for C, Fortran and Julia. Link keel::c. The contracts are those of the C++ calls that are named here.
 *
 * Routines come for s (float), d (double), c and z. A complex number is its real part and then its imaginary part.
 * Work is ordered on the context, and a call waits only to give the host a result. Every call returns a status; if that
 * refuses an argument, nothing was written, and keel_message names the argument.
 */
#ifndef KEEL_H
#define KEEL_H

/* NOLINTBEGIN(modernize-*, readability-named-parameter): this is C, and a type may name its parameter */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int keel_status;
enum {
  KEEL_SUCCESS = 0,
  KEEL_NOT_INITIALIZED = 1,
  KEEL_INVALID_HANDLE = 2,  /* The context is null. */
  KEEL_INVALID_POINTER = 3, /* Any other pointer is null, or a buffer is not aligned for its items. */
  KEEL_INVALID_VALUE = 4,
  KEEL_INVALID_SIZE = 5, /* A size or a leading dimension. */
  KEEL_INVALID_STRUCTURE = 6,
  KEEL_BUFFER_TOO_SMALL = 7,
  KEEL_NOT_IMPLEMENTED = 9,
  KEEL_NOT_ANALYSED = 10,
  KEEL_TOO_LARGE = 11,
  KEEL_BAD_FILE = 12,
  KEEL_IO_FAILURE = 13,
  KEEL_OUT_OF_MEMORY = 14,
  KEEL_BACKEND_FAILURE = 15,
  /* These two are numerical outcomes. */
  KEEL_BAD_PIVOT = 16,
  KEEL_NOT_CONVERGED = 17,

  KEEL_CALLBACK_FAILED = 18
};

/* Options are ints. Where a field takes one of these, zero is its default. */
enum { KEEL_OP_NONE, KEEL_OP_TRANSPOSE, KEEL_OP_CONJUGATE_TRANSPOSE };
enum { KEEL_COLUMN_MAJOR, KEEL_ROW_MAJOR };
enum { KEEL_LOWER, KEEL_UPPER };
enum { KEEL_PLAIN, KEEL_EXTENDED };

/* ---- The library and its contexts ---- */

const char* keel_version(void);

/* Starts Kokkos, unless the program has. Once Kokkos has been finalized, calls give KEEL_NOT_INITIALIZED. */
keel_status keel_initialize(void);
/* Stops Kokkos, if keel started it. KEEL_INVALID_VALUE while any object or buffer has not been given back. */
keel_status keel_finalize(void);

/* A context serves one thread at a time. `stream` is a cudaStream_t or hipStream_t that outlives it, or null. */
typedef struct keel_context keel_context;
keel_status keel_context_create(void* stream, keel_context** context);
/* Like every call that destroys or frees, it waits for the context, and accepts a null object. */
keel_status keel_context_destroy(keel_context* context);
keel_status keel_synchronize(keel_context* context);
/* Why the context's last call did not succeed, or "". It lasts until the next call. */
const char* keel_message(const keel_context* context);

/* Where alpha and beta are read, and where the result of dot, Cholesky's info and a zero pivot are written. */
enum { KEEL_POINTERS_TO_HOST, KEEL_POINTERS_TO_DEVICE };
keel_status keel_set_pointer_mode(keel_context* context, int mode);

/* ---- Device memory ---- */

/* To pass memory of your own, fill in the first two fields and leave `owner` null. */
typedef struct keel_buffer {
  void* data;
  size_t bytes;
  void* owner;
} keel_buffer;

keel_status keel_allocate(keel_context* context, size_t bytes, keel_buffer* buffer);
/* Frees what keel allocated, and empties the buffer. */
keel_status keel_free(keel_context* context, keel_buffer* buffer);
/* These two wait. The offset is in bytes. */
keel_status keel_upload(keel_context* context, keel_buffer to, size_t offset, const void* from, size_t bytes);
keel_status keel_download(keel_context* context, void* to, keel_buffer from, size_t offset, size_t bytes);
/* Lends the context its temporary memory, until the next such call. It allocates only what does not fit. */
keel_status keel_set_workspace(keel_context* context, keel_buffer workspace);

/* Offsets, increments and leading dimensions count scalars. As in BLAS, a negative increment walks backwards. */
typedef struct keel_vector {
  keel_buffer buffer;
  int64_t offset;
  int64_t increment;
} keel_vector;

typedef struct keel_dense {
  keel_buffer buffer;
  int64_t offset;
  int64_t rows;
  int64_t cols;
  int64_t ld;
  int layout;
} keel_dense;

/* BSR, and so CSR if the block size is 1. The offsets and columns are int32_t, counted from `base`, 0 or 1.
 * Each row's columns ascend, and a symmetric matrix stores both triangles. */
typedef struct keel_sparse {
  int32_t block_rows;
  int32_t block_cols;
  int32_t blocks;
  int32_t block_size;
  int32_t base;
  int block_layout;
  keel_buffer offsets;
  keel_buffer columns;
  keel_buffer values;
} keel_sparse;

/* Checks the offsets and columns, and waits. Only spmv and trsm trust them; every other routine checks them itself. */
keel_status keel_sparse_check(keel_context* context, const keel_sparse* A);
/* Frees the three buffers. */
keel_status keel_sparse_free(keel_context* context, keel_sparse* A);

/* Copies int64_t offsets or indices to a new buffer of int32_t, and waits. KEEL_TOO_LARGE if one does not fit. */
keel_status keel_narrow_indices(keel_context* context, int64_t count, keel_buffer wide, keel_buffer* narrow);

/* Entry k is values[k] at (row_indices[k], column_indices[k]), which are int32_t counted from `base`, 0 or 1. */
typedef struct keel_triplets {
  int32_t rows;
  int32_t cols;
  int32_t count;
  int32_t base;
  keel_buffer row_indices;
  keel_buffer column_indices;
  keel_buffer values;
} keel_triplets;

/* keel::csr_from_triplets, into new buffers, with the triplets' base. Entries at one position are added. */
keel_status keel_scsr_from_triplets(keel_context*, const keel_triplets* triplets, keel_sparse* A);
keel_status keel_dcsr_from_triplets(keel_context*, const keel_triplets* triplets, keel_sparse* A);
keel_status keel_ccsr_from_triplets(keel_context*, const keel_triplets* triplets, keel_sparse* A);
keel_status keel_zcsr_from_triplets(keel_context*, const keel_triplets* triplets, keel_sparse* A);

/* ---- Dense ---- */

/* keel::dot: the sum of conj(x_i) y_i. */
keel_status keel_sdot(keel_context*, int64_t n, keel_vector x, keel_vector y, int precision, float* result);
keel_status keel_ddot(keel_context*, int64_t n, keel_vector x, keel_vector y, int precision, double* result);
keel_status keel_cdot(keel_context*, int64_t n, keel_vector x, keel_vector y, int precision, void* result);
keel_status keel_zdot(keel_context*, int64_t n, keel_vector x, keel_vector y, int precision, void* result);

/* keel::gemv: y = alpha op(A) x + beta y. */
keel_status keel_sgemv(keel_context*, int op, const float* alpha, keel_dense A, keel_vector x, const float* beta,
                       keel_vector y);
keel_status keel_dgemv(keel_context*, int op, const double* alpha, keel_dense A, keel_vector x, const double* beta,
                       keel_vector y);
keel_status keel_cgemv(keel_context*, int op, const void* alpha, keel_dense A, keel_vector x, const void* beta,
                       keel_vector y);
keel_status keel_zgemv(keel_context*, int op, const void* alpha, keel_dense A, keel_vector x, const void* beta,
                       keel_vector y);

/* keel::potrf. If `info` is on the host and is not 0, the status is KEEL_BAD_PIVOT. */
keel_status keel_spotrf(keel_context*, int triangle, keel_dense A, int* info);
keel_status keel_dpotrf(keel_context*, int triangle, keel_dense A, int* info);
keel_status keel_cpotrf(keel_context*, int triangle, keel_dense A, int* info);
keel_status keel_zpotrf(keel_context*, int triangle, keel_dense A, int* info);

/* keel::potrs: overwrites B with the solution, from potrf's factor. */
keel_status keel_spotrs(keel_context*, int triangle, keel_dense factor, keel_dense B);
keel_status keel_dpotrs(keel_context*, int triangle, keel_dense factor, keel_dense B);
keel_status keel_cpotrs(keel_context*, int triangle, keel_dense factor, keel_dense B);
keel_status keel_zpotrs(keel_context*, int triangle, keel_dense factor, keel_dense B);

/* keel::potri: overwrites the factor with the same triangle of the inverse. */
keel_status keel_spotri(keel_context*, int triangle, keel_dense factor);
keel_status keel_dpotri(keel_context*, int triangle, keel_dense factor);
keel_status keel_cpotri(keel_context*, int triangle, keel_dense factor);
keel_status keel_zpotri(keel_context*, int triangle, keel_dense factor);

/* keel::trsm and keel::trmm, for a dense triangle: op_b(B) becomes op_t(T)^-1 op_b(B), or op_t(T) op_b(B). */
keel_status keel_sdense_trsm(keel_context*, int triangle, int op_t, keel_dense T, int op_b, keel_dense B);
keel_status keel_ddense_trsm(keel_context*, int triangle, int op_t, keel_dense T, int op_b, keel_dense B);
keel_status keel_cdense_trsm(keel_context*, int triangle, int op_t, keel_dense T, int op_b, keel_dense B);
keel_status keel_zdense_trsm(keel_context*, int triangle, int op_t, keel_dense T, int op_b, keel_dense B);
keel_status keel_sdense_trmm(keel_context*, int triangle, int op_t, keel_dense T, int op_b, keel_dense B);
keel_status keel_ddense_trmm(keel_context*, int triangle, int op_t, keel_dense T, int op_b, keel_dense B);
keel_status keel_cdense_trmm(keel_context*, int triangle, int op_t, keel_dense T, int op_b, keel_dense B);
keel_status keel_zdense_trmm(keel_context*, int triangle, int op_t, keel_dense T, int op_b, keel_dense B);

/* Member k of a batch is `first`, moved on by k strides in its buffer. */
typedef struct keel_batch {
  keel_dense first;
  int64_t count;
  int64_t stride;
} keel_batch;

/* keel::potrf_batched. `info` has an int for each member. If it is on the host and one is not 0, the status is
 * KEEL_BAD_PIVOT, and the other members are factored all the same. */
keel_status keel_spotrf_batched(keel_context*, int triangle, keel_batch A, int* info);
keel_status keel_dpotrf_batched(keel_context*, int triangle, keel_batch A, int* info);
keel_status keel_cpotrf_batched(keel_context*, int triangle, keel_batch A, int* info);
keel_status keel_zpotrf_batched(keel_context*, int triangle, keel_batch A, int* info);

/* keel::potrs_batched: overwrites each member of B with its solution. */
keel_status keel_spotrs_batched(keel_context*, int triangle, keel_batch factors, keel_batch B);
keel_status keel_dpotrs_batched(keel_context*, int triangle, keel_batch factors, keel_batch B);
keel_status keel_cpotrs_batched(keel_context*, int triangle, keel_batch factors, keel_batch B);
keel_status keel_zpotrs_batched(keel_context*, int triangle, keel_batch factors, keel_batch B);

/* ---- Sparse products and sums ---- */

/* keel::spmv: y = alpha op(A) x + beta y, with no set-up. */
keel_status keel_sspmv(keel_context*, int op, const float* alpha, const keel_sparse* A, keel_vector x,
                       const float* beta, keel_vector y, int precision);
keel_status keel_dspmv(keel_context*, int op, const double* alpha, const keel_sparse* A, keel_vector x,
                       const double* beta, keel_vector y, int precision);
keel_status keel_cspmv(keel_context*, int op, const void* alpha, const keel_sparse* A, keel_vector x, const void* beta,
                       keel_vector y, int precision);
keel_status keel_zspmv(keel_context*, int op, const void* alpha, const keel_sparse* A, keel_vector x, const void* beta,
                       keel_vector y, int precision);

/* keel::SpmvOperator: op(A) in its fastest storage, with its own copy of the values. */
typedef struct keel_operator keel_operator;
keel_status keel_soperator_create(keel_context*, int op, const keel_sparse* A, keel_operator** planned);
keel_status keel_doperator_create(keel_context*, int op, const keel_sparse* A, keel_operator** planned);
keel_status keel_coperator_create(keel_context*, int op, const keel_sparse* A, keel_operator** planned);
keel_status keel_zoperator_create(keel_context*, int op, const keel_sparse* A, keel_operator** planned);
keel_status keel_operator_update_values(keel_context*, keel_operator* planned, const keel_sparse* A);
keel_status keel_operator_destroy(keel_context*, keel_operator* planned);

keel_status keel_soperator_spmv(keel_context*, const float* alpha, const keel_operator* A, keel_vector x,
                                const float* beta, keel_vector y, int precision);
keel_status keel_doperator_spmv(keel_context*, const double* alpha, const keel_operator* A, keel_vector x,
                                const double* beta, keel_vector y, int precision);
keel_status keel_coperator_spmv(keel_context*, const void* alpha, const keel_operator* A, keel_vector x,
                                const void* beta, keel_vector y, int precision);
keel_status keel_zoperator_spmv(keel_context*, const void* alpha, const keel_operator* A, keel_vector x,
                                const void* beta, keel_vector y, int precision);

/* keel::add: C = alpha A + beta B, in new buffers. */
keel_status keel_sadd(keel_context*, const float* alpha, const keel_sparse* A, const float* beta, const keel_sparse* B,
                      keel_sparse* C);
keel_status keel_dadd(keel_context*, const double* alpha, const keel_sparse* A, const double* beta,
                      const keel_sparse* B, keel_sparse* C);
keel_status keel_cadd(keel_context*, const void* alpha, const keel_sparse* A, const void* beta, const keel_sparse* B,
                      keel_sparse* C);
keel_status keel_zadd(keel_context*, const void* alpha, const keel_sparse* A, const void* beta, const keel_sparse* B,
                      keel_sparse* C);

/* ---- Triangular solves: op_a(A) op_x(X) = alpha op_x(B) ---- */

/* Every struct of options starts with its own sizeof, so that later releases can add to it. */
enum { KEEL_DIAGONAL_TRIANGULAR, KEEL_DIAGONAL_UNIT, KEEL_DIAGONAL_WHOLE };
typedef struct keel_trsm_options {
  size_t size;
  int triangle;
  int diagonal;
  int op_a;
  int op_x;
} keel_trsm_options;

/* Holds a keel::TrsmPlan for each triangle, transposed or not, and the last pivot. It serves one context at a time. */
typedef struct keel_trsm_plan keel_trsm_plan;
keel_status keel_trsm_plan_create(keel_context*, keel_trsm_plan** plan);
keel_status keel_trsm_plan_destroy(keel_context*, keel_trsm_plan* plan);
keel_status keel_trsm_clear(keel_context*, keel_trsm_plan* plan);

/* With a workspace of this size, a solve neither allocates nor waits. */
keel_status keel_strsm_buffer_size(keel_context*, const keel_trsm_options*, const keel_sparse* A, int64_t nrhs,
                                   size_t* bytes);
keel_status keel_dtrsm_buffer_size(keel_context*, const keel_trsm_options*, const keel_sparse* A, int64_t nrhs,
                                   size_t* bytes);
keel_status keel_ctrsm_buffer_size(keel_context*, const keel_trsm_options*, const keel_sparse* A, int64_t nrhs,
                                   size_t* bytes);
keel_status keel_ztrsm_buffer_size(keel_context*, const keel_trsm_options*, const keel_sparse* A, int64_t nrhs,
                                   size_t* bytes);

keel_status keel_strsm_analysis(keel_context*, keel_trsm_plan*, const keel_trsm_options*, const keel_sparse* A);
keel_status keel_dtrsm_analysis(keel_context*, keel_trsm_plan*, const keel_trsm_options*, const keel_sparse* A);
keel_status keel_ctrsm_analysis(keel_context*, keel_trsm_plan*, const keel_trsm_options*, const keel_sparse* A);
keel_status keel_ztrsm_analysis(keel_context*, keel_trsm_plan*, const keel_trsm_options*, const keel_sparse* A);

keel_status keel_strsm(keel_context*, keel_trsm_plan*, const keel_trsm_options*, const float* alpha,
                       const keel_sparse* A, keel_dense B, keel_dense X);
keel_status keel_dtrsm(keel_context*, keel_trsm_plan*, const keel_trsm_options*, const double* alpha,
                       const keel_sparse* A, keel_dense B, keel_dense X);
keel_status keel_ctrsm(keel_context*, keel_trsm_plan*, const keel_trsm_options*, const void* alpha,
                       const keel_sparse* A, keel_dense B, keel_dense X);
keel_status keel_ztrsm(keel_context*, keel_trsm_plan*, const keel_trsm_options*, const void* alpha,
                       const keel_sparse* A, keel_dense B, keel_dense X);

/* Of the last analysis or solve, and it waits: KEEL_BAD_PIVOT with the block row plus the base, or success with -1. */
keel_status keel_trsm_zero_pivot(keel_context*, const keel_trsm_plan* plan, int64_t* position);

/* ---- Iterative solvers ---- */

enum { KEEL_JACOBI, KEEL_BLOCK_JACOBI, KEEL_ILU0, KEEL_IC0, KEEL_AMG };
enum { KEEL_ORDERING_NATURAL, KEEL_ORDERING_MULTICOLOUR };
typedef struct keel_preconditioner_options {
  size_t size;
  int kind;
  int block_size;       /* Of block Jacobi, or multigrid's unknowns to a node. 0 stands for A's own. */
  int ordering;         /* Of ILU(0) and IC(0). */
  int shift_on_failure; /* Of IC(0). */
} keel_preconditioner_options;

/* For a missing diagonal the status is KEEL_INVALID_STRUCTURE, and for an unusable one KEEL_BAD_PIVOT. */
typedef struct keel_preconditioner keel_preconditioner;
keel_status keel_spreconditioner_create(keel_context*, const keel_preconditioner_options*, const keel_sparse* A,
                                        keel_preconditioner** M);
keel_status keel_dpreconditioner_create(keel_context*, const keel_preconditioner_options*, const keel_sparse* A,
                                        keel_preconditioner** M);
keel_status keel_cpreconditioner_create(keel_context*, const keel_preconditioner_options*, const keel_sparse* A,
                                        keel_preconditioner** M);
keel_status keel_zpreconditioner_create(keel_context*, const keel_preconditioner_options*, const keel_sparse* A,
                                        keel_preconditioner** M);
/* From a line such as "--precond amg --amg.threshold 0.5", which may name any preconditioner. `near_null` is null, or
 * has multigrid's near-null vectors in its columns. */
keel_status keel_spreconditioner_from_text(keel_context*, const char* options, const keel_sparse* A,
                                           const keel_dense* near_null, keel_preconditioner** M);
keel_status keel_dpreconditioner_from_text(keel_context*, const char* options, const keel_sparse* A,
                                           const keel_dense* near_null, keel_preconditioner** M);
keel_status keel_cpreconditioner_from_text(keel_context*, const char* options, const keel_sparse* A,
                                           const keel_dense* near_null, keel_preconditioner** M);
keel_status keel_zpreconditioner_from_text(keel_context*, const char* options, const keel_sparse* A,
                                           const keel_dense* near_null, keel_preconditioner** M);
keel_status keel_preconditioner_update_values(keel_context*, keel_preconditioner* M, const keel_sparse* A);
/* The shift that IC(0) needed, on the host; 0 for the other kinds. */
keel_status keel_preconditioner_shift(keel_context*, const keel_preconditioner* M, double* shift);
keel_status keel_preconditioner_destroy(keel_context*, keel_preconditioner* M);
/* z = M r. They must not overlap. */
keel_status keel_preconditioner_apply(keel_context*, const keel_preconditioner* M, keel_buffer r, keel_buffer z);

/* keel::BlockPreconditioner. `first` and `second` have n1 and n2 int32_t, counted from A's base, and each row once
 * between them. A null M1 or M2 stands for multigrid. M shares the two that it is given, so it sees their new values,
 * and they may be destroyed before it. */
enum { KEEL_SADDLE_TRIANGULAR, KEEL_SADDLE_DIAGONAL };
typedef struct keel_block_preconditioner_options {
  size_t size;
  int form;
  int32_t n1;
  int32_t n2;
  keel_buffer first;
  keel_buffer second;
  const keel_preconditioner* M1;
  const keel_preconditioner* M2;
} keel_block_preconditioner_options;
keel_status keel_sblock_preconditioner_create(keel_context*, const keel_block_preconditioner_options*,
                                              const keel_sparse* A, keel_preconditioner** M);
keel_status keel_dblock_preconditioner_create(keel_context*, const keel_block_preconditioner_options*,
                                              const keel_sparse* A, keel_preconditioner** M);
keel_status keel_cblock_preconditioner_create(keel_context*, const keel_block_preconditioner_options*,
                                              const keel_sparse* A, keel_preconditioner** M);
keel_status keel_zblock_preconditioner_create(keel_context*, const keel_block_preconditioner_options*,
                                              const keel_sparse* A, keel_preconditioner** M);

/* Sets all of y from x, and returns 0. Any other value ends the call that it serves, with KEEL_CALLBACK_FAILED.
 * The buffers are in device memory, and last until it returns. It must order its work on that call's context. It may
 * call keel with that context, but not to destroy it or to set its workspace. */
typedef int (*keel_callback)(void* data, keel_buffer x, keel_buffer y);

/* An operator or a preconditioner of order n, for the solvers. `data` is passed on to each call of `apply`. */
keel_status keel_soperator_from_callback(keel_context*, int64_t n, keel_callback apply, void* data, keel_operator** A);
keel_status keel_doperator_from_callback(keel_context*, int64_t n, keel_callback apply, void* data, keel_operator** A);
keel_status keel_coperator_from_callback(keel_context*, int64_t n, keel_callback apply, void* data, keel_operator** A);
keel_status keel_zoperator_from_callback(keel_context*, int64_t n, keel_callback apply, void* data, keel_operator** A);
keel_status keel_spreconditioner_from_callback(keel_context*, int64_t n, keel_callback apply, void* data,
                                               keel_preconditioner** M);
keel_status keel_dpreconditioner_from_callback(keel_context*, int64_t n, keel_callback apply, void* data,
                                               keel_preconditioner** M);
keel_status keel_cpreconditioner_from_callback(keel_context*, int64_t n, keel_callback apply, void* data,
                                               keel_preconditioner** M);
keel_status keel_zpreconditioner_from_callback(keel_context*, int64_t n, keel_callback apply, void* data,
                                               keel_preconditioner** M);

/* FGMRES and FCG are flexible: their preconditioner may vary from one call to the next. */
enum { KEEL_CG, KEEL_BICGSTAB, KEEL_GMRES, KEEL_FGMRES, KEEL_MINRES, KEEL_FCG };
enum { KEEL_NORM_TWO, KEEL_NORM_ONE };
typedef struct keel_solve_options {
  size_t size;
  int method;
  int max_iterations;
  int restart;
  int norm;
  int precision;
  double rtol;
  double atol;
  void (*monitor)(void* monitor_data, int iteration, double residual, double relative_residual);
  void* monitor_data;
} keel_solve_options;

/* Call it as keel_solve_options_init(&options, sizeof options). It sets CG and the defaults of keel::SolveOptions. */
keel_status keel_solve_options_init(keel_solve_options* options, size_t size);

enum {
  KEEL_CONVERGED,
  KEEL_ITERATION_LIMIT,
  KEEL_BREAKDOWN,
  KEEL_STAGNATION,
  KEEL_NON_FINITE,
  KEEL_DIVERGED,
  KEEL_SINGULAR
};
typedef struct keel_solve_result {
  int reason;
  int iterations;
  double initial_residual;
  double residual;
  double relative_residual;
} keel_solve_result;

/* M may be null. x holds the guess. The result is on the host, and is also written with KEEL_NOT_CONVERGED. */
keel_status keel_ssolve(keel_context*, const keel_operator* A, keel_buffer b, keel_buffer x,
                        const keel_preconditioner* M, const keel_solve_options*, keel_solve_result*);
keel_status keel_dsolve(keel_context*, const keel_operator* A, keel_buffer b, keel_buffer x,
                        const keel_preconditioner* M, const keel_solve_options*, keel_solve_result*);
keel_status keel_csolve(keel_context*, const keel_operator* A, keel_buffer b, keel_buffer x,
                        const keel_preconditioner* M, const keel_solve_options*, keel_solve_result*);
keel_status keel_zsolve(keel_context*, const keel_operator* A, keel_buffer b, keel_buffer x,
                        const keel_preconditioner* M, const keel_solve_options*, keel_solve_result*);

/* keel::Solver: the planned matrix, the preconditioner and the method in one object, which keeps the context that made
 * it. `options` is null, and keel then chooses, or a line such as "--solver direct" or "--precond amg --rtol 1e-10".
 * `near_null` is null, or has multigrid's near-null vectors in its columns. */
typedef struct keel_solver keel_solver;
keel_status keel_ssolver_create(keel_context*, const char* options, const keel_sparse* A, const keel_dense* near_null,
                                keel_solver** solver);
keel_status keel_dsolver_create(keel_context*, const char* options, const keel_sparse* A, const keel_dense* near_null,
                                keel_solver** solver);
keel_status keel_csolver_create(keel_context*, const char* options, const keel_sparse* A, const keel_dense* near_null,
                                keel_solver** solver);
keel_status keel_zsolver_create(keel_context*, const char* options, const keel_sparse* A, const keel_dense* near_null,
                                keel_solver** solver);
/* For an operator, such as a callback. The preconditioner is made from the matrix `approximation`, as are its updates.
 */
keel_status keel_ssolver_from_operator(keel_context*, const char* options, const keel_operator* A,
                                       const keel_sparse* approximation, keel_solver** solver);
keel_status keel_dsolver_from_operator(keel_context*, const char* options, const keel_operator* A,
                                       const keel_sparse* approximation, keel_solver** solver);
keel_status keel_csolver_from_operator(keel_context*, const char* options, const keel_operator* A,
                                       const keel_sparse* approximation, keel_solver** solver);
keel_status keel_zsolver_from_operator(keel_context*, const char* options, const keel_operator* A,
                                       const keel_sparse* approximation, keel_solver** solver);
/* With a preconditioner that you have made. The solver shares it, and gives it new values if it takes any. */
keel_status keel_ssolver_from_preconditioner(keel_context*, const char* options, const keel_sparse* A,
                                             const keel_preconditioner* M, keel_solver** solver);
keel_status keel_dsolver_from_preconditioner(keel_context*, const char* options, const keel_sparse* A,
                                             const keel_preconditioner* M, keel_solver** solver);
keel_status keel_csolver_from_preconditioner(keel_context*, const char* options, const keel_sparse* A,
                                             const keel_preconditioner* M, keel_solver** solver);
keel_status keel_zsolver_from_preconditioner(keel_context*, const char* options, const keel_sparse* A,
                                             const keel_preconditioner* M, keel_solver** solver);
/* As keel_dsolve and the like. */
keel_status keel_solver_solve(keel_context*, const keel_solver* solver, keel_buffer b, keel_buffer x,
                              keel_solve_result* result);
/* The same for each column, with a result for each on the host. KEEL_NOT_CONVERGED if any column has not converged. */
keel_status keel_solver_solve_columns(keel_context*, const keel_solver* solver, keel_dense B, keel_dense X,
                                      keel_solve_result* results);
keel_status keel_solver_update_values(keel_context*, keel_solver* solver, const keel_sparse* A);
/* For a singular A: its null vectors in the columns, or null for the constant one. */
keel_status keel_solver_set_null_space(keel_context*, keel_solver* solver, const keel_dense* vectors);
/* The share of b's norm that lies in that null space, on the host. */
keel_status keel_solver_incompatibility(keel_context*, const keel_solver* solver, keel_buffer b, double* share);
/* The options that it runs with now, as such a line, and why keel chose them. Both last as long as the solver. */
keel_status keel_solver_options(keel_context*, const keel_solver* solver, const char** options);
keel_status keel_solver_reason(keel_context*, const keel_solver* solver, const char** reason);
keel_status keel_solver_destroy(keel_context*, keel_solver* solver);

/* An inner solve from a zero guess. M shares the solver, which may be destroyed before it. */
keel_status keel_preconditioner_from_solver(keel_context*, const keel_solver* solver, keel_preconditioner** M);

/* keel::rigid_body_modes. `coordinates` has a row for each node and d = 2 or 3 columns, and `modes` gets d rows for
 * each node, and 3 (d - 1) columns. */
keel_status keel_srigid_body_modes(keel_context*, keel_dense coordinates, keel_dense modes);
keel_status keel_drigid_body_modes(keel_context*, keel_dense coordinates, keel_dense modes);
keel_status keel_crigid_body_modes(keel_context*, keel_dense coordinates, keel_dense modes);
keel_status keel_zrigid_body_modes(keel_context*, keel_dense coordinates, keel_dense modes);

/* ---- Matrix Market files ---- */

/* A limit of 0 stands for its default, and null options for all the defaults. */
typedef struct keel_read_options {
  size_t size;
  int64_t max_dimension;
  int64_t max_entries;
  int drop_zeros;
} keel_read_options;

enum { KEEL_GENERAL, KEEL_SYMMETRIC, KEEL_HERMITIAN, KEEL_SKEW_SYMMETRIC };
typedef struct keel_file_header {
  int64_t rows;
  int64_t cols;
  int64_t listed_entries;
  int64_t entries_bound; /* Once mirrored. */
  int is_complex;
  int symmetry;
} keel_file_header;

keel_status keel_read_header(keel_context*, const char* path, const keel_read_options*, keel_file_header* header);

/* keel::read_csr, into new buffers, with base 0. */
keel_status keel_sread_csr(keel_context*, const char* path, const keel_read_options*, keel_sparse* A);
keel_status keel_dread_csr(keel_context*, const char* path, const keel_read_options*, keel_sparse* A);
keel_status keel_cread_csr(keel_context*, const char* path, const keel_read_options*, keel_sparse* A);
keel_status keel_zread_csr(keel_context*, const char* path, const keel_read_options*, keel_sparse* A);

/* keel::read_dense, into a new buffer. */
keel_status keel_sread_dense(keel_context*, const char* path, const keel_read_options*, keel_dense* A);
keel_status keel_dread_dense(keel_context*, const char* path, const keel_read_options*, keel_dense* A);
keel_status keel_cread_dense(keel_context*, const char* path, const keel_read_options*, keel_dense* A);
keel_status keel_zread_dense(keel_context*, const char* path, const keel_read_options*, keel_dense* A);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-named-parameter) */

#endif
