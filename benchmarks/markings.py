"""Table 3 of Lex-BERT: each marking's tagging speed and peak memory relative to `none`, in batches of 16.

    python benchmarks/markings.py

The texts are e-commerce titles, with their gazetteers. The markers and the head are untrained, which costs the same.
"""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import torch
from public_data import dictionary
from timing import ENCODER, command_line, examples, interleaved, print_header, print_row
from torch.profiler import ProfilerActivity, profile

from lexbert import LexBertForTokenClassification, LexBertTokenizer, tag

BATCH_SIZE, BATCHES = 16, 4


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
    corpora = command_line(__doc__).parse_args().corpora
    texts = [example.text for example in examples(corpora, "ecommerce")[: BATCH_SIZE * BATCHES]]
    entries, pairs = dictionary(corpora, "ecommerce"), {}
    for marking in ("none", "v1", "v2", "fused"):
        tokenizer = LexBertTokenizer.from_encoder(ENCODER, ["HC", "HP"], [] if marking == "none" else entries, marking)
        pairs[marking] = LexBertForTokenClassification.from_encoder(ENCODER, tokenizer).eval(), tokenizer
    times = interleaved({marking: partial(tag_batches, *pair, texts) for marking, pair in pairs.items()}, rounds=9)
    memory = {marking: peak_bytes(*pair, texts) for marking, pair in pairs.items()}
    tokens = {marking: sum(map(len, tokenizer(texts)["input_ids"])) for marking, (_, tokenizer) in pairs.items()}
    print(f"Threads: {torch.get_num_threads()}")
    print_header("Marking", "Markers a token", "Speed", "Speed that the tokens explain", "Peak memory")
    for marking in pairs:
        growth = tokens[marking] / tokens["none"]
        ratios = growth - 1, times["none"] / times[marking], 1 / growth, memory[marking] / memory["none"]
        print_row(f"`{marking}`", *(f"{ratio:.2f}" for ratio in ratios))


if __name__ == "__main__":
    main()
