#pragma once

#include <nlohmann/json_fwd.hpp>

#include "iskra/frame/data_frame.hpp"

namespace iskra::ml {

using Json = nlohmann::json;

/// One parameter of a stage: a member of its options, with a name, a description and a range.
class Param {
 public:
  using Target = std::variant<bool*, int*, std::uint64_t*, double*, std::string*, Names*,
                              std::vector<double>*>;

  Param(std::string name, Target target, std::string description)
      : name_(std::move(name)), target_(target), description_(std::move(description)) {}

  Param& atLeast(double least) { return between(least, HUGE_VAL); }
  Param& between(double least, double most);
  /// Leaves out the lower end.
  Param& above(double least, double most = HUGE_VAL);
  /// In any letter case.
  Param& oneOf(Names choices);

  const std::string& name() const { return name_; }
  /// The description, the range and the present value.
  std::string explain() const;

  Json get() const;
  /// These throw an `Error` that names the parameter if the value does not suit it. A number or a
  /// boolean may be given as text.
  void set(const Value& value) const;
  void load(const Json& value) const;
  void check() const;

 private:
  std::string rule() const;

  std::string name_;
  Target target_;
  std::string description_;
  std::optional<std::pair<double, double>> range_;
  bool excludesLeast_ = false;
  Names choices_;
};

/// A stage's parameters, as its options declare them. Grids, saved models and the command line all
/// work from this.
class Params : public std::vector<Param> {
 public:
  Param& add(std::string name, Param::Target target, std::string description) {
    return emplace_back(std::move(name), target, std::move(description));
  }

  /// Throws an `Error` that suggests the nearest name.
  const Param& named(std::string_view name) const;
};

/// A value for one parameter of one stage.
struct Setting {
  std::uint64_t stage;
  std::string name;
  Value value;

  bool operator==(const Setting&) const = default;
};
using ParamMap = std::vector<Setting>;

/// "maxDepth=2, maxIter=10".
std::string toString(const ParamMap& settings);

}  // namespace iskra::ml
