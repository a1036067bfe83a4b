"""The page, in a real browser. Time limits here only end a test that hangs."""

import csv
import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import openpyxl
import pytest
from browsing import (
    add_word,
    apply,
    choose,
    click_entity,
    download,
    drag,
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
from clients import PATIENCE
from playwright.sync_api import expect
from tiny import on_loopback

from lexbert import load
from lexbert.serving import batcher, create_app, previews

pytestmark = pytest.mark.xdist_group("workbench")


@contextmanager
def process(model):
    """A server that ends by `kill -9`."""
    command = [sys.executable, "-m", "lexbert", "serve", model, "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
        finally:
            server.kill()
        assert "Traceback" not in server.stderr.read()


def test_from_a_workbook_through_kill_9_to_a_retrained_model(page, checkpoint, lexbert, tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["not", "this"])
    book.active.append([1, 2])
    sheet = book.create_sheet("trips")
    sheet.append(["code", "note", None])
    for number, text in enumerate(["从济南回", "天气很好", "我们在上海", "船到济南"]):
        sheet.append([f"00{number}", text, number])
    book.save(tmp_path / "trips.xlsx")
    with process(checkpoint) as url:
        page.goto(url)
        choose(page, "#texts-file", "trips.xlsx", (tmp_path / "trips.xlsx").read_bytes())
        page.get_by_label("Sheet").select_option("trips")
        page.get_by_label("Row of the headings").select_option(label="code, note")
        page.get_by_label("Column of the texts").select_option("note")
        press(page.locator("#file"), "Open")
        wait_for_tagging(page)
        drag(page, "上海", 3, 5)
        keys(page, "f")
        page.locator("#entry").get_by_label("Type", exact=True).fill("CITY")
        page.get_by_label("A new type").check()
        expect_marks(page.locator("#preview .after"), "上海 CITY")
        apply(page)
        expect_marks(row(page, "上海"), "上海 CITY")
        expect(page.locator("#filters option", has_text="CITY")).to_have_count(1)
        row(page, "从济南").locator("mark").click()
        expect(page.locator("#fix-types")).to_be_visible()
        keys(page, "3 Enter")
        press(row(page, "天气"), "Looks right")
        visit(page, "Reviews")
        expect(page.locator("#agreement")).to_contain_text("You left 1 of 2 texts")
    expect(page.locator("#offline")).to_contain_text("does not answer")

    with on_loopback(create_app(checkpoint)) as url:
        page.goto(url)
        expect_marks(page.locator("#rows"), "济南 LOC", "上海 CITY", "济南 CITY")
        download(page, "Excel").save_as(tmp_path / "tagged.xlsx")
        header, first, *_ = openpyxl.load_workbook(tmp_path / "tagged.xlsx")["Texts"].values
        assert dict(zip(header, first, strict=True)).items() >= {"code": "000", "CITY": "济南"}.items()
        download(page, "Download reviews.jsonl", "Reviews").save_as(tmp_path / "reviews.jsonl")
    monkeypatch.chdir(tmp_path)
    train = "train --from model --train reviews.jsonl --output better --epochs=30 --head-lr=0.1"
    assert lexbert(*train.split()).code == 0
    assert "CITY" in load("better")[0].config.scheme.types

    with on_loopback(create_app("better")) as url:
        page.goto(url)
        expect(page.locator("#progress-text")).to_have_text("4 texts, 2 reviewed")
        expect_marks(row(page, "上海"), "上海 CITY")
        expect_marks(row(page, "船到"), "济南 CITY")
        press(row(page, "从济南"), "Withdraw")
        expect(page.locator("#progress-text")).to_have_text("4 texts, 1 reviewed")


def test_the_keyboard_does_it_all(page, url):
    texts = ["𠮷安镇回北京", "从济南到青岛", "北京天气", *(f"好{number}" for number in range(23))]
    start(page, url, *texts)
    page.get_by_label("Order").select_option("file")
    expect(page.locator(".row .text")).to_have_text(texts[:25])
    page.get_by_role("link", name="Texts", exact=True).focus()
    keys(page, "ArrowDown End Shift+ArrowLeft Enter 2 Enter Space")
    keys(page, "] ] Enter")
    expect(page.locator("#fix-word")).to_have_text("青岛")
    keys(page, "Delete Home ArrowRight Enter")
    expect(page.locator("#fix-word")).to_have_text("济南")
    keys(page, "2 Enter ArrowDown ArrowRight Shift+ArrowRight Enter")
    expect(page.locator("#fix-word")).to_have_text("北京")
    keys(page, "1 f")
    expect(page.locator("#apply")).to_be_focused()
    keys(page, "Enter")
    expect_marks(row(page, texts[2]), "北京 LOC")
    keys(page, "Space" + " ArrowDown" * 21 + " Space")
    expect(page.locator(".row:focus")).to_contain_text(texts[-1])
    expected = [[(0, 3, "LOC"), (4, 6, "ORG")], [(1, 3, "ORG")], [(0, 2, "LOC")], []]
    assert reviews(page, url) == dict(zip([*texts[:3], texts[-2]], expected, strict=True))


def test_entities_can_nest_and_an_edit_of_one_keeps_the_others(page, url):
    start(page, url, "在青岛咖啡公司上班")
    drag(page, "咖啡", 1, 5)
    keys(page, "2 n")
    expect_marks(page.locator(".row > .text > mark"), "青岛 LOC")
    drag(page, "咖啡", 1, 7)
    expect(page.locator("#fix")).to_contain_text("It takes the place of 青岛咖啡.")
    keys(page, "Enter")
    expect_marks(page.locator(".row"), "青岛咖啡公司 ORG", "青岛 LOC")
    page.locator("mark mark").click()
    expect(page.locator("#fix-word")).to_have_text("青岛")
    keys(page, "2 Enter")
    expect_marks(page.locator(".row"), "青岛咖啡公司 ORG", "青岛 ORG")
    assert reviews(page, url) == {"在青岛咖啡公司上班": [(1, 3, "ORG"), (1, 7, "ORG")]}


def test_a_preview_covers_every_row_and_warns_of_a_broken_review(page, url, monkeypatch):
    monkeypatch.setattr(previews, "PART_TEXTS", 2)
    start(page, url, "他去了济南", *(f"济南好{number}" for number in range(4)), "青岛")
    press(row(page, "他去了"), "Looks right")
    click_entity(page, "济南", "Never")
    expect(page.locator("#preview")).to_contain_text("This changes 4 texts.The model would go against 1 review.")
    expect(page.locator("#preview")).to_contain_text("Goes against your reviews: 1 textText 1")
    press(page.locator("#entry"), "Cancel")
    assert page.request.get(f"{url}/lexicon?search=济南").json() == []


def test_counts_and_filters_lead_to_rows_and_outlast_a_reload(page, url):
    start(page, url, "他去了青岛", "青岛港", "从青岛回济南", "QRX科技")
    page.locator("#filters").get_by_label("Type").select_option("ORG")
    expect(page.locator(".row .text")).to_have_text(["QRX科技"])
    visit(page, "Counts")
    press(page, "青岛")
    expect(page.locator(".row")).to_have_count(2)
    page.get_by_label("Search the texts").fill("濟南")
    expect(page.locator(".row")).to_have_count(1)
    page.reload()
    expect(page.locator(".row .text")).to_have_text(["从青岛回济南"])


def test_the_dictionary_takes_imports_aliases_and_edits(page, url):
    start(page, url, "济南", "QRX科技", "青岛港")
    visit(page, "Dictionary")
    choose(page, "#dictionary-file", "ports.csv", "甲,乙\n007,青岛港\n008,上海港\n".encode("gb18030"))
    page.locator("#file").get_by_label("Word").select_option(label="乙")
    page.locator("#file").get_by_label("Id", exact=True).select_option(label="甲")
    page.get_by_label("One type for all").fill("loc")
    keys(page, "Tab")
    expect(page.locator("#file")).to_contain_text("2 entries read")
    press(page, "Import")
    expect(page.locator("#file")).to_be_hidden()
    page.get_by_label("Search words").fill("007")
    entries(page).to_have_text([re.compile("青岛港LOCUsually007")])
    press(page, "Add an alias")
    page.get_by_role("textbox", name="Word", exact=True).fill("青港")
    apply(page)
    entries(page).to_have_text([re.compile("^青岛港"), re.compile("^青港LOCUsually007青岛港")])
    press(page, "Edit")
    page.get_by_label("Id (optional)").fill("009")
    apply(page)
    entries(page).to_have_count(1)
    press(page, "Remove")
    apply(page)
    entries(page).to_have_count(0)


def test_a_typed_type_is_used_and_an_unknown_one_is_an_error(page, url):
    page.goto(url)
    add_word(page, "咖啡", type="FOOD")
    press(page, "Apply")
    expect(page.locator("#entry .error")).to_contain_text("There is no type FOOD")
    page.locator("#entry").get_by_label("Type", exact=True).fill("ORG")
    apply(page)
    entries(page).to_contain_text(["咖啡ORG"])


def test_a_block_takes_the_type_that_the_word_has(page, url):
    start(page, url, "QRX科技在济南")
    click_entity(page, "QRX科技", "Never")
    apply(page)
    expect(page.locator("mark", has_text="QRX科技")).to_have_count(0)
    page.request.post(f"{url}/lexicon", data={"word": "济南", "type": "LOC", "id": "007"})
    add_word(page, "济南", "Never")
    apply(page)
    entries(page).to_contain_text(["QRX科技ORGNever", "济南LOCNever"])
    press(page.locator("#entries tr", has_text="济南"), "Edit")
    page.get_by_role("radio", name="Usually").check()
    apply(page)
    entries(page).to_contain_text(["济南LOCUsually007"])


def test_typed_text_outlasts_a_reload_and_a_refused_file(page, url):
    start(page, url, "他去了青岛")
    page.reload()
    expect_marks(row(page, "他去了青岛"), "青岛 LOC")
    visit(page, "Add texts")
    page.locator("textarea").fill("还没写完")
    page.reload()
    choose(page, "#texts-file", "sheet.xlsx", b"PK\x03\x04")
    expect(page.locator("#message")).to_contain_text("sheet.xlsx: This cannot be read as a workbook")
    expect(page.locator("textarea")).to_have_value("还没写完")
    expect(page.locator(".row:visible, #formats:visible")).to_have_count(0)


def test_a_second_file_opens_while_the_first_is_tagged(page, url, monkeypatch):
    go, tag = threading.Event(), batcher.tag
    monkeypatch.setattr(batcher, "tag", lambda *args: [go.wait(PATIENCE), tag(*args)][1])
    page.goto(url)
    for name, text in {"first.txt": "青岛", "second.txt": "济南"}.items():
        visit(page, "Add texts")
        choose(page, "#texts-file", name, text.encode())
        expect(page.locator(".row .text:visible")).to_have_text([text])
        expect(page.locator("#progress-text")).to_have_text("Tagging: 0 of 1")
    go.set()
    expect_marks(page.locator("#rows"), "济南 LOC")
    page.get_by_label("Collection of texts").select_option(label="first.txt")
    expect_marks(page.locator("#rows"), "青岛 LOC")


def test_one_undo_in_another_tab_takes_back_a_repeated_force_in_both(page, url):
    start(page, url, "回北京")
    for _ in range(2):
        add_word(page, "北京", "Always", "ORG")
        apply(page)
    visit(page, "Texts")
    expect_marks(page.locator("#rows"), "北京 ORG")
    other = page.context.new_page()
    other.goto(url)
    press(other, "Undo")
    for tab in (other, page):
        expect(tab.locator("#last-edit span")).to_have_text("Undone: 北京 · Always ORG")
        expect_marks(tab.locator("#rows"))


def test_a_correction_does_not_overwrite_one_from_another_tab(page, url):
    start(page, url, "从济南到青岛")
    page.locator(".row mark").first.click()
    page.request.put(f"{url}/rows/1/review", data={"entities": []})
    page.locator("#fix").get_by_role("button", name="Delete it").click()
    expect(page.locator("#message")).to_contain_text("your correction was not saved")
    expect_marks(page.locator("#rows"))


def test_behind_a_token_text_stays_text(page, checkpoint):
    text = "<script>window.ran=1</script><img src=x onerror='window.ran=1'>好=1+1好青岛"
    with on_loopback(create_app(checkpoint, token="secret")) as url:
        page.goto(url)
        for token, note in [("wrong", "printed it"), ("secret", "not the server's token")]:
            expect(page.locator("#token[open]")).to_contain_text(note)
            page.locator("#token input").fill(token)
            keys(page, "Enter")
        expect(page.locator("textarea")).to_be_visible()
        choose(page, "#texts-file", "<b>${7*7}.txt", text.encode("gb18030"))
        expect(page.locator(".row .text")).to_have_text(text)
        expect(page.locator("#collection")).to_have_text("<b>${7*7}.txt")
        add_word(page, "=1+1", "Always", "LOC")
        expect(page.locator("#preview")).to_contain_text("This changes 1 text.")
        apply(page)
        saved = download(page, "CSV").path().read_text("utf-8-sig")
        assert page.evaluate("window.ran") is None
    assert {row["entity_word"] for row in csv.DictReader(saved.splitlines())} >= {"'=1+1", "青岛"}


def test_in_chinese_dark_and_narrow_every_view_has_its_words_and_fits(browser, url):
    with browser.new_context(locale="zh-CN", color_scheme="dark", viewport={"width": 360, "height": 640}) as context:
        page = context.new_page()
        page.goto(url)
        press(page, "试试示例")
        wait_for_tagging(page)
        for name in ["添加文本", "文本", "新名称", "统计", "词典", "审核记录", "模型", "下载"]:
            visit(page, name)
            expect(page.locator("nav [aria-current]")).to_have_text(name)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
        expect(page.locator("[data-t]:empty")).to_have_count(0)
        expect(page.locator("body")).to_have_css("background-color", "rgb(20, 22, 27)")
