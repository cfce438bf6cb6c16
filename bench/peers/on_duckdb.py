from collections.abc import Sequence
from functools import partial
from typing import Any

import duckdb

from peers.digest import ORDERED, Jobs, digest, read, synced

FIGURES = "sum(qty), avg(price), count(*)"
NARROW = "(select key, id, price from t)"
PAIRS = "(select key, qty from t)"
QUERIES = {
    "frame.agg": "select sum(qty), avg(price), min(key), max(price) from t",
    "frame.group-few": "select qty, stddev(price), min(key), max(price) from t group by 1",
    "frame.group-int": f"select key, {FIGURES} from t group by 1",
    "frame.group-text": f"select tag, {FIGURES} from t group by 1",
    "frame.group-notes": f"select note, {FIGURES} from t group by 1",
    "frame.group-two": "select day, qty, sum(price), count(*) from t group by 1, 2",
    "frame.group-double": "select price, sum(qty), count(*) from t group by 1",
    "frame.group-extremes": "select tag, min(note), max(day) from t group by 1",
    "frame.distinct-wide": "select distinct * exclude id from t",
    "frame.countDistinct": "select qty, count(distinct key) from t group by 1",
    "frame.distinct": "select distinct tag, qty from t",
    "frame.sort-int": f"from {NARROW} order by key",
    "frame.sort-wide": "select key, * exclude key from t order by key",
    "frame.sort-text": "select note, id from t order by note",
    "frame.sort-two": "select key, qty, id from t order by qty desc, key",
    "frame.sort-mixed": "select key, tag, id from t order by tag, key",
    "frame.sort-doubles": "select key, id % 9973 / 7 as x from t order by x, key",
    "frame.top": "select price from t order by price desc limit 100",
    "frame.join": f"from {NARROW} join (select id as key, qty from t) using (key)",
    **{
        f"frame.join-{how}": f"from {NARROW} {how} join half using (key)"
        for how in ("left", "full", "semi", "anti")
    },
    "frame.join-small": "from t join tags using (tag)",
    "frame.join-text": "from (select note, id from t) join notes using (note)",
    "frame.filter-text": "from t where tag in ('tag-7', 'tag-70', 'tag-700') or note < 'b'",
    "frame.filter": "from t where qty < 20 and price > 30",
    "frame.sample": "from t using sample 30% (bernoulli)",
    "column.arithmetic": "select price * qty + 1.5, (key + qty) * 3 - 1, price / qty, "
    "key % 7 from t",
    "column.math": "select sqrt(price), ln(price), exp(price / 1000), price ** 1.5, "
    "abs(price - 40) from t",
    "column.to-text": "select key::text, day::text from t",
    "column.case": "select upper(note), lower(note), trim(note), length(note) from t",
    "column.pieces": "select substring(note, 3, 8), split_part(note, ' ', 2), replace(note, "
    "'a', 'xy') from t",
    "column.search": "select contains(note, 'ab'), starts_with(note, 'b'), note like '%a_c%', "
    "tag = 'tag-7' from t",
    "column.concat": "select tag || note, concat_ws('/', tag, note) from t",
    "column.dates": "select year(day), month(day), day(day), dayofweek(day) + 1, "
    "day + qty::int from t",
    "rdd.text-reduceByKey": "select note, sum(qty) from t group by 1",
    "rdd.text-sortByKey": "select note, qty from t order by 1",
    "rdd.text-wordCount": "select w, count(*) "
    "from (select unnest(split(note, ' ')) as w from t) group by 1",
    "rdd.distinct": "select distinct key from t",
    "rdd.intersection": "select key from t intersect select key from half",
    "rdd.subtractByKey": f"from {PAIRS} anti join half using (key)",
    "rdd.reduceByKey": "select key, sum(qty) from t group by 1",
    "rdd.reduceByKey-100k": "select key % 100000, sum(qty) from t group by 1",
    "rdd.aggregateByKey": "select key, sum(qty), count(*) from t group by 1",
    "rdd.groupByKey": "select key, list(qty) from t group by 1",
    "rdd.join": f"from {PAIRS} join half using (key)",
    "rdd.fullOuterJoin": f"from {PAIRS} full join half using (key)",
    "rdd.sortByKey": f"from {PAIRS} order by key",
    "rdd.top": "select key from t order by 1 desc limit 100",
    "rdd.countByValue": "select qty, count(*) from t group by 1",
}


def jobs(_peer: str, file: str, scratch: str, wanted: Sequence[str]) -> Jobs:
    db = duckdb.connect(config={"threads": 2})
    db.execute("set enable_progress_bar = false")

    def run(query: str) -> None:
        db.execute(f"create or replace table result as {query}")

    def summarize(name: str, _: Any) -> float:
        return digest(db.table("result").pl(), name.startswith(ORDERED))

    def write() -> str:
        db.execute(f"copy t to '{scratch}/peer.csv'")
        return synced(f"{scratch}/peer.csv")

    source = f"from read_csv('{file}')"
    yield "csv.read", partial(run, source), partial(summarize, "")
    if not any(name in QUERIES or name.startswith("csv.write") for name in wanted):
        return
    db.execute(f"drop table if exists result; create table t as {source}")
    for name in ("csv.write", "csv.write-file"):
        yield name, write, lambda path: digest(read(path))
    if "qty" in db.table("t").columns:
        db.execute("create table half as select id as key, qty as other from t where id % 2 = 0")
        db.execute("create table tags as select tag, count(*) from t group by 1")
        db.execute("create table notes as select note, count(*) from t group by 1")
        for name, query in QUERIES.items():
            yield name, partial(run, query), partial(summarize, name)
