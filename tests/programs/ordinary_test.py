"""Files as people have them, through the commands, on 1 and 3 ranks."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import stat
import subprocess
import tarfile
import unicodedata
import zipfile

from harness import CASES, ProgramTest, command, contents, main

ORDINARY = CASES / "ordinary"


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


class OneRank(ProgramTest):
    ranks = 1

    def iskra(self, *arguments, **environment):
        return self.launch("iskra", *arguments, "--ranks", self.ranks, **environment)

    def succeeds(self, *arguments, **environment):
        result = self.iskra(*arguments, **environment)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def describe(self, *arguments):
        found = json.loads(self.succeeds("describe", *arguments, "--json").stdout)
        return found["rows"], {column["name"]: column for column in found["columns"]}

    def train(self, data, label, *options):
        """The held-out metrics, and the notes."""
        if isinstance(data, str):
            data = self.write("data.csv", data)
        result = self.succeeds(
            "train", data, "--label", label, "--out", "m.json", "--json", *options
        )
        return json.loads(result.stdout)["metrics"], result.stderr

    def predict(self, data, *options):
        if isinstance(data, str):
            data = self.write("new.csv", data)
        self.succeeds("predict", "m.json", data, "--out", "out.csv", *options)
        with (self.folder / "out.csv").open(newline="") as file:
            return list(csv.reader(file))[1:]

    def model(self):
        return (self.folder / "m.json").read_text()

    def test_rows_that_would_be_misread_are_named(self):
        self.assert_fails(self.iskra("describe", ORDINARY / "short_row.csv"), "line 3", "--type")
        inches = ORDINARY / "inch_marks.tsv"
        self.assert_fails(self.iskra("describe", inches), "line 2", "--quoting none")
        self.assertEqual(self.describe(inches, "--quoting", "none")[0], 4)

    def test_what_spark_writes(self):
        rows, columns = self.describe(ORDINARY / "spark_quotes.csv")
        self.assertEqual((rows, columns["title"]["max"]), (3, 'the "long" road, part 2'))
        _, columns = self.describe(ORDINARY / "spark_quotes_no_comma.csv")
        self.assertEqual(columns["title"]["min"], 'a "short" walk')
        for path in ("by_region", "by_region/*/*.csv"):
            rows, columns = self.describe(ORDINARY / path)
            self.assertEqual((rows, list(columns)), (4, ["week", "sold", "region"]))

    def test_compressed_files_are_read_or_their_format_is_named(self):
        text = table("a,b", ((i, 2) for i in range(50_000))).encode()

        def zipped(*names):
            with zipfile.ZipFile(held := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
                for name in names:
                    archive.writestr(name, text)
            return held.getvalue()

        with tarfile.open(self.folder / "t.tar.gz", "w:gz") as archive:
            archive.add(self.write("plain", text), "data/t.csv")
        # A frame that asks for a window of 2 GiB, as `zstd --long=31` writes, with one raw block.
        long_window = (
            b"\x28\xb5\x2f\xfd\x00\xa8" + (8 << 3 | 1).to_bytes(3, "little") + b"a,b\n1,2\n"
        )
        self.assertEqual(self.describe(self.write("long.zst", long_window))[0], 1)
        for name, packed in {
            "t.csv.bz2": bz2.compress(text[:999]) + bz2.compress(text[999:]),
            "t.csv.XZ": lzma.compress(text),
            "t.zip": zipped("é/t.csv", "__MACOSX/._t.csv"),
            "t.tar.gz": (self.folder / "t.tar.gz").read_bytes(),
            "padded.gz": gzip.compress(text) + bytes(700_000),
            "gzip.csv": gzip.compress(text),
        }.items():
            with self.subTest(name):
                rows, columns = self.describe(self.write(name, packed))
                self.assertEqual((rows, columns["a"]["max"]), (50_000, 49_999))
        for name, packed, words in [
            ("cut.bz2", bz2.compress(text)[:-20], "truncated"),
            ("plain.xz", text, "damaged"),
            ("two.zip", zipped("a.csv", "b.csv"), "'a.csv' and 'b.csv'"),
            ("book.xlsx", zipped("[Content_Types].xml"), "Excel"),
            ("part-0", b"PAR1\x15\x00\x15", "Parquet"),
        ]:
            self.assert_fails(self.iskra("describe", self.write(name, packed)), name, words)
        words = self.write("words.bz2", bz2.compress(b"b a b\n" * 9))
        self.assertEqual(self.output("word-count", words, ranks=self.ranks), "18 b\n9 a\n")

    def test_a_model_remembers_how_its_table_was_read(self):
        self.train(ORDINARY / "sentinel_train.csv", "load", "--null", "-999", "--model", "linear")
        self.assertAlmostEqual(float(self.predict(ORDINARY / "sentinel_new.csv")[0][-1]), 28.825)
        self.train(ORDINARY / "cars_train.csv", "price")
        alone = self.predict(ORDINARY / "cars_one.csv")[0]
        self.assertEqual(alone, self.predict(ORDINARY / "cars_two.csv")[0])
        self.assertAlmostEqual(float(alone[-1]), 3023, delta=1)
        self.train(ORDINARY / "days_train.csv", "sold")
        self.assertAlmostEqual(
            float(self.predict(ORDINARY / "days_one.csv")[0][-1]), 111.7, places=1
        )
        born = table("born,age", ((f"13/01/{year}", 124 - year) for year in range(35, 100)))
        self.train(born, "age", "--model", "linear")
        self.assertAlmostEqual(float(self.predict("born\n13/01/40\n")[0][-1]), 84, places=1)

    def test_numbers_stay_features(self):
        for name, label, least in (
            ("padded", "load", 0.999),
            ("sheet_error", "profit", 0.97),
            ("ratio_inf", "y", 0.97),
        ):
            self.assertGreater(self.train(ORDINARY / f"{name}.csv", label)[0]["r2"], least)
        metrics, notes = self.train(ORDINARY / "ratio_inf.csv", "y", "--model", "linear")
        self.assertGreater(metrics["r2"], 0.99)
        self.assertIn("infinities in 'ratio' count as missing", notes)
        self.train(
            table("x,y", [("inf", 9), ("-inf", -9), (1, 1), (2, 1), ("", 4)] * 40),
            "y",
            "--task",
            "regression",
        )
        predictions = [round(float(row[-1])) for row in self.predict("x\ninf\n-inf\n2\nNA\n")]
        self.assertEqual(predictions, [9, -9, 1, 4])

    def test_ambiguous_dates_stop_only_a_model_that_would_use_them(self):
        rows = (
            (f"0{1 + i % 9}/0{1 + i % 7}/2024", f"{13 + i % 9}/01/2024", i % 5) for i in range(60)
        )
        data = self.write("data.csv", table("open,clear,y", rows))
        self.assertEqual(self.describe(data)[1]["open"]["type"], "string")
        refusal = self.iskra("train", data, "--label", "y", "--out", "m.json")
        self.assert_fails(refusal, "column 'open'", "--day-first", "--drop")
        self.train(data, "y", "--drop", "open")

    def test_a_column_may_be_named_with_a_star(self):
        draw = random.Random(1)
        rows = [(x := draw.choice("abc"), draw.random(), "abc".index(x)) for _ in range(200)]
        self.assertEqual(self.train(table("*,z,y", rows), "y")[0]["accuracy"], 1)
        self.assertEqual(self.predict("*,z\nb,1\n")[0][:3], ["b", "1", "1"])
        self.assertEqual(self.train(table("x,z,*", rows), "*")[0]["accuracy"], 1)

    def test_thousands_of_categories_are_all_learned(self):
        draw = random.Random(2)
        effects = [draw.gauss(0, 10) for _ in range(2000)]
        shops = [draw.randrange(2000) for _ in range(40_000)]
        rows = [(f"s{shop}", round(effects[shop] + draw.gauss(0, 1), 2)) for shop in shops]
        data = table("shop,sales", [*rows, ("Jo Lone", 1), ("Al Once", 2)])
        for model, least in (("linear", 0.98), ("gbt", 0.88)):
            metrics, notes = self.train(data, "sales", "--model", model)
            self.assertGreater(metrics["r2"], least)
            self.assertIn("in 2 of 40002 rows, 'shop' counts as missing", notes)
            self.assertNotIn("Lone", self.model())
        _, notes = self.train(data, "sales", "--set", "maxBins=301", "--set", "maxIter=1")
        self.assertRegex(notes, r"in 3\d{4} of 40002 rows.*300 commonest")

    def test_the_scale_of_the_weights_changes_nothing(self):
        draw = random.Random(3)
        rows = [
            (x := draw.random(), 5 * x + draw.gauss(0, 0.1), draw.randint(1, 9)) for _ in range(300)
        ]
        for model in ("gbt", "forest", "linear"):
            models = set()
            for scale in (1, 0.0007, 3e9):
                data = table("x,y,w", ((x, y, w * scale) for x, y, w in rows))
                self.assertGreater(
                    self.train(data, "y", "--weight", "w", "--model", model)[0]["r2"], 0.98
                )
                models.add(self.model())
            self.assertEqual(len(models), 1, model)

    def test_a_counter_is_an_identifier_only_if_it_tells_nothing(self):
        draw = random.Random(4)
        tickets = draw.sample(range(1, 366), 365)
        rows = (
            (f"{1000 + day}.0", day, tickets[day - 1], abs(day - 180) + draw.gauss(0, 5))
            for day in range(1, 366)
        )
        metrics, notes = self.train(table("id,day,ticket,y", rows), "y")
        self.assertGreater(metrics["r2"], 0.98)
        self.assertRegex(notes, "identifiers.*: 'id', 'ticket'\n")

    def test_spellings_of_a_label_are_one_class(self):
        decomposed = unicodedata.normalize("NFD", "café")
        labels = ["café", "café", "CAFÉ", decomposed, "no go", "no go", '"No  go "', "NA"]
        data = table(
            "x,n,y", ((int(i % 8 < 4), "NA" if i == 5 else 1, labels[i % 8]) for i in range(160))
        )
        metrics, notes = self.train(data, "y")
        self.assertEqual(metrics["accuracy"], 1)
        self.assertIn("20 rows with no 'y'", notes)
        self.assertIn("'CAFÉ' as 'café'", notes)
        self.assertEqual([row[2] for row in self.predict("x,n\n1,1\n0,1\n")], ["café", "no go"])
        test = self.write("test.csv", "x,n,y\n1,1,Café\n0,1,maybe\n0,1,maybe\n0,1,NO GO\n")
        result = self.succeeds("evaluate", "m.json", test, "--json")
        self.assertEqual(json.loads(result.stdout)["metrics"]["accuracy"], 0.5)
        self.assertRegex(result.stderr, r"never saw.*'maybe' \(2 rows\)")
        self.assertIn("5 different values", self.train(data, "y", "--exact-labels")[1])

    def test_predict_writes_every_row_as_it_was_typed(self):
        self.train(table("x,y", ((i % 7, i % 7) for i in range(70))), "y", "--task", "regression")
        notes = [
            "  padded ",
            '"\n=1+1"',
            '"\r\n\t@SUM(A1)"',
            "\u00a0+cmd|x",
            "\uff1d1",
            "-12%",
            "NA",
        ]
        rows = self.predict(
            "x,note\n 3 ,a\n\n,\n" + "".join(f"1,{note}\n" for note in notes) + "\n\n"
        )
        self.assertEqual((rows[0][:2], round(float(rows[0][2]))), ([" 3 ", "a"], 3))
        self.assertEqual(rows[1:3], [["", "", ""]] * 2)
        self.assertEqual(
            [row[1] for row in rows[3:]],
            ["  padded ", "'\n=1+1", "'\r\n\t@SUM(A1)", "'\u00a0+cmd|x", "'\uff1d1", "-12%", "NA"],
        )

    def test_only_earlier_outputs_are_replaced(self):
        text = table("x,y", ((i % 7, i % 3) for i in range(70)))
        (self.folder / "tests").mkdir()
        for name in ("data.csv", "tests/t.csv", "mine"):
            self.write(name, text)
        train = ["train", "data.csv", "--label", "y", "--out", "m.json"]
        predict = ["predict", "m.json", "data.csv", "--out"]
        for _ in range(2):
            self.succeeds(*train, "--report", "r.html", ISKRA_PROFILE="trace.json")
            self.succeeds(*predict, "p.csv.gz")
        before = contents(self.folder)
        for arguments, environment, words in [
            (
                [*train, "--test", "tests", "--report", "tests/t.csv", "--overwrite"],
                {},
                "also uses it",
            ),
            ([*train, "--overwrite"], {"ISKRA_PROFILE": "data.csv"}, "not a profile"),
            ([*train, "--report", "mine"], {}, "--overwrite"),
            ([*train[:-1], "r.html"], {}, "--overwrite"),
            ([*predict, "mine"], {}, "--overwrite"),
            ([*predict, "p.xlsx"], {}, "Excel"),
            (["describe", "data.csv"], {"ISKRA_PROFILE": "mine"}, "not a profile"),
        ]:
            self.assert_fails(self.iskra(*arguments, **environment), words)
        self.assertEqual(contents(self.folder), before)
        mine = self.folder / "mine"
        for arguments, environment, start in [
            ([*predict, "mine"], {}, "x,y,prediction"),
            ([*train, "--report", "mine"], {}, "<!DOCTYPE"),
            ([*train[:-1], "mine"], {}, '{"format"'),
            (train, {"ISKRA_PROFILE": "mine"}, '{"otherData"'),
        ]:
            mine.chmod(0o600)
            self.succeeds(*arguments, "--overwrite", **environment)
            self.assertTrue(mine.read_text().startswith(start), start)
            self.assertEqual(stat.S_IMODE(mine.stat().st_mode), 0o600)

    def test_a_workflow_replaces_only_its_own_files(self):
        self.write("report.html", "mine")
        self.assert_fails(self.launch("titanic", "--out", ".", ranks=self.ranks), "--overwrite")
        self.assertEqual(contents(self.folder), {"report.html": b"mine"})

    def test_a_report_shows_nobodys_name_or_number(self):
        rows = (
            (7_300_001 + i, f"u{i}@example.org", "Ann" if i else "Zed", i % 7, i % 2)
            for i in range(80)
        )
        self.train(table("person_id,mail,who,x,y", rows), "y", "--report", "r.html")
        page = (self.folder / "r.html").read_text()
        self.assertIn("person_id", page)
        for secret in ("73000", "example.org", "Zed"):
            self.assertNotIn(secret, page)

    def test_a_full_standard_output_is_an_error(self):
        data = self.write("data.csv", table("x,y", ((i % 7, i % 3) for i in range(70))))
        self.train(data, "y")
        for arguments in (
            ["describe", data],
            ["train", data, "--label", "y", "--out", "m.json"],
            ["evaluate", "m.json", data],
            ["predict", "m.json", data],
            ["describe", "--help"],
        ):
            with open("/dev/full", "w") as full:
                line = command("iskra", *arguments, "--ranks", self.ranks)
                result = subprocess.run(
                    line,
                    cwd=self.folder,
                    stdout=full,
                    stderr=subprocess.PIPE,
                    text=True,
                    timeout=60,
                )
            self.assertEqual(
                (result.returncode, result.stderr.count("error:")), (1, 1), result.stderr
            )
            self.assertIn("standard output", result.stderr)


class ThreeRanks(OneRank):
    ranks = 3


if __name__ == "__main__":
    main()
