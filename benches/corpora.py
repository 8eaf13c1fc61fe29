"""Measures the refined model beside its peers, on a folder of public data.

Usage: corpora.py TALLY [FOLDER]

FOLDER holds pairs of NAME.train.csv and NAME.test.csv, gzipped or not, with the label first. A pair
whose other column is named `text` is a text. A CSV file without a pair is validated on five
interleaved folds, whole and with cells left blank. Without FOLDER, the table is of ten million
generated rows.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rivals

Row = dict[str, float]
FOLDS = 5
SHARDS = 8
TURNS = 5


class Tally:
    """The command, with its models and files in a folder of their own."""

    def __init__(self, program: str, home: Path) -> None:
        self.program = program
        self.home = home
        self.model = home / "model.tally"

    def run(self, *words: object) -> str:
        command = [self.program, *map(str, words)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def saved(self, table: Any, name: str) -> Path:
        table.to_csv(self.home / name, index=False)
        return self.home / name

    def train(self, table: Any, *options: object) -> Row:
        file = self.saved(table, "train.csv")
        command = ["train", file, "--label", "1", "-o", self.model, *options]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        # A child of this process would start with its memory, so GNU time takes the peak.
        peak = self.home / "peak"
        timed = ["time", "-f", "%M", "-o", peak, self.program, *command]
        subprocess.run(list(map(str, timed)), check=True, capture_output=True)
        return {
            "fit, CPU s": sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before,
            "peak, MB": int(peak.read_text()) / 1024,
            "file, MB": self.model.stat().st_size / 1e6,
        }

    def scores(self, table: Any) -> Row:
        file = self.saved(table, "test.csv")
        scores = json.loads(self.run("evaluate", self.model, file, "--json"))
        return {"accuracy": 100 * scores["accuracy"], "log loss": scores["log_loss"]}


def seconds(work: Callable[[], object], clock: Callable[[], float]) -> float:
    start = clock()
    work()
    return clock() - start


def measure_rival(rival: rivals.Rival, train: Any, test: Any) -> Row:
    fit = seconds(lambda: rival.fit(train), time.process_time)
    predict = 1e3 * rivals.seconds_to_predict(rival, test)
    cost = {"fit, CPU s": fit, "file, MB": rival.size() / 1e6, "predict, ms": predict}
    return {**rival.scores(test), **cost}


def merge_shards(tally: Tally, train: Any) -> None:
    shards = [tally.home / f"shard{shard}.tally" for shard in range(SHARDS)]
    for shard, path in enumerate(shards):
        tally.train(train[shard::SHARDS], *(["--like", shards[0]] if shard else []))
        tally.model.rename(path)
    tally.run("merge", *shards, "-o", tally.model)


def measure_pair(tally: Tally, train: Any, test: Any) -> dict[str, Row]:
    cost = tally.train(train)
    rows = {"refined": {**tally.scores(test), **cost}}
    shuffled = train.sample(frac=1, random_state=0)
    quarter = len(train) // 4
    tally.train(shuffled[:quarter])
    tally.run("learn", tally.model, tally.saved(shuffled[quarter:], "rest.csv"))
    rows["a quarter fitted, the rest learned"] = tally.scores(test)
    merge_shards(tally, shuffled)
    rows[f"{SHARDS} merged shards"] = tally.scores(test)
    for rival in rivals.of(train):
        rows[rival.name] = measure_rival(rival, train, test)
    return rows


def race_to_fit(tally: Tally, train: Any) -> str:
    """Our processor time over that of the first peer, in turns."""
    rival = rivals.of(train)[0]
    ours, theirs = np.zeros((2, TURNS))
    for turn in range(TURNS):
        ours[turn] = tally.train(train)["fit, CPU s"]
        theirs[turn] = seconds(lambda: rival.fit(train), time.process_time)
    ratios = ours / theirs
    medians = f"{np.median(ours):.2f} / {np.median(theirs):.2f} s"
    return f"fit over {rival.name}'s: {ratios.min():.2f}–{ratios.max():.2f} ({medians})"


def blanked(table: Any, share: float) -> Any:
    is_blank = np.random.default_rng(0).random(table.shape) < share
    is_blank[:, 0] = False
    return table.mask(is_blank, "")


def measure_folds(tally: Tally, table: Any) -> dict[str, Row]:
    folds: dict[str, list[Row]] = {}
    for fold in range(FOLDS):
        is_held_out = np.arange(len(table)) % FOLDS == fold
        train, test = table[~is_held_out], table[is_held_out]
        rows = {}
        for name, options in (("refined", []), ("plain binned", ["--model=binned"])):
            cost = tally.train(train, *options)
            rows[name] = {**tally.scores(test), **cost}
            for share in (0.5, 0.8):
                rows[f"{name}, {share:.0%} blank"] = tally.scores(blanked(test, share))
        for rival in rivals.of(train):
            rows[rival.name] = measure_rival(rival, train, test)
        for name, row in rows.items():
            folds.setdefault(name, []).append(row)
    return {name: dict(pd.DataFrame(rows).mean()) for name, rows in folds.items()}


def generated(rows: int, seed: int) -> Any:
    """Eight numbers and four categories. The label depends on half of them, partly in pairs."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(8, rows)).round(3)
    categories = random.integers(20, size=(4, rows))
    log_odds = numbers[0] + numbers[1] * numbers[2] + np.sin(3 * numbers[3])
    log_odds += categories[0] % 3 == categories[1] % 3
    names = [f"c{category}" for category in range(20)]
    columns = {"label": np.where(log_odds > random.logistic(size=rows), "yes", "no")}
    for index, values in enumerate(numbers):
        columns[f"number{index}"] = values
    for index, codes in enumerate(categories):
        columns[f"category{index}"] = pd.Categorical.from_codes(codes, names)
    return pd.DataFrame(columns)


def measure_generated(program: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        tally = Tally(program, Path(home))
        cost = tally.train(generated(10_000_000, seed=0))
        print(pd.Series({**tally.scores(generated(100_000, seed=1)), **cost}).round(3).to_string())


def main(program: str, folder: Path) -> None:
    results = {}
    with tempfile.TemporaryDirectory() as home:
        tally = Tally(program, Path(home))
        for path in sorted(folder.glob("*.csv*")):
            name, part, *_ = path.name.split(".")
            if part == "train":
                test = path.with_name(path.name.replace(".train.", ".test."))
                rows = measure_pair(tally, rivals.read(path), rivals.read(test))
            elif part == "csv" and name != "baselines":
                rows = measure_folds(tally, rivals.read(path))
            else:
                continue
            results[name] = pd.DataFrame(rows).T
            print(f"\n{name}\n{results[name].round(3).to_string(na_rep='')}", flush=True)
            if part == "train":
                print(race_to_fit(tally, rivals.read(path)), flush=True)
    means = pd.concat(results).groupby(level=1, sort=False).mean()
    print(f"\nmean\n{means.round(3).to_string(na_rep='')}")
    if "LightGBM" in means.index:
        fits = pd.DataFrame({name: rows["fit, CPU s"] for name, rows in results.items()}).T
        ratios = fits["refined"] / fits["LightGBM"]
        print(f"\nfit over LightGBM's: median {ratios.median():.2f}, largest {ratios.max():.2f}")


if __name__ == "__main__":
    if len(sys.argv) > 2:
        main(sys.argv[1], Path(sys.argv[2]))
    else:
        measure_generated(sys.argv[1])
