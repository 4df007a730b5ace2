// What a solver needs of the processes among which an operator's rows are divided. The module for MPI provides it.
#pragma once

#include <keel/detail/core/kokkos.hpp>

#include <array>
#include <functional>
#include <vector>

namespace keel::detail {

/// A few numbers of which the ranks take the largest.
using RankMaxima = std::array<Size, 4>;

/// All but `own` and `count` are collective.
///
/// Errors reach the other ranks at checkpoints, which are all the same collective. A rank that throws inside
/// `largest_of` goes straight to one, and meets the others at whichever they come to next. So the work may communicate,
/// if a checkpoint stands between each message and any code before it that can throw.
class RankGroup {
 public:
  virtual ~RankGroup() = default;

  [[nodiscard]] virtual int own() const = 0;
  [[nodiscard]] virtual int count() const = 0;
  /// Replaces each number by its sum over the ranks, in an order that depends on their count alone.
  virtual void sum(std::vector<double>& numbers) const = 0;
  /// Calls `work`, and then a checkpoint. That throws the error of the lowest rank that has one, on all of them.
  virtual RankMaxima largest_of(const std::function<RankMaxima()>& work) const = 0;
};

// In these, null is a single process.

/// Calls `work`, and throws on all the ranks if it does on one.
void on_all_ranks(const RankGroup* ranks, const std::function<void()>& work);
void checkpoint(const RankGroup* ranks);
/// As on_all_ranks, and then throws unless `work` returned one number on all, which is not negative.
void require_same(const RankGroup* ranks, const char* routine, const char* what, const std::function<Size()>& work);
/// Such a number, for several.
Size hash_of_numbers(std::initializer_list<double> numbers);
/// These two are checkpoints.
RankMaxima largest_over(const RankGroup* ranks, RankMaxima own);
std::vector<double> totals_over(const RankGroup* ranks, std::vector<double> own);

/// Marks the calling thread as inside a solve that takes its sums over one process, for as long as this lasts.
class LocalSolve {
 public:
  explicit LocalSolve(Size rows);
  LocalSolve(const LocalSolve&) = delete;
  LocalSolve& operator=(const LocalSolve&) = delete;
  ~LocalSolve();

  /// Throws if such a solve has vectors as long as this rank's part of a distributed matrix. A callable is then hiding
  /// that matrix from the solver, whose ranks would stop at different iterations and wait for each other for ever.
  static void refuse_hidden_matrix(const char* routine, const RankGroup& ranks, Size own_rows);

 private:
  Size outer_rows_;
};

}  // namespace keel::detail
