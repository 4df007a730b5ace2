// Callbacks, inner solves, the block preconditioner, null spaces and columns, against exact residuals.
#include "caller.hpp"
#include "support/direct.hpp"
#include "support/models.hpp"
#include "support/solving.hpp"

#include <deque>
#include <numeric>

namespace keel::test {
namespace {

using Apply = std::function<int(keel_buffer, keel_buffer)>;

int call_function(void* function, keel_buffer x, keel_buffer y) { return (*static_cast<Apply*>(function))(x, y); }

template <class TypeParam>
struct CSolvers : Caller {
  using Vector = std::vector<TypeParam>;
  static constexpr double rtol = std::is_same_v<RealOf<TypeParam>, float> ? 1e-4 : 1e-9;
  const std::string tolerance = detail::concatenate(" --rtol ", rtol);
  Random random{1};

  void TearDown() override {
    for (keel_operator* A : operators_) keel_operator_destroy(context, A);
    for (keel_preconditioner* M : preconditioners_) keel_preconditioner_destroy(context, M);
  }

  keel_sparse stored(const HostMatrix<TypeParam>& A, int base = 0) {
    keel_sparse matrix = sparse<TypeParam>(A.offsets, A.columns, {}, base);
    matrix.values = upload(A.values);
    return matrix;
  }

  /// A callback that does its work on the host.
  Apply on_host(const std::function<Vector(const Vector&)>& map) {
    return [this, map](keel_buffer x, keel_buffer y) {
      return keel_upload(context, y, 0, map(download<TypeParam>(x)).data(), y.bytes);
    };
  }

  keel_operator* planned(const keel_sparse& A) {
    EXPECT_STATUS(KEEL_C(operator_create)(context, KEEL_OP_NONE, &A, &operators_.emplace_back()), KEEL_SUCCESS);
    return operators_.back();
  }

  keel_operator* operator_of(Size n, Apply& apply) {
    EXPECT_STATUS(KEEL_C(operator_from_callback)(context, n, call_function, &apply, &operators_.emplace_back()),
                  KEEL_SUCCESS);
    return operators_.back();
  }

  /// A place for a preconditioner that is destroyed with the test.
  keel_preconditioner*& new_preconditioner() { return preconditioners_.emplace_back(); }

  keel_preconditioner* preconditioner_of(Size n, Apply& apply) {
    keel_preconditioner*& M = new_preconditioner();
    EXPECT_STATUS(KEEL_C(preconditioner_from_callback)(context, n, call_function, &apply, &M), KEEL_SUCCESS);
    return M;
  }

  keel_status solve(int method, const keel_operator* A, const keel_preconditioner* M, const Vector& b, Vector& x,
                    keel_solve_result& result) {
    keel_solve_options options;
    keel_solve_options_init(&options, sizeof(options));
    options.method = method;
    options.rtol = rtol;
    options.restart = 100;
    const keel_buffer solution = upload(x);
    const keel_status status = KEEL_C(solve)(context, A, upload(b), solution, M, &options, &result);
    if (status == KEEL_SUCCESS) x = download<TypeParam>(solution);
    return status;
  }

  /// Solves for a random b, and checks x against `host`.
  int iterations_by(int method, const HostMatrix<TypeParam>& host, const keel_operator* A,
                    const keel_preconditioner* M) {
    const Vector b = Random(2).values<TypeParam>(host.rows());
    Vector x(b.size());
    keel_solve_result result{};
    EXPECT_STATUS(solve(method, A, M, b, x, result), KEEL_SUCCESS);
    EXPECT_LE(true_relative_residual(host, b, x), 1.1 * rtol) << "method " << method;
    return result.iterations;
  }

