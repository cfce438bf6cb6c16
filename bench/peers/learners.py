"""scikit-learn, LightGBM and XGBoost; "sklearn" also stands for numpy, which it is built on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from sklearn import linear_model, metrics, preprocessing

from peers.digest import Jobs, read, synced


class Data:
    def __init__(self, file: str, one_hot: bool) -> None:
        table = read(file)
        features = table.drop("label")
        self.categorical = features.dtypes[0] == pl.String and not one_hot
        x = features.select(
            pl.all().rank("dense") - 1 if features.dtypes[0] == pl.String else pl.all()
        ).to_numpy(order="c")
        if features.dtypes[0] == pl.String and one_hot:
            x = preprocessing.OneHotEncoder().fit_transform(x)
        y = table["label"].to_numpy().astype(np.float64)
        test = np.arange(len(y)) % 5 == 0
        self.x, self.y, self.test_x, self.test_y = x[~test], y[~test], x[test], y[test]
        self.classes = int(y.max()) + 1

    def rmse(self, predict: Callable[[Any], Any]) -> float:
        return float(metrics.root_mean_squared_error(self.test_y, predict(self.test_x)))

    def accuracy(self, predict: Callable[[Any], Any]) -> float:
        shares = predict(self.test_x)
        return float(
            np.mean((shares.argmax(axis=1) if shares.ndim > 1 else shares > 0.5) == self.test_y)
        )


def stage_jobs(file: str) -> Jobs:
    t = read(file)
    x = t.select("id", "key", "qty").cast(pl.Float64).to_numpy()
    index = (t["tag"].rank("dense") - 1).to_numpy()[:, None]
    row, key, qty = (t[name].to_numpy() for name in ("id", "key", "qty"))
    label, score = qty % 2, key % 1000 + qty % 2 * 100 + row / 1e8
    yield "stage.OneHotEncoder", lambda: preprocessing.OneHotEncoder().fit_transform(index), np.sum
    yield (
        "stage.VectorAssembler",
        lambda: t.select("id", "key", "qty").cast(pl.Float64).to_numpy(),
        np.sum,
    )
    yield (
        "stage.StandardScaler",
        lambda: preprocessing.StandardScaler(with_mean=False).fit_transform(x),
        np.sum,
    )
    yield "stage.MinMaxScaler", lambda: preprocessing.MinMaxScaler().fit_transform(x), np.sum
    yield "stage.auc", partial(metrics.roc_auc_score, label, score), float
    yield "stage.f1", partial(metrics.f1_score, qty % 5, key % 5, average="weighted"), float
    yield "stage.rmse", partial(metrics.root_mean_squared_error, label.astype(float), score), float


def linear_jobs(data: Data, wanted: Sequence[str]) -> Jobs:
    x, y = data.x, data.y

    def descend(fraction: float) -> Callable[[Any], Any]:
        weights, rng = np.zeros(x.shape[1]), np.random.default_rng(0)
        for step in range(1, 101):
            rows = np.flatnonzero(rng.random(len(y)) < fraction) if fraction < 1 else None
            a, b = (x, y) if rows is None else (x[rows], y[rows])
            weights -= 0.1 / np.sqrt(step) * ((a @ weights - b) @ a) / len(b)
        return lambda rows: rows @ weights

    logistic = partial(linear_model.LogisticRegression, C=1e4 / len(y), tol=1e-6)
    yield "points.sgd", partial(descend, 1), data.rmse
    yield "points.sgd-minibatch", partial(descend, 0.1), data.rmse
    # Ridge with hardly a penalty is scikit-learn's fastest least squares.
    yield "learn.linear", lambda: linear_model.Ridge(1e-9).fit(x, y).predict, data.rmse
    yield (
        "learn.ridge",
        lambda: linear_model.Ridge(0.1 * len(y) / y.std()).fit(x, y).predict,
        data.rmse,
    )
    yield (
        "learn.lasso",
        lambda: linear_model.Lasso(0.01, precompute=True).fit(x, y).predict,
        data.rmse,
    )
    yield "learn.logistic", lambda: logistic().fit(x, y).predict_proba, data.accuracy
    if "learn.predict-logistic" in wanted:
        yield (
            "learn.predict-logistic",
            partial(logistic().fit(data.test_x, data.test_y).predict_proba, x),
            len,
        )


@dataclass
class Plan:
    trees: int
    depth: int
    bins: int = 255
    classes: int = 0
    rate: float = 0.1
    # With a share of the features for each node, a forest.
    share: float = 0


class LightGbm:
    def __init__(self, data: Data) -> None:
        import lightgbm

        self.library, self.data = lightgbm, data

    def fit(self, x: Any, y: Any, plan: Plan) -> Any:
        options = {
            "max_depth": plan.depth,
            "num_leaves": 2**plan.depth,
            "max_bin": plan.bins,
            "learning_rate": plan.rate,
            "verbose": -1,
        }
        options |= (
            {"objective": "multiclass", "num_class": plan.classes}
            if plan.classes > 2
            else {"objective": "binary" if plan.classes else "l2"}
        )
        if plan.share:
            options |= {
                "boosting": "rf",
                "bagging_freq": 1,
                "bagging_fraction": 0.632,
                "objective": "l2",
                "feature_fraction_bynode": plan.share,
                "min_data_in_leaf": 1,
            }
        elif plan.trees > 1 and not self.data.categorical:
            options |= {"use_quantized_grad": True, "num_grad_quant_bins": 16}
        if self.data.categorical:
            options |= {"max_bin": 16384, "max_cat_threshold": 16384, "min_data_per_group": 20}
        categories = list(range(x.shape[1])) if self.data.categorical else "auto"
        return self.library.train(
            options, self.library.Dataset(x, y, categorical_feature=categories), plan.trees
        )

    def predictor(self, model: Any) -> Any:
        return model.predict

    def count_trees(self, model: Any) -> int:
        return int(model.num_trees())


class XgBoost:
    def __init__(self, data: Data) -> None:
        import xgboost

        self.library, self.data = xgboost, data

    def fit(self, x: Any, y: Any, plan: Plan) -> Any:
        options: dict[str, Any] = {
            "max_depth": plan.depth,
            "max_bin": plan.bins,
            "eta": plan.rate,
            "max_cat_threshold": 16384,
        }
        options |= (
            {"objective": "multi:softprob", "num_class": plan.classes}
            if plan.classes > 2
            else {"objective": "binary:logistic"}
            if plan.classes
            else {}
        )
        if plan.trees == 1:
            options |= {"min_child_weight": 20, "lambda": 0}
        if plan.share:
            options |= {
                "objective": "reg:squarederror",
                "num_parallel_tree": plan.trees,
                "subsample": 0.632,
                "colsample_bynode": plan.share,
                "eta": 1,
                "lambda": 0,
            }
        types = ["c"] * x.shape[1] if self.data.categorical else None
        rows = self.library.QuantileDMatrix(
            x, y, max_bin=plan.bins, feature_types=types, enable_categorical=True
        )
        return self.library.train(options, rows, 1 if plan.share else plan.trees)

    def predictor(self, model: Any) -> Any:
        return model.inplace_predict

    def count_trees(self, model: Any) -> int:
        return len(model.get_dump())


def tree_jobs(peer: LightGbm | XgBoost, scratch: str, wanted: Sequence[str]) -> Jobs:
    data = peer.data
    width = data.x.shape[1]
    boosted = {"trees": 20, "depth": 6, "classes": data.classes}
    forest: dict[str, Any] = {
        "trees": 20,
        "depth": 10,
        "bins": 64,
        "share": np.ceil(width**0.5) / width,
    }
    tree = {"trees": 1, "depth": 10, "bins": 32, "rate": 1}

    def fit(settings: dict[str, Any], x: Any = data.x, y: Any = data.y) -> Any:
        return peer.predictor(peer.fit(x, y, Plan(**settings)))

    def cross_validate() -> Any:
        def mean_auc(depth: int) -> Any:
            folds = [np.arange(len(data.y)) % 3 == fold for fold in range(3)]
            return sum(
                metrics.roc_auc_score(
                    data.y[held],
                    fit(boosted | {"depth": depth}, data.x[~held], data.y[~held])(data.x[held]),
                )
                for held in folds
            )

        return fit(boosted | {"depth": max((3, 6), key=mean_auc)})

    def reload(model: Any) -> Any:
        model.save_model(f"{scratch}/peer.json")
        return peer.library.Booster(model_file=synced(f"{scratch}/peer.json"))

    yield "points.tree", partial(fit, tree), data.rmse
    yield "learn.tree-16", partial(fit, tree | {"depth": 16, "bins": 64}), data.rmse
    yield "learn.forest", partial(fit, forest), data.accuracy
    yield (
        "learn.forest-regressor",
        partial(fit, forest | {"share": np.ceil(width / 3) / width}),
        data.rmse,
    )
    yield "learn.gbt", partial(fit, boosted), data.accuracy
    yield "learn.gbt-categories", partial(fit, boosted), data.accuracy
    yield "learn.gbt-regressor", partial(fit, boosted | {"classes": 0}), data.rmse
    yield "learn.gbt-spark", partial(fit, boosted | {"classes": 0, "rate": 0.2}), data.rmse
    yield "learn.cross-validation", cross_validate, data.accuracy
    for name, settings in (
        ("learn.predict-gbt", boosted | {"trees": 50}),
        ("learn.predict-forest", forest),
    ):
        if name in wanted:
            yield name, partial(fit(settings, data.test_x, data.test_y), data.x), len
    if "points.predict" in wanted:
        yield "points.predict", partial(fit(tree), data.x), np.mean
    if "learn.save-load" in wanted:
        yield (
            "learn.save-load",
            partial(reload, peer.fit(data.test_x, data.test_y, Plan(**forest))),
            peer.count_trees,
        )


def jobs(peer: str, file: str, scratch: str, wanted: Sequence[str]) -> Jobs:
    if peer == "sklearn" and any(name.startswith("stage.") for name in wanted):
        yield from stage_jobs(file)
    if not any(name.startswith(("learn.", "points.")) for name in wanted):
        return
    data = Data(file, one_hot="learn.gbt-categories" not in wanted)
    if peer == "sklearn":
        yield from linear_jobs(data, wanted)
    else:
        yield from tree_jobs(
            LightGbm(data) if peer == "lightgbm" else XgBoost(data), scratch, wanted
        )
