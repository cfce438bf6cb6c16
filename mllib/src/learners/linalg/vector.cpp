#include "iskra/mllib/linalg/vector.hpp"

#include <ostream>

#include "iskra/detail/rdd/text_output.hpp"

namespace iskra {

Vector::Vector(std::span<const double> values)
    : values_(Eigen::Map<const Eigen::VectorXd>(values.data(), std::ssize(values))) {}

Vector::Vector(int size, std::span<const int> indices, std::span<const double> values)
    : Vector(values) {
  if (size < 0 || indices.size() != values.size()) {
    fail("a sparse vector has size {}, {} indices and {} values; give one value for each index",
         size, indices.size(), values.size());
  }
  for (std::size_t i = 0; i < indices.size(); ++i) {
    if (indices[i] <= (i > 0 ? indices[i - 1] : -1) || indices[i] >= size) {
      fail(
          "a sparse vector of size {} has the index {} in place {}; indices must ascend from 0 to "
          "{}",
          size, indices[i], i, size - 1);
    }
  }
  indices_ = Eigen::Map<const Eigen::VectorXi>(indices.data(), std::ssize(indices));
  sparseSize_ = size;
}

double Vector::findSparse(int index) const {
  const auto stored = indices();
  const auto found = std::ranges::lower_bound(stored, index);
  return found != stored.end() && *found == index ? values_[found - stored.begin()] : 0;
}

// In index order, so that a dense vector and its sparse twin give the same bits.
double Vector::dot(const Vector& other) const {
  if (size() != other.size())
    fail("dot: the vectors have sizes {} and {}; they must be equal", size(), other.size());
  if (!isSparse() && other.isSparse()) return other.dot(*this);
  double sum = 0;
  forEachActive([&](int index, double value) { sum += value * other[index]; });
  return sum;
}

int Vector::numNonzeros() const { return static_cast<int>((values_.array() != 0).count()); }

Eigen::VectorXd Vector::toEigen() const {
  Eigen::VectorXd all = Eigen::VectorXd::Zero(size());
  forEachActive([&](int index, double value) { all[index] = value; });
  return all;
}

std::vector<double> Vector::toArray() const {
  const Eigen::VectorXd all = toEigen();
  return {all.begin(), all.end()};
}

bool Vector::operator==(const Vector& other) const {
  bool equal = size() == other.size() && numNonzeros() == other.numNonzeros();
  forEachActive([&](int index, double value) { equal = equal && sameKey(value, other[index]); });
  return equal;
}

std::size_t hash_value(const Vector& vector) {
  std::uint64_t hash = hashKey(vector.size());
  vector.forEachActive([&](int index, double value) {
    if (value != 0) hash = combineHashes(hash, hashKey(std::pair(index, value)));
  });
  return hash;
}

std::ostream& operator<<(std::ostream& out, const Vector& vector) {
  const std::vector values(vector.values().begin(), vector.values().end());
  const std::vector indices(vector.indices().begin(), vector.indices().end());
  std::string text;
  if (vector.isSparse()) {
    io::appendText(text, std::tuple(vector.size(), indices, values));
  } else {
    io::appendText(text, values);
  }
  return out << text;
}

void checkFeatures(const Vector& features, int size) {
  if (features.size() != size) {
    fail("a vector has {} features, but {} are expected; give every row the same features",
         features.size(), size);
  }
  if (features.allFinite()) return;
  features.forEachActive([](int index, double value) {
    if (!std::isfinite(value))
      fail("feature {} is {}; drop the row or fill in a number", index, value);
  });
}

}  // namespace iskra
