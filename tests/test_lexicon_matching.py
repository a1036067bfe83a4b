from hypothesis import given
from hypothesis import strategies as st

from lexbert.lexicon_matching import MIN_SLOTS, KeyFilter
from lexbert.spans import code_points


def candidates(key_filter, text):
    return set(zip(*(column.tolist() for column in key_filter.candidates(code_points(text))), strict=True))


@given(st.lists(st.text("青岛𠮷\0", max_size=5), unique=True), st.text("青岛𠮷\0", max_size=30), st.integers(0, 5))
def test_no_key_is_missed_whenever_it_was_added(keys, text, first):
    found = candidates(KeyFilter().extended(keys[:first]).extended(keys), text)
    ranges = {(start, end) for end in range(len(text) + 1) for start in range(end)}
    assert {(start, end) for start, end in ranges if text[start:end] in keys} <= found <= ranges


def test_it_grows_with_its_keys_and_lets_few_others_through():
    keys = [chr(0x4E00 + n) + chr(0x5000 + n % 97) for n in range(MIN_SLOTS)]
    grown = KeyFilter().extended(keys[:10]).extended(keys)
    found = candidates(grown, "".join(keys))
    assert {(2 * n, 2 * n + 2) for n in range(len(keys))} <= found
    assert len(found) < 1.5 * len(keys)
