import json

import jsonschema
import numpy as np
import pytest
import yaml
from running import ROOT
from snakemake.iocontainers import Wildcards

from tagvote.errors import InputError
from tagvote.formats.photo_files import files_fingerprint
from tagvote.workflow.report_items import ReportItems
from tagvote.workflow.resources import JobNeeds
from tagvote.workflow.run_setup import NeighborTable, RunSetup
from tagvote.workflow.settings import json_schema


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def set_up(**given):
    config = yaml.safe_load((ROOT / "config.yaml").read_bytes())
    for key, value in given.items():
        config[key] = config[key] | value if isinstance(value, dict) else value
    return RunSetup(config, given)


@pytest.fixture
def table(tmp_path):
    folder = tmp_path / "my {data}"
    folder.mkdir()
    lines = [f"p{n},owner{n % 30},a|b" for n in range(300)]
    (folder / "photos.csv").write_text("\n".join(["image,owner,tags", *lines]))
    np.save(folder / "embeddings.npy", np.ones((300, 2)))
    return folder


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"k_value": [5]}, "Unknown setting `k_value`. Did you mean `k_values`"),
        ({"bovw": {"word": 5}}, "Unknown setting `bovw.word`. Did you mean `words`"),
        ({"collections": {"x": {"reader": "table", "feature": "scd"}}}, "Did you mean `features`"),
        *[
            ({"k_values": k}, "`k_values` cannot be")
            for k in ([0], ["-3"], [2.5], ["ten"], [], [True])
        ],
        ({"collection": "flikr"}, "no collection 'flikr'. Choose from demo"),
        ({"collection": "div400"}, "needs its data: add source=PATH"),
        ({"collection": "mirflickr25k", "source": "nowhere"}, "source nowhere does not exist"),
        ({"source": "."}, "Name a collection too"),
        ({"features": ["sift"]}, "no feature 'sift'. Choose from scd"),
        ({"kennedy": {"feature": "dinov2"}}, "`kennedy.feature` must be one of scd, bovw"),
        ({"survey": {"features": ["dinov2"]}}, "`survey.features` must be among scd"),
        ({"survey": {"methods": ["tagprob"]}}, "no method 'tagprob'"),
        ({"survey": {"voters": "mirflickr25k"}}, r"scd\+bovw adapts to each collection"),
        ({"survey": {"voters": "table"}, "features": "scd"}, "First make the target `features`"),
        ({"sweeps": {"noise": [2]}}, "`sweeps.noise` cannot be 2"),
        ({"scores": "mine.csv"}, "`scores` must name each file"),
        ({"scores": {"mine": "none.csv"}}, "file of scores none.csv does not exist"),
        ({"scores": {"auto": "."}}, "other than auto, which is built in"),
    ],
)
def test_a_bad_setting_is_named(given, message):
    with pytest.raises(InputError, match=message):
        set_up(**given)


def test_text_from_the_command_line_is_read_and_beats_the_collection():
    chosen = set_up(
        collection="mirflickr25k", k_values=["50", "10"], kennedy={"rare_count": "null"}
    )
    assert (chosen.ks, chosen.settings.kennedy.rare_count) == ([10, 50], None)
    assert set_up(collection="mirflickr25k").settings.kennedy.rare_count == 50


def test_the_published_schema_is_current_and_takes_partial_settings():
    schema = json.loads((ROOT / "config.schema.json").read_bytes())
    assert schema == json_schema(), "run .ci/describe_workflow.py"
    for settings in (yaml.safe_load((ROOT / "config.yaml").read_bytes()), {"bovw": {"step": 4}}):
        jsonschema.validate(settings, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"bovw": {"steps": 4}}, schema)


def test_one_table_serves_both_papers_unless_owner_rules_differ():
    assert set_up().tables == {
        "photos": NeighborTable(240),
        "other_owners": NeighborTable(80, True, True),
    }
    lowered = set_up(k_values=[80, 5000])
    assert lowered.tables["photos"].k == 1999 and "k=5000 is lowered" in lowered.notices[0]


def test_a_study_that_is_not_wanted_deepens_no_table():
    only = set_up(collections={"demo": {"reader": "demo", "studies": ["kennedy"]}})
    assert only.tables[only.pair_table] == NeighborTable(20)


