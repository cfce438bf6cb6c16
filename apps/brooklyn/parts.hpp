#pragma once

#include "workflow/workflow.hpp"

namespace brooklyn {

/// The text of a made-up list of sales.
std::string syntheticSales();

/// Turns results.json into the summary and the report.
void present(const iskra::apps::Json& results, iskra::apps::Narrator& narrator);

}  // namespace brooklyn
