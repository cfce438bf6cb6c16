from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import polars as pl
from polars import col as c

from peers.digest import ORDERED, Jobs, digest, read, synced

Queries = dict[str, Callable[[], Any]]


def frames(t: Any) -> Queries:
    figures = c.qty.sum(), c.price.mean(), pl.len()
    narrow, lookup = t.select("key", "id", "price"), t.select(key="id", other="qty")
    some, tags = lookup.filter(c.key % 2 == 0), t.group_by("tag").len()
    notes = t.group_by("note").len()
    joins: Queries = {
        f"join-{how}": partial(narrow.join, some, "key", how, coalesce=True)
        for how in ("left", "full", "semi", "anti")
    }
    return joins | {
        "agg": lambda: t.select(c.qty.sum(), c.price.mean(), c.key.min(), most=c.price.max()),
        "group-few": lambda: t.group_by("qty").agg(c.price.std(), c.key.min(), most=c.price.max()),
        "group-int": lambda: t.group_by("key").agg(figures),
        "group-text": lambda: t.group_by("tag").agg(figures),
        "group-notes": lambda: t.group_by("note").agg(figures),
        "group-two": lambda: t.group_by("day", "qty").agg(c.price.sum(), pl.len()),
        "group-double": lambda: t.group_by("price").agg(c.qty.sum(), pl.len()),
        "group-extremes": lambda: t.group_by("tag").agg(c.note.min(), c.day.max()),
        "distinct-wide": lambda: t.drop("id").unique(),
        "countDistinct": lambda: t.group_by("qty").agg(c.key.n_unique()),
        "distinct": lambda: t.select("tag", "qty").unique(),
        "dropDuplicates": lambda: t.unique("key", keep="first"),
        "sort-int": lambda: narrow.sort("key"),
        "sort-wide": lambda: t.select("key", pl.exclude("key")).sort("key"),
        "sort-text": lambda: t.select("note", "id").sort("note"),
        "sort-two": lambda: t.select("key", "qty", "id").sort(
            "qty", "key", descending=[True, False]
        ),
        "sort-mixed": lambda: t.select("key", "tag", "id").sort("tag", "key"),
        "sort-doubles": lambda: t.select("key", x=c.id % 9973 / 7).sort("x", "key"),
        "top": lambda: t.lazy()
        .select("price")
        .sort("price", descending=True, nulls_last=True)
        .head(100)
        .collect(),
        "join": lambda: narrow.join(lookup, "key"),
        "join-small": lambda: t.join(tags, "tag"),
        "join-text": lambda: t.select("note", "id").join(notes, "note"),
        "filter-text": lambda: t.filter(
            c.tag.is_in(["tag-7", "tag-70", "tag-700"]) | (c.note < "b")
        ),
        "filter": lambda: t.filter((c.qty < 20) & (c.price > 30)),
        "dropna": lambda: t.drop_nulls(),
        "sample": lambda: t.sample(fraction=0.3),
        "randomSplit": lambda: t.sample(fraction=0.8),
        "withRowNumber": lambda: narrow.with_row_index(),
        "union": lambda: pl.concat([narrow, narrow]).filter(c.key % 2 == 0),
    }


def columns(t: Any) -> Queries:
    note = c.note.str
    texts = t.select(c("key", "price", "day").cast(pl.String))
    families = {
        "arithmetic": [c.price * c.qty + 1.5, (c.key + c.qty) * 3 - 1, c.price / c.qty, c.key % 7],
        "logic": [
            (c.qty > 10) & (c.price < 50) | (c.key == 3),
            c.qty.is_between(5, 9),
            c.price.is_null(),
            c.qty.is_in([1, 5, 9]),
        ],
        "when": [
            pl.when(c.qty < 10).then("price").when(c.qty < 30).then(c.price * 2).otherwise(0.0),
            pl.coalesce("price", 1.0),
            pl.max_horizontal("key", "qty"),
            pl.min_horizontal("key", "qty"),
        ],
        "when-text": [
            pl.when(c.qty < 10)
            .then(pl.lit("few"))
            .when(c.qty < 30)
            .then(pl.lit("some"))
            .otherwise(pl.lit("many")),
            pl.when(c.price > 30).then("tag").otherwise("note"),
        ],
        "double-to-text": [c.price.cast(pl.String)],
        "math": [
            c.price.sqrt(),
            c.price.log(),
            (c.price / 1000).exp(),
            c.price**1.5,
            (c.price - 40).abs(),
        ],
        "trigonometry": [c.price.sin(), c.price.cos(), pl.arctan2("price", c.qty.cast(pl.Float64))],
        "rounding": [
            c.price.round(1, "half_away_from_zero"),
            c.price.floor(),
            c.price.ceil(),
            (c.price - 40).sign(),
        ],
        "to-text": [c.key.cast(pl.String), c.day.cast(pl.String)],
        "case": [note.to_uppercase(), note.to_lowercase(), note.strip_chars(" "), note.len_chars()],
        "pieces": [
            note.slice(2, 8),
            note.split_exact(" ", 1).struct[1],
            note.replace_all("a", "xy", literal=True),
        ],
        "search": [
            note.contains("ab", literal=True),
            note.starts_with("b"),
            note.contains("a.c"),
            c.tag == "tag-7",
        ],
        "concat": [c.tag + c.note, pl.concat_str("tag", "note", separator="/")],
        "dates": [
            c.day.dt.year(),
            c.day.dt.month(),
            c.day.dt.day(),
            c.day.dt.weekday() % 7 + 1,
            (c.day.cast(pl.Int32) + c.qty).cast(pl.Date),
        ],
        "udf": [c.key * c.qty + 1],
        "fillna": [c.price.fill_null(0.0)],
        "replace": [c.qty.replace({1: 100, 2: 200})],
        "from-text": [
            c.key.cast(pl.Int64),
            c.price.cast(pl.Float64),
            c.day.str.to_date("%Y-%m-%d"),
        ],
    }
    return {
        name: partial(
            (texts if name == "from-text" else t).select,
            [e.alias(str(i)) for i, e in enumerate(family)],
        )
        for name, family in families.items()
    }


