"""What the cells and headings of real tables hold, beyond one clean word each."""

import csv
import io
import logging
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexbert.dictionaries import read_dictionary
from lexbert.errors import InputError


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("cells") / "words.txt"

    def read(text, columns=None, prefix="D="):
        path.write_bytes(text.encode())
        return read_dictionary(f"{prefix}{path}", columns=columns)

    return read


@pytest.fixture(scope="module")
def aliases(read):
    def aliases(cells, columns=None):
        rows = [["name", "alias"], *([f"名{number}", cell] for number, cell in enumerate(cells))]
        csv.writer(file := io.StringIO()).writerows(rows)
        return [entry.word for entry in read(file.getvalue(), columns) if entry.word != entry.name]

    return aliases


def words(entries):
    return [entry.word for entry in entries]


@pytest.mark.parametrize(
    ("cell", "word"),
    [
        ("苏 泊 尔", "苏泊尔"),
        ("南  玻Ａ", "南玻Ａ"),
        ("李\u3000四", "李四"),
        ("*ST 海 润", "*ST 海润"),
        ("华为 手机", "华为 手机"),
        ('"盐酸二甲双胍\n缓释片"', "盐酸二甲双胍缓释片"),
        ('"heart\r\nfailure"', "heart failure"),
    ],
)
def test_spaces_and_breaks_that_only_lay_a_name_out(read, cell, word):
    [entry] = read(f'编  码,"名\n称"\n002032,{cell}\n')
    assert (entry.word, entry.name, entry.id) == (word, word, "002032")


def test_a_joined_name_is_reported(read, caplog):
    with caplog.at_level(logging.WARNING, "lexbert"):
        read('word\n达喜\n"布洛\n芬"')
    assert "words.txt:3: a word of several lines is read as one, such as '布洛芬'" in caplog.text


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["N,N-二乙基乙胺", "2,4-滴", "α,β-不饱和酮"], None),
        (["3',5'-环腺苷酸，cAMP", "VC,L-抗坏血酸"], ["3',5'-环腺苷酸", "cAMP", "VC", "L-抗坏血酸"]),
        (["Anemia, Aplastic", "AA|再障"], ["Anemia, Aplastic", "AA", "再障"]),
        (["Anemia, Aplastic; AA"], ["Anemia, Aplastic", "AA"]),
        (["Anemia, Aplastic\nAA"], ["Anemia, Aplastic", "AA"]),
        (["手、足、口病|手足口"], ["手、足、口病", "手足口"]),
        (["维B1（硫胺，VB1）、硫胺素"], ["维B1（硫胺，VB1）", "硫胺素"]),
        (["美林，芬必得", "泰诺,必理通", "Advil, Motrin"], ["美林", "芬必得", "泰诺", "必理通", "Advil", "Motrin"]),
        (["['甲', '乙、丙']", "丁;戊", "[]"], ["甲", "乙、丙", "丁", "戊"]),
    ],
)
def test_a_column_has_one_separator(aliases, cells, expected):
    assert aliases(cells) == (expected or cells)


@given(
    st.lists(
        st.sampled_from(["N,N-二乙基乙胺", "Anemia, Aplastic", "Acme, Inc.", "甲/乙", "丙"]), min_size=2, unique=True
    ),
    st.sampled_from(["|", " | ", ";", "；", "、", "\n"]),
    st.sampled_from([0, 300]),
)
def test_joined_aliases_come_back_whole_wherever_the_separator_first_shows(aliases, names, separator, rows_above):
    above = ["Leukemia, Myeloid"] * rows_above
    assert aliases([*above, separator.join(names)]) == above + names


