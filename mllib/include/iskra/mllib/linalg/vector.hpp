#pragma once

#include <Eigen/Core>
#include <initializer_list>
#include <span>
#include <tuple>
#include <vector>

namespace iskra {

/// A dense or sparse vector of doubles. The two kinds mix freely.
class Vector {
 public:
  Vector() = default;
  Vector(std::initializer_list<double> values) : Vector(std::span(values)) {}
  Vector(const std::vector<double>& values) : Vector(std::span(values)) {}
  Vector(Eigen::VectorXd values) : values_(std::move(values)) {}
  explicit Vector(std::span<const double> values);

  /// Throws `Error` unless there is a value for each index, and they ascend from 0 to `size` - 1.
  Vector(int size, std::span<const int> indices, std::span<const double> values);

  int size() const { return isSparse() ? sparseSize_ : static_cast<int>(values_.size()); }
  bool isSparse() const { return sparseSize_ >= 0; }

  /// The stored values: all of them, or for a sparse vector those at `indices()`.
  std::span<const double> values() const {
    return {values_.data(), static_cast<std::size_t>(values_.size())};
  }
  std::span<const int> indices() const {
    return {indices_.data(), static_cast<std::size_t>(indices_.size())};
  }

  /// `index` must be below `size()`.
  double operator[](int index) const { return isSparse() ? findSparse(index) : values_[index]; }

  /// Calls `use(index, value)` for each stored value.
  template <typename Use>
  void forEachActive(const Use& use) const {
    const auto stored = static_cast<int>(values_.size());
    if (isSparse()) {
      for (int i = 0; i < stored; ++i) use(indices_[i], values_[i]);
    } else {
      for (int i = 0; i < stored; ++i) use(i, values_[i]);
    }
  }

  /// Throws `Error` if the sizes differ.
  double dot(const Vector& other) const;
  int numNonzeros() const;
  // Zero times a number is zero, but times NaN or infinity it is NaN.
  bool allFinite() const { return (values_.array() * 0.0).sum() == 0; }
  Eigen::VectorXd toEigen() const;
  std::vector<double> toArray() const;

  /// By value, whichever kinds they are.
  bool operator==(const Vector& other) const;

  static auto fields(auto& self) { return std::tie(self.sparseSize_, self.values_, self.indices_); }

 private:
  double findSparse(int index) const;

  Eigen::VectorXd values_;
  Eigen::VectorXi indices_;
  int sparseSize_ = -1;
};

/// Equal vectors hash alike, whichever kinds they are.
std::size_t hash_value(const Vector& vector);
/// As Spark prints it: "[1.0,0.0]" or "(2,[0],[1.0])".
std::ostream& operator<<(std::ostream& out, const Vector& vector);

/// Spark's names for the constructors.
struct Vectors {
  static Vector dense(const std::vector<double>& values) { return values; }
  static Vector sparse(int size, const std::vector<int>& indices,
                       const std::vector<double>& values) {
    return {size, indices, values};
  }
  static Vector zeros(int size) { return std::vector<double>(static_cast<std::size_t>(size)); }
};

struct LabeledPoint {
  double label = 0;
  Vector features;

  bool operator==(const LabeledPoint&) const = default;
  static auto fields(auto& self) { return std::tie(self.label, self.features); }
};

/// Throws `Error` unless `features` has `size` values, all finite.
void checkFeatures(const Vector& features, int size);

}  // namespace iskra
