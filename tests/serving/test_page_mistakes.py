"""Slips of the hand, untidy files and failures, in a real browser. None may lose work or leave the user guessing."""

import re
import shutil

import pytest
from browsing import (
    add_word,
    apply,
    choose,
    click_entity,
    entries,
    expect_marks,
    keys,
    press,
    reviews,
    row,
    start,
    visit,
    wait_for_tagging,
)
from clients import workbook
from playwright.sync_api import expect
from tiny import EIGHT_SENTENCES, on_loopback, records

from lexbert.serving import create_app
from lexbert.train import train

pytestmark = pytest.mark.xdist_group("workbench")

TITLED = "出差记录,2024年1月\n编号,经过\n001,他去了青岛，住在济南。\n002,天气很好\n".encode("gb18030")
TWO_ROWS = [["编号", "员工", None, "经过"], [None, "姓名", "年龄", None], ["001", "甲", 30, "他去了青岛，住在济南。"]]


def open_table(page, name, content, **choices):
    visit(page, "Add texts")
    choose(page, "#texts-file", name, content)
    for field, label in choices.items():
        expect(page.locator("#accept")).to_be_enabled()
        page.locator(f"#file [name={field}]").select_option(label=label)
    expect(page.locator("#accept")).to_be_enabled()
    shown = page.locator("#file .outcome p.quiet").all_inner_texts()
    press(page.locator("#file"), "Open")
    expect(page.locator("#texts")).to_be_visible()
    wait_for_tagging(page)
    return shown


def expect_texts(page, texts):
    page.get_by_label("Order").select_option("file")
    expect(page.locator(".row .text")).to_have_text(texts)


@pytest.mark.parametrize(
    ("name", "content", "choices", "texts"),
    [
        ("a.csv", TITLED, {"header": "编号, 经过"}, ["他去了青岛，住在济南。", "天气很好"]),
        (
            "a.csv",
            TITLED,
            {"header": "(none)", "field": "2"},
            ["2024年1月", "经过", "他去了青岛，住在济南。", "天气很好"],
        ),
        ("a.xlsx", workbook(说明=[["无"]], 三月=TWO_ROWS), {"sheet": "三月", "header": "姓名, 年龄"}, [TWO_ROWS[2][3]]),
    ],
    ids=["under a title", "none", "second of two rows"],
)
def test_the_chosen_row_of_headings_counts_as_the_preview_shows(page, url, name, content, choices, texts):
    page.goto(url)
    assert open_table(page, name, content, **choices) == texts[:3]
    expect_texts(page, texts)


def test_reviewing_a_filtered_list_to_its_end_skips_no_text(page, url):
    texts = [f"济南好{number}" for number in range(60)]
    start(page, url, *texts)
    page.goto(f"{page.url}&below=1&order=file")
    expect(page.locator(".row .text")).to_have_text(texts[:25])
    page.locator(".row").first.focus()
    for text in texts:
        expect(page.locator(".row:focus .text")).to_have_text(text)
        keys(page, "Space")
    expect(page.locator("#progress-text")).to_have_text("60 texts, 60 reviewed")


@pytest.mark.parametrize("delay", [0, 200], ids=["before the reply", "after it"])
def test_a_double_click_acts_once(page, url, delay):
    def twice(name):
        page.get_by_role("button", name=name, exact=True).first.dblclick(delay=delay)

    for word in ("北京", "上海"):
        page.request.post(f"{url}/lexicon", data={"word": word, "type": "LOC"})
    page.goto(url)
    twice("Try an example")
    wait_for_tagging(page)
    page.reload()  # so that no row is still moving into its place
    wait_for_tagging(page)
    twice("Looks right")
    expect(page.locator("#progress-text")).to_have_text("3 texts, 1 reviewed")
    twice("Undo")
    expect(page.locator("#last-edit span")).to_contain_text("Undone: 上海")
    state = page.request.get(f"{url}/workspace").json()
    assert (len(state["collections"]), state["reviews"]["count"], state["last_edit"]["word"]) == (1, 1, "北京")


def test_a_withdrawn_correction_can_be_restored(page, url):
    start(page, url, "从济南到青岛")
    click_entity(page, "济南", "Delete it")
    press(page, "Withdraw")
    expect_marks(page.locator("#rows"), "济南 LOC", "青岛 LOC")
    press(page, "Restore it")
    expect_marks(page.locator("#rows"), "青岛 LOC")
    assert reviews(page, url) == {"从济南到青岛": [(4, 6, "LOC")]}


@pytest.mark.parametrize("fail", [lambda route: route.abort(), lambda route: route.fulfill(status=500)])
def test_a_review_that_was_not_saved_is_marked_and_can_be_sent_again(page, url, fail):
    start(page, url, "从济南到青岛")
    page.route("**/review?*", fail, times=1)
    click_entity(page, "济南", "Delete it")
    expect(row(page, "济南")).to_contain_text("Not saved")
    expect(page.locator("#unsaved")).to_contain_text("1 review could not be saved")
    press(page.locator("#unsaved"), "Try again")
    expect(row(page, "济南")).to_contain_text("Reviewed")
    assert reviews(page, url) == {"从济南到青岛": [(4, 6, "LOC")]}


def test_a_deleted_collections_reviews_are_listed_and_another_tab_is_told(page, url):
    page.request.post(f"{url}/collections?name=older.txt", data="天气很好".encode())
    page.goto(url)
    visit(page, "Add texts")
    choose(page, "#texts-file", "newer.txt", "他去了青岛".encode())
    press(row(page, "青岛"), "Looks right")
    other = page.context.new_page()
    other.goto(page.url)
    visit(other, "Download")
    page.on("dialog", lambda dialog: dialog.accept())
    visit(page, "Download")
    press(page, "Delete these texts")
    expect(other.locator("#deleted")).to_contain_text("have been deleted")
    expect(other.locator("#delete")).to_be_hidden()
    visit(page, "Reviews")
    expect_marks(page.locator("#review-list"), "青岛 LOC")
    press(page, "Withdraw")
    expect(page.locator("#review-list")).to_contain_text("No text has been reviewed")
    assert reviews(page, url) == {}