def rdds(t: Any) -> Queries:
    pairs, notes = t.select("key", "qty"), t.select("note", "qty")
    some = t.select(key="id", other="qty").filter(c.key % 2 == 0)
    return {
        "text-reduceByKey": lambda: notes.group_by("note").sum(),
        "text-sortByKey": lambda: notes.sort("note"),
        "text-wordCount": lambda: notes.lazy()
        .select(c.note.str.split(" "))
        .explode("note")
        .group_by("note")
        .len()
        .collect(),
        "map": lambda: pairs.select(c.key * c.qty + 1),
        "filter": lambda: pairs.filter(c.qty < 20),
        "flatMap": lambda: pairs.select(pl.concat_arr("key", "qty").explode()),
        "sample": lambda: pairs.sample(fraction=0.3),
        "cartesian": lambda: some.select("other").join(pl.DataFrame({"i": range(4)}), how="cross"),
        "distinct": lambda: pairs.select("key").unique(),
        "intersection": lambda: pairs.select("key").unique().join(some, "key", "semi"),
        "subtractByKey": lambda: pairs.join(some, "key", "anti"),
        "reduceByKey": lambda: pairs.group_by("key").sum(),
        "reduceByKey-100k": lambda: pairs.group_by(c.key % 100_000).agg(c.qty.sum()),
        "aggregateByKey": lambda: pairs.group_by("key").agg(c.qty.sum(), pl.len()),
        "groupByKey": lambda: pairs.group_by("key").agg("qty"),
        "cogroup": lambda: pairs.group_by("key")
        .agg("qty")
        .join(some.group_by("key").agg("other"), "key", "full", coalesce=True),
        "join": lambda: pairs.join(some, "key"),
        "fullOuterJoin": lambda: pairs.join(some, "key", "full", coalesce=True),
        "sortByKey": lambda: pairs.sort("key"),
        "top": lambda: pairs.select(c.key.top_k(100)),
        "countByValue": lambda: pairs.group_by("qty").len(),
        "lookup": lambda: pairs.filter(c.key == 5).select("qty"),
    }


def stages(t: Any) -> Queries:
    labels = t["tag"].unique().sort()
    index = t.select(c.tag.cast(pl.Enum(labels)).to_physical())["tag"]
    return {
        "StringIndexer": lambda: t.select(
            c.tag.cast(pl.Enum(t["tag"].unique().sort())).to_physical()
        ),
        "IndexToString": lambda: labels.gather(index).to_frame(),
        "Imputer": lambda: t.select(c.price.fill_null(strategy="mean")),
        "Imputer-median": lambda: t.select(c.price.fill_null(c.price.median())),
        "Bucketizer": lambda: t.select(
            pl.lit(pl.Series([5, 10, 20, 40])).search_sorted(c.qty, "right")
        ),
    }


def jobs(_peer: str, file: str, scratch: str, wanted: Sequence[str]) -> Jobs:
    yield "csv.read", lambda: read(file), digest
    lines = partial(pl.read_csv, file, separator="\x01", has_header=False, quote_char=None)
    yield "rdd.textFile", lambda: lines().select(pl.first().str.len_bytes()), digest
    t = read(file)

    def write(table: Any, **options: Any) -> str:
        table.write_csv(f"{scratch}/peer.csv", **options)
        return synced(f"{scratch}/peer.csv")

    def objects() -> Any:
        t.select("key", "qty").write_ipc(f"{scratch}/peer.arrow")
        with open(synced(f"{scratch}/peer.arrow"), "rb") as saved:
            return pl.read_ipc(saved)

    for name in ("csv.write", "csv.write-file"):
        yield name, lambda: write(t), lambda path: digest(read(path))
    numbers = [name for name, kind in t.schema.items() if kind.is_numeric()]
    yield (
        "frame.describe",
        lambda: t.describe(percentiles=None),
        lambda d: sum(d.select(numbers).row(3)),
    )
    if "qty" not in t:
        return
    yield "frame.quantiles", lambda: t["price"].quantile([0.1, 0.5, 0.9], "lower")[1], float
    yield "frame.collect", lambda: t.head(100_000).rows(), len
    yield "rdd.sum", lambda: t["key"].sum(), float
    yield "rdd.reduce", lambda: t["key"].max(), float
    yield "rdd.min", lambda: t["key"].min(), float
    yield (
        "rdd.stats",
        lambda: t.select(c.key.std(0), a=c.key.mean(), b=c.key.min(), d=c.key.max())[0, 0],
        float,
    )
    yield "rdd.histogram", lambda: t["qty"].hist([0.0, 10.5, 20.5, 30.5, 99.0])["count"][1], float
    yield "rdd.takeSample", lambda: t["qty"].sample(500), len
    yield "rdd.saveAsTextFile", lambda: write(t.select("key")), lambda path: len(read(path))
    yield "rdd.objectFile", objects, digest
    for family, queries in (
        ("frame", frames),
        ("column", columns),
        ("rdd", rdds),
        ("stage", stages),
    ):
        if any(name.startswith(family) for name in wanted):
            for name, query in queries(t).items():
                name = f"{family}.{name}"
                yield name, query, partial(digest, ordered=name.startswith(ORDERED))
