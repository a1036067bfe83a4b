"""The commands and the Python entry points, at a usual size and at ten times that.

    python benchmarks/host_path.py --corpus cmeee --save MODEL
    lexbert export MODEL --output EXPORT
    OMP_NUM_THREADS=1 python benchmarks/commands.py MODEL EXPORT [--only WORD]

That model's encoder costs next to nothing, so what shows is all the rest. Texts are CMeEE's, and dictionaries are
jieba's words with ids. A command's time is its whole process's CPU time. The API's is by the clock, on loopback.
"""

import csv
import json
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from host_path import save_encoder
from timing import command_line, examples, print_header, print_row, process_seconds, processor
from transformers import pipeline

from lexbert import Lexicon, load, tag
from lexbert.corpora.examples import Example
from lexbert.dictionaries import general_dictionary
from lexbert.files.cells import Sheet
from lexbert.files.json_lines import to_json
from lexbert.files.table_output import write_table

TEXTS, ENTRIES, CALLS = 2_000, 10_000, 100
LEXBERT = (sys.executable, "-m", "lexbert")
# In order, since some read what others wrote.
COMMANDS = {
    "entries": ["lexicon add export --from master.csv", "import stock --output imported --lexicon X=words.txt"],
    "more entries": [
        "lexicon add export 新词 {type}",
        "lexicon list export",
        "lexicon remove export 新词",
        "export imported --int8 --output fast",
    ],
    "texts": [
        *(f"tag export texts.{given} --output out.{made}" for given, made in [("txt", "jsonl"), ("csv", "csv")]),
        *(f"tag export texts.{kind} --output out.{kind}" for kind in ("xlsx", "parquet")),
        "tag export texts.txt --near 3",
        "count out.jsonl",
        "count out.xlsx",
        "convert gold.jsonl --to conll --output gold.conll",
        "convert gold.conll",
        "evaluate export gold.jsonl",
        "evaluate export gold.jsonl --html report.html",
        "lexicon stats export gold.jsonl",
        "lexicon suggest export texts.txt",
        "train --train gold.jsonl --encoder stock --epochs 1 --output trained",
        "train --text texts.txt --lexicon X=words.txt --encoder stock --output from-text",
        "distill model --text texts.txt --size 0.5 --epochs 1 --output student",
    ],
}


def write_inputs(rows: Sequence[Example], words: Sequence[str], entity_type: str) -> None:
    Path("gold.jsonl").write_text("".join(to_json(row.to_record()) for row in rows), encoding="utf-8")
    Path("texts.txt").write_text("".join(row.text + "\n" for row in rows), encoding="utf-8")
    sheet = Sheet("Texts", ["id", "text"], lambda: ([number, row.text] for number, row in enumerate(rows)))
    for kind in ("csv", "xlsx", "parquet"):
        write_table(Path(f"texts.{kind}"), [sheet])
    Path("words.txt").write_text("\n".join(words), encoding="utf-8")
    with open("master.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("word", "type", "id"), *((w, entity_type, f"A{n}") for n, w in enumerate(words))])
    save_encoder("stock", rows[:100], layers=1, width=16)


@contextmanager
def serving() -> Iterator[int]:
    server = subprocess.Popen([*LEXBERT, "serve", "export", "--port", "0"], stderr=subprocess.PIPE, text=True)
    try:
        port = next(int(found[1]) for line in server.stderr or () if (found := re.search(r":(\d+)/", line)))
        send(port, [""])
        yield port
    finally:
        server.send_signal(signal.SIGINT)
        server.wait()


def send(port: int, texts: Sequence[str]) -> None:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for text in texts:
            connection.request("POST", "/tag", json.dumps({"inputs": text}), {"Content-Type": "application/json"})
            if (reply := connection.getresponse()).status != 200:
                raise RuntimeError(reply.read())
            reply.read()


def api_seconds(texts: Sequence[str], clients: int) -> float:
    with serving() as port, ThreadPoolExecutor(clients) as pool:
        start = time.perf_counter()
        list(pool.map(partial(send, port), (texts[n::clients] for n in range(clients))))
        return time.perf_counter() - start


def call_seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def jobs(ner: Any, texts: Sequence[str], words: Sequence[str]) -> Iterator[tuple[str, str, Callable[[], float]]]:
    """Each one's name, its usual size, and what times it."""
    entity_type, few = ner.tokenizer.entity_types[0], texts[: len(texts) * CALLS // TEXTS]
    sizes = {"entries": f"{ENTRIES:,} entries", "more entries": f"{ENTRIES:,} more", "texts": f"{TEXTS:,} texts"}
    for unit, lines in COMMANDS.items():
        for line in lines:
            command = [*LEXBERT, *line.format(type=entity_type).split()]
            yield f"`{line.format(type='TYPE')}`", sizes[unit], partial(process_seconds, command)
    pair = load("export")
    calls = {
        "`Lexicon(entries)`": (sizes["entries"], lambda: Lexicon((word, entity_type) for word in words)),
        "`load`": (sizes["more entries"], lambda: tag(*load("export"), [""])),
        "`tag`, on a list": (sizes["texts"], lambda: tag(*pair, texts)),
        "`pipeline`, on a list": (sizes["texts"], lambda: ner(list(texts))),
        "`tag`, a text a call": (f"{CALLS} texts", lambda: [tag(*pair, [text]) for text in few]),
    }
    tag(*pair, few), ner(list(few))
    yield from ((name, size, partial(call_seconds, job)) for name, (size, job) in calls.items())
    yield "The API, one client", f"{CALLS} requests", partial(api_seconds, few, 1)
    yield "The API, 16 clients", f"{CALLS} requests", partial(api_seconds, few, 16)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("export", type=Path)
    parser.add_argument("--only", default="", help="a regular expression for the rows")
    arguments = parser.parse_args()
    corpus = examples(arguments.corpora, "cmeee", "train")
    model, export = arguments.model.resolve(), arguments.export.resolve()
    ner = pipeline("ner", model=str(arguments.model), trust_remote_code=True, aggregation_strategy="simple")
    known = [entry.word for entry in general_dictionary()]
    times: dict[tuple[str, str], list[float]] = {}
    for scale in (1, 10):
        rows = list(islice(cycle(corpus), scale * TEXTS))
        words = known[:: len(known) // (scale * ENTRIES)][: scale * ENTRIES]
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            shutil.copytree(export, "export")
            shutil.copytree(model, "model")
            write_inputs(rows, words, ner.tokenizer.entity_types[0])
            for name, size, job in jobs(ner, [row.text for row in rows], words):
                if re.search(arguments.only, name):
                    times.setdefault((name, size), []).append(job())
    print(f"{processor()}. The model's own lexicon has {len(ner.tokenizer.lexicon):,} entries.")
    print_header("Task", "Usual size", "Seconds", "At ten times the size")
    for key, seconds in times.items():
        print_row(*key, *(f"{value:.2f}" for value in seconds))


if __name__ == "__main__":
    main()
