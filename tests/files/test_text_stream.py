import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexbert.errors import InputError
from lexbert.files.sources import Source
from lexbert.files.text_stream import read_texts

SENTENCES = ["他去了青岛，天气很好。", "plain", "从济南回北京上班"]


def texts(data, name="in", **options):
    return list(read_texts(Source(io.BytesIO(data), name), **options).texts())


@pytest.mark.parametrize("head", [96, 2**20])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("as_json", [False, True])
def test_any_way_of_saving_gives_the_same_texts(monkeypatch, as_json, encoding, ending, head):
    monkeypatch.setattr("lexbert.files.sources.HEAD_BYTES", head)
    lines = [json.dumps({"Text": text}, ensure_ascii=False) + ending for text in SENTENCES] if as_json else SENTENCES
    assert texts(ending.join(lines * 3).encode(encoding)) == SENTENCES * 3


@given(st.lists(st.text(st.characters(codec="utf-8"))), st.booleans())
def test_json_lines_carry_any_text(given_texts, escaped):
    lines = (json.dumps({"id": 1, "body": text}, ensure_ascii=escaped) + "\n" for text in given_texts)
    assert texts("".join(lines).encode(), field="body") == given_texts


def test_text_that_only_looks_like_json_stays_text():
    lines = ["[微笑]你好", "{特价}青岛", "12", '{"text": "quoted"}', "好"]
    assert texts("\n".join(lines).encode()) == lines


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"text": "cut', "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[1]", "not a JSON object"),
        (b'{"body": "a"}', "only: body"),
        (b'{"text": null}', "is not text"),
        (b'{"text": "\\ud83d"}', "half of a character"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named(line, message):
    good = '{"text": "青岛"}\n'.encode()
    with pytest.raises(InputError, match=r"^in:2: ") as error:
        texts(good + line + b"\n" + good)
    assert message in str(error.value)


@pytest.mark.parametrize("damage", [b"\xc7", b"caf\xe9"])
@pytest.mark.parametrize(("encoding", "text"), [("gb18030", SENTENCES[0]), ("utf-8", SENTENCES[0]), ("ascii", "plain")])
def test_a_damaged_line_after_the_start_does_not_cost_the_others(monkeypatch, encoding, text, damage):
    good = f"{text}\n".encode(encoding) * 5
    monkeypatch.setattr("lexbert.files.sources.HEAD_BYTES", len(good) // 2 * 2)
    source = read_texts(Source(io.BytesIO(good + damage + b"\n" + good), "in"))
    lines = list(source.lines())
    with pytest.raises(InputError, match="not in the file's encoding"):
        source.read(lines[5])
    assert [line.content for line in lines if line.number != 6] == [text] * 10


def test_a_lone_carriage_return_among_line_feeds_is_text():
    assert texts(b"a\rb\r\nc\n") == ["a\rb", "c"]


@pytest.mark.parametrize(
    ("name", "data", "field", "message"),
    [
        ("in.txt", b"\xff\n", "text", "Save it again as UTF-8"),
        ("in.json", b'["a", "b"]', "text", "one JSON document"),
        ("in.jsonl", b'"a"\n"b"', "text", "not a JSON object"),
        ("in.txt", b"a", "body", "there is no column 'body'"),
    ],
)
def test_other_formats_are_not_tagged_as_plain_text(name, data, field, message):
    with pytest.raises(InputError, match=message):
        texts(data, name, field=field)


def test_a_line_over_the_limit_is_one_bad_line(monkeypatch):
    monkeypatch.setattr("lexbert.files.text_stream.MAX_LINE_LENGTH", 10)
    source = read_texts(Source(io.BytesIO(b"a" * 35 + b"\nshort\n"), "in"))
    long, short = source.lines()
    assert short == (2, "short", None)
    with pytest.raises(InputError, match="over the limit"):
        source.read(long)


@pytest.mark.parametrize("indent", [None, 2])
def test_one_json_document_is_not_tagged_as_text(indent):
    with pytest.raises(InputError, match="JSON Lines"):
        texts(json.dumps([{"text": "青岛"}, {"text": "济南"}], indent=indent).encode())


@pytest.mark.parametrize(
    "table",
    [
        "\ufeff编号,日期,主诉\r\n007,2024-01-02,{0}\r\n,,\r\n008,2024年1月3日,{1}\r\n",
        "主诉\n{0}\n{1}",
        ",remark\n0,{0}\n1,{1}",
        "科室;内容\n内科;{0}\n外科;{1}",
        "title\tText \n标题\t{0}\n标题\t{1}",
        "门诊记录,,\n\n编号,主诉,费用\n1,{0},2.5\n2,{1},3",
        "Details,,Values\nid,remark,cost\n1,{0},2.5\n2,{1},3",
        "sep=;\nid;text\n1;{0}\n2;{1}",
        'id, text\n1, "{0}"\n2, {1}',
        '{{"id": "A-1", "body": "{0}"}}\n{{"id": "A-2", "body": "{1}"}}',
    ],
)
def test_one_text_column_needs_no_option(table):
    assert texts(table.format(*SENTENCES[::2]).encode(), "in.CSV") == SENTENCES[::2]


@pytest.mark.parametrize("field", ["body", "BODY", "3"])
def test_a_field_chooses_among_text_columns(field):
    assert texts("id,title,body\n1,青岛,济南\n2,青岛,".encode(), field=field) == ["济南", ""]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("标题,详情\n青岛,他去了青岛", "1: cannot tell which of the columns '标题', '详情' .* --field \"详情\""),
        ("text,text\n青岛,他去了青岛", '--field "2"'),
        ("他去了青岛\n从济南回北京", "1: cannot tell whether '他去了青岛' is a heading or a text"),
        ("1,好\n2,从济南回北京", "1: cannot tell whether '好' is a heading"),
        ("id,text\n1,a\n2,one, two", "3: this row has more cells"),
        ('id,text\n1,"open\n2,b', "2: cannot read this row"),
    ],
)
def test_a_doubt_about_a_table_is_named(table, message):
    with pytest.raises(InputError, match=message):
        texts(table.encode(), "in.csv")


def test_a_table_of_one_column_keeps_its_separators():
    assert texts(b"text\na, b; c\nd, e; f\n", "in.csv") == ["a, b; c", "d, e; f"]


def test_columns_without_a_name_of_their_own_are_kept():
    source = read_texts(Source(io.BytesIO(b",a,a,entities,text\n1,2,3,4,5"), "in.csv"))
    [line] = source.lines()
    assert source.read(line)[0] == {"column 1": "1", "a": "2", "a (3)": "3", "input_entities": "4", "text": "5"}


def test_a_table_in_a_pipe_is_known_by_its_column_of_texts():
    assert texts(b"id,text\n1,a\n") == ["a"]
    assert texts(b"text\nsome, text\n") == ["text", "some, text"]
