#pragma once

/// Training on a table as `iskra train` does it, and using the model.

#include "iskra/ml/auto/train.hpp"
#include "iskra/ml/auto/trained_model.hpp"
