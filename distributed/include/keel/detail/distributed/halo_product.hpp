// One rank's part of a distributed product. The interior rows are multiplied while the halo travels.
#pragma once

#include <keel/detail/distributed/ghost_numbering.hpp>
#include <keel/detail/distributed/split_rows.hpp>
#include <keel/operator.hpp>
#include <keel/partition.hpp>

namespace keel::detail {

inline constexpr const char* distributed_routine = "keel::DistributedMatrix";

template <class Space, class Scalar>
class DistributedMap;

template <class Space, class Scalar>
struct HaloProduct final : RankRows<Space, Scalar>, std::enable_shared_from_this<HaloProduct<Space, Scalar>> {
  using Matrix = CsrIn<Space, Scalar, int, int>;
  using Vector = Kokkos::View<Scalar*, MemoryOf<Space>>;
  Partition row_partition;
  Partition column_partition;
  Transport transport;
  std::vector<Size> near_columns;  ///< The boundary's, on the host.
  Boundary<Space> boundary;
  Matrix block;
  Matrix outer;  ///< The boundary rows.
  SpmvOperator<Scalar, Space> interior_rows;
  SpmvOperator<Scalar, Space> boundary_rows;
  std::shared_ptr<const Exchange<Space>> exchange;
  Size first_kept = 0;  ///< The place among the boundary's columns of those that are this rank's own.
  Kokkos::View<int*, MemoryOf<Space>> kept;
  /// x at the boundary's columns, and then y at its rows, each by rows of up to `width` vectors.
  mutable Vector buffer;
  mutable Size width = 0;

  /// Collective.
  template <class Offset>
  HaloProduct(const Context<Space>& context, Partition rows, Partition columns, Transport its_transport,
              OwnRows<Scalar, Offset> own)
      : row_partition(std::move(rows)), column_partition(std::move(columns)), transport(its_transport) {
    boundary = find_boundary(context, own, near_columns);
    std::vector<Size> ghosts;
    std::vector<int> own_columns;
    for (const Size column : near_columns) {
      owners().owns(column) ? own_columns.push_back(static_cast<int>(column - owners().first()))
                            : ghosts.push_back(column);
      first_kept += column < owners().first() ? 1 : 0;
    }
    HaloPlan plan = plan_halo(owners(), ghosts);
    for (int& place : plan.received.places) place += place < first_kept ? 0 : static_cast<int>(own_columns.size());
    exchange = std::make_shared<Exchange<Space>>(context, group(), plan, transport);
    kept = from_vector(context.space(), distributed_routine, own_columns);
    reserve(1);
    block = cut_part<int>(context, own, LocalPart::diagonal_block, boundary);
    outer = cut_part<int>(context, own, LocalPart::boundary, boundary);
    interior_rows = SpmvOperator(context, cut_part<int>(context, own, LocalPart::interior, boundary));
    boundary_rows = SpmvOperator(context, outer);
  }

  /// Collective, if it is for more vectors than ever before.
  void reserve(Size vectors) const {
    exchange->reserve(vectors * sizeof(Scalar));
    if (vectors <= width) return;
    width = 0;
    on_all_ranks(&group(), [&] {
      buffer = allocate<Scalar, MemoryOf<Space>>(distributed_routine,
                                                 vectors * (near_columns.size() + boundary.rows.size()));
    });
    width = vectors;
  }

  template <class Offset>
  void take_values(const Context<Space>& context, OwnRows<Scalar, Offset> own) {
    keel::scale(context, 1, cut_part<int>(context, own, LocalPart::diagonal_block, boundary).values(), block.values());
    outer = cut_part<int>(context, own, LocalPart::boundary, boundary);
    interior_rows.update_values(context, cut_part<int>(context, own, LocalPart::interior, boundary));
    boundary_rows.update_values(context, outer);
    context.fence();
  }

  /// Of the columns.
  [[nodiscard]] const Ownership& owners() const { return PartitionAccess::owners_of(column_partition); }
  [[nodiscard]] const Ranks& group() const override { return owners().ranks; }
  [[nodiscard]] Size first_row() const override { return row_partition.first(); }
  [[nodiscard]] SharedMap<Space, Scalar> product() const override {
    return std::make_shared<DistributedMap<Space, Scalar>>(this->shared_from_this());
  }

  [[nodiscard]] const Matrix& diagonal_block() const override {
    if (PartitionAccess::owners_of(row_partition).starts != owners().starts)
      fail(ErrorCode::invalid_size, distributed_routine,
           "this needs a square matrix, with rows and columns divided alike");
    return block;
  }

