// What the incomplete factorisations take.
#pragma once

#include <keel/trsm_options.hpp>

namespace keel {

enum class Ordering {
  natural,
  /// The rows are eliminated colour by colour, which leaves a few wide levels, and usually costs more iterations.
  multicolour,
};

struct Ilu0Options {
  Ordering ordering = Ordering::natural;
  Schedule schedule = Schedule::automatic;
};

struct Ic0Options {
  Ordering ordering = Ordering::natural;
  Schedule schedule = Schedule::automatic;
  /// After a pivot that is not positive, factor A + shift diag(A), with a shift that doubles from 0.001.
  bool shift_on_failure = true;
};

namespace detail {

inline std::string text_of(ForPrinting /*tag*/, Ordering value) {
  return enumerator_name(value, {"natural", "multicolour"});
}

}  // namespace detail
}  // namespace keel
