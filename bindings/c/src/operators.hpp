// What stands behind a keel_operator and a keel_preconditioner.
#pragma once

#include "arguments.hpp"

#include <keel/preconditioner.hpp>
#include <keel/solver_options.hpp>

struct keel_operator : keel::c::Object {
  virtual void update_values(const keel_context& /*context*/, const keel_sparse* /*A*/) {
    throw keel::c::Refusal(KEEL_INVALID_VALUE, "the operator is a callback, which has no values");
  }
};

struct keel_preconditioner : keel::c::Object {
  virtual void apply(const keel_context& context, const keel_buffer& r, const keel_buffer& z) const = 0;
  virtual void update_values(const keel_context& /*context*/, const keel_sparse* /*A*/) {
    throw keel::c::Refusal(KEEL_INVALID_VALUE, "M is a callback or a solver, which has no values of its own");
  }
  [[nodiscard]] virtual double shift() const { return 0; }
};

namespace keel::c {

template <class Scalar>
struct TypedOperator : keel_operator {
  explicit TypedOperator(const Operator<Scalar>& its_map = {}) : map(its_map) {}
  Operator<Scalar> map;
};

template <class Scalar>
struct TypedPreconditioner : keel_preconditioner {
  explicit TypedPreconditioner(const Operator<Scalar>& its_map = {}) : map(its_map) {}
  Operator<Scalar> map;

  /// As a Solver takes it.
  [[nodiscard]] virtual Preconditioner<Scalar> shared() const { return map; }

  void apply(const keel_context& context, const keel_buffer& r, const keel_buffer& z) const override {
    const auto input = array_of<Scalar>("r", r, map.cols());
    map(context.where, input, array_of<Scalar>("z", z, map.rows()));
  }
};

inline SolverOptions options_in(const char* text) { return parse_solver_options(text != nullptr ? text : ""); }

template <class Scalar>
Hints<Scalar> hints_in(const keel_dense* near_null) {
  if (near_null == nullptr) return {};
  return {0, dense_of<Scalar>("near_null", *near_null)};
}

}  // namespace keel::c
