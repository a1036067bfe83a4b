"""What a person does on the page."""

import json
import re

from playwright.sync_api import expect
from tiny import spans

# The left and right edges of some characters of a text, and their middle height.
EDGES = """async (text, [start, end]) => {
    const box = (await import("/page/spans.js")).rangeOf(text, { start, end }).getBoundingClientRect();
    return [box.left + 2, box.right - 2, (box.top + box.bottom) / 2];
}"""


def press(within, name):
    within.get_by_role("button", name=name, exact=True).first.click()


def visit(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def keys(page, names):
    for name in names.split():
        page.keyboard.press(name)


def wait_for_tagging(page):
    expect(page.locator(".row").first).to_be_visible()
    expect(page.locator("#progress")).to_be_hidden()
    expect(page.locator(".row.stale")).to_have_count(0)


def start(page, url, *texts):
    page.goto(url)
    page.locator("textarea").fill("\n".join(texts))
    press(page, "Tag")
    wait_for_tagging(page)


def choose(page, field, name, content):
    expect(page.locator("nav [aria-current]")).to_be_visible()  # a hidden input takes a file before it is listened to
    page.set_input_files(field, {"name": name, "mimeType": "application/octet-stream", "buffer": content})


def row(page, text):
    return page.locator(".row", has_text=text)


def expect_marks(within, *marks):
    """Each is a word and its type."""
    found = within.locator("mark:not(.same)")
    expect(found).to_have_text([mark.split()[0] for mark in marks])
    for index, mark in enumerate(marks):
        expect(found.nth(index)).to_have_attribute("data-facts", re.compile(f"^{mark.split()[1]}"))


def drag(page, text, first, stop):
    left, right, y = row(page, text).locator(".text").evaluate(EDGES, [first, stop])
    page.mouse.move(left, y)
    page.mouse.down()
    page.mouse.move(right, y, steps=2)
    page.mouse.up()
    expect(page.locator("#fix")).to_be_visible()


def click_entity(page, word, action):
    page.locator(".row mark", has_text=word).first.click()
    page.locator("#fix").get_by_role("button", name=action).click()


def apply(page):
    press(page, "Apply")
    expect(page.locator("#entry")).to_be_hidden()


def add_word(page, word, strength="Usually", type=None):
    visit(page, "Dictionary")
    press(page, "Add a word")
    page.get_by_role("textbox", name="Word", exact=True).fill(word)
    if type:
        page.locator("#entry").get_by_label("Type", exact=True).fill(type)
    page.get_by_role("radio", name=strength).check()


def entries(page):
    return expect(page.locator("#entries tbody tr"))


def download(page, name, view="Download"):
    visit(page, view)
    with page.expect_download() as started:
        press(page, name)
    return started.value


def reviews(page, url):
    records = map(json.loads, page.request.get(f"{url}/reviews").text().splitlines())
    return {record["text"]: spans(record["entities"]) for record in records}
