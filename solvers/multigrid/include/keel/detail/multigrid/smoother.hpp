// What damps the rough part of the error on one level.
#pragma once

#include <keel/detail/multigrid/spectrum.hpp>

#include <array>

namespace keel::detail {

/// Each is `width` interleaved vectors. A smoother may exchange x and the spare one.
template <class Stored>
struct LevelVectors {
  int width;
  Stored* b;
  Stored* x;
  Stored* spare;
  Stored* extra;
};

/// For a Hermitian level it is Hermitian too, so the same steps serve before and after the coarse correction.
template <class Space, class Scalar, class Stored>
class Smoother {
 public:
  using Level = SquareLevel<Space, Stored>;
  virtual ~Smoother() = default;

  /// `level` is `source` as the cycle holds it. Later calls bring new values, and keep the patterns of the first.
  virtual void set_up(const Context<Space>& context, const SourceLevel<Space, Scalar>& source, const Level& level) = 0;
  /// Writes x, as `smooth` would from x = 0.
  virtual void from_zero(const Context<Space>& context, const Level& level, LevelVectors<Stored>& v) const = 0;
  virtual void smooth(const Context<Space>& context, const Level& level, LevelVectors<Stored>& v) const = 0;

  /// The length of the extra vector.
  [[nodiscard]] virtual Size extra_rows() const { return 0; }
  /// How far it may magnify a residual.
  [[nodiscard]] virtual double softness() const { return 1; }
  [[nodiscard]] virtual std::size_t bytes() const { return 0; }
};

/// The inverse roots of the Chebyshev polynomial of degree 2 that damps the upper part of the spectrum.
inline std::array<double, 2> chebyshev_weights(Spectrum spectrum, int block) {
  const double high = spectrum.largest;
  const double low = spectrum.hermitian ? spectrum.typical / (block > 1 ? AmgTuning::block_smoothed_range
                                                                        : AmgTuning::scalar_smoothed_range)
                                        : high / AmgTuning::general_smoothed_range;
  const double spread = (high - low) * std::sqrt(0.5);
  return {2 / (high + low + spread), 2 / (high + low - spread)};
}

/// x += w (b - A x) for each of those weights. The diagonal is 1, so a step is one sweep.
template <class Space, class Scalar, class Stored>
class ChebyshevSmoother final : public Smoother<Space, Scalar, Stored> {
  using Level = SquareLevel<Space, Stored>;

 public:
  void set_up(const Context<Space>& /*context*/, const SourceLevel<Space, Scalar>& source,
              const Level& /*level*/) override {
    weights_ = chebyshev_weights(source.spectrum, source.A.block());
  }

  /// The two steps need one product between them.
  void from_zero(const Context<Space>& context, const Level& level, LevelVectors<Stored>& v) const override {
    level.sweep(context, v.width, v.b, v.b, v.x, weights_[0] + weights_[1], 0, -weights_[0] * weights_[1]);
  }

  void smooth(const Context<Space>& context, const Level& level, LevelVectors<Stored>& v) const override {
    for (const double weight : weights_) {
      level.sweep(context, v.width, v.x, v.b, v.spare, 1, weight, -weight);
      std::swap(v.x, v.spare);
    }
  }

 private:
  std::array<double, 2> weights_{};
};

/// x += w M (b - A x) for each of a few weights, where M is nearer to A's inverse than the identity is.
template <class Space, class Scalar, class Stored>
class CorrectingSmoother : public Smoother<Space, Scalar, Stored> {
  using Level = SquareLevel<Space, Stored>;

 public:
  void from_zero(const Context<Space>& context, const Level& level, LevelVectors<Stored>& v) const final {
    correct(context, v.b, v, 0, weights_[0]);
    take_steps(context, level, v, 1);
  }

  void smooth(const Context<Space>& context, const Level& level, LevelVectors<Stored>& v) const final {
    take_steps(context, level, v, 0);
  }

 protected:
  /// x = of_x x + weight M r. It may overwrite the spare vector, which may be r, and the extra one.
  virtual void correct(const Context<Space>& context, const Stored* r, const LevelVectors<Stored>& v, double of_x,
                       double weight) const = 0;

  /// Chebyshev's, for the spectrum of M A. Without them there is one step, of weight 1.
  void find_weights(const Context<Space>& context, const SourceLevel<Space, Scalar>& source, const Level& level) {
    Workspace workspace(context);
    Stored* const spare = workspace.template take<Stored>(level.rows + this->extra_rows());
    const auto M = [&](Stored* r, Stored* z) {
      checkpoint(level.ghosts.ranks());
      correct(context, r, {1, r, z, spare, spare + level.rows}, 0, 1);
    };
    const std::array<double, 2> weights =
        chebyshev_weights(estimate_spectrum<Space, Stored>(context, level, source.global_rows,
                                                           source.spectrum.hermitian, largest<double>, M),
                          level.block);
    weights_.assign(weights.begin(), weights.end());
  }

 private:
  void take_steps(const Context<Space>& context, const Level& level, LevelVectors<Stored>& v, std::size_t first) const {
    for (std::size_t step = first; step < weights_.size(); ++step) {
      level.sweep(context, v.width, v.x, v.b, v.spare, 0, 1, -1);
      correct(context, v.spare, v, 1, weights_[step]);
    }
  }

  std::vector<double> weights_{1};
};

}  // namespace keel::detail
