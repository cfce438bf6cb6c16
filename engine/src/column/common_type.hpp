#pragma once

#include "iskra/column/data_type.hpp"

/// The type that holds the values of two others, by Spark's ANSI rules.
namespace iskra::detail {

/// With `fromText`, a string goes with any simple type, and is cast to it.
std::optional<DataType> findCommonType(const DataType& a, const DataType& b, bool fromText = true);
/// Throws an `Error` that names `user` if there is none.
DataType commonType(const DataType& a, const DataType& b, std::string_view user,
                    bool fromText = true);

/// The decimal type that holds any value of an integer or decimal type.
DataType asDecimal(const DataType& type);

}  // namespace iskra::detail
