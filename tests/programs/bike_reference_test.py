import json

from harness import RANKS_BY_SPLIT, SHARED, ProgramTest, main, needs_shared, spark_figures

HOURS = SHARED / "data" / "bike" / "hour.csv"


def tolerance_at(path):
    # The trees of exact_trees are checked node by node in mllib's own tests.
    if path in ("/spark_version", "/exact_trees"):
        return None
    # Spark draws these trees' thresholds from a sample.
    return (
        0.005 if path.startswith(("/sweeps/tree_depth/rmsle", "/sweeps/tree_bins/rmsle")) else 1e-9
    )


@needs_shared
class BikeReference(ProgramTest):
    def test_matches_spark(self):
        results = json.loads(self.workflow("bike-sharing", HOURS, "--split", "modulo", ranks=4))
        self.assert_matches(results, spark_figures("bike"), tolerance_at)
        for model in ("linear", "tree"):
            held_out = results["held_out"]
            self.assertLess(held_out[f"better_{model}"]["mse"], held_out[model]["mse"] / 2)

    def test_same_bytes_on_any_number_of_ranks(self):
        for split, counts in RANKS_BY_SPLIT.items():
            runs = {self.workflow("bike-sharing", HOURS, "--split", split, ranks=n) for n in counts}
            self.assertEqual(len(runs), 1)


if __name__ == "__main__":
    main()
