"""Compares `iskra train`, given only the label, with LightGBM's defaults on the same splits.

Run it with the peers' Python: quality.py [WORD]... Each figure is a mean over several splits.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn import datasets, metrics, model_selection

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("ISKRA_SHARED_DIR", ROOT.parent / "shared")) / "data"


def tables() -> Iterator[tuple[str, pd.DataFrame, str, str]]:
    """A name, the rows, the label and the metric."""
    yield "titanic", pd.read_csv(DATA / "titanic/titanic.csv"), "Survived", "auc"
    bike = pd.read_csv(DATA / "bike/hour.csv")
    yield "bike", bike, "cnt", "rmse"
    yield "bike, without its leaks", bike.drop(columns=["casual", "registered"]), "cnt", "rmse"
    sales = pd.read_csv(DATA / "brooklyn/sales.csv", low_memory=False)
    yield "brooklyn", sales, "sale_price", "rmse"
    excerpt = pd.read_csv(
        DATA / "brooklyn/raw_excerpt.csv", skiprows=4, thousands=",", na_values=[" -   ", " -  "]
    ).rename(columns=str.strip)
    yield "brooklyn excerpt", excerpt.dropna(subset="SALE PRICE"), "SALE PRICE", "rmse"
    for name, metric in {
        "breast_cancer": "auc",
        "diabetes": "rmse",
        "iris": "accuracy",
        "wine": "accuracy",
        "digits": "accuracy",
    }.items():
        yield name, getattr(datasets, f"load_{name}")(as_frame=True).frame, "target", metric


def peer(train: pd.DataFrame, test: pd.DataFrame, label: str, metric: str) -> float:
    model = (lightgbm.LGBMRegressor if metric == "rmse" else lightgbm.LGBMClassifier)(verbose=-1)
    model.fit(train.drop(columns=label), train[label])
    features = test.drop(columns=label)
    if metric == "auc":
        return float(metrics.roc_auc_score(test[label], model.predict_proba(features)[:, 1]))
    score = metrics.root_mean_squared_error if metric == "rmse" else metrics.accuracy_score
    return float(score(test[label], model.predict(features)))


def own(train: pd.DataFrame, test: pd.DataFrame, label: str, metric: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(f"{folder}/train.csv", index=False)
        test.to_csv(f"{folder}/test.csv", index=False)
        options = ["--label", label, "--test", "test.csv", "--out", "model.json", "--json"]
        command = [str(ROOT / "build/bin/iskra"), "train", "train.csv", *options]
        output = subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
    return float(json.loads(output)["metrics"][metric])


def main() -> None:
    print("| Table | Rows | Metric | LightGBM | Iskra |\n| --- | --- | --- | --- | --- |")
    for name, rows, label, metric in tables():
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        texts = rows.select_dtypes(exclude="number").columns
        rows[texts] = rows[texts].astype("category")
        folds = model_selection.RepeatedKFold(
            n_repeats=3 if len(rows) < 1000 else 1, random_state=0
        )
        scores = [
            [fit(rows.iloc[train], rows.iloc[test], label, metric) for fit in (peer, own)]
            for train, test in folds.split(rows)
        ]
        theirs, ours = np.mean(scores, axis=0)
        print(f"| {name} | {len(rows):,} | {metric} | {theirs:.5g} | {ours:.5g} |", flush=True)


if __name__ == "__main__":
    main()
