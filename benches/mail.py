"""Measures tally beside bogofilter on the SpamAssassin public corpus.

Usage: mail.py TALLY CORPUS [BOXES]

CORPUS holds the five folders of `.txt` messages. BOXES is a folder of more mail to measure online:
pairs of NAME.ham.mbox.gz and NAME.spam.mbox.gz, whose messages have dates.
"""

import csv
import email.utils
import gzip
import io
import itertools
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

FOLDERS = ["easy-ham-1", "easy-ham-2", "hard-ham-1", "spam-1", "spam-2"]
# The others are needed to decode the body.
KEPT = re.compile(rb"(subject|content-type|content-transfer-encoding|mime-version):", re.I)

# The default of `tally filter`: a score above 0.95.
THRESHOLD = np.log(0.95 / 0.05)

# The order of a fit follows from its messages, and moves the figures on other mail by a third.
# So those are means of several fits, each without a few messages.
FITS = 8
LEFT_OUT = 3

RUNS = 5

Message = tuple[str, bytes]
Split = tuple[list[Message], list[Message]]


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
        self.classes = [f"--class={name}={home / name}" for name in ("ham", "spam")]
        for name in ("ham", "spam", "test"):
            shutil.rmtree(home / name, ignore_errors=True)
            # bogofilter reads nothing of a Maildir that lacks one of these.
            for part in ("cur", "new", "tmp"):
                (home / name / part).mkdir(parents=True)
        places = [("spam" if "spam" in folder else "ham", raw) for folder, raw in train]
        for index, (place, raw) in enumerate(places + [("test", raw) for _, raw in test]):
            (home / place / "cur" / f"{index:05}").write_bytes(raw)

    def train_ours(self) -> None:
        run(self.tally, "train", *self.classes, "-o", self.model)

    def train_theirs(self) -> None:
        shutil.rmtree(self.home / "words", ignore_errors=True)
        (self.home / "words").mkdir()
        run(*self.bogofilter, "-n", "-B", self.home / "ham")
        run(*self.bogofilter, "-s", "-B", self.home / "spam")

    def score_ours(self) -> list[float]:
        printed = run(self.tally, "predict", self.model, self.home / "test", "--log-odds")
        return [float(row["log_odds_spam"]) for row in csv.DictReader(io.StringIO(printed))]

    def score_theirs(self) -> list[float]:
        names = "\n".join(map(str, sorted((self.home / "test/cur").iterdir())))
        printed = run(*self.bogofilter, "-TT", "-b", stdin=names.encode() + b"\n")
        return [float(line.split()[-1]) for line in printed.splitlines()]


def figures(tally: str, home: Path, splits: list[Split]) -> list[float]:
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
        cells += [100 * (1 - roc_auc_score(is_spam, scores)), missed]
    is_called = np.array(ours) > THRESHOLD
    return [*cells, np.sum(is_called & ~is_spam), np.sum(~is_spam), np.mean(is_called[is_spam])]


def accuracy(tally: str, home: Path, runs: list[list[Split]]) -> str:
    means = np.mean([figures(tally, home, splits) for splits in runs], axis=0)
    return "{:.3f} | {:.0f} | {:.3f} | {:.0f} | {:.0f} of {:.0f} | {:.0%}".format(*means)


def at_threshold(log_odds: Any, is_spam: Any) -> str:
    is_called = log_odds > THRESHOLD
    lost = np.sum(is_called & ~is_spam)
    return f"{lost} of {np.sum(~is_spam)} | {np.mean(is_called[is_spam]):.0%}"


def online(tally: str, home: Path, mail: list[Message]) -> str:
    """Each filter scores each message and then learns it, in this order."""
    is_spam = np.array(["spam" in folder for folder, _ in mail])
    placed = [
        (folder, b"X-Place: %d\n" % at + re.sub(rb"\AFrom .*\n", b"", raw))
        for at, (folder, raw) in enumerate(mail)
    ]
    filters = Filters(tally, home, placed, [])
    held = home / "held.csv"
    options = ["--split=online", "--order=x-place", "--id=x-place", f"--predictions={held}"]
    run(tally, "cv", *filters.classes, *options)
    rows = sorted(csv.DictReader(held.open()), key=lambda row: int(row["x-place"]))
    with np.errstate(divide="ignore"):
        logs = np.log([[float(row["p_spam"]), float(row["p_ham"])] for row in rows]).clip(-999)
    ours = logs[:, 0] - logs[:, 1]

    shutil.rmtree(home / "words", ignore_errors=True)
    (home / "words").mkdir()
    theirs = []
    for at, (_, raw) in enumerate(mail):
        theirs.append(float(run(*filters.bogofilter, "-TT", stdin=raw)) if at else 0.52)
        run(*filters.bogofilter, "-s" if is_spam[at] else "-n", stdin=raw)
    own, other = (100 * (1 - roc_auc_score(is_spam, scores)) for scores in (ours, theirs))
    return f"{own:.3f} | {other:.3f} | {own / other:.2f} | {at_threshold(ours, is_spam)}"