  [[nodiscard]] std::pair<Matrix, std::shared_ptr<NodeNumbering<Space>>> with_ghosts(const Context<Space>& context,
                                                                                     int side) const override {
    Ownership of_nodes = owners();
    for (Size& start : of_nodes.starts) start /= side;
    const auto nodes = std::make_shared<GhostNumbering<Space>>(of_nodes, transport);
    std::vector<int> numbers;
    numbers.reserve(near_columns.size());
    for (const Size column : near_columns)
      numbers.push_back(static_cast<int>(Size{nodes->numbers.local(column / side)} * side + column % side));
    return {
        append_ghost_columns(context, arrays_of(diagonal_block()), arrays_of(outer), boundary.rows.data(),
                             from_vector(context.space(), distributed_routine, numbers).data(), nodes->known() * side),
        nodes};
  }

  /// Returns the boundary rows' results. All the vectors travel in one message to each neighbour.
  DenseSpan<Scalar> multiply_around(const Context<Space>& context, SpmvOperands<Scalar> operands,
                                    const std::function<void()>& interior) const {
    const Size count = operands.y.cols;
    reserve(count);
    const DenseSpan<Scalar> near{buffer.data(), static_cast<Size>(near_columns.size()), count, count, 1};
    const DenseSpan<Scalar> results{near.data + near.rows * count, outer.rows(), count, count, 1};
    if (!operands.beta.is_known_to_be(0))
      pack_items<Space, Scalar>(context, span_of(boundary.rows), operands.y, results.data);
    if (operands.measure == RowMeasure::largest) {
      interior();
    } else {
      pack_items<Space, Scalar>(context, span_of(kept), operands.x, near.data + first_kept * count);
      exchange->template forward<Scalar>(context, operands.x, near, interior);
    }
    operands.x = near;
    operands.y = results;
    detail::multiply(context, boundary_rows, operands);
    return results;
  }

  /// Puts the boundary rows' results into y, and adds their dots with w to `dots`.
  KEEL_LAUNCHER void scatter(const Context<Space>& context, const Scalar* results, Scalar* y, const Scalar* w,
                             ProductDots<Scalar>* dots) const {
    using Dots = ProductDots<Scalar>;
    const int* const rows = boundary.rows.data();
    reduce<Dots>(
        context, "keel::halo::scatter", {outer.rows()},
        KOKKOS_LAMBDA(const Share<Space>& share) {
          return share.template sum<Dots>([&](Size i) {
            y[rows[i]] = results[i];
            return Dots::of(w[rows[i]], results[i]);
          });
        },
        KOKKOS_LAMBDA(const Dots& total) { *dots += total; });
  }

  void multiply(const Context<Space>& context, const SpmvOperands<Scalar>& operands) const {
    if (operands.y.cols == 0) return;
    const auto results =
        multiply_around(context, operands, [&] { detail::multiply(context, interior_rows, operands); });
    unpack_items<Space, Scalar>(context, span_of(boundary.rows), results.data, operands.y);
  }
};

/// A DistributedMatrix as the solvers see it.
template <class Space, class Scalar>
class DistributedMap : public LinearMap<Space, Scalar> {
 public:
  explicit DistributedMap(const std::shared_ptr<const HaloProduct<Space, Scalar>>& product)
      : LinearMap<Space, Scalar>({product->row_partition.own_count(), product->column_partition.own_count()},
                                 {vectors_per_pass<Space>, /*cheap=*/true, &product->group()}),
        product_(product),
        interior_(product_->interior_rows) {}

  void apply(const Context<Space>& context, DenseSpan<const Scalar> X, DenseSpan<Scalar> Y,
             Precision precision) const override {
    product_->multiply(context, {{Scalar{1}}, X, {Scalar{}}, Y, precision});
  }

  void apply_with_dots(const Context<Space>& context, VectorWithDots<Scalar> v, Precision precision,
                       ProductDots<Scalar>* dots) const override {
    const Size n = this->shape.rows;
    const auto results = product_->multiply_around(
        context, {{Scalar{1}}, {v.x, this->shape.cols, 1}, {Scalar{}}, {v.y, n, 1}, precision},
        [&] { interior_.apply_with_dots(context, v, precision, dots); });
    product_->scatter(context, results.data, v.y, v.w, dots);
  }

  void subtract(const Context<Space>& context, const Scalar* x, Scalar* r) const override {
    checkpoint(this->ranks());
    product_->multiply(context, SpmvOperands<Scalar>::subtracting({x, this->shape.cols, 1}, {r, this->shape.rows, 1}));
  }

  bool measure_rows(const Context<Space>& context, RowMeasure measure, const Scalar* x,
                    Scalar* magnitudes) const override {
    checkpoint(this->ranks());
    product_->multiply(
        context, SpmvOperands<Scalar>::measuring({x, this->shape.cols, 1}, measure, {magnitudes, this->shape.rows, 1}));
    return true;
  }

 private:
  std::shared_ptr<const HaloProduct<Space, Scalar>> product_;
  PlannedMap<Space, Scalar, std::int32_t, std::int32_t> interior_;
};

}  // namespace keel::detail
