"""The word that a model's card adds to its dictionary, and a sentence with it."""

from collections.abc import Sequence
from typing import NamedTuple

from ..text import fold


class CardExample(NamedTuple):
    text: str
    word: str
    type: str


# The usual names of a type, with a Chinese and an English example. Each has its word in brackets.
_EXAMPLES = {
    ("drug", "dru", "medicine", "药品", "药物"): ("每晚口服[可定]", "She takes [Crestor] every night"),
    ("disease", "dis", "疾病"): ("孩子得了[川崎病]", "The child has [Kawasaki disease]"),
    ("org", "org.nam", "organization", "company", "机构", "公司"): ("他在[蓝蕨科技]上班", "She works at [Blue Fern]"),
    ("loc", "loc.nam", "gpe", "place", "address", "地名"): ("他搬到了[柳树沟]", "They moved to [Fernhollow]"),
    ("brand", "hp", "品牌"): ("[蓝蕨]保温杯", "A [Blue Fern] flask"),
    ("per", "per.nam", "person", "人名"): ("[令狐冲]来了", "They met [Bilbo Baggins]"),
}
_ANY_TYPE = ("这句话里有[某个名称]", "This text mentions [Some Name]")


def card_example(entity_types: Sequence[str], is_chinese: bool) -> CardExample:
    """One that fits a type of the model or, if the names of its types say nothing, a placeholder."""
    fitting = ((name, texts) for names, texts in _EXAMPLES.items() for name in entity_types if fold(name) in names)
    name, (chinese, english) = next(fitting, (entity_types[0], _ANY_TYPE))
    before, word, after = (chinese if is_chinese else english).replace("]", "[").split("[")
    return CardExample(before + word + after, word, name)
