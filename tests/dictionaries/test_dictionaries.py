import csv
import io
import logging
import sys
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lexbert.dictionaries import general_dictionary, read_dictionary
from lexbert.dictionaries.words import unpadded
from lexbert.errors import InputError
from lexbert.lexicon import Lexicon
from lexbert.lexicon_entries import UNTYPED, Entry, Strength

ENTRIES = [Entry("青岛港", "LOC"), Entry("Blue Fern 咖啡", "ORG")]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dictionaries")

    def read(text, encoding="utf-8", prefix="", name="words.txt", suffix="", **options):
        (folder / name).write_bytes(text.encode(encoding))
        return read_dictionary(f"{prefix}{folder / name}{suffix}", **options)

    return read


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ("Blue Fern 咖啡\tORG", Entry("Blue Fern 咖啡", "ORG")),
        ("蓝蕨 5 nz", Entry("蓝蕨", "NAME")),
        ("蓝蕨 nz 5 n 2", Entry("蓝蕨", "NAME")),
        ("天气\tWORD\tbulk", Entry("天气")),
        ("源代码\t120", Entry("源代码")),
        ("药品\tDRUG", Entry("药品", "DRUG")),
        ("蓝蕨\t120", Entry("蓝蕨")),
        ("蓝蕨\t1,200.5", Entry("蓝蕨")),
        ("word,type\n蓝蕨,BRAND", Entry("蓝蕨", "BRAND")),
        ("word,type\n蓝蕨,120", Entry("蓝蕨")),
        ("蓝蕨\t3C", Entry("蓝蕨", "3C")),
        ("张三,NAME", Entry("张三", "NAME")),
        ('"Blue" Fern\tORG', Entry('"Blue" Fern', "ORG")),
        ("蓝蕨\tBRAND\tForce", Entry("蓝蕨", "BRAND", Strength.FORCE)),
    ],
)
def test_one_entry(read, text, entry):
    assert read(text) == [entry]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_encodings(read, encoding):
    assert read("词语,类型\r\n青岛港,LOC\r\nBlue Fern 咖啡,ORG\r\n", encoding) == ENTRIES


@pytest.mark.parametrize(
    "text",
    [
        "青岛港\tLOC\rBlue Fern 咖啡\tORG",
        "青岛港, LOC\nBlue  Fern\u3000咖啡 ,ORG,,\n",
        "青岛港，LOC\nBlue Fern 咖啡，ORG\n",
        ",青岛港,LOC\n,Blue Fern 咖啡,ORG\n",
        "# places\n青岛港\t9\tLOC\nBlue Fern 咖啡\tORG\t3\n",
        "青岛港 LOC\nBlue Fern 咖啡 ORG\n",
        "青岛港 9 ns\nBlue Fern 咖啡 3 nt\n",
        "```csv\n*词语（必填）,EntityType\n青岛港,LOC\nBlue Fern 咖啡,ORG\n```\n",
        "sep=;\nWORD;Type\n青岛港;LOC\n;\nBlue Fern 咖啡;ORG\n",
        'Our names, by type\n\n"Entity Type","Entity Name"\n"LOC","青岛港"\n"ORG","Blue Fern 咖啡"\n',
        '词表,,,\n,,,\n序号,类别,公司名称,备注\n1,LOC,青岛港,"两\n行"\n2,ORG,Blue Fern 咖啡\n',
        "Exported,2024-01-01\nword,type\n青岛港,LOC\nword,type\nBlue Fern 咖啡,ORG\n",
        "| word | type |\n| --- | --- |\n| 青岛港 | LOC |\n| Blue Fern 咖啡 | ORG |\n",
        "品牌,类型\n青岛港,LOC\nBlue Fern 咖啡,ORG\n",
    ],
)
def test_other_ways_to_save_the_same_table(read, text):
    assert read(text) == ENTRIES


