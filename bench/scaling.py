"""Prints how Iskra scales: over input sizes by the clock, and over many ranks by counts."""

from runs import iskra, table

FRAMES = ["csv.read", "frame.group-int", "frame.sort-int", "frame.join"]
RDDS = ["rdd.reduceByKey", "rdd.sortByKey", "rdd.join"]
TIMED = {"orders": FRAMES + RDDS, "points": ["learn.logistic", "learn.gbt"]}
COUNTED = {
    "rdd.reduceByKey": "orders-x10",
    "points.sgd": "dense",
    "points.sgd-minibatch": "dense",
    "learn.gbt": "dense",
}


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def main() -> None:
    print_header("Job", "2 ranks over 1, on ten times the rows", "Time", "Memory")
    for name, jobs in TIMED.items():
        for job in jobs:
            small = iskra(table(name), [job])[job]
            one, two = (iskra(table(f"{name}-x10"), [job], ranks)[job] for ranks in (1, 2))
            ratios = [
                one["seconds"] / two["seconds"],
                two["seconds"] / small["seconds"],
                two["memory"] / small["memory"],
            ]
            print_row(job, *(f"{ratio:.2f}" for ratio in ratios))

    print_header("Job", "Ranks", "Collectives", "Busiest rank's traffic, MB", "Largest rank, MB")
    for job, name in COUNTED.items():
        for ranks in (2, 8, 32):
            line = iskra(table(name), [job], ranks)[job]
            traffic, memory = line["rank_bytes"] / 1e6, line["rank_memory"] / 1e6
            print_row(
                f"{job} on {name}", ranks, line["collectives"], f"{traffic:.2f}", f"{memory:.0f}"
            )


if __name__ == "__main__":
    main()
