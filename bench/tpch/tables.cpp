#include "iskra/frame/csv.hpp"
#include "tpch.hpp"

namespace iskra::tpch {

Tables loadTables(const Context& context, const std::string& folder) {
  const auto load = [&](std::string_view name, Schema schema) {
    DataFrame table = readCsv(context, fmt::format("{}/{}.csv", folder, name),
                              {.header = true, .delimiter = ',', .schema = std::move(schema)})
                          .cache();
    table.count();
    return table;
  };
  const DataType integer = DataType::kInteger;
  const DataType text = DataType::kString;
  const DataType day = DataType::kDate;
  const DataType decimal = DataType::decimal(15, 2);
  return {load("customer", {{"c_custkey", integer},
                            {"c_name", text},
                            {"c_address", text},
                            {"c_nationkey", integer},
                            {"c_phone", text},
                            {"c_acctbal", decimal},
                            {"c_mktsegment", text},
                            {"c_comment", text}}),
          load("lineitem", {{"l_orderkey", integer},
                            {"l_partkey", integer},
                            {"l_suppkey", integer},
                            {"l_linenumber", integer},
                            {"l_quantity", decimal},
                            {"l_extendedprice", decimal},
                            {"l_discount", decimal},
                            {"l_tax", decimal},
                            {"l_returnflag", text},
                            {"l_linestatus", text},
                            {"l_shipdate", day},
                            {"l_commitdate", day},
                            {"l_receiptdate", day},
                            {"l_shipinstruct", text},
                            {"l_shipmode", text},
                            {"l_comment", text}}),
          load("nation", {{"n_nationkey", integer},
                          {"n_name", text},
                          {"n_regionkey", integer},
                          {"n_comment", text}}),
          load("orders", {{"o_orderkey", integer},
                          {"o_custkey", integer},
                          {"o_orderstatus", text},
                          {"o_totalprice", decimal},
                          {"o_orderdate", day},
                          {"o_orderpriority", text},
                          {"o_clerk", text},
                          {"o_shippriority", integer},
                          {"o_comment", text}}),
          load("part", {{"p_partkey", integer},
                        {"p_name", text},
                        {"p_mfgr", text},
                        {"p_brand", text},
                        {"p_type", text},
                        {"p_size", integer},
                        {"p_container", text},
                        {"p_retailprice", decimal},
                        {"p_comment", text}}),
          load("partsupp", {{"ps_partkey", integer},
                            {"ps_suppkey", integer},
                            {"ps_availqty", integer},
                            {"ps_supplycost", decimal},
                            {"ps_comment", text}}),
          load("region", {{"r_regionkey", integer}, {"r_name", text}, {"r_comment", text}}),
          load("supplier", {{"s_suppkey", integer},
                            {"s_name", text},
                            {"s_address", text},
                            {"s_nationkey", integer},
                            {"s_phone", text},
                            {"s_acctbal", decimal},
                            {"s_comment", text}})};
}

}  // namespace iskra::tpch
