#pragma once

#include "iskra/frame.hpp"
#include "support/property.hpp"

namespace iskra::test {

using Rows = std::vector<Row>;

inline DataFrame frame(const Names& names, const Rows& rows) {
  return createDataFrame(sc(), rows, names);
}

/// Rows as text, such as "1|a; 2|NULL", which makes failures readable.
inline std::string textOf(const Rows& rows) {
  std::string text;
  for (const Row& row : rows) {
    for (const Value& value : row)
      text += (&value != row.data() ? "|" : text.empty() ? "" : "; ") + value.toString();
  }
  return text;
}

inline std::string textOf(const DataFrame& data) { return textOf(data.collect()); }

inline std::string typesOf(const DataFrame& data) {
  std::string text;
  for (const Field& field : data.schema())
    text += fmt::format("{}{}:{}", text.empty() ? "" : " ", field.name, typeName(field.type));
  return text;
}

}  // namespace iskra::test
