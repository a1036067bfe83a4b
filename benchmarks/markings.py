"""Table 3 of Lex-BERT: FLAT's and each marking's tagging speed and peak memory relative to `none`, in batches of 16.

    python benchmarks/markings.py [--corpus weibo] [--layers 12]

The texts have their corpus's dictionary. The markers and the head are untrained, which costs the same.
"""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import torch
from flat import Flat
from public_data import dictionary
from timing import ENCODER, command_line, examples, interleaved, print_header, print_row, processor
from torch.profiler import ProfilerActivity, profile

from lexbert import LexBertForTokenClassification, LexBertTokenizer, tag
from lexbert.corpora.splits import entity_types

BATCH_SIZE, BATCHES = 16, 4
MARKINGS = {"none": "none", "flat": "v2", "v1": "v1", "v2": "v2", "fused": "fused"}


def tag_batches(model: Any, tokenizer: Any, texts: Sequence[str]) -> None:
    for start in range(0, len(texts), BATCH_SIZE):
        tag(model, tokenizer, texts[start : start + BATCH_SIZE])


def peak_bytes(model: Any, tokenizer: Any, texts: Sequence[str]) -> int:
    """The weights, and the most that torch's allocator holds at once besides."""
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as profiler:
        tag_batches(model, tokenizer, texts)
    events = sorted(profiler.profiler.kineto_results.events(), key=lambda event: event.start_ns())
    held = accumulate(event.nbytes() for event in events if event.name() == "[memory]")
    return sum(weight.nbytes for weight in model.parameters()) + max(held)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--corpus", choices=("ecommerce", "weibo"), default="ecommerce")
    parser.add_argument("--layers", type=int, default=3)
    arguments = parser.parse_args()
    given = examples(arguments.corpora, arguments.corpus)
    texts, entries = [e.text for e in given[: BATCH_SIZE * BATCHES]], dictionary(arguments.corpora, arguments.corpus)
    pairs = {}
    for system, marking in MARKINGS.items():
        tokenizer = LexBertTokenizer.from_encoder(ENCODER, entity_types(given), entries * (system != "none"), marking)
        kind = Flat if system == "flat" else LexBertForTokenClassification
        pairs[system] = kind.from_encoder(ENCODER, tokenizer, arguments.layers).eval(), tokenizer
    times = interleaved({marking: partial(tag_batches, *pair, texts) for marking, pair in pairs.items()}, rounds=5)
    memory = {marking: peak_bytes(*pair, texts) for marking, pair in pairs.items()}
    print(f"{processor()}. Threads: {torch.get_num_threads()}")
    print_header("System", "Speed", "Peak memory")
    for system in pairs:
        print_row(f"`{system}`", f"{times['none'] / times[system]:.2f}", f"{memory[system] / memory['none']:.2f}")


if __name__ == "__main__":
    main()