words = st.text("青岛𠮷a1,;|\"'， ", min_size=1, max_size=6).map(lambda word: " ".join(word.split())).filter(bool)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    rows=st.lists(st.tuples(words, st.sampled_from(["LOC", "品牌", "3C"])), min_size=1, max_size=5, unique=True),
    header=st.permutations(["word", "type", "freq"]),
    delimiter=st.sampled_from("\t,;"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_written_tables_read_back(read, rows, header, delimiter, quoting):
    file = io.StringIO()
    writer = csv.DictWriter(file, header, delimiter=delimiter, quoting=quoting)
    writer.writeheader()
    writer.writerows({"word": word, "type": kind, "freq": 7} for word, kind in rows)
    assert read(file.getvalue()) == [Entry(*row) for row in rows]


@pytest.mark.parametrize(
    "lines",
    [
        ["青岛", "new balance", "小米 14", "Acme, Inc.", "#话题#", "361", ","],
        ["iPhone 15", "vitamin c", "RTX 4090 TI", "New York"],
        ["苹果 iPhone 15", "华为 Mate"],
    ],
)
def test_a_plain_list_keeps_its_lines_whole(read, lines):
    assert read("\n".join(lines)) == [Entry(line) for line in lines]


@pytest.mark.parametrize("header", ["word\n", "产品表\n\n词语\n"])
def test_a_one_column_header_keeps_any_line_whole(read, header):
    assert read(header + '小米 14\n小米 15\n"红米, 青春版"\n') == [
        Entry("小米 14"),
        Entry("小米 15"),
        Entry("红米, 青春版"),
    ]


def test_jieba_tags(read):
    entries = read("张三 3 nr\n约翰 nrt\n喝水 9 v\n蓝蕨 5\n青岛\n阿司匹林 2 DRUG\n布洛芬 drug\n青霉素 2 DRUG\n")
    assert [entry.word for entry in entries] == ["张三", "约翰", "喝水", "蓝蕨", "青岛", "阿司匹林", "布洛芬", "青霉素"]
    assert [entry.type for entry in entries] == ["PER"] * 2 + [UNTYPED] * 3 + ["DRUG"] * 3


def test_a_damaged_frequency_is_no_type(read):
    assert read("青岛 \t 9\n济南\t8\n烟台\t7\n威海\t3?\n潍坊\tLOC\n")[3:] == [Entry("威海"), Entry("潍坊", "LOC")]


def test_blank_lines_repeats_and_two_types(read):
    assert read("\n青岛\tLOC\n \n\t\n青岛\tLOC\n青岛\tORG\n") == [Entry("青岛", "LOC"), Entry("青岛", "ORG")]


def test_a_type_takes_its_usual_spelling(read):
    entries = read("青岛\tloc\n济南\tＬＯＣ\n烟台\tLOC\n海尔\tORG\n海信\torg\n蓝蕨\torg\n")
    assert [entry.type for entry in entries] == ["LOC"] * 3 + ["org"] * 3


def test_given_type_and_strength_apply_to_every_entry(read):
    entries = read("word,maker\n蓝蕨,Acme\n", prefix="brand=", strength=Strength.CURATED, types=["BRAND"])
    assert entries == [Entry("蓝蕨", "BRAND", Strength.CURATED)]
    assert read("青岛\tLOC\n青岛\tORG\n", prefix="CITY=") == [Entry("青岛", "CITY")]


def test_a_file_name_may_hold_an_equals_sign(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "year=2024.txt").write_text("青岛", encoding="utf-8")
    assert read_dictionary("year=2024.txt") == [Entry("青岛")]
    assert read_dictionary("LOC=year=2024.txt") == [Entry("青岛", "LOC")]
    with pytest.raises(InputError, match="Write FILE or TYPE=FILE"):
        read_dictionary("LOC=")


def test_types_resolve_ignoring_case(read):
    assert read("青岛\tloc\n张三\tnr\n", types=["Loc", "per"]) == [Entry("青岛", "Loc"), Entry("张三", "per")]
    assert read("青岛 地名\n济南 地名\n", types=["地名"]) == [Entry("青岛", "地名"), Entry("济南", "地名")]


@pytest.mark.parametrize(
    ("text", "prefix", "message"),
    [
        ("青岛\tLOC\n\n蓝蕨\tBRAND", "", ":3: there is no type 'BRAND'"),
        ("青岛", "", ":1: this word has no type"),
        ("青岛", "CITY=", ": there is no type 'CITY'"),
    ],
)
def test_an_unknown_type_lists_the_known_ones(read, text, prefix, message):
    with pytest.raises(InputError, match=f"words.txt{message}.*LOC, PER"):
        read(text, prefix=prefix, types=["LOC", "PER"])


def test_a_saved_lexicon_keeps_its_strengths(tmp_path):
    lexicon = Lexicon(Entry(f'# "{strength}"', "LOC", strength) for strength in Strength)
    path = tmp_path / "lexicon.txt"
    lexicon.save(path)
    assert read_dictionary(path) == list(lexicon)
    assert read_dictionary(f"ORG={path}") == [entry._replace(type="ORG") for entry in lexicon]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n \n", "there are no words"),
        ("word,type\n,LOC\n", "there are no words"),
        ('["青岛", "济南"]', "this is one JSON document"),
        ("青岛,济南,烟台", ":1: cannot tell what the columns hold. The columns are '青岛', '济南', '烟台'"),
        ("青岛 地名\n张三 人名", ":1: cannot tell whether '地名' belongs with '青岛'"),
        ("LOC,青岛\nPER,张三", "cannot tell which column holds the words"),
        ("1,青岛\n2,济南", '--columns "id=1,word=2"'),
        ("".join(f"甲{n}\t乙{n}\n" for n in range(20)), "cannot tell what the columns hold"),
        ("word,kind\n青岛,LOC", ':1: cannot tell which column holds the types.*"type=kind"'),
        ("中文,英文,类型\n青岛,Qingdao,LOC", ":1: cannot tell which column holds the words"),
        ("word,type\nAcme, Inc.,ORG", ":2: this row has more cells"),
        ('青岛,LOC\n"济南,LOC\n烟台,LOC', ":2: cannot read this row"),
        ('青岛,LOC\n"济南,LOC\n烟台",LOC', ":2: a quotation mark makes one row of the lines 2 to 3"),
        ("青岛\tLOC\n济南 LOC", ":2: '济南 LOC' ends in a type"),
        ("word,strength\n青岛,high", ":2: 'high' is not a strength"),
        ("青岛\n" + "好" * 1001, ":2: this word has over 1,000 characters"),
        ("货品号,类型\nA01,DRUG", ":1: cannot tell which column holds the words"),
        ("药品清单\n\n可定\n达喜", ":1: cannot tell whether '药品清单' is a title"),
        ("Our list\n可定\tDRUG\n达喜\tDRUG", ":1: cannot tell whether 'Our list' is a title"),
        ("名称 编码\n达喜 A01", ":1: spaces separate these columns"),
        ("达喜 A01\n可定 A02", '"word=1,id=2"'),
        ("名称,别名\n,可定", ":2: the alias '可定' has no word"),
        ("药品编码,医保编码,名称\n1,2,可定", ":1: cannot tell which column holds the ids"),
        ("word,厂家名称\n可定,某厂", ":1: cannot tell which column holds the words"),
        ('{"label": "GPE", "pattern": [{"lower": "san"}]}', ":1: this is a pattern of tokens"),
        ('{"word": "青岛"}', ":1: this JSON is not a phrase of an EntityRuler"),
    ],
)
def test_errors_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_general_dictionary(tmp_path, monkeypatch):
    package = tmp_path / "jieba"
    package.mkdir()
    (package / "__init__.py").write_text("raise AssertionError('jieba was imported')")
    (package / "dict.txt").write_text("青岛 9 ns\n鲁 3 ns\n喝水 5 v\n喝水 5 v\n", encoding="utf-8")
    monkeypatch.delitem(sys.modules, "jieba", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    assert general_dictionary() == [Entry("青岛", "LOC"), Entry("喝水")]


def test_general_dictionary_says_how_to_install_jieba(monkeypatch):
    monkeypatch.setitem(sys.modules, "jieba", None)
    with pytest.raises(InputError, match="pip install jieba"):
        general_dictionary()


@pytest.mark.parametrize(("pattern", "count"), [("thuocl/THUOCL_*.txt", 11), ("ecommerce/gazetteers/*.dic", 7)])
def test_published_lists(corpora, pattern, count):
    paths = list(corpora.glob(pattern))
    assert len(paths) == count
    for path in paths:
        words = (" ".join(line.split("\t")[0].split()) for line in path.read_text(encoding="utf-8-sig").split("\n"))
        assert read_dictionary(path) == [Entry(word) for word in dict.fromkeys(map(unpadded, words)) if word]


@pytest.mark.parametrize(
    "text", ["头颅 CT\n胸部 CT\n血常规\n", "1,6-二磷酸果糖\n1,25-二羟维生素D3\n", "可定，达喜\n思密达，开瑞坦\n"]
)
def test_a_given_type_never_cuts_words_silently(tmp_path, text):
    path = tmp_path / "words.txt"
    path.write_text(text, "utf-8")
    with pytest.raises(InputError, match=r"words\.txt:1: .*header line 'word'"):
        read_dictionary(f"TEST={path}")
    path.write_text("药品名称\n" + text, "utf-8")
    assert [entry.word for entry in read_dictionary(f"TEST={path}")] == text.splitlines()


def drug(word, id="", name=""):
    return Entry(word, "DRUG", id=id, name=name)


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        (
            "编码,名称\nA10BA02,二甲双胍\nC10AA07,瑞舒伐他汀",
            [drug("二甲双胍", "A10BA02", "二甲双胍"), drug("瑞舒伐他汀", "C10AA07", "瑞舒伐他汀")],
        ),
        (
            "药品编码\t通用名\nXA01\t阿司匹林\nXA02\t布洛芬",
            [drug("阿司匹林", "XA01", "阿司匹林"), drug("布洛芬", "XA02", "布洛芬")],
        ),
        ("Drug Code,INN\n007,aspirin", [drug("aspirin", "007", "aspirin")]),
        ("证券代码,证券简称\n000001,达喜", [drug("达喜", "000001", "达喜")]),
        ("CODE,DRUG\n007,aspirin", [drug("aspirin", "007", "aspirin")]),
        ("药品\n阿司匹林\n布洛芬", [drug("阿司匹林"), drug("布洛芬")]),
        ("Drug\n阿司匹林\n布洛芬", [drug("阿司匹林"), drug("布洛芬")]),
        ('词语\n"阿司匹林\n"\n布洛芬', [drug("阿司匹林"), drug("布洛芬")]),
        ("达喜 nhm 97\n思密达 nhm 12", [drug("达喜"), drug("思密达")]),
        ("云南白药 5\n达喜 2 nz\n可定\nEdu Trust认证 20", [*map(drug, ["云南白药", "达喜", "可定", "Edu Trust认证"])]),
    ],
)
def test_what_is_certain_is_read(read, text, entries):
    assert read(text, prefix="DRUG=", name="drugs.csv") == entries