def spamassassin(corpus: Path) -> list[Message]:
    return [
        (folder, path.read_bytes())
        for folder in FOLDERS
        for path in sorted((corpus / folder).glob("*.txt"))
    ]


def in_order(ham: Path) -> list[Message]:
    def date(message: Message) -> Any:
        return email.utils.parsedate_to_datetime(email.message_from_bytes(message[1])["date"])

    mail = []
    for name in ("ham", "spam"):
        box = gzip.decompress(ham.with_name(ham.name.replace(".ham.", f".{name}.")).read_bytes())
        mail += [(name, raw) for raw in re.split(rb"(?m)^From .*\n", box)[1:]]
    return sorted(mail, key=date)


def race(name: str, turns: int, *jobs: Callable[[], object]) -> None:
    """Each run takes the median of some turns."""
    times = np.zeros((RUNS, turns, len(jobs)))
    for place in np.ndindex(times.shape):
        start = time.perf_counter()
        jobs[place[-1]]()
        times[place] = 1e3 * (time.perf_counter() - start)
    ours, theirs = np.median(times, axis=1).T
    ratios = f"{min(ours / theirs):.2f}–{max(ours / theirs):.2f}"
    print(f"| {name} | {np.median(ours):.1f} | {np.median(theirs):.1f} | {ratios} |", flush=True)


def speed(tally: str, home: Path, mail: list[Message]) -> None:
    filters = Filters(tally, home, mail, mail)
    model, bogofilter = filters.model, filters.bogofilter
    message = sorted((raw for _, raw in mail), key=len)[len(mail) // 2]
    print("\n| Work | tally, ms | bogofilter, ms | Ratio |\n|---|--:|--:|--:|")
    race("Train on the corpus", 1, filters.train_ours, filters.train_theirs)
    race("Classify it", 1, filters.score_ours, filters.score_theirs)
    race(
        "Filter one message",
        41,
        lambda: run(tally, "filter", model, stdin=message),
        lambda: run(*bogofilter, "-p", stdin=message),
    )
    # A message that is known would be skipped.
    new = (message + b"\n%d\n" % number for number in itertools.count())
    race(
        "Learn one message",
        11,
        lambda: run(tally, "learn", model, "--class=spam=-", stdin=next(new)),
        lambda: run(*bogofilter, "-s", stdin=next(new)),
    )
    race(
        "Learn the corpus again, beside their first time",
        1,
        lambda: run(tally, "learn", model, *filters.classes),
        filters.train_theirs,
    )


def main(tally: str, corpus: Path, boxes: list[Path]) -> None:
    whole = spamassassin(corpus)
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
            print(f"| Folds{name} | {accuracy(tally, Path(home), [folds])} |")
            fits = [
                random.Random(seed).sample(first, len(first) - LEFT_OUT) for seed in range(FITS)
            ]
            others = [[(train, second)] for train in fits]
            print(f"| Other mail{name} | {accuracy(tally, Path(home), others)} |", flush=True)
        speed(tally, Path(home), whole)
        print("\n| Online | 1 − AUC, % | bogofilter | Ratio | Lost | Caught |")
        print("|---|--:|--:|--:|--:|--:|")
        streams = {ham.name.split(".")[0]: in_order(ham) for ham in boxes}
        for seed in range(3):
            streams[f"SpamAssassin, shuffle {seed}"] = random.Random(seed).sample(whole, len(whole))
        for name, mail in streams.items():
            print(f"| {name} | {online(tally, Path(home), mail)} |", flush=True)


if __name__ == "__main__":
    more = [ham for folder in sys.argv[3:] for ham in sorted(Path(folder).glob("*.ham.mbox.gz"))]
    main(sys.argv[1], Path(sys.argv[2]), more)
