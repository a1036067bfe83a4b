import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import EIGHT_SENTENCES

from lexbert import Entry, overlap, tag, tagging
from lexbert.overlap import JOBS, overlapped


def doubler(score=lambda number: 2 * number):
    return SimpleNamespace(config=None, decoder=list, score_tokens=score)


def each(model, numbers):
    return list(map(model.score_tokens, numbers))


@given(st.lists(st.lists(st.integers(), max_size=3), max_size=8))
def test_results_come_in_order_and_only_the_caller_scores(items):
    model = doubler(lambda number: (number, threading.current_thread()))
    assert list(overlapped(model, each, items)) == [[(n, threading.current_thread()) for n in item] for item in items]


def test_other_items_are_read_while_one_is_scored():
    read = threading.Barrier(2, timeout=60)
    arrivals = iter(range(2))

    def work(model, _):
        if next(arrivals):
            return read.wait()
        return model.score_tokens(None)

    assert sorted(overlapped(doubler(lambda _: read.wait()), work, "ab")) == [0, 1]


def test_with_patience_jobs_end_one_by_one(monkeypatch):
    monkeypatch.setattr(overlap, "PATIENCE", 1e6)
    scored = []
    model = doubler(lambda number: scored.append(number) or time.sleep(0.001))
    list(overlapped(model, each, [[0] * 3, [1] * 3, [2] * 3]))
    assert scored[1:] == sorted(scored[1:])  # nothing is known of the model's pace before its first call


def test_an_endless_stream_is_read_only_a_little_ahead():
    items = iter([number] for number in range(10**9))
    assert next(overlapped(doubler(), each, items)) == [0]
    assert next(items) == [JOBS]


@pytest.mark.parametrize("broken", ["items", "work"])
def test_the_results_before_a_fault_are_kept(broken):
    items = ([1 // number] for number in (1, 1, 0)) if broken == "items" else [[1], [1], None, [1]]
    results = overlapped(doubler(), each, items)
    assert [next(results), next(results)] == [[2], [2]]
    with pytest.raises((ZeroDivisionError, TypeError)):
        next(results)


@pytest.mark.filterwarnings("error")
def test_an_interrupted_model_leaves_no_thread():
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(overlapped(doubler(interrupt), each, [[1]] * 5))
    assert "lexbert-job" not in [thread.name for thread in threading.enumerate()]


def test_a_program_that_drops_the_results_still_ends():
    program = """
from types import SimpleNamespace
from lexbert.overlap import overlapped
model = SimpleNamespace(config=None, decoder=list, score_tokens=abs)
results = overlapped(model, lambda model, count: list(map(model.score_tokens, range(count))), [0, 999, 999])
next(results)
raise KeyError
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert done.stderr.endswith("KeyError\n")


def test_entities_are_the_same_as_in_turn(planted, monkeypatch):
    model, tokenizer = planted("fused", [Entry("青岛", "LOC"), Entry("天气")])
    monkeypatch.setattr(tagging, "CHARACTERS_PER_READ", 20)
    texts = [text for text, _ in EIGHT_SENTENCES]
    elsewhere = SimpleNamespace(config=model.config, decoder=model.decoder, score_tokens=model.score_tokens)
    assert tag(elsewhere, tokenizer, texts, explain=True) == tag(model, tokenizer, texts, explain=True)
