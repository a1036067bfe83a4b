import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import not_on_windows

from lexbert.lexicon import Lexicon
from lexbert.lexicon_entries import Entry, LexiconError, Strength
from lexbert.lexicon_files import TABLES_HEADER as HEADER
from lexbert.lexicon_files import replacing


def brief(entries):
    return [entry[:3] for entry in entries]


def test_format_1(tmp_path):
    stored = (
        "# lexbert lexicon, format 1: word, type and strength, separated by tabs\n#1\tWORD\tbulk\nCT\tTEST\tforce\n"
    )
    (tmp_path / "old.txt").write_text(stored, "utf-8")
    lexicon = Lexicon.load(tmp_path / "old.txt")
    assert brief(lexicon) == [("#1", "WORD", "bulk"), ("CT", "TEST", "force")]
    lexicon.add("青岛")
    lexicon.save(tmp_path / "old.txt")
    assert (tmp_path / "old.txt").read_text("utf-8") == HEADER + "\n*\tmigrated\ttable\n#1\tWORD\tbulk\n"
    assert list(Lexicon.load(tmp_path / "old.txt")) == list(lexicon)


@given(st.lists(st.text(st.characters(codec="utf-8"), min_size=1).map("字{}".format), max_size=5))
def test_any_words_survive_saving_and_pickling(tmp_path_factory, words):
    lexicon, path = Lexicon(Entry(word, id=word) for word in words), tmp_path_factory.mktemp("any") / "any.txt"
    lexicon.update(Entry(word[::-1], name=word, match_case=True) for word in words)
    lexicon.save(path)
    assert list(Lexicon.load(path)) == list(pickle.loads(pickle.dumps(lexicon))) == list(lexicon)


def test_a_file_edited_by_hand(tmp_path):
    (tmp_path / "l.txt").write_bytes(f"\ufeff{HEADER}\r\n\r\n青岛\tloc\r\n济南\tLOC\tForce\t\r\n".encode())
    assert brief(Lexicon.load(tmp_path / "l.txt", ["LOC"])) == [("济南", "LOC", "force"), ("青岛", "LOC", "curated")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{HEADER}\n青岛 LOC\n".encode(), r"l\.txt:2: .*a tab"),
        (b"# lexbert lexicon, format 10: more\n", r"l\.txt:1: .*newer format"),
        ("青岛\tLOC".encode("gb18030"), "Save it again as UTF-8"),
    ],
)
def test_a_bad_file_names_its_line(tmp_path, content, message):
    (tmp_path / "l.txt").write_bytes(content)
    with pytest.raises(LexiconError, match=message):
        Lexicon.load(tmp_path / "l.txt")


def test_two_editors_of_one_file_keep_each_other_s_edits(tmp_path):
    path = tmp_path / "l.txt"
    Lexicon([Entry("旧"), Entry("留")]).save(path)
    first, second = Lexicon.load(path), Lexicon.load(path)
    first.add("甲")
    first.remove("旧")
    second.add("乙")
    first.save(path)
    second.save(tmp_path / "copy.txt")
    second.save(path)
    first.save(path)
    assert {entry.word for entry in Lexicon.load(path)} == {entry.word for entry in first} == {"甲", "乙", "留"}


def test_a_second_save_to_a_new_file_keeps_another_editor_s_words(tmp_path):
    Lexicon([Entry("旧")]).save(tmp_path / "a.txt")
    lexicon = Lexicon.load(tmp_path / "a.txt")
    lexicon.save(tmp_path / "b.txt")
    with (tmp_path / "b.txt").open("a", encoding="utf-8") as file:
        file.write("乙\tWORD\n")
    lexicon.add("甲")
    lexicon.save(tmp_path / "b.txt")
    assert {entry.word for entry in Lexicon.load(tmp_path / "b.txt")} == {"旧", "甲", "乙"}


@pytest.mark.parametrize("followed", [True, False])
@not_on_windows
def test_a_link_is_followed_to_a_shared_lexicon_but_not_to_a_lone_file_in_a_cache(tmp_path, followed):
    target, link = tmp_path / "elsewhere" / "words", tmp_path / "l.txt"
    target.parent.mkdir()
    Lexicon().save(target)
    link.symlink_to(target)
    if not followed:
        target.with_suffix(".corrections").unlink()
    lexicon = Lexicon.load(link)
    lexicon.add("青岛")
    lexicon.save(link)
    assert ("青岛" in Lexicon.load(link), "青岛" in Lexicon.load(target)) == (True, followed)


def test_simultaneous_saves_lose_nothing(tmp_path):
    path = tmp_path / "l.txt"
    Lexicon().save(path)

    def edit(number):
        lexicon = Lexicon.load(path)
        lexicon.add(f"词{number}")
        lexicon.save(path)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(edit, range(24)))
    assert len(Lexicon.load(path)) == 24


