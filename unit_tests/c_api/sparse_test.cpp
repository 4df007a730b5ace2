#include "caller.hpp"

#include <filesystem>
#include <fstream>

namespace keel::test {
namespace {

template <class Scalar>
struct CSparse : Caller {
  /// [4 -1 0; -1 4 -1; 0 -1 4], times `scale`.
  keel_sparse tridiagonal(int base, double scale = 1) {
    return sparse<Scalar>({0, 2, 5, 7}, {0, 1, 0, 1, 2, 1, 2},
                          {4 * scale, -scale, -scale, 4 * scale, -scale, -scale, 4 * scale}, base);
  }
  keel_buffer vector(const std::vector<double>& values) { return upload(numbers<Scalar>(values)); }
};
TYPED_TEST_SUITE(CSparse, Scalars);

TYPED_TEST(CSparse, MultipliesEveryFormatPlannedOrNot) {
  const TypeParam alpha = 2;
  const TypeParam beta = -1;
  const keel_vector x{this->vector({9, 10, 9, 1}), 1, -2};
  // Each is [1 2; 0 3].
  for (const keel_sparse& A : {this->template sparse<TypeParam>({0, 2, 3}, {0, 1, 1}, {1, 2, 3}),
                               this->template sparse<TypeParam>({0, 2, 3}, {0, 1, 1}, {1, 2, 3}, 1),
                               this->template sparse<TypeParam>({0, 1}, {0}, {1, 0, 2, 3}, 1, 2, KEEL_COLUMN_MAJOR)}) {
    for (const int op : {KEEL_OP_NONE, KEEL_OP_TRANSPOSE}) {
      const auto expected =
          numbers<TypeParam>(op == KEEL_OP_NONE ? std::vector<double>{59, 9, 40} : std::vector<double>{63, 9, 0});
      keel_vector y{this->vector({1, 9, 2}), 0, -2};
      EXPECT_STATUS(KEEL_C(spmv)(this->context, op, &alpha, &A, x, &beta, y, KEEL_PLAIN), KEEL_SUCCESS);
      EXPECT_EQ(this->template download<TypeParam>(y.buffer), expected);

      keel_operator* planned = nullptr;
      y.buffer = this->vector({1, 9, 2});
      EXPECT_STATUS(KEEL_C(operator_create)(this->context, op, &A, &planned), KEEL_SUCCESS);
      EXPECT_STATUS(KEEL_C(operator_spmv)(this->context, &alpha, planned, x, &beta, y, KEEL_EXTENDED), KEEL_SUCCESS);
      EXPECT_EQ(this->template download<TypeParam>(y.buffer), expected);
      keel_operator_destroy(this->context, planned);
    }
  }
}

TYPED_TEST(CSparse, RefusesShortVectorsAndBadStructure) {
  const TypeParam one = 1;
  const keel_sparse A = this->tridiagonal(0);
  const keel_vector three{this->vector({1, 1, 1}), 0, 1};
  const keel_vector two{this->vector({1, 1}), 0, 1};
  EXPECT_STATUS(KEEL_C(spmv)(this->context, 0, &one, &A, two, &one, three, 0), KEEL_BUFFER_TOO_SMALL, "x");
  EXPECT_STATUS(KEEL_C(spmv)(this->context, 0, &one, &A, three, &one, two, 0), KEEL_BUFFER_TOO_SMALL, "y");
  EXPECT_STATUS(KEEL_C(spmv)(this->context, 0, &one, &A, three, &one, three, 0), KEEL_INVALID_VALUE, "overlap");
  EXPECT_STATUS(KEEL_C(spmv)(this->context, 0, &one, &A, three, &one, {A.values, 1, 2}, 0), KEEL_INVALID_VALUE,
                "values and y overlap");
  EXPECT_STATUS(KEEL_C(spmv)(this->context, 0, &one, nullptr, three, &one, two, 0), KEEL_INVALID_POINTER, "A");
  EXPECT_STATUS(KEEL_C(operator_spmv)(this->context, &one, nullptr, three, &one, two, 0), KEEL_INVALID_POINTER, "A");

  const keel_sparse unsorted = this->template sparse<TypeParam>({0, 1, 3}, {0, 1, 0}, {1, 1, 1}, 1);
  keel_operator* planned = nullptr;
  keel_sparse C{};
  EXPECT_STATUS(keel_sparse_check(this->context, &A), KEEL_SUCCESS);
  EXPECT_STATUS(keel_sparse_check(this->context, &unsorted), KEEL_INVALID_STRUCTURE,
                "row 2 has column 1 after column 2");
  EXPECT_STATUS(KEEL_C(operator_create)(this->context, 0, &unsorted, &planned), KEEL_INVALID_STRUCTURE, "row 2");
  EXPECT_STATUS(KEEL_C(add)(this->context, &one, &A, &one, &unsorted, &C), KEEL_INVALID_STRUCTURE, "B: row 2");
  EXPECT_EQ(planned, nullptr);
  EXPECT_EQ(C.values.data, nullptr);
}

TYPED_TEST(CSparse, AddsIntoNewBuffers) {
  keel_sparse A = this->template sparse<TypeParam>({0, 1, 2}, {0, 1}, {1, 2}, 1);
  const keel_sparse B = this->template sparse<TypeParam>({0, 2, 2}, {0, 1}, {3, 4}, 1);
  const keel_sparse larger = this->tridiagonal(1);
  const auto* const scalars = static_cast<TypeParam*>(this->vector({10, -1}).data);
  keel_sparse C{};
  keel_set_pointer_mode(this->context, KEEL_POINTERS_TO_DEVICE);
  EXPECT_STATUS(KEEL_C(add)(this->context, scalars, &A, scalars + 1, &larger, &C), KEEL_INVALID_SIZE, "rows");
  EXPECT_STATUS(KEEL_C(add)(this->context, scalars, &A, scalars + 1, &B, nullptr), KEEL_INVALID_POINTER, "C");
  EXPECT_STATUS(KEEL_C(add)(this->context, scalars, &A, scalars + 1, &B, &A), KEEL_INVALID_VALUE, "C is A");
  EXPECT_STATUS(KEEL_C(add)(this->context, scalars, &A, scalars + 1, &B, &C), KEEL_SUCCESS);
  EXPECT_STATUS(keel_sparse_check(this->context, &C), KEEL_SUCCESS);
  EXPECT_THAT(this->template download<int>(C.offsets), ElementsAre(1, 3, 4));
  EXPECT_THAT(this->template download<int>(C.columns), ElementsAre(1, 2, 2));
  EXPECT_EQ(this->template download<TypeParam>(C.values), numbers<TypeParam>({7, -4, 20}));
  EXPECT_STATUS(keel_sparse_free(this->context, &C), KEEL_SUCCESS);
}

TYPED_TEST(CSparse, SolvesByEveryMethodAndPreconditionerWithNewValues) {
  const keel_sparse before = this->tridiagonal(1, 100);
  const keel_sparse A = this->tridiagonal(1);
  keel_operator* planned = nullptr;
  KEEL_C(operator_create)(this->context, KEEL_OP_NONE, &before, &planned);
  EXPECT_STATUS(keel_operator_update_values(this->context, planned, &A), KEEL_SUCCESS);
  for (const int kind : {-1, int{KEEL_JACOBI}, int{KEEL_BLOCK_JACOBI}, int{KEEL_ILU0}, int{KEEL_IC0}}) {
    const keel_preconditioner_options choice{sizeof(choice), kind, 3, KEEL_ORDERING_NATURAL, 0};
    keel_preconditioner* M = nullptr;
    EXPECT_STATUS(KEEL_C(preconditioner_create)(this->context, &choice, &before, &M),
                  kind < 0 ? KEEL_INVALID_VALUE : KEEL_SUCCESS);
    EXPECT_STATUS(keel_preconditioner_update_values(this->context, M, &A),
                  kind < 0 ? KEEL_INVALID_POINTER : KEEL_SUCCESS);
    for (const int method : {KEEL_CG, KEEL_BICGSTAB, KEEL_GMRES, KEEL_FGMRES, KEEL_MINRES}) {
      keel_solve_options options;
      keel_solve_options_init(&options, sizeof(options));
      int last_seen = -1;
      options.method = method;
      options.rtol = 1e-5;
      options.monitor_data = &last_seen;
      options.monitor = [](void* seen, int iteration, double /*residual*/, double /*relative*/) {
        *static_cast<int*>(seen) = iteration;
      };
      const keel_buffer x = this->vector({0, 0, 0});
      keel_solve_result result{};
      EXPECT_STATUS(KEEL_C(solve)(this->context, planned, this->vector({2, 4, 10}), x, M, &options, &result),
                    KEEL_SUCCESS);
      EXPECT_EQ(result.iterations, kind > KEEL_JACOBI ? 1 : 3);
      EXPECT_EQ(last_seen, result.iterations);
      const auto solution = this->template download<TypeParam>(x);
      for (int i = 0; i < 3; ++i) EXPECT_NEAR(detail::real_part(solution[i]), i + 1, 1e-4);
    }
    keel_preconditioner_destroy(this->context, M);
  }
  keel_operator_destroy(this->context, planned);
}

TYPED_TEST(CSparse, ASolverIsMadeFromText) {
  const auto matrix = [&](double scale) {
    return this->template sparse<TypeParam>({0, 2, 3}, {0, 1, 1}, {2 * scale, scale, 4 * scale});
  };
  const keel_sparse A = matrix(1);
  keel_solver* solver = nullptr;
  EXPECT_STATUS(KEEL_C(solver_create)(this->context, "--solver lu", &A, nullptr, &solver), KEEL_INVALID_VALUE,
                "cg, bicgstab");
  EXPECT_STATUS(KEEL_C(solver_create)(this->context, nullptr, &A, nullptr, nullptr), KEEL_INVALID_POINTER, "solver");
  EXPECT_STATUS(KEEL_C(solver_create)(this->context, "--precond ilu0", &A, nullptr, &solver), KEEL_SUCCESS);
  const char* options = nullptr;
  EXPECT_STATUS(keel_solver_options(this->context, solver, &options), KEEL_SUCCESS);
  EXPECT_STREQ(options, "--solver bicgstab --precond ilu0");

  const keel_sparse halved = matrix(0.5);
  const keel_buffer b = this->vector({4, 8});
  const keel_buffer x = this->vector({0, 0});
  keel_solve_result result{};
  EXPECT_STATUS(keel_solver_update_values(this->context, solver, &halved), KEEL_SUCCESS);
  EXPECT_STATUS(keel_solver_solve(this->context, solver, b, this->vector({0}), &result), KEEL_BUFFER_TOO_SMALL, "x");
  EXPECT_STATUS(keel_solver_solve(this->context, solver, b, x, &result), KEEL_SUCCESS);
  EXPECT_EQ(result.iterations, 1);
  EXPECT_EQ(this->template download<TypeParam>(x), numbers<TypeParam>({2, 4}));

  keel_context* other = nullptr;
  ASSERT_EQ(keel_context_create(nullptr, &other), KEEL_SUCCESS);
  EXPECT_EQ(keel_solver_solve(other, solver, b, x, &result), KEEL_INVALID_VALUE);
  keel_context_destroy(other);
  EXPECT_STATUS(keel_solver_destroy(this->context, solver), KEEL_SUCCESS);
}

TYPED_TEST(CSparse, ADirectSolverNamesASingularRowOrTakesTheNullSpace) {
  const keel_sparse A = this->template sparse<TypeParam>({0, 2, 4}, {0, 1, 0, 1}, {1, -1, -1, 1});
  const keel_buffer b = this->vector({3, -1});
  const keel_buffer x = this->vector({0, 0});
  keel_solver* solver = nullptr;
  keel_solve_result result{};
  EXPECT_STATUS(KEEL_C(solver_create)(this->context, "--solver direct --rtol 1e-5", &A, nullptr, &solver),
                KEEL_SUCCESS);
  EXPECT_STATUS(keel_solver_solve(this->context, solver, b, x, &result), KEEL_NOT_CONVERGED, "singular: row");
  EXPECT_EQ(result.reason, KEEL_SINGULAR);
  EXPECT_STATUS(keel_solver_set_null_space(this->context, solver, nullptr), KEEL_SUCCESS);
  EXPECT_STATUS(keel_solver_solve(this->context, solver, b, x, &result), KEEL_SUCCESS);
  EXPECT_NEAR(detail::real_part(this->template download<TypeParam>(x)[1]), -1, 1e-4);
  EXPECT_STATUS(keel_solver_destroy(this->context, solver), KEEL_SUCCESS);
}

TYPED_TEST(CSparse, MultigridTakesRigidBodyModes) {
  const auto dense = [&](int rows, int cols, const std::vector<double>& entries) {
    keel_dense matrix{};
    matrix.buffer = this->vector(entries);
    matrix.rows = rows;
    matrix.cols = matrix.ld = cols;
    matrix.layout = KEEL_ROW_MAJOR;
    return matrix;
  };
  const keel_dense points = dense(2, 2, {5, 5, 6, 7});
  const keel_dense modes = dense(4, 3, std::vector(12, nan<double>));
  EXPECT_STATUS(KEEL_C(rigid_body_modes)(this->context, points, points), KEEL_INVALID_SIZE, "modes");
  EXPECT_STATUS(KEEL_C(rigid_body_modes)(this->context, points, modes), KEEL_SUCCESS);
  EXPECT_EQ(this->template download<TypeParam>(modes.buffer),
            numbers<TypeParam>({1, 0, 0, 0, 1, 0, 1, 0, -2, 0, 1, 1}));

  const keel_sparse A = this->template sparse<TypeParam>({0, 1, 2}, {0, 1}, {4, 0, 0, 4, 1, 0, 0, 1}, 0, 2);
  keel_solver* solver = nullptr;
  EXPECT_STATUS(KEEL_C(solver_create)(this->context, "--precond ic0", &A, &modes, &solver), KEEL_INVALID_VALUE,
                "for amg");
  EXPECT_STATUS(KEEL_C(solver_create)(this->context, "--precond amg", &A, &points, &solver), KEEL_INVALID_SIZE,
                "near_null");
  EXPECT_STATUS(KEEL_C(solver_create)(this->context, "--precond amg", &A, &modes, &solver), KEEL_SUCCESS);
  const keel_buffer x = this->vector({0, 0, 0, 0});
  keel_solve_result result{};
  EXPECT_STATUS(keel_solver_solve(this->context, solver, this->vector({4, 8, 3, 4}), x, &result), KEEL_SUCCESS);
  EXPECT_EQ(this->template download<TypeParam>(x), numbers<TypeParam>({1, 2, 3, 4}));
  EXPECT_STATUS(keel_solver_destroy(this->context, solver), KEEL_SUCCESS);
}

TYPED_TEST(CSparse, ASolveNamesItsBadArgumentOrItsReason) {
  const keel_sparse A = this->tridiagonal(0);
  const keel_buffer b = this->vector({2, 4, 10});
  const keel_buffer x = this->vector({0, 0, 0});
  keel_operator* planned = nullptr;
  KEEL_C(operator_create)(this->context, KEEL_OP_NONE, &A, &planned);
  keel_solve_options options;
  keel_solve_result result{};
  EXPECT_EQ(keel_solve_options_init(nullptr, sizeof(options)), KEEL_INVALID_POINTER);
  EXPECT_EQ(keel_solve_options_init(&options, 8), KEEL_INVALID_SIZE);
  EXPECT_EQ(keel_solve_options_init(&options, sizeof(options)), KEEL_SUCCESS);
  const auto solve = KEEL_C(solve);
  EXPECT_EQ(solve(nullptr, planned, b, x, nullptr, &options, &result), KEEL_INVALID_HANDLE);
  EXPECT_STATUS(solve(this->context, planned, b, x, nullptr, nullptr, &result), KEEL_INVALID_POINTER, "options");
  EXPECT_STATUS(solve(this->context, nullptr, b, x, nullptr, &options, &result), KEEL_INVALID_POINTER, "A");
  EXPECT_STATUS(solve(this->context, planned, b, x, nullptr, &options, nullptr), KEEL_INVALID_POINTER, "result");
  EXPECT_STATUS(solve(this->context, planned, this->vector({1, 1}), x, nullptr, &options, &result),
                KEEL_BUFFER_TOO_SMALL, "b");
  options.rtol = -1;
  EXPECT_STATUS(solve(this->context, planned, b, x, nullptr, &options, &result), KEEL_INVALID_VALUE, "rtol");
  options.rtol = 1e-5;
  options.max_iterations = 1;
  EXPECT_STATUS(solve(this->context, planned, b, x, nullptr, &options, &result), KEEL_NOT_CONVERGED, "iteration_limit");
  EXPECT_EQ(result.reason, KEEL_ITERATION_LIMIT);

  const auto other = detail::is_complex<TypeParam> ? keel_dsolve : keel_zsolve;
  EXPECT_THAT(other(this->context, planned, b, x, nullptr, &options, &result),
              testing::AnyOf(KEEL_INVALID_VALUE, KEEL_NOT_IMPLEMENTED));
  EXPECT_THAT(keel_message(this->context), HasSubstr("scalar"));
  keel_operator_destroy(this->context, planned);
}

TYPED_TEST(CSparse, APreconditionerNamesItsPivotOrItsShift) {
  const keel_sparse missing = this->template sparse<TypeParam>({0, 1, 2}, {0, 0}, {1, 1});
  const keel_sparse indefinite = this->template sparse<TypeParam>({0, 2, 4}, {0, 1, 0, 1}, {1, 2, 2, 1});
  keel_preconditioner_options options{sizeof(options), KEEL_JACOBI, 0, 0, 0};
  keel_preconditioner* M = nullptr;
  const auto create = [&](const keel_sparse& A) {
    return KEEL_C(preconditioner_create)(this->context, &options, &A, &M);
  };
  EXPECT_STATUS(create(missing), KEEL_INVALID_STRUCTURE, "row 1");
  options.kind = KEEL_IC0;
  EXPECT_STATUS(create(indefinite), KEEL_BAD_PIVOT, "row 1");
  options.shift_on_failure = 1;
  EXPECT_STATUS(create(indefinite), KEEL_SUCCESS);
  double shift = 0;
  EXPECT_STATUS(keel_preconditioner_shift(this->context, M, &shift), KEEL_SUCCESS);
  EXPECT_DOUBLE_EQ(shift, 1.024);
  keel_preconditioner_destroy(this->context, M);
}

TYPED_TEST(CSparse, ReadsAFileOrSaysWhyNot) {
  const std::string path = testing::TempDir() + "keel_c_" + std::to_string(std::random_device()()) + ".mtx";
  keel_sparse A{};
  EXPECT_STATUS(KEEL_C(read_csr)(this->context, nullptr, nullptr, &A), KEEL_INVALID_POINTER, "path");
  EXPECT_STATUS(KEEL_C(read_csr)(this->context, path.c_str(), nullptr, &A), KEEL_IO_FAILURE, path);
  std::ofstream(path) << "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 1\n0 1 5\n";
  EXPECT_STATUS(KEEL_C(read_csr)(this->context, path.c_str(), nullptr, &A), KEEL_BAD_FILE, ".mtx:4:");
  std::ofstream(path) << "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 1\n2 1 5\n";
  const keel_read_options small{sizeof(small), 1, 0, 0};
  EXPECT_STATUS(KEEL_C(read_csr)(this->context, path.c_str(), &small, &A), KEEL_TOO_LARGE, ".mtx:2:");

  keel_file_header header{};
  keel_dense D{};
  EXPECT_STATUS(keel_read_header(this->context, path.c_str(), nullptr, &header), KEEL_SUCCESS);
  EXPECT_THAT(header, testing::FieldsAre(2, 2, 2, 4, 0, KEEL_SYMMETRIC));
  EXPECT_STATUS(KEEL_C(read_csr)(this->context, path.c_str(), nullptr, &A), KEEL_SUCCESS);
  EXPECT_THAT(this->template download<int>(A.columns), ElementsAre(0, 1, 0));
  EXPECT_EQ(this->template download<TypeParam>(A.values), numbers<TypeParam>({1, 5, 5}));
  EXPECT_STATUS(KEEL_C(read_dense)(this->context, path.c_str(), nullptr, &D), KEEL_SUCCESS);
  EXPECT_EQ(this->template download<TypeParam>(D.buffer), numbers<TypeParam>({1, 5, 5, 0}));
  keel_sparse_free(this->context, &A);
  keel_free(this->context, &D.buffer);
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace keel::test