 private:
  std::deque<keel_operator*> operators_;
  std::deque<keel_preconditioner*> preconditioners_;
};
TYPED_TEST_SUITE(CSolvers, Scalars);

TYPED_TEST(CSolvers, EveryMethodTakesCallbacks) {
  const auto host = random_system<TypeParam>(100, true, this->random);
  Apply product = this->on_host([&](const auto& x) { return times(host, x); });
  Apply jacobi = this->on_host([&](auto r) {
    host.each(Op::none, [&](Size i, Size j, TypeParam value) { r[i] /= i == j ? value : TypeParam{1}; });
    return r;
  });
  const keel_operator* const A = this->operator_of(100, product);
  const keel_preconditioner* const M = this->preconditioner_of(100, jacobi);
  for (const int method : {KEEL_CG, KEEL_BICGSTAB, KEEL_GMRES, KEEL_FGMRES, KEEL_MINRES, KEEL_FCG})
    EXPECT_LT(2 * this->iterations_by(method, host, A, M), this->iterations_by(method, host, A, nullptr));
}

TYPED_TEST(CSolvers, ACallbackThatFailsEndsTheSolveAndLeavesAllUsable) {
  const auto host = random_system<TypeParam>(50, true, this->random);
  const keel_sparse matrix = this->stored(host);
  const TypeParam one = 1;
  const TypeParam zero = 0;
  int calls_left = 0;
  Apply product = [&](keel_buffer x, keel_buffer y) {
    if (--calls_left == 0) y.bytes = 0;
    return KEEL_C(spmv)(this->context, KEEL_OP_NONE, &one, &matrix, {x, 0, 1}, &zero, {y, 0, 1}, KEEL_PLAIN);
  };
  Apply broken = [](keel_buffer /*x*/, keel_buffer /*y*/) { return -42; };
  const keel_operator* const A = this->operator_of(50, product);
  const auto b = this->random.template values<TypeParam>(50);
  std::vector<TypeParam> x(50);
  keel_solve_result result{-1, -1, 0, 0, 0};
  calls_left = 4;
  EXPECT_STATUS(this->solve(KEEL_CG, A, nullptr, b, x, result), KEEL_CALLBACK_FAILED, "callback returned 7, after");
  EXPECT_THAT(keel_message(this->context), HasSubstr("spmv: y reaches past"));
  EXPECT_EQ(calls_left, 0);
  EXPECT_STATUS(this->solve(KEEL_GMRES, A, this->preconditioner_of(50, broken), b, x, result), KEEL_CALLBACK_FAILED);
  EXPECT_THAT(keel_message(this->context), testing::EndsWith("solve: a callback returned -42"));
  EXPECT_EQ(result.reason, -1);

  Apply forgiving = [&](keel_buffer in, keel_buffer out) {
    const int status = product(in, out);
    keel_set_pointer_mode(this->context, -1);
    return status;
  };
  this->iterations_by(KEEL_CG, host, this->operator_of(50, forgiving), nullptr);
}

TYPED_TEST(CSolvers, ACallbackRefusesWhatNeedsAMatrix) {
  Apply identity = this->on_host([](const auto& x) { return x; });
  keel_operator* A = nullptr;
  EXPECT_STATUS(KEEL_C(operator_from_callback)(this->context, -1, call_function, nullptr, &A), KEEL_INVALID_SIZE, "n");
  EXPECT_STATUS(KEEL_C(operator_from_callback)(this->context, 2, nullptr, nullptr, &A), KEEL_INVALID_POINTER, "apply");
  EXPECT_EQ(A, nullptr);
  A = this->operator_of(2, identity);
  keel_preconditioner* const M = this->preconditioner_of(3, identity);
  const keel_sparse matrix = this->stored(line_matrix<TypeParam>(2));
  const TypeParam one = 1;
  std::vector<TypeParam> x(2);
  const keel_vector vector{this->upload(x), 0, 1};
  keel_solve_result result{};
  EXPECT_STATUS(keel_operator_update_values(this->context, A, &matrix), KEEL_INVALID_VALUE, "callback");
  EXPECT_STATUS(keel_preconditioner_update_values(this->context, M, &matrix), KEEL_INVALID_VALUE, "callback");
  EXPECT_STATUS(KEEL_C(operator_spmv)(this->context, &one, A, vector, &one, vector, 0), KEEL_INVALID_VALUE, "callback");
  EXPECT_STATUS(this->solve(KEEL_CG, A, M, x, x, result), KEEL_INVALID_SIZE, "M: the size is 3");
  EXPECT_STATUS(this->solve(KEEL_FCG + 1, A, nullptr, x, x, result), KEEL_INVALID_VALUE, "method");
}

TYPED_TEST(CSolvers, FlexibleMethodsTakeAnInnerSolver) {
  const auto host = poisson<TypeParam>(on_fibers ? 8 : 20).matrix();
  const keel_sparse matrix = this->stored(host);
  keel_solver* inner = nullptr;
  keel_preconditioner*& M = this->new_preconditioner();
  EXPECT_STATUS(KEEL_C(solver_create)(this->context, "--precond jacobi --rtol 0.1", &matrix, nullptr, &inner),
                KEEL_SUCCESS);
  EXPECT_STATUS(keel_preconditioner_from_solver(this->context, inner, &M), KEEL_SUCCESS);
  keel_solver_destroy(this->context, inner);
  // Each outer iteration gains about the inner solve's digit.
  for (const int method : {KEEL_FGMRES, KEEL_FCG})
    EXPECT_LE(this->iterations_by(method, host, this->planned(matrix), M), 2 - std::log10(this->rtol));
}

TYPED_TEST(CSolvers, ASolverTakesACallbackAndItsNullSpace) {
  constexpr Size n = 16;
  const auto host = line_matrix<TypeParam>(n, true);
  const keel_sparse near = this->stored(line_matrix<TypeParam>(n), 1);
  Apply product = this->on_host([&](const auto& x) { return times(host, x); });
  const keel_operator* const A = this->operator_of(n, product);
  keel_solver* solver = nullptr;
  const auto create = [&](const std::string& options) {
    return KEEL_C(solver_from_operator)(this->context, options.c_str(), A, &near, &solver);
  };
  EXPECT_STATUS(create("--solver cg --restart 3"), KEEL_INVALID_VALUE, "would be ignored");
  EXPECT_STATUS(create("--solver minres --precond ic0" + this->tolerance), KEEL_SUCCESS);
  const keel_dense constant{this->upload(std::vector(n, TypeParam{2})), 0, n, 1, n, KEEL_COLUMN_MAJOR};
  EXPECT_STATUS(keel_solver_set_null_space(this->context, solver, &constant), KEEL_SUCCESS);

  // b is a compatible part and a constant, whose norms are as 3 to 4.
  std::vector<TypeParam> compatible(n, TypeParam{3});
  std::fill_n(compatible.begin(), n / 2, TypeParam{-3});
  auto shifted = compatible;
  for (TypeParam& item : shifted) item += TypeParam{4};
  const keel_buffer b = this->upload(shifted);
  const keel_buffer x = this->upload(std::vector<TypeParam>(n));
  double share = -1;
  keel_solve_result result{};
  EXPECT_STATUS(keel_solver_incompatibility(this->context, solver, b, &share), KEEL_SUCCESS);
  EXPECT_NEAR(share, 0.8, 1e-5);
  EXPECT_STATUS(keel_solver_solve(this->context, solver, b, x, &result), KEEL_SUCCESS);
  EXPECT_LE(true_relative_residual(host, compatible, this->template download<TypeParam>(x)), 2 * this->rtol);
  keel_solver_destroy(this->context, solver);
}

TYPED_TEST(CSolvers, EachColumnHasItsOwnResultInEitherLayout) {
  constexpr Size n = 60;
  const auto host = random_system<TypeParam>(n, false, this->random);
  const keel_sparse A = this->stored(host);
  auto sides = this->random.template values<TypeParam>(3 * n);
  sides[n] = nan<TypeParam>;
  const keel_dense B{this->upload(sides), 0, n, 3, n, KEEL_COLUMN_MAJOR};
  // X is by rows, and each row ends in an item that is not its own.
  std::vector<TypeParam> guess(4 * n);
  for (Size i = 0; i < n; ++i) guess[4 * i + 3] = TypeParam{7};
  for (const std::string options : {"--solver gmres --precond ilu0", "--solver direct", "--solver best"}) {
    const keel_dense X{this->upload(guess), 0, n, 3, 4, KEEL_ROW_MAJOR};
    keel_solver* solver = nullptr;
    std::vector<keel_solve_result> results(4, {-1, -1, 0, 0, 0});
    EXPECT_STATUS(KEEL_C(solver_create)(this->context, (options + this->tolerance).c_str(), &A, nullptr, &solver),
                  KEEL_SUCCESS);
    const auto solve = [&](const keel_dense& left, const keel_dense& right) {
      return keel_solver_solve_columns(this->context, solver, left, right, results.data());
    };
    EXPECT_STATUS(solve(B, {X.buffer, 0, n, 2, 4, KEEL_ROW_MAJOR}), KEEL_INVALID_SIZE, "2");
    EXPECT_STATUS(solve(B, {X.buffer, 0, n - 1, 3, 4, KEEL_ROW_MAJOR}), KEEL_INVALID_SIZE, "59");
    EXPECT_STATUS(solve({B.buffer, 0, n, 2, n, 0}, {B.buffer, n, n, 2, n, 0}), KEEL_INVALID_VALUE, "overlap");
    EXPECT_STATUS(keel_solver_solve_columns(this->context, solver, B, X, nullptr), KEEL_INVALID_POINTER, "results");
    EXPECT_STATUS(solve({{}, 0, n, 0, n, 0}, {{}, 0, n, 0, n, 0}), KEEL_SUCCESS);
    EXPECT_EQ(results[0].reason, -1);
    EXPECT_EQ(this->template download<TypeParam>(X.buffer), guess);

    EXPECT_STATUS(solve(B, X), KEEL_NOT_CONVERGED, "column 1, counted from 0: non_finite");
    const auto items = this->template download<TypeParam>(X.buffer);
    const auto column = [&](Size j) {
      std::vector<TypeParam> x(n);
      for (Size i = 0; i < n; ++i) x[i] = items[4 * i + j];
      return x;
    };
    for (const Size j : {0, 2}) {
      const std::vector b(sides.begin() + j * n, sides.begin() + (j + 1) * n);
      EXPECT_EQ(results[j].reason, KEEL_CONVERGED) << options;
      EXPECT_LE(true_relative_residual(host, b, column(j)), 1.001 * this->rtol) << options;
    }
    EXPECT_EQ(results[1].reason, KEEL_NON_FINITE);
    EXPECT_EQ(results[3].reason, -1);
    EXPECT_THAT(column(3), testing::Each(TypeParam{7}));
    keel_solver_destroy(this->context, solver);
  }
}

TYPED_TEST(CSolvers, APreconditionerIsMadeFromTextAndNearNullVectorsAndServesASolver) {
  // The unknowns change sign from node to node, so the constant is no near-null vector, and those signs are.
  constexpr int side = 21;
  auto host = poisson<TypeParam>(side).matrix();
  for (TypeParam& value : host.values) value = detail::magnitude(value);
  std::vector<TypeParam> signs(side * side);
  for (int i = 0; i < side * side; ++i) signs[i] = i % 2 == 0 ? 1 : -1;
  const keel_sparse A = this->stored(host);
  const keel_dense near_null{this->upload(signs), 0, host.rows(), 1, host.rows(), KEEL_COLUMN_MAJOR};
  const auto make = [&](const char* text, const keel_dense* vectors, keel_preconditioner*& M) {
    return KEEL_C(preconditioner_from_text)(this->context, text, &A, vectors, &M);
  };
  keel_preconditioner*& plain = this->new_preconditioner();
  keel_preconditioner*& M = this->new_preconditioner();
  EXPECT_STATUS(make("--precond ilu0", &near_null, M), KEEL_INVALID_VALUE, "near-null");
  EXPECT_STATUS(make(nullptr, nullptr, M), KEEL_INVALID_VALUE, "must name");
  EXPECT_STATUS(make("--precond amg", nullptr, plain), KEEL_SUCCESS);
  EXPECT_STATUS(make("--precond amg --amg.threshold 0.3", &near_null, M), KEEL_SUCCESS);
  EXPECT_LT(2 * this->iterations_by(KEEL_CG, host, this->planned(A), M),
            this->iterations_by(KEEL_CG, host, this->planned(A), plain));

  keel_solver* solver = nullptr;
  keel_solve_result result{};
  const auto b = this->random.template values<TypeParam>(host.rows());
  const keel_buffer x = this->upload(std::vector<TypeParam>(host.rows()));
  EXPECT_STATUS(
      KEEL_C(solver_from_preconditioner)(this->context, ("--solver cg" + this->tolerance).c_str(), &A, M, &solver),
      KEEL_SUCCESS);
  EXPECT_STATUS(keel_solver_solve(this->context, solver, this->upload(b), x, &result), KEEL_SUCCESS);
  EXPECT_LE(true_relative_residual(host, b, this->template download<TypeParam>(x)), 1.1 * this->rtol);
  EXPECT_LT(result.iterations, 20);
  keel_solver_destroy(this->context, solver);
}

TYPED_TEST(CSolvers, BestSaysWhatItChoseAndWhy) {
  const keel_sparse A = this->stored(staggered_stokes<TypeParam>(3));
  keel_solver* solver = nullptr;
  const char* options = "";
  const char* reason = "";
  EXPECT_STATUS(KEEL_C(solver_create)(this->context, nullptr, &A, nullptr, &solver), KEEL_SUCCESS);
  EXPECT_STATUS(keel_solver_options(this->context, solver, &options), KEEL_SUCCESS);
  EXPECT_STATUS(keel_solver_reason(this->context, solver, &reason), KEEL_SUCCESS);
  EXPECT_THAT(options, HasSubstr("--solver direct"));
  EXPECT_THAT(reason, HasSubstr("diagonal"));
  keel_solver_destroy(this->context, solver);
}

TYPED_TEST(CSolvers, TheBlockPreconditionerServesStokesFlowInEitherFormAndBase) {
  constexpr int side = on_fibers ? 4 : 12;
  const auto host = staggered_stokes<TypeParam>(side);
  const int pressures = side * side;
  const int velocities = static_cast<int>(host.rows()) - pressures;
  int calls = 0;
  Apply identity = this->on_host([&](const auto& r) { return ++calls, r; });
  const keel_preconditioner* const M2 = this->preconditioner_of(pressures, identity);
  for (const int base : {0, 1}) {
    const keel_sparse A = this->stored(host, base);
    const auto list = [&](int first, int count) {
      std::vector<int> rows(count);
      std::iota(rows.rbegin(), rows.rend(), first + base);
      return this->upload(rows);
    };
    for (const int form : {KEEL_SADDLE_TRIANGULAR, KEEL_SADDLE_DIAGONAL}) {
      const keel_block_preconditioner_options options{
          sizeof(options), form, velocities, pressures, list(0, velocities), list(velocities, pressures), nullptr, M2};
      keel_preconditioner*& M = this->new_preconditioner();
      EXPECT_STATUS(KEEL_C(block_preconditioner_create)(this->context, &options, &A, &M), KEEL_SUCCESS);
      calls = 0;
      const bool diagonal = form == KEEL_SADDLE_DIAGONAL;
      const int iterations = this->iterations_by(diagonal ? KEEL_MINRES : KEEL_GMRES, host, this->planned(A), M);
      EXPECT_LE(iterations, diagonal ? 80 : 40);
      EXPECT_GE(calls, iterations);
    }
  }
}

TYPED_TEST(CSolvers, TheBlockPreconditionerIsExactOnSmallBlocksAndNamesABadList) {
  const auto matrix = [&](double d) {
    return this->stored(from_rows<TypeParam>({{d, 0, 1}, {0, d, 1}, {1, 1, 0}}), 1);
  };
  const keel_sparse A = matrix(7);
  const keel_sparse later = matrix(2);
  keel_preconditioner*& M = this->new_preconditioner();
  const auto create = [&](int form, const std::vector<int>& first, const keel_preconditioner* M1 = nullptr) {
    const keel_block_preconditioner_options options{
        sizeof(options), form, static_cast<int>(first.size()), 1, this->upload(first), this->upload(std::vector{3}), M1,
        nullptr};
    return KEEL_C(block_preconditioner_create)(this->context, &options, &A, &M);
  };
  Apply unused;
  EXPECT_STATUS(create(2, {1, 2}), KEEL_INVALID_VALUE, "form");
  EXPECT_STATUS(create(0, {1, 0}), KEEL_INVALID_STRUCTURE, "first(2) is 0, outside 1 to 3");
  EXPECT_STATUS(create(0, {1}), KEEL_INVALID_SIZE, "lengths is 2");
  EXPECT_STATUS(create(0, {1, 3}), KEEL_INVALID_VALUE, "twice");
  EXPECT_STATUS(create(0, {1, 2}, this->preconditioner_of(3, unused)), KEEL_INVALID_SIZE, "M1's size is 3");
  EXPECT_EQ(M, nullptr);

  const keel_buffer r = this->upload(numbers<TypeParam>({2, 4, 2}));
  for (const auto& [form, expected] : {std::pair{KEEL_SADDLE_TRIANGULAR, std::vector{2, 3, -2}},
                                       std::pair{KEEL_SADDLE_DIAGONAL, std::vector{1, 2, 2}}}) {
    keel_preconditioner_destroy(this->context, M);
    const keel_buffer z = this->upload(std::vector(3, nan<TypeParam>));
    EXPECT_STATUS(create(form, {2, 1}), KEEL_SUCCESS);
    EXPECT_STATUS(keel_preconditioner_update_values(this->context, M, &later), KEEL_SUCCESS);
    EXPECT_STATUS(keel_preconditioner_apply(this->context, M, r, r), KEEL_INVALID_VALUE, "overlap");
    EXPECT_STATUS(keel_preconditioner_apply(this->context, M, r, z), KEEL_SUCCESS);
    const auto result = this->template download<TypeParam>(z);
    for (int i = 0; i < 3; ++i) EXPECT_NEAR(detail::real_part(result[i]), expected[i], 1e-5);
  }
}

}  // namespace
}  // namespace keel::test
