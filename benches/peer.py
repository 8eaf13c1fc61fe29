"""Times scikit-learn on a workload that the Rust benchmark has written, and prints JSON."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import polars as pl
import sklearn
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from threadpoolctl import threadpool_info

T = TypeVar("T")
Run = tuple[float, float, list[int]]

MODELS: dict[str, Any] = {
    "bernoulli": naive_bayes.BernoulliNB,
    "gaussian": naive_bayes.GaussianNB,
    "multinomial": naive_bayes.MultinomialNB,
    "complement": naive_bayes.ComplementNB,
    "categorical": naive_bayes.CategoricalNB,
}


def best(work: Callable[[], T]) -> tuple[float, T]:
    """The best time of three tries, or of five quick ones, and the result."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if len(times) == 5 or (len(times) >= 3 and sum(times) > 1):
            return min(times), result


def load(folder: Path, name: str) -> NDArray[np.float64]:
    return np.fromfile(folder / name, dtype=np.float64)


def fit_and_predict(family: str, records: Any, folder: Path) -> Run:
    labels = load(folder, "labels").astype(np.int64)
    fit, model = best(lambda: MODELS[family]().fit(records, labels))
    predict, answers = best(lambda: model.predict(records))
    return fit, predict, answers.tolist()


def dense(folder: Path, family: str, layout: str) -> Run:
    records: Any = load(folder, "values").reshape(len(load(folder, "labels")), -1)
    if layout == "f32":
        records = records.astype(np.float32)
    elif layout == "column-major":
        records = np.asfortranarray(records)
    return fit_and_predict(family, records, folder)


def sparse(folder: Path, family: str, width: str) -> Run:
    columns, starts = (load(folder, name).astype(np.int32) for name in ("columns", "starts"))
    shape = (len(starts) - 1, int(width))
    records = csr_matrix((load(folder, "values"), columns, starts), shape=shape)
    return fit_and_predict(family, records, folder)


def text(path: Path) -> Run:
    messages = path.read_text(encoding="utf-8").split("\n")
    fit, rows = best(lambda: CountVectorizer().fit_transform(messages))
    return fit, 0.0, (rows @ np.arange(1, rows.shape[1] + 1)).tolist()


def csv(path: Path) -> Run:
    def train(engine: Any) -> tuple[Any, Any]:
        table = pd.read_csv(path, engine=engine)
        records, labels = table.iloc[:, 1:].to_numpy(), table.iloc[:, 0].to_numpy()
        return naive_bayes.BernoulliNB().fit(records, labels), records

    def train_on_polars() -> tuple[Any, Any]:
        header = pl.read_csv(path, n_rows=0).columns
        table = pl.read_csv(path, schema=dict.fromkeys(header, pl.Float64))
        records, labels = table[:, 1:].to_numpy(), table[:, 0].to_numpy().astype(np.int64)
        return naive_bayes.BernoulliNB().fit(records, labels), records

    tries = best(lambda: train("c")), best(lambda: train("pyarrow")), best(train_on_polars)
    fit, (model, records) = min(tries, key=lambda timed: timed[0])
    return fit, 0.0, model.predict(records).tolist()


def mixed(path: Path) -> Run:
    def train() -> tuple[Any, Any]:
        header = pl.read_csv(path, n_rows=0).columns
        numbers = [name for name in header if name.startswith("n")]
        schema = {name: pl.Float64 if name in numbers else pl.Categorical for name in header}
        table = pl.read_csv(path, schema=schema)
        codes = table.drop(numbers).select(pl.all().to_physical()).to_numpy()
        gaussian = naive_bayes.GaussianNB().fit(table[numbers].to_numpy(), codes[:, 0])
        return gaussian, naive_bayes.CategoricalNB().fit(codes[:, 1:], codes[:, 0])

    return best(train)[0], 0.0, []


def versions() -> str:
    blas = {
        f"{pool['internal_api']} ({pool['architecture']}, {pool['num_threads']} threads)"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    packages = f"scikit-learn {sklearn.__version__}, NumPy {np.__version__}"
    packages += f", pandas {pd.__version__}, polars {pl.__version__}"
    return f"{packages}, {', '.join(sorted(blas))}."


def main(task: str, *arguments: str) -> None:
    if task == "versions":
        print(versions())
        return
    tasks: dict[str, Callable[..., Run]] = {
        "dense": dense,
        "sparse": sparse,
        "text": text,
        "csv": csv,
        "mixed": mixed,
    }
    fit, predict, answers = tasks[task](Path(arguments[0]), *arguments[1:])
    print(json.dumps({"fit": fit, "predict": predict, "answers": answers}))


if __name__ == "__main__":
    main(*sys.argv[1:])
