// Seeded families of small systems that are hard to pivot, half of them in wildly mixed units, against dense LAPACK.
#include "support/indefinite.hpp"
#include "support/systems.hpp"

namespace keel::test {
namespace {

template <class Scalar>
class Families {
 public:
  using Entries = EntryMap<Scalar>;
  static constexpr int count = 11;

  Families(Random& random, Size half) : random_(random), half_(half), n_(2 * half) {}

  HostMatrix<Scalar> make(int family) {
    const std::array<void (Families::*)(), count> makers{
        &Families::shuffled, &Families::saddle_point, &Families::interior_point, &Families::shifted_lattice,
        &Families::hollow,   &Families::signs,        &Families::skew,           &Families::growing,
        &Families::dense,    &Families::low_rank,     &Families::nearly_low_rank};
    (this->*makers[family])();
    return from_entries(n_, entries_);
  }

  Size nullity = 0;  ///< Known only for the family that is singular by construction.

 private:
  Scalar draw() { return random_.values<Scalar>(1)[0]; }
  double power_of_ten(Size least, Size most) { return std::pow(10, least + random_.below(most - least + 1)); }

  std::vector<Size> permutation() {
    std::vector<Size> items(n_);
    std::iota(items.begin(), items.end(), 0);
    for (Size i = 1; i < n_; ++i) std::swap(items[i], items[random_.below(i + 1)]);
    return items;
  }

  template <class Visit>
  void scatter(const Visit& visit) {
    for (Size k = n_ * (1 + random_.below(4)); k > 0; --k) {
      const Size i = random_.below(n_);
      visit(i, random_.below(n_));
    }
  }

  void shuffled() {
    scatter([&](Size i, Size j) { entries_[{i, j}] = draw(); });
    const auto columns = permutation();
    for (Size i = 0; i < n_; ++i) entries_[{i, columns[i]}] = draw();
  }

  void constrained(Size decades, double regularisation) {
    const Size constraints = 1 + random_.below(half_);
    scatter([&](Size i, Size j) {
      if (i < constraints && j >= constraints) set_mirrored(entries_, i, j, draw());
    });
    for (Size i = 0; i < n_; ++i) {
      if (i < constraints) set_mirrored(entries_, i, n_ - 1 - i, Scalar{1});
      if (i >= constraints || regularisation > 0)
        entries_[{i, i}] = number<Scalar>(i < constraints ? -regularisation : power_of_ten(-decades, decades));
    }
  }
  void saddle_point() { constrained(0, 0); }
  void interior_point() { constrained(6, power_of_ten(-14, -6)); }

  void shifted_lattice() {
    const Size p = 2 + random_.below(7);
    const std::array middles{4.0 * detail::real_part(draw()), 0.0, 1.0, -1e-9};
    const auto A = lattice(p, n_ / p + 1, number<Scalar>(middles[random_.below(4)]));
    A.each(Op::none, [&](Size i, Size j, Scalar value) { entries_[{i, j}] = value; });
    n_ = A.rows();
  }

  void hollow() {
    scatter([&](Size i, Size j) {
      if (i != j) set_mirrored(entries_, i, j, draw());
    });
    const auto order = permutation();
    for (Size i = 0; i < half_; ++i) set_mirrored(entries_, order[i], order[half_ + i], draw());
  }

  /// Entries of one size, so that pivots cancel exactly.
  void signs() {
    random_.below(2) == 0 ? shuffled() : hollow();
    for (auto& [position, value] : entries_) value = number<Scalar>(detail::real_part(value) < 0 ? -1 : 1);
  }

  void skew() {
    hollow();
    for (auto& [position, value] : entries_) value *= position.first < position.second ? 1.0F : -1.0F;
    const Scalar middle = number<Scalar>(power_of_ten(-12, -2));
    for (Size i = 0; i < n_; ++i) entries_[{i, i}] = middle;
  }

