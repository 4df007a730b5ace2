#include <keel/detail/direct/option_table.hpp>

namespace keel::detail {

OptionTable<DirectOptions> direct_option_table() {
  using O = DirectOptions;
  const auto set_order = [](O& options, const std::string& key, const std::string& value) {
    options.elimination_order.clear();
    std::istringstream list(value);
    for (std::string column; std::getline(list, column, ',');)
      options.elimination_order.push_back(read_whole(key, column, 0, largest<int>));
  };
  const auto get_order = [](const O& options) {
    WordList columns;
    for (const Size column : options.elimination_order) columns.push_back(std::to_string(column));
    return joined(columns, ",");
  };
  return {
      choice_option<O>("kind", &O::kind, {"automatic", "cholesky", "ldl", "lu", "ldlt"}, "The factorisation"),
      flag_option<O>("single-precision", &O::single_precision, "Keep the factors of a double matrix in float"),
      number_option<O>("memory-limit", &O::memory_limit, 0,
                       "The most bytes that the factors may need; 0 is what is free"),
      {"elimination-order", "N,N,...", "The columns, counted from 0, in the order of their elimination", set_order,
       get_order},
  };
}

std::string text_of(ForPrinting /*tag*/, Factorisation kind) {
  return enumerator_name(kind, {"automatic", "cholesky", "ldl", "lu", "ldlt"});
}

std::string text_of(ForPrinting /*tag*/, Mirror mirror) {
  return enumerator_name(mirror, {"none", "symmetric", "hermitian"});
}

std::string text_of(ForPrinting /*tag*/, const Inertia& inertia) {
  return concatenate(inertia.positive, " positive, ", inertia.negative, " negative, ", inertia.zero, " zero");
}

std::string text_of(ForPrinting /*tag*/, const DirectResult& result) {
  if (result.singular_row)
    return concatenate("singular: row ", *result.singular_row,
                       " (counted from 0) is zero or depends on the others, and b does not match that");
  return concatenate(result.status, " after ", result.iterations, " iterations, backward error ",
                     result.backward_error);
}

}  // namespace keel::detail
