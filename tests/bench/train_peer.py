"""The work of `iskra train`, with Polars and LightGBM: train_peer.py CSV MODEL."""

import sys

import lightgbm
import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

table = pl.read_csv(sys.argv[1])
held_out = np.random.default_rng(0).random(len(table)) < 0.2
train, test = table.filter(~held_out), table.filter(held_out)
settings = {
    "objective": "binary",
    "max_depth": 6,
    "num_leaves": 64,
    "use_quantized_grad": True,
    "num_grad_quant_bins": 16,
    "verbose": -1,
}
rows = lightgbm.Dataset(train.drop("label").to_numpy(), train["label"].to_numpy())
model = lightgbm.train(settings, rows, num_boost_round=100)
model.save_model(sys.argv[2])
print(roc_auc_score(test["label"], model.predict(test.drop("label").to_numpy())))