  /// Partial pivoting nearly doubles its last column at each step.
  void growing() {
    const Scalar below = number<Scalar>(-0.85 + 0.15 * detail::real_part(draw()));
    const bool is_transposed = random_.below(2) == 0;
    for (Size k = 0; k < n_ * n_; ++k) {
      const auto [i, j] = std::div(k, n_);
      if (j <= i || j == n_ - 1)
        entries_[is_transposed ? std::pair(j, i) : std::pair(i, j)] = j < i ? below : Scalar{1};
    }
  }

  /// It is symmetric, which for a complex scalar is not Hermitian.
  void dense() {
    for (Size i = 0; i < n_; ++i) {
      for (Size j = 0; j <= i; ++j) entries_[{i, j}] = entries_[{j, i}] = draw();
    }
  }

  /// A product of small integers through a narrower space, which is general, semidefinite or indefinite.
  void low_rank() {
    nullity = 1 + random_.below(std::min<Size>(4, half_));
    const auto factor = [&] {
      const auto order = permutation();
      std::vector<std::map<Size, Size>> columns(n_ - nullity);
      for (Size k = 0; k < n_ - nullity; ++k) {
        for (int more = 0; more < 2; ++more) columns[k][order[random_.below(n_)]] = 2 * random_.below(2) - 1;
        columns[k][order[k]] = 3;
      }
      return columns;
    };
    const Size form = random_.below(3);
    const auto left = factor();
    const auto right = form == 0 ? factor() : left;
    for (Size k = 0; k < n_ - nullity; ++k) {
      const Size sign = form == 2 ? 2 * random_.below(2) - 1 : 1;
      for (const auto& [i, a] : left[k]) {
        for (const auto& [j, b] : right[k]) entries_[{i, j}] += number<Scalar>(static_cast<double>(sign * a * b));
      }
    }
  }

  void nearly_low_rank() {
    low_rank();
    nullity = 0;
    const Scalar shift = number<Scalar>(power_of_ten(-10, -2));
    for (Size i = 0; i < n_; ++i) entries_[{i, i}] += shift;
  }

  Random& random_;
  Size half_;
  Size n_;
  Entries entries_;
};

/// A = diag(2^rows) plain diag(2^columns).
template <class Scalar>
struct MixedSystem {
  HostMatrix<Scalar> plain;
  bool is_hermitian = true;
  std::vector<int> rows;
  std::vector<int> columns;

  MixedSystem(HostMatrix<Scalar> matrix, Random& random) : plain(std::move(matrix)) {
    const Size n = plain.rows();
    const auto dense = plain.dense();
    plain.each(Op::none, [&](Size i, Size j, Scalar value) {
      is_hermitian = is_hermitian && dense[j * n + i] == detail::conjugate(value);
    });
    const Size span = std::array<Size, 4>{0, 0, 10, sizeof(RealOf<Scalar>) == 4 ? 20 : 60}[random.below(4)];
    for (Size i = 0; i < n; ++i) {
      rows.push_back(static_cast<int>(random.below(2 * span + 1) - span));
      columns.push_back(is_hermitian ? rows[i] : static_cast<int>(random.below(2 * span + 1) - span));
    }
  }

  [[nodiscard]] HostMatrix<Scalar> matrix() const {
    return changed(plain, [&](Size i, Size j, Scalar value) {
      return value * number<Scalar>(std::ldexp(1, rows[i] + columns[j]));
    });
  }

  static std::vector<Scalar> scaled(std::vector<Scalar> v, const std::vector<int>& exponents) {
    for (std::size_t i = 0; i < v.size(); ++i) v[i] *= number<Scalar>(std::ldexp(1, exponents[i]));
    return v;
  }

  /// b and x are in the plain matrix's units.
  std::pair<DirectResult, std::vector<Scalar>> solve(const Context<>& context, const DirectSolver<Scalar>& factors,
                                                     const std::vector<Scalar>& b) const {
    const auto x = view_of(scaled(b, rows));
    const DirectResult result = factors.solve(context, x, x);
    return {result, scaled(items_of(x), columns)};
  }
};

template <class Scalar>
struct RandomSystems : WithContext<Scalar> {
  static constexpr double u = detail::unit_roundoff<RealOf<Scalar>>;

