#include "tpch.hpp"

namespace iskra::tpch {
namespace {
using namespace functions;

DataFrame q1(const Tables& t) {
  return t.lineitem.filter(col("l_shipdate") <= dateSub(date("1998-12-01"), 68))
      .groupBy("l_returnflag", "l_linestatus")
      .agg({sum("l_quantity").alias("sum_qty"), sum("l_extendedprice").alias("sum_base_price"),
            sum(discountedPrice()).alias("sum_disc_price"),
            sum(discountedPrice() * (1 + col("l_tax"))).alias("sum_charge"),
            avg("l_quantity").alias("avg_qty"), avg("l_extendedprice").alias("avg_price"),
            avg("l_discount").alias("avg_disc"), count().alias("count_order")})
      .orderBy("l_returnflag", "l_linestatus");
}

DataFrame q2(const Tables& t) {
  const DataFrame cheapest = t.partsupp.join(t.supplier, col("s_suppkey") == col("ps_suppkey"))
                                 .join(t.nation, col("s_nationkey") == col("n_nationkey"))
                                 .join(t.region, col("n_regionkey") == col("r_regionkey"))
                                 .filter(col("r_name") == "ASIA")
                                 .groupBy(col("ps_partkey").alias("cheapest_part"))
                                 .agg({min("ps_supplycost").alias("lowest_cost")});
  return t.part.crossJoin(t.supplier)
      .join(t.partsupp,
            col("p_partkey") == col("ps_partkey") && col("s_suppkey") == col("ps_suppkey"))
      .join(t.nation, col("s_nationkey") == col("n_nationkey"))
      .join(t.region, col("n_regionkey") == col("r_regionkey"))
      .join(cheapest,
            col("p_partkey") == col("cheapest_part") && col("ps_supplycost") == col("lowest_cost"))
      .filter(col("p_size") == 48 && col("p_type").like("%TIN") && col("r_name") == "ASIA")
      .select("s_acctbal", "s_name", "n_name", "p_partkey", "p_mfgr", "s_address", "s_phone",
              "s_comment")
      .orderBy(desc("s_acctbal"), "n_name", "s_name", "p_partkey")
      .limit(100);
}

DataFrame q3(const Tables& t) {
  return t.customer.join(t.orders, col("c_custkey") == col("o_custkey"))
      .join(t.lineitem, col("l_orderkey") == col("o_orderkey"))
      .filter(col("c_mktsegment") == "BUILDING" && col("o_orderdate") < date("1995-03-15") &&
              col("l_shipdate") > date("1995-03-15"))
      .groupBy("l_orderkey", "o_orderdate", "o_shippriority")
      .agg({sum(discountedPrice()).alias("revenue")})
      .select("l_orderkey", "revenue", "o_orderdate", "o_shippriority")
      .orderBy(desc("revenue"), "o_orderdate")
      .limit(10);
}

DataFrame q4(const Tables& t) {
  return t.orders.filter(within("o_orderdate", "1995-04-01", 3))
      .join(t.lineitem,
            col("l_orderkey") == col("o_orderkey") && col("l_commitdate") < col("l_receiptdate"),
            "semi")
      .groupBy("o_orderpriority")
      .agg({count().alias("order_count")})
      .orderBy("o_orderpriority");
}

DataFrame q5(const Tables& t) {
  return t.customer.join(t.orders, col("c_custkey") == col("o_custkey"))
      .join(t.lineitem, col("l_orderkey") == col("o_orderkey"))
      .join(t.supplier,
            col("l_suppkey") == col("s_suppkey") && col("c_nationkey") == col("s_nationkey"))
      .join(t.nation, col("s_nationkey") == col("n_nationkey"))
      .join(t.region, col("n_regionkey") == col("r_regionkey"))
      .filter(col("r_name") == "AFRICA" && within("o_orderdate", "1994-01-01", 12))
      .groupBy("n_name")
      .agg({sum(discountedPrice()).alias("revenue")})
      .orderBy(desc("revenue"));
}

DataFrame q6(const Tables& t) {
  const Column discount = lit(Decimal("0.04"));
  return t.lineitem
      .filter(within("l_shipdate", "1994-01-01", 12) &&
              col("l_discount").between(discount - Decimal("0.01"), discount + Decimal("0.01")) &&
              col("l_quantity") < 24)
      .agg({sum(col("l_extendedprice") * col("l_discount")).alias("revenue")});
}

DataFrame q7(const Tables& t) {
  const auto route = [](const char* from, const char* to) {
    return col("n1.n_name") == from && col("n2.n_name") == to;
  };
  return t.supplier.join(t.lineitem, col("s_suppkey") == col("l_suppkey"))
      .join(t.orders, col("o_orderkey") == col("l_orderkey"))
      .join(t.customer, col("c_custkey") == col("o_custkey"))
      .join(t.nation.alias("n1"), col("s_nationkey") == col("n1.n_nationkey"))
      .join(t.nation.alias("n2"), col("c_nationkey") == col("n2.n_nationkey"))
      .filter((route("GERMANY", "IRAQ") || route("IRAQ", "GERMANY")) &&
              col("l_shipdate").between(date("1995-01-01"), date("1996-12-31")))
      .select(col("n1.n_name").alias("supp_nation"), col("n2.n_name").alias("cust_nation"),
              year("l_shipdate").alias("l_year"), discountedPrice().alias("volume"))
      .groupBy("supp_nation", "cust_nation", "l_year")
      .agg({sum("volume").alias("revenue")})
      .orderBy("supp_nation", "cust_nation", "l_year");
}

DataFrame q8(const Tables& t) {
  return t.part.crossJoin(t.supplier)
      .join(t.lineitem,
            col("p_partkey") == col("l_partkey") && col("s_suppkey") == col("l_suppkey"))
      .join(t.orders, col("l_orderkey") == col("o_orderkey"))
      .join(t.customer, col("o_custkey") == col("c_custkey"))
      .join(t.nation.alias("n1"), col("c_nationkey") == col("n1.n_nationkey"))
      .join(t.nation.alias("n2"), col("s_nationkey") == col("n2.n_nationkey"))
      .join(t.region, col("n1.n_regionkey") == col("r_regionkey"))
      .filter(col("r_name") == "MIDDLE EAST" &&
              col("o_orderdate").between(date("1995-01-01"), date("1996-12-31")) &&
              col("p_type") == "LARGE PLATED STEEL")
      .select(year("o_orderdate").alias("o_year"), discountedPrice().alias("volume"),
              col("n2.n_name").alias("nation"))
      .groupBy("o_year")
      .agg({(sum(when(col("nation") == "IRAQ", col("volume")).otherwise(0)) / sum("volume"))
                .alias("mkt_share")})
      .orderBy("o_year");
}

DataFrame q9(const Tables& t) {
  return t.part.crossJoin(t.supplier)
      .join(t.lineitem,
            col("s_suppkey") == col("l_suppkey") && col("p_partkey") == col("l_partkey"))
      .join(t.partsupp,
            col("ps_suppkey") == col("l_suppkey") && col("ps_partkey") == col("l_partkey"))
      .join(t.orders, col("o_orderkey") == col("l_orderkey"))
      .join(t.nation, col("s_nationkey") == col("n_nationkey"))
      .filter(col("p_name").like("%moccasin%"))
      .select(col("n_name").alias("nation"), year("o_orderdate").alias("o_year"),
              (discountedPrice() - col("ps_supplycost") * col("l_quantity")).alias("amount"))
      .groupBy("nation", "o_year")
      .agg({sum("amount").alias("sum_profit")})
      .orderBy("nation", desc("o_year"));
}

DataFrame q10(const Tables& t) {
  return t.customer.join(t.orders, col("c_custkey") == col("o_custkey"))
      .join(t.lineitem, col("l_orderkey") == col("o_orderkey"))
      .join(t.nation, col("c_nationkey") == col("n_nationkey"))
      .filter(within("o_orderdate", "1993-07-01", 3) && col("l_returnflag") == "R")
      .groupBy("c_custkey", "c_name", "c_acctbal", "c_phone", "n_name", "c_address", "c_comment")
      .agg({sum(discountedPrice()).alias("revenue")})
      .select("c_custkey", "c_name", "revenue", "c_acctbal", "n_name", "c_address", "c_phone",
              "c_comment")
      .orderBy(desc("revenue"))
      .limit(20);
}

DataFrame q11(const Tables& t) {
  const DataFrame stock = t.partsupp.join(t.supplier, col("ps_suppkey") == col("s_suppkey"))
                              .join(t.nation, col("s_nationkey") == col("n_nationkey"))
                              .filter(col("n_name") == "ALGERIA");
  const Column value = sum(col("ps_supplycost") * col("ps_availqty"));
  return stock.groupBy("ps_partkey")
      .agg({value.alias("value")})
      .join(stock.agg({(value * Decimal("0.0001000000")).alias("threshold")}),
            col("value") > col("threshold"))
      .select("ps_partkey", "value")
      .orderBy(desc("value"));
}

}  // namespace

Queries queries1To11() {
  return {{1, q1}, {2, q2}, {3, q3}, {4, q4},   {5, q5},  {6, q6},
          {7, q7}, {8, q8}, {9, q9}, {10, q10}, {11, q11}};
}

}  // namespace iskra::tpch
