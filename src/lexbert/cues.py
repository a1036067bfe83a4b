"""Context: the cues that say that a finding is denied, uncertain or someone else's, and how far each one reaches.

The method is that of NegEx (Chapman et al., 2001) and ConText (Harkema et al., 2009). A cue is an entry of the lexicon
whose type is `cue:KIND:DIRECTION`, so it is matched, edited and undone as any word is.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .lexicon_entries import CUE, Entry, LexiconError, Strength
from .text import UNSPACED

CUES_TABLE = "cues"
SWITCH = f"{CUE}on"  # the type of the entry `*TYPE`, which turns cues on for that type
END, PSEUDO = "end", "pseudo"  # the kinds that end a scope, and that only look like a cue
DIRECTIONS = ("forwards", "backwards", "both", "next")  # "next" reaches only the entity that comes right after it

# The most characters between a cue and an entity, or between two entities of its scope.
REACH_IN_CHINESE, REACH_IN_ENGLISH, REACH_OF_NEXT = 6, 150, 1

_ENDS_A_SENTENCE = re.compile(r"[;!?\n]|\.(?!\S)(?<!\b\w\.)")
_ENDS_A_CLAUSE = re.compile(r"[，,。；;！!？?\n ]|\.(?!\d)")
_STARTS_A_CLAUSE = re.compile(r"有|\d")  # between two entities, as in 无发热有咳嗽 and 发热3天咳嗽没有

# A language model wrote these, by kind and direction. Spaces separate the Chinese cues, and commas the English ones.
_BUILT_IN = {
    ("denied", "forwards"): """
        否认 无 没有 没 未 未见 未见明显 未闻及 未触及 未及 未发现 未出现 没有出现 不伴 不伴有 排除 除外
        不考虑 不支持 并非 从未 感觉不到
        no, not, without, denies, denied, deny, denying, never, neither, nor, negative for, -ve for, free of,
        absence of, no longer, rules out, ruled out for, fails to show, failed to show, unremarkable for,
        resolution of, doesn't, didn't, don't, hasn't, w/o""",
    ("denied", "next"): "不 不是 不再 不会 不怎么 不太 退 non",
    ("denied", "backwards"): """
        阴性 (-) 已排除 可排除 消失 已缓解 已好 好了 退了
        was negative, is negative, were negative, are negative, ruled out, absent, resolved, not seen, not present,
        not identified, was excluded, is excluded, unlikely""",
    ("uncertain", "forwards"): """
        可能 可能是 怀疑 疑似 疑为 疑诊 考虑 不排除 不除外 不能排除 不能除外 未排除
        不能完全排除 不能完全除外 未完全排除 不一定是 有可能
        是否 是不是 会不会 有无 有没有 警惕 担心
        possible, possibly, probable, probably, likely, suspected, suspicious for, suspicion of, concern for,
        concerning for, question of, questionable, rule out, r/o, may have, may be, may represent, might, could be,
        cannot exclude, cannot rule out, evaluate for""",
    ("uncertain", "backwards"): """
        待排 待排除 待查 待定 可能性大 可能大 可疑 不排除 不除外 不能排除 不能除外
        不能完全排除 不能完全除外
        cannot be excluded, cannot be ruled out, not excluded, not ruled out, is suspected, is possible""",
    ("other", "forwards"): """
        父亲 母亲 父母 其父 其母 爸爸 妈妈 哥哥 姐姐 弟弟 妹妹 兄长 爷爷 奶奶 祖父 祖母 外公 外婆
        丈夫 妻子 家族史 家族中
        father, mother, brother, sister, parents, aunt, uncle, grandmother, grandfather, husband, wife,
        family history""",
    ("other", "backwards"): "家族史 in his father, in her father, in his mother, in her mother",
    (END, "forwards"): """
        但 但是 可是 不过 然而 只是 就是 只有 仅 而是 本人 患者 自己 伴 伴有 因 导致 所以 而且 还有 然后 开始
        but, however, although, though, except, aside from, apart from, other than, which, who, because, due to,
        secondary to, patient, he, she, presents, presented, complains, positive for, diagnosis:, history:""",
    (PSEUDO, "forwards"): """
        无明显诱因 无诱因 无明显原因 无好转 无明显好转 无缓解 无明显缓解 无改善 无变化 无法 无论 无意
        无痛性 无菌 无缘无故 未见好转 未缓解 未好转 未予 未规律
        未消失 未完全消失 没有消失 未见减轻 未减轻 未见缓解 未服用 未用 不退 未退 没退
        没好 没有好 没用 没有用 没效果 没有效果 没多久 没想到 没办法 没事 没吃 没有吃 没喝 没注意 没消
        没那么 没有那么 没有这么 没以前 没有以前 没之前 没有之前
        不停 不断 不时 不了 不好 不到 不知道 不小心 不仅 不止 不管 不然 不行 不见好 不住 不久 不吃 不可能
        不是很 退烧药 退热药 不定时 不规则 不明原因
        no change, no significant change, no interval change, no increase, no improvement, not only, not necessarily,
        not certain, not know, not improved, without difficulty, without change, gram negative, whether or not""",
}
# At the end of a clause, 没有 denies what comes before it: 发热倒是没有。
_DENIAL_AT_THE_END = r"没有?了?(?=[,.。;! ]|$)"


class Cue(NamedTuple):
    start: int
    end: int
    kind: str
    direction: str


def cue_entry(word: str, kind: str, direction: str = "forwards", pattern: bool = False) -> Entry:
    if not re.fullmatch(r"[\w-]+", kind := kind.strip().lower()):
        raise LexiconError(f"{kind!r} is no kind of cue. Use denied, uncertain, other, {END}, {PSEUDO} or one word.")
    if direction not in DIRECTIONS:
        raise LexiconError(f"{direction!r} is no direction. Use one of: {', '.join(DIRECTIONS)}.")
    return Entry(word, f"{CUE}{kind}:{direction}", Strength.CURATED, pattern=pattern, match_case=False)


def switch_entry(entity_type: str) -> Entry:
    return Entry(f"*{entity_type}", SWITCH, Strength.CURATED, match_case=False)


def built_in_cues() -> Iterator[Entry]:
    for (kind, direction), words in _BUILT_IN.items():
        chinese, english = re.findall(r"(?s)([^a-z]*)(.*)", words)[0]
        for word in (*chinese.split(), *map(str.strip, english.split(","))):
            yield cue_entry(word, kind, direction)
    yield cue_entry(_DENIAL_AT_THE_END, "denied", "backwards", pattern=True)


def cues_among(matches: Sequence[tuple[int, int, Entry]], entities: Sequence[tuple[int, int]]) -> list[Cue]:
    """The longest cue at each place, from left to right. What is inside an entity, as 无 in 无力, is no cue."""
    inside = {place for start, end in entities for place in range(start, end)}
    cues, taken = [], (0, 0)
    for start, end, entry in sorted(matches, key=lambda match: (match[0], -match[1])):
        kind, _, direction = entry.type.removeprefix(CUE).partition(":")
        if (start >= taken[1] or (start, end) == taken) and (kind == PSEUDO or inside.isdisjoint(range(start, end))):
            cues.append(Cue(start, end, kind, direction))
            taken = start, end
    return cues


def scopes(text: str, cues: Sequence[Cue], entities: Sequence[tuple[int, int]]) -> Iterator[tuple[int, Cue]]:
    """Each entity's index with each cue that reaches it. The entities are in order."""
    starts, ends_of_scope = [start for start, _ in entities], [cue.start for cue in cues if cue.kind == END]
    for cue in (cue for cue in cues if cue.direction and cue.kind not in (END, PSEUDO)):
        after = bisect_left(starts, cue.end)
        forwards, backwards = range(after, len(entities)), range(after - 1, -1, -1)
        for side in {"backwards": [backwards], "both": [forwards, backwards]}.get(cue.direction, [forwards]):
            yield from ((index, cue) for index in _reached(text, cue, entities, side, ends_of_scope))


