keel_add_module(operator rank_group.cpp)
keel_add_module(preconditioners incomplete.cpp jacobi.cpp)
keel_add_module(multigrid amg_options.cpp coarsening.cpp hierarchy.cpp sweep.cpp)
keel_add_module(krylov krylov.cpp lanczos.cpp pace.cpp solve_report.cpp stopping.cpp)
keel_add_module(direct direct.cpp direct_options.cpp front_schedule.cpp fronts.cpp ordering.cpp
  rehearsal.cpp weak_pivots.cpp)
keel_add_module(. attempts.cpp option_reader.cpp solver.cpp solver_options.cpp tally.cpp)

set_source_files_properties(
  operator/src/rank_group.cpp krylov/src/solve_report.cpp krylov/src/stopping.cpp krylov/src/pace.cpp
  src/attempts.cpp src/option_reader.cpp src/solver_options.cpp src/tally.cpp
  TARGET_DIRECTORY keel PROPERTIES UNITY_GROUP solver_text)
set_source_files_properties(
  direct/src/direct_options.cpp direct/src/front_schedule.cpp direct/src/ordering.cpp direct/src/weak_pivots.cpp
  TARGET_DIRECTORY keel PROPERTIES UNITY_GROUP orderings)
