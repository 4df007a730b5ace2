// Multigrid's options and its summary: their checks and their text.
#include <keel/detail/multigrid/inputs.hpp>
#include <keel/detail/multigrid/option_table.hpp>

#include <iomanip>

namespace keel::detail {

OptionTable<AmgOptions> amg_option_table() {
  using O = AmgOptions;
  return {
      number_option<O>("block", &O::block, 0, "The unknowns of a node; 0 finds them from A"),
      number_option<O>("threshold", &O::threshold, 0, "A link is strong if it is this share of its row's strongest"),
      flag_option<O>("full-precision", &O::full_precision, "Keep a double hierarchy in double"),
      number_option<O>("direct-rows", &O::direct_rows, 0,
                       "A level with at most so many rows is the last, and is factored"),
      choice_option<O>("effort", &O::effort, {"auto", "light", "strong"}, "What the set-up and each cycle may cost"),
  };
}

void check_amg_options(const AmgOptions& options, Size rows, int own_block, Size vectors) {
  constexpr Size most = largest_amg_block;
  if (options.block < 1 || options.block > most)
    fail(ErrorCode::invalid_value, amg_routine, "a node has ", options.block, " unknowns, outside 1 to ", most);
  if (options.block % own_block != 0 || rows % options.block != 0) {
    fail(ErrorCode::invalid_size, amg_routine, "nodes of ", options.block, " unknowns do not fit A, which has ", rows,
         " rows", own_block > 1 ? concatenate(" in blocks of ", own_block) : "");
  }
  if (vectors > most)
    fail(ErrorCode::too_large, amg_routine, "there are ", vectors, " near-null vectors, and at most ", most,
         " are taken");
  if (!(options.threshold >= 0))
    fail(ErrorCode::invalid_value, amg_routine, "the threshold is ", options.threshold, ", and not 0 or more");
}

Size hash_of_amg_options(const AmgOptions& options, Size vectors) {
  return hash_of_numbers({1.0 * options.block, options.threshold, options.full_precision ? 1.0 : 0.0,
                          static_cast<double>(options.direct_rows), static_cast<double>(options.effort),
                          static_cast<double>(vectors)});
}

std::string text_of(ForPrinting /*tag*/, AmgEffort effort) {
  return enumerator_name(effort, {"auto", "light", "strong"});
}

std::string text_of(ForPrinting /*tag*/, AmgSmoother smoother) {
  return enumerator_name(smoother, {"chebyshev", "lines", "fsai", "spai"});
}

std::string text_of(ForPrinting /*tag*/, const AmgSummary& summary) {
  std::string text = concatenate("level", std::setw(13), "rows", std::setw(13), "entries", '\n');
  for (std::size_t depth = 0; depth < summary.levels.size(); ++depth) {
    const AmgLevel& level = summary.levels[depth];
    text += concatenate(std::setw(5), depth, std::setw(13), level.rows, std::setw(13), level.nnz, '\n');
  }
  return text + concatenate(std::fixed, std::setprecision(2), "operator complexity ", summary.operator_complexity, ", ",
                            static_cast<double>(summary.bytes) / 1e6, " MB, in ",
                            summary.single_precision ? "single" : "double", " precision\n", summary.effort,
                            " effort, smoothed by ", summary.smoother, '\n');
}

}  // namespace keel::detail
