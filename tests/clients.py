"""A client of the server's API. Time limits here only end a test that hangs."""

import io
import time
from contextlib import contextmanager

import openpyxl
import pytest
from fastapi.testclient import TestClient
from tiny import spans

from lexbert.serving import create_app

TEXTS = ["他去了青岛", "从济南回北京", "", "他在QRX科技上班", "北京天气很好", "船到青岛港"]
PATIENCE = 120


class Client(TestClient):
    def ok(self, method, path, body=None, **query):
        reply = self.request(method, path, json=body, params=query)
        assert reply.is_success, reply.text
        return reply.json()

    def wait(self, is_done):
        for _ in range(PATIENCE * 50):
            if is_done(state := self.ok("GET", "/workspace")):
                return state
            time.sleep(0.02)
        pytest.fail(f"The workspace stayed as it is: {state}")

    def settled(self):
        return self.wait(lambda state: not any(each["stale"] for each in state["collections"]))

    def trained(self):
        return self.wait(lambda state: not state["training"] or "failure" in state["training"])

    def upload(self, route, content, name="texts.txt", **query):
        return self.post(route, content=content, params={"name": name, **query})

    def open(self, texts=TEXTS):
        return self.upload("/collections", "\n".join(texts)).json()["id"]

    def rows(self, collection=1, **query):
        self.settled()
        return self.ok("GET", f"/collections/{collection}/rows", **{"order": "file"} | query)["rows"]

    def numbers(self, **query):
        return [row["number"] for row in self.rows(**query)]

    def found(self, text, collection=1):
        return spans(self.rows(collection, search=text)[0]["entities"])

    def review(self, text, entities, **more):
        places = {
            key: [dict(zip(("start", "end", "entity_group"), span, strict=True)) for span in value]
            for key, value in ({"entities": entities} | more).items()
        }
        collection = self.settled()["collections"][0]["id"]
        return self.put(f"/rows/{self.rows(collection, search=text)[0]['id']}/review", json=places)


@contextmanager
def serving(model, **options):
    with Client(create_app(model, **options), "http://localhost") as client:
        yield client


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()
