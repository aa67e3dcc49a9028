"""A small demo, end to end. The tests share one run, of a checkout with one method added."""

import os
import re
import runpy
import shutil
import signal
import subprocess
import time
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import running
from running import ROOT, command, rules_in

from tagvote.collection.tags import normalize_all
from tagvote.formats.files import read_json
from tagvote.formats.stage_files import read_collection
from tagvote.methods.registry import METHODS
from tagvote.papers import photos, report, study
from tagvote.papers.catalogue import ITEMS
from tagvote.papers.results import WorkflowResults, remove_stale_report

SMALL = ("--config", "demo={photos: 500}", "bootstrap=50", "features=[scd]", "k_values=[10,20,60]")
SMALL += ("kennedy={shuffles: 2}", "sweeps={voters: [0.5, 1], seeds: [0], noise: [0]}")
NEW_METHOD = """
from tagvote.methods.scorer import Scorer

class Popularity(Scorer):
    def score(self, queries):
        uses = self.folksonomy.counts(queries)[queries.asked.ids]
        return uses - self.folksonomy.own_uses(queries)
"""
ITS_LINE = '"popular+": Method("tagvote.methods.popularity:Popularity", "Popularity", K.UNUSED),'


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkout")
    for name in ("rules", "scripts", "envs", "profiles", "src"):
        shutil.copytree(ROOT / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))
    for module in ROOT.glob("src/**/__init__.py"):  # so that no kernel is compiled twice
        (compiled := module.with_name("__pycache__")).mkdir(exist_ok=True)
        (root / compiled.relative_to(ROOT)).symlink_to(compiled)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, root)
    (root / "src/tagvote/methods/popularity.py").write_text(NEW_METHOD)
    registry = root / "src/tagvote/methods/registry.py"
    registry.write_text(registry.read_text().replace("\nMETHODS = {", f"\nMETHODS = {{{ITS_LINE}"))
    return root


@pytest.fixture(scope="module")
def snakemake(checkout):
    return partial(running.snakemake, root=checkout)


