#include "tpch.hpp"

namespace iskra::tpch {
namespace {
using namespace functions;

DataFrame q12(const Tables& t) {
  const Column priority = col("o_orderpriority");
  return t.orders.join(t.lineitem, col("o_orderkey") == col("l_orderkey"))
      .filter(col("l_shipmode").isin({"FOB", "SHIP"}) &&
              col("l_commitdate") < col("l_receiptdate") &&
              col("l_shipdate") < col("l_commitdate") && within("l_receiptdate", "1995-01-01", 12))
      .groupBy("l_shipmode")
      .agg({sum(when(priority == "1-URGENT" || priority == "2-HIGH", 1).otherwise(0))
                .alias("high_line_count"),
            sum(when(priority != "1-URGENT" && priority != "2-HIGH", 1).otherwise(0))
                .alias("low_line_count")})
      .orderBy("l_shipmode");
}

DataFrame q13(const Tables& t) {
  return t.customer
      .join(t.orders,
            col("c_custkey") == col("o_custkey") && !col("o_comment").like("%express%requests%"),
            "left")
      .groupBy("c_custkey")
      .agg({count("o_orderkey").alias("c_count")})
      .groupBy("c_count")
      .agg({count().alias("custdist")})
      .orderBy(desc("custdist"), desc("c_count"));
}

DataFrame q14(const Tables& t) {
  const Column promoted = when(col("p_type").like("PROMO%"), discountedPrice()).otherwise(0);
  return t.lineitem.join(t.part, col("l_partkey") == col("p_partkey"))
      .filter(within("l_shipdate", "1995-02-01", 1))
      .agg({(Decimal("100.00") * sum(promoted) / sum(discountedPrice())).alias("promo_revenue")});
}

DataFrame q15(const Tables& t) {
  const DataFrame revenue = t.lineitem.filter(within("l_shipdate", "1996-08-01", 3))
                                .groupBy(col("l_suppkey").alias("supplier_no"))
                                .agg({sum(discountedPrice()).alias("total_revenue")});
  return t.supplier.join(revenue, col("s_suppkey") == col("supplier_no"))
      .join(revenue.agg({max("total_revenue").alias("highest")}),
            col("total_revenue") == col("highest"))
      .select("s_suppkey", "s_name", "s_address", "s_phone", "total_revenue")
      .orderBy("s_suppkey");
}

DataFrame q16(const Tables& t) {
  return t.partsupp.join(t.part, col("p_partkey") == col("ps_partkey"))
      .filter(col("p_brand") != "Brand#14" && !col("p_type").like("SMALL PLATED%") &&
              col("p_size").isin({14, 6, 5, 31, 49, 15, 41, 47}))
      .join(t.supplier.filter(col("s_comment").like("%Customer%Complaints%")),
            col("ps_suppkey") == col("s_suppkey"), "anti")
      .groupBy("p_brand", "p_type", "p_size")
      .agg({countDistinct("ps_suppkey").alias("supplier_cnt")})
      .orderBy(desc("supplier_cnt"), "p_brand", "p_type", "p_size");
}

DataFrame q17(const Tables& t) {
  const DataFrame usual = t.lineitem.groupBy(col("l_partkey").alias("usual_part"))
                              .agg({(Decimal("0.2") * avg("l_quantity")).alias("small_quantity")});
  return t.lineitem.join(t.part, col("p_partkey") == col("l_partkey"))
      .join(usual, col("usual_part") == col("p_partkey"))
      .filter(col("p_brand") == "Brand#42" && col("p_container") == "LG BAG" &&
              col("l_quantity") < col("small_quantity"))
      .agg({(sum("l_extendedprice") / Decimal("7.0")).alias("avg_yearly")});
}

DataFrame q18(const Tables& t) {
  const DataFrame large = t.lineitem.groupBy(col("l_orderkey").alias("large_order"))
                              .agg({sum("l_quantity").alias("quantity")})
                              .filter(col("quantity") > 313);
  return t.customer.join(t.orders, col("c_custkey") == col("o_custkey"))
      .join(t.lineitem, col("o_orderkey") == col("l_orderkey"))
      .join(large, col("o_orderkey") == col("large_order"), "semi")
      .groupBy("c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice")
      .agg({sum("l_quantity")})
      .orderBy(desc("o_totalprice"), "o_orderdate")
      .limit(100);
}

DataFrame q19(const Tables& t) {
  const auto sale = [](const char* brand, const std::vector<Value>& containers, int quantity,
                       int largest) {
    return col("p_partkey") == col("l_partkey") && col("p_brand") == brand &&
           col("p_container").isin(containers) && col("l_quantity") >= quantity &&
           col("l_quantity") <= quantity + 10 && col("p_size").between(1, largest) &&
           col("l_shipmode").isin({"AIR", "AIR REG"}) &&
           col("l_shipinstruct") == "DELIVER IN PERSON";
  };
  return t.lineitem
      .join(t.part, sale("Brand#21", {"SM CASE", "SM BOX", "SM PACK", "SM PKG"}, 8, 5) ||
                        sale("Brand#13", {"MED BAG", "MED BOX", "MED PKG", "MED PACK"}, 20, 10) ||
                        sale("Brand#52", {"LG CASE", "LG BOX", "LG PACK", "LG PKG"}, 30, 15))
      .agg({sum(discountedPrice()).alias("revenue")});
}

DataFrame q20(const Tables& t) {
  const DataFrame shipped = t.lineitem.filter(within("l_shipdate", "1993-01-01", 12))
                                .groupBy("l_partkey", "l_suppkey")
                                .agg({(Decimal("0.5") * sum("l_quantity")).alias("half_shipped")});
  const DataFrame surplus = t.partsupp
                                .join(t.part.filter(col("p_name").like("blanched%")),
                                      col("ps_partkey") == col("p_partkey"), "semi")
                                .join(shipped, col("l_partkey") == col("ps_partkey") &&
                                                   col("l_suppkey") == col("ps_suppkey"))
                                .filter(col("ps_availqty") > col("half_shipped"));
  return t.supplier.join(t.nation, col("s_nationkey") == col("n_nationkey"))
      .join(surplus, col("s_suppkey") == col("ps_suppkey"), "semi")
      .filter(col("n_name") == "KENYA")
      .select("s_name", "s_address")
      .orderBy("s_name");
}

DataFrame q21(const Tables& t) {
  const auto fromAnotherSupplier = [](const std::string& line) {
    return col(line + ".l_orderkey") == col("l1.l_orderkey") &&
           col(line + ".l_suppkey") != col("l1.l_suppkey");
  };
  const auto isLate = [](const std::string& line) {
    return col(line + ".l_receiptdate") > col(line + ".l_commitdate");
  };
  return t.supplier.join(t.lineitem.alias("l1"), col("s_suppkey") == col("l1.l_suppkey"))
      .join(t.orders, col("o_orderkey") == col("l1.l_orderkey"))
      .join(t.nation, col("s_nationkey") == col("n_nationkey"))
      .filter(col("o_orderstatus") == "F" && isLate("l1") && col("n_name") == "ARGENTINA")
      .join(t.lineitem.alias("l2"), fromAnotherSupplier("l2"), "semi")
      .join(t.lineitem.alias("l3"), fromAnotherSupplier("l3") && isLate("l3"), "anti")
      .groupBy("s_name")
      .agg({count().alias("numwait")})
      .orderBy(desc("numwait"), "s_name")
      .limit(100);
}

DataFrame q22(const Tables& t) {
  const Column country = substring("c_phone", 1, 2);
  const DataFrame chosen =
      t.customer.filter(country.isin({"24", "34", "16", "30", "33", "14", "13"}));
  const DataFrame average =
      chosen.filter(col("c_acctbal") > Decimal("0.00")).agg({avg("c_acctbal").alias("average")});
  return chosen.join(average, col("c_acctbal") > col("average"))
      .join(t.orders, col("o_custkey") == col("c_custkey"), "anti")
      .groupBy(country.alias("cntrycode"))
      .agg({count().alias("numcust"), sum("c_acctbal").alias("totacctbal")})
      .orderBy("cntrycode");
}

}  // namespace

Queries queries12To22() {
  return {{12, q12}, {13, q13}, {14, q14}, {15, q15}, {16, q16}, {17, q17},
          {18, q18}, {19, q19}, {20, q20}, {21, q21}, {22, q22}};
}

}  // namespace iskra::tpch
