#pragma once

#include "iskra/ml/stage.hpp"

/// Stages that fill in, assemble and scale numbers.
namespace iskra::ml {

struct ImputerOptions {
  std::string inputCol{};
  std::string outputCol{};
  Names inputCols{};
  Names outputCols{};
  std::string strategy = "mean";
  double missingValue = std::numeric_limits<double>::quiet_NaN();

  void declare(Params& params);
};

class ImputerModel final : public WithOptions<Transformer, ImputerOptions> {
 public:
  ImputerModel(ImputerOptions options, std::vector<double> surrogates);
  explicit ImputerModel(const Json& saved);

  /// What is filled in, for each column.
  const std::vector<double>& surrogates() const { return surrogates_; }

  std::string_view kind() const override { return "ImputerModel"; }
  std::vector<Edit> edits() const override;
  Names newColumns() const override;
  void saveState(Json& state) const override;

 private:
  std::vector<double> surrogates_;
};

/// Fills in null and `missingValue`. The result is always of doubles.
class Imputer final : public EstimatorOf<Imputer, ImputerOptions> {
 public:
  explicit Imputer(ImputerOptions options) : EstimatorOf(std::move(options)) {}

  std::string_view kind() const override { return "Imputer"; }
  ImputerModel fit(const DataFrame& data) const;
};

struct VectorAssemblerOptions {
  Names inputCols{};
  std::string outputCol = "features";
  std::string handleInvalid = "error";

  void declare(Params& params);
};

/// Joins numbers, booleans and vectors into one vector, which keeps their names and categories.
class VectorAssembler final : public WithOptions<Transformer, VectorAssemblerOptions> {
 public:
  explicit VectorAssembler(VectorAssemblerOptions options) : WithOptions(std::move(options)) {}

  std::string_view kind() const override { return "VectorAssembler"; }
  std::vector<Edit> edits() const override;
  Names newColumns() const override;
};

struct MinMaxScalerOptions {
  std::string inputCol = "features";
  std::string outputCol{};
  double min = 0;
  double max = 1;

  void declare(Params& params);
};

class MinMaxScalerModel final : public WithOptions<Transformer, MinMaxScalerOptions> {
 public:
  MinMaxScalerModel(MinMaxScalerOptions options, std::vector<double> least,
                    std::vector<double> greatest);
  explicit MinMaxScalerModel(const Json& saved);

  const std::vector<double>& originalMin() const { return least_; }
  const std::vector<double>& originalMax() const { return greatest_; }

  std::string_view kind() const override { return "MinMaxScalerModel"; }
  std::vector<Edit> edits() const override;
  Names newColumns() const override;
  void saveState(Json& state) const override;

 private:
  std::vector<double> least_;
  std::vector<double> greatest_;
};

/// Maps each feature's range onto [min, max], and a constant one to the middle. NaN stays NaN.
class MinMaxScaler final : public EstimatorOf<MinMaxScaler, MinMaxScalerOptions> {
 public:
  explicit MinMaxScaler(MinMaxScalerOptions options) : EstimatorOf(std::move(options)) {}

  std::string_view kind() const override { return "MinMaxScaler"; }
  MinMaxScalerModel fit(const DataFrame& data) const;
};

struct StandardScalerOptions {
  std::string inputCol = "features";
  std::string outputCol{};
  bool withMean = false;
  bool withStd = true;

  void declare(Params& params);
};

class StandardScalerModel final : public WithOptions<Transformer, StandardScalerOptions> {
 public:
  StandardScalerModel(StandardScalerOptions options, std::vector<double> means,
                      std::vector<double> spreads);
  explicit StandardScalerModel(const Json& saved);

  const std::vector<double>& mean() const { return means_; }
  const std::vector<double>& std() const { return spreads_; }

  std::string_view kind() const override { return "StandardScalerModel"; }
  std::vector<Edit> edits() const override;
  Names newColumns() const override;
  void saveState(Json& state) const override;

 private:
  std::vector<double> means_;
  std::vector<double> spreads_;
};

/// Divides each feature by its sample standard deviation; a constant one becomes 0.
class StandardScaler final : public EstimatorOf<StandardScaler, StandardScalerOptions> {
 public:
  explicit StandardScaler(StandardScalerOptions options) : EstimatorOf(std::move(options)) {}

  std::string_view kind() const override { return "StandardScaler"; }
  StandardScalerModel fit(const DataFrame& data) const;
};

}  // namespace iskra::ml
