"""Everything but the encoder: tagging with one layer of width 16, against the stock pipeline on the same encoder.

    python benchmarks/host_path.py [--corpus ecommerce] [--device cuda] [--layers 12 --width 768]

The model trains for a few seconds, so that it finds as many entities as a real one. The stock head finds nothing, which
spares it the time to report entities. Nothing is downloaded but the corpus.
"""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from public_data import dictionary, split_file
from timing import command_line, examples, interleaved, print_header, print_row, processor
from transformers import BertConfig, BertForTokenClassification, BertTokenizer, logging, pipeline

from lexbert import LexBertForTokenClassification, LexBertTokenizer, tag
from lexbert.corpora.examples import Example
from lexbert.files.text_stream import open_texts
from lexbert.jobs.streaming import tag_stream
from lexbert.spans import TokenSpans, winners
from lexbert.tagging_read import Labelled

STEPS, BATCH, TRAINING_TEXTS, TEXTS = 150, 32, 4000, 1000


def save_encoder(folder: str, train: Sequence[Example], layers: int, width: int) -> None:
    characters = sorted({character for example in train for character in example.text.lower() if character.strip()})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *(f"##{c}" for c in characters if c.isascii())]
    BertTokenizer(vocab={token: n for n, token in enumerate(tokens)}, model_max_length=512).save_pretrained(folder)
    shape = {"num_hidden_layers": layers, "hidden_size": width, "num_attention_heads": max(width // 64, 1)}
    labels = {0: "O", 1: "B-X", 2: "I-X"}
    model = BertForTokenClassification(
        BertConfig(vocab_size=len(tokens), intermediate_size=4 * width, id2label=labels, **shape)
    )
    model.classifier.bias.data[0] = 100
    model.save_pretrained(folder)


def fit(model: Any, tokenizer: Any, train: Sequence[Example]) -> None:
    tokens, scheme = tokenizer.read([example.text for example in train]), model.config.scheme
    rows = [(n, *span[:2], scheme.types.index(span.type)) for n, row in enumerate(train) for span in row.entities]
    text, start, end, kind = np.array(rows).T
    spans = TokenSpans(*tokens.covering(text, start, end), kind)
    labelled = Labelled(tokens, scheme.path(spans[winners(spans.start, spans.end)], len(tokens.ids)))
    optimizer = torch.optim.Adam(model.train().parameters(), lr=0.16 / model.config.hidden_size)
    for batch in np.random.default_rng(0).integers(len(train), size=(STEPS, BATCH)):
        model.loss(labelled.select(batch)).backward()
        optimizer.step()
        optimizer.zero_grad()
    model.eval()


def write_json(model: Any, tokenizer: Any, file: Path) -> None:
    with open_texts(file) as source, file.with_suffix(".jsonl").open("w", encoding="utf-8") as output:
        output.writelines(chunk.json for chunk in tag_stream(model, tokenizer, source))


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--corpus", default="ecommerce")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--layers", type=int, default=1)
    parser.add_argument("--width", type=int, default=16)
    parser.add_argument("--save", type=Path, help="keep the model in this folder")
    arguments = parser.parse_args()
    train = examples(arguments.corpora, arguments.corpus, "train")[:TRAINING_TEXTS]
    splits = [name for name in ("dev", "test") if split_file(arguments.corpora, arguments.corpus, name).exists()]
    texts = [row.text for split in splits for row in examples(arguments.corpora, arguments.corpus, split)][:TEXTS]
    types = sorted({span.type for example in train for span in example.entities})
    torch.manual_seed(0)
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as folder:
        save_encoder(folder, train, arguments.layers, arguments.width)
        stock = pipeline("ner", model=folder, device=arguments.device, aggregation_strategy="simple")
        tokenizer = LexBertTokenizer.from_encoder(folder, types, dictionary(arguments.corpora, arguments.corpus))
        model = LexBertForTokenClassification.from_encoder(folder, tokenizer, threshold=0.4).to(arguments.device)
        fit(model, tokenizer, train)
        if arguments.save:
            model.save_pretrained(arguments.save)
            tokenizer.save_pretrained(arguments.save)
        (file := Path(folder, "texts.txt")).write_text("\n".join(texts), encoding="utf-8")
        jobs = {
            "Stock pipeline, sorted batches of 64": partial(stock, sorted(texts, key=len), batch_size=64),
            "`tag`": partial(tag, model, tokenizer, texts),
            "From a file to JSON Lines": partial(write_json, model, tokenizer, file),
            "`tag`, with `explain`": partial(tag, model, tokenizer, texts, explain=True),
            "Scoring alone": partial(model.score_tokens, tokenizer.read(texts)),
        }
        times = interleaved(jobs, rounds=3, by_clock=arguments.device != "cpu")
    entities = sum(map(len, tag(model, tokenizer, texts)))
    print(f"{processor()}, {arguments.device}: {len(texts):,} texts, {entities:,} entities")
    print_header("Path", "Characters a second", "Against the stock pipeline")
    for name, seconds in times.items():
        print_row(name, f"{sum(map(len, texts)) / seconds:,.0f}", f"{next(iter(times.values())) / seconds:.1f}×")


if __name__ == "__main__":
    main()
