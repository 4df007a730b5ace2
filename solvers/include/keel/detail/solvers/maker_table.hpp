// The one table of preconditioners, by the names that options call them.
#pragma once

#include <keel/detail/solvers/built_in_makers.hpp>

#include <mutex>

namespace keel::detail {

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
using MakerFromOptions = std::function<Maker<Scalar, Space, Index, Offset>(OptionReader&)>;

/// Guards every table, and the list of the names that were added to any.
std::mutex& maker_mutex();
std::vector<std::string>& added_preconditioner_names();

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
std::vector<std::pair<std::string, MakerFromOptions<Space, Scalar, Index, Offset>>>& maker_table() {
  using BuiltIn = BuiltInMakers<Scalar, Space, Index, Offset>;
  static std::vector<std::pair<std::string, MakerFromOptions<Space, Scalar, Index, Offset>>> table{
      {"none", BuiltIn::none},     {"jacobi", BuiltIn::jacobi}, {"block-jacobi", BuiltIn::block_jacobi},
      {"ilu0", BuiltIn::ilu0},     {"ic0", BuiltIn::ic0},       {"amg", BuiltIn::amg},
      {"direct", BuiltIn::direct}, {"inner", BuiltIn::inner},
  };
  return table;
}

KEEL_READY_MADE(maker_table)

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
Maker<Scalar, Space, Index, Offset> maker_named(const PreconditionerKind& kind, OptionReader& options) {
  MakerFromOptions<Space, Scalar, Index, Offset> found;
  std::string names;
  {
    const std::lock_guard lock(maker_mutex());
    for (const auto& [name, entry] : maker_table<Space, Scalar, Index, Offset>()) {
      if (name == kind.name) found = entry;
      names += (names.empty() ? "" : ", ") + name;
    }
  }
  if (!found)
    fail(ErrorCode::invalid_value, solver_routine, "precond is '", kind, "', and the choices for these types are ",
         names);
  return found(options);
}

}  // namespace keel::detail