@pytest.fixture(scope="module")
def finished(snakemake, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    snakemake(folder, "all", *SMALL)
    return folder


@pytest.fixture
def run(finished, tmp_path):
    """A copy that a test may change."""
    return Path(shutil.copytree(finished, tmp_path / "copy"))


def test_every_item_is_made_and_says_simulated(finished):
    made = list((finished / "reports/demo").glob("[ft]*/*"))
    assert {path.stem for path in made} == ITEMS.keys() - {"autoencoder", "lee_judges"}
    texts = [path for path in made if path.parent.name == "tables"]
    for path in (
        *texts,
        finished / "results/demo/metrics.csv",
        *finished.glob("reports/demo/*.html"),
    ):
        assert "simulated" in path.read_text(encoding="utf-8"), path
    scores = pd.read_parquet(finished / "results/demo/relevance/scd/visual/k20.parquet")
    assert list(scores) == ["image", "tag", "score"] and scores.attrs["caveat"] == "simulated"


def test_voting_beats_chance_and_auto_beats_voting(finished):
    metrics = pd.read_csv(finished / "results/demo/metrics.csv")
    assert list(metrics) == [
        "task",
        "feature",
        "method",
        "k",
        "truth",
        "metric",
        "value",
        "low",
        "high",
    ]
    caught = metrics.query("task == 'refinement' and metric == 'caught' and truth == 'potential'")
    best = caught.groupby("method")["value"].max()
    assert best["random"] + 0.15 < best["visual"] < best["auto"]


def test_mining_recovers_landmarks_and_rejects_batches_and_copies(finished):
    results = finished / "results/demo"
    collection = read_collection(results / "collection")
    planted = pd.read_csv(results / "source/tags.csv", dtype="str")
    planted["tag"] = normalize_all(planted["spelling"])
    pairs = pd.read_parquet(results / "reliable/scd.parquet")
    pairs = pairs.assign(image=collection.images(pairs["row"])).merge(planted, on=["image", "tag"])
    landmarks = planted.query("origin == 'landmark'")
    assert len(
        pairs.query("reliable and origin == 'landmark'").drop_duplicates("pair")
    ) > 0.9 * len(landmarks)
    batches = pairs.query("origin == 'batch'")
    assert len(batches) > 100 and batches["reliable"].mean() < 0.03  # by way of a re-upload
    copied = pairs.query("origin == 'copied'").sort_values("distance").drop_duplicates("row")
    assert len(copied) >= 4 and copied["copy"].all()
    assert pairs.loc[pairs["copy"], "row"].nunique() <= 12


def test_a_second_run_has_nothing_to_do(snakemake, finished):
    assert "Nothing to be done" in snakemake(finished, "all", *SMALL)


def test_a_deleted_figure_is_all_that_reruns_and_has_the_same_bytes(snakemake, run):
    figure = run / "reports/demo/figures/lee_fig4.png"  # which a job drew after others
    before = figure.read_bytes(), figure.with_suffix(".pdf").read_bytes()
    figure.unlink()
    assert rules_in(snakemake(run, "lee_fig4", *SMALL)) == {"plot_figure", "lee_fig4"}
    assert (figure.read_bytes(), figure.with_suffix(".pdf").read_bytes()) == before
    page = run / "reports/demo/index.html"
    assert page.exists()
    figure.write_bytes(b"as under another setting")
    with pytest.warns(UserWarning, match="older lee_fig4"):
        remove_stale_report([str(figure), str(run / "results/demo/figures/lee_fig4.json")])
    assert not page.exists()


def test_a_setting_reruns_what_it_affects(snakemake, finished):
    rerun = rules_in(snakemake(finished, "all", "-n", *SMALL, "kennedy={max_distance: 0.5}"))
    assert {"mine_pairs", "evaluate_pairs", "control_kennedy", "write_report"} <= rerun
    assert not {"search_neighbors", "evaluate_scores", "run_survey", "make_items_lee"} & rerun


def test_code_reruns_what_it_affects(snakemake, checkout, finished, tmp_path):
    root = shutil.copytree(checkout, tmp_path / "edited", symlinks=True)
    for module, line in (("features/scd", "# a comment"), ("papers/lee_model", "UNUSED = 1")):
        with (root / f"src/tagvote/{module}.py").open("a") as file:
            file.write(f"{line}\n")
    printed = snakemake(finished, "all", "-n", "--rerun-triggers", "params", *SMALL, root=root)
    assert rules_in(printed) == {"measure_search_curves", "make_items_lee", "write_report", "all"}


def test_auto_has_no_truth_among_what_it_is_made_from(snakemake, finished):
    scores = "results/demo/relevance/scd/auto/k20.parquet"
    upstream = rules_in(snakemake(finished, scores, "-n", "--forceall", *SMALL))
    assert "fit_model" in upstream and "read_truth" not in upstream


def test_a_killed_sharded_run_on_one_core_ends_with_the_same_bytes(
    snakemake, checkout, finished, run
):
    for stage in ("features", "neighbors", "relevance"):
        shutil.rmtree(run / "results/demo" / stage)
    shards = (
        "search={queries_per_job: 250, photos_per_job: 250}",
        "extraction={photos_per_job: 250}",
    )
    arguments = ("results/demo/relevance/scd/visual/k20.parquet", *SMALL, *shards)
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    started = command(*arguments, root=checkout, cores=1)
    with subprocess.Popen(started, cwd=run, **options) as process:
        assert any("(Rule: merge_neighbors)" in line for line in process.stderr)
        [done] = run.glob("results/demo/neighbors/scd/photos/[01].npy")
        time.sleep(0.5)  # into the next job
        os.killpg(process.pid, signal.SIGKILL)
    made = done.stat().st_mtime_ns
    assert "extract_features" not in rules_in(snakemake(run, "--nolock", *arguments, cores=1))
    assert done.stat().st_mtime_ns == made
    outputs = [*run.glob("results/demo/relevance/*/*/*"), *run.glob("results/demo/collection/*")]
    assert len(outputs) == 12 + 4
    for path in outputs:
        assert path.read_bytes() == (finished / path.relative_to(run)).read_bytes(), path


def test_another_workflow_imports_this_one_with_a_few_settings(checkout, tmp_path):
    (tmp_path / "Snakefile").write_text(
        f"module tagvote:\n    snakefile: {str(checkout / 'Snakefile')!r}\n"
        "    config: {'demo': {'photos': 100}}\n"
        "use rule * from tagvote as tags_*\n"
    )
    running.snakemake(tmp_path, "results/demo/source/owners.csv", root=tmp_path)
    assert len(pd.read_csv(tmp_path / "results/demo/source/owners.csv")) == 100
    planned = rules_in(running.snakemake(tmp_path, "tags_all", "-n", root=tmp_path))
    assert {"tags_make_items_lee", "tags_write_report"} <= planned


def test_real_players_and_own_scores_are_used_and_remembered(snakemake, run):
    for player in (1, 2):
        answers = pd.read_csv(run / f"results/demo/study/simulated_player{player}.csv")
        answers["tags"] = ["thing"] * 12 + [" " if player == 1 else "other"] * (len(answers) - 12)
        answers.to_csv(run / f"{player}.csv", index=False)
    scores = pd.read_parquet(run / "results/demo/relevance/scd/auto/k20.parquet")
    scores.to_csv(run / "mine.csv", index=False)
    given = "kennedy={players: [1.csv, 2.csv]}", "scores={mine: mine.csv}"
    assert "study is unfinished" in snakemake(run, "kennedy_table1", *SMALL, *given)
    refused = "kennedy={players: [1.csv, mine.csv]}"
    snakemake(run, "kennedy_table1", *SMALL, refused, succeeds=False)
    targets = "claims", "kennedy_table1", "leaderboard", "leaderboard_assignment"
    assert "those given before" in snakemake(run, *targets, *SMALL)
    tables = run / "reports/demo/tables"
    assert b"mine is not here" in (tables / "leaderboard_assignment.md").read_bytes()
    assert b"mine is not here" not in (tables / "leaderboard.md").read_bytes()
    assert b"Unfinished: 12 of" in (run / "results/demo/tables/claims.json").read_bytes()
    total = pd.read_csv(tables / "kennedy_table1.csv").iloc[-1]
    assert total[["photos", "agreement", "data"]].tolist() == [
        12,
        1,
        "demo (simulated); real players",
    ]
    assert "Unfinished: only the 12 of" in (tables / "kennedy_table1.md").read_text(
        encoding="utf-8"
    )
    board = (
        pd.read_csv(tables / "leaderboard.csv").query("truth == 'potential'").set_index("method")
    )
    assert board.loc["mine", "caught_gain_over_auto_high"] == 0 < board.loc["mine", "caught_gain"]
    assert board.loc["mine", "caught_gain_low"] == board.loc["Auto", "caught_gain_low"]


def test_a_mistake_stops_the_run_at_once_without_a_traceback(snakemake, tmp_path):
    printed = snakemake(tmp_path, "all", "--config", "k_values=[0]", succeeds=False)
    assert "`k_values` cannot be '0'" in printed and "Traceback" not in printed


def test_the_leaderboards_have_every_method_and_its_intervals(finished):
    def board(name):
        return pd.read_csv(finished / f"reports/demo/tables/{name}.csv")

    def labels(kept):
        registered = (method.label for method in METHODS.values() if kept(method))
        return {"Random order", "Tag frequency", "Popularity", *registered}

    own = board("leaderboard")
    leader = own.query("truth == 'potential'").nlargest(1, "caught")["method"].item()
    text = (finished / "reports/demo/tables/leaderboard.md").read_text(encoding="utf-8")
    assert re.search(f"Truth potential: {leader}( on SCD)? leads in Caught", text)
    assert set(own["method"]) == labels(lambda method: not method.slow)
    assert (own["caught_low"] < own["caught_high"]).all()
    by_method = own.query("truth == 'potential'").set_index("method")["mixed_photo_ap"]
    assert by_method["Popularity"] == by_method["Tag frequency"] != by_method["Random order"]
    assert set(board("leaderboard_retrieval")["method"]) == labels(bool)
    adding = labels(lambda method: method.adds_tags)
    assert set(board("leaderboard_refinement")["method"]) == {*adding, "User tags"}
    assert set(board("leaderboard_assignment")["method"]) == adding & labels(
        lambda m: not m.needs_tags
    )


def test_the_leaderboard_takes_voting_under_autos_owner_rules_and_at_its_best_k(finished):
    metrics = pd.read_csv(finished / "results/demo/metrics.csv").query("task == 'recommendation'")
    best = metrics.query("feature == 'scd'").groupby("method")["value"].max()
    board = pd.read_csv(finished / "reports/demo/tables/leaderboard.csv").set_index("method")
    assert (
        set(board.loc["Visual", "recommendation"])
        == {best["visual:owner_rules"]}
        != {best["visual"]}
    )


def test_the_report_links_its_claims_and_defines_its_terms_once(finished):
    page = (finished / "reports/demo/index.html").read_text(encoding="utf-8")
    links, terms = re.findall(r'href="#(\w+)"', page), re.findall("<dfn>(.*?)</dfn>", page)
    assert set(links) <= set(re.findall(r'id="(\w+)"', page))
    claims = pd.read_csv(finished / "reports/demo/tables/claims.csv")
    assert set(claims.query("verdict != 'not tested'")["evidence"]) <= set(links)
    assert claims.query("verdict == 'not tested'")["why_untested"].notna().all()
    assert len(terms) == len(set(terms)) and "`" not in page
    assert page.count('class="headline"') == 6
    for number, verdict in re.findall(r'href="#claim_(\d+)"[^>]*>(.*?)<', page):
        assert f">{verdict}<" in page.split(f'id="claim_{number}"')[1].split("<tbody")[0]
    for term in ("SCD", "MiAP", "NDCG", "AUC"):
        assert page.index(f"<dfn>{term}</dfn>") < re.search(f"<t[hd]>[^<]*{term}", page).start()


@pytest.mark.parametrize("share", [0.4, 1])
def test_a_private_photo_is_neither_shown_nor_named(run, monkeypatch, share):
    monkeypatch.chdir(run)
    results, opened = Path("results/demo"), []
    collection = read_collection(results / "collection")
    table = collection.photos
    table["private"] = np.random.default_rng(0).random(len(table)) < share
    table.to_parquet(results / "collection/photos.parquet")
    read = photos.read_photo
    monkeypatch.setattr(photos, "read_photo", lambda *at: opened.append(at[1]) or read(*at))

    inputs = {
        "about": ["collection/about.json"],
        "collection": ["collection/photos.parquet"],
        "truth": ["truth/judged.parquet"],
        "vectors": ["features/scd.npy"],
        "recommendations": ["recommendations/voting/scd.parquet"],
        "pairs": ["reliable/scd.parquet"],
        "categories": ["source/categories.csv"],
    }
    inputs = {key: [str(results / name) for name in names] for key, names in inputs.items()}
    context = {"features": ["scd"], "feature": "scd", "truths": ["potential"], "k": 20, "seed": 0}
    pairs = pd.read_parquet(inputs["pairs"][0])

    makers = [
        partial(getattr(import_module(item.module), name), WorkflowResults(item, inputs, context))
        for name, item in ITEMS.items()
        if item.shows_photos
    ]
    sample = study.sample_study(collection, pairs, 100, 0)
    for make in (*makers, partial(study.study_page, collection, sample)):
        opened.clear()
        make()
        assert bool(opened) == (share < 1)
        assert not table["path"][table["private"]].isin(opened).any()

    skipped = pd.DataFrame({"image": ["my_diagnosis_7_o.jpg"], "reason": "damaged"})
    marked = replace(collection, skipped=skipped, about=collection.about | {"skipped": 1})
    contents = report.contents(list(results.glob("tables/*.json")), {})
    pages = (
        report.report_page(contents, version, read_json(results / "provenance.json"), [])
        for version in (marked, replace(marked, photos=table.drop(columns="private")))
    )
    assert ["my_diagnosis" in page for page in pages] == [False, True]

    protocol = {"test_share": 0.5, "test_photos": 250}
    job = SimpleNamespace(
        input=SimpleNamespace(**inputs, voters=[]),
        params=SimpleNamespace(bootstrap={"replicates": 20, "seed": 0}, protocol=protocol),
        output=SimpleNamespace(photos="photos.csv", concepts="concepts.csv", tags="tags.csv"),
    )
    monkeypatch.setattr("tagvote.workflow.job.job", nullcontext)
    runpy.run_path(str(ROOT / "scripts/list_survey.py"), {"snakemake": job})
    named = [set(pd.read_csv(name, dtype="str")["image"]) for name in ("photos.csv", "tags.csv")]
    assert set(table["image"][~table["private"]]) == named[0] >= named[1]