@pytest.mark.parametrize(
    ("text", "columns", "entries"),
    [
        (
            "中文名,英文名称,类型\n阿司匹林,aspirin,DRUG",
            "word=中文名,alias=英文名称",
            [drug("阿司匹林", name="阿司匹林"), drug("aspirin", name="阿司匹林")],
        ),
        (
            "编码,通用名,商品名,规格,生产厂家\n007,阿司匹林,拜阿司匹灵,100mg,拜耳",
            "word=通用名,alias=商品名",
            [drug("阿司匹林", "007", "阿司匹林"), drug("拜阿司匹灵", "007", "阿司匹林")],
        ),
        ("XA01\t阿司匹林", "id=1,word=2", [drug("阿司匹林", "XA01", "阿司匹林")]),
        ("XA01 阿司匹林", "id=1,word=2", [drug("阿司匹林", "XA01", "阿司匹林")]),
        ("云南 白药 5\n达喜 2", "word=1,frequency=2", [drug("云南 白药"), drug("达喜")]),
        ("药剂\n布洛芬", "word=药剂", [drug("布洛芬")]),
        ("达喜\n布洛芬", "word=1", [drug("达喜"), drug("布洛芬")]),
    ],
)
def test_a_doubt_shows_the_columns_that_settle_it(read, text, columns, entries):
    options = {"prefix": "DRUG=", "name": "drugs.csv"}
    with pytest.raises(InputError, match=f'drugs.csv:1: cannot tell .* The columns are .*--columns "{columns}"'):
        read(text, **options)
    assert read(text, columns=columns, **options) == read(text, suffix=f"::{columns}", **options) == entries


