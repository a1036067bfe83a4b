"""Characters and words: the rules of text that the matcher, the tokenizer and the file readers share."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from .text_traditional import IDEOGRAPH_OF_RADICAL, SIMPLIFIED

MAX_TEXT_LENGTH = 5_000_000

# JSON can spell these, but no tokenizer or output file takes them.
SURROGATE = re.compile("[\ud800-\udfff]")

LINE_ENDS = "\n\r\v\f\x85\u2028\u2029"
LINE_BREAK = re.compile(f"\r\n|[{LINE_ENDS}]")

# Scripts written without spaces: Thai, Lao, CJK punctuation, kana, ideographs and full-width forms.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u2e80-\u2fdf\u3001-\u312f\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U000323af]"
)

_LOOKALIKES = {"·": "•‧・･∙⋅●", "'": "‘’‚‛ʼʹ′`´＇｀", '"': "“”„‟″「」『』", "-": "‐‑‒–—―−﹘﹣"}
_SAME = SIMPLIFIED | IDEOGRAPH_OF_RADICAL | {other: mark for mark, others in _LOOKALIKES.items() for other in others}
_INVISIBLE = re.compile("[\u034f\ufe00-\ufe0f\U000e0100-\U000e01ef]")  # besides control and format characters

# Most characters have a form of one character. Those that do not are found by these stand-ins.
_BREAK, _NOTHING, _SEVERAL = "\n", "\0", "\1"
_IRREGULAR = re.compile("[ \n\0\1](?:(?<!\1)[ \n\0]+|(?<! ))")  # a run of gaps, or any one but a space

ROOT = -1


class CharacterTable(dict[int, str]):
    """A `str.translate` table that fills itself as characters are met."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code_point: int) -> str:
        self[code_point] = converted = self._convert(chr(code_point))
        return converted


def _folded(character: str) -> str:
    narrow = unicodedata.normalize("NFKC", character)
    forms = (" ",) if character.isspace() else (narrow.casefold(), narrow.lower(), character.lower(), character)
    return next(form for form in forms if len(form) == 1)


_FOLDING = CharacterTable(_folded)


def fold(text: str) -> str:
    """Remove differences of case, width and kind of space. One character gives one, so offsets stay true."""
    return text.translate(_FOLDING)


def spellings(names: Iterable[str], known: Iterable[str] = ()) -> dict[str, str]:
    """One spelling for names, such as types, that differ only in case or width.

    It is the one in `known`, or else the commonest among `names`, or else the first.
    """
    counts, known = Counter(names), list(known)
    usual = {fold(name): name for name in reversed([*known, *(name for name, _ in counts.most_common())])}
    return {name: name if name in known else usual[fold(name)] for name in counts}


def spelled(name: str, known: Collection[str]) -> str | None:
    """`name` as `known` spells it, if it is there."""
    return usual if (usual := spellings([name], known)[name]) in known else None


def splits_word(text: str, position: int) -> bool:
    """Whether `position` falls between two letters of a cased script such as Latin, or between two digits."""
    if not 0 < position < len(text):
        return False
    left, right = text[position - 1], text[position]
    if left.islower() or left.isupper():
        return right.islower() or right.isupper()
    return left.isdecimal() and right.isdecimal()


def join_words(words: Sequence[str]) -> tuple[str, list[int]]:
    """Rebuild a sentence from its tokens, and give the offset of each.

    Tokens that are single characters get no spaces. Words get one each, except in a sentence of an unspaced script,
    where only neighbouring Latin words or numbers are kept apart.
    """
    by_character = all(len(word) <= 1 or not word.strip("\ufffd") for word in words)
    unspaced = any(UNSPACED.search(word) for word in words)
    pieces: list[str] = []
    starts = []
    length = 0
    for word in words:
        if word and pieces and not by_character:
            edge = pieces[-1][-1] + word[0]
            if splits_word(edge, 1) if unspaced else not any(map(str.isspace, edge)):
                pieces.append(" ")
                length += 1
        starts.append(length)
        length += len(word)
        if word:
            pieces.append(word)
    return "".join(pieces), starts


def key_of(word: str, keep_case: bool = False) -> str:
    key = word.translate(_TABLES[keep_case])
    return key if key.isalnum() else normalized(word, keep_case)[0].strip()


def is_plain_key(word: str) -> bool:
    """Whether it has only letters and digits, in the form that a key has them."""
    return (_PLAIN.issuperset(word) and word != "") or _learn_plain(word)


def _learn_plain(word: str) -> bool:
    if is_plain := word.isalnum() and word.translate(_TABLES[False]) == word:
        _PLAIN.update(word)
    return is_plain


def form_of(character: str, keep_case: bool) -> str:
    """Without differences of width, Unicode form, script, look-alike marks and, unless it is kept, case."""
    if unicodedata.category(character) in ("Cc", "Cf") or _INVISIBLE.match(character):
        return ""
    parts = unicodedata.normalize("NFKD", _SAME.get(character, character))
    parts = parts if keep_case else unicodedata.normalize("NFKD", parts.casefold())
    return "".join(_SAME.get(part, part) for part in parts)


def normalized(source: str, keep_case: bool) -> tuple[str, list[tuple[int, int, int]]]:
    """The text, and each range of the source that may not give one character for one, with how many it gives."""
    simple = source.translate(_TABLES[keep_case])
    pieces: list[str] = []
    changes = []
    done = 0
    for found in _IRREGULAR.finditer(simple):
        start, end = found.span()
        form = form_of(source[start], keep_case) if found[0] == _SEVERAL else _gap(source, start, end)
        pieces += simple[done:start], form
        changes.append((start, end, len(form)))
        done = end
    # All is decomposed by now, so this only puts the marks of a character in one order.
    return unicodedata.normalize("NFD", "".join([*pieces, simple[done:]])), changes


def _gap(source: str, start: int, end: int) -> str:
    """White space is one space. Unspaced scripts wrap anywhere, but no word runs over an empty line."""
    gap = source[start:end]
    breaks = len(LINE_BREAK.findall(gap))
    if breaks > 1:
        return _BREAK
    is_wrap = breaks and UNSPACED.search(source[max(start - 1, 0) : start] + source[end : end + 1])
    return " " if any(map(str.isspace, gap)) and not is_wrap else ""


def _simple_form(character: str, keep_case: bool) -> str:
    if character.isspace():
        return _BREAK if LINE_BREAK.match(character) else " "
    form = form_of(character, keep_case)
    return form if len(form) == 1 else _SEVERAL if form else _NOTHING


_PLAIN: set[str] = set()
_TABLES = (CharacterTable(lambda c: _simple_form(c, False)), CharacterTable(lambda c: _simple_form(c, True)))


class ParserError(ValueError):
    """Text that cannot be parsed as the model needs. The message says how to fix it."""


class Word(NamedTuple):
    start: int  # in code points
    end: int
    pos: str
    head: int  # the index of the word that this one depends on, or ROOT
