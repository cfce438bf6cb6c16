#pragma once

#include "iskra/ml/params.hpp"

namespace iskra::ml {

/// An estimator or a transformer. Copies of a stage are the same stage to a parameter grid.
class Stage {
 public:
  virtual ~Stage() = default;

  virtual std::string_view kind() const = 0;
  std::uint64_t id() const { return id_; }

  /// Lists the stage's options, by reference.
  virtual void declare(Params& /*params*/) {}
  Params params();
  std::string explainParams() const;
  Json paramValues() const;
  void set(std::string_view name, const Value& value) { params().named(name).set(value); }

 protected:
  Stage();
  /// Throws `Error` for an option that is out of range.
  void checkParams();

 private:
  std::uint64_t id_;
};

/// Adds `columns` to a table, after dropping the rows for which `keep` is not true.
struct Edit {
  std::vector<Column> columns{};
  std::optional<Column> keep{};
};

/// A fitted or fixed step. To write one, give `edits`; or `transform`, if it needs all rows.
class Transformer : public Stage {
 public:
  /// Local and lazy. Throws `Error` if `data` has one of `newColumns`.
  virtual DataFrame transform(const DataFrame& data) const;
  /// The same, but it first drops those of `newColumns` that `data` has.
  DataFrame transformReplacing(const DataFrame& data) const;
  /// The columns that it adds, and that must not exist yet. An output that replaces one of the
  /// stage's own inputs is not among them.
  virtual Names newColumns() const { return {}; }
  /// What it does to each row, one edit after another.
  virtual std::vector<Edit> edits() const;

  /// What it has learned, beyond its options. Its constructor from JSON reads both back.
  virtual void saveState(Json& /*state*/) const {}
};
using TransformerPtr = std::shared_ptr<const Transformer>;

/// A step that learns from data.
class Estimator : public Stage {
 public:
  virtual std::shared_ptr<Estimator> clone() const = 0;
  /// Collective.
  virtual TransformerPtr fitStage(const DataFrame& data) const = 0;
  /// Collective: a model for each map. An estimator may share work between them.
  virtual std::vector<TransformerPtr> fitEach(const DataFrame& data,
                                              const std::vector<ParamMap>& maps) const;

  /// Whether `stage` is this one, or inside it.
  virtual bool contains(std::uint64_t stage) const { return stage == id(); }
  /// A hash of its kind and options, and of those of the stages inside it.
  virtual std::uint64_t signature() const;
  /// A copy with those of `settings` that are for this stage.
  std::shared_ptr<Estimator> with(const ParamMap& settings) const;
};

/// Gives a stage its options: a struct with a member `void declare(Params&)`.
template <typename Base, typename Options>
class WithOptions : public Base {
 public:
  WithOptions(Options options = {}) : options_(std::move(options)) { this->checkParams(); }

  const Options& options() const { return options_; }
  void declare(Params& params) final { options_.declare(params); }

 private:
  Options options_;
};

/// The base of an estimator `Derived` that has `Model fit(const DataFrame&) const`.
template <typename Derived, typename Options>
class EstimatorOf : public WithOptions<Estimator, Options> {
 public:
  using WithOptions<Estimator, Options>::WithOptions;

  std::shared_ptr<Estimator> clone() const final { return std::make_shared<Derived>(self()); }
  TransformerPtr fitStage(const DataFrame& data) const final {
    return std::make_shared<decltype(self().fit(data))>(self().fit(data));
  }

 private:
  const Derived& self() const { return static_cast<const Derived&>(*this); }
};

/// Sets each of `params` from a saved stage.
void loadParams(const Params& params, const Json& saved);

/// The options of a saved stage.
template <typename Options>
Options optionsFrom(const Json& saved) {
  Options options;
  Params params;
  options.declare(params);
  loadParams(params, saved);
  return options;
}

/// Lets saved pipelines hold a transformer of your own. `load` gets {"params": ..., "state": ...}.
void registerTransformer(std::string_view kind, TransformerPtr (*load)(const Json& saved));

}  // namespace iskra::ml