@pytest.mark.parametrize("lines", [["小米 14", "小米 13", "荣耀 90", "华为 Mate 60"], ["小米 note 3", "华为 nova 12"]])
def test_numbers_are_not_cut_from_names(read, lines):
    with pytest.raises(InputError, match=r"cannot tell whether '\d+' belongs with"):
        read("\n".join(lines))
    assert read("\n".join(lines), columns="word=1") == [*map(Entry, lines)]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("word", "Write ROLE=COLUMN"),
        ("code=1", "Write ROLE=COLUMN"),
        ("word=1,word=2", "Write ROLE=COLUMN"),
        ("word=品名", ":1: there is no column '品名'. The columns are '编码', '名称'"),
        ("word=3", "there is no column '3'"),
    ],
)
def test_wrong_columns(read, columns, message):
    with pytest.raises(InputError, match=message):
        read("编码,名称\n1,达喜", columns=columns)


def test_a_role_can_be_left_without_a_column(read):
    assert read("id,word\n1,达喜", columns="id=") == [Entry("达喜")]


def test_a_last_row_of_totals_is_no_entry(read, caplog):
    with caplog.at_level(logging.INFO, "lexbert"):
        assert read("名称,数量\n达喜,2\n合 计：,2", prefix="DRUG=") == [drug("达喜")]
    assert "words.txt:3: skipped the row of totals" in caplog.text
    for text in ("word,freq\n合计,9\n达喜,2", "word\n达喜\n合计", "达喜\t2\n合计\t9"):
        assert {entry.word for entry in read(text)} == {"合计", "达喜"}


