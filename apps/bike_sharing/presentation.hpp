#pragma once

#include "workflow/workflow.hpp"

namespace bike {

/// Turns results.json into the summary and the report.
void present(const iskra::apps::Json& results, iskra::apps::Narrator& narrator);

}  // namespace bike
