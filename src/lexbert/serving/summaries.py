"""What all the entities of a collection add up to: counts, and names that the lexicon lacks."""

from functools import lru_cache

from ..dictionaries.curation import Suggestion, suggest
from ..jobs.counting import Count, count_mentions
from ..lexicon import Lexicon
from ..tagging_entities import NearMiss, link_names
from ..text import key_of
from .workbench import Workbench

SUGGESTED_SCORE = 0.8
ALIAS_SIMILARITY = 0.2


def counts(bench: Workbench, collection: int, search: str = "") -> list[Count]:
    """Those that have `search` in their type, id, name or spellings."""
    part = key_of(search)
    return [count for key, count in _counts(bench, collection, bench.workspace.revision) if part in key]


def suggestions(bench: Workbench, collection: int) -> list[Suggestion]:
    ranked, dismissed = _suggestions(bench, collection, bench.workspace.revision), bench.workspace.dismissed()
    return [item for item in ranked if (key_of(item.word), item.type) not in dismissed]


def possible_names(lexicon: Lexicon, item: Suggestion) -> list[NearMiss]:
    """The concept that the word most likely means, if any is likely."""
    guesses = link_names(lexicon, [item.word], item.type, 1, False)[0].get("near", []) if lexicon.has_identities else []
    return [guess for guess in guesses if "name" in guess and guess["similarity"] >= ALIAS_SIMILARITY]


@lru_cache(maxsize=1)
def _counts(bench: Workbench, collection: int, revision: int) -> list[tuple[str, Count]]:
    every = count_mentions(bench.workspace.mentions(collection))
    return [(key_of(f"{c.type} {c.id} {c.possible_ids} {c.name} {c.variants}"), c) for c in every]


@lru_cache(maxsize=1)
def _suggestions(bench: Workbench, collection: int, revision: int) -> list[Suggestion]:
    return suggest(bench.follow_lexicon(), bench.workspace.scored_words(collection), SUGGESTED_SCORE)
