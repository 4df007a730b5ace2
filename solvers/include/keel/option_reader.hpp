#pragma once

#include <keel/solver_options.hpp>

namespace keel {

/// How the parts of a Solver take their options. It notes what was read, so that the rest can be refused.
class OptionReader {
 public:
  explicit OptionReader(const SolverOptions& options);

  /// A field, such as `&SolverOptions::block`.
  template <class Field, class Owner>
  const Field& read(Field Owner::* field) {
    return read_.*field = given_.*field;
  }

  /// One of the `nested` options, such as "mine.weight", or `otherwise` if it is not given.
  std::string word(const std::string& name, const std::string& otherwise);
  /// The same as a number.
  /// Errors: invalid_value unless it is a finite one.
  double number(const std::string& name, double otherwise);
  /// All those that start with "prefix.", as the options of a Solver.
  SolverOptions solver_options(const std::string& prefix);
  /// Says that the near-null vectors are used.
  void read_near_null() { read_near_null_ = true; }

  /// The options, without those that nothing has read.
  [[nodiscard]] const SolverOptions& options_read() const { return read_; }
  /// Throws if one that is not at its default has not been read. `readers` names them in the error.
  void require_all_read(const std::string& readers, bool has_near_null) const;

 private:
  SolverOptions given_;
  SolverOptions read_;
  bool read_near_null_ = false;
};

}  // namespace keel
