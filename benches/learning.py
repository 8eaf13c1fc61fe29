"""Measures `learn` in every order, beside one fit on the same rows.

Usage: learning.py TALLY FOLDER...

A folder holds pairs of tables or texts, as for corpora.py, or of mailboxes, as for mail.py. Every
fifth message of a mailbox is a test row. A shuffled quarter of the training rows is fitted first.
"""

import csv
import io
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import mail
import pandas as pd

# Each row that is learned alone rewrites the model, so the others of its class follow at once.
SINGLE_ROWS = 50
CORRECTIONS = 25

Figures = dict[str, tuple[float, float]]


class Model:
    """A model file, and the commands on rows. Those of mail have a column `message`."""

    def __init__(self, tally: str, home: Path) -> None:
        self.tally = tally
        self.home = home
        self.path = home / "model.tally"

    def source(self, rows: Any, has_labels: bool = True) -> list[object]:
        if "message" not in rows:
            rows.to_csv(self.home / "rows.csv", index=False)
            return [self.home / "rows.csv", "--header", *(["--label=1"] if has_labels else [])]
        envelope = b"From bench@example.org Mon Jan  1 00:00:00 2024\n"
        for label, own in rows.groupby("label"):
            (self.home / label).write_bytes(b"".join(envelope + raw for raw in own.message))
        return [f"--class={label}={self.home / label}" for label in sorted(set(rows.label))]

    def train(self, rows: Any, *options: str) -> "Model":
        mail.run(self.tally, "train", *self.source(rows), "-o", self.path, *options)
        return self

    def learn(self, *batches: Any) -> "Model":
        for rows in filter(len, batches):
            mail.run(self.tally, "learn", self.path, *self.source(rows))
        return self

    def copy(self) -> "Model":
        other = Model(self.tally, Path(tempfile.mkdtemp(dir=self.home)))
        shutil.copy(self.path, other.path)
        return other

    def accuracy(self, rows: Any) -> float:
        printed = mail.run(self.tally, "evaluate", self.path, *self.source(rows), "--json")
        return 100 * float(json.loads(printed)["accuracy"])

    def mistakes(self, rows: Any) -> Any:
        # The answers for mail come class by class.
        rows = rows.sort_values("label", kind="stable")
        printed = mail.run(self.tally, "predict", self.path, *self.source(rows, has_labels=False))
        answers = [row["prediction"].lower() for row in csv.DictReader(io.StringIO(printed))]
        return rows[rows.label.str.lower() != answers].sort_index()


def one_by_one(rows: Any) -> Iterator[Any]:
    return (rows[at : at + 1] for at in range(len(rows)))


def corrected(model: Model, test: Any) -> float:
    """The percentage of wrong answers that are right after one `learn`, one after another."""
    is_right = []
    for row in one_by_one(model.mistakes(test)[:CORRECTIONS]):
        if len(model.mistakes(row)):
            is_right.append(model.learn(row).mistakes(row).empty)
    return 100 * sum(is_right) / len(is_right) if is_right else float("nan")


def of_one_class(start: Model, first: Any, rest: Any, test: Any, label: str) -> Figures:
    other = start.copy()
    own = rest[rest.label == label]
    of_one_fit = other.train(pd.concat([first, own])).accuracy(test)
    at_once = start.copy().learn(own)
    singly = start.copy().learn(*one_by_one(own[:SINGLE_ROWS]), own[SINGLE_ROWS:])
    figures = {
        "one class at once | one fit": (at_once.accuracy(test), of_one_fit),
        "one class row by row | one fit": (singly.accuracy(test), of_one_fit),
        "corrected, after one class": (corrected(at_once, test), float("nan")),
    }
    train = pd.concat([first, rest])
    other.train(first[first.label != label])
    other.learn(rest[rest.label != label], train[train.label == label])
    late = other.accuracy(test)
    figures["a new class | plain"] = (late, other.train(train, "--plain").accuracy(test))
    return figures


def measure(tally: str, train: Any, test: Any) -> Any:
    with tempfile.TemporaryDirectory() as home:
        train = train.sample(frac=1, random_state=0)
        first, rest = train[: len(train) // 4], train[len(train) // 4 :]
        start = Model(tally, Path(home)).train(first)
        of_one_fit = start.copy().train(train).accuracy(test)
        in_turn = start.copy().learn(*(own for _, own in rest.groupby("label")))
        figures = [
            {
                "shuffled | one fit": (start.copy().learn(rest).accuracy(test), of_one_fit),
                "class after class | before": (in_turn.accuracy(test), start.accuracy(test)),
                "corrected": (corrected(start.copy(), test), float("nan")),
            }
        ]
        # Figures for one class are means for the commonest and the rarest.
        for label in train.label.value_counts().index[[0, -1]]:
            figures.append(of_one_class(start, first, rest, test, label))
            if "message" in train:
                model = start.copy().train(train[train.label == label])
                model.learn(train[train.label != label])
                figures[-1]["one class first | one fit"] = (model.accuracy(test), of_one_fit)
    frames = [pd.DataFrame(own, index=["learned", "beside"]).T for own in figures]
    return pd.concat(frames).groupby(level=0, sort=False).mean()


def pairs(folder: Path) -> dict[str, list[Any]]:
    found = {}
    for path in sorted(folder.glob("*.train.csv*")):
        test = path.with_name(path.name.replace(".train.", ".test."))
        tables = [pd.read_csv(own, dtype=str, keep_default_na=False) for own in (path, test)]
        labelled = [own.rename(columns={own.columns[0]: "label"}) for own in tables]
        found[path.name.split(".")[0]] = labelled
    for path in sorted(folder.glob("*.ham.mbox.gz")):
        rows = pd.DataFrame(mail.in_order(path), columns=["label", "message"])
        found[path.name.split(".")[0]] = [rows[rows.index % 5 > 0], rows[::5]]
    return found


def main(tally: str, folder: Path) -> None:
    sets = pairs(folder)
    with ThreadPoolExecutor(2) as pool:
        measured = pool.map(lambda pair: measure(tally, *pair), sets.values())
        results = dict(zip(sets, measured, strict=True))
    results[f"mean of {folder.name}"] = pd.concat(results).groupby(level=1, sort=False).mean()
    for name, figures in results.items():
        print(f"\n{name}\n{figures.round(2).to_string(na_rep='')}", flush=True)


if __name__ == "__main__":
    for folder in sys.argv[2:]:
        main(sys.argv[1], Path(folder))
