import csv
import io
import itertools
import json
import random
import subprocess

from harness import CASES, ProgramTest, command, main

MARKUP = "<script>\x1b[2J"


def houses(rows, seed=1):
    draw = random.Random(seed)
    lines = [f"id,area,{MARKUP},built,empty,price,band,sold"]
    for index in range(rows):
        area, town, year = draw.randint(30, 200), draw.choice("ABC"), draw.randint(1950, 2020)
        price = area * {"A": 3, "B": 4, "C": 6}[town] + year - 1950 + draw.gauss(0, 60)
        band = "low" if price < 400 else "middle" if price < 700 else "high"
        sold = "yes" if price + draw.gauss(0, 100) < 500 else "no"
        known = area if index % 10 else "NA"
        lines.append(f"{index},{known},{town},{year}-03-04,,{price:.1f},{band},{sold}")
    return "\n".join(lines) + "\n"


class Training(ProgramTest):
    def setUp(self):
        super().setUp()
        self.data = self.write("houses.csv", houses(3000))

    def train(self, label, *options, data=None, **settings):
        others = ",".join({"price", "band", "sold"} - {label})
        drop = [] if data else ["--drop", others]
        arguments = [data or self.data, "--label", label, "--out", "model.json", *drop, *options]
        return self.launch("iskra", "train", *arguments, **settings)

    def trained(self, *arguments, **settings):
        result = self.train(*arguments, "--json", **settings)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout), result.stderr

    def predicted(self, data, *options, **settings):
        text = self.output("iskra", "predict", "model.json", data, *options, **settings)
        return list(csv.DictReader(io.StringIO(text)))

    def stage(self, kind):
        stages = json.loads((self.folder / "model.json").read_text())["model"]["stages"]
        return next(stage for stage in stages if stage["kind"] == kind)

    def test_the_baseline_is_chosen_with_the_weights(self):
        lines = [f"{i % 7},{'0,1' if i % 4 else '8,1000000'}\n" for i in range(400)]
        data = self.write("weighted.csv", "x,y,w\n" + "".join(lines))
        report, _ = self.trained("y", "--weight", "w", data=data)
        self.assertGreater(report["baseline"]["accuracy"], 0.999)
        report, _ = self.trained("y", "--weight", "w", "--task", "regression", data=data)
        self.assertLess(report["baseline"]["rmse"], 0.1)

    def test_every_model_beats_the_baseline_on_every_task(self):
        for label, linear, metric in (
            ("price", "linear", "r2"),
            ("band", "logistic", "accuracy"),
            ("sold", "logistic", "auc"),
        ):
            for model in ("gbt", "forest", "tree", linear):
                with self.subTest(label=label, model=model):
                    result, notes = self.trained(label, "--model", model)
                    self.assertEqual(result["rows"], {"train": 2400, "test": 600})
                    self.assertGreater(result["metrics"][metric], result["baseline"][metric] + 0.3)
                    self.assertIn("regression" if label == "price" else "classification", notes)
                    self.assertRegex(notes, "identifiers.*'id'")
                    self.assertRegex(notes, "no values: 'empty'")
                    self.assertEqual(self.stage("InputTable")["params"]["trainingRows"], 3000)

    def test_same_bytes_on_any_number_of_ranks(self):
        runs = set()
        for ranks in (1, 2, 3):
            self.trained("band", "--ranks", ranks)
            predictions = self.output(
                "iskra", "predict", "model.json", self.data, "--ranks", ranks, ISKRA_MEMORY="1K"
            )
            runs.add(((self.folder / "model.json").read_bytes(), predictions))
        self.assertEqual(len(runs), 1)

    def test_settings_are_obeyed_and_evaluate_agrees(self):
        test = self.write("test.csv", houses(500, seed=2))
        result, _ = self.trained("price", "--set", "maxIter=333", "--test", test)
        self.assertEqual(len(self.stage("TreeModel")["state"]["trees"]), 333)
        again = json.loads(self.output("iskra", "evaluate", "model.json", test, "--json"))
        self.assertEqual(
            (again["metrics"], again["rows"]), (result["metrics"], {"train": 3000, "test": 500})
        )

    def test_tuning_and_the_report_keep_markup_as_text(self):
        result = self.train(
            "sold", "--grid", "maxDepth=0,3", "--folds", 2, "--report", "report.html"
        )
        self.assertRegex(result.stdout, "maxDepth=3 .*best")
        report = (self.folder / "report.html").read_text()
        for text in (result.stdout, result.stderr, report):
            self.assertNotIn("\x1b", text)
        self.assertNotIn("<script", report)
        for part in ("ROC curve", "Confusion matrix", "Top features", "maxDepth=3", "The data"):
            self.assertIn(part, report)

    def test_a_leak_and_missing_labels_are_reported(self):
        text = houses(400).replace(",high,", ",,", 3)
        _, notes = self.trained("band", data=self.write("leaky.csv", text))
        self.assertIn("3 rows with no 'band'", notes)
        self.assertIn("'price', which may give the label away", notes)

    def test_predict_keeps_cells_as_typed_and_defuses_formulas(self):
        self.trained("sold")
        new = self.write("new.csv", f"note;BUILT;{MARKUP};area\n=1+1;13.02.1999;A;050,5\n-3;;C;\n")
        rows = self.predicted(new)
        self.assertEqual(
            list(rows[0])[3:], ["area", "prediction", "probability_no", "probability_yes"]
        )
        self.assertEqual(
            [(row["note"], row["area"]) for row in rows], [("'=1+1", "050,5"), ("-3", "")]
        )
        self.assertEqual(rows[0]["prediction"], "yes")
        self.assertEqual(self.predicted(new, "--verbatim")[0]["note"], "=1+1")

    def test_predict_asks_where_any_column_has_another_decimal_mark(self):
        self.trained("price")
        new = self.write("new.csv", f"fee;built;{MARKUP};area\n1,5;13.02.1999;A;1.050\n")
        clean = self.write("clean.csv", f"built;{MARKUP};area\n1999-02-13;A;1050\n")
        refusal = self.launch("iskra", "predict", "model.json", new)
        self.assert_fails(refusal, "line 2", "'1.050'", "'1,5'", "--decimal")
        self.assertEqual(
            self.predicted(new, "--decimal", ",")[0]["prediction"],
            self.predicted(clean)[0]["prediction"],
        )

    def test_models_of_every_format_version_keep_their_predictions(self):
        for version, name in itertools.product((1, 2, 3), ("gbt", "forest", "logistic")):
            frozen = CASES / f"models_v{version}" / f"{name}.json"
            self.write("model.json", frozen.read_bytes())
            saved = csv.DictReader(frozen.with_suffix(".csv").read_text().splitlines())
            for row, then in zip(self.predicted(CASES / "unseen_new.csv"), saved, strict=True):
                self.assertEqual(row["prediction"], then["prediction"])
                last = list(then)[-1]
                self.assertAlmostEqual(float(row[last]), float(then[last]), places=12)

    def test_a_closed_pipe_is_quiet(self):
        self.trained("price")
        line = " ".join(command("iskra", "predict", "model.json", self.data)) + " | head -n 1"
        result = subprocess.run(
            line, shell=True, cwd=self.folder, capture_output=True, text=True, timeout=60
        )
        self.assertEqual(
            [line for line in result.stderr.splitlines() if not line.startswith("note")], []
        )

    def test_reported_cases(self):
        self.trained("renewed", data=CASES / "bom_crlf.csv")
        self.trained("flooded", data=CASES / "forty_categories.csv")
        rows = self.predicted(CASES / "forty_categories.csv")
        self.assertEqual(sum(row["prediction"] == row["flooded"] for row in rows), 120)
        self.assert_fails(
            self.train("flooded", "--set", "maxBins=32", data=CASES / "forty_categories.csv"),
            "'district'",
            "40",
            "32",
        )
        scores = CASES / "auc_scores.csv"
        result, _ = self.trained(
            "label",
            "--model",
            "logistic",
            "--features",
            "probability",
            "--test",
            scores,
            data=scores,
        )
        self.assertAlmostEqual(result["metrics"]["auc"], 29 / 35)

        self.trained("sold", data=CASES / "unseen_train.csv")
        result = self.launch("iskra", "predict", "model.json", CASES / "unseen_new.csv", ranks=3)
        self.assertEqual((len(result.stdout.splitlines()), result.stderr.count("warning")), (5, 1))
        self.assertRegex(result.stderr, "'colour'.*'violet'")

    def test_bad_input_damages_nothing(self):
        self.trained("price")
        model = (self.folder / "model.json").read_bytes()
        self.write("cut.json", model[:-50])
        self.write("old.csv", "kept,prediction\n")
        bad_cell = self.write("bad.csv", houses(3000) + "1,big,A,2000-01-01,,1,low,no\n")
        before = sorted(self.folder.iterdir())
        train = ["train", self.data, "--label"]
        for arguments, words in [
            ([*train, "prize", "--out", "model.json"], "did you mean 'price'?"),
            (
                [*train, "price", "--out", "model.json", "--set", "maxDpth=3"],
                "did you mean 'maxDepth'?",
            ),
            ([*train, "price", "--out", self.data], "also uses it"),
            ([*train, "price", "--out", "absent/model.json"], "absent/model.json"),
            ([*train, "price", "--out", "old.csv"], "not a model"),
            (["predict", "cut.json", self.data, "--out", "old.csv"], "truncated"),
            (
                ["predict", "model.json", CASES / "unseen_new.csv", "--out", "old.csv"],
                "has no column",
            ),
            (["predict", "model.json", bad_cell, "--out", "old.csv"], "line 3002"),
            (["predict", "model.json", self.data, "--out", "model.json"], "also uses it"),
        ]:
            with self.subTest(words):
                self.assert_fails(self.launch("iskra", *arguments, ranks=2), words)
        self.assertEqual(sorted(self.folder.iterdir()), before)
        self.assertEqual((self.folder / "model.json").read_bytes(), model)
        self.assertEqual((self.folder / "old.csv").read_text(), "kept,prediction\n")


if __name__ == "__main__":
    main()
