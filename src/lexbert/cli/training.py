"""The commands that make a model: `train`, `import`, `distill` and `demo`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from .. import sample
from ..lexicon_entries import Marking, V2Repair
from ..training.settings import DEFAULT_PARSER, Architecture, Effort, Precision, Settings
from .console import (
    CompleteOption,
    FieldOption,
    FolderOption,
    ModelArgument,
    OverwriteOption,
    is_main_process,
    note,
    print_json,
    print_styled,
)
from .shipping import PublicOption, push

Encoder = Annotated[str, Option(metavar="NAME", help="A BERT-like encoder: a Hub id or a folder.")]
Layers = Annotated[int | None, Option(metavar="N", help="Keep only the encoder's first N layers.")]
MaxExamples = Annotated[int | None, Option(metavar="N", help="Train on only the first N sentences.")]
Epochs = Annotated[int | None, Option(metavar="N", help="By default 3, or up to 20 for a small corpus.")]
Rate = Annotated[float | None, Option(metavar="X", help="The encoder's learning rate.")]
BatchSize = Annotated[int, Option(metavar="N", help="Sentences a batch, in each process.")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same model.")]
Dictionaries = Annotated[list[str] | None, Option(metavar="[TYPE=]FILE", help="A dictionary. Repeatable.")]
Resume = Annotated[bool, Option("--resume", help="Continue a run that was stopped.")]


def train(
    context: Context,
    output: FolderOption,
    train: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Labelled sentences, in any supported format. Repeatable.")
    ] = None,
    text: Annotated[Path | None, Option(metavar="FILE", help="Raw text, for the dictionaries to label.")] = None,
    field: FieldOption = "text",
    start: Annotated[
        str | None, Option("--from", metavar="MODEL", help="Go on from a lexbert model or a stock tagger.")
    ] = None,
    dev: Annotated[
        Path | None, Option(metavar="FILE", help="Labelled sentences to choose on. By default, a tenth of --train.")
    ] = None,
    test: Annotated[Path | None, Option(metavar="FILE", help="Labelled sentences to score once, at the end.")] = None,
    complete: CompleteOption = False,
    lexicon: Dictionaries = None,
    verdicts: Annotated[
        Path | None, Option(metavar="FILE", help="With --from, your yes or no to the names from `lexicon suggest`.")
    ] = None,
    general_lexicon: Annotated[bool, Option("--general-lexicon", help="Add jieba's general dictionary.")] = False,
    add_training_names: Annotated[
        bool, Option("--add-training-names", help="Save the labelled names in the lexicon. They may be personal data.")
    ] = False,
    architecture: Annotated[
        Architecture, Option(help="Lex-BERT, or the light Boundary-Enhanced NER.")
    ] = Settings.architecture,
    marking: Annotated[
        Marking | None, Option(help="How matches count. By default fused, or decoding with no labels.")
    ] = None,
    v2_repair: Annotated[V2Repair, Option(help="How V2's markers reach the labels.")] = Settings.v2_repair,
    crf: Annotated[bool, Option(help="Give Lex-BERT a learned CRF.")] = Settings.crf,
    boundary_loss: Annotated[bool, Option(help="Also learn entities' heads and tails.")] = Settings.boundary_loss,
    graph_attention: Annotated[bool, Option(help="Boundary model: attend over the dependency tree.")] = True,
    parser: Annotated[
        str | None, Option(metavar="NAME", help=f"Boundary model: a spaCy pipeline. For raw text, {DEFAULT_PARSER}.")
    ] = None,
    vectors: Annotated[
        str | None, Option(metavar="FILE|NAME", help="Boundary model: an encoder, word2vec file or spaCy pipeline.")
    ] = None,
    hidden_size: Annotated[int | None, Option(metavar="N", help="Boundary model: the size of its states.")] = None,
    encoder: Encoder = Settings.encoder,
    layers: Layers = None,
    frozen_layers: Annotated[
        int | None,
        Option(metavar="N", help="Leave the lowest N layers fixed. At low effort, a third of a deep encoder."),
    ] = None,
    max_examples: MaxExamples = None,
    effort: Annotated[
        Effort | None,
        Option(help="High takes twice as long. By default, high for labels alone on up to 3 layers."),
    ] = None,
    epochs: Epochs = None,
    lr: Rate = None,
    head_lr: Annotated[float, Option(metavar="X", help="The rate of the markers and the head.")] = Settings.head_lr,
    batch_size: BatchSize = Settings.batch_size,
    accumulation: Annotated[int, Option(metavar="N", help="Batches an optimizer step.")] = Settings.accumulation,
    eval_every: Annotated[int, Option(metavar="N", help="Score dev every N epochs, and last.")] = Settings.eval_every,
    mixed_precision: Annotated[
        Precision | None, Option(help="By default, bf16 where the hardware has it. int8 suits some other CPUs.")
    ] = None,
    log_with: Annotated[list[str] | None, Option(metavar="TRACKER", help="tensorboard, wandb, … Repeatable.")] = None,
    language: Annotated[str | None, Option(metavar="CODE", help="For the model card. Chinese is recognized.")] = None,
    seed: Seed = Settings.seed,
    resume: Resume = False,
    overwrite: OverwriteOption = False,
    push_to_hub: Annotated[str | None, Option(metavar="REPO", help="Upload the model at the end.")] = None,
    public: PublicOption = False,
) -> None:
    """Train a tagger from labelled sentences, from raw text and a dictionary, or from both."""
    from ..hub.publishing import check_destination
    from ..train import train as run

    if push_to_hub is not None and is_main_process():
        check_destination(push_to_hub)
    options = {name: value for name, value in context.params.items() if name not in ("push_to_hub", "public")}
    options.update(train=train, lexicon=lexicon or (), log_with=tuple(log_with or ()))
    _finish(run(**options), output)
    if push_to_hub is not None and is_main_process():
        push(str(output), push_to_hub, public)


def import_(
    source: Annotated[
        str, Argument(metavar="SOURCE", help="A stock token-classification model: a Hub id or a folder.")
    ],
    output: FolderOption,
    lexicon: Dictionaries = None,
    dev: Annotated[Path | None, Option(metavar="FILE", help="Labelled sentences on which to calibrate it.")] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Give a tagger from the Hub a dictionary, with no training."""
    from ..importing import import_tagger

    record = import_tagger(source, output, lexicon=lexicon or (), dev=dev, overwrite=overwrite)
    note(f"Saved the model in {output}. It tags {', '.join(record['types'])}.")
    if "dev" in record:
        print_json({"dev": record["dev"]})