def test_it_says_what_it_understood(read, caplog):
    with caplog.at_level(logging.INFO, "lexbert"):
        read("药品表\nword,type,action,id\n苹果,DRUG,block,007")
    assert "skipped above the header: '药品表'" in caplog.text
    assert "word = 'word'; id = 'id'; type = 'type'. Not used: 'action'." in caplog.text
    assert "Entries read: 1, such as '苹果' (DRUG, id 007, name 苹果)." in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "编码,名称,别名\n007,甲,乙、丙",
        'id,name,aliases\n007,甲,"乙, 丙"',
        "id,name,aliases\n007,甲,\"['乙', '丙']\"",
        "编码,名称,别名1,别名2,别名3\n007,甲,乙,丙,无",
        "编码,标准名,别名\n007,甲,乙\n007,甲,丙",
        "编码,名称,别名\n007,甲,乙\n007,,丙",
        "id,word\n007,甲\n007,乙\n007,丙",
        "word,name,id\n甲,甲,007\n乙,甲,007\n丙,甲,007",
        "".join(f'{{"label": "DRUG", "pattern": "{word}", "id": "007"}}\n' for word in "甲乙丙"),
    ],
)
def test_ways_to_give_aliases(read, text):
    assert read(text, prefix="DRUG=") == [drug(word, "007", "甲") for word in "甲乙丙"]


def test_an_alias_keeps_the_marks_inside_a_name(read):
    aliases = ["1,6-二磷酸果糖", "Acme, Inc.", "缬沙坦/氢氯噻嗪"]
    assert [entry.word for entry in read("name\talias\n甲\t" + ";".join(aliases))] == ["甲", *aliases]


def test_a_shared_alias_has_each_id_or_else_each_name(read):
    assert [entry.id for entry in read("id,name,alias\n1,甲,丙\n2,乙,丙") if entry.word == "丙"] == ["1", "2"]
    assert [entry.name for entry in read("name,alias\n甲,丙\n乙,丙\n乙,丙") if entry.word == "丙"] == ["甲", "乙"]
    assert read("word,name\n丙,\n丙,甲\n丙,") == [Entry("丙", name="甲")]


def test_spellings_that_differ_in_case_keep_their_own_ids(read):
    entries = read("id,name,alias\n1,镁,Mg\n2,重症肌无力,MG\n3,毫克,mg")
    assert [(entry.word, entry.id) for entry in entries[1::2]] == [("Mg", "1"), ("MG", "2"), ("mg", "3")]


def test_a_workbook_and_parquet_are_read_like_their_csv(read, tmp_path):
    rows = [["编码", "名称", "别名"], [7, "阿司匹林", "巴米尔"], [8, "达喜", None]]
    workbook = openpyxl.Workbook()
    for row in [["药品表"], [], *rows]:
        workbook.active.append(row)
    workbook.save(tmp_path / "drugs.xlsx")
    columns = {"编码": [7.0, 8.0], "名称": ["阿司匹林", "达喜"], "别名": [["巴米尔"], []]}
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "drugs.parquet")
    expected = read("编码,名称,别名\n7,阿司匹林,巴米尔\n8,达喜,")
    assert read_dictionary(tmp_path / "drugs.xlsx") == read_dictionary(tmp_path / "drugs.parquet") == expected


def test_icd10_has_its_codes_as_ids(corpora):
    path = corpora / "icd10/disease.csv"
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()[1:]]
    assert read_dictionary(f"DISEASE={path}") == [Entry(word, "DISEASE", id=code, name=word) for code, word in rows]


@pytest.mark.parametrize("start", [0, 100_000])
def test_jiebas_own_dictionary(read, start):
    with Path(find_spec("jieba").origin).with_name("dict.txt").open(encoding="utf-8") as file:
        lines = list(islice(file, start, start + 2000))
    assert {entry.word for entry in read("".join(lines))} == {line.split()[0] for line in lines}
