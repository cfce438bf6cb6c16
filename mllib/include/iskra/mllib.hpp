#pragma once

/// Learning from an `Rdd<LabeledPoint>`, as in Spark's `mllib`.
#include "iskra/iskra.hpp"
#include "iskra/mllib/evaluation/regression_metrics.hpp"
#include "iskra/mllib/regression/linear_regression_sgd.hpp"
#include "iskra/mllib/tree/decision_tree.hpp"