def test_a_failed_save_leaves_the_old_file(tmp_path):
    lexicon, path = Lexicon([Entry("青岛")]), tmp_path / "l.txt"
    lexicon.save(path)
    before = path.read_bytes()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("os.fsync", lambda _: (_ for _ in ()).throw(OSError("disk full")))
        lexicon.add("济南")
        with pytest.raises(OSError, match="disk full"):
            lexicon.save(path)
    assert path.read_bytes() == before
    assert not list(tmp_path.glob(".*.tmp"))


WORDS = ["达喜", "達喜", "CT", "ｃｔ", "Ménière", "Me\u0301nie\u0300re", "a b", "𠮷安", "\u200b达喜片剂长名字", "x"]
entries = st.builds(
    Entry, st.sampled_from(WORDS), st.sampled_from("AB"), st.sampled_from(Strength), st.sampled_from(["", "1", "2"])
)


@given(st.lists(entries), st.lists(st.tuples(st.sampled_from(["add", "remove"]), entries), max_size=4))
def test_edits_of_a_part_equal_edits_of_the_whole(tmp_path_factory, listed, edits):
    path, whole = tmp_path_factory.mktemp("part") / "l.txt", Lexicon(listed)
    whole.save(path)
    for action, entry in edits:
        part = Lexicon.load(path, only=[entry])
        assert part.lookup(entry.word) == whole.lookup(entry.word)
        [entry] = part.update([entry]) if action == "add" else [entry]
        for lexicon in (part, whole)[action == "add" :]:
            lexicon.update([entry]) if action == "add" else lexicon.remove(entry.word)
        part.save(path)
    assert list(Lexicon.load(path)) == list(whole)
    assert len(whole) == len(list(whole))


def test_one_edit_reads_few_lines_and_leaves_the_lists_alone(tmp_path):
    path = tmp_path / "l.txt"
    Lexicon(Entry(f"A{chr(0x4E00 + n)}", id=str(n)) for n in range(2000)).save(path)
    before, part = path.stat(), Lexicon.load(path, only=[Entry("别名", id="1999")])
    assert len(part) < 5
    assert part.add("别名", id="1999").name == f"A{chr(0x4E00 + 1999)}"
    part.save(path)
    assert (path.stat().st_ino, len(Lexicon.load(path))) == (before.st_ino, 2001)
    with pytest.raises(LexiconError, match="only a part"):
        part.save(tmp_path / "other.txt")


def test_saving_over_another_model_keeps_its_corrections_even_of_types_that_are_gone(tmp_path):
    path, old = tmp_path / "l.txt", Lexicon([Entry("旧", "A"), Entry("删", "A"), Entry("选", "B", "force")], ["A", "B"])
    old.remove("删")
    old.force("改", "B")
    old.add("新", "C", new_type=True)
    old.save(path)
    Lexicon([Entry("删", "A"), Entry("表", "A")], ["A"]).save(path)
    new = Lexicon.load(path, ["A"])
    assert brief(new) == [("改", "B", "force"), ("新", "C", "curated"), ("表", "A", "bulk")]
    assert (new.rule_types, len(new.scan(["改选"], ["A"]))) == (["C"], 0)


def test_clearing_and_replacing_start_afresh(tmp_path):
    path, lexicon = tmp_path / "l.txt", Lexicon([Entry("甲")])
    lexicon.add("乙")
    lexicon.save(path)
    Lexicon.load(path).replaced_by([("丙", "WORD", "force")]).save(path)
    assert brief(Lexicon.load(path)) == [("丙", "WORD", "force")]
    lexicon.clear()
    lexicon.save(path)
    assert not len(Lexicon.load(path))


def test_a_correction_deleted_by_hand_stays_deleted(tmp_path):
    path, lexicon = tmp_path / "l.txt", Lexicon([Entry("甲")])
    lexicon.remove("甲")
    lexicon.save(path)
    (tmp_path / "l.corrections.txt").write_text("乙\tWORD", "utf-8")
    lexicon.add("丙")
    lexicon.save(path)
    assert [entry.word for entry in lexicon] == [entry.word for entry in Lexicon.load(path)] == ["丙", "乙", "甲"]


@pytest.mark.parametrize("refusals", [2, 10**6])
def test_a_file_that_another_program_holds_is_tried_again_and_then_named(tmp_path, monkeypatch, refusals):
    left, replace, path = iter(range(refusals)), Path.replace, tmp_path / "tagged.xlsx"

    def as_on_windows(source, target):
        if next(left, None) is not None:
            raise PermissionError(13, "Access is denied", str(source))
        return replace(source, target)

    path.write_text("old")
    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr("lexbert.lexicon_files.SECONDS_TO_WAIT_FOR_A_FILE", 30 if refusals == 2 else 0)
    outcome = nullcontext() if refusals == 2 else pytest.raises(OSError, match=r"tagged\.xlsx: .* such as Excel")
    with outcome, replacing(path) as draft:
        draft.write_text("new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new" if refusals == 2 else "old"]
