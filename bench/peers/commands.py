"""The work of an `iskra` command, with Polars and LightGBM: commands.py COMMAND CSV FOLDER."""

import os
import sys

import polars as pl


def main(command: str, file: str, folder: str) -> float:
    table = pl.read_csv(file, try_parse_dates=True)
    if command == "describe":
        return float(table.describe(percentiles=None)[0, 1])

    import lightgbm
    from sklearn.metrics import roc_auc_score

    x, y = table.drop("label").to_numpy(), table["label"].to_numpy()
    if command == "train":
        held = pl.int_range(len(y), eager=True).shuffle(0).to_numpy() % 5 == 0
        settings = {"objective": "binary", "max_depth": 6, "num_leaves": 64, "verbose": -1}
        settings |= {"use_quantized_grad": True, "num_grad_quant_bins": 16}
        model = lightgbm.train(settings, lightgbm.Dataset(x[~held], y[~held]), 100)
        model.save_model(f"{folder}/peer.txt")
        return float(roc_auc_score(y[held], model.predict(x[held])))
    shares = lightgbm.Booster(model_file=f"{folder}/peer.txt").predict(x)
    if command == "evaluate":
        return float(roc_auc_score(y, shares))
    with open(f"{folder}/peer.csv", "wb") as out:
        table.with_columns(prediction=shares > 0.5, no=1 - shares, yes=shares).write_csv(out)
        os.fsync(out)
    return len(table)


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
