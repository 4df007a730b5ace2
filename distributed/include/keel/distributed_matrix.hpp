// A sparse matrix whose rows are divided among MPI ranks, for spmv, Amg and the solvers. A vector is each rank's View
// of its own entries. Calls are collective, and an error on one rank is thrown on all.
#pragma once

#include <keel/detail/distributed/halo_product.hpp>
#include <keel/krylov.hpp>
#include <keel/solver.hpp>

namespace keel {

/// Like an SpmvOperator, it holds its own copy of the values. Copies share it, and serve one thread and one context
/// at a time.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace>
class DistributedMatrix {
 public:
  using scalar_type = Scalar;
  using memory_space = typename Space::memory_space;
  /// A rank's rows, with all the matrix's columns. Build it `unchecked`: it is checked here, for all ranks together.
  template <class Offset>
  using OwnRows = CsrMatrix<Scalar, memory_space, std::int64_t, Offset>;

  /// An empty matrix, to be assigned later. Its sizes are 0, and any other use throws.
  DistributedMatrix() = default;

  /// A square matrix. The ranks' rows follow each other in the order of the ranks, and a rank may have none. Waits for
  /// `where`.
  template <class Where, class Offset>
  DistributedMatrix(const Where& where, MPI_Comm communicator, const OwnRows<Offset>& own,
                    Transport transport = Transport::automatic)
      : DistributedMatrix(where, Partition(communicator, own.rows()), own, transport) {}

  /// A matrix of any shape, for an x that is divided as `columns` says.
  template <class Where, class Offset>
  DistributedMatrix(const Where& where, const Partition& columns, const OwnRows<Offset>& own,
                    Transport transport = Transport::automatic) {
    const Context<Space> context(where);
    const detail::Ranks& ranks = detail::PartitionAccess::owners_of(columns).ranks;
    const Partition rows = detail::PartitionAccess::make(ranks, own.rows());
    detail::on_all_ranks(&ranks, [&] {
      detail::check_own_rows(context, routine, own, columns.global_count());
      pattern_.emplace(context, own);
      product_ = std::make_shared<Product>(context, rows, columns, transport, rows_of(own, columns));
    });
  }

  /// Takes new values on the same pattern or a part of it, without new analysis. Waits for `where`.
  template <class Where, class Offset>
  void update_values(const Where& where, const OwnRows<Offset>& own) {
    const Context<Space> context(where);
    OwnRows<Offset> whole;
    product().together([&] { whole = detail::as_csr(context, pattern_->completed(routine, context, own)); });
    product().together([&] { product().take_values(context, rows_of(whole, column_partition())); });
  }

  /// Returns `use(block)`, for this rank's diagonal block as a CsrMatrix: the way to make or update a preconditioner
  /// that works on each rank alone. A PivotError names the row in the whole matrix.
  template <class Use>
  auto with_diagonal_block(const Use& use) const {
    return collectively(product().group().communicator(), [&] {
      try {
        return use(std::as_const(product().block));
      } catch (const detail::PivotFault& fault) {
        throw fault.after_rows(first_row());
      }
    });
  }

  // The rest are not collective.

  /// How y is divided in y = A x, and how x is.
  [[nodiscard]] Partition row_partition() const { return product_ ? product_->row_partition : Partition(); }
  [[nodiscard]] Partition column_partition() const { return product_ ? product_->column_partition : Partition(); }

  [[nodiscard]] std::int64_t global_rows() const { return row_partition().global_count(); }
  [[nodiscard]] std::int64_t first_row() const { return row_partition().first(); }
  [[nodiscard]] std::int64_t own_rows() const { return row_partition().own_count(); }

 private:
  using Product = detail::HaloProduct<Space, Scalar>;
  friend struct detail::RankRowsOf<DistributedMatrix>;
  static constexpr const char* routine = detail::distributed_routine;

  [[nodiscard]] Product& product() const { return detail::state_of(routine, product_); }

  template <class Offset>
  static detail::OwnRows<Scalar, Offset> rows_of(const OwnRows<Offset>& own, const Partition& columns) {
    return {detail::arrays_of(own), columns.first(), columns.own_count()};
  }

  std::optional<detail::AnalysedPattern> pattern_;
  std::shared_ptr<Product> product_;
};

template <class Where, class Ranks, class Matrix, class... Options>
DistributedMatrix(Where, Ranks, Matrix, Options...)
    -> DistributedMatrix<typename Matrix::scalar_type, typename Where::execution_space>;

template <class Scalar, class Space>
struct detail::RankRowsOf<DistributedMatrix<Scalar, Space>> : std::true_type {
  static const auto& get(const DistributedMatrix<Scalar, Space>& A) {
    state_of(distributed_routine, A.product_);
    return A.product_;
  }
};

template <class Scalar, class Space>
struct detail::Multiplier<DistributedMatrix<Scalar, Space>> {
  static void multiply(const Context<Space>& context, const DistributedMatrix<Scalar, Space>& A,
                       const SpmvOperands<Scalar>& operands) {
    check_product("keel::spmv", DistributedMap<Space, Scalar>(RankRowsOf<DistributedMatrix<Scalar, Space>>::get(A)),
                  operands);
    RankRowsOf<DistributedMatrix<Scalar, Space>>::get(A)->multiply(context, operands);
  }
};

template <class ItsScalar, class ItsSpace>
struct detail::MapOf<DistributedMatrix<ItsScalar, ItsSpace>> {
  using Scalar = ItsScalar;
  template <class Space>
  static SharedMap<Space, Scalar> make(const DistributedMatrix<Scalar, ItsSpace>& A) {
    return RankRowsOf<DistributedMatrix<Scalar, ItsSpace>>::get(A)->product();
  }
};

}  // namespace keel
