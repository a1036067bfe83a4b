"""Labels with no offsets."""

import pytest

from lexbert.corpora import from_dataset, read_corpus
from lexbert.errors import InputError

ROWS = [
    ["编号", "标题", "品牌", "品类", "店铺"],
    ["1", "NIKE男鞋 nike跑鞋1双", "Nike", "男鞋、跑鞋", "甲店"],
    ["2", "纯棉连衣裙", "", "连衣裙 | 裙", "乙店"],
    ["3", "小米手机壳", "小米", "保护套", "丙店"],
    ["4", "包邮特价", "无", "-", "丁店"],
]


def labels(corpus):
    return [([(e.text[start:end], kind) for start, end, kind in e.entities], e.partial) for e in corpus.examples]


@pytest.mark.parametrize(("name", "separator", "encoding"), [("a.csv", ",", "gb18030"), ("a.tsv", "\t", "utf-16")])
def test_a_table_whose_columns_hold_each_rows_names(tmp_path, name, separator, encoding):
    (path := tmp_path / name).write_text("\r\n".join(map(separator.join, [["一月的商品"], [], *ROWS])), encoding)
    corpus = read_corpus(path)
    assert labels(corpus) == [
        ([("NIKE", "品牌"), ("男鞋", "品类"), ("nike", "品牌"), ("跑鞋", "品类")], False),
        ([("连衣裙", "品类")], True),
        ([("小米", "品牌")], True),
        ([], False),
    ]
    assert "Names that are not in their text: 1 (first at line 6)." in corpus.notes
    assert [example.partial for example in read_corpus(path, complete=True).examples] == [False, False, True, False]


def test_the_workbook_that_tag_writes_is_labelled_data(lexbert, checkpoint, tmp_path):
    lexbert("lexicon", "add", checkpoint, "青岛", "LOC", "--id", "0532")
    lexbert("tag", checkpoint, "--output", tmp_path / "a.xlsx", stdin="他去了青岛，天气好\n他去了QRX科技".encode())
    corpus = read_corpus(tmp_path / "a.xlsx", complete=True)
    assert labels(corpus) == [([("青岛", "LOC")], False), ([("QRX科技", "ORG")], False)]


@pytest.mark.parametrize(
    "entities",
    [
        {"DRUG": ["他汀"], "TEST": []},
        {"DRUG": "他汀", "TEST": None},
        [["他汀", "DRUG"]],
        [{"text": "他汀", "label": "DRUG"}],
        [{"entity": "他汀", "type": "DRUG"}],
    ],
)
def test_records_that_list_words(entities):
    assert labels(from_dataset([{"text": "口服他汀", "entities": entities}])) == [([("他汀", "DRUG")], False)]


def test_a_table_with_no_names_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,text\n1,口服他汀1片\n", "utf-8")
    with pytest.raises(InputError, match="no column has names"):
        read_corpus(path)


def test_a_word_with_two_types_is_left_unknown():
    rows = [{"text": "苹果卖苹果", "entities": [["苹果", "ORG"], ["苹果", "FRUIT"]]}]
    assert labels(from_dataset(rows)) == [([], True)]
