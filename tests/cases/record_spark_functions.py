"""Prints what PySpark makes of Iskra's functions and casts, as spark_functions.jsonl holds it.

Run it with a Python that has PySpark 4.1. Each line is a function, its arguments as pairs of a type
and a text, and Spark's type and text of the result: null for null, and no type for an error.
"""

import importlib
import itertools
import json
from collections.abc import Iterator
from typing import Any

Argument = tuple[str, str | None]
Case = tuple[str, list[Argument]]


def of(kind: str, *texts: str | None) -> list[Argument]:
    return [(kind, text) for text in texts]


LONGS = of("bigint", "0", "-7", "9223372036854775807", "-9223372036854775808", None)
NARROW = of("tinyint", "-128", "3") + of("smallint", "32767") + of("int32", "2147483647", "-2")
DOUBLES = of("double", "2.5", "-0.0", "1", "NaN", "-Infinity", "1e19", "1.797e308", "5e-324")
FLOATS = of("float", "0.1", "3.4e38")
DECIMALS = [
    *of("decimal(15,2)", "-12.35", "0"),
    ("decimal(38,10)", "9999999999999999999999999999.9999999999"),
    ("decimal(20,18)", "1.000000000000000005"),
]
NUMBERS = LONGS + NARROW + DOUBLES + FLOATS + DECIMALS
TEXTS = of("string", "", " straße ", "ΟΔΟΣ İ ﬁ", "12", "1.5", None)
DATES = of("date", "2024-02-29", "1969-12-31", "0001-01-01")
TIMES = [("timestamp", "1969-12-31 23:59:58.5"), ("timestamp_ntz", "2024-03-10 02:30:00")]
FLAGS = of("boolean", "true", "false", None)
ONE_OF_EACH = [LONGS[1], NARROW[1], NARROW[4], DOUBLES[0], FLOATS[0], DECIMALS[0], DECIMALS[3]]
MIXED = [*ONE_OF_EACH, TEXTS[3], TEXTS[4], DATES[0], *TIMES, FLAGS[0], ("void", None)]
SPELLINGS = of(
    "string",
    *["1\r", "true\n", "2024-02-29\r", " -1.005 ", "1e2", "+7", "0x10", "1.", ".5", "1d", "inf"],
    *["nan", "2024", "2024-02", "2024-02-29 13", "2024-12-31T23:00:00-05:00", "2024-2-30", "300"],
)
TARGETS = ["tinyint", "int32", "bigint", "float", "double", "decimal(5,2)", "decimal(38,18)"]
TARGETS += ["boolean", "string", "date", "timestamp", "timestamp_ntz"]


def calls(names: str, *arguments: list[Argument]) -> Iterator[Case]:
    for name, *chosen in itertools.product(names.split(), *arguments):
        yield name, chosen


def cases() -> Iterator[Case]:
    for value, target in itertools.product(NUMBERS + DATES + TIMES + FLAGS + SPELLINGS, TARGETS):
        yield f"cast:{target}", [value]
    yield from calls("+ / = coalesce", MIXED, MIXED)
    yield from calls("- < greatest", MIXED[3:], MIXED[7:])
    for family in (LONGS + NARROW[:1], DOUBLES[:5], DECIMALS):
        yield from calls("- * % try_divide", family, family)
    yield from calls("negative abs floor ceil signum sqrt ln isnan", NUMBERS + TEXTS[3:5])
    yield from calls("exp log2 log10 log1p sin cos tan", DOUBLES[1:5])
    yield from calls("power atan2 <=> >= least", DOUBLES[:5], DOUBLES[:5])
    yield from calls("round", NUMBERS, of("constant", "1", "-1", "-400", "400"))
    yield from calls("length upper lower trim ltrim rtrim", [*TEXTS, DECIMALS[0], DATES[0]])
    yield from calls("concat instr contains startswith endswith", TEXTS[::2], TEXTS[3:] + TEXTS[:1])
    yield from calls("like", TEXTS[:3], of("string", "%", "_%ß_ ", "%\\%", ""))
    positions = of("int32", "0", "2", "-3", "100", None)
    yield from calls("substring", TEXTS[1:3], positions, positions)
    yield from calls("split_part", TEXTS[:3], of("string", " ", ""), positions)
    yield from calls("replace concat_ws", TEXTS[1::4], TEXTS[::5] + of("string", " "), TEXTS[3::2])
    yield from calls("repeat", TEXTS[:2], positions[:3])
    moments = DATES + TIMES + SPELLINGS[12:17]
    yield from calls("year quarter month dayofmonth dayofweek dayofyear to_date", moments)
    yield from calls("hour minute second to_timestamp", moments)
    yield from calls("unix_timestamp", DATES + TIMES)
    yield from calls("date_add date_sub add_months", DATES[:2] + TIMES, positions[2:])
    yield from calls("datediff", moments[::3], moments[::2])
    yield from calls("and or", FLAGS, FLAGS)
    yield from calls("array map", MIXED[::3], MIXED[1::3])


def departs(name: str, arguments: list[Argument]) -> bool:
    """Whether the manual's table of departures has the case."""
    kinds = [kind for kind, _ in arguments]
    text = arguments[0][1] or ""
    if name in ("/", "greatest"):
        return "string" in kinds
    if name == "+":
        return sorted(kinds) == ["bigint", "date"]
    if name == "cast:timestamp":
        return kinds[0] != "string" and len(text.partition(".")[0].replace(" ", "")) > 18
    if name in ("cast:float", "cast:double") and text == "1d":
        return True
    # The last digit differs, or Spark rounds a decimal to 34 digits.
    return (name, *(text for _, text in arguments)) in {
        ("cast:float", "2147483647"),
        ("cast:string", "5e-324"),
        ("ln", "3"),
        ("exp", "1"),
        ("power", "2.5", "2.5"),
        ("negative", DECIMALS[2][1]),
    }


def sql_of(name: str, arguments: list[Argument]) -> str:
    def operand(kind: str, text: str | None) -> str:
        if kind == "constant":
            return str(text)
        literal = "null" if text is None else json.dumps(text, ensure_ascii=False)
        return f"cast({literal} as {kind.replace('int32', 'int')})"

    operands = [operand(*argument) for argument in arguments]
    if name.startswith("cast:"):
        return f"cast({operands[0]} as {name[5:].replace('int32', 'int')})"
    if not name[0].isalpha() or name in ("and", "or"):
        return f"({operands[0]} {name} {operands[1]})"
    return f"{name}({', '.join(operands)})"


def answers(spark: Any, some: list[Case]) -> list[list[Any]]:
    """One query answers many cases, and is halved until each error stands alone."""
    texts = [sql_of(*case) for case in some]
    try:
        query = ", ".join(f"typeof({text}), cast({text} as string)" for text in texts)
        row = spark.sql(f"select {query}").first()
        return [list(row[i : i + 2]) for i in range(0, len(row), 2)]
    except Exception:
        if len(some) == 1:
            return [[]]
        return answers(spark, some[: len(some) // 2]) + answers(spark, some[len(some) // 2 :])


def main() -> None:
    builder = importlib.import_module("pyspark.sql").SparkSession.builder.master("local[1]")
    spark = builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    every = [case for case in cases() if not departs(*case)]
    for start in range(0, len(every), 8):
        some = every[start : start + 8]
        for case, answer in zip(some, answers(spark, some), strict=True):
            print(json.dumps([*case, *answer], ensure_ascii=False, separators=(",", ":")))


if __name__ == "__main__":
    main()
