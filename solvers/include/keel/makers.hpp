// Preconditioners by name: making one from options, and adding one of yours.
#pragma once

#include <keel/detail/solvers/solver_state.hpp>

namespace keel {

/// Lets options name your preconditioner, in every Solver of these types. `read_options(reader)` takes what it needs
/// from an OptionReader, where its own options are "name.key", and returns a Maker.
/// Errors: invalid_value if the name is taken, or is not of small letters, digits and hyphens.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace, class Index = std::int32_t, class Offset = Index,
          class ReadOptions>
void add_preconditioner(const std::string& name, ReadOptions read_options) {
  const char* const routine = "keel::add_preconditioner";
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos)
    detail::fail(ErrorCode::invalid_value, routine, "the name '", name,
                 "' must be of small letters, digits and hyphens");
  const std::lock_guard lock(detail::maker_mutex());
  auto& table = detail::maker_table<Space, Scalar, Index, Offset>();
  const auto has_name = [&](const auto& entry) { return entry.first == name; };
  if (name == PreconditionerKind::automatic || std::any_of(table.begin(), table.end(), has_name))
    detail::fail(ErrorCode::invalid_value, routine, "the name '", name, "' is taken");
  table.emplace_back(name, std::move(read_options));
  detail::added_preconditioner_names().push_back(name);
}

/// The maker of the preconditioner that the options name, as a struct or as text such as "--precond amg --block 3".
/// Errors: invalid_value if they name none, or if one of them would be ignored.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace, class Index = std::int32_t, class Offset = Index,
          class Options>
Maker<Scalar, Space, Index, Offset> maker_for(const Options& options) {
  const SolverOptions asked = detail::solver_options_of(options);
  detail::require_preconditioner_alone(asked);
  OptionReader reader(asked);
  const auto make = detail::maker_named<Space, Scalar, Index, Offset>(asked.preconditioner, reader);
  const std::string readers = "precond " + asked.preconditioner.name;
  reader.require_all_read(readers, false);
  return [=](const Context<Space>& context, const HintedMatrix<Scalar, Space, Index, Offset>& given) {
    reader.require_all_read(readers, given.hints.near_null.extent(1) > 0);
    return make(context, given);
  };
}

/// That preconditioner, for a square CsrMatrix or BsrMatrix. Waits for `where`.
template <class Where, class Matrix, class Options, class Space = typename Where::execution_space>
auto make_preconditioner(const Where& where, const Matrix& A, const Options& options,
                         const Hints<typename Matrix::scalar_type, typename Where::execution_space>& hints = {}) {
  detail::square_blocks<Where>("keel::make_preconditioner", A);
  return maker_for<typename Matrix::scalar_type, Space, typename Matrix::index_type, typename Matrix::offset_type>(
      options)(Context<Space>(where), {detail::as_bsr(A), hints});
}

}  // namespace keel
