"""What all the entities of a collection add up to: counts, names that lack an entry or an id, and a true score."""

import io
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from ..corpora.examples import Example
from ..dictionaries.confirming import questions
from ..dictionaries.curation import Suggestion, suggest
from ..evaluation.comparison import sentence_digest
from ..evaluation.sampled import Quality, quality
from ..files.sources import Source
from ..jobs.breakdown import Breakdown, break_down
from ..jobs.counting import Count, Form, count_places
from ..lexicon import Lexicon
from ..linker import Linkers
from ..spans import Span
from ..tagging_entities import Entity, NearMiss, link_names, spans_of
from ..text import key_of
from .links import linked_entities, linked_forms
from .workbench import Workbench

SUGGESTED_SCORE = 0.8
ALIAS_SIMILARITY = 0.2
RANKED_NAMES = 2000  # the commonest of those with no id
# A drawn text that was reviewed far ahead of its turn was looked for, and so is no longer a random one.
MAX_AHEAD_OF_TURN = 5


def counts(bench: Workbench, collection: int, search: str, link: bool) -> list[Count]:
    """Those that have `search` in their type, id, name or spellings."""
    part, links = key_of(search), _links(bench, collection) if link else {}
    return [count for key, count in _counts(bench, collection, bench.workspace.revision, *links.items()) if part in key]


def groups_counted_as(bench: Workbench, collection: int, group: str) -> list[str]:
    """The stored groups that make up a count with links."""
    links = _links(bench, collection).items()
    return [group, *(form.group for form, linked in links if any(own.group == group for own in linked.answers()))]


def tagged_file(bench: Workbench, collection: int, suffix: str, link: bool) -> bytes:
    found = bench.workspace.entities(collection)
    if link:
        linked_entities(bench.editor.lexicon, chain.from_iterable(found.values()))
    return bench.workspace.file(collection).tagged(found, suffix)


def breakdown(bench: Workbench, collection: int, by: Sequence[str], distinct: str | None, link: bool) -> Breakdown:
    """What `lexbert count` makes of the collection's download."""
    name, data = bench.workspace.file(collection).name, tagged_file(bench, collection, "jsonl", link)
    return break_down(Source(io.BytesIO(data), name), by, distinct, None)


def suggestions(bench: Workbench, collection: int, min_score: float) -> list[Suggestion]:
    ranked, dismissed = _suggestions(bench, collection, bench.workspace.revision), bench.workspace.dismissed()
    return [item for item in ranked if item.score >= min_score and (key_of(item.word), item.type) not in dismissed]


def uncoded(bench: Workbench, collection: int, limit: int) -> dict[str, Any]:
    """Of the types that have ids: how many mentions there are, how many are coded, and the names to ask about."""
    lexicon, links = bench.editor.lexicon, _links(bench, collection)
    types, places = Linkers.of(lexicon).types, _places(bench, collection, bench.workspace.revision)
    sizes = Counter({form: len(rows) for form, rows in places.items() if form.type in types})
    lacking = Counter({form: size for form, size in sizes.items() if not (form.is_identified or form in links)})
    mentions = (
        (Entity(word=form.word, entity_group=form.type, start=0, end=0, score=1), "")
        for form, size in lacking.most_common(RANKED_NAMES)
        for _ in range(size)
    )
    # Rows that are still to be tagged again can have a name that was coded a moment ago.
    is_coded = {name: any(e.type == name.type and e.name for e in lexicon.lookup(name.word)) for name in lacking}
    coded_now = {(form.word, form.type) for form in lacking if is_coded[form]}
    asked = [question for question in questions(lexicon, mentions) if question[:2] not in coded_now][:limit]
    coded = sizes.total() - sum(size for form, size in lacking.items() if not is_coded[form])
    names = [{"word": q.word, "type": q.type, "mentions": q.mentions, "near": q.near} for q in asked]
    return {"mentions": sizes.total(), "coded": coded, "names": names}


def sampled_quality(bench: Workbench, collection: int, trained: set[str]) -> Quality:
    """The model and the lexicon as they are now, against the reviews of the random sample.

    `trained` has the digests of the sentences that the model learned from.
    """
    held_out = {review.text for review in bench.workspace.reviews() if review.is_held_out}
    sample = bench.workspace.sample(collection)
    in_turn = sample[: sum(row.review is not None for row in sample) + MAX_AHEAD_OF_TURN]
    rows = [row for row in in_turn if row.text in held_out and sentence_digest(Example(row.text)) not in trained]
    lexicon = bench.follow_lexicon()
    known = _sample_answers(lexicon)
    new = [row.text for row in rows if row.text not in known]
    known.update(zip(new, map(spans_of, bench.tag(new, lexicon)), strict=True))
    return quality([row.review or () for row in rows], [known[row.text] for row in rows])


def possible_names(lexicon: Lexicon, item: Suggestion) -> list[NearMiss]:
    """The concept that the word most likely means, if any is likely."""
    guesses = link_names(lexicon, [item.word], item.type, 1, False)[0].get("near", []) if lexicon.has_identities else []
    return [guess for guess in guesses if "name" in guess and guess["similarity"] >= ALIAS_SIMILARITY]


def _links(bench: Workbench, collection: int) -> dict[Form, Form]:
    return linked_forms(bench.editor.lexicon, _places(bench, collection, bench.workspace.revision))


@lru_cache(maxsize=1)
def _places(bench: Workbench, collection: int, revision: int) -> dict[Form, list[int]]:
    """The row of each mention of each form."""
    places = defaultdict(list)
    for row, form in bench.workspace.mentions(collection):
        places[form].append(row)
    return places


@lru_cache(maxsize=1)
def _counts(bench: Workbench, collection: int, revision: int, *links: tuple[Form, Form]) -> list[tuple[str, Count]]:
    linked, places = dict(links), defaultdict[Form, list[int]](list)
    for form, rows in _places(bench, collection, revision).items():
        places[linked.get(form, form)] += rows
    return [(key_of(f"{c.type} {c.id} {c.possible_ids} {c.name} {c.variants}"), c) for c in count_places(places, None)]


@lru_cache(maxsize=1)
def _suggestions(bench: Workbench, collection: int, revision: int) -> list[Suggestion]:
    return suggest(bench.follow_lexicon(), bench.workspace.scored_words(collection), min_score=0)


@lru_cache(maxsize=1)
def _sample_answers(lexicon: Lexicon) -> dict[str, list[Span]]:
    """A cache by text. Each model has snapshots of the lexicon of its own."""
    return {}
