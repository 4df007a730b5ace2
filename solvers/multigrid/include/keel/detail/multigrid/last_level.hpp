// What solves the last level of a hierarchy.
#pragma once

#include <keel/detail/multigrid/scaling.hpp>

namespace keel::detail {

/// It keeps the precision of the set-up, which its condition number may need. Over ranks, one has all of its rows.
template <class Space, class Scalar>
class LastLevel {
 public:
  virtual ~LastLevel() = default;

  /// It is called again with new values. Rounding may hide that the level is `singular`, so it is told if that is
  /// known.
  virtual void set_up(const Context<Space>& context, NodalMatrix<Scalar> A, bool singular) = 0;
  /// x is the scaled matrix's inverse times b, for `width` interleaved vectors.
  virtual void solve(const Context<Space>& context, int width, const Scalar* b, Scalar* x) const = 0;
  [[nodiscard]] virtual std::size_t bytes() const = 0;
};

}  // namespace keel::detail
