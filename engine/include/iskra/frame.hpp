#pragma once

/// The DataFrame API, on top of the RDD one.
#include "iskra/frame/csv.hpp"
#include "iskra/frame/data_frame.hpp"
#include "iskra/frame/functions.hpp"
