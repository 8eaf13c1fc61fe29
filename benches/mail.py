"""Measures tally beside bogofilter on the SpamAssassin public corpus.

Usage: mail.py TALLY CORPUS, where CORPUS holds the five folders of `.txt` messages.
"""

import csv
import io
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

FOLDERS = ["easy-ham-1", "easy-ham-2", "hard-ham-1", "spam-1", "spam-2"]
# The others are needed to decode the body.
KEPT = re.compile(rb"(subject|content-type|content-transfer-encoding|mime-version):", re.I)

Message = tuple[str, bytes]


def run(*command: object, stdin: bytes = b"") -> str:
    done = subprocess.run([str(word) for word in command], input=stdin, capture_output=True)
    # bogofilter's status is its verdict.
    if done.returncode > (2 if command[0] == "bogofilter" else 0):
        sys.exit(done.stderr.decode())
    return done.stdout.decode(errors="replace")


def subject_and_body(message: bytes) -> bytes:
    head, _, body = message.partition(b"\n\n")
    fields = re.split(rb"\n(?![ \t])", head)
    return b"\n".join(field for field in fields if KEPT.match(field)) + b"\n\n" + body


class Filters:
    """Both filters, on folders with a message in each file."""

    def __init__(self, tally: str, home: Path, train: list[Message], test: list[Message]) -> None:
        self.tally, self.home, self.model = tally, home, home / "mail.tally"
        self.bogofilter = ("bogofilter", "-C", "-d", home / "words")
        for name in ("ham", "spam", "test"):
            shutil.rmtree(home / name, ignore_errors=True)
            (home / name).mkdir()
        places = [("spam" if "spam" in folder else "ham", raw) for folder, raw in train]
        for index, (place, raw) in enumerate(places + [("test", raw) for _, raw in test]):
            (home / place / f"{index:05}").write_bytes(raw)

    def train_ours(self) -> None:
        classes = [f"--class={name}={self.home / name}" for name in ("ham", "spam")]
        run(self.tally, "train", *classes, "-o", self.model)

    def train_theirs(self) -> None:
        shutil.rmtree(self.home / "words", ignore_errors=True)
        (self.home / "words").mkdir()
        run(*self.bogofilter, "-n", "-B", self.home / "ham")
        run(*self.bogofilter, "-s", "-B", self.home / "spam")

    def score_ours(self) -> list[float]:
        printed = run(self.tally, "predict", self.model, self.home / "test", "--log-odds")
        return [float(row["log_odds_spam"]) for row in csv.DictReader(io.StringIO(printed))]

    def score_theirs(self) -> list[float]:
        names = "\n".join(map(str, sorted((self.home / "test").iterdir())))
        printed = run(*self.bogofilter, "-TT", "-b", stdin=names.encode() + b"\n")
        return [float(line.split()[-1]) for line in printed.splitlines()]


def accuracy(tally: str, home: Path, splits: list[tuple[list[Message], list[Message]]]) -> str:
    is_spam = np.array(["spam" in folder for _, test in splits for folder, _ in test])
    ours: list[float] = []
    theirs: list[float] = []
    for train, test in splits:
        filters = Filters(tally, home, train, test)
        filters.train_ours()
        filters.train_theirs()
        ours += filters.score_ours()
        theirs += filters.score_theirs()
    cells = []
    for scores in (np.array(ours), np.array(theirs)):
        ham = np.sort(scores[~is_spam])[::-1]
        missed = np.sum(scores[is_spam] <= ham[len(ham) // 1000])
        cells.append(f"{100 * (1 - roc_auc_score(is_spam, scores)):.3f} | {missed}")
    # The filter's default: a score above 0.88.
    is_called = np.array(ours) > np.log(0.88 / 0.12)
    lost, caught = np.sum(is_called & ~is_spam), np.mean(is_called[is_spam])
    return f"{' | '.join(cells)} | {lost} of {np.sum(~is_spam)} | {caught:.0%}"


def race(name: str, turns: int, *jobs: Callable[[], object]) -> None:
    times = np.zeros((turns, len(jobs)))
    for turn, job in np.ndindex(times.shape):
        start = time.perf_counter()
        jobs[job]()
        times[turn, job] = time.perf_counter() - start
    ours, theirs = np.median(times, axis=0)
    print(f"| {name} | {1e3 * ours:.1f} | {1e3 * theirs:.1f} | {ours / theirs:.2f} |")


def speed(tally: str, home: Path, mail: list[Message]) -> None:
    filters = Filters(tally, home, mail, mail)
    model, bogofilter = filters.model, filters.bogofilter
    message = sorted((raw for _, raw in mail), key=len)[len(mail) // 2]
    print("\n| Work | tally, ms | bogofilter, ms | Ratio |\n|---|--:|--:|--:|")
    race("Train on the corpus", 3, filters.train_ours, filters.train_theirs)
    race("Classify it", 3, filters.score_ours, filters.score_theirs)
    race(
        "Filter one message",
        101,
        lambda: run(tally, "filter", model, stdin=message),
        lambda: run(*bogofilter, "-p", stdin=message),
    )
    race(
        "Learn one message",
        21,
        lambda: run(tally, "learn", model, "--class=spam=-", stdin=message),
        lambda: run(*bogofilter, "-s", stdin=message),
    )


def main(tally: str, corpus: Path) -> None:
    whole = [
        (folder, path.read_bytes())
        for folder in FOLDERS
        for path in sorted((corpus / folder).glob("*.txt"))
    ]
    bare = [(folder, subject_and_body(raw)) for folder, raw in whole]
    print("| Split | 1 − AUC, % | Missed | bogofilter: 1 − AUC, % | Missed | Lost | Caught |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as home:
        for name, mail in (("", whole), (", subject and body", bare)):
            folds = [
                ([one for at, one in enumerate(mail) if at % 10 != fold], mail[fold::10])
                for fold in range(10)
            ]
            first, second = ([one for one in mail if one[0].endswith(end)] for end in "12")
            print(f"| Folds{name} | {accuracy(tally, Path(home), folds)} |")
            print(
                f"| Other mail{name} | {accuracy(tally, Path(home), [(first, second)])} |",
                flush=True,
            )
        speed(tally, Path(home), whole)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