def test_a_source_is_remembered_even_after_it_is_gone(table):
    first = set_up(collection="table", source=str(table))
    first.located.remember(first.results / "source.json")
    assert set_up(collection="table").located == first.located
    (table / "photos.csv").write_text((table / "photos.csv").read_text() + "|c")
    assert set_up(collection="table").located.fingerprints != first.located.fingerprints
    table.rename("elsewhere")
    assert set_up(collection="table").located == first.located
    with pytest.raises(InputError, match="does not exist"):
        set_up(collection="table", source=str(table))


def test_players_are_remembered_until_they_are_said_to_be_none(table):
    files = [str(table / "photos.csv"), str(table / "embeddings.npy")]
    set_up(kennedy={"players": files}).given.remember()
    assert set_up().given.players == files and "those given before" in set_up().notices[0]
    table.rename("elsewhere")
    with pytest.raises(InputError, match="which is gone"):
        set_up()
    set_up(kennedy={"players": []}).given.remember()
    assert not set_up().given.players and not set_up().notices


def test_a_models_answers_are_not_called_real(tmp_path):
    for name in ("ann.csv", "bo.csv", "model-a.csv"):
        (tmp_path / name).touch()
    for second, kind in (("bo.csv", "real"), ("model-a.csv", "model")):
        items = ReportItems(set_up(kennedy={"players": ["ann.csv", second]}))
        assert items.context("kennedy_table1")["players"] == kind


def test_items_that_need_pixels_or_truth_are_left_out_with_a_reason(table):
    items = ReportItems(set_up(collection="table", source=str(table)))
    assert "no photos" in items.left_out["kennedy_fig1"]
    assert "judgements" in items.left_out["lee_fig3"]
    assert {"lee_table4", "kennedy_fig5", "kennedy_table1", "claims"} <= set(items.names)
    assert "every photo that shows a concept" in items.left_out["leaderboard_retrieval"]


def test_embeddings_are_one_more_feature(table):
    own = {"reader": "demo", "embeddings": {"mine": str(table / "embeddings.npy")}}
    assert set_up(collections={"demo": own}).single_features == ["scd", "bovw", "mine"]


def test_a_change_behind_a_linked_folder_is_noticed(table, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (table / "linked").symlink_to(tmp_path / "elsewhere")
    before = files_fingerprint([table])
    (tmp_path / "elsewhere/new.jpg").touch()
    assert files_fingerprint([table]) != before


def test_memory_follows_the_pairs_that_a_job_reads():
    def asked(item, attempt=1, **kennedy):
        needs = JobNeeds(set_up(demo={"photos": 50_000}, kennedy=kennedy))
        return needs.item_memory(Wildcards(fromdict={"item": item}), attempt)

    without = asked("lee_fig5")
    assert asked("lee_fig5", neighbors=40) == without == asked("lee_fig5", attempt=2) / 2
    assert asked("lee_fig3") < without
    for item in ("kennedy_fig1", "kennedy_fig4"):
        for_pairs = asked(item) - without
        assert for_pairs > 300
        assert asked(item, neighbors=40) - without == pytest.approx(2 * for_pairs, abs=2)
        assert asked(item, queries=25_000) - without == pytest.approx(for_pairs / 2, abs=2)


@pytest.mark.parametrize("reader", ["class_folders", "coco", "yolo", "huggingface"])
def test_a_training_set_is_a_source(tmp_path, reader):
    names = [f"{label}/{n}.png" for label in ("cat", "dog") for n in range(15)]
    coco = {"images": [{"id": name, "file_name": name} for name in names]}
    texts = {
        **dict.fromkeys(names, ""),
        **{name.replace("png", "txt"): "0 1 1 1 1" for name in names},
        "metadata.csv": "file_name,label\n" + "".join(f"{name},x\n" for name in names),
        "annotations/a.json": json.dumps(coco | {"annotations": [], "categories": []}),
    }
    for name, text in texts.items():
        (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "set" / name).write_text(text)
    source = "set/annotations/a.json" if reader == "coco" else "set"
    found = set_up(collection="x", collections={"x": {"reader": reader}}, source=source)
    assert (found.outline.photos, found.outline.has_pixels) == (30, True)
