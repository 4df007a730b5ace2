// The usual last level: a product with the dense inverse of the scaled matrix.
#pragma once

#include <keel/detail/multigrid/last_level.hpp>

namespace keel::detail {

/// A level with no more rows is inverted, and another level would cost about as much. Below a large matrix, a GPU
/// inverts more rows in the time of the launches that this saves.
template <class Space>
Size largest_dense_level(Size finest_rows) {
  return on_cpu<Space> ? 256 : std::clamp<Size>(finest_rows / 512, 256, 1024);
}

/// One pivot's step of Gauss-Jordan elimination without exchanges. A pivot that vanishes is replaced by 1, so a
/// singular matrix gets a generalised inverse, which is definite if the matrix is semidefinite.
template <class Scalar>
struct JordanStep {
  Scalar inverse;

  KOKKOS_FORCEINLINE_FUNCTION JordanStep(const Scalar& pivot, RealOf<Scalar> tolerance)
      : inverse(magnitude(pivot) > tolerance ? Scalar{1} / pivot : Scalar{1}) {}

  /// An entry's new value, from the entries in the pivot's column and row.
  KOKKOS_FORCEINLINE_FUNCTION Scalar operator()(const Scalar& entry, bool in_its_row, bool in_its_column,
                                                const Scalar& of_column, const Scalar& of_row) const {
    const Scalar factor = in_its_row ? inverse : -of_column * inverse;
    return in_its_column ? factor : (in_its_row ? Scalar{} : entry) + factor * of_row;
  }
};

/// A team takes one tile through several pivots. It keeps a copy of their rows and columns up to date beside the tile,
/// so it needs nothing of other teams.
template <class Space, class Scalar>
struct EliminateTiles {
  static constexpr int pivots = 16;
  static constexpr int tile = 32;
  static constexpr int side = pivots + tile;
  static constexpr int each = side / pivots;  ///< A thread has so many rows and columns, in registers.
  static_assert(pivots * pivots == team_size);

  struct Scratch {
    Scalar row[2][side];
    Scalar column[2][side];
  };

  int n;
  int first_pivot;
  RealOf<Scalar> tolerance;
  const Scalar* from;
  Scalar* to;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    const int tiles = (n + tile - 1) / tile;
    const int down = team.thread() / pivots;
    const int across = team.thread() % pivots;
    int rows[each];
    int columns[each];
    for (int u = 0; u < each; ++u) {
      rows[u] = down + (u == 0 ? first_pivot : team.index() / tiles * tile + (u - 1) * pivots);
      columns[u] = across + (u == 0 ? first_pivot : team.index() % tiles * tile + (u - 1) * pivots);
    }
    Scalar own[each * each];
    for (int e = 0; e < each * each; ++e)
      own[e] = rows[e / each] < n && columns[e % each] < n ? from[rows[e / each] * n + columns[e % each]] : Scalar{};
    for (int k = 0; k < min(int{pivots}, n - first_pivot); ++k) {
      Scalar* const row = team.scratch.row[k % 2];
      Scalar* const column = team.scratch.column[k % 2];
      for (int u = 0; u < each; ++u) {
        if (down == k) row[u * pivots + across] = own[u];
        if (across == k) column[u * pivots + down] = own[u * each];
      }
      team.barrier();
      const JordanStep<Scalar> step(row[k], tolerance);
      for (int e = 0; e < each * each; ++e) {
        own[e] = step(own[e], rows[e / each] == first_pivot + k, columns[e % each] == first_pivot + k,
                      column[e / each * pivots + down], row[e % each * pivots + across]);
      }
    }
    for (int e = 0; e < each * each; ++e) {
      const bool in_tile = e / each > 0 && e % each > 0 && rows[e / each] < n && columns[e % each] < n;
      if (in_tile) to[rows[e / each] * n + columns[e % each]] = own[e];
    }
  }
};