  void expect_regular(const MixedSystem<Scalar>& system, const DenseFacts& dense, const DirectSolver<Scalar>& factors) {
    const Size n = system.plain.rows();
    const auto exact = known_solution<Scalar>(n);
    const auto [result, x] = system.solve(this->context, factors, times(system.plain, exact));
    ASSERT_TRUE(result.converged()) << result;
    EXPECT_LE(error_of(x, exact), 100 * u * dense.condition);
    const auto sum_of = [](const std::vector<int>& items) { return std::accumulate(items.begin(), items.end(), 0); };
    EXPECT_NEAR(factors.log_determinant(this->context),
                dense.log_determinant + std::log(2) * (sum_of(system.rows) + sum_of(system.columns)), 0.02);
    if (!system.is_hermitian) return;
    const Size negative = dense.eigenvalues_below(0);
    EXPECT_THAT(counts_of(factors.inertia(this->context)), ElementsAre(n - negative, negative, 0));
  }

  void expect_singular(const MixedSystem<Scalar>& system, const DenseFacts& dense, Size nullity,
                       const DirectSolver<Scalar>& factors) {
    const Size n = system.plain.rows();
    const auto any = Random(1).values<Scalar>(n);
    EXPECT_FALSE(system.solve(this->context, factors, any).first.converged());
    if (u > 1e-10) return;
    EXPECT_EQ(factors.rank(), n - nullity);
    const auto b = times(system.plain, known_solution<Scalar>(n));
    const auto [result, x] = system.solve(this->context, factors, b);
    EXPECT_TRUE(result.converged()) << result;
    EXPECT_LE(true_relative_residual(system.plain, b, x), 1e-8);
    if (!system.is_hermitian) return;
    const Size negative = dense.eigenvalues_below(-1e-10);
    EXPECT_THAT(counts_of(factors.inertia(this->context)), ElementsAre(n - negative - nullity, negative, nullity));
  }
};
TYPED_TEST_SUITE(RandomSystems, Scalars, );

TYPED_TEST(RandomSystems, AgreeWithLapackAfreshAndAfterOtherValues) {
  constexpr int families = Families<TypeParam>::count;
  for (int seed = 0; seed < families * (on_fibers ? 4 : 30); ++seed) {
    if (skips_case()) continue;
    SCOPED_TRACE(testing::Message() << "seed " << seed << ", family " << seed % families);
    Random random(seed);
    Families<TypeParam> maker(random, 1 + random.below(on_fibers ? 20 : 45));
    const MixedSystem system(maker.make(seed % families), random);
    const DenseFacts dense(system.plain, system.is_hermitian);
    if (maker.nullity == 0 && !(dense.condition * this->u < 1e-3)) continue;

    const auto A = system.matrix();
    const auto weights = random.values<double>(A.rows() * A.rows());
    const auto other = changed(A, [&](Size i, Size j, TypeParam value) {
      return value * number<TypeParam>(std::pow(100, weights[i * A.rows() + j] + weights[j * A.rows() + i]));
    });
    DirectSolver updated(this->context, other.csr());
    updated.update_values(this->context, A.csr());
    DirectSolver fresh(this->context, A.csr());
    for (const auto& factors : {fresh, updated}) {
      maker.nullity > 0 ? this->expect_singular(system, dense, maker.nullity, factors)
                        : this->expect_regular(system, dense, factors);
    }
    const auto analysis = detail::DirectAccess::factors_of(fresh).analysis;
    fresh.update_values(this->context, A.csr());
    EXPECT_EQ(detail::DirectAccess::factors_of(fresh).analysis, analysis) << "the same values were analysed again";
  }
}

}  // namespace
}  // namespace keel::test
