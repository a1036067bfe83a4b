"""Data frames in and out, also on workers."""

import pickle
from functools import partial

import datasets
import pandas
import polars
import pyarrow
import pytest

from lexbert import load, tag, tag_frame
from lexbert.frames import ENTITY_SCHEMA
from lexbert.onnx.export import export
from lexbert.pipeline_lexbert import LexBertPipeline

COLUMNS = {"entity_id": [7, 8, 9], "note": ["天气", None, "济南，青岛"]}


@pytest.fixture
def model(lexbert, checkpoint):
    lexbert("lexicon", "add", checkpoint, "青岛", "LOC", "--id", "0532")
    return checkpoint


@pytest.mark.parametrize("make", [pandas.DataFrame, polars.DataFrame, datasets.Dataset.from_dict, pyarrow.table])
def test_a_frame_comes_back_as_its_own_kind_with_one_schema(make, model):
    def as_arrow(frame):
        return frame.with_format("arrow")[:] if isinstance(frame, datasets.Dataset) else pyarrow.table(frame)

    tagged = tag_frame(frame := make(COLUMNS), model, "note")
    assert type(tagged) is type(frame)
    table = as_arrow(tagged)
    assert table.column_names[: 3 + len(ENTITY_SCHEMA)] == [
        "text_number",
        "input_entity_id",
        "note",
        *ENTITY_SCHEMA.names,
    ]
    assert table.select(["input_entity_id", "entity_id", "entity_start"]).to_pydict() == {
        "input_entity_id": [7, 8, 9, 9],
        "entity_id": [None, None, None, "0532"],
        "entity_start": [None, None, 0, 3],
    }
    nothing = as_arrow(tag_frame(make({key: column[:1] for key, column in COLUMNS.items()}), model, "note"))
    assert nothing.select(ENTITY_SCHEMA.names).schema.types == table.select(ENTITY_SCHEMA.names).schema.types


def test_a_frame_is_never_taken_for_its_headings(model):
    pair, frame = load(model), pandas.DataFrame({"note": ["青岛"]}, index=["a"])
    for run in (partial(tag, *pair), LexBertPipeline(model=pair[0], tokenizer=pair[1], aggregation_strategy="simple")):
        with pytest.raises(ValueError, match="tag_frame"):
            run(frame)
    with pytest.raises(ValueError, match="column=: note"):
        tag_frame(frame, pair)
    assert tag_frame(frame, pair, "note").loc["a", "entity_id"] == "0532"


def test_a_map_whose_first_batch_has_no_id_and_an_edit_between_calls(model, lexbert):
    def ids():
        dataset = datasets.Dataset.from_dict({"text": ["天气", "济南", "青岛"]})
        return list(dataset.map(partial(tag_frame, model=model), batched=True, batch_size=1)["entity_id"])

    assert ids() == [None, None, "0532"]
    lexbert("lexicon", "add", model, "济南", "LOC", "--id", "0531")
    assert ids() == [None, "0531", "0532"]


def test_a_loaded_model_and_an_export_can_be_pickled(model, tmp_path):
    export(model, tmp_path / "export")
    for pair in map(load, (model, tmp_path / "export")):
        pair[1].lexicon.force("天气", "ORG")
        texts = ["青岛[SEP]天气"]
        assert tag(*pickle.loads(pickle.dumps(pair)), texts) == tag(*pair, texts) != [[]]


@pytest.mark.filterwarnings("ignore")
def test_ray_loads_the_model_once_on_its_worker(model, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    def counting_loads(frame):
        from lexbert.frames import _load_once

        return tag_frame(frame, str(model)).assign(loads=_load_once.cache_info().misses)

    ray.init(
        "local",
        num_cpus=1,
        include_dashboard=False,
        object_store_memory=10**8,
        log_to_driver=False,
        _node_ip_address="127.0.0.1",
    )
    try:
        notes = ray.data.from_pandas(pandas.DataFrame({"text": ["天气", "济南", "青岛"]}))
        rows = notes.map_batches(counting_loads, batch_size=1, batch_format="pandas").take_all()
    finally:
        ray.shutdown()
    assert [row["entity_id"] for row in rows if isinstance(row["entity_id"], str)] == ["0532"]
    assert [row["loads"] for row in rows] == [1, 1, 1]