template <class Space, class Scalar>
void eliminate_on_cpu(const Context<Space>& context, int n, int p, RealOf<Scalar> tolerance, const Scalar* from,
                      Scalar* to) {
  for_each_row(context, "keel::amg::invert", groups_for(context.space(), n, 0), [=](Size i, Lane /*lane*/) {
    const JordanStep<Scalar> step(from[p * n + p], tolerance);
    const Scalar of_column = from[i * n + p];
    for (int j = 0; j < n; ++j) to[i * n + j] = step(from[i * n + j], i == p, false, of_column, from[p * n + j]);
    to[i * n + p] = step({}, i == p, true, of_column, {});
  });
}

template <class Space, class Scalar>
KEEL_LAUNCHER void invert_level(const Context<Space>& context, NodalMatrix<Scalar> A, RealOf<Scalar> tolerance,
                                Scalar* inverse) {
  using Tiles = EliminateTiles<Space, Scalar>;
  const char* const label = "keel::amg::invert";
  const auto n = static_cast<int>(A.rows());
  const int m = A.block();
  const int per_step = on_cpu<Space> ? 1 : Tiles::pivots;
  const auto steps = static_cast<int>(divide_up(n, per_step));
  Workspace workspace(context);
  Scalar* const spare = workspace.template take<Scalar>(n * n);
  // The steps go from one array to the other, and the last ends in `inverse`.
  const auto array_before = [&](int step) { return (steps - step) % 2 == 0 ? inverse : spare; };
  Scalar* const dense = array_before(0);
  for_each(
      context.space(), label, n * n, KOKKOS_LAMBDA(Size item) {
        const int i = static_cast<int>(item) / n;
        const int j = static_cast<int>(item) % n;
        const Size k = A.pattern.find(i / m, j / m);
        dense[item] = k < 0 ? Scalar{} : A.scaled_entry(i / m, k, i % m, j % m);
      });
  for (int step = 0; step < steps; ++step) {
    if constexpr (on_cpu<Space>) {
      eliminate_on_cpu(context, n, step, tolerance, array_before(step), array_before(step + 1));
    } else {
      const Size tiles = divide_up(n, Tiles::tile);
      for_each_team<typename Tiles::Scratch, sizeof(Scalar) <= 8 ? 4 : 2>(
          context.space(), label, tiles * tiles,
          Tiles{n, step * per_step, tolerance, array_before(step), array_before(step + 1)});
    }
  }
}

template <class Space, class Scalar>
class DenseInverse final : public LastLevel<Space, Scalar> {
 public:
  void set_up(const Context<Space>& context, NodalMatrix<Scalar> A, bool singular) override {
    rows_ = A.rows();
    if (inverse_.size() == 0) inverse_ = keep<Scalar>(context, amg_routine, rows_ * rows_);
    const auto tolerance = singular ? AmgTuning::singular_pivot<RealOf<Scalar>> : null_tolerance<Scalar>();
    invert_level(context, A, tolerance, inverse_.data());
  }

  KEEL_LAUNCHER void solve(const Context<Space>& context, int width, const Scalar* b, Scalar* x) const override {
    const Scalar* const inverse = inverse_.data();
    const Size n = rows_;
    sum_each_row<Scalar>(
        context, "keel::amg::coarse_solve", groups_for(context.space(), n * width, static_cast<double>(n)),
        KOKKOS_LAMBDA(Size entry, Lane lane) {
          const Scalar* const row = inverse + entry / width * n;
          const Scalar* const column = b + entry % width;
          Scalar sum{};
          KEEL_UNROLL(8)
          for (Size j = lane.index; j < n; j += lane.count) sum += row[j] * column[j * width];
          return sum;
        },
        KOKKOS_LAMBDA(Size entry, const Scalar& sum) {
          x[entry] = sum;
          return NoSum{};
        });
  }

  [[nodiscard]] std::size_t bytes() const override { return inverse_.size() * sizeof(Scalar); }

 private:
  Size rows_ = 0;
  Kokkos::View<Scalar*, MemoryOf<Space>> inverse_;
};

}  // namespace keel::detail
