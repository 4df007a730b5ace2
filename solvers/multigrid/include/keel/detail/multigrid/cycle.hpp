// The multigrid cycle, on levels that are scaled to a unit diagonal. On each, from x = 0:
//   smooth;  x += P cycle(R (b - A x));  smooth
// For a Hermitian A it is Hermitian.
#pragma once

#include <keel/detail/multigrid/last_level.hpp>
#include <keel/detail/multigrid/smoother.hpp>

namespace keel::detail {

template <class Space, class Scalar, class ItsStored>
struct CycleLevel : SquareLevel<Space, ItsStored> {
  using Stored = ItsStored;
  std::shared_ptr<Smoother<Space, Scalar, Stored>> smoother;  ///< Null on a last level that is solved.
  LevelMatrix<Space, Stored> P;                               ///< These two are empty on the last level.
  LevelMatrix<Space, Stored> R;
  std::shared_ptr<const ItemTransfer<Space>> transfer_halo;
  bool repeated = false;  ///< Whether the last two steps are taken a second time, as in a W-cycle.

  /// A vector starts on a GPU's cache line.
  [[nodiscard]] Size stride(int width) const { return round_up(this->cols, gpu_line_bytes) * width; }
  [[nodiscard]] Size vector_entries(int width) const {
    return 3 * stride(width) + round_up(smoother ? smoother->extra_rows() : 0, gpu_line_bytes) * width;
  }
  [[nodiscard]] std::size_t bytes() const {
    return this->A.bytes() + P.bytes() + R.bytes() + (smoother ? smoother->bytes() : 0);
  }
};

template <class Space, class Scalar>
struct Cycle {
  using Single = SingleOf<Scalar>;
  std::vector<CycleLevel<Space, Scalar, Single>> upper;  ///< The finest levels, if they are rounded to floats.
  std::vector<CycleLevel<Space, Scalar, Scalar>> lower;
  /// Null if coarsening ended at a large level, which is only smoothed.
  std::shared_ptr<LastLevel<Space, Scalar>> last;

  [[nodiscard]] std::size_t depth() const { return upper.size() + lower.size(); }

  /// Calls `visit(level)`.
  template <class Self, class Visit>
  static auto at(Self& cycle, std::size_t depth, const Visit& visit) {
    return depth < cycle.upper.size() ? visit(cycle.upper[depth]) : visit(cycle.lower[depth - cycle.upper.size()]);
  }

  /// The room for all levels' vectors. Where the precision changes, b is there in both.
  [[nodiscard]] Size vector_bytes(int width) const {
    Size bytes = upper.empty() || lower.empty() ? 0 : lower[0].stride(width) * Size{sizeof(Single)};
    for (const auto& level : upper) bytes += level.vector_entries(width) * Size{sizeof(Single)};
    for (const auto& level : lower) bytes += level.vector_entries(width) * Size{sizeof(Scalar)};
    return bytes;
  }

  // NOLINTBEGIN(misc-no-recursion): it is as deep as the hierarchy

  /// b is at the start of the room for the vectors of this level and the next. Returns where x is in it.
  template <class Stored>
  Stored* descend(const Context<Space>& context, std::size_t depth, int width, Stored* b) const {
    if constexpr (std::is_same_v<Stored, Scalar>) {
      return visit(context, lower[depth - upper.size()], depth, width, b);
    } else {
      if (depth < upper.size()) return visit(context, upper[depth], depth, width, b);
      auto* const wide = reinterpret_cast<Scalar*>(b + lower[0].stride(width));
      change_precision(context, lower[0].rows * width, b, wide);
      change_precision(context, lower[0].rows * width, descend(context, depth, width, wide), b);
      return b;
    }
  }

  /// x += P cycle(R r). `coarse_b` starts the room for the next level's vectors.
  template <class Stored>
  void add_correction(const Context<Space>& context, const CycleLevel<Space, Scalar, Stored>& level,
                      std::size_t own_depth, int width, const Stored* r, Stored* x, Stored* coarse_b) const {
    const int numbers = width * at(*this, own_depth + 1, [](const auto& coarse) { return coarse.block; });
    apply_sweep<Space, Stored>(context, level.R, Sweep<Stored>::product(r, coarse_b), width);
    if (level.transfer_halo) level.transfer_halo->add_back_numbers(context, coarse_b, numbers);
    Stored* const coarse_x = descend(context, own_depth + 1, width, coarse_b);
    if (level.transfer_halo) level.transfer_halo->send(context, coarse_x, numbers * sizeof(Stored));
    apply_sweep<Space, Stored>(context, level.P, {coarse_x, x, x, 0, 1, 1}, width);
  }

  template <class Stored>
  Stored* visit(const Context<Space>& context, const CycleLevel<Space, Scalar, Stored>& level, std::size_t own_depth,
                int width, Stored* b) const {
    const Size stride = level.stride(width);
    LevelVectors<Stored> v{width, b, b + stride, b + 2 * stride, b + 3 * stride};
    const bool is_last = own_depth + 1 == depth();
    if constexpr (std::is_same_v<Stored, Scalar>) {
      if (is_last && last) {
        last->solve(context, width, b, v.x);
        return v.x;
      }
    }
    const auto correct = [&] {
      level.sweep(context, width, v.x, b, v.spare, 0, 1, -1);
      add_correction(context, level, own_depth, width, v.spare, v.x, b + level.vector_entries(width));
    };
    level.smoother->from_zero(context, level, v);
    if (!is_last) correct();
    level.smoother->smooth(context, level, v);
    if (!is_last && level.repeated) {
      correct();
      level.smoother->smooth(context, level, v);
    }
    return v.x;
  }
  // NOLINTEND(misc-no-recursion)
};

}  // namespace keel::detail
