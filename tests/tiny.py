"""Tiny encoders and data for tests, built in memory."""

import json
import os
import random
import re
import socket
import string
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch
from tokenizers import pre_tokenizers
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForTokenClassification,
    BertTokenizer,
    RobertaTokenizer,
    XLMRobertaTokenizer,
)

import lexbert
from lexbert.spans import TokenSpans

ROOT = Path(__file__).parents[1]
SAMPLE = Path(lexbert.__file__).with_name("sample")
KILLED = 99
not_on_windows = pytest.mark.skipif(os.name == "nt", reason="this needs links, pipes or file modes as POSIX has them")
MARKINGS = ["none", "v1", "v2", "fused"]

NAMES = {"青岛": "LOC", "青岛港": "LOC", "𠮷安镇": "LOC", "济南": "LOC", "鲁": "LOC", "QRX科技": "ORG"}
CHINESE = "天气很好。，他去了哈船到住在上班检查年口服从回一般都是通过汀类降血脂的药物"
CHINESE += "苹果公司吃买我们北京南上海咖啡青岛港安镇济鲁科技"
PIECES = ["Paris", "paris", "Blue", "Fern", "in", "lives", "Ann", "##a", "##ian", "202", "##4"]

EIGHT_SENTENCES = [
    ("他去了青岛", [(3, 5, "LOC")]),
    ("船到青岛港", [(2, 5, "LOC")]),
    ("从济南回北京", [(1, 3, "LOC"), (4, 6, "LOC")]),
    ("他在QRX科技上班", [(2, 7, "ORG")]),
    ("天气很好", []),
    ("青岛港鲁", [(0, 3, "LOC"), (3, 4, "LOC")]),
    ("我们吃苹果", []),
    ("苹果公司在北京", [(0, 4, "ORG"), (5, 7, "LOC")]),
]

# Raw text whose names are numbers, which even a random encoder tells from the other characters.
_rng = random.Random(0)
NUMBERS = [f"{number}" for number in _rng.sample(range(10, 100), 60)]
NUMBER_TEXTS = [name.join("".join(_rng.choices("他去了天气好", k=4)) for _ in range(2)) for name in NUMBERS * 3]


def records(sentences):
    return [
        {"text": text, "entities": [{"start": s, "end": e, "entity_group": t, "word": text[s:e]} for s, e, t in spans]}
        for text, spans in sentences
    ]


def write_records(path, sentences):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in records(sentences)), "utf-8")
    return path


def spans(entities):
    return [(entity["start"], entity["end"], entity["entity_group"]) for entity in entities]


def run_card(folder):
    """Run the code in a model's card, and return its variables."""
    scope = {"folder": str(folder)}
    exec(re.search(r"```python\n(.*?)```", (folder / "README.md").read_text("utf-8"), re.DOTALL)[1], scope)
    return scope


def launch_two(*arguments):
    """Run a program in two CPU processes. `--multi_gpu` only selects accelerate's launcher of several."""
    if sys.platform != "linux":
        pytest.skip("torch's launcher of several processes is tested on Linux")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2", f"--main_process_port={port}"]
    command = [sys.executable, *launch, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | {"ACCELERATE_USE_CPU": "true"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done


def killed_after(method, *arguments):
    """Run the command line in a process that dies, with no clean-up, as soon as `MODULE:CLASS.METHOD` first returns."""
    code = f"""
import os, pkgutil, lexbert.cli
owner, name = {method!r}.rsplit(".", 1)
original = getattr(owner := pkgutil.resolve_name(owner), name)
setattr(owner, name, lambda *given: [original(*given), os._exit({KILLED})])
lexbert.cli.main()
"""
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == KILLED, done.stderr[-3000:]


@contextmanager
def on_loopback(app):
    """Serve an ASGI app from a thread, and yield its address."""
    import uvicorn

    server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def without_project(folder, name, steps, offline=True, python=sys.executable):
    """Run steps of `without_project.py` in a fresh process, with an empty cache."""
    environment = os.environ | {"HF_HOME": str(folder / f"{name}-cache"), "HF_HUB_OFFLINE": str(int(offline))}
    command = [python, "-I", "-X", "utf8", ROOT / "tests" / "without_project.py", f"{name}.json", *steps]
    done = subprocess.run(command, cwd=folder, env=environment, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads((folder / f"{name}.json").read_text())


def _tokenizer(model_type):
    characters = list(dict.fromkeys(CHINESE + string.ascii_lowercase + string.digits + "[]/.,#「」"))
    if model_type == "roberta":
        merges = [("Ġ", "P"), ("a", "r"), ("i", "s"), ("ĠP", "ar"), ("Ġ", "i"), ("Ġi", "n"), ("Ġ", "A")]
        tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
        tokens += map("".join, merges)
        return RobertaTokenizer(vocab={token: n for n, token in enumerate(tokens)}, merges=merges)
    if model_type in ("xlm-roberta", "camembert"):
        pieces = ["▁", "▁Par", "is", "▁in", "▁Ann", "青岛", *characters, *string.ascii_uppercase]
        special = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>")]
        return XLMRobertaTokenizer(vocab=[*special, *((piece, -1.0) for piece in pieces), ("<mask>", 0.0)])
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *PIECES]
    return BertTokenizer(vocab={token: n for n, token in enumerate(tokens)}, do_lower_case=False)


def save_encoder(model_type, folder, labels=None):
    """With `labels`, it is a stock tagger."""
    tokenizer = _tokenizer(model_type)
    own = {"electra": {"embedding_size": 16}, "distilbert": {"hidden_dim": 64}}.get(model_type, {})
    if model_type == "modernbert":
        own = {"local_attention": 8, "cls_token_id": 2, "sep_token_id": 3, "bos_token_id": 2, "eos_token_id": 3}
    if model_type.startswith("deberta"):
        own = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_biased_input": False}
    config = AutoConfig.for_model(
        model_type,
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        initializer_range=0.1,
        **own,
    )
    torch.manual_seed(0)
    if labels:
        config.id2label, config.label2id = dict(enumerate(labels)), {label: n for n, label in enumerate(labels)}
    (AutoModelForTokenClassification if labels else AutoModel).from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@torch.no_grad()
def plant(model, tokenizer, names=NAMES):
    """Make the encoder pass each embedding through, and each embedding name the states that its token has in a name."""
    for name, parameter in model.named_parameters():
        parameter.fill_(float(name.endswith("LayerNorm.weight")))
    scheme, embeddings = model.config.scheme, model.get_input_embeddings().weight
    embeddings[:, 0] = 1
    for word, entity_type in names.items():
        ids = tokenizer.backend_tokenizer.encode(word, add_special_tokens=False).ids
        embeddings[ids, 0] = 0
        embeddings[
            ids, scheme.path(TokenSpans(*np.array([[0], [len(ids)], scheme.indices([entity_type])])), len(ids))
        ] = 1
    model.classifier.weight[:, : scheme.size] = torch.eye(scheme.size)
    return model, tokenizer
