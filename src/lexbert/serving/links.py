"""The linker's ids for a workspace's entities.

They are added when entities are shown, and never stored, since one more alias can change the link of any name.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ..jobs.counting import Form
from ..lexicon import Lexicon
from ..linker import Linkers
from ..tagging_entities import Entity, is_identified, link_names

LINK_FIELDS = ("id", "name", "ids", "names", "link_score")

Name = tuple[str, str]  # a type and a word


def linked_entities(lexicon: Lexicon, entities: Iterable[Entity]) -> None:
    """Add the links in place."""
    uncoded: list[Any] = [entity for entity in entities if not is_identified(entity)]
    links = _links(lexicon, {(entity["entity_group"], entity["word"]) for entity in uncoded})
    for entity in uncoded:
        entity.update(links.get((entity["entity_group"], entity["word"]), ()))


def linked_forms(lexicon: Lexicon, forms: Iterable[Form]) -> dict[Form, Form]:
    """Those that get a link, each with what it then is."""
    uncoded = [form for form in forms if not form.is_identified]
    links = _links(lexicon, {(form.type, form.word) for form in uncoded})
    return {
        form: Form.of({"word": form.word, "entity_group": form.type} | link)._replace(context=form.context)
        for form in uncoded
        if (link := links.get((form.type, form.word)))
    }


def _links(lexicon: Lexicon, names: Iterable[Name]) -> dict[Name, dict[str, Any]]:
    linkers, words, links = Linkers.of(lexicon), defaultdict(list), dict[Name, dict[str, Any]]()
    for entity_type, word in names:
        words[entity_type].append(word)
    for entity_type in words.keys() & linkers.types:
        if not (linker := linkers.for_type(entity_type)).missing_aliases:
            known = _known_links(linker, lexicon.edition)
            new = [word for word in words[entity_type] if word not in known]
            for word, entity in zip(new, link_names(lexicon, new, entity_type, 0, True), strict=True):
                known[word] = {key: value for key, value in entity.items() if key in LINK_FIELDS}
            links |= {(entity_type, word): known[word] for word in words[entity_type]}
    return links


@lru_cache(maxsize=8)
def _known_links(linker: object, edition: object) -> dict[str, dict[str, Any]]:
    """A cache by word, for as long as neither the linker nor the lexicon changes."""
    return {}
