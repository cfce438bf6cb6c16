#pragma once

/// The engine's RDD API: `run`, `Context` and `Rdd`.
#include "iskra/io/object_file.hpp"
#include "iskra/io/text_output.hpp"
#include "iskra/rdd/actions.hpp"
#include "iskra/rdd/context.hpp"
