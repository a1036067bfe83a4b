"""`lexbert compare`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from ..errors import InputError, NoLabelsError
from .console import CompleteOption, FieldOption, JsonOption, note, print_json
from .editing import changes_by_kind, print_lines

if TYPE_CHECKING:
    from ..corpora.examples import Example
    from ..evaluation.changes import Effect

SHOWN_SENTENCES = 10


def compare(
    old: Annotated[str, Argument(metavar="OLD", help="A model's folder, or its Hub id.")],
    new: Annotated[str, Argument(metavar="NEW", help="Another.")],
    file: Annotated[Path, Argument(metavar="FILE", help="Labelled sentences, or raw text.")],
    field: FieldOption = "text",
    complete: CompleteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Say whether a new model is better than an old one or, on raw text, what it changes."""
    from ..evaluation import comparison
    from ..hub.checkpoints import locate
    from ..loading import load

    folders, (given, is_labelled) = [locate(old), locate(new)], _read(file, field, complete)
    seen = set().union(*map(comparison.trained_on, folders)) if is_labelled else set()
    examples = {n: example for n, example in enumerate(given, 1) if comparison.sentence_digest(example) not in seen}
    if not examples:
        raise InputError("these models trained on all of its sentences. Label some others to compare them on.", file)
    report, effects = comparison.compare(load(folders[0]), load(folders[1]), examples, is_labelled)
    report["left_out"] = len(given) - len(examples)
    if as_json:
        print_json(report)
    else:
        print_lines(_lines(report, effects))


def _read(file: Path, field: str, complete: bool) -> tuple[list["Example"], bool]:
    """The texts, and whether they are labelled."""
    from ..corpora.examples import Example
    from ..corpora.splits import read_examples
    from ..files.text_stream import open_texts

    try:
        return read_examples(file, field=field, complete=complete), True
    except NoLabelsError:
        with open_texts(file, field) as source:
            texts = [Example(text) for text in source.texts()]
        if not texts:
            raise
    note(f"{file} has no complete labels, so this shows what changes, and not which model is better.")
    return texts, False


def _lines(report: dict[str, Any], effects: Sequence["Effect"]) -> Iterator[str]:
    if report["left_out"]:
        yield f"Left out, since a model trained on them: {report['left_out']:,} sentences."
    if "interval" in report:
        old, new, (low, high) = report["old"]["f1"], report["new"]["f1"], report["interval"]
        verdict = (
            "The new model is better." if low > 0 else "The new model is worse." if high < 0 else "It may be chance."
        )
        yield f"F1 is {100 * old:.1f} for the old model and {100 * new:.1f} for the new one."
        yield f"The change is {100 * (new - old):+.1f}, with a 95% interval of {100 * low:+.1f} to {100 * high:+.1f}."
        yield verdict
        for key, verdict in (("fixed", "fixes"), ("broken", "breaks")):
            yield f"Sentences {key}: {len(report[key]):,}"
            own = [effect for effect in effects if effect.verdict == verdict][:SHOWN_SENTENCES]
            yield from (f"  {effect.number}: {' '.join(effect.text[:80].split())}" for effect in own)
    yield f"The models differ on {report['changed']:,} of the {report['texts']:,} texts."
    yield from changes_by_kind(effects)
