"""What the model learns from when a person asks it to learn again."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ..corpora.examples import Example
from ..errors import InputError
from ..hub.checkpoints import read_record
from ..lexicon_entries import Strength
from ..tagging_entities import spans_of
from ..text import key_of
from .job import Job
from .workbench import Workbench
from .workspace import Filter, Row

TEXTS_FOR_A_WORD, MAX_WORDS = 3, 300  # the latest that were added
COMPARED_TEXTS = 100  # if no review can tell which model is better


def is_from_a_list(model: Path) -> bool:
    """Such a model learns again in seconds, since it keeps what its encoder made of the text."""
    return "new_names" in read_record(model)


def job_to_learn_again(bench: Workbench, model: Path, collection: int | None, after_verdicts: bool) -> Job:
    """The reviews of the random samples are left out, and the two models are compared on them."""
    if after_verdicts and is_from_a_list(model):
        return Job(arguments={"start": str(model)}, switches=True)
    reviews = bench.workspace.reviews()
    examples = [Example(review.text, tuple(review.spans)) for review in reviews if not review.is_held_out]
    if not is_from_a_list(model):  # that kind learns from the lexicon itself
        examples += _texts_of_added_words(bench, collection) if collection else ()
        if not any(example.entities for example in examples):
            message = "There is nothing to learn from yet. Review some texts, or add words that they have."
            raise InputError(message, code="nothing_to_learn")
    ids = bench.workspace.find(collection, Filter(order="file"), 0, COMPARED_TEXTS)[1] if collection else []
    return Job(
        # These are all the reviews, so one that is missing has been withdrawn.
        arguments={"start": str(model), "train": [example.to_record() for example in examples], "forget": True},
        reviews=[(review.text, review.spans) for review in reviews if review.is_held_out],
        texts=[row.text for row in bench.workspace.rows(ids)],
    )


def _texts_of_added_words(bench: Workbench, collection: int) -> list[Example]:
    """Unreviewed texts in which a word that was added by hand is an entity. Nothing else in them is known."""
    contents = bench.follow_lexicon().contents
    said_yes = (Strength.CURATED, Strength.FORCE)
    keys = [
        key for key in contents.corrections if any(action in said_yes for _, action in contents.corrections_of(key))
    ]
    words, drawn = set(keys), {row.text for row in bench.workspace.sample(collection)}

    def labelled(row: Row) -> Example:
        spans = spans_of([entity for entity in row.entities if key_of(entity["word"]) in words])
        return Example(row.text, tuple(spans), partial=True)

    def having(key: str) -> Iterator[Example]:
        ids = bench.workspace.find(collection, Filter(key, reviewed=False, order="file"), 0, 10 * TEXTS_FOR_A_WORD)[1]
        found = (labelled(row) for row in bench.workspace.rows(ids) if row.text not in drawn)
        return islice((example for example in found if example.entities), TEXTS_FOR_A_WORD)

    return list(dict.fromkeys(example for key in keys[-MAX_WORDS:] for example in having(key)))
