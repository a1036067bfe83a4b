"""From two files to a workbook of counts, and on to a better model, in a real browser."""

import re

import openpyxl
import pytest
from browsing import (
    choose,
    download,
    entries,
    keys,
    press,
    row,
    start,
    visit,
    wait_for_tagging,
)
from clients import workbook
from playwright.sync_api import expect
from tiny import NUMBER_TEXTS, NUMBERS, on_loopback

from lexbert.serving import create_app
from lexbert.serving.trainer import Trainer

pytestmark = pytest.mark.xdist_group("learning")


def sheets(file):
    with open(file, "rb") as stream:
        return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(stream)}


def load_table(page, url, rows):
    page.request.post(f"{url}/lexicon/import?name=places.csv&type=LOC", data=f"id,name\n{rows}".encode())


def test_two_files_lead_to_counts_and_verdicts_and_reviews_to_better_models(
    page, encoder, lexbert, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    names = workbook(codes=[["id", "name"], *([f"N{name}", name] for name in NUMBERS[:20])])
    texts = workbook(posts=[["shop", "text"], *(["东西"[n % 2], text] for n, text in enumerate(NUMBER_TEXTS))])
    with on_loopback(create_app(None, encoder=encoder())) as url:
        page.goto(url)
        choose(page, "#names-drop input", "codes.xlsx", names)
        page.get_by_label("One type for all").fill("CODE")
        expect(page.locator("#file")).to_contain_text("20 entries read")
        press(page.locator("#file"), "Add")
        expect(page.locator("#file")).to_be_hidden()
        choose(page, "#texts-drop input", "posts.xlsx", texts)
        expect(page.locator("#file")).to_contain_text("180 texts")
        press(page.locator("#file"), "Add")
        expect(page.locator("#names-files")).to_contain_text("20 of them occur in your texts.")
        page.get_by_role("button", name="Train: about").click()
        expect(page.locator("#training progress")).to_be_visible()
        wait_for_tagging(page)

        visit(page, "Counts")
        page.get_by_label("Split by a column").select_option("shop")
        expect(page.locator("#chart .legend")).to_have_text("东西")
        counts = sheets(download(page, "Download as Excel", "Counts").path())
        download(page, "Excel").save_as("tagged.xlsx")
        assert lexbert("count", "tagged.xlsx", "--by", "shop", "--output", "counts.xlsx").code == 0
        assert counts == sheets("counts.xlsx")

        visit(page, "New names")
        for number in range(1, 21):
            expect(page.locator("#names-card h2")).to_contain_text(f"{number} of 20")
            word = page.locator("#names-card h2 mark").inner_text()
            expect(page.locator(".examples mark").first).to_have_text(word)
            keys(page, "y" if word in NUMBERS else "n")
        expect(page.locator("#training")).to_be_visible()
        expect(page.locator("#training")).to_be_hidden()

        visit(page, "Texts")
        wait_for_tagging(page)
        page.locator(".row").first.focus()
        keys(page, "Space " * 10)
        expect(page.locator("#progress-text")).to_have_text("180 texts, 10 reviewed")
        visit(page, "Model")
        expect(page.locator("#quality")).to_contain_text("From your reviews of 2 random texts")
        expect(page.locator("#go-back")).to_be_visible()
        press(page, "Learn again")
        expect(page.locator("#comparison")).to_contain_text("On 2 reviews that neither model learned from")
        press(page, "Switch to it")
        expect(page.locator("#message")).to_contain_text("The model is switched")
        expect(page.locator("#candidate")).to_be_hidden()


def test_the_share_of_coded_mentions_rises_with_each_answer_and_falls_with_back(page, url):
    load_table(page, url, "1,济南市\n2,山东\n3,青岛\n")
    start(page, url, "济南", "回济南", "去济南", "鲁", "回鲁", "青岛", "𠮷安镇", "去青岛")
    visit(page, "Ids")

    def expect_question(word, coded):
        expect(page.locator("#ids-card h2 mark")).to_have_text(word)
        expect(page.locator("#coded-text")).to_contain_text(f"{coded} of 8 mentions")

    expect_question("济南", 2)
    keys(page, "1")
    expect_question("鲁", 5)
    keys(page, "u")
    expect_question("济南", 2)
    keys(page, "1")
    expect_question("鲁", 5)
    keys(page, "/")
    page.keyboard.insert_text("山")
    keys(page, "Enter")
    expect_question("𠮷安镇", 7)
    keys(page, "0")
    expect(page.locator("#ids-card")).to_contain_text("nothing to ask")
    visit(page, "Counts")
    expect(page.locator("#counts tbody tr").first).to_contain_text("济南市LOC13")


def test_an_id_and_a_context_are_corrected_in_their_text(page, url):
    load_table(page, url, "1,青岛\n2,青岛站\n")
    start(page, url, "他去青岛", "回青岛")
    page.request.post(f"{url}/lexicon", data={"word": "他去", "type": "cue:denied:forwards"})
    visit(page, "Dictionary")
    page.locator("#cue-types").get_by_label("LOC").check()
    visit(page, "Texts")
    first, second = (row(page, text).locator("mark") for text in ("他去", "回"))
    expect(first).to_have_attribute("data-facts", re.compile(r"= 1 \(denied\)$"))
    first.click()
    press(page.locator("#fix-context"), "denied")
    expect(first).to_have_attribute("data-facts", "LOC = 1")
    first.click()
    expect(page.locator("#fix")).to_be_visible()
    keys(page, "i")
    page.locator("#concept").get_by_label("Only here").check()
    page.locator("#concept").get_by_role("searchbox").fill("2")
    keys(page, "Enter")
    expect(first).to_have_attribute("data-facts", "LOC = 青岛站 2")
    expect(second).to_have_attribute("data-facts", re.compile("= 1$"))


def test_a_tables_new_version_is_previewed_and_undone_and_the_table_taken_out(page, url):
    load_table(page, url, "1,济南\n2,青岛港\n")
    start(page, url, "回济南")
    visit(page, "Dictionary")
    page.get_by_label("Search words").fill("济南")
    item = page.locator("#tables li", has_text="places.csv")
    with page.expect_file_chooser() as chooser:
        press(item, "New version")
    chooser.value.set_files({"name": "2025.csv", "mimeType": "text/csv", "buffer": "id,name\n9,济南\n".encode()})
    expect(page.locator("#file")).to_contain_text("replaces the table places.csv: 1 removed, 0 renamed and 1 re-coded")
    expect(page.locator("#file .after mark")).to_have_attribute("data-facts", "LOC = 9")
    press(page, "Import")
    entries(page).to_contain_text(["济南LOCUsually9"])
    press(page, "Undo")
    entries(page).to_contain_text(["济南LOCUsually1"])
    press(item, "Take out")
    press(page.locator("#file"), "Take out")
    expect(item).to_have_count(0)
    press(page, "Undo")
    expect(item).to_contain_text("2 entries")


def test_a_labelled_workbook_is_asked_for_its_sheet_and_what_an_empty_cell_means(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Trainer, "start", lambda _, job: jobs.append(job))
    rows, jobs = (
        [["文本", "港口", "备注"], ["船到青岛港", "青岛港", "这一行已经核对过两遍了"], ["天气很好", None, "无"]],
        [],
    )
    with on_loopback(create_app(None)) as url:
        page.goto(url)
        choose(page, "#labels-drop input", "labels.xlsx", workbook(说明=[["无"]], 标注=rows))
        page.get_by_label("Sheet").select_option("标注")
        expect(page.locator("#file")).to_contain_text("2 texts, with 港口 × 1.")
        page.get_by_label("An empty cell means").check()
        press(page.locator("#file"), "Add")
        with page.expect_response("**/projects?*"):
            page.get_by_role("button", name="Train: about").click()
    assert jobs[0]["arguments"]["train"][1] == {"text": "天气很好", "entities": []}
