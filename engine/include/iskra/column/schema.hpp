#pragma once

#include "iskra/column/data_type.hpp"

namespace iskra {

using Names = std::vector<std::string>;

/// Column names match in any letter case.
class Schema : public std::vector<Field> {
 public:
  using std::vector<Field>::vector;

  /// Throws `Error` if several columns match.
  std::optional<std::size_t> find(std::string_view name) const;
  /// Throws an `Error` that suggests the nearest name.
  std::size_t indexOf(std::string_view name) const;
  const Field& field(std::string_view name) const { return (*this)[indexOf(name)]; }
  Names names() const;
};

bool sameName(std::string_view a, std::string_view b);
/// "did you mean 'x'?" for the closest of `known`, or else a short list of them.
std::string suggest(std::string_view name, const Names& known);

namespace detail {
/// Throws `Error` unless there is a name for each type.
Schema schemaOf(const Names& names, const std::vector<DataType>& types);
[[noreturn]] void failAmbiguous(std::string_view name);
[[noreturn]] void failUnknown(std::string_view name, const Names& known);
}  // namespace detail

}  // namespace iskra
