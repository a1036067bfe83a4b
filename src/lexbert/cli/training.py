"""`lexbert train` and `lexbert demo`."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from ..settings import DEFAULT_PARSER, Architecture, Marking, Precision, Settings, V2Repair
from .console import note, print_json

Encoder = Annotated[str, Option(metavar="NAME", help="A BERT-like encoder: a Hub id or a folder.")]
Layers = Annotated[int | None, Option(metavar="N", help="Keep only the encoder's first N layers.")]


def train(
    context: Context,
    train: Annotated[Path, Option(metavar="FILE", help="Labelled sentences, in any supported format.")],
    dev: Annotated[Path, Option(metavar="FILE", help="Labelled sentences on which to choose the best epoch.")],
    output: Annotated[Path, Option(metavar="DIR", help="The folder for the model.")],
    test: Annotated[Path | None, Option(metavar="FILE", help="Labelled sentences to score once, at the end.")] = None,
    lexicon: Annotated[list[str] | None, Option(metavar="[TYPE=]FILE", help="A dictionary. Repeatable.")] = None,
    general_lexicon: Annotated[bool, Option("--general-lexicon", help="Add jieba's general dictionary.")] = False,
    add_training_names: Annotated[
        bool, Option("--add-training-names", help="Save the labelled names in the lexicon. They may be personal data.")
    ] = False,
    architecture: Annotated[
        Architecture, Option(help="Lex-BERT, or the light Boundary-Enhanced NER.")
    ] = Settings.architecture,
    marking: Annotated[Marking, Option(help="How matches reach the encoder.")] = Settings.marking,
    v2_repair: Annotated[V2Repair, Option(help="How V2's markers reach the labels.")] = Settings.v2_repair,
    crf: Annotated[bool, Option(help="Give Lex-BERT a learned CRF.")] = Settings.crf,
    boundary_loss: Annotated[
        bool | None, Option(help="Also learn entities' heads and tails. By default, only the boundary model does.")
    ] = None,
    graph_attention: Annotated[bool, Option(help="Boundary model: attend over the dependency tree.")] = True,
    parser: Annotated[
        str | None, Option(metavar="NAME", help=f"Boundary model: a spaCy pipeline. For raw text, {DEFAULT_PARSER}.")
    ] = None,
    vectors: Annotated[
        str | None, Option(metavar="FILE|NAME", help="Boundary model: a word2vec text file, or a spaCy pipeline.")
    ] = None,
    hidden_size: Annotated[int | None, Option(metavar="N", help="Boundary model: the size of its states.")] = None,
    encoder: Encoder = Settings.encoder,
    layers: Layers = None,
    max_examples: Annotated[int | None, Option(metavar="N", help="Train on only the first N sentences.")] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="By default 4, or up to 20 for a small corpus.")] = None,
    lr: Annotated[float | None, Option(metavar="X", help="The encoder's learning rate.")] = None,
    head_lr: Annotated[float, Option(metavar="X", help="The rate of the markers and the head.")] = Settings.head_lr,
    batch_size: Annotated[int, Option(metavar="N", help="Sentences a batch, in each process.")] = Settings.batch_size,
    accumulation: Annotated[int, Option(metavar="N", help="Batches an optimizer step.")] = Settings.accumulation,
    eval_every: Annotated[int, Option(metavar="N", help="Score dev every N epochs, and last.")] = Settings.eval_every,
    mixed_precision: Annotated[Precision | None, Option(help="By default, accelerate's setting.")] = None,
    log_with: Annotated[list[str] | None, Option(metavar="TRACKER", help="tensorboard, wandb, … Repeatable.")] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same model.")] = Settings.seed,
    resume: Annotated[bool, Option("--resume", help="Continue a run that was stopped.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the model in the output folder.")] = False,
) -> None:
    """Train a tagger from a labelled file and any dictionaries."""
    from ..train import train as run

    options: dict[str, Any] = context.params | {"lexicon": lexicon or (), "log_with": tuple(log_with or ())}
    record = run(**options)
    if os.environ.get("RANK", "0") == "0":
        note(f"Saved the model of epoch {record['best_epoch']} in {output}")
        print_json({split: record[split] for split in ("dev", "test") if record[split] is not None})


def demo(
    output: Annotated[Path, Option(metavar="DIR", help="The folder for the model.")] = Path("demo-model"),
    encoder: Encoder = Settings.encoder,
    layers: Layers = 3,
    epochs: Annotated[int, Option(metavar="N", help="Passes over the sample.")] = 6,
) -> None:
    """Train on a bundled medical sample, then fix a miss by adding one word."""
    from ..demo import run_demo

    for line in run_demo(output, encoder=encoder, layers=layers, epochs=epochs):
        print(line)
