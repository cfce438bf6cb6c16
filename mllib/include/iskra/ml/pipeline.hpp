#pragma once

#include "iskra/detail/frame/row_pipeline.hpp"
#include "iskra/ml/stage.hpp"
#include "iskra/mllib/model_marker.hpp"

namespace iskra::ml {

/// Transformers, one after another.
class PipelineModel final : public Transformer {
 public:
  explicit PipelineModel(std::vector<TransformerPtr> stages);
  /// Of one stage, which can then be saved.
  template <std::derived_from<Transformer> T>
  static PipelineModel of(T stage) {
    return PipelineModel({std::make_shared<T>(std::move(stage))});
  }

  std::string_view kind() const override { return "PipelineModel"; }
  DataFrame transform(const DataFrame& data) const override;
  std::vector<Edit> edits() const override;
  void saveState(Json& state) const override;

  const std::vector<TransformerPtr>& stages() const { return stages_; }

  /// The first stage of type `T`, also inside a nested pipeline, or null.
  template <typename T>
  const T* find() const {
    for (const TransformerPtr& stage : stages_) {
      const auto* nested = dynamic_cast<const PipelineModel*>(stage.get());
      if (const T* found =
              nested != nullptr ? nested->find<T>() : dynamic_cast<const T*>(stage.get()))
        return found;
    }
    return nullptr;
  }
  /// The same, but throws `Error` if there is none.
  template <typename T>
  const T& stage() const {
    if (const T* found = find<T>()) return *found;
    fail("the pipeline has no stage of type {}", Codec<T>::name());
  }

  /// Collective: rank 0 writes one JSON file in one step. Unless `overwrite`, it replaces only an
  /// earlier model.
  void save(const Context& context, const std::string& path, bool overwrite = false) const;
  /// Collective: rank 0 reads the file. Throws `Error` if it is damaged or from a later version.
  static PipelineModel load(const Context& context, const std::string& path);
  /// Local, and needs no MPI.
  static PipelineModel load(const std::string& path);

 private:
  std::vector<TransformerPtr> stages_;
};

/// A copy of any estimator or transformer.
class AnyStage {
 public:
  template <std::derived_from<Stage> T>
  AnyStage(T stage) : stage_(std::make_shared<T>(std::move(stage))) {}
  explicit AnyStage(std::shared_ptr<const Stage> stage) : stage_(std::move(stage)) {}

  const Estimator* estimator() const { return dynamic_cast<const Estimator*>(stage_.get()); }
  TransformerPtr transformer() const {
    return std::dynamic_pointer_cast<const Transformer>(stage_);
  }

 private:
  std::shared_ptr<const Stage> stage_;
};

/// Fits each estimator on what the stages before it give.
class Pipeline final : public Estimator {
 public:
  explicit Pipeline(std::vector<AnyStage> stages) : stages_(std::move(stages)) {}
  Pipeline(std::initializer_list<AnyStage> stages) : stages_(stages) {}

  /// Collective.
  PipelineModel fit(const DataFrame& data) const;

  std::string_view kind() const override { return "Pipeline"; }
  std::shared_ptr<Estimator> clone() const override { return std::make_shared<Pipeline>(*this); }
  TransformerPtr fitStage(const DataFrame& data) const override {
    return fitEach(data, {ParamMap()}).front();
  }
  /// A stage is fitted once for all the maps that agree up to it.
  std::vector<TransformerPtr> fitEach(const DataFrame& data,
                                      const std::vector<ParamMap>& maps) const override;
  bool contains(std::uint64_t stage) const override;
  std::uint64_t signature() const override;

 private:
  std::vector<AnyStage> stages_;
};

/// Applies a transformer to single rows in an ordinary program: it needs no mpirun and starts no
/// MPI. Any number of threads may score at once, with one scorer or with several.
class RowScorer {
 public:
  /// Throws `Error` if the model needs a column that `input` lacks.
  RowScorer(const Transformer& model, Schema input);

  /// The input's columns and the model's, or nothing if a stage skips the row. Text is converted to
  /// a column's type.
  std::optional<Row> score(const std::vector<Value>& values) const;

 private:
  std::size_t inputs_;
  detail::RowPipeline pipeline_;
};

}  // namespace iskra::ml
