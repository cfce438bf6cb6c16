import json

from harness import ProgramTest, main

HEADER = (
    "instant,dteday,season,yr,mnth,hr,holiday,weekday,workingday,weathersit,"
    "temp,atemp,hum,windspeed,casual,registered,cnt"
)
ROWS = [
    f"{i + 1},2011-01-01,{1 + i % 4},0,{1 + i % 12},{i % 24},0,{i % 7},1,{1 + i % 3},"
    f"0.{i % 9}1,0.25,0.5,0.{i % 5},1,{i % 50},{1 + i % 50}"
    for i in range(2000)
]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"


class BikeInput(ProgramTest):
    def test_files_as_people_save_them(self):
        def figures(text):
            results = json.loads(
                self.workflow("bike-sharing", self.write("hour.csv", text), ranks=2)
            )
            return {key: results[key] for key in ("rows", "tree", "linear", "held_out", "split")}

        expected = figures(CLEAN)
        self.assertEqual(expected["rows"], 2000)
        lines = CLEAN.splitlines()
        for name, text in {
            "no header": "\n".join(ROWS),
            "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
            "blank rows": CLEAN.replace("\n", "\n\n,,,\n", 50),
            "title": "Bike rentals\n\n" + CLEAN.upper(),
            "semicolons": CLEAN.replace(",", ";").replace(".", ","),
            "quoted": "\n".join(", ".join(f'"{c}"' for c in line.split(",")) for line in lines),
            "reordered": "\n".join("\t".join(reversed(line.split(","))) for line in lines),
        }.items():
            with self.subTest(name):
                self.assert_matches(figures(text), expected, lambda _: 1e-12)

    def test_bad_files_leave_nothing_behind(self):
        def with_line_1500(line):
            return "\n".join([HEADER, *ROWS[:1498], line, *ROWS[1498:], "also bad"])

        for text, mentions in [
            ("", ["hour.csv", "0 rows"]),
            (HEADER, ["hour.csv", "0 rows"]),
            (CLEAN.replace("hum,", "rain,"), ["line 1", "'hum'"]),
            (with_line_1500("1,2,3"), ["hour.csv, line 1500", "3 cells"]),
            (with_line_1500(ROWS[0].replace("0.25", "warm")), ["line 1500", "atemp", "'warm'"]),
            (with_line_1500(ROWS[0].replace("0.25", "NaN")), ["line 1500", "atemp", "'NaN'"]),
            (with_line_1500(ROWS[0][:-1] + "nan"), ["line 1500", "cnt"]),
        ]:
            for ranks in (None, 3):
                with self.subTest(mentions, ranks=ranks):
                    result = self.launch("bike-sharing", self.write("hour.csv", text), ranks=ranks)
                    self.assert_fails(result, *mentions)
                    self.assertEqual([path.name for path in self.folder.iterdir()], ["hour.csv"])

    def test_bad_arguments(self):
        self.assert_fails(self.launch("bike-sharing", "absent.csv", ranks=2), "absent.csv")
        self.assert_fails(self.launch("bike-sharing", "--split", "even", ranks=2), "--split")
        self.assert_fails(self.launch("bike-sharing", "--out", self.write("file", "")), "--out")
        self.assert_fails(self.launch("bike-sharing", ISKRA_MEMORY="plenty"), "ISKRA_MEMORY")

    def test_the_default_sample_says_that_it_is_synthetic(self):
        self.assertIn("SYNTHETIC", self.output("bike-sharing", "--out", "out", ranks=2))
        report = (self.folder / "out" / "report.html").read_text()
        self.assertIn("SYNTHETIC", report)
        self.assertEqual(report.count("<svg"), 10)
        self.assertEqual(report.count('class="bar"'), 120)
        results = json.loads((self.folder / "out" / "results.json").read_text())
        self.assertEqual((results["feature_length"], results["reloaded_model_differs_on"]), (61, 0))


if __name__ == "__main__":
    main()
