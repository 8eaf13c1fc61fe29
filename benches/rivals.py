"""The peers of the refined model, each with its defaults but for what is set here.

Usage: rivals.py TRAIN TEST prints the seconds that each takes to predict in five runs, as JSON.
BENCH_SKIP lists peers to leave out, such as EBM, which takes minutes to fit.
"""

import json
import os
import pickle
import re
import sys
import tempfile
import timeit
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import fasttext
import numpy as np
import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier
from lightgbm import LGBMClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

RUNS = 5
THREADS = len(os.sched_getaffinity(0))


class Rival(ABC):
    """Its tables are of strings, with the label first."""

    name: str

    @abstractmethod
    def fit(self, train: Any) -> None: ...

    @abstractmethod
    def records(self, table: Any) -> Any: ...

    @abstractmethod
    def predict(self, records: Any) -> Any: ...

    @abstractmethod
    def size(self) -> int: ...

    def scores(self, test: Any) -> dict[str, float]:
        labels = self.predict(self.records(test))
        return {"accuracy": 100 * float(np.mean(labels == test.iloc[:, 0].to_numpy()))}


class Estimator(Rival):
    def __init__(self, name: str, model: Any) -> None:
        self.name = name
        self.model = model

    def fit(self, train: Any) -> None:
        self.model.fit(self.records(train), train.iloc[:, 0].to_numpy(dtype=str))

    def records(self, table: Any) -> Any:
        return table["text"].tolist()

    def predict(self, records: Any) -> Any:
        return self.model.predict(records)

    def size(self) -> int:
        return len(pickle.dumps(self.model))


class OnTable(Estimator):
    """Reading the cells as numbers and categories is in no time."""

    def __init__(self, name: str, model: Any, train: Any) -> None:
        super().__init__(name, model)
        self.types: dict[str, Any] = {}
        for column in train.columns[1:]:
            values = train[column][train[column] != ""]
            is_number = pd.to_numeric(values, errors="coerce").notna().all()
            self.types[column] = float if is_number else pd.CategoricalDtype(values.unique())
        self.typed: dict[int, Any] = {}
        self.typed[id(train)] = self.records(train)

    def records(self, table: Any) -> Any:
        if id(table) in self.typed:
            return self.typed[id(table)]
        return table.iloc[:, 1:].replace("", None).astype(self.types)

    def scores(self, test: Any) -> dict[str, float]:
        probabilities = self.model.predict_proba(self.records(test))
        loss = log_loss(test.iloc[:, 0], probabilities, labels=self.model.classes_)
        return {**super().scores(test), "log loss": loss}


class FastText(Rival):
    """With 25 epochs, a rate of 1 and pairs of words, as its tutorial advises."""

    name = "fastText"

    @staticmethod
    def line(text: str) -> str:
        return " ".join(re.sub(r"([.!?,'/()\"])", r" \1 ", text.lower()).split()) + "\n"

    def fit(self, train: Any) -> None:
        with tempfile.NamedTemporaryFile("w") as file:
            for label, text in train.itertuples(index=False):
                file.write(f"__label__{label} {self.line(text)}")
            file.flush()
            self.model = fasttext.train_supervised(
                file.name, epoch=25, lr=1.0, wordNgrams=2, thread=THREADS, verbose=0
            )

    def records(self, table: Any) -> Any:
        return table["text"].tolist()

    def predict(self, records: Any) -> Any:
        lines = [self.line(text) for text in records]
        labels, _ = self.model.f.multilinePredict(lines, 1, 0.0, "strict")
        return np.array([first.removeprefix("__label__") for first, *_ in labels])

    def size(self) -> int:
        with tempfile.NamedTemporaryFile() as file:
            self.model.save_model(file.name)
            return Path(file.name).stat().st_size


def of(train: Any) -> list[Rival]:
    if list(train.columns[1:]) == ["text"]:
        words = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2))
        rivals = [Estimator("SVM", make_pipeline(words, LinearSVC())), FastText()]
    else:
        # In one process, so that its processor time is counted. Its default 14 bags take hours.
        boosting = ExplainableBoostingClassifier(n_jobs=1, outer_bags=1)
        trees = LGBMClassifier(n_jobs=THREADS, verbose=-1)
        rivals = [OnTable("LightGBM", trees, train), OnTable("EBM", boosting, train)]
    return [rival for rival in rivals if rival.name not in os.environ.get("BENCH_SKIP", "")]


def read(path: Path) -> Any:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def seconds_to_predict(rival: Rival, test: Any) -> float:
    records = rival.records(test)
    return min(timeit.repeat(lambda: rival.predict(records), number=1, repeat=3))


def main(train: Any, test: Any) -> None:
    seconds = {}
    for rival in of(train):
        rival.fit(train)
        seconds[rival.name] = [seconds_to_predict(rival, test) for _ in range(RUNS)]
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(read(Path(sys.argv[1])), read(Path(sys.argv[2])))
