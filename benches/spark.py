"""Runs the manual's recipe for Spark in local mode, and checks it against one `train`.

Usage: spark.py TALLY [FILE...]

Each FILE is a CSV file with a header and the label first, gzipped or not. Without any, it takes
those of `data`.
"""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
from pyspark.sql import SparkSession

ROOT = Path(__file__).parent.parent
SHARDS = 8
# Gaussian moments are added in another order.
ROUNDING = 1e-9


def recipe() -> Any:
    """The function that the manual defines, so that what is checked is what is shown."""
    code = (ROOT / "docs/command.md").read_text().split("```python\n")[1].split("```")[0]
    names: dict[str, Any] = {}
    exec(code, names)
    return names["train_on_spark"]


def tally(*words: object) -> str:
    command = ["tally", *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def compare(spark: Any, table: Any, home: Path, options: str) -> tuple[float, float, float]:
    """The accuracy of one fit and of the shards on every fifth row, and their widest gap."""
    is_test = table.index % 5 == 0
    train, test = table[~is_test], table[is_test]
    train.to_csv(home / "train.csv", index=False)
    test.to_csv(home / "test.csv", index=False)
    for shard in range(SHARDS):
        train[shard::SHARDS].to_csv(home / f"shard{shard}.csv", index=False)
    tally("train", home / "train.csv", *options.split(), "-o", home / "one.tally")
    (home / "spark.tally").write_bytes(recipe()(spark, f"{home}/shard*.csv", options))
    one, merged = (
        pd.read_csv(io.StringIO(tally("predict", home / model, home / "test.csv")), dtype=str)
        for model in ("one.tally", "spark.tally")
    )
    if list(one.columns) != list(merged.columns):
        sys.exit("The two models have other classes.")
    gaps = one.iloc[:, 1:].astype(float) - merged.iloc[:, 1:].astype(float)
    labels = test.iloc[:, 0].to_numpy()
    right = [100 * float((own["prediction"] == labels).mean()) for own in (one, merged)]
    return right[0], right[1], float(gaps.abs().to_numpy().max())


def main(program: Path, files: list[Path]) -> None:
    os.environ["PATH"] = f"{program.resolve().parent}{os.pathsep}{os.environ['PATH']}"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    local = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false")
    loopback = local.config("spark.driver.host", "127.0.0.1")
    spark = loopback.config("spark.driver.bindAddress", "127.0.0.1").getOrCreate()
    print(f"Spark {spark.version}, {SHARDS} shards\n")
    print("| File | Model | Accuracy: one fit | Spark | Widest gap in probability |")
    print("|---|---|--:|--:|--:|")
    for file in files:
        table = pd.read_csv(file, dtype=str, keep_default_na=False)
        for model, options in (("plain", "--label 1 --plain"), ("refined", "--label 1")):
            with tempfile.TemporaryDirectory() as home:
                one, merged, gap = compare(spark, table, Path(home), options)
            print(f"| {file.name} | {model} | {one:.1f} | {merged:.1f} | {gap:.1e} |", flush=True)
            if model == "plain" and gap > ROUNDING:
                sys.exit("The plain model of the shards is not that of one fit.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [*map(Path, sys.argv[2:])] or sorted(ROOT.glob("data/*.csv")))
