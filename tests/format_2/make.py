"""How the files beside this one were made. It runs only in a checkout of commit 16e9f4e, whose formats they hold:

PYTHONPATH=OLD/src:OLD/tests python tests/format_2/make.py
"""

import json
import tarfile
import tempfile
import time
from pathlib import Path

from fastapi.testclient import TestClient
from tiny import EIGHT_SENTENCES, records, save_encoder

from lexbert import Entry, load, tag
from lexbert.onnx.export import export
from lexbert.serving import create_app
from lexbert.train import train

HERE = Path(__file__).parent
TRAINING_LIST = [Entry("青岛", "LOC"), Entry("苹果", "ORG"), Entry("天气"), Entry("#1")]
MASTER_TABLE = [
    Entry("青岛港", "LOC", "curated", "P01", "青岛港"),
    Entry("岛港", "LOC", "curated", "P01", "青岛港"),
    Entry("济南", "LOC", "curated", "0531", "济南"),
    Entry("北京", "LOC", "curated", "010", "北京市"),
    Entry("鲁", "LOC", "curated", "SD", "山东"),
    Entry("鲁", "LOC", "curated", "LU", "鲁国"),
    Entry("苹果公司", "ORG", "curated", "", "Apple"),
    Entry("QRX科技", "ORG", "curated", "Q1", "QRX科技"),
    Entry("咖啡", "ORG", "curated", "C1", "咖啡"),
]
TEXTS = [text for text, _ in EIGHT_SENTENCES]
TEXTS += [
    "他去了上海",
    "在blue fern上班",
    "口服10mg药物",
    "买咖啡",
    "在US在us",
    "回安镇",
    "去海港",
    "",
    "船到青岛港，" * 30,
]


def edit(folder):
    """Add a list with ids and aliases, and make each kind of correction."""
    tokenizer = load(folder)[1]
    lexicon = tokenizer.lexicon
    lexicon.add_list(MASTER_TABLE)
    lexicon.add("上海", "LOC", id="021", name="上海市")
    lexicon.add("海港", "LOC", id="P01")
    lexicon.add("QRX科技", "ORG", "bulk")
    lexicon.force("Blue Fern", "ORG")
    lexicon.force("US", "LOC", match_case=True)
    lexicon.block("济南", "LOC")
    lexicon.remove("咖啡")
    lexicon.add(r"\d+mg", "DOSE", id="D1", pattern=True, new_type=True)
    lexicon.add("药物", "DOSE")
    restore = lexicon.restorer([Entry("安镇")])
    lexicon.force("安镇", "ORG")
    restore()
    tokenizer.save_pretrained(folder)


def answers(folder):
    model, tokenizer = load(folder)
    lexicon = {"lexicon": list(tokenizer.lexicon), "rule_types": tokenizer.lexicon.rule_types}
    return {"model": folder.name, **lexicon, "texts": TEXTS, "entities": tag(model, tokenizer, TEXTS)}


def review(model, workspace):
    """Open a table in the workbench, review two of its texts, and dismiss a suggestion."""
    table = "编号,text\n" + "".join(f"{number:03},{text}\n" for number, (text, _) in enumerate(EIGHT_SENTENCES))
    with TestClient(create_app(model, workspace=workspace), base_url="http://localhost") as client:
        client.post("/collections?name=notes.csv", content=table.encode()).raise_for_status()
        while client.get("/workspace").json()["collections"][0]["stale"]:
            time.sleep(0.05)
        for row, start, end, name in ((1, 3, 5, "LOC"), (7, 3, 5, "ORG")):
            entities = [{"start": start, "end": end, "entity_group": name}]
            client.put(f"/rows/{row}/review", json={"entities": entities}).raise_for_status()
        client.delete("/suggestions?word=苹果&type=LOC").raise_for_status()
        routes = ("/collections/1/rows?order=file", "/collections/1/counts", "/reviews", "/collections/1/download")
        return {route: client.get(route).text for route in routes}


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if Path(member.name).name.startswith(".") else member


with tempfile.TemporaryDirectory() as name:
    work, rows = Path(name), records(EIGHT_SENTENCES)
    options = {"encoder": save_encoder("bert", work / "tiny"), "epochs": 80, "eval_every": 80, "lr": 3e-3}
    train(rows, rows * 7, work / "fused", lexicon=TRAINING_LIST, mixed_precision="no", **options)
    edit(work / "fused")
    export(work / "fused", work / "export")
    replies = review(work / "fused", work / "workbench.db")
    with tarfile.open(HERE / "stored.tar.xz", "w:xz") as archive:
        for part in ("fused", "export", "workbench.db"):
            archive.add(work / part, part, filter=anonymous)
    lines = (json.dumps(answers(work / kind), ensure_ascii=False) + "\n" for kind in ("fused", "export"))
    (HERE / "answers.jsonl").write_text("".join(lines), "utf-8")
    (HERE / "replies.json").write_text(json.dumps(replies, ensure_ascii=False, indent=1) + "\n", "utf-8")
