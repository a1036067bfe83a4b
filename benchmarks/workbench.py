"""How soon the workbench answers for a large collection, and how many rows an edit retags.

    python benchmarks/workbench.py MODEL [--rows 100000] [--keep FOLDER]

MODEL is a small checkpoint for e-commerce titles. The collection repeats the training titles, each with a number that
makes it distinct. A real server runs on a copy of the model. With --keep, a second run need not tag them again.
"""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

import httpx2
from timing import command_line, examples, print_header, print_row, processor

REPEATS, REVIEWS = 20, 400
EDITS = [("连衣裙", "HC", "block"), ("包邮", "HP", "force")]

Call = Callable[..., Any]


@contextmanager
def served(model: Path) -> Iterator[Call]:
    command = [sys.executable, "-m", "lexbert", "serve", str(model), "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | {"LEXBERT_TOKEN": ""}) as server:
        try:
            url = next(found[0] for line in server.stderr or () if (found := re.search(r"http://\S+", line)))
            with httpx2.Client(base_url=url, timeout=None, trust_env=False) as client:
                yield lambda method, path, **more: client.request(method, path, **more).raise_for_status()
        finally:
            server.terminate()


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def collections(call: Call) -> list[dict[str, Any]]:
    return list(call("GET", "workspace").json()["collections"])


def wait(call: Call, share_left: float = 0) -> None:
    while any(each["stale"] > share_left * each["size"] for each in collections(call)):
        time.sleep(0.2)


def request_times(call: Call, is_tagged: bool) -> dict[str, str]:
    """The median of each, and the slowest."""
    [collection] = collections(call)
    base, last = f"collections/{collection['id']}", collection["size"] - 25
    requests: dict[str, tuple[str, dict[str, Any]]] = {
        "First page, least certain first": ("rows", {}),
        "Last page, least certain first": ("rows", {"offset": last}),
        "Last page, as in the file": ("rows", {"order": "file", "offset": last}),
        "Search": ("rows", {"search": "连衣裙"}),
        "By type": ("rows", {"type": "HC"}),
        "By score": ("rows", {"below": 0.8}),
        "Not reviewed": ("rows", {"reviewed": False}),
        "All four filters": ("rows", {"search": "女", "type": "HC", "below": 0.99, "reviewed": False}),
        "The order of all rows": ("order", {}),
    }
    if is_tagged:
        [commonest] = call("GET", f"{base}/counts", params={"limit": 1}).json()["counts"]
        requests["A page of counts"] = "counts", {"offset": 50, "limit": 50}
        requests["The rows of a count"] = "rows", {"group": commonest["group"]}
    jobs = {name: partial(call, "GET", f"{base}/{route}", params=query) for name, (route, query) in requests.items()}
    jobs["Tagging one text"] = partial(call, "POST", "tag", json={"inputs": "夏季新款纯棉连衣裙包邮"})
    times = {name: [1000 * seconds(job) for _ in range(REPEATS)] for name, job in jobs.items()}
    return {name: f"{median(own):.0f} ({max(own):.0f})" for name, own in times.items()}


@contextmanager
def training(call: Call) -> Iterator[None]:
    """It learns from reviews that leave the first rows as they are."""

    def state() -> dict[str, Any]:
        return dict(call("GET", "workspace").json()["training"])

    for row in call("GET", f"collections/{collections(call)[0]['id']}/rows", params={"limit": REVIEWS}).json()["rows"]:
        places = [{key: entity[key] for key in ("start", "end", "entity_group")} for entity in row["entities"]]
        call("PUT", f"rows/{row['id']}/review", json={"entities": places})
    call("POST", "training")
    while state()["stage"] != "Training":
        time.sleep(0.2)
    yield
    if state()["stage"] != "Training":
        raise RuntimeError("Training ended before the requests did. Give a larger model.")
    call("DELETE", "training")


def bases(workspace: Path) -> dict[int, str]:
    """A row's basis changes when, and only when, it is tagged again."""
    with closing(sqlite3.connect(workspace)) as db:
        return dict(db.execute("SELECT id, basis FROM rows"))


def print_edits(call: Call, workspace: Path, texts: Sequence[str]) -> None:
    print_header("Edit", "Rows with the word", "Rows retagged", "First part of the preview, s", "Retagging, s")
    query = {"collection": collections(call)[0]["id"]}
    for word, entity_type, strength in EDITS:
        before, change = bases(workspace), {"add": [{"word": word, "type": entity_type, "strength": strength}]}
        previewing = seconds(partial(call, "POST", "preview", params=query, json=change))
        retagging = seconds(partial(call, "PATCH", "lexicon", json=change)) + seconds(partial(wait, call))
        counts = sum(word in text for text in texts), len(bases(workspace).items() - before.items())
        print_row(f"{strength} {word}", *(f"{count:,}" for count in counts), f"{previewing:.1f}", f"{retagging:.1f}")
        call("POST", "lexicon/undo")
        wait(call)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    titles = cycle(example.text for example in examples(arguments.corpora, "ecommerce", "train"))
    texts = [f"{title} {number}" for number, title in zip(range(arguments.rows), titles, strict=False)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        if not (folder / "model").exists():
            shutil.copytree(arguments.model, folder / "model")
        with served(folder / "model") as call:
            columns = {}
            if not collections(call):
                upload = partial(call, "POST", "collections", params={"name": "titles.txt"}, content="\n".join(texts))
                print(f"{processor()}. Opening the file takes {seconds(upload):.1f} s.")
                wait(call, share_left=0.5)
                columns["While it tags"] = request_times(call, is_tagged=False)
            wait(call)
            with training(call):
                columns["While it trains"] = request_times(call, is_tagged=True)
            columns["At rest"] = request_times(call, is_tagged=True)
            print_header("Request, ms", *columns)
            for name in columns["At rest"]:
                print_row(name, *(column.get(name, "") for column in columns.values()))
            print()
            print_edits(call, folder / "workbench.db", texts)


if __name__ == "__main__":
    main()
