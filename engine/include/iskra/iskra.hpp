#pragma once

/// The engine's RDD API: `run`, `Context` and `Rdd`.
#include "iskra/detail/rdd/actions.hpp"
#include "iskra/detail/rdd/object_file.hpp"
#include "iskra/detail/rdd/text_output.hpp"
#include "iskra/rdd/context.hpp"
