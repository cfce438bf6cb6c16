#pragma once

#include "iskra/frame/data_frame.hpp"
#include "iskra/frame/functions.hpp"

// The TPC-H queries with no tuning by hand: tables are joined in the order of the SQL's FROM list,
// with all their columns, and are filtered after the joins.
namespace iskra::tpch {

struct Tables {
  DataFrame customer, lineitem, nation, orders, part, partsupp, region, supplier;
};

/// Collective: reads and caches `folder`/customer.csv and the rest.
Tables loadTables(const Context& context, const std::string& folder);

/// By their numbers, from 1 to 22.
using Queries = std::map<int, DataFrame (*)(const Tables&)>;
Queries queries1To11();
Queries queries12To22();

inline Column date(const char* text) { return lit(text).cast(DataType::kDate); }

/// The `months` months that start on `first`.
inline Column within(const Column& day, const char* first, int months) {
  return day >= date(first) && day < functions::addMonths(date(first), months);
}

inline Column discountedPrice() { return col("l_extendedprice") * (1 - col("l_discount")); }

}  // namespace iskra::tpch
