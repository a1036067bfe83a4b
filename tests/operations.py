"""A made-up table of operations, and how people write them. No wording shares a character with its action."""

import random

from lexbert import Entry

ORGANS = "肝胆脾胃肾肺心脑眼耳鼻喉舌唇齿肩肘腕髋膝踝足指趾颈胸腹背腰臀"
WORDINGS = {"缝合": "补好", "切开": "划破", "引流": "放水", "固定": "绑住", "冲洗": "涮净", "移植": "换新"}

TABLE = [
    Entry(f"{organ}{action}术", "LOC", id=f"{n:02}.{m}")
    for n, organ in enumerate(ORGANS)
    for m, action in enumerate(WORDINGS)
]
_written = [entry._replace(word=f"给{entry.word[0]}{WORDINGS[entry.word[1:3]]}") for entry in TABLE]
random.Random(0).shuffle(_written)
UNSEEN, ALIASES = _written[:40], _written[40:]
