iskra_add_library(mllib ON engine
  PUBLIC Eigen3::Eigen nlohmann_json::nlohmann_json
  # What only iskra/ml.hpp offers, as against the learners on RDDs.
  ADVANCED classification/ feature/ pipeline/ tuning/ optimization/lbfgs persistence/stages
           "evaluation/(binary_metrics|evaluators|scored_rows)"
           "regression/linear_(model|regression)[.]"
           "tree/(boosting|estimators|newton|scorer|tree_model)")
