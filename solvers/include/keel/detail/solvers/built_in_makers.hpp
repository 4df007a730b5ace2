// The makers of keel's own preconditioners. Each reads its options, and returns a function of the matrix.
#pragma once

#include <keel/amg.hpp>
#include <keel/direct.hpp>
#include <keel/incomplete.hpp>
#include <keel/jacobi.hpp>
#include <keel/option_reader.hpp>
#include <keel/preconditioner.hpp>
#include <keel/solver_report.hpp>

namespace keel::detail {

inline constexpr const char* solver_routine = "keel::Solver";

template <class Scalar, class Space, class Index, class Offset>
struct BuiltInMakers {
  using Made = Preconditioner<Scalar, Space, Index, Offset>;
  using Hinted = HintedMatrix<Scalar, Space, Index, Offset>;
  using Make = Maker<Scalar, Space, Index, Offset>;

  static Make none(OptionReader& /*options*/) {
    return [](const Context<Space>& /*context*/, const Hinted& /*given*/) { return Made(); };
  }

  static Make jacobi(OptionReader& /*options*/) {
    return [](const Context<Space>& context, const Hinted& given) { return Made(Jacobi(context, given.A)); };
  }

  static Make block_jacobi(OptionReader& options) {
    return [block = options.read(&SolverOptions::block)](const Context<Space>& context, const Hinted& given) {
      return Made(BlockJacobi(context, given.A, block_for(given, block)));
    };
  }

  static Make ilu0(OptionReader& options) {
    const Ilu0Options own{options.read(&SolverOptions::ordering)};
    return [own, asked = options.read(&SolverOptions::block)](const Context<Space>& context, const Hinted& given) {
      const int block = block_for(given, asked);
      Ilu0 M(context, in_blocks_of(context, given, block), own);
      return Made(without_padding(M, given.A.rows()),
                  [M, block](const Context<Space>& where, const Hinted& next) mutable {
                    M.update_values(where, in_blocks_of(where, next, block));
                  });
    };
  }

  static Make ic0(OptionReader& options) {
    const Ic0Options own{options.read(&SolverOptions::ordering), Schedule::automatic,
                         options.read(&SolverOptions::shift_on_failure)};
    return [own, asked = options.read(&SolverOptions::block)](const Context<Space>& context, const Hinted& given) {
      const auto checked = [block = block_for(given, asked)](const Context<Space>& where, const Hinted& next) {
        if (const auto fault = hermitian_fault(where, blocks_of(next.A)))
          fail(ErrorCode::invalid_value, solver_routine, "ic0 needs a Hermitian matrix, and ", *fault,
               "; ilu0 does not");
        return in_blocks_of(where, next, block);
      };
      Ic0 M(context, checked(context, given), own);
      return Made(
          without_padding(M, given.A.rows()),
          [M, checked](const Context<Space>& where, const Hinted& next) mutable {
            M.update_values(where, checked(where, next));
          },
          [M](SolverReport& report) { report.shift = M.shift(); });
    };
  }

  static Make amg(OptionReader& options) {
    AmgOptions own = options.read(&SolverOptions::amg);
    const int block = options.read(&SolverOptions::block);
    if (block != 0 && own.block != 0 && block != own.block)
      fail(ErrorCode::invalid_value, solver_routine, "block is ", block, " but amg.block is ", own.block);
    own.block = max(own.block, block);
    options.read_near_null();
    return [own](const Context<Space>& context, const Hinted& given) {
      AmgOptions chosen = own;
      if (own.block == 0) chosen.block = given.hints.block;
      const auto& vectors = given.hints.near_null;
      const auto M = given.rank_rows ? Amg<Scalar, Space>(context, given.rank_rows, vectors, chosen)
                                     : Amg<Scalar, Space>(context, given.A, vectors, chosen);
      return described(M, [M](SolverReport& report) { report.multigrid = M.summary(); });
    };
  }

  static Make direct(OptionReader& options) {
    return [own = options.read(&SolverOptions::direct)](const Context<Space>& context, const Hinted& given) {
      const DirectSolver M(context, given.A, own);
      return described(M, [M](SolverReport& report) { report.factors = M.plan().summary(); });
    };
  }

  /// A whole Solver. It is defined beside that, which is made from this table.
  static Make inner(OptionReader& options);

 private:
  static int block_for(const Hinted& given, int asked) {
    return asked != 0 ? asked : given.hints.block != 0 ? given.hints.block : given.A.format().size;
  }

  static auto in_blocks_of(const Context<Space>& context, const Hinted& given, int block) {
    return block == given.A.format().size ? given.A : to_bsr(context, as_csr(context, given.A), {block});
  }

  /// The leading part of M, whose last block may have been filled up with rows of the identity.
  static Operator<Scalar, Space> without_padding(const Operator<Scalar, Space>& M, Size rows) {
    if (M.rows() == rows) return M;
    const Operator<Scalar, Space> pad(std::make_shared<IdentityMap<Space, Scalar>>(Shape{M.rows(), rows}));
    return pad.adjoint() * (M * pad);
  }

  static Made described(Made M, typename Made::Describe describe) {
    const Operator<Scalar, Space> inverse = M.inverse();
    return {inverse, [M](const Context<Space>& context, const Hinted& next) mutable { M.update_values(context, next); },
            std::move(describe)};
  }
};

}  // namespace keel::detail
