"""Context. The sentences are model-labelled: `[word:kind]` is an entity, with the kinds that it should get."""

import json
import re

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexbert import Lexicon, load, tag
from lexbert.corpora import read_corpus
from lexbert.lexicon_entries import LexiconError
from lexbert.spans import ScoredSpan
from lexbert.tagging_entities import entities_of

DENIED = """
否认[痛风:denied]史，排除[急性阑尾炎:denied]
无[发热:denied]、[咳嗽:denied]及[咳痰:denied]，但有[头痛:]
否认[高血压:denied]，[糖尿病:denied]等病史
不[发烧:denied]，[咳嗽:]三天
无明显诱因出现[腹痛:]
[无力:]伴[头晕:]
[发热:denied]倒是没有。[呕吐:]两次
没有[发热:denied]\\n[咳嗽:]
吃了退[烧:]药
[咳嗽:]未消失
无[发热:denied]有[咳嗽:]
[发热:]3天[咳嗽:denied]没有
He denies [fever:denied], [chills:denied] or [cough:denied], but has [nausea:].
No change in the [effusion:]. [Pneumonia:denied] was ruled out.
"""
UNCERTAIN = """
[肺结核:uncertain]待排
不排除[肺栓塞:uncertain]
尚不能完全排除[肺炎:uncertain]
考虑[胃溃疡:uncertain]可能性大，既往有[哮喘:]
是不是[肠炎:uncertain]？
[发热:]三天，[脑膜炎:uncertain]不能除外
Findings are suspicious for [pneumonia:uncertain].
[Fracture:uncertain] cannot be ruled out.
"""
OTHER = """
父亲去年得过[脑梗:other]，本人有[糖尿病:]
母亲患有[高血压:other]和[冠心病:other]
有[乳腺癌:other]家族史
否认[肿瘤:denied,other]家族史
Her mother had [breast cancer:other], and she has [asthma:].
"""


def marked(sentence, lexicon):
    """The sentence with the kinds that its entities get."""
    pieces, spans, text = re.split(r"\[(.*?):.*?\]", sentence.replace("\\n", "\n")), [], ""
    for number, piece in enumerate(pieces):
        spans += [ScoredSpan(len(text), len(text + piece), "LOC", 1.0)] * (number % 2)
        text += piece
    pieces[1::2] = (f"[{e['word']}:{','.join(e.get('context', ()))}]" for e in entities_of(text, spans, lexicon))
    return "".join(pieces).replace("\n", "\\n")


@pytest.fixture
def lexicon():
    (lexicon := Lexicon(types=["LOC", "ORG"])).use_cues("loc")
    return lexicon


@pytest.mark.parametrize("sentence", filter(None, (DENIED + UNCERTAIN + OTHER).splitlines()))
def test_built_in_cues(sentence, lexicon):
    assert marked(sentence, lexicon) == sentence


def test_cues_are_on_only_for_the_chosen_types(lexicon):
    lexicon.use_cues("ORG")
    lexicon.stop_using_cues("LOC")
    assert (marked("无袖[连衣裙:]", lexicon), lexicon.cue_types) == ("无袖[连衣裙:]", ["ORG"])
    lexicon.stop_using_cues("ORG")
    assert len(lexicon) == 0
    with pytest.raises(LexiconError, match="does not tag DRUG"):
        lexicon.use_cues("DRUG")


def test_a_users_own_cues_override_the_built_in_ones_and_are_saved(lexicon, tmp_path):
    lexicon.add_cue("既往", "Past")
    lexicon.add_cue("考虑", "pseudo")
    lexicon.add_cue("术后", "past", "backwards")
    lexicon.remove("否认")
    assert lexicon.add_cue("阴性", "uncertain").type == "cue:uncertain:backwards"
    lexicon.use_cues("ORG")
    lexicon.save(tmp_path / "lexicon.txt")
    sentence = "既往有[哮喘:past]，考虑[肺炎:]，否认[痛风:]，[胃癌:past]术后"
    assert marked(sentence, Lexicon.load(tmp_path / "lexicon.txt", ["LOC", "ORG"])) == sentence


@given(st.lists(st.sampled_from(["无", "待排", "[甲:]", "，", "no ", "但", "母亲", "x"]), max_size=8).map("".join))
def test_no_scope_leaves_its_sentence(sentence):
    (lexicon := Lexicon()).use_cues("LOC")
    assert marked(f"[乙:]。\\n{sentence}。\\n[乙:]", lexicon).count("[乙:]") == 2


def test_tables_and_counts_keep_a_denied_finding_apart(lexbert, checkpoint, tmp_path):
    text, output = "通过青岛，去了济南，青岛".encode(), tmp_path / "tagged.xlsx"
    lexbert("lexicon", "add", checkpoint, "青岛", "LOC", "--id", "1")
    lexbert("lexicon", "add", checkpoint, "通过", "--cue", "denied")  # the tiny model knows no real one
    assert "Cues are off" in lexbert("lexicon", "add", checkpoint, "去了", "--cue", "past").err
    assert lexbert("lexicon", "cues", checkpoint, "loc").out == "Cues are on for LOC\n"
    first, *_ = json.loads(lexbert("tag", checkpoint, "--explain", stdin=text).out)["entities"]
    assert (first["context"], first["cues"]) == (["denied"], [{"start": 0, "end": 2, "word": "通过", "kind": "denied"}])

    lexbert("tag", checkpoint, "--output", output, stdin=text + "\n通过青岛".encode())
    header, _, denial = openpyxl.load_workbook(output)["Texts"].values
    assert [heading for heading, cell in zip(header, denial, strict=True) if cell == "1"] == ["LOC (denied) id"]
    counts = [line.split() for line in lexbert("count", output).out.splitlines()[1:]]
    assert [(row[-1], row[3]) for row in counts if "1" in row[1]] == [("denied", "2"), ("(1)", "1")]
    assert {span.type for e in read_corpus(output).examples for span in e.entities} == {"LOC"}

    lexbert("lexicon", "undo", checkpoint)
    assert "context" not in tag(*load(checkpoint), ["通过青岛"])[0][0]