def distill(
    context: Context,
    teacher: ModelArgument,
    text: Annotated[Path, Option(metavar="FILE", help="Unlabelled text like yours: one a line, or JSON Lines.")],
    output: FolderOption,
    size: Annotated[
        float | None, Option(metavar="X", help="The share of the layers' weights to keep. By default a sixth.")
    ] = None,
    layers: Annotated[
        int | None, Option(metavar="N", help="The student's depth. Without --size, its layers keep their width.")
    ] = None,
    dev: Annotated[Path | None, Option(metavar="FILE", help="Labelled sentences on which to choose the epoch.")] = None,
    field: FieldOption = "text",
    int8: Annotated[bool, Option("--int8", help="Write it as an int8 export, which is the fastest kind.")] = False,
    max_examples: MaxExamples = None,
    epochs: Epochs = None,
    lr: Rate = None,
    batch_size: BatchSize = Settings.batch_size,
    seed: Seed = Settings.seed,
    resume: Resume = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Train a smaller, faster copy of a model on unlabelled text. It still answers to lexicon edits."""
    from ..distillation import distill as run

    _finish(record := run(**context.params), output)
    if not is_main_process():
        return
    facts, f1 = record["distilled"], 100 * record["dev"]["f1"]
    note(
        f"The student has {facts['layers']} layers of {facts['heads']} heads and {facts['units']} units, which is "
        f"{facts['size']:.1%} of the weights in its teacher's layers. Here it tags {facts['speedup']} times as fast."
    )
    if dev is None:
        note(f"Its F1 of {f1:.1f} is agreement with its teacher. For the accuracy that it loses, give --dev.")
    else:
        lost = 100 * facts["teacher_f1"] - f1
        note(f"Its dev F1 is {f1:.1f}, which is {abs(lost):.1f} {'above' if lost < 0 else 'below'} its teacher's.")


def demo(
    output: FolderOption = Path("demo-model"),
    encoder: Encoder = Settings.encoder,
    layers: Layers = sample.LAYERS,
    epochs: Annotated[int, Option(metavar="N", help="Passes over the sample.")] = sample.EPOCHS,
) -> None:
    """Train on a bundled medical sample, then fix a miss by adding one word."""
    from .demo import run_demo

    print_styled(run_demo(output, encoder=encoder, layers=layers, epochs=epochs, effort="low"))


def _finish(record: dict[str, Any], output: Path) -> None:
    if is_main_process():
        note(
            f"Saved the model of epoch {epoch} in {output}"
            if (epoch := record["best_epoch"])
            else f"Saved the model in {output}"
        )
        if "new_names" in record:
            note(
                f"It finds {record['new_names']:,} names that the list lacks. To judge the likeliest, run: "
                f"lexbert lexicon suggest {shlex.quote(str(output))} --output names.xlsx"
            )
        print_json(
            {name: record[name] for name in ("dev", "test", "held_out_entries", "distilled") if record.get(name)}
        )
