"""Which jobs run on which of the tables in inputs.py, and how closely their answers must agree."""


def family(name: str, jobs: str) -> list[str]:
    return [f"{name}.{job}" for job in jobs.split()]


# Compared with copying the same bytes.
WITHOUT_PEER = [
    *family("rdd", "zip zipWithIndex union coalesce repartition partitionBy collect"),
    "frame.rdd",
]
KEYED = family("frame", "group-int group-text sort-int join") + family(
    "rdd", "reduceByKey sortByKey join"
)
USUAL = ["csv.read", "frame.filter", *KEYED]
LEARNERS = [*family("learn", "linear logistic forest gbt predict-gbt"), "points.tree"]

JOBS = {
    "orders": [
        *USUAL,
        *WITHOUT_PEER,
        *family("csv", "write write-file"),
        *family(
            "frame", "agg group-few group-notes group-two countDistinct distinct dropDuplicates"
        ),
        *family(
            "frame", "sort-wide sort-text sort-two top join-left join-full join-semi join-anti"
        ),
        *family("frame", "join-small dropna sample randomSplit withRowNumber union describe"),
        *family("frame", "quantiles collect group-double group-extremes distinct-wide"),
        *family("frame", "sort-mixed sort-doubles join-text filter-text"),
        *family(
            "column", "arithmetic logic when math trigonometry rounding to-text from-text case"
        ),
        *family("column", "pieces search concat dates udf fillna replace when-text double-to-text"),
        *family(
            "rdd", "textFile text-reduceByKey text-sortByKey text-wordCount map filter flatMap"
        ),
        *family("rdd", "sample cartesian distinct intersection subtractByKey reduceByKey-100k"),
        *family("rdd", "aggregateByKey groupByKey cogroup fullOuterJoin sum reduce min stats top"),
        *family("rdd", "histogram countByValue lookup takeSample saveAsTextFile objectFile"),
        *family("stage", "StringIndexer IndexToString OneHotEncoder Imputer Imputer-median"),
        *family("stage", "Bucketizer VectorAssembler StandardScaler MinMaxScaler auc f1 rmse"),
    ],
    "orders-1k": USUAL,
    "orders-100k": USUAL,
    "orders-x10": USUAL,
    "long-text": [
        "csv.read",
        "csv.write",
        "column.case",
        "column.search",
        *family("frame", "group-notes sort-text"),
    ],
    "skewed": KEYED,
    "sorted": KEYED,
    "quoted": ["csv.read"],
    "gzip": ["csv.read"],
    **{name: ["csv.read"] for name in ("booleans", "long-ids", "exponents", "accents", "times")},
    "points": [
        *LEARNERS,
        *family("learn", "lasso tree-16 forest-regressor gbt-regressor gbt-spark cross-validation"),
        *family("learn", "predict-logistic predict-forest save-load"),
        *family("points", "sgd sgd-minibatch predict"),
    ],
    "points-1k": LEARNERS,
    "points-100k": LEARNERS,
    "points-x10": family("learn", "linear logistic gbt predict-gbt"),
    "5-columns": ["csv.read", *family("learn", "logistic gbt")],
    "1000-columns": ["csv.read", "frame.describe", *family("learn", "linear logistic forest gbt")],
    "17-digits": ["csv.read", "csv.write"],
    "10-classes": family("learn", "logistic gbt"),
    "one-hot": [*family("learn", "ridge logistic gbt"), "points.sgd"],
    "categories": ["learn.gbt-categories"],
}
# LightGBM takes minutes over 100,000 features, where XGBoost takes a second.
TOO_SLOW = {("lightgbm", "one-hot")}
WITH_AVX2 = {
    "orders": ["csv.read", "rdd.sortByKey"],
    "points": family("learn", "linear logistic gbt predict-gbt"),
}
COMMANDS = {
    "orders": ["describe"],
    "points": ["train", "predict", "evaluate"],
    "points-1k": ["train", "predict"],
}


def tolerance(job: str, table: str) -> float:
    """Relative. Libraries draw other samples, and put their trees' thresholds elsewhere."""
    if job in ("frame.sample", "frame.randomSplit", "rdd.sample", "points.sgd-minibatch"):
        return 0.01
    if job.startswith(("learn.", "points.", "command.")) and job != "points.sgd":
        return 0.1 if table.endswith("1k") else 0.02
    # Halves are rounded from their decimal or binary form, and a variance divided by n or n - 1.
    return 1e-4 if job == "column.rounding" else 1e-6 if job == "stage.StandardScaler" else 1e-9
