"""Measures a filter that is left learning, under several limits on its words.

Usage: years.py TALLY CORPUS BOXES

The arguments are those of mail.py. The mailboxes follow one another, so the mail changes as it does
over years. Each day's messages are scored, and then learned.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

import mail
import numpy as np
from sklearn.metrics import roc_auc_score

MESSAGES_A_DAY = 50
FIRST_DAYS = 4
# The first is never reached, and the second is the default.
LIMITS = [1 << 30, 1 << 19, 1 << 17, 1 << 15]


def with_limit(tally: str, model: Path, limit: int) -> None:
    saved = model.with_suffix(".json")
    mail.run(tally, "merge", model, "-o", saved)
    content = json.loads(saved.read_text())
    content["model"]["robinson"]["learned"]["most_words"] = limit
    saved.write_text(json.dumps(content))
    mail.run(tally, "merge", saved, "-o", model)


def measure(tally: str, home: Path, stream: list[mail.Message], limit: int) -> str:
    first = FIRST_DAYS * MESSAGES_A_DAY
    filters = mail.Filters(tally, home, stream[:first], [])
    filters.train_ours()
    with_limit(tally, filters.model, limit)
    scores: list[float] = []
    for start in range(first, len(stream), MESSAGES_A_DAY):
        day = stream[start : start + MESSAGES_A_DAY]
        filters = mail.Filters(tally, home, day, day)
        scores += filters.score_ours()
        mail.run(tally, "learn", filters.model, *filters.classes)
    is_spam = np.array(["spam" in folder for folder, _ in stream[first:]])
    megabytes = filters.model.stat().st_size / 1e6
    error = 100 * (1 - roc_auc_score(is_spam, scores))
    return f"{megabytes:.1f} | {error:.3f} | {mail.at_threshold(np.array(scores), is_spam)}"


def main(tally: str, corpus: Path, boxes: Path) -> None:
    stream = [one for ham in sorted(boxes.glob("*.ham.mbox.gz")) for one in mail.in_order(ham)]
    whole = mail.spamassassin(corpus)
    stream += random.Random(0).sample(whole, len(whole))
    print("| Most words | File, MB | 1 − AUC, % | Lost | Caught |\n|--:|--:|--:|--:|--:|")
    for limit in LIMITS:
        with tempfile.TemporaryDirectory() as home:
            print(f"| {limit:,} | {measure(tally, Path(home), stream, limit)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
