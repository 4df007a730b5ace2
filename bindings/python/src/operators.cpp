// The planned product and the preconditioners.
#include "bindings.hpp"

#include <keel/detail/core/text_options.hpp>
#include <keel/rigid_body_modes.hpp>

namespace keel::python {
namespace {

Ordering ordering_named(const std::string& word) {
  return enumerator_named("ordering", word, {Ordering::natural, Ordering::multicolour});
}

template <class Scalar>
Held<SpmvOperator<Scalar>> make_spmv_operator(const CsrArrays<Scalar>& A) {
  return Held<SpmvOperator<Scalar>>(
      [&](const Context<>& context) { return SpmvOperator<Scalar>(context, matrix_of<Scalar>(context, A)); });
}

template <class Scalar>
Held<Ilu0<Scalar>> make_ilu0(const CsrArrays<Scalar>& A, const std::string& ordering) {
  const Ilu0Options options{ordering_named(ordering)};
  return Held<Ilu0<Scalar>>(
      [&](const Context<>& context) { return Ilu0<Scalar>(context, matrix_of<Scalar>(context, A), options); });
}

template <class Scalar>
Held<Ic0<Scalar>> make_ic0(const CsrArrays<Scalar>& A, const std::string& ordering, bool shift_on_failure) {
  const Ic0Options options{ordering_named(ordering), Schedule::automatic, shift_on_failure};
  return Held<Ic0<Scalar>>(
      [&](const Context<>& context) { return Ic0<Scalar>(context, matrix_of<Scalar>(context, A), options); });
}

template <class Scalar>
double shift_of(Held<Ic0<Scalar>>& self) {
  return self.use([](const Context<>& /*context*/, const Ic0<Scalar>& M) { return M.shift(); });
}

template <class Scalar>
Held<Amg<Scalar>> make_amg(const CsrArrays<Scalar>& A, const Columns<const Scalar>& near_null, int block,
                           double threshold, bool full_precision, Size direct_rows, const std::string& effort) {
  const AmgOptions options{
      block,   threshold,   full_precision,
      nullptr, direct_rows, static_cast<AmgEffort>(detail::read_choice("effort", effort, {"auto", "light", "strong"}))};
  return Held<Amg<Scalar>>([&](const Context<>& context) {
    const Staged<const Scalar> vectors(context, near_null);
    return Amg<Scalar>(context, matrix_of<Scalar>(context, A), vectors.columns(), options);
  });
}

/// Each level's rows and entries, the operator complexity and the bytes.
template <class Scalar>
auto summary_of(Held<Amg<Scalar>>& self) {
  const AmgSummary summary = self.use([](const Context<>& /*context*/, const Amg<Scalar>& M) { return M.summary(); });
  std::vector<std::pair<Size, Size>> levels;
  levels.reserve(summary.levels.size());
  for (const AmgLevel& level : summary.levels) levels.emplace_back(level.rows, level.nnz);
  return std::tuple(levels, summary.operator_complexity, summary.bytes);
}

template <class Scalar>
void write_modes(const Columns<const Scalar>& coordinates, const Columns<Scalar>& modes) {
  const Context<> context;
  const Staged<const Scalar> points(context, coordinates);
  const Staged<Scalar> result(context, modes);
  detail::write_rigid_body_modes<Space, Scalar, Scalar>(context, detail::dense_span_of(points.columns()),
                                                        detail::dense_span_of(result.columns()));
  result.finish();
}

}  // namespace

template <class Scalar>
void bind_operators(nb::module_& module) {
  operator_class<SpmvOperator<Scalar>>(module, "SpmvOperator");
  operator_class<Ilu0<Scalar>>(module, "Ilu0");
  operator_class<Ic0<Scalar>>(module, "Ic0").def("shift", &shift_of<Scalar>);
  operator_class<Amg<Scalar>>(module, "Amg").def("summary", &summary_of<Scalar>);
  module.def("make_spmv_operator", &make_spmv_operator<Scalar>, WithoutGil());
  module.def("make_ilu0", &make_ilu0<Scalar>, WithoutGil());
  module.def("make_ic0", &make_ic0<Scalar>, WithoutGil());
  module.def("make_amg", &make_amg<Scalar>, WithoutGil());
  module.def("rigid_body_modes", &write_modes<Scalar>, WithoutGil());
}
KEEL_FOR_EACH_SCALAR(KEEL_BIND_FOR, bind_operators)

}  // namespace keel::python
