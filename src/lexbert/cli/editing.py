"""What the commands that edit a lexicon share: opening it, and then saving it or showing what would change."""

import copy
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, get_args

from ..errors import InputError
from ..lexicon_entries import Entry
from .console import note

if TYPE_CHECKING:
    from ..evaluation.changes import Effect
    from ..lexicon import Lexicon
    from ..tagging_entities import Entity

EXAMPLES_OF_EACH_KIND = 5

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


class Trial(NamedTuple):
    """The options of a dry run."""

    is_dry_run: bool
    text: Path | None
    field: str
    dev: Path | None


class Editing(NamedTuple):
    """The command adds to `lines` and `notes`, which are printed once the edit is saved."""

    lexicon: "Lexicon"
    marking: str
    lines: list[str]
    notes: list[str]


@contextmanager
def editing(model: Path, only: Sequence[Entry] | None, trial: Trial) -> Iterator[Editing]:
    """With `only`, just the part of the lexicon that it takes to edit those entries is read."""
    from ..hub.standalone import save_lexicon

    has_texts = trial.text is not None or trial.dev is not None
    if trial.text and trial.dev:
        raise InputError("Give either --text or --dev.")
    if has_texts and not trial.is_dry_run:
        raise InputError("--text and --dev show what a change would do, so they need --dry-run.")
    lexicon, marking = open_for_editing(model, None if has_texts else only)
    before = copy.copy(lexicon)
    yield (edit := Editing(lexicon, marking, [], []))
    if not trial.is_dry_run:
        save_lexicon(lexicon, model)
    effects = list(_effect_lines(model, (before, lexicon), trial)) if has_texts else []
    print_lines([*edit.lines, *effects])
    for line in [*edit.notes, *["This was a dry run, so nothing was changed."] * trial.is_dry_run]:
        note(_disarmed(line))


def open_for_editing(model: Path, only: Sequence[Entry] | None) -> tuple["Lexicon", str]:
    from ..hub.checkpoints import load_lexicon, locate

    if not model.is_dir():
        raise InputError(
            "there is no such folder. To edit a model of the Hub, first run: hf download MODEL --local-dir DIR", model
        )
    return load_lexicon(locate(model), only)


def print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(_disarmed(line) + "\n" for line in lines)


def _disarmed(line: str) -> str:
    """With each control character spelled out, so that a terminal does not act on it."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], line)


def _effect_lines(model: Path, lexicons: tuple["Lexicon", "Lexicon"], trial: Trial) -> Iterator[str]:
    from ..corpora.splits import read_examples, with_types
    from ..evaluation.changes import effects_of_edit
    from ..files.text_stream import open_texts
    from ..loading import load

    if trial.dev is not None:
        examples = with_types(read_examples(trial.dev), lexicons[1].tagged_types)
        texts, gold = [example.text for example in examples], [example.entities for example in examples]
    else:
        with open_texts(trial.text, trial.field) as source:
            texts, gold = list(source.texts()), None
    effects = list(effects_of_edit(*load(model), lexicons, texts, gold))
    verdicts = Counter(effect.verdict for effect in effects)
    scored = "" if gold is None else f" It fixes {verdicts['fixes']:,} and breaks {verdicts['breaks']:,}."
    yield f"This changes {len(effects):,} of the {len(texts):,} texts.{scored}"
    yield from changes_by_kind(effects)


def changes_by_kind(effects: Sequence["Effect"]) -> Iterator[str]:
    """Each kind's count, and its commonest changes with the first text that has each."""
    from ..evaluation.changes import Kind

    for kind in get_args(Kind):
        changes = [(effect, change) for effect in effects for change in effect.changes if change.kind == kind]
        shown = [" → ".join(_shown(entity) for entity in change[1:] if entity) for _, change in changes]
        first = dict(zip(reversed(shown), (effect.number for effect, _ in reversed(changes)), strict=True))
        yield from [f"Entities {kind}: {len(changes):,}"] * bool(changes)
        for line, count in Counter(shown).most_common(EXAMPLES_OF_EACH_KIND):
            yield f"  {line}, in text {first[line]}" + (f" and {count - 1:,} more" if count > 1 else "")


def _shown(entity: "Entity") -> str:
    from ..display import identity

    return f"[{' '.join(filter(None, [*entity['word'].split(), entity['entity_group'], identity(entity)]))}]"
