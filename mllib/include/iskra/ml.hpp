#pragma once

/// Pipelines on a DataFrame, as in Spark's `ml`.
#include "iskra/frame.hpp"
#include "iskra/ml/features.hpp"
#include "iskra/ml/indexers.hpp"
#include "iskra/ml/input_table.hpp"
#include "iskra/ml/linear.hpp"
#include "iskra/ml/trees.hpp"
#include "iskra/ml/tuning.hpp"