def _reached(
    text: str, cue: Cue, entities: Sequence[tuple[int, int]], side: range, ends_of_scope: Sequence[int]
) -> Iterator[int]:
    """A scope grows from entity to entity, until a gap is too wide or has something in it that ends the scope."""
    is_chinese = UNSPACED.search(text, max(cue.start - 1, 0), cue.end + 1) is not None
    reach, punctuation = (REACH_IN_CHINESE, _ENDS_A_CLAUSE) if is_chinese else (REACH_IN_ENGLISH, _ENDS_A_SENTENCE)
    left, right, is_next = cue.start, cue.end, cue.direction == "next"
    for index in side:
        start, end = entities[index]
        first, stop = (right, start) if side.step > 0 else (end, left)
        widest = reach if not is_next else REACH_OF_NEXT if index == side.start else 0
        if stop - first > widest or bisect_left(ends_of_scope, first) < bisect_left(ends_of_scope, stop):
            return
        if is_chinese and index != side.start and _STARTS_A_CLAUSE.search(text, first, stop):
            return
        if punctuation.search(text, first, stop) and not (right > cue.end and _is_in_a_list(text, first, start, end)):
            return
        yield index
        left, right = min(left, start), max(right, end)


def _is_in_a_list(text: str, last_end: int, start: int, end: int) -> bool:
    """Whether only a comma parts an entity from the last, and the list goes on, as in 否认高血压，糖尿病等病史."""
    return (
        text[last_end:start] in ("，", ",") and re.match("[、及或等，,]|病?史|的症状", text[end : end + 3]) is not None
    )
