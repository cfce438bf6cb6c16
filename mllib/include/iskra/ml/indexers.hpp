#pragma once

#include "iskra/ml/stage.hpp"

/// Stages between categories and their numbers. Each takes one column or several.
namespace iskra::ml {

struct StringIndexerOptions {
  std::string inputCol{};
  std::string outputCol{};
  Names inputCols{};
  Names outputCols{};
  std::string handleInvalid = "error";
  std::string stringOrderType = "frequencyDesc";
  int maxCategories = 0;
  int minFrequency = 1;

  void declare(Params& params);
};

class StringIndexerModel final : public WithOptions<Transformer, StringIndexerOptions> {
 public:
  StringIndexerModel(StringIndexerOptions options, std::vector<Names> labels);
  explicit StringIndexerModel(const Json& saved);

  /// In the order of their indices.
  const Names& labels(std::size_t column = 0) const { return labels_.at(column); }

  std::string_view kind() const override { return "StringIndexerModel"; }
  std::vector<Edit> edits() const override;
  Names newColumns() const override;
  void saveState(Json& state) const override;

 private:
  std::vector<Names> labels_;
};

/// Numbers the values of a column, taken as text.
class StringIndexer final : public EstimatorOf<StringIndexer, StringIndexerOptions> {
 public:
  explicit StringIndexer(StringIndexerOptions options) : EstimatorOf(std::move(options)) {}

  std::string_view kind() const override { return "StringIndexer"; }
  StringIndexerModel fit(const DataFrame& data) const;
};

struct IndexToStringOptions {
  std::string inputCol{};
  std::string outputCol{};
  Names labels{};

  void declare(Params& params);
};

class IndexToString final : public WithOptions<Transformer, IndexToStringOptions> {
 public:
  explicit IndexToString(IndexToStringOptions options) : WithOptions(std::move(options)) {}

  std::string_view kind() const override { return "IndexToString"; }
  std::vector<Edit> edits() const override;
  Names newColumns() const override;
};

struct OneHotEncoderOptions {
  std::string inputCol{};
  std::string outputCol{};
  Names inputCols{};
  Names outputCols{};
  std::string handleInvalid = "error";
  bool dropLast = true;

  void declare(Params& params);
};

class OneHotEncoderModel final : public WithOptions<Transformer, OneHotEncoderOptions> {
 public:
  OneHotEncoderModel(OneHotEncoderOptions options, std::vector<Names> categories);
  explicit OneHotEncoderModel(const Json& saved);

  std::string_view kind() const override { return "OneHotEncoderModel"; }
  std::vector<Edit> edits() const override;
  Names newColumns() const override;
  void saveState(Json& state) const override;

 private:
  std::vector<Names> categories_;
};

/// Turns category numbers into sparse vectors with a single one. Null stays null.
class OneHotEncoder final : public EstimatorOf<OneHotEncoder, OneHotEncoderOptions> {
 public:
  explicit OneHotEncoder(OneHotEncoderOptions options) : EstimatorOf(std::move(options)) {}

  std::string_view kind() const override { return "OneHotEncoder"; }
  OneHotEncoderModel fit(const DataFrame& data) const;
};

struct BucketizerOptions {
  std::string inputCol{};
  std::string outputCol{};
  std::vector<double> splits{};
  std::string handleInvalid = "error";

  void declare(Params& params);
};

/// Numbers the ranges between splits. Each includes its lower end, and the last its upper one too.
class Bucketizer final : public WithOptions<Transformer, BucketizerOptions> {
 public:
  explicit Bucketizer(BucketizerOptions options);

  std::string_view kind() const override { return "Bucketizer"; }
  std::vector<Edit> edits() const override;
  Names newColumns() const override;
};

}  // namespace iskra::ml