@pytest.mark.parametrize(
    ("cells", "message", "readings"),
    [
        (
            ["Anemia, Aplastic"],
            ":2: cannot tell whether 'Anemia, Aplastic' is one alias or several",
            [["Anemia", "Aplastic"], ["Anemia, Aplastic"]],
        ),
        (
            ["甲、乙", "丙，丁"],
            ":3: cannot tell what separates the aliases",
            [["甲", "乙", "丙", "丁"], ["甲", "乙", "丙，丁"]],
        ),
    ],
)
def test_a_doubt_about_the_separator_shows_how_to_settle_it(aliases, cells, message, readings):
    with pytest.raises(InputError, match=message) as error:
        aliases(cells)
    assert [aliases(cells, option) for option in re.findall('"(separator=.*?)"', str(error.value))] == readings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("编码,名称,别名,\n,,中文,英文\n1,布洛芬,美林,Advil", ":1: this header has two rows"),
        ("编码,名称,\n,中文,英文\n1,布洛芬,Advil", ":1: this header has two rows"),
        ("编码,名称\ncode,name\n1,布洛芬", ":1: this header has two rows"),
        ("编码,药品,,\n,名称,别名,备注\n1,布洛芬,美林,退烧", ":2: this header has two rows"),
        ("名称,别名,\n布洛芬,美林,芬必得", ':1: cannot tell whether column 3 holds aliases.*"alias=别名,alias=3"'),
        ("名称,医保目录\n布洛芬,XM01AE\n达喜,XA02AD", ":1: cannot tell whether '医保目录' holds the ids.*id=医保目录"),
        ("编码,名称\n3.70202E+17,张三", ":2: the id '3.70202E\\+17' is a long number that has been rounded"),
        ("编码,名称\n#REF!,张三", ":2: the id #REF! is the error of a formula"),
        ('编码,名称\n"A1\nA2",张三', ":2: the id .* runs over several lines"),
        ('word\n"达喜\n可定\n美林\n泰诺"', ":2: .* runs over several lines"),
        ("春天/SEASON\n夏天/SEASON", ":1: cannot tell whether 'SEASON' is the type of '春天'"),
        ("布洛芬/DRUG\n缬沙坦/HCTZ", ":2: cannot tell whether 'HCTZ' is the type of '缬沙坦'"),
        ("version: 2\nstock:\n  - name: aspirin\n    id: 1", ":1: this is markup or code"),
        ("<li>达喜</li>\n<li>可定</li>", ":1: this is markup or code"),
        ("INSERT INTO d VALUES (1);\nINSERT INTO d VALUES (2);", ":1: this is markup or code"),
        ("患者头痛三天。\n口服布洛芬，未见好转。", ":1: this is running text"),
        ("编号,内容\n1,患者头痛三天。", ':2: this is running text.*"word=2"'),
    ],
)
def test_errors_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_suggested_columns_work(read):
    assert words(read("名称,别名,\n布洛芬,美林,芬必得", "alias=别名,alias=3")) == ["布洛芬", "美林", "芬必得"]
    assert words(read("编号,内容\n1,患者头痛三天。", "word=2")) == ["患者头痛三天。"]
    assert [read("名称,目录\n达喜,XA02", columns)[0].id for columns in ("id=目录", "id=")] == ["XA02", ""]


def test_a_column_with_no_heading_is_reported(read, caplog):
    with caplog.at_level(logging.INFO, "lexbert"):
        assert words(read("编码,名称,,\n1,达喜,停产,")) == ["达喜"]
    assert "Not used: 'column 3'." in caplog.text


def test_a_list_of_lac(read):
    entries = read("可定/DRUG\n青岛/ns 海尔/nt\nBlue Fern/ORG\n春天/SEASON\n天气\n", prefix="")
    assert words(entries) == ["可定", "青岛", "海尔", "Blue Fern", "春天", "天气"]
    assert [entry.type for entry in entries] == ["DRUG", "LOC", "ORG", "ORG", "SEASON", "WORD"]


def test_a_slash_in_a_plain_list_is_part_of_the_word(read):
    lines = ["HIV/AIDS", "PET/CT", "次/d", "缬沙坦/氢氯噻嗪", "达喜"]
    assert words(read("\n".join(lines))) == lines


def test_a_table_of_medcat(read):
    entries = read("cui,name,name_status\nC7,脑梗|中风,A\nC7,脑梗死,P\n")
    assert [(e.word, e.id, e.name) for e in entries] == [(word, "C7", "脑梗死") for word in ("脑梗死", "脑梗", "中风")]


@pytest.mark.parametrize("text", ["name,adcode\n青岛市,370200", "id,name,postcode\n370200,青岛市,266000"])
def test_a_heading_that_ends_in_code_is_the_id_unless_another_is(read, text):
    assert [entry.id for entry in read(text)] == ["370200"]
