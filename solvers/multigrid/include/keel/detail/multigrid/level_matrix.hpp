// A matrix as the cycle holds it: scaled, rounded to the hierarchy's precision, and stored for one fused product.
//
// A large matrix of scalars is an SpmvPlan. Any other stays in compressed block rows, with a group of lanes to each,
// which needs no analysis and fills a GPU from a few long rows.
#pragma once

#include <keel/detail/multigrid/scaling.hpp>
#include <keel/detail/spmv/spmv_plan.hpp>

namespace keel::detail {

/// Compressed rows of rectangular blocks.
template <class Space, class Scalar>
struct BlockRows {
  LevelPattern pattern;
  int height;
  int width;
  Scalar* values;

  /// Where entry `within`, counted by rows, of a row's k-th block is, from the start of the row's values. A GPU has
  /// that entry of all the row's blocks together, for neighbouring lanes.
  KOKKOS_FORCEINLINE_FUNCTION static int place(int length, int area, int k, int within) {
    return on_cpu<Space> ? k * area + within : within * length + k;
  }
};

/// The rows of a scalar matrix that would keep their few lanes of a GPU busy long after the others are done.
struct LongRows {
  static constexpr int per_lane = 4;  ///< The entries that a lane of a usual row gets.
  int least = largest<int>;           ///< Their length.
  const int* list = nullptr;          ///< Their count, and then the rows in any order.
};

template <class Space, class Scalar>
struct LevelMatrix {
  BlockRows<Space, Scalar> rows{};  ///< Its arrays are null if the plan is sliced.
  Kokkos::View<Scalar*, MemoryOf<Space>> values;
  std::optional<SpmvPlan<Space, Scalar, int, int>> plan;
  LongRows long_rows;
  Kokkos::View<int*, MemoryOf<Space>> long_row_list;

  [[nodiscard]] std::size_t bytes() const {
    return values.size() * sizeof(Scalar) + long_row_list.size() * sizeof(int) + (plan ? plan->memory.size() : 0);
  }
};

/// diag(left) A diag(right), for an A of rectangular blocks that may be a transpose.
template <class Scalar>
struct ScaledMatrix {
  Scaling<Scalar> left;
  OrientedPattern<int, int> pattern;
  BlockValues<Scalar> values;
  Scaling<Scalar> right;
};

template <class Space, class Scalar, class Stored>
KEEL_LAUNCHER void round_values(const Context<Space>& context, ScaledMatrix<Scalar> A, Stored* out) {
  const BlockValues<Scalar> in = A.values;
  for_each_row(
      context, "keel::amg::round",
      groups_for(context.space(), A.pattern.rows * in.rows, mean_length(A.pattern), in.cols == 1 ? 4 : 2),
      KOKKOS_LAMBDA(Size row, Lane lane) {
        const auto round_row = [&](auto height, auto width) {
          const int node = static_cast<int>(row) / height;
          const int i = static_cast<int>(row) - node * height;
          const Size start = A.pattern.start(node);
          const auto length = static_cast<int>(A.pattern.length(node));
          const Scalar left = A.left[row];
          for (int k = lane.index; k < length; k += lane.count) {
            const Scalar* const source = in.block(A.pattern.place(start + k)) + i * in.row_stride;
            const Size first_column = A.pattern.column(start + k) * width;
            for (int j = 0; j < width; ++j) {
              out[start * height * width + BlockRows<Space, Stored>::place(length, height * width, k, i * width + j)] =
                  rounded_to<Stored>(left * in.read(source + j * in.col_stride) * A.right[first_column + j], 1);
            }
          }
        };
        in.rows* in.cols == 1 ? round_row(FixedBlockSize<1>(), FixedBlockSize<1>()) : round_row(in.rows, in.cols);
      });
}

template <class To, class Space, class From>
KEEL_LAUNCHER void change_precision(const Context<Space>& context, Size count, const From* from, To* to) {
  for_each(
      context.space(), "keel::amg::precision", count, KOKKOS_LAMBDA(Size i) { to[i] = rounded_to<To>(from[i], 1); });
}

template <class Space, class Scalar>
bool repays_plan(const NodalMatrix<Scalar>& A) {
  return A.block() == 1 &&
         A.rows() >= (on_cpu<Space> ? AmgTuning::planned_rows_on_cpu : AmgTuning::planned_rows_on_gpu);
}

template <class Space, class Stored>
KEEL_LAUNCHER void list_long_rows(const Context<Space>& context, LevelMatrix<Space, Stored>& matrix) {
  const LevelPattern A = matrix.rows.pattern;
  const int least = max(4 * LongRows::per_lane << groups_for(context.space(), A, LongRows::per_lane).shift, 128);
  matrix.long_row_list = keep<int>(context, amg_routine, 1 + A.nnz / least);
  int* const list = matrix.long_row_list.data();
  matrix.long_rows = {least, list};
  Runtime<Space>::set_bytes(context.space(), list, 0, sizeof(int));
  for_each(
      context.space(), "keel::amg::long_rows", A.rows, KOKKOS_LAMBDA(Size row) {
        if (A.length(row) >= least) list[1 + atomic_increment(list)] = static_cast<int>(row);
      });
}

/// Gives the matrix these values. The first call makes its storage. Unless that is `planned`, the pattern must outlive
/// it.
template <class Space, class Scalar, class Stored>
void set_values(const Context<Space>& context, const char* routine, const ScaledMatrix<Scalar>& A, bool planned,
                LevelMatrix<Space, Stored>& matrix) {
  const LevelPattern pattern = unbased(A.pattern);
  if (planned) {
    Workspace workspace(context);
    Stored* const values = workspace.template take<Stored>(pattern.nnz);
    round_values(context, A, values);
    if (matrix.plan) {
      refresh_values<Space, Stored, int, int>(context, Op::none, {pattern, values}, *matrix.plan);
    } else {
      const auto& plan = matrix.plan.emplace(plan_spmv<Space, Stored, int, int>(context, Op::none, {pattern, values}));
      matrix.rows = {plan.pattern, 1, 1, plan.sliced ? nullptr : plan.values};
      if (!on_cpu<Space> && !plan.sliced) list_long_rows(context, matrix);
    }
    return;
  }
  if (matrix.rows.height == 0) {
    matrix.values = keep<Stored>(context, routine, pattern.nnz * A.values.rows * A.values.cols);
    matrix.rows = {pattern, A.values.rows, A.values.cols, matrix.values.data()};
    if (!on_cpu<Space> && A.values.rows * A.values.cols == 1) list_long_rows(context, matrix);
  }
  round_values(context, A, matrix.values.data());
}

}  // namespace keel::detail
