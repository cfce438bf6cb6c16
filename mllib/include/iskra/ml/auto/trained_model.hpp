#pragma once

#include "iskra/ml/auto/target.hpp"

/// Using a model that `train` made.
namespace iskra::ml::automl {

/// Collective. Throws `Error` unless the model has an `InputTable`, as those of `train` do.
PipelineModel loadTrained(const Context& context, const std::string& path);

/// Local: what the model predicts.
Target targetOf(const PipelineModel& model);

/// Collective: files read as `table` expects them; the label only if `withLabel`.
DataFrame readFor(const Context& context, const InputTableOptions& table, const Names& files,
                  CsvOptions options, bool withLabel);

/// Collective: one warning for all the values that the model has no category for.
void warnOfUnseen(const DataFrame& data, const PipelineModel& model);

/// The predicted probability of a class, which is 0 if the training rows lacked it.
Column shareOf(std::size_t label);

}  // namespace iskra::ml::automl
