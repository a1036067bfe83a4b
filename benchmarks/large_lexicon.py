"""What a large lexicon costs: loading and editing a million entries, and tagging beside them or beside 100 patterns.

    python benchmarks/large_lexicon.py

The entries are jieba's words, and then pairs of them. The model has 12 layers, and an untrained head, which costs the
same. Loading and editing run in fresh processes, on Linux. Times are CPU times.
"""

import random
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from timing import ENCODER, command_line, examples, interleaved, print_header, print_row

from lexbert import Entry, LexBertForTokenClassification, LexBertTokenizer, Lexicon, tag
from lexbert.dictionaries import general_dictionary
from lexbert.lexicon_files import LEXICON_FILE
from lexbert.spans import ScoredSpan
from lexbert.tagging_entities import entities_of_batch
from lexbert.text import key_of

SIZE, EDITS, TEXTS = 1_000_000, 5, 40
UNITS = "mg g kg ml l cm mm m 克 斤 片 粒 袋 盒 瓶 件 元 岁 天 寸"
SHAPES = [r"\d+(\.\d+)?\s*{}", r"\d+[-~]\d+{}", r"[一二两三四五六七八九十百]+{}", r"每{}\d+", r"[a-z]{{1,3}}\d+{}"]
# VmHWM, because `ru_maxrss` would inherit the parent's peak.
LOAD = """
import re, sys, time
from lexbert.lexicon import Lexicon
start = time.process_time()
lexicon = Lexicon.load(sys.argv[1])
seconds = time.process_time() - start
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024 / 1e6
print(f"{seconds:.1f} s, {peak:.0f} MB")
"""


def million_entries() -> list[Entry]:
    entries = {key_of(entry.word): entry for entry in general_dictionary()}
    rng, words = random.Random(0), list(entries.values())
    while len(entries) < SIZE:
        first, second = rng.choices(words, k=2)
        entries[key_of(first.word + second.word)] = Entry(first.word + second.word, second.type)
    return list(entries.values())


def edit_seconds(folder: Path, *arguments: str) -> float:
    """The whole command, from the start of Python."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "lexbert", "lexicon", "add", folder, *arguments]
    subprocess.run(command, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    corpora = command_line(__doc__).parse_args().corpora
    entries = million_entries()
    tokenizer = LexBertTokenizer.from_encoder(ENCODER, sorted({entry.type for entry in entries}))
    model = LexBertForTokenClassification.from_encoder(ENCODER, tokenizer).eval()
    kinds = {
        "Words": entries,
        "With an id and a name": (e._replace(id=f"X{n:07}", name=e.word) for n, e in enumerate(entries)),
    }
    print_header("A million entries", "Loading, and the peak of the process", "`lexicon add`", "With `--id`")
    for name, given in kinds.items():
        tokenizer.lexicon = given
        with tempfile.TemporaryDirectory() as folder:
            for part in (model.config, tokenizer):
                part.save_pretrained(folder)
            loading = subprocess.check_output([sys.executable, "-c", LOAD, Path(folder, LEXICON_FILE)], text=True)
            edits = (
                median(edit_seconds(Path(folder), f"新词{n}", "PER", *options) for n in range(EDITS))
                for options in ((), ("--id", f"X{SIZE // 2:07}"))
            )
            print_row(name, loading.strip(), *(f"{seconds:.2f} s" for seconds in edits))

    patterns = [Entry(shape.format(unit), "AMOUNT", pattern=True) for shape in SHAPES for unit in UNITS.split()]
    with_patterns = tokenizer.lexicon.replaced_by(())
    with_patterns.update(patterns, new_type=True)
    lexicons = {"A million entries with ids": tokenizer.lexicon, f"{len(patterns)} patterns": with_patterns}
    texts = [example.text for example in examples(corpora, "ecommerce")[:TEXTS]]

    def match(lexicon: Lexicon) -> None:
        """All that tagging does with a lexicon. The difference of two whole runs would be lost in their noise."""
        found = lexicon.occurrences(texts)
        tokenizer.read(texts, partial(lexicon.scan, found=found))
        entities_of_batch(texts, [[ScoredSpan(0, 1, "PER", 1.0)]] * len(texts), lexicon, found)

    empty = Lexicon((), tokenizer.lexicon_types)
    jobs = {name: partial(match, lexicon) for name, lexicon in (lexicons | {"empty": empty}).items()}
    times = interleaved(jobs | {"tagging": partial(tag, model, tokenizer, texts, empty)})
    print_header("Lexicon", "Time added to tagging")
    for name in lexicons:
        print_row(name, f"{(times[name] - times['empty']) / times['tagging']:.1%}")


if __name__ == "__main__":
    main()
