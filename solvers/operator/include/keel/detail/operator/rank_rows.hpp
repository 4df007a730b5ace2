// What a solver sees of a matrix that is divided among ranks. The module for MPI provides it.
#pragma once

#include <keel/csr_matrix.hpp>
#include <keel/detail/operator/linear_map.hpp>
#include <keel/detail/operator/pivot_fault.hpp>
#include <keel/detail/operator/rank_group.hpp>

namespace keel::detail {

template <class Space>
class NodeNumbering;

/// A rank's rows of a square matrix, as preconditioners are made from them.
template <class Space, class Scalar>
class RankRows {
 public:
  using Matrix = CsrIn<Space, Scalar, int, int>;
  virtual ~RankRows() = default;

  [[nodiscard]] virtual const RankGroup& group() const = 0;
  [[nodiscard]] virtual Size first_row() const = 0;
  [[nodiscard]] virtual SharedMap<Space, Scalar> product() const = 0;
  /// Throws if the matrix is not square, with its rows and columns divided alike.
  [[nodiscard]] virtual const Matrix& diagonal_block() const = 0;
  /// The rows, and their numbering, with so many unknowns to a node. It does not communicate.
  [[nodiscard]] virtual std::pair<Matrix, std::shared_ptr<NodeNumbering<Space>>> with_ghosts(
      const Context<Space>& context, int block) const = 0;

  /// As on_all_ranks. A PivotError names the row in the whole matrix.
  void together(const std::function<void()>& work) const {
    on_all_ranks(&group(), [&] {
      try {
        work();
      } catch (const PivotFault& fault) {
        throw fault.after_rows(first_row());
      }
    });
  }
};

/// A distributed matrix specialises it, with `get(A)`, which gives a shared pointer to its RankRows.
template <class Matrix>
struct RankRowsOf : std::false_type {};

template <class Space, class Scalar>
struct RankRowsOf<std::shared_ptr<const RankRows<Space, Scalar>>> : std::true_type {
  static const auto& get(const std::shared_ptr<const RankRows<Space, Scalar>>& rows) { return rows; }
};

template <class Matrix>
inline constexpr bool is_distributed = RankRowsOf<Matrix>::value;

}  // namespace keel::detail
