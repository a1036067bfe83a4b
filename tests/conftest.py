import os
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

# Tests compare small numbers, and one process cannot change accelerate's precision once it is set.
os.environ["ACCELERATE_MIXED_PRECISION"] = "no"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("LEXBERT_CORPORA")
    if not folder:
        pytest.skip("set LEXBERT_CORPORA to the folder of public corpora (see docs/results.md)")
    return Path(folder)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A function from a model type to the folder of a tiny random encoder of that type."""
    from tiny import save_encoder

    return cache(lambda model_type="bert": str(save_encoder(model_type, tmp_path_factory.mktemp(model_type))))


@pytest.fixture(scope="session")
def build(encoder):
    """A function that makes an untrained model, in evaluation mode, and its tokenizer."""
    import torch

    from lexbert import LexBertForTokenClassification, LexBertTokenizer

    def build(marking="fused", entries=(), types=("LOC", "ORG"), model_type="bert", by_character=True, **config):
        torch.manual_seed(0)
        config = {"crf": False, "boundary_loss": False} | config
        tokenizer = LexBertTokenizer.from_encoder(encoder(model_type), types, entries, marking, by_character)
        return LexBertForTokenClassification.from_encoder(encoder(model_type), tokenizer, **config).eval(), tokenizer

    return build


@pytest.fixture(scope="session")
def planted(build):
    """Like `build`, with weights set so that the model finds the names of `tiny.NAMES` and nothing else."""
    from tiny import plant

    return lambda *args, **kwargs: plant(*build(*args, **kwargs))


@pytest.fixture
def checkpoint(planted, tmp_path):
    from lexbert import Entry

    for part in planted("fused", [Entry("青岛", "LOC"), Entry("天气")]):
        part.save_pretrained(tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture
def lexbert(monkeypatch, capsys):
    """Run the command line in this process, and return its exit code, output and error text."""
    import io
    import logging
    from types import SimpleNamespace

    from lexbert.cli import main

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["lexbert", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        code, message = (1, stop.value.code) if isinstance(stop.value.code, str) else (stop.value.code, "")
        return SimpleNamespace(code=code, out=out, err=err + message)

    yield run
    logger = logging.getLogger("lexbert")
    logger.handlers, logger.propagate = [], True
    for name in ("files", "dictionaries"):  # `serve` quietens them
        logger.getChild(name).setLevel(logging.NOTSET)
