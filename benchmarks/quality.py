"""Tag quality: under approximate search, at other noise rates, and on Div400.

The first reads `results/mirflickr25k`, made with the features dinov2 and scd.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import CORES, report

import tagvote
from tagvote.collection.listing import assemble
from tagvote.collection.source import Source
from tagvote.collection.tags import normalize
from tagvote.collection.truth import join_truth
from tagvote.evaluation.estimates import Bootstrap
from tagvote.evaluation.metrics import ranking_metrics, refinement_metrics
from tagvote.features.extraction import extract, fit_model
from tagvote.features.grid import fuse
from tagvote.features.inspection import inspect_photos
from tagvote.formats.stage_files import read_collection, read_truth
from tagvote.methods.folksonomy import Folksonomy
from tagvote.model.fitted import FittedModel
from tagvote.neighbors.approximate import search_approximately
from tagvote.neighbors.points import NO_RULES, OwnerRules, Points
from tagvote.parallel import one_blas_thread
from tagvote.readers import demo
from tagvote.readers.demo_simulation import simulate
from tagvote.verdicts.names import Goal

RESULTS = Path("results/mirflickr25k")
BOOTSTRAP = Bootstrap(1000, 0)


def caught(scores, judged):
    relevant, concepts = judged["relevant"].to_numpy(), judged["tag"].to_numpy()
    return refinement_metrics(scores[judged["pair"]], relevant, concepts, BOOTSTRAP)["caught"]


def auc_per_tag(scores, judged):
    metrics = ranking_metrics(
        judged["tag"].to_numpy(), scores[judged["pair"]], judged["relevant"].to_numpy()
    )
    return BOOTSTRAP.mean(metrics["auc"].dropna())


def shown(estimate):
    return "{:+.3f} [{:+.3f}, {:+.3f}]".format(estimate.value, *estimate.interval)


def mirflickr(feature):
    tags, judged = (
        read_collection(RESULTS / "collection").index,
        read_truth(RESULTS / "truth").judged,
    )
    points = Points.of(np.load(RESULTS / f"features/{feature}.npy"))
    return Folksonomy(points, tags, wanted_k=1000, threads=CORES), judged.query(
        "truth == 'potential'"
    )


@one_blas_thread
def recall(data):
    rows = []
    for feature in ("scd", "dinov2"):
        folksonomy, judged = mirflickr(feature)
        points = folksonomy.points
        table, found = search_approximately(points, points, 1000, NO_RULES, 0.95, 0, CORES)
        for method in ("visual", "auto"):
            scores = FittedModel(replace(folksonomy, found=table), method).own_scores
            exact = pd.read_parquet(RESULTS / f"relevance/{feature}/{method}/k1000.parquet")[
                "score"
            ]
            change = caught(scores, judged) - caught(exact.to_numpy(), judged)
            rows.append((feature, method, found.value, shown(change)))
    report(
        "MIRFLICKR, k = 1000: approximate against exact",
        ["Feature", "Method", "Recall", "Change in caught"],
        rows,
    )


@one_blas_thread
def noise(data):
    rows = []
    for rate in (0.1, 0.5, 1.5, 4):
        with tempfile.TemporaryDirectory() as folder:
            simulate(Path(folder), 2000, rate, 0)
            source, model = Source("demo", folder), f"{folder}/words.npz"
            listing = demo.read(source)
            collection = assemble(listing, inspect_photos(listing.photos), demo.caveat)
            truth = join_truth(collection, demo.read_truth(source), None)
            bovw = {"words": 500, "step": 8, "max_side": 256}
            fit_model("bovw", collection.photos, bovw, 0, CORES, model)
            features = [
                extract("scd", collection.photos, {"max_side": None}),
                extract("bovw", collection.photos, bovw, model, threads=CORES),
            ]
        points = Points.of(np.vstack(list(fuse(features))))
        anyone = Folksonomy(points, collection.index, threads=CORES)
        auto = FittedModel(replace(anyone, rules=OwnerRules(collection.owners)), "auto")
        potential = truth.judged.query("truth == 'potential'")
        verdicts = auto.check(truth.marks, Goal(loss=0.1)).table["verdict"]
        removed, good = (verdicts == "remove").to_numpy()[potential["pair"]], potential["relevant"]
        models = FittedModel(anyone, "visual"), FittedModel(anyone, "auto"), auto
        rows.append(
            (
                f"{1 - good.mean():.0%}",
                *(caught(model.own_scores, potential).value for model in models),
                removed[~good].mean(),
                removed[good].mean(),
            )
        )
    headings = [
        "Wrong tags",
        "Visual",
        "Auto without owners",
        "Auto",
        "Verdicts: caught",
        "Verdicts: lost",
    ]
    report("Simulated demo, SCD + BoVW: caught", headings, rows)


def div400(data):
    """A tag is judged where it is its photo's landmark's name, or two or more words of it."""
    photos = pd.read_csv(data / "div400/photos.csv", dtype="str", keep_default_na=False)
    vectors, tags = np.load(data / "div400/embeddings.npy"), photos["tags"].str.split("|")
    scored = {
        f"{method}{', owners' * (owners is not None)}": tagvote.score_tags(
            vectors, tags, owners=owners, method=method
        )
        for method in ("visual", "auto")
        for owners in (None, photos["owner"])
    }
    pairs = (
        scored["auto"]
        .rename(columns={"image": "row"})
        .join(photos[["landmark", "shows_landmark"]], on="row")
    )

    def names_landmark(tag, landmark):
        words = [normalize(word) for word in landmark.split()]
        ends = range(len(words) + 1)
        return normalize(tag) in {
            "".join(words),
            *("".join(words[a:b]) for a in ends for b in ends[a + 2 :]),
        }

    named = np.array(list(map(names_landmark, pairs["tag"], pairs["landmark"])))
    judged = pairs[named & (pairs["shows_landmark"] != "")].reset_index(names="pair")
    judged = judged.assign(relevant=judged["shows_landmark"] == "1", tag=judged["landmark"])
    scores = {name: table["score"].to_numpy() for name, table in scored.items()}
    rows = [
        (
            name,
            caught(s, judged).value,
            shown(caught(s, judged) - caught(scores["visual, owners"], judged)),
            auc_per_tag(s, judged).value,
        )
        for name, s in scores.items()
    ]
    title = f"Div400: {len(judged):,} landmark tags, {1 - judged['relevant'].mean():.0%} wrong"
    report(title, ["Method", "Caught", "Against visual with owners", "AUC per landmark"], rows)
