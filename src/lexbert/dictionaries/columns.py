"""Which column of a dictionary has which role: as the user says, or as its heading does."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from ..errors import InputError
from ..files.quoting import name_or_number
from ..files.tables import find_columns, listed
from ..text import fold
from .aliases import SEPARATORS
from .words import PLACEHOLDERS, unpadded

ROLES = ("word", "alias", "id", "name", "type", "strength", "frequency")  # the last is never used

Columns = dict[str, list[int]]  # by role. Only `alias` can have several.
Chosen = Mapping[str, Sequence[str]]  # by role, the headings or numbers that the user gave

# Headings, folded. The first match counts. Beside the roles there are `title`, for the names of something that may not
# be the entry's (药品名称, 厂家名称), `subject`, for what a list is a list of, and `other`, for what is never used.
_HEADINGS = {
    "guess": r"(entity )?near( \w+)?",  # of `lexicon suggest`, which counts only if a person chooses it
    "word": "words?|terms?|entity|entities|entry|text|keywords?|phrase|mention|[词詞][语語条條汇彙]?|单词|关键词|"
    "[实實][体體]|[术術][语語]|文本",
    "name": "((standard|canonical|preferred) )?names?|[标標][准準](名[称稱]?|[词詞])",
    "alias": r"(alias|aliases|synonyms?|abbreviations?|\w{0,4}([别別][名称稱]|同[义義][词詞]|缩写|俗称)|简称) ?\d*",
    "id": r"(\w+ ){0,2}(id|code|sku)|icd ?\d*|[\w ]{0,8}([编編][码碼号號]|代[码碼]|(?<![a-z])id)|货号",
    "code": "cui|[a-z]{2,}code",  # an id only if no other column is, since `barcode` can stand beside `sku`
    "type": r"(\w+ )?(types?|labels?|tags?|category|class)|pos|entity group|\w{0,4}([类類][型别別]|[分种種品][类類])|"
    "[标標][签籤]|[词詞]性",
    "strength": "strength|[强強]度",
    "title": r"(\w+ ){1,2}name|\w{0,6}(名[称稱字]|[简全]称|[词詞][条條])|\w{2,6}名|[品药藥病姓人地]名",
    "subject": "(drug|disease|symptom|brand|product|item)s?|diagnosis|company|medicine|药[品物材]|藥[品物]|疾病|"
    "诊断|症状|检查|手术|品牌|[商产產]品|公司|企业|机构|股票|基金|城市|地点|人物",
    "other": "#|no|index|freq|frequency|count|score|weight|df|notes?|comments?|source|序号|词频|频[次率数]|"
    "权重|备注|说明|来源",
}
_ANY_HEADING = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _HEADINGS.items()))
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d\Wa-z]*([eE][-+]?\d+)?", re.ASCII)  # also `100mg`, or a damaged `3?`
_LIKE_AN_ID = re.compile(r"[A-Za-z]+[-:_.]?\d[\w.*+-]*|0\d[\d.]*|\d{6,}", re.ASCII)


def is_number(cell: str) -> bool:
    return cell.isdecimal() or _NUMBER.fullmatch(cell) is not None


def is_code(cell: str) -> bool:
    return cell.isascii() and " " not in cell and any(map(str.isdecimal, cell))


def parse_columns(text: str) -> Chosen:
    """Read `word=通用名,alias=商品名,alias=3,id=`. A role with nothing after it gets no column."""
    chosen: dict[str, list[str]] = {}
    for item in re.split(r"[,，](?=\s*\w+\s*=)", text) if text.strip() else ():
        role, equals, column = (part.strip() for part in item.partition("="))
        if not equals or (role := role.lower()) not in (*ROLES, "separator") or (role in chosen and role != "alias"):
            raise InputError(
                f"cannot read the columns {text!r}. Write ROLE=COLUMN,… with: {', '.join(ROLES)}.",
                code="choose_columns",
            )
        if role == "separator" and column not in SEPARATORS:
            raise InputError(
                f"there is no separator {column!r}. Use one of: {', '.join(SEPARATORS)}.", code="choose_columns"
            )
        chosen.setdefault(role, []).extend([column] if column else [])
    return chosen


def count_headings(chosen: Chosen, types: Collection[str], cells: Sequence[str]) -> int:
    """How many cells are headings, and could not be data as `张三,NAME` and `源代码,120` are."""
    wanted = {fold(name) for names in chosen.values() for name in names if not name.isdecimal()}
    filled = [cell[:200] for cell in cells if cell]
    if named := sum(fold(cell) in wanted for cell in filled):
        return 1 + named
    kinds = ["subject" if not heading_kind(cell) and fold(cell) in types else heading_kind(cell) for cell in filled]
    if len(filled) == 1:
        return kinds[0] in ("word", "name", "alias", "title", "subject")
    tags = [cell for i, cell in enumerate(filled) if i and (kinds[i] == "subject" or cell in ("NAME", "WORD"))]
    count = sum(map(bool, kinds)) - len(tags)
    has_data = any(map(is_number, filled)) or (any(map(str.isupper, tags)) and not all(map(str.isupper, filled)))
    return 0 if count == 1 and has_data else count


def find_roles(header: Sequence[str], below: Sequence[Sequence[str]], chosen: Chosen, needs_types: bool) -> Columns:
    """The columns that were chosen, and for each other role the one whose heading leaves no doubt."""
    columns = {role: [_chosen_column(header, name) for name in names] for role, names in chosen.items()}
    taken = {index for indices in columns.values() for index in indices}
    free: Columns = {kind: [] for kind in [*_HEADINGS, ""]}
    for index, heading in enumerate(header):
        if heading and index not in taken:
            free[heading_kind(heading)].append(index)
    unknown = sorted(free["subject"] + free[""])
    if "word" not in columns:
        titles = free["title"] and sorted(free["word"] + free["name"] + free["title"])
        wordy = [i for i in unknown if 2 * sum(is_code(row[i]) for row in below if i < len(row)) <= len(below)]
        columns["word"] = titles or free["word"] or free["name"] or columns.get("name") or wordy
    free["id"] = free["id"] or free["code"]
    for role in ("alias", "id", "name", "type", "strength"):
        columns.setdefault(role, [index for index in free[role] if index not in columns["word"]])
    others = [index for index in unknown if index not in columns["word"]]
    codes = [index for index in others if _holds_ids(below, index)]
    if codes and len(columns["word"]) == 1 and not (chosen or columns["id"]):
        example, advice = f"id={name_or_number(header, codes[0])}", "Name the column (`id=` for none)"
        raise InputError(
            doubt(f"whether {header[codes[0]][:40]!r} holds the ids", header, example, advice),
            code="choose_id_column",
            column=header[codes[0]][:40],
        )
    if not needs_types:
        columns["type"] = []
    elif not (chosen or columns["type"]) and others:
        example = f"type={name_or_number(header, others[0])}"
        advice = "Give the file as TYPE=FILE, or name the column (`type=` for none)"
        raise InputError(doubt("which column holds the types", header, example, advice), code="choose_type")
    for role, indices in columns.items():
        if (len(indices) > 1 and role != "alias") or (role == "word" and not indices):
            first, *more = indices or free["alias"] or unknown or [0]
            aliases = [index for index in more if role == "word" and heading_kind(header[index]) == "title"]
            example = ",alias=".join(name_or_number(header, index) for index in [first, *aliases])
            raise InputError(
                doubt(f"which column holds the {role}s", header, f"{role}={example}"), code="choose_columns"
            )
    return columns


def doubt(question: str, cells: Sequence[str], example: str, advice: str = "Say which is which") -> str:
    """`example` must be safe between double quotes."""
    return (
        f'cannot tell {question}. The columns are {listed(cells)}. {advice}, as in --columns "{example}" or '
        f'"FILE::{example}". Give headings or, with no header, numbers to: {", ".join(ROLES[:-1])}.'
    )


def _holds_ids(rows: Sequence[Sequence[str]], column: int) -> bool:
    cells = [row[column] for row in rows if column < len(row) and row[column] not in PLACEHOLDERS]
    return 2 * len(set(filter(_LIKE_AN_ID.fullmatch, cells))) > len(cells)


def _chosen_column(header: Sequence[str], name: str) -> int:
    if len(found := find_columns(header, name)) != 1:
        problem = "several columns are named" if found else "there is no column"
        raise InputError(
            f"{problem} {name!r}. The columns are {listed(header)}. Give a heading or a number.",
            code="no_column",
            column=name,
            columns=header,
        )
    return found[0]


@lru_cache(maxsize=4096)
def heading_kind(heading: str) -> str:
    """What a heading stands for, however it is set: `DrugName`, `drug_name`, `名  称` or `*药品名称（必填）`."""
    unwrapped = re.sub(r"(?<![ -~])[\r\n]+", "", heading[:60])
    spaced = fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", unwrapped))
    words = " ".join(re.sub(r"\(.*\)|[_.:*-]", " ", spaced).split())
    match = _ANY_HEADING.fullmatch(unpadded(words))
    return (match and match.lastgroup) or ""
