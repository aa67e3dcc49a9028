from dataclasses import asdict

import pandas as pd

from tagvote.collection.truth import GroundTruth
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
    voted = None
    if params.method != AUTO:
        folksonomy, table = Folksonomy(points, tags), read_table(files.neighbors)
        voted = score_pairs(folksonomy, table, [params.method], [params.k])[params.method][:, 0]
    auto, words = evidence.pop("score").to_numpy(), pd.read_parquet(files.words)
    marks = GroundTruth.load(folder_of(files.truth)).marks
    verdicts, thresholds = give_verdicts(
        auto, words, tags, points.norms > 0, marks, params.loss, voted
    )
    write_parquet(snakemake.output.verdicts, evidence.join(verdicts))
    write_json(snakemake.output.thresholds, {**asdict(thresholds), "loss": params.loss})
