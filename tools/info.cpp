#include "arguments.hpp"
#include "inputs.hpp"
#include "output.hpp"
#include "progress.hpp"

#include <keel/level1.hpp>

namespace keel::tools {
namespace {

using detail::Size;

/// A character to each cell of the matrix, darker where the cell holds more entries.
std::string draw(const detail::Pattern<std::int32_t, std::int32_t>& A) {
  if (A.rows == 0 || A.cols == 0) return "";
  constexpr std::string_view shades = " .:+*#";
  constexpr Size most_lines = 32;
  // A character is twice as tall as it is wide.
  const Size side = detail::max(A.rows, A.cols);
  const Size height = detail::min(A.rows, detail::divide_up(most_lines * A.rows, side));
  const Size width = detail::min(A.cols, detail::divide_up(2 * most_lines * A.cols, side));
  std::vector<Size> counts(height * width);
  for (Size row = 0; row < A.rows; ++row) {
    for (Size k = A.start(row); k < A.start(row + 1); ++k)
      ++counts[row * height / A.rows * width + A.column(k) * width / A.cols];
  }

  const Size fullest = detail::max<Size>(*std::max_element(counts.begin(), counts.end()), 1);
  const std::string border = "+" + std::string(width, '-') + "+\n";
  std::string picture = border;
  for (Size i = 0; i < height; ++i) {
    picture += '|';
    for (Size j = 0; j < width; ++j)
      picture += shades[detail::divide_up(counts[i * width + j] * Size{shades.size() - 1}, fullest)];
    picture += "|\n";
  }
  return picture + border;
}

}  // namespace

ExitStatus run_info(const Arguments& arguments) {
  const MatrixInput input(arguments.matrix, arguments.limits);
  return with_scalar(arguments.precision, input.is_complex(), [&](auto zero) {
    const Context context;
    const auto A = while_showing("loading the matrix", [&] { return input.load<decltype(zero)>(context); });
    print_facts({{"rows", A.rows()},
                 {"cols", A.cols()},
                 {"nnz", A.nnz()},
                 {"field", detail::concatenate(input.field())},
                 {"symmetry", detail::concatenate(input.symmetry())},
                 {"frobenius", double{nrm2(context, A.values())}}},
                arguments.json, arguments.json ? "" : draw(detail::arrays_of(to_host(context, A))));
    return done;
  });
}

}  // namespace keel::tools
