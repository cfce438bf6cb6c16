import json
import re

from harness import RANKS_BY_SPLIT, SHARED, ProgramTest, main, needs_shared, spark_figures

TITANIC = SHARED / "data" / "titanic" / "titanic.csv"
SALES = SHARED / "data" / "brooklyn" / "sales.csv"


def tolerances(*rules):
    """The tolerance of the first pattern that a path matches, or 1e-9."""
    return lambda path: next((value for rule, value in rules if re.search(rule, path)), 1e-9)


@needs_shared
class Reference(ProgramTest):
    def results(self, program, path):
        """Those of the modulo split, after checking that no split depends on the ranks."""
        for split, counts in RANKS_BY_SPLIT.items():
            runs = {self.workflow(program, path, "--split", split, ranks=n) for n in counts}
            self.assertEqual(len(runs), 1)
        return json.loads(runs.pop())

    def test_titanic(self):
        results, spark = self.results("titanic", TITANIC), spark_figures("titanic")
        for figures in (results, spark):
            for column in figures["describe"].values():
                column.update(
                    {key: column[key] and float(column[key]) for key in ("mean", "stddev")}
                )
        rules = tolerances(
            # Spark does not undo doubled quotes, and the workflow does not run to the optimum.
            ("spark_version|describe/Name/min|logistic_optimum", None),
            # At depths 4 and 6, rounding decides tied splits.
            ("gbt_depth4_iter20/(tree_nodes|prediction_counts|first)", None),
            (r"gbt_depth4_iter20/test_auc|cv_gbt/avg_metrics/([4-9]|1\d)", 3e-3),
            ("cv_logistic", 1e-6),
            ("/logistic/", 1e-8),
        )
        self.assert_matches(results, spark, rules)

    def test_brooklyn(self):
        results = self.results("brooklyn", SALES)
        rules = tolerances(
            ("spark_version|/optimum", None),
            # One class has a single row, so there is no optimum to agree on.
            ("multinomial/default/(coefficients|intercepts|iterations)", None),
            ("multinomial/default/objective", 1e-4),
            ("multinomial/default", 1e-3),
            ("/auc$", 2e-4),
            ("auc_unbinned", 1e-5),
            ("/default/", 1e-8),
        )
        self.assert_matches(results, spark_figures("brooklyn"), rules)
        self.assertGreater(results["better"]["boosting"]["auc"], 0.84)

    def test_kaggles_own_header(self):
        # Padded, so that the partitions are the same, and with them the last digit of each sum.
        kaggle = self.write("train.csv", TITANIC.read_bytes().replace(b"Gender", b"Sex   "))
        self.assertEqual(self.workflow("titanic", kaggle), self.workflow("titanic", TITANIC))


class Samples(ProgramTest):
    def test_they_say_that_they_are_synthetic(self):
        for program in ("titanic", "brooklyn"):
            self.assertIn("SYNTHETIC", self.output(program, "--out", program, ranks=2))
            self.assertIn('class="curve"', (self.folder / program / "report.html").read_text())

    def test_another_table_is_refused(self):
        for program, column in (("titanic", "'Age'"), ("brooklyn", "'neighborhood'")):
            self.assert_fails(
                self.launch(program, self.write("a.csv", "x,y\n1,2\n"), ranks=2), column
            )


if __name__ == "__main__":
    main()
