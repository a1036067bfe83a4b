"""The process that trains for the page: `python -m lexbert.serving.job FOLDER`.

It reads its `Job` from the folder, trains there, and prints a line of JSON for each step or for an error. When nobody
reads those lines any more, it saves its state and ends, and a later process goes on from there.
"""

import json
import logging
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from filelock import FileLock

from ..corpora.examples import Example
from ..evaluation.comparison import compare, sentence_digest, trained_on
from ..hub.checkpoints import load_lexicon
from ..hub.standalone import save_lexicon
from ..lexicon_entries import Entry
from ..loading import load
from ..spans import Span
from ..text import UserError
from ..training.progress import Cancelled, Progress
from .refusals import as_json

JOB_FILE, OUTPUT, COMPARISON_FILE = "job.json", "model", "comparison.json"
SHOWN_EFFECTS = 100


class Job(TypedDict):
    arguments: dict[str, Any]  # of `lexbert.train.train`
    tables: NotRequired[dict[str, list[Entry]]]
    cue_types: NotRequired[list[str]]
    # With `start` among the arguments, the two models are compared on the reviews or, if there are none, on the texts.
    reviews: NotRequired[list[tuple[str, list[Span]]]]
    texts: NotRequired[list[str]]
    switches: NotRequired[bool]  # to the new model, without asking


def main(folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server
    logging.basicConfig(level=logging.INFO)
    server, sys.stdout = sys.stdout, sys.stderr

    def report(progress: Progress) -> None:
        try:
            print(json.dumps(progress._asdict()), file=server, flush=True)
        except OSError:
            raise Cancelled from None

    with FileLock(folder / "lock"), suppress(Cancelled):  # a process before this one may still be saving its state
        try:
            _run(json.loads((folder / JOB_FILE).read_bytes()), folder / OUTPUT, report)
        except (UserError, OSError) as error:
            print(json.dumps(as_json(error)), file=server, flush=True)
            raise


def _run(job: Job, output: Path, report: Any) -> None:
    from ..train import train  # the server imports this module too, and may have no need of torch

    tables = {name: [Entry(*entry) for entry in entries] for name, entries in job.get("tables", {}).items()}
    arguments: dict[str, Any] = {"lexicon": tables} | job["arguments"]
    train(output=output, resume=True, overwrite=True, on_progress=report, **arguments)
    if "cue_types" in job:
        lexicon = load_lexicon(output)[0]
        lexicon.use_cues(*job["cue_types"])
        save_lexicon(lexicon, output)
    if "start" in arguments and not job.get("switches"):
        report(Progress("Comparing"))
        (output / COMPARISON_FILE).write_text(json.dumps(_comparison(job, Path(arguments["start"]), output)), "ascii")


def _comparison(job: Job, old: Path, new: Path) -> dict[str, Any]:
    seen = trained_on(old) | trained_on(new)
    reviews = (Example(text, tuple(Span(*span) for span in spans)) for text, spans in job.get("reviews", ()))
    unseen = [review for review in reviews if sentence_digest(review) not in seen]
    examples = unseen or list(map(Example, job.get("texts", ())))
    report, effects = compare(load(old), load(new), dict(enumerate(examples, 1)), is_labelled=bool(unseen))
    return report | {"effects": [effect.to_json() for effect in effects[:SHOWN_EFFECTS]]}


if __name__ == "__main__":
    main(Path(sys.argv[1]))