def test_the_page_asks_for_the_type_of_a_table_without_one(page, url):
    page.goto(url)
    visit(page, "Dictionary")
    choose(page, "#dictionary-file", "ports.csv", "编码,名称\n007,青岛港\n".encode())
    expect(page.locator("#file .question")).to_contain_text("What kind of names are these?")
    expect(page.locator("#file .error")).to_have_count(0)
    page.keyboard.type("LOC")
    expect(page.locator("#file")).to_contain_text("1 entry read")
    press(page, "Import")
    entries(page).to_contain_text(["青岛港LOCUsually007"])


@pytest.mark.parametrize("locale", ["zh-CN"])
def test_refusals_on_the_chinese_page_are_in_chinese(page, url):
    page.goto(url)
    for name, content, words in [
        ("甲.xlsx", b"PK\x03\x04", "无法作为工作簿读取"),
        ("乙.txt", b"\n \n", "这里没有文本"),
        ("丙.txt", b"a\n" * 100_001, "超过了 100,000 行"),
    ]:
        choose(page, "#texts-file", name, content)
        expect(page.locator("#message")).to_contain_text(f"{name}：{words}")
    visit(page, "词典")
    choose(page, "#dictionary-file", "丁.csv", "名称,类型\n青岛港,港口\n".encode())
    expect(page.locator("#file .problem")).to_contain_text("没有 港口 这个类型。请使用 LOC、ORG")
    assert not re.search("--|[a-z]{4}", page.locator("#file .problem").inner_text())


def test_an_alias_that_gives_a_word_a_second_id_is_pointed_out(page, url):
    page.request.post(f"{url}/lexicon/import?name=a.csv&type=LOC", data="id,name\n1,青岛港\n2,济南\n".encode())
    page.goto(url)
    visit(page, "Dictionary")
    press(page.locator("#entries tr", has_text="济南"), "Add an alias")
    page.get_by_role("textbox", name="Word", exact=True).fill("青岛港")
    apply(page)
    expect(page.locator("#message")).to_contain_text("青岛港 now has the ids 1, 2")


@pytest.mark.parametrize("word", [" ", "\u200b"])
def test_a_word_with_no_visible_character_gets_a_clear_message(page, url, word):
    page.goto(url)
    add_word(page, word, type="LOC")
    press(page, "Apply")
    expect(page.locator("#entry .error")).to_contain_text("visible character")


def test_a_preview_puts_lost_entities_before_changes_of_an_id(page, url):
    page.request.post(
        f"{url}/lexicon/import?name=a.csv&type=LOC&strength=force", data="id,name\n1,上海\n2,济南\n".encode()
    )
    page.request.post(
        f"{url}/collections?name=b.txt", data="\n".join([*(f"济南好{n}" for n in range(32)), "回上海"]).encode()
    )
    page.goto(f"{url}/#view=dictionary")
    press(page.locator("#tables li", has_text="a.csv"), "Take out")
    headings = ["Loses a name: 1 text", "Changes only an id or a context: 32 texts, of which 5 are shown"]
    expect(page.locator("#file h3:visible")).to_have_text(headings)
    expect_marks(page.locator("#file .before").first, "上海 LOC")


def test_pasted_columns_are_a_table_whose_ids_can_be_searched(page, url):
    page.request.post(f"{url}/lexicon", data={"word": "青岛", "type": "LOC", "id": "J45.9"})
    page.goto(url)
    page.locator("textarea").fill("编号\t经过\nA-001\t他去了青岛，很好\nA-002\t从济南回北京\n")
    press(page, "Tag")
    press(page.locator("#file"), "Open")
    wait_for_tagging(page)
    expect_texts(page, ["他去了青岛，很好", "从济南回北京"])
    page.get_by_label("Search the texts").fill("a-002")
    expect(page.locator(".row .text")).to_have_text(["从济南回北京"])
    visit(page, "Dictionary")
    page.get_by_label("Search words").fill("j45")
    entries(page).to_have_text([re.compile("^青岛LOCUsuallyJ45.9")])


def test_the_sheets_of_one_workbook_are_named_apart(page, url):
    months = ["一月", "二月", "三月"]
    book = workbook(**{month: [["text"], [f"{month}去了青岛"]] for month in months})
    page.goto(url)
    for month in months:
        open_table(page, "a.xlsx", book, sheet=month)
    expect(page.locator("#collection option")).to_have_text([f"a.xlsx · {month}" for month in reversed(months)])


def test_only_a_descendant_or_a_model_that_is_told_to_shares_the_workspace(page, checkpoint, build, tmp_path):
    with on_loopback(create_app(checkpoint)) as url:
        start(page, url, "他去了青岛")
    for part in build():
        part.save_pretrained(tmp_path / "stranger")
    train(records(EIGHT_SENTENCES), start=checkpoint, output=tmp_path / "child", epochs=1)
    shutil.move(tmp_path / "child", tmp_path / "renamed")
    for name, workspace, texts in [
        ("stranger", None, 0),
        ("renamed", None, 1),
        ("stranger", tmp_path / "workbench.db", 1),
    ]:
        with on_loopback(create_app(tmp_path / name, workspace=workspace)) as url:
            page.goto(url)
            expect(page.locator("#model-name")).to_have_text(name)
            expect(page.locator("#collection option")).to_have_count(texts)
