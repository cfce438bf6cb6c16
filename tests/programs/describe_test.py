import gzip
import json

from harness import CASES, SHARED, ProgramTest, main, needs_shared, spark_figures


class DescribeTest(ProgramTest):
    def describe(self, *arguments, **options):
        table = json.loads(self.output("iskra", "describe", *arguments, "--json", **options))
        return table["rows"], {column["name"]: column for column in table["columns"]}


class CommandLine(DescribeTest):
    def test_options_and_relaunching(self):
        path = self.write(
            "a b.csv.gz", gzip.compress("x\ncaf\xe9:007\nth\xe9:?\n".encode("latin-1"))
        )
        options = ["--encoding", "latin1", "--delimiter", ":", "--skip-rows", 1, "--no-header"]
        rows, columns = self.describe(
            path, *options, "--type", "_c1=int", "--null", "?", "--ranks", 3
        )
        self.assertEqual((rows, columns["_c0"]["min"], columns["_c1"]["max"]), (2, "café", 7))

    def test_float_means_double(self):
        path = self.write("data.csv", "price\n0.123456789012\n")
        price = self.describe(path, "--type", "price=float")[1]["price"]
        self.assertEqual((price["type"], price["max"]), ("double", 0.123456789012))

    def test_mistakes(self):
        path = self.write("data.csv", "price\n1\n")
        for ranks in (None, 2):
            for arguments, words in [
                (["descrbe", path], "did you mean 'describe'?"),
                (["describe", path, "--jsn"], "did you mean '--json'?"),
                (["describe", path, "--type", "prize=int"], "did you mean 'price'?"),
                (["describe", "absent.csv"], "absent.csv"),
            ]:
                self.assert_fails(self.launch("iskra", *arguments, ranks=ranks), words)

    def test_a_row_past_the_limit_is_refused(self):
        path = self.write("data.csv", 'a,b\n1,"' + "x\n" * (40 << 20))
        self.assert_fails(self.launch("iskra", "describe", path, ranks=2), "line 2", "64 MiB")

    def test_control_characters_stay_text(self):
        self.assertNotIn(
            "\x1b", self.output("iskra", "describe", self.write("a.csv", "\x1b[2J\n\x1b[1m\n"))
        )


class ReportedCases(DescribeTest):
    def test_reported_cases_on_1_to_8_ranks(self):
        for ranks in range(1, 9):
            rows, columns = self.describe(CASES / "late_types.csv", ranks=ranks)
            self.assertEqual(
                [c["type"] for c in columns.values()], ["double", "string", "integer", "integer"]
            )
            self.assertAlmostEqual(columns["qty"]["mean"] * rows, 8997.5)
            self.assertEqual((columns["rebate"]["nulls"], columns["rebate"]["mean"]), (2998, 5.5))
            self.assertEqual(round(columns["bytes"]["mean"] * rows), 3_000_005_997)

            rows, columns = self.describe(CASES / "bom_crlf.csv", ranks=ranks)
            self.assertEqual((rows, list(columns)), (4, ["renewed", "town", "fee"]))
            self.assertEqual((columns["renewed"]["mean"], columns["fee"]["mean"]), (0.5, 9.5))
            self.assertEqual((columns["town"]["min"], columns["town"]["max"]), ("Tromsø", "Łódź"))


@needs_shared
class SharedFiles(DescribeTest):
    def test_the_citys_own_export_needs_no_option(self):
        rows, columns = self.describe(SHARED / "data" / "brooklyn" / "raw_excerpt.csv")
        self.assertEqual((rows, len(columns), columns["SALE DATE"]["type"]), (300, 21, "date"))
        for name in ("LAND SQUARE FEET", "GROSS SQUARE FEET", "SALE PRICE"):
            self.assertEqual(columns[name]["type"], "integer")

    def test_matches_spark(self):
        for name, path in (("brooklyn", "brooklyn/sales.csv"), ("titanic", "titanic/titanic.csv")):
            spark = spark_figures(name)
            rows, columns = self.describe(SHARED / "data" / path, ranks=3)
            types = {
                key: column["type"].replace("integer", "int") for key, column in columns.items()
            }
            self.assertEqual((rows, types), (spark["rows"], spark["schema"]))
            for key, nulls in spark.get("null_counts", {}).items():
                self.assertEqual(columns[key]["nulls"], nulls)
        # Spark does not undo doubled quotes, so its least name starts with one.
        spark["describe"]["Name"]["min"] = "Abbing, Mr. Anthony"
        for key, figures in spark["describe"].items():
            column = columns[key]
            expected = {f: figures[f] and float(figures[f]) for f in ("mean", "stddev")}
            self.assert_matches(column, expected, lambda _: 1e-9)
            self.assertEqual(
                [str(v) for v in (rows - column["nulls"], column["min"], column["max"])],
                [figures["count"], figures["min"], figures["max"]],
            )


if __name__ == "__main__":
    main()
