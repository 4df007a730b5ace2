// What an Amg holds, and how it takes a matrix: on one process, or over ranks.
#pragma once

#include <keel/detail/formats/analysed_pattern.hpp>
#include <keel/detail/multigrid/hierarchy.hpp>
#include <keel/detail/multigrid/inputs.hpp>
#include <keel/detail/preconditioners/preconditioner_checks.hpp>

namespace keel::detail {

template <class Space, class Scalar>
class AmgState {
 public:
  Hierarchy<Space, Scalar> hierarchy{};
  Size rows = 0;

  template <class Matrix>
  void set_up(const Context<Space>& context, const Matrix& A, DenseSpan<const Scalar> near_null, AmgOptions options) {
    if constexpr (is_distributed<Matrix>) {
      const RankRows<Space, Scalar>& own = *RankRowsOf<Matrix>::get(A);
      const bool guesses = options.block == 0;
      if (guesses) options.block = 1;
      require_same(&own.group(), amg_routine, "the options or the number of near-null vectors", [&] {
        check_amg_options(options, own.diagonal_block().rows(), 1, near_null.cols);
        return 2 * (hash_of_amg_options(options, near_null.cols) / 2) + (guesses ? 1 : 0);
      });
      own.together([&] {
        if (guesses)
          options.block =
              find_node_layout<Space, Scalar, int, int>(context, blocks_of(own.diagonal_block()), &own.group()).size;
        hierarchy.layout = {options.block, 0};
        const auto [matrix, nodes] = own.with_ghosts(context, options.block);
        pattern_.emplace(context, blocks_of(matrix));
        build(context, blocks_of(matrix), near_null, options, {nodes, nodes->make_halo(context)});
      });
    } else {
      const auto blocks = square_blocks<Space>(amg_routine, A);
      pattern_.emplace(context, A);
      hierarchy.layout = node_layout_of(context, blocks, options.block);
      options.block = hierarchy.layout.size;
      build(context, blocks, near_null, options, {});
    }
  }

  template <class Matrix>
  void update(const Context<Space>& context, const Matrix& A) {
    if constexpr (is_distributed<Matrix>) {
      const RankRows<Space, Scalar>& own = *RankRowsOf<Matrix>::get(A);
      own.together([&] {
        if (!hierarchy.ghosts.nodes) fail(ErrorCode::invalid_value, amg_routine, "it was not made over ranks");
        const auto matrix = own.with_ghosts(context, hierarchy.options.block).first;
        pattern().require_same(amg_routine, {context, blocks_of(matrix)});
        take_values(context, blocks_of(matrix));
      });
    } else {
      square_blocks<Space>(amg_routine, A);
      if (hierarchy.ghosts.nodes)
        fail(ErrorCode::invalid_value, amg_routine, "it was made over ranks, and needs a DistributedMatrix");
      take_values(context, blocks_of(pattern().completed(amg_routine, context, A)));
    }
  }

  [[nodiscard]] AmgSummary summary() const {
    AmgSummary summary = hierarchy.summary;
    summary.bytes += (nodal_.offsets.size() + nodal_.columns.size()) * sizeof(int);
    return summary;
  }

 private:
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): set_up has made it
  [[nodiscard]] const AnalysedPattern& pattern() const { return *pattern_; }

  template <class Index, class Offset>
  void build(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A, DenseSpan<const Scalar> near_null,
             const AmgOptions& options, const Ghosts<Space>& ghosts) {
    rows = A.rows * A.size;
    if (near_null.cols > 0)
      require_equal(amg_routine, NamedSize("near_null.extent(0)", near_null.rows), NamedSize("A.rows()", rows));
    check_amg_options(options, rows, A.size, near_null.cols);
    require_fits<int>(amg_routine, {"A.rows()", rows});
    require_fits<int>(amg_routine, {"the number of A's blocks", A.nnz});
    const auto bytes = static_cast<std::size_t>(A.nnz * (A.size * A.size * sizeof(Scalar) + sizeof(int)));
    const SetUpScope scope(context, {AmgTuning::temporary_slab * bytes, min(bytes, AmgTuning::largest_kept_slab)});
    hierarchy.options = options;
    hierarchy.ghosts = ghosts;
    hierarchy.near_null_count = static_cast<int>(near_null.cols);
    if (near_null.cols > 0)
      hierarchy.near_null = copy_near_null<Space, Scalar>(context, near_null, hierarchy.layout, A.cols * A.size);
    const bool usable_as_it_is =
        std::is_same_v<Index, int> && std::is_same_v<Offset, int> && A.base == 0 && options.block == 1;
    if (!usable_as_it_is)
      nodal_ =
          nodal_pattern<Space, Index, Offset>(context, A, NodeLayout{options.block / A.size, hierarchy.layout.nodes});
    take_values(context, A);
  }

  template <class Index, class Offset>
  void take_values(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A) {
    const int block = hierarchy.options.block;
    NodalMatrix<Scalar> nodal{unbased(nodal_.pattern()), values_of(A), nullptr};
    if constexpr (std::is_same_v<Index, int> && std::is_same_v<Offset, int>) {
      if (nodal_.offsets.size() == 0) nodal.pattern = unbased(A);
    }
    Workspace workspace(context);
    Scalar* const values = block > 1 ? workspace.template take<Scalar>(nodal.pattern.nnz * block * block) : nullptr;
    if (block > 1) {
      gather_nodal_values<Space, Scalar, Index, Offset>(context, A, nodal.pattern, hierarchy.layout, values);
      nodal.values = packed_blocks<Scalar>(values, block, block);
    }
    build_hierarchy<Space, Scalar>(context, nodal, values, hierarchy);
  }

  std::optional<AnalysedPattern> pattern_;
  /// The first level's pattern. It is empty if that is A's own, which a plan then copies.
  OwnedPattern<MemoryOf<Space>, int, int> nodal_{};
};

template <class Space, class Scalar>
class AmgMap : public LinearMap<Space, Scalar> {
 public:
  const std::shared_ptr<const AmgState<Space, Scalar>> state;

  explicit AmgMap(std::shared_ptr<const AmgState<Space, Scalar>> its_state)
      : LinearMap<Space, Scalar>({its_state->rows, its_state->rows},
                                 {cycle_width, /*cheap=*/false, its_state->hierarchy.ghosts.ranks(), /*linear=*/true,
                                  /*near_inverse=*/true}),
        state(std::move(its_state)) {}

  void apply(const Context<Space>& context, DenseSpan<const Scalar> R, DenseSpan<Scalar> Z,
             Precision /*precision*/) const override {
    apply_hierarchy<Space, Scalar>(context, state->hierarchy, R, Z);
  }
};

}  // namespace keel::detail
