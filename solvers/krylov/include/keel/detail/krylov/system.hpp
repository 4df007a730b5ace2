// All that a Krylov method sees of its problem: two operators, and a way to sum over the ranks.
#pragma once

#include <keel/detail/krylov/bundle.hpp>
#include <keel/detail/operator/rank_sums.hpp>
#include <keel/solve_options.hpp>

namespace keel::detail {

/// Of one rank's entries. It waits for the context.
template <class Space, class Scalar>
double norm_of_vector(const Context<Space>& context, Norm norm, Span<const Scalar> x) {
  return compute_and_fetch<RealOf<Scalar>>(context, [&](RealOf<Scalar>* result) {
    (norm == Norm::two ? nrm2<Space, Scalar> : nrm1<Space, Scalar>)(context, x, result);
  });
}

/// A and M as the methods use them, over all the ranks that A has.
template <class Space, class Scalar>
class System {
  using Real = RealOf<Scalar>;

 public:
  const Context<Space>& context;
  const LinearMap<Space, Scalar>& A;
  const RankGroup* const ranks = A.ranks();
  const Size n = A.shape.rows;
  const Size padded_rows = round_up(n, gpu_line_bytes);  ///< From one vector to the next, of those taken together.
  Size global_rows = 0;

  // Ranks may have different kinds of preconditioner, and these are then of the most general kind.
  bool preconditioned = false;
  bool general = false;  ///< The method must call `precondition`. Otherwise it fuses the diagonal, if there is one.
  bool cheap = false;    ///< A GPU may be given iterations before it is known that they are needed.
  bool varies = false;   ///< M is not linear.
  const Scalar* inverse_diagonal = nullptr;

  /// M may be null. If it is `bundled`, the products that several right-hand sides ask for are made together.
  System(const Context<Space>& its_context, const LinearMap<Space, Scalar>& matrix, const LinearMap<Space, Scalar>* M,
         Precision precision, bool bundled = false)
      : context(its_context), A(matrix), M_(M), precision_(precision), bundled_(bundled) {
    const auto count = [](bool holds) { return holds ? 1.0 : 0.0; };
    const std::vector<double> totals =
        totals_over(ranks, {static_cast<double>(n), count(M != nullptr), count(M != nullptr && !M->diagonal()),
                            count(M != nullptr && !M->traits.cheap), count(M == nullptr || M->ranks() == nullptr),
                            count(M != nullptr && !M->traits.linear)});
    global_rows = static_cast<Size>(totals[0]);
    preconditioned = totals[1] > 0;
    general = totals[2] > 0;
    cheap = totals[3] == 0 && A.traits.cheap;
    varies = totals[5] > 0;
    unshared_errors_ = totals[4] > 0 ? ranks : nullptr;
    if (M != nullptr && !general) inverse_diagonal = M->diagonal().value_or(nullptr);
  }

  Scalar* take_vectors(Workspace<Space>& workspace, int count) const {
    return workspace.template take<Scalar>(count * padded_rows);
  }

  /// z = M r.
  void precondition(const Scalar* r, Scalar* z) const {
    on_all_ranks(unshared_errors_,
                 [&] { M_ != nullptr ? M_->apply_to_vector(context, r, z) : copy_items(context.space(), z, r, n); });
  }

  /// The same by the time that `finish_products` returns.
  void ask_to_precondition(const Scalar* r, Scalar* z) const {
    bundled_ ? for_M_.add({r, n}, {z, n}) : precondition(r, z);
  }

  /// y = A x, and its dots over this rank, by the time that `finish_products` returns.
  void ask_to_multiply(VectorWithDots<Scalar> v, ProductDots<Scalar>* dots) const {
    if (!bundled_) return A.apply_with_dots(context, v, precision_, dots);
    dots_[for_A_.count] = {v.w, dots};
    for_A_.add({v.x, n}, {v.y, n});
  }

  void finish_products() const {
    if (const Bundle<Scalar> asked = std::exchange(for_M_, {}); asked.count > 0) {
      on_all_ranks(unshared_errors_, [&] {
        if (M_ != nullptr) return apply_to_bundle(context, *M_, asked, Precision::plain);
        for (int v = 0; v < asked.count; ++v) copy(context, asked.in[v], asked.out[v]);
      });
    }
    const Bundle<Scalar> products = std::exchange(for_A_, {});
    if (products.count > 0) apply_to_bundle(context, A, products, precision_);
    for (int v = 0; v < products.count; ++v)
      product_dots<Space, Scalar>(context, n, dots_[v].first, products.out[v].data, dots_[v].second);
  }

  /// From the second on, each iteration takes the temporaries of the one before, and so cannot run out of memory. Until
  /// then, and again after a method has taken more for itself, each sum has a checkpoint.
  [[nodiscard]] bool workspace_may_grow() const { return iterations_in_workspace_ < 2; }
  void note_new_workspace() const { iterations_in_workspace_ = 0; }
  void note_iteration() const { ++iterations_in_workspace_; }

  template <class Sums>
  void sum_over_ranks(Sums* sums, Size count = 1) const {
    if (workspace_may_grow()) checkpoint(ranks);
    detail::sum_over_ranks<Real>(context, ranks, sums, count);
  }

  /// Of the vector whose part on this rank is x. It is NaN if any rank calls its part not `finite`.
  [[nodiscard]] double norm_of(Norm norm, Span<const Scalar> x, bool finite = true) const {
    double own = norm_of_vector(context, norm, x);
    if (!finite) own = std::numeric_limits<double>::quiet_NaN();
    return norm == Norm::one ? totals_over(ranks, {own})[0] : norm_over_ranks(ranks, own);
  }

 private:
  const LinearMap<Space, Scalar>* M_;
  Precision precision_;
  bool bundled_;
  const RankGroup* unshared_errors_ = nullptr;  ///< The ranks, if M could throw on one of them alone.
  mutable Size iterations_in_workspace_ = 0;
  mutable Bundle<Scalar> for_M_;
  mutable Bundle<Scalar> for_A_;
  mutable std::pair<const Scalar*, ProductDots<Scalar>*> dots_[bundle_width];  ///< Each product's w, and their place.
};

/// As reduce, over the rows of all ranks.
template <class Sums, class Space, class Scalar, class Part, class Finish>
void reduce_rows(const System<Space, Scalar>& system, const char* label, const Part& part, const Finish& finish) {
  reduce_over_ranks<Sums, RealOf<Scalar>>(system.context, system.ranks, label, system.n, part, finish,
                                          system.workspace_may_grow());
}

}  // namespace keel::detail
