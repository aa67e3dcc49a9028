"""Ground truth and people's judgements, joined to a collection's rows and pairs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tagvote.collection.listing import Truth
from tagvote.collection.marks import Answers, marks_on
from tagvote.collection.photos import Collection
from tagvote.collection.tags import normalize_all

JUDGED = "judged"  # the name of the truth that comes from judgements files


@dataclass(frozen=True)
class GroundTruth:
    """judged: `truth`, `pair` (a row of the collection's tags), `row`, `tag`, `relevant`, and
        the `answers` of a source's judges, where it has them.
    marks: people's judgements, as `pair`, `relevant`, `blind` and `contested`. Only the blind ones
        are also in `judged`: the others were picked by the scores that they would be testing.
    concepts: `truth`, `row`, `tag`: every photo that shows a concept, tagged with it or not.
    queries: `row`, `query`, `relevant`.
    """

    judged: pd.DataFrame
    marks: pd.DataFrame
    concepts: pd.DataFrame
    queries: pd.DataFrame


def join_truth(collection: Collection, truth: Truth, answers: Answers | None) -> GroundTruth:
    pairs = collection.tags[["row", "tag"]].reset_index(names="pair")
    concepts = _with_rows(collection, truth.concepts)
    concepts = concepts.assign(tag=normalize_all(concepts["tag"])).drop_duplicates()
    judged = pairs.merge(concepts[["truth", "tag"]].drop_duplicates(), on="tag")
    shown = judged.merge(concepts, how="left", indicator=True)["_merge"] == "both"
    marks = marks_on(collection.tags, collection.photos, answers)
    blind = marks[marks["blind"]].drop(columns=["blind", "contested"]).assign(truth=JUDGED)
    voted = pairs.merge(_with_rows(collection, truth.judgements))
    majority = [answer.count("1") > answer.count("0") for answer in voted["answers"]]
    voted = voted.assign(relevant=np.array(majority, bool))
    judged = pd.concat([judged.assign(relevant=shown), blind, voted])
    queries = _with_rows(collection, truth.queries).astype({"relevant": bool})
    judged = judged.sort_values(["truth", "pair"], ignore_index=True)
    return GroundTruth(judged, marks, concepts, queries)


def _with_rows(collection: Collection, table: pd.DataFrame) -> pd.DataFrame:
    rows = pd.Index(collection.photos["image"]).get_indexer(table["image"]).astype(np.int64)
    return table.drop(columns="image").assign(row=rows)[rows >= 0].reset_index(drop=True)
