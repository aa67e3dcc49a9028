from dataclasses import asdict

import pandas as pd

from tagvote.collection.truth import JUDGED, GroundTruth
from tagvote.files import write_json, write_parquet
from tagvote.neighbors.points import Points
from tagvote.neighbors.store import read_table
from tagvote.relevance.auto import ABLATIONS
from tagvote.relevance.methods import AUTO
from tagvote.relevance.verdicts import give_verdicts
from tagvote.relevance.voting import Folksonomy, score_pairs
from tagvote.workflow.job import job
from tagvote.workflow.loading import folder_of, load_collection, load_vectors

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    tags, points = load_collection(files.collection).index, Points.of(load_vectors(files.vectors))
    evidence = pd.read_parquet(files.evidence).drop(columns=list(ABLATIONS))
    if params.method != AUTO:
        voted = score_pairs(
            Folksonomy(points, tags), read_table(files.neighbors), [params.method], [params.k]
        )
        evidence["score"] = voted[params.method][:, 0]
    judged = GroundTruth.load(folder_of(files.truth)).judged
    verdicts, thresholds = give_verdicts(
        evidence["score"].to_numpy(),
        pd.read_parquet(files.words),
        tags,
        points.norms > 0,
        judged[judged["truth"] == JUDGED],
        params.loss,
        auto_scores=params.method == AUTO,
    )
    write_parquet(snakemake.output.verdicts, evidence.join(verdicts))
    write_json(snakemake.output.thresholds, {**asdict(thresholds), "loss": params.loss})
