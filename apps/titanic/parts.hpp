#pragma once

#include "workflow/workflow.hpp"

namespace titanic {

/// The text of a made-up passenger list.
std::string syntheticPassengers();

/// Turns results.json into the summary and the report.
void present(const iskra::apps::Json& results, iskra::apps::Narrator& narrator);

}  // namespace titanic
